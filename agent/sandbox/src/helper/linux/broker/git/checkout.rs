//! Makes a checkout whole or none.
//!
//! When Git cannot write one file it goes on with the others, and moves HEAD. The next commit would then undo the other
//! branch's change to that file. Git holds `index.lock` all the while, so what that process changes meanwhile is
//! recorded. If it is refused anything, its changes are taken back and the new index is refused, which makes it stop.

use std::io;
use std::path::{Path, PathBuf};

use hwcode_journal::{Purpose, Recorder, undo};

use crate::helper::linux::broker::call::Call;
use crate::helper::linux::broker::files::Files;
use crate::helper::linux::broker::judge::Zone;

const ROLLED_BACK: &str = "Git could not write every file that it needed to, so what it had written was put back, and \
    HEAD has not moved. If it must happen, the user can do it in their own shell, or after `!` on the screen.";

pub(super) struct Checkout {
    thread: u32,
    lock: PathBuf,
    journal: PathBuf,
    /// Opened on first use, as most holders of the lock change no file.
    recorder: Option<Recorder>,
    is_spoilt: bool,
}

impl Files {
    pub(super) fn start_checkout(&mut self, call: &Call, real: &Path) {
        if self.known_git_folder(real).is_some_and(|folder| real == folder.join("index.lock")) {
            self.end_checkout(real);
            let journal = self.setup.scratch.join(format!("checkout-{}", call.thread()));
            let checkout =
                Checkout { thread: call.thread(), lock: real.into(), journal, recorder: None, is_spoilt: false };
            self.git.checkouts.push(checkout);
        }
    }

    fn checkout_of(&mut self, call: &Call, real: &Path) -> Option<&mut Checkout> {
        let index = self.git.checkouts.iter().position(|checkout| checkout.thread == call.thread())?;
        self.git_top(real).is_none().then(|| &mut self.git.checkouts[index])
    }

    pub(in super::super) fn checkout_recorder(
        &mut self,
        call: &Call,
        real: &Path,
    ) -> io::Result<Option<&mut Recorder>> {
        let Some(checkout) = self.checkout_of(call, real) else { return Ok(None) };
        if checkout.recorder.is_none() {
            hwcode_disk::remove(&checkout.journal)?;
            checkout.recorder = Some(Recorder::open(&checkout.journal, Purpose::Rollback)?);
        }
        Ok(checkout.recorder.as_mut())
    }

    /// The caller has been refused a change to `real`.
    pub(in super::super) fn spoil_checkout(&mut self, call: &Call, real: &Path) {
        if let Some(checkout) = self.checkout_of(call, real) {
            checkout.is_spoilt = true;
        }
    }

    /// Before `lock` becomes the index. Git then removes it, which ends the checkout.
    pub(in super::super) fn check_checkout(&self, lock: &Path) -> io::Result<()> {
        let is_spoilt = self.git.checkouts.iter().any(|checkout| checkout.lock == lock && checkout.is_spoilt);
        if is_spoilt { Err(rustix::io::Errno::ACCESS.into()) } else { Ok(()) }
    }

    /// Once `lock` is gone.
    pub(in super::super) fn end_checkout(&mut self, lock: &Path) {
        let Some(index) = self.git.checkouts.iter().position(|checkout| checkout.lock == lock) else { return };
        let Checkout { journal, recorder, is_spoilt, .. } = self.git.checkouts.remove(index);
        let outcome = match recorder.filter(|_| is_spoilt) {
            Some(recorder) => self.roll_back(&journal, recorder),
            None => Ok(()),
        };
        match outcome {
            Ok(()) if is_spoilt => self.note(ROLLED_BACK.into()),
            Ok(()) => {}
            Err(error) => self.note(format!("Git changed only some files, and they could not be put back: {error}.")),
        }
        // What stays is removed before its next use.
        let _ = hwcode_disk::remove(&journal);
    }

    fn roll_back(&mut self, journal: &Path, mut recorder: Recorder) -> io::Result<()> {
        recorder.note_results()?;
        let mut discarded = Recorder::open(&journal.join("discarded"), Purpose::Rollback)?;
        let recorder = self.records.of(Zone::Journal, &self.judge.rules)?.unwrap_or(&mut discarded);
        let undone = undo(&[journal.into()], Purpose::Rollback, recorder)?;
        undone
            .kept
            .into_iter()
            .next()
            .map_or(Ok(()), |(path, why)| Err(io::Error::other(format!("{}: {why}", path.display()))))
    }
}
