//! A name in an open folder.
//!
//! Code outside the sandbox works on files while sandboxed jobs may be renaming folders and planting links. Every step
//! therefore goes through a folder that was opened without following any link.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use hwcode_disk::PASS_THROUGH;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat, mkdirat, open, openat, readlinkat, statat};
use rustix::io::Errno;

const FOLDER: OFlags = PASS_THROUGH.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

pub struct Location {
    pub folder: OwnedFd,
    /// Absolute, with no link before its last name.
    pub path: PathBuf,
}

/// What `lstat` says, in the same types on every system.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    pub kind: FileType,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    pub links: u64,
    pub inode: u64,
    pub modified: (i64, i64),
    pub changed: (i64, i64),
}

impl From<Stat> for Status {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn from(stat: Stat) -> Status {
        Status {
            kind: FileType::from_raw_mode(stat.st_mode),
            mode: stat.st_mode as u32 & 0o7777,
            size: stat.st_size as u64,
            links: stat.st_nlink as u64,
            inode: stat.st_ino as u64,
            modified: (stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: (stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }
}

impl Location {
    /// Fails if a folder on the way is missing, or is a link.
    pub fn open(path: &Path) -> io::Result<Location> {
        Ok(Location { folder: open_folder(parent_of(path)?)?, path: path.into() })
    }

    pub fn name(&self) -> &OsStr {
        self.path.file_name().unwrap_or_default()
    }

    /// `None` if nothing has this name.
    pub fn status(&self) -> io::Result<Option<Status>> {
        match statat(&self.folder, self.name(), AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => Ok(Some(stat.into())),
            Err(Errno::NOENT) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Opens a regular file for reading, without waiting on a FIFO or a device.
    pub fn read(&self) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = File::from(openat(&self.folder, self.name(), flags, Mode::empty())?);
        match file.metadata()?.file_type() {
            kind if kind.is_file() => Ok(file),
            kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            _ => Err(io::Error::other("it is a FIFO or a device, not a regular file")),
        }
    }

    pub fn link_target(&self) -> io::Result<PathBuf> {
        Ok(OsString::from_vec(readlinkat(&self.folder, self.name(), Vec::new())?.into_bytes()).into())
    }

    /// Changes the permissions of a file or a folder, and never of what a link leads to.
    pub fn set_mode(&self, mode: u32) -> io::Result<()> {
        let mode = Mode::from_bits_truncate(mode as rustix::fs::RawMode);
        #[cfg(target_os = "linux")]
        {
            let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            let file = openat(&self.folder, self.name(), flags, Mode::empty())?;
            Ok(rustix::fs::chmod(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)), mode)?)
        }
        #[cfg(not(target_os = "linux"))]
        Ok(rustix::fs::chmodat(&self.folder, self.name(), mode, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// A new file in the same folder, which takes this name when it is published.
    pub fn draft(&self, mode: u32) -> io::Result<hwcode_disk::Draft> {
        hwcode_disk::Draft::in_folder(self.folder.try_clone()?, self.name(), mode)
    }

    pub(crate) fn create_folder(&self, mode: u32) -> io::Result<()> {
        Ok(mkdirat(&self.folder, self.name(), Mode::from_bits_truncate(mode as rustix::fs::RawMode))?)
    }
}

pub(crate) fn parent_of(path: &Path) -> io::Result<&Path> {
    path.file_name().and(path.parent()).ok_or_else(|| io::ErrorKind::IsADirectory.into())
}

/// Opens the folder at an absolute path, following no link.
pub fn open_folder(path: &Path) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(rustix::fs::CWD, path, FOLDER, Mode::empty(), rustix::fs::ResolveFlags::NO_SYMLINKS) {
        // Some containers know only the older call.
        Err(Errno::NOSYS | Errno::PERM) => {}
        opened => return Ok(opened?),
    }
    let mut steps = path.components().filter(|step| *step != Component::RootDir);
    let top = open("/", FOLDER, Mode::empty())?;
    Ok(steps.try_fold(top, |folder, step| openat(&folder, step.as_os_str(), FOLDER, Mode::empty()))?)
}

/// Whether any process has this file open for writing. The kernel grants a read lease only where none has.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "leases have no safe wrapper")]
pub fn is_open_for_writing(file: impl AsFd) -> bool {
    const F_SETSIG: libc::c_int = 10;
    let file = std::os::fd::AsRawFd::as_raw_fd(&file.as_fd());
    // SAFETY: all three take a number. A broken lease raises a signal, so it is first made one that is ignored.
    unsafe {
        libc::fcntl(file, F_SETSIG, libc::SIGURG);
        if libc::fcntl(file, libc::F_SETLEASE, libc::F_RDLCK) != 0 {
            return io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
        }
        libc::fcntl(file, libc::F_SETLEASE, libc::F_UNLCK);
    }
    false
}

/// Only Linux can tell.
#[cfg(not(target_os = "linux"))]
pub fn is_open_for_writing(_: impl AsFd) -> bool {
    false
}
