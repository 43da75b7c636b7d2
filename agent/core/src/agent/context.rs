//! What the model sees: a fold over the records.

use hwcode_model::{Conversation, Message};

use super::compact::clip;
use super::delegate::BRIEF;
use crate::{Origin, Record};

/// How many bytes of a request are kept to be restated.
const LONGEST_REQUEST: usize = 16_000;

#[derive(Default)]
pub(crate) struct Context {
    pub conversation: Option<Conversation>,
    pub carried: Vec<Message>,
    /// The person's last message, or a sub-agent's brief.
    pub request: String,
    /// Whether the first message is a summary.
    pub is_compacted: bool,
    /// Set by whatever does more than add a message, and cleared by whoever asks.
    pub is_rewritten: bool,
}

impl Context {
    pub fn apply(&mut self, record: Record) {
        if let Record::User { text, origin, .. } = &record
            && (*origin == Origin::Person || matches!(origin, Origin::Driver(tag) if tag == BRIEF))
        {
            self.request = clip(text, LONGEST_REQUEST).into_owned();
        }
        self.is_rewritten |= matches!(
            record,
            Record::Context { .. } | Record::System { .. } | Record::Tools { .. } | Record::Compacted { .. }
        );
        match (record, &mut self.conversation) {
            (Record::Context { system, tools }, _) => {
                self.conversation = Some(Conversation::new(system, tools));
                (self.request, self.is_compacted) = Default::default();
            }
            (Record::Carried { messages, .. }, _) => self.carried = messages,
            (_, None) => {}
            (Record::Adopted {}, Some(conversation)) => self.carried.drain(..).for_each(|it| conversation.adopt(it)),
            (Record::System { system }, Some(conversation)) => conversation.set_system(system),
            (Record::Tools { tools }, Some(conversation)) => conversation.set_tools(tools),
            (Record::Assistant { reply, usage, .. }, Some(conversation)) => conversation.push_reply(reply, usage),
            (Record::Overflowed { at_least, .. }, Some(conversation)) => conversation.holds_at_least(at_least),
            (Record::Compacted { opening, kept, .. }, Some(conversation)) => {
                conversation.shorten(Message::user(opening), kept);
                self.is_compacted = true;
            }
            (record, Some(conversation)) => record.into_message().into_iter().for_each(|it| conversation.push(it)),
        }
    }
}
