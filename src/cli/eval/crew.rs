//! Wires an attempt: the user's settings and model as they are here, and a clone and a home as the places to work.

use std::path::{Path, PathBuf};

use hwcode_core::{Chat, Fault, Session};
use hwcode_engine::{Launch, Workflow};
use hwcode_evals::attempt::{Crew, Shell, Worker, Workspace};
use hwcode_evals::task::Task;
use hwcode_guard::{Preset, Rule};
use hwcode_model::{Model, Models};
use hwcode_sandbox::Host;

use crate::launch::{AgentOptions, Launcher, catalog, registry};
use crate::settings::Places;
use crate::trust;

/// An eval must measure the same thing next week, and teach nothing.
const NO_KNOWLEDGE: &str = "knowledge.enabled=false";

/// One of the things that are compared.
pub struct Side {
    pub name: String,
    pub worker: Worker,
    pub launcher: Launcher,
}

impl Side {
    pub fn all(
        compared: &[String],
        validates: bool,
        options: &AgentOptions,
        places: &Places,
    ) -> Result<Vec<Self>, Fault> {
        // `a,b` names two models, and `key=[a,b]` one setting.
        let named = compared.iter().flat_map(|side| side.splitn(if side.contains('=') { 1 } else { 3 }, ','));
        let sides = match named.map(str::trim).collect::<Vec<_>>()[..] {
            [] if validates => {
                vec![("fails at the start", "", Worker::Nobody), ("passes when solved", "", Worker::Solution)]
            }
            [] => vec![("current", "", Worker::Agent)],
            [other] => vec![("current", "", Worker::Agent), (other, other, Worker::Agent)],
            [one, other] if one != other => vec![(one, one, Worker::Agent), (other, other, Worker::Agent)],
            _ => {
                return Err(Fault::usage("--compare takes two different sides")
                    .hint("for more than one setting, use profile=NAME"));
            }
        };
        let side = |(name, change, worker): (&str, &str, Worker)| {
            let launcher = Launcher::new(places.clone(), changed(options.clone(), change))?;
            Ok(Self { name: name.into(), worker, launcher })
        };
        sides.into_iter().map(side).collect()
    }
}

fn changed(mut options: AgentOptions, change: &str) -> AgentOptions {
    match change.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
        None if change.is_empty() => {}
        None => options.model = Some(change.into()),
        Some(("model" | "model.model", name)) => options.model = Some(name.into()),
        Some(("profile", name)) => options.profile = Some(name.into()),
        Some((key, _)) => {
            options.preset.take_if(|_| key == "preset");
            options.set.push(change.into());
        }
    }
    options
}

pub struct Entrant<'a> {
    task: &'a Task,
    launcher: Launcher,
    /// `None` also for one that only the task's own files hold.
    workflow: Option<Workflow>,
}

impl<'a> Entrant<'a> {
    pub fn new(task: &'a Task, side: &Side, tasks_folder: &Path) -> Result<Self, Fault> {
        let (places, mut options) = (side.launcher.places.clone(), side.launcher.options().clone());
        trust::admit_task(&places, task, &side.launcher.settings)?;
        let freest = side.launcher.presets.last().unwrap_or(&Preset::FullAuto);
        let preset = vec![format!("preset={}", freest.name())];
        options.set = [preset, task.spec.overrides.clone(), options.set, vec![NO_KNOWLEDGE.into()]].concat();
        options.untrusted |= task.spec.untrusted;
        let mut launcher = Launcher::new(places, options)?;
        launcher.extensions.make_impersonal();
        // The user's MCP servers act on their real project and accounts, which no task may reach.
        launcher.connections = Default::default();
        // The tasks hold their checks and solutions, and the sandbox will know only the attempt's own home.
        let moved_home =
            Some(launcher.places.state.clone()).filter(|state| *state != launcher.places.home.join(".hwcode"));
        let plugins = launcher.extensions.plugins.iter().filter_map(|plugin| plugin.folder.clone());
        let unseen = task.spoilers(&launcher.host()?, plugins).into_iter().chain(moved_home);
        launcher.settings.guard.deny.extend(unseen.chain([tasks_folder.into()]).map(Rule::Read));
        let is_own = |name: &&str| {
            task.spec
                .files
                .keys()
                .any(|path| Path::new(path).with_extension("") == Path::new(".hwcode/workflows").join(name))
        };
        let workflow = task
            .spec
            .workflow
            .as_deref()
            .filter(|name| !is_own(name))
            .map(|name| admitted(&launcher, task, name))
            .transpose()?;
        if side.worker == Worker::Agent && workflow.as_ref().is_none_or(Workflow::needs_model) {
            launcher.model.as_ref().map_err(Fault::clone)?;
        }
        Ok(Self { task, launcher, workflow })
    }

    fn launcher_in(&self, workspace: &Workspace, state: &Path) -> Launcher {
        let mut launcher = self.launcher.clone();
        launcher.places = Places {
            state: state.into(),
            cwd: workspace.cwd.clone(),
            project: workspace.root.clone(),
            ..launcher.places
        };
        launcher
    }
}

fn admitted(launcher: &Launcher, task: &Task, name: &str) -> Result<Workflow, Fault> {
    let workflow = launcher.workflow(name)?;
    task.admit(&workflow, &registry()).map(|()| workflow)
}

impl Crew for Entrant<'_> {
    fn host(&self) -> Result<Host, Fault> {
        self.launcher.host()
    }

    fn shell(&self, workspace: &Workspace) -> Result<Shell, Fault> {
        let launcher = self.launcher_in(workspace, &workspace.home);
        let (terminal, safeguards) = (launcher.terminal(&workspace.home)?, launcher.safeguards());
        Ok(Shell { terminal, safeguards, root: workspace.root.clone(), home: launcher.places.home })
    }

    fn session(&self, workspace: &Workspace) -> Result<(Session, PathBuf), Fault> {
        let (launcher, spec) = (self.launcher_in(workspace, &workspace.home), &self.task.spec);
        let workflow = match (&self.workflow, &spec.workflow) {
            // With the user's folder, which holds their policy.
            (None, Some(name)) => {
                Some(admitted(&self.launcher_in(workspace, &self.launcher.places.state), self.task, name)?)
            }
            (workflow, _) => workflow.clone(),
        };
        let Some(workflow) = workflow else {
            let (log, entries) = catalog(&launcher.places).create(launcher.header(workspace.root.clone()))?;
            let path = log.path().to_owned();
            return Ok((Session::start(launcher.agent(log, &entries, false)?, Chat), path));
        };
        let (request, inputs, preset) = (spec.prompt.clone(), spec.inputs.clone(), launcher.settings.preset);
        let launch = Launch { workflow, request, inputs, interactive: false, unattended: true, preset };
        let (log, entries) = launcher.begin(launch, workspace.cwd.clone(), &workspace.home)?;
        let path = log.path().to_owned();
        Ok((launcher.run_session(log, &entries, false)?.0, path))
    }

    fn prices(&self) -> Models {
        self.launcher.model.as_ref().map(Model::known).unwrap_or_default()
    }
}
