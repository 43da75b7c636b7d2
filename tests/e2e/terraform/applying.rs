use super::hosts::*;
use crate::harness::*;

const BACKEND: &str = "terraform {\n  backend \"s3\" {\n    bucket = \"state\"\n    key = \"shop\"\n  }\n}\n";
const UPLOADED: &str = "cd ../prod/home/.hwcode-runner/*/1/files";
const WORKFLOW: &str = "version: 1\nname: infra\ndescription: x\nphases:
  template: { ask: { template: { source: terraform_templates, default: 1 } }, checks: [terraform_template: { name: '{{ phases.template.template }}' }] }
  apply: { prompt: 'Apply {{ phases.template.path }}', allow: { tools: [terraform] } }";

pub fn plan_that(actions: &[&str]) -> String {
    let change = json!({ "actions": actions, "after": { "cidr_block": "10.0.0.0/16" } });
    json!({ "resource_changes": [{ "address": "aws_vpc.main", "mode": "managed", "type": "aws_vpc", "change": change }] }).to_string()
}

pub fn shop() -> Project {
    let vpc = json!({ "address": "aws_vpc.main", "mode": "managed", "type": "aws_vpc", "values": { "id": "vpc-1" } });
    let project = with_hosts(Project::new())
        .with("../home/.hwcode/workflows/infra.yaml", WORKFLOW)
        .with("infra/main.tf", BACKEND)
        .with("infra/plan.json", plan_that(&["create"]))
        .with("infra/state.json", json!({ "values": { "root_module": { "resources": [vpc] } } }).to_string());
    add_confirmed(&project).run().succeeds();
    project
}

pub fn plan() -> Reply {
    call("terraform", json!({ "command": "plan", "path": "infra" }))
}

pub fn apply() -> Reply {
    call("terraform", json!({ "command": "apply" }))
}

#[test]
fn an_approved_plan_is_applied_once_and_saved_as_a_template() {
    let project = shop().with("infra/prod.tfvars", "size = 1").with("infra/old.tfstate", "{}");
    let model = project.model([plan(), apply(), apply(), finish("Done.")]);

    let asked = project.hwcode("run infra 'Shop network'").waits();
    let planned = &project.logged("terraform.planned")[0];
    asked
        .has("+ create aws_vpc.main")
        .has(planned["manifest"].as_str().unwrap())
        .has(planned["digest"].as_str().unwrap());
    let applied = project.hwcode("runs approve latest").succeeds();

    assert_eq!(applied.stderr.matches("stand-in: applied").count(), 1);
    model.results()[2].has("has had its one apply");
    project.hwcode("cloud resources").succeeds().has("vpc-1");
    assert_eq!(project.sh("find ../prod/home -type f"), "");
    let shown = project.hwcode("cloud templates show shop-network").succeeds();
    shown.has("terraform/main.tf").has("old.tfstate: it is state").has("prod.tfvars: it holds the values");
    assert_eq!(project.sh("find ~/.hwcode/cloud/templates -perm /077"), "");

    project.sh("echo >>~/.hwcode/cloud/templates/terraform/shop-network/1/terraform/main.tf");
    project.hwcode("run infra").waits().has("none | shop-network");
    project.hwcode("runs answer latest template=shop-network").fails().has("is damaged");
    project.hwcode("cloud templates remove shop-network").succeeds();
    project.hwcode("cloud templates list").succeeds().has("no templates yet");
}

#[test]
fn whatever_changes_on_the_runner_after_the_plan_stops_the_apply() {
    for (change, found) in [
        ("echo >>src/main.tf", "main.tf was altered"),
        ("touch src/more.tf", "more.tf was added"),
        ("echo >>plan", "the plan file was altered"),
    ] {
        let project = shop();
        let model = project.model([plan(), apply(), finish("Done.")]);
        project.hwcode("run infra go").waits();
        project.sh(&format!("{UPLOADED} && {change}"));

        project.hwcode("runs approve latest").lacks("stand-in: applied");

        model.results()[1].has("Not applied").has(found);
        project.hwcode("cloud resources").has("No run has left anything");
    }
}

#[test]
fn a_provisioner_that_only_terraform_sees_is_refused_too() {
    let module = json!({ "resources": [{ "provisioners": [{ "type": "local-exec" }] }] });
    let planned = json!({ "configuration": { "root_module": { "module_calls": { "m": { "module": module } } } } });
    let project = shop().with("infra/plan.json", planned.to_string());
    let model = project.model([plan(), apply(), finish("Done.")]);

    project.hwcode("run infra go").succeeds();

    model.results()[0].has("holds a provisioner");
    model.results()[1].has("no plan to apply");
}

#[test]
fn a_swapped_host_key_on_either_hop_stops_the_apply_before_any_login() {
    for host in ["jump", "prod"] {
        let project = shop();
        let model = project.model([plan(), apply(), finish("Done.")]);
        project.hwcode("run infra go").waits();
        let before = logins(&project, host);
        swap_key(&project, host);

        project.hwcode("runs approve latest");

        model.results()[1].has("Not run: the host key of").has("has changed");
        project.hwcode("cloud runner check prod").fails().has("has changed");
        assert_eq!((logins(&project, host), project.logged("cloud.change_started").len()), (before, 0));
    }
}

#[test]
fn a_replacement_asks_even_after_a_yes_to_the_remaining_changes() {
    let project = shop();
    let replacing = call("terraform", json!({ "command": "plan", "path": "next" }));
    project.sh("cp -r infra next");
    project.write("next/plan.json", plan_that(&["delete", "create"]));
    let _model = project.model([plan(), apply(), plan(), apply(), replacing, apply()]);
    project.hwcode("run infra go --preset full-auto").waits();
    let before = logins(&project, "prod");

    project.hwcode("runs approve latest --always").waits().has("1 to replace");

    assert_eq!(project.logged("terraform.apply_ended").len(), 2);
    assert_eq!(logins(&project, "prod"), before + 1, "one connection serves all the steps");
}

#[test]
fn a_yes_does_not_pass_to_a_plan_that_was_made_since() {
    let project = shop();
    let _model = project.model([plan(), apply(), plan(), apply(), finish("Done.")]);
    project.hwcode("run infra go").waits();
    project.hwcode("runs approve latest").waits();
    project.write("infra/plan.json", plan_that(&["delete"]));
    project.hwcode("cloud terraform destroy latest").waits();

    project.hwcode("runs approve latest").waits().has("1 to delete").lacks("stand-in: applied");
}

#[test]
fn an_update_of_an_older_resource_asks_even_after_a_yes_and_is_never_cleaned_up() {
    let project = shop();
    project.sh("cp -r infra older && sed -i s/shop/bank/ older/main.tf");
    project.write("older/plan.json", plan_that(&["update"]));
    let older = call("terraform", json!({ "command": "plan", "path": "older" }));
    let _model = project.model([plan(), apply(), older, apply(), finish("Done.")]);
    project.hwcode("run infra go").waits();

    project.hwcode("runs approve latest --always").waits().has("aws_vpc.main, which no run of this project made");
    project.hwcode("runs approve latest").succeeds();

    assert_eq!(project.hwcode("cloud resources --json").json().as_array().unwrap().len(), 1);
}

#[test]
fn a_cleanup_plan_with_any_other_address_is_refused() {
    let project = shop();
    let _model = project.model([plan(), apply(), finish("Done.")]);
    project.hwcode("run infra go").waits();
    project.hwcode("runs approve latest").succeeds();
    project.write("infra/plan.json", plan_that(&["delete"]).replace("aws_vpc.main", "aws_subnet.theirs"));

    project.hwcode("cloud terraform destroy latest").fails().has("aws_subnet.theirs, which this run did not make");
}

#[test]
fn an_argument_that_the_tool_does_not_know_is_refused() {
    let project = shop();
    let with = |name: &str| call("terraform", json!({ "command": "plan", "path": "infra", name: ["a"] }));
    let applying = call("terraform", json!({ "command": "apply", "workspace": "prod" }));
    let model = project.model([with("var_file"), with("targets"), applying, finish("Done.")]);

    project.hwcode("run infra go").succeeds();

    model.results()[..3].iter().for_each(|result| _ = result.has("unknown field"));
}

#[test]
fn a_private_variable_file_is_sent_only_if_it_is_used_and_then_its_secret_asks() {
    let secret = "db_password = \"Zq81-hunter2-Xp07\"\n";
    let lock = "provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.46.0\"\n  hashes = [\n    \
                \"h1:q7Zb0kXw3Jr9uTn5YcV1mHd8LsE2aPf6GiO4xRt0NyA=\",\n  ]\n}\n";
    let project = shop()
        .with(".gitignore", "*.tfvars\n.terraform*\n")
        .with("infra/.terraform.lock.hcl", lock)
        .with("infra/prod.tfvars", secret)
        .in_git();
    let with_file = call("terraform", json!({ "command": "plan", "path": "infra", "var_files": ["prod.tfvars"] }));
    let model = project.model([plan(), with_file, finish("Done.")]);

    project.hwcode("run infra go").waits().has("prod.tfvars:1: this file holds a secret").lacks("hunter2");
    assert_eq!(project.sh("grep -rl hunter2 ../prod || true"), "");
    project.hwcode("runs approve latest").succeeds();

    model.results()[0].has("left out  prod.tfvars").has("hashicorp/aws 6.46.0");
    model.results()[1].has("variables prod.tfvars");
}

#[test]
fn a_creation_that_may_take_over_something_older_asks_and_so_does_a_computed_region() {
    let creation = |kind: &str, name: &str, after: Value| json!({ "address": format!("{kind}.{name}"), "type": kind, "change": { "actions": ["create"], "after": after } });
    let changes = [
        creation("aws_ecr_repository", "own", json!({ "name": "app" })),
        creation("aws_ecr_repository_policy", "own", json!({ "repository": "app" })),
        creation("aws_ecr_repository_policy", "older", json!({ "repository": "prod" })),
        creation("aws_route53_record", "older", json!({ "allow_overwrite": true })),
        creation("aws_ssm_parameter", "older", json!({ "name": "/prod/url", "overwrite": true })),
    ];
    let providers = json!({ "aws": { "expressions": { "region": { "references": ["local.region"] } } } });
    let planned = json!({ "resource_changes": changes, "configuration": { "provider_config": providers } });
    let project = shop().with("infra/plan.json", planned.to_string());
    let _model = project.model([plan(), apply()]);

    let asked = project.hwcode("run infra go").waits();

    asked.has("whether aws_ecr_repository_policy.older, aws_route53_record.older, aws_ssm_parameter.older exists");
    asked.has("region    (computed)").lacks("--always");
}
