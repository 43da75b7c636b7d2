//! Checks a receipt again in a clone, with no model and no log. What can be computed again is not believed.

mod bases;
mod changes;
mod rerun;
mod selection;

use std::collections::BTreeSet;
use std::path::Path;

use hwcode_core::{Fault, some_of};
use hwcode_engine::read_document;
use hwcode_spec::{REQUIREMENTS, Requirement};
use serde::Serialize;

use self::bases::Bases;
use self::changes::{Changes, Frozen};
use self::rerun::Rerun;
pub use self::selection::Selection;
use self::selection::folder_of;
pub(crate) use self::selection::specs_in;
use crate::receipt::digest::{self, bytes_on_disk};
use crate::{Bench, History, Proof, Receipt, State};

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub spec: String,
    pub holds: bool,
    /// What was computed or run again.
    pub rerun: Vec<Finding>,
    /// Files that changed after the receipt was written, so that none of its approvals covers them.
    pub changed_later: Vec<String>,
    /// What a reader should know of the runs here.
    pub notes: Vec<String>,
    /// What rests on the receipt's word.
    pub only_read: Vec<String>,
    pub proof: Option<Proof>,
    /// The end of the output that explains a failure.
    #[serde(skip)]
    pub evidence: String,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub holds: bool,
    pub text: String,
}

impl Finding {
    fn unless(faults: Vec<String>, good: String, bad: &str) -> Self {
        let holds = faults.is_empty();
        Self { holds, text: if holds { good } else { format!("{bad}: {}", some_of(&faults)) } }
    }
}

impl Verified {
    fn all_hold(&self) -> bool {
        self.rerun.iter().all(|finding| finding.holds)
    }
}

pub struct Verifier {
    /// Its `setup` comes before that of each receipt.
    pub bench: Bench,
    pub selection: Selection,
    pub runs: u32,
}

impl Verifier {
    pub async fn verify(&mut self, slug: &str) -> Result<Verified, Fault> {
        let spec = folder_of(slug);
        let mut verified = Verified { spec: slug.to_owned(), ..Verified::default() };
        let receipt = match Receipt::read(&self.bench.project, &spec) {
            Ok(receipt) => receipt,
            Err(text) => return Ok(Verified { rerun: vec![Finding { holds: false, text }], ..verified }),
        };
        if receipt.was_edited {
            let text = "receipt.json was edited after hwcode wrote it. Restore it from Git.".to_owned();
            verified.rerun.push(Finding { holds: false, text });
        }
        let text = read_document(&self.bench.project, &format!("{spec}/{REQUIREMENTS}")).unwrap_or_default();
        let requirements = hwcode_spec::requirements_in(&text);
        let later_receipts = self.receipts_after(&receipt);
        verified.rerun.push(self.documents(&spec, &receipt));
        let start = self.compare_files(&spec, &receipt, &later_receipts, &mut verified)?;
        verified.rerun.push(coverage(&requirements, &receipt));
        verified.only_read = only_read(&receipt);
        if !verified.all_hold() {
            return Ok(verified);
        }

        let own_setup = self.bench.setup.clone();
        let setups = [&own_setup, &receipt.setup].into_iter().filter(|setup| !setup.trim().is_empty());
        self.bench.setup = setups.map(|setup| format!("{{ {setup}\n}}")).collect::<Vec<_>>().join(" && ");
        self.bench.start_from(&start)?;
        let rerun = Rerun {
            bench: &self.bench,
            receipt: &receipt,
            later_receipts: &later_receipts,
            requirements: &requirements,
            start: &start,
            runs: self.runs,
        };
        let outcome = rerun.all(&mut verified).await;
        self.bench.setup = own_setup;
        outcome?;
        verified.holds = verified.all_hold();
        Ok(verified)
    }

    /// A later spec on the same branch answers for what it changed.
    fn receipts_after(&self, receipt: &Receipt) -> Vec<Receipt> {
        let read = |slug: &String| Receipt::read(&self.bench.project, &folder_of(slug)).ok();
        self.selection.slugs.iter().filter_map(read).filter(|other| other.finished > receipt.finished).collect()
    }

    fn documents(&self, spec: &str, receipt: &Receipt) -> Finding {
        let held = &receipt.digests.documents;
        let differs = |(path, then): &(&String, &String)| {
            !digest::fits(then, bytes_on_disk(&self.bench.project, path).as_deref())
        };
        let mut changed: Vec<String> = held.iter().filter(differs).map(|(path, _)| path.clone()).collect();
        let needed = format!("{spec}/{REQUIREMENTS}");
        changed.extend((!held.contains_key(&needed)).then_some(needed));
        let good = format!("the documents are as approved ({})", held.len());
        Finding::unless(changed, good, "changed since it was approved")
    }

    /// Reports what changed after the receipt, and returns the state without the change.
    fn compare_files(
        &self,
        spec: &str,
        receipt: &Receipt,
        later_receipts: &[Receipt],
        verified: &mut Verified,
    ) -> Result<State, Fault> {
        let history = History::open(&self.bench.project)?;
        let bases = Bases::find(&history, spec, receipt, self.selection.fork)?;
        let changes = Changes { bench: &self.bench, history: &history, receipt, bases };
        let (later, frozen) = (changes.later()?, Frozen::of(&self.bench)?);
        let mut thawed = Vec::new();
        for path in later.iter().map(|later| &later.path) {
            if later_receipts.iter().any(|other| answers_for(other, &self.bench.project, path)) {
                continue;
            }
            if changes.breaks_freeze(path, &frozen)? {
                thawed.push(path.clone());
            } else {
                verified.changed_later.push(path.clone());
            }
        }
        let good = "the frozen tests and the runner's settings are unchanged".into();
        verified.rerun.push(Finding::unless(thawed, good, "changed since it was frozen"));
        changes.taken_back(spec, &later)
    }
}

/// Whether that receipt's run changed the file, which is then for its own verification to judge.
fn answers_for(later: &Receipt, root: &Path, path: &str) -> bool {
    let is_recorded = later.digests.tests.get(path) == Some(&digest::of_file(root, path));
    is_recorded || later.changed.iter().any(|changed| changed == path)
}

fn coverage(requirements: &[Requirement], receipt: &Receipt) -> Finding {
    let ids: Vec<String> = requirements.iter().map(|requirement| requirement.id.to_string()).collect();
    let has_test = |id: &&String| receipt.requirements.iter().any(|met| met.id == **id && !met.tests.is_empty());
    let mut lacking: Vec<String> = ids.iter().filter(|id| !has_test(id)).cloned().collect();
    lacking.extend(ids.is_empty().then(|| "any requirement".into()));
    Finding::unless(lacking, format!("each requirement has a test ({})", ids.len()), "there is no test for")
}

fn only_read(receipt: &Receipt) -> Vec<String> {
    let approvers: BTreeSet<&str> = receipt.approvals.iter().map(|approval| approval.by.as_str()).collect();
    let gates: Vec<&str> = receipt.approvals.iter().map(|approval| approval.phase.as_str()).collect();
    let mut claims = Vec::new();
    if !gates.is_empty() {
        claims.push(format!("{} approved {}", Vec::from_iter(approvers).join(", "), gates.join(", ")));
    }
    let originals: Vec<String> = receipt.start.originals.keys().cloned().collect();
    if !originals.is_empty() {
        claims.push(format!("the uncommitted starting state of {}", some_of(&originals)));
    }
    if !receipt.snapshots.is_empty() {
        claims.push(format!("the last gate showed the changed snapshots {}", some_of(&receipt.snapshots)));
    }
    claims.push(format!("the run's sandbox ({}) and cost ({} steps)", receipt.sandbox, receipt.cost["steps"]));
    claims
}
