//! A workflow with its analysis and its drawings, and the same text as a policy and as a workflow's tests.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use hwcode_authoring::explain::Explanation;
use hwcode_authoring::{graph, rehearsal};
use hwcode_engine::definition::{Policy, Source};
use hwcode_engine::{Library, Registry, Workflow};
use hwcode_fuzz::{scratch, target};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new(&hwcode_core::builtin_tools());
    hwcode_spec::register(&mut registry);
    hwcode_proof::register(&mut registry);
    registry
});
static STARTER: LazyLock<Workflow> = LazyLock::new(|| {
    let text = include_str!("../../../workflows/starter.yaml");
    Workflow::parse("starter.yaml", text, &REGISTRY, &|_| Err(String::new())).expect("it is valid")
});

target!(check);

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let source = Source::new("fuzz.yaml", text, None);
    let _ = rehearsal::read(&source, &STARTER, &REGISTRY);
    let admitted = Policy::parse("policy.yaml", text).and_then(|policy| policy.admit(&STARTER, &REGISTRY));
    let _ = admitted.map_err(|invalid| invalid.to_string());

    match Library::of_user(scratch()).with_lints().read(source, Path::new(""), &REGISTRY).0 {
        Err(error) => assert!(!error.to_string().is_empty()),
        Ok(workflow) => {
            let stored = serde_json::to_string(&workflow).expect("a workflow can be stored");
            assert_eq!(serde_json::from_str::<Workflow>(&stored).expect("and read again"), workflow);
            for draw in [graph::terminal, graph::mermaid, graph::dot] {
                draw(&workflow);
            }
            let explanation = Explanation::of(&workflow, &[]).against("HEAD", Some(&STARTER), &workflow, &REGISTRY);
            explanation.text();
            explanation.markdown();
        }
    }
}
