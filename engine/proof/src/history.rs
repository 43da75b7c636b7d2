//! What Git's history says of where a change began. Nothing here writes to a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use git2::{Commit, DiffOptions, FileMode, Oid, Repository, TreeWalkMode, TreeWalkResult};
use hwcode_core::{Fault, snapshot_fault};
use hwcode_snapshot::{Mode, Store, TreeId, is_ignored, is_tracked};

use crate::receipt::{RECEIPT, Start};
use crate::state::{Content, Edits, content_in};

/// With more than this, the commit says little about the starting state.
const MOST_UNCOMMITTED: usize = 1_000;
const ORIGINALS_BYTES: usize = 500_000;
const DEFAULT_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

fn unread(error: git2::Error) -> Fault {
    Fault::new("cannot read the Git repository").cause(error.message())
}

pub struct History(Repository);

impl History {
    pub fn open(root: &Path) -> Result<Self, Fault> {
        Repository::open(root).map(Self).map_err(unread)
    }

    pub fn identity(&self) -> Option<String> {
        let config = self.0.config().ok()?;
        let parts = [config.get_string("user.name"), config.get_string("user.email").map(|email| format!("<{email}>"))];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|identity| !identity.is_empty())
    }

    pub fn commit(&self, name: &str) -> Option<Oid> {
        Some(self.0.revparse_single(name).ok()?.peel_to_commit().ok()?.id())
    }

    /// What to tell a person whose `git add` would pass over the receipt in `folder`, so that CI would never see it.
    pub(crate) fn advice_if_ignored(&self, folder: &str) -> Option<String> {
        let (root, receipt) = (self.0.workdir()?, Path::new(folder).join(RECEIPT));
        let is_passed_over = is_ignored(root, &receipt, false) && !is_tracked(root, &receipt);
        is_passed_over.then(|| format!("Git ignores {folder}, so add it with `git add --force`"))
    }

    /// Where this branch left `base`. Without one, where it left the default branch, unless it is that branch.
    pub(crate) fn fork_point(&self, base: Option<&str>) -> Result<Option<(String, Oid)>, Fault> {
        let head = self.commit("HEAD");
        let fork = |name: &str| Some((name.to_owned(), self.0.merge_base(head?, self.commit(name)?).ok()?));
        let Some(base) = base else {
            let branch = |name| self.0.resolve_reference_from_short_name(name).ok()?.resolve().ok();
            let mut branches = DEFAULT_BRANCHES.into_iter().filter_map(branch);
            let forked = branches.find_map(|branch| fork(&String::from_utf8_lossy(branch.shorthand_bytes())));
            return Ok(forked.filter(|(_, fork)| Some(*fork) != head));
        };
        let missing = Fault::usage(format!("this clone has no `{base}` that shares history with HEAD"));
        fork(base).map(Some).ok_or(missing.hint("fetch it with its history; in GitHub Actions, set `fetch-depth: 0`"))
    }

    fn find(&self, commit: Oid) -> Result<Commit<'_>, Fault> {
        self.0.find_commit(commit).map_err(unread)
    }

    /// The files in the working tree that are not as in `commit`, each with what the commit holds.
    fn differences(&self, commit: Oid) -> Result<BTreeMap<PathBuf, (Oid, FileMode)>, Fault> {
        let mut options = DiffOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true).include_typechange(true);
        options.update_index(false);
        let tree = self.find(commit)?.tree().map_err(unread)?;
        let diff = self.0.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options)).map_err(unread)?;
        let old = diff.deltas().map(|delta| delta.old_file());
        Ok(old.filter_map(|file| Some((file.path()?.to_owned(), (file.id(), file.mode())))).collect())
    }

    /// Each with whether the commit has it.
    pub fn changed_since(&self, commit: Oid) -> Result<BTreeMap<PathBuf, bool>, Fault> {
        Ok(self.differences(commit)?.into_iter().map(|(path, (id, _))| (path, !id.is_zero())).collect())
    }

    /// What turns the working tree into `commit`, leaving the files in `except` alone.
    pub(crate) fn edits_back_to(&self, commit: Oid, except: &[String]) -> Result<Edits, Fault> {
        let mut edits = Edits::new();
        for (path, (id, mode)) in self.differences(commit)? {
            let mode = match mode {
                _ if except.iter().any(|kept| Path::new(kept) == path) => continue,
                FileMode::Commit => continue,
                FileMode::Link => Mode::Symlink,
                FileMode::BlobExecutable => Mode::Executable,
                _ => Mode::File,
            };
            let blob = (!id.is_zero()).then(|| self.0.find_blob(id)).transpose().map_err(unread)?;
            edits.insert(path, blob.map(|blob| Content { bytes: blob.content().to_vec(), mode }));
        }
        Ok(edits)
    }

    /// The paths at which a snapshot and a commit's folder `below` differ. They name content alike, so no file is read.
    pub fn uncommitted(
        &self,
        commit: Oid,
        below: &Path,
        store: &Store,
        tree: &TreeId,
    ) -> Result<BTreeSet<String>, Fault> {
        let (mut committed, mut submodules) = (BTreeMap::new(), Vec::new());
        let mut top = self.find(commit)?.tree().map_err(unread)?;
        if below != Path::new("") {
            top = top.get_path(below).and_then(|folder| self.0.find_tree(folder.id())).map_err(unread)?;
        }
        let walked = top.walk(TreeWalkMode::PreOrder, |folder, entry| {
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            match entry.kind() {
                Some(git2::ObjectType::Blob) => drop(committed.insert(path, entry.id().to_string())),
                Some(git2::ObjectType::Commit) => submodules.push(path),
                _ => {}
            }
            TreeWalkResult::Ok
        });
        walked.map_err(unread)?;
        let mut differing = BTreeSet::new();
        for file in store.files(tree, Path::new("")).map_err(snapshot_fault)? {
            let path = file.path.display().to_string();
            let is_same = committed.remove(&path) == Some(file.id) || file.mode == Mode::Fingerprint;
            if !is_same && !submodules.iter().any(|submodule| file.path.starts_with(submodule)) {
                differing.insert(path);
            }
        }
        differing.extend(committed.into_keys());
        Ok(differing)
    }

    /// Describes the snapshot `tree` by the commit near it, so that a clone can build it again.
    pub(crate) fn describe(
        &self,
        commit: Option<&str>,
        store: &Store,
        tree: &TreeId,
        changed: &[String],
    ) -> Result<Start, Fault> {
        let near = commit.and_then(|name| self.commit(name));
        let near = near
            .map(|commit| Ok::<_, Fault>((commit, self.uncommitted(commit, Path::new(""), store, tree)?)))
            .transpose()?;
        let near = near.filter(|(_, uncommitted)| uncommitted.len() <= MOST_UNCOMMITTED);
        let (mut start, mut room) = (Start::default(), ORIGINALS_BYTES);
        for path in changed.iter().filter(|path| near.as_ref().is_none_or(|(_, dirty)| dirty.contains(*path))) {
            // One that is left out stays as the run left it, which can only make the proof harder.
            let original = match content_in(store, tree, Path::new(path))?.map(|old| String::from_utf8(old.bytes)) {
                None => None,
                Some(Ok(text)) if text.len() <= room => Some(text),
                Some(_) => continue,
            };
            room -= original.as_ref().map_or(0, String::len);
            start.originals.insert(path.clone(), original);
        }
        if let Some((commit, uncommitted)) = near {
            (start.commit, start.uncommitted) = (Some(commit.to_string()), uncommitted.into_iter().collect());
        }
        Ok(start)
    }
}
