//! One pass over an overlay's upper folder.
//!
//! This runs outside the sandbox while background jobs may be at work in both trees, so each step goes through an open
//! folder and follows no link.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufRead, BufReader};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, XattrFlags};

use super::{Judge, output};
use crate::Refusal;
use crate::folder::{self, descriptor_path};

/// Marks an upper folder that replaces the real one, and does not add to it.
const OPAQUE: &str = "user.overlay.opaque";
const CONFLICT: &str = "unchanged by this command, as someone else changed it in the meantime";

pub(super) type Moment = (i64, i64);

pub(super) fn changed_at(status: &Metadata) -> Moment {
    (status.ctime(), status.ctime_nsec())
}

fn permissions(status: &Metadata) -> Permissions {
    Permissions::from_mode(status.mode() & 0o777)
}

pub(super) struct Folder(OwnedFd);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Folder> {
        Ok(Folder(rustix::fs::open(
            path,
            OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?))
    }

    fn at(&self, name: impl AsRef<Path>) -> PathBuf {
        descriptor_path(&self.0).join(name)
    }

    fn names(&self) -> io::Result<BTreeSet<OsString>> {
        fs::read_dir(self.at(""))?.map(|entry| Ok(entry?.file_name())).collect()
    }

    /// The subfolder `name`, made with the mode of `real` if it is missing.
    pub fn mirror(&self, name: &OsStr, real: &Path) -> io::Result<Folder> {
        Folder::open(&self.at(name)).or_else(|_| {
            folder::remove(&self.at(name))?;
            fs::create_dir(self.at(name))?;
            let made = Folder::open(&self.at(name))?;
            real.metadata().map_or(Ok(()), |status| fs::set_permissions(made.at(""), permissions(&status)))?;
            folder::unlock(&made.at(""));
            Ok(made)
        })
    }

    fn is_opaque(&self) -> bool {
        let mut value = [0];
        rustix::fs::getxattr(self.at(""), OPAQUE, &mut value).is_ok() && value == *b"y"
    }

    pub fn set_opaque(&self, opaque: bool) -> io::Result<()> {
        let path = self.at("");
        Ok(if opaque {
            rustix::fs::setxattr(path, OPAQUE, b"y", XattrFlags::empty())
        } else {
            rustix::fs::removexattr(path, OPAQUE)
        }?)
    }
}

/// A folder of the real tree, which is created only once something is to be put in it.
struct Real<'a> {
    parent: Option<(&'a Real<'a>, &'a OsStr)>,
    folder: OnceCell<Folder>,
}

impl Real<'_> {
    fn status(&self, name: &OsStr) -> Option<Metadata> {
        self.folder.get()?.at(name).symlink_metadata().ok()
    }

    fn create(&self) -> io::Result<&Folder> {
        if let Some(folder) = self.folder.get() {
            return Ok(folder);
        }
        let (parent, name) = self.parent.ok_or(io::ErrorKind::NotFound)?;
        let path = parent.create()?.at(name);
        let folder = fs::create_dir(&path).and_then(|()| Folder::open(&path))?;
        Ok(self.folder.get_or_init(|| folder))
    }
}

pub(super) struct Merge<'a> {
    judge: &'a Judge,
    target: &'a Path,
    upper: &'a Path,
    since: Moment,
    /// Whether processes may have files and folders of the overlay open.
    jobs: bool,
    /// Whether to carry nothing over.
    discard: bool,
    pub refused: Vec<Refusal>,
    pub dropped_an_edit: bool,
}

impl<'a> Merge<'a> {
    pub fn new(judge: &'a Judge, target: &'a Path, upper: &'a Path, since: Moment, jobs: bool, discard: bool) -> Self {
        Merge { judge, target, upper, since, jobs, discard, refused: Vec::new(), dropped_an_edit: false }
    }

    pub fn all(&mut self) -> io::Result<()> {
        folder::unlock(self.upper);
        let real = Real { parent: None, folder: Folder::open(self.target)?.into() };
        self.contents(&Folder::open(self.upper)?, &real, self.target, false)
    }

    fn contents(&mut self, upper: &Folder, real: &Real, path: &Path, opaque: bool) -> io::Result<()> {
        let names = upper.names()?;
        if let (true, Some(real)) = (opaque, real.folder.get()) {
            for gone in real.names()?.difference(&names) {
                self.delete(real, gone, &path.join(gone))?;
            }
        }
        for name in &names {
            let path = path.join(name);
            if let Err(error) = self.entry(upper, real, name, &path, opaque) {
                // A job may remove its own file under our hands.
                if upper.at(name).symlink_metadata().is_ok() {
                    self.refuse(&path, format!("not saved: {error}"));
                    folder::remove(&upper.at(name))?;
                }
            }
        }
        Ok(())
    }

    fn entry(&mut self, upper: &Folder, real: &Real, name: &OsStr, path: &Path, opaque: bool) -> io::Result<()> {
        let source = upper.at(name);
        let status = source.symlink_metadata()?;
        let is_deletion = status.file_type().is_char_device();
        if self.is_private(path, status.is_dir() || is_deletion) {
            return Ok(());
        } else if status.is_dir() {
            return self.folder(upper, real, name, path, opaque);
        } else if let (true, Some(real)) = (is_deletion, real.folder.get()) {
            self.delete(real, name, path)?;
        } else if status.is_file() || status.is_symlink() {
            if self.file(&source, &status, real, name, path)? {
                return Ok(());
            }
        } else if self.jobs && !is_deletion {
            // A job's socket or FIFO.
            return Ok(());
        }
        fs::remove_file(source)
    }

    fn folder(&mut self, parent: &Folder, around: &Real, name: &OsStr, path: &Path, opaque: bool) -> io::Result<()> {
        let upper = Folder::open(&parent.at(name))?;
        let status = upper.at("").metadata()?;
        let touched = changed_at(&status) >= self.since && !self.discard;
        folder::unlock(&upper.at(""));
        let real = Real { parent: Some((around, name)), folder: OnceCell::new() };
        let before = around.status(name);
        match &before {
            Some(before) if before.is_dir() => drop(real.folder.set(Folder::open(&around.create()?.at(name))?)),
            Some(_) if !touched || !self.delete(around.create()?, name, path)? => {
                return folder::remove(&parent.at(name));
            }
            _ => {}
        }
        let (replaces, was_empty) = (upper.is_opaque(), upper.names()?.is_empty());
        self.contents(&upper, &real, path, opaque || replaces)?;
        if replaces {
            upper.set_opaque(false)?;
        }

        let verdict = self.judge.check_folder(path);
        let new_mode = before.as_ref().is_none_or(|before| permissions(before) != permissions(&status));
        match verdict {
            Ok(()) if touched && new_mode && (real.folder.get().is_some() || was_empty) => {
                fs::set_permissions(real.create()?.at(""), permissions(&status))?
            }
            Err(refusal) if touched && new_mode && (before.is_some() || was_empty) => self.refused.push(refusal),
            _ => {}
        }
        let Some(real) = real.folder.get() else { return folder::remove(&parent.at(name)) };
        // A job may be standing in it, and build output may be lying in it.
        if self.jobs || fs::remove_dir(parent.at(name)).is_err() {
            let wanted = permissions(&real.at("").metadata()?);
            if permissions(&upper.at("").metadata()?) != wanted {
                fs::set_permissions(upper.at(""), wanted)?;
            }
        }
        Ok(())
    }

    /// Whether the upper copy must stay, as a job is still writing it.
    fn file(&mut self, source: &Path, status: &Metadata, real: &Real, name: &OsStr, path: &Path) -> io::Result<bool> {
        let before = real.status(name);
        let content = Content::open(source, status)?;
        let in_use = self.jobs && matches!(&content, Content::File(file) if is_being_written(file));
        if let (Some(before), Some(real)) = (&before, real.folder.get())
            && content.equals(status, &real.at(name), before)?
        {
            return Ok(in_use);
        }
        if !self.allows(path, before.as_ref().filter(|before| !before.is_dir())) {
            self.dropped_an_edit |= before.is_some() && !crate::leftovers::is_lock_file(path);
            return Ok(false);
        }
        let real = real.create()?;
        if before.is_some_and(|before| before.is_dir()) && !self.delete(real, name, path)? {
            return Ok(false);
        }
        let draft = hwcode_disk::Draft::in_folder(real.0.try_clone()?, name, 0o600)?;
        match Content::open(source, status)? {
            Content::Link(target) => draft.publish_link(&target)?,
            Content::File(mut file) => {
                io::copy(&mut file, &mut draft.file())?;
                draft.file().set_permissions(permissions(status))?;
                draft.publish()?;
            }
        }
        Ok(in_use)
    }

    /// Removes as much of a real entry as is allowed, and says whether that was all of it.
    fn delete(&mut self, real: &Folder, name: &OsStr, path: &Path) -> io::Result<bool> {
        let Ok(status) = real.at(name).symlink_metadata() else { return Ok(true) };
        if !status.is_dir() {
            let allowed = self.allows(path, Some(&status));
            return if allowed { fs::remove_file(real.at(name)).map(|()| true) } else { Ok(false) };
        }
        let verdict = self.judge.check_folder(path);
        if self.discard || (verdict.is_err() && self.is_private(path, true)) {
            return Ok(false);
        }
        let inner = Folder::open(&real.at(name))?;
        let (names, mut emptied) = (inner.names()?, true);
        for name in &names {
            emptied &= self.delete(&inner, name, &path.join(name))?;
        }
        match verdict {
            Err(refusal) if names.is_empty() => self.refused.push(refusal),
            _ if emptied => return fs::remove_dir(real.at(name)).map(|()| true),
            _ => {}
        }
        Ok(false)
    }

    fn allows(&mut self, path: &Path, before: Option<&Metadata>) -> bool {
        match self.judge.check(path) {
            _ if self.discard => {}
            Err(refusal) => self.refused.push(refusal),
            // Removing one name of a file touches the others, but does not modify them.
            Ok(())
                if before.is_some_and(|before| {
                    changed_at(before).min((before.mtime(), before.mtime_nsec())) > self.since
                }) =>
            {
                self.refuse(path, CONFLICT.into());
            }
            Ok(()) => return true,
        }
        false
    }

    fn refuse(&mut self, path: &Path, reason: String) {
        self.refused.push(Refusal::new(path.strip_prefix(&self.judge.root).unwrap_or(path), reason));
    }

    fn is_private(&self, path: &Path, is_folder: bool) -> bool {
        let Judge { root, scope, .. } = self.judge;
        let relative = path.strip_prefix(root).ok().filter(|_| self.target == root);
        relative.is_some_and(|relative| output::is_private(relative, is_folder, root, self.upper, scope))
    }
}

enum Content {
    File(File),
    Link(PathBuf),
}

impl Content {
    fn open(path: &Path, status: &Metadata) -> io::Result<Content> {
        if status.is_symlink() {
            return fs::read_link(path).map(Content::Link);
        }
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(Content::File(rustix::fs::open(path, flags, Mode::empty())?.into()))
    }

    fn equals(self, status: &Metadata, other: &Path, other_status: &Metadata) -> io::Result<bool> {
        if (status.mode(), status.len()) != (other_status.mode(), other_status.len()) {
            return Ok(false);
        }
        match (self, Content::open(other, other_status)?) {
            (Content::Link(one), Content::Link(other)) => Ok(one == other),
            (Content::File(one), Content::File(other)) => same_bytes(BufReader::new(one), BufReader::new(other)),
            _ => Ok(false),
        }
    }
}

fn same_bytes(mut one: impl BufRead, mut other: impl BufRead) -> io::Result<bool> {
    loop {
        let (left, right) = (one.fill_buf()?, other.fill_buf()?);
        let length = left.len().min(right.len());
        if length == 0 || left[..length] != right[..length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

/// The kernel grants a read lease only on a file that nobody has open for writing.
#[expect(unsafe_code, reason = "leases have no safe wrapper")]
fn is_being_written(file: &File) -> bool {
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: all three take a number. A broken lease raises a signal, so it is first made one that is ignored.
    unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG);
        let refused = libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) != 0;
        let busy = refused && io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
        libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_UNLCK);
        busy
    }
}
