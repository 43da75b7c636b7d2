//! Which event may come in which stage, and what it does.

use std::sync::Arc;

use hwcode_core::{did_you_mean, some_of};

use super::{Effect, Event, Held, Note, Passed, Retry, Stage, State, Wait};
use crate::definition::{Target, Work};

/// An event that the state does not allow, with the reason in a person's words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(pub String);

fn reject<T>(why: impl Into<String>) -> Result<T, Rejected> {
    Err(Rejected(why.into()))
}

impl State {
    pub fn step(&self, event: &Event) -> Result<(Self, Effect), Rejected> {
        let mut next = self.clone();
        next.apply(event)?;
        let effect = next.effect();
        Ok((next, effect))
    }

    /// `step` in place. A rejected event changes nothing.
    pub fn apply(&mut self, event: &Event) -> Result<(), Rejected> {
        match (&self.stage, event) {
            (_, Event::Paused { .. } | Event::Warned { .. }) => {}
            (Stage::Done, _) => return reject("the run is done"),
            (Stage::Cancelled, _) => return reject("the run was cancelled"),
            (_, Event::Cancelled {}) => self.stage = Stage::Cancelled,
            (_, Event::Resumed { crashed, interactive }) => self.resume(*crashed, *interactive),
            (_, Event::UserChanged { held, .. }) => self.take_users_change(held),
            (_, Event::WentBack { to }) => self.go_back(to, "")?,
            (_, Event::Extended {}) => self.extend()?,
            (Stage::Failed { .. }, _) => return reject("the run has failed"),
            (_, Event::Completing {}) => self.complete()?,
            (Stage::Waiting(wait), _) => {
                self.take_answer(wait.clone(), event)?;
                self.rounds = Default::default();
            }
            _ => self.take_result(event)?,
        }
        Ok(())
    }

    /// The result of the pending effect.
    fn take_result(&mut self, event: &Event) -> Result<(), Rejected> {
        match (self.effect(), event) {
            (Effect::Enter, Event::Entered { phase, .. }) if *phase == self.visit.phase => match self.stage {
                _ if self.has_no_items() => self.follow_next(),
                Stage::Entering { to_checks: true } => self.stage = Stage::Checking,
                _ => self.stage = Stage::Working,
            },
            (Effect::Tell, Event::Told {}) => {
                self.notes.clear();
                self.visit.is_briefed = true;
                self.told += 1;
            }
            (Effect::Work, Event::Recovered { approaches }) => {
                let failed = self.failures.entry((self.visit.phase.clone(), self.visit.index)).or_default();
                failed.retain(|approach| !approaches.contains(approach));
            }
            (Effect::RunCommand, Event::CommandStarted { .. }) => self.stage = Stage::CommandRunning,
            (Effect::ReportCutCommand, Event::CommandCut {}) => self.stage = Stage::Waiting(Wait::CutCommand),
            (Effect::AskForm, Event::FormAsked { fields }) => self.stage = Stage::Waiting(Wait::Form(fields.clone())),
            (Effect::Work, Event::BackAsked { to, reason }) if self.earlier_phases().contains(&to.as_str()) => {
                self.stage = Stage::Waiting(Wait::Back { to: to.clone(), reason: reason.clone() });
            }
            (Effect::Work | Effect::ReportCutCommand | Effect::AskForm, Event::Worked { outputs, summary }) => {
                self.take_work(outputs, summary);
            }
            (Effect::Check, Event::ChecksStarted {}) => {
                self.visit.found.remarks.clear();
                self.stage = Stage::Checking;
            }
            (Effect::Enter | Effect::RunCommand | Effect::Leave, Event::RecheckStarted { .. }) => {}
            (Effect::Enter | Effect::RunCommand | Effect::Leave, Event::Rechecked { phase, item, results, .. }) => {
                let is_meant = |passed: &Arc<Passed>| passed.visit.phase == *phase && passed.visit.index == *item;
                let Some(index) = self.trail.iter().position(is_meant) else {
                    return reject(format!("phase `{phase}` does not stand as passed"));
                };
                if results.iter().any(|result| !result.passed) {
                    self.reopen(index);
                }
            }
            (Effect::Check | Effect::Leave, Event::Found(found)) => self.take_findings(found),
            (Effect::Check, Event::Checked { failure: None, .. }) => {
                self.visit.is_doubted = false;
                self.stage = if self.phase().gate.is_some() { Stage::Showing } else { Stage::Leaving };
            }
            (Effect::Check, Event::Checked { failure: Some(failure), .. }) | (_, Event::TryFailed(failure)) => {
                self.fail(failure);
            }
            (Effect::Check | Effect::OpenGate | Effect::Leave, Event::StraysFound { paths, diff }) => {
                let then = Box::new(self.stage.clone());
                self.stage = Stage::Waiting(Wait::Strays { paths: paths.clone(), diff: diff.clone(), then });
            }
            // The checks ran again after an approval, and the gate would show the same bytes.
            (Effect::OpenGate, Event::GateOpened(shown))
                if self.visit.approval.as_ref().is_some_and(|approved| approved.digest == shown.digest) =>
            {
                self.stage = Stage::Leaving;
            }
            (Effect::OpenGate, Event::GateOpened(shown)) => {
                self.visit.approval = None;
                self.stage = Stage::Waiting(Wait::Gate(shown.clone()));
            }
            (Effect::Leave, Event::Left { phase, holds, .. }) if *phase == self.visit.phase => self.leave(holds),
            // Not between the checks and the phase's end, from where `extend` would go on without them.
            (
                Effect::Work | Effect::RunCommand | Effect::ReportCutCommand | Effect::Check,
                Event::Spent { limit, of },
            ) => {
                self.spend(*limit, *of, Retry::At(Box::new(self.stage.clone())));
            }
            (_, Event::Broke { reason }) => self.stage = Stage::Failed { reason: reason.clone(), retry: None },
            _ => return reject("the run is not waiting for an answer"),
        }
        Ok(())
    }

    fn take_answer(&mut self, wait: Wait, event: &Event) -> Result<(), Rejected> {
        match (wait, event) {
            (Wait::Gate(shown), Event::Approved { digest }) => {
                if *digest != shown.digest {
                    return reject(format!("the gate shows {}, not {digest}", shown.digest));
                }
                self.visit.approval = Some(shown);
                self.stage = if self.visit.is_doubted { Stage::Checking } else { Stage::Leaving };
            }
            (Wait::Gate(_), Event::Stale {}) => self.stage = Stage::Checking,
            (Wait::Gate(_), Event::Revised { comment }) => self.revise(comment)?,
            (Wait::Form(_) | Wait::CutCommand, Event::Worked { outputs, summary }) => self.take_work(outputs, summary),
            (Wait::CutCommand, Event::Confirmed {}) => self.stage = Stage::Working,
            (Wait::CutCommand | Wait::Strays { .. }, Event::TryFailed(failure)) => self.fail(failure),
            (Wait::Strays { then, .. }, Event::StraysAccepted { held, .. }) => {
                self.stage = *then;
                self.reopen_holder(held);
            }
            (Wait::Back { to, reason }, Event::Confirmed {}) => self.go_back(&to, &reason)?,
            (Wait::Back { .. }, Event::Revised { comment }) => {
                self.notes.push(Note::Declined { comment: comment.clone() });
                self.stage = Stage::Working;
            }
            _ => return reject("that does not answer the open question"),
        }
        Ok(())
    }

    fn resume(&mut self, crashed: bool, interactive: bool) {
        self.values.interactive = interactive;
        match &mut self.stage {
            Stage::Showing | Stage::Leaving if crashed => self.stage = Stage::Checking,
            Stage::Waiting(Wait::Strays { then, .. }) if crashed => **then = Stage::Checking,
            Stage::Waiting(Wait::Gate(_)) => self.visit.is_doubted |= crashed,
            _ => {}
        }
    }

    /// Checks that passed before a change say nothing about the tree after it.
    fn take_users_change(&mut self, held: &[String]) {
        if let Stage::Showing | Stage::Leaving | Stage::Waiting(Wait::Gate(_) | Wait::Strays { .. }) = self.stage {
            self.stage = Stage::Checking;
        }
        if !self.has_ended() {
            self.reopen_holder(held);
        }
    }

    /// Nobody can lift a freeze or keep an approval for other bytes: the phase that made it must pass again.
    fn reopen_holder(&mut self, changed: &[String]) {
        let holds_one = |hold: &Held| changed.iter().any(|path| hold.covers(path));
        if let Some(index) = self.trail.iter().position(|passed| passed.holds.iter().any(holds_one)) {
            self.notes.push(Note::UserChanged { paths: some_of(changed) });
            self.reopen(index);
        }
    }

    /// The comment goes to whoever can act on it: this phase's worker, its `on_fail`, or else the last model at work.
    fn revise(&mut self, comment: &str) -> Result<(), Rejected> {
        let (name, phase) = (self.visit.phase.clone(), self.phase());
        let mut earlier = self.trail.iter().rev().map(|passed| &passed.visit.phase);
        let other = match &phase.on_fail {
            _ if phase.has_agent() => None,
            Some(Target::Phase(other)) if *other != name => Some(other.clone()),
            _ if phase.work != Work::None => None,
            _ => match earlier.find(|earlier| self.workflow.phases[*earlier].has_agent()) {
                None => return reject(format!("phase `{name}` has no work to revise: change the files yourself")),
                found => found.cloned(),
            },
        };
        self.failures.retain(|(failed, _), _| *failed != name && Some(failed) != other.as_ref());
        self.notes.push(Note::Revised { phase: name, comment: comment.to_owned() });
        self.visit.is_completing = false;
        self.rounds = Default::default();
        self.retry(other.map_or(Retry::At(Box::new(Stage::Working)), Retry::Enter));
        Ok(())
    }

    fn go_back(&mut self, to: &str, reason: &str) -> Result<(), Rejected> {
        let mut earlier = self.earlier_phases();
        earlier
            .extend(self.diversions.values().flatten().map(|(phase, _)| phase.as_str()).filter(|_| self.is_diverted()));
        if !earlier.contains(&to) {
            return reject(format!("the run has not been through a phase `{to}`: {}", did_you_mean(to, earlier)));
        }
        self.give_back();
        if let Some(first) = self.trail.iter().position(|passed| passed.visit.phase == to) {
            self.remember_finished(first);
        }
        self.forget_finished(to);
        self.notes.push(Note::WentBack { reason: reason.to_owned() });
        self.enter(to);
        Ok(())
    }

    fn extend(&mut self) -> Result<(), Rejected> {
        let retry = match (&self.stage, self.diversions.get(&self.visit.phase)) {
            (Stage::Failed { retry: Some(retry), .. }, _) => retry.clone(),
            (_, Some(Some((spent_in, _)))) => Retry::Enter(spent_in.clone()),
            (_, Some(None)) => return reject("the run has returned to an earlier phase, which must pass again"),
            _ => return reject("no budget is spent"),
        };
        self.give_back();
        self.retry(retry);
        Ok(())
    }

    fn give_back(&mut self) {
        self.failures.clear();
        self.diversions.clear();
        self.rounds = Default::default();
        self.notes.retain(|note| !matches!(note, Note::Spent { .. }));
        for note in &mut self.notes {
            if let Note::Failed { phase, left, .. } = note {
                *left = self.workflow.attempts(&self.workflow.phases[phase.as_str()]);
            }
        }
    }

    fn complete(&mut self) -> Result<(), Rejected> {
        let name = &self.visit.phase;
        let has_more_items = self.visit.items.as_ref().is_some_and(|items| self.visit.index + 1 < items.len());
        if !self.phase().leads_to_done() || has_more_items {
            return reject(format!("phase `{name}` does not lead to `done`"));
        }
        match self.stage {
            Stage::Working if !self.phase().has_agent() => return reject(format!("phase `{name}` has work to do")),
            Stage::Working | Stage::Waiting(Wait::Form(_) | Wait::Back { .. }) => self.stage = Stage::Checking,
            Stage::Checking | Stage::Showing | Stage::Leaving | Stage::Waiting(Wait::Gate(_)) => {}
            _ => return reject(format!("phase `{name}` is not ready for its checks")),
        }
        self.visit.is_completing = true;
        Ok(())
    }
}
