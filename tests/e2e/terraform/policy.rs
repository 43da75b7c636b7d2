use crate::harness::*;

const PROVISIONER: &str = "resource \"terraform_data\" \"a\" {\n  provisioner \"local-exec\" {}\n}\n";

#[test]
fn check_names_the_file_and_line_of_each_refusal_and_exits_with_1() {
    let project = Project::new().with("infra/main.tf", "module \"m\" { source = \"./m\" }\n").with("infra/m/a.tf", "");
    project.hwcode("cloud terraform check infra").succeeds().has("names no backend");

    project.write("infra/m/a.tf", PROVISIONER);
    project.sh("ln -s m/a.tf infra/link.tf");
    project.hwcode("cloud terraform check infra").fails().has("infra/m/a.tf:2: provisioner").has("[symlinks]");
    assert_eq!(project.hwcode("cloud terraform check infra --json").fails().json()["refusals"][1]["line"], 2);
    project.hwcode("cloud terraform check nowhere").is_invalid().has("nowhere is not a folder");
}

#[test]
fn only_the_users_own_settings_relax_a_rule() {
    let relax = "terraform.relax = [\"provisioners\"]";
    let project = Project::new().with("main.tf", PROVISIONER).with(".hwcode/config.toml", relax).trusted();
    project.hwcode("cloud terraform check").fails().has("[provisioners]");

    project.with_settings(relax).hwcode("cloud terraform check").succeeds();
}

#[test]
fn a_rule_that_cannot_be_relaxed_is_an_error_in_the_settings() {
    let project = Project::new().with("main.tf", PROVISIONER).with_settings("terraform.relax = [\"provisioner\"]");
    project.hwcode("cloud terraform check").is_invalid().has("provisioners, external");
}

#[test]
fn sibling_modules_are_found_and_a_link_that_git_ignores_is_left_out() {
    let project = Project::new()
        .with(".gitignore", "node_modules/\n")
        .with("envs/prod/main.tf", "module \"app\" { source = \"../../modules/app\" }\n")
        .with("envs/dev/main.tf", PROVISIONER)
        .with("modules/app/main.tf", "")
        .in_git();
    project.sh("mkdir -p modules/app/node_modules/.bin && ln -s ../x modules/app/node_modules/.bin/x");

    project.hwcode("cloud terraform check envs/prod").succeeds().has("modules: 2").has("a link that Git ignores");
}
