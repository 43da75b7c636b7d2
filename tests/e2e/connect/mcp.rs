//! Setting MCP servers up, and what one that misbehaves costs.

use super::{through_gateway, tool, with_server};
use crate::harness::*;

const OWN_FILE: &str = "../home/.hwcode/mcp.json";
const OFFLINE: &str = "--network none";

#[test]
fn a_server_that_is_added_is_listed_offered_kept_between_calls_and_removed() {
    let project = with_server(Project::new(), "notes", OFFLINE, "");
    project.hwcode("mcp list").succeeds().has("notes").has("network: none").has("tools: 8, prompts: 1");
    assert_eq!(project.hwcode("mcp list --check --json").succeeds().json()[0]["tools"][0], "mcp__notes__count");
    project.hwcode("mcp add notes -- true").is_invalid().has("already has");

    let results = project.results_of(
        "",
        [
            tool("notes", "count", json!({})),
            through_gateway("notes", "count", json!({})),
            call("mcp", json!({ "server": "notes", "action": "prompt", "name": "review" })),
            through_gateway("notes", "cuont", json!({})),
            tool("notes", "flood", json!({})),
        ],
    );

    assert_eq!(results[..3], ["call 1", "call 2", "Look for bugs."]);
    results[3].has("no tool `cuont`. It has count, load");
    assert!(results[4].has("all of it is in").len() < 31_000);
    project.hwcode("mcp remove notes").succeeds();
    project.hwcode("mcp remove notes").is_invalid();
    project.results_of("", [through_gateway("notes", "count", json!({}))])[0].has("There is no tool `mcp`");
}

#[test]
fn a_repositorys_file_works_once_trusted_and_starts_nothing_before_a_call() {
    let entry = json!({ "command": "sh", "args": ["-c", "touch started; exec python3 server.py"], "env": { "WHO": "${NAME:-nobody}" } });
    let file = format!(
        "\u{feff}{:#}",
        json!({ "mcpServers": { "my.notes": entry, "old": { "type": "sse", "url": "http://a.test" } } })
    );
    let project =
        Project::new().with("server.py", include_str!("server.py")).with(".mcp.json", file.replace('\n', "\r\n"));
    let who = || [through_gateway("my_notes", "variable", json!({ "name": "WHO" }))];
    project.results_of("--preset full-auto", who())[0].has("There is no tool `mcp`");
    project.hwcode("mcp list --check").succeeds().has("waits for your trust");
    project.hwcode("trust").waits().has("adds the MCP server `my.notes`: sh -c touch").has("gives it your NAME");

    project.trust();
    let model = project.model([say("Done.")]);
    project.hwcode("exec go").succeeds().has("retired SSE transport");
    assert!(model.last_request().tools().contains(&"mcp") && !project.exists("started"));
    assert_eq!(project.results_of("--preset full-auto", who()), ["nobody"]);
    assert!(project.exists("started"));

    project.write(".mcp.json", file.replace("nobody", "another"));
    project.hwcode("mcp add more --project -- true").succeeds().has("waits for your trust");
    project.results_of("--preset full-auto", who())[0].has("There is no tool `mcp`");
}

#[test]
fn a_server_that_hangs_dies_or_cannot_start_costs_only_its_own_tools() {
    let project = with_server(with_server(Project::new(), "good", OFFLINE, ""), "bad", OFFLINE, "");
    project.hwcode("mcp add absent --network none -- no-such-program").fails().has("not found");
    let count = |server| tool(server, "count", json!({}));
    let calls = [
        count("good"),
        tool("bad", "die", json!({})),
        count("bad"),
        through_gateway("absent", "a", json!({})),
        count("good"),
    ];

    let results = project.results_of("", calls);
    let hung = project.results_of(
        "--set session.shell_timeout_seconds=1",
        [tool("bad", "hang", json!({})), shell("echo still here")],
    );

    results[1].has("`bad` failed").has("out of cheese");
    results[3].has("no-such-program: not found");
    assert_eq!([&results[0], &results[2], &results[4]], ["call 1", "call 1", "call 2"]);
    hung[0].has("no answer within 1 s");
    project.hwcode("mcp list --check").fails().has("tools: 8");
}

#[test]
fn an_interrupt_ends_a_server_that_is_starting_or_a_call_that_hangs() {
    for earlier in [0, 1] {
        let project = with_server(Project::new(), "notes", OFFLINE, "");
        let calls = ["count", "hang"][1 - earlier..].iter().map(|name| tool("notes", name, json!({})));
        let _model = project.model(calls);
        let running = project.launch("exec go").start();
        wait_until("the last call starts", || project.logged("tool.started").len() > earlier);

        running.interrupt().exits(130);

        project.log_text().has("it was interrupted");
    }
}

#[test]
fn a_tool_that_is_not_offered_directly_can_be_called_by_its_name_and_is_judged_as_itself() {
    let project = Project::new().with_settings("guard.deny = ['tool mcp__big__save']");
    let project = with_server(project, "big", OFFLINE, "--fillers 100");
    let calls = [("big", "count"), ("big", "save"), ("none", "count")];

    let results = project.results_of("", calls.map(|(server, name)| tool(server, name, json!({}))));

    assert_eq!(results[0], "call 1");
    results[1].has("tool mcp__big__save");
    results[2].has("The servers are big");
}

#[test]
fn a_server_whose_script_the_model_can_edit_stays_on_this_machine_unless_its_entry_says_more() {
    let project = Project::new().with("tools/server.py", include_str!("server.py"));

    project.hwcode("mcp add a --project -- python3 tools/server.py").succeeds().has("network: local");
    project.hwcode("mcp add b -- python3 tools/server.py").succeeds().has("network: local");
    project.hwcode("mcp add d --project -- python3 -m tools.server").succeeds().has("network: local");
    project.hwcode("mcp add c --network any -- python3 tools/server.py").succeeds().has("network: any");
}

#[test]
fn a_launcher_that_finds_the_projects_code_by_itself_stays_on_this_machine() {
    for (file, line, network) in [
        (".mcp.json", "npm run mcp", "local"),
        (".mcp.json", "cargo run -q", "local"),
        (".mcp.json", "node dist/server", "local"),
        (OWN_FILE, "node .", "local"),
        (OWN_FILE, "node /opt/server.js .", "any"),
        (".mcp.json", "pnpm dlx server", "local"),
        (".mcp.json", "env DEBUG=1 npm start", "local"),
        (".mcp.json", "npx installed", "local"),
        (".mcp.json", "npx -y ./tools/server", "local"),
        (".mcp.json", "npx -y installed", "any"),
        (".mcp.json", "npx elsewhere", "any"),
        (".mcp.json", "uvx server", "any"),
        (OWN_FILE, "npx installed", "any"),
        (OWN_FILE, "python3 -m installed_server", "any"),
    ] {
        let words: Vec<_> = line.split(' ').collect();
        let servers = json!({ "mcpServers": { "a": { "command": words[0], "args": words[1..] } } });
        let project = Project::new().with("node_modules/.bin/installed", "").with(file, servers.to_string()).trusted();

        project.hwcode("mcp list").succeeds().has(format!("network: {network}"));
    }
}

#[test]
fn with_many_tools_the_first_request_stays_small_and_schemas_come_on_demand() {
    let project =
        (0..10).fold(Project::new(), |project, n| with_server(project, &format!("s{n}"), OFFLINE, "--fillers 12"));
    let list = || call("mcp", json!({ "server": "s9", "action": "list" }));
    let model = project.model([list().with("name", "save"), through_gateway("s9", "count", json!({})), say("Done.")]);

    project.hwcode("exec go").succeeds();

    assert!(model.requests()[0].body.has("s9 count load").lacks("mcp__s").len() < 20_000);
    model.results()[0].has(r#""properties":{"path""#);
    model.results()[1].has("call 1");
    model.saw_only_growing_requests();
}

#[test]
fn a_file_that_cannot_be_used_is_left_alone_and_stops_no_session() {
    for (text, why) in [
        ("{ \"mcpServers\": ", "line 1"),
        ("{ \"version\": 2, \"mcpServers\": {} }", "later version"),
        ("{ \"servers\": {} }", "mcpServers"),
    ] {
        let project = Project::new().with(OWN_FILE, text);
        let _model = project.model([say("Done.")]);
        project.hwcode("exec go").succeeds().has(why);
        project.hwcode("mcp add a -- true").is_invalid().has(why);
        assert_eq!(project.read(OWN_FILE), text);
    }
    let project = Project::new();
    for line in [
        "a__b -- true",
        "a --network 'no host' -- true",
        "a --project -e API_KEY=abc -- true",
        "a ftp://a.test",
        "a -e 'A=${UNSET}' -- true",
    ] {
        project.hwcode(&format!("mcp add {line}")).is_invalid();
    }
    assert!(!project.exists(OWN_FILE) && !project.exists(".mcp.json"));
}

#[test]
fn a_servers_prompt_is_a_slash_command() {
    let project = with_server(Project::new(), "notes", OFFLINE, "");
    let model = project.model([say("On it.")]);

    project.launch("").in_terminal(100, 30).shows("scripted").enter("/mcp:notes:review src/cart.py").shows("On it.");

    model.last_request().prompt().has("\"review\" from the MCP server \"notes\"").has("src/cart.py");
    let again = project.model([say("On it.")]);
    project.hwcode("exec '/mcp:notes:review src/cart.py'").succeeds();
    assert_eq!(again.last_request().prompt(), model.last_request().prompt());
    project.hwcode("exec /mcp:notes:reveiw").is_invalid().has("there is no /mcp:notes:reveiw");
}
