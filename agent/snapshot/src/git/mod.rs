//! What can be learnt from a Git repository by reading a few of its files.

mod index;
mod rules;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

pub(crate) use index::Index;
pub(crate) use rules::Rules;
use serde::{Deserialize, Serialize};

use crate::disk;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// `None` when detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

/// The top of the working tree that holds `from`.
pub fn git_root(from: &Path) -> Option<PathBuf> {
    Repository::around(from).map(|repository| repository.top)
}

/// The `.git` in `top`, or the folder that it names if it is a file.
pub fn git_folder(top: &Path) -> Option<PathBuf> {
    let own = top.join(".git");
    Some(if own.is_file() { top.join(line(&own)?.strip_prefix("gitdir:")?.trim()) } else { own })
}

/// Where the working tree that holds `root` stands. A repository with reftable storage gives neither field.
pub fn head(root: &Path) -> Option<Head> {
    let repository = Repository::around(root)?;
    let head = line(&repository.git.join("HEAD"))?;
    let Some(reference) = head.strip_prefix("ref: ") else {
        return Some(Head { branch: None, commit: commit_id(&head) });
    };
    let branch = reference.strip_prefix("refs/heads/").filter(|name| *name != ".invalid");
    Some(Head { branch: branch.map(String::from), commit: repository.resolve(reference) })
}

pub(crate) struct Repository {
    pub top: PathBuf,
    /// Holds this working tree's `HEAD` and index.
    pub git: PathBuf,
    /// Holds what linked worktrees share.
    pub shared: PathBuf,
}

impl Repository {
    pub fn around(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    pub fn at(top: &Path) -> Option<Self> {
        let git = git_folder(top)?;
        let shared = line(&git.join("commondir")).map_or_else(|| git.clone(), |path| git.join(path));
        git.join("HEAD").is_file().then(|| Self { top: top.into(), git, shared })
    }

    fn resolve(&self, reference: &str) -> Option<String> {
        if let Some(loose) = line(&self.shared.join(reference)) {
            return commit_id(&loose);
        }
        let (packed, _) = disk::open(&self.shared.join("packed-refs"), 0).ok()?;
        let suffix = format!(" {reference}");
        let mut lines = BufReader::new(packed).split(b'\n').map_while(Result::ok);
        lines.find_map(|line| commit_id(str::from_utf8(line.strip_suffix(suffix.as_bytes())?).ok()?))
    }
}

fn commit_id(text: &str) -> Option<String> {
    (matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit())).then(|| text.into())
}

fn line(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&disk::read(path, 0, 8192).ok()?).trim().into())
}

/// A settings or rules file, or nothing if it cannot be read.
fn text(path: &Path) -> String {
    String::from_utf8_lossy(&disk::read(path, 0, 4 << 20).unwrap_or_default()).into()
}
