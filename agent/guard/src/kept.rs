//! What the user has decided about one project. It is kept under their home, where no repository can write.

use std::io;
use std::path::{Path, PathBuf};

use hwcode_disk::VersionedFile;
use serde::{Deserialize, Serialize};

use crate::Standing;

const VERSION: u64 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Decisions {
    /// The digest of each trusted file, by its path from the project.
    pub trusted: std::collections::BTreeMap<String, String>,
    pub answers: Vec<Standing>,
}

#[derive(Clone, Debug)]
pub struct Kept(VersionedFile);

impl Kept {
    pub fn at(file: PathBuf) -> Kept {
        Kept(VersionedFile::at(file, VERSION))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn read(&self) -> io::Result<Decisions> {
        self.0.read().map(Option::unwrap_or_default)
    }

    /// A file that cannot be read is left as it is.
    pub fn change(&self, change: impl FnOnce(&mut Decisions)) -> io::Result<()> {
        // Two sessions would each write a file without the other's answer.
        let _lock = hwcode_disk::lock_folder(self.path().parent().ok_or(io::ErrorKind::NotFound)?)?;
        let mut decisions = self.read()?;
        change(&mut decisions);
        self.0.write(&decisions)
    }
}
