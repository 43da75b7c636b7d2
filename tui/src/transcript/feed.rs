//! Turns a session's records and streams into blocks. Old lines and live ones take the same way.

use std::collections::HashMap;

use hwcode_core::{Answer, Entry, Fact, Fault, Origin, Record, ToolResult, ToolStatus, subject_of};
use hwcode_engine::Event as RunEvent;
use hwcode_model::{Progress, Reply};

use super::{Block, Call, Transcript};
use crate::input::command;
use crate::look::{Ink, fill};
use crate::text::count;

#[derive(Default)]
pub(crate) struct Feed {
    /// The blocks that are streaming in.
    thinking: Option<usize>,
    reply: Option<usize>,
    /// Calls that the model has made, until their turn comes.
    planned: HashMap<String, Call>,
    /// The blocks of calls and commands that are under way, by the source of their output.
    running: HashMap<String, usize>,
    /// The call that each of the agent's own sub-agents works on, by its number.
    delegated: HashMap<String, String>,
    /// The command that the line before has named.
    command: Option<String>,
    /// Live output of something that has no block, such as a check.
    pub loose_output: String,
}

impl Feed {
    pub fn progress(&mut self, page: &mut Transcript, progress: Progress) {
        let (slot, empty, piece) = match progress {
            Progress::Text(piece) => (&mut self.reply, Block::Reply(String::new()), piece),
            Progress::Thinking(piece) => {
                let title = page.words().thinking.to_owned();
                (&mut self.thinking, Block::Aside { title, text: String::new(), is_live: true }, piece)
            }
            Progress::Retry { .. } => {
                // The reply starts again. The later block goes first, so that the other's index still holds.
                let mut streamed = [self.reply.take(), self.thinking.take()];
                streamed.sort_unstable();
                return streamed.into_iter().rev().flatten().for_each(|index| page.remove(index));
            }
        };
        if slot.is_none() && piece.trim().is_empty() {
            return;
        }
        let index = *slot.get_or_insert_with(|| {
            page.push(empty);
            page.len() - 1
        });
        if let Block::Reply(text) | Block::Aside { text, .. } = page.extend(index) {
            text.push_str(&piece);
        }
    }

    pub fn output(&mut self, page: &mut Transcript, source: &str, text: &str) {
        // A feature's tool does not know its call's id, and gives its own name.
        let mut is_named = |index: &usize| matches!(page.extend(*index), Block::Call(call) if call.name == source);
        let running = self.running.get(source).or_else(|| self.running.values().find(|index| is_named(index)));
        match running.map(|index| page.extend(*index)) {
            Some(Block::Call(call)) => call.add_output(text),
            _ => {
                let last = text.lines().rfind(|line| !line.trim().is_empty());
                last.inspect(|line| (*line).clone_into(&mut self.loose_output));
            }
        }
    }

    /// Nothing more will stream in.
    pub fn end_streams(&mut self, page: &mut Transcript) {
        if let Some(Block::Aside { is_live, .. }) = self.thinking.take().map(|index| page.edit(index)) {
            *is_live = false;
        }
        self.reply = None;
        self.loose_output.clear();
    }

    pub fn entry(&mut self, page: &mut Transcript, entry: &Entry) -> Result<(), Fault> {
        if let Some(typed) = std::mem::replace(&mut self.command, command::logged_in(entry))
            && let Some(Record::User { text, origin: Origin::Person, .. }) = entry.decode()?
        {
            page.push(Block::Prompt(typed));
            page.push(Block::Aside { title: page.words().instructions.to_owned(), text, is_live: false });
            return Ok(());
        }
        if let Some(call) = entry.sub_agent().and_then(|who| self.delegated.get(who.split('/').next()?)).cloned() {
            entry.sub_agent_steps()?.iter().for_each(|step| self.output(page, &call, &format!("{step}\n")));
        } else if let Some(record) = entry.decode()? {
            self.record(page, record);
        } else if let Some(event) = entry.decode()? {
            self.loose_output.clear();
            run_block(event, page).into_iter().for_each(|block| page.push(block));
        }
        Ok(())
    }

    fn record(&mut self, page: &mut Transcript, record: Record) {
        let words = page.words();
        match record {
            Record::User { text, origin: Origin::Person, .. } => page.push(Block::Prompt(text)),
            Record::User { text, origin: Origin::Driver(_), .. } => {
                page.push(Block::Aside { title: words.instructions.to_owned(), text, is_live: false });
            }
            Record::Assistant { reply, .. } => self.whole_reply(page, reply),
            Record::ToolStarted { call, .. } | Record::Asked { call, .. } => self.start(page, call),
            Record::Delegated { call, delegate } => {
                self.delegated.insert(delegate.actor.rsplit('/').next().unwrap_or_default().to_owned(), call);
            }
            Record::ToolFinished(result) => self.finish(page, result),
            Record::Answered { answer: Answer::Approve { always: true, .. }, .. } => {
                page.push(Block::Notice(Ink::Muted, words.allowed_for_session.to_owned()));
            }
            Record::Interrupted {} => {
                self.end_streams(page);
                page.push(Block::Notice(Ink::Warning, words.interrupted.to_owned()));
            }
            Record::OwnCommand { command, hidden } => {
                let remark = if hidden { words.hidden_from_model } else { "" };
                self.planned.insert(Call::OWN.to_owned(), Call { remark, ..Call::new(Call::OWN, command) });
                self.start(page, Call::OWN.to_owned());
            }
            Record::OwnOutput { text, exit } => {
                let facts = vec![Fact::Ran { exit, jobs_running: false }];
                let call = Call::OWN.to_owned();
                self.finish(page, ToolResult { call, status: ToolStatus::Done, text, images: Vec::new(), facts });
            }
            Record::Moved { cwd, .. } => page.push(Block::Notice(Ink::Muted, fill(words.moved, &[&cwd.display()]))),
            Record::Tainted { source, .. } => page.push(Block::Notice(Ink::Warning, fill(words.tainted, &[&source]))),
            Record::Compacted { before, after, .. } => {
                page.push(Block::Notice(Ink::Muted, fill(words.compacted, &[&count(before), &count(after)])));
            }
            Record::Warning { text } => page.push(Block::Notice(Ink::Warning, text)),
            Record::Model { name } => page.push(Block::Notice(Ink::Muted, fill(words.model_is, &[&name]))),
            Record::Rewound(rewound) => {
                page.push(Block::Notice(Ink::Success, fill(words.rewound, &[&rewound.restored.len()])));
                let kept = rewound.kept.iter().map(|path| fill(words.rewind_kept, &[&path.display()]));
                let notes = kept.chain(rewound.is_partial.then(|| words.rewind_partial.to_owned()));
                notes.for_each(|note| page.push(Block::Notice(Ink::Warning, note)));
            }
            _ => {}
        }
    }

    /// The logged reply takes the place of what streamed in.
    fn whole_reply(&mut self, page: &mut Transcript, reply: Reply) {
        let thinking =
            Block::Aside { title: page.words().thinking.to_owned(), text: reply.reasoning.clone(), is_live: false };
        let parts = [
            (self.thinking.take(), reply.reasoning.trim().is_empty(), thinking),
            (self.reply.take(), reply.text.trim().is_empty(), Block::Reply(reply.text)),
        ];
        for (streamed, is_empty, block) in parts {
            match streamed {
                Some(index) => *page.edit(index) = block,
                None if !is_empty => page.push(block),
                None => {}
            }
        }
        self.planned =
            reply.calls.iter().map(|call| (call.id.clone(), Call::new(&call.name, subject_of(call)))).collect();
    }

    fn start(&mut self, page: &mut Transcript, id: String) {
        if let Some(call) = self.planned.remove(&id) {
            page.push(Block::Call(Box::new(call)));
            self.running.insert(id, page.len() - 1);
        }
    }

    fn finish(&mut self, page: &mut Transcript, result: ToolResult) {
        self.start(page, result.call.clone());
        let Some(block) = self.running.remove(&result.call).map(|index| page.edit(index)) else { return };
        match (result.facts.as_slice(), &mut *block) {
            ([Fact::Todos(todos)], _) => *block = Block::Todos(todos.clone()),
            (_, Block::Call(call)) => call.finish(result),
            _ => {}
        }
    }
}

fn run_block(event: RunEvent, page: &Transcript) -> Option<Block> {
    let words = page.words();
    let notice = |ink, text: &str| Some(Block::Notice(ink, text.to_owned()));
    match event {
        RunEvent::Started(started) => {
            Some(Block::Prompt(format!("/hwcode-{} {}", started.workflow.name, started.values.request)))
        }
        RunEvent::Entered { phase, item, write, .. } => {
            let title = item.map_or(phase.clone(), |index| format!("{phase} #{}", index + 1));
            let write = if write.is_empty() { words.nothing.to_owned() } else { write.patterns().join(", ") };
            Some(Block::Rule(title, format!("{} {write}", words.may_write)))
        }
        RunEvent::Checked { results, .. } | RunEvent::Rechecked { results, .. } => {
            (!results.is_empty()).then_some(Block::Checks(results))
        }
        RunEvent::Approved { .. } => notice(Ink::Success, words.approved),
        RunEvent::Revised { comment } => (!comment.is_empty()).then_some(Block::Prompt(comment)),
        RunEvent::WentBack { to } => notice(Ink::Warning, &fill(words.went_back, &[&to])),
        RunEvent::Stale {} => notice(Ink::Warning, words.stale),
        RunEvent::TryFailed(_) | RunEvent::Spent { .. } | RunEvent::Broke { .. } => {
            notice(Ink::Error, &event.headline()?)
        }
        RunEvent::UserChanged { .. } => notice(Ink::Warning, &event.headline()?),
        _ => notice(Ink::Muted, &event.headline()?),
    }
}
