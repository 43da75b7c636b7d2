//! When a run counts as red, and when as green.

use std::collections::BTreeSet;
use std::fmt;

use hwcode_core::some_of;
use hwcode_runners::{Found, Outcome, Report, TestId};
use serde::{Deserialize, Serialize};

use crate::holds_name;
use crate::trial::{HIDDEN_STEPS, Job, Trial};

/// What is to be proved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub command: String,
    /// The test files to run. With none, all are.
    #[serde(default)]
    pub only: Vec<String>,
    /// The tests that must go from red to green. With none, the command as a whole must.
    pub tests: Vec<String>,
    /// The tests that must pass both without the change and with it.
    #[serde(default)]
    pub kept: Vec<String>,
    /// The runner is known to report single tests, so a run that reports none has lost them.
    pub by_test: bool,
    /// Each name is a test's whole name. In what release 0.1.0 stored, it may be some words of one.
    #[serde(default)]
    pub has_whole_names: bool,
    /// The tests that failed before the work began, for people to read.
    pub already_failing: Vec<String>,
}

/// What is known of the starting state, without the change's tests.
#[derive(Debug, Clone, Default)]
pub struct Start {
    /// `None` if nothing has shown yet whether it compiles.
    pub(crate) was_built: Option<bool>,
    /// These may go on failing.
    pub(crate) failing: BTreeSet<TestId>,
    /// The whole suite is compared with it afterwards, so here the named tests alone decide.
    pub(crate) is_suite_compared: bool,
    /// No commit holds some of its files, and an earlier version stands in for each.
    pub(crate) is_approximate: bool,
}

impl Start {
    pub(crate) fn shown_by(baseline: &Trial) -> Self {
        let failing = baseline.report.with(Outcome::Failed).cloned().collect();
        Self { was_built: Some(baseline.was_built()), failing, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Proven,
    PassesEitherWay,
    StillFails,
    Inconclusive,
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Proven => "Proven",
            Self::PassesEitherWay => "Passes either way",
            Self::StillFails => "Still fails",
            Self::Inconclusive => "Inconclusive",
        })
    }
}

/// A conclusion short of proof.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shortfall {
    pub conclusion: Conclusion,
    /// The clause that explains it.
    pub why: String,
}

fn short(conclusion: Conclusion, why: impl Into<String>) -> Result<(), Shortfall> {
    Err(Shortfall { conclusion, why: why.into() })
}

pub(crate) fn names_of<'a>(tests: impl IntoIterator<Item = &'a TestId>) -> Vec<String> {
    tests.into_iter().map(TestId::to_string).collect()
}

impl Claim {
    pub fn of(command: String) -> Self {
        Self { command, has_whole_names: true, ..Self::default() }
    }

    pub(crate) fn job(&self) -> Job<'_> {
        Job { command: &self.command, only: &self.only }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        [self.tests.as_slice(), &self.kept].concat()
    }

    /// All the cases of the test that the claim calls `name`.
    pub(crate) fn cases<'r>(&self, report: &'r Report, name: &str) -> Vec<&'r TestId> {
        match report.find(name, &self.only) {
            Found::Test(cases) => cases,
            Found::Ambiguous(namesakes) => {
                let is_case = |id: &&TestId| namesakes.iter().any(|one| one.without_case() == id.without_case());
                report.tests.keys().filter(is_case).collect()
            }
            Found::Missing if self.has_whole_names => Vec::new(),
            Found::Missing => report.tests.keys().filter(|id| holds_name(&id.to_string(), name)).collect(),
        }
    }

    /// The worst among the test's cases.
    pub(crate) fn outcome(&self, trial: &Trial, name: &str) -> Option<Outcome> {
        let cases = self.cases(&trial.report, name);
        trial.report.worst(&cases)
    }

    /// Those of `names` that have this outcome, as a list for a sentence.
    fn with(&self, trial: &Trial, names: &[String], outcome: Option<Outcome>) -> Option<String> {
        let names: Vec<String> = names.iter().filter(|name| self.outcome(trial, name) == outcome).cloned().collect();
        (!names.is_empty()).then(|| some_of(&names))
    }

    pub(crate) fn is_red(&self, before: &Trial, start: &Start) -> Result<(), Shortfall> {
        use Conclusion::{Inconclusive, PassesEitherWay};
        if let Some(why) = &before.void {
            return short(Inconclusive, format!("without the change, {why}"));
        }
        if !before.was_built() && start.was_built == Some(false) {
            return short(Inconclusive, "the project did not compile before either, so a compile error shows nothing");
        }
        if self.tests.is_empty() || !before.reports_tests() {
            return if before.passed { short(PassesEitherWay, "the check passes without the change") } else { Ok(()) };
        }
        if let Some(names) = self.with(before, &self.tests, Some(Outcome::Passed)) {
            return short(PassesEitherWay, format!("these pass without the change: {names}"));
        }
        if let Some(names) = self.with(before, &self.names(), Some(Outcome::Skipped)) {
            return short(Inconclusive, format!("these are skipped without the change: {names}"));
        }
        if let Some(names) = self.with(before, &self.kept, Some(Outcome::Failed)).filter(|_| !start.is_approximate) {
            return short(Inconclusive, format!("these are to keep behaviour, and fail without the change: {names}"));
        }
        // A file that does not load, or a crash in one test, keeps other tests from running.
        let has_crashed = !before.report.doubts.is_empty() && before.has(Outcome::Failed);
        let unreported = [None, Some(Outcome::Unknown)].into_iter().find_map(|it| self.with(before, &self.names(), it));
        match unreported.filter(|_| !before.has_build_error() && !has_crashed) {
            Some(names) => short(Inconclusive, format!("without the change, the runner reports no test named {names}")),
            None => Ok(()),
        }
    }

    /// Whether these tests pass, whatever the others do.
    pub(crate) fn passes(&self, names: &[String], after: &Trial) -> Result<(), Shortfall> {
        use Conclusion::{Inconclusive, StillFails};
        if let Some(why) = &after.void {
            return short(Inconclusive, format!("with the change, {why}"));
        }
        if after.setup_failed {
            return short(Inconclusive, "with the change, the setup command failed");
        }
        let is_judged_by_test = after.reports_tests() || self.by_test && after.passed;
        if names.is_empty() || !is_judged_by_test {
            return if after.passed { Ok(()) } else { short(StillFails, "the check fails with the change") };
        }
        let faults = [
            (Some(Outcome::Failed), "fail"),
            (Some(Outcome::Skipped), "are skipped"),
            (Some(Outcome::Unknown), "did not finish"),
            (None, "did not run"),
        ];
        let fault = |(it, verb)| Some(format!("these {verb} with the change: {}", self.with(after, names, it)?));
        faults.into_iter().find_map(fault).map_or(Ok(()), |why| short(StillFails, why))
    }

    pub(crate) fn is_green(&self, before: &Trial, after: &Trial, start: &Start) -> Result<(), Shortfall> {
        use Conclusion::{Inconclusive, StillFails};
        let is_new = |id: &&TestId| !start.failing.contains(id);
        let failing = names_of(after.report.with(Outcome::Failed).filter(is_new));
        let others_fail = || {
            let mut failed = after.report.with(Outcome::Failed);
            let are_old = failed.all(|id| before.report.outcome(id) == Some(Outcome::Failed));
            let remark = if are_old { " (they fail without it too)" } else { "" };
            short(StillFails, format!("these fail with the change: {}{remark}", some_of(&failing)))
        };
        let doubt = after.report.doubts.first().filter(|_| after.void.is_none());
        match doubt {
            _ if self.tests.is_empty() && !failing.is_empty() => return others_fail(),
            Some(doubt) if failing.is_empty() => return short(Inconclusive, format!("with the change, {doubt}")),
            Some(_) => return others_fail(),
            None => self.passes(&self.names(), after)?,
        }
        if !start.is_suite_compared && !failing.is_empty() {
            return others_fail();
        }
        if !start.is_suite_compared && !after.passed && !after.has(Outcome::Failed) {
            return short(StillFails, "its tests pass with the change, but the check fails");
        }
        if !start.is_suite_compared && after.may_hide_steps {
            return short(Inconclusive, format!("with the change, {HIDDEN_STEPS}"));
        }
        let tests_now: BTreeSet<TestId> = after.report.tests.keys().map(TestId::without_case).collect();
        let is_lost = |id: &&TestId| match after.report.outcome(id) {
            None => !tests_now.contains(&id.without_case()),
            Some(outcome) => outcome == Outcome::Skipped,
        };
        // With no test named, nothing else compares the suite. Gradle takes a test that ends its process for skipped.
        let stopped = names_of(before.report.with(Outcome::Passed).filter(is_lost));
        if self.tests.is_empty() && !stopped.is_empty() {
            return short(Inconclusive, format!("these passed, and are now skipped or gone: {}", some_of(&stopped)));
        }
        match names_of(before.report.with(Outcome::Failed).filter(is_new).filter(is_lost)) {
            lost if lost.is_empty() => Ok(()),
            lost => short(Inconclusive, format!("these failed, and are now skipped or gone: {}", some_of(&lost))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::*;
    use super::*;

    fn claim(tests: &[&str]) -> Claim {
        let tests = tests.iter().map(|name| (*name).to_owned()).collect();
        Claim { tests, by_test: true, ..Claim::of(String::new()) }
    }

    fn conclude(claim: &Claim, before: (i32, &str), after: (i32, &str)) -> Conclusion {
        let start = Start::shown_by(&Trial::from_tap(1, "not ok 1 old"));
        let (before, after) = (Trial::from_tap(before.0, before.1), Trial::from_tap(after.0, after.1));
        let judged = claim.is_green(&before, &after, &start).and_then(|()| claim.is_red(&before, &start));
        judged.map_or_else(|shortfall| shortfall.conclusion, |()| Proven)
    }

    #[test]
    fn the_same_named_tests_must_go_from_red_to_green() {
        let (both, red) = (claim(&["a", "b"]), (1, "not ok 1 a\nnot ok 2 b"));
        assert_eq!(conclude(&both, red, (0, "ok 1 a\nok 2 b")), Proven);
        assert_eq!(conclude(&both, (1, "ok 1 a\nnot ok 2 b"), (0, "ok 1 a\nok 2 b")), PassesEitherWay);
        for cheat in ["ok 1 a\nok 2 b # SKIP", "ok 1 a", ""] {
            assert_eq!(conclude(&both, red, (0, cheat)), StillFails, "{cheat}");
            assert_eq!(conclude(&claim(&[]), red, (0, cheat)), Inconclusive, "{cheat}");
        }
    }

    #[test]
    fn a_flip_is_no_proof_if_another_test_no_longer_runs() {
        for after in ["ok 1 a", "ok 1 a\nok 2 b # SKIP"] {
            assert_eq!(conclude(&claim(&[]), (1, "not ok 1 a\nok 2 b"), (0, after)), Inconclusive, "{after}");
        }
    }

    #[test]
    fn only_a_test_that_already_failed_may_go_on_failing() {
        let (one, red) = (claim(&["a"]), (1, "not ok 1 a\nnot ok 2 old"));
        assert_eq!(conclude(&one, red, (1, "ok 1 a\nnot ok 2 old")), Proven);
        assert_eq!(conclude(&one, red, (1, "ok 1 a\nnot ok 2 old\nnot ok 3 new")), StillFails);
        assert_eq!(conclude(&one, red, (1, "ok 1 a\nok 2 old\nSegmentation fault")), StillFails);
    }

    #[test]
    fn a_test_does_not_borrow_the_result_of_one_with_a_longer_name() {
        let before = (1, "ok 1 adds prices\nnot ok 2 adds prices of two");
        let after = (0, "ok 1 adds prices\nok 2 adds prices of two");
        assert_eq!(conclude(&claim(&["adds prices"]), before, after), PassesEitherWay);
    }

    #[test]
    fn a_kept_test_passes_on_both_sides() {
        let keeps = Claim { kept: vec!["b".into()], ..claim(&["a"]) };
        assert_eq!(conclude(&keeps, (1, "not ok 1 a\nok 2 b"), (0, "ok 1 a\nok 2 b")), Proven);
        assert_eq!(conclude(&keeps, (1, "not ok 1 a\nnot ok 2 b"), (0, "ok 1 a\nok 2 b")), Inconclusive);
        assert_eq!(conclude(&keeps, (1, "not ok 1 a\nok 2 b"), (1, "ok 1 a\nnot ok 2 b")), StillFails);
    }

    #[test]
    fn a_run_that_ends_before_its_plan_is_no_pass() {
        assert_eq!(conclude(&claim(&["a"]), (1, "1..2\nnot ok 1 a\nok 2 b"), (0, "1..2\nok 1 a")), Inconclusive);
    }

    #[test]
    fn a_failed_build_is_red_only_if_the_start_compiled() {
        let broken = Trial { setup_failed: true, ..Trial::from_tap(213, "") };
        let start = |was_built| Start { was_built: Some(was_built), ..Start::default() };
        assert_eq!(claim(&["a"]).is_red(&broken, &start(true)), Ok(()));
        assert_eq!(claim(&["a"]).is_red(&broken, &start(false)).unwrap_err().conclusion, Inconclusive);
        let other = Trial::from_tap(1, "not ok 1 other");
        assert_eq!(claim(&["a"]).is_red(&other, &start(true)).unwrap_err().conclusion, Inconclusive);
    }
}
