//! One line of a log.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Fault;

/// A crate's own kinds of line: an enum with `#[serde(tag = "kind", content = "data")]`.
pub trait Kinds: Serialize + DeserializeOwned {
    /// The parts before the dot of every kind in the enum, such as `run` for `run.started`.
    const FAMILIES: &'static [&'static str];

    /// A large enum that many crates read repeats this body in its own crate, so that its decoder is compiled once.
    fn from_line(line: &str) -> serde_json::Result<Self> {
        serde_json::from_str(line)
    }
}

/// `{seq, time, actor, kind, data}`. The data stays as text until a crate that knows the kind decodes it.
#[derive(Debug, Clone, Deserialize)]
pub struct Entry {
    pub seq: u64,
    pub time: Timestamp,
    /// A path, so that sub-agents and nested workflows can share one log.
    pub actor: String,
    pub kind: String,
    #[serde(skip)]
    line: String,
}

impl Entry {
    pub(super) fn new(seq: u64, actor: &str, record: &impl Kinds) -> serde_json::Result<Self> {
        Self::at(seq, Timestamp::now(), actor, record)
    }

    /// This line, with another record in it.
    pub fn with(&self, record: &impl Kinds) -> Result<Self, Fault> {
        Self::at(self.seq, self.time, &self.actor, record)
            .map_err(|error| Fault::new("cannot write an event").cause(error))
    }

    fn at(seq: u64, time: Timestamp, actor: &str, record: &impl Kinds) -> serde_json::Result<Self> {
        #[derive(Serialize)]
        struct Line<'a, R> {
            seq: u64,
            time: Timestamp,
            actor: &'a str,
            #[serde(flatten)]
            record: &'a R,
        }
        Self::parse(serde_json::to_string(&Line { seq, time, actor, record })?)
    }

    pub fn parse(line: String) -> serde_json::Result<Self> {
        let envelope: Self = serde_json::from_str(&line)?;
        Ok(Self { line, ..envelope })
    }

    /// The line as it is stored, without its newline.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// `None` for another crate's kind, and for a sub-agent's line, which is no part of the session's own story.
    pub fn decode<R: Kinds>(&self) -> Result<Option<R>, Fault> {
        if self.sub_agent().is_some() { Ok(None) } else { self.decode_any() }
    }

    /// Whoever wrote it. A line of our own that does not decode is an error: to skip it would resume a run from a
    /// state that it was never in.
    pub fn decode_any<R: Kinds>(&self) -> Result<Option<R>, Fault> {
        let family = self.kind.split('.').next().unwrap_or_default();
        if !R::FAMILIES.contains(&family) {
            return Ok(None);
        }
        R::from_line(&self.line).map(Some).map_err(|error| {
            Fault::new(format!("cannot read event {} ({}) of the session log", self.seq, self.kind))
                .cause(error)
                .hint("if a newer hwcode wrote it, update hwcode; otherwise start a new session")
        })
    }
}
