//! Markdown as a spec's documents, as a skill with front matter, and as the web chat's tree.

#![no_main]
#![allow(dead_code, reason = "the included files serve more than this target")]

#[path = "../../../engine/spec/src/design.rs"]
mod design;
#[path = "../../../engine/spec/src/entries.rs"]
mod entries;
#[path = "../../../engine/spec/src/markdown.rs"]
mod markdown;
#[path = "../../../engine/spec/src/questions.rs"]
mod questions;
#[path = "../../../engine/spec/src/requirements.rs"]
mod requirements;
#[path = "../../../agent/skills/src/document.rs"]
mod skill;
#[path = "../../../engine/spec/src/tasks.rs"]
mod tasks;
#[path = "../../../web/src/markdown.rs"]
mod web;

use entries::{Id, requirements_named_in};
use hwcode_fuzz::{pattern, scratch, target};
use hwcode_spec::Faults;
use requirements::Requirement;
use serde_json::Value;

target!(check);

fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let (requirements, _) = requirements::read(text);
    if !text.contains('\r') {
        assert_eq!(requirements::read(&text.replace('\n', "\r\n")).0, requirements);
    }
    tasks::read(text, &requirements);
    design::faults(text, &requirements);
    questions::open_questions(text);
    requirements::context_faults(text);

    web::tree(text).iter().for_each(has_safe_links);

    let path = scratch().join("SKILL.md");
    std::fs::write(&path, input).expect("the folder can be written");
    if let Ok(skill) = skill::Document::read(&path) {
        assert!(!skill.description.contains('\n'));
        skill.list("tools");
    }
}

fn has_safe_links(node: &Value) {
    let is_safe = |href: &str| ["http://", "https://", "mailto:"].iter().any(|scheme| href.starts_with(scheme));
    assert!(node[1]["href"].as_str().is_none_or(is_safe));
    node.as_array().into_iter().flatten().for_each(has_safe_links);
}
