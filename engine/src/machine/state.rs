//! Where a run stands, and what follows from that.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Digests, Found, Held, Remark, Shown, Started};
use crate::definition::{Each, Fields, Phase, Work};
use crate::{Values, Workflow, template};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State {
    pub workflow: Arc<Workflow>,
    pub values: Values,
    pub answers: Map<String, Value>,
    pub unattended: bool,
    pub stage: Stage,
    pub visit: Visit,
    /// The phases passed on the way here. Entering one again cuts the trail there, with all that it holds.
    pub trail: Vec<Arc<Passed>>,
    /// What the model has yet to be told.
    pub notes: Vec<Note>,
    /// Messages sent to the model so far.
    pub told: u64,
    /// The approach of each failure, by phase and item.
    pub(super) failures: BTreeMap<(String, usize), Vec<String>>,
    /// `spent` phases that have been used, each with the phase whose budget led there and the length of the trail
    /// before that phase. Once the trail is cut shorter there is no way back, since it would skip a gate.
    pub(crate) diversions: BTreeMap<String, Option<(String, usize)>>,
    /// Entries into each phase since a person last acted.
    pub(super) rounds: Arc<BTreeMap<String, u32>>,
    /// Items that were finished before the run went back past them.
    pub(super) finished: Arc<Vec<Finished>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Finished {
    pub passed: Arc<Passed>,
    /// The approved documents that the work followed.
    pub documents: Arc<Digests>,
}

/// One pass through one phase, or one item of it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Visit {
    pub phase: String,
    pub items: Option<Arc<[Value]>>,
    pub index: usize,
    /// What the work gave last.
    pub outputs: Map<String, Value>,
    /// What its checks gave and kept.
    pub found: Found,
    pub is_briefed: bool,
    pub approval: Option<Arc<Shown>>,
    pub(crate) is_completing: bool,
    /// A crash came after the checks, so they run again before an approval counts.
    pub(super) is_doubted: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passed {
    pub visit: Visit,
    pub holds: Vec<Held>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stage {
    /// With `to_checks` the work stands, and only the checks and the gate come again.
    Entering {
        to_checks: bool,
    },
    Working,
    CommandRunning,
    Checking,
    Showing,
    Waiting(Wait),
    Leaving,
    Done,
    Cancelled,
    /// `retry` is where `extend` takes the run up again.
    Failed {
        reason: String,
        retry: Option<Retry>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Wait {
    Gate(Arc<Shown>),
    Form(Fields),
    CutCommand,
    Back { to: String, reason: String },
    Strays { paths: Vec<String>, diff: String, then: Box<Stage> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Retry {
    At(Box<Stage>),
    Enter(String),
}

/// Why the model has more to do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Note {
    Failed { phase: String, reason: String, left: u64 },
    Revised { phase: String, comment: String },
    WentBack { reason: String },
    Declined { comment: String },
    UserChanged { paths: String },
    Spent { reason: String },
}

/// The one thing that must happen next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Enter,
    Tell,
    Work,
    RunCommand,
    ReportCutCommand,
    AskForm,
    Check,
    OpenGate,
    Leave,
    Wait,
    End,
}

impl State {
    pub fn new(started: Started) -> Self {
        let Started { mut values, answers, unattended, workflow, .. } = started;
        values.phases = Arc::new(workflow.phases.keys().map(|name| (name.clone(), Map::new())).collect());
        let first = workflow.phases.keys().next().cloned().unwrap_or_default();
        let mut state = Self {
            workflow,
            values,
            answers,
            unattended,
            stage: Stage::Entering { to_checks: false },
            visit: Visit::default(),
            trail: Vec::new(),
            notes: Vec::new(),
            told: 0,
            failures: BTreeMap::new(),
            diversions: BTreeMap::new(),
            rounds: Arc::default(),
            finished: Arc::default(),
        };
        state.enter(&first);
        state
    }

    pub fn effect(&self) -> Effect {
        match &self.stage {
            Stage::Entering { .. } => Effect::Enter,
            Stage::Working => match self.phase().work {
                Work::Agent { .. } if self.visit.is_briefed && self.notes.is_empty() => Effect::Work,
                Work::Agent { .. } => Effect::Tell,
                Work::Command { .. } => Effect::RunCommand,
                Work::Form => Effect::AskForm,
                Work::None => Effect::Check,
            },
            Stage::CommandRunning => Effect::ReportCutCommand,
            Stage::Checking => Effect::Check,
            Stage::Showing => Effect::OpenGate,
            Stage::Leaving => Effect::Leave,
            Stage::Waiting(_) => Effect::Wait,
            Stage::Done | Stage::Cancelled | Stage::Failed { .. } => Effect::End,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.effect() == Effect::End
    }

    pub fn phase(&self) -> &Phase {
        &self.workflow.phases[&self.visit.phase]
    }

    /// Whether the phase has an `each` whose list is empty, and so nothing to do.
    pub fn has_no_items(&self) -> bool {
        self.visit.items.as_ref().is_some_and(|items| items.is_empty())
    }

    /// Whether the present phase is one that a spent budget led to, which runs on its own budget alone.
    pub(crate) fn is_diverted(&self) -> bool {
        self.diversions.contains_key(&self.visit.phase)
    }

    /// The frozen and approved files, each with the phase that holds them.
    pub fn holds(&self) -> impl Iterator<Item = (&str, &Held)> {
        self.trail.iter().flat_map(|passed| passed.holds.iter().map(|held| (passed.visit.phase.as_str(), held)))
    }

    /// What a check on the way here kept last under this key.
    pub fn kept(&self, key: &str) -> Option<&Value> {
        let visits = self.trail.iter().map(|passed| &passed.visit).chain([&self.visit]);
        visits.rev().find_map(|visit| visit.found.kept.get(key)).map(Arc::as_ref)
    }

    /// What the checks have found since the last approval.
    pub fn remarks(&self) -> Vec<Remark> {
        let since = self.trail.iter().rposition(|passed| passed.visit.approval.is_some()).map_or(0, |last| last + 1);
        let visits = self.trail[since..].iter().map(|passed| &passed.visit).chain([&self.visit]);
        visits.flat_map(|visit| visit.found.remarks.clone()).collect()
    }

    /// The phases that `back` can go to.
    pub fn earlier_phases(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.trail.iter().map(|passed| passed.visit.phase.as_str()).collect();
        names.push(&self.visit.phase);
        names.dedup();
        names
    }

    /// Failures of the present phase or item, and how many approaches they were.
    pub fn failures(&self) -> (u64, u64) {
        let all = self.failures.get(&(self.visit.phase.clone(), self.visit.index)).map_or(&[][..], Vec::as_slice);
        (all.len() as u64, all.iter().collect::<std::collections::BTreeSet<_>>().len() as u64)
    }

    /// The model's outputs that no standing approval has shown, as phase, key and value.
    pub fn unshown(&self) -> impl Iterator<Item = (&str, &str, &Value)> {
        let by_model = self.values.phases.iter().filter(|(name, _)| self.workflow.phases[*name].has_agent());
        let outputs = by_model.flat_map(|(name, map)| map.iter().map(move |(key, value)| (&**name, &**key, value)));
        outputs.filter(|(name, key, value)| {
            let path = format!("phases.{name}.{key}");
            let mut approvals = self.trail.iter().filter_map(|passed| passed.visit.approval.as_ref());
            !self.workflow.phases[*name].is_found(key) && !approvals.any(|shown| shown.values.get(&path) == Some(value))
        })
    }

    /// The values that a scope or a check may use: nothing that the model gave, until a gate has shown it.
    pub fn shown_values(&self) -> Values {
        let mut values = self.values.clone();
        for (name, key, _) in self.unshown() {
            Arc::make_mut(&mut values.phases)[name].shift_remove(key);
        }
        if let (Some(Each::Expression(list)), Some(item)) = (&self.phase().each, values.item.take()) {
            let shown = template::evaluate(list, &values).unwrap_or_default();
            values.item = (shown.get(self.visit.index) == Some(&item)).then_some(item);
        } else {
            values.item.clone_from(&self.values.item);
        }
        values
    }
}
