//! `receipt.json`: what a run proved, in enough detail to check it again without the run. It holds no file's text.

pub(crate) mod digest;
mod markdown;

use std::collections::BTreeMap;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_core::typed::Most;
use hwcode_engine::read_text;
use hwcode_sandbox::Globs;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::markdown::markdown_cell;
use crate::lint::Linted;
use crate::suite::{Suite, in_full};
use crate::{Claim, Proof, TestFiles};

pub(crate) const VERSION: u64 = 2;
pub(crate) const RECEIPT: &str = "receipt.json";
pub(crate) const VERIFICATION: &str = "verification.md";
/// Enough for a change to 100,000 files.
const LARGEST: Most = Most(100_000_000, "restore it from Git");
const CHECKSUM: &str = "checksum";

/// SHA-256 by path from the root.
pub(crate) type Digests = BTreeMap<String, String>;

/// What version 1 lacks has a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub(crate) version: u64,
    pub(crate) request: String,
    pub(crate) workflow: String,
    pub(crate) run: String,
    pub(crate) hwcode: String,
    pub(crate) finished: Timestamp,
    pub(crate) requirements: Vec<Met>,
    pub(crate) approvals: Vec<Approval>,
    pub(crate) digests: Held,
    pub(crate) start: Origin,
    /// The files that the run changed, outside the spec's folder.
    pub(crate) changed: Vec<String>,
    /// Those of them that hold tests' expected output.
    #[serde(default)]
    pub(crate) snapshots: Vec<String>,
    pub(crate) test_paths: Globs,
    pub(crate) carried: TestFiles,
    pub(crate) setup: String,
    pub(crate) claim: Claim,
    pub(crate) proof: Proof,
    pub(crate) suite: Option<Suite>,
    #[serde(default)]
    pub(crate) lint: Linted,
    pub(crate) sandbox: String,
    pub(crate) cost: Value,
    /// Set on reading, if its checksum does not fit.
    #[serde(skip)]
    pub(crate) was_edited: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Met {
    pub id: String,
    pub title: String,
    /// It keeps behaviour as it is, so its tests pass before too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keeps: bool,
    pub tests: Vec<Flip>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Flip {
    pub name: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Approval {
    pub phase: String,
    /// The Git identity of the account that holds the run.
    pub by: String,
    pub time: Timestamp,
    pub digest: String,
    pub files: Digests,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Held {
    pub documents: Digests,
    /// The change's tests and snapshots, and the scripts that run them.
    pub tests: Digests,
    /// Of inline tests and runners' settings, not of the whole files.
    pub regions: Digests,
    /// Each file that differed from the starting commit or from the default branch, as the last gate saw it.
    #[serde(default)]
    pub files: BTreeMap<String, Versions>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Versions {
    /// In the starting commit.
    pub before: String,
    pub after: String,
    /// Of the edit since the starting commit; then, if it is another, of the edit since the default branch.
    pub edits: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// `None` if there was no commit.
    pub commit: Option<String>,
    /// The files that differed from it.
    pub uncommitted: Vec<String>,
    /// Only in version 1: the text that the run found in such a file, if it changed it. `None` where there was no file.
    #[serde(default, skip_serializing)]
    pub originals: BTreeMap<String, Option<String>>,
}

/// Of all but itself and the cost, whose fractions may be written in more than one way. Layout does not count.
fn checksum(receipt: &Value) -> String {
    let mut covered = receipt.clone();
    if let Some(keys) = covered.as_object_mut() {
        keys.retain(|key, _| key != CHECKSUM && key != "cost");
    }
    covered.sort_all_objects();
    hwcode_snapshot::digest(covered.to_string().as_bytes())
}

impl Receipt {
    pub(crate) fn read(root: &Path, spec: &str) -> Result<Self, String> {
        let path = format!("{spec}/{RECEIPT}");
        if !root.join(&path).exists() {
            return Err(format!("{path} does not exist, so this spec was not finished. Finish its run, or remove it."));
        }
        let damaged = |error| format!("{path} is damaged: {error}. Restore it from Git.");
        let text = read_text(root, &path, LARGEST)?;
        let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        if let Some(other) = json["version"].as_u64().filter(|version| !(1..=VERSION).contains(version)) {
            return Err(format!("{path} is of version {other}. Update hwcode to read it."));
        }
        let receipt = Self::deserialize(&json).map_err(damaged)?;
        let is_summed = receipt.version > 1 || !json[CHECKSUM].is_null();
        Ok(Self { was_edited: is_summed && json[CHECKSUM] != checksum(&json), ..receipt })
    }

    /// The text of the file. `redact` comes first, since it may change what the checksum covers.
    pub(crate) fn to_json(&self, redact: impl Fn(&str) -> String) -> Result<String, Fault> {
        let unwritten = |error| Fault::new("cannot write the receipt as JSON").cause(error);
        let redacted = redact(&serde_json::to_string_pretty(self).map_err(unwritten)?);
        let mut json: Value = serde_json::from_str(&redacted).map_err(unwritten)?;
        json[CHECKSUM] = checksum(&json).into();
        Ok(format!("{json:#}\n"))
    }

    /// The files that the run changed, and whose text at its start is in no commit and not in the receipt.
    pub(crate) fn unknown_originals(&self) -> Vec<String> {
        let Origin { uncommitted, originals, .. } = &self.start;
        let is_unknown = |path: &&String| uncommitted.contains(path) && !originals.contains_key(*path);
        self.changed.iter().filter(is_unknown).cloned().collect()
    }

    /// What a reader should not take for granted.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if !self.claim.by_test {
            caveats.push("The runner does not report single tests, so only its exit code was judged.".into());
        }
        if !self.snapshots.is_empty() {
            caveats.push(format!("Snapshots changed, and the last gate showed them: {}.", in_full(&self.snapshots)));
        }
        caveats.extend(self.suite.iter().flat_map(Suite::caveats));
        caveats
    }
}
