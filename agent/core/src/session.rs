//! The one API that every client uses: commands in, events out.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::BoxFuture;
use hwcode_guard::{Preset, Redactor};
use hwcode_model::{Image, Model, Progress};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Answer, Aside, Entry, Fault, Question, each_text};

#[derive(Debug, Clone)]
pub enum Command {
    /// Starts a turn. During one, it reaches the model before its next step.
    Prompt(Prompt),
    /// Carries on from wherever the log stands.
    Continue,
    Answer(Answer),
    Interrupt,
    SetPreset(Preset),
    /// From the next step on.
    SetModel(Box<Model>),
    /// Ends in `Event::AsideDone`, and leaves an open question open.
    Aside(Aside),
    /// Something that only the session's driver knows, such as a workflow's `back`.
    Driver(Value),
}

impl Command {
    /// Without the secrets that a person typed into an answer, which a driver logs as it comes.
    fn redacted(mut self, redactor: &Redactor) -> Command {
        let mut redact = |text: &mut String| *text = redactor.redact_typed(text).into_owned();
        match &mut self {
            Command::Answer(Answer::Revise { comment }) => redact(comment),
            Command::Answer(Answer::Values { values }) => values.iter_mut().for_each(|(_, value)| redact(value)),
            Command::Driver(value) => each_text(value, &mut redact),
            _ => {}
        }
        self
    }
}

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<Image>,
    /// The person's own words, where `text` holds more: piped input, a paste or a template.
    pub typed: Option<String>,
}

impl Prompt {
    /// Whether a text is more than people type, so that it may well be someone else's.
    pub fn is_long(text: &str) -> bool {
        text.len() >= 1_500 || text.lines().count() >= 8
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

#[derive(Debug)]
pub enum Event {
    /// A line was added to the log. A client can draw a resumed session from the old lines in the same way.
    Logged(Arc<Entry>),
    /// A piece of a reply, or a wait before a retry.
    Model(Progress),
    /// A sample of what a running command prints. `source` is a call's id, or a driver's own label.
    Output {
        source: String,
        text: String,
    },
    /// A command came while the session was at work, and was not carried out.
    Rejected(Fault),
    AsideDone(Result<(), Fault>),
    /// The work goes on once this form is answered or dropped. Nothing of it is logged.
    Private(crate::PrivateForm),
    /// The session waits for its next command.
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stop {
    /// The turn is over, with the model's last words.
    Answered(String),
    Waiting(Question),
    Interrupted,
    /// The driver has come to an end; its own records say which.
    Ended,
    /// The command was refused or the work could not go on. The session can be continued.
    Failed(Fault),
}

/// What decides the agent's next piece of work: a plain chat, or a workflow.
pub trait Driver: Send {
    /// Carries out a command and works until there is a reason to stop. It gets only those that concern its work.
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, command: Command) -> BoxFuture<'a, Result<Stop, Fault>>;

    /// Brings [`Agent::restate`] up to date, before a compaction that comes between the driver's own commands.
    fn restate(&mut self, _agent: &mut Agent) -> Result<(), Fault> {
        Ok(())
    }
}

/// What arrived while the agent was at work, for it to pick up between steps.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inbox(Arc<Mutex<Mail>>);

#[derive(Debug, Default)]
pub(crate) struct Mail {
    pub prompts: Vec<Prompt>,
    pub preset: Option<Preset>,
    pub model: Option<Model>,
}

impl Inbox {
    pub fn open(&self) -> MutexGuard<'_, Mail> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A client's end of a running session.
pub struct Session {
    commands: UnboundedSender<Command>,
    events: UnboundedReceiver<Event>,
    inbox: Inbox,
    /// `None` once it is released.
    task: Option<JoinHandle<()>>,
}

impl Session {
    /// Starts the session, which does nothing until its first command.
    pub fn start(mut agent: Agent, driver: impl Driver + 'static) -> Self {
        let (commands, inbound) = unbounded_channel();
        let events = agent.subscribe();
        Self { commands, events, inbox: agent.inbox.clone(), task: Some(tokio::spawn(serve(agent, driver, inbound))) }
    }

    pub fn send(&self, command: Command) {
        // If the task has died, `next` says so.
        let _ = self.commands.send(command);
    }

    /// Leaves a message for the model's next step. Unlike `Command::Prompt` it never starts a turn, so it cannot
    /// brush aside a question that the client has yet to see.
    pub fn steer(&self, prompt: Prompt) {
        self.inbox.open().prompts.push(prompt);
    }

    /// How many messages the model has yet to get.
    pub fn unread(&self) -> usize {
        self.inbox.open().prompts.len()
    }

    /// Takes those messages back.
    pub fn take_unread(&self) -> Vec<Prompt> {
        std::mem::take(&mut self.inbox.open().prompts)
    }

    /// The next event. Safe to cancel, so it can stand in a `select!`.
    pub async fn next(&mut self) -> Event {
        if self.is_released() {
            return std::future::pending().await;
        }
        self.events.recv().await.unwrap_or_else(|| {
            let fault = Fault::new("the session stopped unexpectedly").hint("its log is intact, so resume it");
            Event::Stopped(Stop::Failed(fault))
        })
    }

    /// Stops any work, ends background jobs and lets go of the log.
    pub async fn close(mut self) {
        self.release().await;
    }

    /// [`Self::close`] for a client that goes on showing the session. It takes no more commands.
    pub async fn release(&mut self) {
        self.commands = unbounded_channel().0;
        if let Some(task) = self.task.take() {
            let _ = task.await;
        }
    }

    pub fn is_released(&self) -> bool {
        self.task.is_none()
    }
}

async fn serve(mut agent: Agent, mut driver: impl Driver, mut commands: UnboundedReceiver<Command>) {
    let (inbox, events) = (agent.inbox.clone(), agent.events.clone());
    while let Some(command) = commands.recv().await {
        let stop = match command {
            Command::Interrupt => continue,
            Command::SetPreset(preset) => {
                // A choice that came too late for the last turn must not overtake this one.
                inbox.open().preset = None;
                let Err(fault) = agent.set_preset(preset) else { continue };
                Err(fault)
            }
            Command::SetModel(model) => {
                inbox.open().model = None;
                let Err(fault) = agent.set_model(*model) else { continue };
                Err(fault)
            }
            Command::Aside(aside) => {
                let cancel = CancellationToken::new();
                agent.cancel = cancel.clone();
                let work = async {
                    if let Aside::Compact { .. } = aside {
                        driver.restate(&mut agent)?;
                    }
                    agent.aside(aside).await
                };
                let done = tokio::select! {
                    biased;
                    done = work => done,
                    never = listen(&mut commands, &inbox, &cancel, &events) => match never {},
                };
                let _ = events.send(Event::AsideDone(done));
                continue;
            }
            command => {
                let cancel = CancellationToken::new();
                agent.cancel = cancel.clone();
                let command = command.redacted(agent.redactor());
                let stop = tokio::select! {
                    biased;
                    stop = driver.drive(&mut agent, command) => stop,
                    never = listen(&mut commands, &inbox, &cancel, &events) => match never {},
                };
                let settled = agent.settle().await.and_then(|()| agent.sync());
                stop.and_then(|stop| settled.map(|()| stop))
            }
        };
        let _ = events.send(Event::Stopped(stop.unwrap_or_else(Stop::Failed)));
    }
    agent.close().await;
}

/// Takes the commands that come during work.
async fn listen(
    commands: &mut UnboundedReceiver<Command>,
    inbox: &Inbox,
    cancel: &CancellationToken,
    events: &UnboundedSender<Event>,
) -> std::convert::Infallible {
    while let Some(command) = commands.recv().await {
        match command {
            Command::Interrupt => cancel.cancel(),
            Command::Prompt(prompt) => inbox.open().prompts.push(prompt),
            Command::SetPreset(preset) => inbox.open().preset = Some(preset),
            Command::SetModel(model) => inbox.open().model = Some(*model),
            // An answer is never kept for later: it would land on a question that nobody has seen.
            _ => drop(events.send(Event::Rejected(Fault::new("the agent is at work").hint("stop it first, or wait")))),
        }
    }
    cancel.cancel();
    std::future::pending().await
}
