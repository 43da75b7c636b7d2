//! Runs a test command in the sandbox, and gathers what the runners in it reported.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_core::{Fault, Ran, Terminal, plain_text};
use hwcode_disk::Scratch;
use hwcode_sandbox::{Exit, Layer, Policy, Request};

use crate::adapter::Adapter;
use crate::formats::{Merger, Run, tap};
use crate::harness::Harness;
use crate::{LoadError, Outcome, Report, Runners, missing_runner};

/// For all the reports of one command.
const LARGEST_REPORTS: u64 = 500 << 20;
/// How pytest and unittest say that they found no test.
const NO_PYTHON_TESTS: Exit = Exit::Code(5);
/// How much of a compiler's output explains a load error.
const ERROR_LINES: usize = 8;

/// A test command, and where to run it. Paths are as the command sees them.
#[derive(Debug, Clone, Default)]
pub struct Order {
    /// Shell commands that come first, such as a build. Nothing in them reports.
    pub prepare: String,
    pub command: String,
    pub cwd: PathBuf,
    /// The top of the project, from which tests' files are named.
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
    /// Test files, from the top. With any, at least their tests run, and no threshold of coverage applies.
    pub only: Vec<String>,
}

#[derive(Debug)]
pub struct Tested {
    pub ran: Ran,
    pub report: Report,
    /// Its runners reported, and no failure of theirs or of another step ended the command early.
    pub has_reached_end: bool,
}

impl Tested {
    pub fn passed(&self) -> bool {
        let Report { load_errors, doubts, .. } = &self.report;
        let has_failure = self.report.with(Outcome::Failed).next().is_some();
        self.ran.succeeded() && !has_failure && load_errors.is_empty() && doubts.is_empty()
    }

    /// Whether its runners started, and had no test to run.
    pub fn found_no_test(&self) -> bool {
        let Report { runners, load_errors, doubts, .. } = &self.report;
        let all_skipped = self.report.tests.values().all(|result| result.outcome == Outcome::Skipped);
        let has_ended_well = self.ran.succeeded() || self.ran.outcome.exit == NO_PYTHON_TESTS;
        has_ended_well && all_skipped && !runners.is_empty() && load_errors.is_empty() && doubts.is_empty()
    }

    /// Whether the command failed for want of a runner, or of any test.
    pub fn found_no_runner(&self) -> bool {
        !self.ran.succeeded()
            && self.report.is_empty()
            && self.report.load_errors.is_empty()
            && missing_runner(&self.ran)
    }
}

impl Runners {
    pub async fn run(&self, terminal: &Terminal, policy: &Policy, order: Order) -> Result<Tested, Fault> {
        let tested = self.run_once(terminal, policy, order.clone()).await?;
        let Report { runners, load_errors, .. } = &tested.report;
        let is_explained = !load_errors.is_empty() || tested.report.with(Outcome::Failed).next().is_some();
        let has_failed = matches!(tested.ran.outcome.exit, Exit::Code(1..));
        // A script around the runner may hold a threshold of coverage that only the whole suite can meet.
        if !order.only.is_empty() && !runners.is_empty() && has_failed && !is_explained {
            return self.run_once(terminal, policy, Order { only: Vec::new(), ..order }).await;
        }
        Ok(tested)
    }

    async fn run_once(&self, terminal: &Terminal, policy: &Policy, order: Order) -> Result<Tested, Fault> {
        let unmade = |error| Fault::new("cannot make a folder for the tests' reports").cause(error);
        let mut policy = policy.clone();
        let folder = if policy.layer == Layer::Fresh {
            // That layer's temp folder ends with the command.
            let folder = Scratch::for_work("tests").map_err(unmade)?;
            policy.outside.push(folder.path().to_owned());
            folder
        } else {
            let temp = terminal.sandbox().temp_dir_of(policy.layer).map_err(unmade)?;
            Scratch::inside(&temp, "tests-", 0o700).map_err(unmade)?
        };
        // In the user's own tree, a later step may count on the tests having passed.
        let harness = Harness { runners: self, folder: folder.path(), goes_on: policy.is_throwaway };
        harness.write(&order).map_err(unmade)?;

        let script = harness.script(&order);
        let Order { cwd, root, env, timeout, .. } = order;
        let mut printed = tap::Reader::default();
        let request = Request { script, cwd, env, timeout };
        let ran = terminal.run_reading(&policy, request, &mut |bytes| printed.push(bytes)).await?;

        let redact = |text: &str| terminal.redact(text);
        let mut merger = Merger::new(&root, &redact);
        let mut room = LARGEST_REPORTS;
        let silent = self.read_results(&harness.results(), &mut merger, &mut room);
        let has_adapter = !merger.report.is_empty() || !merger.report.load_errors.is_empty();
        if !has_adapter {
            let plain = Adapter::default();
            let written = read(&harness.junit(), &mut room).map(|xml| plain.format.read(&plain, &xml));
            let written = written.filter(|run| !run.is_empty()).map(|run| ("junit", run));
            let printed = Some(printed.finish()).filter(|run| !run.is_empty()).map(|run| ("tap", run));
            if let Some((name, run)) = written.or(printed) {
                merger.add(name, run);
            }
        }
        let mut report = merger.report;
        self.read_output(&ran, &root, has_adapter, &mut report);
        if report.load_errors.is_empty() {
            report.doubts.extend(silent.iter().map(|name| format!("{name} left no report")));
        }
        if room == 0 {
            report.doubts.push(format!("the reports are larger than {} MiB", LARGEST_REPORTS >> 20));
        }
        Ok(Tested { ran, report, has_reached_end: has_adapter && harness.has_reached_end() })
    }

    /// Returns the runners that started and wrote nothing.
    fn read_results(&self, results: &Path, merger: &mut Merger, room: &mut u64) -> Vec<&str> {
        let mut folders = entries(results);
        folders.sort_by_cached_key(|folder| folder.symlink_metadata().and_then(|found| found.modified()).ok());
        let mut silent = Vec::new();
        for folder in folders {
            let name = folder.file_stem().unwrap_or_default();
            let Some(adapter) = self.adapters().find(|adapter| *adapter.name == *name) else { continue };
            let texts = entries(&folder).into_iter().filter_map(|file| read(&file, room));
            let runs = texts.filter(|text| !text.trim().is_empty()).map(|text| adapter.format.read(adapter, &text));
            match runs.reduce(Run::join) {
                Some(run) => merger.add(&adapter.name, run),
                // Its reports are collected from the project, and with no test there are none.
                None if !adapter.collect.is_empty() => merger.add(&adapter.name, Run::default()),
                None => silent.push(adapter.name.as_str()),
            }
        }
        silent
    }

    /// Compilers write no report, and some runners do not note a crash in theirs.
    fn read_output(&self, ran: &Ran, root: &Path, has_adapter: bool, report: &mut Report) {
        for adapter in self.adapters().filter(|adapter| report.runners.contains(&adapter.name)) {
            if adapter.crashed.as_ref().is_some_and(|pattern| pattern.0.is_match(&ran.output)) {
                report.doubts.push(format!("{} did not finish", adapter.name));
            }
        }
        // A failed test may print anything, and a runner with an adapter would have told of a file that did not load.
        let is_explained =
            !report.load_errors.is_empty() || has_adapter && report.with(Outcome::Failed).next().is_some();
        if ran.succeeded() || is_explained || report.is_empty() && missing_runner(ran) {
            return;
        }
        let patterns = self.adapters().filter_map(|adapter| adapter.not_built.as_ref());
        if let Some(at) = patterns.filter_map(|pattern| pattern.0.find(&ran.output)).map(|found| found.start()).min() {
            let line_start = ran.output[..at].rfind('\n').map_or(0, |end| end + 1);
            let lines: Vec<&str> = ran.output[line_start..].lines().take(ERROR_LINES).collect();
            let message = hwcode_core::excerpt(&lines.join("\n").replace(&format!("{}/", root.display()), ""), 2_000);
            report.load_errors.push(LoadError { file: None, message });
        }
    }
}

/// In order of name. The command could have put a link in a folder's place.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).ok().filter(|_| !folder.is_symlink());
    let mut paths: Vec<PathBuf> = listing.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The command could have put a link or a FIFO there.
fn read(file: &Path, room: &mut u64) -> Option<String> {
    let found = file.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    *room = room.saturating_sub(found.len());
    fs::read(Some(file).filter(|_| *room > 0)?).ok().map(|bytes| plain_text(&bytes))
}
