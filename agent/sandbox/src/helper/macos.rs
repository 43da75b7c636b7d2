//! The helper on macOS, where each command runs under `sandbox-exec`.

use std::ffi::{CStr, OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rustix::event::PollFlags;
use rustix::process::{Pid, getpid, getsid};

use super::proxy::Proxy;
use super::traffic::Traffic;
use super::tree::Process;
use crate::wire::{Findings, Job, Rules, Setup};
use crate::{Backend, Network, folder, seatbelt, spawn};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
pub(super) const DESCRIPTORS: &str = "/dev/fd";
pub(super) const HANG_UP: PollFlags = PollFlags::HUP;

pub(super) fn probe() -> io::Result<()> {
    let tried =
        spawn::command(SANDBOX_EXEC, &[]).args(["-p", "(version 1)(allow default)", "/usr/bin/true"]).output()?;
    if tried.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&tried.stderr))) }
}

pub(super) fn prepare(_: Backend) -> io::Result<()> {
    Ok(())
}

/// For a program that holds credentials.
pub(super) fn confined_program(path: &Path, env: &[(OsString, OsString)], rules: &Rules) -> Result<Command, String> {
    let own = rules.writable.first().cloned().ok_or("the program has no folder of its own")?;
    let setup =
        Setup { backend: Backend::Seatbelt, network: Network::Any, root: own.clone(), temp: own, ..Setup::default() };
    let mut command = spawn::command(SANDBOX_EXEC, env);
    command.arg("-p").arg(seatbelt::profile(&setup, rules, &[], None, None)).arg(path);
    Ok(command)
}

pub(super) struct Confinement {
    setup: Setup,
    proxy_port: Option<u16>,
    user_folders: Vec<PathBuf>,
}

impl Confinement {
    pub fn enter(setup: Setup, traffic: &Arc<Traffic>) -> io::Result<Result<Confinement, PathBuf>> {
        if !setup.hosts.is_empty() {
            let proxy = Proxy::bind(&setup.hosts, traffic)?;
            std::thread::spawn(|| proxy.serve());
        }
        let user_folders = match setup.backend {
            Backend::Off => Vec::new(),
            _ => create_user_folders(&seatbelt::user_folder_name(&setup))?,
        };
        let proxy_port = traffic.proxy.get().map(|proxy| proxy.port());
        Ok(Ok(Confinement { setup, proxy_port, user_folders }))
    }

    pub fn has_broker(&self) -> bool {
        false
    }

    pub fn findings(&self, _has_jobs: bool) -> io::Result<Findings> {
        Ok(Findings::default())
    }

    pub fn command(&self, shell: &Path, env: &[(OsString, OsString)], job: &mut Job) -> io::Result<Command> {
        if self.setup.backend == Backend::Off {
            return Ok(spawn::command(shell, env));
        }
        let ports = job.ports.as_deref();
        let profile = seatbelt::profile(&self.setup, &job.rules, &self.user_folders, ports, self.proxy_port);
        let mut command = spawn::command(SANDBOX_EXEC, env);
        command.envs(seatbelt::variables(&self.setup, env)).arg("-p").arg(profile).arg(shell);
        Ok(command)
    }
}

/// Makes a folder called `name` in the user's temp folder and in their cache folder. macOS clears both by itself.
fn create_user_folders(name: &str) -> io::Result<Vec<PathBuf>> {
    let create = |which| {
        let path = system_folder(which)?.canonicalize()?.join(name);
        folder::create_private(&path)?;
        Ok(path)
    };
    [libc::_CS_DARWIN_USER_TEMP_DIR, libc::_CS_DARWIN_USER_CACHE_DIR].into_iter().map(create).collect()
}

fn system_folder(which: libc::c_int) -> io::Result<PathBuf> {
    let mut buffer = [0u8; libc::PATH_MAX as usize];
    // SAFETY: the call writes no more than the length that it is given.
    if unsafe { libc::confstr(which, buffer.as_mut_ptr().cast(), buffer.len()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    let path = CStr::from_bytes_until_nul(&buffer).map_err(io::Error::other)?;
    Ok(OsStr::from_bytes(path.to_bytes()).into())
}

/// Orphans go to launchd here, so those of the helper's session are listed as its children.
pub(super) fn processes() -> Vec<Process> {
    let listing = spawn::command("/bin/ps", &[]).args(["-axo", "pid=,ppid=,pgid="]).output();
    let session = getsid(None).ok();
    let parse = |line: &str| {
        let mut numbers = line.split_whitespace().map(|number| number.parse().ok().and_then(Pid::from_raw));
        let (id, parent, group) = (numbers.next()??, numbers.next()?, numbers.next()?);
        let ours = Some(getsid(Some(id)).ok()?) == session && Some(id) != session && id != getpid();
        Some(Process { id, parent: if ours && parent == Some(Pid::INIT) { Some(getpid()) } else { parent }, group })
    };
    String::from_utf8_lossy(&listing.map(|listing| listing.stdout).unwrap_or_default())
        .lines()
        .filter_map(parse)
        .collect()
}
