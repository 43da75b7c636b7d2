//! The second layer, which needs no kernel: a phase cannot end while the tree differs where it may not write, unless
//! the user made the change or accepts it.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_sandbox::Scope;
use hwcode_snapshot::TreeId;
use jiff::Timestamp;

use super::files::name_of;
use super::person::strays_reason;
use super::{Drive, Halt};
use crate::machine::{Digests, Event, Failure, Held, HoldKind};

/// In place of the digest of a file that is gone.
pub(super) const REMOVED: &str = "removed";
/// Names of changed files are kept for reports, and a generated tree could have a million.
const MOST_NAMED: usize = 500;

impl Drive<'_> {
    /// Whether the phase may go on. If not, an event has been logged that says what happens instead.
    pub(super) async fn audit(&mut self) -> Result<bool, Halt> {
        if self.is_audited {
            return Ok(true);
        }
        let scope = self.rights()?.scope;
        let tree = self.tree().await?;
        let held = self.changed_holds().await?;
        let mut all = self.strays(&scope, &tree)?;
        all.extend(held.keys().cloned());
        let (users, unknown): (Vec<String>, Vec<String>) = all.into_iter().partition(|path| self.is_users(path));
        if !users.is_empty() {
            let held = users.iter().filter(|path| held.contains_key(*path)).cloned().collect();
            self.record(Event::UserChanged { tree, paths: users, held })?;
        } else if !unknown.is_empty() {
            let diff = self.strays_diff(&unknown, &tree)?;
            let event = match self.state().unattended {
                true => Event::TryFailed(self.failure(strays_reason(&unknown, &diff)).await?),
                false => Event::StraysFound { paths: unknown, diff },
            };
            self.record(event)?;
        } else {
            self.is_audited = true;
        }
        Ok(self.is_audited)
    }

    /// Paths outside `scope` that are not as they should be.
    pub(super) fn strays(&self, scope: &Scope, tree: &TreeId) -> Result<BTreeSet<String>, Fault> {
        let watch = &self.run().watch;
        let mut strays = BTreeSet::new();
        for expected in watch.base.iter().chain(watch.excepted.values()).collect::<BTreeSet<_>>() {
            let outside = self.changes(expected, tree)?.into_iter().filter(|c| scope.check_write(&c.path).is_err());
            strays.extend(
                outside.map(|change| name_of(&change.path)).filter(|path| watch.expected(path) == Some(expected)),
            );
        }
        Ok(strays)
    }

    fn strays_diff(&self, paths: &[String], tree: &TreeId) -> Result<String, Fault> {
        let mut by_tree: BTreeMap<&TreeId, BTreeSet<&Path>> = BTreeMap::new();
        for path in paths {
            by_tree.entry(self.run().watch.expected(path).unwrap_or(tree)).or_default().insert(Path::new(path));
        }
        by_tree.iter().map(|(expected, paths)| self.diff(expected, tree, &|path| paths.contains(path))).collect()
    }

    /// Under a sandbox, a change is the user's if it was made while nothing of ours was running.
    fn is_users(&self, path: &str) -> bool {
        let watch = &self.run().watch;
        !watch.ran_unconfined && self.changed_at(path).is_some_and(|time| !watch.was_busy(time))
    }

    /// A time that no command can set. A removal shows in the time of the folder that held the file.
    pub(super) fn changed_at(&self, path: &str) -> Option<Timestamp> {
        let found = self.root().join(path).ancestors().find_map(|path| path.symlink_metadata().ok())?;
        Timestamp::new(found.ctime(), found.ctime_nsec() as i32).ok()
    }

    /// Frozen and approved files that are no longer as they were, each with its digest now.
    pub(super) async fn changed_holds(&mut self) -> Result<Digests, Fault> {
        let mut changed = Digests::new();
        let holds: Vec<Held> = self.state().holds().map(|(_, held)| held.clone()).collect();
        self.scan_ahead(holds.iter().map(|held| held.globs.clone()).collect()).await?;
        for held in holds {
            let mut now = self.scan(&held.globs).await?;
            let counts =
                |path: &str| held.kind != HoldKind::Frozen || !held.globs.pass_over_python_package(path.as_ref());
            now.retain(|path, _| counts(path));
            for (path, digest) in held.files.iter().filter(|(path, _)| counts(path)) {
                let found = now.remove(path).unwrap_or_else(|| REMOVED.to_owned());
                if found != *digest {
                    changed.insert(path.clone(), found);
                }
            }
            if held.kind == HoldKind::Frozen {
                changed.extend(now.into_iter().filter(|(path, _)| !held.except.matches(Path::new(path))));
            }
        }
        let reports = self.reports()?;
        changed.retain(|path, _| !reports.matches(Path::new(path)));
        Ok(changed)
    }

    /// Whatever changed since a clean stop is the user's.
    pub(super) async fn changes_while_stopped(&mut self) -> Result<Option<Event>, Fault> {
        let Some((then, held_then)) = self.run().watch.paused.clone() else { return Ok(None) };
        let tree = self.tree().await?;
        let paths = self.changed_names(Some(&then), &tree)?;
        let held = self.changed_holds().await?.into_iter().filter(|(path, now)| held_then.get(path) != Some(now));
        let held: Vec<String> = held.map(|(path, _)| path).collect();
        Ok((!paths.is_empty() || !held.is_empty()).then_some(Event::UserChanged { tree, paths, held }))
    }

    pub(super) async fn pause(&mut self, users_turn: bool) -> Result<(), Fault> {
        let tree = self.tree().await?;
        let held = if self.is_audited { Digests::new() } else { self.changed_holds().await? };
        let mut changed = self.changed_names(self.run().watch.start.as_ref(), &tree)?;
        changed.truncate(MOST_NAMED);
        self.record(Event::Paused { tree, held, changed, users_turn })
    }

    pub(super) async fn failure(&mut self, reason: String) -> Result<Failure, Fault> {
        let tree = self.tree().await?;
        let mut changed = self.changed_names(self.run().watch.base.as_ref(), &tree)?;
        changed.truncate(MOST_NAMED);
        Ok(Failure { reason, approach: tree.to_string(), changed, on_fail: None })
    }
}
