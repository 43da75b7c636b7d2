//! Takes back a journal's changes, newest first, and never over a later change.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use hwcode_snapshot::{digest, merge_texts};
use rustix::fs::{AtFlags, CWD, FileType, linkat, renameat, unlinkat};

use crate::database::{database_of, files_of};
use crate::location::parent_of;
use crate::log::{Change, Content, FileContent, LOG, Replaced, changes};
use crate::recorder::{LARGEST_HASHED, described, read_all, time_of, without_bytes};
use crate::{Intent, Location, Purpose, Recorder, Status, is_open_for_writing};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Undone {
    /// Files that are back, or gone again, and folders that have their old name.
    pub restored: BTreeSet<PathBuf>,
    /// What was left as it is.
    pub kept: BTreeMap<PathBuf, Kept>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Kept {
    #[error("it has been changed since{}", earlier(copy))]
    ChangedSince { copy: Option<PathBuf> },
    #[error("another process has it open, or may have written it{}", earlier(copy))]
    InUse { copy: Option<PathBuf> },
    #[error("its old name has been taken since; it is now {}", .0.display())]
    NameTaken(PathBuf),
    #[error("no copy of it was kept")]
    NoCopy,
    #[error("it could not be changed: {0}")]
    Failed(String),
}

fn earlier(copy: &Option<PathBuf>) -> String {
    copy.as_ref().map(|copy| format!("; its earlier content is in {}", copy.display())).unwrap_or_default()
}

impl From<io::Error> for Kept {
    fn from(error: io::Error) -> Kept {
        Kept::Failed(error.to_string())
    }
}

/// `journals` come oldest first. What the undo itself changes goes to `recorder`, so that it can be undone in turn.
pub fn undo(journals: &[PathBuf], purpose: Purpose, recorder: &mut Recorder) -> io::Result<Undone> {
    undo_except(journals, &HashSet::new(), purpose, recorder)
}

/// The same, less the files that have been dealt with in another way.
pub fn undo_except(
    journals: &[PathBuf],
    skipped: &HashSet<PathBuf>,
    purpose: Purpose,
    recorder: &mut Recorder,
) -> io::Result<Undone> {
    let all = journals.iter().map(|journal| Ok((journal, changes(journal)?))).collect::<io::Result<Vec<_>>>()?;
    let mut undone = Undone::default();
    let in_use = if purpose == Purpose::Rollback { HashSet::new() } else { databases_used_since(&all)? };
    // A file that was made and removed again passes by on the way back, and is nothing to report.
    let mut absent_at_first = BTreeMap::new();
    for (journal, changes) in all.into_iter().rev() {
        let mut undo = Undo { journal, is_rollback: purpose == Purpose::Rollback, recorder };
        for change in changes.into_iter().rev() {
            let (path, result) = match change {
                Change::Mode { path, before, after } => (path.clone(), undo.mode(&path, before, after)),
                Change::Moved { from, to } => (from.clone(), undo.rename(&from, &to)),
                Change::Replaced(replaced) if skipped.contains(&replaced.path) => continue,
                Change::Replaced(replaced) if in_use.contains(&replaced.path) => {
                    (replaced.path.clone(), Err(Kept::InUse { copy: undo.copy_of(&replaced) }))
                }
                Change::Replaced(replaced) => {
                    let path = replaced.path.clone();
                    absent_at_first.entry(path.clone()).or_insert_with(|| path.symlink_metadata().is_err());
                    (path, undo.replaced(&replaced))
                }
            };
            match result {
                Ok(Step::Restored) => drop(undone.restored.insert(path)),
                Ok(Step::Nothing) => {}
                Err(kept) => drop(undone.kept.insert(path, kept)),
            }
        }
    }
    recorder.note_results()?;
    let came_and_went = |path: &PathBuf| absent_at_first.get(path) == Some(&true) && path.symlink_metadata().is_err();
    let is_kept = |path: &PathBuf| path.ancestors().any(|step| undone.kept.contains_key(step));
    undone.restored.retain(|path| !came_and_went(path) && !is_kept(path));
    Ok(undone)
}

/// The files of each database that has been used since the journals last changed one of them.
fn databases_used_since(journals: &[(&PathBuf, Vec<Change>)]) -> io::Result<HashSet<PathBuf>> {
    let mut last_changes = HashMap::new();
    for (journal, changes) in journals {
        let replaced =
            changes.iter().filter_map(|change| if let Change::Replaced(it) = change { Some(it) } else { None });
        last_changes.extend(replaced.map(|change| (change.path.as_path(), (*journal, change))));
    }
    let mut in_use = HashSet::new();
    for (path, (journal, _)) in &last_changes {
        let database = database_of(path).unwrap_or(path);
        let has_sidecar = database != *path || files_of(database).skip(1).any(|file| file.symlink_metadata().is_ok());
        if !has_sidecar || in_use.contains(*path) {
            continue;
        }
        let recorded_at = journal.join(LOG).metadata()?.modified()?;
        let is_used = |file: PathBuf| match (look_at(&file).ok().flatten(), last_changes.get(file.as_path())) {
            (Some((location, _)), _) if location.read().is_ok_and(is_open_for_writing) => true,
            (Some((location, status)), Some((_, change))) => {
                change.is_shared || !change.after.as_ref().is_some_and(|after| holds(&location, &status, after))
            }
            (Some((_, status)), None) => time_of(status.modified) > recorded_at,
            (None, change) => change.is_some_and(|(_, change)| matches!(change.after, Some(Content::File(_)))),
        };
        if files_of(database).any(is_used) {
            in_use.extend(files_of(database));
        }
    }
    Ok(in_use)
}

enum Step {
    Restored,
    /// Nothing was to do, or nothing that a person need hear of.
    Nothing,
}

struct Undo<'a> {
    journal: &'a Path,
    is_rollback: bool,
    recorder: &'a mut Recorder,
}

impl Undo<'_> {
    fn mode(&mut self, path: &Path, before: u32, after: u32) -> Result<Step, Kept> {
        let Some((location, status)) = look_at(path)? else { return Ok(Step::Nothing) };
        match status.mode {
            _ if status.kind == FileType::Symlink => Ok(Step::Nothing),
            mode if mode == before => Ok(Step::Nothing),
            mode if mode == after => Ok(self.recorder.set_mode(&location, before).map(|()| Step::Restored)?),
            _ => Err(Kept::ChangedSince { copy: None }),
        }
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<Step, Kept> {
        let (source, _) = look_at(to)?.ok_or(Kept::ChangedSince { copy: None })?;
        if look_at(from)?.is_some() {
            return Err(Kept::NameTaken(to.into()));
        }
        let target = self.make_room(from)?;
        let rename = || Ok(renameat(&source.folder, source.name(), &target.folder, target.name())?);
        self.recorder.move_whole(to, &target, rename).map_err(io::Error::from)??;
        Ok(Step::Restored)
    }

    /// Only a person's undo makes a folder again that someone else has removed.
    fn make_room(&mut self, path: &Path) -> Result<Location, Kept> {
        match self.is_rollback {
            true => Location::open(path).map_err(|_| Kept::ChangedSince { copy: None }),
            false => Ok(self.recorder.create_parents(path)?),
        }
    }

    fn replaced(&mut self, change: &Replaced) -> Result<Step, Kept> {
        let now = look_at(&change.path)?;
        let copy = self.copy_of(change);
        let Some((location, status)) = &now else {
            return match (&change.before, &change.after) {
                (Content::Absent | Content::Special, _) => Ok(Step::Nothing),
                (_, None | Some(Content::Absent)) => self.restore(change, None),
                _ => Err(Kept::ChangedSince { copy }),
            };
        };
        let is_in_use = !self.is_rollback && (change.is_shared || location.read().is_ok_and(is_open_for_writing));
        let is_as_left = change.after.as_ref().map_or(self.is_rollback, |after| holds(location, status, after));
        if is_as_left && !is_in_use {
            return self.restore(change, Some(status));
        }
        match (&change.before, &change.after) {
            (before, _) if self.is_restored(location, status, before) => Ok(Step::Nothing),
            (Content::Absent, Some(Content::Folder { .. })) if status.kind == FileType::Directory => Ok(Step::Nothing),
            (_, None) => Err(Kept::InUse { copy }),
            _ if is_in_use => Err(Kept::InUse { copy }),
            (Content::File(before), Some(Content::File(after))) => match self.merge(location, status, before, after) {
                Some(merged) => Ok(merged.map(|()| Step::Restored)?),
                None => Err(Kept::ChangedSince { copy }),
            },
            _ => Err(Kept::ChangedSince { copy }),
        }
    }

    fn copy_of(&self, change: &Replaced) -> Option<PathBuf> {
        match &change.before {
            Content::File(FileContent { copy: Some(name), .. }) => Some(self.journal.join(name)),
            _ => None,
        }
    }

    /// Whether someone has already put back what was there.
    fn is_restored(&self, location: &Location, status: &Status, before: &Content) -> bool {
        match before {
            Content::Folder { .. } => status.kind == FileType::Directory,
            Content::File(file) if file.size == status.size && file.size <= LARGEST_HASHED => {
                self.bytes_of(file).is_some_and(|old| location.read().and_then(read_all).is_ok_and(|now| now == old))
            }
            other => holds(location, status, other),
        }
    }

    fn bytes_of(&self, file: &FileContent) -> Option<Vec<u8>> {
        fs::read(self.journal.join(file.copy.as_ref()?)).ok()
    }

    /// `None` if the later edit touches the same lines.
    fn merge(
        &mut self,
        location: &Location,
        status: &Status,
        before: &FileContent,
        after: &FileContent,
    ) -> Option<io::Result<()>> {
        if [status.size, before.size].iter().any(|size| *size > LARGEST_HASHED) {
            return None;
        }
        let now = location.read().and_then(read_all).ok()?;
        let merged = merge_texts(&self.bytes_of(after)?, &now, &self.bytes_of(before)?)?;
        let mode = if status.mode == after.mode { before.mode } else { status.mode };
        Some(self.change(location, || {
            let draft = location.draft(0o600)?.with(&merged)?;
            draft.file().set_permissions(Permissions::from_mode(mode))?;
            draft.publish()
        }))
    }

    fn restore(&mut self, change: &Replaced, now: Option<&Status>) -> Result<Step, Kept> {
        let source = match &change.before {
            Content::File(file) => Some(self.usable_copy(file).ok_or(Kept::NoCopy)?),
            _ => None,
        };
        let location = self.make_room(&change.path)?;
        let is_folder = now.is_some_and(|now| now.kind == FileType::Directory);
        if is_folder && fs::read_dir(&change.path)?.next().is_some() {
            // What is in it is someone else's, or has been named as kept.
            return match change.before {
                Content::Absent | Content::Folder { .. } => Ok(Step::Nothing),
                _ => Err(Kept::ChangedSince { copy: source }),
            };
        }
        let keeps_time = self.is_rollback;
        let put_back = || {
            let is_replaced = !is_folder && matches!(change.before, Content::File(_) | Content::Link { .. });
            if now.is_some() && !is_replaced {
                let flags = if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
                unlinkat(&location.folder, location.name(), flags)?;
            }
            match (&change.before, &source) {
                (Content::File(file), Some(source)) => restore_file(&location, file, source, keeps_time),
                (Content::Link { target }, _) => location.draft(0o600)?.publish_link(&PathBuf::from(target.clone())),
                (Content::Folder { mode }, _) => location.create_folder(0o700).and_then(|()| location.set_mode(*mode)),
                _ => Ok(()),
            }
        };
        self.change(&location, put_back)?;
        let is_about_folder = match change.before {
            Content::Folder { .. } => true,
            Content::Absent => is_folder,
            _ => false,
        };
        Ok(if is_about_folder { Step::Nothing } else { Step::Restored })
    }

    /// A copy that is a hard link may have been written through another name, and is then not what was there.
    fn usable_copy(&self, file: &FileContent) -> Option<PathBuf> {
        let copy = self.journal.join(file.copy.as_ref()?);
        let status = Status::from(rustix::fs::stat(&copy).ok()?);
        // A program that had the file open may have gone on writing it after its removal. Those writes belong to it.
        let is_last_name = status.links == 1;
        let is_intact = file.digest.is_some() || (status.size, status.modified) == (file.size, file.modified);
        (is_intact || is_last_name).then_some(copy)
    }

    /// Makes one recorded change, in a folder that may be read-only.
    fn change(&mut self, location: &Location, make: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let mode = Status::from(rustix::fs::fstat(&location.folder)?).mode;
        let locked = (mode & 0o200 == 0).then(|| Location::open(parent_of(&location.path)?)).transpose()?;
        self.recorder.before(location, Intent::Remove)?;
        let unlocked = locked.as_ref().map_or(Ok(()), |folder| folder.set_mode(mode | 0o200));
        let made = unlocked.and_then(|()| make());
        locked.map_or(Ok(()), |folder| folder.set_mode(mode))?;
        self.recorder.after(location)?;
        made
    }
}

/// A source file gets the present time, or a build tool would take what it built from the newer text for up to date.
fn restore_file(location: &Location, file: &FileContent, source: &Path, keeps_time: bool) -> io::Result<()> {
    let is_known_by_time = keeps_time || file.size > LARGEST_HASHED;
    // The journal of a rollback is removed next, so the link does not stay a second name.
    if keeps_time {
        match unlinkat(&location.folder, location.name(), AtFlags::empty()) {
            Ok(()) | Err(rustix::io::Errno::NOENT) => {}
            Err(error) => return Err(error.into()),
        }
        if linkat(CWD, source, &location.folder, location.name(), AtFlags::empty()).is_ok() {
            return location.set_mode(file.mode);
        }
    }
    let draft = location.draft(0o600)?;
    if file.mode & 0o400 == 0 {
        fs::set_permissions(source, Permissions::from_mode(0o600))?;
    }
    io::copy(&mut File::open(source)?, &mut draft.file())?;
    draft.file().set_permissions(Permissions::from_mode(file.mode))?;
    if is_known_by_time {
        draft.file().set_modified(time_of(file.modified))?;
    }
    draft.publish()
}

/// `None` if nothing is there, or a file or a link stands where a folder on the way was.
fn look_at(path: &Path) -> io::Result<Option<(Location, Status)>> {
    let is_blocked =
        |error: &io::Error| matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP));
    match Location::open(path) {
        Ok(location) => Ok(location.status()?.map(|status| (location, status))),
        Err(error) if is_blocked(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

fn holds(location: &Location, status: &Status, content: &Content) -> bool {
    match content {
        Content::File(_) if status.kind != FileType::RegularFile => false,
        Content::File(file @ FileContent { digest: Some(wanted), .. }) => {
            (status.mode, status.size) == (file.mode, file.size)
                && location.read().and_then(read_all).is_ok_and(|bytes| digest(&bytes) == *wanted)
        }
        Content::File(file) => described(status) == FileContent { copy: None, ..file.clone() },
        other => without_bytes(location, Some(status)).is_ok_and(|now| now == *other),
    }
}
