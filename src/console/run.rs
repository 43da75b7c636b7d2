//! Carries a run on until it ends or needs a person who is not here.

use hwcode_core::{Answer, Command, Fault, Question, Session, Stop};
use hwcode_engine::{Action, Run, RunView};
use serde_json::json;

use super::ask::show_diff;
use super::text::{self, Tone, note};
use super::{Console, has_terminal, run_text, show_question};
use crate::cli::Status;

impl Console {
    pub async fn carry_on(&mut self, mut session: Session, mut run: Run, first: Command) -> Result<Status, Fault> {
        let mut command = first;
        let outcome = loop {
            let stop = self.follow(&mut session, command, |entry| run.apply(entry)).await;
            let Ok(Stop::Waiting(question)) = &stop else { break stop };
            self.show_wait(question, &run.view(false));
            match self.ask_about(question, &run).await {
                Some(answer) => command = answer,
                None => break stop,
            }
        };
        session.close().await;
        self.report(outcome.unwrap_or_else(Stop::Failed), &run.view(false))
    }

    fn show_wait(&self, question: &Question, view: &RunView) {
        if !self.shows_progress() && !has_terminal() {
            return;
        }
        note(Tone::Plain, "");
        if let Some(shown) = view.question.as_ref().and_then(|open| open.gate.as_ref()) {
            note(Tone::Strong, format_args!("Gate of phase {}", view.phase));
            show_diff(&run_text::gate_changes(shown));
            note(Tone::Plain, run_text::gate_facts(shown));
        }
        show_question(question);
    }

    async fn ask_about(&mut self, question: &Question, run: &Run) -> Option<Command> {
        if !has_terminal() {
            return None;
        }
        let Question::Gate { digest, .. } = question else { return self.answer(question).await.map(Command::Answer) };
        let phases = run.state().earlier_phases();
        loop {
            return Some(match self.choose(&["approve", "revise", "back", "cancel the run", "later"]).await? {
                'a' => Command::Answer(Answer::Approve { digest: Some(digest.clone()), always: false }),
                'r' => match self.line("What should change?").await? {
                    comment if comment.is_empty() => continue,
                    comment => Command::Answer(Answer::Revise { comment }),
                },
                'b' => match self.line(&format!("To which phase ({})?", phases.join(", "))).await? {
                    phase if phases.contains(&phase.as_str()) => Action::Back(phase).into(),
                    _ => continue,
                },
                'c' => Action::Cancel.into(),
                _ => return None,
            });
        }
    }

    fn report(&self, stop: Stop, view: &RunView) -> Result<Status, Fault> {
        use hwcode_engine::Status::{Cancelled, Done, Failed, Waiting};
        let result = self.output.json.then(|| json!({ "kind": "result", "data": view }));
        if let Stop::Failed(fault) = &stop {
            let status = Status::after(fault, result);
            if view.status == hwcode_engine::Status::Interrupted {
                note(Tone::Plain, run_text::outcome(view));
            }
            return Ok(status);
        }
        result.map_or_else(|| text::result(run_text::outcome(view)), |result| text::json(&result))?;
        let status = match view.status {
            Done => Status::Done,
            Failed | Cancelled => Status::Failed,
            Waiting => Status::Waiting,
            _ => Status::Interrupted,
        };
        Ok(status)
    }
}
