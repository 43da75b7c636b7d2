//! Runs commands one at a time, passes their output on, and drains what their background jobs print.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, test_kill_process_group};

use super::platform::Confinement;
use super::traffic::{Traffic, lock};
use super::{Line, tree};
use crate::Exit;
use crate::wire::{Job, Order, Report};

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
const RECHECK: Duration = Duration::from_millis(10);

struct Server<'a> {
    line: &'a mut Line,
    confinement: Confinement,
    traffic: &'a Traffic,
    bash: PathBuf,
    env: Vec<(OsString, OsString)>,
    child_ended: UnixStream,
    /// Of the command that is running.
    output: Option<PipeReader>,
    /// Pipes that background jobs still hold.
    drains: Vec<PipeReader>,
    /// The process groups of earlier commands that still have members.
    groups: Vec<Pid>,
    buffer: Vec<u8>,
}

pub(super) fn serve(
    line: &mut Line,
    confinement: Confinement,
    traffic: &Traffic,
    env: Vec<(OsString, OsString)>,
) -> io::Result<()> {
    let mut server = Server {
        line,
        confinement,
        traffic,
        // A `bash` that a command put on the PATH must not run the checks.
        bash: Some(PathBuf::from("/bin/bash")).filter(|bash| bash.exists()).unwrap_or("bash".into()),
        env,
        child_ended: notice_ended_children()?,
        output: None,
        drains: Vec::new(),
        groups: Vec::new(),
        buffer: vec![0; 64 * 1024],
    };
    server.line.send(&Report::Ready { has_broker: server.confinement.has_broker() })?;
    loop {
        let order = server.next_order(None)?;
        let jobs = server.has_jobs();
        let report = match order {
            Some(Order::Run(job)) => server.run(*job, jobs)?,
            Some(Order::CountJobs) => Report::Idle { jobs, findings: server.confinement.findings(jobs)? },
            Some(Order::Cancel) | None => continue,
        };
        server.line.send(&report)?;
    }
}

impl Server<'_> {
    fn run(&mut self, mut job: Job, jobs: bool) -> io::Result<Report> {
        let mut earlier: HashSet<Pid> = self.groups.iter().copied().collect();
        if jobs {
            earlier.extend(tree::below(|_| false).iter().flat_map(|job| [Some(job.id), job.group]).flatten());
        }
        let deadline = Instant::now().checked_add(job.timeout);
        let (output, input) = io::pipe()?;
        lock(&self.traffic.ports).clone_from(&job.ports);
        let mut command = self.confinement.command(&self.bash, &self.env, &mut job)?;
        command.args(["--noprofile", "--norc", "-c", &job.script, "bash"]);
        command.env("PWD", &job.cwd).envs(job.env).envs(self.traffic.variables()).current_dir(job.cwd);
        command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).process_group(0);
        let shell = match command.spawn() {
            Ok(child) => Pid::from_child(&child),
            Err(error) => return Ok(Report::NotStarted(error.to_string())),
        };
        drop(command);
        self.output = Some(output);
        let exit = self.wait_for(shell, deadline)?;
        if matches!(exit, Exit::TimedOut | Exit::Cancelled) {
            self.end_command(&earlier)?;
        }
        self.finish_output()?;
        self.groups.push(shell);
        let jobs = self.has_jobs();
        Ok(Report::Ended { exit, jobs, connections: self.traffic.take(), findings: self.confinement.findings(jobs)? })
    }

    fn wait_for(&mut self, shell: Pid, deadline: Option<Instant>) -> io::Result<Exit> {
        loop {
            let order = self.next_order(deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())))?;
            let mut exit = None;
            tree::reap(|child, status| {
                if child == shell {
                    exit = status.exit_status().map(Exit::Code).or(status.terminating_signal().map(Exit::Signal));
                }
            });
            match (exit, order) {
                (Some(exit), _) => return Ok(exit),
                (_, Some(Order::Cancel)) => return Ok(Exit::Cancelled),
                _ if deadline.is_some_and(|deadline| deadline <= Instant::now()) => return Ok(Exit::TimedOut),
                _ => {}
            }
        }
    }

    /// Ends every process that is not part of an `earlier` job.
    fn end_command(&mut self, earlier: &HashSet<Pid>) -> io::Result<()> {
        let is_job = |process: &tree::Process| {
            earlier.contains(&process.id) || process.group.is_some_and(|group| earlier.contains(&group))
        };
        tree::signal(&tree::below(is_job), Signal::TERM);
        let patience = Instant::now() + GRACE;
        loop {
            self.next_order(Some(RECHECK))?;
            tree::reap(|_, _| {});
            let left = tree::below(is_job);
            if left.is_empty() {
                return Ok(());
            }
            if Instant::now() > patience {
                tree::signal(&left, Signal::KILL);
            }
        }
    }

    /// Passes on what was written before the shell ended, and no more: a job may never stop writing.
    fn finish_output(&mut self) -> io::Result<()> {
        let Some(mut output) = self.output.take() else { return Ok(()) };
        let mut rest = vec![0; rustix::io::ioctl_fionread(&output)? as usize];
        if !rest.is_empty() {
            output.read_exact(&mut rest)?;
            self.line.send_output(&rest)?;
        }
        self.drains.push(output);
        Ok(())
    }

    fn has_jobs(&mut self) -> bool {
        let children = tree::reap(|_, _| {});
        self.groups.retain(|group| test_kill_process_group(*group).is_ok());
        children || !self.groups.is_empty()
    }

    /// Waits until something happens, and deals with all of it but an order.
    fn next_order(&mut self, patience: Option<Duration>) -> io::Result<Option<Order>> {
        let mut sources = vec![PollFd::new(&self.line.0, PollFlags::IN), PollFd::new(&self.child_ended, PollFlags::IN)];
        sources.extend(self.output.iter().chain(&self.drains).map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
        match poll(&mut sources, patience.as_ref()) {
            Err(rustix::io::Errno::INTR) => return Ok(None),
            other => other?,
        };
        let ready: Vec<bool> = sources.iter().map(|source| !source.revents().is_empty()).collect();
        let mut pipes = ready[2..].iter().copied();
        if ready[1] {
            self.child_ended.read(&mut self.buffer).map(drop)?;
        }
        if let Some(output) = &mut self.output
            && pipes.next() == Some(true)
        {
            match output.read(&mut self.buffer)? {
                0 => self.output = None,
                length => self.line.send_output(&self.buffer[..length])?,
            }
        }
        self.drains.retain_mut(|pipe| pipes.next() != Some(true) || pipe.read(&mut self.buffer).is_ok_and(|n| n > 0));
        ready[0].then(|| self.line.receive()).transpose()
    }
}

/// A socket that becomes readable when a child ends.
fn notice_ended_children() -> io::Result<UnixStream> {
    static WRITER: AtomicI32 = AtomicI32::new(-1);
    extern "C" fn on_child(_: libc::c_int) {
        // SAFETY: `write` may be called in a handler, and the descriptor is never closed.
        unsafe { libc::write(WRITER.load(Ordering::Relaxed), c"".as_ptr().cast(), 1) };
    }
    let (reader, writer) = UnixStream::pair()?;
    writer.set_nonblocking(true)?;
    WRITER.store(writer.into_raw_fd(), Ordering::Relaxed);
    // SAFETY: the handler does nothing but that write.
    unsafe {
        libc::signal(libc::SIGCHLD, on_child as extern "C" fn(libc::c_int) as libc::sighandler_t);
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
    Ok(reader)
}
