//! Reads the reports that runners write, and merges them into one.

mod cargo;
mod events;
mod go;
pub(crate) mod tap;
mod xml;

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hwcode_core::{counted, excerpt, pattern};
use regex::Regex;
use serde::Deserialize;

use crate::adapter::Adapter;
use crate::{LoadError, Outcome, Report, Runners, TestId, TestResult};

const LONGEST_MESSAGE: usize = 2_000;
/// Reports go into the log, so after this many failures a message is cut to about a line.
const FULL_MESSAGES: usize = 100;
const SHORT_MESSAGE: usize = 160;
/// Code in these folders is installed, and not the project's own.
const INSTALLED: [&str; 3] = ["site-packages", "dist-packages", "node_modules"];

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    #[default]
    Junit,
    Tap,
    Trx,
    /// The lines of JSON that our own reporters write.
    Events,
    Go,
    Cargo,
}

impl Format {
    pub fn read(self, adapter: &Adapter, text: &str) -> Run {
        match self {
            Self::Junit => xml::junit(adapter, text),
            Self::Trx => xml::trx(adapter, text),
            Self::Tap => tap::read(text),
            Self::Events => events::read(text),
            Self::Go => go::read(text),
            Self::Cargo => cargo::read(text),
        }
    }
}

/// What one start of a runner reported. Files may still be absolute, and namesakes are not numbered yet.
#[derive(Debug, Default)]
pub(crate) struct Run {
    tests: Vec<(TestId, TestResult)>,
    load_errors: Vec<LoadError>,
    /// Each completes a sentence that begins with the runner's name.
    doubts: Vec<String>,
    runner_files: Vec<String>,
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.load_errors.is_empty()
    }

    pub fn join(mut self, other: Self) -> Self {
        self.tests.extend(other.tests);
        self.load_errors.extend(other.load_errors);
        self.doubts.extend(other.doubts);
        self.runner_files.extend(other.runner_files);
        self
    }

    fn add(&mut self, id: TestId, outcome: Outcome, message: impl Into<String>) {
        self.tests.push((id, TestResult { outcome, message: message.into(), is_subtest: false }));
    }

    fn compare_counts(&mut self, own: usize, reported: usize) {
        if own != reported {
            self.doubts.push(format!("counted {} and reported {reported}", counted(own, "test")));
        }
    }
}

/// For the one test that was running when its process ended.
const CRASHED: &str = "The process ended during this test.";

fn without_colour(text: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*[mK]|\x1b\(B"));
    COLOUR.replace_all(text, "")
}

/// Builds a report that is the same in every copy of the project, and holds no secret.
pub(crate) struct Merger<'a> {
    pub report: Report,
    /// The top of the project, as it was given and with links resolved.
    roots: [PathBuf; 2],
    redact: &'a (dyn Fn(&str) -> String + Sync),
    messages: usize,
}

impl<'a> Merger<'a> {
    pub fn new(root: &Path, redact: &'a (dyn Fn(&str) -> String + Sync)) -> Self {
        let real = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self { report: Report::default(), roots: [real, root.to_owned()], redact, messages: 0 }
    }

    fn clean(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let mut text = without_colour(text).into_owned();
        for root in self.roots.iter().filter(|root| root.parent().is_some()) {
            text = text.replace(&format!("{}/", root.display()), "");
        }
        (self.redact)(&text)
    }

    fn place(&self, file: &str) -> String {
        if !file.is_empty() && self.roots.iter().any(|root| root == Path::new(file)) {
            return ".".to_owned();
        }
        self.clean(file)
    }

    fn message(&mut self, text: &str) -> String {
        self.messages += 1;
        let longest = if self.messages > FULL_MESSAGES { SHORT_MESSAGE } else { LONGEST_MESSAGE };
        excerpt(self.clean(text).trim(), longest)
    }

    pub fn add(&mut self, runner: &str, run: Run) {
        let unknown = run.tests.iter().filter(|(_, result)| result.outcome == Outcome::Unknown).count();
        let mut namesakes: HashMap<TestId, u32> = HashMap::new();
        for (id, mut result) in run.tests {
            let mut id = TestId {
                file: self.place(&id.file),
                suites: id.suites.iter().map(|suite| self.clean(suite)).collect(),
                name: self.clean(&id.name),
                case: self.clean(&id.case),
                nth: 0,
            };
            let earlier = namesakes.entry(id.clone()).or_default();
            id.nth = *earlier;
            *earlier += 1;
            result.message =
                if result.outcome == Outcome::Failed { self.message(&result.message) } else { String::new() };
            // A command may run one suite twice, as with other features.
            let case = id.case.clone();
            let mut round = 1;
            while self.report.tests.contains_key(&id) {
                round += 1;
                id.case = format!("{case}(run {round})");
            }
            self.report.tests.insert(id, result);
        }
        for LoadError { file, message } in run.load_errors {
            let error = LoadError { file: file.map(|file| self.place(&file)), message: self.message(&message) };
            self.report.load_errors.push(error);
        }
        for doubt in run.doubts {
            let doubt = format!("{runner} {}", self.clean(&doubt));
            self.report.doubts.push(doubt);
        }
        if unknown > 0 {
            self.report.doubts.push(format!("{runner} gave no result for {}", counted(unknown, "test")));
        }
        for file in run.runner_files {
            let file = self.place(&file);
            let is_own = !file.starts_with('/') && !file.split('/').any(|part| INSTALLED.contains(&part));
            if is_own && !self.report.runner_files.contains(&file) {
                self.report.runner_files.push(file);
            }
        }
        if !self.report.runners.iter().any(|known| known == runner) {
            self.report.runners.push(runner.to_owned());
        }
    }
}

impl Runners {
    /// What each adapter would make of this report. For fuzzing.
    pub fn read_with_each<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Report> {
        self.adapters().map(move |adapter| Report::of(&adapter.name, adapter.format.read(adapter, text)))
    }
}

impl Report {
    /// For the tests of other crates.
    pub fn from_tap(text: &str) -> Self {
        let run = tap::read(text);
        if run.is_empty() { Self::default() } else { Self::of("tap", run) }
    }

    fn of(runner: &str, run: Run) -> Self {
        let mut merger = Merger::new(Path::new("/project"), &|text| text.to_owned());
        merger.add(runner, run);
        merger.report
    }
}

/// One line for each thing that a run says, for tests to compare.
#[cfg(test)]
fn lines(run: Run) -> Vec<String> {
    let report = Report::of("it", run);
    let tests = report.tests.iter().map(|(id, result)| format!("{id} {:?} {}", result.outcome, result.message));
    let errors = report.load_errors.iter().map(|error| format!("error {:?} {}", error.file, error.message));
    tests.chain(errors).chain(report.doubts.iter().cloned()).map(|line| line.trim().to_owned()).collect()
}
