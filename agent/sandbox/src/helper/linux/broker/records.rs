//! The journals that the broker writes: the one for undo, and the one of build output that is on loan.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hwcode_journal::{Purpose, Recorder};

use super::judge::Zone;
use crate::loans::TURN;
use crate::wire::WriteRules;

#[derive(Default)]
pub(super) struct Records {
    journal: Option<(PathBuf, Recorder)>,
    /// Of earlier turns, with files that a background job still writes.
    earlier: Vec<Recorder>,
    loans: Option<Recorder>,
    /// Held for the length of a call that changes build output, so that hwcode does not take it back meanwhile.
    turn: Option<File>,
}

impl Records {
    /// `None` for a zone that has no journal. Each is opened on first use, as most commands change nothing.
    pub fn of(&mut self, zone: Zone, rules: &WriteRules) -> io::Result<Option<&mut Recorder>> {
        match (zone, &rules.journal, &rules.loans) {
            (Zone::Journal, Some(journal), _) => self.journal(journal, rules.journal_limit).map(Some),
            (Zone::Loan, _, Some(loans)) => self.loans(loans).map(Some),
            _ => Ok(None),
        }
    }

    fn journal(&mut self, folder: &Path, limit: u64) -> io::Result<&mut Recorder> {
        let open = match self.journal.take() {
            Some((known, recorder)) if known == folder && recorder.exists() => recorder,
            earlier => {
                self.earlier.extend(earlier.map(|(_, recorder)| recorder).filter(Recorder::has_unfinished));
                Recorder::open(folder, Purpose::Undo { limit })?
            }
        };
        Ok(&mut self.journal.insert((folder.into(), open)).1)
    }

    fn loans(&mut self, folder: &Path) -> io::Result<&mut Recorder> {
        if self.turn.is_none() {
            let turn = File::open(folder.with_file_name(TURN))?;
            turn.lock_shared()?;
            self.turn = Some(turn);
        }
        let open = match self.loans.take().filter(Recorder::exists) {
            Some(recorder) => recorder,
            None if folder.is_dir() => Recorder::open(folder, Purpose::Rollback)?,
            None => return Err(io::Error::other("background jobs may not write build output while a check runs")),
        };
        Ok(self.loans.insert(open))
    }

    pub fn end_call(&mut self) {
        self.turn = None;
    }

    pub fn has_unfinished(&self) -> bool {
        self.journal
            .iter()
            .map(|(_, recorder)| recorder)
            .chain(&self.earlier)
            .chain(&self.loans)
            .any(Recorder::has_unfinished)
    }

    pub fn note_results(&mut self) -> io::Result<()> {
        self.loans.take_if(|recorder| !recorder.exists());
        self.earlier.retain(Recorder::has_unfinished);
        let mut open =
            self.journal.iter_mut().map(|(_, recorder)| recorder).chain(&mut self.earlier).chain(&mut self.loans);
        open.try_for_each(Recorder::note_results)
    }
}
