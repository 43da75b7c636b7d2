//! Plays one test, in a repository of its own, with no network and no real secret.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hwcode_core::{Agent, Catalog, Command, Event, Fault, Header, Log, Session, Setup, Stop, Tool};
use hwcode_engine::{Action, Launch, Registry, Runner, Services, Workflow, begin};
use hwcode_guard::{Preset, Redactor};
use hwcode_sandbox::{Host, Mode, Network, Sandbox, SandboxSettings};
use serde::Serialize;

use super::coverage::Transition;
use super::expect::Seen;
use super::file::{Answer, Case};
use super::stand_ins::{Part, cast};
use crate::repository::{commit_all, write_all};

const PROGRAMS: &str = ".hwcode/test-programs";

/// What the program around the tests lends them.
pub struct Theatre {
    pub host: Host,
    pub mode: Mode,
    pub tools: Vec<Arc<dyn Tool>>,
    pub registry: fn() -> Registry,
}

#[derive(Serialize)]
pub struct Outcome {
    pub name: String,
    /// Empty if it passed.
    pub failures: Vec<String>,
    /// What happened, line by line.
    pub story: Vec<String>,
    pub seconds: f64,
    #[serde(skip)]
    pub(super) taken: Vec<Transition>,
}

impl Outcome {
    pub fn new(name: String, failures: Vec<String>, seconds: f64) -> Self {
        Self { name, failures, story: Vec::new(), seconds, taken: Vec::new() }
    }
}

impl Theatre {
    pub async fn play(&self, workflow: &Workflow, name: &str, case: &Case) -> Result<Outcome, Fault> {
        let began = Instant::now();
        let unmade = |error| Fault::io("create a folder in", &std::env::temp_dir(), &error);
        let scratch = hwcode_disk::Scratch::for_work("rehearsal").map_err(unmade)?;
        let folder = scratch.path();
        let (root, state) = (folder.join("project"), folder.join("state"));
        furnish(&root, case)?;
        let mut outcome = Outcome::new(name.into(), Vec::new(), 0.0);
        let part = Part::new(case);
        match self.open(workflow, case, &part, &root, &state) {
            Ok((session, log)) => {
                let (rejections, mut failures) = converse(session, case, &root).await;
                let seen = Seen::in_log(&log, rejections)?;
                failures.extend(seen.compare(&case.expect.clone().unwrap_or_default(), &root));
                let unused =
                    case.model.keys().filter(|phase| seen.path.contains(phase) && !part.left()[*phase].is_empty());
                failures.extend(unused.map(|phase| format!("the model never took the last of its steps in `{phase}`")));
                (outcome.failures, outcome.story, outcome.taken) = (failures, seen.story, seen.taken);
            }
            Err(fault) => outcome.failures.push(format!("the run did not start: {fault}")),
        }
        Ok(Outcome { seconds: began.elapsed().as_secs_f64(), ..outcome })
    }

    fn open(
        &self,
        workflow: &Workflow,
        case: &Case,
        part: &Part,
        root: &Path,
        state: &Path,
    ) -> Result<(Session, PathBuf), Fault> {
        let screen = case.interactive.unwrap_or_default();
        let launch = Launch {
            workflow: workflow.clone(),
            request: case.request.clone().or_else(|| workflow.request.clone()).unwrap_or_default(),
            inputs: case.inputs.clone().into_iter().collect(),
            interactive: screen,
            // A file cannot say yes for a person where that would leave the sandbox.
            unattended: true,
            preset: Preset::Auto,
        };
        let (log, entries): (Log, _) =
            begin(launch, Header::new(root.into(), root.into()), &Catalog::new(state, root), state)?;
        let mut host = self.host.clone();
        // The sandbox hides `~/.hwcode` and its own folder, so it keeps the user's folder if that is another.
        if !host.state.exists() || host.state == host.home.join(".hwcode") {
            host.state = state.into();
        }
        host.hidden_env.extend(workflow.secrets().map(String::from));
        for (_, path) in host.env.iter_mut().filter(|(name, _)| name == "PATH") {
            *path = [root.join(PROGRAMS).as_os_str(), path].join(":".as_ref());
        }
        let confined = SandboxSettings { mode: self.mode, network: Network::None, ..SandboxSettings::default() };
        let setup = Setup {
            model: Ok(part.model(Arc::new(workflow.clone()))),
            tools: self.tools.clone(),
            sandbox: Arc::new(Sandbox::new(confined, host, &log.header().id)),
            redactor: Arc::new(Redactor::new([])),
            preset: Preset::Auto,
            settings: Default::default(),
            state_folder: state.into(),
            attended: false,
        };
        let secrets = Arc::new(|name: &str| Some(format!("not-a-real-{name}").into()));
        let runner = Runner::new(Services { registry: Arc::new(cast((self.registry)(), case)), secrets, screen });
        let path = log.path().to_owned();
        Ok((Session::start(Agent::open(setup, log, &entries)?, runner), path))
    }
}

fn furnish(root: &Path, case: &Case) -> Result<(), Fault> {
    fs::create_dir_all(root).map_err(|error| Fault::io("create", root, &error))?;
    write_all(root, &case.files)?;
    let scripts =
        case.programs.iter().map(|(name, script)| (format!("{PROGRAMS}/{name}"), format!("#!/bin/sh\n{script}\n")));
    write_all(root, &scripts.collect())?;
    commit_all(root, "Start the test")
}

/// Gives the answers in turn. Returns the commands that the run turned down, and what else went wrong.
async fn converse(mut session: Session, case: &Case, root: &Path) -> (Vec<String>, Vec<String>) {
    let (mut rejections, mut failures) = (Vec::new(), Vec::new());
    for (number, answer) in [&Answer::Resume].into_iter().chain(case.answers.iter().flatten()).enumerate() {
        session.send(match answer.clone() {
            Answer::Edit(files) => {
                failures.extend(write_all(root, &files).err().map(|fault| fault.to_string()));
                continue;
            }
            Answer::Approve => Command::Answer(hwcode_core::Answer::yes()),
            Answer::Revise(comment) => Command::Answer(hwcode_core::Answer::Revise { comment }),
            Answer::Fill(values) => {
                Command::Answer(hwcode_core::Answer::Values { values: values.into_iter().collect() })
            }
            Answer::Back(phase) => Action::Back(phase).into(),
            Answer::Extend => Action::Extend.into(),
            Answer::Cancel => Action::Cancel.into(),
            Answer::Complete => Action::Complete.into(),
            Answer::Resume => Command::Continue,
            Answer::Say(text) => Command::Prompt(text.into()),
        });
        let stop = loop {
            if let Event::Stopped(stop) = session.next().await {
                break stop;
            }
        };
        match stop {
            Stop::Failed(fault) if number == 0 => failures.push(format!("the run stopped: {fault}")),
            Stop::Failed(fault) => rejections.push(format!("answer {number}: {fault}")),
            _ => {}
        }
    }
    session.close().await;
    (rejections, failures)
}
