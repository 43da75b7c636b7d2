//! Sending the session its commands, and following its work to the next stop.

use std::time::Duration;

use hwcode_core::{Aside, Command, Entry, Event, Fault, Origin, Prompt, Question, Record, Stop};
use hwcode_engine::Status;
use hwcode_guard::Preset;
use hwcode_model::Progress;
use tokio::time::Instant;

use super::asking::Open;
use super::{App, commands};
use crate::input::{Draft, command};
use crate::look::{Ink, fill};
use crate::text::duration;
use crate::transcript::Block;

/// A preset that is only passed on the way to another must not reach the session.
const PRESET_PAUSE: Duration = Duration::from_millis(700);
/// Where the terminal does not say whether it is watched, a turn this long is worth a bell.
const LONG_TURN: Duration = Duration::from_secs(20);

pub(super) struct Work {
    pub since: Instant,
    pub is_stopping: bool,
    pub activity: &'static str,
    /// Why the model is being asked again.
    pub retry: Option<String>,
    /// What was typed, until the log holds it.
    unlogged: Option<String>,
}

impl App {
    pub(super) fn send(&self, command: Command) {
        self.live.iter().for_each(|live| live.session.send(command.clone()));
    }

    pub(super) fn start_work(&mut self, command: Command) {
        if let Some(live) = self.live.as_mut().filter(|live| live.session.is_released()) {
            match self.host.reopen(&live.log) {
                Ok(session) => live.session = session,
                Err(fault) => return self.show_fault(fault),
            }
        }
        self.send_preset();
        if !matches!(command, Command::Aside(_)) {
            (self.asking, self.can_continue) = (None, false);
        }
        self.send(command);
        let (since, activity) = (Instant::now(), self.words.working);
        self.work = Some(Work { since, activity, is_stopping: false, retry: None, unlogged: None });
        self.transcript.follow();
        self.refresh_run();
    }

    pub(super) async fn start_aside(&mut self, aside: Aside) -> Result<(), Fault> {
        self.ensure_session().await?;
        self.start_work(Command::Aside(aside));
        Ok(())
    }

    /// With `later`, a message waits for the end of the turn instead of steering it.
    pub(super) async fn send_draft(&mut self, later: bool) {
        let mut draft = self.composer.take();
        if draft.prompt.text.is_empty() {
            return;
        }
        self.history.add(draft.typed.trim_end());
        let named = draft.typed.split_whitespace().filter_map(|word| self.image_file(word.strip_prefix('@')?));
        for bytes in named.collect::<Vec<_>>() {
            draft.prompt.images.extend(self.image(&bytes));
        }
        let waits = command::parse(&draft.typed)
            .map_or(later || draft.typed.starts_with('!'), |(name, _)| commands::waits_for_rest(name));
        if waits && self.work.is_some() { self.queue.push_back(draft) } else { self.submit(draft).await }
    }

    /// What is refused goes back into the input box.
    async fn submit(&mut self, Draft { typed, prompt }: Draft) {
        // By what was typed, so that a folded paste can never be taken for a command.
        let sent =
            match (command::parse(&prompt.text).filter(|_| typed.starts_with('/')), prompt.text.strip_prefix('!')) {
                (Some((name, argument)), _) => self.command(name, argument, &typed).await,
                (_, Some(rest)) if typed.starts_with('!') => {
                    let command = rest.strip_prefix('!').unwrap_or(rest).trim().to_owned();
                    let aside = Aside::Shell { hidden: rest.starts_with('!'), command: command.clone() };
                    if command.is_empty() { Ok(()) } else { self.start_aside(aside).await }
                }
                _ => self.send_prompt(typed.clone(), prompt).await,
            };
        if let Err(fault) = sent {
            self.show_fault(fault);
            self.composer.restore([typed]);
            self.completion.dismiss(self.composer.word());
        }
    }

    pub(super) async fn send_prompt(&mut self, typed: String, prompt: Prompt) -> Result<(), Fault> {
        // At a gate there is nobody to read a message, so it becomes the comment of a revision, yet to be confirmed.
        if let Some(asking) =
            self.asking.as_mut().filter(|asking| matches!(asking.open, Open::Logged(Question::Gate { .. })))
        {
            asking.dialog.propose_text(&prompt.text);
            asking.is_hidden = false;
            asking.wait_for_pause();
            return Ok(());
        }
        let passes_question =
            self.asking.as_ref().is_none_or(|asking| asking.is_hidden && self.state.question().is_some());
        if let Some(live) = self.live.as_ref().filter(|_| self.work.is_some() || !passes_question) {
            live.session.steer(prompt);
            self.steering.push(typed);
            return Ok(());
        }
        self.profile.model.clone()?;
        self.ensure_session().await?;
        self.start_work(Command::Prompt(prompt));
        self.return_if_refused(typed);
        Ok(())
    }

    pub(super) fn return_if_refused(&mut self, typed: String) {
        if let Some(work) = &mut self.work {
            work.unlogged = Some(typed);
        }
    }

    pub(super) fn interrupt(&mut self) {
        self.take_back();
        self.send(Command::Interrupt);
        self.work.iter_mut().for_each(|work| work.is_stopping = true);
    }

    /// Returns to the input box whatever the model has not been given.
    pub(super) fn take_back(&mut self) {
        let unread = self.live.as_ref().map_or(0, |live| live.session.take_unread().len());
        let steering = std::mem::take(&mut self.steering);
        let unread = steering.iter().skip(steering.len().saturating_sub(unread)).cloned();
        let unsent: Vec<_> = unread.chain(self.queue.drain(..).map(|draft| draft.typed)).collect();
        if !unsent.is_empty() {
            self.composer.restore(unsent);
        }
    }

    pub(super) fn cycle_preset(&mut self) {
        let presets = &self.profile.presets;
        let index = presets.iter().position(|preset| *preset == self.profile.preset).unwrap_or(0);
        self.profile.preset = presets[(index + 1) % presets.len()];
        self.host.choose_preset(self.profile.preset);
        self.preset_at = Some(Instant::now() + PRESET_PAUSE);
        self.flash(match self.profile.preset {
            Preset::ReadOnly => self.words.preset_read_only,
            Preset::Ask => self.words.preset_ask,
            Preset::Auto => self.words.preset_auto,
            Preset::FullAuto => self.words.preset_full_auto,
        });
    }

    pub(super) fn send_preset(&mut self) {
        if self.preset_at.take().is_some() {
            self.send(Command::SetPreset(self.profile.preset));
        }
    }

    pub(super) async fn take_event(&mut self, event: Event) {
        let taken = match event {
            Event::Logged(entry) => self.take_entry(&entry),
            Event::Model(progress) => {
                if let Some(work) = &mut self.work {
                    work.retry = match &progress {
                        Progress::Retry { attempt, wait, cause } => {
                            Some(fill(self.words.retrying, &[attempt, &duration(wait.as_secs()), cause]))
                        }
                        _ => None,
                    };
                }
                self.feed.progress(&mut self.transcript, progress);
                Ok(())
            }
            Event::Output { source, text } => {
                self.feed.output(&mut self.transcript, &source, &text);
                Ok(())
            }
            Event::Private(form) => {
                self.ask_privately(form, Vec::new());
                Ok(())
            }
            Event::Rejected(fault) => Err(fault),
            Event::AsideDone(done) => self.end_aside(done).await,
            Event::Stopped(stop) => self.stop(stop).await,
        };
        taken.unwrap_or_else(|fault| self.show_fault(fault));
    }

    fn take_entry(&mut self, entry: &Entry) -> Result<(), Fault> {
        let Some(live) = &mut self.live else { return Ok(()) };
        self.steering.drain(..self.steering.len().saturating_sub(live.session.unread()));
        live.has_moved |= matches!(entry.kind.as_str(), "session.moved" | "session.rewound");
        live.run.iter_mut().try_for_each(|(run, _)| run.apply(entry))?;
        self.refresh_run();
        let record = entry.decode::<Record>()?;
        if let Some(work) = &mut self.work {
            work.retry = None;
            let is_answer = matches!(entry.kind.as_str(), "question.answered" | "run.revised" | "run.try_failed");
            work.unlogged.take_if(|_| is_answer || matches!(record, Some(Record::User { origin: Origin::Person, .. })));
            work.activity = match entry.kind.as_str() {
                "run.checks_started" => self.words.checking,
                "context.compacting" | "context.summarised" => self.words.compacting,
                _ => self.words.working,
            };
        }
        match record {
            Some(Record::Rewound(_)) => return self.show_log_again(),
            Some(record) => self.state.apply(&record),
            None => {}
        }
        self.feed.entry(&mut self.transcript, entry)
    }

    fn refresh_run(&mut self) {
        if let Some((run, view)) = self.live.as_mut().and_then(|live| live.run.as_mut()) {
            *view = run.view(self.work.is_some());
        }
    }

    async fn end_aside(&mut self, done: Result<(), Fault>) -> Result<(), Fault> {
        self.work = None;
        self.refresh_run();
        self.ask_what_is_open();
        self.can_continue &= self.state.is_mid_turn() || self.run_view().is_some();
        done.unwrap_or_else(|fault| self.show_fault(fault));
        self.go_on().await
    }

    async fn stop(&mut self, stop: Stop) -> Result<(), Fault> {
        let work = self.work.take();
        self.asking = None;
        self.feed.end_streams(&mut self.transcript);
        self.refresh_run();
        let is_long = work.as_ref().is_some_and(|work| work.since.elapsed() > LONG_TURN);
        let is_wait = matches!(stop, Stop::Waiting(_));
        if self.profile.screen.notify && self.has_focus.map_or(is_wait || is_long, |has_focus| !has_focus) {
            let text = if is_wait { self.words.notify_waiting } else { self.words.notify_done };
            self.signals_out.push_str(&self.environment.notification(text));
        }
        match stop {
            Stop::Answered(_) => {}
            Stop::Waiting(question) => self.ask(question),
            Stop::Ended => {
                self.take_back();
                // A warning names a command for another terminal, which needs the run's log.
                let has_warnings = self.run_view().is_some_and(|view| !view.warnings.is_empty());
                if let Some(live) = self.live.as_mut().filter(|_| has_warnings) {
                    live.session.release().await;
                }
                self.show_ending();
            }
            Stop::Interrupted => {
                self.take_back();
                self.can_continue = true;
            }
            Stop::Failed(fault) => {
                self.take_back();
                self.show_fault(fault);
                self.ask_what_is_open();
                let is_unfinished =
                    self.run_view().map_or(self.state.is_mid_turn(), |view| view.status == Status::Interrupted);
                self.can_continue = self.asking.is_none() && is_unfinished;
            }
        }
        if let Some(typed) = work.and_then(|work| work.unlogged) {
            self.composer.restore([typed]);
        }
        self.go_on().await
    }

    /// With the session at rest: follows it to its directory, and sends what has been waiting.
    async fn go_on(&mut self) -> Result<(), Fault> {
        if self.live.as_mut().is_some_and(|live| std::mem::take(&mut live.has_moved))
            || self.state.cwd != self.profile.cwd
        {
            self.reload(false).await;
        }
        self.look_around();
        self.reopen_if_stale().await?;
        if self.asking.is_some() {
            return Ok(());
        }
        // Steering that came after the model's last step.
        let unread = self.live.as_ref().map(|live| live.session.take_unread()).unwrap_or_default();
        for (typed, prompt) in std::mem::take(&mut self.steering).into_iter().zip(unread) {
            self.submit(Draft { typed, prompt }).await;
        }
        while self.work.is_none()
            && let Some(draft) = self.queue.pop_front()
        {
            self.submit(draft).await;
        }
        Ok(())
    }

    pub(super) fn show_ending(&mut self) {
        let (Some(view), words) = (self.run_view().cloned(), self.words) else { return };
        view.warnings.iter().for_each(|warning| self.note(Ink::Warning, warning));
        match view.status {
            Status::Done => {
                self.note(
                    Ink::Success,
                    &fill(words.run_done, &[&view.workflow, &duration(view.seconds), &view.changed.len()]),
                );
            }
            Status::Failed => {
                self.transcript.push(Block::Notice(Ink::Error, view.report.unwrap_or_default()));
                self.note(Ink::Warning, words.run_failed);
            }
            _ => self.note(Ink::Muted, words.run_cancelled),
        }
    }
}
