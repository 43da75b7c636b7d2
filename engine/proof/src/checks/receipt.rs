//! `receipt`: writes verification.md and, under `after`, receipt.json.

use std::path::Path;

use hwcode_core::{Fault, excerpt, snapshot_fault};
use hwcode_engine::machine::Stage;
use hwcode_engine::{About, RunView, Site};
use hwcode_spec::{DESIGN, REQUIREMENTS, TASKS, read_requirements};
use serde::Deserialize;
use serde_json::json;

use super::baseline::Baseline;
use super::proof::Proved;
use super::red::Red;
use super::{Check, Short, needed, regressions, start_of};
use crate::history::History;
use crate::receipt::{Approval, Flip, Held, Met, RECEIPT, VERIFICATION, VERSION, file_digest, region_digest};
use crate::report::Mark;
use crate::trial::Trial;
use crate::{Claim, Receipt, regions};

/// One parametrised test can have thousands of cases.
const MOST_FLIPPED: usize = 200;

/// Where a runner's settings are even if the change left them alone.
const MANIFESTS: [&str; 12] = [
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "Cargo.toml",
    "Makefile",
    "pytest.ini",
    "tox.ini",
    "conftest.py",
    ".mocharc.json",
    ".mocharc.yml",
    "jest.config.js",
    "vitest.config.ts",
];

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
            let text =
                serde_json::to_string_pretty(&receipt).map_err(|error| Fault::new("cannot write JSON").cause(error))?;
            site.write(&format!("{spec}/{RECEIPT}"), &(text + "\n"))?;
            site.say(format!(
                "wrote {spec}/{RECEIPT}: commit it with the change, and `hwcode verify` can check it in CI"
            ));
            History::open(site.root())?.advice_if_ignored(spec).into_iter().for_each(|advice| site.say(advice));
        }
        Ok(String::new())
    }
}

fn receipt(site: &Site, spec: &str) -> Result<Receipt, Short> {
    let baseline: Baseline = needed(site, Baseline::KEY, "baseline")?;
    let red: Red = needed(site, Red::KEY, "tests_fail")?;
    let Proved { mut proof, before, after, .. } = needed(site, Proved::KEY, "prove")?;
    let (view, start, history) = (site.run.view(true), start_of(site), History::open(site.root())?);
    let changes = site.store.changes(&start, &site.tree).map_err(snapshot_fault)?.into_iter();
    let changed: Vec<String> = changes
        .filter(|change| !change.path.starts_with(spec))
        .map(|change| change.path.display().to_string())
        .collect();
    let flip = |name: &String| Flip { name: name.clone(), before: result(&before, name), after: result(&after, name) };
    let requirements = read_requirements(site, spec)?.into_iter().map(|requirement| {
        let id = requirement.id.to_string();
        let tests = red.covers.get(&id).into_iter().flatten().map(flip).collect();
        Met { id, title: requirement.title, acceptance: requirement.acceptance, tests }
    });
    let mut cost = json!(view.spend);
    cost["seconds"] = view.seconds.into();
    proof.flipped.truncate(MOST_FLIPPED);
    let mut claim = Claim { by_test: !after.tests.is_empty(), ..red.claim.clone() };
    claim.already_failing.retain(|name| before.tests.0.contains_key(name) || after.tests.0.contains_key(name));
    Ok(Receipt {
        version: VERSION,
        request: excerpt(&view.request, 10_000),
        workflow: view.workflow.clone(),
        run: view.id.clone(),
        hwcode: env!("CARGO_PKG_VERSION").into(),
        finished: jiff::Timestamp::now(),
        requirements: requirements.collect(),
        approvals: approvals(site, &view, &history.identity().unwrap_or_else(|| "a user with no Git identity".into())),
        digests: digests(site.root(), spec, &red, &baseline),
        start: history.describe(baseline.commit.as_deref(), &site.store, &start, &changed)?,
        changed,
        claim,
        proof,
        suite: site.kept(regressions::KEY),
        sandbox: view.sandbox.unwrap_or_default(),
        cost,
        test_paths: red.test_paths,
        carried: red.files,
        setup: red.setup,
    })
}

fn result(trial: &Trial, name: &str) -> String {
    match trial.tests.mark_of(name) {
        Some(Mark::Passed) => "passed",
        Some(Mark::Failed) => "failed",
        Some(Mark::Skipped) => "skipped",
        None if trial.has_build_error => "did not compile or load",
        None if trial.succeeded() => "the command passed",
        None => "the command failed",
    }
    .into()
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

fn digests(root: &Path, spec: &str, red: &Red, baseline: &Baseline) -> Held {
    let exists = |path: &String| root.join(path).exists();
    let documents = [REQUIREMENTS, DESIGN, TASKS].map(|name| format!("{spec}/{name}")).into_iter().filter(exists);
    let has_region = |path: &String| regions::held(Path::new(path), "").is_some();
    let (parts, settings): (Vec<_>, Vec<_>) =
        MANIFESTS.map(String::from).into_iter().filter(exists).partition(has_region);
    let tests = red.files.whole.iter().chain(&baseline.runner).cloned().chain(settings);
    let parts =
        red.files.inline.iter().chain(&red.files.manifests).filter(|path| has_region(path)).cloned().chain(parts);
    Held {
        documents: documents.map(|path| (path.clone(), file_digest(root, &path))).collect(),
        tests: tests.map(|path| (path.clone(), file_digest(root, &path))).collect(),
        regions: parts.map(|path| (path.clone(), region_digest(root, &path))).collect(),
    }
}
