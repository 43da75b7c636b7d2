//! The first half of a capture: what is there, and which of it the store already holds. It reads no content, so a root
//! that is too big is refused before anything is copied.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use crate::cache::{Cache, Key, Stamp};
use crate::error::{Context, if_present};
use crate::git::{Index, Repository, Rules};
use crate::objects::{Id, Objects};
use crate::tree::{FILE, Node, SYMLINK};
use crate::{Limits, Result, SnapshotError, parallel};

pub(crate) struct Folder {
    pub path: PathBuf,
    /// In the order of a Git tree.
    pub entries: Vec<Entry>,
    /// Set if the folder cannot be listed.
    pub closed: Option<Stamp>,
}

pub(crate) struct Entry {
    pub name: Box<[u8]>,
    pub content: Content,
}

pub(crate) enum Content {
    /// The key is for the cache, and is absent while the file's stamp could still hide a write.
    Known(Node, Option<Key>),
    Unread(Box<(Stamp, Option<Key>)>),
    /// Its position in the next level.
    Folder(usize),
    Unkept(Box<Stamp>),
}

/// A folder that is yet to be listed.
#[derive(Clone)]
pub(crate) struct Visit {
    path: PathBuf,
    index: Option<Arc<Index>>,
    /// The folder's path as the index spells it, with a final `/`.
    prefix: Vec<u8>,
    rules: Rules,
    /// Only tracked files count here.
    ignored: bool,
}

impl Visit {
    pub fn root(path: PathBuf) -> Self {
        match Repository::around(&path) {
            Some(repository) => Self::in_repository(path, repository),
            None => Self { path, index: None, prefix: Vec::new(), rules: Rules::default(), ignored: false },
        }
    }

    fn in_repository(path: PathBuf, repository: Repository) -> Self {
        let names = path.strip_prefix(&repository.top).unwrap_or(Path::new("")).iter();
        let prefix = names.flat_map(|name| [name.as_bytes(), b"/"].concat()).collect();
        let rules = Rules::above(&repository, &path);
        Self { path, index: Some(Arc::new(Index::load(repository))), prefix, rules, ignored: false }
    }

    pub fn index(&self) -> Option<&Index> {
        self.index.as_deref()
    }
}

pub(crate) struct Scan<'a> {
    root: &'a Path,
    limits: &'a Limits,
    cache: &'a Cache,
    objects: &'a Objects,
    /// The device and inode of each folder to leave out.
    excluded: Vec<(u64, u64)>,
    started: SystemTime,
    files: AtomicU64,
    new_files: AtomicU64,
    new_bytes: AtomicU64,
    /// How many bytes the cache would have saved, had it known every file.
    pub missed: AtomicU64,
}

/// What opening a file costs, in bytes read.
const OPEN_COST: u64 = 4096;

impl<'a> Scan<'a> {
    pub fn new(
        root: &'a Path,
        limits: &'a Limits,
        cache: &'a Cache,
        objects: &'a Objects,
        without: &[PathBuf],
    ) -> Self {
        let excluded =
            without.iter().filter_map(|path| fs::metadata(path).ok()).map(|found| identity(&found)).collect();
        let [files, new_files, new_bytes, missed] = Default::default();
        Self { root, limits, cache, objects, excluded, started: SystemTime::now(), files, new_files, new_bytes, missed }
    }

    /// Every folder, grouped by depth.
    pub fn levels(&self, root: Visit) -> Result<Vec<Vec<Folder>>> {
        let mut levels = Vec::new();
        let mut visits = vec![root];
        while !visits.is_empty() {
            let listed = parallel::map(&visits, |visit| self.list(visit))?;
            visits.clear();
            let mut level = Vec::with_capacity(listed.len());
            for (mut folder, subfolders) in listed {
                for entry in &mut folder.entries {
                    if let Content::Folder(position) = &mut entry.content {
                        *position += visits.len();
                    }
                }
                visits.extend(subfolders);
                level.push(folder);
            }
            levels.push(level);
        }
        Ok(levels)
    }

    fn list(&self, visit: &Visit) -> Result<(Folder, Vec<Visit>)> {
        let mut folder = Folder { path: visit.path.clone(), entries: Vec::new(), closed: None };
        let listing = match fs::read_dir(&visit.path) {
            Err(error) if visit.path != self.root && is_out_of_reach(&error) => {
                folder.closed = fs::symlink_metadata(&visit.path).ok().map(|found| Stamp::of(&found));
                return Ok((folder, Vec::new()));
            }
            listing => listing.doing("list", &visit.path)?,
        };
        let listing = listing.take(self.limits.files as usize + 1).map(|entry| entry.map(|it| (it.file_name(), it)));
        let found = listing.collect::<io::Result<Vec<_>>>().doing("list", &visit.path)?;
        self.count(&self.files, found.len() as u64, self.limits.files, (1, "files"))?;

        if found.iter().any(|(name, _)| hwcode_disk::is_draft(name)) {
            // What a kill left of a write is nobody's change, and would count as one outside the scope.
            hwcode_disk::sweep(&visit.path);
        }

        let has = |wanted: &str| found.iter().any(|(name, _)| name == wanted);
        let nested = (visit.path != self.root && has(".git")).then(|| Repository::at(&visit.path)).flatten();
        let mut here = nested.map_or_else(|| visit.clone(), |nested| Visit::in_repository(visit.path.clone(), nested));
        if has(".gitignore") {
            here.rules = here.rules.with_file_in(&here.path);
        }
        let subfolders = self.classify(&here, found, &mut folder.entries)?;
        folder.entries.sort_unstable_by(|left, right| left.sort_key().cmp(right.sort_key()));
        Ok((folder, subfolders))
    }

    fn classify(&self, here: &Visit, found: Vec<(OsString, DirEntry)>, entries: &mut Vec<Entry>) -> Result<Vec<Visit>> {
        let tracked = here.index().map(|index| index.under(&here.prefix));
        let is_tracked = |name: &OsStr| tracked.as_ref().is_some_and(|tracked| tracked.has(name.as_bytes()));
        let mut subfolders = Vec::new();
        entries.reserve(found.len());
        for (name, entry) in found.into_iter().filter(|(name, _)| name != ".git") {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let ignored = || here.ignored || here.rules.ignores(&entry.path(), is_folder);
            if !is_folder && !is_tracked(&name) && ignored() {
                continue;
            }
            let metadata = match if_present(entry.metadata()) {
                // A folder may allow listing but not entering.
                Err(error) if is_out_of_reach(&error) => None,
                other => other.doing("inspect", &here.path)?,
            };
            let Some(metadata) = metadata.filter(|found| !self.excluded.contains(&identity(found))) else { continue };
            let content = if metadata.is_dir() {
                let prefix = [&here.prefix, name.as_bytes(), b"/"].concat();
                let holds_tracked = || here.index().is_some_and(|index| !index.under(&prefix).is_empty());
                let ignored = ignored();
                if ignored && !is_tracked(&name) && !holds_tracked() {
                    continue;
                }
                let (index, rules) = (here.index.clone(), here.rules.clone());
                subfolders.push(Visit { path: entry.path(), index, prefix, rules, ignored });
                Content::Folder(subfolders.len() - 1)
            } else if metadata.is_file() || metadata.is_symlink() {
                let stamp = Stamp::of(&metadata);
                self.file(name.as_bytes(), stamp, || tracked.as_ref()?.blob(name.as_bytes(), &stamp))?
            } else {
                continue;
            };
            entries.push(Entry { name: name.into_vec().into(), content });
        }
        Ok(subfolders)
    }

    fn file(&self, name: &[u8], stamp: Stamp, in_git: impl Fn() -> Option<Id>) -> Result<Content> {
        if stamp.size > self.limits.file_bytes {
            return Ok(Content::Unkept(stamp.into()));
        }
        let known = |id, key| Ok(Content::Known(Node { mode: tree_mode(&stamp), id }, key));
        let key = self.cache.file_key(name, &stamp);
        if let Some(id) = self.cache.get(&key) {
            return known(id, Some(key));
        }
        self.missed.fetch_add(stamp.size + OPEN_COST, Ordering::Relaxed);
        let key = stamp.unsettled_for(self.started).is_zero().then_some(key);
        if let Some(id) = in_git().filter(|&id| self.objects.borrowed_size(id) == Some(stamp.size)) {
            return known(id, key);
        }
        self.count(&self.new_files, 1, self.limits.new_files, (1, "files to copy"))?;
        self.count(&self.new_bytes, stamp.size, self.limits.new_bytes, (1 << 20, "MiB to copy"))?;
        Ok(Content::Unread((stamp, key).into()))
    }

    fn count(&self, counter: &AtomicU64, more: u64, limit: u64, (scale, unit): (u64, &str)) -> Result<()> {
        if counter.fetch_add(more, Ordering::Relaxed) + more > limit {
            return Err(SnapshotError::TooBig { root: self.root.into(), limit: format!("{} {unit}", limit / scale) });
        }
        Ok(())
    }
}

impl Entry {
    fn sort_key(&self) -> impl Iterator<Item = &u8> {
        self.name.iter().chain(matches!(self.content, Content::Folder(_)).then_some(&b'/'))
    }
}

pub(crate) fn tree_mode(stamp: &Stamp) -> u32 {
    if stamp.mode & 0o170000 == SYMLINK { SYMLINK } else { FILE | (stamp.mode & 0o777) }
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Whether the fault lies with this one path. Others, such as running out of descriptors, must fail the capture.
pub(crate) fn is_out_of_reach(error: &io::Error) -> bool {
    use ErrorKind::{FileTooLarge, InvalidFilename, InvalidInput, NotADirectory, NotFound, Other, PermissionDenied};
    matches!(
        error.kind(),
        PermissionDenied | NotFound | NotADirectory | InvalidFilename | InvalidInput | FileTooLarge | Other
    ) || error.raw_os_error() == Some(libc::ELOOP)
}
