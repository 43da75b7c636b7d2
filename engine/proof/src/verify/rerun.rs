//! Runs a receipt's commands again: the proof, the whole suite on both sides, and the project's own checks.

use std::collections::BTreeSet;

use hwcode_core::{Fault, some_of};
use hwcode_runners::TestId;
use hwcode_spec::Requirement;

use super::{Finding, Verified};
use crate::lint::Linted;
use crate::prove::prove_with_trials;
use crate::suite::{self, Comparison, Suite};
use crate::trial::{Job, Trial};
use crate::{Bench, Claim, Receipt, Start, State, lint};

pub(super) struct Rerun<'a> {
    pub bench: &'a Bench,
    pub receipt: &'a Receipt,
    pub later_receipts: &'a [Receipt],
    pub requirements: &'a [Requirement],
    /// Without the change, and without its tests.
    pub start: &'a State,
    pub runs: u32,
}

impl Rerun<'_> {
    /// Up to the first that fails.
    pub async fn all(&self, verified: &mut Verified) -> Result<(), Fault> {
        let Self { bench, receipt, .. } = self;
        let (command, baseline) = self.baseline().await?;
        let command = &command;
        let mut start = Start { is_suite_compared: true, ..Start::shown_by(&baseline) };
        let unknown = receipt.unknown_originals();
        if !unknown.is_empty() {
            start.is_approximate = true;
            start.was_built = Some(true);
            verified.notes.push(format!(
                "The run started from uncommitted text in {}. The last committed version stood in for it, if any.",
                some_of(&unknown)
            ));
        }

        let mut claim = self.claim();
        claim.by_test |= baseline.reports_tests();
        let after = self.prove(&claim, &start, verified).await?;
        let mut is_by_test = after.reports_tests();
        if verified.all_hold()
            && !is_by_test
            && let Some(own) = self.own_claim(&claim).await?
        {
            self.prove(&own, &start, verified).await?;
            is_by_test = true;
        }
        if verified.all_hold() {
            let is_whole = claim.command == *command && claim.only.is_empty();
            self.suite(command, &baseline, is_whole.then_some(after), &start, verified).await?;
        }
        if verified.all_hold() {
            self.lint(verified).await?;
        }
        if !is_by_test && verified.all_hold() {
            verified.notes.push("The runner does not report single tests, so only its exit code was judged.".into());
        }
        let has_failures = !verified.all_hold() || !baseline.passed;
        verified.notes.extend(if has_failures { bench.left_out() } else { Vec::new() });
        Ok(())
    }

    /// The suite's command, and its run without the change. A command that finds no test there compares nothing, so the
    /// project's own takes its place if that does.
    async fn baseline(&self) -> Result<(String, Trial), Fault> {
        let Self { bench, receipt, start, .. } = self;
        let command = receipt.suite.as_ref().map_or(&receipt.claim.command, |suite| &suite.command);
        let trial = suite::baseline(bench, start, command, &receipt.test_paths).await?;
        let own = bench.runners.test_command(&bench.project);
        if let Some(own) = own.filter(|own| own != command && !trial.reports_tests() && !trial.was_built()) {
            let other = suite::baseline(bench, start, &own, &receipt.test_paths).await?;
            if other.reports_tests() {
                return Ok((own, other));
            }
        }
        Ok((command.clone(), trial))
    }

    /// Which tests must flip follows from the approved requirements.
    fn claim(&self) -> Claim {
        let mut claim = Claim { tests: Vec::new(), kept: Vec::new(), ..self.receipt.claim.clone() };
        for requirement in self.requirements {
            let id = requirement.id.to_string();
            let tests = self.receipt.requirements.iter().filter(|met| met.id == id).flat_map(|met| &met.tests);
            // Release 0.1.0 knew no requirement that keeps behaviour.
            let keeps = requirement.keeps && claim.has_whole_names;
            let names = if keeps { &mut claim.kept } else { &mut claim.tests };
            for test in tests {
                if !names.contains(&test.name) {
                    names.push(test.name.clone());
                }
            }
        }
        claim
    }

    /// An exit code cannot show that the named tests ran. If the project's own command can, it must prove them too.
    async fn own_claim(&self, claim: &Claim) -> Result<Option<Claim>, Fault> {
        let own = self.bench.runners.test_command(&self.bench.project).filter(|own| *own != claim.command);
        let Some(command) = own else { return Ok(None) };
        let trial = self.bench.try_once(&State::of(&self.bench.now), Job::whole(&command)).await?;
        let own = Claim { command, by_test: true, ..claim.clone() };
        Ok(own.tests.iter().any(|name| own.outcome(&trial, name).is_some()).then_some(own))
    }

    /// Returns the last run with the change.
    async fn prove(&self, claim: &Claim, start: &Start, verified: &mut Verified) -> Result<Trial, Fault> {
        let Bench { store, now, .. } = self.bench;
        let before = self.start.clone().carrying(store, now, &self.receipt.carried)?;
        let (proof, pair) = prove_with_trials(self.bench, &before, claim, start.clone(), self.runs).await?;
        let sides = format!("without the change: {}\nwith it: {}", proof.before.summary, proof.after.summary);
        let text = format!("{}\n{}\n{sides}", proof.headline(), claim.command);
        verified.rerun.push(Finding { holds: proof.holds(), text });
        verified.evidence.clone_from(&proof.evidence);
        verified.proof = Some(proof);
        Ok(pair.after)
    }

    async fn suite(
        &self,
        command: &str,
        baseline: &Trial,
        first: Option<Trial>,
        start: &Start,
        verified: &mut Verified,
    ) -> Result<(), Fault> {
        let receipt = self.receipt;
        let suites = [receipt].into_iter().chain(self.later_receipts).filter_map(|receipt| receipt.suite.as_ref());
        let names: Vec<String> = suites.flat_map(|suite| suite.retired.clone()).collect();
        let mut retired: BTreeSet<TestId> =
            names.iter().flat_map(|name| receipt.claim.cases(&baseline.report, name)).cloned().collect();
        // The user may have renamed or removed these before the run, in text that no commit holds.
        let mut unknown = receipt.unknown_originals();
        unknown.retain(|path| receipt.carried.all().any(|carried| carried == path));
        let is_unknown = |id: &&TestId| {
            unknown.contains(&id.file) || !unknown.is_empty() && !self.bench.project.join(&id.file).is_file()
        };
        retired.extend(baseline.report.tests.keys().filter(is_unknown).cloned());
        // Only where the start cannot be built again does the receipt's word count for what failed there.
        let excused = if start.is_approximate { receipt.claim.already_failing.as_slice() } else { &[] };
        match (Comparison { command, baseline, retired, excused }).run(self.bench, first).await? {
            Ok(suite) => {
                let suite = Suite { retired: names, ..suite };
                let text = format!("nothing else broke: {}, and without the change: {}", suite.after, suite.baseline);
                verified.rerun.push(Finding { holds: true, text });
                verified.notes.extend(suite.caveats());
            }
            Err(regression) => {
                verified.rerun.push(Finding { holds: false, text: format!("{}\n{command}", regression.what) });
                verified.evidence = regression.output;
            }
        }
        Ok(())
    }

    async fn lint(&self, verified: &mut Verified) -> Result<(), Fault> {
        match lint::run(self.bench, self.start, &self.receipt.lint.passed).await? {
            Ok(linted) => {
                let findings = linted.passed.into_iter().map(|command| Finding { holds: true, text: command });
                verified.rerun.extend(findings);
                verified.notes.extend(Linted { passed: Vec::new(), excused: linted.excused }.sentences());
            }
            Err(broken) => {
                let text = format!("`{}` passes without the change, and fails with it", broken.command);
                verified.rerun.push(Finding { holds: false, text });
                verified.evidence = broken.output;
            }
        }
        Ok(())
    }
}
