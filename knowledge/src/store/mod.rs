//! The knowledge folder: files that never change, and generations that name them.
//!
//! `rules/`, `topics/` and `pending/` hold bodies, and `catalogue/` each scope's cards, index and share of the prompt,
//! and the cursors. A generation is a manifest that names those. Its files are on the disk before `current` is moved
//! to it, and that one rename publishes everything or nothing.

mod draft;
mod files;
mod tidy;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use draft::{Cursor, Cursors, Draft, Grave};
use hwcode_core::Fault;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Card, Scope};

const VERSION: u64 = 1;
const CURRENT: &str = "current";
/// A reader takes no lock against `forget`, which replaces files under it, so it tries again.
const READ_ATTEMPTS: usize = 5;

#[derive(Clone, Debug)]
pub struct Store {
    state: PathBuf,
    folder: PathBuf,
}

/// Files are named from the store's folder. Generation 0 is the empty one, and has no file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u64,
    pub number: u64,
    pub edition: Edition,
    /// By the scope's key.
    pub shelves: BTreeMap<String, Shelf>,
    /// By endpoint.
    pub cursors: BTreeMap<String, String>,
    pub forgotten: Option<String>,
    /// Grows whenever an item is left out, after which pruning has bodies to look for.
    pub removals: u64,
}

/// A generation that changed what is known. Those in between move only cursors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    pub generation: u64,
    pub time: Timestamp,
    pub change: String,
    /// Where a rollback goes from here.
    pub before: u64,
}

/// One scope's files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shelf {
    pub scope: Scope,
    pub cards: String,
    pub index: String,
    pub front: String,
}

/// Keeps a generation from being pruned.
pub(crate) struct Pin {
    pub number: u64,
    _lock: Option<File>,
}

fn generation_folder(number: u64) -> String {
    format!("generations/{number}")
}

fn manifest_path(number: u64) -> String {
    format!("generations/{number}/manifest.json")
}

impl Store {
    /// Nothing is read or made yet.
    pub fn new(state_folder: &Path) -> Self {
        Self { state: state_folder.to_owned(), folder: state_folder.join("knowledge") }
    }

    pub(crate) fn state_folder(&self) -> &Path {
        &self.state
    }

    /// Whether the user has yet to be told that their sessions are reviewed. It is true once.
    pub fn take_announcement(&self) -> bool {
        !self.is_announced() && self.make_folders().is_ok() && File::create_new(self.path("announced")).is_ok()
    }

    pub fn is_announced(&self) -> bool {
        self.path("announced").exists()
    }

    /// The editions that a rollback can go to, newest first.
    pub fn editions(&self) -> Result<Vec<Edition>, Fault> {
        let newest = self.current()?.number;
        let manifests = self.generations().into_iter().filter(|number| *number <= newest);
        let manifests = manifests.filter_map(|number| self.manifest(number).ok());
        Ok(manifests.filter(|it| it.edition.generation == it.number).map(|it| it.edition).collect())
    }

    pub(crate) fn current(&self) -> Result<Manifest, Fault> {
        attempts(|| match fs::symlink_metadata(self.path(CURRENT)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Manifest::default()),
            _ => self.read_versioned("current/manifest.json", VERSION),
        })
    }

    pub(crate) fn manifest(&self, number: u64) -> Result<Manifest, Fault> {
        if number == 0 { Ok(Manifest::default()) } else { self.read_versioned(&manifest_path(number), VERSION) }
    }

    pub(crate) fn pin(&self, mut wanted: Option<u64>) -> Result<Pin, Fault> {
        let pin = |number: u64| match number {
            0 => Ok(Pin { number, _lock: None }),
            _ => self.with_file(&generation_folder(number), |path| {
                let lock = File::open(path)?;
                lock.lock_shared()?;
                // It may have been pruned while we waited.
                fs::metadata(self.path(&manifest_path(number))).map(|_| Pin { number, _lock: Some(lock) })
            }),
        };
        attempts(|| wanted.take().map_or_else(|| self.current().map(|it| it.edition.generation), Ok).and_then(pin))
    }

    pub(crate) fn reading<T>(&self, pin: &Pin, read: impl Fn(&Manifest) -> Result<T, Fault>) -> Result<T, Fault> {
        attempts(|| read(&self.manifest(pin.number)?))
    }

    pub(crate) fn cards(&self, shelf: Option<&Shelf>) -> Result<Vec<Card>, Fault> {
        shelf.map_or_else(|| Ok(Vec::new()), |shelf| self.read(&shelf.cards))
    }

    pub(crate) fn cursors(&self, endpoint: &str) -> Result<Cursors, Fault> {
        attempts(|| self.read_or_default(self.current()?.cursors.get(endpoint)))
    }

    /// Newest first.
    fn generations(&self) -> Vec<u64> {
        let mut numbers: Vec<u64> = self.names_in("generations").filter_map(|name| name.parse().ok()).collect();
        numbers.sort_unstable_by(|a, b| b.cmp(a));
        numbers
    }
}

fn attempts<T>(mut read: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    (1..READ_ATTEMPTS).find_map(|_| read().ok()).map_or_else(read, Ok)
}
