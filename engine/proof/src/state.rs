//! A state of the project that may never have been on disk: a snapshot, with some files changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use hwcode_core::{Fault, snapshot_fault};
use hwcode_runners::Runners;
use hwcode_sandbox::{GlobError, Globs};
use hwcode_snapshot::{Mode, Store, TreeId};
use serde::{Deserialize, Serialize};

use crate::regions::{self, rust};
use crate::{Bench, text_of};

/// Specs and their reports, which are no part of the code.
pub(crate) const OWN_FOLDER: &str = ".hwcode";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Content {
    pub bytes: Vec<u8>,
    pub mode: Mode,
}

/// `None` removes a file.
pub(crate) type Edits = BTreeMap<PathBuf, Option<Content>>;

#[derive(Debug, Clone)]
pub struct State {
    pub(crate) tree: TreeId,
    pub(crate) edits: Edits,
    /// On top of the edits.
    pub(crate) tests: Edits,
    /// Where Git stands in it, if not where the user's does.
    pub(crate) commit: Option<String>,
}

/// What of a change is its tests.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFiles {
    /// Files that hold nothing but tests.
    pub whole: Vec<String>,
    /// Rust sources whose inline tests changed.
    pub inline: Vec<String>,
    /// Manifests that the tests need as they are now.
    pub manifests: Vec<String>,
}

impl TestFiles {
    /// What to carry over: `named`, or else the usual places of tests, and all that decides how tests run.
    pub fn places(runners: &Runners, named: &[String]) -> Result<Globs, GlobError> {
        let tests = if named.is_empty() { runners.test_places() } else { named.to_vec() };
        Globs::new([tests, runners.snapshots(), runners.frozen_files()].concat())
    }

    /// The tests among the changes between two trees. `manifests` says which of those belong to the tests.
    pub fn between(store: &Store, [from, to]: [&TreeId; 2], tests: &Globs, manifests: &Globs) -> Result<Self, Fault> {
        let mut files = Self::default();
        for path in store.changes(from, to).map_err(snapshot_fault)?.into_iter().map(|change| change.path) {
            let inline = |tree| Ok::<_, Fault>(rust::tests(&text_in(store, tree, &path)?));
            let list = match () {
                () if path.starts_with(OWN_FOLDER) => continue,
                () if tests.matches(&path) => &mut files.whole,
                () if manifests.matches(&path) && regions::is_manifest(&path) => &mut files.manifests,
                () if rust::is_source(&path) && inline(from)? != inline(to)? => &mut files.inline,
                () => continue,
            };
            list.push(path.display().to_string());
        }
        Ok(files)
    }

    pub(crate) fn add(&mut self, whole: &[String]) {
        self.whole.extend_from_slice(whole);
        self.whole.sort();
        self.whole.dedup();
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.whole.iter().chain(&self.inline).chain(&self.manifests)
    }
}

/// Empty where the tree has no such file.
pub(crate) fn text_in(store: &Store, tree: &TreeId, path: &Path) -> Result<String, Fault> {
    Ok(content_in(store, tree, path)?.map(|content| text_of(&content.bytes)).unwrap_or_default())
}

/// A file too large for a snapshot counts as absent.
pub(crate) fn content_in(store: &Store, tree: &TreeId, path: &Path) -> Result<Option<Content>, Fault> {
    let files = store.files(tree, path).map_err(snapshot_fault)?;
    let Some(file) = files.iter().find(|file| file.path == path && file.mode != Mode::Fingerprint) else {
        return Ok(None);
    };
    Ok(store.read(tree, path).map_err(snapshot_fault)?.map(|bytes| Content { bytes, mode: file.mode }))
}

impl State {
    pub fn of(tree: &TreeId) -> Self {
        Self { tree: tree.clone(), edits: Edits::new(), tests: Edits::new(), commit: None }
    }

    pub fn at(self, commit: Option<String>) -> Self {
        Self { commit, ..self }
    }

    /// This state with the tests of `now`.
    pub fn carrying(mut self, store: &Store, now: &TreeId, files: &TestFiles) -> Result<Self, Fault> {
        for path in files.whole.iter().chain(&files.manifests).map(PathBuf::from) {
            self.tests.insert(path.clone(), content_in(store, now, &path)?);
        }
        for path in files.inline.iter().map(PathBuf::from) {
            let old = self.edits.get(&path).cloned().map_or_else(|| content_in(store, &self.tree, &path), Ok)?;
            let old = old.map(|content| text_of(&content.bytes)).unwrap_or_default();
            let bytes = rust::with_tests_of(&old, &text_in(store, now, &path)?).into_bytes();
            self.tests.insert(path, Some(Content { bytes, mode: Mode::File }));
        }
        Ok(self)
    }

    pub(crate) fn without_tests(&self) -> Self {
        Self { tests: Edits::new(), ..self.clone() }
    }

    /// `now`, with the old version of each test file that the change alters or removes. `None` if there is none.
    pub(crate) fn old_tests_on(&self, store: &Store, now: &TreeId) -> Result<Option<Self>, Fault> {
        let (start, mut state) = (self.without_tests(), Self::of(now));
        for (path, carried) in &self.tests {
            let is_whole_file = *carried == content_in(store, now, path)?;
            if let Some(old) = start.content(store, path)?.filter(|_| is_whole_file) {
                state.tests.insert(path.clone(), Some(old));
            }
        }
        Ok((!state.tests.is_empty()).then_some(state))
    }

    /// This state with the specs of `other`.
    pub(crate) fn with_specs_of(mut self, store: &Store, other: &Self) -> Result<Self, Fault> {
        let changes = store.changes(&other.tree, &self.tree).map_err(snapshot_fault)?;
        let paths = changes.into_iter().map(|change| change.path).chain(other.edits.keys().cloned());
        for path in paths.filter(|path| path.starts_with(OWN_FOLDER)) {
            self.edits.insert(path.clone(), other.content(store, &path)?);
        }
        Ok(self)
    }

    pub(crate) fn paths(&self, store: &Store) -> Result<BTreeSet<PathBuf>, Fault> {
        let files = store.files(&self.tree, Path::new("")).map_err(snapshot_fault)?;
        let mut paths: BTreeSet<PathBuf> = files.into_iter().map(|file| file.path).collect();
        for (path, content) in self.edits.iter().chain(&self.tests) {
            match content {
                Some(_) => paths.insert(path.clone()),
                None => paths.remove(path),
            };
        }
        Ok(paths)
    }

    pub(crate) fn content(&self, store: &Store, path: &Path) -> Result<Option<Content>, Fault> {
        self.tests.get(path).or(self.edits.get(path)).cloned().map_or_else(|| content_in(store, &self.tree, path), Ok)
    }

    /// The files in which `now` has a change besides the tests that this state carries.
    pub(crate) fn differences(&self, store: &Store, now: &TreeId) -> Result<BTreeSet<PathBuf>, Fault> {
        let changed = store.changes(&self.tree, now).map_err(snapshot_fault)?.into_iter().map(|change| change.path);
        let mut differing = BTreeSet::new();
        for path in changed.chain(self.edits.keys().cloned()).filter(|path| !path.starts_with(OWN_FOLDER)) {
            let differs = match self.tests.get(&path).or(self.edits.get(&path)) {
                None => true,
                Some(Some(own)) if self.tests.contains_key(&path) && rust::is_source(&path) => {
                    rust::differ_in_production(&text_of(&own.bytes), &text_in(store, now, &path)?)
                }
                Some(own) => *own != content_in(store, now, &path)?,
            };
            differing.extend(differs.then_some(path));
        }
        Ok(differing)
    }

    /// Whether a test runner's settings in this file are not as they are in the bench's own tree.
    pub(crate) fn has_other_settings(&self, bench: &Bench, path: &Path) -> Result<bool, Fault> {
        if bench.runners.settings(path, "").is_none() {
            return Ok(false);
        }
        let own = self.content(&bench.store, path)?.map(|content| text_of(&content.bytes)).unwrap_or_default();
        let theirs = text_in(&bench.store, &bench.now, path)?;
        Ok(bench.runners.settings(path, &own) != bench.runners.settings(path, &theirs))
    }

    /// Returns the files that were too large to be in the snapshot.
    pub(crate) fn write(&self, store: &Store, into: &Path) -> Result<Vec<PathBuf>, Fault> {
        let left_out = store.checkout(&self.tree, into).map_err(snapshot_fault)?;
        for edits in [&self.edits, &self.tests] {
            // Removals make room where a file and a folder trade places.
            let (writes, removals): (Vec<_>, Vec<_>) = edits.iter().partition(|(_, content)| content.is_some());
            for (path, content) in removals.into_iter().chain(writes) {
                edit(into, path, content.as_ref()).map_err(|error| Fault::io("write", &into.join(path), &error))?;
            }
        }
        Ok(left_out)
    }
}

/// Paths can come from a stranger's receipt, and links from a stranger's repository. Neither may lead out of the tree.
pub(crate) fn stays_inside(root: &Path, relative: &Path) -> bool {
    let is_plain = relative.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
    let mut folders = relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    is_plain && relative.file_name().is_some() && !folders.any(|folder| root.join(folder).is_symlink())
}

/// Whatever is there, if anything.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

pub(crate) fn edit(root: &Path, relative: &Path, content: Option<&Content>) -> io::Result<()> {
    if !stays_inside(root, relative) {
        return content.map_or(Ok(()), |_| Err(io::Error::other("the path leads out of the throwaway tree")));
    }
    let path = root.join(relative);
    remove(&path)?;
    let Some(Content { bytes, mode }) = content else {
        // Python would import an empty folder as a package.
        let folders = path.ancestors().skip(1).take_while(|folder| *folder != root);
        folders.map_while(|folder| fs::remove_dir(folder).ok()).for_each(drop);
        return Ok(());
    };
    fs::create_dir_all(path.parent().unwrap_or(root))?;
    if *mode == Mode::Symlink {
        return symlink(OsStr::from_bytes(bytes), path);
    }
    fs::write(&path, bytes)?;
    fs::set_permissions(path, Permissions::from_mode(if *mode == Mode::Executable { 0o755 } else { 0o644 }))
}
