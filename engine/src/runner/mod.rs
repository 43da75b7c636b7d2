//! Performs the machine's effects through the agent, and logs each result as an event.

mod audit;
mod brief;
mod checks;
mod command;
mod extensions;
mod files;
mod finish;
mod gate;
mod manifests;
mod person;
mod phase;
mod recheck;
mod reports;
mod work;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::sync::Arc;

use hwcode_core::{Agent, BoxFuture, Command, Driver, Entry, Fault, Log, Prompt, Stop};
use hwcode_guard::Rights;
use hwcode_sandbox::Scope;
use hwcode_snapshot::TreeId;
use secrecy::SecretString;

pub use self::extensions::tools_of_run;
use self::finish::Finish;
pub use self::person::Action;
use crate::lease::Leases;
use crate::machine::{Digests, Effect, Event, Stage, State};
use crate::{Registry, Run, launch};

/// Finds the value of a variable that a `run` phase lists under `secrets`.
pub type SecretLookup = Arc<dyn Fn(&str) -> Option<SecretString> + Send + Sync>;

/// What a run needs from the program around it.
#[derive(Clone)]
pub struct Services {
    pub registry: Arc<Registry>,
    pub secrets: SecretLookup,
    /// On the screen, a turn that ends in plain text is the user's turn and not a `finish`.
    pub screen: bool,
}

/// The driver of a session that is a run. New or resumed, it learns all from the log.
pub struct Runner {
    services: Services,
    finish: Arc<Finish>,
    followed: Option<Followed>,
}

/// The fold, and the log that feeds it with the agent's lines and our own.
struct Followed {
    run: Run,
    log: BufReader<File>,
}

/// Why an effect did not come to its result.
enum Halt {
    Stop(Box<Stop>),
    /// Something outside the workflow failed. The run can be resumed.
    Fault(Fault),
    /// The workflow cannot go on as it is written.
    Broke(String),
}

impl Halt {
    fn stop(stop: Stop) -> Self {
        Self::Stop(Box::new(stop))
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// One stretch of work, from a command to the next stop.
struct Drive<'a> {
    agent: &'a mut Agent,
    followed: &'a mut Followed,
    services: &'a Services,
    finish: &'a Finish,
    /// The project's tree, while nothing has run since it was captured.
    tree: Option<TreeId>,
    /// What globs were found to match since then.
    scans: HashMap<Vec<String>, Digests>,
    /// Whether that tree has been found to be within the phase's rights.
    is_audited: bool,
    /// A person's message, which waits until the model has its brief.
    prompt: Option<Prompt>,
}

impl Runner {
    pub fn new(services: Services) -> Self {
        Self { services, finish: Arc::default(), followed: None }
    }

    fn stretch<'a>(&'a mut self, agent: &'a mut Agent) -> Result<Drive<'a>, Fault> {
        let followed = match &mut self.followed {
            Some(followed) => followed,
            empty => {
                let followed = empty.insert(Followed::open(agent)?);
                let tools = extensions::listed_tools(&self.services.registry, &followed.run.state().workflow);
                tools.into_iter().for_each(|tool| agent.add_tool(tool));
                agent.add_tool(self.finish.clone());
                agent.set_attended(!followed.run.state().unattended);
                followed
            }
        };
        let (services, finish) = (&self.services, &*self.finish);
        Ok(Drive {
            agent,
            followed,
            services,
            finish,
            tree: None,
            scans: HashMap::new(),
            is_audited: false,
            prompt: None,
        })
    }
}

impl Driver for Runner {
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, command: Command) -> BoxFuture<'a, Result<Stop, Fault>> {
        Box::pin(async move { self.stretch(agent)?.go(command).await })
    }

    fn restate(&mut self, agent: &mut Agent) -> Result<(), Fault> {
        let mut drive = self.stretch(agent)?;
        drive.followed.catch_up(drive.agent)?;
        drive.restate().map_err(|_| Fault::new("cannot restate the run's phase").hint("carry the run on first"))
    }
}

impl Followed {
    fn open(agent: &Agent) -> Result<Self, Fault> {
        let path = agent.log_path();
        let failed = |error| Fault::io("read", path, &error);
        let run = Run::fold(&Log::read(path)?.1)?;
        let mut file = File::open(path).map_err(failed)?;
        file.seek(SeekFrom::End(0)).map_err(failed)?;
        Ok(Self { run, log: BufReader::new(file) })
    }

    fn catch_up(&mut self, agent: &Agent) -> Result<(), Fault> {
        for line in (&mut self.log).lines() {
            let entry = line.and_then(|line| Ok(Entry::parse(line)?));
            self.run.apply(&entry.map_err(|error| Fault::io("read", agent.log_path(), &error))?)?;
        }
        Ok(())
    }
}

impl Drive<'_> {
    async fn go(mut self, command: Command) -> Result<Stop, Fault> {
        self.followed.catch_up(self.agent)?;
        let Some(intent) = self.interpret(command)? else { return self.end().await };
        launch::check_preset(&self.state().workflow, self.agent.preset())?;
        let leases = Leases::lock(self.agent.state_folder())?;
        leases.ensure_free(&self.agent.header().root, Some(self.agent.log_path()))?;
        leases.take(&self.agent.header().root, self.agent.log_path())?;
        drop(leases);

        self.wake_extensions().await?;
        let users_changes = self.changes_while_stopped().await?;
        let crashed = self.run().watch.paused.is_none() && self.run().watch.start.is_some();
        self.record(Event::Resumed { crashed, interactive: self.services.screen })?;
        let stop = match self.carry_out(intent, users_changes).await {
            Ok(()) => self.advance().await,
            Err(fault) => Err(fault),
        };
        let paused = self.pause(matches!(stop, Ok(Stop::Answered(_)))).await;
        if self.state().has_ended() {
            self.end().await?;
        } else if paused.is_ok() {
            self.rest_extensions()?;
        }
        // The first fault is the cause. Without its pause the run only counts as crashed.
        stop.and_then(|stop| paused.map(|()| stop))
    }

    async fn advance(&mut self) -> Result<Stop, Fault> {
        loop {
            match self.perform().await {
                Ok(()) => {}
                Err(Halt::Stop(stop)) => return Ok(*stop),
                Err(Halt::Fault(fault)) => return Err(fault),
                Err(Halt::Broke(why)) => {
                    let reason = format!("phase `{}` cannot go on: {why}", self.state().visit.phase);
                    self.record(Event::Broke { reason })?;
                }
            }
        }
    }

    async fn perform(&mut self) -> Result<(), Halt> {
        match self.state().effect() {
            Effect::End => Err(Halt::stop(Stop::Ended)),
            Effect::Wait => {
                Err(Halt::stop(self.run().question().map_or(Stop::Interrupted, |open| Stop::Waiting(open.question))))
            }
            _ if self.agent.is_interrupted() => Err(Halt::stop(Stop::Interrupted)),
            Effect::Enter => self.enter().await,
            Effect::Tell => self.tell(),
            Effect::Work => self.work().await,
            Effect::RunCommand => self.run_command().await,
            Effect::ReportCutCommand => Ok(self.record(Event::CommandCut {})?),
            Effect::AskForm => self.ask_form().await,
            Effect::Check => self.check().await,
            Effect::OpenGate => self.open_gate().await,
            Effect::Leave => self.leave().await,
        }
    }

    /// Lets go of the root. A failed run keeps its snapshots, since it may be revived.
    async fn end(&mut self) -> Result<Stop, Fault> {
        self.agent.drop_calls("the run ended")?;
        self.rest_extensions()?;
        // No background job may go on writing in a root that another run can now take.
        let root = self.agent.header().root.clone();
        let scope = Scope::nothing("a run that has ended");
        self.agent.set_rights(Rights { scope, locked: true, ..Rights::unscoped(&root) }).await;
        self.agent.sync()?;
        Leases::lock(self.agent.state_folder())?.release(&root, self.agent.log_path());
        if !matches!(self.state().stage, Stage::Failed { .. }) {
            // Pins that stay behind cost only disk space.
            let _ = self.agent.store().release(&self.agent.header().id);
        }
        Ok(Stop::Ended)
    }

    fn run(&self) -> &Run {
        &self.followed.run
    }

    fn state(&self) -> &State {
        self.followed.run.state()
    }

    /// Logs an event, unless the machine would reject it: one such line would spoil the log for good.
    fn record(&mut self, event: Event) -> Result<(), Fault> {
        self.followed.catch_up(self.agent)?;
        self.allows(&event)?;
        self.agent.record(&event)?;
        self.followed.catch_up(self.agent)?;
        if matches!(event, Event::Entered { .. } | Event::Left { .. }) { self.write_progress() } else { Ok(()) }
    }

    fn allows(&self, event: &Event) -> Result<(), Fault> {
        self.state().step(event).map(drop).map_err(|rejected| self.refusal(rejected.0))
    }

    /// Why a command was not carried out, and what the run is waiting for.
    fn refusal(&self, why: impl Into<String>) -> Fault {
        let (standing, next) = self.run().waiting_for(false);
        Fault::new(why).cause(format!("run {} is {standing}", self.agent.header().id)).hint(next)
    }
}

#[cfg(test)]
mod tests;
