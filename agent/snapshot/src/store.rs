//! The store's folder, its lock, and reading trees back.
//!
//! ```text
//! format      the version of this layout     root       the path of the project
//! lock        shared by every user of the store; pruning needs it alone
//! objects/    copies of files and trees     borrowed/  links to Git's packs
//! trees/ID    when each tree was captured   pins/OWNER/ID
//! cache       see cache.rs
//! ```

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::ObjectType;

use crate::error::{Context, if_present};
use crate::objects::{Id, Objects};
use crate::tree::{self, FINGERPRINT};
use crate::{Change, FileEntry, Result, SnapshotError, TreeId, disk};

const FORMAT: &[u8] = b"1\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A larger file gets a fingerprint instead of a copy.
    pub file_bytes: u64,
    /// The most files and folders in a root, not counting the contents of ignored folders.
    pub files: u64,
    /// The most files that one capture copies.
    pub new_files: u64,
    /// The most bytes that one capture copies.
    pub new_bytes: u64,
    /// A repository with at least this many tracked files lends its packs. A smaller one is simply copied.
    pub borrow_from_files: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 16 << 20, files: 600_000, new_files: 200_000, new_bytes: 2 << 30, borrow_from_files: 500 }
    }
}

/// The snapshots of one root. Every call blocks, and several processes may share a folder.
#[derive(Clone, Debug)]
pub struct Store {
    pub(crate) folder: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) limits: Limits,
    pub(crate) without: Vec<PathBuf>,
}

/// Holds off pruning for as long as it lives.
pub(crate) struct Open {
    pub objects: Objects,
    _lock: File,
}

impl Store {
    /// Nothing is read or created until first use.
    pub fn new(folder: PathBuf, root: PathBuf) -> Self {
        Self { without: vec![folder.clone()], folder, root, limits: Limits::default() }
    }

    /// Leaves a file or a folder out of every capture, should it lie inside the root.
    pub fn without(mut self, path: PathBuf) -> Self {
        self.without.push(path);
        self
    }

    #[cfg(test)]
    pub(crate) fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The files that differ, sorted by path.
    pub fn changes(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Change>> {
        let differences = tree::compare(&self.open()?.objects, Path::new(""), tree::root(from), tree::root(to))?;
        Ok(differences.into_iter().map(Change::from).collect())
    }

    /// The files at or under a path from the root, sorted.
    pub fn files(&self, tree: &TreeId, under: &Path) -> Result<Vec<FileEntry>> {
        let (open, under) = (self.open()?, tree::inside(under)?);
        let files = tree::compare(&open.objects, &under, None, tree::find(&open.objects, tree, &under)?)?.into_iter();
        let entries = files.filter_map(|file| {
            file.new.map(|node| FileEntry { path: file.path, id: node.id.to_string(), mode: node.file_mode() })
        });
        Ok(entries.collect())
    }

    /// A file's bytes or a symlink's target; `None` if the tree has no such file.
    pub fn read(&self, tree: &TreeId, path: &Path) -> Result<Option<Vec<u8>>> {
        let open = self.open()?;
        match tree::find(&open.objects, tree, &tree::inside(path)?)?.filter(|node| !node.is_folder()) {
            Some(node) if node.mode == FINGERPRINT => Err(SnapshotError::NotStored { path: path.into() }),
            node => node.map(|node| open.objects.get(ObjectType::Blob, node.id)).transpose(),
        }
    }

    pub(crate) fn open(&self) -> Result<Open> {
        let lock = self.lock_file()?;
        lock.lock_shared().doing("lock", &self.folder)?;
        Ok(Open { objects: Objects::new(&self.folder), _lock: lock })
    }

    pub(crate) fn lock_file(&self) -> Result<File> {
        let format = self.folder.join("format");
        match if_present(fs::read(&format)).doing("read", &format)?.as_deref() {
            Some(FORMAT) => {}
            None | Some([]) => {
                disk::write(&self.folder.join("root"), self.root.as_os_str().as_bytes())?;
                disk::write(&format, FORMAT)?;
            }
            Some(_) => return Err(SnapshotError::UnknownFormat { folder: self.folder.clone() }),
        }
        let lock = self.folder.join("lock");
        // Reading needs no right to write.
        hwcode_disk::open_private(&lock).or_else(|error| File::open(&lock).map_err(|_| error)).doing("open", &lock)
    }

    pub(crate) fn note_use(&self, tree: Id) -> Result<()> {
        disk::write(&self.folder.join(format!("trees/{tree}")), b"")
    }
}
