//! Builds the screen's sessions, and keeps the settings that they are built from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_account::{Found, Login, Person};
use hwcode_core::{BoxFuture, Catalog, Chat, Entry, Fault, Log, Record, Session, SlashCommand, State};
use hwcode_engine::{Launch, Workflow};
use hwcode_guard::Preset;
use hwcode_sandbox::Mode;
use hwcode_tui::{Host, Opened, Profile, Untrusted, UntrustedFile};

use crate::account;
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::{Overrides, Places};
use crate::trust::Review;

pub struct ScreenHost {
    /// The command line, and what the person has chosen since.
    given: AgentOptions,
    /// Built from those, and from a resumed session's own options.
    launcher: Launcher,
}

impl ScreenHost {
    pub fn new(places: Places, given: AgentOptions) -> Result<Self, Fault> {
        let launcher = Launcher::new(places, given.clone())?;
        crate::knowledge::start_worker(&launcher, true);
        Ok(Self { launcher, given })
    }

    fn places_for(&self, root: &Path, cwd: &Path) -> Places {
        Places { cwd: if cwd.is_dir() { cwd } else { root }.to_owned(), ..self.launcher.places.at(root) }
    }

    fn launcher_for(&self, log: &Log, entries: &[Entry]) -> Result<Launcher, Fault> {
        let state = State::fold(entries)?;
        let options = AgentOptions { model: self.given.model.clone().or(state.model), ..self.given.clone() };
        let mut launcher = Launcher::new(self.places_for(&state.root, &state.cwd), options.over(log.header()))?;
        // A session comes back as strict as it was left, and never freer than the settings now are.
        if let Some(preset) =
            state.preset.filter(|preset| self.given.preset.is_none() && *preset < launcher.settings.preset)
        {
            launcher.set_preset(preset);
        }
        Ok(launcher)
    }
}

fn open(mut launcher: Launcher, log: Log, entries: Vec<Entry>, earlier: Option<&Path>) -> Result<Opened, Fault> {
    let (path, header) = (log.path().to_owned(), log.header().clone());
    let runner = header.workflow.map(|_| launcher.runner(&entries, true)).transpose()?;
    let mut agent = launcher.agent(log, &entries, true)?;
    if let Some(text) = crate::knowledge::announcement(&launcher) {
        agent.record(&Record::Warning { text: text.to_owned() })?;
    }
    agent.allow_own_commands(launcher.own_sandbox(&header.id)?);
    earlier.map_or(Ok(()), |log| agent.carry_on_from(log))?;
    let session = match runner {
        Some((runner, _)) => Session::start(agent, runner),
        None => Session::start(agent, Chat),
    };
    Ok(Opened { session, log: path, entries })
}

impl Host for ScreenHost {
    fn profile(&self) -> Profile {
        let Launcher { settings, places, notices, model, .. } = &self.launcher;
        Profile {
            screen: settings.screen.clone(),
            welcome: settings.welcome.clone(),
            model: model.clone(),
            preset: settings.preset,
            presets: self.launcher.presets.clone(),
            has_sandbox: settings.sandbox.mode != Mode::Off,
            cwd: places.cwd.clone(),
            project: places.project.clone(),
            state_folder: places.state.clone(),
            notices: notices.clone(),
        }
    }

    fn reload(&mut self, root: &Path, cwd: &Path) -> Result<bool, Fault> {
        let launcher = Launcher::new(self.places_for(root, cwd), self.launcher.options().clone())?;
        Ok(!std::mem::replace(&mut self.launcher, launcher).builds_like(&self.launcher))
    }

    fn choose_model(&mut self, name: &str) -> Result<(), Fault> {
        let options = AgentOptions { model: Some(name.to_owned()), demo: false, ..self.launcher.options().clone() };
        let launcher = Launcher::new(self.launcher.places.clone(), options)?;
        launcher.model.as_ref().map_err(Fault::clone)?;
        (self.launcher, self.given.model) = (launcher, Some(name.to_owned()));
        Ok(())
    }

    fn first_offers(&self) -> Option<BoxFuture<'static, Vec<Found>>> {
        let (model, places) = (&self.launcher.settings.model, self.launcher.places.clone());
        let is_unset = model.provider.is_empty() && model.base_url.is_empty() && self.launcher.model.is_err();
        // A broken providers file is reported by the sign-in that follows.
        is_unset.then(|| Box::pin(async { account::offers(places).await.unwrap_or_default() }) as _)
    }

    fn sign_in(
        &self,
        argument: &str,
        mut person: Box<dyn Person>,
    ) -> BoxFuture<'static, Result<Option<String>, Fault>> {
        let (flags, names): (Vec<_>, Vec<_>) = argument.split_whitespace().partition(|word| *word == "--no-browser");
        let provider = (!names.is_empty()).then(|| names.join(" "));
        let login = Login { provider, no_browser: !flags.is_empty(), ..Login::default() };
        let (places, profile) = (self.launcher.places.clone(), self.launcher.options().profile.clone());
        Box::pin(async move { account::sign_in(&places, login, profile, &mut *person).await })
    }

    fn follow_sign_in(&mut self) -> Result<(), Fault> {
        let options = AgentOptions { model: None, demo: false, ..self.launcher.options().clone() };
        (self.launcher, self.given.model) = (Launcher::new(self.launcher.places.clone(), options)?, None);
        Ok(())
    }

    fn browser(&self) -> fn(&str) {
        account::open_browser
    }

    fn untrusted(&self) -> Result<Untrusted, Fault> {
        let overrides = Overrides { profile: self.launcher.options().profile.clone(), ..Overrides::default() };
        let review = Review::of(&self.launcher.places, &overrides)?;
        let files = review.waiting().map(|request| UntrustedFile {
            name: request.file.clone(),
            asks: request.asks.iter().map(|ask| format!("It {ask}.")).collect(),
            text: request.text.clone(),
        });
        Ok(Untrusted { files: files.collect(), accept: Arc::new(move || review.accept()) })
    }

    fn choose_preset(&mut self, preset: Preset) {
        self.given.preset = Some(preset);
        self.launcher.set_preset(preset);
    }

    fn start_afresh(&mut self) -> Result<(), Fault> {
        self.launcher = Launcher::new(self.launcher.places.clone(), self.given.clone())?;
        Ok(())
    }

    fn catalog(&self) -> Catalog {
        catalog(&self.launcher.places)
    }

    fn commands(&self) -> Vec<Arc<dyn SlashCommand>> {
        super::commands::all(&self.launcher)
    }

    fn workflow_names(&self) -> Vec<String> {
        self.launcher.extensions.library(&self.launcher.places).list().into_iter().map(|listed| listed.name).collect()
    }

    fn workflow(&self, name: &str) -> Result<Workflow, Fault> {
        self.launcher.workflow(name)
    }

    fn start_chat(&self, earlier: Option<&Path>) -> Result<Opened, Fault> {
        let (log, entries) = self.catalog().create(self.launcher.header(self.launcher.places.project.clone()))?;
        open(self.launcher.clone(), log, entries, earlier)
    }

    fn start_run(
        &self,
        workflow: Workflow,
        request: String,
        inputs: Vec<(String, String)>,
        earlier: Option<&Path>,
    ) -> Result<Opened, Fault> {
        // The person has confirmed this directory, so its own project's settings hold.
        let launcher =
            Launcher::new(self.launcher.places.at(&self.launcher.places.cwd), self.launcher.options().clone())?;
        let Launcher { settings, places, .. } = &launcher;
        let launch =
            Launch { workflow, request, inputs, interactive: true, unattended: false, preset: settings.preset };
        let (log, entries) = launcher.begin(launch, places.cwd.clone(), &places.state)?;
        open(launcher, log, entries, earlier)
    }

    fn resume(&mut self, log: &Path) -> Result<Opened, Fault> {
        let (log, entries) = Log::open(PathBuf::from(log))?;
        let launcher = self.launcher_for(&log, &entries)?;
        let opened = open(launcher.clone(), log, entries, None)?;
        self.launcher = launcher;
        Ok(opened)
    }

    fn reopen(&self, log: &Path) -> Result<Session, Fault> {
        let (log, entries) = Log::open(PathBuf::from(log))?;
        Ok(open(self.launcher.clone(), log, entries, None)?.session)
    }
}
