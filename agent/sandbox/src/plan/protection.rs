//! How protected paths are held for one command: by a mount, by a rule, or by being watched.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Plan, Shape};
use crate::Backend;
use crate::guarded::is_within;
use crate::layer::Slot;
use crate::watch::Watch;
use crate::wire::{Pin, Rules};

/// Tells a file from the one that has replaced it, which may well get the same inode.
pub(crate) type Version = (u64, i64, i64);

impl Plan<'_> {
    pub(super) fn hidden(&self) -> impl Iterator<Item = &PathBuf> {
        self.places
            .hidden
            .iter()
            .filter(|hidden| !self.places.readable.iter().any(|readable| is_within(hidden, readable)))
            .chain(&self.restraints.hidden)
    }

    /// The protected paths that lie in a writable tree, each with the outermost such tree.
    fn exposed(&self) -> impl Iterator<Item = (&Path, &Path, &'static str)> {
        self.guarded.paths.iter().filter_map(|(path, reason)| {
            let tree =
                self.writable.iter().filter(|tree| is_within(path, tree)).min_by_key(|tree| tree.as_os_str().len())?;
            Some((path.as_path(), tree.as_path(), *reason))
        })
    }

    /// `covered` are hidden already, and `caches` are overlaid.
    pub fn pins(&self, covered: &[PathBuf], caches: &[PathBuf]) -> Vec<(PathBuf, Pin, Version)> {
        let hidden = self.hidden().filter(|path| !covered.iter().any(|cover| is_within(path, cover)));
        let mut pins: Vec<(&Path, Pin)> = hidden.map(|path| (path.as_path(), Pin::Hidden)).collect();
        // A program that is installed into a cache's private copy would only seem to be installed.
        let in_caches = self.places.startup.iter().filter(|path| caches.iter().any(|cache| is_within(path, cache)));
        pins.extend(in_caches.map(|path| (path.as_path(), Pin::ReadOnly)));
        let around_root = self.writable.iter().map(|tree| (self.shape.root.as_path(), tree.as_path(), ""));
        for (path, tree, _) in self.exposed().chain(around_root) {
            if path != self.shape.root && !covered.iter().any(|cover| is_within(path, cover) && !is_within(tree, cover))
            {
                pins.push((path, Pin::ReadOnly));
            }
            let ways =
                path.ancestors().skip(1).take_while(|way| is_within(way, tree) && way.as_os_str() != tree.as_os_str());
            pins.extend(ways.map(|way| (way, Pin::InPlace)));
        }
        // Outermost first, and of two pins on one path the stricter.
        pins.sort_by_key(|(path, pin)| (path.as_os_str(), std::cmp::Reverse(*pin)));
        pins.dedup_by_key(|(path, _)| path.as_os_str());
        let version = |path: &Path| path.symlink_metadata().ok().map(|is| (is.ino(), is.ctime(), is.ctime_nsec()));
        pins.into_iter().filter_map(|(path, pin)| version(path).map(|version| (path.into(), pin, version))).collect()
    }

    pub fn rules(&self, slot: &Slot, temp: &Path) -> Rules {
        let Shape { root, .. } = &self.shape;
        let closed_git = self.guarded.git_folders.first().filter(|_| !self.git).cloned();
        let spared = self.hidden().any(|hidden| root.starts_with(hidden)) || root.starts_with("/dev");
        Rules {
            writable: self.writable.iter().cloned().chain([temp.into(), slot.private()]).collect(),
            protected: self.exposed().map(|(path, ..)| path.into()).chain(closed_git).collect(),
            hidden: self.hidden().cloned().collect(),
            readable: self.places.readable.iter().cloned().chain(spared.then(|| root.clone())).collect(),
            scope: None,
        }
    }

    pub fn watch(&self) -> Watch {
        let backend = self.shape.backend;
        let mut watch =
            Watch::new(&self.shape.root, &self.places.state, &self.guarded, self.git && backend != Backend::Off);
        for (path, tree, reason) in self.exposed() {
            let is_covered =
                self.hidden().any(|hidden| is_within(path, hidden) && is_within(hidden, tree) && hidden.exists());
            let unheld = match backend {
                Backend::Namespaces => !is_covered && path.symlink_metadata().is_err(),
                Backend::Landlock => true,
                Backend::Seatbelt | Backend::Off => false,
            };
            if unheld {
                watch.add(path, tree, reason);
            }
        }
        watch
    }
}
