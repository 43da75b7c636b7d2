//! `baseline`: runs the whole suite on the starting state, for later checks to compare with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_engine::{About, Site};
use hwcode_runners::Outcome;
use hwcode_sandbox::{Exit, Globs};
use serde::{Deserialize, Serialize};

use super::{Check, Short, bench, globs, needed, start_of};
use crate::regions::{is_manifest, rust};
use crate::suite::{self, failures_of, has_no_tests, in_full};
use crate::trial::{HIDDEN_STEPS, Trial};
use crate::{Bench, pattern};

#[derive(Serialize, Deserialize)]
pub(super) struct Baseline {
    pub command: String,
    pub setup: String,
    /// `None` in a run that release 0.1.0 began, which named tests in another way.
    #[serde(default)]
    measured: Option<Trial>,
    /// The project's own scripts that the command names or starts.
    pub runner: Vec<String>,
}

impl Baseline {
    pub const KEY: &str = "baseline";

    pub fn needed(site: &Site) -> Result<Self, Fault> {
        needed(site, Self::KEY, "baseline")
    }

    /// The suite's run on the starting state.
    pub async fn trial(&mut self, site: &mut Site, test_paths: &Globs) -> Result<Trial, Fault> {
        if let Some(trial) = &self.measured {
            return Ok(trial.clone());
        }
        let trial = suite::baseline(&bench(site, &self.setup)?, &start_of(site), &self.command, test_paths).await?;
        self.measured = Some(trial.clone());
        site.keep(Self::KEY, self);
        Ok(trial)
    }

    pub fn known_trial(&self) -> Option<&Trial> {
        self.measured.as_ref()
    }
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
        let (tests, root) = (globs(&tests)?, site.root().display().to_string());
        if command.trim().is_empty() || command.contains("{files}") {
            return Err("Give the command that runs the whole suite, with no {files}.".to_owned().into());
        }
        if command.contains(&format!("{root}/")) || command.contains(&format!("cd {root}")) {
            return Err(format!("The command names {root}. Use relative paths: it runs in copies, and in CI.").into());
        }
        if tests.is_everything() {
            return Err("The test paths cover every file. Give only the places of tests.".to_owned().into());
        }
        let (bench, start) = (bench(site, &setup)?, start_of(site));
        let trial = suite::baseline(&bench, &start, &command, &tests).await?;
        let is_new =
            has_no_tests(&bench, &start, &tests)? && !trial.reports_tests() && matches!(trial.exit, Exit::Code(_));
        if !is_new {
            is_usable(&bench, &trial, &command, !already_red.is_empty())?;
        }
        let found = if is_new { "no tests yet".to_owned() } else { trial.summary() };
        let runner = runner_files(&command, &trial, &start.paths(&site.store)?, &tests);
        site.give("baseline", &found);
        site.give("by_test", trial.reports_tests());
        site.give("runner", &runner);
        site.say(format!("baseline: {found}"));
        let failures = failures_of(&trial);
        if !failures.is_empty() {
            site.warn(format!("These fail already, and will be excused: {}.", in_full(&failures)));
            bench.left_out().into_iter().for_each(|sentence| site.remark(sentence));
        }
        let detail = format!("{found}\n{}", if trial.passed { "" } else { &trial.output });
        site.keep(Baseline::KEY, &Baseline { command, setup, measured: Some(trial), runner });
        Ok(detail)
    }
}

/// The project's own files that the command names as scripts, or that a runner says drove it.
fn runner_files(command: &str, trial: &Trial, files: &BTreeSet<PathBuf>, tests: &Globs) -> Vec<String> {
    let about_tests = pattern("(?i)test|spec|check|(^|[^a-z])(run|ci)");
    let is_script = |word: &&str| {
        let path = Path::new(word);
        !is_manifest(path) && !rust::is_source(path) && about_tests.is_match(word)
    };
    let words = command.split(|c: char| c.is_whitespace() || "'\";&|=()".contains(c));
    let named = words.map(|word| word.trim_start_matches("./")).filter(is_script);
    let reported = trial.report.runner_files.iter().map(String::as_str).filter(|path| !tests.matches(path.as_ref()));
    let all: BTreeSet<&str> = named.chain(reported).filter(|path| files.contains(Path::new(path))).collect();
    all.into_iter().map(String::from).collect()
}

fn is_usable(bench: &Bench, trial: &Trial, command: &str, already_red: bool) -> Result<(), String> {
    const IF_RED: &str = " If the suite itself is red, say why in the output `already_red`.";
    let (why, or_else) = match (&trial.void, trial.report.doubts.first()) {
        (Some(why), _) => (why.as_str(), " If it is too slow, give a narrower one."),
        _ if already_red => return Ok(()),
        _ if trial.setup_failed => ("the setup command failed", IF_RED),
        (None, Some(doubt)) => (doubt.as_str(), IF_RED),
        _ if trial.may_hide_steps => (HIDDEN_STEPS, ""),
        _ if trial.passed || trial.has(Outcome::Passed) => return Ok(()),
        _ => ("it failed, and no test passed", IF_RED),
    };
    let usual = bench.runners.test_command(&bench.project).filter(|usual| !command.starts_with(usual));
    let usual = usual.map(|usual| format!(" The project's files suggest `{usual}`.")).unwrap_or_default();
    let left_out: String = bench.left_out().iter().map(|sentence| format!(" {sentence}")).collect();
    Err(format!(
        "{}\n`{command}` gave no baseline: {why}. It ran in a fresh copy of the project, with no network.{left_out} \
         Give a command that works there, with a `setup` if it needs a build.{usual}{or_else}",
        trial.output
    ))
}
