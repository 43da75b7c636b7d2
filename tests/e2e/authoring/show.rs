//! `workflow graph` and `explain`. The tutorial holds their plain forms.

use crate::harness::*;

const FILE: &str = ".hwcode/workflows/w.yaml";
const BODY: &str = r#"phases:
  plan: { prompt: x, allow: { write: "docs/*.md", tools: [read] }, gate: Fine?, freeze: tests }
  end: { prompt: x, allow: { write: "src/**", network: none }, checks: [must_pass: make], on_fail: plan,
         next: [{ if: 'request == "a|b"', to: plan }, { to: done }] }
properties: [{ gate: plan, before: end }]
"#;

#[test]
fn a_graph_keeps_names_and_conditions_as_text() {
    let project = Project::new().with_workflow("w", BODY);

    let mermaid = project.hwcode("workflow graph w --format mermaid").succeeds();
    mermaid
        .has("n1[\"end<br/>agent, 1 check\"]")
        .has("n1 -->|\"if request == #34;a#124;b#34;\"| n0")
        .has("n1 -.->|\"fails\"| n0");
    let dot = project.hwcode("workflow graph w --format dot").succeeds();
    dot.has(r#""end" -> "plan" [label="if request == \"a|b\"", style=solid];"#);
    assert_eq!(project.hwcode("workflow graph w --json").succeeds().json()["edges"].as_array().unwrap().len(), 4);
}

#[test]
fn explain_names_what_a_change_widens_and_nothing_that_it_narrows() {
    let project = Project::new().with_workflow("w", BODY).in_git();
    let original = project.read(FILE);
    let widened = |from: &str, to: &str| {
        project.write(FILE, original.has(from).replace(from, to));
        project.hwcode("workflow explain w --against main --json").succeeds().json()["widens"].take()
    };

    assert_eq!(widened("src/**", "src/lib/*.rs"), json!([]));
    assert_eq!(widened("docs/*.md", "docs/**"), json!(["`plan` may write docs/**"]));
    assert_eq!(widened("[read]", "[read, shell]"), json!(["`plan` may use shell"]));
    assert_eq!(widened("network: none", "network: any"), json!(["`end` has network: any"]));
    assert_eq!(widened("freeze: tests", "freeze: tests/unit"), json!(["`plan` no longer freezes tests"]));
    widened("must_pass: make", "{ must_pass: make, if: interactive }")
        .to_string()
        .has("no longer has the check must_pass: make");
    widened("properties: [{ gate: plan, before: end }]", "budget: { spent: end }")
        .to_string()
        .has("`end`, `done` can be reached without passing `plan`")
        .has("it is no longer true that the gate of `plan` comes before `end`");
    project.hwcode("workflow explain w --against nope").is_invalid().has("there is no revision `nope`");
}

#[test]
fn a_change_to_the_base_counts_as_a_change() {
    let project = Project::new().with_workflow("w", BODY).with_workflow("child", "extends: w").in_git();
    project.write(FILE, project.read(FILE).replace("src/**", "**"));

    project
        .hwcode("workflow explain child --against HEAD")
        .succeeds()
        .has("Wider than at HEAD\n  - `end` may write **");
}

#[test]
fn explain_names_a_raised_budget_and_a_newly_named_server() {
    let body =
        "budget: { steps: 50 }\nphases: { a: { prompt: x, allow: { tools: [mcp__t__get] }, budget: { minutes: 1 } } }";
    let project = Project::new().with_workflow("w", body).in_git();
    let original = project.read(FILE);
    for (from, to, widens) in [
        ("steps: 50", "steps: 20, attempts: 1", json!([])),
        ("steps: 50", "steps: 500", json!(["the run has a budget of 500 steps, up from 50"])),
        ("minutes: 1", "tokens: 1", json!(["`a` no longer has a budget of 60 seconds"])),
        ("minutes: 1", "minutes: 1, attempts: 9", json!(["`a` has a budget of 9 attempts, up from 3"])),
        ("mcp__t__get", "mcp__t", json!(["`a` may use mcp__t"])),
    ] {
        project.write(FILE, original.replace(from, to));
        assert_eq!(project.hwcode("workflow explain w --against main --json").succeeds().json()["widens"], widens);
    }
}
