//! What hwcode and its helper say to each other: frames of a tag, a length and a body.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::caches::LinkedCache;
use crate::{Backend, Exit, Network, Refusal, Scope};

pub(crate) const SERVE: &str = "--sandbox-helper";
pub(crate) const PROBE: &str = "--sandbox-probe";

pub(crate) const HEADER: usize = 5;
/// The body is JSON: a [`Setup`], an [`Order`] or a [`Report`].
pub(crate) const MESSAGE: u8 = 0;
/// The body is a command's output.
pub(crate) const OUTPUT: u8 = 1;

/// What holds for a helper's whole life.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub backend: Backend,
    pub network: Network,
    pub root: PathBuf,
    pub temp: PathBuf,
    /// Outermost first.
    pub mounts: Vec<Mount>,
    pub sockets: Vec<PathBuf>,
    /// Those that the proxy lets through. With none there is no proxy.
    pub hosts: Vec<String>,
    /// Ports of this machine at which the user's own proxy would lead to every host.
    pub closed_ports: Vec<u16>,
    pub brokers_writes: bool,
    pub brokers_reads: bool,
    /// The trees that the kernel lets commands write.
    pub direct: Vec<PathBuf>,
    /// The one among them that is mounted inside the project.
    pub build_folder: Option<PathBuf>,
    pub caches: Vec<LinkedCache>,
    /// See [`crate::shared_temp`].
    pub claims: PathBuf,
    /// A folder for the broker's own use.
    pub scratch: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mount {
    pub target: PathBuf,
    pub source: Source,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Source {
    Bind {
        from: PathBuf,
        writable: bool,
    },
    /// Changes to the target go to `upper`.
    Overlay {
        upper: PathBuf,
        work: PathBuf,
    },
    Empty,
}

/// A mount that is checked before each command, as its path may have appeared or been replaced since the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Pin {
    ReadOnly,
    Hidden,
}

/// The paths of one command, for a back end that has no mounts.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub writable: Vec<PathBuf>,
    /// What may be written in the root. Only for Seatbelt: on Linux that is the broker's job.
    pub scope: Option<Scope>,
    /// Within those two.
    pub protected: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Within `hidden`.
    pub readable: Vec<PathBuf>,
}

/// What the broker judges a command's writes by.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WriteRules {
    pub scope: Scope,
    /// Approved paths outside the project.
    pub outside: Vec<PathBuf>,
    /// Paths that no scope opens, each with its reason.
    pub guarded: Vec<(PathBuf, String)>,
    /// The common one first.
    pub git_folders: Vec<PathBuf>,
    /// What the broker must not open for reading.
    pub hidden: Vec<PathBuf>,
    /// See [`crate::Restraints::opened`].
    pub opened: Vec<PathBuf>,
    /// The one that undo uses.
    pub journal: Option<PathBuf>,
    pub journal_limit: u64,
    /// The journal of build output, unless that is the model's to keep.
    pub loans: Option<PathBuf>,
}

impl WriteRules {
    pub fn of(scope: Scope) -> WriteRules {
        let (outside, guarded, git_folders, hidden, opened) = Default::default();
        WriteRules {
            scope,
            outside,
            guarded,
            git_folders,
            hidden,
            opened,
            journal: None,
            journal_limit: 0,
            loans: None,
        }
    }
}

/// What the broker has to tell since the last time.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub refused: Vec<Refusal>,
    /// Writes outside the project, which the kernel refused.
    pub elsewhere: Vec<Refusal>,
    pub notes: Vec<String>,
    /// Files of which the journal had no room for a copy.
    pub past_limit: Vec<PathBuf>,
}

impl Findings {
    pub fn add(&mut self, later: Findings) {
        self.refused.extend(later.refused);
        self.elsewhere.extend(later.elsewhere);
        self.notes.extend(later.notes);
        self.past_limit.extend(later.past_limit);
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub script: String,
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
    pub timeout: Duration,
    pub pins: Vec<(PathBuf, Pin)>,
    /// Overlays whose folders may have changed underneath them.
    pub stale: Vec<PathBuf>,
    pub rules: Rules,
    /// `None` if they are the same as for the last command.
    pub write_rules: Option<WriteRules>,
    pub ports: Option<Vec<u16>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Connections {
    pub reached: BTreeSet<String>,
    pub blocked: BTreeSet<String>,
    /// The host's Unix sockets that were closed to commands.
    pub sockets: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Run(Box<Job>),
    Cancel,
    CountJobs,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// Without a broker, nothing that needs one is allowed.
    Ready {
        has_broker: bool,
    },
    Idle {
        jobs: bool,
        findings: Findings,
    },
    Ended {
        exit: Exit,
        jobs: bool,
        connections: Connections,
        findings: Findings,
    },
    NotStarted(String),
    NoOverlay(PathBuf),
    Failed(String),
}

pub(crate) fn frame(tag: u8, body: &[u8]) -> Vec<u8> {
    [&[tag][..], &(body.len() as u32).to_le_bytes(), body].concat()
}

pub(crate) fn message(value: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok(frame(MESSAGE, &serde_json::to_vec(value)?))
}

pub(crate) fn body_length([_, length @ ..]: [u8; HEADER]) -> usize {
    u32::from_le_bytes(length) as usize
}
