//! Writes a journal. Several processes may add to one at the same time.
//!
//! A recorder is told when a file is opened for writing, and sees none of the writes. So it notes what the file holds
//! once nobody has it open any more. That is how undo tells this change from a later one.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hwcode_snapshot::digest;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, linkat, openat, unlinkat};

use crate::location::parent_of;
use crate::log::{Change, Content, FileContent, LOG, Line, Replaced, VERSION, changes};
use crate::{Location, Status, is_open_for_writing};

/// A larger file is identified by its size and time, not by a digest.
pub const LARGEST_HASHED: u64 = 4 << 20;
/// The result of a change to a file up to this size is kept too, so that undo can go round a later edit.
const LARGEST_MERGED: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A person may want the changes taken back. The copies may take `limit` bytes.
    Undo { limit: u64 },
    /// hwcode will take the changes back by itself, and the files' times with them.
    Rollback,
}

/// What is about to happen to the file at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// It is created, or written in place.
    Write,
    /// It is unlinked, or another file is renamed over it.
    Remove,
    /// It lives on under another name.
    Move,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("a copy of it would take the journal past its limit of {} MB", limit / 1_000_000)]
    PastLimit { limit: u64 },
    #[error("no copy of it can be kept for undo: {0}")]
    Io(#[from] io::Error),
}

impl From<RecordError> for io::Error {
    fn from(error: RecordError) -> io::Error {
        io::Error::other(error)
    }
}

/// A run of changes to one file, with nobody else's in between.
struct Run {
    before: Content,
    status_before: Option<Status>,
    /// The file as it was when the result was last noted.
    noted: Option<Status>,
    is_shared: bool,
    copy_of_result: Option<String>,
}

pub struct Recorder {
    purpose: Purpose,
    folder: OwnedFd,
    log: File,
    used: u64,
    runs: HashMap<PathBuf, Run>,
    /// Files that may still be written.
    unfinished: HashSet<PathBuf>,
}

impl Recorder {
    /// Creates the journal if it is missing.
    pub fn open(journal: &Path, purpose: Purpose) -> io::Result<Recorder> {
        hwcode_disk::create_private(journal)?;
        let log = File::options().append(true).create(true).mode(0o600).open(journal.join(LOG))?;
        let has_limit = matches!(purpose, Purpose::Undo { limit } if limit < u64::MAX);
        let copies = has_limit.then(|| fs::read_dir(journal)).transpose()?.into_iter().flatten().flatten();
        let used = copies.filter_map(|copy| copy.metadata().ok()).map(|copy| copy.len()).sum();
        let folder = File::open(journal)?.into();
        let mut recorder = Recorder { purpose, folder, log, used, runs: HashMap::new(), unfinished: HashSet::new() };
        recorder.append(&Line::Version(VERSION))?;
        Ok(recorder)
    }

    /// False once the journal has been removed.
    pub fn exists(&self) -> bool {
        self.log.metadata().is_ok_and(|log| log.nlink() > 0)
    }

    /// Keeps what is at `location`. On an error the change must not be made.
    pub fn before(&mut self, location: &Location, intent: Intent) -> Result<(), RecordError> {
        self.begin(location, |recorder, status| recorder.keep(location, status, intent), intent)
    }

    /// For a change that a person has allowed although there is no room for a copy.
    pub fn before_without_copy(&mut self, location: &Location) -> Result<(), RecordError> {
        self.begin(location, |_, status| Ok(described(status)), Intent::Remove)
    }

    fn begin(
        &mut self,
        location: &Location,
        keep: impl FnOnce(&mut Self, &Status) -> Result<FileContent, RecordError>,
        intent: Intent,
    ) -> Result<(), RecordError> {
        let path = location.path.as_path();
        if self.unfinished.contains(path) {
            return Ok(());
        }
        let status = location.status()?;
        if status.is_some() && self.runs.get(path).is_some_and(|run| run.noted == status) {
            self.append(&Line::Reopened(path.into()))?;
            self.unfinished.insert(path.into());
            return Ok(());
        }
        let before = match &status {
            Some(status) if status.kind == FileType::RegularFile => Content::File(keep(self, status)?),
            _ => without_bytes(location, status.as_ref())?,
        };
        let is_written = intent == Intent::Write && matches!(before, Content::File(_));
        let is_shared =
            is_written && self.purpose != Purpose::Rollback && location.read().is_ok_and(is_open_for_writing);
        Ok(self.start_run(path, before, status, is_shared)?)
    }

    fn start_run(&mut self, path: &Path, before: Content, status: Option<Status>, is_shared: bool) -> io::Result<()> {
        self.append(&Line::Before { path: path.into(), content: before.clone(), is_shared })?;
        let run = Run { before, status_before: status, noted: None, is_shared, copy_of_result: None };
        self.runs.insert(path.into(), run);
        self.unfinished.insert(path.into());
        Ok(())
    }

    /// Follows each call of [`Self::before`], whether or not the change succeeded.
    pub fn after(&mut self, location: &Location) -> io::Result<()> {
        match location.status()? {
            Some(status) if status.kind == FileType::RegularFile => Ok(()),
            status => self.end_run(&location.path, without_bytes(location, status.as_ref())?),
        }
    }

    /// Changes the permissions at `location`.
    pub fn set_mode(&mut self, location: &Location, mode: u32) -> io::Result<()> {
        let status = location.status()?.ok_or(rustix::io::Errno::NOENT)?;
        if status.mode != mode && !self.unfinished.contains(&location.path) {
            self.runs.remove(&location.path);
            self.append(&Line::Mode { path: location.path.as_path().into(), before: status.mode, after: mode })?;
        }
        location.set_mode(mode)
    }

    /// Renames a folder or a large file with `rename`. Undo renames it back, so no copy is needed.
    pub fn move_whole(
        &mut self,
        from: &Path,
        to: &Location,
        rename: impl FnOnce() -> io::Result<()>,
    ) -> Result<io::Result<()>, RecordError> {
        let inside: Vec<PathBuf> = self.unfinished.iter().filter(|path| path.starts_with(from)).cloned().collect();
        inside.iter().try_for_each(|path| self.note_result(path))?;
        self.before(to, Intent::Remove)?;
        if let Err(error) = rename() {
            self.after(to)?;
            return Ok(Err(error));
        }
        self.end_run(&to.path, Content::Absent)?;
        self.append(&Line::Moved { from: from.into(), to: to.path.as_path().into() })?;
        self.unfinished.retain(|path| !path.starts_with(from));
        Ok(Ok(()))
    }

    /// For something that has just arrived at `path`, inside a folder that was renamed.
    pub fn arrived(&mut self, path: &Path) -> io::Result<()> {
        self.start_run(path, Content::Absent, None, false)?;
        self.note_result(path)
    }

    /// Makes the missing folders above `path`.
    pub fn create_parents(&mut self, path: &Path) -> io::Result<Location> {
        match Location::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let parent = self.create_parents(parent_of(path)?)?;
                self.before(&parent, Intent::Write)?;
                let created = parent.create_folder(0o777);
                self.after(&parent)?;
                created.and_then(|()| Location::open(path))
            }
            opened => opened,
        }
    }

    /// Notes the results that another recorder could not, as it was ended along with the files' writers.
    pub fn finish(journal: &Path) -> io::Result<()> {
        let is_unfinished = |change| match change {
            Change::Replaced(replaced) if replaced.after.is_none() => Some(replaced),
            _ => None,
        };
        let unfinished: Vec<_> = changes(journal)?.into_iter().filter_map(is_unfinished).collect();
        if unfinished.is_empty() {
            return Ok(());
        }
        let mut recorder = Recorder::open(journal, Purpose::Undo { limit: u64::MAX })?;
        for Replaced { path, before, is_shared, .. } in unfinished {
            recorder.runs.insert(
                path.clone(),
                Run { before, status_before: None, noted: None, is_shared, copy_of_result: None },
            );
            recorder.note_result(&path)?;
        }
        Ok(())
    }

    pub fn has_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Notes what each changed file now holds. One that is still open for writing is looked at again next time.
    pub fn note_results(&mut self) -> io::Result<()> {
        let paths: Vec<PathBuf> = self.unfinished.iter().cloned().collect();
        paths.iter().try_for_each(|path| self.note_result(path))
    }

    fn note_result(&mut self, path: &Path) -> io::Result<()> {
        let Ok(location) = Location::open(path) else { return self.end_run(path, Content::Absent) };
        let status = match location.status()? {
            Some(status) if status.kind == FileType::RegularFile => status,
            other => return self.end_run(path, without_bytes(&location, other.as_ref())?),
        };
        let Some(run) = self.runs.get(path) else { return Ok(()) };
        let file = location.read().ok();
        if !run.is_shared && file.as_ref().is_some_and(is_open_for_writing) {
            return Ok(());
        }
        // Its writer may have closed it only after the first look.
        let status = location.status()?.unwrap_or(status);
        let is_hashed = self.purpose != Purpose::Rollback && status.size <= LARGEST_HASHED;
        let bytes = file.filter(|_| is_hashed).map(read_all).transpose()?;
        let mut result = FileContent { digest: bytes.as_deref().map(digest), ..described(&status) };
        let Content::File(before) = run.before.clone() else { return self.pause_run(path, status, result) };
        let is_unchanged = match (&before.digest, run.status_before) {
            (Some(_), _) => before.digest == result.digest && before.mode == result.mode,
            (None, status_before) => status_before == Some(status),
        };
        if is_unchanged {
            return self.drop_run(path);
        }
        if let Some(bytes) = bytes.filter(|_| before.copy.is_some() && status.size <= LARGEST_MERGED) {
            result.copy = Some(self.write_copy(|copy| copy.write_all(&bytes))?);
        }
        self.pause_run(path, status, result)
    }

    /// The run goes on if the file is still like this when it is next changed.
    fn pause_run(&mut self, path: &Path, status: Status, result: FileContent) -> io::Result<()> {
        self.unfinished.remove(path);
        let mut outdated = None;
        if let Some(run) = self.runs.get_mut(path) {
            run.noted = Some(status);
            outdated = std::mem::replace(&mut run.copy_of_result, result.copy.clone());
        }
        self.append(&Line::After { path: path.into(), content: Content::File(result) })?;
        outdated.map_or(Ok(()), |name| self.remove_copy(&name))
    }

    fn end_run(&mut self, path: &Path, content: Content) -> io::Result<()> {
        self.unfinished.remove(path);
        self.runs.remove(path);
        self.append(&Line::After { path: path.into(), content })
    }

    /// A database is opened for writing by every query, and its copy would soon fill the journal.
    fn drop_run(&mut self, path: &Path) -> io::Result<()> {
        self.unfinished.remove(path);
        self.append(&Line::Unchanged(path.into()))?;
        if let Some(Run { before: Content::File(FileContent { copy: Some(name), size, .. }), .. }) =
            self.runs.remove(path)
        {
            self.remove_copy(&name)?;
            self.used = self.used.saturating_sub(size);
        }
        Ok(())
    }

    fn keep(&mut self, location: &Location, status: &Status, intent: Intent) -> Result<FileContent, RecordError> {
        if let Purpose::Undo { limit } = self.purpose
            && self.used.saturating_add(status.size) > limit
        {
            return Err(RecordError::PastLimit { limit });
        }
        let mut content = described(status);
        let is_small = status.size <= LARGEST_HASHED;
        // A hard link is a copy only while nothing writes the file through another name. Where that could happen, undo
        // sees it by the size and the time, and the risk is worth taking for a file that is slow to copy.
        let is_last_name = intent == Intent::Remove && status.links == 1;
        let may_link = intent != Intent::Write && (is_last_name || !is_small || self.purpose == Purpose::Rollback);
        let name = new_name();
        if may_link && linkat(&location.folder, location.name(), &self.folder, &name, AtFlags::empty()).is_ok() {
            content.copy = Some(name);
        } else if is_small && self.purpose != Purpose::Rollback {
            let bytes = read_all(location.read()?)?;
            content.digest = Some(digest(&bytes));
            content.copy = Some(self.write_copy(|copy| copy.write_all(&bytes))?);
        } else {
            content.copy = Some(self.clone_file(location.read()?, status)?);
        }
        self.used += status.size;
        Ok(content)
    }

    /// The file system shares the blocks where it can.
    fn clone_file(&mut self, mut file: File, status: &Status) -> io::Result<String> {
        #[cfg(target_os = "macos")]
        {
            let name = new_name();
            if rustix::fs::fclonefileat(&file, &self.folder, &name, rustix::fs::CloneFlags::empty()).is_ok() {
                return Ok(name);
            }
        }
        self.write_copy(|copy| {
            io::copy(&mut file, copy)?;
            copy.set_modified(time_of(status.modified))
        })
    }

    fn write_copy(&mut self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<String> {
        let name = new_name();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let mut copy = File::from(openat(&self.folder, &name, flags, Mode::RUSR | Mode::WUSR)?);
        match fill(&mut copy) {
            Ok(()) => Ok(name),
            Err(error) => self.remove_copy(&name).and(Err(error)),
        }
    }

    fn remove_copy(&self, name: &str) -> io::Result<()> {
        Ok(unlinkat(&self.folder, name, AtFlags::empty())?)
    }

    /// One write, which starts a new line even after a torn one.
    fn append(&mut self, line: &Line) -> io::Result<()> {
        let mut bytes = vec![b'\n'];
        serde_json::to_writer(&mut bytes, line)?;
        self.log.write_all(&bytes)
    }
}

fn new_name() -> String {
    format!("{:016x}", fastrand::u64(..))
}

pub(crate) fn described(status: &Status) -> FileContent {
    FileContent { mode: status.mode, size: status.size, modified: status.modified, digest: None, copy: None }
}

pub(crate) fn without_bytes(location: &Location, status: Option<&Status>) -> io::Result<Content> {
    let Some(status) = status else { return Ok(Content::Absent) };
    Ok(match status.kind {
        FileType::Directory => Content::Folder { mode: status.mode },
        FileType::Symlink => Content::Link { target: location.link_target()?.as_path().into() },
        FileType::RegularFile => Content::File(described(status)),
        _ => Content::Special,
    })
}

pub(crate) fn read_all(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

pub(crate) fn time_of((seconds, nanoseconds): (i64, i64)) -> SystemTime {
    let whole = Duration::from_secs(seconds.unsigned_abs());
    let time = if seconds < 0 { SystemTime::UNIX_EPOCH - whole } else { SystemTime::UNIX_EPOCH + whole };
    time + Duration::from_nanos(nanoseconds.unsigned_abs())
}
