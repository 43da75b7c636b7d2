//! Scheduled tasks, against stand-ins for `crontab` and `systemctl` that keep their state in the test's own home.

use crate::harness::*;
use crate::screen::open_with;

const CRONTAB: &str = r#"#!/bin/bash
[ -e ~/broken ] && { echo "cannot read the spool" >&2; exit 1; }
[ "$1" = - ] && { printf '%s\n' "$(</dev/stdin)" > ~/table; exit; }
[ -e ~/table ] || { echo "no crontab for you" >&2; exit 1; }
printf '%s\n' "$(<~/table)""#;

fn with_program(name: &str, script: &str) -> Project {
    let project = Project::new().with(&format!("../bin/{name}"), script);
    project.sh("chmod +x ../bin/* && ln -s /bin/bash ../bin/");
    project
}

/// The machine's own scheduler is not on this `PATH`.
fn launch(project: &Project, line: &str) -> Launch {
    project.launch(line).env("PATH", &project.path("../bin"))
}

#[track_caller]
fn add(project: &Project, rest: &str) -> String {
    launch(project, &format!("schedule add --json {rest}")).run().succeeds().json()["id"].as_str().unwrap().to_owned()
}

/// Runs the table's last line as cron does: from the home folder, with next to no environment.
fn fire(project: &Project) -> Outcome {
    project.script("cd && env -i sh -c \"$(tail -n 1 table | cut -d' ' -f6-)\"").run()
}

#[test]
fn a_task_is_added_run_listed_and_removed_and_the_users_own_lines_stay() {
    let own = "MAILTO=me\n0 1 * * * backup\n";
    let project = with_program("crontab", CRONTAB).with("../home/table", own);
    let model = project.model([write("made.txt", "x"), say("All is well.")]);
    let prompt = "100% of $(touch pwned); it's\nfine";

    let id = add(&project, &format!("'30 9 * * mon-tue' {}", shlex::try_quote(prompt).unwrap()));
    project.read("../home/table").has(format!("{own}30 9 * * 1,2 ")).lacks("pwned");
    fire(&project).succeeds();

    assert_eq!(model.last_request().prompt(), prompt);
    assert!(project.exists("made.txt"));
    project.read(&format!("../home/.hwcode/schedules/{id}.log")).has("All is well.");
    project.hwcode("schedule list").has(&id).has("30 9 * * mon-tue").lacks("never");

    launch(&project, &format!("schedule remove {id}")).run().succeeds();
    assert_eq!(project.read("../home/table"), own);
    assert_eq!(project.hwcode("schedule list --json").json(), json!([]));
}

#[test]
fn a_task_gains_nothing_from_freer_settings_and_loses_by_stricter_ones() {
    let project = with_program("crontab", CRONTAB).with("tree/file", "").with("a.txt", "text");
    let model = project.model([shell("rm -r tree"), write("../outside", "x"), read("a.txt"), say("Done.")]);
    add(&project, "daily go");
    let rules =
        format!("guard.allow = ['run rm', 'write {}']\nguard.deny = ['read a.txt']", project.path("../outside"));
    let project = project.with_settings(&format!("preset = 'full-auto'\n{rules}"));

    fire(&project).succeeds();

    let results = model.results();
    results[0].has("nobody can be asked");
    results[1].has("nobody can be asked");
    results[2].has("rules deny");
}

#[test]
fn a_workflow_runs_unattended_until_it_asks_for_more() {
    let flow = |allow: &str| format!("phases:\n  note: {{ run: echo x >> log, allow: {{ write: [log]{allow} }} }}\n");
    let project = with_program("crontab", CRONTAB).with_workflow("flow", &flow(""));
    let id = add(&project, "hourly --workflow flow");
    fire(&project).succeeds();

    let project = project.with_workflow("flow", &flow(", network: any")).trusted();
    fire(&project).fails();

    project.read(&format!("../home/.hwcode/schedules/{id}.log")).has("opens the whole network");
    assert_eq!(project.read("log"), "x\n");
}

#[test]
fn the_tool_asks_every_time_and_its_task_keeps_the_sessions_taint() {
    let project =
        with_program("crontab", CRONTAB).with("secrets.yaml", "x").with_settings("guard.allow = ['tool schedule']");
    let schedule = || call("schedule", json!({ "when": "0 9 * * *", "prompt": "Check the build" }));
    let model = project.model([schedule(), say("No."), schedule(), say("Added."), read("secrets.yaml"), say("Ran.")]);

    launch(&project, "exec --preset full-auto go").run().succeeds();
    model.results()[0].has("needs approval");
    assert!(!project.exists("../home/table"));

    let mut screen = open_with(launch(&project, "--untrusted"));
    screen.enter("go").shows("0 9 * * *").text().has("Check the build").lacks("for this session");
    screen.choose("Yes").shows("Added.");
    fire(&project).succeeds();
    model.results()[0].has("untrusted content");
}

#[test]
fn a_phase_cannot_leave_a_task_behind() {
    let project = with_program("crontab", CRONTAB).with_workflow("flow", "phases:\n  work: { prompt: go }\n");
    let model = project.model([call("schedule", json!({ "when": "daily", "prompt": "Go on" })), finish("Done.")]);

    launch(&project, "run flow").run().succeeds();

    model.results()[0].has("There is no tool `schedule`");
}

#[test]
fn a_task_that_could_not_run_is_refused_and_leaves_nothing() {
    let project = with_program("crontab", CRONTAB).with("../home/table", "mine\n");
    let _model = project.model([]);

    launch(&project, "schedule add '61 * * * *' go").run().is_invalid().has("`61` is no minute");
    launch(&project, "schedule add daily /skill:gone").run().is_invalid().has("there is no /skill:gone");
    launch(&project, "schedule add daily go --set model.api_key_env=MY_KEY")
        .env("MY_KEY", "k")
        .run()
        .fails()
        .has("hwcode login");
    project.write("../home/broken", "");
    launch(&project, "schedule add daily go").run().fails().has("cannot read the spool");

    assert_eq!((project.read("../home/table").as_str(), project.sh("ls ~/.hwcode/schedules").as_str()), ("mine\n", ""));
}

#[test]
fn without_cron_a_task_is_a_systemd_timer() {
    let project = with_program("systemctl", "#!/bin/bash\necho \"$*\" >> ~/calls");
    let _model = project.model([]);

    let id = add(&project, "'0 6 * * mon' go");
    let timer = format!("../home/.config/systemd/user/hwcode-{id}.timer");
    project.read(&timer).has("OnCalendar=mon *-*-* 6:0:00");
    launch(&project, &format!("schedule remove {id}")).run().succeeds();

    project.read("../home/calls").has(format!("enable --now hwcode-{id}.timer")).has("disable --now");
    assert!(!project.exists(&timer));
}

#[test]
fn the_list_shows_how_the_last_run_ended() {
    let project = with_program("crontab", CRONTAB);
    let _model = project.model([http_error(401, "the key has expired"), say("Done.")]);
    add(&project, "daily go");

    fire(&project).fails();
    project.hwcode("schedule list").has("failed: ").has("401");
    assert_eq!(project.hwcode("schedule list --json").json()[0]["last_result"]["exit_code"], 1);

    fire(&project).succeeds();
    project.hwcode("schedule list").has("done").lacks("failed");
}
