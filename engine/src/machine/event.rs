//! The `run.*` lines of the log.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use hwcode_core::{Kinds, some_of};
use hwcode_sandbox::Globs;
use hwcode_snapshot::TreeId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::definition::{Fields, Target};
use crate::{Values, Workflow};

/// The version of these events, and of the workflow as it is stored in the first.
pub const FORMAT: u64 = 1;

/// SHA-256 by path from the root.
pub type Digests = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum Event {
    #[serde(rename = "run.started")]
    Started(Box<Started>),
    /// `strays` are changes outside the last phase's scope that nobody has yet answered for.
    #[serde(rename = "run.entered")]
    Entered { phase: String, item: Option<usize>, write: Globs, tree: TreeId, strays: Vec<String> },
    /// The model has its brief and every note.
    #[serde(rename = "run.told")]
    Told {},
    #[serde(rename = "run.command_started")]
    CommandStarted { command: String },
    /// The command has no logged end.
    #[serde(rename = "run.command_cut")]
    CommandCut {},
    #[serde(rename = "run.form_asked")]
    FormAsked { fields: Fields },
    #[serde(rename = "run.back_asked")]
    BackAsked { to: String, reason: String },
    /// The model, the command or the person has done the phase's work.
    #[serde(rename = "run.worked")]
    Worked { outputs: Map<String, Value>, summary: String },
    #[serde(rename = "run.checks_started")]
    ChecksStarted {},
    /// What a named check that passed leaves behind.
    #[serde(rename = "run.found")]
    Found(Found),
    /// `created` are files that the checks added, and so may write again.
    #[serde(rename = "run.checked")]
    Checked { results: Vec<CheckResult>, created: Vec<String>, failure: Option<Failure> },
    /// What comes next relies on the checks of a phase that was passed, and `paths` have changed since they ran.
    #[serde(rename = "run.recheck_started")]
    RecheckStarted { phase: String, paths: Vec<String> },
    /// `label` is what a property calls the checks. After a failure the run returns to that phase and item.
    #[serde(rename = "run.rechecked")]
    Rechecked {
        phase: String,
        item: usize,
        label: String,
        results: Vec<CheckResult>,
        created: Vec<String>,
        tree: TreeId,
    },
    /// A failure other than a check's.
    #[serde(rename = "run.try_failed")]
    TryFailed(Failure),
    /// A tool has seen these approaches work after all, so their failures no longer count.
    #[serde(rename = "run.recovered")]
    Recovered { approaches: Vec<String> },
    /// All that extensions now warn of, such as resources that outlive the run.
    #[serde(rename = "run.warned")]
    Warned { warnings: Vec<String> },
    /// Changes that the phase had no right to make, and that may or may not be the user's.
    #[serde(rename = "run.strays_found")]
    StraysFound { paths: Vec<String>, diff: String },
    #[serde(rename = "run.strays_accepted")]
    StraysAccepted { tree: TreeId, paths: Vec<String>, held: Vec<String> },
    /// Changes that the user made. `held` are those among frozen and approved files.
    #[serde(rename = "run.user_changed")]
    UserChanged { tree: TreeId, paths: Vec<String>, held: Vec<String> },
    #[serde(rename = "run.gate_opened")]
    GateOpened(Arc<Shown>),
    #[serde(rename = "run.approved")]
    Approved { digest: String },
    /// An approval came for bytes that are no longer there.
    #[serde(rename = "run.stale")]
    Stale {},
    /// A person's yes to going back, or to repeating a command.
    #[serde(rename = "run.confirmed")]
    Confirmed {},
    #[serde(rename = "run.revised")]
    Revised { comment: String },
    /// `tree` is the one that the phase's checks hold for. Release 0.1.0 did not log it.
    #[serde(rename = "run.left")]
    Left {
        phase: String,
        holds: Vec<Held>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tree: Option<TreeId>,
    },
    #[serde(rename = "run.went_back")]
    WentBack { to: String },
    #[serde(rename = "run.spent")]
    Spent { limit: Limit, of: u64 },
    #[serde(rename = "run.extended")]
    Extended {},
    /// A person asks for the run to end, once this phase passes.
    #[serde(rename = "run.completing")]
    Completing {},
    #[serde(rename = "run.cancelled")]
    Cancelled {},
    /// The workflow cannot go on as it is written: a value is missing, or a glob leaves the root.
    #[serde(rename = "run.broke")]
    Broke { reason: String },
    /// A clean stop. What differs from `tree` and `held` afterwards is the user's doing.
    #[serde(rename = "run.paused")]
    Paused { tree: TreeId, held: Digests, changed: Vec<String>, users_turn: bool },
    #[serde(rename = "run.resumed")]
    Resumed { crashed: bool, interactive: bool },
}

impl Kinds for Event {
    const FAMILIES: &'static [&'static str] = &["run"];

    fn from_line(line: &str) -> serde_json::Result<Self> {
        serde_json::from_str(line)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Started {
    pub format: u64,
    pub values: Values,
    /// Values for forms, given in advance.
    pub answers: Map<String, Value>,
    pub unattended: bool,
    pub workflow: Arc<Workflow>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckResult {
    pub check: String,
    pub passed: bool,
    pub detail: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The check had nothing to judge.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_skipped: bool,
    /// For templates.
    pub values: Map<String, Value>,
    /// For later checks.
    pub kept: BTreeMap<String, Arc<Value>>,
    /// For the person.
    pub said: Vec<String>,
    /// For the person at the next gate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Remark>,
}

/// What a check found that a reviewer should know, such as why a test fails.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub text: String,
    pub is_warning: bool,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_warning { "warning: " } else { "" }, self.text)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    /// Tries that leave the same thing behind are one approach, whatever the model calls them.
    pub approach: String,
    /// What the phase had changed by then.
    pub changed: Vec<String>,
    /// Set by a check that has an `on_fail` of its own.
    pub on_fail: Option<Target>,
}

/// What a gate shows. The digest covers `files`, `values` and `commands`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shown {
    pub question: String,
    pub digest: String,
    /// The model's own account of its work.
    pub summary: String,
    pub files: Digests,
    /// What the diff is about. The rest of `files` is as it was.
    #[serde(default)]
    pub changed: Vec<String>,
    /// Outputs of the model that no gate has yet approved, by their path in templates.
    pub values: Map<String, Value>,
    /// The commands and scopes that those values reach.
    pub commands: Vec<String>,
    pub diff: String,
    /// On a second visit, what differs from the first.
    pub since_last: Option<String>,
    /// The diff is the run's whole change to these files, so a second visit shows it too.
    #[serde(default)]
    pub is_whole_change: bool,
    /// What the checks since the last gate found.
    #[serde(default)]
    pub remarks: Vec<Remark>,
    pub tree: TreeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldKind {
    /// The listed files may not change.
    Approved,
    /// Nothing that the globs match may be changed, added or removed.
    Frozen,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub kind: HoldKind,
    pub globs: Globs,
    pub files: Digests,
    /// What stays free although `globs` match it.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    pub except: Globs,
    /// How many of `globs`, at their end, are the test runners' settings.
    #[serde(default)]
    pub runner_globs: Option<usize>,
}

/// Release 0.1.0 logged no count. Its list had this length and this last entry.
const FIRST_RUNNER_GLOBS: (usize, &str) = (28, "**/phpunit.{xml,xml.dist}");

impl Held {
    pub fn new(kind: HoldKind, globs: Globs, files: Digests) -> Self {
        Self { kind, globs, files, except: Globs::default(), runner_globs: Some(0) }
    }

    /// What is held, short enough for a line.
    pub fn describe(&self) -> Vec<String> {
        if self.kind == HoldKind::Approved {
            return self.files.keys().cloned().collect();
        }
        let patterns = self.globs.patterns();
        let mut own = patterns[..patterns.len().saturating_sub(self.runner_globs())].to_vec();
        own.extend(self.holds_runner().then(|| "the test runners' settings".to_owned()));
        own
    }

    fn runner_globs(&self) -> usize {
        let (count, last) = FIRST_RUNNER_GLOBS;
        let ends_so = || self.globs.patterns().last().is_some_and(|pattern| pattern == last);
        self.runner_globs.unwrap_or_else(|| if ends_so() { count } else { 0 })
    }

    /// Whether these are tests, with which the runner's settings froze.
    pub(crate) fn holds_runner(&self) -> bool {
        self.runner_globs() > 0
    }

    pub fn covers(&self, path: &str) -> bool {
        let is_frozen = |path| self.kind == HoldKind::Frozen && self.globs.matches(path) && !self.except.matches(path);
        self.files.contains_key(path) || is_frozen(Path::new(path))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Attempts,
    Approaches,
    Steps,
    Tokens,
    Seconds,
}

impl Limit {
    /// Such as "3 attempts".
    pub fn amount(self, of: u64) -> String {
        match self {
            Self::Attempts => format!("{of} attempts"),
            Self::Approaches => format!("{of} approaches"),
            Self::Steps => format!("{of} steps"),
            Self::Tokens => format!("{of} tokens"),
            Self::Seconds => format!("{} minutes", (of as f64 / 0.6).round() / 100.0),
        }
    }
}

impl Event {
    /// A line or two of progress, for the events that a person would want to see go by.
    pub fn headline(&self) -> Option<String> {
        Some(match self {
            Self::Entered { phase, item, write, .. } => {
                let item = item.map(|index| format!(", item {}", index + 1)).unwrap_or_default();
                format!("phase {phase}{item}: may write {write}")
            }
            Self::CommandStarted { command } => format!("running {command}"),
            Self::RecheckStarted { phase, paths } => {
                format!("{} changed after the checks of phase {phase} passed, so they run again", some_of(paths))
            }
            Self::Checked { results, .. } | Self::Rechecked { results, .. } if !results.is_empty() => {
                let line = |result: &CheckResult| match result.passed {
                    true => format!("check passed: {}", result.check),
                    false => format!("check failed: {}\n{}", result.check, result.detail),
                };
                results.iter().map(line).collect::<Vec<_>>().join("\n")
            }
            Self::Found(found) if !found.said.is_empty() => found.said.join("\n"),
            Self::TryFailed(failure) => format!("attempt failed: {}", failure.reason),
            Self::UserChanged { held, .. } | Self::StraysAccepted { held, .. } if !held.is_empty() => {
                format!("{} changed after being approved or frozen, so the run returns to that phase", some_of(held))
            }
            Self::Approved { digest } => format!("approved {}", digest.get(..12).unwrap_or(digest)),
            Self::Stale {} => "nothing was approved: what the gate showed has changed since".into(),
            Self::Left { holds, .. } => {
                let frozen = holds.iter().find(|held| held.kind == HoldKind::Frozen)?;
                format!("froze {}", frozen.describe().join(", "))
            }
            Self::WentBack { to } => format!("back to phase {to}"),
            Self::Spent { limit, of } => format!("the budget of {} is spent", limit.amount(*of)),
            Self::Broke { reason } => reason.clone(),
            Self::Resumed { crashed: true, .. } => "resuming a run that did not stop cleanly".into(),
            _ => return None,
        })
    }
}
