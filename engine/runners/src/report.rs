//! What the runners in one command said of single tests.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What tells a test from every other, in any copy of the project.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TestId {
    /// From the top of the project. Go names a package's folder, Cargo a target's first file, and some runners nothing.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// The classes, modules or `describe` blocks around it, from the outside in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suites: Vec<String>,
    pub name: String,
    /// Its parameters, or the subtest.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub case: String,
    /// How many tests with all of the above came before it.
    #[serde(skip_serializing_if = "is_default")]
    pub nth: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl TestId {
    /// The test that this is a case of.
    pub fn without_case(&self) -> Self {
        let nth = if self.case.is_empty() { self.nth } else { 0 };
        Self { case: String::new(), nth, ..self.clone() }
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in [&self.file].into_iter().chain(&self.suites).filter(|part| !part.is_empty()) {
            write!(f, "{part}::")?;
        }
        f.write_str(&self.name)?;
        if !self.case.is_empty() {
            write!(f, "[{}]", self.case)?;
        }
        if self.nth > 0 {
            write!(f, " #{}", self.nth + 1)?;
        }
        Ok(())
    }
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Skipped,
    /// The runner meant to run it, and never said how it ended.
    Unknown,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestResult {
    pub outcome: Outcome,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The runner counts only the test that this is a part of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_subtest: bool,
}

/// Code that did not compile or load, or a failure outside any test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadError {
    /// As in a [`TestId`]. `None` where it may have kept any test from running.
    pub file: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    #[serde(with = "pairs")]
    pub tests: BTreeMap<TestId, TestResult>,
    pub load_errors: Vec<LoadError>,
    /// Why tests may be missing from this report. With any, the run is no pass.
    pub doubts: Vec<String>,
    /// Who reported. With none, only the command's exit code is known.
    pub runners: Vec<String>,
    /// The project's own files that started or replaced a runner, such as `manage.py`.
    pub runner_files: Vec<String>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn outcome(&self, id: &TestId) -> Option<Outcome> {
        self.tests.get(id).map(|result| result.outcome)
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &TestId> {
        self.tests.iter().filter(move |(_, result)| result.outcome == outcome).map(|(id, _)| id)
    }

    pub fn worst(&self, ids: &[&TestId]) -> Option<Outcome> {
        ids.iter().filter_map(|id| self.outcome(id)).max()
    }

    /// As the runners count them.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.tests.values().filter(|result| result.outcome == outcome && !result.is_subtest).count()
    }

    /// Such as "12 passed, 1 failed". Empty if there is no test.
    pub fn summary(&self) -> String {
        let words = [
            (Outcome::Passed, "passed"),
            (Outcome::Failed, "failed"),
            (Outcome::Skipped, "skipped"),
            (Outcome::Unknown, "did not run"),
        ];
        let counts = words.into_iter().map(|(outcome, word)| (self.count(outcome), word));
        let parts: Vec<_> = counts.filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}")).collect();
        parts.join(", ")
    }
}

/// JSON has only texts for keys.
mod pairs {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Deserialize, TestId, TestResult};

    type Tests = BTreeMap<TestId, TestResult>;

    pub fn serialize<S: Serializer>(tests: &Tests, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(tests)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Tests, D::Error> {
        Vec::<(TestId, TestResult)>::deserialize(deserializer).map(Tests::from_iter)
    }
}
