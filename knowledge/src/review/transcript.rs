//! A log as a reviewer may see it: what the user typed, what passed, and what the agent said. What the agent read is
//! most of a log. It is never held, since a long session is looked at again every minute.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hwcode_core::{Entry, Fact, Fault, GoalRecord, MAIN, Origin, Provenance, Record, ToolResult, ToolStatus};
use hwcode_core::{Prompt, Reader, subject_of};
use hwcode_sandbox::Exit;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::Scope;
use crate::record::{KnowledgeRecord, seal};
use crate::terms::Phrases;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Voice {
    User,
    /// A check that the model did not choose has passed: a workflow's, a goal's, or the user's own command.
    Checked,
    /// A command of the agent's has succeeded.
    Ran,
    Failed,
    Agent,
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    #[serde(rename = "line")]
    pub number: u64,
    #[serde(rename = "from")]
    pub voice: Voice,
    pub text: String,
    #[serde(skip)]
    pub time: Timestamp,
    #[serde(skip)]
    pub audience: Audience,
}

/// Where a line was sent, and whose knowledge it may become.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Audience {
    pub endpoint: Option<String>,
    pub project: Scope,
}

#[derive(Default)]
pub struct Transcript {
    pub session: String,
    pub lines: Vec<Line>,
    /// The number of the log's last line.
    pub end: u64,
    pub is_tainted: bool,
    log: PathBuf,
}

#[derive(Default)]
struct Fold {
    transcript: Transcript,
    /// `None` while knowledge is off.
    audience: Option<Audience>,
    /// A run's request is logged before its session opens.
    request: Option<String>,
    /// For the person's next message.
    typed: Option<String>,
    subjects: HashMap<String, String>,
    own_command: Option<String>,
    is_strangers: bool,
    /// Of what the agent read, if they are wanted.
    phrases: Option<Phrases>,
}

impl Transcript {
    pub fn read(log: &Path) -> Result<Self, Fault> {
        Fold::default().through(log).map(|fold| fold.transcript)
    }

    pub fn said(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.iter().filter(|line| line.voice == Voice::User)
    }

    /// The phrases that came from files, pages and output, and that the user did not say too.
    pub fn foreign_phrases(&self) -> Result<Phrases, Fault> {
        let read = Fold { phrases: Some(Phrases::default()), ..Fold::default() }.through(&self.log)?.phrases;
        let own = self.lines.iter().filter(|line| matches!(line.voice, Voice::User | Voice::Checked));
        Ok(read.unwrap_or_default().without(&Phrases::of(own.map(|line| line.text.as_str()))))
    }
}

impl Fold {
    fn through(mut self, log: &Path) -> Result<Self, Fault> {
        let (mut reader, seal) = (Reader::open(log)?, seal(log));
        while let Some(entry) = reader.entry()? {
            let (is_main, before) = (entry.actor == MAIN, self.transcript.lines.len());
            self.take(&entry, is_main, &seal)?;
            if !is_main {
                self.transcript.lines.truncate(before);
            }
            self.transcript.end = entry.seq;
        }
        if self.is_strangers {
            self.transcript.lines.clear();
        }
        (self.transcript.session, self.transcript.log) = (reader.header.id, log.to_owned());
        Ok(self)
    }

    fn was_read(&mut self, text: &str) {
        self.phrases.iter_mut().for_each(|phrases| phrases.add(text));
    }

    fn take(&mut self, entry: &Entry, is_main: bool, own_seal: &str) -> Result<(), Fault> {
        if let Some(record) = entry.decode_any()? {
            self.take_record(entry, record, is_main);
        } else if let Some(record) = entry.decode()? {
            self.audience = match record {
                KnowledgeRecord::Opened { endpoint, project, log, .. } if log == own_seal => {
                    Some(Audience { endpoint, project: Scope::of(&project) })
                }
                _ => None,
            };
            self.request.take().into_iter().for_each(|request| self.add_if_short(entry, request));
        } else if let Some(record) = entry.decode()?.filter(|_| is_main) {
            match record {
                Provenance::Typed { text } => self.typed = Some(text),
                Provenance::Endpoint { address } => {
                    self.audience.iter_mut().for_each(|audience| audience.endpoint.clone_from(&address));
                }
            }
        } else if let Some(GoalRecord::Checked { command, exit: Exit::Code(0) }) = entry.decode()? {
            self.add(entry, Voice::Checked, command);
        } else if matches!(entry.kind.as_str(), "run.started" | "run.revised" | "run.checked") && is_main {
            self.take_run_event(entry);
        }
        Ok(())
    }

    fn take_record(&mut self, entry: &Entry, record: Record, is_main: bool) {
        match record {
            // A sub-agent's taint counts too: it shares the project's files.
            Record::Tainted { source, .. } => {
                self.transcript.is_tainted = true;
                self.is_strangers |= source == "--untrusted";
            }
            Record::Moved { root, .. } if is_main => {
                self.audience.iter_mut().for_each(|audience| audience.project = Scope::of(&root));
            }
            Record::User { text, origin: Origin::Person, .. } if is_main => match self.typed.take() {
                Some(typed) => {
                    self.add(entry, Voice::User, typed);
                    self.was_read(&text);
                }
                None => self.add(entry, Voice::User, text),
            },
            Record::User { text, .. } | Record::Context { system: text, .. } | Record::System { system: text } => {
                self.request = None;
                self.was_read(&text);
            }
            Record::Carried { messages, .. } => {
                for message in messages {
                    if let hwcode_model::Message::Tool { text, .. } = message {
                        self.was_read(&text);
                    }
                }
            }
            // What a rewind took back teaches nothing, but what it read and where it went still count.
            Record::Rewound(rewound) if is_main => self.transcript.lines.retain(|line| line.number < rewound.to),
            Record::Answered { answer: hwcode_core::Answer::Revise { comment }, .. } => {
                self.add_if_short(entry, comment)
            }
            Record::Assistant { reply, .. } => {
                self.subjects.extend(reply.calls.iter().map(|call| (call.id.clone(), subject_of(call))));
                self.add(entry, Voice::Agent, reply.text);
            }
            Record::ToolFinished(ToolResult { call, status, text, facts, .. }) => {
                let exit =
                    facts.iter().find_map(|fact| if let Fact::Ran { exit, .. } = fact { Some(*exit) } else { None });
                if let (Some(command), Some(exit), ToolStatus::Done) = (self.subjects.remove(&call), exit, status) {
                    self.add(entry, if exit == Exit::Code(0) { Voice::Ran } else { Voice::Failed }, command);
                }
                self.was_read(&text);
            }
            Record::OwnCommand { command, hidden } => self.own_command = (!hidden).then_some(command),
            Record::OwnOutput { exit, .. } => {
                let passed = self.own_command.take().filter(|_| exit == Exit::Code(0));
                passed.into_iter().for_each(|command| self.add(entry, Voice::Checked, command));
            }
            _ => {}
        }
    }

    /// The engine owns these kinds, and this crate does not depend on it.
    fn take_run_event(&mut self, entry: &Entry) {
        let line: Value = serde_json::from_str(entry.line()).unwrap_or_default();
        let (data, text) = (&line["data"], |value: &Value| value.as_str().map(str::to_owned));
        match entry.kind.as_str() {
            "run.started" => self.request = text(&data["values"]["request"]),
            "run.revised" => self.add_if_short(entry, text(&data["comment"]).unwrap_or_default()),
            _ => {
                let passed = data["results"].as_array().into_iter().flatten().filter(|result| result["passed"] == true);
                let checks: Vec<_> = passed.filter_map(|result| text(&result["check"])).collect();
                self.add(entry, Voice::Checked, checks.join("\n"));
            }
        }
    }

    /// The log does not say what part of a run's request or of a comment was pasted.
    fn add_if_short(&mut self, entry: &Entry, text: String) {
        if Prompt::is_long(&text) { self.was_read(&text) } else { self.add(entry, Voice::User, text) }
    }

    /// Once a stranger's text has come in, it may have shaped everything but what the user types.
    fn add(&mut self, entry: &Entry, voice: Voice, text: String) {
        let counts = !text.trim().is_empty() && (voice == Voice::User || !self.transcript.is_tainted);
        if let Some(audience) = self.audience.clone().filter(|_| counts) {
            self.transcript.lines.push(Line { number: entry.seq, voice, text, time: entry.time, audience });
        }
    }
}

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::fs::{self, OpenOptions};
    use std::io::Write;

    use hwcode_core::{Catalog, Header};
    use serde_json::json;

    use super::*;

    fn peak_kib() -> usize {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    }

    #[test]
    fn a_long_log_is_read_without_being_held() {
        let folder = tempfile::tempdir().unwrap();
        let header = Header::new(folder.path().into(), folder.path().into());
        let (log, _) = Catalog::new(folder.path(), folder.path()).create(header).unwrap();
        let result = json!({ "call": "c", "status": "done", "text": "a line that the agent read\n".repeat(1000) });
        let (mut file, data) = (OpenOptions::new().append(true).open(log.path()).unwrap(), result.to_string());
        for seq in 2..=1000 {
            let head = format!(r#""seq":{seq},"time":"2026-01-01T00:00:00Z","actor":"main","kind":"tool.finished""#);
            writeln!(file, r#"{{{head},"data":{data}}}"#).unwrap();
        }
        let before = peak_kib();

        let transcript = Transcript::read(log.path()).unwrap();

        assert_eq!(transcript.end, 1000);
        assert!(peak_kib() - before < 14_000, "a log of 28 MB took {} KiB", peak_kib() - before);
    }
}
