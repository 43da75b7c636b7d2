//! A passed check holds for the tree that it saw, and a gate hides no change that nobody has seen.

use crate::harness::*;

const SHIP: &str = "phases:
  fix:
    prompt: Fix it.
    allow: { write: [src] }
    checks: [must_pass: grep -q right src/answer]
  review: { gate: { ask: Ship?, show: [NOTES] } }
  ship:
    run: test ! -e closed && cp src/answer shipped
    allow: { write: [shipped] }
properties:
  - { check: grep -q right src/answer, before: ship }
";

fn shop(workflow: &str) -> Project {
    Project::new().with("src/answer", "wrong").with("NOTES", "").with_workflow("w", workflow).in_git()
}

fn fix() -> Reply {
    shell("echo right > src/answer").and(finish("Fixed."))
}

#[test]
fn a_stash_at_a_later_gate_does_not_ship_the_unfixed_code() {
    let project = shop(SHIP);
    let model = project.model([fix(), fix()]);
    project.hwcode("run w").waits();

    project.sh("git stash");
    project.hwcode("runs approve latest").waits().has("src/answer changed after the checks of phase fix passed");

    assert!(!project.exists("shipped"));
    model.last_request().texts("user").pop().unwrap().has("Check failed");
    project.hwcode("runs approve latest").succeeds();
    assert_eq!(project.read("shipped"), "right\n");
}

#[test]
fn a_harmless_change_costs_one_more_run_of_the_check_and_no_gate() {
    let project = shop(SHIP);
    let _model = project.model([fix()]);
    project.hwcode("run w").waits();

    project.write("README", "Hello");
    project.hwcode("runs approve latest").succeeds();

    assert_eq!(project.logged("run.rechecked").len(), 1);
    assert_eq!(project.phases_entered(), ["fix", "review", "ship"]);
}

#[test]
fn an_unchanged_tree_is_not_checked_twice() {
    let project = shop(SHIP);
    let _model = project.model([fix()]);
    project.hwcode("run w").waits();

    project.hwcode("runs approve latest").succeeds();

    assert!(project.logged("run.rechecked").is_empty());
}

#[test]
fn a_command_that_is_tried_again_relies_on_the_check_again() {
    let project = shop(SHIP).with("closed", "");
    let _model = project.model([fix(), fix()]);
    project.hwcode("run w").waits();
    project.hwcode("runs approve latest").fails();

    project.sh("rm closed && git checkout -q src");
    project.hwcode("runs extend latest").waits();

    assert!(!project.exists("shipped"));
}

#[test]
fn what_a_later_phase_breaks_is_caught_before_the_run_is_done() {
    let workflow = "phases:
  test: { checks: [must_pass: test ! -e src/broken, must_pass: test -e NOTES] }
  tidy: { run: touch src/broken, allow: { write: [src] } }
  announce: { run: 'true' }
properties:
  - { check: test -e NOTES, before: announce }
  - { check: test ! -e src/broken, before: done }
";
    let project = shop(workflow);

    project.hwcode("run w").fails();

    project.run_is("failed", "test");
}

#[test]
fn a_test_that_had_to_fail_need_not_fail_again_after_the_fix() {
    let workflow = "phases:
  reproduce: { checks: [must_fail: grep -q right src/answer] }
  fix: { run: echo right > src/answer, allow: { write: [src] } }
properties:
  - { check: { must_fail: grep -q right src/answer }, before: [fix, done] }
";
    shop(workflow).hwcode("run w").succeeds();
}

#[test]
fn a_gate_shows_what_an_earlier_gate_with_show_left_out() {
    let workflow = "phases:
  work:
    run: echo right > src/answer && echo noted > NOTES
    allow: { write: [src, NOTES] }
    gate: { show: [NOTES] }
  accept: { gate: Keep it? }
";
    let project = shop(workflow);
    project.hwcode("run w").waits().has("+noted").lacks("+right");

    project.hwcode("runs approve latest").waits().has("+right").lacks("+noted");
}

#[test]
fn freeze_except_leaves_some_of_the_frozen_files_free() {
    let workflow = "phases:
  hold: { freeze: [src], freeze_except: ['**/*.snap'] }
  snapshot: { run: echo new > src/a.snap, allow: { write: [src] } }
  code: { run: echo right > src/answer, allow: { write: [src] } }
";
    let project = shop(workflow);

    project.hwcode("run w").fails().has("src/answer is frozen");

    assert_eq!(project.read("src/a.snap"), "new\n");
    let claims = format!("{workflow}properties: [{{ only: [], may: {{ write: src/a.snap }} }}]\n");
    shop(&claims).hwcode("workflow check w").is_invalid().has("may write src/a.snap");
}
