//! What hwcode and its helper say to each other: frames of a tag, a length and a body.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::{Backend, Exit, Network, Scope};

pub(crate) const SERVE: &str = "--sandbox-helper";
pub(crate) const PROBE: &str = "--sandbox-probe";

pub(crate) const HEADER: usize = 5;
/// The body is JSON: a [`Setup`], an [`Order`] or a [`Report`].
pub(crate) const MESSAGE: u8 = 0;
/// The body is a command's output.
pub(crate) const OUTPUT: u8 = 1;

/// What holds for a helper's whole life.
#[derive(Serialize, Deserialize)]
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
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Mount {
    pub target: PathBuf,
    pub source: Source,
}

#[derive(Serialize, Deserialize)]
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
    /// Cannot be renamed or removed, which would carry a protected path in it away.
    InPlace,
    ReadOnly,
    Hidden,
}

/// The paths of one command, for a back end that has no mounts.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub writable: Vec<PathBuf>,
    /// Within `writable`. Landlock cannot express these.
    pub protected: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// Within `hidden`.
    pub readable: Vec<PathBuf>,
    /// What may be written in the project, for Seatbelt, which can match patterns. It narrows `writable`.
    pub scope: Option<Scope>,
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
    pub ports: Option<Vec<u16>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Connections {
    pub reached: BTreeSet<String>,
    pub blocked: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Run(Box<Job>),
    Cancel,
    CountJobs,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    /// With the time at which the last job ended, unless one is still running.
    Idle {
        quiet_since: Option<SystemTime>,
    },
    Ended {
        exit: Exit,
        jobs: bool,
        connections: Connections,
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
