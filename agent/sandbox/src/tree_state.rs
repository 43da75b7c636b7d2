//! What a sandbox and its siblings share, since they write the same tree: the journal, and the build output on loan.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hwcode_journal::{Purpose, Recorder};

use crate::loans::Loans;
use crate::locate::resolve;
use crate::{Layer, Place, Sandbox, SandboxError, git};

pub(crate) struct TreeState {
    journal: Mutex<Option<PathBuf>>,
    /// Files that were left as they are for want of room in the journal.
    past_limit: Mutex<Vec<PathBuf>>,
    loans: Mutex<Loans>,
    /// How many commands are running.
    running: AtomicUsize,
}

/// Counts a command as running.
pub(crate) struct Running<'a>(&'a AtomicUsize);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl TreeState {
    pub fn new(state: &Path, session_id: &str) -> Arc<TreeState> {
        let (journal, past_limit, running) = Default::default();
        Arc::new(TreeState { journal, past_limit, loans: Mutex::new(Loans::new(state, session_id)), running })
    }

    pub fn journal(&self) -> Option<PathBuf> {
        lock(&self.journal).clone()
    }

    pub fn note_past_limit(&self, paths: &[PathBuf]) {
        lock(&self.past_limit).extend_from_slice(paths);
    }

    pub fn start_command(&self) -> Running<'_> {
        self.running.fetch_add(1, Ordering::Relaxed);
        Running(&self.running)
    }

    pub fn loans(&self) -> MutexGuard<'_, Loans> {
        lock(&self.loans)
    }

    /// Puts `layer`'s build output in the tree, or with `None` nobody's. That may move many files.
    pub async fn lend(self: &Arc<Self>, layer: Option<Layer>) -> io::Result<()> {
        if self.loans().is_lent_to(layer) {
            return Ok(());
        }
        let state = Arc::clone(self);
        tokio::task::spawn_blocking(move || state.loans().lend(layer)).await.map_err(io::Error::other)?
    }
}

impl Sandbox {
    /// From now on what commands and file tools change is recorded in this folder.
    pub fn use_journal(&self, journal: PathBuf) {
        *lock(&self.tree.journal) = Some(journal);
    }

    pub fn journal(&self) -> Option<PathBuf> {
        self.tree.journal()
    }

    /// For a file tool, which is about to change the tree. What it replaces is small, so no limit applies.
    pub fn recorder(&self, place: &Place) -> io::Result<Recorder> {
        self.tree.loans().forget_checks()?;
        let journal = self.tree.journal().filter(|_| *place != Place::Temp);
        let with_temp_folder = || self.temp_dir().map(|temp| temp.with_file_name("journal"));
        Recorder::open(&journal.map_or_else(with_temp_folder, Ok)?, Purpose::Undo { limit: u64::MAX })
    }

    /// Takes the build output that is on loan out of the tree. A running command or job keeps its own, and the result
    /// then says which paths those are.
    pub async fn withdraw_output(&self) -> Result<Vec<PathBuf>, SandboxError> {
        self.ask_after_jobs().await;
        if self.has_jobs() || self.tree.running.load(Ordering::Relaxed) > 0 {
            return Ok(self.tree.loans().lent_paths());
        }
        self.tree.lend(None).await?;
        Ok(Vec::new())
    }

    /// Build output that could not be taken back since the last time, as someone else had changed it too.
    pub fn take_left_output(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.tree.loans().left)
    }

    /// Whether a command has been kept from destroying this file, or one in this folder, for want of room for a copy.
    pub fn is_past_limit(&self, real: &Path) -> bool {
        lock(&self.tree.past_limit).iter().any(|path| path.starts_with(real))
    }

    /// The file with the settings of the repository that `root` is in.
    pub fn git_settings(&self, root: &Path) -> Option<PathBuf> {
        git::common_folder(&resolve(root)).map(|common| common.join("config"))
    }
}
