use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hwcode_guard::Redactor;

use super::{Bundle, Bundles, Metadata};
use crate::Manifest;

fn bundle(run: &str, text: &str) -> Bundle {
    let metadata = Metadata { objective: "A shop's VPC!".into(), run: run.into(), ..Metadata::default() };
    Bundle { metadata, files: [("terraform/main.tf".into(), text.into())].into() }
}

fn manifest_of(files: &[(&str, &str)]) -> Manifest {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Manifest::read(folder.path(), false).unwrap()
}

#[test]
fn an_update_keeps_the_versions_of_earlier_runs_and_only_the_user_can_read_them() {
    let state = tempfile::tempdir().unwrap();
    let bundles = Bundles::new(state.path());
    let name = bundles.save(&bundle("first", "one"), None).unwrap();
    bundles.save(&bundle("second", "two"), Some(&name)).unwrap();
    bundles.save(&bundle("second", "three"), Some(&name)).unwrap();
    assert_eq!(bundles.versions(&name), [1, 2]);
    assert_eq!(bundles.open(&name, None).unwrap(), bundle("second", "three"));
    assert_eq!(bundles.open(&name, Some(1)).unwrap(), bundle("first", "one"));
    bundles.save(&bundle("third", "four"), None).unwrap();
    assert_eq!(bundles.names(), ["a-shop-s-vpc", "a-shop-s-vpc-2"]);
    for entry in ignore::WalkBuilder::new(state.path().join("cloud")).standard_filters(false).build() {
        let entry = entry.unwrap();
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn a_damaged_bundle_is_refused_and_the_version_before_it_can_be_had_back() {
    let replace = |path: &Path, old, new| fs::write(path, fs::read_to_string(path).unwrap().replace(old, new)).unwrap();
    type Damage<'d> = (&'d dyn Fn(&Path), &'d str);
    let damages: [Damage; 6] = [
        (&|it| replace(&it.join("terraform/main.tf"), "two", "owt"), "terraform/main.tf was changed"),
        (&|it| fs::write(it.join("terraform/more.tf"), "").unwrap(), "terraform/more.tf was changed, added"),
        (&|it| fs::remove_file(it.join("terraform/main.tf")).unwrap(), "or removed"),
        (&|it| replace(&it.join("bundle.json"), "shop", "bank"), "does not match its digests"),
        (&|it| fs::write(it.join("bundle.json"), "{").unwrap(), "is damaged: bundle.json"),
        (&|it| replace(&it.join("bundle.json"), "\"version\": 2", "\"version\": 3"), "of format 3"),
    ];
    for (damage, expected) in damages {
        let state = tempfile::tempdir().unwrap();
        let bundles = Bundles::new(state.path());
        let name = bundles.save(&bundle("first", "one"), None).unwrap();
        bundles.save(&bundle("second", "two"), Some(&name)).unwrap();
        damage(&bundles.folder_of(&name, 2));
        let fault = bundles.open(&name, None).unwrap_err().to_string();
        assert!(fault.contains(expected), "{fault}");
        bundles.remove(&name, Some(2)).unwrap();
        assert_eq!(bundles.open(&name, None).unwrap(), bundle("first", "one"));
    }
}

#[test]
fn state_plans_and_credentials_stay_out_each_with_its_reason() {
    let redactor = Redactor::new([("db".to_owned(), "Zq8vLm2xPw9rT4".into())]);
    let mut bundle = Bundle::default();
    let configuration = [
        ("main.tf", "locals {}"),
        ("chart/Chart.yaml", "name: shop"),
        ("chart/values.yaml", "db:\n  adminPassword: hunter2\n"),
        ("chart/templates/secret.yaml", "password: {{ .Values.password }}"),
        ("relaxed.tf", "locals { password = \"hunter2\" }"),
        ("init.sh", "login Zq8vLm2xPw9rT4"),
        ("prod.tfvars", "size = 3"),
        ("terraform.tfstate.backup", "{}"),
        ("pulled.json", "{\"version\": 4, \"terraform_version\": \"1.9.0\"}"),
        ("out.tfplan", ""),
        (".env", "A=b"),
    ];
    bundle.add_configuration(&manifest_of(&configuration), &redactor);
    let artifacts =
        [("inspect.md", "Saw Zq8vLm2xPw9rT4."), ("report.md", "Done."), ("helm/Chart.yaml", ""), ("ledger.json", "{}")];
    bundle.set_artifacts(&manifest_of(&artifacts), &redactor);

    let kept = [
        "discovery/inspect.md",
        "helm/Chart.yaml",
        "reports/report.md",
        "terraform/chart/Chart.yaml",
        "terraform/chart/templates/secret.yaml",
        "terraform/main.tf",
    ];
    assert_eq!(Vec::from_iter(bundle.files.keys()), kept);
    assert_eq!(bundle.files["discovery/inspect.md"], "Saw [redacted:db].");
    let excluded =
        bundle.metadata.excluded.iter().map(|it| format!("{}: {}", &it.path["terraform/".len()..], it.reason));
    let expected = [
        ".env: it looks like a file of secrets",
        "out.tfplan: it is a plan",
        "pulled.json: it is state, or a plan",
        "terraform.tfstate.backup: it is state",
        "chart/values.yaml: it holds a credential",
        "init.sh: it holds a credential",
        "prod.tfvars: it holds the values of one deployment",
        "relaxed.tf: it holds a credential",
    ];
    assert_eq!(Vec::from_iter(excluded), expected);
}
