//! The named checks. Each takes `spec`, the folder that holds the documents.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault};
use hwcode_engine::{About, NamedCheck, Registry, Site, Verdict, read_arguments};
use serde::Deserialize;
use serde_json::Value;

use crate::questions::open_questions;
use crate::{DESIGN, Faults, REQUIREMENTS, Requirement, TASKS, Task, design, requirements, tasks};

const MOST_FAULTS: usize = 20;

pub fn register(registry: &mut Registry) {
    for document in [Document::Context, Document::Requirements, Document::Design, Document::Tasks] {
        registry.add_check(Arc::new(document));
    }
}

#[derive(Clone, Copy)]
enum Document {
    Context,
    Requirements,
    Design,
    Tasks,
}

#[derive(Deserialize)]
struct Arguments {
    spec: String,
    #[serde(default)]
    builds_on: Vec<String>,
    /// Whether the runner reports single tests.
    by_test: Option<bool>,
}

impl NamedCheck for Document {
    fn name(&self) -> &str {
        match self {
            Self::Context => "spec_context",
            Self::Requirements => "spec_requirements",
            Self::Design => "spec_design",
            Self::Tasks => "spec_tasks",
        }
    }

    fn about(&self) -> About {
        let about = |claim| About { claim, required: &["spec"], is_inert: true, judges_tree: true, ..About::default() };
        match self {
            Self::Context => about("requirements.md has a context, and no open question"),
            Self::Requirements => About {
                optional: &["builds_on"],
                ..about("each requirement has an id and an acceptance criterion, and no question is open")
            },
            Self::Design => about("design.md covers each requirement"),
            Self::Tasks => About {
                optional: &["by_test"],
                gives: &["todo"],
                ..about("each task names its requirements and its check, and each requirement has a task")
            },
        }
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move { Ok(self.judge(&read_arguments(arguments)?, site).unwrap_or_else(Verdict::fail)) })
    }
}

impl Document {
    fn judge(self, Arguments { spec, builds_on, by_test }: &Arguments, site: &mut Site) -> Result<Verdict, String> {
        let found = match self {
            Self::Context => {
                let faults = |text: &str| [requirements::context_faults(text), open_questions(text)].concat();
                judge_file(site, spec, REQUIREMENTS, |text| (String::new(), faults(text)))?
            }
            Self::Requirements => judge_file(site, spec, REQUIREMENTS, |text| {
                let (all, faults) = requirements::read(text);
                let ids = all.iter().map(|requirement| requirement.id.to_string()).collect::<Vec<_>>().join(", ");
                (ids, [faults, open_questions(text), requirements::unmentioned(text, builds_on)].concat())
            })?,
            Self::Design => {
                let all = read_requirements(site, spec)?;
                judge_file(site, spec, DESIGN, |text| (String::new(), design::faults(text, &all)))?
            }
            Self::Tasks => {
                let requirements = read_requirements(site, spec)?;
                let all = judge_file(site, spec, TASKS, |text| {
                    let (all, faults) = tasks::read(text, &requirements);
                    let unjudged = if *by_test == Some(false) { tasks::need_single_tests(&all) } else { Faults::new() };
                    (all, [faults, unjudged].concat())
                })?;
                let headings: Vec<String> = all.iter().map(Task::heading).collect();
                site.give("todo", headings.clone());
                headings.join("\n")
            }
        };
        Ok(Verdict::pass(found))
    }
}

/// The requirements of the spec in this folder, or what is wrong with them.
pub fn read_requirements(site: &Site, spec: &str) -> Result<Vec<Requirement>, String> {
    judge_file(site, spec, REQUIREMENTS, requirements::read)
}

pub fn read_tasks(site: &Site, spec: &str) -> Result<Vec<Task>, String> {
    let requirements = read_requirements(site, spec)?;
    judge_file(site, spec, TASKS, |text| tasks::read(text, &requirements))
}

fn judge_file<T>(site: &Site, spec: &str, name: &str, read: impl FnOnce(&str) -> (T, Faults)) -> Result<T, String> {
    let path = format!("{}/{name}", spec.trim_end_matches('/'));
    let (found, faults) = read(&site.read(&path)?);
    if faults.is_empty() {
        return Ok(found);
    }
    let listed: String = faults.iter().take(MOST_FAULTS).map(|fault| format!("\n- {fault}")).collect();
    match faults.len().saturating_sub(MOST_FAULTS) {
        0 => Err(format!("In {path}:{listed}")),
        more => Err(format!("In {path}:{listed}\n- And {more} more of the kind.")),
    }
}
