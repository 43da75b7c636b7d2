//! The project's files as the runner sees them: snapshots, and digests of what is on disk.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, off_thread, snapshot_fault};
use hwcode_sandbox::Globs;
use hwcode_sandbox::leftovers::is_cache;
use hwcode_snapshot::{Change, SnapshotError, TreeId};

use super::Drive;
use crate::machine::Digests;

/// The outermost cache or folder of installed packages that `path` is, or lies in.
fn cache_of(root: &Path, path: &Path) -> Option<PathBuf> {
    let is_installed =
        |path: &Path| path.ends_with("node_modules") && root.join(path).with_file_name("package.json").exists();
    let is_noise = |path: &&Path| is_cache(root, path) || is_installed(path) || path.ends_with(".DS_Store");
    path.ancestors().filter(is_noise).last().map(Path::to_owned)
}

/// The files that `globs` match, ignored ones too. A cache is looked into only where a pattern spells its name.
fn scan(root: &Path, globs: &Globs) -> Result<Digests, SnapshotError> {
    let prefixes = globs.prefixes();
    let is_in_sight = |path: &Path| {
        cache_of(root, path).is_none_or(|cache| {
            let mut named = prefixes.iter().filter(|prefix| prefix.starts_with(&cache));
            named.any(|prefix| prefix.starts_with(path) || path.starts_with(prefix))
        })
    };
    // Another user's closed folder, such as a container's volume, is as closed to the agent.
    let owner = |path: &Path| fs::metadata(path).map(|metadata| metadata.uid()).ok();
    let root_owner = std::sync::LazyLock::new(|| owner(root));
    let is_closed = |path: &Path| owner(path) != *root_owner && fs::read_dir(path).is_err();
    let enter = |folder: &Path| is_in_sight(folder) && !is_closed(&root.join(folder));
    let wanted = |file: &Path| globs.matches(file) && is_in_sight(file);
    hwcode_snapshot::digests_within(root, &prefixes, &enter, &wanted).map(by_name)
}

fn by_name(found: BTreeMap<PathBuf, String>) -> Digests {
    found.into_iter().map(|(path, digest)| (name_of(&path), digest)).collect()
}

/// A path as the log holds it.
pub(super) fn name_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

impl Drive<'_> {
    pub(super) fn root(&self) -> &Path {
        &self.agent.header().root
    }

    pub(super) async fn tree(&mut self) -> Result<TreeId, Fault> {
        if let Some(tree) = &self.tree {
            return Ok(tree.clone());
        }
        let tree = self.agent.snapshot().await?;
        self.agent.store().keep(&self.agent.header().id, &tree).map_err(snapshot_fault)?;
        Ok(self.tree.insert(tree).clone())
    }

    /// Call this after anything that may have written.
    pub(super) fn forget_tree(&mut self) {
        (self.tree, self.is_audited) = (None, false);
        self.scans.clear();
    }

    pub(super) fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>, Fault> {
        let mut changes = self.agent.store().changes(from, to).map_err(snapshot_fault)?;
        let reports = self.reports()?;
        changes.retain(|change| !reports.matches(&change.path) && cache_of(self.root(), &change.path).is_none());
        Ok(changes)
    }

    pub(super) fn changed_names(&self, from: Option<&TreeId>, to: &TreeId) -> Result<Vec<String>, Fault> {
        Ok(self.changes(from.unwrap_or(to), to)?.iter().map(|change| name_of(&change.path)).collect())
    }

    pub(super) fn diff(&self, from: &TreeId, to: &TreeId, only: &dyn Fn(&Path) -> bool) -> Result<String, Fault> {
        let reports = self.reports()?;
        let only = |path: &Path| only(path) && !reports.matches(path) && cache_of(self.root(), path).is_none();
        let diff = self.agent.store().diff(from, to, &only).map_err(snapshot_fault)?;
        Ok(self.agent.redactor().redact(&diff).into_owned())
    }

    /// The digests of those of `paths` that exist.
    pub(super) fn digests_of(&self, paths: &[String]) -> Result<Digests, Fault> {
        let paths: Vec<PathBuf> = paths.iter().map(PathBuf::from).collect();
        hwcode_snapshot::digests_within(self.root(), &paths, &|_| false, &|_| true).map(by_name).map_err(snapshot_fault)
    }

    pub(super) async fn scan(&mut self, globs: &Globs) -> Result<Digests, Fault> {
        self.scan_ahead(vec![globs.clone()]).await?;
        Ok(self.scans[globs.patterns()].clone())
    }

    /// All in one go, since a change of thread costs more than the scan of a small folder.
    pub(super) async fn scan_ahead(&mut self, mut all: Vec<Globs>) -> Result<(), Fault> {
        all.retain(|globs| !self.scans.contains_key(globs.patterns()));
        if !all.is_empty() {
            let root = self.root().to_owned();
            let one =
                move |globs: Globs| scan(&root, &globs).map(|found| (globs.into(), found)).map_err(snapshot_fault);
            self.scans.extend(off_thread(move || all.into_iter().map(one).collect::<Result<Vec<_>, _>>()).await?);
        }
        Ok(())
    }
}
