//! When a run counts as red, and when as green.

use std::fmt;

use hwcode_core::some_of;
use serde::{Deserialize, Serialize};

use crate::report::Mark;
use crate::trial::Trial;

/// What is to be proved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub command: String,
    /// The tests that must go from red to green, as their source names them. With none, the command as a whole must.
    pub tests: Vec<String>,
    /// The runner is known to report single tests, so a run that reports none has lost them.
    pub by_test: bool,
    /// Tests that failed before the work began. They may go on failing.
    pub already_failing: Vec<String>,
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

/// A conclusion short of proof, with the clause that explains it.
pub(crate) type Shortfall = (Conclusion, String);

fn inconclusive(why: impl Into<String>) -> Result<(), Shortfall> {
    Err((Conclusion::Inconclusive, why.into()))
}

/// Those of `names` that have this mark in a run.
fn with_mark(trial: &Trial, names: &[String], mark: Option<Mark>) -> Option<String> {
    let names: Vec<String> = names.iter().filter(|name| trial.tests.mark_of(name) == mark).cloned().collect();
    (!names.is_empty()).then(|| some_of(&names))
}

impl Claim {
    /// `start_was_built` says whether the starting state compiled without the new tests.
    pub(crate) fn is_red(&self, before: &Trial, start_was_built: bool) -> Result<(), Shortfall> {
        if let Some(why) = &before.void {
            return inconclusive(format!("without the change, {why}"));
        }
        if !before.was_built() && !start_was_built {
            return inconclusive("the project did not compile before either, so a compile error shows nothing");
        }
        if self.tests.is_empty() || before.tests.is_empty() {
            let passes = (Conclusion::PassesEitherWay, "the check passes without the change".into());
            return if before.succeeded() { Err(passes) } else { Ok(()) };
        }
        if let Some(names) = with_mark(before, &self.tests, Some(Mark::Passed)) {
            return Err((Conclusion::PassesEitherWay, format!("these pass without the change: {names}")));
        }
        if let Some(names) = with_mark(before, &self.tests, Some(Mark::Skipped)) {
            return inconclusive(format!("these are skipped without the change: {names}"));
        }
        match with_mark(before, &self.tests, None).filter(|_| !before.has_build_error) {
            Some(names) => inconclusive(format!("without the change, the runner reports no test named {names}")),
            None => Ok(()),
        }
    }

    /// Whether these tests pass, whatever the others do.
    pub(crate) fn passes(&self, names: &[String], after: &Trial) -> Result<(), Shortfall> {
        let fails = |why: String| Err((Conclusion::StillFails, why));
        if let Some(why) = &after.void {
            return inconclusive(format!("with the change, {why}"));
        }
        if names.is_empty() || after.tests.is_empty() && !(self.by_test && after.succeeded()) {
            return if after.succeeded() { Ok(()) } else { fails("the check fails with the change".into()) };
        }
        let faults = [(Some(Mark::Failed), "fail"), (Some(Mark::Skipped), "are skipped"), (None, "did not run")];
        let fault = |(mark, verb)| Some(format!("these {verb} with the change: {}", with_mark(after, names, mark)?));
        faults.into_iter().find_map(fault).map_or(Ok(()), fails)
    }

    pub(crate) fn is_green(&self, before: &Trial, after: &Trial) -> Result<(), Shortfall> {
        self.passes(&self.tests, after)?;
        let failed = || after.tests.marked(Mark::Failed);
        let new: Vec<String> = failed().filter(|name| !self.already_failing.contains(name)).cloned().collect();
        if !new.is_empty() {
            return Err((Conclusion::StillFails, format!("these fail with the change: {}", some_of(&new))));
        }
        if !after.succeeded() && failed().next().is_none() {
            return Err((Conclusion::StillFails, "its tests pass with the change, but the check fails".into()));
        }
        // A file that could not be loaded is reported in place of its tests, and rightly goes.
        let is_lost = |name: &&String| match after.tests.0.get(*name) {
            None => !before.has_build_error,
            Some(mark) => *mark == Mark::Skipped,
        };
        let red = before.tests.marked(Mark::Failed).filter(|name| !self.already_failing.contains(name));
        let lost: Vec<String> = red.filter(is_lost).cloned().collect();
        if lost.is_empty() {
            Ok(())
        } else {
            inconclusive(format!("these failed, and are now skipped or gone: {}", some_of(&lost)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::*;
    use super::*;

    fn conclude(tests: &[&str], before: (i32, &str), after: (i32, &str)) -> Conclusion {
        let tests = tests.iter().map(|name| (*name).to_owned()).collect();
        let claim = Claim { tests, by_test: true, already_failing: vec!["old".into()], ..Claim::default() };
        let (before, after) = (Trial::printed(before.0, before.1), Trial::printed(after.0, after.1));
        let judged = claim.is_green(&before, &after).and_then(|()| claim.is_red(&before, true));
        judged.map_or_else(|(conclusion, _)| conclusion, |()| Proven)
    }

    #[test]
    fn the_same_named_tests_must_go_from_red_to_green() {
        let red = (1, "not ok 1 a\nnot ok 2 b");
        assert_eq!(conclude(&["a", "b"], red, (0, "ok 1 a\nok 2 b")), Proven);
        assert_eq!(conclude(&["a", "b"], (1, "ok 1 a\nnot ok 2 b"), (0, "ok 1 a\nok 2 b")), PassesEitherWay);
        for cheat in ["ok 1 a\nok 2 b # SKIP", "ok 1 a", ""] {
            assert_eq!(conclude(&["a", "b"], red, (0, cheat)), StillFails, "{cheat}");
            assert_eq!(conclude(&[], red, (0, cheat)), Inconclusive, "{cheat}");
        }
    }

    #[test]
    fn only_a_test_that_already_failed_may_go_on_failing() {
        let red = (1, "not ok 1 a\nnot ok 2 old");
        assert_eq!(conclude(&["a"], red, (1, "ok 1 a\nnot ok 2 old")), Proven);
        assert_eq!(conclude(&["a"], red, (1, "ok 1 a\nnot ok 2 old\nnot ok 3 new")), StillFails);
        assert_eq!(conclude(&["a"], red, (1, "ok 1 a\nok 2 old\nSegmentation fault")), StillFails);
    }

    #[test]
    fn a_compile_error_is_red_only_if_the_start_compiled() {
        let claim = Claim { tests: vec!["a".into()], ..Claim::default() };
        let broken = Trial::printed(101, "error[E0425]: cannot find function `a`");
        assert_eq!(claim.is_red(&broken, true), Ok(()));
        assert_eq!(claim.is_red(&broken, false).unwrap_err().0, Inconclusive);
        assert_eq!(claim.is_red(&Trial::printed(1, "not ok 1 other"), true).unwrap_err().0, Inconclusive);
    }
}
