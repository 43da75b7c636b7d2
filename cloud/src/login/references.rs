//! Profiles that hold no secret, and only point to a login of the user's own. They need no master password.

use std::collections::BTreeMap;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_disk::VersionedFile;
use hwcode_vault::{ExposeSecret, Profile};
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;
/// Their ids begin so, which lets a log say whether its run needs the vault.
const PREFIX: &str = "login-";

pub fn is_reference(profile_id: &str) -> bool {
    profile_id.starts_with(PREFIX)
}

pub(crate) fn as_reference(profile: Profile) -> Profile {
    Profile { id: format!("{PREFIX}{}", profile.id), ..profile }
}

#[derive(Serialize, Deserialize)]
struct Reference {
    id: String,
    provider: String,
    region: String,
    label: String,
    fields: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    logins: Vec<Reference>,
}

pub struct References {
    file: VersionedFile,
}

impl References {
    /// `state` is the user's hwcode folder. This touches no file.
    pub fn new(state: &Path) -> Self {
        Self { file: VersionedFile::at(state.join("cloud/logins.json"), FORMAT) }
    }

    /// In the order in which they were added.
    pub fn of(&self, provider: &str) -> Result<Vec<Profile>, Fault> {
        let profile = |Reference { id, provider, region, label, fields }| {
            let fields = fields.into_iter().map(|(name, value)| (name, value.into())).collect();
            Profile { id, provider, region, label, fields }
        };
        Ok(self.read()?.logins.into_iter().filter(|it| it.provider == provider).map(profile).collect())
    }

    pub fn add(&self, Profile { id, provider, region, label, fields }: Profile) -> Result<(), Fault> {
        let fields = fields.into_iter().map(|(name, value)| (name, value.expose_secret().to_owned())).collect();
        self.change(|logins| logins.push(Reference { id, provider, region, label, fields }))
    }

    pub fn remove(&self, id: &str) -> Result<(), Fault> {
        self.change(|logins| logins.retain(|login| login.id != id))
    }

    fn read(&self) -> Result<Stored, Fault> {
        Ok(self.file.read().map_err(|error| Fault::io("read", self.file.path(), &error))?.unwrap_or_default())
    }

    fn change(&self, edit: impl FnOnce(&mut Vec<Reference>)) -> Result<(), Fault> {
        let failed = |error| Fault::io("write", self.file.path(), &error);
        let _lock = hwcode_disk::lock_file(&self.file.path().with_extension("lock")).map_err(failed)?;
        let mut stored = self.read()?;
        edit(&mut stored.logins);
        self.file.write(&stored).map_err(failed)
    }
}
