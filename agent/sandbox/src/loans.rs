//! Build output that commands write outside their scope, or that a check must not trust.
//!
//! It is written at its real path, so every tool finds it, but only on loan: the broker records it in a journal, which
//! is undone before another layer's commands run and whenever the agent stops. Undoing that in turn brings it back for
//! the layer's next command. So the model and the checks never see each other's output, and the user keeps their own.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use hwcode_journal::{Kept, Purpose, Recorder, Undone, created_paths, has_changes, undo};

use crate::{Layer, folder};

/// Beside the journals. The broker locks it while it changes build output.
pub(crate) const TURN: &str = "turn";
const LOANS: &str = "layers/loans";
const LAYERS: [Layer; 3] = [Layer::Agent, Layer::Checks, Layer::Fresh];

pub(crate) struct Loans {
    /// Holds a folder for each session.
    all: PathBuf,
    session: String,
    /// The session's folder, locked for as long as this process uses it.
    claim: Option<(PathBuf, File)>,
    /// The layer whose output is in the tree.
    borrower: Option<Layer>,
    has_recovered: bool,
    /// Output that stays in the tree, since someone else has changed it too.
    pub left: Vec<PathBuf>,
}

impl Loans {
    pub fn new(state: &Path, session_id: &str) -> Loans {
        let session = folder::name_for(session_id.as_bytes());
        Loans { all: state.join(LOANS), session, claim: None, borrower: None, has_recovered: false, left: Vec::new() }
    }

    pub fn is_lent_to(&self, layer: Option<Layer>) -> bool {
        self.has_recovered && self.borrower == layer
    }

    /// Puts the layer's output in place of any other's, also of a session that was killed. `None` leaves nobody's.
    pub fn lend(&mut self, layer: Option<Layer>) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_recovered, true) {
            self.recover();
        }
        if self.borrower == layer {
            return Ok(());
        }
        if let Some((earlier, (session, _))) = self.borrower.zip(self.claim.as_ref()) {
            self.left.extend(park(session, earlier)?);
        }
        self.borrower = None;
        if let Some(layer) = layer {
            let session = self.claim()?;
            self.borrower = Some(layer);
            bring_back(&session, layer)?;
        }
        Ok(())
    }

    /// Where the broker records the output of the layer whose turn it is.
    pub fn journal(&self) -> Option<PathBuf> {
        self.borrower.zip(self.claim.as_ref()).map(|(layer, (session, _))| session.join(layer.name()))
    }

    /// What checks built is out of date once the model has worked again.
    pub fn forget_checks(&mut self) -> io::Result<()> {
        if self.borrower == Some(Layer::Checks) {
            self.lend(None)?;
        }
        let session = self.claim.as_ref().map_or_else(|| self.all.join(&self.session), |(session, _)| session.clone());
        folder::remove(&parked(&session, Layer::Checks))
    }

    /// What is in the tree only on loan.
    pub fn lent_paths(&self) -> Vec<PathBuf> {
        let created = self.journal().and_then(|journal| created_paths(&journal).ok()).unwrap_or_default();
        let is_outermost = |path: &&PathBuf| path.parent().is_none_or(|parent| !created.contains(parent));
        created.iter().filter(is_outermost).cloned().collect()
    }

    fn claim(&mut self) -> io::Result<PathBuf> {
        let mut name = self.session.clone();
        while self.claim.is_none() {
            let session = self.all.join(&name);
            hwcode_disk::open_private(&session.join(TURN))?;
            let lock = File::open(&session)?;
            match lock.try_lock() {
                Err(std::fs::TryLockError::WouldBlock) => name.push('+'),
                locked => self.claim = Some(locked.map(|()| (session, lock))?),
            }
        }
        Ok(self.claim.as_ref().map(|(session, _)| session.clone()).unwrap_or_default())
    }

    fn recover(&self) {
        for session in folder::entries(&self.all).map(|entry| entry.path()) {
            let on_loan: Vec<Layer> = LAYERS.into_iter().filter(|layer| session.join(layer.name()).exists()).collect();
            if let Some(Ok(lock)) = (!on_loan.is_empty()).then(|| File::open(&session))
                && lock.try_lock().is_ok()
            {
                // Its project may be gone, which must not stop this session.
                on_loan.into_iter().for_each(|layer| drop(park(&session, layer)));
            }
        }
        hwcode_journal::remove_expired(&self.all);
    }
}

fn parked(session: &Path, layer: Layer) -> PathBuf {
    session.join(format!("{}-parked", layer.name()))
}

/// Gives the paths that stay.
fn park(session: &Path, layer: Layer) -> io::Result<Vec<PathBuf>> {
    let (journal, parked) = (session.join(layer.name()), parked(session, layer));
    let _turn = hwcode_disk::lock_file(&session.join(TURN))?;
    folder::remove(&parked)?;
    let mut left = Vec::new();
    if has_changes(&journal)? {
        let kept = reverse(&journal, &parked)?.kept;
        if let Some((path, why)) = kept.iter().find(|(_, why)| matches!(why, Kept::Failed(_))) {
            return Err(io::Error::other(format!(
                "the build output {} stays in the project, as {why}",
                path.display()
            )));
        }
        left.extend(kept.into_keys().filter(|path| path.exists()));
    }
    if layer == Layer::Fresh {
        folder::remove(&parked)?;
    }
    folder::remove(&journal).map(|()| left)
}

fn bring_back(session: &Path, layer: Layer) -> io::Result<()> {
    let (journal, parked) = (session.join(layer.name()), parked(session, layer));
    // If the user has built meanwhile, a mix of the two could mislead a build tool.
    if parked.exists() && !reverse(&parked, &journal)?.kept.is_empty() {
        park(session, layer)?;
    }
    folder::remove(&parked)?;
    folder::create_private(&journal)
}

fn reverse(journal: &Path, into: &Path) -> io::Result<Undone> {
    undo(&[journal.into()], Purpose::Rollback, &mut Recorder::open(into, Purpose::Rollback)?)
}
