//! Finds where in a log each context's messages lie, without keeping any of them.

use std::path::Path;

use hwcode_core::{Fault, Record};
use hwcode_model::ToolSpec;
use indexmap::{IndexMap, IndexSet};

use crate::sessions::{Reader, Stats};

#[derive(Default)]
pub(super) struct Context {
    pub actor: String,
    /// Among the actor's, from 1.
    pub number: usize,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Those that have replied in it.
    pub models: IndexSet<String>,
    /// The offset of each message's line. A line that holds several is there once for each.
    messages: Vec<u64>,
    carried: Vec<u64>,
    open_calls: usize,
    /// How many messages there were when a step last ended.
    whole: usize,
}

impl Context {
    /// Without a last prompt that got no reply, or a last call that got no result.
    pub(crate) fn whole_steps(&self) -> &[u64] {
        &self.messages[..self.whole]
    }

    fn end(&mut self, take: &mut Take) -> Result<(), Fault> {
        if self.whole > 0 {
            self.number += 1;
            take(self)?;
        }
        (self.whole, self.open_calls) = (0, 0);
        self.models.clear();
        Ok(())
    }

    fn add_to_step(&mut self, offset: u64, open_calls: usize) {
        self.messages.push(offset);
        self.open_calls = open_calls;
        if open_calls == 0 {
            self.whole = self.messages.len();
        }
    }
}

type Take<'a> = dyn FnMut(&Context) -> Result<(), Fault> + 'a;

/// A context ends where the next starts, at a compaction, or with the log.
pub(super) fn each_context(log: &Path, stats: &Stats, take: &mut Take) -> Result<(), Fault> {
    let (mut reader, mut contexts) = (Reader::open(log)?, IndexMap::<String, Context>::new());
    let mut next = 0;
    // A live session may have grown, and been tainted, since it was judged.
    while let Some(entry) = reader.entry()?.filter(|entry| entry.seq <= stats.trail.last_seq) {
        let offset = std::mem::replace(&mut next, reader.offset);
        if !stats.stands(entry.seq) {
            continue;
        }
        let context = contexts
            .entry(entry.actor.clone())
            .or_insert_with_key(|actor| Context { actor: actor.clone(), ..Context::default() });
        // Most of a log is results, of which only the place matters here.
        if entry.kind == "tool.finished" {
            context.add_to_step(offset, context.open_calls.saturating_sub(1));
            continue;
        }
        match entry.decode_any()? {
            Some(Record::Context { system, tools }) => {
                context.end(take)?;
                (context.system, context.tools, context.messages) = (system, tools, Vec::new());
            }
            Some(Record::Compacted { kept, .. }) => {
                context.end(take)?;
                context.messages.splice(..context.messages.len().saturating_sub(kept), [offset]);
            }
            Some(Record::System { system }) => {
                context.end(take)?;
                context.system = system;
            }
            Some(Record::Tools { tools }) => context.tools = tools,
            Some(Record::Carried { messages, .. }) => context.carried = vec![offset; messages.len()],
            Some(Record::Adopted {}) => context.messages.append(&mut context.carried),
            Some(Record::User { .. }) => context.messages.push(offset),
            Some(Record::Assistant { reply, model, .. }) => {
                context.models.insert(model);
                context.add_to_step(offset, reply.calls.len());
            }
            _ => {}
        }
    }
    contexts.values_mut().try_for_each(|context| context.end(take))
}
