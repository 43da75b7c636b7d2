//! What all commands have in common. `src/cli/tests.rs` holds their options and examples to the same rules.

use std::collections::BTreeMap;

use crate::harness::*;

/// The `--help` of every command, nested ones too, as the program itself lists them.
pub fn helps(project: &Project) -> BTreeMap<String, String> {
    let (mut all, mut open) = (BTreeMap::new(), vec![String::new()]);
    while let Some(command) = open.pop() {
        let help = project.hwcode(&format!("{command} --help")).succeeds().stdout;
        let listed = help.split("\nCommands:\n").skip(1).flat_map(|rest| rest.lines().take_while(|it| !it.is_empty()));
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        open.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}").trim().into()),
        );
        all.insert(command, help);
    }
    all
}

#[track_caller]
fn assert_one_error(outcome: &Outcome, result: &Value) {
    let error = &result["error"];
    let [what, hint] =
        ["what", "hint"].map(|key| error[key].as_str().unwrap_or_else(|| panic!("no {key}: {outcome:?}")));
    outcome.stderr.has(format!("error: {what}\n")).has(format!("  hint: {hint}\n"));
    assert_eq!(outcome.code, Some(if error["usage"] == true { 2 } else { 1 }), "{outcome:?}");
}

#[test]
fn every_command_reports_wrong_usage_alike_and_every_empty_list_leaves_stdout_empty() {
    let project = Project::new();
    let commands: Vec<_> = helps(&project).into_keys().collect();

    for command in &commands {
        let outcome = project.hwcode(&format!("{command} --no-such-option --json")).is_invalid();
        assert_one_error(&outcome, &outcome.json());
        outcome.stderr.has(format!("hwcode {command} --help").replace("  ", " "));
    }
    let lists = commands.iter().map(String::as_str).filter(|name| name.ends_with(" list") && *name != "workflow list");
    for command in lists.chain(["cloud resources", "knowledge pending", "knowledge history"]) {
        let outcome = project.hwcode(command).succeeds();
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.lines().count()), ("", 1), "{command}");
        assert_eq!(project.hwcode(&format!("{command} --json")).succeeds().json(), json!([]), "{command}");
    }
}

#[test]
fn a_failure_under_json_is_the_error_of_the_one_object_on_stdout() {
    let project = Project::new();
    let unknown = [
        "runs show",
        "runs report",
        "runs approve",
        "sessions show",
        "sessions stats",
        "prove",
        "replay",
        "workflow graph",
        "workflow check",
        "knowledge show",
        "cloud secret",
        "cloud runner check",
        "cloud templates show",
    ];

    for command in unknown {
        let outcome = project.hwcode(&format!("{command} nothing --json")).is_invalid();
        assert_one_error(&outcome, &outcome.json());
    }
    for command in ["update", "whoami", "exec hi", "run vibe hi", "eval", "verify", "knowledge review"] {
        let outcome = project.hwcode(&format!("{command} --json"));
        assert_one_error(&outcome, &outcome.json());
    }
    assert_eq!(project.hwcode("whoami --json").json()["ready"], false);
}

#[test]
fn a_stream_of_events_that_fails_ends_with_the_same_error() {
    let project = Project::new();
    let _model = project.connect(Model::answering(|_| http_error(401, "wrong key")));

    for (command, status) in [("exec hi", "failed"), ("run vibe hi", "interrupted")] {
        let outcome = project.hwcode(&format!("{command} --json")).fails();

        let last = json_lines(&outcome.stdout).pop().unwrap();
        assert_one_error(&outcome, &last);
        assert_eq!((&last["kind"], &last["data"]["status"]), (&json!("result"), &json!(status)));
    }
}

#[test]
fn every_list_has_a_heading_and_its_columns_line_up() {
    let skill = |name: &str| format!("---\nname: {name}\ndescription: Tidies\n---\nTidy up.");
    let project = Project::new()
        .with(".hwcode/skills/a/SKILL.md", skill("tidy"))
        .with(".hwcode/prompts/整理.md", "Tidies")
        .with(".hwcode/plugins/kit/plugin.toml", "version = 1\nname = 'kit'\ndescription = 'A kit'\n")
        .with(".mcp.json", r#"{ "mcpServers": { "notes": { "command": "true" } } }"#)
        .with_workflow("w", "phases:\n  only: { run: 'true' }\n");
    project.hwcode("run w").succeeds();
    project.hwcode("knowledge add Sign every commit").succeeds();

    for command in ["runs", "sessions", "workflow", "skills", "mcp", "plugin", "knowledge"] {
        let listed = project.hwcode(&format!("{command} list")).succeeds().stdout;
        let heading = listed.lines().next().unwrap_or_default();
        assert!(listed.lines().count() > 1 && heading == heading.to_uppercase(), "{command}: {listed}");
        listed.lacks(" \n");
    }
    project.hwcode("skills").stdout.has("\n/skill:tidy  project").has("\n/整理        project");
}

#[test]
fn runs_are_listed_and_shown_as_sessions_are() {
    let project = Project::new().with_workflow("w", "phases:\n  only: { run: 'true' }\n");
    project.hwcode("run w first").succeeds();
    project.hwcode("run w second").succeeds();

    for command in ["runs", "sessions"] {
        let elsewhere = |options: &str| project.launch(&format!("{command} list {options}")).inside("../tmp").run();
        elsewhere("").succeeds().has("--all");
        elsewhere("--all").succeeds().has("project:");
        assert_eq!(elsewhere("--all -n 1 --json").has("--limit").json().as_array().unwrap().len(), 1);
        assert_eq!(project.hwcode(&format!("{command} show --json")).json()["id"], project.latest_run()["id"]);
    }
}

#[test]
fn a_mistyped_command_is_not_sent_to_the_model() {
    let project = Project::new();
    let model = project.model([say("Hello.")]);

    for (typed, meant) in [("sesions", "sessions"), ("plugins list", "plugin"), ("version", "--version")] {
        let mut terminal = project.launch(typed).in_terminal(120, 24);
        assert_eq!(terminal.shows(&format!("did you mean `hwcode {meant}`?")).ends(), 2);
    }
    assert!(model.requests().is_empty());
    project.launch("-- reply").in_terminal(120, 24).shows("Hello.");
}

#[test]
fn only_a_terminal_that_wants_colour_gets_it() {
    let project = Project::new();
    let is_coloured = |line: &str, name: &str, value: &str| {
        let mut terminal = project.launch(line).env(name, value).in_terminal(100, 50);
        terminal.ends();
        terminal.raw().contains('\x1b')
    };

    for line in ["runs show nothing", "runs --no-such-option", "runs --help"] {
        assert!(is_coloured(line, "NO_COLOR", ""), "{line}");
        assert!(!is_coloured(line, "NO_COLOR", "1") && !is_coloured(line, "TERM", "dumb"), "{line}");
        project.launch(line).env("TERM", "xterm-256color").run().lacks("\x1b");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_reader_that_has_left_is_no_failure_and_a_full_disk_is() {
    let project = Project::new();
    project.results_of("", []);

    for command in ["config fields", "workflow list --json", "sessions show", "sessions export", "completions bash"] {
        // The pipe's only reader has ended before hwcode starts.
        for closed in ["exec > >(true); wait $!", "exec >&-"] {
            project.script(&format!("{closed}; \"$HWCODE\" {command}")).run().succeeds().lacks("error");
        }
        project.script(&format!("\"$HWCODE\" {command} > /dev/full")).run().fails().has("cannot write to stdout");
    }
}
