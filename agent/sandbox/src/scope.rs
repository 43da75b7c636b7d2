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
        self.globs.matches(relative) && !self.except.matches(relative) && !self.passes_over(relative)
    }

    /// Installed packages ship tests and settings of their own, which `**/*.test.js` does not mean.
    fn passes_over(&self, relative: &Path) -> bool {
        let Some(packages) = relative.ancestors().filter(|step| step.ends_with("node_modules")).last() else {
            return self.globs.pass_over_python_package(relative);
        };
        let is_named = |prefix: &PathBuf| prefix.starts_with(packages) && relative.starts_with(prefix);
        let is_whole = self.globs.trees().flatten().any(|tree| packages.starts_with(tree));
        !is_whole && !self.globs.prefixes().iter().any(is_named)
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
#[error("{} is {reason}", path.display())]
pub struct Refusal {
    pub path: PathBuf,
    /// Completes "PATH is …".
    pub reason: String,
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
        if let Some(hold) = self.hold_on(relative) {
            return refuse(&hold.reason);
        }
        if self.write.matches(relative) {
            return Ok(());
        }
        refuse(&format!("outside {}, which may write {}", self.name, self.write))
    }

    /// Whether it closes nothing that any scope could open.
    pub fn is_whole(&self) -> bool {
        self.write.is_everything() && self.holds.is_empty()
    }

    pub(crate) fn hold_on(&self, relative: &Path) -> Option<&Hold> {
        self.holds.iter().find(|hold| hold.covers(relative))
    }

    /// Whether a pattern that it may write spells out this path, or one below it.
    pub(crate) fn names(&self, relative: &Path) -> bool {
        self.write.prefixes().iter().any(|prefix| prefix.starts_with(relative))
    }

    /// An empty folder may be made or removed where something in it could be written.
    #[cfg(target_os = "linux")]
    pub(crate) fn check_folder(&self, relative: &Path) -> Result<(), Refusal> {
        let inside = relative.join("_");
        let may_hold = self.write.may_match_below(relative) || self.write.matches(relative);
        match self.hold_on(&inside).or(self.hold_on(relative)) {
            Some(hold) if !hold.except.may_match_below(relative) => Err(Refusal::new(relative, &hold.reason)),
            _ if may_hold => Ok(()),
            _ => Err(Refusal::new(relative, format!("outside {}, which may write {}", self.name, self.write))),
        }
    }

    /// A link in place of a frozen folder that does not exist would fill it.
    #[cfg(target_os = "linux")]
    pub(crate) fn check_nothing_held_below(&self, relative: &Path) -> Result<(), Refusal> {
        let leads_to = |hold: &&Hold| hold.globs.trees().flatten().any(|tree| tree.starts_with(relative));
        let hold = self.hold_on(&relative.join("_")).or_else(|| self.holds.iter().find(leads_to));
        hold.map_or(Ok(()), |hold| Err(Refusal::new(relative, &hold.reason)))
    }

    /// Whether this scope is certain to allow all that `other` does.
    pub(crate) fn includes(&self, other: &Scope) -> bool {
        let kept = |hold: &Hold| other.holds.iter().any(|own| own.globs == hold.globs && own.except == hold.except);
        (self.git || !other.git)
            && self.write.includes(&other.write)
            && (other.write.is_empty() || self.holds.iter().all(kept))
    }
}
