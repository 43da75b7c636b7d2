//! Takes a chat back to before an earlier turn.
//!
//! The log holds the tree before and after each stretch of the agent's work. Undoing only those stretches leaves what
//! the person changed between them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hwcode_snapshot::{SnapshotError, TreeId};

use super::Agent;
use crate::{Fault, Log, Record, Rewound, State, off_thread, snapshot_store, standing, turns};

struct Stretch {
    root: PathBuf,
    before: TreeId,
    /// `None` if hwcode died before the work stopped.
    after: Option<TreeId>,
}

impl Agent {
    /// Logs the tree that the agent's work has left, if it may have changed.
    pub(crate) async fn settle(&mut self) -> Result<(), Fault> {
        if self.state.tree_is_saved && self.header().workflow.is_none() {
            // The work is done, so a failed snapshot costs only its rewind, which then says so.
            match self.snapshot().await {
                Ok(tree) => self.commit(Record::Settled { tree })?,
                Err(_) => self.state.tree_is_saved = false,
            }
        }
        Ok(())
    }

    pub(super) async fn rewind(&mut self, to: u64, files: bool) -> Result<(), Fault> {
        if self.header().workflow.is_some() {
            return Err(Fault::usage("a run cannot be rewound").hint("go back to an earlier phase instead"));
        }
        let (_, entries) = Log::read(self.log_path())?;
        if !turns(&entries)?.iter().any(|turn| turn.seq == to) {
            return Err(Fault::usage(format!("no turn starts at event {to} of this session")));
        }
        let (mut state, mut stretches) = (State::default(), Vec::<Stretch>::new());
        for entry in standing(&entries)? {
            let Some(record) = entry.decode()? else { continue };
            state.apply(&record);
            match (record, stretches.last_mut()) {
                _ if !files || entry.seq < to => {}
                (Record::Tree { tree }, _) => {
                    stretches.push(Stretch { root: state.root.clone(), before: tree, after: None })
                }
                (Record::Settled { tree }, Some(last)) => last.after = Some(tree),
                _ => {}
            }
        }
        let folder = self.setup.state_folder.clone();
        let failed =
            |error: SnapshotError| Fault::new("cannot restore the files").cause(&error).maybe_hint(error.hint());
        let rewound = off_thread(move || undo(&folder, to, &stretches).map_err(failed)).await?;
        self.record(&Record::Rewound(rewound))?;
        self.replay(&Log::read(self.log_path())?.1)?;
        self.follow_root().await;
        Ok(())
    }
}

fn undo(state_folder: &Path, to: u64, stretches: &[Stretch]) -> Result<Rewound, SnapshotError> {
    let (mut restored, mut kept) = (BTreeSet::new(), BTreeSet::new());
    for Stretch { root, before, after } in stretches.iter().rev() {
        if let Some(after) = after.as_ref().filter(|after| *after != before) {
            let undone = snapshot_store(state_folder, root).undo(before, after)?;
            restored.extend(undone.restored);
            kept.extend(undone.kept);
        }
    }
    let is_partial = stretches.iter().any(|stretch| stretch.after.is_none());
    Ok(Rewound {
        to,
        restored: restored.difference(&kept).cloned().collect(),
        kept: kept.into_iter().collect(),
        is_partial,
    })
}
