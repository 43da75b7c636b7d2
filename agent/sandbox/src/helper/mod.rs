//! The helper: this program again, kept for as long as a policy is in use, so that a command costs one spawn.
//!
//! It is two processes. The warden only waits, and ends all that is below it once hwcode or the server is gone.
//! The server confines itself and starts the commands.

#![expect(unsafe_code, reason = "confining a process takes system calls that have no safe wrapper")]

mod head;
#[cfg(target_os = "linux")]
pub(crate) mod linux;
mod lone;
#[cfg(not(target_os = "linux"))]
mod macos;
pub(crate) mod proxy;
mod server;
mod traffic;
mod tree;

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

#[cfg(target_os = "linux")]
use linux as platform;
pub(crate) use lone::lone_command;
#[cfg(not(target_os = "linux"))]
use macos as platform;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Pid;
use serde::de::DeserializeOwned;

use crate::environment::local_proxy_port;
use crate::wire::{self, Report, Setup};

/// Belongs on the first line of `main`, before any thread starts. In the helper it never returns.
pub fn run_helper_if_asked() {
    let result = match std::env::args_os().nth(1) {
        Some(argument) if argument == wire::SERVE => serve(),
        Some(argument) if argument == wire::PROBE => platform::probe(),
        _ => return,
    };
    if let Err(error) = &result {
        let _ = write!(io::stderr(), "{error}");
    }
    std::process::exit(result.is_err().into());
}

fn serve() -> io::Result<()> {
    let mut line = Line(io::stdin().as_fd().try_clone_to_owned()?.into());
    let result = split(&mut line);
    if let Err(error) = &result {
        line.send(&Report::Failed(error.to_string()))?;
    }
    result
}

fn split(line: &mut Line) -> io::Result<()> {
    close_inherited(line)?;
    let setup: Setup = line.receive()?;
    platform::prepare(setup.backend)?;
    let (server_gone, server_alive) = io::pipe()?;
    if fork()?.is_none() {
        let traffic = std::sync::Arc::default();
        // With these, a request for a server on this machine would go to a closed port too.
        let is_closed =
            |variable: &_| local_proxy_port(variable).is_some_and(|port| setup.closed_ports.contains(&port));
        let env = std::env::vars_os().filter(|variable| !is_closed(variable)).collect();
        return match platform::Confinement::enter(setup, &traffic)? {
            Ok(confinement) => server::serve(line, confinement, &traffic, env),
            Err(folder) => line.send(&Report::NoOverlay(folder)),
        };
    }
    drop(server_alive);
    let mut ends = [PollFd::new(&line.0, platform::HANG_UP), PollFd::new(&server_gone, PollFlags::IN)];
    let waited = rustix::io::retry_on_intr(|| poll(&mut ends, None));
    tree::end_all();
    Ok(waited.map(drop)?)
}

/// A descriptor that hwcode itself inherited would be a way out for every command.
fn close_inherited(line: &Line) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let names: Vec<_> = std::fs::read_dir(platform::DESCRIPTORS)?.flatten().map(|entry| entry.file_name()).collect();
    for descriptor in names.iter().filter_map(|name| name.to_str()?.parse::<i32>().ok()) {
        if descriptor > 2 && descriptor != line.0.as_raw_fd() {
            // SAFETY: nothing in this process owns a descriptor yet, other than the line.
            unsafe { libc::close(descriptor) };
        }
    }
    Ok(())
}

/// The child's id, or `None` in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the helper forks before it starts any thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        child => Ok(Pid::from_raw(child)),
    }
}

/// The helper's end of the socket to hwcode.
struct Line(UnixStream);

impl Line {
    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut header = [0; wire::HEADER];
        self.0.read_exact(&mut header)?;
        let mut body = vec![0; wire::body_length(header)];
        self.0.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }

    fn send(&mut self, report: &Report) -> io::Result<()> {
        self.0.write_all(&wire::message(report)?)
    }

    fn send_output(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(&wire::frame(wire::OUTPUT, bytes))
    }
}
