//! Checks a receipt again in a clone, with no model and no log.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use git2::Oid;
use hwcode_core::{Fault, did_you_mean, some_of};
use hwcode_engine::read_document;
use hwcode_snapshot::Mode;
use hwcode_spec::REQUIREMENTS;
use serde::Serialize;

use crate::history::History;
use crate::receipt::{Digests, file_digest, region_digest};
use crate::state::{Content, content_in};
use crate::{Bench, Claim, Proof, Receipt, State, prove};

const SPECS: &str = ".hwcode/specs";

/// The specs to verify, and why these.
pub struct Selection {
    pub slugs: Vec<String>,
    pub reason: String,
    /// Where the branch left its base.
    fork: Option<Oid>,
}

#[derive(Debug, Serialize)]
pub struct Verified {
    pub spec: String,
    pub holds: bool,
    /// What was computed or run again.
    pub rerun: Vec<Finding>,
    /// What rests on the receipt's word.
    pub only_read: Vec<String>,
    pub proof: Option<Proof>,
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

/// The names of the folders that hold a spec.
pub(crate) fn specs_in(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let specs = entries
        .filter(|entry| [REQUIREMENTS, crate::receipt::RECEIPT].iter().any(|name| entry.path().join(name).exists()));
    specs.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

fn folder_of(slug: &str) -> String {
    format!("{SPECS}/{slug}")
}

impl Selection {
    /// The named spec; else those that changed against the base; else, on the default branch itself, the newest.
    pub fn choose(root: &Path, slug: Option<&str>, base: Option<&str>) -> Result<Self, Fault> {
        let (history, all) = (History::open(root)?, specs_in(&root.join(SPECS)));
        let base = history.fork_point(base)?;
        let (slugs, reason) = match (slug.map(Path::new).and_then(Path::file_name), &base) {
            (Some(slug), _) => {
                let slug = slug.to_string_lossy().into_owned();
                if !all.contains(&slug) {
                    let hint = if all.is_empty() {
                        "run a workflow that writes one; `hwcode workflow list` shows them".into()
                    } else {
                        did_you_mean(&slug, &all)
                    };
                    return Err(Fault::usage(format!("there is no spec `{slug}` in {SPECS}")).hint(hint));
                }
                (vec![slug], "the spec that was named".into())
            }
            (None, Some((name, fork))) => {
                let changed = history.changed_since(*fork)?;
                let has_changed = |slug: &String| changed.keys().any(|path| path.starts_with(folder_of(slug)));
                let (changed, others): (Vec<_>, Vec<_>) = all.into_iter().partition(has_changed);
                let ignored = others.iter().find_map(|slug| history.advice_if_ignored(&folder_of(slug)));
                let ignored = ignored.map(|advice| format!("; {advice}")).unwrap_or_default();
                (changed, format!("the specs that changed against {name}{ignored}"))
            }
            (None, None) => {
                // One that cannot be read counts as the newest, so that it is reported.
                let age = |slug: &String| {
                    Receipt::read(root, &folder_of(slug)).map_or(jiff::Timestamp::MAX, |read| read.finished)
                };
                let reason = if all.is_empty() {
                    "specs in .hwcode/specs"
                } else {
                    "the newest spec, as there is no base to compare with"
                };
                (Vec::from_iter(all.into_iter().max_by_key(age)), reason.into())
            }
        };
        Ok(Self { slugs, reason, fork: base.map(|(_, fork)| fork) })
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
        let mut verified =
            Verified { spec: slug.to_owned(), holds: false, rerun: Vec::new(), only_read: Vec::new(), proof: None };
        let receipt = match Receipt::read(&self.bench.project, &folder_of(slug)) {
            Ok(receipt) => receipt,
            Err(text) => return Ok(Verified { rerun: vec![Finding { holds: false, text }], ..verified }),
        };
        let (start, from) = self.start_commit(&receipt)?;
        verified.rerun =
            vec![self.documents(slug, &receipt), self.tests(&receipt, start)?, self.coverage(slug, &receipt)];
        verified.only_read = only_read(&receipt);
        if verified.rerun.iter().all(|finding| finding.holds) {
            let proof = self.prove(&receipt, start).await?;
            let (before, after) = (&proof.before.summary, &proof.after.summary);
            let text =
                format!("{}\n{}\nbefore, {from}: {before}\nafter: {after}", proof.headline(), receipt.claim.command);
            verified.rerun.push(Finding { holds: proof.holds(), text });
            (verified.holds, verified.proof) = (proof.holds(), Some(proof));
        }
        Ok(verified)
    }

    /// After a squash or a rebase the commit may be gone, and the base then stands in for it.
    fn start_commit(&self, receipt: &Receipt) -> Result<(Option<Oid>, String), Fault> {
        let Some(named) = &receipt.start.commit else { return Ok((None, "with the receipt's originals".into())) };
        match (History::open(&self.bench.project)?.commit(named), self.selection.fork) {
            (Some(commit), _) => Ok((Some(commit), format!("at {named:.12}"))),
            (None, Some(fork)) => Ok((Some(fork), format!("at the base, as {named:.12} is gone"))),
            (None, None) => {
                Err(Fault::new(format!("this clone lacks {named:.12}, the commit that the change started from"))
                    .hint("run `git fetch --unshallow`, or in GitHub Actions set `fetch-depth: 0`; or give `--base`"))
            }
        }
    }

    fn documents(&self, slug: &str, receipt: &Receipt) -> Finding {
        let (root, held) = (&self.bench.project, &receipt.digests.documents);
        let mut changed: Vec<String> = differing(root, held, file_digest).collect();
        let needed = format!("{}/{REQUIREMENTS}", folder_of(slug));
        changed.extend((!held.contains_key(&needed)).then_some(needed));
        Finding::unless(
            changed,
            format!("the documents are as approved ({})", held.len()),
            "changed since it was approved",
        )
    }

    fn tests(&self, receipt: &Receipt, start: Option<Oid>) -> Result<Finding, Fault> {
        let (root, held) = (&self.bench.project, &receipt.digests);
        let mut changed: BTreeSet<String> = differing(root, &held.tests, file_digest).collect();
        changed.extend(differing(root, &held.regions, region_digest));
        // The tests that were there before were frozen too. What the base itself did to them is not this change's doing.
        if let Some(start) = start {
            let history = History::open(root)?;
            let on_branch = self.selection.fork.map(|fork| history.changed_since(fork)).transpose()?;
            let older = history.changed_since(start)?.into_iter().filter(|(path, existed)| {
                *existed
                    && receipt.test_paths.matches(path)
                    && on_branch.as_ref().is_none_or(|own| own.contains_key(path))
            });
            let older = older.map(|(path, _)| path.display().to_string());
            changed.extend(
                older.filter(|path| !held.tests.contains_key(path) && !receipt.start.uncommitted.contains(path)),
            );
        }
        // A later spec on the same branch answers for the tests that it changed.
        let others = self.selection.slugs.iter().filter_map(|slug| Receipt::read(root, &folder_of(slug)).ok());
        for later in others.filter(|other| other.finished > receipt.finished) {
            let holds = |held: &Digests, path: &String, digest: Digest| held.get(path) == Some(&digest(root, path));
            changed.retain(|path| {
                !holds(&later.digests.tests, path, file_digest) && !holds(&later.digests.regions, path, region_digest)
            });
        }
        let good = "the frozen tests and the runner's settings are unchanged".into();
        Ok(Finding::unless(changed.into_iter().collect(), good, "changed since it was frozen"))
    }

    fn coverage(&self, slug: &str, receipt: &Receipt) -> Finding {
        let text =
            read_document(&self.bench.project, &format!("{}/{REQUIREMENTS}", folder_of(slug))).unwrap_or_default();
        let ids: Vec<String> = hwcode_spec::requirements_in(&text).iter().map(|one| one.id.to_string()).collect();
        let has_test = |id: &&String| receipt.requirements.iter().any(|met| met.id == **id && !met.tests.is_empty());
        let mut lacking: Vec<String> = ids.iter().filter(|id| !has_test(id)).cloned().collect();
        lacking.extend(ids.is_empty().then(|| "any requirement".into()));
        Finding::unless(lacking, format!("each requirement has a test ({})", ids.len()), "there is no test for")
    }

    async fn prove(&mut self, receipt: &Receipt, start: Option<Oid>) -> Result<Proof, Fault> {
        let Bench { store, now, project, .. } = &self.bench;
        let mut before = State::of(now);
        if let Some(commit) = start {
            before.edits = History::open(project)?.edits_back_to(commit, &receipt.start.uncommitted)?;
        }
        for (path, original) in &receipt.start.originals {
            let mode = content_in(store, now, Path::new(path))?.map_or(Mode::File, |content| content.mode);
            before.edits.insert(PathBuf::from(path), original.clone().map(|text| Content { bytes: text.into(), mode }));
        }
        let before = before.carrying(store, now, &receipt.carried)?;
        let tests = receipt.requirements.iter().flat_map(|met| &met.tests).map(|test| test.name.clone());
        let claim = Claim { tests: tests.collect::<BTreeSet<_>>().into_iter().collect(), ..receipt.claim.clone() };
        let own_setup = self.bench.setup.clone();
        let setups = [&own_setup, &receipt.setup].into_iter().filter(|setup| !setup.trim().is_empty());
        self.bench.setup = setups.map(|setup| format!("{{ {setup}\n}}")).collect::<Vec<_>>().join(" && ");
        let proof = prove(&self.bench, &before, &claim, self.runs).await;
        self.bench.setup = own_setup;
        proof
    }
}

type Digest = fn(&Path, &str) -> String;

fn differing<'a>(root: &'a Path, held: &'a Digests, digest: Digest) -> impl Iterator<Item = String> + 'a {
    held.iter().filter(move |(path, then)| digest(root, path) != **then).map(|(path, _)| path.clone())
}

fn only_read(receipt: &Receipt) -> Vec<String> {
    let approvers: BTreeSet<&str> = receipt.approvals.iter().map(|approval| approval.by.as_str()).collect();
    let gates: Vec<&str> = receipt.approvals.iter().map(|approval| approval.phase.as_str()).collect();
    let mut claims = Vec::new();
    claims.extend(
        (!gates.is_empty()).then(|| format!("{} approved {}", Vec::from_iter(approvers).join(", "), gates.join(", "))),
    );
    claims.extend(
        receipt.suite.iter().map(|suite| format!("the whole suite: {}, and before: {}", suite.after, suite.baseline)),
    );
    let originals: Vec<String> = receipt.start.originals.keys().cloned().collect();
    claims
        .extend((!originals.is_empty()).then(|| format!("the uncommitted starting state of {}", some_of(&originals))));
    claims.push(format!("the run's sandbox ({}) and cost ({} steps)", receipt.sandbox, receipt.cost["steps"]));
    claims.extend(receipt.caveats());
    claims
}
