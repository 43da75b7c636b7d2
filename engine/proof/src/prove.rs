//! Runs a check without a change and with it.

use std::path::PathBuf;

use hwcode_core::{Fault, some_of};
use hwcode_runners::{Outcome, TestId, innermost};
use hwcode_sandbox::Exit;
use serde::{Deserialize, Serialize};

use crate::judge::{Shortfall, names_of};
use crate::trial::{Job, Trial};
use crate::{Bench, Claim, Conclusion, Start, State};

/// A flip counts only once it has been seen this often. The first run may have met a cold server or a full cache.
const LEAST_FLIPS: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proof {
    pub verdict: Conclusion,
    pub reason: String,
    pub runs: u32,
    pub before: Side,
    pub after: Side,
    /// The tests that did not pass before, and pass after.
    pub flipped: Vec<String>,
    /// The end of the output that explains a verdict short of proof.
    #[serde(skip)]
    pub evidence: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Side {
    pub summary: String,
    pub exit: Exit,
    /// The throwaway tree, if it was kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<PathBuf>,
}

impl Proof {
    pub fn holds(&self) -> bool {
        self.verdict == Conclusion::Proven
    }

    pub fn headline(&self) -> String {
        format!("{}: {}.", self.verdict, self.reason)
    }
}

/// `before` is the starting state with the change's tests carried over; the bench's own tree is the changed state.
pub async fn prove(bench: &Bench, before: &State, claim: &Claim, start: Start, runs: u32) -> Result<Proof, Fault> {
    Ok(prove_with_trials(bench, before, claim, start, runs).await?.0)
}

/// One run of each side.
pub(crate) struct Pair {
    pub before: Trial,
    pub after: Trial,
}

/// A shortfall, and the output that shows it.
type Judged = Option<(Shortfall, String)>;

impl Pair {
    fn judge(&self, claim: &Claim, start: &Start) -> Judged {
        let not_green = claim.is_green(&self.before, &self.after, start).err();
        let not_red = || claim.is_red(&self.before, start).err().map(|it| (it, self.before.output.clone()));
        not_green.map(|shortfall| (shortfall, self.after.output.clone())).or_else(not_red)
    }

    fn flipped(&self, claim: &Claim) -> Vec<String> {
        let (before, after) = (&self.before.report, &self.after.report);
        let named: Vec<&TestId> = claim.tests.iter().flat_map(|name| claim.cases(after, name)).collect();
        let did_not_load = |id: &TestId| before.load_errors.iter().any(|error| error.file.as_ref() == Some(&id.file));
        let was_red = |id: &&TestId| match before.outcome(id) {
            Some(outcome) => outcome == Outcome::Failed,
            None => named.contains(id) || claim.tests.is_empty() && did_not_load(id),
        };
        names_of(innermost(after.with(Outcome::Passed).filter(was_red)))
    }
}

/// Also gives the last run of each side.
pub(crate) async fn prove_with_trials(
    bench: &Bench,
    state: &State,
    claim: &Claim,
    mut start: Start,
    runs: u32,
) -> Result<(Proof, Pair), Fault> {
    let now = State::of(&bench.now);
    let (before, before_tree) = run_and_keep(bench, state, claim.job()).await?;
    let (after, after_tree) = run_and_keep(bench, &now, claim.job()).await?;
    let mut pair = Pair { before, after };
    if start.was_built.is_none() && !pair.before.was_built() {
        start.was_built = Some(was_built(bench, &state.without_tests(), claim).await?);
    }
    let mut judged = pair.judge(claim, &start);
    let mut count = 1;
    let is_void = |pair: &Pair| pair.before.void.is_some() || pair.after.void.is_some();
    while !is_void(&pair) && count < runs.max(if judged.is_none() { LEAST_FLIPS } else { 1 }) {
        let before = bench.try_once(state, claim.job()).await?;
        pair = Pair { before, after: bench.try_once(&now, claim.job()).await? };
        count += 1;
        let again = pair.judge(claim, &start);
        if conclusion(&again) != conclusion(&judged) {
            let why = "the same code gave different answers, so the check is flaky".to_owned();
            let flaky = |(_, output)| (Shortfall { conclusion: Conclusion::Inconclusive, why }, output);
            judged = if is_void(&pair) { again } else { again.or(judged).map(flaky) };
            break;
        }
    }
    if judged.is_none()
        && let Some(why) = other_cause(bench, state, claim, &pair).await?
    {
        judged = Some((Shortfall { conclusion: Conclusion::Inconclusive, why }, pair.after.output.clone()));
    }
    let (verdict, reason, evidence) = match judged {
        Some((Shortfall { conclusion, why }, output)) => (conclusion, why, output),
        None => (Conclusion::Proven, "the check fails without the change and passes with it".into(), String::new()),
    };
    let side = |trial: &Trial, tree| Side { summary: trial.summary(), exit: trial.exit, tree };
    let proof = Proof {
        verdict,
        reason,
        runs: count,
        before: side(&pair.before, before_tree),
        after: side(&pair.after, after_tree),
        flipped: pair.flipped(claim),
        evidence,
    };
    Ok((proof, pair))
}

/// Why a flip cannot be put down to the code.
async fn other_cause(bench: &Bench, before: &State, claim: &Claim, pair: &Pair) -> Result<Option<String>, Fault> {
    let after = &pair.after;
    let mut passing = after.report.with(Outcome::Passed);
    let has_gain = passing.any(|id| pair.before.report.outcome(id) != Some(Outcome::Passed));
    if after.reports_tests() && pair.before.has_build_error() && !has_gain {
        return Ok(Some("a file loads with the change that did not without it, but no more tests pass".into()));
    }
    let code = before.differences(&bench.store, &bench.now)?;
    if code.is_empty() {
        return Ok(Some("the two sides have the same code, so the check is flaky".into()));
    }
    let mut drivers = Vec::new();
    // Release 0.1.0 did not carry over what the user had changed in these before the tests froze.
    for path in code.iter().filter(|_| claim.has_whole_names) {
        let name = path.display().to_string();
        if after.report.runner_files.contains(&name) || before.has_other_settings(bench, path)? {
            drivers.push(name);
        }
    }
    if !drivers.is_empty() {
        return Ok(Some(format!("the change alters how the tests are run, in {}", some_of(&drivers))));
    }
    // Named tests come with a baseline, which answers for the old ones.
    if !claim.tests.is_empty() || !after.reports_tests() {
        return Ok(None);
    }
    let Some(with_old_tests) = before.old_tests_on(&bench.store, &bench.now)? else { return Ok(None) };
    let old = bench.try_once(&with_old_tests, claim.job()).await?;
    let is_dropped = |id: &&TestId| after.report.outcome(id).is_none_or(|outcome| outcome == Outcome::Skipped);
    let dropped = names_of(old.report.with(Outcome::Failed).filter(is_dropped));
    let why = format!("these old tests fail with the change, which removes or skips them: {}", some_of(&dropped));
    Ok((!dropped.is_empty()).then_some(why))
}

fn conclusion(judged: &Judged) -> Conclusion {
    judged.as_ref().map_or(Conclusion::Proven, |(shortfall, _)| shortfall.conclusion)
}

/// Also gives the tree's path, if the bench keeps its trees.
async fn run_and_keep(bench: &Bench, state: &State, job: Job<'_>) -> Result<(Trial, Option<PathBuf>), Fault> {
    if !bench.keeps_trees {
        return Ok((bench.try_once(state, job).await?, None));
    }
    let mut tree = bench.open(state).await?;
    let trial = bench.run(&mut tree, job).await?;
    Ok((trial, Some(tree.keep())))
}

/// The claim's command may name a test file that is not there yet, so the project's own gets a turn too.
async fn was_built(bench: &Bench, start: &State, claim: &Claim) -> Result<bool, Fault> {
    if bench.try_once(start, Job::whole(&claim.command)).await?.was_built() {
        return Ok(true);
    }
    let Some(own) = bench.runners.test_command(&bench.project).filter(|own| *own != claim.command) else {
        return Ok(false);
    };
    Ok(bench.try_once(start, Job::whole(&own)).await?.has(Outcome::Passed))
}
