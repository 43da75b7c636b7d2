//! Unlocks the vault, once for the whole process.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault, Link, PrivateField, off_thread};
use hwcode_vault::{ExposeSecret, Profile, SHORTEST_PASSWORD, SecretString, Vault, VaultError};

use crate::{Provider, References, is_reference};

pub const PASSWORD_FILE_VARIABLE: &str = "HWCODE_VAULT_PASSWORD_FILE";

const TRIES: usize = 3;

/// Someone who can be asked for what must not be logged. `None` if nobody is there, or the person declines.
pub trait Ask: Sync {
    fn ask(&self, text: String, fields: Vec<PrivateField>) -> BoxFuture<'_, Option<Vec<SecretString>>>;
}

impl Ask for Link {
    fn ask(&self, text: String, fields: Vec<PrivateField>) -> BoxFuture<'_, Option<Vec<SecretString>>> {
        Box::pin(self.ask_privately(text, fields))
    }
}

pub struct Keeper {
    path: PathBuf,
    pub references: References,
    password_file: Option<PathBuf>,
    open: tokio::sync::Mutex<Option<Arc<Vault>>>,
}

pub fn vault_fault(error: VaultError) -> Fault {
    Fault::new(error.to_string()).maybe_hint(error.hint())
}

impl Keeper {
    /// `state` is the user's hwcode folder. This touches no file.
    pub fn new(state: &Path, password_file: Option<PathBuf>) -> Self {
        Self {
            path: state.join("cloud/credentials.enc"),
            references: References::new(state),
            password_file,
            open: tokio::sync::Mutex::default(),
        }
    }

    pub fn has_vault(&self) -> Result<bool, Fault> {
        Vault::exists(&self.path).map_err(vault_fault)
    }

    pub async fn unlock(&self, person: &dyn Ask) -> Result<Arc<Vault>, Fault> {
        let mut open = self.open.lock().await;
        // Another process may have changed the password since.
        if let Some(vault) = open.as_ref().filter(|vault| vault.profiles().is_ok()) {
            return Ok(vault.clone());
        }
        if !self.has_vault()? {
            return Err(vault_fault(VaultError::Missing(self.path.clone())));
        }
        let mut text = "Unlock the vault of cloud credentials.";
        let mut tries_left = if self.password_file.is_some() { 1 } else { TRIES };
        loop {
            let password = match self.password_in_file()? {
                Some(password) => password,
                None => person.ask(text.into(), vec![masked("Master password")]).await.ok_or_else(locked)?.remove(0),
            };
            tries_left -= 1;
            match self.derive(Vault::open, password).await? {
                Err(VaultError::WrongPassword(_)) if tries_left > 0 => text = "Wrong password. Try again.",
                opened => return Ok(open.insert(Arc::new(opened.map_err(vault_fault)?)).clone()),
            }
        }
    }

    /// A provider's profiles in the order of their ordinals: the vault's, then the references. With no vault, nobody
    /// is asked for a password.
    pub async fn profiles(&self, person: &dyn Ask, provider: &Provider) -> Result<Vec<Profile>, Fault> {
        let mut profiles = Vec::new();
        if self.has_vault()? {
            profiles = self.unlock(person).await?.profiles().map_err(vault_fault)?;
            profiles.retain(|profile| profile.provider == provider.name);
        }
        profiles.extend(self.references.of(provider.name)?);
        Ok(profiles)
    }

    /// Only a profile that holds keys needs the master password.
    pub async fn add(&self, person: &dyn Ask, profile: Profile) -> Result<(), Fault> {
        match is_reference(&profile.id) {
            true => self.references.add(profile),
            false => self.unlock_or_create(person).await?.add(profile).map_err(vault_fault),
        }
    }

    /// Whether a fault says only that nobody gave the password.
    pub fn is_locked(fault: &Fault) -> bool {
        *fault == locked()
    }

    async fn unlock_or_create(&self, person: &dyn Ask) -> Result<Arc<Vault>, Fault> {
        if self.has_vault()? {
            return self.unlock(person).await;
        }
        let password = match self.password_in_file()? {
            Some(password) => password,
            None => new_password(person, "Choose a master password for a new vault.").await.ok_or_else(locked)?,
        };
        let vault = self.derive(Vault::create, password).await?.map_err(vault_fault)?;
        Ok(self.open.lock().await.insert(Arc::new(vault)).clone())
    }

    pub(crate) fn password_in_file(&self) -> Result<Option<SecretString>, Fault> {
        let Some(path) = &self.password_file else { return Ok(None) };
        // It may be a pipe from a password manager.
        let file = std::fs::File::open(path).map_err(|error| {
            Fault::io("read", path, &error).hint(format!("{PASSWORD_FILE_VARIABLE} must name a file with the password"))
        })?;
        Ok(Some(crate::entering::first_line(&crate::secret_text(&path.display(), file)?)))
    }

    /// The key takes a moment by design, during which the screen must go on.
    async fn derive(
        &self,
        open: fn(&Path, &SecretString) -> Result<Vault, VaultError>,
        password: SecretString,
    ) -> Result<Result<Vault, VaultError>, Fault> {
        let path = self.path.clone();
        off_thread(move || Ok(open(&path, &password))).await
    }
}

/// Asks until the password is long enough and typed the same twice.
pub async fn new_password(person: &dyn Ask, text: &str) -> Option<SecretString> {
    let mut text = format!("{text} It cannot be recovered if you lose it.");
    loop {
        let mut typed = person.ask(text, vec![masked("New master password"), masked("The same again")]).await?;
        text = match (typed[0].expose_secret(), typed[1].expose_secret()) {
            (first, _) if first.chars().count() < SHORTEST_PASSWORD => {
                format!("It needs at least {SHORTEST_PASSWORD} characters.")
            }
            (first, second) if first != second => "The two differ.".into(),
            _ => return typed.pop(),
        };
    }
}

fn masked(label: &str) -> PrivateField {
    PrivateField { label: label.into(), masked: true, required: false }
}

fn locked() -> Fault {
    Fault::new("the vault needs its master password").hint(format!(
        "run the command again in a terminal, or with {PASSWORD_FILE_VARIABLE} naming a file that holds it"
    ))
}
