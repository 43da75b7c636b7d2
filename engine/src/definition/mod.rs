//! A workflow as validated data, and how a YAML file becomes one.

mod extend;
mod field;
mod find;
mod judge;
mod nest;
mod policy;
mod problems;
mod property;
mod read_checks;
mod read_phase;
mod read_workflow;
mod reader;
mod references;
mod slips;
mod sources;
pub mod vocabulary;
mod yaml;

use hwcode_guard::Ceiling;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use field::{Field, Fields, Kind};
pub use find::{Library, Listed, LoadError, Origin, read_source};
pub use policy::{Policy, SettingCeiling};
pub use problems::{Invalid, Problem};
pub use property::{Claim, Earlier, Later, Power, Property};
pub use reader::is_name;
pub(crate) use references::{command_variables, has_default, variable_name};
pub use sources::{Source, TemplateFiles};

/// Failures of one phase or item that end it, unless a budget says otherwise.
const DEFAULT_ATTEMPTS: u64 = 3;

/// A checked workflow. Templates are inlined, so a run that stores it needs no other file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    pub description: String,
    pub lock: Lock,
    /// What the request must say, if one is needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    pub inputs: Fields,
    pub budget: Budget,
    /// The file in which the engine keeps a checklist of the run.
    #[serde(default)]
    pub progress: Option<String>,
    /// Files that named checks write, and nobody else may.
    #[serde(default)]
    pub reports: Vec<String>,
    /// Never empty. A run starts at the first.
    pub phases: IndexMap<String, Phase>,
    /// They were proved when the file was read.
    #[serde(default)]
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lock {
    #[default]
    Directory,
    GitRoot,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Phase {
    pub description: String,
    pub work: Work,
    pub each: Option<Each>,
    /// Whether work that is sent back here repeats only the last item.
    #[serde(default)]
    pub again_last: bool,
    /// Whether finished items are only checked again, when the run has gone back and comes through here once more.
    #[serde(default)]
    pub keeps_finished: bool,
    pub allow: Allow,
    /// What the model's `finish`, the command or the form gives.
    pub outputs: Fields,
    pub checks: Vec<Check>,
    pub on_fail: Option<Target>,
    pub gate: Option<Gate>,
    /// Named checks that run as the phase is left, when its approval is known.
    #[serde(default)]
    pub after: Vec<Check>,
    /// The keys that its named checks give.
    #[serde(default)]
    pub found: Vec<String>,
    pub freeze: Vec<String>,
    /// Files that stay free although `freeze` matches them.
    #[serde(default)]
    pub freeze_except: Vec<String>,
    /// Never empty, and the last route has no condition.
    pub next: Vec<Route>,
    pub budget: Budget,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    #[default]
    None,
    Agent {
        prompt: String,
        model: Option<String>,
        fresh: bool,
    },
    Command {
        script: String,
        secrets: Vec<String>,
        seconds: u64,
    },
    /// The fields are the phase's `outputs`.
    Form,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Each {
    Items(Vec<Value>),
    Expression(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allow {
    pub write: Vec<String>,
    pub git: bool,
    /// `None`: local, and a person may grant more.
    pub network: Option<Ceiling>,
    pub tools: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub test: Test,
    pub condition: Option<String>,
    pub cwd: Option<String>,
    pub seconds: u64,
    pub on_fail: Option<Target>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    MustPass(String),
    MustFail(String),
    Exists(Vec<String>),
    Named { name: String, arguments: Value },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    pub ask: String,
    pub show: Vec<String>,
    pub may_change: Vec<String>,
    /// Files whose whole change since the run began is shown, whatever earlier gates showed of it.
    #[serde(default)]
    pub changes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub condition: Option<String>,
    pub to: Target,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Phase(String),
    Done,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    pub attempts: Option<u64>,
    pub approaches: Option<u64>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    /// What the file gives as `minutes`.
    pub seconds: Option<u64>,
    pub spent: Option<Target>,
}

impl Workflow {
    /// The first phase that can change the project, which the `read-only` preset must refuse.
    pub(crate) fn first_writer(&self) -> Option<&str> {
        let reports = self.progress.is_some() || !self.reports.is_empty();
        let writes = |phase: &Phase| reports || !phase.allow.write.is_empty() || phase.allow.git;
        self.phases.iter().find(|(_, phase)| writes(phase)).map(|(name, _)| name.as_str())
    }

    /// Whether any phase has work for a model.
    pub fn needs_model(&self) -> bool {
        self.phases.values().any(Phase::has_agent)
    }

    /// The variables that only some `run` command may get.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.phases
            .values()
            .flat_map(|phase| match &phase.work {
                Work::Command { secrets, .. } => secrets.as_slice(),
                _ => &[],
            })
            .map(String::as_str)
    }

    pub fn attempts(&self, phase: &Phase) -> u64 {
        phase.budget.attempts.or(self.budget.attempts).unwrap_or(DEFAULT_ATTEMPTS)
    }

    pub fn approaches(&self, phase: &Phase) -> Option<u64> {
        phase.budget.approaches.or(self.budget.approaches)
    }

    /// The declaration behind a template path such as `phases.plan.files`.
    pub(crate) fn field(&self, path: &str) -> Option<&Field> {
        match path.split('.').collect::<Vec<_>>()[..] {
            ["inputs", name] => self.inputs.get(name),
            ["phases", phase, key] => self.phases.get(phase)?.outputs.get(key),
            _ => None,
        }
    }
}

impl Check {
    /// What a property may call it. The first says the most.
    pub fn labels(&self) -> Vec<String> {
        match &self.test {
            Test::MustPass(command) => {
                vec![format!("must_pass: {}", command.trim()), command.trim().into(), "must_pass".into()]
            }
            Test::MustFail(command) => vec![format!("must_fail: {}", command.trim()), "must_fail".into()],
            Test::Exists(globs) => vec![format!("exists: {}", globs.join(", ")), "exists".into()],
            Test::Named { name, .. } => vec![name.clone()],
        }
    }
}

impl Phase {
    pub fn has_agent(&self) -> bool {
        matches!(self.work, Work::Agent { .. })
    }

    pub(crate) fn leads_to_done(&self) -> bool {
        self.next.iter().any(|route| route.to == Target::Done)
    }

    /// The checks that a property means by `label`. `name` is the phase's own, which stands for all of them.
    pub(crate) fn checks_called<'a>(&'a self, name: &'a str, label: &'a str) -> impl Iterator<Item = &'a Check> {
        let certain = self.checks.iter().chain(&self.after).filter(|check| check.condition.is_none());
        certain.filter(move |check| name == label || check.labels().iter().any(|own| own == label))
    }

    /// The keys under `phases.NAME`: the outputs, what checks give, and the summary of a model's work.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.outputs.keys().chain(&self.found).map(String::as_str).chain(self.has_agent().then_some("summary"))
    }

    /// Whether a check gives this key, so that it is not the model's word.
    pub(crate) fn is_found(&self, key: &str) -> bool {
        self.found.iter().any(|found| found == key)
    }

    /// The commands that the engine itself runs for this phase.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &str> {
        let work = match &self.work {
            Work::Command { script, .. } => Some(script.as_str()),
            _ => None,
        };
        work.into_iter().chain(self.checks.iter().filter_map(|check| match &check.test {
            Test::MustPass(command) | Test::MustFail(command) => Some(command.as_str()),
            Test::Exists(_) | Test::Named { .. } => None,
        }))
    }
}

#[cfg(test)]
pub(crate) mod tests;
