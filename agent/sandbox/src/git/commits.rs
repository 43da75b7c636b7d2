//! Keeps a command from committing or staging a change that it may not make in the tree.
//!
//! Outside the scope, a new commit may hold only what the working tree, HEAD or one of its parents held. The check is
//! made where a branch, a tag, HEAD or the index changes, so it does not matter which commands built the commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use git2::{Commit, Index, IndexEntryExtendedFlag, Oid, Reference, Repository, Tree};

const LINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;
const EXECUTABLE: u32 = 0o100_755;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\n";

/// The references whose commits are checked, besides HEAD.
pub(crate) const AUDITED: [&str; 3] = ["refs/heads/", "refs/tags/", "refs/remotes/"];
/// `git reset HEAD~N` stages an older commit before it moves HEAD there.
const MOST_STEPS_BACK: usize = 50;

/// A file's object and mode, or `None` where there is no file.
type Version = Option<(Oid, u32)>;
/// The commit that each reference leads to.
pub(crate) type Tips = BTreeMap<String, Oid>;
pub(crate) type Staged = BTreeMap<Vec<u8>, (Oid, u32)>;

#[derive(Debug)]
pub(crate) enum Objection {
    /// The version of this file would be neither the tree's nor HEAD's.
    Changes(PathBuf),
    Unreadable(String),
}

impl From<git2::Error> for Objection {
    fn from(error: git2::Error) -> Objection {
        Objection::Unreadable(error.message().into())
    }
}

/// How a path of the working tree stands to the scope.
pub(crate) enum Standing {
    Writable,
    Closed,
    /// Closed, and what is there now is the command's own and will be taken back.
    Lent,
}

pub(crate) struct Audit<'a> {
    pub repository: Repository,
    pub worktree: PathBuf,
    pub standing: &'a mut dyn FnMut(&Path) -> Standing,
}

/// HEAD and the references that match `pattern`.
pub(crate) fn tips(repository: &Repository, pattern: &str) -> Result<Tips, Objection> {
    let named: Vec<Reference> = match pattern.contains('*') {
        true => repository.references_glob(pattern)?.collect::<Result<_, _>>()?,
        false => repository.find_reference(pattern).into_iter().collect(),
    };
    let mut tips = Tips::new();
    for reference in named.into_iter().chain(repository.find_reference("HEAD")) {
        let name = String::from_utf8_lossy(reference.name_bytes()).into_owned();
        let leads_elsewhere = reference.symbolic_target_bytes().is_some_and(|to| !to.starts_with(b"refs/heads/"));
        if leads_elsewhere && is_branch(&name) {
            return Err(Objection::Unreadable(format!("{name} would lead to something other than a branch")));
        }
        match reference.peel_to_commit() {
            Ok(commit) => drop(tips.insert(name, commit.id())),
            // The commit could be written afterwards.
            Err(error) if reference.target().is_some() && error.code() == git2::ErrorCode::NotFound => {
                return Err(error.into());
            }
            Err(_) => {}
        }
    }
    Ok(tips)
}

/// `None` for an index that only Git itself can read, such as a sparse one. Its commits are still checked.
pub(crate) fn staged(index: &Path) -> Option<Staged> {
    let is_staged = |entry: &git2::IndexEntry| {
        let is_conflict = entry.flags & 0x3000 != 0;
        !is_conflict && !IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_intent_to_add()
    };
    Some(Index::open(index).ok()?.iter().filter(is_staged).map(|entry| (entry.path, (entry.id, entry.mode))).collect())
}

impl Audit<'_> {
    /// Says whether HEAD got new commits. What a fetch brings is no command's work, so then only HEAD is looked at.
    pub fn check_tips(&mut self, before: &Tips, after: &Tips, is_fetch: bool) -> Result<bool, Objection> {
        let has_moved = |(name, id): &(&String, &Oid)| is_audited(name) && before.get(*name) != Some(id);
        let moved: Tips = after.iter().filter(has_moved).map(cloned).collect();
        if moved.is_empty() {
            return Ok(false);
        }
        let repository = &self.repository;
        let head = before.get("HEAD").map(|id| repository.find_commit(*id)).transpose()?;
        let head_tree = head.as_ref().map(Commit::tree).transpose()?;
        let mut suspects = Vec::new();

        if let (Some(old), Some(new)) = (&head, moved.get("HEAD"))
            && !repository.graph_descendant_of(old.id(), *new)?
        {
            suspects.extend(differences(repository, head_tree.as_ref(), &repository.find_commit(*new)?.tree()?)?);
        }

        // Every other reference of these kinds has passed this check, or was fetched, or is the user's.
        let mut walk = repository.revwalk()?;
        if !is_fetch && !moved.values().all(|id| before.get("HEAD") == Some(id)) {
            let mut known = tips(repository, "refs/*")?;
            known.retain(|name, _| !moved.contains_key(name));
            moved.values().try_for_each(|id| walk.push(*id))?;
            known.iter().chain(before).filter(|(name, _)| is_audited(name)).try_for_each(|(_, id)| walk.hide(*id))?;
        }
        let mut has_new_commits = false;
        for id in walk {
            let commit = repository.find_commit(id?)?;
            let parents = commit.parents().map(|parent| parent.tree()).collect::<Result<Vec<_>, _>>()?;
            let was_there = |(path, version): &(PathBuf, Version)| {
                parents.iter().skip(1).chain(&head_tree).any(|tree| version_in(tree, path) == *version)
            };
            let changed = differences(repository, parents.first(), &commit.tree()?)?;
            suspects.extend(changed.into_iter().filter(|change| !was_there(change)));
            has_new_commits = true;
        }
        drop((head, head_tree));
        self.check_all(suspects).map(|()| has_new_commits && moved.contains_key("HEAD"))
    }

    pub fn check_index(&mut self, before: &Staged, after: &Staged) -> Result<(), Objection> {
        let paths: BTreeSet<_> =
            before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)).collect();
        let changed: Vec<(PathBuf, Version)> =
            paths.into_iter().map(|path| (OsStr::from_bytes(path).into(), after.get(path).copied())).collect();
        let head = self.repository.head().and_then(|head| head.peel_to_commit()).ok();
        let history = std::iter::successors(head, |commit| commit.parent(0).ok()).take(MOST_STEPS_BACK);
        let trees: Vec<Tree> = history.filter_map(|commit| commit.tree().ok()).collect();
        let is_in = |tree: &Tree, (path, version): &(PathBuf, Version)| version_in(tree, path) == *version;
        let is_whole_commit = |tree: &Tree| {
            after.iter().all(|(path, staged)| version_in(tree, OsStr::from_bytes(path).as_ref()) == Some(*staged))
        };
        let is_reset = |tree: &Tree| changed.iter().all(|change| is_in(tree, change)) && is_whole_commit(tree);
        if changed.is_empty() || trees.iter().skip(1).any(is_reset) {
            return Ok(());
        }
        let suspects =
            changed.iter().filter(|change| !trees.first().is_some_and(|head| is_in(head, change))).cloned().collect();
        drop(trees);
        self.check_all(suspects)
    }

    fn check_all(&mut self, suspects: Vec<(PathBuf, Version)>) -> Result<(), Objection> {
        for (path, version) in suspects {
            let path = self.worktree.join(path);
            let is_allowed = match (self.standing)(&path) {
                Standing::Writable => true,
                Standing::Closed => self.is_in_tree(&path, version).unwrap_or(false),
                Standing::Lent => false,
            };
            if !is_allowed {
                return Err(Objection::Changes(path));
            }
        }
        Ok(())
    }

    fn is_in_tree(&self, path: &Path, version: Version) -> io::Result<bool> {
        let status = path.symlink_metadata();
        let Some((id, mode)) = version else {
            return Ok(status.is_err() || (path.is_dir() && !path.join(".git").exists()));
        };
        if mode == SUBMODULE {
            return Ok(Repository::open(path).and_then(|inner| inner.refname_to_id("HEAD")) == Ok(id));
        }
        let blob = self.repository.find_blob(id).map_err(io::Error::other)?;
        let (status, stored) = (status?, blob.content());
        if mode == LINK {
            return Ok(fs::read_link(path)?.as_os_str().as_bytes() == stored);
        }
        let has_modes = self.repository.config().and_then(|config| config.get_bool("core.filemode")).unwrap_or(true);
        if !status.is_file() || (has_modes && (status.permissions().mode() & 0o100 != 0) != (mode == EXECUTABLE)) {
            return Ok(false);
        }
        if stored.starts_with(LFS_POINTER) && status.len() != stored.len() as u64 {
            return Ok(lfs_pointer(path, status.len())?.as_bytes() == &stored[LFS_POINTER.len()..]);
        }
        // Git may store a file with CRLF line ends as LF, which at most halves it.
        if status.len() > 2 * stored.len() as u64 {
            return Ok(false);
        }
        let bytes = fs::read(path)?;
        let with_lf =
            bytes.iter().enumerate().filter(|(at, _)| !bytes[*at..].starts_with(b"\r\n")).map(|(_, byte)| byte);
        Ok(bytes == stored || with_lf.eq(stored))
    }
}

/// What follows the first line of the pointer that LFS would store for this file.
fn lfs_pointer(path: &Path, size: u64) -> io::Result<String> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
    let digests = hwcode_snapshot::digests_within(folder, &[name.into()], &|_| false, &|_| true);
    let digest = digests.map_err(io::Error::other)?.into_values().next().unwrap_or_default();
    Ok(format!("oid sha256:{digest}\nsize {size}\n"))
}

/// HEAD counts as one, since it may be detached.
fn is_branch(name: &str) -> bool {
    name == "HEAD" || name.starts_with("refs/heads/")
}

fn is_audited(name: &str) -> bool {
    name == "HEAD" || AUDITED.iter().any(|kind| name.starts_with(kind))
}

fn cloned((name, id): (&String, &Oid)) -> (String, Oid) {
    (name.clone(), *id)
}

fn version_in(tree: &Tree, path: &Path) -> Version {
    let entry = tree.get_path(path).ok().filter(|entry| entry.kind() != Some(git2::ObjectType::Tree))?;
    Some((entry.id(), entry.filemode() as u32))
}

/// Each path at which `new` differs, with its version there.
fn differences(
    repository: &Repository,
    old: Option<&Tree>,
    new: &Tree,
) -> Result<Vec<(PathBuf, Version)>, git2::Error> {
    let diff = repository.diff_tree_to_tree(old, Some(new), None)?;
    let paths = diff.deltas().filter_map(|delta| delta.new_file().path().map(PathBuf::from));
    Ok(paths.map(|path| (path.clone(), version_in(new, &path))).collect())
}
