//! `prove`: the check fails on the starting state with the change's tests, and passes with the change.

use std::collections::BTreeMap;
use std::path::Path;

use hwcode_core::{Fault, snapshot_fault};
use hwcode_engine::definition::Test;
use hwcode_engine::{About, Site};
use hwcode_runners::Outcome;
use hwcode_sandbox::Globs;
use hwcode_snapshot::{ChangeKind, TreeId};
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::red::Red;
use super::regressions::NoRegressions;
use super::{Check, Short, bench, globs, start_of};
use crate::prove::prove_with_trials;
use crate::receipt::Flip;
use crate::suite::in_full;
use crate::trial::Trial;
use crate::{Claim, Proof, Start, TestFiles};

/// One parametrised test can have thousands of cases.
const MOST_FLIPPED: usize = 200;

/// What release 0.1.0 did not keep has a default.
#[derive(Serialize, Deserialize)]
pub(super) struct Proved {
    pub proof: Proof,
    pub tree: TreeId,
    /// How each of the claim's tests fared, by its name.
    #[serde(default)]
    pub results: BTreeMap<String, Flip>,
    #[serde(default)]
    pub by_test: Option<bool>,
    /// The snapshot files that the change adds, alters or removes.
    #[serde(default)]
    pub snapshots: Vec<String>,
    /// The last run with the change, if that was the whole suite.
    #[serde(default)]
    pub suite: Option<Trial>,
}

impl Proved {
    pub const KEY: &str = "proof";
}

/// Without `check`, it proves the tests that `tests_fail` showed to fail.
#[derive(Deserialize)]
pub(super) struct Prove {
    check: Option<String>,
    setup: Option<String>,
    tests: Option<Vec<String>>,
    runs: Option<u32>,
}

impl Check for Prove {
    const NAME: &str = "prove";

    fn about() -> About {
        About {
            claim: "the tests fail without the change and pass with it",
            optional: &["check", "setup", "tests", "runs"],
            gives: &["proof"],
            only_observes: true,
            judges_tree: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let red = site.kept::<Red>(Red::KEY).filter(|_| self.check.is_none());
        let setup = self.setup.or_else(|| red.as_ref().map(|red| red.setup.clone())).unwrap_or_default();
        let (bench, start) = (bench(site, &setup)?, start_of(site));
        let mut snapshots = bench.runners.snapshots();
        let (claim, mut files, test_paths) = match red {
            Some(red) => {
                snapshots.extend_from_slice(red.snapshots.patterns());
                (red.claim, red.files, red.test_paths)
            }
            None => {
                let unnamed = Fault::usage("`prove` has no test command").hint("give it `check`, and start again");
                let command = self.check.or_else(|| bench.runners.test_command(site.root())).ok_or(unnamed)?;
                let tests = TestFiles::places(&bench.runners, &self.tests.unwrap_or_default());
                let tests = tests.map_err(|error| error.to_string())?;
                let files = TestFiles::between(&site.store, [&start.tree, &site.tree], &tests, &Globs::default())?;
                (Claim::of(command), files, tests)
            }
        };
        let snapshots = show_snapshots(site, &start.tree, &globs(&snapshots)?)?;
        files.add(&snapshots);

        let (mut known, mut is_whole_suite) = (Start::default(), false);
        if let Some(mut baseline) = site.kept::<Baseline>(Baseline::KEY) {
            known = Start::shown_by(&baseline.trial(site, &test_paths).await?);
            known.is_suite_compared = !claim.tests.is_empty() && compares_suite(site);
            is_whole_suite = claim.command == baseline.command && claim.only.is_empty() && setup == baseline.setup;
        }
        let before = start.carrying(&site.store, &site.tree, &files)?;
        let (mut proof, pair) = prove_with_trials(&bench, &before, &claim, known, self.runs.unwrap_or(1)).await?;
        if !proof.holds() {
            let left_out: String = bench.left_out().iter().map(|sentence| format!(" {sentence}")).collect();
            let place = format!("[`{}` ran in a fresh copy of the project.{left_out}]", claim.command);
            return Err(format!("{}\n{place}\n{}", proof.evidence, proof.headline()).into());
        }

        let found = format!("{} Before: {}. After: {}.", proof.headline(), proof.before.summary, proof.after.summary);
        site.say(&found);
        site.give("proof", &found);
        let by_test = pair.after.reports_tests();
        if !by_test {
            site.warn("The runner does not report single tests, so only its exit code was judged.");
        }
        let flip = |name: String| {
            let (before, after) = (result(&claim, &pair.before, &name), result(&claim, &pair.after, &name));
            (name.clone(), Flip { name, before, after })
        };
        let results = claim.names().into_iter().map(flip).collect();
        proof.flipped.truncate(MOST_FLIPPED);
        let (tree, suite) = (site.tree.clone(), is_whole_suite.then_some(pair.after));
        site.keep(Proved::KEY, &Proved { proof, tree, results, by_test: Some(by_test), snapshots, suite });
        Ok(found)
    }
}

/// A snapshot is a test's expectation, written by the code under test. So only a person can judge a change to one.
fn show_snapshots(site: &mut Site, start: &TreeId, snapshots: &Globs) -> Result<Vec<String>, Fault> {
    let mut changes = site.store.changes(start, &site.tree).map_err(snapshot_fault)?;
    changes.retain(|change| snapshots.matches(&change.path));
    let name = |path: &Path| path.display().to_string();
    for (is_new, what) in [(false, "Old snapshots were rewritten or removed"), (true, "New snapshots were written")] {
        let chosen = changes.iter().filter(|change| (change.kind == ChangeKind::Added) == is_new);
        let names: Vec<String> = chosen.map(|change| name(&change.path)).collect();
        if !names.is_empty() {
            site.warn(format!("{what}: {}. Approving makes them what the tests expect.", in_full(&names)));
        }
    }
    Ok(changes.iter().map(|change| name(&change.path)).collect())
}

fn compares_suite(site: &Site) -> bool {
    let mut checks = site.run.state().phase().checks.iter().filter(|check| check.condition.is_none());
    checks.any(|check| matches!(&check.test, Test::Named { name, .. } if name == NoRegressions::NAME))
}

fn result(claim: &Claim, trial: &Trial, name: &str) -> String {
    match claim.outcome(trial, name) {
        Some(Outcome::Passed) => "passed",
        Some(Outcome::Failed) => "failed",
        Some(Outcome::Skipped) => "skipped",
        _ if trial.has_build_error() => "did not compile or load",
        _ if trial.reports_tests() => "did not run",
        _ if trial.passed => "the command passed",
        _ => "the command failed",
    }
    .into()
}
