//! Saving a template. It is the end of a Terraform apply, so each try needs hosts of its own.

use super::faults;
use crate::harness::*;
use crate::terraform::applying::{apply, plan, shop};

const APPROVE: &str = "hwcode runs approve latest";
const FOLDER: &str = "../home/.hwcode/cloud/templates";

/// With an earlier template, and a plan that waits for its yes.
fn planned() -> (Project, Model) {
    let project = shop();
    super::samples::lay_out(&project, "template-2");
    let model = project.connect(Model::answering(|request| match request.texts("tool").len() {
        0 => plan(),
        1 => apply(),
        _ => finish("Done."),
    }));
    project.hwcode("run infra 'Shop storage'").waits();
    (project, model)
}

#[track_caller]
fn has_lost_nothing(project: &Project) {
    project.hwcode("cloud templates list").succeeds().has("shop-network").lacks("unusable");
    project.hwcode("runs resume latest").succeeds();
    project.hwcode("cloud resources").succeeds().has("vpc-1").lacks("unknown");
    project.hwcode("cloud templates remove shop-network").succeeds();
    assert_eq!(project.sh(&format!("find {FOLDER} -name '.?*'")), "");
}

#[test]
fn a_kill_or_a_full_disk_leaves_a_whole_template_or_none_and_the_resources_on_the_ledger() {
    let (project, _model) = planned();
    let mut points = faults::writes_of(&project, APPROVE);
    let saving = points.iter().position(|point| point.line.contains("/templates/")).unwrap();
    points.drain(..saving);
    points.retain(|point| !point.line.contains("/snapshots/"));
    for point in faults::some_of(&points, 1) {
        println!("a kill at {}", point.line);
        let (project, _model) = planned();
        faults::kill_at(&project, APPROVE, point);
        has_lost_nothing(&project);
    }

    let (project, model) = planned();
    let outcome = faults::with_room(&project, FOLDER, 1, APPROVE);
    format!("{}{}", outcome.as_ref(), model.results().concat()).has("No space left");
    has_lost_nothing(&project);
}
