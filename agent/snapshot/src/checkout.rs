//! Writing a whole tree into a new folder.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use git2::ObjectType;

use crate::cache::{Cache, Stamp};
use crate::error::Context;
use crate::objects::Objects;
use crate::tree::{self, FINGERPRINT, Node, SYMLINK};
use crate::{Result, Store, TreeId, disk, parallel};

impl Store {
    /// Writes the files of `tree` into an empty folder, which is created if need be. Returns the paths that were left
    /// out, as they are only fingerprints.
    pub fn checkout(&self, tree: &TreeId, into: &Path) -> Result<Vec<PathBuf>> {
        let open = self.open()?;
        let (mut folders, mut left) = (BTreeMap::<PathBuf, Vec<_>>::new(), Vec::new());
        for file in tree::compare(&open.objects, Path::new(""), None, tree::root(tree))? {
            match file.new.filter(|node| node.mode != FINGERPRINT) {
                Some(node) => folders.entry(file.path.with_file_name("")).or_default().push((file.path, node)),
                None => left.push(file.path),
            }
        }
        // All folders come before any link, so that no path can lead through one.
        for folder in folders.keys().map(|folder| into.join(folder)).chain([into.to_owned()]) {
            fs::create_dir_all(&folder).doing("create", &folder)?;
        }
        let writer = Writer { objects: &open.objects, cache: Cache::load(&self.folder), root: &self.root, into };
        let folders: Vec<_> = folders.into_values().collect();
        parallel::map(&folders, |files| files.iter().try_for_each(|(path, node)| writer.write(path, *node)))?;
        left.sort();
        Ok(left)
    }
}

struct Writer<'a> {
    objects: &'a Objects,
    cache: Cache,
    root: &'a Path,
    into: &'a Path,
}

impl Writer<'_> {
    fn write(&self, relative: &Path, node: Node) -> Result<()> {
        let (path, stored) = (self.into.join(relative), || self.objects.get(ObjectType::Blob, node.id));
        if node.mode == SYMLINK {
            return symlink(OsStr::from_bytes(&stored()?), &path).doing("write", &path);
        }
        let mut file = File::create_new(&path).doing("write", &path)?;
        if !self.copy_from_root(relative, node, &mut file).doing("write", &path)? {
            file.write_all(&stored()?).doing("write", &path)?;
        }
        file.set_permissions(Permissions::from_mode(node.mode & 0o777)).doing("write", &path)
    }

    /// Most files are still in the root as they were captured. Copying one spares unpacking and hashing it.
    fn copy_from_root(&self, relative: &Path, node: Node, to: &mut File) -> io::Result<bool> {
        let name = relative.file_name().unwrap_or_default().as_bytes();
        let is_unchanged = |file: &File| {
            let key = file.metadata().map(|now| self.cache.file_key(name, &Stamp::of(&now)));
            key.is_ok_and(|key| self.cache.get(&key) == Some(node.id))
        };
        let found = disk::open(&self.root.join(relative), libc::O_NOFOLLOW).ok();
        let Some((mut from, _)) = found.filter(|(file, _)| is_unchanged(file)) else { return Ok(false) };
        if io::copy(&mut from, to).is_ok() && is_unchanged(&from) {
            return Ok(true);
        }
        to.set_len(0).and_then(|()| to.rewind()).map(|()| false)
    }
}
