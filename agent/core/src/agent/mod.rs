//! The agent: one log, one model, the tools and the door between them. A driver tells it what to work on.

mod aside;
mod calls;
mod compact;
mod context;
mod delegate;
mod hooks;
mod left_out;
mod messages;
mod repeats;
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
use hwcode_journal::Recorder;
use hwcode_model::Model;
use hwcode_sandbox::{Policy, Sandbox};
use hwcode_snapshot::{SnapshotError, Store, TreeId};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;
pub use turn::{Limit, Limits, Pause};

use crate::link::{Journal, Link};
use crate::log::MAIN;
use crate::record::Provenance;
use crate::session::Inbox;
use crate::snapshots::SNAPSHOTS;
use crate::{
    Entry, Event, Fault, Feature, Header, Kinds, Log, Origin, Record, SessionSettings, State, Terminal, Tool,
    Workspace, off_thread, snapshot_store,
};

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
    repeats: repeats::Repeats,
    store: Arc<Store>,
    has_logged_backend: bool,
    /// On macOS: the journals that wait to see which ignored files the turn changes.
    left_out: Vec<Recorder>,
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
        setup.redactor.move_to(&root);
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
            repeats: Default::default(),
            has_logged_backend: false,
            left_out: Vec::new(),
            unclaimed_events: Some(receiver),
            events,
            inbox: Inbox::default(),
            cancel: CancellationToken::new(),
        };
        // Whatever happened while no process held the log, the tree is saved again before it is touched.
        agent.state.tree_is_saved = false;
        agent.start_journal(entries.last().map_or(0, |entry| entry.seq));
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
        self.check_root()?;
        let lent = self.withdraw_output().await?;
        let store = lent.into_iter().fold(Store::clone(&self.store), Store::without);
        let failed = |error: SnapshotError| {
            Fault::new("cannot save a snapshot of the project").cause(&error).maybe_hint(error.hint())
        };
        off_thread(move || store.capture().map_err(failed)).await
    }

    /// Gives the paths that background jobs keep.
    async fn withdraw_output(&self) -> Result<Vec<PathBuf>, Fault> {
        let withdrawn = self.setup.sandbox.withdraw_output().await;
        withdrawn.map_err(|error| Fault::new("cannot take back build output").cause(&error).maybe_hint(error.hint()))
    }

    /// Work that went on would make the folder again, and split the project in two.
    pub fn check_root(&self) -> Result<(), Fault> {
        match self.state.root.is_dir() {
            true => Ok(()),
            false => Err(Fault::new(format!("the project's folder {} is gone", self.state.root.display()))
                .cause("it was renamed, moved or removed while hwcode worked in it")
                .hint("put the folder back, then carry on")),
        }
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
        self.journals().remove_expired();
    }

    /// The only way that the agent's state changes, so a resumed agent is the one that stopped.
    fn commit(&mut self, record: Record) -> Result<(), Fault> {
        if self.is_sub_agent() { self.commit_in_team(record) } else { self.commit_own(record) }
    }

    fn commit_own(&mut self, record: Record) -> Result<(), Fault> {
        let entry = self.journal.append(&self.actor, &record, &self.events)?;
        if matches!(record, Record::User { origin: Origin::Person | Origin::Driver(_), .. }) && !self.is_sub_agent() {
            self.start_journal(entry.seq);
        }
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
            is_attended: self.setup.attended,
            is_tainted: self.state.taint.is_tainted(),
            sandbox: self.setup.sandbox.clone(),
            redactor: self.setup.redactor.clone(),
            shell_timeout: Duration::from_secs(self.setup.settings.shell_timeout_seconds),
            seen: seen.clone(),
            has_run_command: self.state.has_run_command,
            journals: self.journals(),
            store: self.store.clone(),
            link: self.link(),
        }
    }
}
