//! A passed check holds for the tree that it saw.
//!
//! A property `{ check: C, before: B }` says that `B` relies on `C`. If the tree has changed since `C` passed, `C` runs
//! again before `B` does anything. A failure returns the run to the phase of `C`.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Drive, Halt};
use crate::analysis::may_have;
use crate::definition::{Check, Claim, Earlier, Later, Property, Test};
use crate::machine::{Event, Stage, Visit};

/// A change could touch a million files, and the event only names some for a person.
const MOST_NAMED: usize = 100;

/// What is about to rely on checks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    /// The present phase.
    Phase,
    Done,
}

/// The checks that are relied on, of one phase that was passed.
struct Relied {
    phase: String,
    /// What the property calls them.
    label: String,
    checks: Vec<Check>,
}

impl Drive<'_> {
    /// Whether the present phase may start. If not, the run has returned to an earlier one.
    pub(super) async fn recheck_before_phase(&mut self) -> Result<bool, Halt> {
        match self.state().has_no_items() {
            true => self.recheck_before_done().await,
            false => self.recheck(Next::Phase).await,
        }
    }

    /// The same where leaving the present phase would end the run.
    pub(super) async fn recheck_before_done(&mut self) -> Result<bool, Halt> {
        let state = self.state();
        if state.phase().leads_to_done() && state.after_leaving() == Stage::Done {
            return self.recheck(Next::Done).await;
        }
        Ok(true)
    }

    async fn recheck(&mut self, next: Next) -> Result<bool, Halt> {
        for Relied { phase, label, checks } in self.relied_on(next) {
            let mut paths = self.changed_since_checks(&phase, &label, next).await?;
            if paths.is_empty() {
                continue;
            }
            paths.truncate(MOST_NAMED);
            let visits = self.state().trail.iter().map(|passed| &passed.visit);
            let visits: Vec<Visit> = visits.filter(|visit| visit.phase == phase).cloned().collect();
            let mut seen = BTreeSet::new();
            for visit in visits.iter().rev() {
                let run = self.run().seen_from(visit);
                // Items whose checks come to the same commands need them only once.
                let described = checks.iter().map(|check| run.describe_check(check, &self.services.registry));
                if !seen.insert(described.collect::<Vec<_>>()) {
                    continue;
                }
                let rights = self.rights_in(run.state())?;
                self.agent.set_rights(rights).await;
                let policy = self.agent.workflow_policy();
                self.record(Event::RecheckStarted { phase: phase.clone(), paths: paths.clone() })?;
                let round = self.run_round(&checks, &policy, Some(&run)).await?;
                let passed = round.results.iter().all(|result| result.passed);
                let tree = self.tree().await?;
                self.record(Event::Rechecked {
                    phase: phase.clone(),
                    item: visit.index,
                    label: label.clone(),
                    results: round.results,
                    created: round.created,
                    tree,
                })?;
                if !passed {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn relied_on(&self, next: Next) -> Vec<Relied> {
        let workflow = &self.state().workflow;
        let relied = |property: &Property| {
            let Claim::Before(Earlier::Check(label), later) = &property.claim else { return None };
            let phase = self.last_to_pass(label, next)?;
            let checks = workflow.phases[phase].checks_called(phase, label);
            let checks: Vec<Check> = checks.filter(|check| self.can_lapse(check, phase)).cloned().collect();
            let is_relied_on = !checks.is_empty() && self.relies(next, property, later);
            is_relied_on.then(|| Relied { phase: phase.to_owned(), label: label.clone(), checks })
        };
        workflow.properties.iter().filter_map(relied).collect()
    }

    fn relies(&self, next: Next, property: &Property, later: &Later) -> bool {
        let state = self.state();
        let name = &state.visit.phase;
        match (next, later) {
            (Next::Done, Later::Phases(names)) => names.iter().any(|later| later == "done"),
            (Next::Done, Later::Power(_)) => false,
            (Next::Phase, Later::Phases(names)) => names.contains(name),
            (Next::Phase, Later::Power(power)) => {
                property.among.as_ref().is_none_or(|among| among.contains(name))
                    && may_have(state.phase(), power, &self.services.registry)
            }
        }
    }

    /// The latest phase on the trail that has this check. `None` if the phase that is ending has just run it.
    fn last_to_pass(&self, label: &str, next: Next) -> Option<&str> {
        let state = self.state();
        let has_it = |name: &&str| state.workflow.phases[*name].checks_called(name, label).next().is_some();
        if next == Next::Done && !state.has_no_items() && has_it(&state.visit.phase.as_str()) {
            return None;
        }
        state.trail.iter().rev().map(|passed| passed.visit.phase.as_str()).find(has_it)
    }

    fn can_lapse(&self, check: &Check, phase: &str) -> bool {
        match check.test {
            Test::MustPass(_) | Test::Exists(_) => true,
            Test::Named { .. } => self.services.registry.about(check).judges_tree,
            // It speaks of the tree before the fix, and any phase that may write could be the fix.
            Test::MustFail(_) => {
                let phases = &self.state().workflow.phases;
                let mut entered = self.run().watch.checked.get(phase).into_iter().flat_map(|checked| &checked.entered);
                entered.all(|name| phases[name].allow.write.is_empty())
            }
        }
    }

    async fn changed_since_checks(&mut self, phase: &str, label: &str, next: Next) -> Result<Vec<String>, Halt> {
        let Some(checked) = self.run().watch.checked.get(phase).cloned() else { return Ok(Vec::new()) };
        let tree = self.tree().await?;
        let mut paths = self.changed_names(checked.rechecked.get(label).or(checked.tree.as_ref()), &tree)?;
        paths.retain(|path| !self.run().watch.by_checks.contains(path));
        // A phase that takes up its work again does not wait for a check of what it has done so far.
        let state = self.state();
        let has_begun = checked.entered.contains(&state.visit.phase);
        if next == Next::Phase && has_begun && (state.phase().has_agent() || state.visit.index > 0) {
            let own = self.rights()?.scope.write;
            paths.retain(|path| !own.matches(Path::new(path)));
        }
        Ok(paths)
    }
}
