//! Turns the body of a successful response into an answer. It does no I/O.

use crate::protocol::{Answer, Assembler, OnProgress, REPLY_LIMIT, choose};
use crate::sse::{Event, Splitter};
use crate::{Completion, Usage, json};

/// A larger count is a fault, such as a -1 sent as unsigned. It would use up every budget, and overflow their sums.
const MOST_TOKENS: u64 = 1_000_000_000;

#[derive(Debug, PartialEq)]
pub(crate) enum BadBody {
    /// The server reported an error, in this JSON.
    Error(String),
    /// Neither a stream nor a completion.
    Foreign(String),
    Garbled,
    Unfinished,
    TooLarge,
}

pub(crate) struct Reader {
    splitter: Splitter,
    assembler: Box<dyn Assembler>,
    done: bool,
}

impl Reader {
    pub fn new(assembler: Box<dyn Assembler>) -> Self {
        Self { splitter: Splitter::default(), assembler, done: false }
    }

    pub fn push(&mut self, chunk: &[u8], progress: OnProgress) -> Result<(), BadBody> {
        let events = self.splitter.push(chunk);
        self.accept(events, progress)?;
        if self.splitter.held().max(self.assembler.size()) > REPLY_LIMIT { Err(BadBody::TooLarge) } else { Ok(()) }
    }

    /// Whether the stream has announced its end.
    pub fn done(&self) -> bool {
        self.done
    }

    /// Whether the reply is whole, although its usage may be still to come.
    pub fn whole(&self) -> bool {
        self.done || self.assembler.finished()
    }

    pub fn finish(mut self, progress: OnProgress) -> Result<Answer, BadBody> {
        match std::mem::take(&mut self.splitter).finish() {
            Ok(events) => match self.accept(events, progress) {
                // The last event was cut short.
                Ok(()) | Err(BadBody::Garbled) if self.whole() => {}
                Ok(()) | Err(BadBody::Garbled) => return Err(BadBody::Unfinished),
                Err(other) => return Err(other),
            },
            Err(body) => {
                match json::parse(&body) {
                    Ok(answer) => self.assembler.accept(answer, progress).map_err(reported)?,
                    Err(error) if error.is_eof() => return Err(BadBody::Unfinished),
                    Err(_) => {}
                }
                if !self.whole() {
                    return Err(BadBody::Foreign(String::from_utf8_lossy(&body).into()));
                }
            }
        }
        let is_credible = |it: &Usage| it.input.max(it.output).max(it.cached).max(it.cache_written) <= MOST_TOKENS;
        let answer = self.assembler.finish();
        Ok(Answer { usage: answer.usage.filter(is_credible), ..answer })
    }

    fn accept(&mut self, events: Vec<Event>, progress: OnProgress) -> Result<(), BadBody> {
        for event in events {
            match event {
                Event::Data(_) if self.done => {}
                Event::Data(data) => {
                    // Skipping an unreadable event would silently drop part of the reply.
                    let event = json::parse(&data).map_err(|_| BadBody::Garbled)?;
                    self.assembler.accept(event, progress).map_err(reported)?;
                    self.done = self.assembler.closed();
                }
                Event::Done => self.done = true,
            }
        }
        Ok(())
    }
}

fn reported(error: serde_json::Value) -> BadBody {
    BadBody::Error(error.to_string())
}

/// Reads a recorded body of the protocol `api`, as if it arrived in these chunks. The error says what is wrong with it.
pub fn read_body<'a>(api: &str, chunks: impl IntoIterator<Item = &'a [u8]>) -> Result<Completion, String> {
    let mut reader = Reader::new(choose(api).map_err(|error| error.to_string())?.assembler());
    let pushed = chunks.into_iter().try_for_each(|chunk| reader.push(chunk, &mut drop));
    let Answer { reply, usage, ending } =
        pushed.and_then(|()| reader.finish(&mut drop)).map_err(|fault| format!("{fault:?}"))?;
    Ok(Completion { reply, usage: usage.unwrap_or_default(), ending })
}
