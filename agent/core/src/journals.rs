//! Where a session's journals are: `journals/SESSION/LINE`, by the line of its log at which each was started.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hwcode_journal::Original;

const JOURNALS: &str = "journals";
/// Ends the name of a journal in which an undo or a rewind has recorded its own changes.
const OF_UNDO: &str = "-undo";

#[derive(Clone)]
pub struct Journals(PathBuf);

pub(crate) struct Listed {
    pub line: u64,
    pub path: PathBuf,
    pub is_of_undo: bool,
}

impl Journals {
    pub fn of(state_folder: &Path, session: &str) -> Journals {
        Journals(state_folder.join(JOURNALS).join(session))
    }

    /// For the changes that follow this line of the log.
    pub(crate) fn after_line(&self, line: u64) -> PathBuf {
        self.0.join(format!("{line:012}"))
    }

    pub(crate) fn of_undo_after(&self, line: u64) -> PathBuf {
        self.0.join(format!("{line:012}{OF_UNDO}"))
    }

    /// Oldest first.
    pub(crate) fn list(&self) -> Vec<Listed> {
        let mut paths: Vec<_> = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|it| it.path()).collect();
        paths.sort();
        let describe = |path: PathBuf| {
            let name = path.file_name()?.to_str()?;
            let line = name.split('-').next()?.parse().ok()?;
            Some(Listed { line, is_of_undo: name.ends_with(OF_UNDO), path })
        };
        paths.into_iter().filter_map(describe).collect()
    }

    /// Whether the session's own last change to the file left the bytes with this digest.
    pub(crate) fn last_wrote(&self, path: &Path, digest: &str) -> bool {
        self.list().iter().rev().any(|journal| hwcode_journal::last_wrote(&journal.path, path, digest))
    }

    /// The files that the session has changed, as it found them. A journal that cannot be read gives none.
    pub fn originals(&self) -> HashMap<PathBuf, Original> {
        let journals: Vec<PathBuf> = self.list().into_iter().map(|journal| journal.path).collect();
        hwcode_journal::originals(&journals).unwrap_or_default()
    }

    /// Lets a fork take back what its session did. `renumber` gives the fork's line for one of the session's.
    pub(crate) fn share_with(&self, fork: &Journals, renumber: impl Fn(u64) -> u64) -> io::Result<()> {
        for Listed { line, path, .. } in self.list() {
            hwcode_disk::create_private(&fork.0)?;
            let mut name = fork.after_line(renumber(line)).into_os_string();
            name.extend(["-".as_ref(), path.file_name().unwrap_or_default()]);
            std::os::unix::fs::symlink(&path, name)?;
        }
        Ok(())
    }

    /// Of this session, and all of any session that has not been used for as long.
    pub(crate) fn remove_expired(&self) {
        [self.0.as_path(), self.0.parent().unwrap_or(&self.0)].into_iter().for_each(hwcode_journal::remove_expired);
    }

    pub fn delete(&self) -> io::Result<()> {
        hwcode_disk::remove(&self.0)
    }
}
