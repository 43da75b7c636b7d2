//! Entering and leaving a phase, and its rights in between.

use hwcode_core::{Fault, Moment};
use hwcode_guard::Rights;
use hwcode_runners::Runners;
use hwcode_sandbox::{Globs, Hold, Policy, Scope};
use serde_json::{Map, json};

use super::{Drive, Halt};
use crate::definition::{Check, Field, Test};
use crate::machine::{Event, Held, HoldKind, State};
use crate::template;

impl Drive<'_> {
    pub(super) async fn enter(&mut self) -> Result<(), Halt> {
        self.agent.drop_calls("the run moved to another phase")?;
        if !self.recheck_before_phase().await? {
            return Ok(());
        }
        let tree = self.tree().await?;
        // A phase that was left by `back` or a failure was never cleared, so its strays come along.
        let last_scope = Scope { write: self.run().watch.write.clone(), ..Scope::everything() };
        let strays: Vec<String> = self.strays(&last_scope, &tree)?.into_iter().collect();
        let scope = match self.state().has_no_items() {
            true => Scope::nothing(""),
            false => self.take_rights().await?.scope,
        };
        self.consult_hooks(Moment::BeforePhase).await?;
        let visit = &self.state().visit;
        let item = visit.items.as_ref().filter(|items| !items.is_empty()).map(|_| visit.index);
        Ok(self.record(Event::Entered { phase: visit.phase.clone(), item, write: scope.write, tree, strays })?)
    }

    /// An objection stops the run where it can be resumed, and the hooks are then asked again.
    async fn consult_hooks(&mut self, moment: Moment) -> Result<(), Halt> {
        if !self.agent.has_hooks(moment) || self.state().has_no_items() {
            return Ok(());
        }
        self.take_rights().await?;
        let (workflow, phase) = (self.state().workflow.name.clone(), self.state().visit.phase.clone());
        let objection = self.agent.consult(moment, json!({ "workflow": workflow, "phase": phase })).await?;
        let Some(objection) = objection else { return Ok(()) };
        let stopped = Fault::new(format!("the run stopped {}, at `{phase}`", moment.describe())).cause(objection);
        Err(stopped.hint(format!("settle that, then `hwcode runs resume {}`", self.agent.header().id)).into())
    }

    pub(super) fn rights(&self) -> Result<Rights, Halt> {
        self.rights_in(self.state())
    }

    pub(super) fn rights_in(&self, state: &State) -> Result<Rights, Halt> {
        let allow = &state.phase().allow;
        let is_plain = allow.write.iter().all(|glob| template::is_plain(glob));
        let values = if is_plain { Default::default() } else { state.shown_values() };
        let write = values.globs(&state.workflow, &allow.write).map_err(Halt::Broke)?;
        let reason = "written by hwcode alone, from the run's log".to_owned();
        let mut holds = vec![Hold { globs: self.reports()?, except: Globs::default(), reason }];
        holds.retain(|reports| !reports.globs.is_empty());
        for (phase, held) in state.holds() {
            let (globs, reason) = match held.kind {
                HoldKind::Frozen => (held.globs.clone(), format!("frozen since phase `{phase}`")),
                HoldKind::Approved => (exactly(held.files.keys())?, format!("approved at the gate of phase `{phase}`")),
            };
            holds.push(Hold { globs, except: held.except.clone(), reason });
        }
        Ok(Rights {
            root: self.root().to_owned(),
            scope: Scope { name: format!("phase `{}`", state.visit.phase), write, holds, git: allow.git },
            network: allow.network.clone(),
            tools: allow.tools.clone(),
            locked: true,
        })
    }

    /// Holds the agent to this phase, which also ends background jobs that have more rights.
    pub(super) async fn take_rights(&mut self) -> Result<Rights, Halt> {
        let rights = self.rights()?;
        self.agent.set_rights(rights.clone()).await;
        Ok(rights)
    }

    /// For the engine's own commands, which never ask: they get the network that the phase names, unless the user's
    /// settings allow none, and build output that the model's commands cannot reach.
    pub(super) async fn own_policy(&mut self) -> Result<Policy, Halt> {
        self.take_rights().await?;
        Ok(self.agent.workflow_policy())
    }

    pub(super) async fn leave(&mut self) -> Result<(), Halt> {
        if !self.recheck_before_done().await? || !self.audit().await? || !self.check_after().await? {
            return Ok(());
        }
        let tree = self.tree().await?;
        self.consult_hooks(Moment::AfterPhase).await?;
        let state = self.state().clone();
        let phase = state.phase();
        let globs = |templates: &[String]| state.values.globs(&state.workflow, templates).map_err(Halt::Broke);
        let mut frozen = globs(&phase.freeze)?;
        let except = globs(&phase.freeze_except)?;
        let own_globs = frozen.patterns().len();
        let shows_failure = |check: &Check| {
            matches!(check.test, Test::MustFail(_)) || self.services.registry.about(check).shows_failure
        };
        if !frozen.is_empty() && phase.checks.iter().any(shows_failure) {
            let patterns = [frozen.patterns(), &Runners::load(self.root())?.frozen_files()].concat();
            frozen = Globs::new(patterns).map_err(|error| Halt::Broke(error.to_string()))?;
        }
        let mut holds = Vec::new();
        if let (Some(gate), Some(shown)) = (&phase.gate, &state.visit.approval) {
            let (show, may_change) = (globs(&gate.show)?, globs(&gate.may_change)?);
            let mut files = shown.files.clone();
            files.retain(|path, _| {
                show.matches(path.as_ref()) && !may_change.matches(path.as_ref()) && !frozen.matches(path.as_ref())
            });
            holds.extend((!files.is_empty()).then_some(Held::new(HoldKind::Approved, show, files)));
        }
        if !frozen.is_empty() {
            let mut files = self.scan(&frozen).await?;
            files.retain(|path, _| !except.matches(path.as_ref()));
            // The approval names bytes, so one that slipped in since is a change to a frozen file.
            let approved = state.visit.approval.iter().flat_map(|shown| &shown.files);
            for (path, digest) in approved {
                files.entry(path.clone()).and_modify(|now| now.clone_from(digest));
            }
            let runner_globs = Some(frozen.patterns().len() - own_globs);
            holds.push(Held { kind: HoldKind::Frozen, globs: frozen, files, except, runner_globs });
        }
        Ok(self.record(Event::Left { phase: state.visit.phase, holds, tree: Some(tree) })?)
    }

    pub(super) async fn ask_form(&mut self) -> Result<(), Halt> {
        let state = self.state().clone();
        let mut fields = state.phase().outputs.clone();
        let mut given = Map::new();
        // Values given in advance fill a form once. In a loop the person is asked.
        let is_first = !self.run().has_passed(&state.visit.phase) && state.visit.outputs.is_empty();
        for (name, field) in &mut fields {
            field.description = template::render(&field.description, &state.values).map_err(Halt::Broke)?;
            if let Some(source) = &field.source {
                let missing = || Fault::new(format!("this hwcode has no source of choices `{source}`"));
                let source = self.services.registry.source(source).ok_or_else(missing)?.clone();
                field.choices = source.choices(&self.agent.link(), &state.values).await?;
                field.default = field.default.as_ref().and_then(|default| field.accept(default).ok());
            }
            if let Some(value) = state.answers.get(name).filter(|_| is_first) {
                field.default = field.accept(value).ok().or(field.default.take());
                given.insert(name.clone(), value.clone());
            }
        }
        let is_forced = |field: &Field| field.source.is_some() && field.choices.len() == 1;
        let event = match Field::accept_all(&fields, &given) {
            Ok(outputs) if !given.is_empty() || fields.values().all(is_forced) => {
                Event::Worked { outputs, summary: String::new() }
            }
            _ => Event::FormAsked { fields },
        };
        Ok(self.record(event)?)
    }
}

fn exactly<'a>(paths: impl Iterator<Item = &'a String>) -> Result<Globs, Halt> {
    Globs::new(paths.map(|path| Globs::escape(path))).map_err(|error| Halt::Broke(error.to_string()))
}
