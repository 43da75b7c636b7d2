//! Runs a phase's checks. They judge files and exit codes, never the model's word.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_core::{Fault, Journals, Ran, Stop, snapshot_fault, some_of};
use hwcode_runners::missing_runner;
use hwcode_sandbox::leftovers::is_lock_file;
use hwcode_sandbox::{Backend, Exit, Policy, Scope};
use hwcode_snapshot::{ChangeKind, TreeId};
use serde_json::Value;

use super::files::name_of;
use super::{Drive, Halt};
use crate::definition::{Check, Target, Test, command_variables, has_default};
use crate::machine::{CheckResult, Event, Failure, Found};
use crate::{Run, Site, Verdict, template};

/// `Some` if a check failed, with that check's own `on_fail`.
type Failed = Option<Option<Target>>;

/// What came of running a list of checks once.
pub(super) struct Round {
    pub results: Vec<CheckResult>,
    /// The files that they added.
    pub created: Vec<String>,
    failed: Failed,
}

impl Drive<'_> {
    pub(super) async fn check(&mut self) -> Result<(), Halt> {
        if !self.audit().await? {
            return Ok(());
        }
        let state = self.state().clone();
        let (mut results, mut created, mut failed) = (Vec::new(), Vec::new(), None);
        if let Some(bent) = self.bent_manifest().await? {
            (results, failed) = (vec![bent], Some(None));
        } else if !state.phase().checks.is_empty() {
            if self.is_out_of_time()? {
                return Ok(());
            }
            let policy = self.own_policy().await?;
            self.tree().await?;
            self.record(Event::ChecksStarted {})?;
            Round { results, created, failed } = self.run_round(&state.phase().checks, &policy, None).await?;
        }
        let failure = self.check_failure(&results, failed).await?;
        Ok(self.record(Event::Checked { results, created, failure })?)
    }

    /// With `earlier`, these are the checks of a phase that was passed, and what they find is not kept.
    pub(super) async fn run_round(
        &mut self,
        checks: &[Check],
        policy: &Policy,
        earlier: Option<&Run>,
    ) -> Result<Round, Halt> {
        let before = self.tree().await?;
        let mut refused = Vec::new();
        let (mut results, mut failed) = self.judge_all(checks, policy, earlier, &mut refused).await?;
        let (created, altered) = self.written_by_checks(policy, &before, &refused).await?;
        if failed.is_none() && !altered.is_empty() {
            let detail = format!("A check cannot pass by changing files, and these changed {}.", some_of(&altered));
            results.push(CheckResult { check: "the checks change no file".into(), passed: false, detail });
            failed = Some(None);
        }
        Ok(Round { results, created, failed })
    }

    /// Runs the phase's `after`, and says whether the phase may be left. If not, the failure has been logged.
    pub(super) async fn check_after(&mut self) -> Result<bool, Halt> {
        let after = self.state().phase().after.clone();
        if after.is_empty() {
            return Ok(true);
        }
        let policy = self.own_policy().await?;
        let (results, failed) = self.judge_all(&after, &policy, None, &mut Vec::new()).await?;
        match self.check_failure(&results, failed).await? {
            Some(failure) => Ok(self.record(Event::TryFailed(failure)).map(|()| false)?),
            None => self.audit().await,
        }
    }

    async fn check_failure(&mut self, results: &[CheckResult], failed: Failed) -> Result<Option<Failure>, Fault> {
        let (Some(on_fail), Some(CheckResult { check, detail, .. })) = (failed, results.last()) else {
            return Ok(None);
        };
        Ok(Some(Failure { on_fail, ..self.failure(format!("Check failed: {check}\n{detail}")).await? }))
    }

    /// In order, up to the first that fails.
    async fn judge_all(
        &mut self,
        checks: &[Check],
        policy: &Policy,
        earlier: Option<&Run>,
        refused: &mut Vec<PathBuf>,
    ) -> Result<(Vec<CheckResult>, Failed), Halt> {
        let (mut results, tree) = (Vec::new(), self.tree().await?);
        for check in checks {
            let run = earlier.unwrap_or(self.run()).clone();
            let applies = check.condition.as_ref().map(|condition| template::holds(condition, &run.state().values));
            if applies.transpose().map_err(Halt::Broke)? == Some(false) {
                continue;
            }
            let (about, mut policy) = (self.services.registry.about(check), policy.clone());
            if about.only_observes && self.agent.sandbox().backend().is_ok_and(Backend::has_journal) {
                policy.scope = Scope::nothing("a check");
            } else if !about.is_inert {
                self.forget_tree();
            }
            let description = run.describe_check(check, &self.services.registry);
            let (Verdict { passed, detail }, found) = self.judge(check, run, &policy, &tree, refused).await?;
            if self.agent.is_interrupted() {
                return Err(Halt::stop(Stop::Interrupted));
            }
            let is_skipped = found.is_skipped;
            if passed && earlier.is_none() && found != Found::default() {
                self.record(Event::Found(found))?;
            }
            if passed && is_skipped {
                continue;
            }
            results.push(CheckResult { check: description, passed, detail: tail(&detail) });
            if !passed {
                return Ok((results, Some(check.on_fail.clone())));
            }
        }
        Ok((results, None))
    }

    async fn judge(
        &mut self,
        check: &Check,
        run: Run,
        policy: &Policy,
        tree: &TreeId,
        refused: &mut Vec<PathBuf>,
    ) -> Result<(Verdict, Found), Halt> {
        let (workflow, values) = (run.state().workflow.clone(), run.state().shown_values());
        let mut cwd = self.root().to_owned();
        if let Some(folder) = &check.cwd {
            values.globs(&workflow, std::slice::from_ref(folder)).map_err(Halt::Broke)?;
            let folder = template::render(folder, &values).map_err(Halt::Broke)?;
            cwd.push(&folder);
            if !cwd.is_dir() {
                return Ok((Verdict::fail(format!("Its folder {folder} does not exist.")), Found::default()));
            }
        }
        if let Test::MustPass(command) | Test::MustFail(command) = &check.test
            && let Some(why) = unset_variable(command, &values.environment())
        {
            return Err(Halt::Broke(why));
        }
        let (terminal, timeout) = (self.agent.terminal("check")?, Duration::from_secs(check.seconds));
        let mut site = Site {
            cwd,
            values,
            link: self.agent.link(),
            run,
            start_commit: self.agent.header().commit.clone(),
            journals: Journals::of(self.agent.state_folder(), &self.agent.header().id),
            store: self.agent.store().clone(),
            tree: tree.clone(),
            policy: policy.clone(),
            terminal,
            timeout,
            reports: self.reports()?,
            refused: Vec::new(),
            found: Found::default(),
        };
        let verdict = match &check.test {
            Test::MustPass(command) => {
                let ran = site.run(&hwcode_core::Terminal::strict(command)).await?;
                Verdict { passed: ran.succeeded(), detail: ran.report() }
            }
            Test::MustFail(command) => {
                let ran = site.run(command).await?;
                let mut verdict = must_fail(&ran);
                if ran.succeeded() {
                    verdict.detail += &self.fix_in_the_way(tree)?;
                } else if self.state().phase().gate.is_some() {
                    // Only the person at the gate can tell the bug from a slip in the test.
                    site.remark(format!("It fails with:\n{}", tail(&ran.report())));
                }
                verdict
            }
            Test::Exists(templates) => self.exists(templates, check, &site).await?,
            Test::Named { name, arguments } => {
                let missing = || Fault::new(format!("this hwcode has no check `{name}`"));
                let named = self.services.registry.check(name).ok_or_else(missing)?.clone();
                let arguments = render_arguments(arguments, named.about().examines, &site)?;
                named.run(&arguments, &mut site).await?
            }
        };
        refused.append(&mut site.refused);
        Ok((verdict, site.found))
    }

    /// A run that returns to a failing test reverts no file, so the fix may be there already. Only a person can move it.
    fn fix_in_the_way(&self, tree: &TreeId) -> Result<String, Halt> {
        let scope = self.rights()?.scope;
        let mut changed = self.changed_names(self.run().watch.start.as_ref(), tree)?;
        changed.retain(|path| !scope.write.matches(Path::new(path)));
        if changed.is_empty() || !self.run().has_passed(&self.state().visit.phase) {
            return Ok(String::new());
        }
        Ok(format!(
            "\nChanged since the run began: {}. If that is the fix, leave the test as it is: the user must put the fix \
             aside, as with `git stash`, until this phase has passed again.",
            some_of(&changed)
        ))
    }

    async fn exists(&mut self, templates: &[String], check: &Check, site: &Site) -> Result<Verdict, Halt> {
        let workflow = self.state().workflow.clone();
        let render = |templates: &[String]| site.values.globs(&workflow, templates).map_err(Halt::Broke);
        let folder = render(check.cwd.as_slice())?.patterns().first().cloned().unwrap_or_default();
        for pattern in render(templates)?.patterns() {
            let pattern = Path::new(folder.trim_end_matches("**")).join(pattern).display().to_string();
            let globs = hwcode_sandbox::Globs::new([&pattern]).map_err(|error| Halt::Broke(error.to_string()))?;
            let is_plain_path = |path: &PathBuf| globs.matches(path) && !pattern.contains('*');
            let is_there = globs.prefixes().iter().any(|path| is_plain_path(path) && self.root().join(path).exists());
            if !is_there && self.scan(&globs).await?.is_empty() {
                return Ok(Verdict::fail(format!("Nothing matches {pattern}.")));
            }
        }
        Ok(Verdict::pass(""))
    }

    /// The files that the checks added, and those of the project that they changed or were stopped from changing.
    /// What lies outside the scope is left to the audit, since it may be the user's.
    async fn written_by_checks(
        &mut self,
        policy: &Policy,
        before: &TreeId,
        refused: &[PathBuf],
    ) -> Result<(Vec<String>, Vec<String>), Fault> {
        let after = self.tree().await?;
        let (mut created, mut altered) = (Vec::new(), Vec::new());
        for change in self.changes(before, &after)? {
            match change.kind {
                ChangeKind::Added => created.push(name_of(&change.path)),
                _ if policy.scope.check_write(&change.path).is_ok() => altered.push(name_of(&change.path)),
                _ => {}
            }
        }
        for path in refused.iter().filter(|path| path.is_relative()) {
            let known = self.agent.store().files(before, path).map_err(snapshot_fault)?;
            altered.extend(known.iter().any(|file| file.path == *path).then(|| name_of(path)));
        }
        let by_checks = &self.run().watch.by_checks;
        altered.retain(|path| !by_checks.contains(path) && !is_lock_file(Path::new(path)));
        Ok((created, altered))
    }
}

/// Only an argument that the check examines may hold what no gate has shown.
fn render_arguments(arguments: &Value, examined: &[&str], site: &Site) -> Result<Value, Halt> {
    let shown = &site.values;
    let render = |(key, value): (&String, &Value)| {
        let values = if examined.contains(&key.as_str()) { &site.run.state().values } else { shown };
        Ok((key.clone(), values.render_all(value)?))
    };
    let rendered =
        arguments.as_object().map_or_else(|| shown.render_all(arguments), |map| map.iter().map(render).collect());
    rendered.map_err(Halt::Broke)
}

fn must_fail(ran: &Ran) -> Verdict {
    let report = ran.report();
    match ran.outcome.exit {
        Exit::Code(0) => Verdict::fail(format!("{report}\nIt passed, but it must fail.")),
        Exit::TimedOut | Exit::Cancelled => Verdict::fail(format!("{report}\nA time-out is not a failing test.")),
        _ if missing_runner(ran) => Verdict::fail(format!("{report}\nNo test ran, which is not a failing test.")),
        _ => Verdict::pass(report),
    }
}

/// `sh -c "$UNSET"` would pass, so a command may not read one of our variables that it does not get.
pub(super) fn unset_variable(command: &str, environment: &[(String, String)]) -> Option<String> {
    let is_set = |name: &str| environment.iter().any(|(set, _)| set == name);
    let name = command_variables(command).find(|name| !is_set(name) && !has_default(command, name))?;
    Some(format!("a command reads {name}, which is not set yet, has not been shown at a gate, or is over 120 kB"))
}

/// Runners put their verdict last.
pub(super) fn tail(text: &str) -> String {
    const KEPT: usize = 6_000;
    match text.len().checked_sub(KEPT) {
        Some(start @ 1..) => format!("…{}", &text[text.ceil_char_boundary(start)..]),
        _ => text.to_owned(),
    }
}
