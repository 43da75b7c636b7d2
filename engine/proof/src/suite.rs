//! The whole suite: its baseline on the starting state, and what a change has broken since.

use std::collections::{BTreeMap, BTreeSet};

use hwcode_core::{Fault, some_of};
use hwcode_runners::{Outcome, TestId};
use hwcode_sandbox::Globs;
use serde::{Deserialize, Serialize};

use crate::judge::names_of;
use crate::trial::{HIDDEN_STEPS, Job, Trial};
use crate::{Bench, State};

/// A test counts as broken only if it fails this often in a row.
const TRIES: usize = 3;

/// The whole suite, at the start and at the end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Suite {
    pub command: String,
    pub baseline: String,
    pub after: String,
    /// Tests that failed, and passed when they were run again.
    pub flaky: Vec<String>,
    /// Tests that were removed on purpose.
    pub retired: Vec<String>,
    /// Tests and files that failed at the start, and still do.
    #[serde(default)]
    pub excused: Vec<String>,
    /// False if the suite was red at the start and does not report single tests.
    pub is_compared: bool,
}

impl Suite {
    pub fn summary(&self) -> String {
        format!("Whole suite: {} (at the start: {}).", self.after, self.baseline)
    }

    /// What a reader should not take for granted.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if !self.is_compared {
            caveats.push("The suite failed at the start too, so it cannot show whether anything broke.".into());
        }
        let lists = [
            (&self.excused, "Failed at the start too, and so excused"),
            (&self.flaky, "Flaky"),
            (&self.retired, "Removed on purpose"),
        ];
        for (names, what) in lists.into_iter().filter(|(names, _)| !names.is_empty()) {
            caveats.push(format!("{what}: {}.", in_full(names)));
        }
        caveats
    }
}

/// More names than `some_of` gives, since a reviewer must be able to find each.
pub(crate) fn in_full(names: &[String]) -> String {
    const MOST: usize = 50;
    match names.len().checked_sub(MOST) {
        Some(more @ 1..) => format!("{} and {more} more", names[..MOST].join(", ")),
        _ => names.join(", "),
    }
}

/// The failed tests of a run, and its files that did not load.
pub(crate) fn failures_of(trial: &Trial) -> Vec<String> {
    let unloaded: BTreeSet<String> = trial.report.load_errors.iter().filter_map(|error| error.file.clone()).collect();
    names_of(trial.report.with(Outcome::Failed)).into_iter().chain(unloaded).collect()
}

/// Whether no file of the state lies in the test paths.
pub(crate) fn has_no_tests(bench: &Bench, state: &State, test_paths: &Globs) -> Result<bool, Fault> {
    Ok(!test_paths.is_empty() && !state.paths(&bench.store)?.iter().any(|path| test_paths.matches(path)))
}

/// A test is excused as already red only if it fails twice.
pub(crate) async fn baseline(bench: &Bench, start: &State, command: &str, test_paths: &Globs) -> Result<Trial, Fault> {
    let mut trial = bench.try_once(start, Job::whole(command)).await?;
    if has_no_tests(bench, start, test_paths)? && !trial.reports_tests() {
        // A runner that finds nothing to load has found nothing wrong with the code.
        trial.report.load_errors.clear();
        trial.setup_failed = false;
    } else if !trial.passed && trial.void.is_none() && trial.was_built() {
        let again = bench.try_once(start, Job::whole(command)).await?;
        if again.passed {
            return Ok(again);
        }
        for (id, result) in again.report.tests.into_iter().filter(|(_, result)| result.outcome == Outcome::Passed) {
            trial.report.tests.entry(id).and_modify(|first| *first = result);
        }
    }
    Ok(trial)
}

/// How many cases of each test passed.
fn passing_cases(trial: &Trial) -> BTreeMap<TestId, usize> {
    let mut counts = BTreeMap::new();
    for id in trial.report.with(Outcome::Passed) {
        *counts.entry(id.without_case()).or_default() += 1;
    }
    counts
}

/// Those of `lost` that only seem gone: their suite has as many passing tests whose titles, as with a date in them,
/// differ between two runs of the same code.
fn with_varying_names(lost: &BTreeSet<TestId>, one: &Trial, other: &Trial) -> Vec<TestId> {
    let only_in = |trial: &Trial, not: &Trial, beside: &TestId| {
        let passed = trial.report.with(Outcome::Passed).filter(|id| not.report.outcome(id).is_none());
        passed.filter(|id| id.file == beside.file && id.suites == beside.suites).count()
    };
    let gone: Vec<&TestId> = lost.iter().filter(|id| one.report.outcome(id).is_none()).collect();
    let is_renamed = |id: &&TestId| {
        let count = gone.iter().filter(|other| other.file == id.file && other.suites == id.suites).count();
        count <= only_in(one, other, id).min(only_in(other, one, id))
    };
    gone.iter().copied().filter(is_renamed).cloned().collect()
}

/// The changed state against the baseline.
pub(crate) struct Comparison<'a> {
    pub command: &'a str,
    pub baseline: &'a Trial,
    /// These may be gone or skipped.
    pub retired: BTreeSet<TestId>,
    /// These may fail, besides those that failed at the baseline.
    pub excused: &'a [String],
}

pub(crate) struct Regression {
    /// A sentence that names what broke.
    pub what: String,
    pub output: String,
}

impl Comparison<'_> {
    /// `first` is a run of the command on the changed state, where there has been one already.
    pub async fn run(&self, bench: &Bench, first: Option<Trial>) -> Result<Result<Suite, Regression>, Fault> {
        let (now, job) = (State::of(&bench.now), Job::whole(self.command));
        let mut trial = match first {
            Some(trial) => trial,
            None => bench.try_once(&now, job).await?,
        };
        let mut failed_once = self.broken(&trial);
        let mut renamed = BTreeSet::new();
        let mut broken = failed_once.clone();
        let mut flaky = Vec::new();
        for _ in 1..TRIES {
            let fault = self.fault(&trial);
            if broken.is_empty() && fault.is_none() || trial.void.is_some() || !trial.was_built() {
                break;
            }
            if fault.is_some() && flaky.is_empty() {
                flaky.push("the suite as a whole".to_owned());
            }
            let earlier = std::mem::replace(&mut trial, bench.try_once(&now, job).await?);
            renamed.extend(with_varying_names(&broken, &earlier, &trial));
            broken.retain(|id| trial.report.outcome(id) != Some(Outcome::Passed) && !renamed.contains(id));
        }
        let named = (!broken.is_empty()).then(|| {
            let names = some_of(&names_of(&broken));
            format!("These did not fail at the start, and now fail, are skipped or are gone: {names}.")
        });
        if let Some(what) = named.or_else(|| self.fault(&trial)) {
            return Ok(Err(Regression { what, output: trial.output }));
        }
        failed_once.extend(self.broken(&trial));
        flaky.extend(names_of(failed_once.difference(&renamed)));
        let mut excused = failures_of(&trial);
        excused.retain(|name| !flaky.contains(name));
        Ok(Ok(Suite {
            command: self.command.to_owned(),
            baseline: self.baseline.summary(),
            after: trial.summary(),
            flaky,
            retired: Vec::new(),
            excused,
            is_compared: self.baseline.passed || self.baseline.reports_tests() || trial.passed,
        }))
    }

    fn broken(&self, now: &Trial) -> BTreeSet<TestId> {
        // Parameters may differ from run to run, so only their number is held.
        let (cases_then, cases_now) = (passing_cases(self.baseline), passing_cases(now));
        let is_lost = |id: &&TestId| match now.report.outcome(id) {
            Some(outcome) => outcome != Outcome::Passed,
            None => cases_now.get(&id.without_case()) < cases_then.get(&id.without_case()),
        };
        let lost = self.baseline.report.with(Outcome::Passed).filter(is_lost).filter(|id| !self.retired.contains(id));
        let is_new = |id: &&TestId| self.baseline.report.outcome(id) != Some(Outcome::Failed);
        let failing = now.report.with(Outcome::Failed).filter(is_new);
        lost.chain(failing).filter(|id| !self.excused.contains(&id.to_string())).cloned().collect()
    }

    /// What is wrong with a run, other than single tests.
    fn fault(&self, now: &Trial) -> Option<String> {
        if let Some(why) = now.void.as_ref().or(now.report.doubts.first()) {
            return Some(format!("The suite gave no whole result: {why}."));
        }
        let known = &self.baseline.report.load_errors;
        let mut unloaded = now.report.load_errors.iter().map(|error| &error.file);
        let is_excused = |file: &Option<String>| file.as_ref().is_some_and(|file| self.excused.contains(file));
        if let Some(file) = unloaded.find(|file| known.iter().all(|error| error.file != **file) && !is_excused(file)) {
            return Some(format!("{} does not compile or load.", file.as_deref().unwrap_or("Some code")));
        }
        let had_no_failure = self.baseline.passed || self.baseline.void.is_some();
        let is_unexplained = !now.passed && !now.has(Outcome::Failed) && now.report.load_errors.is_empty();
        let fails_whole = is_unexplained && had_no_failure || now.setup_failed;
        if fails_whole {
            return Some("The suite as a whole did not fail at the start, and now it does.".to_owned());
        }
        if self.baseline.has_reached_end && !self.baseline.passed && !now.has_reached_end && !now.passed {
            return Some("A step of the suite did not fail at the start, and now it does.".to_owned());
        }
        now.may_hide_steps.then(|| format!("The suite gave no whole result: {HIDDEN_STEPS}."))
    }
}
