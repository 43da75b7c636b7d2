//! The parts of a repository that make Git run programs.

#[cfg(target_os = "linux")]
pub(crate) mod commits;
#[cfg(target_os = "linux")]
pub(crate) mod settings;

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder;
use crate::locate::{expand_home, resolve_in, with_link};
use crate::protected::GIT_CONTROLS;

/// The folder with the objects and refs of the repository that `root` is in, be it a linked worktree.
pub(crate) fn common_folder(root: &Path) -> Option<PathBuf> {
    let own = own_folder(top_of(root)?)?;
    // By its place and not by its `commondir` file, which would let a folder's contents pick what becomes writable.
    let worktrees = own.parent().filter(|parent| parent.ends_with("worktrees") && own.join("commondir").exists());
    let common = worktrees.and_then(Path::parent).unwrap_or(&own);
    let is_repository = common.join("HEAD").is_file() && common.join("objects").is_dir();
    (common == root.join(".git") || (is_repository && root != common)).then(|| common.into())
}

/// The top of the working tree that `root` is in.
pub(crate) fn top_of(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}

/// Where the `.git` in `top` leads.
pub(crate) fn own_folder(top: &Path) -> Option<PathBuf> {
    let own = hwcode_snapshot::git_folder(top)?;
    Some(resolve_in(top, own.strip_prefix(top).unwrap_or(&own)))
}

/// `common`, and the Git folders of its worktrees and submodules.
pub(crate) fn folders(common: &Path) -> Vec<PathBuf> {
    fn search(parent: &Path, found: &mut Vec<PathBuf>) {
        for entry in folder::entries(parent).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            let path = entry.path();
            if path.join("HEAD").exists() { found.extend(folders(&path)) } else { search(&path, found) }
        }
    }
    let mut found = vec![common.into()];
    search(&common.join("worktrees"), &mut found);
    search(&common.join("modules"), &mut found);
    found
}

/// The hooks and settings of a Git folder, present or not, with the files that they point to.
pub(crate) fn controls(git: &Path, root: &Path, home: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = GIT_CONTROLS.iter().flat_map(|name| with_link(git, name)).collect();
    paths.extend(linked_from(&git.join("hooks")));
    for (section, key, value) in entries(&fs::read_to_string(git.join("config")).unwrap_or_default()) {
        let named = expand_home(Path::new(value.trim_matches('"')), home);
        match (section.as_str(), key.as_str()) {
            // husky keeps its shims in `_`, and the scripts that they run one level up.
            ("core", "hookspath") => {
                paths.extend(with_link(root, named.parent().filter(|_| named.ends_with("_")).unwrap_or(&named)))
            }
            ("include" | "includeif", "path") => paths.extend(with_link(git, named)),
            _ => {}
        }
    }
    paths
}

/// Where the links in a folder lead.
pub(crate) fn linked_from(parent: &Path) -> impl Iterator<Item = PathBuf> {
    let links = folder::entries(parent).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.map(|link| crate::locate::resolve(&link.path()))
}

fn entries(config: &str) -> impl Iterator<Item = (String, String, &str)> {
    let mut section = String::new();
    config.lines().filter_map(move |line| {
        if let Some(name) = section_of(line) {
            section = name;
        }
        let (key, value) = line.split_once('=')?;
        Some((section.clone(), key.trim().to_ascii_lowercase(), value.trim()))
    })
}

/// Only a header that is alone on its line, as Git writes it.
fn section_of(line: &str) -> Option<String> {
    let inside = line.trim().strip_prefix('[')?.strip_suffix(']').filter(|inside| !inside.contains([']', '\\']))?;
    Some(inside.split(' ').next()?.to_ascii_lowercase())
}
