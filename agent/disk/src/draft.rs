//! A file on its way to its name.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, RawMode, RenameFlags, open, openat, renameat, renameat_with};
use rustix::fs::{statat, symlinkat, unlinkat};
use rustix::io::Errno;

use crate::claim::{self, ENDING, LINK};
use crate::folder::{create_private, parent_of};

/// Passing through a folder must not need the right to list it.
#[cfg(target_os = "linux")]
pub const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
pub const PASS_THROUGH: OFlags = OFlags::RDONLY;

/// It is removed when it is dropped unpublished. No step follows a link in its folder.
pub struct Draft {
    file: File,
    folder: OwnedFd,
    /// `None` once it is published.
    name: Option<PathBuf>,
    target: OsString,
}

impl Draft {
    /// The umask applies to `mode`.
    pub fn of(path: &Path, mode: u32) -> io::Result<Self> {
        let name = path.file_name().ok_or(io::ErrorKind::IsADirectory)?;
        Self::in_folder(
            open(parent_of(path), PASS_THROUGH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?,
            name,
            mode,
        )
    }

    /// Drafts take the lowest number that is not in use, so one that a kill left goes without a look at the folder.
    pub fn in_folder(folder: OwnedFd, target: &OsStr, mode: u32) -> io::Result<Self> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut number = 0_u64;
        loop {
            let name = PathBuf::from(format!(".{number}{ENDING}"));
            match openat(&folder, &name, flags, Mode::from_bits_truncate(mode as RawMode)).map(File::from) {
                Ok(file) if claim::hold(&file, &folder, &name) => {
                    return Ok(Self { file, folder, name: Some(name), target: target.into() });
                }
                Ok(_) | Err(Errno::EXIST) => {}
                Err(error) => return Err(error.into()),
            }
            let is_free = claim::abandoned(&folder, &name).is_some_and(|_lock| unlink(&folder, &name));
            number += u64::from(!is_free);
        }
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn with(mut self, bytes: &[u8]) -> io::Result<Self> {
        self.file.write_all(bytes).map(|()| self)
    }

    /// Ends the writing, as a file that is open for it cannot be run. Gives the draft's name in its folder.
    pub fn close(&mut self) -> io::Result<&Path> {
        let name = self.name.take().ok_or(io::ErrorKind::NotFound)?;
        let reader = claim::open(&self.folder, &name)?;
        self.file.unlock()?;
        reader.lock()?;
        if !claim::is_named(&self.file, &self.folder, &name) {
            return Err(io::Error::other("another process is writing there too"));
        }
        self.file = reader;
        Ok(self.name.insert(name))
    }

    /// After a kill the name has the old file or the new one.
    pub fn publish(mut self) -> io::Result<()> {
        self.rename(|folder, from, to| renameat(folder, from, folder, to))
    }

    /// The same after a power cut.
    pub fn publish_durably(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        self.rename(|folder, from, to| renameat(folder, from, folder, to))?;
        claim::open(&self.folder, Path::new(".")).map_or(Ok(()), |folder| folder.sync_all())
    }

    /// Only where no file has the name. It stays open for appending, and locked.
    pub fn publish_new(mut self) -> io::Result<File> {
        let file = self.file.try_clone()?;
        rustix::fs::fcntl_setfl(&file, OFlags::APPEND)?;
        self.rename(|folder, from, to| match renameat_with(folder, from, folder, to, RenameFlags::NOREPLACE) {
            Err(error) if is_unsupported(error) => match statat(folder, to, AtFlags::SYMLINK_NOFOLLOW) {
                Ok(_) => Err(Errno::EXIST),
                Err(_) => renameat(folder, from, folder, to),
            },
            done => done,
        })?;
        Ok(file)
    }

    /// Gives the name to a symbolic link instead.
    pub fn publish_link(self, to: &Path) -> io::Result<()> {
        let link = link_of(self.name.as_ref().ok_or(io::ErrorKind::NotFound)?);
        symlinkat(to, &self.folder, &link)?;
        Ok(renameat(&self.folder, &link, &self.folder, &self.target)?)
    }

    fn rename(&mut self, how: impl FnOnce(&OwnedFd, &Path, &OsStr) -> rustix::io::Result<()>) -> io::Result<()> {
        how(&self.folder, self.name.as_ref().ok_or(io::ErrorKind::NotFound)?, &self.target)?;
        self.name = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            unlink(&self.folder, name);
        }
    }
}

/// Some network file systems know only the plain rename.
pub(crate) fn is_unsupported(error: Errno) -> bool {
    [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].contains(&error)
}

fn link_of(draft: &Path) -> String {
    format!("{}{LINK}", draft.display())
}

fn unlink(folder: &OwnedFd, draft: &Path) -> bool {
    let _ = unlinkat(folder, link_of(draft), AtFlags::empty());
    unlinkat(folder, draft, AtFlags::empty()).is_ok()
}

/// For the user alone, as are the folders that are made for it.
pub fn save_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_private(parent_of(path))?;
    // An abandoned draft may hold a secret that this write takes away.
    claim::sweep(parent_of(path));
    Draft::of(path, 0o600)?.with(bytes)?.publish_durably()
}

/// The same without a wait for the disk, for what can be made again.
pub fn save_cache(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = match Draft::of(path, 0o600) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            create_private(parent_of(path)).and_then(|()| Draft::of(path, 0o600))
        }
        draft => draft,
    };
    draft?.with(bytes)?.publish()
}

/// For a file that people edit too: a link stays a link, the file keeps its mode, and a read-only one is refused.
pub fn save_users_file(path: &Path, bytes: &[u8], new_mode: u32) -> io::Result<()> {
    let old = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?.permissions()),
    };
    if old.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // A loop of links has failed above.
    let mut real = path.to_owned();
    while let Ok(target) = fs::read_link(&real) {
        real.pop();
        real.push(target);
    }
    let draft = Draft::of(&real, new_mode)?;
    old.map_or(Ok(()), |old| draft.file().set_permissions(old))?;
    draft.with(bytes)?.publish_durably()
}
