//! How protected paths are held for one command: by the broker, by a mount or by a rule.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Plan, Shape};
use crate::Backend;
use crate::guarded::is_within;
use crate::layer::Slot;
use crate::wire::{Pin, Rules, WriteRules};

/// Tells a file from the one that has replaced it, which may well get the same inode.
pub(crate) type Version = (u64, i64, i64);

impl Plan<'_> {
    pub(super) fn hidden(&self) -> impl Iterator<Item = &PathBuf> {
        self.places
            .hidden
            .iter()
            .filter(|hidden| !self.places.readable.iter().any(|readable| is_within(hidden, readable)))
            .chain(
                self.home.hidden.iter().filter(|own| !self.places.hidden.iter().any(|hidden| is_within(own, hidden))),
            )
            .chain(&self.restraints.hidden)
    }

    /// `covered` are hidden already, and `caches` are overlaid.
    pub fn pins(&self, covered: &[PathBuf], caches: &[PathBuf]) -> Vec<(PathBuf, Pin, Version)> {
        let hidden = self.hidden().filter(|path| !covered.iter().any(|cover| is_within(path, cover)));
        let mut pins: Vec<(&Path, Pin)> = hidden.map(|path| (path.as_path(), Pin::Hidden)).collect();
        // A program that is installed into a cache's private copy would only seem to be installed.
        let in_caches = self.places.startup.iter().filter(|path| caches.iter().any(|cache| is_within(path, cache)));
        pins.extend(in_caches.map(|path| (path.as_path(), Pin::ReadOnly)));
        // Outermost first, and of two pins on one path the stricter.
        pins.sort_by_key(|(path, pin)| (path.as_os_str(), std::cmp::Reverse(*pin)));
        pins.dedup_by_key(|(path, _)| path.as_os_str());
        let version = |path: &Path| path.symlink_metadata().ok().map(|is| (is.ino(), is.ctime(), is.ctime_nsec()));
        pins.into_iter().filter_map(|(path, pin)| version(path).map(|version| (path.into(), pin, version))).collect()
    }

    /// The trees that the kernel lets commands write.
    pub(super) fn direct(&self, slot: &Slot, temp: &Path) -> Vec<PathBuf> {
        let Shape { root, outside, is_throwaway, build_folder, .. } = &self.shape;
        let unrecorded = [root].into_iter().chain(outside).filter(|_| *is_throwaway);
        [temp.into(), slot.private()].into_iter().chain(unrecorded.chain(build_folder).cloned()).collect()
    }

    pub fn rules(&self, slot: &Slot, temp: &Path) -> Rules {
        let Shape { root, outside, backend, is_throwaway, .. } = &self.shape;
        let spared = self.hidden().any(|hidden| root.starts_with(hidden)) || root.starts_with("/dev");
        let mut rules = Rules {
            writable: self.direct(slot, temp),
            hidden: self.hidden().cloned().collect(),
            readable: self.places.readable.iter().cloned().chain(spared.then(|| root.clone())).collect(),
            ..Rules::default()
        };
        if *backend == Backend::Seatbelt && !is_throwaway {
            let git = self.guarded.git_folders.first().filter(|git| self.scope.git && !is_within(root, git));
            rules.writable.extend(outside.iter().filter(|path| !is_within(root, path)).chain(git).cloned());
            rules.protected = self.guarded.paths.iter().map(|(path, _)| path.clone()).collect();
            rules.scope = Some(self.scope.clone());
        }
        rules
    }

    pub fn write_rules(&self) -> WriteRules {
        // A project inside a hidden folder is still in sight.
        let is_brokered = |hidden: &&PathBuf| self.shape.brokers_reads && !is_within(&self.shape.root, hidden);
        WriteRules {
            outside: self.shape.outside.clone(),
            guarded: self.guarded.paths.iter().map(|(path, reason)| (path.clone(), (*reason).to_owned())).collect(),
            git_folders: self.guarded.git_folders.clone(),
            hidden: self.hidden().filter(is_brokered).cloned().collect(),
            opened: self.restraints.opened.clone(),
            ..WriteRules::of(self.scope.clone())
        }
    }
}
