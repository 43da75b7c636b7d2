//! One running helper, and what it has been told so far.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hwcode_journal::Recorder;
use tokio_util::sync::CancellationToken;

use crate::layer::Slot;
use crate::link::Link;
use crate::locate::resolve;
use crate::plan::{Caches, Plan, Shape, Version};
use crate::pnpm::{self, StoreSwap};
use crate::wire::{Connections, Findings, Job, Order, Pin, Report, Rules, Source, WriteRules};
use crate::{Backend, Exit, Layer, Request, SandboxError, Scope, caches, folder};

/// How long a helper may take over ending a command before it is ended itself.
const END_TIMEOUT: Duration = Duration::from_secs(30);
/// Package caches seldom change, so they are looked at afresh only after a pause.
const CACHE_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Cell {
    pub shape: Shape,
    /// The widest that its jobs ran with.
    pub scope: Scope,
    pub jobs: bool,
    pub has_broker: bool,
    link: Link,
    temp: PathBuf,
    caches: Caches,
    last_used: Instant,
    covered: Vec<PathBuf>,
    pins: Vec<(PathBuf, Pin, Version)>,
    write_rules: Option<WriteRules>,
    /// Those to which its jobs may be adding.
    journals: BTreeSet<PathBuf>,
    slot: Slot,
}

pub(crate) struct Launch<'a> {
    pub program: &'a Path,
    pub env: Vec<(OsString, OsString)>,
    pub temp: PathBuf,
    pub slot: Slot,
    pub no_overlay: &'a [PathBuf],
}

pub(crate) struct Ended {
    pub exit: Exit,
    pub connections: Connections,
    pub findings: Findings,
}

impl Cell {
    /// The inner error is a folder on which no overlay can be mounted.
    pub async fn start(plan: &Plan<'_>, launch: Launch<'_>) -> io::Result<Result<Cell, PathBuf>> {
        let Launch { program, mut env, temp, slot, no_overlay } = launch;
        let (setup, caches) = plan.setup(&slot, &temp, &mut env, no_overlay)?;
        let mut link = Link::start(program, &env)?;
        link.send(&setup).await?;
        let report = link.report(&mut |_| {}).await;
        slot.unlock_work_folders();
        let has_broker = match report? {
            Report::Ready { has_broker } => has_broker,
            Report::NoOverlay(folder) => return Ok(Err(folder)),
            other => return Err(unexpected(other)),
        };
        let covers = setup.mounts.into_iter().filter(|mount| matches!(mount.source, Source::Empty));
        Ok(Ok(Cell {
            shape: plan.shape.clone(),
            scope: plan.scope.clone(),
            jobs: false,
            has_broker,
            link,
            temp,
            caches,
            last_used: Instant::now(),
            covered: covers.map(|mount| mount.target).collect(),
            pins: Vec::new(),
            write_rules: None,
            journals: BTreeSet::new(),
            slot,
        }))
    }

    pub async fn run(
        &mut self,
        plan: &Plan<'_>,
        request: Request,
        write_rules: WriteRules,
        output: &mut (dyn FnMut(&[u8]) + Send),
        cancel: &CancellationToken,
    ) -> Result<Ended, SandboxError> {
        self.scope.clone_from(plan.scope);
        let (cwd, timeout) = (request.cwd.clone(), request.timeout);
        let job = self.job(plan, request, write_rules)?;
        let stores = self.caches.pnpm_stores.as_ref().filter(|_| plan.scope.check_write(Path::new(pnpm::NOTE)).is_ok());
        let _swap = stores.map(|(of_user, private)| StoreSwap::begin(&self.shape.root, of_user, private));
        self.link.send(&Order::Run(job.into())).await?;

        let (mut limit, mut cancelled) = (timeout.saturating_add(END_TIMEOUT), false);
        let report = loop {
            tokio::select! {
                biased;
                () = cancel.cancelled(), if !cancelled => {
                    self.link.send(&Order::Cancel).await?;
                    (limit, cancelled) = (END_TIMEOUT, true);
                }
                report = tokio::time::timeout(limit, self.link.report(output)) => break report,
            }
        };
        self.last_used = Instant::now();
        match report.map_err(|_| io::Error::other("its helper process stopped answering"))?? {
            Report::Ended { exit, jobs, connections, findings } => {
                self.jobs = jobs;
                Ok(Ended { exit, connections, findings })
            }
            Report::NotStarted(cause) => Err(SandboxError::Start { cwd, cause }),
            other => Err(unexpected(other).into()),
        }
    }

    fn job(&mut self, plan: &Plan, request: Request, write_rules: WriteRules) -> io::Result<Job> {
        let Request { script, cwd, env, timeout } = request;
        let mut job = Job {
            script,
            cwd,
            env,
            timeout,
            pins: Vec::new(),
            stale: Vec::new(),
            rules: Rules::default(),
            write_rules: None,
            ports: plan.restraints.ports.clone(),
        };
        self.journals.retain(|_| self.jobs);
        self.journals.extend(write_rules.journal.clone());
        if self.write_rules.as_ref() != Some(&write_rules) {
            job.write_rules = Some(self.write_rules.insert(write_rules).clone());
        }
        if self.shape.backend == Backend::Namespaces {
            let pins = plan.pins(&self.covered, &self.caches.overlaid);
            if pins != self.pins {
                job.pins = pins.iter().map(|(path, pin, _)| (path.clone(), *pin)).collect();
                self.pins = pins;
            }
            if self.last_used.elapsed() > CACHE_PAUSE {
                job.stale.extend(self.caches.overlaid.iter().chain(&self.shape.build_folder).cloned());
            }
        } else {
            job.rules = plan.rules(&self.slot, &self.temp);
        }
        if self.shape.layer == Layer::Checks {
            // Python would not notice an edit that kept a file's size and time.
            let root = self.shape.root.strip_prefix("/").map_err(io::Error::other)?;
            let bytecode = self.slot.private().join(caches::PYTHON_BYTECODE).join(root);
            if resolve(&bytecode) == bytecode {
                folder::remove(&bytecode)?;
            }
        }
        Ok(job)
    }

    /// Finds out whether its jobs are still running, and what they have been refused. `None` if the helper is gone.
    pub async fn ask_after_jobs(&mut self) -> Option<Findings> {
        let asked = async {
            self.link.send(&Order::CountJobs).await?;
            self.link.report(&mut |_| {}).await
        };
        let answer = tokio::time::timeout(END_TIMEOUT, asked).await;
        let Ok(Ok(Report::Idle { jobs, findings })) = answer else { return None };
        self.jobs = jobs;
        Some(findings)
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        self.link.end();
        // Without this, undo leaves the files that the jobs had open alone, and says so.
        self.journals.iter().filter(|_| self.jobs).for_each(|journal| drop(Recorder::finish(journal)));
    }
}

fn unexpected(report: Report) -> io::Error {
    match report {
        Report::Failed(cause) => io::Error::other(cause),
        _ => io::Error::other("its helper process answered out of turn"),
    }
}
