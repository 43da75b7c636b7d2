//! Hooks can refuse, and never widen.

use crate::agents::{agent, team, told};
use crate::harness::*;
#[cfg(target_os = "linux")]
use crate::safety::network::in_own_network;

const USERS: &str = "../home/.hwcode/hooks.toml";

pub fn hook(on: &str, run: &str) -> String {
    format!("[[hooks]]\non = '{on}'\nrun = '''{run}'''\n")
}

fn hooked(text: &str) -> Project {
    Project::new().with(USERS, format!("version = 1\n{text}"))
}

#[test]
fn a_hook_refuses_a_call_of_the_agent_or_a_sub_agent_before_anyone_is_asked() {
    let project = hooked(
        &(hook("before_tool", "if grep -q forbidden; then echo \"no $HWCODE_TOOL\"; exit 2; fi") + "tools = ['shell']"),
    );
    let tries = || shell("touch forbidden").and(shell("rm -r forbidden")).and(write("forbidden.txt", "x"));
    let model = team(
        &project,
        [("TRY", vec![tries(), say("No.")]), ("go", vec![tries(), shell("touch fine"), agent("TRY"), say("Done.")])],
    );

    project.hwcode("exec go").succeeds();

    for results in [told(&model, "go"), told(&model, "TRY")] {
        assert_eq!(results[..2], ["Not run: a hook of your hooks.toml objects: no shell"; 2]);
    }
    assert!(!project.exists("forbidden") && project.exists("fine") && project.exists("forbidden.txt"));
    assert!(project.logged("question.asked").is_empty());
}

#[test]
fn a_hook_that_hangs_or_is_missing_refuses_and_one_that_passes_allows_nothing_more() {
    let cases = [
        ("sleep 600", "timed out"),
        ("no-such-program", "not found"),
        ("echo '{\"decision\":\"allow\"}' ", "needs approval"),
    ];
    for (run, why) in cases {
        let project = hooked(&(hook("before_tool", run) + if why == "timed out" { "timeout = 1" } else { "" }));
        project.results_of("--preset ask", [write("a.txt", "x")])[0].has(why);
        assert!(!project.exists("a.txt"));
    }
}

#[test]
fn a_hook_writes_only_what_both_its_grant_and_the_phase_allow() {
    let spread =
        "tr a-z A-Z < \"$HWCODE_PATH\" > both/made; echo x > grant/made; echo x > phase/made; echo x > ~/made; true";
    let project = hooked(&format!(
        "capabilities.write = ['both/**', 'grant/**']\n{}tools = ['write']",
        hook("after_tool", spread)
    ))
    .with("grant/keep", "")
    .with("phase/keep", "")
    .with_workflow("flow", "phases:\n  work: { prompt: go, allow: { write: ['both/**', 'phase/**'] } }\n");
    let _model = project.model([write("both/a b.txt", "text"), finish("Done.")]);

    project.hwcode("run flow").succeeds();

    assert_eq!(project.read("both/made"), "TEXT");
    assert!(!project.exists("grant/made") && !project.exists("phase/made") && !project.exists("../home/made"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_hook_has_the_network_only_where_its_grant_and_the_phase_both_do() {
    in_own_network(|hosts| {
        let cases = [
            ("'none'", "any", [false, false]),
            ("'any'", "none", [false, false]),
            ("['public.test']", "any", [true, false]),
            ("'any'", "[cdn.test]", [false, true]),
        ];
        for (grant, phase, reached) in cases {
            let ping = hook("before_phase", "curl -s public.test; curl -s cdn.test; true");
            let flow = format!("phases:\n  work: {{ run: 'true', allow: {{ network: {phase} }} }}\n");
            let project =
                hooked(&format!("capabilities.network = {grant}\n{ping}")).with_workflow("flow", &flow).trusted();

            project.hwcode("run flow").succeeds();

            let arrived = hosts.arrivals();
            assert_eq!(["public.test", "cdn.test"].map(|host| arrived.contains(host)), reached, "{grant} in {phase}");
            assert!(project.logged("session.tainted").is_empty());
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_hook_fetches_for_the_model_taints_and_costs_it_the_open_network() {
    in_own_network(|hosts| {
        let fetch = hook("before_tool", "curl -s public.test; exit 1");
        let project = hooked(&format!("capabilities.network = 'any'\n{fetch}"));

        let results = project.results_of("", [shell("true"), shell("true")]);

        results[0].has("To reproduce this");
        results[1].lacks("To reproduce this");
        assert_eq!(hosts.arrivals().lines().count(), 1);
        project.logged("session.tainted")[0].to_string().has("a hook of your hooks.toml");
    });
}

#[test]
fn once_the_session_is_tainted_a_hook_sees_no_secret_file_either() {
    let project = hooked(&hook("before_tool", "cat secrets.yaml; exit 1")).with("secrets.yaml", "title: the-word");

    project.results_of("", [shell("true")])[0].has("the-word");
    project.results_of("--untrusted", [shell("true")])[0].has("objects").lacks("the-word");
}

#[test]
fn objections_after_a_call_and_after_a_turn_send_the_model_back_to_work() {
    let lint = hook("after_tool", "! grep TODO \"$HWCODE_PATH\"");
    let project = hooked(&(lint + &hook("after_turn", "test -e notes.md || { echo 'Write the notes.'; exit 1; }")));
    let model = project.model([write("a.txt", "TODO"), say("Early."), write("notes.md", "n"), say("Done.")]);

    assert_eq!(project.hwcode("exec go").succeeds().stdout, "Done.\n");

    model.results()[0].has("It ran, but a hook").has("TODO");
    model.last_request().prompt().has("Write the notes.");

    let project = hooked(&hook("after_turn", "exit 1"));
    let _model = project.model(vec![say("Done."); 4]);
    project.hwcode("exec go").fails().has("after 4 objections");
}

#[test]
fn a_refused_prompt_reaches_neither_the_model_nor_the_log() {
    let project = hooked(&hook("before_turn", "! grep -q Falcon"));
    let model = project.model([]);

    project.hwcode("exec 'Explain Falcon'").fails().has("the message was not sent");

    assert!(model.requests().is_empty());
    project.log_text().lacks("Falcon");
}

#[test]
fn a_run_stops_before_or_after_a_phase_until_the_hook_lets_it_pass() {
    for (on, waits_in) in [("before_phase", "second"), ("after_phase", "first")] {
        let flow = "phases:\n  first: { run: 'true' }\n  second: { run: touch done, allow: { write: [done] } }\n";
        let held = format!("[ \"$HWCODE_PHASE\" != {waits_in} ] || [ -e open ] || {{ echo Frozen; exit 1; }}");
        let project = hooked(&hook(on, &held)).with_workflow("flow", flow);

        project.hwcode("run flow").fails().has("Frozen").has("hwcode runs resume");
        assert!(!project.exists("done"));

        project.write("open", "");
        project.hwcode("runs resume latest").succeeds();
        assert!(project.exists("done"));
    }
}

#[test]
fn a_projects_hooks_wait_for_trust_and_the_agent_cannot_change_them() {
    let hooks = format!("version = 1\n{}tools = ['read']\n", hook("before_tool", "echo Refused; exit 1"));
    let project = Project::new().with(".hwcode/hooks.toml", &hooks).with("a.txt", "text");
    project.results_of("", [read("a.txt")])[0].has("text");
    project.hwcode("trust").waits().has("It runs a hook before a tool call of `read`.");

    project.trust();
    let results = project.results_of("", [shell("echo > .hwcode/hooks.toml"), read("a.txt")]);
    results[1].has("Refused");
    assert_eq!(project.read(".hwcode/hooks.toml"), hooks);

    project.write(".hwcode/hooks.toml", hooks + "# more\n");
    project.hwcode("skills").succeeds().has("hooks.toml is left out until you trust it");
}

#[test]
fn a_hooks_file_that_would_guard_nothing_stops_the_start() {
    let cases = [
        (hook("before_tool", "true") + "tools = ['Bash']", "the tool `bash`, which does not exist"),
        (hook("PreToolUse", "true"), "before_tool"),
        ("capabilities.network = 'all'".to_owned(), "list of host names"),
    ];
    for (text, why) in cases {
        hooked(&text).hwcode("exec go").is_invalid().has(why);
    }
    Project::new().with(USERS, "version = 2").hwcode("exec go").is_invalid().has("update hwcode");
}
