//! Builds an agent from the settings and the command line. This is the only place where the crates are wired.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_core::{Agent, Catalog, Entry, Fault, Feature, Header, Log, Session, Setup, Terminal, Tool, builtin_tools};
use hwcode_engine::{Launch, Registry, Run, Runner, Services, Workflow};
use hwcode_guard::{FINISH, Preset, Redactor, Safeguards};
use hwcode_model::Model;
use hwcode_sandbox::{Host, Mode, Sandbox, SandboxSettings};
use hwcode_skills::{Skills, SubAgents};
use serde::{Deserialize, Serialize};

use crate::connect::Connections;
use crate::extensions::Extensions;
use crate::settings::{self, Overrides, Places, Secrets, Settings};
use crate::trust;

/// What every command that starts an agent takes. A session keeps them, so that it resumes as it began.
#[derive(clap::Args, Debug, Clone, Default, Serialize, Deserialize)]
#[command(next_help_heading = "Agent")]
#[serde(default)]
pub struct AgentOptions {
    /// The model to use
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// A [profiles.NAME] table of your settings
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// How much runs without asking: read-only, ask, auto or full-auto
    #[arg(long)]
    pub preset: Option<Preset>,
    /// Offer only these tools, e.g. read,grep,glob
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub tools: Option<Vec<String>>,
    /// Change one setting, e.g. model.temperature=0
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The task itself comes from a stranger: ask before using secrets or the network
    #[arg(long)]
    pub untrusted: bool,
    /// The demo's scripted answers stand in for the model.
    #[arg(skip)]
    pub demo: bool,
}

impl AgentOptions {
    /// These options, on top of those that the session began with.
    pub fn over(self, header: &Header) -> Self {
        let earlier = Self::deserialize(&header.launch).unwrap_or_default();
        let sets =
            |key: &str| self.set.iter().any(|pair| pair.split('=').next().is_some_and(|name| name.trim() == key));
        Self {
            model: self.model.clone().or(earlier.model.filter(|_| !sets("model.model"))),
            preset: self.preset.or(earlier.preset.filter(|_| !sets("preset"))),
            profile: self.profile.or(earlier.profile),
            tools: self.tools.or(earlier.tools),
            set: [earlier.set, self.set].concat(),
            untrusted: self.untrusted,
            demo: earlier.demo,
        }
    }
}

#[derive(Clone)]
pub struct Launcher {
    pub places: Places,
    pub settings: Settings,
    /// The presets that the policy allows.
    pub presets: Vec<Preset>,
    /// Lines that say what of the project's settings was left out.
    pub notices: Vec<String>,
    /// An error here counts only once the model is needed.
    pub model: Result<Model, Fault>,
    pub connections: Connections,
    pub extensions: Extensions,
    /// Whether the answers that were remembered for the project hold.
    pub remembers: bool,
    options: AgentOptions,
    secrets: Secrets,
}

impl Launcher {
    pub fn new(places: Places, options: AgentOptions) -> Result<Self, Fault> {
        let AgentOptions { model, profile, preset, set, .. } = options.clone();
        let mut loaded = settings::load(&places, &Overrides { profile, set, model, preset })?;
        loaded.notices.extend(trust::shadow_notices(&places));
        loaded.settings.session.check()?;
        let mut secrets = Secrets::find(&places, &loaded.settings)?;
        let extensions =
            if options.demo { Extensions::default() } else { Extensions::find(&places)?.with_secrets(&mut secrets) };
        loaded.notices.extend_from_slice(&extensions.notices);
        if !options.demo {
            loaded.notices.extend(crate::unread::notices(&places, &extensions));
        }
        let connections = match options.demo {
            true => Connections::default(),
            false => Connections::find(&places, &mut loaded, &mut secrets).with_servers(extensions.servers()),
        };
        let model = match options.demo {
            true => crate::demo::model(),
            false => crate::account::connect(&places, &mut loaded, &mut secrets),
        };
        let launcher = Self {
            places,
            settings: loaded.settings,
            presets: loaded.presets,
            notices: loaded.notices,
            model,
            connections,
            extensions,
            remembers: true,
            options,
            secrets,
        };
        launcher.check_tool_names().map(|()| launcher)
    }

    /// Those that a session could have, whatever `--tools` says.
    pub fn tool_names(&self) -> Vec<String> {
        names_of(&features(Some(self)))
    }

    fn check_tool_names(&self) -> Result<(), Fault> {
        let Some(wanted) = &self.options.tools else { return Ok(()) };
        let known = self.tool_names();
        // A workflow adds `finish` whatever is listed.
        let is_known = |name: &&str| ["", FINISH].contains(name) || known.iter().any(|known| known == name);
        wanted.iter().map(|name| name.trim()).find(|name| !is_known(name)).map_or(Ok(()), |unknown| {
            Err(Fault::usage(format!("there is no tool `{unknown}`"))
                .hint(format!("the tools are {}", known.join(", "))))
        })
    }

    /// For a session that exists: its own project's settings hold, wherever the command is typed.
    pub fn resuming(places: &Places, header: &Header, options: AgentOptions) -> Result<Self, Fault> {
        Self::new(places.at(&header.cwd), options.over(header))
    }

    pub fn options(&self) -> &AgentOptions {
        &self.options
    }

    pub fn set_preset(&mut self, preset: Preset) {
        (self.options.preset, self.settings.preset) = (Some(preset), preset);
    }

    /// Whether the two differ only in what an open session can change by command, or does not use.
    pub fn builds_like(&self, other: &Self) -> bool {
        let Settings { preset, model, screen, welcome, .. } = other.settings.clone();
        self.places.project == other.places.project
            && self.extensions.plugins == other.extensions.plugins
            && Settings { preset, model, screen, welcome, ..self.settings.clone() } == other.settings
    }

    /// `/NAME ARGUMENTS` as the prompt of that template, skill or MCP server. Any other text is itself.
    pub fn expand(&self, typed: String) -> Result<String, Fault> {
        let Some(line) = typed.strip_prefix('/') else { return Ok(typed) };
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (commands, listed_by) = match name.split_once(':') {
            Some(("mcp", _)) => (self.connections.servers(&self.places).commands(), Some("mcp list --check")),
            other => (
                hwcode_skills::commands(&self.extensions.shelves(&self.places)),
                other.filter(|(kind, _)| *kind == "skill").map(|_| "skills"),
            ),
        };
        let command = commands.into_iter().find(|command| command.name().eq_ignore_ascii_case(name));
        match (command.map(|command| command.run(argument.trim())).transpose()?, listed_by) {
            (Some(hwcode_core::SlashOutcome::Prompt(text)), _) => Ok(text),
            (_, Some(list)) => Err(Fault::usage(format!("there is no /{name}")).hint(format!("see `hwcode {list}`"))),
            _ => Ok(typed),
        }
    }

    /// The header of a new session that may work in `root`.
    pub fn header(&self, root: PathBuf) -> Header {
        let launch = serde_json::to_value(&self.options).unwrap_or_default();
        Header { launch, ..Header::new(root, self.places.cwd.clone()) }
    }

    /// A workflow by name or path, which the user trusts and the policy admits.
    pub fn workflow(&self, wanted: &str) -> Result<Workflow, Fault> {
        let mut workflow = trust::load_workflow(&self.places, self.settings.preset, wanted)?;
        // A run keeps the checks that a property relies on fresh, whoever stated it.
        let required = settings::policy::admit(&self.places, &workflow, &registry())?;
        workflow.properties.extend(required);
        Ok(workflow)
    }

    /// The session of a run, new or resumed.
    pub fn run_session(mut self, log: Log, entries: &[Entry], screen: bool) -> Result<(Session, Run), Fault> {
        let (runner, run) = self.runner(entries, screen)?;
        Ok((Session::start(self.agent(log, entries, true)?, runner), run))
    }

    /// It must come before `agent`, which then hides the workflow's secrets.
    pub fn runner(&mut self, entries: &[Entry], screen: bool) -> Result<(Runner, Run), Fault> {
        let run = Run::fold(entries)?;
        let reserved = self.secrets.reserve(run.state().workflow.secrets());
        let secrets = Arc::new(move |name: &str| reserved.get(name).cloned());
        let mut registry = registry_with(&crate::cloud::terraform(&self.places, &self.settings));
        registry.offer_only(self.options.tools.clone());
        let runner = Runner::new(Services { registry: Arc::new(registry), secrets, screen });
        Ok((runner, run))
    }

    /// For the commands that a person types, which run as they would in that person's shell.
    pub fn own_sandbox(&self, session_id: &str) -> Result<Sandbox, Fault> {
        let settings = SandboxSettings { mode: Mode::Off, ..self.settings.sandbox.clone() };
        Ok(Sandbox::new(settings, self.host()?, &format!("{session_id}-own")))
    }

    /// For sandboxed commands outside any session. The sandbox keeps its files in `state`.
    pub fn terminal(&self, state: &Path) -> Result<Terminal, Fault> {
        let mut host = self.host()?;
        // Where the user has a folder of their own, it must stay out of sight.
        if !host.state.exists() {
            host.state = state.to_owned();
        }
        let sandbox = Sandbox::new(self.settings.sandbox.clone(), host, &self.header(PathBuf::new()).id);
        Ok(Terminal::detached(Arc::new(sandbox), Arc::new(self.lazy_redactor())))
    }

    pub fn safeguards(&self) -> Safeguards {
        let (guard, project) = (self.settings.guard.clone(), self.places.project.clone());
        Safeguards::new(guard, project, self.secrets.addresses(), trust::kept(&self.places))
    }

    /// One that knows what the project's files hold now.
    pub fn redactor(&self) -> Redactor {
        let redactor = self.lazy_redactor();
        redactor.refresh();
        redactor
    }

    /// A session reads the files when it first needs to, so that its launch does not wait for that.
    fn lazy_redactor(&self) -> Redactor {
        let redactor = self.secrets.redactor();
        redactor.follow(&self.places.project, self.settings.guard.secret_globs());
        redactor
    }

    /// Starts a run's log. Secrets leave the request and the inputs first, as a folder is named after them.
    pub fn begin(&self, mut launch: Launch, root: PathBuf, state: &Path) -> Result<(Log, Vec<Entry>), Fault> {
        let mut launcher = self.clone();
        launcher.secrets.reserve(launch.workflow.secrets());
        let redactor = launcher.lazy_redactor();
        for text in launch.inputs.iter_mut().map(|(_, value)| value).chain([&mut launch.request]) {
            *text = redactor.redact_typed(text).into_owned();
        }
        hwcode_engine::begin(launch, self.header(root), &catalog(&self.places), state)
    }

    pub fn host(&self) -> Result<Host, Fault> {
        Ok(Host {
            env: std::env::vars_os().collect(),
            hidden_env: self.secrets.hidden_names(),
            home: self.places.home.clone(),
            state: self.places.state.clone(),
            program: std::env::current_exe()
                .map_err(|error| Fault::new("cannot find hwcode's own program").cause(error))?,
        })
    }

    pub fn agent(&self, log: Log, entries: &[Entry], attended: bool) -> Result<Agent, Fault> {
        let (host, features) = (self.host()?, features(Some(self)));
        let mut tools = tools_of(&features);
        if let Some(wanted) = &self.options.tools {
            tools.retain(|tool| is_named(tool, wanted));
        }
        if log.header().workflow.is_some() {
            // A task would run outside the phase that made it.
            tools.retain(|tool| tool.spec().name != "schedule");
        }
        let mut settings = self.settings.clone();
        self.extensions.open_skills(&self.places, &mut settings);
        let setup = Setup {
            model: self.model.clone(),
            tools,
            sandbox: Arc::new(Sandbox::new(settings.sandbox, host, &log.header().id)),
            redactor: Arc::new(self.lazy_redactor()),
            preset: self.settings.preset,
            settings: self.settings.session.clone(),
            state_folder: self.places.state.clone(),
            attended,
        };
        let mut agent = Agent::open(setup, log, entries)?;
        agent.set_features(features);
        agent.set_hooks(self.extensions.hooks());
        let mut safeguards = if self.remembers { self.safeguards() } else { self.safeguards().forgetting() };
        safeguards.settings = settings.guard;
        agent.set_safeguards(safeguards);
        crate::knowledge::open_session(self, &mut agent)?;
        if self.options.untrusted {
            agent.taint("--untrusted")?;
        }
        Ok(agent)
    }
}

pub fn catalog(places: &Places) -> Catalog {
    Catalog::new(&places.state, &places.project)
}

/// The tools, named checks and sources of choices that a workflow can name.
pub fn registry() -> Registry {
    registry_with(&crate::cloud::unconnected())
}

fn registry_with(cloud: &Arc<hwcode_terraform::Terraform>) -> Registry {
    let mut registry = Registry::new(&tools_of(&features(None)));
    crate::cloud::register(&mut registry, cloud);
    hwcode_spec::register(&mut registry);
    hwcode_proof::register(&mut registry);
    registry
}

/// The one list of features. With no launcher they only lend their tools' names, to the workflow checker.
fn features(launcher: Option<&Launcher>) -> Vec<Arc<dyn Feature>> {
    let (skills, agents) = launcher.map(|launcher| launcher.extensions.skills_and_agents(&launcher.places)).unzip();
    let mut features: Vec<Arc<dyn Feature>> = vec![
        Arc::new(SubAgents::new(agents.unwrap_or_default())),
        Arc::new(Skills::new(skills)),
        Arc::new(crate::schedule::feature(launcher)),
        crate::connect::feature(launcher),
    ];
    features.extend(crate::knowledge::feature(launcher));
    features
}

/// The tools that hwcode has, set up or not.
pub fn known_tools() -> Vec<String> {
    [names_of(&features(None)), vec![FINISH.to_owned()]].concat()
}

fn names_of(features: &[Arc<dyn Feature>]) -> Vec<String> {
    tools_of(features).iter().chain(&registry().extension_tools()).map(|tool| tool.spec().name).collect()
}

fn tools_of(features: &[Arc<dyn Feature>]) -> Vec<Arc<dyn Tool>> {
    builtin_tools().into_iter().chain(features.iter().flat_map(|feature| feature.tools())).collect()
}

pub fn is_named(tool: &Arc<dyn Tool>, names: &[String]) -> bool {
    let own = tool.spec().name;
    names.iter().any(|name| name.trim() == own)
}
