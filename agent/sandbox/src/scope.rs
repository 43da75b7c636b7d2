//! Which project paths may be written. File tools and commands answer to the same function.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Globs, protected};

/// Files that stay as they are, whatever the scope may write: frozen or approved ones.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub globs: Globs,
    pub except: Globs,
    /// Completes "PATH is …", as in "frozen since phase `reproduce`".
    pub reason: String,
}

impl Hold {
    pub fn covers(&self, relative: &Path) -> bool {
        self.globs.matches(relative) && !self.except.matches(relative)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Completes "PATH is outside …", as in "phase `tests`".
    pub name: String,
    pub write: Globs,
    pub holds: Vec<Hold>,
    /// Whether `.git` may change. Its hooks and settings never may.
    pub git: bool,
}

/// A write that did not happen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{} is {reason}{}", path.display(), way_round(path))]
pub struct Refusal {
    pub path: PathBuf,
    /// Completes "PATH is …".
    pub reason: String,
}

/// Everyday Git commands write its settings in passing, and fail at that alone.
fn way_round(path: &Path) -> &'static str {
    match path.ends_with(".git/config") {
        true => {
            ". A branch is renamed or deleted all the same. For one command, give a setting as `git -c KEY=VALUE`, a \
             remote by its address, and a new branch `--no-track`. A lasting change is the user's to make, in their own \
             shell or after `!` on the screen"
        }
        false => "",
    }
}

impl Refusal {
    pub(crate) fn new(path: &Path, reason: impl Into<String>) -> Refusal {
        Refusal { path: path.into(), reason: reason.into() }
    }
}

impl Scope {
    pub fn everything() -> Scope {
        Scope { name: "the project".into(), write: Globs::everything(), holds: Vec::new(), git: true }
    }

    /// A scope that may write nothing.
    pub fn nothing(name: impl Into<String>) -> Scope {
        Scope { name: name.into(), write: Globs::default(), holds: Vec::new(), git: false }
    }

    pub fn check_write(&self, relative: &Path) -> Result<(), Refusal> {
        let refuse = |reason: &str| Err(Refusal::new(relative, reason));
        if relative.components().any(|part| !matches!(part, Component::Normal(_))) {
            return refuse("outside the project");
        }
        if let Some(reason) = protected::in_project(relative) {
            return refuse(reason);
        }
        if protected::is_git_data(relative) && !self.git {
            return refuse(&format!("Git's own data, which {} may not change", self.name));
        }
        if relative.starts_with(".git") {
            return Ok(());
        }
        if let Some(hold) = self.holds.iter().find(|hold| hold.covers(relative)) {
            return refuse(&hold.reason);
        }
        if self.write.matches(relative) {
            return Ok(());
        }
        refuse(&format!("outside {}, which may write {}", self.name, self.write))
    }

    /// Whether this scope is certain to allow all that `other` does.
    pub(crate) fn includes(&self, other: &Scope) -> bool {
        let kept = |hold: &Hold| other.holds.iter().any(|own| own.globs == hold.globs && own.except == hold.except);
        (self.git || !other.git)
            && self.write.includes(&other.write)
            && (other.write.is_empty() || self.holds.iter().all(kept))
    }
}
