//! One go at one task: a fresh clone, its setup, the agent, and the checks.

mod clone;
mod converse;
mod judge;
mod shell;
mod workspace;

use std::path::PathBuf;
use std::time::Duration;

use hwcode_authoring::repository::write_all;
use hwcode_core::{Fault, Session};
use hwcode_model::{CancellationToken, Models};
use hwcode_sandbox::Host;
pub use judge::Checked;
use serde::{Deserialize, Serialize};
pub use shell::Shell;
use tokio::task::JoinHandle;
use tokio::time::Instant;
pub use workspace::Workspace;

use crate::sessions::Stats;
use crate::task::{Effort, SOLUTION, Task};

/// What the program around an attempt lends it, with the user's settings and the task's own.
pub trait Crew {
    fn host(&self) -> Result<Host, Fault>;

    fn shell(&self, workspace: &Workspace) -> Result<Shell, Fault>;

    /// A session that has yet to be told anything, and its log.
    fn session(&self, workspace: &Workspace) -> Result<(Session, PathBuf), Fault>;

    fn prices(&self) -> Models;
}

/// Who does the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Worker {
    Agent,
    /// Passes if a check fails, as one must at the start.
    Nobody,
    /// The patch beside the task.
    Solution,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub passed: bool,
    /// What went wrong, other than a check.
    pub error: Option<String>,
    pub checks: Vec<Checked>,
    /// From the clone to the last check.
    pub wall_seconds: f64,
    #[serde(flatten)]
    pub effort: Effort,
    /// Holds `project` and `home`.
    pub kept: Option<PathBuf>,
    /// Nobody worked, and every check passed.
    #[serde(skip)]
    pub needs_no_work: bool,
}

impl Attempt {
    /// The error and the checks that failed, each with what was found.
    pub fn failures(&self) -> Vec<String> {
        let failed = self.checks.iter().filter(|check| !check.passed);
        self.error.iter().cloned().chain(failed.map(|check| format!("{}: {}", check.check, check.detail))).collect()
    }
}

/// When an attempt must stop.
struct Limit {
    deadline: Instant,
    seconds: u64,
    cancel: CancellationToken,
}

impl Limit {
    fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    async fn reached(&self) -> Fault {
        match self.cancel.run_until_cancelled(tokio::time::sleep_until(self.deadline)).await {
            Some(()) => Fault::new(format!("the task's {} s ran out", self.seconds)),
            None => Fault::new("interrupted"),
        }
    }
}

/// The workspace is removed while the next attempt runs. Wait for that before the program ends.
pub async fn attempt(
    task: &Task,
    worker: Worker,
    crew: &dyn Crew,
    keeps_failure: bool,
    cancel: &CancellationToken,
) -> (Attempt, Option<JoinHandle<()>>) {
    let (began, seconds, mut attempt) = (Instant::now(), task.spec.timeout_secs, Attempt::default());
    let limit = Limit { deadline: began + Duration::from_secs(seconds), seconds, cancel: cancel.clone() };
    let workspace = Workspace::new(task);
    let done = match &workspace {
        Ok(workspace) => work(task, worker, crew, workspace, &limit, &mut attempt).await,
        Err(fault) => Err(fault.clone()),
    };
    attempt.error =
        done.err().map(|fault| fault.hint.iter().fold(fault.to_string(), |text, hint| format!("{text}\nhint: {hint}")));
    if worker == Worker::Nobody && attempt.error.is_none() {
        let can_fail = std::mem::take(&mut attempt.checks).iter().any(|check| !check.passed);
        attempt.needs_no_work = !can_fail;
        attempt.error = (!can_fail).then(|| "its checks pass before any work is done".into());
    }
    attempt.passed = attempt.failures().is_empty();
    attempt.wall_seconds = began.elapsed().as_millis() as f64 / 1000.0;
    match workspace {
        Ok(workspace) if keeps_failure && !attempt.passed && !cancel.is_cancelled() => {
            attempt.kept = Some(workspace.keep())
        }
        Ok(workspace) => return (attempt, Some(workspace.remove())),
        Err(_) => {}
    }
    (attempt, None)
}

async fn work(
    task: &Task,
    worker: Worker,
    crew: &dyn Crew,
    workspace: &Workspace,
    limit: &Limit,
    attempt: &mut Attempt,
) -> Result<(), Fault> {
    let (host, shell) = (crew.host()?, crew.shell(workspace)?);
    tokio::select! {
        furnished = workspace.furnish(task, &host, &shell) => furnished?,
        fault = limit.reached() => return Err(fault),
    }
    // Before the setup, since Git runs outside the sandbox and must meet nothing that a command has left.
    if worker == Worker::Solution {
        workspace.apply(&task.own_file(SOLUTION)?, &host).await?;
    }
    shell.set_up(&task.spec.setup, limit).await?;
    let (mut said, mut ended) = (None, Ok(()));
    if worker == Worker::Agent {
        let (session, log) = crew.session(workspace)?;
        let answer = converse::converse(session, &task.spec, limit).await;
        let mut stats = Stats::read(&log, &crew.prices())?;
        stats.find_changes(&workspace.home);
        said = Some(answer.clone().ok().flatten().unwrap_or(stats.trail.said.clone()));
        ended = answer.and_then(|_| converse::has_completed(&stats));
        attempt.effort = stats.into();
    }
    if limit.left().is_zero() || limit.cancel.is_cancelled() {
        return Err(limit.reached().await);
    }
    write_all(&workspace.root, &task.spec.tests)?;
    attempt.checks = judge::judge(&task.spec.expect, said.as_deref(), &crew.shell(workspace)?, limit).await?;
    ended
}
