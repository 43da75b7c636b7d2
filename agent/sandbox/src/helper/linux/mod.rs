//! The helper on Linux.
//!
//! Capabilities, seccomp, Landlock and the network namespace all belong to a thread. The server's main thread gives
//! them up once and starts the commands, while others stay behind to mount, to relay and to answer seccomp.

mod broker;
mod landlock;
mod mounts;
mod relay;
mod seccomp;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::{fs, io, thread};

use rustix::event::PollFlags;
use rustix::process::{self, DumpableBehavior, Pid, WaitOptions};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags};

pub(super) use self::landlock::confined_program;
pub(crate) use self::landlock::probe as probe_landlock;
use super::proxy::Proxy;
use super::traffic::{Traffic, lock};
use super::tree::Process;
use crate::wire::{Findings, Job, Setup};
use crate::{Backend, Network, spawn};

pub(super) const DESCRIPTORS: &str = "/proc/self/fd";
pub(super) const HANG_UP: PollFlags = PollFlags::RDHUP;

/// Tries the steps that a container or a security module is apt to block.
pub(super) fn probe() -> io::Result<()> {
    prepare(Backend::Namespaces)?;
    let Some(child) = super::fork()? else { return mounts::View::probe() };
    let status = process::waitpid(Some(child), WaitOptions::empty())?;
    std::process::exit(status.and_then(|(_, status)| status.exit_status()).unwrap_or(1));
}

/// Runs before the fork, after which the server is the first process of its PID namespace.
pub(super) fn prepare(backend: Backend) -> io::Result<()> {
    process::set_child_subreaper(Some(process::getpid()))?;
    if backend == Backend::Namespaces {
        let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWPID)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    Ok(())
}

pub(super) enum Confinement {
    Confined(Confined),
    Off,
}

pub(super) struct Confined {
    /// Under namespaces: the mounts, and a thread that keeps the right to change them.
    mounts: Option<(Arc<Mutex<mounts::View>>, Worker)>,
    /// A thread with the host's view of the file system, and no seccomp filter.
    host: Worker,
    files: Arc<Mutex<broker::Files>>,
    has_broker: bool,
}

impl Confinement {
    /// Confines the calling thread. The inner error is a folder on which no overlay can be mounted.
    pub fn enter(setup: Setup, traffic: &Arc<Traffic>) -> io::Result<Result<Confinement, PathBuf>> {
        process::set_child_subreaper(Some(process::getpid()))?;
        process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        if !setup.backend.has_journal() {
            return Ok(Ok(Confinement::Off));
        }
        // A thread keeps the namespaces that it started in, so the order of what follows matters.
        let files = Arc::new(Mutex::new(broker::Files::new(setup.clone())));
        let broker = broker::start(Arc::clone(&files));
        let host = Worker::start();
        host.run(drop_capabilities)?;
        let mut mounts = None;
        if setup.backend == Backend::Namespaces {
            let view = match mounts::View::build(&setup.mounts)? {
                Ok(view) => Arc::new(Mutex::new(view)),
                Err(folder) => return Ok(Err(folder)),
            };
            mounts = Some((view, Worker::start()));
            if setup.network != Network::Any {
                unshare(UnshareFlags::NEWNET)?;
                relay::raise_loopback()?;
            }
        }
        if !setup.hosts.is_empty() {
            let proxy = Proxy::bind(&setup.hosts, traffic)?;
            host.run(|| thread::Builder::new().spawn(|| proxy.serve()).map(drop))?;
        }
        drop_capabilities()?;
        let inside = Worker::start();
        let relay = (mounts.is_some() && setup.network == Network::Local).then(|| host.clone());
        let network = Arc::new(broker::Network::new(setup.clone(), relay, Arc::clone(traffic))?);
        let (root, proc) = (File::open("/")?.into(), File::open("/proc")?.into());
        if setup.backend == Backend::Landlock {
            landlock::keep_signals_inside()?;
        }
        let filter = seccomp::install(&setup)?;
        let has_broker = filter.is_some();
        if let Some(filter) = filter {
            let connection = broker::Connection { filter, root, proc, network, inside };
            broker.send(connection).map_err(|_| io::Error::other("the broker has stopped"))?;
        }
        Ok(Ok(Confinement::Confined(Confined { mounts, host, files, has_broker })))
    }

    pub fn has_broker(&self) -> bool {
        matches!(self, Confinement::Confined(confined) if confined.has_broker)
    }

    pub fn command(&self, shell: &Path, env: &[(OsString, OsString)], job: &mut Job) -> io::Result<Command> {
        let mut command = spawn::command(shell, env);
        let Confinement::Confined(Confined { mounts, host, files, .. }) = self else { return Ok(command) };
        lock(files).start_command(job.write_rules.take());
        match mounts {
            Some((view, mounter)) if !job.pins.is_empty() || !job.stale.is_empty() => {
                let (view, pins, stale) = (Arc::clone(view), job.pins.clone(), job.stale.clone());
                mounter.run(move || lock(&view).refresh(&stale, &pins))?;
            }
            Some(_) => {}
            None => {
                let rules = std::mem::take(&mut job.rules);
                let ruleset = host.run(move || landlock::build(&rules).map_err(io::Error::other))?;
                landlock::restrict_to(&mut command, ruleset);
            }
        }
        Ok(command)
    }

    /// Brings the journal up to date, and gives what the broker has refused since the last time.
    pub fn findings(&self, has_jobs: bool) -> io::Result<Findings> {
        let Confinement::Confined(Confined { host, files, .. }) = self else { return Ok(Findings::default()) };
        if !lock(files).is_settled() {
            let files = Arc::clone(files);
            host.run(move || {
                lock(&files).end_command(has_jobs);
                Ok(())
            })?;
        }
        Ok(lock(files).take_findings())
    }
}

/// A thread that runs tasks with the namespaces and rights that it started with.
#[derive(Clone)]
pub(super) struct Worker(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Worker {
    fn start() -> Worker {
        let (tasks, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || queue.into_iter().for_each(|task| task()));
        Worker(tasks)
    }

    /// Should the thread be gone, the task is dropped.
    fn send(&self, task: impl FnOnce() + Send + 'static) {
        drop(self.0.send(Box::new(task)));
    }

    fn run<T: Send + 'static>(&self, task: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
        let (answer, answered) = mpsc::channel();
        self.send(move || drop(answer.send(task())));
        answered.recv().map_err(io::Error::other)?
    }
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of descriptors is unsafe, and no caller does.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// With `no_new_privs`, not even root gets them back by starting a program.
fn drop_capabilities() -> io::Result<()> {
    for bit in 0..64 {
        // Refused for an ordinary user, who has none to lose, and past the last one that the kernel knows.
        let _ = rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit));
    }
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(rustix::thread::set_no_new_privs(true)?)
}

fn checked(result: impl Into<i64>) -> io::Result<i64> {
    Some(result.into()).filter(|result| *result >= 0).ok_or_else(io::Error::last_os_error)
}

pub(super) fn processes() -> Vec<Process> {
    let describe = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = fs::read(entry.path().join("stat")).ok()?;
        // The name comes first, in brackets, and may hold anything.
        let after_name = str::from_utf8(status.rsplit(|byte| *byte == b')').next()?).ok()?;
        let mut fields = after_name.split_whitespace().skip(1).map(|field| field.parse::<u32>().ok());
        let mut next = || fields.next().flatten().and_then(|number| Pid::from_raw(number as i32));
        Some(Process { id, parent: next(), group: next() })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(describe).collect()
}
