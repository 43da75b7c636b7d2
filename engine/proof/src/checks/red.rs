//! `tests_fail`: each requirement has a new test, and that test fails on the starting state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hwcode_core::{excerpt, snapshot_fault, some_of};
use hwcode_engine::{About, Site};
use hwcode_sandbox::Globs;
use hwcode_snapshot::TreeId;
use hwcode_spec::{read_requirements, requirements_named_in};
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::{Check, Short, bench, globs, needed, start_of};
use crate::dependencies::quoted;
use crate::regions::{is_manifest, rust};
use crate::report::{Mark, holds_name, stem};
use crate::state::text_in;
use crate::trial::Trial;
use crate::{Claim, Conclusion, State, TestFiles, pattern};

#[derive(Serialize, Deserialize)]
pub(super) struct Red {
    pub claim: Claim,
    pub setup: String,
    /// The project when the tests were shown to fail.
    pub tree: TreeId,
    pub test_paths: Globs,
    pub files: TestFiles,
    /// The tests of each requirement.
    pub covers: BTreeMap<String, Vec<String>>,
    pub retired: Vec<String>,
}

impl Red {
    pub const KEY: &str = "red";

    pub fn is_retired(&self, reported: &str) -> bool {
        self.retired.iter().any(|name| holds_name(reported, name))
    }
}

#[derive(Deserialize)]
pub(super) struct TestsFail {
    spec: String,
    /// `{files}` stands for the files that hold the new tests.
    command: String,
    tests: Vec<String>,
    #[serde(default)]
    mixed: Vec<String>,
    covers: Vec<serde_json::Value>,
    #[serde(default)]
    retires: Vec<String>,
}

impl Check for TestsFail {
    const NAME: &str = "tests_fail";

    fn about() -> About {
        About {
            claim: "each requirement has a new test, and that test fails",
            required: &["spec", "command", "tests", "covers"],
            optional: &["mixed", "retires"],
            examines: &["covers", "retires"],
            shows_failure: true,
            only_observes: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let baseline: Baseline = needed(site, Baseline::KEY, "baseline")?;
        let (start, test_paths, mixed) = (start_of(site), globs(&self.tests)?, globs(&self.mixed)?);
        no_production_code(site, &start, &test_paths, &mixed)?;
        let covers = self.read_covers(site)?;
        let files = TestFiles::between(&site.store, [&start, &site.tree], &test_paths, &mixed)?;
        let tests: Vec<String> = covers.values().flatten().cloned().collect::<BTreeSet<_>>().into_iter().collect();
        let command = self.command.replace("{files}", &files_holding(site, &files, &tests)?);
        let was_failing = baseline.trial.tests.marked(Mark::Failed);
        let already_failing =
            was_failing.filter(|old| !tests.iter().any(|new| holds_name(old, new))).cloned().collect();
        let claim = Claim { command, tests, by_test: false, already_failing };
        let retired = self.retires.iter().map(|name| own_name(name)).filter(|name| !name.is_empty()).collect();
        let (tree, setup) = (site.tree.clone(), baseline.setup.clone());
        let mut red = Red { claim, setup, tree, test_paths, files, covers, retired };

        let (bench, before) =
            (bench(site, &red.setup), State::of(&start).carrying(&site.store, &red.tree, &red.files)?);
        let mut trial = bench.try_once(&before, &red.claim.command).await?;
        // The command was approved, and cannot be put right here. The whole suite says as much, only more slowly.
        let says_less = trial.tests.is_empty() && !baseline.trial.tests.is_empty() && !trial.has_build_error;
        if says_less && red.claim.command != baseline.command {
            red.claim.command.clone_from(&baseline.command);
            trial = bench.try_once(&before, &red.claim.command).await?;
        }
        no_test_is_lost(site, &start, &red, &baseline, &trial)?;
        is_red(&red.claim, &trial, &baseline)?;
        red.claim.by_test = !trial.tests.is_empty();
        site.say(format!("without the change: {}", trial.summary()));
        site.keep(Red::KEY, &red);
        Ok(trial.output)
    }
}

const FORM: &str = "one line a test, such as \"R1: test_rejects_an_empty_name\"";

/// A test's name without the path, class and parameters that a runner shows around it.
fn own_name(given: &str) -> String {
    let given = stem(given.trim().trim_matches(['`', '"']));
    given.rsplit("::").next().unwrap_or(given).trim().to_owned()
}

impl TestsFail {
    fn read_covers(&self, site: &Site) -> Result<BTreeMap<String, Vec<String>>, String> {
        let requirements = read_requirements(site, &self.spec)?;
        let mut covers: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for line in &self.covers {
            let (ids, name) = line.as_str().and_then(|line| line.split_once([':', '：'])).unwrap_or_default();
            let (ids, name) = (requirements_named_in(ids), own_name(name));
            if ids.is_empty() || name.is_empty() {
                return Err(format!("{line} in `covers` does not name a requirement and a test. Give {FORM}."));
            }
            for id in ids {
                if !requirements.iter().any(|requirement| requirement.id == id) {
                    return Err(format!("{line} in `covers` names {id}, which is not a requirement."));
                }
                covers.entry(id.to_string()).or_default().push(name.clone());
            }
        }
        let lacking = requirements.iter().filter(|requirement| !covers.contains_key(&requirement.id.to_string()));
        let lacking: Vec<String> =
            lacking.map(|requirement| format!("{} ({})", requirement.id, requirement.title)).collect();
        match lacking.is_empty() {
            true => Ok(covers),
            false => {
                Err(format!("There is no test for {}. Write one, and list it in `covers`: {FORM}.", some_of(&lacking)))
            }
        }
    }
}

/// A mixed file may be written in this phase, but only its tests may change.
fn no_production_code(site: &Site, start: &TreeId, tests: &Globs, mixed: &Globs) -> Result<(), Short> {
    for path in site.store.changes(start, &site.tree).map_err(snapshot_fault)?.into_iter().map(|change| change.path) {
        if !mixed.matches(&path) || tests.matches(&path) || is_manifest(&path) || path.starts_with(".hwcode") {
            continue;
        }
        let earlier = site.run.tree_before_phase(&path.to_string_lossy()).unwrap_or(start);
        let (old, new) = (text_in(&site.store, earlier, &path)?, text_in(&site.store, &site.tree, &path)?);
        if if rust::is_source(&path) { rust::production(&old) != rust::production(&new) } else { old != new } {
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

/// The changed files that hold these tests, as words of a command.
fn files_holding(site: &Site, files: &TestFiles, tests: &[String]) -> Result<String, Short> {
    let (mut holding, mut unfound) = (Vec::new(), tests.to_vec());
    for path in files.whole.iter().chain(&files.inline) {
        let text = text_in(&site.store, &site.tree, Path::new(path))?.replace("\\'", "'").replace("\\\"", "\"");
        if tests.iter().any(|name| holds_name(&text, name)) {
            holding.push(quoted(&if path.starts_with('-') { format!("./{path}") } else { path.clone() }));
            unfound.retain(|name| !holds_name(&text, name));
        }
    }
    if unfound.is_empty() {
        return Ok(holding.join(" "));
    }
    let changed: Vec<String> = files.whole.iter().chain(&files.inline).cloned().collect();
    Err(format!(
        "No new or changed test file holds a test named {}. In `covers`, give each test's own function name or title, \
         exactly as its file spells it, one test a line. Test files changed so far: {}.",
        some_of(&unfound),
        if changed.is_empty() { "none".into() } else { some_of(&changed) }
    )
    .into())
}

/// Found now, while the tests can still be changed, rather than by the whole suite at the end.
fn no_test_is_lost(site: &Site, start: &TreeId, red: &Red, baseline: &Baseline, trial: &Trial) -> Result<(), Short> {
    let (mut old, mut new) = (String::new(), String::new());
    for path in red.files.whole.iter().chain(&red.files.inline).map(Path::new) {
        old += &text_in(&site.store, start, path)?;
        new += &text_in(&site.store, &red.tree, path)?;
    }
    let words =
        |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').map(String::from).collect::<BTreeSet<_>>();
    let removed_words = &words(&old) - &words(&new);
    let is_lost = |reported: &&String| match trial.tests.0.get(*reported) {
        None if own_name(reported).contains(' ') => {
            old.contains(&own_name(reported)) && !new.contains(&own_name(reported))
        }
        None => removed_words.contains(&own_name(reported)),
        Some(mark) => *mark == Mark::Skipped,
    };
    let passed = baseline.trial.tests.marked(Mark::Passed);
    let lost: Vec<String> = passed.filter(is_lost).filter(|name| !red.is_retired(name)).cloned().collect();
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

fn is_red(claim: &Claim, trial: &Trial, baseline: &Baseline) -> Result<(), String> {
    let ran = format!("{}\n[the command was `{}`]", trial.output, claim.command);
    let is_typo = pattern(r"(?m)^\W*E?\s*(Syntax|Indentation)Error: (.*)")
        .captures_iter(&trial.output)
        .any(|found| !found[2].contains("export"));
    if is_typo && claim.tests.iter().any(|name| trial.tests.mark_of(name).is_none()) {
        return Err(format!("{ran}\nA test file has a syntax error, which no implementation could mend. Correct it."));
    }
    claim.is_red(trial, baseline.trial.was_built()).map_err(|(conclusion, why)| match conclusion {
        Conclusion::PassesEitherWay => format!(
            "{ran}\nA test must fail before the work, but {why}. Make it assert the new behaviour. If the code already \
             meets its requirement, call `finish` with `back` to have that requirement dropped."
        ),
        _ => format!(
            "{ran}\nThat is not a failing test: {why}. See that the command finds each test and runs it. If the command \
             itself is wrong, call `finish` with `back`."
        ),
    })
}
