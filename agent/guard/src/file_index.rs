//! Keeps up with the files of a tree that may hold secrets. After the first walk, only changed folders are read again.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hwcode_sandbox::Globs;
use ignore::gitignore::Gitignore;

use crate::command::listed;
use crate::secret_files::{FileKind, is_among_fixtures, is_sample};

/// Installed packages and build output, which are large and hold nothing of the user's.
const NOT_SEARCHED: &str = ".git node_modules target __pycache__ site-packages .gradle .next .tox .cache";
/// Past this many entries the deeper folders wait for the next walk, so that a command still starts soon.
const ENTRIES_AT_ONCE: usize = 200_000;
/// Of settings files, and again of ignored ones: those nearest the top. A tree can have tens of thousands.
const MOST_OTHER_FILES: usize = 500;
/// Of the folders whose `.gitignore` is read, since each takes a millisecond.
const DEEPEST_RULES: usize = 2;
/// Deep enough for `other/apps/web/.env`.
const NEIGHBOURS_DEPTH: usize = 2;
const MOST_NEIGHBOURS: usize = 200;

/// What tells that a file or a folder has changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// `None` if it is missing, or so new that another change could still get the same time.
    pub fn of(path: &Path) -> Option<Stamp> {
        let metadata = fs::metadata(path).ok()?;
        let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
        let tick = Duration::from_millis(if nanoseconds == 0 { 2_000 } else { 20 });
        let changed = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds.try_into().unwrap_or(0));
        let is_new = SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(changed) < tick);
        (!is_new).then_some(Stamp { inode: metadata.ino(), size: metadata.len(), changed: (seconds, nanoseconds) })
    }

    /// Whether `path` may have changed since `last`, which is brought up to date.
    pub fn renew(last: &mut Option<Stamp>, path: &Path) -> bool {
        let now = Stamp::of(path);
        std::mem::replace(last, now) != now || now.is_none()
    }
}

pub(crate) struct FileIndex {
    pub top: PathBuf,
    /// The user's own additions to the secret files.
    extra: Globs,
    /// With their depth.
    folders: HashMap<PathBuf, (usize, Option<Stamp>)>,
    /// One that is gone stays listed.
    pub files: BTreeMap<PathBuf, FileKind>,
    settings_files: usize,
    ignored_files: usize,
    /// By the folder that holds them.
    rules: HashMap<PathBuf, (Option<Stamp>, Arc<Gitignore>)>,
}

impl FileIndex {
    pub fn new(top: &Path, extra: Globs) -> FileIndex {
        let folders = HashMap::from([(top.to_owned(), (0, None))]);
        FileIndex {
            top: top.to_owned(),
            extra,
            folders,
            files: BTreeMap::new(),
            settings_files: 0,
            ignored_files: 0,
            rules: HashMap::new(),
        }
    }

    /// The secret files of the projects that lie beside this one, as they are now.
    pub fn secret_files_around(project: &Path) -> Vec<PathBuf> {
        // On macOS a look into the home's own folders, such as Documents, makes the system ask the user.
        let may_look = |parent: &&Path| parent.parent().is_some() && !parent.join("Library/Preferences").is_dir();
        let entries = project.parent().filter(may_look).and_then(|parent| fs::read_dir(parent).ok());
        let folders = entries.into_iter().flatten().flatten().filter(|entry| {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            is_folder && !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != project
        });
        let files = folders.take(MOST_NEIGHBOURS).flat_map(|folder| {
            let mut index = FileIndex::new(&folder.path(), Globs::default());
            index.update(NEIGHBOURS_DEPTH);
            let is_own = move |path: &PathBuf| !is_among_fixtures(&folder.path(), path);
            index.files.into_iter().filter(move |(path, kind)| *kind == FileKind::Secret && is_own(path))
        });
        files.map(|(path, _)| path).collect()
    }

    /// How many folders and files there are to look at.
    pub fn size(&self) -> usize {
        self.folders.len() + self.files.len()
    }

    pub fn kind_of(&self, path: &Path) -> Option<FileKind> {
        let is_added = !self.extra.is_empty() && path.strip_prefix(&self.top).is_ok_and(|it| self.extra.matches(it));
        if is_added { Some(FileKind::Declared) } else { FileKind::of(path) }
    }

    /// By the rules that have been read, which is quicker than to ask Git.
    pub fn ignores(&self, path: &Path) -> bool {
        let mut rules = path.ancestors().skip(1).filter_map(|above| self.rules.get(above));
        rules.any(|(_, rules)| {
            path.starts_with(rules.path()) && rules.matched_path_or_any_parents(path, false).is_ignore()
        })
    }

    /// Looks at the folders down to `deepest`, where the top is 0.
    pub fn update(&mut self, deepest: usize) {
        let mut changed = Vec::new();
        for (folder, (depth, stamp)) in self.folders.iter_mut().filter(|(_, (depth, _))| *depth <= deepest) {
            if Stamp::renew(stamp, folder) {
                changed.push((*depth, folder.clone()));
            }
        }
        changed.sort_unstable();
        let (mut waiting, mut entries) = (VecDeque::from(changed), 0);
        while let Some((depth, folder)) = waiting.pop_front() {
            if depth > deepest || entries > ENTRIES_AT_ONCE {
                self.folders.insert(folder, (depth, None));
                continue;
            }
            let stamp = Stamp::of(&folder);
            let Ok(listing) = fs::read_dir(&folder) else {
                if depth > 0 {
                    self.folders.remove(&folder);
                }
                continue;
            };
            let rules = self.rules_in(&folder, depth);
            self.folders.insert(folder, (depth, stamp));
            for entry in listing.flatten() {
                entries += 1;
                let path = entry.path();
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.add(path, &rules);
                } else if !listed(NOT_SEARCHED, &entry.file_name().to_string_lossy())
                    && !self.folders.contains_key(&path)
                {
                    waiting.push_back((depth + 1, path));
                }
            }
        }
    }

    /// The folder's own and those above it.
    fn rules_in(&mut self, folder: &Path, depth: usize) -> Vec<Arc<Gitignore>> {
        let file = folder.join(".gitignore");
        if depth <= DEEPEST_RULES && file.is_file() {
            let (stamp, rules) =
                self.rules.entry(folder.to_owned()).or_insert_with(|| (None, Gitignore::empty().into()));
            if Stamp::renew(stamp, &file) {
                *rules = Gitignore::new(&file).0.into();
            }
        }
        folder.ancestors().filter_map(|above| self.rules.get(above)).map(|(_, rules)| rules.clone()).collect()
    }

    fn add(&mut self, path: PathBuf, rules: &[Arc<Gitignore>]) {
        let is_ignored = || rules.iter().any(|rules| rules.matched(&path, false).is_ignore()) && !is_sample(&path);
        let Some(kind) = self.kind_of(&path).or_else(|| is_ignored().then_some(FileKind::Ignored)) else { return };
        let count = match kind {
            _ if self.files.contains_key(&path) => return,
            FileKind::Settings if is_among_fixtures(&self.top, &path) => return,
            FileKind::Settings => &mut self.settings_files,
            FileKind::Ignored => &mut self.ignored_files,
            FileKind::Declared | FileKind::Secret => &mut 0,
        };
        if *count < MOST_OTHER_FILES {
            *count += 1;
            self.files.insert(path, kind);
        }
    }
}
