//! What the tool, the checks and the cleanup share: the vault, the settings, and a run's ledger and account.

use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use hwcode_core::{Fault, Link};
use hwcode_sandbox::Place;
use hwcode_vault::{Profile, Zeroizing};

use crate::account::Environment;
use crate::ledger::other_runs;
use crate::tool::Answered;
use crate::{Account, CloudSettings, Keeper, Ledger, Provider, Room, Secrets, is_reference};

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
    /// The last run's, so that a call reads only the lines that are new.
    folded: Mutex<Arc<Ledger>>,
    /// By profile.
    logins: Mutex<HashMap<String, LoginFiles>>,
    /// The keys that a reference or a role gave last, and when.
    opened: Mutex<Option<(Instant, Account)>>,
    answered: Mutex<Option<Answered>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cloud {
    /// This touches no file and reads no description.
    pub fn new(settings: CloudSettings, host: Host, keeper: Arc<Keeper>) -> Self {
        Self {
            settings,
            host,
            keeper,
            folded: Mutex::default(),
            logins: Mutex::default(),
            opened: Mutex::default(),
            answered: Mutex::default(),
        }
    }

    /// The run's ledger, with what the project's other runs have done.
    pub fn ledger(&self, link: &Link) -> Result<Arc<Ledger>, Fault> {
        if !self.ledger_alone(link)?.is_merged {
            Arc::make_mut(&mut lock(&self.folded)).merge(&other_runs(link.log_path()));
        }
        self.ledger_alone(link)
    }

    /// It reads no other log, so it is for what every run goes through, whether or not it uses the cloud.
    pub(crate) fn ledger_alone(&self, link: &Link) -> Result<Arc<Ledger>, Fault> {
        let ledger = &mut *lock(&self.folded);
        if ledger.run != link.header().id {
            *ledger = Arc::new(Ledger::new(&link.header().id));
        }
        link.entries_after(ledger.seq).iter().try_for_each(|entry| Arc::make_mut(ledger).apply(entry))?;
        Ok(ledger.clone())
    }

    pub(crate) fn logins(&self) -> MutexGuard<'_, HashMap<String, LoginFiles>> {
        lock(&self.logins)
    }

    pub(crate) fn opened(&self) -> MutexGuard<'_, Option<(Instant, Account)>> {
        lock(&self.opened)
    }

    pub(crate) fn answered(&self) -> MutexGuard<'_, Option<Answered>> {
        lock(&self.answered)
    }

    pub(crate) async fn profiles(&self, link: &Link, provider: &Provider) -> Result<Vec<Profile>, Fault> {
        self.keeper.profiles(link, provider).await
    }

    /// From here on the session's redactor knows the profile's keys.
    pub(crate) fn account_of(&self, link: &Link, provider: &'static Provider, profile: Profile) -> Account {
        let endpoint = self.settings.endpoint(provider.name).map(Into::into);
        let account = Account { provider, profile, endpoint, files: Vec::new() };
        link.redactor.learn(account.secrets());
        account
    }

    /// The run's handles. From here on the session's redactor knows their values.
    pub async fn secrets(&self, link: &Link) -> Result<Secrets, Fault> {
        let uses_vault = self.ledger_alone(link)?.connections.iter().any(|it| !is_reference(&it.profile));
        let secrets = Secrets::unlock(&self.keeper, link, &self.host.state, &link.header().id, uses_vault).await?;
        secrets.teach(&link.redactor);
        if uses_vault {
            let password = self.keeper.password_in_file()?;
            link.redactor.learn(password.map(|password| ("vault-password".to_owned(), password)));
        }
        Ok(secrets)
    }

    pub(crate) fn path_variable(&self, link: &Link) -> OsString {
        std::env::join_paths(self.search_path(link)).unwrap_or_default()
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
        let own: [(&str, OsString); 10] = [
            ("PATH", self.path_variable(link)),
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

    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.host.env.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

pub(crate) fn is_beyond_the_model(link: &Link, path: &Path) -> bool {
    link.sandbox.locate(link.root(), link.root(), path).place == Place::Outside
}
