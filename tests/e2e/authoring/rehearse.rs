//! `workflow test`.

use crate::harness::*;

const NOTES: &str = "\
phases:
  draft: { prompt: Draft it., allow: { write: notes.md }, gate: Fine? }
  count: { run: 'echo lines=$(wc -l < notes.md) > $HWCODE_OUTPUT', outputs: { lines: number } }";

fn with_tests(workflow: &str, tests: &str) -> Project {
    Project::new()
        .with_workflow("w", workflow)
        .with(".hwcode/workflows/w.test.yaml", format!("version: 1\ntests:\n{tests}"))
}

fn covers_every_transition(name: &str) {
    Project::new().hwcode(&format!("workflow test {name} --full-coverage")).succeeds().lacks("not covered");
}

#[test]
fn sdd_has_full_coverage() {
    covers_every_transition("sdd");
}

#[test]
fn the_other_built_in_workflows_have_full_coverage() {
    hwcode_workflows::BUILT_IN
        .iter()
        .filter(|(name, _)| *name != "sdd")
        .for_each(|(name, _)| covers_every_transition(name));
}

#[test]
fn the_examples_have_full_coverage() {
    let project = Project::new();
    for (name, _) in hwcode_workflows::EXAMPLES {
        project.hwcode(&format!("workflow eject {name}")).succeeds();
    }
    project.hwcode("workflow test --full-coverage").succeeds().has("bugfix: ").has("upgrade: ");
}

#[test]
fn every_wrong_expectation_is_reported_in_words_and_as_junit() {
    let tests = "  \
  right: { model: { draft: [shell: echo a > notes.md] }, answers: [approve], expect: { outputs: { count.lines: 1 } } }
  wrong <&>:
    model: { draft: [shell: echo a > notes.md, write: { path: stray, content: x }] }
    expect:
      path: [draft, count]
      files: { notes.md: b, gone: x }
      contains: { notes.md: c }
      refused: [nothing]
      told: [never]
      outputs: { count.lines: 2 }";
    let project = with_tests(NOTES, tests);

    let outcome = project.hwcode("workflow test w --junit ../junit.xml").fails();

    for failure in [
        "pass  right\nFAIL  wrong <&>",
        "expected the run to be done, but it is waiting in `draft`",
        "expected the path draft → count, but it took draft",
        "expected notes.md to hold \"b\", but it holds \"a\"",
        "expected gone to hold \"x\", but it does not exist",
        "expected notes.md to contain \"c\"",
        "expected a refusal that mentions \"nothing\"",
        "a refusal that `refused` does not list: Not written: stray",
        "expected the model to be told \"never\"",
        "expected the output count.lines to be 2, but it is not set",
    ] {
        outcome.has(failure);
    }
    let read = "import xml.etree.ElementTree as x; print([(c.get('name'), len(c)) for c in x.parse('../junit.xml').iter('testcase')])";
    project.sh(&format!("python3 -c \"{read}\"")).has("[('right', 0), ('wrong <&>', 1)]");
    project.hwcode("workflow test w --only right").succeeds();
    assert!(!project.exists("notes.md") && project.log_path().is_none());
    assert_eq!(project.sh("ls -A ../tmp"), "");
}

#[test]
fn transitions_that_no_test_takes_are_listed() {
    let project =
        with_tests(NOTES, "  stops: { expect: { status: waiting } }").with_workflow("untested", "phases: { a: {} }");

    let outcome = project.hwcode("workflow test").succeeds();

    outcome.has("0 of 3 transitions covered").has("not covered: draft → count").has("not covered: draft: a revise");
    outcome.has("`untested` has no tests");
    project.hwcode("workflow test w --full-coverage").fails();
    project.hwcode("workflow test untested").is_invalid().has("write .hwcode/workflows/untested.test.yaml");
}

#[test]
fn a_workflow_with_a_phase_for_a_spent_budget_can_be_covered_in_full() {
    let workflow = "\
budget: { attempts: 1, spent: report }
phases:
  work: { prompt: Work., allow: { write: made }, checks: [exists: made], next: done }
  report: { prompt: Say why., next: failed }";
    let tests = "  works: { model: { work: [shell: touch made] } }\n  gives up: { expect: { status: failed } }";
    let project = with_tests(workflow, tests);

    project.hwcode("workflow test w --full-coverage").succeeds().has("3 of 3 transitions covered");
    project.hwcode("workflow graph w").succeeds().has("budget spent ─▶ report").lacks("↑");
}

#[test]
fn a_script_that_is_not_used_up_fails() {
    let failure = |test: &str| {
        with_tests("phases: { a: { prompt: x } }", &format!("  t: {test}")).hwcode("workflow test").fails()
    };

    failure("{ answers: [approve] }").has("answer 1");
    failure("{ model: { a: [finish, shell: ls] } }").has("never took the last of its steps in `a`");
}

#[test]
fn a_person_can_go_back_extend_and_edit() {
    let workflow = "phases:\n  a: { prompt: x, allow: { write: f }, checks: [exists: f], budget: { attempts: 1 }, gate: { show: f } }\n  \
                    b: { gate: Fine? }";
    let tests = "  t:\n    model: { a: [finish, shell: echo 1 > f] }\n    \
                 answers: [extend, approve, back: a, edit: { f: \"2\" }, approve, approve, approve]\n    \
                 expect: { path: [a, b, a, b], files: { f: \"2\" } }";
    with_tests(workflow, tests).hwcode("workflow test").succeeds();
}

#[test]
#[cfg(target_os = "linux")]
fn a_test_gets_no_real_secret_and_no_network_and_changes_nothing_outside() {
    let workflow = "\
phases:
  a:
    run: echo \"$DEPLOY_TOKEN $(test \"$(readlink /proc/self/ns/net)\" = \"$HWCODE_REQUEST\" || echo apart)\" > seen
    secrets: [DEPLOY_TOKEN]
    allow: { write: seen, network: any }
  b: { run: 'echo x > ~/outside' }";
    let network = std::fs::read_link("/proc/self/ns/net").unwrap();
    let tests = format!(
        "  t: {{ request: '{}', expect: {{ status: failed, files: {{ seen: not-a-real-DEPLOY_TOKEN apart }} }} }}",
        network.display()
    );
    let project = with_tests(workflow, &tests);

    project
        .launch("workflow test -v")
        .env("DEPLOY_TOKEN", "the-users-own-token")
        .run()
        .succeeds()
        .has("outside the project");

    assert!(!project.exists("../home/outside"));
}

#[test]
fn a_faulty_test_file_says_what_to_mend() {
    for (test, said) in [
        ("{ expects: {} }", "did you mean `expect`?"),
        ("{ model: { drafts: [finish] } }", "did you mean `draft`?"),
        ("{ model: { draft: [shel: { command: ls }] } }", "did you mean `shell`?"),
        ("{ model: { draft: [make] } }", "`- shell: make`"),
        ("{ answers: [aprove] }", "did you mean `approve`?"),
        ("{ expect: { status: finished } }", "expected one of: done"),
        ("{ files: { ../up: x } }", "../up"),
    ] {
        with_tests(NOTES, &format!("  t: {test}")).hwcode("workflow test").is_invalid().has("w.test.yaml").has(said);
    }
}
