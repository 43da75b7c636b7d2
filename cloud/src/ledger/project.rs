//! One ledger for a project: what all its runs made and removed, in the order in which that happened.
//!
//! It is a fold over the runs' logs and has no file of its own, so it cannot disagree with them.

use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Header, Log};
use jiff::Timestamp;

use super::{Ledger, Resource};

/// The resources that came and went with one line of a log.
#[derive(Debug, Clone)]
pub(super) struct Movement {
    pub time: Timestamp,
    pub created: Vec<Resource>,
    pub removed: Vec<Resource>,
}

impl Ledger {
    /// A run's ledger, with what the project's other runs have done.
    pub fn read(log: &Path) -> Result<Self, Fault> {
        let mut ledger = Self::read_alone(log)?;
        ledger.merge(&other_runs(log));
        Ok(ledger)
    }

    /// The run's log and no other.
    pub fn read_alone(log: &Path) -> Result<Self, Fault> {
        let (header, entries) = Log::read(log)?;
        Self::fold(&header.id, &entries)
    }

    /// The other runs of whose resources this one removed some. Without its log they would seem to be active again.
    pub fn runs_it_cleaned(&self) -> impl Iterator<Item = &str> {
        let removed = self.movements.iter().flat_map(|movement| &movement.removed);
        removed.map(|resource| resource.run.as_str()).filter(|run| *run != self.run)
    }

    /// Works out what is active anew. `runs` may include this one.
    pub fn merge(&mut self, runs: &[Self]) {
        let others = runs.iter().filter(|other| other.run != self.run);
        let mut movements: Vec<Movement> = others.chain([&*self]).flat_map(|run| &run.movements).cloned().collect();
        movements.sort_by_key(|movement| movement.time);
        self.resources.clear();
        self.others.clear();
        self.parts.clear();
        movements.iter().for_each(|movement| self.track(movement));
        self.earlier = runs
            .iter()
            .filter(|other| other.run < self.run)
            .max_by_key(|other| &other.run)
            .and_then(|it| it.connections.last().cloned());
        self.is_merged = true;
    }

    pub(super) fn track(&mut self, movement: &Movement) {
        let is_gone = |it: &Resource| movement.removed.iter().any(|gone| it.is_same(gone) || it.is_part_of(gone));
        for list in [&mut self.resources, &mut self.others, &mut self.parts] {
            list.retain(|resource| !is_gone(resource));
        }
        for resource in &movement.created {
            // Someone deleted it unseen, and now it has been made again.
            for list in [&mut self.resources, &mut self.others, &mut self.parts] {
                list.retain(|known| !(known.is_same(resource) && resource.is_made()));
            }
            if self.all().any(|known| known.is_same(resource)) {
                continue;
            }
            let goes_along = self.all().any(|it| resource.is_part_of(it) && it.run == resource.run && it.is_made());
            let list = match (goes_along, resource.run == self.run) {
                (true, _) => &mut self.parts,
                (false, true) => &mut self.resources,
                (false, false) => &mut self.others,
            };
            list.push(resource.clone());
        }
    }
}

/// The project's other runs that used the cloud. A log that cannot be read owns nothing, so more is asked.
pub(crate) fn other_runs(log: &Path) -> Vec<Ledger> {
    let folder = log.parent().and_then(|folder| folder.read_dir().ok());
    let paths = folder.into_iter().flatten().flatten().map(|entry| entry.path());
    let is_run = |path: &PathBuf| {
        path.extension() == log.extension() && Header::read(path).is_ok_and(|header| header.workflow.is_some())
    };
    let ledgers = paths.filter(|path| path != log).filter(is_run).filter_map(|path| Ledger::read_alone(&path).ok());
    ledgers.filter(|ledger| !ledger.is_unused()).collect()
}
