//! `shell`, with commands that misbehave.

use crate::harness::*;

/// Starts a job that holds a lock on the file `alive` for as long as it lives, and returns once it does.
fn with_job(start: &str) -> String {
    format!("{start} flock alive sh -c 'echo > up; exec sleep 600' & until [ -e up ]; do sleep 0.01; done")
}

fn job_has_ended(project: &Project) -> bool {
    std::fs::File::open(project.path("alive")).unwrap().try_lock().is_ok()
}

#[test]
fn the_model_gets_both_streams_and_the_exit_code() {
    let results = Project::new().results_of("", [shell("echo out; echo err >&2; exit 7")]);

    assert_eq!(results[0], "out\nerr\n[exit 7]");
}

#[test]
fn a_leading_cd_holds_for_later_commands_and_file_tools() {
    let project = Project::new().with("sub/a.txt", "in sub");

    let results =
        project.results_of("", [shell("cd sub && true"), shell("pwd"), read("a.txt"), shell("cd -"), shell("pwd")]);

    assert_eq!([&results[1], &results[2]], [&project.path("sub"), "in sub"]);
    assert_eq!(results[4], project.root().to_str().unwrap());
}

#[test]
fn a_call_returns_when_the_shell_does_and_no_job_outlives_hwcode() {
    for start in ["", "setsid"] {
        let project = Project::new();

        let results =
            project.results_of("", [shell(&with_job(start)), shell("flock -n alive true || echo still there")]);

        assert_eq!(results[1], "still there");
        wait_until("the job is gone", || job_has_ended(&project));
    }
}

#[test]
fn no_job_outlives_a_killed_hwcode_either() {
    for mode in ["namespaces", "landlock"] {
        let project = Project::new().with_settings(&format!("sandbox.mode = \"{mode}\""));
        let model = project.model([shell(&with_job("setsid")), Reply::Silence]);
        let exec = project.launch("exec go").start();
        wait_until("the job runs", || model.requests().len() == 2);
        assert!(!job_has_ended(&project));

        exec.kill();

        wait_until("the job is gone", || job_has_ended(&project));
    }
}

#[test]
fn a_background_job_goes_on_between_calls_and_its_output_can_be_read() {
    let project = Project::new();
    let job =
        shell("until [ -e go ]; do sleep 0.01; done; echo serving; touch said; sleep 600").with("background", true);
    let _model = project.connect(Model::answering(move |request| match &request.texts("tool")[..] {
        [] => job.clone(),
        [_] => shell("touch go; until [ -e said ]; do sleep 0.01; done"),
        [started, _] => read(started.rsplit(' ').next().unwrap()),
        [.., output] => say(output),
    }));

    assert_eq!(project.hwcode("exec go").succeeds().stdout, "serving\n");
}

#[test]
fn an_editor_a_pager_and_a_read_of_stdin_end_at_once() {
    let project = Project::new().in_git();
    let model = project.model([shell("git commit --allow-empty"), shell("git -p log"), shell("cat"), say("Done.")]);

    project.launch("exec go").env("EDITOR", "sleep 600;").env("PAGER", "sleep 600").run().succeeds();

    model.results()[0].has("[exit 1]");
    model.results()[1].has("start");
    assert_eq!(model.results()[2], "[no output]");
}

#[test]
fn a_time_out_ends_even_a_command_that_ignores_term_and_keeps_its_output() {
    let project = Project::new();
    let stubborn = shell("trap '' TERM; echo so far; flock alive sleep 600").with("timeout", 3);

    let results = project.results_of("", [stubborn, shell("flock -w 60 alive echo gone")]);

    results[0].has("so far").has("timed out");
    assert_eq!(results[1], "gone");
}

#[test]
fn ctrl_c_sends_term_first_and_keeps_the_output_so_far() {
    let project = Project::new();
    let command = format!("trap 'echo tidied > note; exit' TERM; echo so far; {}; touch ready; wait", with_job(""));
    let model = project.model([shell(&command), say("I see.")]);
    let exec = project.launch("exec go").start();
    wait_until("the command runs", || project.exists("ready"));

    exec.interrupt().exits(130);

    assert_eq!(project.read("note"), "tidied\n");
    wait_until("the job is gone", || job_has_ended(&project));
    project.hwcode("exec --resume latest").succeeds();
    model.results()[0].has("so far").has("interrupted");
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_of_output_takes_little_memory_and_its_start_can_be_read_from_a_file() {
    let project = Project::new();
    let model = project.connect(Model::answering(|request| match &request.texts("tool")[..] {
        [] => shell("seq 20000; head -c 1G /dev/zero; echo THE END"),
        [output] => read(output.split_once(" are in ").unwrap().1.split(']').next().unwrap()).with("offset", 15000),
        _ => Reply::Silence,
    }));

    let exec = project.launch("exec go").start();
    wait_until("both calls have run", || model.requests().len() == 3);

    assert!(exec.peak_mib() < 200, "{} MiB", exec.peak_mib());
    model.results()[0].has("1\n2\n3\n").has("bytes left out").has("THE END").lacks("\n15000\n");
    model.results()[1].has("15000\n15001\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_git_command_that_would_change_the_settings_asks_or_is_told_a_way_that_works() {
    let project = Project::new().with("a", "").with("add.sh", "git remote add up ../up").in_git();
    let asking = shell("sh add.sh").with("writes", ".git/config");
    let calls = [shell("git remote add up ../up"), shell("sh add.sh"), asking, shell("git config core.pager less")];

    let results = project.results_of("", calls);

    results[0].has("it needs approval").has("a remote's address");
    results[1].has("needs the user's approval").has("`writes`");
    results[2].has("it needs approval").has("a remote's address");
    results[3].has("git -c KEY=VALUE").has("the user's to make");
    project.read(".git/config").lacks("remote").lacks("less");
}
