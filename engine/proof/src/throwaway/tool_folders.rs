//! Environments and caches that Git does not ignore. They are in a snapshot, but no part of a change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hwcode_sandbox::leftovers::is_cache;
use hwcode_snapshot::is_tracked;

use super::extras::is_environment;

/// Judges each folder once, since one may hold a great many files.
pub(crate) struct ToolFolders<'a> {
    project: &'a Path,
    known: HashMap<PathBuf, bool>,
}

impl<'a> ToolFolders<'a> {
    pub fn of(project: &'a Path) -> Self {
        Self { project, known: HashMap::new() }
    }

    /// `file` is a path from the root. A folder whose files Git tracks is the project's own.
    pub fn holds(&mut self, file: &Path) -> bool {
        let project = self.project;
        let is_tools = |place: &Path| {
            (is_cache(project, place) || place != file && is_environment(project, place)) && !is_tracked(project, file)
        };
        let mut folders: Vec<&Path> = file.ancestors().skip(1).collect();
        folders.reverse();
        let is_inside = folders.iter().any(|it| *self.known.entry(it.to_path_buf()).or_insert_with(|| is_tools(it)));
        is_inside || is_tools(file)
    }
}
