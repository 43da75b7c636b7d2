//! Sessions as training data: one line for each context, in OpenAI's chat format.

mod contexts;
mod scrub;

use std::io::{self, Write};
use std::path::Path;

use hwcode_core::{Fault, Record};
use hwcode_model::{Message, Models};
use jiff::Timestamp;
pub use scrub::Scrubber;
pub(crate) use scrub::{by_value, remove_secrets};
use serde_json::{Value, json};

use self::contexts::{Context, each_context};
use crate::sessions::{Reader, Stats};
use crate::stored::VERSION;

/// A day in UTC, or an instant.
#[derive(Debug, Clone, Copy)]
pub struct Since(Timestamp);

impl std::str::FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let in_utc = || text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time));
        text.parse().or_else(|_| in_utc()).map(Self).map_err(|_| "write it as 2026-09-01, or as 2026-09-01T12:00:00Z")
    }
}

pub struct Exporter {
    pub since: Option<Since>,
    pub model: Option<String>,
    pub only_passing: bool,
    pub include_tainted: bool,
    pub scrubber: Scrubber,
    pub without_meta: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exported {
    Lines(usize),
    /// The reason completes "Left out: 2 …".
    LeftOut(&'static str),
}

impl Exporter {
    /// A fault in the log is met before anything is written.
    pub fn write(&self, log: &Path, out: &mut dyn Write) -> Result<io::Result<Exported>, Fault> {
        let began = Reader::open(log)?.entry()?.map(|first| first.time);
        if self.since.is_some_and(|Since(since)| began < Some(since)) {
            return Ok(Ok(Exported::LeftOut("from before --since")));
        }
        let stats = Stats::read(log, &Models::default())?;
        if let Some(reason) = self.reason_against(&stats) {
            return Ok(Ok(Exported::LeftOut(reason)));
        }
        let (mut reader, mut lines, mut written) = (Reader::open(log)?, 0, Ok(()));
        each_context(log, &stats, &mut |context| {
            if written.is_ok() && self.is_wanted(context.models.iter()) {
                lines += 1;
                written = self.write_line(context, &stats, &mut reader, out)?;
            }
            Ok(())
        })?;
        Ok(written.map(|()| if lines == 0 { Exported::LeftOut("with no reply") } else { Exported::Lines(lines) }))
    }

    fn is_wanted<'a>(&self, mut models: impl Iterator<Item = &'a String>) -> bool {
        self.model.as_ref().is_none_or(|wanted| models.any(|model| model.eq_ignore_ascii_case(wanted)))
    }

    fn reason_against(&self, stats: &Stats) -> Option<&'static str> {
        let has_passed = stats.check_passed == Some(true) && stats.status.is_none_or(|status| status == "done");
        if !self.is_wanted(stats.spent.models.keys()) {
            Some("of another model")
        } else if self.only_passing && !has_passed {
            Some("that did not end with a passing check")
        } else if !self.include_tainted && !stats.taints.is_empty() {
            Some("that read untrusted content (--include-tainted takes those too)")
        } else {
            None
        }
    }

    /// Message by message, since one context may be larger than memory.
    fn write_line(
        &self,
        context: &Context,
        stats: &Stats,
        reader: &mut Reader,
        out: &mut dyn Write,
    ) -> Result<io::Result<()>, Fault> {
        let system = json!({ "role": "system", "content": self.clean(context.system.clone()) });
        let mut written = write!(out, "{{\"messages\":[{system}");
        for offset in context.whole_steps().chunk_by(|one, next| one == next) {
            let messages = match reader.entry_at(offset[0])?.decode_any()? {
                Some(Record::Carried { mut messages, .. }) => messages.split_off(messages.len() - offset.len()),
                Some(Record::Compacted { opening, .. }) => vec![Message::user(opening)],
                record => record.and_then(Record::into_message).into_iter().collect(),
            };
            for message in messages {
                written = written
                    .and_then(|()| out.write_all(b","))
                    .and_then(|()| Ok(serde_json::to_writer(&mut *out, &self.encode(message))?));
            }
        }
        let mut tools: Value =
            context.tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect();
        crate::each_text(&mut tools, &mut |text| *text = self.clean(std::mem::take(text)));
        let meta = if self.without_meta { String::new() } else { format!(",\"meta\":{}", self.meta(context, stats)) };
        Ok(written.and_then(|()| writeln!(out, "],\"tools\":{tools}{meta}}}")))
    }

    fn meta(&self, context: &Context, stats: &Stats) -> Value {
        let ratings = stats.ratings.iter().map(|rating| {
            json!({ "rating": if rating.good { "good" } else { "bad" }, "comment": self.clean(rating.comment.clone()) })
        });
        json!({
            "version": VERSION,
            "session": stats.id,
            "started": stats.started,
            "workflow": stats.workflow,
            "actor": context.actor,
            "context": context.number,
            "model": context.models.last(),
            "check": stats.check_passed.map(|passed| if passed { "passed" } else { "failed" }),
            "tainted": !stats.taints.is_empty(),
            "ratings": ratings.collect::<Vec<_>>(),
        })
    }

    fn encode(&self, mut message: Message) -> Value {
        match &mut message {
            Message::User { text, images } | Message::Tool { text, images, .. } => {
                *text = self.clean(std::mem::take(text)) + &"\n[image left out]".repeat(std::mem::take(images).len());
            }
            Message::Assistant(reply) => {
                reply.text = self.clean(std::mem::take(&mut reply.text));
                reply.calls.iter_mut().for_each(|call| self.scrubber.clean_json(&mut call.arguments));
            }
        }
        message.in_chat_format()
    }

    fn clean(&self, mut text: String) -> String {
        self.scrubber.clean(&mut text);
        text
    }
}
