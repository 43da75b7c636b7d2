//! Runs of `sdd` that release 0.1.0 left waiting still finish. `stores/samples.rs` verifies its receipts.

use super::*;
use crate::stores::samples::lay_out;

/// The sample's `work` is what the run had written by then. One test of its project was red from the start.
fn waiting(sample: &str) -> Project {
    let project = Project::new().with_git_identity();
    lay_out(&project, sample);
    project.sh("cp -R ../work/. .");
    project
}

#[test]
fn a_run_that_waited_at_the_tests_is_held_to_its_baseline_and_ends_verified() {
    let project = waiting("sdd-at-tests-1");
    let breaks = put("src/cart.sh", "total() { echo 180; }\n").and(finish("Done."));
    let model = project.model([put("tests/new.sh", "").and(breaks), implement_it()]);

    project.hwcode("runs approve latest").waits().has("The proof holds").has("excused: rounds");
    project.hwcode("runs approve latest").succeeds();

    model.results().join("\n").has("tests/new.sh is frozen");
    told(&model).has("are gone: adds_up");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_run_that_waited_at_its_last_gate_ends_with_one_approval() {
    let project = waiting("sdd-at-verify-1");
    let _model = project.model([]);
    project.hwcode("runs show latest").succeeds().has("the test runners' settings").lacks("conftest");

    project.hwcode("runs approve latest").succeeds();

    publish(&project);
    verify_clone(&project, "").succeeds();
}
