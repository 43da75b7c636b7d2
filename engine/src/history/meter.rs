//! Steps, tokens and working time, for the run and for each phase.

use std::collections::HashMap;
use std::time::Duration;

use hwcode_core::Entry;
use jiff::Timestamp;

use crate::definition::Budget;
use crate::machine::{Limit, State};

#[derive(Debug, Clone, Copy, Default)]
struct Used {
    steps: u64,
    tokens: u64,
    time: Duration,
}

#[derive(Debug, Clone)]
pub(crate) struct Meter {
    /// Since the budget was last granted.
    run: Used,
    phases: HashMap<String, Used>,
    /// Since the run began.
    pub worked: Duration,
    /// The time of the last entry, unless the run is stopped.
    working_since: Option<Timestamp>,
}

/// The tighter of the run's limit and the phase's. Time is left in milliseconds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance {
    pub left: u64,
    pub of: u64,
}

impl Meter {
    pub(super) fn new(started: Timestamp) -> Self {
        Self { run: Used::default(), phases: HashMap::new(), worked: Duration::ZERO, working_since: Some(started) }
    }

    pub(super) fn tick(&mut self, entry: &Entry, phase: &str) {
        match (entry.kind.as_str(), self.working_since) {
            // After a crash these come first, and the time before them was not work.
            ("run.resumed", _) => self.working_since = Some(entry.time),
            ("session.preset" | "run.cancelled", _) | (_, None) => {}
            (kind, Some(since)) => {
                let time = Duration::try_from(entry.time.duration_since(since)).unwrap_or_default();
                self.worked += time;
                self.add(phase, |used| used.time += time);
                self.working_since = (kind != "run.paused").then_some(entry.time);
            }
        }
    }

    pub(super) fn count(&mut self, phase: &str, steps: u64, tokens: u64) {
        self.add(phase, |used| {
            (used.steps, used.tokens) = (used.steps.saturating_add(steps), used.tokens.saturating_add(tokens));
        });
    }

    fn add(&mut self, phase: &str, add: impl Fn(&mut Used)) {
        add(&mut self.run);
        add(self.phases.entry(phase.to_owned()).or_default());
    }

    pub(super) fn grant_again(&mut self) {
        self.run = Used::default();
        self.phases.clear();
    }

    pub fn allowance(&self, state: &State, limit: Limit) -> Option<Allowance> {
        let under = |budget: &Budget, used: Used| {
            let (of, unit, used) = match limit {
                Limit::Steps => (budget.steps?, 1, used.steps),
                Limit::Tokens => (budget.tokens?, 1, used.tokens),
                Limit::Seconds => (budget.seconds?, 1_000, used.time.as_millis() as u64),
                Limit::Attempts | Limit::Approaches => return None,
            };
            Some(Allowance { left: of.saturating_mul(unit).saturating_sub(used), of })
        };
        let phase = under(&state.phase().budget, self.phases.get(&state.visit.phase).copied().unwrap_or_default());
        let run = under(&state.workflow.budget, self.run).filter(|_| !state.is_diverted());
        phase.into_iter().chain(run).min_by_key(|allowance| allowance.left)
    }
}
