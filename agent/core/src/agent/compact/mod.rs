//! Keeps a conversation inside its model's window.
//!
//! A compaction is one record, which puts an opening message in the place of all but the newest ones. Until that
//! record is written nothing has changed, so a summary that fails, or a crash, loses nothing.

mod plan;
mod summary;

use std::fmt::Write;

use hwcode_model::{Conversation, Message, Model};
use plan::{Cut, Room};
pub(crate) use summary::clip;
use summary::{Summary, Transcript};

use super::Agent;
use crate::{Fault, Record, TodoStatus};

/// A refusal that names no size is not taken to mean less than this.
const SMALLEST_GUESS: u64 = 8192;

enum Compaction {
    Done,
    /// Only the newest step is there, or a summary and that step.
    Needless,
    Cancelled,
    Failed(Fault),
}

impl Agent {
    /// What the model must still know after a compaction, such as a phase's rules. A driver builds it from the log,
    /// so it does not depend on the summary being right.
    pub fn restate(&mut self, text: String) {
        self.restated = text;
    }

    /// Compacts if the next request would be too full.
    pub(super) async fn make_room(&mut self) -> Result<(), Fault> {
        let tokens = self.conversation()?.estimated_tokens();
        self.chosen_model()?.0.look_ahead(tokens, &self.cancel).await;
        let room = self.room()?;
        if tokens < room.trigger || !self.settings().auto_compact {
            return Ok(());
        }
        match self.compact("").await? {
            Compaction::Failed(fault) if tokens > room.largest_request() => Err(unmoved(fault)),
            Compaction::Failed(fault) => {
                self.warn(format!("The conversation was not compacted: {fault}. Nothing was lost."))
            }
            Compaction::Needless => self.warn_if_above(room),
            Compaction::Done | Compaction::Cancelled => Ok(()),
        }
    }

    /// Learns from a server's refusal of the request. True if the next one will differ.
    pub(super) async fn meet_overflow(&mut self, named: Option<u64>, may_compact: bool) -> Result<bool, Fault> {
        let (before, (model, name)) = (self.room()?, self.chosen_model()?);
        let tokens = self.conversation()?.estimated_tokens();
        let window = named.unwrap_or((tokens / 4 * 3).max(SMALLEST_GUESS)).min(before.window);
        let at_least = named.map_or(0, |window| window.saturating_sub(before.reply.unwrap_or(0)));
        self.commit(Record::Overflowed { assumed: model.window(Some(&name)), model: name, window, at_least })?;
        if !may_compact || !self.settings().auto_compact {
            return Ok(false);
        }
        let room = self.room()?;
        // Some servers count the limit on the reply, and a smaller one is all that they need.
        if room.reply != before.reply && self.conversation()?.estimated_tokens() < room.trigger {
            return Ok(true);
        }
        match self.compact("").await? {
            Compaction::Done | Compaction::Cancelled => Ok(true),
            Compaction::Needless => Ok(room.reply != before.reply),
            Compaction::Failed(fault) => Err(unmoved(fault)),
        }
    }

    /// A compaction that a person asked for. The summary dwells on `focus`.
    pub(super) async fn compact_now(&mut self, focus: &str) -> Result<(), Fault> {
        let needless = || Fault::usage("there is nothing to compact yet");
        self.conversation().map_err(|_| needless())?;
        let focus = self.setup.redactor.redact_typed(focus.trim()).into_owned();
        match self.compact(&focus).await? {
            Compaction::Done => Ok(()),
            Compaction::Needless => Err(needless()),
            Compaction::Cancelled => self.warn("The compaction was stopped. Nothing was lost.".to_owned()),
            Compaction::Failed(fault) => Err(unmoved(fault)),
        }
    }

    pub(super) fn room(&self) -> Result<Room, Fault> {
        let (model, name) = self.chosen_model()?;
        let window = self.state.window(&name, model.window(Some(&name)));
        Ok(Room::new(window, model.reply_limit(Some(&name), window), self.settings()))
    }

    pub(super) fn chosen_model(&self) -> Result<(Model, String), Fault> {
        let model = self.setup.model.clone()?;
        let name = self.model_name.as_deref().unwrap_or(model.name()).to_owned();
        Ok((model, name))
    }

    async fn compact(&mut self, focus: &str) -> Result<Compaction, Fault> {
        let (room, conversation) = (self.room()?, self.conversation()?);
        let frame = Message::user(self.opening("", room, Some(room.window)));
        let Cut { at, unfit } = room.cut(conversation, conversation.tokens_of(&frame));
        if at <= usize::from(self.context.is_compacted) {
            return Ok(Compaction::Needless);
        }
        let (before, old) = (conversation.estimated_tokens(), Transcript::of(conversation, at));
        self.commit(Record::Compacting { tokens: before, window: room.window })?;
        let opening = match self.summarise(&old, room, focus).await? {
            Summary::Written(notes) => self.opening(&notes, room, unfit),
            Summary::Cancelled => return Ok(Compaction::Cancelled),
            Summary::Failed(fault) => return Ok(Compaction::Failed(fault)),
        };
        let conversation = self.conversation()?;
        let (kept, first) = (&conversation.messages()[at..], Message::user(opening.as_str()));
        let after = kept.iter().chain([&first]).map(|message| conversation.tokens_of(message)).sum::<u64>();
        self.commit(Record::Compacted {
            opening,
            kept: kept.len(),
            before,
            after: after + conversation.preamble_tokens(),
        })?;
        match unfit {
            Some(tokens) => self.warn(format!(
                "The last results take about {tokens} tokens, too many for a window of {}. The model got a summary of \
                 them, and was told so.",
                room.window
            )),
            None => self.warn_if_above(room),
        }
        .map(|()| Compaction::Done)
    }

    /// The message that stands for all that was cut.
    fn opening(&self, notes: &str, room: Room, unfit: Option<u64>) -> String {
        let mut text = format!(
            "The earlier conversation was compacted. These notes on it were written for you; read a file again before \
             you rely on its text.\n\n<notes>\n{notes}\n</notes>\n"
        );
        let longest = room.summary() as usize * 2;
        if !self.context.request.is_empty() {
            let _ = write!(text, "\nThe user's latest message was:\n{}\n", clip(&self.context.request, longest));
        }
        let open = self.state.todos.iter().filter(|todo| todo.status != TodoStatus::Done);
        let open: String = open.map(|todo| format!("- {}\n", todo.text)).collect();
        if !open.is_empty() {
            let _ = write!(text, "\nStill open on your to-do list:\n{}", clip(&open, longest));
        }
        if let Some(tokens) = unfit {
            let _ = write!(
                text,
                "\nThe results of your last calls (about {tokens} tokens) did not fit your context of {} tokens. \
                 Ask for less at a time.\n",
                room.window
            );
        }
        // Half of the target, which only a phase with a huge prompt reaches. Its rules come last, and stay.
        let restated = clip(&self.restated, room.target as usize * 2);
        self.setup.redactor.redact(format!("{text}\n{restated}").trim_end()).into_owned()
    }

    fn warn_if_above(&mut self, room: Room) -> Result<(), Fault> {
        let conversation = self.conversation()?;
        let (tokens, preamble) = (conversation.estimated_tokens(), conversation.preamble_tokens());
        if tokens <= room.target {
            return Ok(());
        }
        let why = match preamble > tokens / 2 {
            true => "The instructions and tools are large for this window",
            false => "One large message was kept whole",
        };
        self.warn(format!("{why}: the context holds about {tokens} tokens, above the target of {}.", room.target))
    }

    fn warn(&mut self, text: String) -> Result<(), Fault> {
        self.commit(Record::Warning { text })
    }

    pub(super) fn conversation(&self) -> Result<&Conversation, Fault> {
        self.context.conversation.as_ref().ok_or_else(no_prompt)
    }
}

pub(super) fn no_prompt() -> Fault {
    Fault::new("the session has no prompt yet")
}

fn unmoved(why: Fault) -> Fault {
    let hint =
        why.hint.clone().unwrap_or_else(|| "try again, or go on with a model that has a larger window".to_owned());
    Fault::new("cannot compact the conversation, so it was left whole").cause(why).hint(hint)
}
