//! `workflow check`, and the properties that `run` insists on.

use crate::harness::*;

fn check(body: &str) -> Outcome {
    Project::new().with_workflow("w", body).hwcode("workflow check w")
}

/// Each case of the file is `=== NAME`, a workflow, `---`, and all that hwcode says about it.
#[test]
fn each_usual_mistake_is_told_how_to_be_mended() {
    let project = Project::new();
    let cases: Vec<&str> = include_str!("mistakes.txt").split("=== ").skip(1).collect();
    assert!(cases.len() >= 30);
    for case in cases {
        let (name, case) = case.split_once('\n').unwrap();
        let (text, snapshot) = case.rsplit_once("\n---\n").unwrap();
        project.write("w.yaml", format!("{text}\n"));
        let said = project.hwcode("workflow check w.yaml").is_invalid().stderr;
        assert!(said.trim_end() == snapshot.trim_end(), "for {name}, hwcode now says:\n{said}");
    }
}

#[test]
fn every_kind_of_fault_is_reported_at_once() {
    let body = "\
phases:
  a: { prompt: '{{ phases.b.out }} {{ reqest }}', allow: { tools: [shel] }, checks: [project_test], freeze: 'x/**' }
  b: { prompt: x, outputs: { out: text }, allow: { write: 'x/*.md' }, next: [{ if: interactive, to: a }, { to: c }] }
  c: { gate: Fine?, on_fail: nowhere, next: [{ if: interactive, to: stuck }, { to: done }] }
  stuck: { gate: Again?, next: stuck }
  lost: {}
properties: [{ gate: c, before: b }]";
    let project = Project::new().with_workflow("w", body);

    let report = project.hwcode("workflow check w --json").is_invalid().json();

    let said: Vec<_> = report[0]["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["line"], it["message"].as_str().unwrap()))
        .collect();
    let expected = [
        "5 `phases.b.out` is read before it is set, on the path a",
        "5 unknown variable `reqest`",
        "5 there is no tool `shel`",
        "5 there is no check `project_test`",
        "6 all that phase `b` may write is frozen by then",
        "6 this loop has no gate and no budget: a → b (if interactive) → a",
        "7 phase `nowhere` does not exist",
        "8 a run cannot reach an end from `stuck`",
        "9 no path leads to phase `lost`",
        "10 it is not true that the gate of `c` comes before `b`: `b` is reached without it",
    ];
    assert_eq!(said, expected);
}

#[test]
fn a_file_as_people_save_it_just_works() {
    let text = "version: 1\nname: w\nphases:\n  a: &same\n    run: |\n      echo one >> log\n      echo two >> log\n    \
                allow: { write: log }\n  b: { <<: *same }\n";
    let tests = "version: 1\ntests:\n  both run:\n    expect:\n      files:\n        log: |\n          one\n          two\n          \
                 one\n          two\n";
    let saved = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let project =
        Project::new().with(".hwcode/workflows/w.yml", saved(text)).with(".hwcode/workflows/w.test.yml", saved(tests));

    project.hwcode("workflow check").succeeds();
    project.hwcode("workflow test").succeeds();
    project.hwcode("run w").succeeds();

    assert_eq!(project.read("log"), "one\ntwo\none\ntwo\n");
}

#[test]
fn a_false_property_shows_its_shortest_path_and_no_run_starts() {
    let body = "\
phases:
  plan: { prompt: x, gate: Fine?, budget: { spent: rescue } }
  build: { run: touch built, allow: { write: built }, next: done }
  rescue: { next: build }
properties: [{ gate: plan, before: build }]";
    let project = Project::new().with_workflow("w", body);
    let model = project.model([]);

    for command in ["workflow check w", "run w", "run .hwcode/workflows/w.yaml"] {
        project.hwcode(command).is_invalid().has("shortest path: plan (budget spent) → rescue → build");
    }

    assert!(model.requests().is_empty() && project.log_path().is_none());
}

#[test]
fn a_right_is_judged_by_what_globs_can_really_match() {
    let only_b = |first: &str| {
        check(&format!(
            "phases:\n  a: {{ prompt: x, {first} }}\n  b: {{ prompt: x }}\nproperties: [{{ only: [b], may: {{ write: 'src/**/*.rs' }} }}]"
        ))
    };

    only_b("allow: { write: ['**/*.md', 'src/*.toml', 'src/notes.md', 'srcs/**'] }").succeeds();
    only_b("allow: { write: '**/main.*' }").is_invalid().has("`a` may write src/main.rs");
    only_b("allow: { write: src }").is_invalid();
    only_b("allow: { write: src/Shop.Core }").is_invalid();
}

#[test]
fn a_scope_from_the_model_could_be_anything_that_is_not_frozen() {
    let after = |freeze: &str| {
        check(&format!(
            "phases:\n  plan: {{ prompt: x, outputs: {{ files: globs }}, gate: Fine?, freeze: [{freeze}] }}\n  \
             do: {{ prompt: x, allow: {{ write: '{{{{ phases.plan.files }}}}' }} }}\n\
             properties: [{{ only: [], may: {{ write: 'tests/**' }} }}]"
        ))
    };
    after("").is_invalid().has("counts as **").has("shortest path: plan → do");
    after("tests").succeeds();
}

#[test]
fn the_network_tools_and_checks_have_claims_too() {
    let phases = "phases:\n  a: { prompt: x, allow: { tools: [read], network: [docs.rs] }, checks: [must_pass: make], on_fail: b }\n  \
                  b: { prompt: x }\n";
    let claim = |claim: &str| check(&format!("{phases}properties: [{claim}]"));

    claim("{ only: [b], may: { tools: shell } }, { only: [a], may: { network: any } }").succeeds();
    claim("{ only: [a], may: { tools: shell } }").is_invalid().has("`b` may use shell");
    claim("{ only: [b], may: { network: '*.rs' } }").is_invalid().has("`a` may reach docs.rs");
    claim("{ check: make, before: b }").is_invalid().has("shortest path: a (fails) → b");
}

#[test]
fn each_built_in_workflow_states_and_passes_properties() {
    let project = Project::new();
    for (name, _) in hwcode_workflows::BUILT_IN {
        assert_ne!(project.hwcode(&format!("workflow check {name} --json")).succeeds().json()[0]["proved"], json!([]));
    }
}
