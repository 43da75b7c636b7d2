//! Keeps what the agent's work can be undone from, and takes a chat back to before an earlier turn.

use hwcode_journal::{Purpose, Recorder};
use hwcode_sandbox::Backend;
use hwcode_snapshot::TreeId;

use super::{Agent, left_out};
use crate::undo::{Selection, take_back};
use crate::{Fault, Journals, Log, Record, Rewound, Undone, excerpt, off_thread, turns};

impl Agent {
    pub(super) fn journals(&self) -> Journals {
        Journals::of(&self.setup.state_folder, &self.header().id)
    }

    /// What changes after this line of the log is recorded apart from what came before.
    pub(super) fn start_journal(&self, line: u64) {
        self.setup.sandbox.use_journal(self.journals().after_line(line));
    }

    /// Saves the user's work before a turn first has the chance to change it.
    pub(super) async fn save_tree(&mut self) -> Result<(), Fault> {
        let tree = self.snapshot().await?;
        self.commit(Record::Tree { tree: tree.clone(), has_journal: true })?;
        if cfg!(target_os = "macos") && self.setup.sandbox.backend().is_ok_and(|it| it == Backend::Seatbelt) {
            self.keep_left_out(tree).await?;
        }
        Ok(())
    }

    async fn keep_left_out(&mut self, tree: TreeId) -> Result<(), Fault> {
        let Some(journal) = self.setup.sandbox.journal() else { return Ok(()) };
        let purpose = Purpose::Undo { limit: self.setup.sandbox.settings().journal_limit() };
        let (store, root) = (self.store.clone(), self.state.root.clone());
        let keep = move || {
            let failed = |error| Fault::io("keep the ignored files in", &journal, &error);
            let mut recorder = Recorder::open(&journal, purpose).map_err(failed)?;
            left_out::keep(&mut recorder, &store, &tree, &root).map(|unkept| (recorder, unkept)).map_err(failed)
        };
        let (recorder, unkept) = off_thread(keep).await?;
        self.left_out.push(recorder);
        let Some(first) = unkept.first() else { return Ok(()) };
        let (count, first) = (unkept.len(), first.display().to_string());
        let text = format!(
            "The journal has no copy of {count} files, such as {}: undo cannot bring them back.",
            excerpt(&first, 80)
        );
        self.commit(Record::Warning { text })
    }

    /// Takes back build output that is on loan, and logs the tree that the agent's work has left.
    pub(crate) async fn settle(&mut self) -> Result<(), Fault> {
        // The work is done, so a failure here costs only its undo, which then says so.
        self.left_out.drain(..).for_each(|mut recorder| drop(recorder.note_results()));
        if self.state.tree_is_saved && self.header().workflow.is_none() {
            match self.snapshot().await {
                Ok(tree) => self.commit(Record::Settled { tree })?,
                Err(_) => self.state.tree_is_saved = false,
            }
        }
        self.withdraw_output().await?;
        let left = self.setup.sandbox.take_left_output();
        let Some(first) = left.first() else { return Ok(()) };
        let others = if left.len() > 1 { format!(" and {} more files", left.len() - 1) } else { String::new() };
        let text =
            format!("What commands wrote to {}{others} stays, since someone else changed it too.", first.display());
        self.commit(Record::Warning { text })
    }

    pub(super) async fn rewind(&mut self, to: u64, files: bool) -> Result<(), Fault> {
        if self.header().workflow.is_some() {
            return Err(Fault::usage("a run cannot be rewound").hint("go back to an earlier phase instead"));
        }
        let (_, entries) = Log::read(self.log_path())?;
        if !turns(&entries)?.iter().any(|turn| turn.seq == to) {
            return Err(Fault::usage(format!("no turn starts at event {to} of this session")));
        }
        let (folder, session) = (self.setup.state_folder.clone(), self.header().id.clone());
        let Undone { restored, kept, is_partial } = match files {
            true => off_thread(move || take_back(&folder, &session, &entries, &Selection::From(to))).await?,
            false => Undone::default(),
        };
        let kept = kept.into_iter().map(|left| left.path).collect();
        let entry = self.record(&Record::Rewound(Rewound { to, restored, kept, is_partial }))?;
        self.start_journal(entry.seq);
        self.replay(&Log::read(self.log_path())?.1)?;
        self.follow_root().await;
        Ok(())
    }
}
