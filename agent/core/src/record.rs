//! The kinds of log line that the agent owns.

use std::path::PathBuf;

use hwcode_guard::{Grant, Preset};
use hwcode_model::{Ending, Image, Message, Reply, ToolSpec, Usage};
use hwcode_sandbox::Exit;
use hwcode_snapshot::TreeId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Answer, Delegate, Header, Kinds, Moment, Question, Undone};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum Record {
    #[serde(rename = "session.started")]
    Started(Header),
    /// The preset that holds from here on.
    #[serde(rename = "session.preset")]
    Preset { preset: Preset },
    /// What confines this process's commands.
    #[serde(rename = "session.sandbox")]
    Sandbox { backend: String },
    /// Untrusted content comes in here, as the result of `call` if there is one. Nothing takes it out again.
    #[serde(rename = "session.tainted")]
    Tainted {
        source: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<String>,
    },
    /// Commands have begun to use these ports of this machine.
    #[serde(rename = "session.ports")]
    Ports { ports: Vec<u16> },
    /// The project as it was before a turn first changed it.
    #[serde(rename = "session.tree")]
    Tree {
        tree: TreeId,
        /// Whether a journal records the changes that follow.
        #[serde(default)]
        has_journal: bool,
    },
    /// The project as a chat's work left it, when that work stopped.
    #[serde(rename = "session.settled")]
    Settled { tree: TreeId },
    /// A person chose another model.
    #[serde(rename = "session.model")]
    Model { name: String },
    /// A person changed the directory.
    #[serde(rename = "session.moved")]
    Moved { cwd: PathBuf, root: PathBuf },
    #[serde(rename = "session.rewound")]
    Rewound(Rewound),
    /// A person took back changes to files, and left the conversation as it is.
    #[serde(rename = "session.undone")]
    Undone(Undone),
    /// What the person thinks of the work so far. The model never hears of it.
    #[serde(rename = "session.rated")]
    Rated { good: bool, comment: String },
    /// The conversation of another session, which this one may start from.
    #[serde(rename = "session.carried")]
    Carried { from: String, messages: Vec<Message> },
    /// The carried conversation joins the context that has just started.
    #[serde(rename = "context.adopted")]
    Adopted {},
    /// A command that the person typed.
    #[serde(rename = "own.started")]
    OwnCommand { command: String, hidden: bool },
    #[serde(rename = "own.finished")]
    OwnOutput { text: String, exit: Exit },
    /// The model starts from nothing but this.
    #[serde(rename = "context.started")]
    Context { system: String, tools: Vec<ToolSpec> },
    /// The system prompt from here on, after a person has moved the session to where other instructions hold.
    #[serde(rename = "context.system")]
    System { system: String },
    /// The tools that are offered from here on.
    #[serde(rename = "context.tools")]
    Tools { tools: Vec<ToolSpec> },
    /// The server refused a request, which held `at_least` so many tokens, as too large. So `model` has this `window`,
    /// not the one that was `assumed`.
    #[serde(rename = "context.overflowed")]
    Overflowed { model: String, assumed: u64, window: u64, at_least: u64 },
    #[serde(rename = "context.compacting")]
    Compacting { tokens: u64, window: u64 },
    /// What one request for a summary cost.
    #[serde(rename = "context.summarised")]
    Summarised { model: String, usage: Usage },
    /// `opening` takes the place of all but the last `kept` messages. The sizes are estimates, in tokens.
    #[serde(rename = "context.compacted")]
    Compacted { opening: String, kept: usize, before: u64, after: u64 },
    #[serde(rename = "context.warning")]
    Warning { text: String },
    #[serde(rename = "message.user")]
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        origin: Origin,
    },
    #[serde(rename = "message.assistant")]
    Assistant { reply: Reply, usage: Usage, ending: Ending, model: String },
    #[serde(rename = "tool.started")]
    ToolStarted {
        call: String,
        tool: String,
        #[serde(default, skip_serializing_if = "is_default")]
        grant: Grant,
    },
    #[serde(rename = "tool.finished")]
    ToolFinished(ToolResult),
    /// A sub-agent takes up this call, for the first time or after a stop.
    #[serde(rename = "agent.delegated")]
    Delegated { call: String, delegate: Delegate },
    /// What one request of a sub-agent's cost the session.
    #[serde(rename = "agent.spent")]
    Spent { model: String, usage: Usage, steps: u64 },
    #[serde(rename = "hook.ran")]
    Hooked {
        owner: String,
        on: Moment,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        objection: Option<String>,
    },
    /// A tool call waits for a person.
    #[serde(rename = "question.asked")]
    Asked { call: String, question: Question },
    #[serde(rename = "question.answered")]
    Answered { call: String, answer: Answer },
    /// A person stopped the turn. It can be carried on.
    #[serde(rename = "turn.interrupted")]
    Interrupted {},
}

impl Kinds for Record {
    const FAMILIES: &'static [&'static str] =
        &["session", "context", "message", "tool", "question", "turn", "own", "agent", "hook"];

    fn from_line(line: &str) -> serde_json::Result<Self> {
        serde_json::from_str(line)
    }
}

impl Record {
    /// What a client tells the person about the context, if this line is about that.
    pub fn context_notice(&self) -> Option<String> {
        Some(match self {
            Self::Overflowed { window, .. } => {
                format!("The request was too large; the window is taken to be {window} tokens.")
            }
            Self::Compacting { tokens, window } => format!("Compacting: about {tokens} of {window} tokens are in use."),
            Self::Compacted { before, after, .. } => format!("Compacted from about {before} tokens to {after}."),
            Self::Warning { text } => text.clone(),
            _ => return None,
        })
    }

    /// What this line adds to the model's view.
    pub fn into_message(self) -> Option<Message> {
        match self {
            Self::User { text, images, .. } => Some(Message::User { text, images }),
            Self::Assistant { reply, .. } => Some(Message::Assistant(reply)),
            Self::ToolFinished(ToolResult { call, text, images, .. }) => Some(Message::Tool { call, text, images }),
            _ => None,
        }
    }
}

/// Whose words the messages are, and where they went. The agent's own state does not depend on these lines.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum Provenance {
    /// Of the message on the next line, the person typed only this.
    #[serde(rename = "provenance.typed")]
    Typed { text: String },
    /// Requests go to another server from here on.
    #[serde(rename = "provenance.endpoint")]
    Endpoint { address: Option<String> },
}

impl Kinds for Provenance {
    const FAMILIES: &'static [&'static str] = &["provenance"];
}

/// Everything from line `to` on was taken back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewound {
    pub to: u64,
    pub restored: Vec<PathBuf>,
    /// Files left as they were, since someone has changed them or has them open.
    pub kept: Vec<PathBuf>,
    /// Some of the work is not on record, so its changes stay.
    pub is_partial: bool,
}

/// Who wrote a message that the model sees as the user's.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Person,
    /// The turn loop, asking again after an empty or cut-off reply, or breaking a loop.
    Loop,
    /// The session, telling what the person did beside the conversation.
    Aside,
    /// A driver, with a tag by which it knows after a crash that the message was sent.
    Driver(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolResult {
    pub call: String,
    pub status: ToolStatus,
    /// What the model is told.
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Done,
    Failed,
    /// The door or a person said no.
    Refused,
    /// It started, and how far it got is unknown.
    Interrupted,
    /// It never started.
    Skipped,
}

/// What a call did, for the session and its clients rather than the model. Facts travel in the call's own line,
/// so no crash can part them from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The model knows this file as it was with this digest.
    Saw {
        path: PathBuf,
        digest: String,
        #[serde(default, skip_serializing_if = "is_default")]
        in_part: bool,
    },
    Changed {
        path: PathBuf,
        diff: String,
    },
    /// It changed something beyond this machine, such as a cloud account.
    ChangedRemotely(String),
    Ran {
        exit: Exit,
        jobs_running: bool,
    },
    /// The sandbox stopped a write, for this reason.
    Stopped(String),
    MovedTo(PathBuf),
    Todos(Vec<Todo>),
    /// The turn ends here, and the driver gets this value.
    Finished(Value),
    /// The turn ends here, and the driver counts a failure.
    TryFailed(FailedTry),
    /// The result holds text from this source, which neither the user nor the project wrote.
    Untrusted(String),
    /// The result is a sub-agent's report.
    Reported {
        is_tainted: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedTry {
    /// Named from what was run, so that the model cannot pass one approach off as another.
    pub approach: String,
    pub reason: String,
    /// Approaches that had failed, and have worked since.
    pub recovered: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todo {
    #[serde(alias = "content")]
    pub text: String,
    #[serde(default)]
    pub status: TodoStatus,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    #[default]
    #[serde(alias = "pending")]
    Todo,
    #[serde(alias = "in_progress")]
    Doing,
    #[serde(alias = "completed")]
    Done,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
