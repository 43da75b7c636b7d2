//! The turn loop: ask the model, run its calls, and go round until there is a reason to pause.

use std::time::Duration;

use hwcode_model::{Completion, Ending, ModelError};
use serde_json::{Value, json};

use super::Agent;
use super::compact::no_prompt;
use super::repeats::Loop;
use super::team::Member;
use crate::state::Turn;
use crate::{Event, Fault, Moment, Origin, Question, Record, Spend};

/// How many replies in a row may be neither an answer nor a call.
const UNCLEAR_REPLIES: u32 = 3;
/// How often in one turn a hook may send the model back to work.
const OBJECTIONS: u32 = 3;

/// How much one call of `work` may spend.
#[derive(Debug, Clone, Copy, Default)]
pub struct Limits {
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub time: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Tokens,
    Time,
}

/// Why `work` returned. Called again with no new message, it gives an ended turn's pause again, or carries on.
#[derive(Debug, Clone, PartialEq)]
pub enum Pause {
    /// The model ended its turn in plain text.
    Answered(String),
    /// A tool ended the turn with this value.
    Finished(Value),
    /// A tool ended the turn because an approach failed.
    Failed(crate::FailedTry),
    Waiting(Question),
    Interrupted,
    Spent(Limit),
}

impl Agent {
    pub async fn work(&mut self, limits: Limits) -> Result<Pause, Fault> {
        // Running out of time stops the work as an interrupt does, but must not be taken for one.
        let by_person = self.cancel.clone();
        let by_either = by_person.child_token();
        self.cancel = by_either.clone();
        let clock = async {
            if let Some(time) = limits.time {
                tokio::time::sleep(time).await;
                by_either.cancel();
            }
            std::future::pending().await
        };
        let pause = tokio::select! {
            biased;
            never = clock => never,
            pause = self.turn(limits) => pause,
        };
        self.cancel = by_person;
        match pause? {
            Pause::Interrupted if !self.is_interrupted() => Ok(Pause::Spent(Limit::Time)),
            Pause::Interrupted => self.commit(Record::Interrupted {}).map(|()| Pause::Interrupted),
            pause => Ok(pause),
        }
    }

    pub(super) async fn turn(&mut self, limits: Limits) -> Result<Pause, Fault> {
        let before = self.state.spent;
        let (mut unclear, mut objections) = (0, 0);
        loop {
            if let Some(pause) = self.run_calls(limits.less(before, self.state.spent)).await? {
                return Ok(pause);
            }
            match self.state.turn.clone() {
                Turn::Finished(value) if self.may_end(&mut objections).await? => return Ok(Pause::Finished(value)),
                Turn::Failed(failed) => return Ok(Pause::Failed(failed)),
                _ => {}
            }
            let prompts = std::mem::take(&mut self.inbox.open().prompts);
            if !prompts.is_empty() {
                self.settle().await?;
            }
            for prompt in prompts {
                // A message that a hook refuses must not end the work that is under way.
                if let Err(fault) = self.prompt(prompt).await {
                    self.commit(Record::Warning { text: fault.to_string() })?;
                }
            }
            match self.state.turn.clone() {
                Turn::Open => unclear = 0,
                Turn::Unclear(ending) => {
                    unclear += 1;
                    self.ask_again(ending, unclear)?;
                }
                _ if self.may_end(&mut objections).await? => return Ok(Pause::Answered(self.state.said.clone())),
                _ => {}
            }
            if let Some(limit) = limits.less(before, self.state.spent).reached(0, 0) {
                return Ok(Pause::Spent(limit));
            }
            self.break_loop()?;
            let is_held_back = self.member.as_ref().is_some_and(|member| !member.take_step());
            if is_held_back || self.is_interrupted() || !self.ask_model().await? {
                return Ok(Pause::Interrupted);
            }
        }
    }

    /// If a hook objects to the end of the turn, the model is told why and has the next word.
    async fn may_end(&mut self, objections: &mut u32) -> Result<bool, Fault> {
        if self.is_sub_agent() || !self.has_hooks(Moment::AfterTurn) {
            return Ok(true);
        }
        let answer = match &self.state.turn {
            Turn::Finished(value) => value["summary"].clone(),
            _ => json!(self.state.said),
        };
        let Some(objection) = self.consult(Moment::AfterTurn, json!({ "answer": answer })).await? else {
            return Ok(true);
        };
        self.add_message(format!("You are not done, as {objection}").into(), Origin::Loop)?;
        *objections += 1;
        if *objections > OBJECTIONS {
            let stopped = Fault::new(format!("the turn was stopped after {objections} objections")).cause(objection);
            return Err(stopped.hint("resume the session to let the model try again, or mend the hook"));
        }
        Ok(false)
    }

    fn break_loop(&mut self) -> Result<(), Fault> {
        match self.repeats.judge() {
            None => Ok(()),
            Some(Loop::Nudge { rounds }) => {
                let nudge = format!(
                    "You have made the same calls {rounds} times, with the same results. Try something else, or say \
                     what is in your way. If you are waiting for something, sleep for longer between looks."
                );
                self.add_message(nudge.into(), Origin::Loop)
            }
            Some(Loop::Stop { rounds }) => Err(Fault::new("the turn was stopped, as the model is in a loop")
                .cause(format!("it made the same calls {rounds} times, with the same results"))
                .hint("tell it what to try instead, or resume the session to let it go on")),
        }
    }

    fn ask_again(&mut self, ending: Ending, times: u32) -> Result<(), Fault> {
        let (nudge, cause, hint) = words_for(ending);
        if times >= UNCLEAR_REPLIES {
            return Err(Fault::new(format!("the model's last {times} replies were no answer")).cause(cause).hint(hint));
        }
        self.add_message(nudge.to_owned().into(), Origin::Loop)
    }

    /// One step. False if it was cancelled.
    async fn ask_model(&mut self) -> Result<bool, Fault> {
        self.take_preset()?;
        let chosen = self.inbox.open().model.take();
        chosen.map_or(Ok(()), |model| self.set_model(model))?;
        self.make_room().await?;
        let (mut may_compact, is_shown) = (true, !self.is_sub_agent());
        loop {
            let ((model, name), reply_limit) = (self.chosen_model()?, self.room()?.reply);
            let conversation = self.context.conversation.as_mut().ok_or_else(no_prompt)?;
            conversation.limit_reply(reply_limit);
            // The words of sub-agents would run into one another, and are not meant for the person.
            let mut show = |progress| _ = is_shown && self.events.send(Event::Model(progress)).is_ok();
            match model.complete(conversation, Some(&name), &mut show, &self.cancel).await {
                Ok(Completion { reply, usage, ending }) => {
                    return self.commit(Record::Assistant { reply, usage, ending, model: name }).map(|()| true);
                }
                Err(ModelError::Cancelled) => return Ok(false),
                Err(ModelError::ContextOverflow { window, .. })
                    if self.meet_overflow(window, std::mem::take(&mut may_compact)).await? => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Puts the preset in the log, first taking one that the person chose during this turn.
    pub(super) fn take_preset(&mut self) -> Result<(), Fault> {
        self.catch_up();
        let chosen = self.member.as_ref().map_or(self.inbox.clone(), Member::inbox).open().preset.take();
        self.set_preset(chosen.unwrap_or(self.setup.preset))
    }
}

/// For a reply that was no answer: what the model is told, and the cause and hint if it stays so.
fn words_for(ending: Ending) -> (&'static str, &'static str, &'static str) {
    match ending {
        Ending::Complete => (
            "Your reply had no answer and no tool call. A call written as text or inside your thinking does not \
                 run: make the call itself, or give your answer.",
            "they were empty, or held only thinking or a call written as text",
            "check that the server is set up for tool calls, or use another model",
        ),
        Ending::Length => (
            "Your reply was cut off at the output limit. Go on from where it stopped, more briefly.",
            "they were cut off at the output limit",
            "raise `model.max_tokens`, or the server's context size",
        ),
        Ending::Filtered => (
            "The provider's content filter stopped your reply. Say what you can.",
            "the provider's content filter stopped them",
            "reword the request, or use another model",
        ),
    }
}

impl crate::State {
    /// What the loop says next, if the last reply was neither an answer nor a call.
    pub fn nudge(&self) -> Option<&'static str> {
        if let Turn::Unclear(ending) = self.turn { Some(words_for(ending).0) } else { None }
    }
}

impl Limits {
    /// What is left of the steps and tokens, after all that was spent from `before` until `now`.
    pub(crate) fn less(self, before: Spend, now: Spend) -> Self {
        let steps = self.steps.map(|steps| steps.saturating_sub(now.steps - before.steps));
        let tokens = self.tokens.map(|tokens| tokens.saturating_sub(now.tokens() - before.tokens()));
        Self { steps, tokens, ..self }
    }

    pub(super) fn reached(&self, steps: u64, tokens: u64) -> Option<Limit> {
        let over = |limit: Option<u64>, used: u64| limit.is_some_and(|limit| used >= limit);
        if over(self.steps, steps) { Some(Limit::Steps) } else { over(self.tokens, tokens).then_some(Limit::Tokens) }
    }
}

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        Fault { usage: error.is_usage(), ..Fault::new(error.to_string()).maybe_hint(error.hint()) }
    }
}
