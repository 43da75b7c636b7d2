//! The unlocked vault.

use std::fs::File;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::cipher::{Key, Salt};
use crate::envelope::{Envelope, LARGEST_FILE};
use crate::profile::Stored;
use crate::{Profile, SealingKey, VaultError, random};

pub const SHORTEST_PASSWORD: usize = 8;

#[derive(Serialize, Deserialize)]
struct Contents {
    /// For data kept beside the vault, which so outlives a change of password.
    sealing_key: Zeroizing<[u8; 32]>,
    profiles: Vec<Stored>,
}

pub struct Vault {
    path: PathBuf,
    salt: Salt,
    key: Key,
    sealing_key: Key,
}

impl Vault {
    /// Whether there is a vault. One that no password could open is an error, so nobody is asked for one in vain.
    pub fn exists(path: &Path) -> Result<bool, VaultError> {
        match Envelope::read(path) {
            Err(VaultError::Missing(_)) => Ok(false),
            read => read.map(|_| true),
        }
    }

    pub fn create(path: &Path, password: &SecretString) -> Result<Self, VaultError> {
        let (salt, key) = new_key(password)?;
        let vault = Self { path: path.into(), salt, key, sealing_key: Key(random().into()) };
        let _lock = vault.lock()?;
        if Self::exists(path)? {
            return Err(VaultError::Exists(path.into()));
        }
        let contents = Contents { sealing_key: vault.sealing_key.0.clone(), profiles: Vec::new() };
        vault.write(&vault.key, &salt, &contents)?;
        Ok(vault)
    }

    pub fn open(path: &Path, password: &SecretString) -> Result<Self, VaultError> {
        let envelope = Envelope::read(path)?;
        let key = Key::derive(password, &envelope.salt);
        let Contents { sealing_key, .. } = contents(path, &envelope, &key)?;
        Ok(Self { path: path.into(), salt: envelope.salt, key, sealing_key: Key(sealing_key) })
    }

    /// In the order in which they were added.
    pub fn profiles(&self) -> Result<Vec<Profile>, VaultError> {
        Ok(self.read()?.profiles.into_iter().map(Profile::from).collect())
    }

    pub fn add(&self, profile: Profile) -> Result<(), VaultError> {
        self.update(|profiles| profiles.push(profile.into()))
    }

    pub fn remove(&self, id: &str) -> Result<(), VaultError> {
        self.update(|profiles| profiles.retain(|profile| profile.id != id))
    }

    /// Every `Vault` that was opened with the old password, this one too, must be opened again.
    pub fn change_password(&self, password: &SecretString) -> Result<(), VaultError> {
        let (salt, key) = new_key(password)?;
        let _lock = self.lock()?;
        self.write(&key, &salt, &self.read()?)
    }

    /// It stays the same when the password changes.
    pub fn sealing_key(&self) -> SealingKey {
        SealingKey(Key(self.sealing_key.0.clone()))
    }

    fn update(&self, change: impl FnOnce(&mut Vec<Stored>)) -> Result<(), VaultError> {
        let _lock = self.lock()?;
        let mut contents = self.read()?;
        change(&mut contents.profiles);
        self.write(&self.key, &self.salt, &contents)
    }

    fn read(&self) -> Result<Contents, VaultError> {
        let envelope = Envelope::read(&self.path)?;
        if envelope.salt != self.salt {
            return Err(VaultError::PasswordChanged);
        }
        contents(&self.path, &envelope, &self.key)
    }

    fn write(&self, key: &Key, salt: &Salt, contents: &Contents) -> Result<(), VaultError> {
        let plain = Zeroizing::new(serde_json::to_vec(contents).expect("the contents are strings and bytes"));
        let bytes = Envelope::seal(key, salt, &plain);
        if bytes.len() > LARGEST_FILE {
            return Err(VaultError::Full);
        }
        hwcode_disk::save_private(&self.path, &bytes).map_err(VaultError::io("write", &self.path))
    }

    /// A file of its own, because each write replaces the vault's.
    fn lock(&self) -> Result<File, VaultError> {
        let path = self.path.with_extension("lock");
        hwcode_disk::lock_file(&path).map_err(VaultError::io("lock", &path))
    }
}

fn new_key(password: &SecretString) -> Result<(Salt, Key), VaultError> {
    if password.expose_secret().chars().count() < SHORTEST_PASSWORD {
        return Err(VaultError::ShortPassword);
    }
    let salt = random();
    Ok((salt, Key::derive(password, &salt)))
}

fn contents(path: &Path, envelope: &Envelope, key: &Key) -> Result<Contents, VaultError> {
    let plain = envelope.open(key).ok_or_else(|| VaultError::WrongPassword(path.into()))?;
    serde_json::from_slice(&plain).map_err(|_| VaultError::Damaged(path.into()))
}
