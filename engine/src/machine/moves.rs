//! How a run moves between phases: forward, back after a failure, and aside when a budget is spent.

use std::sync::Arc;

use hwcode_core::excerpt;
use serde_json::{Map, Value};

use super::state::Finished;
use super::{Digests, Failure, Found, Held, HoldKind, Limit, Note, Passed, Retry, Stage, State, Visit};
use crate::definition::{Each, Kind, Target};
use crate::template;

/// A loop that never fails and uses no model would meet no budget at all.
const MOST_ROUNDS: u32 = 200;
const MOST_ITEMS: usize = 1_000;

impl State {
    /// Voids the phase's approval and freeze, and those made since.
    pub(super) fn enter(&mut self, name: &str) {
        if let Some(first) = self.trail.iter().position(|passed| passed.visit.phase == name) {
            self.cut_trail(first);
        }
        self.values.item = None;
        self.visit = Visit { phase: name.to_owned(), ..Visit::default() };
        let rounds = Arc::make_mut(&mut self.rounds).entry(name.to_owned()).or_default();
        *rounds += 1;
        if *rounds > MOST_ROUNDS {
            let reason = format!("phase `{name}` was entered {MOST_ROUNDS} times with no word from a person");
            self.stage = Stage::Failed { reason, retry: Some(Retry::Enter(name.to_owned())) };
            return;
        }
        match self.items() {
            Ok(items) => {
                self.start_item(Visit { phase: name.to_owned(), items, ..Visit::default() });
                if self.visit.items.is_some() {
                    self.publish_outputs();
                }
            }
            Err(why) => self.give_up(format!("`each` of phase `{name}` has no list: {why}")),
        }
    }

    fn cut_trail(&mut self, length: usize) {
        self.trail.truncate(length);
        for origin in self.diversions.values_mut() {
            origin.take_if(|(_, before)| *before > length);
        }
    }

    fn items(&self) -> Result<Option<Arc<[Value]>>, String> {
        let items = match &self.phase().each {
            None => return Ok(None),
            Some(Each::Items(items)) => items.clone(),
            Some(Each::Expression(list)) => match template::evaluate(list, &self.values)? {
                Value::Array(items) => items,
                other => return Err(format!("`{list}` is {}", excerpt(&other.to_string(), 80))),
            },
        };
        if items.len() > MOST_ITEMS {
            return Err(format!("it has {} items, and the most is {MOST_ITEMS}", items.len()));
        }
        Ok(Some(items.into()))
    }

    fn start_visit(&mut self, visit: Visit, to_checks: bool) {
        self.values.item = visit.items.as_ref().and_then(|items| items.get(visit.index)).cloned();
        self.visit = visit;
        self.stage = Stage::Entering { to_checks };
    }

    /// An item that was finished before the run went back goes straight to its checks.
    fn start_item(&mut self, visit: Visit) {
        let Some(earlier) = self.take_finished(&visit) else { return self.start_visit(visit, false) };
        self.start_visit(Visit { outputs: earlier.visit.outputs.clone(), ..visit }, true);
        self.publish_outputs();
    }

    fn take_finished(&mut self, visit: &Visit) -> Option<Arc<Passed>> {
        let items = visit.items.as_ref()?;
        let is_same = |finished: &Finished| {
            let earlier = &finished.passed.visit;
            let item = earlier.items.as_ref().and_then(|items| items.get(earlier.index));
            earlier.phase == visit.phase && item == items.get(visit.index)
        };
        let position = self.finished.iter().position(is_same)?;
        let Finished { passed, documents } = Arc::make_mut(&mut self.finished).remove(position);
        // No check can tell whether the work still follows an amended document, so the model gets one turn for that.
        let is_last = visit.index + 1 == items.len();
        (!is_last || *documents == self.approved_documents()).then_some(passed)
    }

    /// Call this before the trail is cut at `index`.
    pub(super) fn remember_finished(&mut self, index: usize) {
        let documents = Arc::new(self.approved_documents());
        let is_kept = |passed: &&Arc<Passed>| {
            let phase = &self.workflow.phases[&passed.visit.phase];
            phase.keeps_finished && phase.has_agent()
        };
        let kept = self.trail[index..].iter().filter(is_kept);
        let kept: Vec<_> =
            kept.map(|passed| Finished { passed: passed.clone(), documents: documents.clone() }).collect();
        Arc::make_mut(&mut self.finished).extend(kept);
    }

    pub(super) fn forget_finished(&mut self, phase: &str) {
        if !self.finished.is_empty() {
            Arc::make_mut(&mut self.finished).retain(|finished| finished.passed.visit.phase != phase);
        }
    }

    pub(crate) fn approved_documents(&self) -> Digests {
        let approved = self.holds().filter(|(_, held)| held.kind == HoldKind::Approved);
        approved.flat_map(|(_, held)| held.files.clone()).collect()
    }

    /// Returns to the checks and gate of a phase that was passed.
    pub(super) fn reopen(&mut self, index: usize) {
        let visit = Visit { approval: None, is_briefed: false, ..self.trail[index].visit.clone() };
        self.remember_finished(index + 1);
        self.cut_trail(index);
        self.start_visit(visit, true);
        self.publish_outputs();
    }

    pub(super) fn take_work(&mut self, outputs: &Map<String, Value>, summary: &str) {
        self.visit.outputs.clone_from(outputs);
        if self.phase().has_agent() {
            self.visit.outputs.entry("summary").or_insert_with(|| summary.into());
        }
        self.publish_outputs();
        self.stage = Stage::Checking;
    }

    pub(super) fn take_findings(&mut self, found: &Found) {
        self.visit.found.values.extend(found.values.clone());
        self.visit.found.kept.extend(found.kept.clone());
        self.visit.found.remarks.extend(found.remarks.clone());
        self.publish_outputs();
    }

    /// Sets `phases.NAME`. With `each`, every key is the list of what the items gave.
    fn publish_outputs(&mut self) {
        let (name, phase) = (&self.visit.phase, self.phase());
        let gather = |key: &str| {
            let visits = self.trail.iter().map(|passed| &passed.visit).filter(|visit| visit.phase == *name);
            let values = visits.chain([&self.visit]).filter_map(|visit| visit.outputs.get(key));
            match phase.outputs.get(key).map(|field| field.kind) {
                Some(Kind::Globs) => values.filter_map(Value::as_array).flatten().cloned().collect(),
                _ => values.cloned().collect(),
            }
        };
        let mut outputs = match self.visit.items {
            None => self.visit.outputs.clone(),
            Some(_) => phase.keys().map(|key| (key.to_owned(), gather(key))).collect(),
        };
        outputs.extend(self.visit.found.values.clone());
        Arc::make_mut(&mut self.values.phases).insert(name.clone(), outputs);
    }

    pub(super) fn leave(&mut self, holds: &[Held]) {
        let Visit { phase, items, index, is_completing, .. } = self.visit.clone();
        self.notes.retain(|note| !matches!(note, Note::Failed { phase: failed, .. } if *failed == phase));
        let visit = Visit { is_completing: false, ..self.visit.clone() };
        self.trail.push(Arc::new(Passed { visit, holds: holds.to_vec() }));
        if is_completing {
            self.stage = Stage::Done;
        } else if items.as_ref().is_some_and(|items| index + 1 < items.len()) {
            self.start_item(Visit { phase, items, index: index + 1, ..Visit::default() });
        } else {
            self.forget_finished(&phase);
            self.follow_next();
        }
    }

    /// Where the run would stand if the present phase or item ended now.
    pub(crate) fn after_leaving(&self) -> Stage {
        let mut next = self.clone();
        next.leave(&[]);
        next.stage
    }

    pub(super) fn follow_next(&mut self) {
        let (workflow, name) = (self.workflow.clone(), self.visit.phase.clone());
        for route in &workflow.phases[&name].next {
            let holds = route.condition.as_ref().map_or(Ok(true), |condition| template::holds(condition, &self.values));
            match (holds, &route.to) {
                (Ok(false), _) => continue,
                (Ok(true), Target::Phase(next)) => self.enter(next),
                (Ok(true), Target::Done) => self.stage = Stage::Done,
                (Ok(true), Target::Failed) => self.give_up(match self.diversions.get(&name) {
                    Some(Some((spent_in, _))) => format!("the budget of phase `{spent_in}` was spent"),
                    _ => format!("phase `{name}` leads to `failed`"),
                }),
                (Err(why), _) => self.give_up(format!("`next` of phase `{name}` cannot be decided: {why}")),
            }
            return;
        }
    }

    pub(super) fn fail(&mut self, failure: &Failure) {
        let (workflow, name) = (self.workflow.clone(), self.visit.phase.clone());
        let phase = &workflow.phases[&name];
        (self.visit.approval, self.visit.is_completing) = (None, false);
        self.failures.entry((name.clone(), self.visit.index)).or_default().push(failure.approach.clone());
        let (attempts, approaches) = self.failures();
        let left = workflow.attempts(phase).saturating_sub(attempts);
        self.notes.push(Note::Failed { phase: name.clone(), reason: failure.reason.clone(), left });

        let again = Retry::At(Box::new(Stage::Working));
        let retry = match failure.on_fail.as_ref().or(phase.on_fail.as_ref()) {
            Some(Target::Phase(other)) if *other != name => Retry::Enter(other.clone()),
            Some(Target::Phase(_)) => again,
            None if phase.has_agent() => again,
            _ => {
                self.stage = Stage::Failed { reason: format!("phase `{name}` failed"), retry: Some(again) };
                return;
            }
        };
        match workflow.approaches(phase) {
            _ if left == 0 => self.spend(Limit::Attempts, workflow.attempts(phase), retry),
            Some(most) if approaches >= most => self.spend(Limit::Approaches, most, retry),
            _ => self.retry(retry),
        }
    }

    pub(super) fn retry(&mut self, retry: Retry) {
        match retry {
            Retry::At(stage) => self.stage = *stage,
            Retry::Enter(name) => self.rework(&name),
        }
    }

    /// Sends work back to a phase: to its start, or with `again: last` to its last item.
    fn rework(&mut self, name: &str) {
        self.forget_finished(name);
        let last = self.trail.iter().rposition(|passed| passed.visit.phase == name);
        let Some(last) = last.filter(|_| self.workflow.phases[name].again_last) else { return self.enter(name) };
        let Visit { phase, items, index, .. } = self.trail[last].visit.clone();
        // The fault may turn out to lie further back, as in a test. The item was finished all the same.
        self.remember_finished(last);
        self.cut_trail(last);
        self.start_visit(Visit { phase, items, index, ..Visit::default() }, false);
        self.publish_outputs();
    }

    pub(super) fn spend(&mut self, limit: Limit, of: u64, retry: Retry) {
        let name = self.visit.phase.clone();
        let reason = format!("the budget of {} was spent in phase `{name}`", limit.amount(of));
        match self.phase().budget.spent.as_ref().or(self.workflow.budget.spent.as_ref()).cloned() {
            Some(Target::Phase(aside)) if !self.diversions.contains_key(&aside) => {
                let before = self.trail.iter().take_while(|passed| passed.visit.phase != name).count();
                self.diversions.insert(aside.clone(), Some((name, before)));
                self.notes.push(Note::Spent { reason });
                self.enter(&aside);
            }
            Some(Target::Done) => self.stage = Stage::Done,
            _ => self.stage = Stage::Failed { reason, retry: Some(retry) },
        }
    }

    fn give_up(&mut self, reason: String) {
        self.stage = Stage::Failed { reason, retry: None };
    }
}
