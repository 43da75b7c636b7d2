//! What the tree should look like, and when a command could have changed it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hwcode_core::Record;
use hwcode_sandbox::Globs;
use hwcode_snapshot::TreeId;
use jiff::{SignedDuration, Timestamp};

use crate::machine::{Digests, Event, Held};

/// File times come from a coarser clock than the log's.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_millis(20);

#[derive(Debug, Clone, Default)]
pub(crate) struct Watch {
    /// The tree when the run began.
    pub start: Option<TreeId>,
    /// The tree when the phase began.
    pub base: Option<TreeId>,
    /// The tree when tests last froze.
    pub at_freeze: Option<TreeId>,
    /// What the phase may write.
    pub write: Globs,
    /// Paths that are measured against another tree: the user's changes, and strays from an earlier phase.
    pub excepted: BTreeMap<String, TreeId>,
    /// The tree and the held files that differed, while the run is cleanly stopped.
    pub paused: Option<(TreeId, Digests)>,
    /// Files that checks created.
    pub by_checks: BTreeSet<String>,
    /// A command has run with no sandbox, so any change might be its doing.
    pub ran_unconfined: bool,
    /// What the checks of each phase saw when it was last left.
    pub checked: BTreeMap<String, Checked>,
    /// From each start or resumption to the next clean stop.
    pub stretches: Vec<Range<Timestamp>>,
    busy: Vec<(Timestamp, Timestamp)>,
    busy_since: Option<Timestamp>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Checked {
    pub tree: Option<TreeId>,
    /// The later tree that some have passed on, by what a property calls them.
    pub rechecked: BTreeMap<String, TreeId>,
    /// The phases that have begun since.
    pub entered: BTreeSet<String>,
}

impl Watch {
    pub(super) fn see_record(&mut self, record: &Record, time: Timestamp) {
        match record {
            Record::Sandbox { backend } => self.ran_unconfined |= backend == "off",
            Record::ToolStarted { .. } | Record::Delegated { .. } => self.busy_since = self.busy_since.or(Some(time)),
            Record::ToolFinished(_) => self.end_busy(time),
            _ => {}
        }
    }

    pub(super) fn see_event(&mut self, event: &Event, time: Timestamp) {
        // More checks may follow one that found something.
        if !matches!(event, Event::Found(_)) {
            self.end_busy(time);
        }
        match event {
            Event::CommandStarted { .. } | Event::ChecksStarted {} | Event::RecheckStarted { .. } => {
                self.busy_since = Some(time);
            }
            Event::Rechecked { phase, label, created, tree, .. } => {
                self.by_checks.extend(created.iter().cloned());
                self.excepted.extend(created.iter().map(|path| (path.clone(), tree.clone())));
                self.checked.entry(phase.clone()).or_default().rechecked.insert(label.clone(), tree.clone());
            }
            Event::Checked { created, .. } => self.by_checks.extend(created.iter().cloned()),
            Event::Entered { phase, tree, strays, write, .. } => {
                for checked in self.checked.values_mut() {
                    checked.tree.get_or_insert_with(|| tree.clone());
                    checked.entered.insert(phase.clone());
                }
                let expected = |path: &String| Some((path.clone(), self.expected(path)?.clone()));
                self.excepted = strays.iter().filter_map(expected).collect();
                self.start.get_or_insert_with(|| tree.clone());
                self.at_freeze.get_or_insert_with(|| tree.clone());
                (self.base, self.write) = (Some(tree.clone()), write.clone());
            }
            Event::UserChanged { tree, paths, .. } | Event::StraysAccepted { tree, paths, .. } => {
                self.excepted.extend(paths.iter().map(|path| (path.clone(), tree.clone())));
            }
            Event::Left { phase, holds, tree } => {
                self.checked.insert(phase.clone(), Checked { tree: tree.clone(), ..Checked::default() });
                self.busy.clear();
                self.at_freeze.take_if(|_| holds.iter().any(Held::holds_runner));
            }
            Event::Paused { tree, held, .. } => {
                self.paused = Some((tree.clone(), held.clone()));
                if let Some(stretch) = self.stretches.last_mut() {
                    stretch.end = time;
                }
            }
            Event::Resumed { .. } => {
                // After a crash the last stretch has no end yet, and goes on.
                if self.paused.is_some() || self.stretches.is_empty() {
                    self.stretches.push(time..Timestamp::MAX);
                }
                self.paused = None;
            }
            _ => {}
        }
    }

    fn end_busy(&mut self, time: Timestamp) {
        self.busy.extend(self.busy_since.take().map(|since| (since, time)));
    }

    /// The tree in which `path` is as it should be.
    pub fn expected(&self, path: &str) -> Option<&TreeId> {
        self.excepted.get(path).or(self.base.as_ref())
    }

    /// Whether a tool call, a check or a command was running at that moment.
    pub fn was_busy(&self, time: Timestamp) -> bool {
        let open = self.busy_since.map(|since| (since, Timestamp::MAX));
        let within = |(from, to): (Timestamp, Timestamp)| from.duration_since(time) <= CLOCK_SLACK && time <= to;
        self.busy.iter().copied().chain(open).any(within)
    }
}
