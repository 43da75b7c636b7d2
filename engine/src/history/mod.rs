//! All that the log says about a run: the machine's state, and around it what was spent, tried and changed.

mod meter;
mod progress;
mod question;
mod view;
mod watch;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use hwcode_core::{Entry, Fact, Fault, Record};
use hwcode_snapshot::TreeId;
use jiff::Timestamp;
use serde::Serialize;

use self::meter::Meter;
pub use self::question::OpenQuestion;
pub use self::view::{BudgetLeft, PhaseView, RunView, ScopeView, Standing, Status};
pub(crate) use self::watch::Watch;
use crate::machine::{CheckResult, Event, FORMAT, Failure, Shown, Stage, State, Visit};

/// A fold over a run's log. It needs no model and no lock, and takes one entry at a time.
#[derive(Debug, Clone)]
pub struct Run {
    state: State,
    agent: hwcode_core::State,
    pub(crate) meter: Meter,
    pub(crate) watch: Watch,
    /// What each phase's gate showed last.
    pub(crate) shown: HashMap<String, Arc<Shown>>,
    pub(crate) started: Timestamp,
    checks: Vec<CheckResult>,
    summary: String,
    tries: Vec<Try>,
    approvals: Vec<Approved>,
    /// Phases that were passed at some time.
    passed: BTreeSet<String>,
    changed: Vec<String>,
    changed_remotely: Vec<String>,
    /// A tool call failed the last try, and not the phase's checks.
    pub(crate) has_failed_call: bool,
    warnings: Vec<String>,
    is_users_turn: bool,
}

/// One failed attempt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Try {
    pub phase: String,
    /// The model's own account, if it gave one.
    pub summary: String,
    pub reason: String,
    pub changed: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Approved {
    pub phase: String,
    pub digest: String,
    pub time: Timestamp,
    /// False once the phase, or one before it, has been entered again.
    pub holds: bool,
}

impl Run {
    pub fn fold(entries: &[Entry]) -> Result<Self, Fault> {
        let never_began = || Fault::new("this session holds no run").hint("start one with `hwcode run WORKFLOW`");
        let first = entries.iter().position(|entry| entry.kind == "run.started").ok_or_else(never_began)?;
        let mut run = Self::begin(&entries[..first], &entries[first])?;
        entries[first + 1..].iter().try_for_each(|entry| run.apply(entry))?;
        Ok(run)
    }

    fn begin(before: &[Entry], first: &Entry) -> Result<Self, Fault> {
        let started = match first.decode()? {
            Some(Event::Started(started)) if started.format == FORMAT => started,
            _ => return Err(Fault::new("this run is of a format that this hwcode does not know").hint("update hwcode")),
        };
        Ok(Self {
            state: State::new(*started),
            agent: hwcode_core::State::fold(before)?,
            meter: Meter::new(first.time),
            watch: Watch::default(),
            shown: HashMap::new(),
            started: first.time,
            checks: Vec::new(),
            summary: String::new(),
            tries: Vec::new(),
            approvals: Vec::new(),
            passed: BTreeSet::new(),
            changed: Vec::new(),
            changed_remotely: Vec::new(),
            has_failed_call: false,
            warnings: Vec::new(),
            is_users_turn: false,
        })
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn apply(&mut self, entry: &Entry) -> Result<(), Fault> {
        self.meter.tick(entry, &self.state.visit.phase);
        if let Some(record) = entry.decode::<Record>()? {
            self.agent.apply(&record);
            self.watch.see_record(&record, entry.time);
            match record {
                Record::Assistant { usage, .. } => self.meter.count(&self.state.visit.phase, 1, usage.total()),
                Record::Spent { usage, steps, .. } => self.meter.count(&self.state.visit.phase, steps, usage.total()),
                Record::Summarised { usage, .. } => self.meter.count(&self.state.visit.phase, 0, usage.total()),
                Record::ToolFinished(result) => self.note_facts(result.facts),
                _ => {}
            }
        } else if let Some(event) = entry.decode::<Event>()? {
            let phase = self.state.visit.phase.clone();
            let had_failed = matches!(self.state.stage, Stage::Failed { .. });
            self.state.apply(&event).map_err(|rejected| {
                Fault::new(format!("event {} ({}) of the run's log cannot have happened", entry.seq, entry.kind))
                    .cause(rejected)
                    .hint("the log was left as it is; cut it off before that line to resume from there")
            })?;
            if matches!(event, Event::Extended {}) || had_failed && matches!(event, Event::WentBack { .. }) {
                self.meter.grant_again();
            }
            self.watch.see_event(&event, entry.time);
            self.remember(phase, event, entry.time);
        }
        Ok(())
    }

    fn note_facts(&mut self, facts: Vec<Fact>) {
        for fact in facts {
            match fact {
                Fact::ChangedRemotely(change) => self.changed_remotely.push(change),
                Fact::TryFailed(_) => self.has_failed_call = true,
                _ => {}
            }
        }
    }

    fn remember(&mut self, phase: String, event: Event, time: Timestamp) {
        match event {
            Event::Told {} | Event::CommandStarted { .. } => {
                self.summary.clear();
                self.has_failed_call = false;
            }
            // Work that stands from earlier keeps its account.
            Event::Entered { .. } if self.state.stage == Stage::Checking => {
                if let Some(summary) = self.state.visit.outputs.get("summary").and_then(|summary| summary.as_str()) {
                    self.summary = summary.to_owned();
                }
            }
            Event::Worked { summary, .. } if !summary.is_empty() => self.summary = summary,
            Event::Checked { results, failure, .. } => {
                if !results.is_empty() {
                    self.checks = results;
                }
                self.tries.extend(failure.map(|failure| Try::new(phase, &self.summary, failure)));
            }
            Event::TryFailed(failure) => self.tries.push(Try::new(phase, &self.summary, failure)),
            Event::GateOpened(shown) => drop(self.shown.insert(phase, shown)),
            Event::Approved { digest } => self.approvals.push(Approved { phase, digest, time, holds: true }),
            Event::Left { .. } => drop(self.passed.insert(phase)),
            Event::Paused { changed, users_turn, .. } => (self.changed, self.is_users_turn) = (changed, users_turn),
            Event::Warned { warnings } => self.warnings = warnings,
            Event::Resumed { .. } => self.is_users_turn = false,
            _ => {}
        }
    }

    /// Working time, without waiting.
    pub fn worked(&self) -> std::time::Duration {
        self.meter.worked
    }

    /// When the run was at work. What changed in between is the user's doing.
    pub fn working_times(&self) -> &[Range<Timestamp>] {
        &self.watch.stretches
    }

    /// The run as the checks of a phase on its trail see it. It is for reading, and can take no more entries.
    pub(crate) fn seen_from(&self, visit: &Visit) -> Self {
        let mut run = self.clone();
        run.state.values.item = visit.items.as_ref().and_then(|items| items.get(visit.index)).cloned();
        run.state.visit = visit.clone();
        run
    }

    /// The project as it was when the run began.
    pub fn start_tree(&self) -> Option<&TreeId> {
        self.watch.start.as_ref()
    }

    /// The tree that holds `path` as the present phase found it, or as the user has changed it since.
    pub fn tree_before_phase(&self, path: &str) -> Option<&TreeId> {
        self.watch.expected(path)
    }

    pub(crate) fn has_passed(&self, phase: &str) -> bool {
        self.passed.contains(phase)
    }

    /// The last account that the model or a command gave of its work.
    pub(crate) fn summary(&self) -> &str {
        &self.summary
    }
}

impl Try {
    fn new(phase: String, summary: &str, failure: Failure) -> Self {
        Self { phase, summary: summary.to_owned(), reason: failure.reason, changed: failure.changed }
    }
}
