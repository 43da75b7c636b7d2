//! Turns a used throwaway tree into a clean one at another state. In a large project that costs a look at each file,
//! where a new tree costs a copy of each.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_core::{Fault, snapshot_fault};
use hwcode_snapshot::Store;

use super::unmade;
use crate::State;
use crate::state::{edit, remove};

/// A smaller tree is written anew in about the time that this would take.
const LEAST_FILES: usize = 1_000;
/// Files are stamped by a clock that moves once a tick. After this, any write gives another stamp.
const CLOCK_TICK: Duration = Duration::from_millis(12);

/// What no command can keep the same while it changes a file.
#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    mode: u32,
    /// Not for a folder, whose own changes show in its entries.
    changed: Option<(i64, i64)>,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let changed = (!metadata.is_dir()).then(|| (metadata.ctime(), metadata.ctime_nsec()));
        Self { inode: metadata.ino(), mode: metadata.mode(), changed }
    }
}

/// A tree's files and folders, as they were before any command ran in it.
pub(super) struct Inventory {
    state: State,
    stamps: HashMap<PathBuf, Stamp>,
}

/// Calls `enter` for all below `root`, and goes into each folder for which it says so.
fn walk(root: &Path, mut enter: impl FnMut(&Path, &Metadata) -> io::Result<bool>) -> io::Result<()> {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (path, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            if enter(&path, &metadata)? && metadata.is_dir() {
                folders.push(path);
            }
        }
    }
    Ok(())
}

impl Inventory {
    /// `None` for a small tree, and on a file system whose times are whole seconds.
    pub fn take(root: &Path, state: &State) -> io::Result<Option<Self>> {
        let mut stamps = HashMap::new();
        walk(root, |path, metadata| {
            stamps.insert(path.to_owned(), Stamp::of(metadata));
            Ok(true)
        })?;
        let has_fine_times = stamps.values().any(|stamp| stamp.changed.is_some_and(|(_, nanoseconds)| nanoseconds > 0));
        if stamps.len() < LEAST_FILES || !has_fine_times {
            return Ok(None);
        }
        std::thread::sleep(CLOCK_TICK);
        Ok(Some(Self { state: state.clone(), stamps }))
    }

    /// Leaves exactly the files of `state`, less those in `unwanted`. Returns the ones too large for its snapshot.
    pub fn restore(
        &self,
        store: &Store,
        root: &Path,
        state: &State,
        unwanted: &[PathBuf],
    ) -> Result<Vec<PathBuf>, Fault> {
        let mut missing = state.paths(store)?;
        missing.retain(|path| !unwanted.iter().any(|unwanted| path.starts_with(unwanted)));
        let folders: HashSet<PathBuf> =
            missing.iter().flat_map(|path| path.ancestors().skip(1)).map(Into::into).collect();
        let changes = store.changes(&self.state.tree, &state.tree).map_err(snapshot_fault)?;
        let mut differing: HashSet<&PathBuf> = changes.iter().map(|change| &change.path).collect();
        differing.extend([&self.state, state].into_iter().flat_map(|it| it.edits.keys().chain(it.tests.keys())));
        let swept = walk(root, |path, metadata| {
            let is_untouched = self.stamps.get(path) == Some(&Stamp::of(metadata));
            let stays = match metadata.is_dir() {
                true => is_untouched && folders.contains(path),
                false => is_untouched && !differing.contains(&path.to_owned()) && missing.remove(path),
            };
            if !stays {
                remove(&root.join(path))?;
            }
            Ok(stays)
        });
        swept.map_err(unmade)?;
        let mut too_large = Vec::new();
        for path in missing {
            match state.content(store, &path)? {
                Some(content) => edit(root, &path, Some(&content)).map_err(unmade)?,
                None => too_large.push(path),
            }
        }
        Ok(too_large)
    }
}
