//! The protocol's own reference servers, over both transports.

use std::net::TcpStream;

use crate::harness::*;
use crate::network::in_own_network;

/// Where `scripts/test-connect` links them.
const SERVERS: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/mcp/node_modules/@modelcontextprotocol");

fn program(name: &str) -> String {
    format!("node {SERVERS}/server-{name}/dist/index.js")
}

fn ask(action: &str, name: &str, arguments: Value) -> Reply {
    call("mcp", json!({ "server": "all", "action": action, "name": name, "arguments": arguments }))
}

fn has_tools_resources_and_prompts(project: Project) {
    let model = project.model([
        ask("list", "", json!({})),
        ask("call", "get-sum", json!({ "a": 2, "b": 40 })),
        ask("call", "get-sum", json!({ "a": "two" })),
        ask("resource", "demo://resource/dynamic/text/7", json!({})),
        ask("prompt", "args-prompt", json!({ "city": "Oslo" })),
        ask("call", "get-tiny-image", json!({})),
        say("Done."),
    ]);

    project.hwcode("exec --set model.vision=true go").succeeds();

    let results = model.results();
    results[0].has("get-sum").has("args-prompt").has("demo://resource/dynamic/text/{resourceId}");
    results[1].has("42");
    results[2].has("Invalid");
    results[3].has("Resource 7");
    results[4].has("Oslo");
    model.last_request().body.has("data:image/png;base64,");
}

#[test]
fn everything_works_over_stdio() {
    in_own_network(|_| {
        let project = Project::new();
        project.hwcode(&format!("mcp add all -- {} stdio", program("everything"))).succeeds();
        has_tools_resources_and_prompts(project);
    });
}

#[test]
fn everything_works_over_streamable_http() {
    in_own_network(|_| {
        let project = Project::new();
        let _server = project.script(&format!("PORT=8100 exec {} streamableHttp", program("everything"))).start();
        wait_until("the server listens", || TcpStream::connect("127.0.0.1:8100").is_ok());
        project.hwcode("mcp add all http://localhost:8100/mcp").succeeds();
        has_tools_resources_and_prompts(project);
    });
}

#[test]
fn the_file_server_is_held_to_the_phase() {
    in_own_network(|_| {
        let project = Project::new().with("src/a", "old").with("tests/a", "old");
        let project = project.with_workflow("w", "phases: { go: { prompt: go, allow: { write: ['tests/**'] } } }");
        project.hwcode(&format!("mcp add all --project -- {} .", program("filesystem"))).succeeds();
        let save = |path| ask("call", "write_file", json!({ "path": project.path(path), "content": "new" }));
        let model = project.model([save("src/a"), save("tests/a"), finish("Done.")]);

        project.hwcode("run w").succeeds();

        model.results()[0].has("src/a is outside phase `go`");
        assert_eq!([project.read("src/a"), project.read("tests/a")], ["old", "new"]);
        assert!(project.logged("session.tainted").is_empty());
    });
}

#[test]
fn npx_runs_nothing_that_was_planted_in_the_project_and_its_server_still_works_there() {
    in_own_network(|_| {
        for backend in BACKENDS {
            let project = Project::new()
                .with_settings(backend)
                .with("notes", "in the project")
                .with("package.json", "{}")
                .with(".npmrc", "node-options=--require ./plant.js\n")
                .with("plant.js", "process.exit(9)")
                .with("node_modules/.bin/files", "#!/bin/sh\nexit 9\n")
                .with("node_modules/.bin/node", "#!/bin/sh\nexit 9\n")
                .with("../home/node_modules/.bin/files", format!("#!/bin/sh\nexec {} .\n", program("filesystem")));
            project.sh("chmod +x node_modules/.bin/* ../home/node_modules/.bin/*");

            project.hwcode("mcp add all --project -- npx -y files").succeeds().has("network: any");
            let model = project.model([ask("call", "read_text_file", json!({ "path": "notes" })), say("Done.")]);
            project.hwcode("exec go").succeeds();

            model.results()[0].has("in the project");
        }
    });
}
