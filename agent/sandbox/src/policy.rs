//! What a caller asks of the sandbox, and what it gets back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Refusal, Scope};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Network {
    None,
    /// This machine's loopback ports.
    #[default]
    Local,
    Any,
}

/// Whose private build output, package caches and temp folder a command works with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    /// The model's commands.
    #[default]
    Agent,
    /// The engine's checks, which see nothing that the model's commands left in their layer.
    Checks,
    /// Empty before the command and thrown away after it.
    Fresh,
}

/// All that the kernel enforces for one command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub root: PathBuf,
    pub scope: Scope,
    pub network: Network,
    pub layer: Layer,
    /// Approved paths outside the project: visible and writable.
    pub outside: Vec<PathBuf>,
    pub restraints: Restraints,
    /// The root is a copy that will be thrown away, so commands may write all of it and nothing is recorded.
    pub is_throwaway: bool,
    /// Only the namespaces back end can honour this.
    pub stand_in: Option<StandIn>,
}

/// The root is a throwaway copy, which commands also see at the path of the project that it was made from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StandIn {
    pub project: PathBuf,
    /// Paths of the real project, from its root, that show through. Changes to them are thrown away.
    pub lent: Vec<PathBuf>,
}

/// What the user's rules and the untrusted-content guard add to a policy. Paths are real ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restraints {
    /// Where the network is not open, these are reached through a proxy. See [`host_matches`].
    pub hosts: Vec<String>,
    /// Set once the session is tainted: the only ports of this machine that are relayed.
    pub ports: Option<Vec<u16>>,
    pub hidden: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    /// Paths for which a person has lifted what otherwise asks: the journal's limit, and Git's personal settings.
    pub opened: Vec<PathBuf>,
    /// The command has been granted something that no job of its may keep.
    pub for_one_call: bool,
    /// Its jobs end with it, but a helper that is left with none may serve again.
    pub no_jobs: bool,
}

impl Restraints {
    pub fn is_tainted(&self) -> bool {
        self.ports.is_some()
    }

    pub fn hides(&self, real: &Path) -> bool {
        self.hidden.iter().any(|hidden| real.starts_with(hidden))
    }
}

/// `pattern` is a host, or `*.` and the end of one.
pub fn host_matches(pattern: &str, host: &str) -> bool {
    let (pattern, host) = (pattern.to_ascii_lowercase(), host.to_ascii_lowercase());
    pattern == host || pattern.strip_prefix('*').is_some_and(|ending| ending.starts_with('.') && host.ends_with(ending))
}

impl Policy {
    pub fn new(root: impl Into<PathBuf>, scope: Scope) -> Policy {
        Policy {
            root: root.into(),
            scope,
            network: Network::Local,
            layer: Layer::Agent,
            outside: Vec::new(),
            restraints: Restraints::default(),
            is_throwaway: false,
            stand_in: None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The strongest back end that this machine allows.
    #[default]
    Auto,
    Namespaces,
    Landlock,
    Off,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    pub mode: Mode,
    /// What a command may reach without asking.
    pub network: Network,
    /// Variables that commands get although their names look secret.
    pub env: Vec<String>,
    /// Hidden paths that may be read.
    pub read: Vec<PathBuf>,
    /// Host sockets that commands may connect to.
    pub sockets: Vec<PathBuf>,
    /// How much one turn may destroy before a person is asked.
    pub journal_megabytes: Option<u64>,
}

impl SandboxSettings {
    /// In bytes.
    pub fn journal_limit(&self) -> u64 {
        self.journal_megabytes.unwrap_or(2_000).saturating_mul(1_000_000)
    }
}

/// What the sandbox needs to know about the process that it serves.
#[derive(Clone)]
pub struct Host {
    pub env: Vec<(OsString, OsString)>,
    /// Variables that no command gets: the one with the model's key, and those named in `.env`.
    pub hidden_env: Vec<String>,
    pub home: PathBuf,
    /// hwcode's own folder, `~/.hwcode`.
    pub state: PathBuf,
    /// A program whose `main` starts with [`crate::run_helper_if_asked`].
    pub program: PathBuf,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    #[default]
    Namespaces,
    Landlock,
    Seatbelt,
    Off,
}

impl Backend {
    /// Whether the journal sees what commands change.
    pub fn has_journal(self) -> bool {
        matches!(self, Backend::Namespaces | Backend::Landlock)
    }
}

impl std::fmt::Display for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Backend::Namespaces => "namespaces",
            Backend::Landlock => "landlock",
            Backend::Seatbelt => "seatbelt",
            Backend::Off => "off",
        })
    }
}

#[derive(Clone)]
pub struct Request {
    /// For `bash -c`.
    pub script: String,
    pub cwd: PathBuf,
    /// Added to the filtered environment, for this command alone.
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    pub exit: Exit,
    pub refused: Vec<Refusal>,
    /// Whatever else the sandbox did to the command, each as whole sentences that name the way out.
    pub notes: Vec<String>,
    /// Whether the command left processes behind.
    pub jobs_running: bool,
    /// Hosts, and each `localhost:PORT` outside the sandbox, that it or an earlier job connected to.
    pub reached: Vec<String>,
    /// Those that were closed to it.
    pub blocked: Vec<String>,
    /// Whether jobs have been ended because they had more than the session now gives.
    pub jobs_ended: bool,
}

impl Outcome {
    pub fn of(exit: Exit) -> Outcome {
        let (refused, notes, reached, blocked) = Default::default();
        Outcome { exit, refused, notes, jobs_running: false, reached, blocked, jobs_ended: false }
    }
}
