//! The session's open question, and who has the keyboard while it shows.
//!
//! A question arrives whenever the agent gets there, perhaps in the middle of a word. So it takes keys only after the
//! typing has paused with the question in view, and never while a message is half written unless the person says so.

use std::time::Duration;

use hwcode_core::{PrivateForm, Question};
use hwcode_model::SecretString;
use tokio::time::Instant;

use super::App;
use crate::dialog::{Dialog, gate, questions};
use crate::terminal::Key;

const PAUSE: Duration = Duration::from_millis(500);

pub(super) enum Open {
    Logged(Question),
    /// With the values that have been given so far.
    Private(PrivateForm, Vec<SecretString>),
}

pub(super) struct Asking {
    pub open: Open,
    pub dialog: Dialog,
    /// Put aside with Escape. It is still open.
    pub is_hidden: bool,
    /// The person has turned to it, though the input box holds text.
    pub is_chosen: bool,
    /// Digits that moved the selection, and go to the input box if a letter shows that they began a message.
    pub digits: String,
    digits_at: Instant,
    ready_at: Option<Instant>,
}

impl Asking {
    pub fn at_once(open: Open, dialog: Dialog, is_chosen: bool) -> Self {
        Self {
            open,
            dialog,
            is_hidden: false,
            is_chosen,
            digits: String::new(),
            digits_at: Instant::now(),
            ready_at: None,
        }
    }

    pub fn keep_digits(&mut self, digits: String) {
        (self.digits, self.digits_at) = (digits, Instant::now());
    }

    /// A digit, a pause and a word are a choice and its comment, not one message.
    pub fn digits_lead_to(&self, key: Key) -> bool {
        matches!(key, Key::Char(typed) if !typed.is_alphabetic() || self.digits_at.elapsed() < PAUSE)
    }

    pub fn ready_at(&self) -> Option<Instant> {
        self.ready_at
    }

    pub fn wait_for_pause(&mut self) {
        self.ready_at = Some(Instant::now() + PAUSE);
    }

    pub fn tick(&mut self, now: Instant) {
        self.ready_at.take_if(|at| *at <= now);
    }

    pub fn has_keys(&self, has_draft: bool) -> bool {
        !self.is_hidden && self.ready_at.is_none() && (self.is_chosen || !has_draft)
    }
}

impl App {
    pub(super) fn ask(&mut self, question: Question) {
        let dialog = self.gate_dialog(false).unwrap_or_else(|| questions::dialog(&question, self.words));
        let ready_at = Some(Instant::now() + PAUSE);
        self.asking = Some(Asking { ready_at, ..Asking::at_once(Open::Logged(question), dialog, false) });
    }

    /// A logged question stays open. A private one is declined.
    pub(super) fn put_question_aside(&mut self) {
        self.asking.take_if(|asking| matches!(asking.open, Open::Private(..)));
        self.asking.iter_mut().for_each(|asking| asking.is_hidden = true);
    }

    pub(super) fn gate_dialog(&self, whole: bool) -> Option<Dialog> {
        let view = self.run_view()?;
        Some(gate::dialog(view, view.question.as_ref()?.gate.as_ref()?, whole, self.words))
    }

    /// Asks again what the log says is open, as after a resume or an answer that was refused.
    pub(super) fn ask_what_is_open(&mut self) {
        let open = match self.run_view() {
            Some(view) => view.question.as_ref().map(|open| open.question.clone()),
            None => self.state.question().cloned(),
        };
        self.asking = None;
        open.into_iter().for_each(|question| self.ask(question));
    }

    /// The dialog in view.
    pub(super) fn dialog(&mut self) -> Option<&mut Dialog> {
        self.overlay.as_mut().or(self
            .asking
            .as_mut()
            .filter(|asking| !asking.is_hidden)
            .map(|asking| &mut asking.dialog))
    }

    pub(super) fn dialog_has_keys(&self) -> bool {
        self.overlay.is_some() || self.asking.as_ref().is_some_and(|it| it.has_keys(!self.composer.editor.is_empty()))
    }
}
