//! Putting stored files back on disk.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::ObjectType;

use crate::error::{Context, if_present};
use crate::objects::Objects;
use crate::tree::{self, Difference, FINGERPRINT, Node, SYMLINK};
use crate::{Result, Store, TreeId, disk};

impl Store {
    /// Makes the files at or under `paths` what they are in `tree`, and removes those that it lacks.
    ///
    /// The root is captured first, and nothing is destroyed that this capture does not hold. Returns the paths that
    /// were therefore left as they are: very large files, and those with something ignored in their way.
    pub fn restore(&self, tree: &TreeId, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let paths = paths.iter().map(|path| tree::inside(path)).collect::<Result<HashSet<_>>>()?;
        let _pruning_held_off = self.open()?;
        let differences = || {
            let (now, open) = (self.capture()?, self.open()?);
            let mut all = tree::compare(&open.objects, Path::new(""), tree::root(&now), tree::root(tree))?;
            all.retain(|difference| difference.path.ancestors().any(|path| paths.contains(path)));
            Ok((open, all))
        };
        let (mut open, mut work) = differences()?;

        // A file that the tree lacks only because it was ignored then, such as .env, must stay. So the rules go first.
        let is_rules = |file: &&Difference| file.new.is_some() && file.path.ends_with(".gitignore");
        let rules: Vec<_> = work.iter().filter(is_rules).collect();
        if !rules.is_empty() {
            apply(&open.objects, &self.root, rules)?;
            let visible: HashSet<_> = work.into_iter().map(|file| file.path).collect();
            (open, work) = differences()?;
            work.retain(|file| visible.contains(&file.path));
        }
        apply(&open.objects, &self.root, work.iter().collect())
    }
}

fn apply(objects: &Objects, root: &Path, mut work: Vec<&Difference>) -> Result<Vec<PathBuf>> {
    // Removals go first: they make room where a file and a folder trade places.
    work.sort_by_key(|file| file.new.is_some());
    let mut left = Vec::new();
    for file in work {
        let path = root.join(&file.path);
        let done = match file.new {
            _ if [file.old, file.new].iter().flatten().any(|node| node.mode == FINGERPRINT) => false,
            None => remove(root, &file.path).doing("remove", &path)?,
            Some(node) => {
                let content = objects.get(ObjectType::Blob, node.id)?;
                write(root, file, node, &content).doing("write", &path)?
            }
        };
        if !done {
            left.push(file.path.clone());
        }
    }
    left.sort();
    Ok(left)
}

fn remove(root: &Path, relative: &Path) -> io::Result<bool> {
    if !real_folders_lead_to(root, relative)? {
        return Ok(false);
    }
    if_present(fs::remove_file(root.join(relative)))?;
    for folder in relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if fs::remove_dir(root.join(folder)).is_err() {
            break;
        }
    }
    Ok(true)
}

fn write(root: &Path, file: &Difference, node: Node, content: &[u8]) -> io::Result<bool> {
    let path = root.join(&file.path);
    if !real_folders_lead_to(root, &file.path)? {
        return Ok(false);
    }
    let unknown_in_the_way = file.old.is_none() && if_present(fs::symlink_metadata(&path))?.is_some();
    if unknown_in_the_way && fs::remove_dir(&path).is_err() {
        return Ok(false);
    }
    match node.mode {
        SYMLINK => hwcode_disk::Draft::of(&path, 0o600)?.publish_link(OsStr::from_bytes(content).as_ref())?,
        mode => disk::replace(&path, content, mode & 0o777)?,
    }
    Ok(true)
}

/// Creates the folders above `relative`. False if one is a file or a symlink, which could lead out of the root.
fn real_folders_lead_to(root: &Path, relative: &Path) -> io::Result<bool> {
    let mut folder = root.to_path_buf();
    for name in relative.parent().into_iter().flatten() {
        folder.push(name);
        match if_present(fs::symlink_metadata(&folder))? {
            None => fs::create_dir(&folder)?,
            Some(found) if found.is_dir() => {}
            Some(_) => return Ok(false),
        }
    }
    Ok(true)
}
