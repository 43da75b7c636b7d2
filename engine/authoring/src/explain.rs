//! What each phase may write, reach and use.

use hwcode_engine::definition::{Phase, Property, Work};
use hwcode_engine::{Registry, Workflow};
use hwcode_guard::Ceiling;
use serde::Serialize;

use crate::markup::{self, Block};
use crate::widening::widenings;

#[derive(Serialize)]
pub struct Explanation {
    name: String,
    description: String,
    phases: Vec<Rights>,
    properties: Vec<String>,
    #[serde(flatten)]
    change: Option<Change>,
}

#[derive(Serialize)]
struct Rights {
    name: String,
    work: Option<&'static str>,
    write: Vec<String>,
    git: bool,
    network: String,
    /// `None`: all but those that use credentials.
    tools: Option<Vec<String>>,
    secrets: Vec<String>,
    checks: Vec<String>,
    gate: bool,
    freeze: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    freeze_except: Vec<String>,
}

#[derive(Serialize)]
struct Change {
    against: String,
    widens: Vec<String>,
}

pub(crate) fn worker(phase: &Phase) -> Option<&'static str> {
    match phase.work {
        Work::None => None,
        Work::Agent { .. } => Some("agent"),
        Work::Command { .. } => Some("command"),
        Work::Form => Some("form"),
    }
}

pub(crate) fn secrets(phase: &Phase) -> &[String] {
    if let Work::Command { secrets, .. } = &phase.work { secrets } else { &[] }
}

pub(crate) fn reach(phase: &Phase) -> String {
    match &phase.allow.network {
        None if phase.has_agent() => "local, or asks".into(),
        None | Some(Ceiling::Local) => "local".into(),
        Some(Ceiling::None) => "none".into(),
        Some(Ceiling::Any) => "any".into(),
        Some(Ceiling::Hosts(hosts)) => hosts.join(", "),
    }
}

impl Explanation {
    /// `by_policy` are the properties that it has been found to have besides its own.
    pub fn of(workflow: &Workflow, by_policy: &[Property]) -> Self {
        let rights = |(name, phase): (&String, &Phase)| Rights {
            name: name.clone(),
            work: worker(phase),
            write: phase.allow.write.clone(),
            git: phase.allow.git,
            network: reach(phase),
            tools: if phase.has_agent() { phase.allow.tools.clone() } else { Some(Vec::new()) },
            secrets: secrets(phase).to_vec(),
            checks: phase.checks.iter().map(|check| check.labels().swap_remove(0)).collect(),
            gate: phase.gate.is_some(),
            freeze: phase.freeze.clone(),
            freeze_except: phase.freeze_except.clone(),
        };
        let by_policy = by_policy.iter().map(|property| format!("{property} (policy)"));
        Self {
            name: workflow.name.clone(),
            description: workflow.description.clone(),
            phases: workflow.phases.iter().map(rights).collect(),
            properties: workflow.properties.iter().map(Property::to_string).chain(by_policy).collect(),
            change: None,
        }
    }

    /// Adds what `new` allows that `old`, the workflow at `revision` if there was one, did not.
    pub fn against(self, revision: &str, old: Option<&Workflow>, new: &Workflow, registry: &Registry) -> Self {
        Self { change: Some(Change { against: revision.to_owned(), widens: widenings(old, new, registry) }), ..self }
    }

    pub fn text(&self) -> String {
        markup::plain(&self.blocks(",\n"))
    }

    pub fn markdown(&self) -> String {
        markup::markdown(&self.blocks(", "))
    }

    fn blocks(&self, joint: &str) -> Vec<Block> {
        let cell = |parts: Vec<String>| if parts.is_empty() { "-".into() } else { parts.join(joint) };
        let row = |phase: &Rights| {
            let git = phase.git.then(|| ".git".to_owned());
            let tools = phase.tools.clone().unwrap_or_else(|| vec!["usual tools".into()]);
            let tools = tools.chunks(3).map(|some| some.join(", "));
            let checks = phase.checks.iter().map(|check| check.split(':').next().unwrap_or(check).to_owned());
            let ends = checks
                .chain(phase.gate.then(|| "gate".into()))
                .chain((!phase.freeze.is_empty()).then(|| "freeze".into()));
            vec![
                phase.name.clone(),
                phase.work.unwrap_or("-").into(),
                cell(phase.write.iter().cloned().chain(git).collect()),
                phase.network.clone(),
                cell(tools.chain(phase.secrets.iter().map(|name| format!("secret {name}"))).collect()),
                cell(ends.collect()),
            ]
        };
        let heading = ["Phase", "Work", "May write", "Network", "May use", "Ends with"].map(String::from).into();
        let mut blocks = vec![
            Block::Heading(2, format!("{}: {}", self.name, self.description).trim_end_matches([':', ' ']).into()),
            Block::Table([heading].into_iter().chain(self.phases.iter().map(row)).collect()),
        ];
        let mut section = |title: String, items: Vec<String>| {
            if !items.is_empty() {
                blocks.extend([Block::Heading(3, title), Block::List(items)]);
            }
        };
        let freezes = self.phases.iter().filter(|phase| !phase.freeze.is_empty());
        let freezes = freezes.map(|it| match it.freeze_except.join(", ") {
            except if except.is_empty() => format!("after {}: {}", it.name, it.freeze.join(", ")),
            except => format!("after {}: {}, but not {except}", it.name, it.freeze.join(", ")),
        });
        section("Frozen".into(), freezes.collect());
        section("Proved for every path".into(), self.properties.clone());
        match &self.change {
            Some(change) if change.widens.is_empty() => {
                blocks.push(Block::Text(format!("Nothing is wider than at {}.", change.against)))
            }
            Some(change) => section(format!("Wider than at {}", change.against), change.widens.clone()),
            None => {}
        }
        blocks
    }
}
