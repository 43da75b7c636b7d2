//! The history: its messages, their size, and their encoding, which is made once and shared by every request.

use std::collections::HashSet;
use std::mem;

use bytes::Bytes;
use serde_json::Value;

use crate::protocol::{Audience, Protocol};
use crate::tokens::{Gauge, Size};
use crate::{Message, Opaque, Reply, ToolCall, ToolSpec, Usage};

/// Large enough that a long history takes few writes, small enough that copying the open block is free.
const BLOCK: usize = 64 << 10;

/// One context. Any model can complete it.
pub struct Conversation {
    system: String,
    tools: Vec<ToolSpec>,
    messages: Vec<Message>,
    encoded: Option<Encoded>,
    call_ids: HashSet<String>,
    replies: usize,
    /// How each user message starts, with the replies before it. A script takes its cues from these.
    first_lines: Vec<(usize, String)>,
    size: Size,
    gauge: Gauge,
    reply_limit: Option<u64>,
}

impl Conversation {
    pub fn new(system: String, tools: Vec<ToolSpec>) -> Self {
        Self {
            size: Size::of_preamble(&system, &tools),
            system,
            tools,
            messages: Vec::new(),
            encoded: None,
            call_ids: HashSet::new(),
            replies: 0,
            first_lines: Vec::new(),
            gauge: Gauge::default(),
            reply_limit: None,
        }
    }

    pub fn push(&mut self, message: Message) {
        if let Message::Assistant(reply) = &message {
            self.replies += 1;
            self.call_ids.extend(reply.calls.iter().map(|call| call.id.clone()));
        }
        if let Message::User { text, .. } = &message {
            self.first_lines.push((self.replies, text.chars().take_while(|c| *c != '\n').take(200).collect()));
        }
        self.size.add(&message);
        self.messages.push(message);
    }

    /// Adds a reply, and learns from its usage how the server counts.
    pub fn push_reply(&mut self, reply: Reply, usage: Usage) {
        let asked = self.size.weight();
        self.push(Message::Assistant(reply));
        if !usage.estimated {
            self.gauge.counted(usage.input, asked);
            self.gauge.replied(usage.output, self.size.weight());
        }
    }

    /// Adds a message that was part of another conversation.
    pub fn adopt(&mut self, mut message: Message) {
        untie(&mut message);
        self.push(message);
    }

    /// Puts `opening` in the place of all but the last `kept` messages.
    pub fn shorten(&mut self, opening: Message, kept: usize) {
        self.messages.splice(..self.messages.len().saturating_sub(kept), [opening]);
        self.begin_again();
    }

    pub fn set_system(&mut self, system: String) {
        self.system = system;
        self.begin_again();
    }

    pub fn set_tools(&mut self, tools: Vec<ToolSpec>) {
        self.tools = tools;
        self.begin_again();
    }

    /// The most tokens in the replies from here on, in place of the model's own limit.
    pub fn limit_reply(&mut self, tokens: Option<u64>) {
        self.reply_limit = tokens;
    }

    pub fn system(&self) -> &str {
        &self.system
    }

    pub fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn into_messages(self) -> Vec<Message> {
        self.messages
    }

    /// The size of the next request: the server's last count, and a cautious guess at what came since.
    pub fn estimated_tokens(&self) -> u64 {
        self.gauge.tokens(&self.size)
    }

    /// A guess at what one message adds.
    pub fn tokens_of(&self, message: &Message) -> u64 {
        self.gauge.scaled(Size::weight_of(message))
    }

    /// A guess at what the system prompt and the tools take.
    pub fn preamble_tokens(&self) -> u64 {
        self.gauge.scaled(Size::of_preamble(&self.system, &self.tools).weight())
    }

    /// The server has refused the conversation as it stands, so it holds at least this many tokens.
    pub fn holds_at_least(&mut self, tokens: u64) {
        if tokens > self.estimated_tokens() {
            self.gauge.counted(tokens, self.size.weight());
        }
    }

    pub(crate) fn size(&self) -> &Size {
        &self.size
    }

    pub(crate) fn first_lines(&self) -> &[(usize, String)] {
        &self.first_lines
    }

    pub(crate) fn replies(&self) -> usize {
        self.replies
    }

    pub(crate) fn reply_limit(&self) -> Option<u64> {
        self.reply_limit
    }

    /// The pieces of a request body that starts with `options`.
    pub(crate) fn body(&mut self, protocol: &dyn Protocol, audience: &Audience, options: &Value) -> Vec<Bytes> {
        self.encoded.take_if(|encoded| encoded.audience != *audience);
        let encoded = self.encoded.get_or_insert_with(|| Encoded {
            open: protocol.preamble(&self.system, &self.tools, audience).into_bytes(),
            audience: audience.clone(),
            ..Encoded::default()
        });
        let unsent = &self.messages[mem::replace(&mut encoded.messages, self.messages.len())..];
        protocol.messages(unsent, audience, &mut |item| encoded.add(&item));
        let mut head = options.to_string().into_bytes();
        // Reopens the object.
        head.pop();
        let mut body = vec![Bytes::from(head)];
        body.extend(encoded.sealed.iter().cloned());
        body.push([&encoded.open[..], b"]}"].concat().into());
        body
    }

    /// Replaces ids that are missing or taken, so that every result matches exactly one call.
    pub(crate) fn make_ids_unique(&mut self, calls: &mut [ToolCall]) {
        for call in calls {
            while call.id.is_empty() || !self.call_ids.insert(call.id.clone()) {
                // Nine letters and digits is the one shape that every server accepts.
                call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
            }
        }
    }

    /// After a change to what was already sent.
    fn begin_again(&mut self) {
        self.encoded = None;
        self.gauge.forget_count();
        self.size = Size::of_preamble(&self.system, &self.tools);
        for message in &mut self.messages {
            untie(message);
            self.size.add(message);
        }
    }
}

fn untie(message: &mut Message) {
    if let Message::Assistant(reply) = message
        && reply.opaque.is_tied
    {
        (reply.reasoning, reply.opaque) = (String::new(), Opaque::default());
    }
}

#[derive(Default)]
struct Encoded {
    audience: Audience,
    /// How many messages it holds.
    messages: usize,
    sealed: Vec<Bytes>,
    open: Vec<u8>,
}

impl Encoded {
    fn add(&mut self, item: &Value) {
        if self.open.last() != Some(&b'[') {
            self.open.push(b',');
        }
        // Writing a `Value` to memory cannot fail.
        let _ = serde_json::to_writer(&mut self.open, item);
        if self.open.len() >= BLOCK {
            self.sealed.push(mem::take(&mut self.open).into_boxed_slice().into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::Chat;

    #[test]
    fn later_requests_share_the_history_instead_of_copying_it() {
        let (audience, options) = (Audience::default(), serde_json::json!({ "model": "m" }));
        let mut conversation = Conversation::new("system".into(), Vec::new());
        conversation.push(Message::user("long ".repeat(BLOCK)));
        let first = conversation.body(&Chat, &audience, &options);
        conversation.push(Message::user("short"));
        let second = conversation.body(&Chat, &audience, &options);

        assert!(first[1].len() > BLOCK);
        assert_eq!(first[1].as_ptr(), second[1].as_ptr());
    }

    #[test]
    fn the_estimate_follows_a_server_that_counts_more_tokens_than_we_guess() {
        let mut conversation = Conversation::new(String::new(), Vec::new());
        let page = Message::user("0123".repeat(1000));
        conversation.push(page.clone());
        assert!(conversation.estimated_tokens() < 1100);

        conversation.push_reply(Reply::default(), Usage { input: 3000, ..Usage::default() });
        conversation.push(page);

        assert!(conversation.estimated_tokens() >= 6000);
    }
}
