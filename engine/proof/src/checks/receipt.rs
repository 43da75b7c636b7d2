//! `receipt`: writes verification.md and, under `after`, receipt.json.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use git2::Oid;
use hwcode_core::{Fault, excerpt, snapshot_fault};
use hwcode_engine::machine::Stage;
use hwcode_engine::{About, RunView, Site};
use hwcode_guard::is_secret_file;
use hwcode_runners::Runners;
use hwcode_spec::{DESIGN, REQUIREMENTS, TASKS, read_requirements};
use serde::Deserialize;
use serde_json::json;

use super::baseline::Baseline;
use super::proof::Proved;
use super::red::Red;
use super::{Check, Short, lint, needed, regressions, start_of};
use crate::history::History;
use crate::receipt::digest::{self, bytes_on_disk};
use crate::receipt::{Approval, Digests, Flip, Held, Met, Origin, RECEIPT, VERIFICATION, VERSION, Versions};
use crate::state::{OWN_FOLDER, content_in};
use crate::throwaway::ToolFolders;
use crate::{Claim, Receipt};

/// Besides the run's own, so that a folder of untracked data does not swell the receipt.
const MOST_OTHER_FILES: usize = 5_000;

#[derive(Deserialize)]
pub(super) struct WriteReceipt {
    spec: String,
}

impl Check for WriteReceipt {
    const NAME: &str = "receipt";

    fn about() -> About {
        About {
            claim: "the result is written to verification.md",
            required: &["spec"],
            is_inert: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let spec = self.spec.trim_end_matches('/');
        let receipt = receipt(site, spec)?;
        site.write(&format!("{spec}/{VERIFICATION}"), &receipt.to_markdown(spec.rsplit('/').next().unwrap_or(spec)))?;
        // A receipt marks its spec as finished, so there is none before the last approval.
        if site.run.state().stage == Stage::Leaving {
            let text = receipt.to_json(|text| site.terminal.redact(text))?;
            site.write(&format!("{spec}/{RECEIPT}"), &text)?;
            site.say(format!(
                "wrote {spec}/{RECEIPT}: commit it with the change, and `hwcode verify` can check it in CI"
            ));
            History::open(site.root())?.advice_if_ignored(spec).into_iter().for_each(|advice| site.say(advice));
        }
        Ok(String::new())
    }
}

fn receipt(site: &Site, spec: &str) -> Result<Receipt, Short> {
    let (baseline, mut red) = (Baseline::needed(site)?, Red::needed(site)?);
    let proved: Proved = needed(site, Proved::KEY, "prove")?;
    let (view, history) = (site.run.view(true), History::open(site.root())?);
    let changes = site.store.changes(&start_of(site).tree, &site.tree).map_err(snapshot_fault)?.into_iter();
    let mut tool_folders = ToolFolders::of(site.root());
    let changed = changes.map(|change| change.path);
    let changed = changed.filter(|path| !path.starts_with(spec) && !tool_folders.holds(path));
    let changed: Vec<String> = changed.map(|path| path.display().to_string()).collect();
    red.files.add(&proved.snapshots);
    let (start, files) = record_files(site, &history, &changed, &red)?;

    // The proof held, so this much is known of a run whose results release 0.1.0 kept.
    let unread = |name: &String| Flip { name: name.clone(), before: "did not pass".into(), after: "passed".into() };
    let flip = |name: &String| proved.results.get(name).cloned().unwrap_or_else(|| unread(name));
    let requirements = read_requirements(site, spec)?.into_iter().map(|requirement| {
        let id = requirement.id.to_string();
        let tests = red.covers.get(&id).into_iter().flatten().map(flip).collect();
        Met { id, title: requirement.title, keeps: requirement.keeps && red.claim.has_whole_names, tests }
    });
    let mut cost = json!(view.spend);
    cost["seconds"] = view.seconds.into();
    Ok(Receipt {
        version: VERSION,
        request: excerpt(&view.request, 10_000),
        workflow: view.workflow.clone(),
        run: view.id.clone(),
        hwcode: env!("CARGO_PKG_VERSION").into(),
        finished: jiff::Timestamp::now(),
        requirements: requirements.collect(),
        approvals: approvals(site, &view, &history.identity().unwrap_or_else(|| "a user with no Git identity".into())),
        digests: Held { files, ..digests(site.root(), spec, &red, &baseline)? },
        start,
        changed,
        snapshots: proved.snapshots,
        claim: Claim { by_test: proved.by_test.unwrap_or(red.claim.by_test), ..red.claim },
        proof: proved.proof,
        suite: site.kept(regressions::KEY),
        lint: site.kept(lint::KEY).unwrap_or_default(),
        sandbox: view.sandbox.unwrap_or_default(),
        cost,
        test_paths: red.test_paths,
        carried: red.files,
        setup: red.setup,
        was_edited: false,
    })
}

fn approvals(site: &Site, view: &RunView, by: &str) -> Vec<Approval> {
    let state = site.run.state();
    let visits = || state.trail.iter().map(|passed| &passed.visit).chain([&state.visit]);
    let standing = view.approvals.iter().filter(|approved| approved.holds).map(|approved| {
        let shown = visits().filter_map(|visit| visit.approval.as_ref()).find(|shown| shown.digest == approved.digest);
        let files = shown.map(|shown| shown.files.clone()).unwrap_or_default();
        Approval {
            phase: approved.phase.clone(),
            by: by.to_owned(),
            time: approved.time,
            digest: approved.digest.clone(),
            files,
        }
    });
    standing.collect()
}

fn digests(root: &Path, spec: &str, red: &Red, baseline: &Baseline) -> Result<Held, Fault> {
    let runners = Runners::load(root)?;
    let of_files = |paths: Vec<String>| -> Digests {
        paths.into_iter().map(|path| (path.clone(), digest::of_file(root, &path))).collect()
    };
    let documents = [REQUIREMENTS, DESIGN, TASKS].map(|name| format!("{spec}/{name}"));
    let region =
        |path: &String| (path.clone(), digest::of_region(&runners, path, bytes_on_disk(root, path).as_deref()));
    Ok(Held {
        documents: of_files(documents.into_iter().filter(|path| root.join(path).exists()).collect()),
        tests: of_files([red.files.whole.as_slice(), &baseline.runner].concat()),
        regions: red.files.inline.iter().chain(&red.files.manifests).map(region).collect(),
        files: BTreeMap::new(),
    })
}

/// Where the run began, and the digests by which `verify` tells its change from the base's and from later ones.
fn record_files(
    site: &Site,
    history: &History,
    changed: &[String],
    red: &Red,
) -> Result<(Origin, BTreeMap<String, Versions>), Fault> {
    let root = site.root();
    let commit = site.start_commit.as_deref().and_then(|name| history.commit(name));
    let fork = commit.and_then(|commit| history.default_fork(commit)).map(|(_, fork)| fork);
    let version = |commit: Option<Oid>, path: &str| {
        let content = commit.map(|commit| history.content(commit, Path::new(path))).transpose()?;
        Ok::<_, Fault>(content.flatten().map(|content| content.bytes))
    };
    // What else the branch had changed, and what was not committed, may be squashed into one commit with the change.
    let mut others = BTreeSet::new();
    for base in BTreeSet::from([commit, fork.or(commit)]) {
        others.extend(history.differences(base)?.into_keys());
    }
    let mut tool_folders = ToolFolders::of(root);
    others
        .retain(|path| !path.starts_with(OWN_FOLDER) && !tool_folders.holds(path) && !is_secret_file(&root.join(path)));
    let mut others: Vec<String> = others.iter().map(|path| path.display().to_string()).collect();
    others.retain(|path| !changed.contains(path));
    others.sort_by_key(|path| !red.test_paths.matches(Path::new(path)));
    others.truncate(MOST_OTHER_FILES);

    let mut origin = Origin { commit: commit.map(|commit| commit.to_string()), ..Origin::default() };
    let mut files = BTreeMap::new();
    for path in changed.iter().chain(&others) {
        let (committed, now) = (version(commit, path)?, bytes_on_disk(root, path));
        let before = digest::of_bytes(committed.as_deref());
        let at_start = content_in(&site.store, &start_of(site).tree, Path::new(path))?.map(|content| content.bytes);
        if digest::of_bytes(at_start.as_deref()) != before {
            origin.uncommitted.push(path.clone());
        }
        let mut edits = vec![digest::of_edit(committed.as_deref(), now.as_deref())];
        edits.push(digest::of_edit(version(fork.or(commit), path)?.as_deref(), now.as_deref()));
        edits.dedup();
        files.insert(path.clone(), Versions { before, after: digest::of_bytes(now.as_deref()), edits });
    }
    origin.uncommitted.sort();
    Ok((origin, files))
}
