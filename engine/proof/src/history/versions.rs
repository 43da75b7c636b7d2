//! A file as a commit holds it, and the files that differ from a commit. Both look inside submodules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use git2::{AttrCheckFlags, Delta, DiffOptions, FileMode, ObjectType, Oid, Repository};
use hwcode_core::Fault;
use hwcode_snapshot::Mode;

use super::{History, unread};
use crate::state::Content;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Difference {
    Tracked,
    Untracked,
}

impl History {
    /// The files of the working tree that may not be as in `commit`. With no commit, that is all of them.
    pub(crate) fn differences(&self, commit: Option<Oid>) -> Result<BTreeMap<PathBuf, Difference>, Fault> {
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true).include_typechange(true);
        options.update_index(false);
        let tree = commit.map(|commit| self.find(commit)?.tree().map_err(unread)).transpose()?;
        let diff = self.0.diff_tree_to_workdir_with_index(tree.as_ref(), Some(&mut options)).map_err(unread)?;
        let mut all = BTreeMap::new();
        for delta in diff.deltas() {
            let is_folder = |mode| matches!(mode, FileMode::Commit | FileMode::Tree);
            let is_file = !is_folder(delta.old_file().mode()) && !is_folder(delta.new_file().mode());
            let kind = if delta.status() == Delta::Untracked { Difference::Untracked } else { Difference::Tracked };
            all.extend(delta.new_file().path().filter(|_| is_file).map(|path| (path.to_owned(), kind)));
        }
        let index = self.0.index().map_err(unread)?;
        for link in index.iter().filter(|entry| entry.mode == u32::from(FileMode::Commit)) {
            let folder = PathBuf::from(String::from_utf8_lossy(&link.path).into_owned());
            let Some(inner) = self.submodule(&folder) else { continue };
            let entry = tree.as_ref().and_then(|tree| tree.get_path(&folder).ok());
            let then = entry.filter(|entry| entry.kind() == Some(ObjectType::Commit)).map(|entry| entry.id());
            let then = then.map(|id| inner.holding(id, &folder)).transpose()?;
            all.extend(inner.differences(then)?.into_iter().map(|(path, kind)| (folder.join(path), kind)));
        }
        Ok(all)
    }

    /// `None` if the commit has no such file, or it lies in a submodule that is not checked out.
    pub(crate) fn content(&self, commit: Oid, path: &Path) -> Result<Option<Content>, Fault> {
        let tree = self.find(commit)?.tree().map_err(unread)?;
        let Some((place, entry)) = path.ancestors().find_map(|place| Some((place, tree.get_path(place).ok()?))) else {
            return Ok(None);
        };
        match (entry.kind(), path.strip_prefix(place)) {
            (Some(ObjectType::Blob), _) if place == path => {
                let mode = match entry.filemode() {
                    mode if mode == i32::from(FileMode::Link) => Mode::Symlink,
                    mode if mode == i32::from(FileMode::BlobExecutable) => Mode::Executable,
                    _ => Mode::File,
                };
                Ok(Some(Content { bytes: self.0.find_blob(entry.id()).map_err(unread)?.content().to_vec(), mode }))
            }
            (Some(ObjectType::Commit), Ok(inside)) if place != path => match self.submodule(place) {
                Some(inner) => inner.content(inner.holding(entry.id(), place)?, inside),
                None => Ok(None),
            },
            _ => Ok(None),
        }
    }

    /// Whether Git checks this file out with CRLF.
    pub(crate) fn converts_line_ends(&self, path: &Path) -> bool {
        let is_on = |config: git2::Config| config.get_bool("core.autocrlf").unwrap_or(false);
        let wants_crlf = self.0.get_attr(path, "eol", AttrCheckFlags::default()).is_ok_and(|eol| eol == Some("crlf"));
        wants_crlf || self.0.config().is_ok_and(is_on)
    }

    fn submodule(&self, folder: &Path) -> Option<Self> {
        let top = self.0.workdir()?.join(folder);
        top.join(".git").exists().then(|| Repository::open(top).ok().map(Self))?
    }

    /// The commit, once it is known that this submodule has it.
    fn holding(&self, commit: Oid, folder: &Path) -> Result<Oid, Fault> {
        self.0.find_commit(commit).map(|_| commit).map_err(|_| {
            Fault::new(format!("the submodule {} lacks its commit {commit:.12}", folder.display()))
                .hint("fetch its history, as with `git submodule foreach git fetch --unshallow`")
        })
    }
}
