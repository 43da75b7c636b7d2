//! What tests need that no snapshot holds: installed dependencies, and the user's own ignored files.
//!
//! Both sides of a proof get the same, so nothing here can make a check flip. Build output and what the agent wrote
//! stay out, as they would bring the change into the starting state.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use hwcode_core::Terminal;
use hwcode_guard::{could_be_secret_file, is_secret_file};
use hwcode_journal::Original;
use hwcode_sandbox::Place;
use hwcode_sandbox::leftovers::is_cache;
use hwcode_snapshot::is_tracked;
use jiff::Timestamp;

use super::ToolFolders;
use crate::Secrets;
use crate::state::{remove, stays_inside};

const PACKAGE_FOLDERS: [&str; 8] =
    ["node_modules", "vendor", ".bundle", "deps", ".yarn", "Pods", "__pypackages__", ".pixi"];
/// A folder that holds one of these is an environment, whatever its name.
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
/// What installing writes among the sources: lock files, a version module, a compiled extension.
const INSTALLED_ENDINGS: [&str; 9] =
    [".lock", "-lock.json", "-lock.yaml", ".pnp.cjs", "version.py", ".pyi", ".so", ".dylib", ".node"];
const BUILD_FOLDERS: [&str; 11] =
    ["dist", "build", "_build", "out", "obj", "target", "coverage", "htmlcov", ".next", ".nuxt", ".svelte-kit"];
const BUILD_ENDINGS: [&str; 5] = ["o", "a", "pyc", "class", "tsbuildinfo"];
/// Past either of these, a file or a folder is lent and not copied.
const MOST_COPIED_BYTES: u64 = 32 << 20;
const MOST_COPIED_FILES: usize = 2_000;

/// All paths are from the project's root.
#[derive(Default)]
pub(crate) struct Extras {
    pub project: PathBuf,
    /// Shown as they are, with no way to change them.
    lent: Vec<PathBuf>,
    /// Each folder comes before what it holds.
    copied: Vec<PathBuf>,
    /// Those of the copies that the agent has changed, each as it was before.
    pub restored: BTreeMap<PathBuf, Original>,
    /// In the snapshot, but not for a trial: secret files, and the part of an environment that Git does not ignore.
    pub dropped: Vec<PathBuf>,
    /// Left out as build output, or as the agent's.
    pub built: Vec<PathBuf>,
    /// Left out as secret.
    pub withheld: Vec<PathBuf>,
}

pub(crate) struct Search {
    pub project: PathBuf,
    pub terminal: Terminal,
    /// The real paths that the user's rules, or a tainted session, keep from commands.
    pub hidden: Vec<PathBuf>,
    pub secrets: Secrets,
    pub agent_times: Vec<Range<Timestamp>>,
    /// By real path.
    pub originals: HashMap<PathBuf, Original>,
    pub added_or_removed: Vec<PathBuf>,
}

/// What was taken of one file or folder.
struct Taken {
    is_whole: bool,
    bytes: u64,
}

const NOTHING: Taken = Taken { is_whole: false, bytes: 0 };
const LENT: Taken = Taken { is_whole: true, bytes: 0 };

pub(super) fn is_environment(project: &Path, folder: &Path) -> bool {
    let has_mark = || ENVIRONMENT_MARKS.iter().any(|mark| project.join(folder).join(mark).exists());
    folder.ends_with("node_modules") || !folder.as_os_str().is_empty() && has_mark()
}

impl Search {
    /// `files` are those of the snapshot.
    pub fn around(&self, files: &BTreeSet<PathBuf>) -> Extras {
        let mut extras = Extras { project: self.project.clone(), ..Extras::default() };
        let mut folders: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        folders.insert(Path::new(""));
        let mut environment: Option<&Path> = None;
        for folder in folders.iter().copied() {
            if environment.is_some_and(|environment| folder.starts_with(environment)) {
                continue;
            }
            // Rules such as `bin` and `lib` ignore half of an environment, which only works whole.
            let first_file = || files.range(folder.to_owned()..).next();
            if is_environment(&self.project, folder) && !first_file().is_some_and(|it| is_tracked(&self.project, it)) {
                extras.dropped.push(folder.to_owned());
                extras.lent.push(folder.to_owned());
                environment = Some(folder);
                continue;
            }
            for (path, metadata) in self.entries(folder) {
                if !files.contains(&path) && !folders.contains(path.as_path()) {
                    self.add_ignored(&mut extras, path, &metadata);
                }
            }
        }
        for file in files.iter().filter(|file| self.is_hidden(file) || self.is_loose_secret(file)) {
            extras.dropped.push(file.clone());
            extras.withheld.push(file.clone());
        }
        extras.copied.retain(|path| self.is_in_sight(path));
        extras
    }

    fn entries(&self, folder: &Path) -> Vec<(PathBuf, Metadata)> {
        let entries = fs::read_dir(self.project.join(folder)).into_iter().flatten().flatten();
        let entries = entries.filter(|entry| entry.file_name() != ".git");
        entries.filter_map(|entry| Some((folder.join(entry.file_name()), entry.metadata().ok()?))).collect()
    }

    /// `path` is ignored, and the folder that holds it is not.
    fn add_ignored(&self, extras: &mut Extras, path: PathBuf, metadata: &Metadata) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_build_output = BUILD_FOLDERS.contains(&&*name) && metadata.is_dir()
            || path.extension().is_some_and(|ending| BUILD_ENDINGS.iter().any(|known| ending == *known))
            || self.project.join(&path).join("CMakeCache.txt").exists();
        if self.is_hidden(&path) {
            extras.withheld.push(path);
        } else if PACKAGE_FOLDERS.contains(&&*name) || name.ends_with(".egg-info") {
            extras.lent.push(path);
        } else if metadata.is_file() && INSTALLED_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            extras.copied.push(path);
        } else if is_build_output {
            extras.built.extend((metadata.is_dir() && !is_cache(&self.project, &path)).then_some(path));
        } else {
            let stale = self.stale_outputs_in(&path);
            self.add(extras, path, metadata, &stale);
        }
    }

    fn add(&self, extras: &mut Extras, path: PathBuf, metadata: &Metadata, stale: &HashSet<PathBuf>) -> Taken {
        if is_cache(&self.project, &path) {
            return NOTHING;
        }
        let is_secret = could_be_secret_file(&path) && is_secret_file(&self.project.join(&path));
        if self.is_hidden(&path) || is_secret && !self.may_have(&path) {
            extras.withheld.push(path);
            return NOTHING;
        }
        if !metadata.is_file() && is_environment(&self.project, &path) {
            extras.lent.push(path);
            return LENT;
        }
        if metadata.is_dir() {
            return self.add_folder(extras, path, metadata, stale);
        }
        // The session's commands see `.env` whoever made it, as after `cp .env.example .env`.
        let is_settings = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"));
        let is_stale = stale.contains(&without_endings(&path));
        if is_stale || self.is_agents(metadata) && !is_settings {
            match self.originals.get(&self.project.join(&path)).filter(|_| !is_stale) {
                Some(original) => {
                    extras.restored.insert(path.clone(), original.clone());
                    extras.copied.push(path);
                }
                None => extras.built.push(path),
            }
            return NOTHING;
        }
        match metadata.len() {
            _ if !metadata.is_file() && !metadata.is_symlink() => {}
            bytes if bytes > MOST_COPIED_BYTES => extras.lent.push(path),
            _ => extras.copied.push(path),
        }
        Taken { is_whole: true, bytes: metadata.len() }
    }

    fn add_folder(&self, extras: &mut Extras, path: PathBuf, metadata: &Metadata, stale: &HashSet<PathBuf>) -> Taken {
        let (lent, copied) = (extras.lent.len(), extras.copied.len());
        extras.copied.push(path.clone());
        let mut all = Taken { is_whole: true, bytes: 0 };
        for (inner, metadata) in self.entries(&path) {
            let taken = self.add(extras, inner, &metadata, stale);
            all.is_whole &= taken.is_whole;
            all.bytes += taken.bytes;
        }
        let count = extras.copied.len() - copied - 1 + extras.lent.len() - lent;
        // Python would import a folder that the agent made as a package, even an empty one.
        if count == 0 && self.is_agents(metadata) && self.was_made_by_agent(metadata) {
            extras.copied.truncate(copied);
            return NOTHING;
        }
        if all.is_whole && (all.bytes > MOST_COPIED_BYTES || count > MOST_COPIED_FILES) {
            extras.copied.truncate(copied);
            extras.lent.truncate(lent);
            extras.lent.push(path);
        }
        all
    }

    /// What a build would make in `folder` of the files that only one side has: `lib/new` for `src/new.ts`.
    fn stale_outputs_in(&self, folder: &Path) -> HashSet<PathBuf> {
        let parent = folder.parent().unwrap_or(Path::new(""));
        let sources = self.added_or_removed.iter().filter_map(|source| source.strip_prefix(parent).ok());
        let inner = sources.map(|source| source.iter().skip(1).collect::<PathBuf>());
        let named = inner.filter(|inner| inner.file_name().is_some_and(|name| name != "__init__.py"));
        named.map(|inner| without_endings(&folder.join(inner))).collect()
    }

    /// By a time that no command can set.
    fn is_agents(&self, metadata: &Metadata) -> bool {
        let changed = Timestamp::new(metadata.ctime(), metadata.ctime_nsec() as i32);
        changed.is_ok_and(|time| self.was_agent_at_work(time))
    }

    fn was_made_by_agent(&self, metadata: &Metadata) -> bool {
        let made = metadata.created().ok().and_then(|time| Timestamp::try_from(time).ok());
        made.is_none_or(|time| self.was_agent_at_work(time))
    }

    fn was_agent_at_work(&self, time: Timestamp) -> bool {
        self.agent_times.iter().any(|times| times.contains(&time))
    }

    fn is_hidden(&self, path: &Path) -> bool {
        self.hidden.iter().any(|hidden| hidden.strip_prefix(&self.project).is_ok_and(|it| path.starts_with(it)))
    }

    fn may_have(&self, secret: &Path) -> bool {
        match &self.secrets {
            Secrets::All => true,
            Secrets::Only(given) => given.iter().any(|given| secret.starts_with(given)),
        }
    }

    /// A secret file that Git neither ignores nor tracks, and that the trial may not have.
    fn is_loose_secret(&self, path: &Path) -> bool {
        !self.may_have(path)
            && could_be_secret_file(path)
            && is_secret_file(&self.project.join(path))
            && !is_tracked(&self.project, path)
            && !ToolFolders::of(&self.project).holds(path)
    }

    /// A copy must not bring back what the sandbox hides, such as `.ssh` where the project is the home folder.
    fn is_in_sight(&self, path: &Path) -> bool {
        let located = self.terminal.sandbox().locate(&self.project, &self.project, &self.project.join(path));
        !matches!(located.place, Place::Hidden(_))
    }
}

/// `lib/cart` for `lib/cart.d.ts`.
fn without_endings(path: &Path) -> PathBuf {
    path.with_file_name(path.file_prefix().unwrap_or_default())
}

impl Extras {
    /// Adds the copies to a tree, and returns what must be lent to it. `too_large` are files that its snapshot lacks.
    pub fn fill(&self, tree: &Path, too_large: Vec<PathBuf>) -> io::Result<Vec<PathBuf>> {
        for path in self.dropped.iter().filter(|path| stays_inside(tree, path)) {
            remove(&tree.join(path))?;
        }
        let has_room = |path: &PathBuf| {
            let has_parent = tree.join(path).parent().is_some_and(Path::is_dir);
            stays_inside(tree, path) && has_parent && tree.join(path).symlink_metadata().is_err()
        };
        for path in self.copied.iter().filter(|path| has_room(path)) {
            match self.copy(path, tree) {
                // What is gone by now, or is another user's, is as closed to the user's own tests.
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {}
                other => other?,
            }
        }
        let is_dropped = |path: &PathBuf| self.dropped.iter().any(|dropped| path.starts_with(dropped));
        let too_large: Vec<PathBuf> = too_large.into_iter().filter(|path| !is_dropped(path)).collect();
        for parent in too_large.iter().filter(|path| stays_inside(tree, path)).filter_map(|path| path.parent()) {
            fs::create_dir_all(tree.join(parent))?;
        }
        Ok(self.lent.iter().cloned().chain(too_large).filter(has_room).collect())
    }

    fn copy(&self, path: &Path, tree: &Path) -> io::Result<()> {
        let (from, to) = (self.project.join(path), tree.join(path));
        if let Some(Original { copy, mode, modified }) = self.restored.get(path) {
            fs::copy(copy, &to)?;
            File::open(&to)?.set_modified(*modified)?;
            return fs::set_permissions(to, Permissions::from_mode(mode & 0o777));
        }
        let metadata = from.symlink_metadata()?;
        if metadata.is_dir() {
            return fs::create_dir(to);
        }
        if metadata.is_symlink() {
            // A relative link out of the project would lead nowhere from the copy.
            let outside = from.canonicalize().ok().filter(|real| !real.starts_with(&self.project));
            return symlink(outside.map_or_else(|| fs::read_link(&from), Ok)?, to);
        }
        fs::copy(&from, &to)?;
        // With its own time it is older than the sources, so a build makes it again.
        File::open(to)?.set_modified(metadata.modified()?)
    }
}
