//! The agent: one log, one model, the tools and the door between them. A driver tells it what to work on.

mod aside;
mod calls;
mod compact;
mod context;
mod delegate;
mod hooks;
mod rewind;
mod safety;
mod team;
mod turn;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use aside::Aside;
pub(crate) use compact::clip;
pub(crate) use context::Context;
use hwcode_guard::{Door, Grant, Preset, Redactor, Rights, Safeguards, is_public_registry};
use hwcode_model::Model;
use hwcode_sandbox::{Policy, Sandbox};
use hwcode_snapshot::{Store, TreeId};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
pub use turn::{Limit, Limits, Pause};

use crate::link::{Journal, Link};
use crate::log::MAIN;
use crate::record::Provenance;
use crate::session::Inbox;
use crate::{
    Answer, Entry, Event, Fault, Feature, Header, Kinds, Log, Moment, Origin, Prompt, Question, Record,
    SessionSettings, State, Terminal, Tool, Workspace, fill_form, folder_name, instructions, past,
};

/// In the state folder: a store for each root.
const SNAPSHOTS: &str = "snapshots";

/// All that an agent needs from outside. The root package fills it in from the settings.
#[derive(Clone)]
pub struct Setup {
    /// An error here is met only when the model is needed, so a run can be cancelled without one.
    pub model: Result<Model, Fault>,
    pub tools: Vec<Arc<dyn Tool>>,
    pub sandbox: Arc<Sandbox>,
    pub redactor: Arc<Redactor>,
    pub preset: Preset,
    pub settings: SessionSettings,
    /// The user's hwcode folder.
    pub state_folder: PathBuf,
    /// Whether a person can be asked, now or later. If not, every tool approval is a no.
    pub attended: bool,
}

pub struct Agent {
    /// Whose lines it writes.
    actor: String,
    setup: Setup,
    tools: Vec<(String, Arc<dyn Tool>)>,
    /// Those that end a phase or use credentials, which stay with the main agent.
    drivers_tools: Vec<String>,
    hooks: Arc<hooks::Hooks>,
    /// While sub-agents are at work.
    member: Option<team::Member>,
    features: Vec<Arc<dyn Feature>>,
    journal: Arc<Journal>,
    state: State,
    context: Context,
    own_sandbox: Option<Arc<Sandbox>>,
    rights: Rights,
    safeguards: Arc<Safeguards>,
    reached: Arc<std::sync::Mutex<Vec<String>>>,
    model_name: Option<String>,
    restated: String,
    store: Arc<Store>,
    has_logged_backend: bool,
    unclaimed_events: Option<UnboundedReceiver<Event>>,
    pub(crate) events: UnboundedSender<Event>,
    pub(crate) inbox: Inbox,
    pub(crate) cancel: CancellationToken,
}

impl Agent {
    /// `entries` are the lines that the log already holds.
    pub fn open(mut setup: Setup, log: Log, entries: &[Entry]) -> Result<Self, Fault> {
        let mut context = Context::default();
        let state = State::fold_with(entries, |record| context.apply(record))?;
        let root = state.root.clone();
        if !root.is_dir() {
            return Err(Fault::new(format!("this session worked in {}, which is gone", root.display()))
                .hint("put the folder back, or start a new session"));
        }
        let (events, receiver) = unbounded_channel();
        let mut agent = Self {
            tools: setup.tools.drain(..).map(|tool| (tool.spec().name, tool)).collect(),
            store: Arc::new(snapshot_store(&setup.state_folder, &root)),
            rights: Rights::unscoped(root),
            setup,
            actor: MAIN.to_owned(),
            drivers_tools: Vec::new(),
            hooks: Arc::default(),
            member: None,
            features: Vec::new(),
            journal: Arc::new(Journal::new(log, entries)),
            state,
            context,
            own_sandbox: None,
            safeguards: Arc::default(),
            reached: Arc::default(),
            model_name: None,
            restated: String::new(),
            has_logged_backend: false,
            unclaimed_events: Some(receiver),
            events,
            inbox: Inbox::default(),
            cancel: CancellationToken::new(),
        };
        // Whatever happened while no process held the log, the tree is saved again before it is touched.
        agent.state.tree_is_saved = false;
        Ok(agent)
    }

    pub fn header(&self) -> &Header {
        &self.journal.header
    }

    pub fn log_path(&self) -> &Path {
        &self.journal.path
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn settings(&self) -> &SessionSettings {
        &self.setup.settings
    }

    pub fn state_folder(&self) -> &Path {
        &self.setup.state_folder
    }

    pub fn preset(&self) -> Preset {
        self.setup.preset
    }

    pub fn sandbox(&self) -> &Arc<Sandbox> {
        &self.setup.sandbox
    }

    pub fn redactor(&self) -> &Arc<Redactor> {
        &self.setup.redactor
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.store
    }

    /// Whether a person has asked the present work to stop.
    pub fn is_interrupted(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Appends another crate's record to the log, and shows it to the client.
    pub fn record(&mut self, record: &impl Kinds) -> Result<Arc<Entry>, Fault> {
        self.log_reached(None, is_public_registry)?;
        self.journal.append(MAIN, record, &self.events)
    }

    /// The session as a feature's tools and checks reach it.
    pub fn link(&self) -> Link {
        Link {
            journal: self.journal.clone(),
            events: self.events.clone(),
            sandbox: self.setup.sandbox.clone(),
            redactor: self.setup.redactor.clone(),
            cancel: self.cancel.clone(),
        }
    }

    /// Makes the log survive a power cut. The session does this at every stop.
    pub fn sync(&self) -> Result<(), Fault> {
        self.journal.sync()
    }

    /// Their tools come in [`Setup::tools`], where the user's choice of tools has been applied.
    pub fn set_features(&mut self, features: Vec<Arc<dyn Feature>>) {
        self.features = features;
    }

    /// Offers a tool from the next context on.
    pub fn add_tool(&mut self, tool: Arc<dyn Tool>) {
        let name = tool.spec().name;
        self.tools.retain(|(other, _)| *other != name);
        if !self.drivers_tools.contains(&name) {
            self.drivers_tools.push(name.clone());
        }
        self.tools.push((name, tool));
    }

    /// Offers those tools in the present context too, at the price of the provider's prompt cache.
    pub fn offer_new_tools(&mut self) -> Result<(), Fault> {
        let tools: Vec<_> = self.tools.iter().map(|(_, tool)| tool.spec()).collect();
        match &self.context.conversation {
            Some(conversation) if conversation.tools() != tools => self.commit(Record::Tools { tools }),
            _ => Ok(()),
        }
    }

    pub fn set_attended(&mut self, attended: bool) {
        self.setup.attended = attended;
    }

    /// Another model on the same endpoint, or with `None` the user's own.
    pub fn use_model(&mut self, name: Option<String>) {
        self.model_name = name;
    }

    pub(crate) fn set_model(&mut self, model: Model) -> Result<(), Fault> {
        let (name, address) = (model.name().to_owned(), model.endpoint());
        let before = std::mem::replace(&mut self.setup.model, Ok(model));
        if before.as_ref().ok().and_then(Model::endpoint) != address {
            self.record(&Provenance::Endpoint { address })?;
        }
        if before.is_ok_and(|before| before.name() != name) { self.commit(Record::Model { name }) } else { Ok(()) }
    }

    /// Starts a new session from the conversation of the one at `log`, unless its driver asks for a fresh context.
    pub fn carry_on_from(&mut self, log: &Path) -> Result<(), Fault> {
        let (earlier, messages) = past::conversation(log)?;
        self.inherit(&State::fold(&Log::read(log)?.1)?.taint)?;
        if messages.is_empty() { Ok(()) } else { self.commit(Record::Carried { from: earlier.id, messages }) }
    }

    /// Holds every later call to these rights, and ends background jobs that have more.
    pub async fn set_rights(&mut self, rights: Rights) {
        self.rights = rights;
        self.setup.sandbox.narrow(&self.policy().scope).await;
    }

    pub(crate) fn set_preset(&mut self, preset: Preset) -> Result<(), Fault> {
        self.setup.preset = preset;
        if self.state.preset == Some(preset) { Ok(()) } else { self.commit(Record::Preset { preset }) }
    }

    /// What the kernel holds a command to under the present rights, with nothing granted.
    pub fn policy(&self) -> Policy {
        self.door().policy(&Grant::default())
    }

    /// The same for a workflow's own commands and checks.
    pub fn workflow_policy(&self) -> Policy {
        self.door().workflow_policy()
    }

    /// A way to run commands that have already been decided, such as a workflow's checks.
    pub fn terminal(&mut self, source: &str) -> Result<Terminal, Fault> {
        self.log_backend()?;
        Ok(self.terminal_for(source))
    }

    /// The project's tree as it is now, kept in the private store.
    pub async fn snapshot(&self) -> Result<TreeId, Fault> {
        let store = self.store.clone();
        let failed = || Fault::new("cannot save a snapshot of the project");
        match tokio::task::spawn_blocking(move || store.capture()).await {
            Ok(captured) => captured.map_err(|error| failed().cause(&error).maybe_hint(error.hint())),
            Err(crash) => Err(failed().cause(crash)),
        }
    }

    /// Gives the model a person's message, unless a hook objects.
    pub async fn prompt(&mut self, prompt: Prompt) -> Result<(), Fault> {
        match self.consult(Moment::BeforeTurn, serde_json::json!({ "prompt": prompt.text })).await? {
            Some(objection) => Err(Fault::new("the message was not sent").cause(objection)),
            None => self.add_message(prompt, Origin::Person),
        }
    }

    /// Gives the model a driver's message. `state().told` holds the tag afterwards, also after a crash.
    pub fn tell(&mut self, tag: &str, text: String) -> Result<(), Fault> {
        self.add_message(text.into(), Origin::Driver(tag.to_owned()))
    }

    /// Starts the model from nothing but the system prompt.
    pub fn fresh_context(&mut self) -> Result<(), Fault> {
        self.start_context(None)
    }

    fn start_context(&mut self, role: Option<String>) -> Result<(), Fault> {
        self.drop_calls("the work moved on")?;
        let workspace = self.workspace();
        let tools: Vec<_> = self.tools.iter().map(|(_, tool)| tool.spec()).collect();
        let sections = self.features.iter().filter_map(|feature| feature.prompt(&workspace, &tools).transpose());
        let sections = sections.chain(role.map(Ok)).collect::<Result<Vec<_>, _>>()?;
        let system = instructions::system_prompt(&workspace, &self.setup.state_folder, &sections)?;
        self.commit(Record::Context { system, tools })
    }

    /// Answers the question of `state().question()`. The call goes on at the next `work`.
    pub fn answer(&mut self, answer: Answer) -> Result<(), Fault> {
        let Some(waiting) = self.state.waiting() else {
            return Err(Fault::usage("the session is not waiting for an answer"));
        };
        match (&waiting.question, &answer) {
            (Some(Question::Form { fields, .. }), Answer::Values { values }) => drop(fill_form(fields, values)?),
            (question, Answer::Remember) => self.remember(question.as_ref())?,
            (Some(Question::Form { .. }), Answer::Approve { .. }) => {
                return Err(Fault::usage("the open question needs an answer, not an approval"));
            }
            (_, Answer::Values { .. }) => return Err(Fault::usage("the open question needs a yes or a no")),
            _ => {}
        }
        self.commit(Record::Answered { call: waiting.call.id.clone(), answer })
    }

    /// Everything that the agent does from here on. A `Session` claims this for its client.
    pub(crate) fn subscribe(&mut self) -> UnboundedReceiver<Event> {
        self.unclaimed_events.take().unwrap_or_else(|| unbounded_channel().1)
    }

    pub(crate) async fn close(self) {
        futures_util::future::join_all(self.features.iter().map(|feature| feature.close())).await;
        for sandbox in self.own_sandbox.iter().chain([&self.setup.sandbox]) {
            sandbox.close().await;
        }
        // Old snapshots that stay another day do no harm, so a failure here is not the session's.
        let _ = Store::prune_all_when_due(&self.state_folder().join(SNAPSHOTS));
    }

    fn add_message(&mut self, Prompt { text, images, typed }: Prompt, origin: Origin) -> Result<(), Fault> {
        if self.context.conversation.is_none() {
            self.fresh_context()?;
            if !self.context.carried.is_empty() {
                self.commit(Record::Adopted {})?;
            }
        }
        self.drop_calls("a new message came first")?;
        self.log_reached(None, is_public_registry)?;
        if !self.state.unheard.is_empty() {
            let text = self.state.unheard.join("\n\n");
            self.commit(Record::User { text, images: Vec::new(), origin: Origin::Aside })?;
        }
        if let Some(typed) = typed.filter(|typed| typed.trim() != text.trim()) {
            self.record(&Provenance::Typed { text: self.setup.redactor.redact(&typed).into_owned() })?;
        }
        let text = self.setup.redactor.redact(&text).into_owned();
        self.commit(Record::User { text, images, origin })
    }

    /// The only way that the agent's state changes, so a resumed agent is the one that stopped.
    fn commit(&mut self, record: Record) -> Result<(), Fault> {
        if self.is_sub_agent() { self.commit_in_team(record) } else { self.commit_own(record) }
    }

    fn commit_own(&mut self, record: Record) -> Result<(), Fault> {
        self.journal.append(&self.actor, &record, &self.events)?;
        self.state.apply(&record);
        self.context.apply(record);
        Ok(())
    }

    fn replay(&mut self, entries: &[Entry]) -> Result<(), Fault> {
        self.context = Context::default();
        self.state = State::fold_with(entries, |record| self.context.apply(record))?;
        self.state.tree_is_saved = false;
        Ok(())
    }

    fn log_backend(&mut self) -> Result<(), Fault> {
        // With no back end, running the command gives the reason.
        if !self.has_logged_backend
            && let Ok(backend) = self.setup.sandbox.backend()
        {
            self.commit(Record::Sandbox { backend: backend.to_string() })?;
            self.has_logged_backend = true;
        }
        Ok(())
    }

    fn door(&self) -> Door<'_> {
        let (Setup { preset, sandbox, .. }, State { standing, taint, .. }) = (&self.setup, &self.state);
        Door { preset: *preset, rights: &self.rights, standing, sandbox, safeguards: &self.safeguards, taint }
    }

    fn terminal_for(&self, source: &str) -> Terminal {
        Terminal {
            sandbox: self.setup.sandbox.clone(),
            redactor: self.setup.redactor.clone(),
            events: self.events.clone(),
            source: if self.is_sub_agent() { format!("{}:{source}", self.actor) } else { source.to_owned() },
            reached: self.reached.clone(),
            cancel: self.cancel.clone(),
        }
    }

    fn workspace(&self) -> Workspace {
        let State { root, cwd, previous_cwd, seen, .. } = &self.state;
        Workspace {
            root: root.clone(),
            // A command may have removed the directory that it ran in.
            cwd: if cwd.is_dir() { cwd.clone() } else { root.clone() },
            previous_cwd: previous_cwd.clone(),
            locked: self.rights.locked,
            preset: self.setup.preset,
            is_tainted: self.state.taint.is_tainted(),
            sandbox: self.setup.sandbox.clone(),
            redactor: self.setup.redactor.clone(),
            shell_timeout: Duration::from_secs(self.setup.settings.shell_timeout_seconds),
            seen: seen.clone(),
            store: self.store.clone(),
            link: self.link(),
        }
    }
}

/// The private store of one root's trees.
pub fn snapshot_store(state_folder: &Path, root: &Path) -> Store {
    Store::new(state_folder.join(SNAPSHOTS).join(folder_name(root)), root.to_owned()).without(state_folder.to_owned())
}
