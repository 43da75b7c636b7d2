//! The one question that a run waits on, in the terms that every client knows.

use std::sync::Arc;

use hwcode_core::{Question, some_of};
use serde::Serialize;

use super::Run;
use crate::definition::Work;
use crate::machine::{Shown, Stage, Wait};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OpenQuestion {
    #[serde(flatten)]
    pub question: Question,
    /// What a gate shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Arc<Shown>>,
    /// The commands that answer it, the usual one first.
    pub answer_with: Vec<String>,
}

impl Run {
    pub fn question(&self) -> Option<OpenQuestion> {
        let question = match &self.state.stage {
            Stage::Waiting(wait) => self.put(wait),
            Stage::Working => self.agent.question()?.clone(),
            _ => return None,
        };
        let gate = match &self.state.stage {
            Stage::Waiting(Wait::Gate(shown)) => Some(shown.clone()),
            _ => None,
        };
        let id = &self.state.values.run.id;
        let revise = format!("hwcode runs revise {id} \"COMMENT\"");
        let mut answer_with = match &question {
            Question::Gate { digest, .. } => {
                vec![format!("hwcode runs approve {id} --digest {}", digest.get(..12).unwrap_or(digest)), revise]
            }
            Question::Form { fields, .. } => {
                let pairs: String = fields.iter().map(|field| format!(" {}=VALUE", field.name)).collect();
                vec![format!("hwcode runs answer {id}{pairs}")]
            }
            Question::Approval { standing: Some(standing), .. } => {
                let always = format!("hwcode runs approve {id} --always   # also allows {standing}");
                let remember = format!("hwcode runs approve {id} --remember # and in this project's later sessions");
                let lines = [format!("hwcode runs approve {id}"), revise, always].into_iter();
                lines.chain(standing.can_be_remembered().then_some(remember)).collect()
            }
            _ => vec![format!("hwcode runs approve {id}"), revise],
        };
        if self.state.stage == Stage::Waiting(Wait::CutCommand) {
            answer_with.push(format!("hwcode runs answer {id} finished=yes"));
        }
        Some(OpenQuestion { question, gate, answer_with })
    }

    fn put(&self, wait: &Wait) -> Question {
        let (name, phase) = (&self.state.visit.phase, self.state.phase());
        let confirm = |text, detail: &str| Question::Confirm { text, detail: detail.to_owned() };
        match wait {
            Wait::Gate(shown) => Question::Gate { text: shown.question.clone(), digest: shown.digest.clone() },
            Wait::Form(fields) => Question::Form {
                text: match phase.description.as_str() {
                    "" => format!("Phase `{name}` needs your answers."),
                    description => description.to_owned(),
                },
                fields: fields.iter().map(|(name, field)| field.for_form(name)).collect(),
            },
            Wait::CutCommand => confirm(
                format!(
                    "The command of phase `{name}` was interrupted, and may have done all, part or none of its work. \
                     Run it again?"
                ),
                if let Work::Command { script, .. } = &phase.work { script } else { "" },
            ),
            Wait::Back { to, reason } => {
                confirm(format!("The agent asks to go back to phase `{to}`. Go back?"), reason)
            }
            Wait::Strays { paths, diff, .. } => confirm(
                format!(
                    "Phase `{name}` may not change {}, and hwcode cannot tell who did. Accept this as your own change?",
                    some_of(paths)
                ),
                diff,
            ),
        }
    }

    /// What the run is waiting for, and the command that moves it on.
    pub(crate) fn waiting_for(&self, is_live: bool) -> (String, String) {
        let (id, phase) = (&self.state.values.run.id, &self.state.visit.phase);
        if let Some(open) = self.question() {
            let what = match open.question {
                Question::Gate { .. } => "at the gate",
                Question::Form { .. } => "for the answers to a form",
                Question::Approval { .. } => "for the approval of a tool call",
                Question::Confirm { .. } => "for a yes or a no",
            };
            let commands: Vec<String> = open.answer_with.iter().map(|command| format!("`{command}`")).collect();
            return (format!("waiting {what} in phase `{phase}`"), format!("answer with {}", commands.join(" or ")));
        }
        let back = format!("return to a phase with `hwcode runs back {id} PHASE`");
        match &self.state.stage {
            Stage::Done => ("done".into(), "start another with `hwcode run`".into()),
            Stage::Cancelled => ("cancelled".into(), "start another with `hwcode run`".into()),
            Stage::Failed { reason, retry } if retry.is_some() || self.state.is_diverted() => {
                (format!("failed: {reason}"), format!("try again with `hwcode runs extend {id}`, or {back}"))
            }
            Stage::Failed { reason, .. } => (format!("failed: {reason}"), back),
            _ if is_live => (format!("running phase `{phase}`"), "wait for it, or stop it with Ctrl+C".into()),
            _ => (format!("interrupted in phase `{phase}`"), format!("carry on with `hwcode runs resume {id}`")),
        }
    }
}
