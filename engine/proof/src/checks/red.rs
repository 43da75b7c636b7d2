//! `tests_fail`: each requirement has a test, and that test fails on the starting state, unless it keeps behaviour.

use std::collections::BTreeSet;
use std::path::Path;

use hwcode_core::{Fault, excerpt, snapshot_fault, some_of};
use hwcode_engine::{About, Site};
use hwcode_runners::{Found, Outcome, TestId};
use hwcode_sandbox::Globs;
use hwcode_snapshot::TreeId;
use hwcode_spec::{DESIGN, REQUIREMENTS, TASKS, read_requirements};
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::covers::{self, Covers, files_holding};
use super::reasons::{self, Sources};
use super::{Check, Short, bench, globs, needed, start_of};
use crate::judge::{Shortfall, names_of};
use crate::regions::{is_manifest, rust};
use crate::state::{OWN_FOLDER, text_in};
use crate::suite::failures_of;
use crate::trial::Trial;
use crate::{Bench, Claim, Conclusion, Start, State, TestFiles, holds_name, pattern, quoted};

#[derive(Serialize, Deserialize)]
pub(super) struct Red {
    pub claim: Claim,
    pub setup: String,
    /// The project when the tests were shown to fail.
    pub tree: TreeId,
    pub test_paths: Globs,
    /// Expected output, which may still change.
    #[serde(default)]
    pub snapshots: Globs,
    pub files: TestFiles,
    pub covers: Covers,
    pub retired: Vec<String>,
}

impl Red {
    pub const KEY: &str = "red";

    pub fn needed(site: &Site) -> Result<Self, Fault> {
        needed(site, Self::KEY, "tests_fail")
    }

    pub fn retired_in(&self, baseline: &Trial) -> BTreeSet<TestId> {
        let anywhere = Claim { only: Vec::new(), ..self.claim.clone() };
        self.retired.iter().flat_map(|name| anywhere.cases(&baseline.report, name)).cloned().collect()
    }
}

#[derive(Deserialize)]
pub(super) struct TestsFail {
    spec: String,
    /// By default the baseline's. `{files}` stands for the files that hold the new tests.
    #[serde(default)]
    command: String,
    tests: Vec<String>,
    #[serde(default)]
    mixed: Vec<String>,
    #[serde(default)]
    snapshots: Vec<String>,
    covers: Vec<serde_json::Value>,
    #[serde(default)]
    retires: Vec<String>,
}

impl Check for TestsFail {
    const NAME: &str = "tests_fail";

    fn about() -> About {
        About {
            claim: "each requirement has a test, which fails now unless it keeps behaviour",
            required: &["spec", "tests", "covers"],
            optional: &["command", "mixed", "snapshots", "retires"],
            examines: &["covers", "retires"],
            shows_failure: true,
            only_observes: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let mut baseline = Baseline::needed(site)?;
        let at_start = baseline.trial(site, &globs(&self.tests)?).await?;
        let bench = bench(site, &baseline.setup)?;
        let files = self.files_to_carry(site, &bench, &baseline)?;
        let mut red = self.read(site, &baseline, &at_start, files)?;
        let before = start_of(site).carrying(&site.store, &red.tree, &red.files)?;
        let mut trial = bench.try_once(&before, red.claim.job()).await?;
        // The command was approved, and cannot be put right here. The whole suite says as much, only more slowly.
        let is_whole = red.claim.command == baseline.command && red.claim.only.is_empty();
        if !is_whole && at_start.reports_tests() && misses_tests(&red.claim, &trial, &baseline) {
            let whole = Claim { command: baseline.command.clone(), only: Vec::new(), ..red.claim.clone() };
            trial = bench.try_once(&before, whole.job()).await?;
            red.claim = whole;
        }
        no_name_is_shared(&red.claim, &trial)?;
        no_test_is_lost(site, &red, &at_start, &trial)?;
        is_red(&red.claim, &trial, &at_start)?;
        red.claim.by_test = trial.reports_tests() || at_start.reports_tests();
        site.say(format!("without the change: {}", trial.summary()));
        explain(site, &self.spec, &red, &at_start, &trial)?;
        site.keep(Red::KEY, &red);
        Ok(trial.output)
    }
}

impl TestsFail {
    /// The tests, and whatever the user has changed by now in the way that they run. All of it is about to freeze.
    fn files_to_carry(&self, site: &Site, bench: &Bench, baseline: &Baseline) -> Result<TestFiles, Short> {
        let start = start_of(site);
        let scripts = baseline.runner.iter().map(|path| Globs::escape(path));
        let named: Vec<String> = self.tests.iter().chain(&self.snapshots).cloned().chain(scripts).collect();
        let places = globs(&[named, bench.runners.frozen_files()].concat())?;
        let mut files = TestFiles::between(&site.store, [&start.tree, &site.tree], &places, &globs(&self.mixed)?)?;
        for path in start.differences(&site.store, &site.tree)? {
            let name = path.display().to_string();
            if files.all().all(|carried| *carried != name) && start.has_other_settings(bench, &path)? {
                files.manifests.push(name);
            }
        }
        Ok(files)
    }

    fn read(&self, site: &Site, baseline: &Baseline, at_start: &Trial, files: TestFiles) -> Result<Red, Short> {
        let start = start_of(site).tree;
        let (test_paths, mixed, snapshots) = (globs(&self.tests)?, globs(&self.mixed)?, globs(&self.snapshots)?);
        no_production_code(site, &start, &test_paths, &mixed)?;
        let requirements = read_requirements(site, &self.spec)?;
        let covers = covers::read(&self.covers, &requirements)?;
        let mut claim = Claim {
            tests: covers::tests_of(&covers, &requirements, false),
            kept: covers::tests_of(&covers, &requirements, true),
            already_failing: failures_of(at_start),
            ..Claim::of(baseline.command.clone())
        };

        let mut unfound = claim.names();
        let changed: Vec<String> = files.whole.iter().chain(&files.inline).cloned().collect();
        let is_source = |path: &&String| !snapshots.matches(Path::new(path));
        claim.only = files_holding(site, changed.iter().filter(is_source), &mut unfound)?;
        // An old test can serve too, where the runner can show how it fares or it only has to keep passing.
        let (mut old, mut unknown): (Vec<_>, Vec<_>) = unfound
            .into_iter()
            .partition(|name| claim.kept.contains(name) || at_start.report.find(name, &[]) != Found::Missing);
        if !old.is_empty() {
            let all = State::of(&site.tree).paths(&site.store)?.into_iter();
            let all = all.filter(|path| test_paths.matches(path) || rust::is_source(path));
            let all: Vec<String> = all.map(|path| path.display().to_string()).collect();
            claim.only.extend(files_holding(site, all.iter().filter(is_source), &mut old)?);
            claim.only.sort();
            claim.only.dedup();
        }
        unknown.append(&mut old);
        if !unknown.is_empty() {
            return Err(format!(
                "No new or changed test file holds a test named {}. In `covers`, give each test's own function name or \
                 title, exactly as its file spells it, one test a line. Test files changed so far: {}.",
                some_of(&unknown),
                if changed.is_empty() { "none".into() } else { some_of(&changed) }
            )
            .into());
        }
        if !self.command.trim().is_empty() {
            let word = |path: &String| quoted(&if path.starts_with('-') { format!("./{path}") } else { path.clone() });
            claim.command = self.command.replace("{files}", &claim.only.iter().map(word).collect::<Vec<_>>().join(" "));
        }
        let retired = self.retires.iter().map(|name| covers::unquoted(name).to_owned()).filter(|name| !name.is_empty());
        let (tree, setup) = (site.tree.clone(), baseline.setup.clone());
        Ok(Red { claim, setup, tree, test_paths, snapshots, files, covers, retired: retired.collect() })
    }
}

/// Whether a narrower run than the whole suite has left out some of the claim's tests, or does not report them.
fn misses_tests(claim: &Claim, trial: &Trial, baseline: &Baseline) -> bool {
    if trial.has_build_error() {
        let is_another_command = claim.command != baseline.command;
        return is_another_command && trial.report.runners.is_empty() && !trial.setup_failed;
    }
    trial.report.doubts.is_empty() && claim.names().iter().any(|name| claim.outcome(trial, name).is_none())
}

/// A mixed file may be written in this phase, but only its tests may change.
fn no_production_code(site: &Site, start: &TreeId, tests: &Globs, mixed: &Globs) -> Result<(), Short> {
    for path in site.store.changes(start, &site.tree).map_err(snapshot_fault)?.into_iter().map(|change| change.path) {
        if !mixed.matches(&path) || tests.matches(&path) || is_manifest(&path) || path.starts_with(OWN_FOLDER) {
            continue;
        }
        let earlier = site.run.tree_before_phase(&path.to_string_lossy()).unwrap_or(start);
        let (old, new) = (text_in(&site.store, earlier, &path)?, text_in(&site.store, &site.tree, &path)?);
        let has_changed = if rust::is_source(&path) { rust::differ_in_production(&old, &new) } else { old != new };
        if has_changed {
            let diff = site.store.diff(earlier, &site.tree, &|other| other == path).map_err(snapshot_fault)?;
            return Err(format!(
                "{}\nProduction code in {} changed. Put that back, stubs too: only items under #[cfg(test)] may change \
                 now, and a test that does not compile yet counts as failing.",
                excerpt(&site.terminal.redact(&diff), 3_000),
                path.display()
            )
            .into());
        }
    }
    Ok(())
}

fn no_name_is_shared(claim: &Claim, trial: &Trial) -> Result<(), String> {
    for name in claim.names() {
        if let Found::Ambiguous(namesakes) = trial.report.find(&name, &claim.only) {
            let names = some_of(&names_of(namesakes));
            return Err(format!(
                "`{name}` fits more than one test: {names}. In `covers`, give the whole name of yours."
            ));
        }
    }
    Ok(())
}

/// Found now, while the tests can still be changed, rather than by the whole suite at the end.
fn no_test_is_lost(site: &Site, red: &Red, at_start: &Trial, trial: &Trial) -> Result<(), Short> {
    let start = start_of(site).tree;
    let (mut old, mut new) = (String::new(), String::new());
    for path in red.files.whole.iter().chain(&red.files.inline).map(Path::new) {
        old += &text_in(&site.store, &start, path)?;
        new += &text_in(&site.store, &red.tree, path)?;
    }
    let is_changed = |file: &String| !site.root().join(file).is_file() || red.files.all().any(|own| own == file);
    let is_lost = |id: &&TestId| match trial.report.outcome(id) {
        None => is_changed(&id.file) && holds_name(&old, &id.name) && !holds_name(&new, &id.name),
        Some(outcome) => outcome == Outcome::Skipped,
    };
    let retired = red.retired_in(at_start);
    let lost = names_of(at_start.report.with(Outcome::Passed).filter(is_lost).filter(|id| !retired.contains(id)));
    if lost.is_empty() {
        return Ok(());
    }
    Err(format!(
        "These passed at the start, and are now skipped or gone: {}. Put them back. If the requirements make one \
         obsolete, list it in `retires`, for the user to see.",
        some_of(&lost)
    )
    .into())
}

fn is_red(claim: &Claim, trial: &Trial, at_start: &Trial) -> Result<(), String> {
    let ran = format!("{}\n[the command was `{}`]", trial.output, claim.command);
    let is_typo = pattern(r"(?m)^\W*E?\s*(Syntax|Indentation)Error: (.*)")
        .captures_iter(&trial.output)
        .any(|found| !found[2].contains("export"));
    if is_typo && claim.names().iter().any(|name| claim.outcome(trial, name).is_none()) {
        return Err(format!("{ran}\nA test file has a syntax error, which no implementation could mend. Correct it."));
    }
    claim.is_red(trial, &Start::shown_by(at_start)).map_err(|Shortfall { conclusion, why }| match conclusion {
        Conclusion::PassesEitherWay => format!(
            "{ran}\nA test must fail before the work, but {why}. Make it assert the new behaviour. If its requirement \
             is to keep behaviour as it is, call `finish` with `back` to give that requirement a `Keeps:` line."
        ),
        _ => format!(
            "{ran}\nThat shows nothing: {why}. See that the command finds each test and runs it. If the command \
             itself is wrong, call `finish` with `back`."
        ),
    })
}

/// Tells the gate how each test fares.
fn explain(site: &mut Site, spec: &str, red: &Red, at_start: &Trial, trial: &Trial) -> Result<(), Fault> {
    let claim = &red.claim;
    let documents = [REQUIREMENTS, DESIGN, TASKS].map(|name| site.read(&format!("{spec}/{name}")).unwrap_or_default());
    let tests = red.files.all().map(|path| text_in(&site.store, &red.tree, Path::new(path)));
    let sources = Sources { spec: documents.join("\n"), tests: tests.collect::<Result<_, _>>()? };
    let (mut shown, mut is_unexplained) = (BTreeSet::new(), false);
    for (id, name) in red.covers.iter().flat_map(|(id, names)| names.iter().map(move |name| (id, name))) {
        let outcome = claim.outcome(trial, name);
        if claim.kept.contains(name) {
            match outcome.or_else(|| claim.outcome(at_start, name)) {
                Some(Outcome::Passed) => site.remark(format!("{id}: {name} passes now, and must go on passing.")),
                _ => site.warn(format!("{id}: {name} is to keep behaviour, but could not be seen to pass today.")),
            }
            continue;
        }
        let message = reasons::message_of(claim, trial, name);
        let how = match outcome {
            Some(Outcome::Failed) => "fails",
            _ if trial.has_build_error() => "does not compile or load",
            _ if trial.reports_tests() => "did not run, as another test crashed",
            _ => "is in a command that fails",
        };
        is_unexplained |= message.is_empty();
        match reasons::brief(&message) {
            reason if reason.is_empty() => site.remark(format!("{id}: {name} {how}.")),
            reason if outcome.is_none() && !shown.insert(reason.clone()) => {
                site.remark(format!("{id}: {name} {how}, as above."));
            }
            reason => site.remark(format!("{id}: {name} {how}:{reason}")),
        }
        if let Some(mistake) = sources.mistake_in(&message) {
            site.warn(format!("{name} may fail by a mistake in the test: {mistake}."));
        }
    }
    if trial.has_build_error() {
        site.remark("A test that does not load has not run, so nothing shows yet that it asserts anything.");
    }
    if is_unexplained {
        site.remark(format!("The output ends:{}", reasons::last_lines(&trial.output)));
        if let Some(mistake) = sources.mistake_in(&trial.output) {
            site.warn(format!("A test may fail by a mistake of its own: {mistake}."));
        }
    }
    let is_covering = |id: &&TestId| claim.names().iter().any(|name| claim.cases(&trial.report, name).contains(id));
    let newly_red =
        trial.report.with(Outcome::Failed).filter(|id| at_start.report.outcome(id) != Some(Outcome::Failed));
    let others = names_of(newly_red.filter(|id| !is_covering(id)));
    if !others.is_empty() {
        site.remark(format!("These fail now too, and must pass in the end: {}.", some_of(&others)));
    }
    Ok(())
}
