//! The stored sign-ins: one file that only the user can read.

use std::fs::File;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_disk::{Unreadable, VersionedFile};
use hwcode_model::{SecretString, base_url};
use secrecy::ExposeSecret;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::oauth::Grant;

const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SignIn {
    pub provider: String,
    /// Its origin is the only one that gets the secret.
    pub base_url: String,
    pub secret: Option<Secret>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Secret {
    Key(Kept),
    Grant(Grant),
}

/// The one kind of secret that can be serialised. It never leaves this crate.
#[derive(Clone)]
pub(crate) struct Kept(pub SecretString);

impl Serialize for Kept {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.expose_secret().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Kept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}

impl SignIn {
    pub fn is_for(&self, provider: &str, address: &str) -> bool {
        self.provider == provider && same_origin(&self.base_url, address)
    }
}

pub(crate) fn same_origin(one: &str, other: &str) -> bool {
    matches!((base_url(one), base_url(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    sign_ins: Vec<SignIn>,
}

#[derive(Clone)]
pub struct SignIns {
    folder: PathBuf,
}

/// The sign-ins, while no other process can change them.
pub(crate) struct Locked {
    /// The newest first.
    pub all: Vec<SignIn>,
    store: SignIns,
    _lock: File,
}

impl SignIns {
    pub fn new(state_folder: &Path) -> Self {
        Self { folder: state_folder.to_owned() }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("sign-ins.json")
    }

    /// Forgets the secrets of one provider or of all, and returns those providers. Their addresses stay.
    pub fn forget(&self, provider: Option<&str>) -> Result<Vec<String>, Fault> {
        if !self.path().exists() {
            return Ok(Vec::new());
        }
        let mut locked = self.lock()?;
        let chosen = locked.all.iter_mut().filter(|sign_in| provider.is_none_or(|id| sign_in.provider == id));
        let forgotten = chosen.filter_map(|sign_in| sign_in.secret.take().map(|_| sign_in.provider.clone())).collect();
        locked.save().map(|()| forgotten)
    }

    fn file(&self) -> VersionedFile {
        VersionedFile::at(self.path(), VERSION)
    }

    pub(crate) fn read(&self) -> Result<Vec<SignIn>, Fault> {
        let stored = self.file().read::<Stored>().map_err(|error| match Unreadable::of(&error) {
            // The parser's own words could quote a secret.
            Some(Unreadable::Damaged(_)) => {
                Fault::new(format!("{} is damaged", self.path().display())).hint("delete it, and run `hwcode login`")
            }
            _ => Fault::io("read", &self.path(), &error),
        })?;
        Ok(stored.unwrap_or_default().sign_ins)
    }

    /// It blocks.
    pub(crate) fn lock(&self) -> Result<Locked, Fault> {
        let path = self.folder.join("sign-ins.lock");
        let _lock = hwcode_disk::lock_file(&path).map_err(|error| Fault::io("lock", &path, &error))?;
        Ok(Locked { all: self.read()?, store: self.clone(), _lock })
    }
}

impl Locked {
    /// All or nothing.
    pub fn save(&self) -> Result<(), Fault> {
        let written = self.store.file().write(&Stored { sign_ins: self.all.clone() });
        written.map_err(|error| Fault::io("write", &self.store.path(), &error))
    }
}
