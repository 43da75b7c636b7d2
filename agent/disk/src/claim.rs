//! Who a draft belongs to. Only the holder of its lock renames or removes it.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, fstat, openat, statat};

pub(crate) const ENDING: &str = ".hwcode-draft";
/// A link cannot be locked, so it has the name of the file that is locked for it, and this.
pub(crate) const LINK: &str = "-link";
/// In a folder that is to outlive its maker.
pub(crate) const KEPT: &str = ".hwcode-kept";

pub fn is_draft(name: &OsStr) -> bool {
    name.as_encoded_bytes().ends_with(ENDING.as_bytes())
}

/// Locks a draft that was just made. False if another process took it for abandoned in between.
pub(crate) fn hold(file: &File, folder: impl AsFd, name: &Path) -> bool {
    // Where there are no locks, nobody can take it away either.
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_named(file, folder, name)
}

/// The lock of a draft of this user's that nobody is at work on.
pub(crate) fn abandoned(folder: impl AsFd, name: &Path) -> Option<File> {
    let file = open(&folder, name).ok()?;
    let is_own = file.metadata().ok()?.uid() == rustix::process::geteuid().as_raw();
    (is_own && file.try_lock().is_ok() && is_named(&file, folder, name)).then_some(file)
}

pub(crate) fn open(folder: impl AsFd, name: &Path) -> std::io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(openat(folder, name, flags, Mode::empty())?.into())
}

pub(crate) fn is_named(file: &File, folder: impl AsFd, name: &Path) -> bool {
    let both = fstat(file).ok().zip(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok());
    both.is_some_and(|(held, named)| (held.st_dev, held.st_ino) == (named.st_dev, named.st_ino))
}

/// Removes the drafts that killed processes left in a folder. What will not go is tried again the next time.
pub fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| is_draft(&entry.file_name())) {
        let path = entry.path();
        if let Some(_lock) = abandoned(CWD, &path).filter(|_| !path.join(KEPT).exists()) {
            let _ = fs::remove_file(folder.join(format!("{}{LINK}", entry.file_name().display())));
            let _ = crate::remove(&path);
        }
    }
}
