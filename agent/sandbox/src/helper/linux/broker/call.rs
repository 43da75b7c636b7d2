//! A system call in which a command's thread is waiting, and what can be learned of that thread.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags, openat, readlinkat};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::helper::linux::checked;

/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS` and its flag, from Linux 6.6.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNCHRONOUS_WAKE_UP: libc::c_ulong = 1;
/// No page is smaller, so a read that ends at a multiple of this stays within one mapping.
const PAGE: u64 = 4096;

pub(super) struct Listener {
    filter: OwnedFd,
    /// `/` and `/proc` as commands see them.
    root: OwnedFd,
    proc: OwnedFd,
}

impl Listener {
    pub fn new(filter: OwnedFd, root: OwnedFd, proc: OwnedFd) -> Arc<Listener> {
        // SAFETY: this request takes a number. Without it each call only takes longer.
        unsafe { libc::ioctl(filter.as_raw_fd(), SET_FLAGS, SYNCHRONOUS_WAKE_UP) };
        Arc::new(Listener { filter, root, proc })
    }

    /// False once the time has come, even if a call waits.
    pub fn has_call_before(&self, time: Instant) -> io::Result<bool> {
        let Some(left) = time.checked_duration_since(Instant::now()) else { return Ok(false) };
        let timeout = Timespec::try_from(left).ok();
        let mut filter = [PollFd::new(&self.filter, PollFlags::IN)];
        Ok(rustix::io::retry_on_intr(|| poll(&mut filter, timeout.as_ref()))? > 0)
    }
}

pub(super) enum Reply {
    /// The kernel makes the call, under its own rules.
    Continue,
    Done,
    Failed(i32),
    Descriptor {
        file: OwnedFd,
        closes_on_exec: bool,
    },
    /// Another thread will answer.
    Later,
}

impl From<io::Error> for Reply {
    fn from(error: io::Error) -> Reply {
        Reply::Failed(error.raw_os_error().unwrap_or(libc::EACCES))
    }
}

#[derive(Clone)]
pub(super) struct Call {
    listener: Arc<Listener>,
    notice: libc::seccomp_notif,
}

impl Call {
    /// `None` if the caller has gone again.
    pub fn receive(listener: &Arc<Listener>) -> io::Result<Option<Call>> {
        // SAFETY: the struct is plain numbers, and the kernel wants it zeroed.
        let mut notice: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in that struct.
        match checked(unsafe { libc::ioctl(listener.filter.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) })
        {
            Ok(_) => Ok(Some(Call { listener: Arc::clone(listener), notice })),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EINTR | libc::ENOENT)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn answer(&self, reply: Reply) {
        let (error, flags) = match reply {
            Reply::Later => return,
            Reply::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Done => (0, 0),
            Reply::Failed(error) => (-error, 0),
            Reply::Descriptor { file, closes_on_exec } => {
                // It fails if the caller has no descriptor left, for one.
                return self.hand_over(&file, closes_on_exec).unwrap_or_else(|error| self.answer(error.into()));
            }
        };
        let answer = libc::seccomp_notif_resp { id: self.notice.id, val: 0, error, flags };
        // SAFETY: this request reads that struct. It fails only if the command has died.
        unsafe { libc::ioctl(self.listener.filter.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    fn hand_over(&self, file: &OwnedFd, closes_on_exec: bool) -> io::Result<()> {
        let addition = libc::seccomp_notif_addfd {
            id: self.notice.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags: if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: this request reads that struct.
        checked(unsafe { libc::ioctl(self.listener.filter.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &addition) })
            .map(drop)
    }

    /// Vouches for what was read by process id, which a new process may have taken over.
    pub fn check_still_waiting(&self) -> io::Result<()> {
        let filter = self.listener.filter.as_raw_fd();
        // SAFETY: this request reads the id.
        checked(unsafe { libc::ioctl(filter, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &self.notice.id) }).map(drop)
    }

    pub fn number(&self) -> libc::c_long {
        self.notice.data.nr.into()
    }

    pub fn arguments(&self) -> [u64; 6] {
        self.notice.data.args
    }

    pub fn thread(&self) -> u32 {
        self.notice.pid
    }

    pub fn root(&self) -> &OwnedFd {
        &self.listener.root
    }

    /// Opens one of the caller's entries in `/proc`, such as `cwd` or `fd/3`.
    pub fn open_in_proc(&self, name: &str, flags: OFlags) -> io::Result<OwnedFd> {
        let path = format!("{}/{name}", self.notice.pid);
        Ok(openat(&self.listener.proc, path, flags | OFlags::CLOEXEC, Mode::empty())?)
    }

    /// The path to which such an entry leads.
    pub fn link_in_proc(&self, name: &str) -> io::Result<PathBuf> {
        let target = readlinkat(&self.listener.proc, format!("{}/{name}", self.notice.pid), Vec::new())?;
        Ok(OsString::from_vec(target.into_bytes()).into())
    }

    /// One of the first lines of the caller's status.
    fn status(&self, field: &str) -> io::Result<String> {
        let mut status = [0; 256];
        let length = File::from(self.open_in_proc("status", OFlags::RDONLY)?).read(&mut status)?;
        let status = String::from_utf8_lossy(&status[..length]);
        Ok(status.lines().find_map(|line| line.strip_prefix(field)).ok_or(Errno::SRCH)?.trim().into())
    }

    pub fn umask(&self) -> io::Result<u32> {
        u32::from_str_radix(&self.status("Umask:")?, 8).map_err(io::Error::other)
    }

    /// If the caller is Git, its arguments. A program can claim any, so only conveniences may hang on this.
    pub fn git_arguments(&self) -> Option<Vec<String>> {
        let mut line = Vec::new();
        File::from(self.open_in_proc("cmdline", OFlags::RDONLY).ok()?).take(PAGE).read_to_end(&mut line).ok()?;
        let mut words = line.split(|byte| *byte == 0).map(String::from_utf8_lossy).filter(|word| !word.is_empty());
        let program = words.next()?;
        let subcommand = program.rsplit('/').next()?.strip_prefix("git")?;
        let first = if subcommand.is_empty() { None } else { Some(subcommand.strip_prefix('-')?.to_owned()) };
        Some(first.into_iter().chain(words.map(String::from)).collect())
    }

    /// The caller's own open file.
    pub fn borrow(&self, descriptor: u64) -> io::Result<OwnedFd> {
        let process = self.status("Tgid:")?.parse().ok().and_then(Pid::from_raw).ok_or(Errno::SRCH)?;
        let process = pidfd_open(process, PidfdFlags::empty())?;
        self.check_still_waiting()?;
        Ok(pidfd_getfd(process, descriptor as i32, PidfdGetfdFlags::empty())?)
    }

    pub fn read(&self, pointer: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0_u8; length];
        let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: length };
        let theirs = libc::iovec { iov_base: pointer as *mut _, iov_len: length };
        // SAFETY: at most `length` bytes are written, to `bytes`.
        let read = unsafe { libc::process_vm_readv(self.notice.pid as libc::pid_t, &ours, 1, &theirs, 1, 0) };
        let read = match checked(read as i64) {
            // A container may forbid that call, and allow the slower way.
            Err(error) if matches!(error.raw_os_error(), Some(libc::EPERM | libc::ENOSYS)) => {
                File::from(self.open_in_proc("mem", OFlags::RDONLY)?).read_at(&mut bytes, pointer)?
            }
            read => read? as usize,
        };
        if read == length { Ok(bytes) } else { Err(Errno::FAULT.into()) }
    }

    pub fn path(&self, pointer: u64) -> io::Result<PathBuf> {
        let mut bytes = self.read(pointer, (PAGE - pointer % PAGE) as usize)?;
        if !bytes.contains(&0) {
            bytes.extend(self.read(pointer + bytes.len() as u64, PAGE as usize)?);
        }
        Some(until_nul(&bytes))
            .filter(|path| path.as_os_str().len() < libc::PATH_MAX as usize)
            .map(PathBuf::from)
            .ok_or(Errno::NAMETOOLONG.into())
    }
}

pub(super) fn until_nul(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]))
}
