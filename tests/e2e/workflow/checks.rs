//! The model proposes and checks decide.

use crate::harness::*;

/// A workflow that is one check and nothing else.
fn checking(check: &str) -> Project {
    Project::new().with_workflow("w", &format!("phases:\n  verify:\n    checks:\n    - {check}\n"))
}

#[test]
fn checks_judge_exit_codes_and_files_and_need_no_model() {
    for (check, code) in [
        ("must_pass: 'true'", 0),
        ("must_pass: 'false'", 1),
        ("must_fail: 'false'", 0),
        ("must_fail: 'true'", 1),
        ("exists: docs/*.md", 0),
        ("exists: docs/*.pdf", 1),
        ("{ must_pass: test -e a.md, cwd: docs }", 0),
        ("{ must_pass: 'false', if: request == 'lax' }", 0),
        ("{ must_pass: 'false', if: request == 'strict' }", 1),
    ] {
        let ran = checking(check).with("docs/a.md", "a").hwcode("run w strict");

        assert_eq!(ran.code, Some(code), "{check}: {ran:?}");
    }
}

#[test]
fn a_time_out_or_a_missing_command_is_no_failing_test() {
    checking("{ must_fail: sleep 600, timeout: 1s }").hwcode("run w").fails().has("time");
    checking("must_fail: no-such-runner tests").hwcode("run w").fails().has("not found");
    checking("must_fail: sh -c 'no-such-runner tests'").hwcode("run w").fails().has("not found");
}

#[test]
fn a_missing_runner_is_no_failing_test_even_behind_a_script() {
    for (command, code) in [
        ("make test", 1),
        ("bash test.sh", 1),
        ("no-such-runner || exit 1", 1),
        ("sh no-such-script.sh", 1),
        ("python3 -m no_such_runner", 1),
        ("python3 no_such_test.py", 1),
        ("python3 -c 'import not_written_yet'", 0),
        ("no-such-helper; echo 1 failed; echo 2 passed; exit 1", 0),
    ] {
        let project = checking(&format!("must_fail: {command}"));
        let project =
            project.with("Makefile", "test:\n\tno-such-runner\n").with("test.sh", "no-such-runner\n[ $? = 0 ]");

        let ran = project.hwcode("run w");

        assert_eq!(ran.code, Some(code), "{command}: {ran:?}");
    }
}

#[test]
fn a_check_runs_in_the_phases_sandbox_and_never_asks() {
    let project = checking("must_pass: echo bent > a.txt || rm -rf docs || true")
        .with("a.txt", "a")
        .with("docs/b", "b")
        .trusted();

    project.hwcode("run w --preset ask").fails().has("a.txt, docs/b");

    assert_eq!([project.read("a.txt"), project.read("docs/b")], ["a", "b"]);
}

#[test]
fn a_failure_goes_back_to_the_model_with_the_checks_output() {
    let workflow = "phases: { work: { prompt: Work., allow: { write: [ok] }, checks: [must_pass: cat ok] } }";
    let project = Project::new().with_workflow("w", workflow);
    let model = project.model([finish("It all works, trust me."), write("ok", ""), finish("Now it does.")]);

    project.hwcode("run w").succeeds();

    model.requests()[1].prompt().has("cat: ok: No such file");
    model.saw_only_growing_requests();
}

#[test]
fn a_failure_goes_to_the_phase_named_in_on_fail() {
    let workflow = "
phases:
  build: { prompt: Build., allow: { write: [ok] } }
  verify: { checks: [must_pass: cat ok], on_fail: build }
";
    let project = Project::new().with_workflow("w", workflow);
    let model = project.model([finish("Built."), write("ok", ""), finish("Mended.")]);

    project.hwcode("run w").succeeds();

    model.requests()[1].prompt().has("cat: ok: No such file");
    assert_eq!(project.phases_entered(), ["build", "verify", "build", "verify"]);
}

#[test]
fn a_turn_that_ends_in_plain_text_counts_as_finish_and_is_checked() {
    let workflow = "phases: { work: { prompt: Work., allow: { write: [ok] }, checks: [exists: ok] } }";
    let project = Project::new().with_workflow("w", workflow);
    let _model = project.model([say("I am done."), write("ok", ""), say("Really done.")]);

    project.hwcode("run w").succeeds().stdout.has("Really done.");

    assert_eq!(project.logged("run.checked").len(), 2);
}

#[test]
fn after_a_crash_the_checks_run_again() {
    let project = checking("must_pass: test -e go || sleep 600\n    allow: { write: [go] }");
    let run = project.launch("run w").start();
    wait_until("the checks start", || !project.logged("run.checks_started").is_empty());
    run.kill();
    project.write("go", "");

    project.hwcode("runs resume latest").succeeds().has("check passed");
}

#[test]
fn a_step_that_fails_is_not_hidden_by_a_later_one_or_by_a_pipe() {
    for (phase, code) in [
        (r#"{ checks: [must_pass: "false\ntrue"] }"#, 1),
        ("{ checks: [must_pass: false | tail] }", 1),
        ("{ checks: [must_pass: 'false || true'] }", 0),
        ("{ checks: [must_fail: 'false; true'] }", 1),
        (r#"{ run: "false\ntrue" }"#, 1),
    ] {
        let ran = Project::new().with_workflow("w", &format!("phases: {{ a: {phase} }}")).hwcode("run w");

        assert_eq!(ran.code, Some(code), "{phase}: {ran:?}");
    }
}
