//! Formats that carry their version.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What is wrong with bytes that could be read. It travels inside an `io::Error`.
#[derive(Debug)]
pub enum Unreadable {
    Format { found: u64, known: u64 },
    Damaged(serde_json::Error),
}

impl Unreadable {
    pub fn of(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// Such a file is never written over.
    pub fn is_format(error: &io::Error) -> bool {
        matches!(Self::of(error), Some(Self::Format { .. }))
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format { found, known } => {
                write!(f, "it is of format {found} and this hwcode knows format {known}, so it is left as it is")
            }
            Self::Damaged(error) => write!(f, "it is damaged: {error}"),
        }
    }
}

impl std::error::Error for Unreadable {}

pub fn check_version(found: u64, known: u64) -> io::Result<()> {
    if found == known { Ok(()) } else { Err(io::Error::other(Unreadable::Format { found, known })) }
}

/// An object with a `version`. That is read first, since the rest of another version may have any shape.
pub fn from_json<T: DeserializeOwned>(bytes: &[u8], known: u64) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    let damaged = |error| io::Error::new(io::ErrorKind::InvalidData, Unreadable::Damaged(error));
    check_version(serde_json::from_slice::<Head>(bytes).map_err(damaged)?.version, known)?;
    serde_json::from_slice(bytes).map_err(damaged)
}

pub fn to_json(fields: &impl Serialize, version: u64) -> io::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u64,
        #[serde(flatten)]
        fields: T,
    }
    let mut bytes = serde_json::to_vec_pretty(&Versioned { version, fields })?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A private JSON file of hwcode's own.
#[derive(Clone, Debug)]
pub struct VersionedFile {
    path: PathBuf,
    version: u64,
}

impl VersionedFile {
    pub fn at(path: PathBuf, version: u64) -> Self {
        Self { path, version }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(&self) -> io::Result<Option<T>> {
        match fs::read(&self.path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            bytes => from_json(&bytes?, self.version).map(Some),
        }
    }

    /// The caller has read it, so one of another version does not get this far.
    pub fn write(&self, fields: &impl Serialize) -> io::Result<()> {
        crate::save_private(&self.path, &to_json(fields, self.version)?)
    }
}
