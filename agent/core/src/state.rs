//! Where the agent stands: a fold over its records.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use hwcode_guard::{Preset, Standing, Taint};
use hwcode_model::{Ending, ToolCall, Usage};
use hwcode_snapshot::TreeId;
use serde::Serialize;
use serde_json::Value;

use crate::{Answer, Delegate, Entry, Fact, Fault, Origin, Question, Record, Todo, standing};

#[derive(Debug, Clone, Default)]
pub struct State {
    pub root: PathBuf,
    pub cwd: PathBuf,
    /// Where `cd -` goes.
    pub previous_cwd: Option<PathBuf>,
    pub preset: Option<Preset>,
    pub backend: Option<String>,
    pub taint: Taint,
    pub spent: Spend,
    pub usage_by_model: BTreeMap<String, Usage>,
    /// The size of the conversation at the model's last reply.
    pub context_tokens: u64,
    /// What overflows have taught, by model: the window that was assumed, and the true one.
    windows: BTreeMap<String, (u64, u64)>,
    /// The model that a person chose during the session.
    pub model: Option<String>,
    /// The root as it was before the session first changed it.
    pub first_tree: Option<TreeId>,
    pub todos: Vec<Todo>,
    /// The model's last words in this turn.
    pub said: String,
    /// The tag of the driver's last message in this context.
    pub told: Option<String>,
    pub(crate) turn: Turn,
    /// The calls of the last reply that have no result yet.
    pub(crate) pending: Vec<Pending>,
    pub(crate) standing: Vec<Standing>,
    pub(crate) seen: Arc<HashMap<PathBuf, Seen>>,
    pub(crate) tree_is_saved: bool,
    /// Whether a command may have shown the model any file.
    pub(crate) has_run_command: bool,
    /// How many it has started.
    pub(crate) sub_agents: usize,
    /// The person has changed the directory since the last message.
    pub(crate) has_moved: bool,
    /// What the person has done beside the conversation, until the model is told.
    pub(crate) unheard: Vec<String>,
    /// The person's own command that is running, unless it is hidden.
    own_command: Option<String>,
}

/// A file as the model last saw it.
#[derive(Debug, Clone)]
pub struct Seen {
    pub digest: String,
    pub in_part: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Spend {
    /// Replies of the model.
    pub steps: u64,
    pub usage: Usage,
}

impl Spend {
    pub fn tokens(&self) -> u64 {
        self.usage.total()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Turn {
    /// The model has the next word.
    Open,
    /// The last reply had no call and was no answer either.
    Unclear(Ending),
    #[default]
    Answered,
    Finished(Value),
    Failed(crate::FailedTry),
}

#[derive(Debug, Clone)]
pub(crate) struct Pending {
    pub call: ToolCall,
    /// The reply ran out of tokens in this call.
    pub is_cut_off: bool,
    pub has_started: bool,
    /// Its result will be untrusted content.
    pub taints: bool,
    pub question: Option<Question>,
    pub answer: Option<Answer>,
    /// The sub-agent that is at work on it. The question and the answer are then that agent's.
    pub delegate: Option<Delegate>,
}

impl State {
    pub fn fold(entries: &[Entry]) -> Result<Self, Fault> {
        Self::fold_with(entries, drop)
    }

    /// Where a sub-agent starts.
    pub(crate) fn under(parent: &Self) -> Self {
        let Self { root, cwd, preset, taint, windows, .. } = parent.clone();
        Self { root, cwd, preset, taint, windows, ..Self::default() }
    }

    /// `keep` gets each record that no rewind has taken back.
    pub(crate) fn fold_with(entries: &[Entry], mut keep: impl FnMut(Record)) -> Result<Self, Fault> {
        let mut state = Self::default();
        let mut standing = standing(entries)?.into_iter().peekable();
        for entry in entries {
            match (standing.next_if(|next| std::ptr::eq(*next, entry)), entry.decode()?) {
                (Some(_), Some(record)) => {
                    state.apply(&record);
                    keep(record);
                }
                // What a rewound turn cost stays spent.
                (None, Some(Record::Assistant { usage, model, .. })) => state.spend(&model, usage),
                (None, Some(spent @ Record::Spent { .. })) => state.apply(&spent),
                (None, Some(Record::Summarised { usage, model })) => state.pay(&model, usage),
                _ => {}
            }
        }
        Ok(state)
    }

    fn spend(&mut self, model: &str, usage: Usage) {
        self.taint.model_acted();
        self.spent.steps += 1;
        self.pay(model, usage);
    }

    /// The model's window. A lesson lapses once the settings or the catalogue no longer say what was `assumed`.
    pub fn window(&self, model: &str, assumed: u64) -> u64 {
        self.windows.get(model).filter(|(then, _)| *then == assumed).map_or(assumed, |(_, window)| *window)
    }

    fn pay(&mut self, model: &str, usage: Usage) {
        self.spent.usage += usage;
        *self.usage_by_model.entry(model.to_owned()).or_default() += usage;
    }

    /// The question that a tool call is waiting on.
    pub fn question(&self) -> Option<&Question> {
        self.waiting()?.question.as_ref()
    }

    /// Whether the model would have the next word if the session were continued.
    pub fn is_mid_turn(&self) -> bool {
        matches!(self.turn, Turn::Open | Turn::Unclear(_))
    }

    pub(crate) fn waiting(&self) -> Option<&Pending> {
        self.pending.iter().find(|pending| pending.question.is_some() && pending.answer.is_none())
    }

    pub fn apply(&mut self, record: &Record) {
        match record {
            Record::Started(header) => (self.root, self.cwd) = (header.root.clone(), header.cwd.clone()),
            Record::Preset { preset } => self.preset = Some(*preset),
            Record::Sandbox { backend } => self.backend = Some(backend.clone()),
            Record::Tainted { source, call } => {
                self.taint.add_source(source);
                call.iter().for_each(|call| self.update(call, |pending| pending.taints = true));
            }
            Record::Ports { ports } => self.taint.add_ports(ports),
            Record::Tree { tree, .. } => {
                self.tree_is_saved = true;
                self.first_tree.get_or_insert_with(|| tree.clone());
            }
            Record::Settled { .. } => self.tree_is_saved = false,
            Record::Model { name } => self.model = Some(name.clone()),
            Record::Moved { cwd, root } => {
                self.learn(&Fact::MovedTo(cwd.clone()));
                if std::mem::replace(&mut self.root, root.clone()) != *root {
                    self.first_tree = None;
                }
                self.has_moved = true;
                self.unheard.push(format!("The user changed the directory to {}.", cwd.display()));
            }
            Record::Undone(undone) => {
                let names: Vec<_> = undone.restored.iter().take(20).map(|path| path.display().to_string()).collect();
                let note = format!("The user has undone the last changes to files, among them {}.", names.join(", "));
                self.unheard.extend((!names.is_empty()).then_some(note));
            }
            Record::OwnCommand { command, hidden } => self.own_command = (!hidden).then(|| command.clone()),
            Record::OwnOutput { text, .. } => {
                let note = |command| format!("The user ran this command:\n{command}\nIt printed:\n{text}");
                self.unheard.extend(self.own_command.take().map(note));
            }
            Record::User { origin: Origin::Aside, .. } => {
                self.unheard.clear();
                self.has_moved = false;
            }
            Record::Context { .. } => {
                (self.turn, self.told, self.seen) = Default::default();
                self.pending.clear();
                self.has_run_command = false;
            }
            Record::User { origin, .. } => {
                // An answer that was cut off goes on in the next reply.
                if self.turn != Turn::Unclear(Ending::Length) || *origin != Origin::Loop {
                    self.said.clear();
                }
                self.turn = Turn::Open;
                self.tree_is_saved &= *origin == Origin::Loop;
                if let Origin::Driver(tag) = origin {
                    self.told = Some(tag.clone());
                }
            }
            Record::Assistant { reply, usage, ending, model } => {
                self.spend(model, *usage);
                self.context_tokens = usage.total();
                // The server has taken more than it once refused, so it has been given a larger window.
                self.windows.retain(|name, (_, window)| name != model || usage.estimated || usage.input <= *window);
                self.turn = match ending {
                    _ if !reply.calls.is_empty() => Turn::Open,
                    Ending::Complete if !reply.answer().trim().is_empty() => Turn::Answered,
                    ending => Turn::Unclear(*ending),
                };
                if reply.calls.is_empty() {
                    self.said.push_str(reply.answer());
                } else {
                    self.said.clear();
                }
                let pending = |(index, call): (usize, &ToolCall)| Pending {
                    call: call.clone(),
                    is_cut_off: *ending != Ending::Complete && index + 1 == reply.calls.len(),
                    has_started: false,
                    taints: false,
                    question: None,
                    answer: None,
                    delegate: None,
                };
                self.pending = reply.calls.iter().enumerate().map(pending).collect();
            }
            Record::Overflowed { model, assumed, window, .. } => {
                self.windows.insert(model.clone(), (*assumed, *window));
            }
            Record::Summarised { model, usage } => self.pay(model, *usage),
            Record::Spent { model, usage, steps: 0 } => self.pay(model, *usage),
            Record::Spent { model, usage, .. } => self.spend(model, *usage),
            Record::Delegated { call, delegate } => {
                let is_new = self.pending.iter().any(|pending| pending.call.id == *call && pending.delegate.is_none());
                self.sub_agents += usize::from(is_new);
                self.update(call, |it| (it.delegate, it.question, it.answer) = (Some(delegate.clone()), None, None));
            }
            Record::Compacted { after, .. } => self.context_tokens = *after,
            Record::Rated { .. } | Record::Tools { .. } | Record::Compacting { .. } | Record::Warning { .. } => {}
            Record::ToolStarted { call, grant, .. } => {
                self.taint.add_grant(grant);
                self.update(call, |pending| pending.has_started = true);
            }
            Record::Asked { call, question } => {
                self.update(call, |pending| (pending.question, pending.answer) = (Some(question.clone()), None));
            }
            Record::Answered { call, answer } => {
                if let (
                    Answer::Approve { always: true, .. } | Answer::Remember,
                    Some(Question::Approval { standing, .. }),
                ) = (answer, self.question().cloned())
                {
                    self.standing.extend(standing);
                }
                self.update(call, |pending| pending.answer = Some(answer.clone()));
            }
            Record::ToolFinished(result) => {
                if self.pending.iter().any(|pending| pending.call.id == result.call && pending.taints) {
                    self.taint.add_content(&result.text);
                }
                self.pending.retain(|pending| pending.call.id != result.call);
                result.facts.iter().for_each(|fact| self.learn(fact));
            }
            Record::Hooked { .. }
            | Record::System { .. }
            | Record::Interrupted {}
            | Record::Rewound(_)
            | Record::Carried { .. }
            | Record::Adopted {} => {}
        }
    }

    fn update(&mut self, call: &str, change: impl FnOnce(&mut Pending)) {
        if let Some(pending) = self.pending.iter_mut().find(|pending| pending.call.id == call) {
            change(pending);
        }
    }

    fn learn(&mut self, fact: &Fact) {
        match fact {
            Fact::Saw { path, digest, in_part } => {
                let in_part = *in_part && self.seen.get(path).is_none_or(|seen| seen.in_part || seen.digest != *digest);
                Arc::make_mut(&mut self.seen).insert(path.clone(), Seen { digest: digest.clone(), in_part });
            }
            Fact::MovedTo(folder) => self.previous_cwd = Some(std::mem::replace(&mut self.cwd, folder.clone())),
            Fact::Todos(todos) => self.todos.clone_from(todos),
            Fact::Finished(value) => self.turn = Turn::Finished(value.clone()),
            Fact::TryFailed(failed) => self.turn = Turn::Failed(failed.clone()),
            // The person said yes to the model's plan, not to what a stranger's text may make of it.
            Fact::Untrusted(_) | Fact::Reported { is_tainted: true } => {
                self.standing.retain(|standing| !standing.is_remote())
            }
            Fact::Ran { .. } => self.has_run_command = true,
            Fact::Changed { .. } | Fact::ChangedRemotely(_) | Fact::Stopped(_) | Fact::Reported { .. } => {}
        }
    }
}
