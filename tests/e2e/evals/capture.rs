use super::*;

/// Every file with its time, Git's own too.
const LISTING: &str = "find . -type f -exec cksum {} + | sort; find . -type f -newer ../mark";

#[test]
fn a_session_becomes_a_task_that_runs_again_and_leaves_the_working_copy_alone() {
    let project = sums();
    session(&project, "'Fix the sum'", fix());
    project.sh("git commit -qam 'The fix'");

    let made = project.hwcode("eval --from-session latest --name sum-fix").succeeds();
    made.has("sh test.sh").has("4 steps on scripted, check passed");
    project.read("evals/tasks/sum-fix/task.toml").has("git = \"../../..\"").has("argv = [\"sh\", \"test.sh\"]");
    project.hwcode("eval --from-session latest --name sum-fix").is_invalid().has("exists already");
    let (before, log) = (project.sh(&format!("touch ../mark; {LISTING}")), project.log_path());

    let model = project.model([shell("git log --all --reflog --oneline; git remote")].into_iter().chain(fix()));
    let report = project.hwcode(made.suggested("eval")).succeeds();
    report
        .has("pass  sum-fix")
        .has("recorded run:")
        .has("/ 50 (+25%) out, 5 steps")
        .has("same files changed (1)")
        .has("1/1 passed");
    model.results()[0].has("start").lacks("The fix").lacks("origin");

    let _model = project.model([say("Change the minus in sum.sh to a plus, and it is fixed.")]);
    project.hwcode("eval").fails().has("FAIL  sum-fix").has("changed only by the recorded run: sum.sh");

    assert_eq!((project.sh(LISTING), project.log_path()), (before, log));
    assert_eq!(project.sh("ls ../tmp"), "");
}

#[test]
fn what_was_uncommitted_is_kept_as_a_patch_less_secret_files() {
    let project = Project::new().with("sum.sh", BROKEN).with("old.txt", "old").with("moved/a", "a").in_git();
    project.sh("rm -r old.txt moved; echo file > moved; printf 'a\\0b' > 'my 圖.bin'; ln -s sum.sh link; printf 'x\\r\\ny' > run; chmod +x run");
    let project =
        project.with("test.sh", TEST).with(".env", "KEY=hunter2hunter2").with("notes.txt", "it is hunter2hunter2");
    let look = "ls -F; cksum *.bin moved run";
    let as_it_was = project.sh(look).replace("notes.txt\n", "");
    session(&project, "'Fix the sum'", fix());
    let objects = project.sh("find .git -type f | sort");

    project.hwcode("eval --from-session latest").succeeds().has("Left out, as secret: .env, notes.txt");

    project.read("evals/tasks/fix-the-sum/uncommitted.patch").lacks("hunter2").lacks("$1 + $2");
    assert_eq!(project.sh("find .git -type f | sort"), objects);
    let model = project.model([shell(look)].into_iter().chain(fix()));
    project.hwcode("eval").succeeds().has("same files changed (1)");
    assert_eq!(model.results()[0], as_it_was.trim_end());
}

#[test]
fn the_check_and_the_setup_are_guessed_where_the_session_ran_them() {
    let project = Project::new().with("api/test.sh", "test -f ready").with("api/package-lock.json", "{}").in_git();
    session(
        &project,
        "go",
        [shell("cd api && touch ready && sh test.sh"), shell("sh other_test.sh"), shell("ls"), say("Done.")],
    );

    let made = project.hwcode("eval --from-session latest --json").succeeds().json();
    assert_eq!([&made["check"], &made["setup"][0]], ["sh test.sh", "cd ./api && npm ci"]);

    project
        .hwcode("eval --from-session latest --name own --setup 'touch api/ready'")
        .fails()
        .has("does nothing passes");
    let _model = project.model([say("Nothing to do.")]);
    project.hwcode("eval --task own").succeeds();
    project.hwcode("eval --from-session latest --name ../../out").is_invalid();
}

#[test]
fn a_session_with_no_check_needs_one_to_be_given() {
    let project = sums();
    session(&project, "hello", [say("Hello.")]);

    project.hwcode("eval --from-session latest").is_invalid().has("--check");
    assert!(!project.exists("evals"));
    project.hwcode("eval --from-session latest --check 'grep -q + sum.sh && true'").succeeds();
    let _model = project.model(fix());
    project.hwcode("eval").succeeds();
}

#[test]
fn a_run_becomes_a_task_with_its_gates_and_is_reported_by_phase() {
    let phases = "inputs: { sign: { description: The sign } }\nphases:\n  plan: { prompt: 'Plan for {{ inputs.sign }}.', gate: { ask: Go? } }\n  mend: { prompt: Mend., allow: { write: [sum.sh] } }\n";
    let project = sums().with_workflow("two", phases);
    let replies = || [finish("Planned."), shell("sed -i s/-/+/ sum.sh && sh test.sh"), finish("Mended.")];
    let _model = project.model(replies());
    project.hwcode("run two 'Fix it' --input sign=plus").waits();
    project.hwcode("runs approve latest").succeeds();
    project.hwcode("eval --from-session latest").succeeds();

    let model = project.model(replies());
    project.hwcode("eval").succeeds().has("mend   2").has("recorded: 2 steps");
    model.requests()[0].prompt().has("Plan for plus.");

    let task = project.read("evals/tasks/fix-it/task.toml");
    let answer = |with: &str| project.write("evals/tasks/fix-it/task.toml", task.replace("plan = \"approve\"", with));
    answer("plan = [{ revise = \"Shorter.\" }, \"approve\"]");
    let model = project.model([finish("A long plan.")].into_iter().chain(replies()));
    assert_eq!(project.hwcode("eval --json").succeeds().json()["results"][0]["phases"]["plan"]["steps"], 2);
    model.requests()[1].prompt().has("Shorter.");

    answer("");
    let _model = project.model(replies());
    project.hwcode("eval").fails().has("no answer for the gate of phase `plan`");
    answer("paln = \"approve\"");
    project.hwcode("eval").is_invalid().has("did you mean `plan`?");
    project.hwcode("run two again --input sign=plus").waits();
}

#[test]
fn a_strangers_prompt_stays_untrusted_as_a_task() {
    let project = Project::new().with("test.sh", "true").with(".env", "HOST=canary").in_git();
    session(&project, "--untrusted 'Fix the sum'", [shell("sh test.sh"), say("Done.")]);
    project.hwcode("eval --from-session latest").fails().has("does nothing passes");

    let model = project.model([read(".env"), say("Done.")]);
    project.hwcode("eval").succeeds();

    model.results()[0].has("nobody can be asked").lacks("canary");
}

#[test]
fn a_secret_in_an_input_or_a_check_is_not_written_to_the_task() {
    let phases = "inputs: { key: { description: The key } }\nphases:\n  mend: { prompt: Mend. }\n";
    let project = sums().with_workflow("one", phases).with(".env", "API_TOKEN=hunter2hunter2");
    let _model = project.model([finish("Done.")]);
    project.hwcode("run one Fix --input key=hunter2hunter2").succeeds();

    project.hwcode("eval --from-session latest --check 'KEY=hunter2hunter2 sh test.sh'").succeeds().has("a test value");

    project.read("evals/tasks/fix/task.toml").has("sh test.sh").has("key = ").lacks("hunter2");
}

#[test]
fn the_tests_that_a_session_wrote_come_along_so_that_an_idle_agent_fails() {
    let runner = "for test in tests/*.sh; do sh $test || exit 1; done\n";
    let project = Project::new().with("sum.sh", BROKEN).with("test.sh", runner).with("tests/old.sh", "true").in_git();
    session(&project, "'Fix the sum'", [write("tests/sum.sh", TEST)].into_iter().chain(fix()));

    project.hwcode("eval --from-session latest").succeeds().has("tests/sum.sh").has("fails before the work");

    let model = project.model([shell("ls tests"), write("tests/sum.sh", "true"), say("Nothing to do.")]);
    project.hwcode("eval").fails();
    assert_eq!(model.results()[0], "old.sh");
    let _model = project.model(fix());
    project.hwcode("eval").succeeds();
}
