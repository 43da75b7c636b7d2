//! What the tool, the checks and the cleanup share: the vault, the settings, and a run's ledger and account.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hwcode_core::{Fault, Link};
use hwcode_sandbox::Place;
use hwcode_vault::{Profile, Zeroizing};

use crate::account::Environment;
use crate::{Account, CloudSettings, Keeper, Ledger, Provider, Room, Secrets, vault_fault};

/// What the cloud needs to know about the process that it serves.
#[derive(Clone, Default)]
pub struct Host {
    pub home: PathBuf,
    /// The user's hwcode folder.
    pub state: PathBuf,
    /// The user's environment. A CLI gets only `PATH` and what the settings name.
    pub env: Vec<(OsString, OsString)>,
    pub speaks_chinese: bool,
}

/// The files that a CLI's login left, by path from its home.
pub(crate) type LoginFiles = Vec<(String, Zeroizing<Vec<u8>>)>;

pub struct Cloud {
    pub settings: CloudSettings,
    pub host: Host,
    pub keeper: Arc<Keeper>,
    /// The last run's id and fold, so that a call reads only the lines that are new.
    folded: Mutex<(String, Arc<Ledger>)>,
    /// By profile.
    logins: Mutex<HashMap<String, LoginFiles>>,
}

impl Cloud {
    /// This touches no file and reads no description.
    pub fn new(settings: CloudSettings, host: Host, keeper: Arc<Keeper>) -> Self {
        Self { settings, host, keeper, folded: Mutex::default(), logins: Mutex::default() }
    }

    pub fn ledger(&self, link: &Link) -> Result<Arc<Ledger>, Fault> {
        let (run, ledger) = &mut *self.folded.lock().unwrap_or_else(PoisonError::into_inner);
        if *run != link.header().id {
            (*run, *ledger) = (link.header().id.clone(), Arc::default());
        }
        link.entries_after(ledger.seq).iter().try_for_each(|entry| Arc::make_mut(ledger).apply(entry))?;
        Ok(ledger.clone())
    }

    pub(crate) fn logins(&self) -> MutexGuard<'_, HashMap<String, LoginFiles>> {
        self.logins.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A provider's profiles. With no vault there are none, and nobody is asked for a password.
    pub async fn profiles(&self, link: &Link, provider: &Provider) -> Result<Vec<Profile>, Fault> {
        if !self.keeper.has_vault()? {
            return Ok(Vec::new());
        }
        let mut profiles = self.keeper.unlock(link).await?.profiles().map_err(vault_fault)?;
        profiles.retain(|profile| profile.provider == provider.name);
        Ok(profiles)
    }

    /// From here on the session's redactor knows the profile's keys.
    pub(crate) fn account_of(&self, link: &Link, provider: &'static Provider, profile: Profile) -> Account {
        let account = Account { provider, profile, endpoint: self.settings.endpoint(provider.name).map(Into::into) };
        link.redactor.learn(account.secrets());
        account
    }

    /// The account that the run is connected to. If its profile is gone, as after a rotation of keys, another one
    /// stands in once it has proved to belong to the same account.
    pub async fn account(&self, link: &Link, provider: &'static Provider) -> Result<Account, Fault> {
        let (ledger, title) = (self.ledger(link)?, provider.title);
        let Some(connection) = ledger.connection(provider.name) else {
            return Err(Fault::new(format!("this run is not connected to {title}"))
                .hint("a workflow connects with the check `cloud_account`"));
        };
        let profiles = self.profiles(link, provider).await?;
        if let Some(profile) = profiles.iter().find(|profile| profile.id == connection.profile) {
            return Ok(self.account_of(link, provider, profile.clone()));
        }
        for profile in profiles {
            let account = self.account_of(link, provider, Profile { region: connection.region.clone(), ..profile });
            if let Ok(found) = self.validate(link, &account).await?
                && found.account == connection.account
            {
                link.record(&crate::Record::Connected(found))?;
                return Ok(account);
            }
        }
        Err(Fault::new(format!("the vault no longer has credentials for {title} account {}", connection.account))
            .hint(format!("add them with `hwcode vault add {}`, then run the command again", provider.name)))
    }

    /// The run's handles. From here on the session's redactor knows their values.
    pub async fn secrets(&self, link: &Link) -> Result<Secrets, Fault> {
        let vault = self.keeper.unlock(link).await?;
        let secrets = Secrets::open(vault, &self.host.state, &link.header().id)?;
        secrets.teach(&link.redactor);
        link.redactor.learn(self.keeper.password_in_file()?.map(|password| ("vault-password".to_owned(), password)));
        Ok(secrets)
    }

    /// The user's `PATH` without the folders that the model could put a program in.
    fn search_path(&self, link: &Link) -> Vec<PathBuf> {
        let folders = std::env::split_paths(self.variable("PATH").unwrap_or(&OsString::new())).collect::<Vec<_>>();
        folders.into_iter().filter(|folder| folder.is_absolute() && is_beyond_the_model(link, folder)).collect()
    }

    /// `install` is where to get it.
    pub fn find_program(&self, link: &Link, name: &str, install: &str) -> Result<PathBuf, Fault> {
        let runs =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
        let mut found = self.search_path(link).into_iter().map(|folder| folder.join(name)).filter(runs);
        found.find(|path| is_beyond_the_model(link, path)).ok_or_else(|| {
            Fault::new(format!("`{name}` is not installed"))
                .cause("it is not on PATH, and a copy inside the project does not count")
                .hint(format!("install it ({install})"))
        })
    }

    /// All that a program gets besides an account's own variables.
    pub fn base_env(&self, link: &Link, room: &Room, passed: &[String]) -> Environment {
        let path = std::env::join_paths(self.search_path(link)).unwrap_or_default();
        let own: [(&str, OsString); 10] = [
            ("PATH", path),
            ("HOME", room.home.clone().into()),
            ("TMPDIR", room.home.clone().into()),
            ("LANG", "C.UTF-8".into()),
            ("PAGER", "cat".into()),
            ("NO_COLOR", "1".into()),
            ("KUBECONFIG", room.home.join(crate::secrets::KUBECONFIG).into()),
            ("HELM_CONFIG_HOME", room.home.join(".config/helm").into()),
            // Where `pip install --user` puts a CLI's own code.
            ("PYTHONUSERBASE", self.host.home.join(".local").into()),
            ("PYTHONSAFEPATH", "1".into()),
        ];
        let passed = self.settings.env.iter().chain(passed);
        let passed = passed.filter_map(|name| Some((name.into(), self.variable(name)?.clone())));
        passed.chain(own.map(|(name, value)| (name.into(), value))).collect()
    }

    fn variable(&self, name: &str) -> Option<&OsString> {
        self.host.env.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

fn is_beyond_the_model(link: &Link, path: &Path) -> bool {
    link.sandbox.locate(link.root(), link.root(), path).place == Place::Outside
}
