//! `baseline`: runs the whole suite on the starting state, for later checks to compare with.

use std::path::Path;

use hwcode_core::snapshot_fault;
use hwcode_engine::{About, Site};
use hwcode_sandbox::Exit;
use serde::{Deserialize, Serialize};

use super::{Check, Short, bench, globs, start_of};
use crate::regions::{is_manifest, rust};
use crate::report::Mark;
use crate::trial::Trial;
use crate::{State, pattern};

#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    pub command: String,
    pub setup: String,
    pub trial: Trial,
    pub commit: Option<String>,
    /// The project's own scripts that the command names.
    pub runner: Vec<String>,
}

impl Baseline {
    pub const KEY: &str = "baseline";
}

#[derive(Deserialize)]
pub(super) struct Measure {
    command: String,
    #[serde(default)]
    setup: String,
    #[serde(default)]
    tests: Vec<String>,
    /// Why the suite fails without one test passing. With no reason, the command is taken to be wrong.
    #[serde(default)]
    already_red: String,
}

impl Check for Measure {
    const NAME: &str = "baseline";

    fn about() -> About {
        About {
            claim: "the test command runs in a fresh copy of the project, for a baseline",
            required: &["command"],
            optional: &["setup", "tests", "already_red"],
            examines: &["command", "setup", "tests", "already_red"],
            gives: &["baseline", "by_test", "runner"],
            only_observes: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let Self { command, setup, tests, already_red } = self;
        let (start, tests, root) = (start_of(site), globs(&tests)?, site.root().display().to_string());
        if command.trim().is_empty() || command.contains("{files}") {
            return Err("Give the command that runs the whole suite, with no {files}.".to_owned().into());
        }
        if command.contains(&format!("{root}/")) || command.contains(&format!("cd {root}")) {
            return Err(format!("The command names {root}. Use relative paths: it runs in copies, and in CI.").into());
        }
        if tests.is_everything() {
            return Err("The test paths cover every file. Give only the places of tests.".to_owned().into());
        }
        let mut trial = bench(site, &setup).try_once(&State::of(&start), &command).await?;
        let files = site.store.files(&start, Path::new("")).map_err(snapshot_fault)?;
        let has_tests = tests.is_empty() || files.iter().any(|file| tests.matches(&file.path));
        let is_new = !has_tests && trial.tests.is_empty() && matches!(trial.exit, Exit::Code(_));
        if !is_new {
            is_usable(&trial, &command, !already_red.is_empty(), site.root())?;
        }
        let found = if is_new { "no tests yet".to_owned() } else { trial.summary() };
        trial.has_build_error &= has_tests;
        let is_script = |word: &&str| {
            let path = Path::new(word);
            let is_project_file = files.iter().any(|file| file.path == path);
            is_project_file
                && !is_manifest(path)
                && !rust::is_source(path)
                && pattern("(?i)test|spec|check|run|ci").is_match(word)
        };
        let words = command.split(|c: char| c.is_whitespace() || "'\";&|=()".contains(c));
        let runner: Vec<String> =
            words.map(|word| word.trim_start_matches("./")).filter(is_script).map(String::from).collect();
        site.give("baseline", &found);
        site.give("by_test", !trial.tests.is_empty());
        site.give("runner", &runner);
        site.say(format!("baseline: {found}"));
        let detail = format!("{found}\n{}", if trial.succeeded() { "" } else { &trial.output });
        let commit = hwcode_snapshot::head(site.root()).and_then(|head| head.commit);
        site.keep(Baseline::KEY, &Baseline { command, setup, trial, commit, runner });
        Ok(detail)
    }
}

fn is_usable(trial: &Trial, command: &str, already_red: bool, root: &Path) -> Result<(), String> {
    let shows_life = already_red || trial.succeeded() || trial.tests.marked(Mark::Passed).next().is_some();
    let (why, or_else) = match &trial.void {
        Some(why) => (why.as_str(), " If it is too slow, give a narrower one."),
        None if shows_life => return Ok(()),
        None => ("it failed, and no test passed", " If the suite itself is red, say why in the output `already_red`."),
    };
    let usual = hwcode_engine::test_command(root).filter(|usual| !command.starts_with(usual));
    let usual = usual.map(|usual| format!(" The project's files suggest `{usual}`.")).unwrap_or_default();
    Err(format!(
        "{}\n`{command}` gave no baseline: {why}. It ran in a fresh copy that has the installed dependencies, but no \
         build output, .git, .env or network. Give a command that works there, with a `setup` if it needs a build.\
         {usual}{or_else}",
        trial.output
    ))
}
