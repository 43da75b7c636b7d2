//! Decides whether a command may change a path of the project, and how the change is recorded.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hwcode_journal::{created_paths, database_of};
use hwcode_snapshot::{holds_tracked, is_ignored, is_tracked};

use crate::guarded::is_within;
use crate::wire::WriteRules;
use crate::{Refusal, leftovers, protected};

/// How an allowed change is recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Zone {
    /// It goes to the journal that undo uses.
    Journal,
    /// Build output that hwcode takes back by itself.
    Loan,
    /// What can be made again: caches, installed packages and Git's own bookkeeping.
    Unrecorded,
}

/// What is at a path, or is to be put there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    /// It could stand in for a folder, and so for all that is in one.
    Link,
    /// A folder that is made or removed, and so holds nothing.
    EmptyFolder,
    Folder,
}

pub(super) struct Judge {
    pub root: PathBuf,
    pub rules: WriteRules,
    /// Temporary files and folders outside the scope, which a program means to rename or remove.
    pub drafts: Vec<PathBuf>,
    /// Answers that take a look at Git's files.
    is_ignored: HashMap<PathBuf, bool>,
    holds_tracked: HashMap<PathBuf, bool>,
}

impl Judge {
    pub fn new(root: PathBuf, rules: WriteRules) -> Judge {
        let (drafts, is_ignored, holds_tracked) = Default::default();
        Judge { root, rules, drafts, is_ignored, holds_tracked }
    }

    /// Before each command, as the last one may have changed what Git ignores.
    pub fn forget_answers(&mut self) {
        self.is_ignored.clear();
        self.holds_tracked.clear();
    }

    /// Whether the path is the project's, its repository's, or on the way to one that a person has approved.
    pub fn governs(&self, real: &Path) -> bool {
        let is_near = |approved: &PathBuf| {
            is_within(real, approved) || is_within(approved, real) || approved.parent() == real.parent()
        };
        is_within(real, &self.root)
            || self.rules.git_folders.first().is_some_and(|common| is_within(real, common))
            || self.rules.outside.iter().any(is_near)
            || self.is_draft(real)
    }

    pub fn refuse(&self, real: &Path, reason: impl Into<String>) -> Refusal {
        let relative = real.strip_prefix(&self.root).ok().filter(|relative| *relative != Path::new(""));
        Refusal::new(relative.unwrap_or(real), reason)
    }

    /// Why nothing may change at this path.
    pub fn guard(&self, real: &Path) -> Option<&str> {
        self.rules.guarded.iter().find(|(path, _)| is_within(real, path)).map(|(_, reason)| reason.as_str())
    }

    /// Refuses to move or replace a folder on the way to a protected path, which would carry that out of its rule.
    pub fn check_nothing_guarded_below(&self, real: &Path) -> Result<(), Refusal> {
        if is_within(&self.root, real) {
            return Err(self.refuse(real, "the project's own folder, or one that holds it"));
        }
        let below = self.rules.guarded.iter().find(|(path, _)| is_within(path, real));
        below.map_or(Ok(()), |(path, reason)| Err(self.refuse(path, reason)))
    }

    /// For a path that is not Git's.
    pub fn zone(&mut self, real: &Path, kind: Kind) -> Result<Zone, Refusal> {
        if let Some(reason) = self.guard(real) {
            return Err(self.refuse(real, reason));
        }
        if kind == Kind::Link {
            self.check_nothing_guarded_below(real)?;
        }
        let is_folder = matches!(kind, Kind::Folder | Kind::EmptyFolder);
        let relative = real.strip_prefix(&self.root).ok();
        let named = relative.unwrap_or(real);
        // `.hwcode` itself may be made, as specs live there.
        let is_making_room = kind == Kind::EmptyFolder && named.ends_with(".hwcode");
        if let Some(reason) = protected::in_project(named).filter(|_| !is_making_room) {
            return Err(self.refuse(real, reason));
        }
        let lent = if self.rules.loans.is_some() { Zone::Loan } else { Zone::Unrecorded };
        let Some(relative) = relative else {
            let is_approved = |approved: &PathBuf| {
                is_within(real, approved) || (kind == Kind::EmptyFolder && is_within(approved, real))
            };
            return match self.rules.outside.iter().any(is_approved) {
                true => Ok(Zone::Journal),
                false if self.is_draft(real) => Ok(lent),
                false => Err(self.refuse(real, protected::NOT_APPROVED)),
            };
        };
        let cache = relative.ancestors().filter(|step| self.is_cache(step)).last();
        if self.is_draft(real) || cache.is_some_and(|cache| !self.is_tracked_in(cache, relative)) {
            return Ok(lent);
        }
        match self.check_scope(relative, kind) {
            Ok(()) if self.is_in_packages(relative) => Ok(Zone::Unrecorded),
            Ok(()) => Ok(Zone::Journal),
            Err(_) if self.rules.loans.is_some() && self.is_output(relative, is_folder) => Ok(Zone::Loan),
            Err(refusal) => Err(refusal),
        }
    }

    pub fn is_in_scope(&self, real: &Path) -> bool {
        real.strip_prefix(&self.root).is_ok_and(|relative| self.rules.scope.check_write(relative).is_ok())
    }

    pub fn check_scope(&self, relative: &Path, kind: Kind) -> Result<(), Refusal> {
        let scope = &self.rules.scope;
        match kind {
            // A database cannot be written without the files that it keeps beside itself.
            Kind::File => scope.check_write(relative).or_else(|refusal| {
                let is_writable = |file: &Path| scope.check_write(file).is_ok() && self.root.join(file).is_file();
                let is_sidecar = database_of(relative).is_some_and(is_writable) && scope.hold_on(relative).is_none();
                if is_sidecar { Ok(()) } else { Err(refusal) }
            }),
            Kind::Link => scope.check_write(relative).and_then(|()| scope.check_nothing_held_below(relative)),
            Kind::EmptyFolder => scope.check_folder(relative),
            Kind::Folder => scope.check_write(&relative.join("_")).or_else(|_| scope.check_write(relative)),
        }
    }

    /// Programs save a file by writing a temporary one beside it, and that name is in no scope.
    pub fn may_draft(&self, real: &Path) -> bool {
        let is_open = match real.strip_prefix(&self.root) {
            Ok(relative) => protected::in_project(relative).is_none() && self.rules.scope.hold_on(relative).is_none(),
            Err(_) => self.rules.outside.iter().any(|approved| approved.parent() == real.parent()),
        };
        is_open && self.guard(real).is_none() && self.check_nothing_guarded_below(real).is_ok()
    }

    /// Whether the path is like `package.json.4711` or `.package.json.new`, beside a file that may be written.
    pub fn is_named_after_writable(&self, real: &Path) -> bool {
        let Some(name) = real.file_name().and_then(|name| name.to_str()).filter(|_| !self.is_in_scope(real)) else {
            return false;
        };
        name.match_indices(['.', '~']).any(|(at, _)| {
            let (stem, ending) = name.split_at(at);
            let is_temporary = ending.contains(|c: char| c.is_ascii_digit()) || ending.contains("tmp");
            [stem, stem.trim_start_matches('.')].iter().filter(|stem| !stem.is_empty()).any(|stem| {
                let sibling = real.with_file_name(stem);
                let is_cache = sibling.strip_prefix(&self.root).is_ok_and(|relative| self.is_cache(relative));
                let may_write = is_cache || self.is_in_scope(&sibling) || self.rules.outside.contains(&sibling);
                may_write && (is_temporary || sibling.is_file())
            })
        })
    }

    fn is_draft(&self, real: &Path) -> bool {
        self.drafts.iter().any(|draft| is_within(real, draft))
    }

    /// A scope that spells a cache out, as `target/**` does, is obeyed.
    fn is_cache(&self, relative: &Path) -> bool {
        leftovers::is_cache(&self.root, relative) && !self.rules.scope.names(relative)
    }

    /// Whether a path outside the scope is what a build leaves.
    fn is_output(&mut self, relative: &Path, is_folder: bool) -> bool {
        let real = self.root.join(relative);
        let is_missing = real.symlink_metadata().is_err();
        if leftovers::is_lock_file(relative) {
            let is_lent = |loans: &Path| created_paths(loans).is_ok_and(|created| created.contains(&real));
            return is_missing || self.rules.loans.as_deref().is_some_and(is_lent);
        }
        // A package of a workspace may have none yet, and tools keep their caches there.
        if relative.ends_with("node_modules") {
            return is_folder && is_missing;
        }
        let scope = &self.rules.scope;
        let is_unwanted = |step: &&Path| {
            leftovers::is_product(step)
                && !scope.names(step)
                && !(scope.hold_on(step).is_some() && self.root.join(step).exists())
        };
        let Some(product) = relative.ancestors().filter(is_unwanted).last() else { return false };
        let look = || is_ignored(&self.root, product, is_folder || product != relative);
        *self.is_ignored.entry(product.into()).or_insert_with(look) && !self.is_tracked_in(product, relative)
    }

    /// Whether it lies among installed packages, which a package manager can install again.
    fn is_in_packages(&mut self, relative: &Path) -> bool {
        let is_named =
            |step: &&Path| ["node_modules", ".venv", "site-packages"].iter().any(|name| step.ends_with(name));
        relative.ancestors().filter(is_named).last().is_some_and(|folder| !self.is_tracked_in(folder, relative))
    }

    /// What Git tracks is the user's, whatever the folder around it is called. Most such folders hold nothing tracked.
    fn is_tracked_in(&mut self, folder: &Path, relative: &Path) -> bool {
        let tracks = |path: &Path| is_tracked(&self.root, path) || holds_tracked(&self.root, path);
        // There are too many of these to read the index for each, and Python replaces what is in them anyway.
        !folder.ends_with("__pycache__")
            && *self.holds_tracked.entry(folder.into()).or_insert_with(|| tracks(folder))
            && tracks(relative)
    }
}
