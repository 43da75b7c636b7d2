//! What Git's history says of where a change began. Nothing here writes to a repository.

mod versions;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use git2::{Commit, Oid, Repository, Sort, TreeWalkMode, TreeWalkResult};
use hwcode_core::{Fault, snapshot_fault};
use hwcode_snapshot::{Mode, Store, TreeId, is_ignored, is_tracked};

pub(crate) use self::versions::Difference;
use crate::receipt::RECEIPT;

const DEFAULT_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

fn unread(error: git2::Error) -> Fault {
    Fault::new("cannot read the Git repository").cause(error.message())
}

pub struct History(Repository);

#[derive(Default)]
pub(crate) struct Arrival {
    /// The commit that added the file.
    pub first_with: Option<Oid>,
    /// The newest commit without it on each line of history. That is `HEAD` if the file is not committed.
    pub last_without: Vec<Oid>,
}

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
        let Some(base) = base else {
            return Ok(head.and_then(|head| self.default_fork(head).filter(|(_, fork)| *fork != head)));
        };
        let missing = Fault::usage(format!("this clone has no `{base}` that shares history with HEAD"));
        let fork = head.and_then(|head| self.fork(head, base));
        fork.map(Some).ok_or(missing.hint("fetch it with its history; in GitHub Actions, set `fetch-depth: 0`"))
    }

    /// The default branch, and where `commit` left it.
    pub(crate) fn default_fork(&self, commit: Oid) -> Option<(String, Oid)> {
        let branch = |name| self.0.resolve_reference_from_short_name(name).ok()?.resolve().ok();
        let mut branches = DEFAULT_BRANCHES.into_iter().filter_map(branch);
        branches.find_map(|branch| self.fork(commit, &String::from_utf8_lossy(branch.shorthand_bytes())))
    }

    fn fork(&self, commit: Oid, base: &str) -> Option<(String, Oid)> {
        Some((base.to_owned(), self.0.merge_base(commit, self.commit(base)?).ok()?))
    }

    /// Whether `later` is `commit` or comes from it.
    pub(crate) fn leads_to(&self, commit: Oid, later: Oid) -> bool {
        commit == later || self.0.graph_descendant_of(later, commit).unwrap_or(false)
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.0.is_shallow()
    }

    pub(crate) fn has_file(&self, commit: Oid, path: &Path) -> Result<bool, Fault> {
        Ok(self.find(commit)?.tree().map_err(unread)?.get_path(path).is_ok())
    }

    /// Where a file came into the history of `HEAD`.
    pub(crate) fn arrival_of(&self, path: &Path) -> Result<Arrival, Fault> {
        let mut arrival = Arrival::default();
        let (mut pending, mut seen) = (Vec::from_iter(self.commit("HEAD")), HashSet::new());
        while let Some(commit) = pending.pop() {
            if !seen.insert(commit) {
                continue;
            }
            if !self.has_file(commit, path)? {
                arrival.last_without.push(commit);
                continue;
            }
            let parents: Vec<Oid> = self.find(commit)?.parent_ids().collect();
            if !parents.iter().any(|parent| self.has_file(*parent, path).unwrap_or(false)) {
                arrival.first_with.get_or_insert(commit);
            }
            pending.extend(parents);
        }
        let all = arrival.last_without.clone();
        // The newest first, so that it has the most of what others did.
        arrival.last_without.sort_by_cached_key(|one| all.iter().filter(|other| self.leads_to(*one, **other)).count());
        Ok(arrival)
    }

    /// These commits and what they come from, the newest first.
    pub(crate) fn ancestry(&self, commits: &[Oid], most: usize) -> Result<Vec<Oid>, Fault> {
        let mut walk = self.0.revwalk().map_err(unread)?;
        walk.set_sorting(Sort::TIME).map_err(unread)?;
        commits.iter().try_for_each(|commit| walk.push(*commit)).map_err(unread)?;
        walk.take(most).map(|commit| commit.map_err(unread)).collect()
    }

    fn find(&self, commit: Oid) -> Result<Commit<'_>, Fault> {
        self.0.find_commit(commit).map_err(unread)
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
}
