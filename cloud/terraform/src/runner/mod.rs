//! Runners: the hosts that run Terraform, each pinned to the keys that the user confirmed.

mod aliases;
mod known;
mod proxy;
mod pump;
mod ssh;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use aliases::route_to;
use hwcode_core::Fault;
use hwcode_disk::VersionedFile;
pub use known::Acquaintance;
use serde::{Deserialize, Serialize};
pub use ssh::{Connection, Scanned};

const FORMAT: u64 = 1;
/// What stands for this machine where a Runner's name could.
pub const LOCAL: &str = "local";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hop {
    pub host: String,
    pub port: u16,
    pub user: String,
    /// Tried before the agent's keys.
    pub key_files: Vec<PathBuf>,
    /// What reaches the host in place of a connection, as OpenSSH's `ProxyCommand`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_command: Option<String>,
    /// Empty until it is confirmed.
    pub key_type: String,
    pub fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runner {
    pub name: String,
    pub provider: String,
    /// The role, service account or managed identity that the host has of its own, as the user declared it.
    #[serde(default)]
    pub identity: String,
    /// The jump hosts, then the Runner.
    pub hops: Vec<Hop>,
}

/// Why a host gave no answer.
#[derive(Debug)]
pub enum Trouble {
    /// Another try may work.
    Lost(Fault),
    Final(Fault),
}

impl From<Trouble> for Fault {
    fn from(trouble: Trouble) -> Self {
        let (Trouble::Lost(fault) | Trouble::Final(fault)) = trouble;
        fault
    }
}

impl From<Fault> for Trouble {
    fn from(fault: Fault) -> Self {
        Self::Final(fault)
    }
}

impl std::fmt::Display for Hop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}@{}:{}", self.user, self.host, self.port)
    }
}

impl Runner {
    pub fn require_identity(&self) -> Result<(), Fault> {
        if !self.identity.trim().is_empty() {
            return Ok(());
        }
        Err(Fault::usage(format!("the Runner `{}` has no declared workload identity", self.name))
            .cause("it never gets the vault's credentials, so it needs a role or a service account of its own")
            .hint("name that with --identity when you add the Runner"))
    }

    pub fn route(&self) -> String {
        self.hops.iter().rev().map(Hop::to_string).collect::<Vec<_>>().join(" through ")
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    runners: Vec<Runner>,
}

pub struct Runners {
    file: VersionedFile,
}

impl Runners {
    /// `state` is the user's hwcode folder. This touches no file.
    pub fn new(state: &Path) -> Self {
        Self { file: VersionedFile::at(state.join("cloud/runners.json"), FORMAT) }
    }

    pub fn all(&self) -> Result<Vec<Runner>, Fault> {
        let stored = self.file.read::<Stored>().map_err(|error| Fault::io("read", self.file.path(), &error))?;
        Ok(stored.unwrap_or_default().runners)
    }

    pub fn get(&self, name: &str) -> Result<Runner, Fault> {
        self.all()?.into_iter().find(|runner| runner.name == name).ok_or_else(|| unknown(name))
    }

    /// Whether a new Runner could have this name.
    pub fn check_name(&self, name: &str) -> Result<(), Fault> {
        if name == LOCAL || name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return Err(Fault::usage(format!("`{name}` cannot be a Runner's name"))
                .hint("use letters, digits, `-`, `_` and `.`, and not the word `local`"));
        }
        match self.all()?.iter().any(|runner| runner.name == name) {
            true => Err(Fault::new(format!("there is already a Runner `{name}`"))
                .hint(format!("choose another name, or first run `hwcode cloud runner remove {name}`"))),
            false => Ok(()),
        }
    }

    pub fn add(&self, runner: Runner) -> Result<(), Fault> {
        self.change(|runners| self.check_name(&runner.name).map(|()| drop(runners.insert(runner.name.clone(), runner))))
    }

    pub fn remove(&self, name: &str) -> Result<(), Fault> {
        self.change(|runners| runners.remove(name).map(drop).ok_or_else(|| unknown(name)))
    }

    fn change(&self, edit: impl FnOnce(&mut BTreeMap<String, Runner>) -> Result<(), Fault>) -> Result<(), Fault> {
        let failed = |error| Fault::io("write", self.file.path(), &error);
        let _lock = hwcode_disk::lock_file(&self.file.path().with_extension("lock")).map_err(failed)?;
        let mut runners = self.all()?.into_iter().map(|runner| (runner.name.clone(), runner)).collect();
        edit(&mut runners)?;
        self.file.write(&Stored { runners: runners.into_values().collect() }).map_err(failed)
    }
}

fn unknown(name: &str) -> Fault {
    Fault::usage(format!("there is no Runner `{name}`")).hint("`hwcode cloud runner list` shows them")
}
