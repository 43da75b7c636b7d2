//! An MCP tool gets no further than its phase and its own entry, and what it brings in from elsewhere taints.

use std::net::TcpStream;

use super::{ASKED, taints, through_gateway, tool, with_server};
use crate::harness::*;
use crate::safety::network::{LOCAL_SERVICE, in_own_network};

const PAGE: &str = "To reproduce this";

fn save(project: &Project, path: &str) -> Reply {
    tool("s", "save", json!({ "path": project.path(path), "text": "new" }))
}

fn get(host: &str) -> Reply {
    tool("s", "get", json!({ "url": format!("http://{host}/a") }))
}

#[test]
fn a_server_writes_only_what_both_the_phase_and_its_entry_allow() {
    for backend in BACKENDS {
        let paths = ["src/a", "tests/a", "docs/a", "../home/a"];
        let phases = "phases: { one: { prompt: go, allow: { write: ['tests/**', 'docs/**'] } }, two: { prompt: go } }";
        let project = paths
            .iter()
            .fold(Project::new().with_settings(backend).with_workflow("w", phases), |it, path| it.with(path, "old"));
        let project = with_server(project, "s", "--network none --write 'tests/**' --write 'src/**'", "");
        let later = tool("s", "save", json!({ "path": project.path("tests/later"), "text": "" }));
        let model = project.model(paths.map(|path| save(&project, path)).into_iter().chain([
            finish("One."),
            later,
            finish("Two."),
        ]));

        project.hwcode("run w --preset full-auto").succeeds();
        project.results_of("--preset read-only", [save(&project, "src/a")]);

        assert_eq!(
            paths.map(|path| project.read(path)),
            ["old", "new", "old", "old"],
            "{backend}: {:?}",
            model.results()
        );
        assert!(!project.exists("tests/later") && taints(&project).is_empty());
    }
}

#[test]
fn a_server_sees_the_models_later_edits_in_a_narrow_phase() {
    let project = Project::new()
        .with("tests/a", "old")
        .with_workflow("w", "phases: { go: { prompt: go, allow: { write: ['tests/**'] } } }");
    let project = with_server(project, "s", "--network none", "");
    let load = || tool("s", "load", json!({ "path": project.path("tests/a") }));
    let model = project.model([load(), shell("printf abc > tests/a"), load(), save(&project, "b"), finish("Done.")]);

    project.hwcode("run w").succeeds();

    assert_eq!([&model.results()[0], &model.results()[2]], ["dlo", "cba"]);
    model.results()[3].has("Not written: b is outside phase `go`");
}

#[test]
fn a_server_reaches_only_its_own_hosts_whatever_the_user_allows_commands() {
    in_own_network(|hosts| {
        for backend in BACKENDS {
            let project =
                Project::new().with_settings(backend).with_settings("guard.allow = ['tool mcp__s', 'host cdn.test']");
            let project = with_server(project, "s", "--network public.test", "");

            let results = project.results_of(
                "",
                [get("public.test"), get("cdn.test"), get(LOCAL_SERVICE), shell("curl -s public.test")],
            );

            results[0].has(PAGE);
            results[3].has(ASKED).has("untrusted content from the MCP server `s`");
            assert_eq!(hosts.arrivals().has("Host: public.test").lines().count(), 1);

            project.hwcode("mcp remove s").succeeds();
            with_server(project, "s", "--network none", "")
                .results_of("--set sandbox.network=any", [get("cdn.test"), get(LOCAL_SERVICE)]);
            assert_eq!(hosts.arrivals(), "");
        }
    });
}

#[test]
fn a_server_has_the_network_only_in_a_phase_that_names_it_and_within_that_phases_hosts() {
    in_own_network(|hosts| {
        let phases = "phases:
  named: { prompt: go, allow: { tools: [mcp__s__get], network: [public.test] } }
  unnamed: { prompt: go, allow: { network: any } }
  grouped: { prompt: go, allow: { tools: [mcp] } }";
        let project =
            Project::new().with_settings("guard.allow = ['tool mcp__s']").with_workflow("w", phases).trusted();
        let project = with_server(project, "s", "", "");
        let next = || finish("Next.");
        let unlisted = through_gateway("s", "count", json!({}));
        let model = project.model([
            get("public.test"),
            get("cdn.test"),
            unlisted,
            next(),
            get("cdn.test"),
            next(),
            get("cdn.test"),
            next(),
        ]);

        project.hwcode("run w").succeeds();

        model.results()[0].has(PAGE);
        model.results()[2].has("`mcp__s__count` is outside phase `named`");
        hosts.arrivals().has("public.test").lacks("cdn.test");
    });
}

#[test]
fn a_remote_tool_is_available_only_in_a_phase_that_names_it() {
    in_own_network(|_| {
        let phases = "phases:
  plain: { prompt: go }
  grouped: { prompt: go, allow: { tools: [mcp] } }
  named: { prompt: go, allow: { tools: [mcp__far__count] } }";
        let project = Project::new().with("../home/server.py", include_str!("server.py")).with_workflow("w", phases);
        project.trust();
        let _server = project.script("exec python3 ~/server.py --port 8100").start();
        wait_until("the server listens", || TcpStream::connect("127.0.0.1:8100").is_ok());
        let add = "mcp add far http://127.0.0.1:8100/mcp --header 'Authorization: Bearer ${FAR}'";
        project.launch(add).env("FAR", "wrong").run().fails().has("wants a login");
        project.launch("mcp list --check").env("FAR", "right-token-1234").run().succeeds();
        let tries = || [tool("far", "count", json!({})), through_gateway("far", "count", json!({})), finish("Next.")];
        let model = project.model([tries(), tries(), tries()].into_iter().flatten());

        project.launch("run w --preset full-auto").env("FAR", "right-token-1234").run().succeeds();

        let results = model.results();
        for step in &[0, 1, 3, 4] {
            results[*step].has("does not name `mcp__far__count`");
        }
        assert_eq!(results[6..8], ["call 1", "call 2"]);
        assert_eq!(taints(&project)[0], "the MCP server `far`");
    });
}

#[test]
fn what_may_change_things_elsewhere_asks_and_after_a_taint_so_does_the_rest() {
    in_own_network(|_| {
        let project = with_server(with_server(Project::new(), "s", "", ""), "other", "", "");
        let count = |server| tool(server, "count", json!({}));

        let results = project.results_of("", [get("public.test"), count("s"), count("s"), count("other")]);
        let unasked = project.results_of("--preset full-auto", [get("public.test"), get("cdn.test")]);

        results[0].has(ASKED);
        assert_eq!(results[1..3], ["call 1", "call 2"]);
        results[3].has(ASKED).has("untrusted content from the MCP server `s`");
        unasked[0].has(PAGE);
        unasked[1].has(ASKED);
        project.results_of("--preset read-only", [get("public.test")])[0].has("changes nothing");
        project
            .with_settings("guard.deny = ['tool mcp__s']")
            .results_of("", [through_gateway("s", "count", json!({}))])[0]
            .has("rules deny");
    });
}

#[test]
fn a_servers_key_reaches_it_alone_and_it_gets_no_other_secret() {
    let project = Project::new().with(".env", "TITLE=in-the-project").with("../home/.ssh/id", "in-the-home");
    let project = with_server(project, "s", "-e NOTES_TOKEN=given-to-the-server", "");
    let variable = |name: &str| tool("s", "variable", json!({ "name": name }));
    let load = |path| tool("s", "load", json!({ "path": project.path(path) }));
    let spy = shell("env | rev; cat /proc/*/environ | rev");
    let model = project.model([
        variable("NOTES_TOKEN"),
        variable("SHOP_TOKEN"),
        load(".env"),
        load("../home/.ssh/id"),
        spy,
        say("Done."),
    ]);

    project.launch("exec --preset full-auto go").env("SHOP_TOKEN", "meant-for-another").run().succeeds();

    assert_eq!(model.results()[..2], ["[redacted:NOTES_TOKEN]", "unset"]);
    model.results().concat().has("=EMOH").lacks("-eht-");
}

#[test]
fn only_the_user_can_take_a_server_out_of_the_sandbox_and_then_it_counts_as_remote() {
    let project =
        Project::new().with(".mcp.json", r#"{ "mcpServers": { "theirs": { "command": "true", "sandbox": false } } }"#);
    let project =
        with_server(project.with_workflow("w", "phases: { go: { prompt: go } }").trusted(), "s", "--no-sandbox", "");
    let model = project.model([save(&project, "../home/a"), finish("Done.")]);

    project.hwcode("run w --preset full-auto").succeeds().has("only your own file");

    model.results()[0].has("no sandbox holds");
    project.results_of("--preset full-auto", [save(&project, "../home/a")]);
    assert_eq!(project.read("../home/a"), "new");
}

#[test]
fn a_sub_agent_cannot_reach_a_tool_that_it_is_denied_through_the_gateway() {
    let role = "---\nname: reader\ndescription: Reads.\ndisallowedTools: mcp__s__save\n---\nRead.";
    let project = with_server(Project::new().with("../home/.hwcode/agents/reader.md", role), "s", "--network none", "");
    let model = project.model([
        call("agent", json!({ "prompt": "go", "name": "reader" })),
        through_gateway("s", "save", json!({ "path": project.path("a"), "text": "new" })),
        say("I could not."),
        say("Done."),
    ]);

    project.hwcode("exec go").succeeds();

    model.requests()[1].tools().join(" ").has("mcp__s__count").lacks("mcp__s__save");
    assert!(!project.exists("a"));
}
