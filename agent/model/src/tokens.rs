//! Token counts without a tokeniser: an estimate, and a floor that shows when a server dropped input.

use crate::{Message, Reply, ToolSpec, Usage};

pub(crate) const BYTES_PER_TOKEN: u64 = 4;
const TOKENS_PER_IMAGE: u64 = 1000;
const TOKENS_PER_FRAME: u64 = 10;
/// A shortfall smaller than this proves nothing.
const SLACK: u64 = 1000;

#[derive(Default)]
pub(crate) struct Size {
    bytes: u64,
    images: u64,
    /// Counts only what every server reads: some leave out old reasoning, images or tool schemas.
    floor: u64,
    /// The tokens that go on roles, ids and the like.
    framing: u64,
}

impl Size {
    pub fn of_preamble(system: &str, tools: &[ToolSpec]) -> Self {
        let mut size = Self::default();
        size.add_text(system);
        for tool in tools {
            size.bytes += (tool.name.len() + tool.description.len() + tool.parameters.to_string().len()) as u64;
        }
        size
    }

    pub fn add(&mut self, message: &Message) {
        self.framing += framing(message);
        match message {
            Message::User { text, images } | Message::Tool { text, images, .. } => {
                self.add_text(text);
                self.images += images.len() as u64;
            }
            Message::Assistant(reply) => self.bytes += reply_bytes(reply),
        }
    }

    fn add_text(&mut self, text: &str) {
        self.bytes += text.len() as u64;
        // Tokenisers swallow long runs of spaces and dashes, but a word costs at least one token.
        let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && byte.is_ascii());
        let tokens: usize = words.map(|word| word.len().div_ceil(12)).sum();
        self.floor += tokens.min(text.len() / 5) as u64;
    }

    pub fn estimate(&self) -> u64 {
        self.bytes.div_ceil(BYTES_PER_TOKEN) + self.images * TOKENS_PER_IMAGE
    }

    /// The estimate with its framing, which adds up over many short messages.
    pub fn weight(&self) -> u64 {
        self.estimate() + self.framing
    }

    pub fn weight_of(message: &Message) -> u64 {
        let (bytes, images) = match message {
            Message::User { text, images } | Message::Tool { text, images, .. } => (text.len() as u64, images.len()),
            Message::Assistant(reply) => (reply_bytes(reply), 0),
        };
        Self { bytes, images: images as u64, floor: 0, framing: framing(message) }.weight()
    }

    pub fn estimate_usage(&self, reply: &Reply) -> Usage {
        let output = reply_bytes(reply).div_ceil(BYTES_PER_TOKEN);
        Usage { input: self.estimate(), output, estimated: true, ..Usage::default() }
    }

    /// Whether no tokeniser could have made as few as `reported` tokens of this.
    pub fn is_far_above(&self, reported: u64) -> bool {
        reported < self.floor / 5 * 4 && self.floor - reported > SLACK
    }
}

/// Turns a weight into the server's tokens, by what the server last counted.
#[derive(Default)]
pub(crate) struct Gauge {
    /// How many more tokens than its weight the conversation took, in hundredths.
    excess: u64,
    /// The tokens that it held at a weight.
    count: Option<(u64, u64)>,
}

impl Gauge {
    pub fn counted(&mut self, tokens: u64, weight: u64) {
        // No tokeniser makes more than a token of a byte.
        let ratio = tokens.saturating_mul(100).div_ceil(weight.max(1)).clamp(100, 100 * BYTES_PER_TOKEN);
        (self.excess, self.count) = (ratio - 100, Some((tokens, weight)));
    }

    pub fn replied(&mut self, output: u64, weight: u64) {
        let grown = |(tokens, asked): (u64, u64)| (tokens.saturating_add(output.max(weight - asked)), weight);
        self.count = self.count.map(grown);
    }

    pub fn forget_count(&mut self) {
        self.count = None;
    }

    pub fn scaled(&self, weight: u64) -> u64 {
        weight * (100 + self.excess) / 100
    }

    pub fn tokens(&self, size: &Size) -> u64 {
        let Some((tokens, weight)) = self.count else { return self.scaled(size.weight()) };
        // What came since may be denser than what was counted.
        let since = self.scaled(size.weight() - weight) * 5 / 4;
        tokens.saturating_add(since).max(size.floor)
    }
}

fn framing(message: &Message) -> u64 {
    match message {
        Message::User { .. } => TOKENS_PER_FRAME,
        Message::Assistant(reply) => TOKENS_PER_FRAME * (1 + 2 * reply.calls.len() as u64),
        Message::Tool { .. } => 2 * TOKENS_PER_FRAME,
    }
}

fn reply_bytes(reply: &Reply) -> u64 {
    let calls: usize = reply.calls.iter().map(|call| call.name.len() + call.arguments.len()).sum();
    (reply.text.len() + reply.reasoning.len() + calls) as u64
}
