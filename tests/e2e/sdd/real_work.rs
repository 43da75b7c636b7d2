//! Work that is more than one new test and its code: kept behaviour, snapshots, linters, and a commit at the end.

use super::*;

const KEEPS: &str =
    "### R2: Totals stay as they are\nAcceptance: when 2 of 5 get nothing off, then 10\nKeeps: today's totals\n";

fn specify_keeping() -> Vec<Reply> {
    let mut replies = specify();
    replies[1] = requirements(&format!("{R1}{KEEPS}"));
    replies
}

#[test]
fn a_requirement_that_keeps_behaviour_has_a_test_that_passes_before_and_after() {
    let project = cart().in_git();
    let tests = put("tests/new.sh", &format!("{NEW_TEST}check stays \"$(total 7 3)\" 21\n"));
    let covers = finish_with(json!({ "covers": ["R1: takes_off", "R2: stays", "R2: adds_up"] }));
    let breaks = put("src/cart.sh", "total() { [ $1 = 5 ] && echo 10 || echo 180; }\n").and(finish("Done."));

    let (gate, model) =
        up_to_gate(&project, 2, [specify_keeping(), vec![tests.and(covers), breaks, implement_it()]].concat());

    gate.has("R2: stays passes now, and must go on passing.");
    approving(&project, "runs approve latest").succeeds();
    told(&model).has("these fail with the change: stays");
    project.read(&document("verification.md")).has("(keeps behaviour) | stays | passed | passed |");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_test_that_fails_today_cannot_stand_for_kept_behaviour() {
    let project = cart().in_git();
    let tests = put("tests/new.sh", &format!("{NEW_TEST}check stays \"$(total 7 3)\" 20\n"));
    let covers = finish_with(json!({ "covers": ["R1: takes_off", "R2: stays"] }));

    let (outcome, model) = short_run(&project, specify_keeping(), [tests.and(covers)]);

    outcome.fails();
    told(&model).has("are to keep behaviour, and fail without the change: stays");
}

#[test]
fn a_snapshot_changes_under_review_inside_the_test_paths_or_outside() {
    for snapshot in ["tests/__snapshots__/line.snap", "src/__snapshots__/line.snap"] {
        let compares = format!("check prints \"$(total 10 1 50)\" \"$(cat {snapshot})\"\n");
        let project = cart().with("tests/line.sh", compares).with(snapshot, "10\n").in_git();
        let updates = put(snapshot, "5\n").and(implement_it());

        let (gate, _model) = up_to_gate(&project, 3, [specify(), vec![test_it(), updates]].concat());

        gate.has(format!("warning: Old snapshots were rewritten or removed: {snapshot}.")).has("  -10\n  +5");
        project.hwcode("runs approve latest").succeeds();
        assert_eq!(receipt(&project)["snapshots"], json!([snapshot]));
        publish(&project);
        verify_clone(&project, "").succeeds();
        project.sh(&format!("echo >> ../clone/{snapshot}"));
        verify_clone(&project, "").fails().has(format!("changed since it was frozen: {snapshot}"));
    }
}

#[test]
fn the_projects_own_checks_count_only_if_they_passed_at_the_start() {
    let makefile = "lint:\n\t! grep -rn TODO . --exclude Makefile --exclude-dir .git\ntypecheck:\n\tfalse\n";
    let project = cart().with("Makefile", makefile).in_git();
    let mut specified = specify();
    specified[1] = requirements(&format!("{R1}TODO in a document is no code.\n"));
    let sloppy = put("src/cart.sh", &format!("{DISCOUNTED}# TODO\n")).and(finish("Done."));

    let (gate, model) = up_to_gate(&project, 3, [specified, vec![test_it(), sloppy, implement_it()]].concat());

    told(&model).has("`make lint` passed at the start, and now fails");
    gate.has("`make lint` passes.").has("`make typecheck` fails without the change too");
    project.hwcode("runs approve latest").succeeds();
    publish(&project);
    verify_clone(&project, "").succeeds().has("pass  make lint");
}

#[test]
fn the_checks_that_the_first_gate_showed_take_the_place_of_those_that_are_found() {
    let project = cart().with("Makefile", "lint:\n\tfalse\n").in_git();
    let found = specify_with(json!({ "lint": ["sh -n src/cart.sh"] }));

    short_run(&project, found, [test_it(), implement_it()]).0.succeeds();

    assert_eq!(receipt(&project)["lint"], json!({ "passed": ["sh -n src/cart.sh"], "excused": [] }));
}

#[test]
fn a_phase_that_commits_after_sdd_leaves_a_clean_tree() {
    let workflow = "phases:
  build: { use: sdd }
  commit: { run: git add -A && git commit -qm Discounts, allow: { git: true } }
  announce: { run: 'true' }
";
    let project = cart().with_workflow("ship", workflow).in_git().trusted();
    let _model = project.model([specify(), vec![test_it(), implement_it()]].concat());

    approving(&project, "run ship 'Add discounts' --input short=yes").succeeds();

    assert_eq!(project.sh("git status --porcelain"), "");
    project.read(&document("progress.md")).has("- [x] verify");
}

#[test]
fn a_proof_that_a_later_phase_relies_on_runs_again_after_a_stash() {
    let workflow = "phases:
  build: { use: sdd }
  review: { gate: { ask: Ship?, show: [test.sh] } }
  ship: { run: touch shipped, allow: { write: [shipped] } }
properties:
  - { check: prove, before: ship }
";
    let project = cart().with_workflow("ship", workflow).in_git().trusted();
    let _model = project.model([specify(), vec![test_it(), implement_it(), http_error(400, "away")]].concat());
    project.hwcode("run ship 'Add discounts' --input short=yes").waits();
    (0..3).for_each(|_| drop(project.hwcode("runs approve latest").waits()));

    project.sh("git stash -q");

    project.hwcode("runs approve latest").fails().has("Still fails");
    assert!(!project.exists("shipped"));
}

#[test]
fn the_last_gate_warns_where_the_change_alters_the_linter() {
    let project = cart().with("Makefile", "lint:\n\tsh -n src/cart.sh\n").in_git();
    let disarms = put("Makefile", "lint:\n\ttrue\n").and(implement_it());

    let (gate, _model) = up_to_gate(&project, 3, [specify(), vec![test_it(), disarms]].concat());

    gate.has("warning: The change alters what these checks do, in Makefile.").lacks("`make lint` passes");
}
