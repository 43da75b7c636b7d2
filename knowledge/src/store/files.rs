//! The store's files: private, and never seen half written.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;

pub(super) const BODY_FOLDERS: [&str; 3] = ["rules", "topics", "pending"];

impl Store {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn with_file<T>(&self, name: &str, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Fault> {
        let path = self.path(name);
        work(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                let hint = format!("restore it, or move {} away to start from nothing", self.folder.display());
                Fault::new(format!("{} is missing or damaged", path.display())).cause(error).hint(hint)
            }
            _ => Fault::io("use", &path, &error),
        })
    }

    pub(crate) fn make_folders(&self) -> Result<(), Fault> {
        let folders = BODY_FOLDERS.into_iter().chain(["catalogue", "generations"]);
        folders.into_iter().try_for_each(|name| self.make_folder(name))
    }

    pub(super) fn make_folder(&self, name: &str) -> Result<(), Fault> {
        self.with_file(name, hwcode_disk::create_private)
    }

    /// A file that is there only to be locked.
    pub(crate) fn lock_file(&self, name: &str) -> Result<File, Fault> {
        self.make_folders()?;
        self.with_file(name, hwcode_disk::open_private)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T, Fault> {
        self.with_file(name, |path| Ok(serde_json::from_slice(&fs::read(path)?)?))
    }

    pub(crate) fn read_versioned<T: DeserializeOwned>(&self, name: &str, version: u64) -> Result<T, Fault> {
        self.with_file(name, |path| hwcode_disk::from_json(&fs::read(path)?, version))
    }

    pub(super) fn read_or_default<T: DeserializeOwned + Default>(&self, name: Option<&String>) -> Result<T, Fault> {
        name.map_or_else(|| Ok(T::default()), |name| self.read(name))
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<(), Fault> {
        self.with_file(name, |path| replace(path, &serde_json::to_vec(value)?))
    }

    /// Writes a new file of the catalogue, and gives its name.
    pub(super) fn add(&self, ending: &str, value: &impl Serialize) -> Result<String, Fault> {
        self.add_bytes(ending, &self.with_file("catalogue", |_| Ok(serde_json::to_vec(value)?))?)
    }

    pub(super) fn add_bytes(&self, ending: &str, bytes: &[u8]) -> Result<String, Fault> {
        let name = format!("catalogue/{:016x}.{ending}", fastrand::u64(..));
        self.with_file(&name, |path| replace(path, bytes)).map(|()| name)
    }

    /// Makes the names in a folder survive a power cut.
    pub(super) fn sync(&self, folder: &str) -> Result<(), Fault> {
        self.with_file(folder, |path| File::open(path)?.sync_all())
    }

    pub(super) fn names_in(&self, folder: &str) -> impl Iterator<Item = String> + use<> {
        fs::read_dir(self.path(folder))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|it| it.file_name().into_string().ok())
    }
}

/// The caller syncs the folder, once for many files.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = hwcode_disk::Draft::of(path, 0o600)?.with(bytes)?;
    draft.file().sync_data()?;
    draft.publish()
}
