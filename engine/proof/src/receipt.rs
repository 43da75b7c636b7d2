//! `receipt.json`: what a run proved, in enough detail to check it again without the run.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use hwcode_core::{counted, short_line, some_of};
use hwcode_engine::read_document;
use hwcode_sandbox::Globs;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::state::stays_inside;
use crate::{Claim, Proof, TestFiles, regions, text_of};

pub(crate) const VERSION: u64 = 1;
pub(crate) const RECEIPT: &str = "receipt.json";
pub(crate) const VERIFICATION: &str = "verification.md";
/// In place of the digest of a file that is not there.
const ABSENT: &str = "absent";

/// SHA-256 by path from the root.
pub(crate) type Digests = BTreeMap<String, String>;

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
    pub(crate) start: Start,
    /// The files that the run changed, outside the spec's folder.
    pub(crate) changed: Vec<String>,
    pub(crate) test_paths: Globs,
    pub(crate) carried: TestFiles,
    pub(crate) setup: String,
    pub(crate) claim: Claim,
    pub(crate) proof: Proof,
    pub(crate) suite: Option<Suite>,
    pub(crate) sandbox: String,
    pub(crate) cost: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Met {
    pub id: String,
    pub title: String,
    pub acceptance: String,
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
    /// The change's tests, and the scripts that run them.
    pub tests: Digests,
    /// Of inline tests and runners' settings, not of the whole files.
    pub regions: Digests,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Start {
    /// `None` if no commit is near the starting state.
    pub commit: Option<String>,
    /// The files that differed from it.
    pub uncommitted: Vec<String>,
    /// What the run found in the files that it changed, where no commit holds that. `None` where there was no file.
    pub originals: BTreeMap<String, Option<String>>,
}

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
    /// False if the suite was red at the start and does not report single tests.
    pub is_compared: bool,
}

fn bytes_on_disk(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = Some(root.join(path)).filter(|_| stays_inside(root, Path::new(path)))?;
    match fs::symlink_metadata(&file).ok()?.file_type() {
        kind if kind.is_symlink() => Some(fs::read_link(file).ok()?.into_os_string().into_encoded_bytes()),
        kind => kind.is_file().then(|| fs::read(file).ok())?,
    }
}

/// Git may check a text out with other line ends, so those do not count.
pub(crate) fn file_digest(root: &Path, path: &str) -> String {
    match bytes_on_disk(root, path).map(String::from_utf8) {
        None => ABSENT.into(),
        Some(Ok(text)) => hwcode_snapshot::digest(text.replace("\r\n", "\n").as_bytes()),
        Some(Err(binary)) => hwcode_snapshot::digest(binary.as_bytes()),
    }
}

pub(crate) fn region_digest(root: &Path, path: &str) -> String {
    let text = text_of(&bytes_on_disk(root, path).unwrap_or_default());
    hwcode_snapshot::digest(regions::held(Path::new(path), &text).unwrap_or_default().as_bytes())
}

impl Receipt {
    pub(crate) fn read(root: &Path, spec: &str) -> Result<Self, String> {
        let path = format!("{spec}/{RECEIPT}");
        if !root.join(&path).exists() {
            return Err(format!("{path} does not exist, so this spec was not finished. Finish its run, or remove it."));
        }
        let damaged = |error| format!("{path} is damaged: {error}. Restore it from Git.");
        let text = read_document(root, &path)?;
        let receipt: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?;
        match receipt["version"].as_u64() {
            Some(other) if other != VERSION => Err(format!("{path} is of version {other}. Update hwcode to read it.")),
            _ => serde_json::from_value(receipt).map_err(damaged),
        }
    }

    /// The text of `verification.md`.
    pub(crate) fn to_markdown(&self, slug: &str) -> String {
        let Self { proof, claim, start, .. } = self;
        let mut page = format!("# Verification\n\n{}\n\n**{}**\n\n", cell(&self.request), cell(&proof.headline()));
        page += "| Requirement | Test | Before | After |\n|---|---|---|---|\n";
        for Met { id, title, tests, .. } in &self.requirements {
            for Flip { name, before, after } in tests {
                let _ = writeln!(page, "| {id}: {} | {} | {before} | {after} |", cell(title), cell(name));
            }
        }
        page += "\n| Run | Command | Before | After |\n|---|---|---|---|\n";
        let own = ("With the new tests", &claim.command, &proof.before.summary, &proof.after.summary);
        let whole = self.suite.iter().map(|suite| ("The whole suite", &suite.command, &suite.baseline, &suite.after));
        for (what, command, before, after) in [own].into_iter().chain(whole) {
            let _ = writeln!(page, "| {what} | {} | {before} | {after} |", cell(command));
        }
        page += "\n| Gate | Approved by | When | Digest |\n|---|---|---|---|\n";
        for Approval { phase, by, time, digest, .. } in &self.approvals {
            let _ = writeln!(page, "| {phase} | {} | {} | `{digest:.12}` |", cell(by), hwcode_core::moment(*time));
        }
        let commit = start.commit.as_ref().map_or("no commit".into(), |commit| format!("commit `{commit:.12}`"));
        let mut facts =
            vec![format!("Started from {commit}, with {}.", counted(start.uncommitted.len(), "uncommitted file"))];
        facts.extend(self.caveats().iter().map(|caveat| cell(caveat)));
        facts.push(format!("Sandbox: {}.", self.sandbox));
        let (cost, tokens) = (&self.cost, |kind: &str| self.cost["usage"][kind].as_u64().unwrap_or_default());
        facts.push(format!(
            "Cost: {} steps, {} tokens, {} s.",
            cost["steps"],
            tokens("input") + tokens("output"),
            cost["seconds"]
        ));
        facts.push(format!("To check this again: `hwcode verify {slug}`"));
        facts.iter().fold(page + "\n", |page, fact| page + "- " + fact + "\n")
    }

    /// What a reader should not take for granted.
    pub(crate) fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if !self.claim.by_test {
            caveats.push("The runner does not report single tests, so only its exit code was judged.".into());
        }
        caveats.extend(self.suite.iter().flat_map(Suite::caveats));
        caveats
    }
}

impl Suite {
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if !self.is_compared {
            caveats.push("The suite failed at the start too, so it cannot show whether anything broke.".into());
        }
        for (names, what) in [(&self.flaky, "Flaky"), (&self.retired, "Removed on purpose")] {
            caveats.extend((!names.is_empty()).then(|| format!("{what}: {}.", some_of(names))));
        }
        caveats
    }
}

/// Text that stays text in a Markdown table.
pub fn cell(text: &str) -> String {
    let mut escaped = String::new();
    for letter in short_line(text, 1_000).chars() {
        escaped.extend("\\`*[]<>|#&~".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    escaped.replace("__", "\\_\\_")
}
