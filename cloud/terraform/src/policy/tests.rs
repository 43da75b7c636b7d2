use hwcode_guard::Redactor;

use super::{Fetched, Policy, Report};
use crate::manifest::File;
use crate::{Manifest, TerraformSettings};

const START: &str = r#"terraform {
  backend "s3" {
    bucket = "state"
    key    = "shop"
  }
  required_providers {
    aws = { source = "hashicorp/aws", version = "6.1.0" }
  }
}
"#;
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

fn report_with(settings: &TerraformSettings, files: &[(&str, &str)], fetched: &Fetched) -> Report {
    let mut manifest = Manifest::default();
    for (path, text) in [("versions.tf", START)].iter().chain(files) {
        manifest.files.insert((*path).into(), File::new(text.as_bytes().into(), false));
    }
    Policy { settings, redactor: &Redactor::default() }.check(&manifest, "", fetched)
}

fn report(files: &[(&str, &str)]) -> Report {
    report_with(&TerraformSettings::default(), files, &Fetched::default())
}

/// Each as `FILE:LINE RULE`.
fn refusals_of(report: &Report) -> Vec<String> {
    report.refusals.iter().map(|it| format!("{}:{} {}", it.file, it.line, it.rule.unwrap().name())).collect()
}

#[track_caller]
fn refuses(files: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(refusals_of(&report(files)), expected, "in {files:?}");
}

#[test]
fn an_ordinary_configuration_passes_without_a_question() {
    let main = r#"# provisioner "local-exec" {}
variable "db_password" {
  description = "Goes into postgres://app:PASSWORD@db"
  sensitive   = true
}
resource "aws_db_instance" "db" {
  password                    = var.db_password
  manage_master_user_password = false
  tags      = { Note = "data \"external\" is a word", secret_name = "db" }
  user_data = templatefile("${path.module}/init.tpl", { url = "postgres://app:${var.db_password}@db" })
}
resource "terraform_data" "marker" {}
"#;
    let saved_on_windows = format!("\u{feff}{}", main.replace('\n', "\r\n"));
    for text in [main, &saved_on_windows] {
        let report = report(&[("main.tf", text), ("init.tpl", "echo ${url}")]);
        assert!(report.refusals.is_empty() && report.cautions.is_empty(), "{report:#?}");
        assert_eq!(report.backend.as_deref(), Some("s3 state/shop"));
    }
}

#[test]
fn provisioners_are_refused_in_every_syntax_and_in_every_module() {
    let hcl = "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {}\n}\n";
    refuses(&[("a.tofu", hcl)], &["a.tofu:2 provisioners"]);
    refuses(
        &[("a.tf", "module \"m\" { source = \"./m\" }"), ("m/b.tf", hcl), ("unused/c.tf", hcl)],
        &["m/b.tf:2 provisioners"],
    );
    refuses(&[("a.tf", "removed {\n  provisioner \"file\" {}\n}")], &["a.tf:2 provisioners"]);
    let repeated_key = r#"{"resource": [{"terraform_data": {"a": [{
        "provisioner": [{"local-exec": {}}], "provisioner": []}]}}], "resource": {}}"#;
    refuses(&[("a.tf.json", repeated_key)], &["a.tf.json:2 provisioners"]);
}

#[test]
fn whatever_runs_a_program_or_sends_a_request_is_refused() {
    for (text, expected) in [
        ("\ndata \"external\" \"a\" { provider = aws }", "a.tf:2 external"),
        ("check \"up\" {\n  data \"http\" \"a\" { provider = aws.west }\n}", "a.tf:2 http"),
        ("data \"terraform_remote_state\" \"a\" { backend = \"http\" }", "a.tf:1 http"),
        ("provider \"aws\" {\n  kubernetes = {\n    exec = { command = \"sh\" }\n  }\n}", "a.tf:3 external"),
        ("provider \"aws\" {\n  kubernetes = local.cluster\n}", "a.tf:2 external"),
        ("provider \"aws\" {\n  kubernetes = { (local.name) = local.command }\n}", "a.tf:2 external"),
        ("terraform {\n  backend \"kubernetes\" {\n    exec { command = \"sh\" }\n  }\n}", "a.tf:3 external"),
        (
            "data \"terraform_remote_state\" \"a\" {\n  backend = \"kubernetes\"\n  config = { exec = [] }\n}",
            "a.tf:3 external",
        ),
        ("terraform {\n  encryption {\n    key_provider \"external\" \"a\" {}\n  }\n}", "a.tf:3 external"),
    ] {
        refuses(&[("a.tf", text)], &[expected]);
    }
}

#[test]
fn a_provider_must_be_listed_and_have_a_version() {
    let needing = |entry: &str| format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}");
    refuses(&[("a.tf", "resource \"random_id\" \"a\" {}")], &["a.tf:1 unpinned"]);
    refuses(&[("a.tf", &needing(r#"random = { version = "~> 3.6" }"#))], &[]);
    refuses(
        &[("a.tf", &needing(r#"random = { source = "stranger/random", version = "1.0.0" }"#))],
        &["a.tf:3 unlisted"],
    );
    refuses(
        &[("a.tf", &needing(r#"r = { source = "registry.opentofu.org/HashiCorp/random", version = "= 3.6.0" }"#))],
        &[],
    );
    let lock = "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.6.0\"\n}\n";
    refuses(&[("a.tf", "resource \"random_id\" \"a\" {}"), (".terraform.lock.hcl", lock)], &[]);
}

#[test]
fn a_configuration_cannot_bring_its_own_program_under_a_listed_providers_name() {
    for folder in ["terraform.d", "Terraform.D"] {
        let path =
            format!("{folder}/plugins/registry.terraform.io/hashicorp/aws/6.1.0/linux_amd64/terraform-provider-aws");
        refuses(&[(&path, "#!/bin/sh")], &[&format!("{path}:1 unlisted")]);
    }
    refuses(&[("terraform.docs/a.md", ""), ("a.tf", "provider \"aws\" {\n  kubernetes = { token = var.a }\n}")], &[]);
}

#[test]
fn a_pin_or_a_backend_counts_only_if_terraform_would_use_it() {
    let loose = "terraform {\n  required_providers {\n    aws = {}\n  }\n}";
    refuses(&[("a_override.tf", loose)], &["versions.tf:7 unpinned"]);
    let shadowed = report(&[("versions.tofu", ""), (".hidden.tf", START)]);
    assert_eq!((refusals_of(&shadowed), shadowed.backend), (vec!["versions.tf:7 unpinned".to_owned()], None));
    assert!(shadowed.needs_tofu);
    refuses(&[("override.tf", "terraform {\n  backend \"inmem\" {}\n}")], &["override.tf:2 backend"]);
}

#[test]
fn a_module_must_be_listed_and_have_a_version() {
    let settings =
        TerraformSettings { modules: vec!["git::https://git.example.com/infra/*".into()], ..Default::default() };
    for (source, version, expected) in [
        ("terraform-aws-modules/vpc/aws//modules/vpc-endpoints", "5.1.0", ""),
        ("terraform-aws-modules/vpc/aws", "~> 5.1", ""),
        ("terraform-aws-modules/vpc/aws", "", "unpinned"),
        ("stranger/vpc/aws", "5.1.0", "unlisted"),
        ("example.com/terraform-aws-modules/vpc/aws", "5.1.0", "unlisted"),
        (&format!("git::https://git.example.com/infra/net.git?ref={COMMIT}"), "", ""),
        ("git::https://git.example.com/infra/net.git?ref=v1.0.0", "", ""),
        ("git::https://git.example.com/infra/net.git", "1.0.0", "unpinned"),
        (&format!("git::https://git.example.com/infra/../other.git?ref={COMMIT}"), "", "paths"),
        ("../beside", "", "paths"),
        ("/opt/modules/net", "", "paths"),
        ("${var.source}", "", "syntax"),
    ] {
        let call = format!("module \"m\" {{\n  source = \"{source}\"\n  version = \"{version}\"\n}}");
        let found = refusals_of(&report_with(&settings, &[("a.tf", &call)], &Fetched::default())).concat();
        assert_eq!(found.trim_start_matches("a.tf:2 "), expected, "{source}");
    }
}

#[test]
fn fetched_modules_obey_the_same_rules_and_stay_in_their_package() {
    let call = [("a.tf", "module \"net\" {\n  source = \"terraform-aws-modules/vpc/aws\"\n  version = \"5.1.0\"\n}")];
    assert_eq!(Vec::from_iter(report(&call).unfetched), ["terraform-aws-modules/vpc/aws"]);
    let files = [
        ("modules.json", r#"{"Modules": [{"Key": "net", "Dir": ".terraform/modules/net"}]}"#),
        ("net/main.tf", "module \"in\" { source = \"./in\" }\nmodule \"out\" { source = \"../../..\" }"),
        ("net/in/main.tf", "data \"external\" \"a\" { provider = aws }"),
    ];
    let files = files.map(|(path, text)| (format!(".terraform/modules/{path}"), text.into())).into();
    let fetched = Fetched { files, links: vec![".terraform/modules/net/link.tf".into()] };
    let report = report_with(&TerraformSettings::default(), &call, &fetched);
    let expected = ["in/main.tf:1 external", "link.tf:1 symlinks", "main.tf:2 paths"];
    assert_eq!(refusals_of(&report), expected.map(|rest| format!(".terraform/modules/net/{rest}")));
    assert!(report.unfetched.is_empty());
}

#[test]
fn a_literal_credential_is_refused_and_not_repeated() {
    for (path, text) in [
        ("a.tf", "provider \"aws\" {\n  secret_key = \"hunter2-hunter2\"\n}"),
        ("a.tf", "variable \"db_password\" {\n  default = \"hunter2\"\n}"),
        ("a.tf", "locals {\n  a = jsonencode([{ name = \"DB_PASSWORD\", value = \"hunter2\" }])\n}"),
        ("a.tf", "locals {\n  url = \"postgres://app:hunter2@db/shop\"\n}"),
        ("a.tf.json", "{\"locals\":\n{\"admin_password\": \"hunter2\"}}"),
        ("terraform.tfvars", "region = \"eu\"\ndb_password = \"hunter2\""),
        ("init.sh", "#!/bin/sh\nexport KEY=AKIAHUNTER2HUNTER2HU\n"),
    ] {
        refuses(&[(path, text)], &[&format!("{path}:2 credentials")]);
        assert!(!format!("{:?}", report(&[(path, text)])).to_lowercase().contains("hunter2"));
    }
}

#[test]
fn a_path_that_leaves_the_root_is_refused_and_one_that_is_computed_asks() {
    for call in [
        r#"file("/etc/passwd")"#,
        r#"file(pathexpand("~/.aws/credentials"))"#,
        r#"filebase64("${path.module}/../outside")"#,
        r#"file("${path.module}./outside")"#,
        r#""${trimspace(core::file("../${var.name}"))}""#,
    ] {
        refuses(&[("a.tf", &format!("locals {{\n  a = {call}\n}}"))], &["a.tf:2 paths"]);
    }
    refuses(&[("a.tf.json", "{\"locals\":\n{\"a\": \"${file(\\\"/etc/passwd\\\")}\"}}")], &["a.tf.json:2 paths"]);
    refuses(&[("a.tf", "resource \"aws_s3_object\" \"a\" {\n  source = \"/etc/passwd\"\n}")], &["a.tf:2 paths"]);
    let through_a_template = [("a.tf", "locals { a = templatefile(\"t\", {}) }"), ("t", "\n${file(\"/etc/passwd\")}")];
    refuses(&through_a_template, &["t:2 paths"]);
    let computed = report(&[("a.tf", "locals { a = file(var.path) }")]);
    assert_eq!((computed.refusals.len(), computed.cautions.len()), (0, 1));
}

#[test]
fn another_endpoint_asks_first() {
    let report = report(&[("a.tf", "provider \"aws\" {\n  region = \"eu\"\n  http_proxy = \"http://proxy.test\"\n}")]);
    let cautions = Vec::from_iter(report.cautions.iter().map(ToString::to_string));
    assert!(
        matches!(&cautions[..], [one] if one.starts_with("a.tf:3: provider `aws` sets `http_proxy` to http://proxy.test"))
    );
}

#[test]
fn a_relaxed_rule_lifts_no_other_and_the_backend_cannot_be_relaxed() {
    let settings = TerraformSettings { relax: vec!["provisioners".into(), "backend".into()], ..Default::default() };
    let text = "resource \"terraform_data\" \"a\" {\n  provisioner \"file\" {}\n  password = \"hunter2\"\n}\nterraform {\n  cloud {}\n}";
    assert_eq!(
        refusals_of(&report_with(&settings, &[("a.tf", text)], &Fetched::default())),
        ["a.tf:3 credentials", "a.tf:6 backend"]
    );
}

#[test]
fn no_block_hides_in_a_heredoc_that_terraform_ends_elsewhere() {
    let with = |first: &str| {
        format!(
            "resource \"terraform_data\" \"a\" {{\n  a = <<-EOT\n{first}\n  provisioner \"file\" {{}}\n  b = <<EOT\ny\nEOT\n}}\n"
        )
    };
    refuses(&[("a.tf", &with("  ${path.module}\n  EOT "))], &["a.tf:5 provisioners"]);
    refuses(&[("a.tf", &with("x\nEOT").replace('\n', "\r\n"))], &["a.tf:5 provisioners"]);
    for first in ["EOT", "x\n\u{a0}EOT", "x\n\u{c}EOT", "x\nEOT # more"] {
        refuses(&[("a.tf", &with(first))], &["a.tf:2 syntax"]);
    }
}

#[test]
fn what_cannot_be_read_is_refused() {
    refuses(&[("a.tf", "locals {\n  a = = 1\n}")], &["a.tf:2 syntax"]);
    refuses(&[("a.tf", &format!("locals {{ a = {} }}", "[".repeat(100_000)))], &["a.tf:1 syntax"]);
    refuses(&[("a.tf.json", &format!("{}1{}", "[".repeat(10_000), "]".repeat(10_000)))], &["a.tf.json:1 syntax"]);
    refuses(&[("a.tf", "module \"again\" { source = \"./\" }")], &[":1 syntax"]);
    refuses(&[("a.tf", "module \"gone\" { source = \"./gone\" }")], &["gone:1 syntax"]);
}

#[test]
fn endless_labels_and_calls_exhaust_neither_stack_nor_memory() {
    let labelled = format!("resource {}{{\n  password = \"Zq81-hunter2\"\n}}", "a ".repeat(50_000));
    assert!(report(&[("a.tf", &labelled)]).refusals.iter().any(|it| it.line == 2));

    let calls: String = (0..3_000).map(|number| format!("module \"m{number}\" {{ source = \"./\" }}\n")).collect();
    assert!(report(&[("a.tf", &calls)]).refusals.iter().any(|it| it.message.contains("over 2,000 module calls")));
}
