//! The model's part of a phase: its brief, and its turn.

use std::time::Duration;

use hwcode_core::{Fault, Limits, Pause, Stop, some_of};
use serde::Deserialize;
use serde_json::{Map, json};

use super::finish::Finished;
use super::{Drive, Halt};
use crate::definition::{Field, Work};
use crate::machine::{Event, Limit, Shown};
use crate::template;

impl Drive<'_> {
    pub(super) fn tell(&mut self) -> Result<(), Halt> {
        let state = self.state();
        // A crash can come between the message and `run.told`.
        let tag = format!("{}:{}", state.visit.phase, state.told);
        if self.agent.state().told.as_ref() != Some(&tag) {
            let is_new = !state.visit.is_briefed;
            let is_fresh = is_new && matches!(state.phase().work, Work::Agent { fresh: true, .. });
            let text = self.run().next_message(&self.services.registry).map_err(Halt::Broke)?;
            if is_fresh {
                self.agent.fresh_context()?;
            }
            self.agent.tell(&tag, text)?;
        }
        Ok(self.record(Event::Told {})?)
    }

    /// Tells the agent what a compaction must not lose: where the run stands, and what was approved on the way.
    pub(super) fn restate(&mut self) -> Result<(), Halt> {
        let state = self.state();
        let visits = state.trail.iter().map(|passed| &passed.visit);
        let approved = visits.filter_map(|visit| {
            let Shown { question, files, .. } = &**visit.approval.as_ref()?;
            let files: Vec<_> = files.keys().cloned().collect();
            Some(json!({ "phase": visit.phase, "question": question, "files": some_of(&files) }))
        });
        let facts = json!({
            "workflow": state.workflow.name,
            "phase": state.visit.phase,
            "approved": approved.collect::<Vec<_>>(),
            "brief": self.run().brief(&self.services.registry).map_err(Halt::Broke)?,
        });
        self.agent.restate(template::wording("restated.md", &facts).map_err(Halt::Broke)?);
        Ok(())
    }

    pub(super) async fn work(&mut self) -> Result<(), Halt> {
        if self.is_out_of_time()? {
            return Ok(());
        }
        self.take_rights().await?;
        self.restate()?;
        let state = self.state().clone();
        // Another try need only give what has changed.
        let mut outputs = state.phase().outputs.clone();
        for (name, field) in &mut outputs {
            field.default = state.visit.outputs.get(name).cloned().or(field.default.take());
        }
        self.finish.expect(&outputs, &state.earlier_phases());
        if let Work::Agent { model, .. } = &state.phase().work {
            self.agent.use_model(model.clone());
        }
        if let Some(prompt) = self.prompt.take() {
            self.agent.prompt(prompt).await?;
        }
        let left = |limit| self.run().meter.allowance(&state, limit).map(|allowance| allowance.left);
        // A model in a loop must not spend without end just because the workflow sets no limit.
        let most_steps = self.agent.settings().max_steps;
        let steps = Some(left(Limit::Steps).unwrap_or(most_steps));
        let limits = Limits { steps, tokens: left(Limit::Tokens), time: self.time_left() };
        self.forget_tree();
        let event = match self.agent.work(limits).await? {
            Pause::Waiting(question) => return Err(Halt::stop(Stop::Waiting(question))),
            Pause::Interrupted => return Err(Halt::stop(Stop::Interrupted)),
            Pause::Answered(text) if self.services.screen => return Err(Halt::stop(Stop::Answered(text))),
            Pause::Answered(summary) => match Field::accept_all(&outputs, &Map::new()) {
                Ok(outputs) => Event::Worked { outputs, summary },
                Err(why) => Event::TryFailed(self.failure(format!("The turn ended without outputs: {why}.")).await?),
            },
            Pause::Finished(value) => match Finished::deserialize(value) {
                Ok(Finished { summary, back: Some(to), .. }) => Event::BackAsked { to, reason: summary },
                Ok(Finished { summary, outputs, .. }) => Event::Worked { outputs, summary },
                Err(error) => return Err(Fault::new("a tool other than `finish` ended the turn").cause(error).into()),
            },
            Pause::Failed(hwcode_core::FailedTry { approach, reason, recovered }) => {
                if !recovered.is_empty() {
                    self.record(Event::Recovered { approaches: recovered })?;
                }
                Event::TryFailed(crate::machine::Failure { approach, ..self.failure(reason).await? })
            }
            Pause::Spent(hwcode_core::Limit::Steps) => self.spent(Limit::Steps, most_steps),
            Pause::Spent(hwcode_core::Limit::Tokens) => self.spent(Limit::Tokens, 0),
            Pause::Spent(hwcode_core::Limit::Time) => self.spent(Limit::Seconds, 0),
        };
        Ok(self.record(event)?)
    }

    pub(super) fn spent(&self, limit: Limit, otherwise: u64) -> Event {
        let of = self.run().meter.allowance(self.state(), limit).map_or(otherwise, |allowance| allowance.of);
        Event::Spent { limit, of }
    }

    pub(super) fn time_left(&self) -> Option<Duration> {
        let allowance = self.run().meter.allowance(self.state(), Limit::Seconds)?;
        Some(Duration::from_millis(allowance.left))
    }

    /// Logs it if so.
    pub(super) fn is_out_of_time(&mut self) -> Result<bool, Fault> {
        let is_out = self.time_left() == Some(Duration::ZERO);
        if is_out {
            self.record(self.spent(Limit::Seconds, 0))?;
        }
        Ok(is_out)
    }
}
