//! Reading sessions back: what a rewind has left standing, their turns, and what they changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use hwcode_model::{Conversation, Message};
use jiff::Timestamp;
use serde_json::Value;

use crate::agent::Context;
use crate::{Catalog, Entry, Fault, Header, Log, Origin, Record, State, snapshot_fault, snapshot_store};

/// A rewind takes back what was said and done, not the choices of how to work, nor the taint: files may hold it.
const OUTLASTS_REWIND: [&str; 4] = ["session.tainted", "session.preset", "session.model", "session.sandbox"];

/// The entries that no rewind has taken back.
pub fn standing(entries: &[Entry]) -> Result<Vec<&Entry>, Fault> {
    let mut standing: Vec<&Entry> = Vec::with_capacity(entries.len());
    for entry in entries {
        if entry.kind == "session.rewound"
            && let Some(Record::Rewound(rewound)) = entry.decode()?
        {
            standing.retain(|earlier| earlier.seq < rewound.to || OUTLASTS_REWIND.contains(&earlier.kind.as_str()));
            // It speaks of the message on the next line, which has just gone.
            standing
                .retain(|earlier| earlier.seq.saturating_add(1) != rewound.to || earlier.kind != "provenance.typed");
        }
        standing.push(entry);
    }
    Ok(standing)
}

/// A person's message, to which a session can be rewound.
#[derive(Debug, Clone)]
pub struct Turn {
    pub seq: u64,
    pub time: Timestamp,
    pub prompt: String,
}

/// Oldest first.
pub fn turns(entries: &[Entry]) -> Result<Vec<Turn>, Fault> {
    let mut turns = Vec::new();
    for entry in standing(entries)?.into_iter().filter(|entry| entry.kind == "message.user") {
        if let Some(Record::User { text, origin: Origin::Person, .. }) = entry.decode()? {
            turns.push(Turn { seq: entry.seq, time: entry.time, prompt: text });
        }
    }
    Ok(turns)
}

/// What the model of the session at `log` knows, for another session to start from.
pub(crate) fn conversation(log: &Path) -> Result<(Header, Vec<Message>), Fault> {
    let (header, entries) = Log::read(log)?;
    let mut context = Context::default();
    let state = State::fold_with(&entries, |record| context.apply(record))?;
    let mut messages = context.conversation.map_or(context.carried, Conversation::into_messages);
    let text = "Not run: the work moved on.";
    let unanswered =
        state.pending.into_iter().map(|it| Message::Tool { call: it.call.id, text: text.into(), images: Vec::new() });
    messages.extend(unanswered);
    let ended = header.workflow.as_ref().filter(|_| !messages.is_empty());
    let ended =
        ended.map(|name| format!("The workflow `{name}` is over. Its phases and their limits no longer apply."));
    messages.extend(state.unheard.into_iter().chain(ended).map(|text| Message::User { text, images: Vec::new() }));
    Ok((header, messages))
}

/// How the project now differs from what it was before the session first changed it. It blocks.
pub fn changes(state_folder: &Path, state: &State) -> Result<String, Fault> {
    let Some(first) = &state.first_tree else { return Ok(String::new()) };
    let store = snapshot_store(state_folder, &state.root);
    let diff = store.capture().and_then(|now| store.diff(first, &now, &|_| true));
    diff.map_err(snapshot_fault)
}

/// Enough of a session to pick it from a list.
#[derive(Debug, Clone)]
pub struct Summary {
    pub log: PathBuf,
    pub header: Header,
    pub last_used: Timestamp,
    /// The request of a run, and the person's first messages.
    pub prompts: Vec<String>,
}

impl Summary {
    pub fn read(log: PathBuf, most_prompts: usize) -> Option<Self> {
        let (header, file) = (Header::read(&log).ok()?, File::open(&log).ok()?);
        let last_used = file.metadata().ok()?.modified().ok()?.try_into().ok()?;
        let prompt = |line: String| {
            // The kind comes early in a line, so the long lines of other kinds are never parsed.
            let start = &line[..line.floor_char_boundary(160)];
            let pointer = [("\"message.user\"", "/data/text"), ("\"run.started\"", "/data/values/request")];
            let (_, pointer) = pointer.into_iter().find(|(kind, _)| start.contains(kind))?;
            let entry: Value = serde_json::from_str(&line).ok()?;
            let is_persons = entry.pointer("/data/origin").is_none_or(|origin| origin == "person");
            Some(entry.pointer(pointer)?.as_str().filter(|_| is_persons)?.to_owned())
        };
        let prompts =
            BufReader::new(file).lines().map_while(Result::ok).filter_map(prompt).take(most_prompts).collect();
        Some(Self { log, header, last_used, prompts })
    }
}

impl Catalog {
    /// This project's newest sessions that hold a prompt, the last used first.
    pub fn summaries(&self, most: usize, most_prompts: usize) -> Vec<Summary> {
        let read = self.list().into_iter().filter_map(|log| Summary::read(log, most_prompts));
        let mut summaries: Vec<_> = read.filter(|summary| !summary.prompts.is_empty()).take(most).collect();
        summaries.sort_by_key(|summary| std::cmp::Reverse(summary.last_used));
        summaries
    }

    /// Copies a chat under a new id, and gives the copy's log.
    pub fn fork(&self, log: &Path) -> Result<PathBuf, Fault> {
        let (header, entries) = Log::read(log)?;
        if header.workflow.is_some() {
            return Err(Fault::usage("a run cannot be forked").cause("only one run can hold a directory"));
        }
        let Header { id, root, cwd, commit, launch, .. } = header;
        let (mut copy, _) = self.create(Header { commit, launch, ..Header::new(root, cwd) })?;
        let mut new_lines = BTreeMap::new();
        for entry in standing(&entries)? {
            match entry.decode_any()? {
                None | Some(Record::Started(_) | Record::Rewound(_)) => {}
                Some(record) => drop(new_lines.insert(entry.seq, copy.append(&entry.actor, &record)?.seq)),
            }
        }
        let renumber = |line: u64| new_lines.range(..=line).next_back().map_or(0, |(_, new)| *new);
        let shared = self.journals_of(&id).share_with(&self.journals_of(&copy.header().id), renumber);
        shared.map_err(|error| Fault::io("share the journals of", log, &error))?;
        Ok(copy.path().to_owned())
    }
}
