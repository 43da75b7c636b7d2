//! Opening and changing sessions. None exists until the first prompt, so a look at the screen leaves nothing behind.

use std::path::{Path, PathBuf};

use hwcode_core::{Entry, Event, Fault, Log, Provenance, Session, State, Stop, Turn, standing, turns};
use hwcode_engine::{Action, Run, RunView, Status, unfinished_run};

use super::App;
use crate::Opened;
use crate::dialog::pickers;
use crate::dialog::runs::{self, Request};
use crate::input::{Composer, command};
use crate::look::{Ink, fill};
use crate::transcript::{Feed, Transcript};

const LISTED_SESSIONS: usize = 200;

pub(super) struct Live {
    pub session: Session,
    pub id: String,
    pub log: PathBuf,
    pub run: Option<(Run, RunView)>,
    /// The settings have changed in a way that only opening it again can follow.
    pub is_stale: bool,
    /// Its root may have changed since the settings were read.
    pub has_moved: bool,
}

impl App {
    pub(super) fn run_view(&self) -> Option<&RunView> {
        self.live.as_ref()?.run.as_ref().map(|(_, view)| view)
    }

    pub(super) fn has_ended_run(&self) -> bool {
        self.run_view().is_some_and(|view| matches!(view.status, Status::Done | Status::Failed | Status::Cancelled))
    }

    fn log(&self) -> Option<PathBuf> {
        self.live.as_ref().map(|live| live.log.clone())
    }

    async fn close(&mut self) {
        let queue = std::mem::take(&mut self.queue);
        self.take_back();
        self.queue = queue;
        if let Some(live) = self.live.take() {
            live.session.close().await;
        }
        (self.state, self.work, self.asking, self.can_continue) = Default::default();
        self.feed = Feed::default();
    }

    /// Makes `opened` the present session. Its entries are added to the transcript.
    async fn adopt(&mut self, Opened { session, log, entries }: Opened) -> Result<(), Fault> {
        self.close().await;
        let header = hwcode_core::Header::read(&log)?;
        let run = header.workflow.map(|_| Run::fold(&entries)).transpose()?.map(|run| (run.clone(), run.view(false)));
        self.live = Some(Live { session, id: header.id, log, run, is_stale: false, has_moved: false });
        if std::mem::take(&mut self.shows_welcome) {
            tokio::task::spawn_blocking(crate::text::warm_up);
        }
        self.show_entries(&entries)
    }

    fn show_entries(&mut self, entries: &[Entry]) -> Result<(), Fault> {
        self.state = State::fold(entries)?;
        standing(entries)?.into_iter().try_for_each(|entry| self.feed.entry(&mut self.transcript, entry))
    }

    fn clear_transcript(&mut self) {
        (self.transcript, self.feed) = (Transcript::new(self.words), Feed::default());
    }

    /// After a rewind, which takes lines back.
    pub(super) fn show_log_again(&mut self) -> Result<(), Fault> {
        let Some(log) = self.log() else { return Ok(()) };
        self.clear_transcript();
        self.show_entries(&Log::read(&log)?.1)
    }

    /// Makes sure of a session that can take a message. After a run, a chat carries its conversation on.
    pub(super) async fn ensure_session(&mut self) -> Result<(), Fault> {
        if self.live.is_none() || self.has_ended_run() {
            let opened = self.host.start_chat(self.log().as_deref())?;
            self.adopt(opened).await?;
        }
        Ok(())
    }

    pub(super) async fn start_afresh(&mut self) -> Result<(), Fault> {
        self.host.start_afresh()?;
        let leaves_run = self.run_view().is_some() && !self.has_ended_run();
        self.close().await;
        self.clear_transcript();
        self.shows_welcome = true;
        if leaves_run {
            self.note(Ink::Warning, self.words.run_left);
        }
        self.take_profile();
        Ok(())
    }

    pub(super) async fn resume(&mut self, log: &Path) -> Result<(), Fault> {
        if self.log().as_deref() != Some(log) {
            let opened = self.host.resume(log)?;
            self.clear_transcript();
            self.adopt(opened).await?;
            self.take_profile();
        }
        self.ask_what_is_open();
        match self.run_view().map(|view| view.status) {
            Some(Status::Done | Status::Failed | Status::Cancelled) => self.show_ending(),
            // At a gate, this finds what was edited while hwcode was closed.
            Some(Status::Waiting) if self.gate_dialog(false).is_some() => {
                self.start_work(hwcode_core::Command::Continue)
            }
            Some(status) => self.can_continue = status == Status::Interrupted,
            None => self.can_continue = self.asking.is_none() && self.state.is_mid_turn(),
        }
        Ok(())
    }

    /// Opens the same session under the settings as they now are. What is on the screen stays.
    pub(super) async fn reopen_if_stale(&mut self) -> Result<(), Fault> {
        let Some(Live { session, log, id, run, .. }) = self.live.take_if(|live| live.is_stale && self.work.is_none())
        else {
            return Ok(());
        };
        let unread = session.take_unread();
        session.close().await;
        let session = self.host.reopen(&log)?;
        unread.into_iter().for_each(|prompt| session.steer(prompt));
        self.live = Some(Live { session, id, log, run, is_stale: false, has_moved: false });
        Ok(())
    }

    pub(super) async fn fork(&mut self) -> Result<(), Fault> {
        let Some(Live { log, id, .. }) = &self.live else { return Err(Fault::usage(self.words.nothing_yet)) };
        let (copy, note) = (self.host.catalog().fork(log)?, fill(self.words.forked, &[id]));
        self.resume(&copy).await?;
        self.note(Ink::Success, &note);
        Ok(())
    }

    pub(super) fn pick_session(&mut self) {
        let mut sessions = self.host.catalog().summaries(LISTED_SESSIONS, 1);
        sessions.retain(|session| Some(&session.log) != self.live.as_ref().map(|live| &live.log));
        if sessions.is_empty() {
            return self.flash(self.words.no_sessions);
        }
        self.overlay = Some(pickers::sessions(sessions, self.words));
    }

    pub(super) fn pick_turn(&mut self) {
        let turns = self.log().map_or(Ok(Vec::new()), |log| turns_as_typed(&Log::read(&log)?.1, &mut self.composer));
        match turns {
            _ if self.run_view().is_some() => self.flash(self.words.no_rewind_in_run),
            Ok(turns) if turns.is_empty() => self.flash(self.words.nothing_yet),
            Ok(turns) => self.overlay = Some(pickers::turns(turns, self.words)),
            Err(fault) => self.show_fault(fault),
        }
    }

    pub(super) fn unfinished_run(&self) -> Result<Option<PathBuf>, Fault> {
        unfinished_run(&self.profile.state_folder, &self.cwd())
    }

    pub(super) fn propose_run(&mut self, request: Request) -> Result<(), Fault> {
        if request.workflow.needs_model() {
            self.profile.model.clone()?;
        }
        self.overlay = Some(match self.unfinished_run()? {
            Some(log) => runs::unfinished(&Run::fold(&Log::read(&log)?.1)?.view(false), log, request, self.words),
            None => runs::start(request, &self.environment.abbreviate(&self.cwd()), self.words),
        });
        Ok(())
    }

    pub(super) async fn start_run(&mut self, request: Request) -> Result<(), Fault> {
        let command = request.command();
        let opened = self.host.start_run(request.workflow, request.text, request.inputs, self.log().as_deref());
        let opened = opened.inspect_err(|_| self.composer.restore([command]))?;
        self.adopt(opened).await?;
        self.start_work(hwcode_core::Command::Continue);
        Ok(())
    }

    /// Ends a run that is in the way of a new one, and leaves the conversation as it is.
    pub(super) async fn cancel_run(&mut self, log: &Path) -> Result<(), Fault> {
        if self.log().as_deref() == Some(log) {
            self.close().await;
        }
        let mut session = self.host.reopen(log)?;
        session.send(Action::Cancel.into());
        let stop = loop {
            if let Event::Stopped(stop) = session.next().await {
                break stop;
            }
        };
        session.close().await;
        if let Stop::Failed(fault) = stop {
            return Err(fault);
        }
        self.note(Ink::Muted, self.words.run_cancelled);
        Ok(())
    }
}

/// A skill comes back as its command, so that neither its text nor a paste is sent again as the person's own words.
fn turns_as_typed(entries: &[Entry], composer: &mut Composer) -> Result<Vec<Turn>, Fault> {
    let as_typed = |turn: Turn| {
        let before = entries[..entries.partition_point(|entry| entry.seq < turn.seq)].last();
        if let Some(Provenance::Typed { text }) = before.and_then(|entry| entry.decode().ok()?) {
            composer.note_pasted(&turn.prompt, &text);
        }
        Turn { prompt: before.and_then(command::logged_in).unwrap_or(turn.prompt), ..turn }
    };
    Ok(turns(entries)?.into_iter().map(as_typed).collect())
}
