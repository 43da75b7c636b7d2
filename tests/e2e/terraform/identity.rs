//! A Runner's identity is asked of its provider.

use super::applying::{apply, plan, shop};
use super::hosts::*;
use crate::harness::*;

fn becomes(project: &Project, account: &str, role: &str) {
    let identity = json!({ "Account": account, "Arn": format!("arn:aws:sts::{account}:assumed-role/{role}/i-1") });
    project.write("../prod/bin/aws", format!("#!/bin/sh\necho '{identity}'\n"));
    project.sh("chmod +x ../prod/bin/aws");
}

#[test]
fn the_declared_identity_is_compared_with_the_real_one() {
    let project = with_hosts(Project::new());
    let [jump, prod] = ["jump", "prod"].map(|host| fingerprint(&project, host));
    let add = format!(
        "cloud runner add prod --provider aws --identity arn:aws:iam::111:role/terraform --fingerprint {jump} --fingerprint {prod}"
    );
    becomes(&project, "222", "terraform");
    project.hwcode(&add).fails().has("in account 222");
    becomes(&project, "111", "terraform");
    project.hwcode(&add).succeeds().lacks("declared");
    becomes(&project, "111", "admin");
    project.hwcode("cloud runner check prod").succeeds().has("assumed-role/admin").has("each apply will ask");
}

#[test]
fn a_runner_that_moves_to_another_account_after_the_plan_applies_nothing() {
    let project = shop();
    becomes(&project, "111", "terraform");
    let model = project.model([plan(), apply(), finish("Done.")]);
    project.hwcode("run infra go").waits().has("assumed-role/terraform/i-1 in account 111");
    becomes(&project, "222", "terraform");

    project.hwcode("runs approve latest").lacks("stand-in: applied");

    model.results()[1].has("Not run").has("in account 222");
}
