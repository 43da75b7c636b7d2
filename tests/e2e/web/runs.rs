//! The Runs page's data.

use super::Web;
use crate::harness::*;

const PLAN: &str = "
phases:
  plan:
    prompt: Write a plan.
    allow: { write: ['docs/**'] }
    checks: [must_pass: test -f docs/plan.md]
    gate: { ask: Is this the plan?, show: ['docs/**'] }
";

#[test]
fn a_run_is_followed_with_the_report_of_the_command_line_and_cannot_be_moved() {
    let project = Project::new().with_workflow("plan", PLAN).in_git().trusted();
    let _model = project.model([write("docs/plan.md", "# The plan\n"), finish("Planned.")]);
    let web = Web::start(&project);
    assert_eq!(web.get("runs"), json!([]));

    project.hwcode("run plan 'Plan it'").waits();

    let path = format!("runs/{}", web.get("runs")[0]["id"].as_str().unwrap());
    let run = web.get(&path);
    assert_eq!(run["report"], project.hwcode("runs report latest --json").json());
    assert_eq!(run["graph"]["phases"], json!(["plan"]));
    assert_eq!(run["documents"], json!([{ "path": "docs/plan.md", "tree": [["h2", {}, "The plan"]] }]));
    let news = format!("{path}?seen={}", run["version"]);
    assert_eq!(web.get(&news)["report"], Value::Null);
    assert_eq!(web.ask(&format!("POST /api/{path}"), json!({ "allow": true })).status, 404);

    project.hwcode("runs approve latest").succeeds();

    assert_eq!(web.get(&news)["report"]["run"]["status"], "done");
    assert_eq!(web.get("runs")[0]["status"], "done");
}

#[test]
fn a_run_with_a_damaged_log_is_listed_as_unreadable() {
    let project = Project::new().with_workflow("plan", PLAN).in_git().trusted();
    let _model = project.model([write("docs/plan.md", "# The plan\n"), finish("Planned.")]);
    project.hwcode("run plan 'Plan it'").waits();
    project.sh("sed -i 's/run.entered/run.unheard_of/' ../home/.hwcode/sessions/*/*.jsonl");

    assert_eq!(Web::start(&project).get("runs")[0]["status"], "unreadable");
}
