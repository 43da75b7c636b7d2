//! Tells apart what the run changed, what others did meanwhile, and what came after the receipt.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use git2::Oid;
use hwcode_core::{Fault, snapshot_fault};
use hwcode_sandbox::Globs;
use hwcode_snapshot::Mode;

use super::bases::Bases;
use crate::history::Difference;
use crate::receipt::digest::{self, bytes_on_disk, is_text};
use crate::regions::rust;
use crate::state::{Content, OWN_FOLDER, content_in};
use crate::throwaway::ToolFolders;
use crate::{Bench, History, Receipt, State};

pub(super) struct Changes<'a> {
    pub bench: &'a Bench,
    pub history: &'a History,
    pub receipt: &'a Receipt,
    pub bases: Bases,
}

/// A file that is neither as the receipt has it, nor as the base has it.
pub(super) struct Later {
    pub path: String,
    is_untracked: bool,
}

impl Changes<'_> {
    fn version(&self, commit: Oid, path: &str) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.history.content(commit, Path::new(path))?.map(|content| content.bytes))
    }

    /// The first of `commits` whose version of the file passes `test`.
    fn find(&self, commits: &[Oid], path: &str, test: impl Fn(Option<&[u8]>) -> bool) -> Result<Option<Oid>, Fault> {
        for commit in commits {
            if test(self.version(*commit, path)?.as_deref()) {
                return Ok(Some(*commit));
            }
        }
        Ok(None)
    }

    pub fn later(&self) -> Result<Vec<Later>, Fault> {
        let Receipt { digests, changed, .. } = self.receipt;
        let mut differing = Vec::new();
        for commit in &self.bases.references {
            differing.push(self.history.differences(Some(*commit))?);
        }
        let mut paths: BTreeSet<String> =
            digests.tests.keys().chain(digests.files.keys()).chain(changed).cloned().collect();
        paths.extend(differing.iter().take(1).flatten().map(|(path, _)| path.display().to_string()));
        let mut later = Vec::new();
        let mut tool_folders = ToolFolders::of(&self.bench.project);
        for path in paths {
            let place = Path::new(&path);
            let is_own = place.starts_with(OWN_FOLDER) && !place.starts_with(Path::new(OWN_FOLDER).join("runners"));
            if is_own || tool_folders.holds(place) {
                continue;
            }
            let now = bytes_on_disk(&self.bench.project, &path);
            // Git's word comes first, since only it can compare a file that a filter has checked out.
            let is_unchanged = differing.iter().any(|differing| !differing.contains_key(place));
            let is_bases = || {
                let digest = digest::of_bytes(now.as_deref());
                let is_same = |version: Option<&[u8]>| digest::of_bytes(version) == digest;
                Ok::<_, Fault>(is_unchanged || self.find(&self.bases.references, &path, is_same)?.is_some())
            };
            if self.is_as_recorded(&path, now.as_deref())? || !changed.contains(&path) && is_bases()? {
                continue;
            }
            let is_untracked = differing.first().and_then(|first| first.get(place)) == Some(&Difference::Untracked);
            later.push(Later { path, is_untracked });
        }
        Ok(later)
    }

    fn is_as_recorded(&self, path: &str, now: Option<&[u8]>) -> Result<bool, Fault> {
        let Receipt { digests, changed, start, .. } = self.receipt;
        if let Some(versions) = digests.files.get(path) {
            let has_same_edit = |base: Option<&[u8]>| {
                // Against the very file that the run found, the same lines in another order are no merge.
                digest::of_bytes(base) != versions.before && versions.edits.contains(&digest::of_edit(base, now))
            };
            let is_merged = || Ok::<_, Fault>(self.find(&self.bases.merged_onto, path, has_same_edit)?.is_some());
            return Ok(digest::fits(&versions.after, now) || now.is_some() && is_merged()?);
        }
        if let Some(recorded) = digests.tests.get(path) {
            return Ok(digest::fits(recorded, now));
        }
        // A receipt may name a file with no digest, as version 1 did all code. The commit that added it then has a say.
        if !changed.iter().chain(&start.uncommitted).any(|named| named == path) {
            return Ok(false);
        }
        let Some(landing) = self.bases.landing else { return Ok(true) };
        Ok(digest::of_bytes(self.version(landing, path)?.as_deref()) == digest::of_bytes(now))
    }

    /// Whether a later change touches a test, or the way that tests are run.
    pub fn breaks_freeze(&self, path: &str, frozen: &Frozen) -> Result<bool, Fault> {
        let (Receipt { digests, test_paths, .. }, place) = (self.receipt, Path::new(path));
        if digests.tests.contains_key(path) || frozen.runner_files.matches(place) {
            return Ok(true);
        }
        if test_paths.matches(place) || frozen.snapshots.matches(place) {
            // One more test takes nothing from those that were frozen.
            let was_there = self.find(&self.bases.references, path, |version| version.is_some())?.is_some();
            return Ok(was_there || digests.files.contains_key(path));
        }
        let region = |bytes: Option<&[u8]>| digest::of_region(&self.bench.runners, path, bytes);
        let now = region(bytes_on_disk(&self.bench.project, path).as_deref());
        let recorded = digests.regions.get(path);
        if recorded == Some(&now) || recorded.is_none() && (rust::is_source(place) || self.bases.references.is_empty())
        {
            return Ok(false);
        }
        let is_carried = self.receipt.carried.all().any(|carried| carried == path);
        Ok(is_carried || self.find(&self.bases.references, path, |version| region(version) == now)?.is_none())
    }

    /// The tree as it is now, without the run's change and without `later`. What others did stays.
    pub fn taken_back(&self, spec: &str, later: &[Later]) -> Result<State, Fault> {
        let Bench { store, now, project, .. } = self.bench;
        let mut state = State::of(now).at(self.bases.earlier.first().map(Oid::to_string));
        let documents = store.files(now, Path::new(spec)).map_err(snapshot_fault)?;
        state.edits.extend(documents.into_iter().map(|file| (file.path, None)));
        let mut tool_folders = ToolFolders::of(project);
        let later = later.iter().filter(|later| !later.is_untracked).map(|later| &later.path);
        for path in later.filter(|path| !self.receipt.changed.contains(path)) {
            let Some(base) = self.bases.references.last() else { break };
            state.edits.insert(path.into(), self.checked_out(*base, path)?);
        }
        for path in self.receipt.changed.iter().filter(|path| !tool_folders.holds(Path::new(path))) {
            let commit = self.commit_before(path)?;
            state.edits.insert(path.into(), commit.map(|commit| self.checked_out(commit, path)).transpose()?.flatten());
        }
        for (path, original) in &self.receipt.start.originals {
            let mode = content_in(store, now, Path::new(path))?.map_or(Mode::File, |content| content.mode);
            state.edits.insert(PathBuf::from(path), original.clone().map(|text| Content { bytes: text.into(), mode }));
        }
        Ok(state)
    }

    /// The commit whose version of a changed file lacks the run's edit, and nothing else.
    fn commit_before(&self, path: &str) -> Result<Option<Oid>, Fault> {
        let earlier = &self.bases.earlier;
        let Some(versions) = self.receipt.digests.files.get(path) else { return Ok(earlier.first().copied()) };
        let now = bytes_on_disk(&self.bench.project, path);
        let found = if digest::fits(&versions.after, now.as_deref()) {
            self.find(earlier, path, |version| digest::fits(&versions.before, version))?
        } else {
            let digest = digest::of_bytes(now.as_deref());
            self.find(earlier, path, |version| {
                let edit = digest::of_edit(version, now.as_deref());
                digest::of_bytes(version) != digest && versions.edits.first() == Some(&edit)
            })?
        };
        Ok(found.or(earlier.first().copied()))
    }

    /// With the line ends that this checkout has.
    fn checked_out(&self, commit: Oid, path: &str) -> Result<Option<Content>, Fault> {
        let Some(mut content) = self.history.content(commit, Path::new(path))? else { return Ok(None) };
        let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
        let is_converted = self.history.converts_line_ends(Path::new(path))
            && bytes_on_disk(&self.bench.project, path).is_some_and(|now| has_crlf(&now));
        if is_converted && is_text(&content.bytes) && !has_crlf(&content.bytes) {
            let lines: Vec<&[u8]> = content.bytes.split(|byte| *byte == b'\n').collect();
            content.bytes = lines.join(&b"\r\n"[..]);
        }
        Ok(Some(content))
    }
}

/// What freezes with the tests, by this release's own rules and not by the receipt's word.
pub(super) struct Frozen {
    runner_files: Globs,
    snapshots: Globs,
}

impl Frozen {
    pub fn of(bench: &Bench) -> Result<Self, Fault> {
        let globs = |patterns| Globs::new(patterns).map_err(|error| Fault::usage(error.to_string()));
        Ok(Self { runner_files: globs(bench.runners.frozen_files())?, snapshots: globs(bench.runners.snapshots())? })
    }
}
