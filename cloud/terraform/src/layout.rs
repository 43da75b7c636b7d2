//! Which part of a project a configuration needs: its folder, the local modules that it calls, and the files it is given.

use std::collections::BTreeSet;
use std::path::Path;

use hwcode_core::Fault;

use crate::Manifest;
use crate::manifest::{join, split};
use crate::policy::{is_configuration, local_sources};

const MOST_FOLDERS: usize = 2_000;
const LARGEST_FILE: u64 = 4 << 20;

pub struct Layout {
    /// From the project: the lowest folder that holds all the parts.
    pub root: String,
    /// From the project. Nothing else under the root is read, such as another environment's variables.
    parts: BTreeSet<String>,
}

impl Layout {
    /// All that is under `root`.
    pub fn whole(root: String) -> Self {
        Self { parts: [root.clone()].into(), root }
    }

    /// `module` and `files` are from `project`. This only finds the parts; the policy then judges their bytes.
    pub fn of(project: &Path, module: &str, files: &[String]) -> Self {
        let mut folders = BTreeSet::new();
        let mut waiting = vec![module.to_owned()];
        while let Some(folder) = waiting.pop().filter(|_| folders.len() < MOST_FOLDERS) {
            if folders.insert(folder.clone()) {
                waiting.extend(sources_in(&project.join(&folder)).iter().filter_map(|source| join(&folder, source)));
            }
        }
        let holders: Vec<&str> = folders.iter().map(String::as_str).chain(files.iter().map(|it| split(it).0)).collect();
        let holds_all = |root: &&Path| holders.iter().all(|folder| Path::new(folder).starts_with(root));
        let root =
            Path::new(module).ancestors().find(holds_all).unwrap_or(Path::new("")).to_string_lossy().into_owned();
        Self { root, parts: folders.into_iter().chain(files.iter().cloned()).collect() }
    }

    /// A path from the project, as seen from the root. `None` if it lies outside.
    pub fn inside(&self, path: &str) -> Option<String> {
        Some(Path::new(path).strip_prefix(&self.root).ok()?.to_string_lossy().into_owned())
    }

    pub fn read(&self, project: &Path, follow_links: bool) -> Result<Manifest, Fault> {
        let parts = self.parts.iter().map(|part| project.join(part)).collect();
        Manifest::read_parts(&project.join(&self.root), parts, follow_links)
    }
}

fn sources_in(folder: &Path) -> Vec<String> {
    let mut sources = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_configuration(&name) && entry.path().metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE) {
            sources.extend(local_sources(&name, &std::fs::read(entry.path()).unwrap_or_default()));
        }
    }
    sources
}
