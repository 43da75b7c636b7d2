//! What a tool is. Features add tools through these traits, and never edit the turn loop.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use hwcode_guard::{Effect, Preset, Reach, Redactor};
use hwcode_model::{Image, ToolSpec};
use hwcode_sandbox::{Located, Policy, Sandbox};
use hwcode_snapshot::Store;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::state::Seen;
use crate::{Answer, Brief, Fact, Journals, Link, Preview, Question, Terminal};

pub trait Tool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    /// Names by which a phase's `tools` can allow this one, besides its own.
    fn classes(&self) -> &[&str] {
        &[]
    }

    /// Whether a call that a crash cut short can simply run again, because it does nothing outside the log.
    fn is_repeatable(&self) -> bool {
        false
    }

    /// Whether a sub-agent may have it too.
    fn is_delegable(&self) -> bool {
        true
    }

    /// Checks the arguments, changing nothing. An error is what the model is told.
    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String>;

    /// Where it is a gateway to a tool of this name: its own arguments for that call.
    fn forward(&self, _name: &str, _arguments: &Value) -> Option<Value> {
        None
    }
}

/// One call, ready to go to the door.
pub trait Action: Send + Sync {
    /// All that the call will touch. One that does not say is taken to do everything.
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Undeclared]
    }

    /// The name by which rules, phases and hooks know this call, where its tool is a gateway to others.
    fn known_as(&self) -> Option<&str> {
        None
    }

    /// Why the model says that it needs more than the default, for a person who is asked.
    fn reason(&self) -> Option<&str> {
        None
    }

    /// What must be read before it is known whether to ask. The call is prepared again afterwards, and must then
    /// have no inquiry left.
    fn inquiry(&self, _workspace: &Workspace) -> Option<BoxFuture<'static, ()>> {
        None
    }

    /// What a person sees if the door asks. An error means that the call would fail anyway.
    fn preview(&self, _workspace: &Workspace) -> Result<Option<Preview>, String> {
        Ok(None)
    }

    /// A question that must be answered first. The answer arrives in `Permit::answer`.
    fn question(&self) -> Option<Question> {
        None
    }

    /// Work for a sub-agent, which the agent then starts in place of `run`.
    fn brief(&self) -> Option<Brief> {
        None
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>>;
}

/// The session as a tool sees it.
#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub previous_cwd: Option<PathBuf>,
    /// A workflow holds the session to its root.
    pub locked: bool,
    pub preset: Preset,
    pub is_tainted: bool,
    /// Whether a person can be asked.
    pub is_attended: bool,
    pub sandbox: Arc<Sandbox>,
    pub redactor: Arc<Redactor>,
    pub shell_timeout: Duration,
    pub seen: Arc<HashMap<PathBuf, Seen>>,
    /// Whether a command may have shown the model any file.
    pub has_run_command: bool,
    pub journals: Journals,
    pub store: Arc<Store>,
    pub link: Link,
}

impl Workspace {
    pub fn locate(&self, named: impl AsRef<Path>) -> Located {
        self.sandbox.locate(&self.root, &self.cwd, named.as_ref())
    }

    /// A path as the model should name it: from the current directory where it lies below that.
    pub fn show<'a>(&self, path: &'a Path) -> std::path::Display<'a> {
        path.strip_prefix(&self.cwd).ok().filter(|rest| *rest != Path::new("")).unwrap_or(path).display()
    }
}

/// What the door gave one call.
pub struct Permit {
    pub policy: Policy,
    pub reach: Reach,
    pub terminal: Terminal,
    pub answer: Option<Answer>,
}

#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    pub images: Vec<Image>,
    pub facts: Vec<Fact>,
}

/// A call that touches nothing, so that its result is known once it is prepared.
impl Action for Output {
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn run(self: Box<Self>, _: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async { Ok(*self) })
    }
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn with(mut self, fact: Fact) -> Self {
        self.facts.push(fact);
        self
    }
}

pub fn parse_arguments<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("Wrong arguments: {error}."))
}

pub fn tool_spec(name: &str, description: &str, required: &[&str], properties: Value) -> ToolSpec {
    let parameters = serde_json::json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

/// Runs file work off the session's thread, so that reads overlap and an interrupt is heard.
pub(crate) fn blocking(
    work: impl FnOnce() -> Result<Output, String> + Send + 'static,
) -> BoxFuture<'static, Result<Output, String>> {
    Box::pin(async { tokio::task::spawn_blocking(work).await.map_err(|error| format!("The tool crashed: {error}."))? })
}
