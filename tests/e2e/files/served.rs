//! Probes whose input comes from a model, or from a server on loopback.

use super::probes::*;
use super::*;
use crate::agents::agent;
use crate::cloud::account::{User, cloud};

pub fn told(project: Project, call: Reply) -> String {
    project.results_of("--set model.vision=true", [call]).remove(0)
}

/// What the model is told counts as the refusal.
pub fn tool(project: Project, call: Reply) -> Taken {
    Err(told(project, call))
}

pub fn answered(reply: Reply) -> Taken {
    let project = Project::new();
    let _model = project.model([reply]);
    ended(project.hwcode("exec --set model.retries=0 go"))
}

pub fn nested_reply(depth: usize) -> Taken {
    let extra: Value = serde_json::from_str(&nested(depth - 1)).unwrap();
    let choice = json!({ "index": 0, "delta": { "content": "Done." }, "finish_reason": "stop" });
    answered(Reply::chunks([json!({ "choices": [choice], "extra": extra })]))
}

/// This many bytes, in lines of a hundred.
pub fn lines(size: usize) -> String {
    ("x".repeat(99) + "\n").repeat(size / 100) + &"x".repeat(size % 100)
}

pub fn whole_file(text: String) -> Taken {
    holds(told(Project::new().with("f", &text), read("f")), &text)
}

pub fn many_files(count: usize) -> Project {
    (0..count).fold(Project::new(), |project, number| project.with(&format!("f/{number}"), "a"))
}

pub fn search(tool: &str, pattern: &str, files: usize) -> Taken {
    let found = told(many_files(files), call(tool, json!({ "pattern": pattern })));
    unless(found.has("f/0"), "only the first")
}

pub fn printed(size: usize) -> String {
    told(Project::new(), shell(&format!("yes 'a line of output' | head -c {size}"))).has("a line of").clone()
}

pub fn long_command(size: usize) -> Taken {
    holds(told(Project::new(), shell(&padded("echo $((6 * 70707))", size))), "424242")
}

pub fn cloud_answer(size: usize) -> String {
    let user = User::of("aws", move |_| json!({ "stdout": lines(size) }));
    user.results_of([cloud("aws ec2 describe-vpcs")]).remove(0).has("xxx").clone()
}

pub fn skills(size: usize) -> Taken {
    // With its name and its punctuation, each takes a hundred bytes.
    let skill = format!("---\ndescription: {}\n---\nGo.", "x".repeat(88));
    let add = |project: Project, number| project.with(&format!(".hwcode/skills/s{number:03}/SKILL.md"), &skill);
    let project = (0..size.div_ceil(100)).fold(Project::new(), add);
    let model = project.model([say("Done.")]);
    project.hwcode("exec go").succeeds();
    unless(model.last_request().body.has("s000: x"), "x…")
}

pub fn summary(size: usize) -> Taken {
    let phases = "phases: { a: { prompt: go }, b: { prompt: '{{ phases.a.summary }}' } }";
    let (project, text) = (Project::new().with_workflow("w", phases), "x".repeat(size));
    let model = project.model([finish(&text), finish("Done.")]);
    project.hwcode("run w").succeeds();
    holds(model.last_request().prompt(), &text)
}

pub fn report(size: usize) -> Taken {
    let text = "x".repeat(size);
    holds(Project::new().results_of("", [agent("Look."), say(&text)]).remove(0), &text)
}

/// Each agent's task is the number of levels still to come, and it reports what it was told.
pub fn levels(count: usize) -> Taken {
    let project = Project::new();
    let _model = project.connect(Model::answering(|request| {
        let task = request.texts("user").remove(0);
        match (request.texts("tool").pop(), task.matches("DOWN").count()) {
            (Some(result), _) => say(&result),
            (None, 0) => say("The bottom."),
            (None, left) => agent(&format!("Go {}", "DOWN".repeat(left - 1))),
        }
    }));
    holds(project.hwcode(&format!("exec {}", "DOWN".repeat(count))), "The bottom.")
}

pub fn side_by_side(count: usize) -> Taken {
    let (project, all) = (Project::new(), (0..count).map(|_| agent("Look.")).reduce(Reply::and).unwrap());
    project.results_of("", [all].into_iter().chain(vec![say("Seen."); count]));
    let entries = json_lines(&project.log_text());
    let before_any_ends = entries.iter().take_while(|entry| entry["kind"] != "tool.finished");
    let started = before_any_ends.filter(|entry| entry["kind"] == "agent.delegated").count();
    if started == count { Ok(()) } else { Err(format!("{} waited", count - started)) }
}

pub fn mcp_answer(size: usize) -> Taken {
    let text = "x".repeat(size);
    let project = Project::new().with("../home/server.py", include_str!("../connect/server.py")).with("f", &text);
    project.hwcode(&format!("mcp add s -- python3 {}", project.path("../home/server.py"))).succeeds();
    let load = call("mcp__s__load", json!({ "path": project.path("f") }));
    holds(told(project, load), &text)
}

fn page(media_type: &str, body: String) -> Reply {
    Reply::Raw { status: 200, headers: vec![("Content-Type", media_type.into())], body }
}

fn site(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Model {
    Model::replying([]).otherwise(answer)
}

pub fn fetched(media_type: &'static str, body: String, offset: usize) -> String {
    let site = site(move |_| page(media_type, body.clone()));
    told(Project::new(), call("web_fetch", json!({ "url": site.url(), "offset": offset })))
}

/// Every row counts as much as the widest.
pub fn cells(count: usize) -> Taken {
    let table = format!("Start<table><tr>{}{}", "<th>".repeat(2500), "<tr><td>".repeat(count.div_ceil(2500) - 1));
    holds(fetched("text/html", table, 0), "Start")
}

pub fn redirects(mut count: usize) -> Taken {
    let site = site(move |_| match count.checked_sub(1) {
        Some(left) => {
            count = left;
            Reply::Raw { status: 302, headers: vec![("Location", format!("/{left}"))], body: String::new() }
        }
        None => page("text/plain", "Arrived.".into()),
    });
    holds(told(Project::new(), call("web_fetch", json!({ "url": site.url() }))), "Arrived.")
}

pub fn searched(query: usize, answer: usize) -> Taken {
    let results = r#""results": [{ "title": "Found", "url": "https://a.example/" }]}"#;
    let site = site(move |_| page("application/json", padded("{", answer - results.len()) + results));
    let project = Project::new().with_settings(&format!("web.search = 'searxng'\nweb.search_url = '{}'", site.url()));
    holds(told(project, call("web_search", json!({ "query": "é".repeat(query) }))), "Found")
}
