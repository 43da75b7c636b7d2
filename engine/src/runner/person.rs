//! What a person can do to a run. A command that does not fit is refused before anything is logged.

use hwcode_core::{Answer, Command, Fault, Prompt, excerpt, fill_form, some_of};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Drive;
use crate::definition::Field;
use crate::machine::{Event, Shown, Stage, Wait};

const SHORTEST_DIGEST: usize = 8;

/// A person's commands other than answers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Back(String),
    Extend,
    Cancel,
    Complete,
}

impl From<Action> for Command {
    fn from(action: Action) -> Self {
        Self::Driver(serde_json::json!(action))
    }
}

pub(super) enum Intent {
    Continue,
    Prompt(Prompt),
    Record(Event),
    AnswerCall(Answer),
    Approve(String),
    AcceptStrays(Vec<String>),
    FailTry(String),
}

impl Drive<'_> {
    /// `None` if the run has ended and stays so.
    pub(super) fn interpret(&mut self, command: Command) -> Result<Option<Intent>, Fault> {
        let intent = match command {
            Command::Driver(action) => Intent::Record(match Action::deserialize(action) {
                Ok(Action::Back(to)) => Event::WentBack { to },
                Ok(Action::Extend) => Event::Extended {},
                Ok(Action::Complete) => Event::Completing {},
                // It needs no model, no lease and no snapshot, so nothing can stand in its way.
                Ok(Action::Cancel) => return self.record(Event::Cancelled {}).map(|()| None),
                Err(error) => return Err(Fault::usage("a run has no such command").cause(error)),
            }),
            Command::Answer(answer) => self.interpret_answer(answer)?,
            Command::Prompt(prompt) => match self.state().stage {
                Stage::Entering { to_checks: false } | Stage::Working if self.state().phase().has_agent() => {
                    Intent::Prompt(prompt)
                }
                _ => return Err(self.refusal("no agent is at work to take a message")),
            },
            _ if self.state().has_ended() => return Ok(None),
            _ => Intent::Continue,
        };
        if let Intent::Record(event) = &intent {
            self.allows(event)?;
        }
        Ok(Some(intent))
    }

    fn interpret_answer(&self, answer: Answer) -> Result<Intent, Fault> {
        let wait = match &self.state().stage {
            Stage::Waiting(wait) => Some(wait),
            _ if self.run().question().is_some() => None,
            _ => return Err(self.refusal("there is no question to answer")),
        };
        if let (Answer::Approve { digest: Some(_), .. }, false) = (&answer, matches!(wait, Some(Wait::Gate(_)))) {
            return Err(self.refusal("a digest approves a gate, and no gate is open"));
        }
        let unfit = || self.refusal("that does not answer the open question");
        let Some(wait) = wait else {
            match (self.agent.state().question(), &answer) {
                (Some(hwcode_core::Question::Form { fields, .. }), Answer::Values { values }) => {
                    fill_form(fields, values)?;
                }
                (Some(hwcode_core::Question::Form { .. }), Answer::Approve { .. }) | (_, Answer::Values { .. }) => {
                    return Err(unfit());
                }
                _ => {}
            }
            return Ok(Intent::AnswerCall(answer));
        };
        Ok(match (wait, answer) {
            (Wait::Gate(shown), Answer::Approve { digest, .. }) => {
                digest.map_or(Ok(()), |digest| self.check_digest(shown, &digest))?;
                Intent::Approve(shown.digest.clone())
            }
            (Wait::Gate(_) | Wait::Back { .. }, Answer::Revise { comment }) => {
                Intent::Record(Event::Revised { comment })
            }
            (Wait::Back { .. } | Wait::CutCommand, Answer::Approve { .. }) => Intent::Record(Event::Confirmed {}),
            (Wait::Form(fields), Answer::Values { values }) => {
                let given = values.into_iter().map(|(name, text)| (name, Value::from(text))).collect();
                let outputs = Field::accept_all(fields, &given).map_err(|why| Fault {
                    usage: true,
                    ..self.refusal("the answers do not fit the form").cause(why)
                })?;
                Intent::Record(Event::Worked { outputs, summary: String::new() })
            }
            (Wait::CutCommand, Answer::Values { values }) => Intent::Record(self.command_had_finished(values)?),
            (Wait::CutCommand, Answer::Revise { comment }) => {
                Intent::FailTry(format!("The command was interrupted, and the user chose not to repeat it. {comment}"))
            }
            (Wait::Strays { paths, .. }, Answer::Approve { .. }) => Intent::AcceptStrays(paths.clone()),
            (Wait::Strays { paths, diff, .. }, Answer::Revise { comment }) => {
                Intent::FailTry(format!("{}\n{comment}", strays_reason(paths, diff)))
            }
            _ => return Err(unfit()),
        })
    }

    fn check_digest(&self, shown: &Shown, given: &str) -> Result<(), Fault> {
        let given = given.trim().to_lowercase();
        match given.trim_start_matches("sha256:") {
            given if given.len() >= SHORTEST_DIGEST && shown.digest.starts_with(given) => Ok(()),
            _ => Err(self.refusal(format!("nothing was approved: the gate shows {}, not {given}", shown.digest))),
        }
    }

    /// The person has seen that an interrupted command did its work, and gives any outputs in its place.
    fn command_had_finished(&self, values: Vec<(String, String)>) -> Result<Event, Fault> {
        let mut given: Map<String, Value> = values.into_iter().map(|(name, text)| (name, text.into())).collect();
        if given.shift_remove("finished").is_none_or(|word| word != "yes") {
            return Err(self.refusal("that does not answer the open question"));
        }
        let outputs = Field::accept_all(&self.state().phase().outputs, &given)
            .map_err(|why| Fault::usage("give the command's outputs too, as NAME=VALUE").cause(why))?;
        Ok(Event::Worked { outputs, summary: String::new() })
    }

    /// The answer is logged before the user's changes, which may take the run away from the question.
    pub(super) async fn carry_out(&mut self, intent: Intent, users_changes: Option<Event>) -> Result<(), Fault> {
        match intent {
            Intent::Continue => {
                if let Stage::Waiting(Wait::Gate(shown)) = self.state().stage.clone()
                    && !self.still_shows(&shown.digest).await?
                {
                    self.record(Event::Stale {})?;
                }
            }
            Intent::Prompt(prompt) => self.prompt = Some(prompt),
            Intent::Record(event) => self.record(event)?,
            Intent::AnswerCall(answer) => self.agent.answer(answer)?,
            Intent::Approve(digest) => {
                let event = if self.still_shows(&digest).await? { Event::Approved { digest } } else { Event::Stale {} };
                self.record(event)?;
                self.agent.sync()?;
            }
            Intent::AcceptStrays(paths) => {
                let mut held: Vec<String> = self.changed_holds().await?.into_keys().collect();
                held.retain(|path| paths.contains(path));
                let tree = self.tree().await?;
                self.record(Event::StraysAccepted { tree, paths, held })?;
            }
            Intent::FailTry(reason) => {
                let failure = self.failure(reason.trim().to_owned()).await?;
                self.record(Event::TryFailed(failure))?;
            }
        }
        users_changes.map_or(Ok(()), |event| self.record(event))
    }
}

pub(super) fn strays_reason(paths: &[String], diff: &str) -> String {
    let diff = excerpt(diff, 8_000);
    format!("This phase may not change {}. Put that back as it was.\n{diff}", some_of(paths)).trim_end().to_owned()
}
