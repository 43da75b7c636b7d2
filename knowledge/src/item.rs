//! One piece of knowledge, and whose it is.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::terms;

/// In bytes. A rule is in every prompt, so anything longer is a topic.
pub(crate) const LONGEST_RULE: usize = 300;
pub(crate) const LONGEST_TOPIC: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Rule,
    Topic,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Rule { "rule" } else { "topic" })
    }
}

/// What an item rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    User,
    Check,
}

/// A project, or with `None` the user in every project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope(pub Option<PathBuf>);

impl Scope {
    pub const USER: Self = Self(None);

    /// A linked worktree shares its repository's knowledge.
    pub fn of(project: &Path) -> Self {
        Self(Some(main_worktree(project).unwrap_or_else(|| project.to_owned())))
    }

    pub(crate) fn key(&self) -> String {
        self.0.as_deref().map_or_else(|| "user".to_owned(), hwcode_core::folder_name)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(project) => project.display().fmt(f),
            None => f.write_str("all projects"),
        }
    }
}

/// The repository must point back, or any unpacked archive could claim another project's knowledge.
fn main_worktree(project: &Path) -> Option<PathBuf> {
    let is_small = |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.len() < 8192);
    let line = |path: PathBuf| is_small(&path).then(|| fs::read_to_string(path).ok())?;
    let own = hwcode_snapshot::git_folder(project)?.canonicalize().ok()?;
    let back = own.join(line(own.join("gitdir"))?.trim()).canonicalize().ok()?;
    let worktrees = own.parent().filter(|folder| folder.ends_with(".git/worktrees"))?;
    (back == project.canonicalize().ok()?.join(".git")).then(|| worktrees.ancestors().nth(2).map(Path::to_owned))?
}

/// A line of a session's log. What the user typed as a command has no session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub session: Option<String>,
    pub line: u64,
    pub time: Timestamp,
}

/// An item's entry in the catalogue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: String,
    pub kind: Kind,
    /// For a rule, all of it.
    pub title: String,
    pub keywords: Vec<String>,
    pub basis: Basis,
    /// The first, and the latest few.
    pub sources: Vec<Source>,
    /// How often it was taught.
    pub seen: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced: Option<String>,
    /// Set while it waits for the user, and is used nowhere.
    #[serde(default, rename = "pending", skip_serializing_if = "Option::is_none")]
    pub held: Option<Held>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub reason: String,
    /// The item that it would replace.
    pub against: Option<String>,
}

impl Card {
    pub fn last_taught(&self) -> Timestamp {
        self.sources.iter().map(|source| source.time).max().unwrap_or_default()
    }

    pub(crate) fn is_active(&self, kind: Kind) -> bool {
        self.kind == kind && self.held.is_none()
    }

    /// From the store's folder.
    pub(crate) fn body_path(&self) -> String {
        body_path(self.held.is_none().then_some(self.kind), &self.id)
    }
}

/// With no kind, that of a pending item.
pub(crate) fn body_path(kind: Option<Kind>, id: &str) -> String {
    kind.map_or_else(|| format!("pending/{id}.json"), |kind| format!("{kind}s/{id}.json"))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    pub title: String,
    pub keywords: Vec<String>,
    pub text: String,
    /// The words that it rests on.
    pub quote: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub card: Card,
    pub project: Scope,
}

/// The same for a repeat that differs in letter case, spacing or its full stop.
pub(crate) fn id_of(scope: &Scope, text: &str) -> String {
    short_digest(format!("{}\n{}", scope.key(), terms::plain(text)).as_bytes())
}

pub(crate) fn short_digest(bytes: &[u8]) -> String {
    hwcode_snapshot::digest(bytes)[..12].to_owned()
}
