//! Dialogs about a run as a whole: starting one, meeting an unfinished one, and inspecting or ending the present one.

use std::path::PathBuf;

use hwcode_engine::definition::Target;
use hwcode_engine::{Action, RunView, Standing, Status, Workflow};

use super::questions::Form;
use super::{Act, Choice, Dialog};
use crate::look::{Ink, Words, fill};
use crate::text::duration;
use crate::transcript::Block;
use crate::view::rail;

/// A run that is about to start.
#[derive(Clone)]
pub(crate) struct Request {
    pub workflow: Workflow,
    pub text: String,
    pub inputs: Vec<(String, String)>,
}

impl Request {
    /// The command that would ask for it again.
    pub fn command(&self) -> String {
        format!("/hwcode-{} {}", self.workflow.name, self.text)
    }

    /// The form for the inputs that must be given, or for all of them.
    pub fn form(&self, asks_all: bool) -> Option<Form> {
        let asked = self.workflow.inputs.iter().filter(|(_, field)| asks_all || field.is_required());
        let fields: Vec<_> = asked.map(|(name, field)| field.for_form(name)).collect();
        (!fields.is_empty()).then(|| Form::new(&self.workflow.description, fields, Some(self.clone())))
    }
}

/// The phases in the order of the file, with an arrow only where one leads to the next.
fn outline(workflow: &Workflow) -> String {
    let (mut text, mut phases) = (String::new(), workflow.phases.iter().peekable());
    while let Some((name, phase)) = phases.next() {
        text.extend([name.as_str(), if phase.gate.is_some() { " ◆" } else { "" }]);
        if let Some((following, _)) = phases.peek() {
            let leads_on = phase.next.iter().any(|route| matches!(&route.to, Target::Phase(to) if to == *following));
            text.push_str(if leads_on { " → " } else { " · " });
        }
    }
    text
}

pub(crate) fn start(request: Request, directory: &str, words: &'static Words) -> Dialog {
    let workflow = &request.workflow;
    let mut facts = vec![(words.directory.to_owned(), directory.to_owned())];
    facts.extend((!request.text.is_empty()).then(|| (words.request.to_owned(), request.text.clone())));
    facts.push((words.phases.to_owned(), outline(workflow)));
    let defaults =
        workflow.inputs.iter().filter_map(|(name, field)| Some(format!("{name} = {}", field.default.as_ref()?)));
    let defaults = defaults.collect::<Vec<_>>().join("\n");
    let has_gates = workflow.phases.values().any(|phase| phase.gate.is_some());
    facts.extend(has_gates.then(|| (String::new(), words.gate_legend.to_owned())));
    facts.extend((!defaults.is_empty()).then(|| (words.inputs.to_owned(), defaults)));
    let body = [Block::Text(Ink::Text, workflow.description.clone()), Block::Pairs(facts)];
    let dialog = Dialog::new(format!("/hwcode-{}", workflow.name), words, body);
    // One that opens with a form asks for what it needs by itself.
    let opens_with_form = workflow
        .phases
        .values()
        .next()
        .is_some_and(|phase| matches!(phase.work, hwcode_engine::definition::Work::Form));
    let needs_request = request.text.is_empty() && workflow.needs_model() && !opens_with_form;
    let not_now = Choice::new(words.not_now, Act::Recall(request.command()));
    let start = |label, asks_all| {
        let start = Choice::new(label, Act::Start { request: Box::new(request.clone()), asks_all });
        if needs_request { start.typing(words.request_placeholder) } else { start }
    };
    let has_options = workflow.inputs.values().any(|field| !field.is_required());
    let choices =
        [Some(start(words.start, false)), has_options.then(|| start(words.change_inputs, true)), Some(not_now)];
    dialog.asking(words.lock_question, choices.into_iter().flatten().collect())
}

pub(crate) fn unfinished(run: &RunView, log: PathBuf, request: Request, words: &'static Words) -> Dialog {
    let not_now = Choice::new(words.not_now, Act::Recall(request.command()));
    let choices = vec![
        Choice::new(words.resume_it, Act::Resume(log.clone())),
        Choice::new(words.cancel_it, Act::CancelThenStart(log, Box::new(request))),
        not_now,
    ];
    Dialog::new(words.unfinished_run, words, [Block::Pairs(facts(run, words))])
        .warning()
        .asking(words.unfinished_question, choices)
}

fn facts(run: &RunView, words: &Words) -> Vec<(String, String)> {
    let facts = [
        (words.run, format!("{} · {}", run.workflow, run.id)),
        (words.request, run.request.clone()),
        (words.directory, run.root.display().to_string()),
        (
            words.phase,
            format!("{} · {} · {}", run.phase, rail::status(run.status, words).content, duration(run.seconds)),
        ),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)).collect()
}

pub(crate) fn inspect(run: &RunView, is_busy: bool, words: &'static Words) -> Dialog {
    let mut pairs = facts(run, words);
    let changed = (!run.changed.is_empty()).then(|| (words.changed, run.changed.clone()));
    let sections = rail::sections(run, words).into_iter().chain(changed);
    pairs.extend(sections.map(|(name, lines)| (name.to_owned(), lines.join(", "))));
    let body = [Some(Block::Pairs(pairs)), (!run.checks.is_empty()).then(|| Block::Checks(run.checks.clone()))];
    let dialog = Dialog::new("/hwcode", words, body.into_iter().flatten());
    if is_busy || matches!(run.status, Status::Done | Status::Cancelled) {
        return dialog;
    }
    let has_failed = run.status == Status::Failed;
    let choices = [
        Some(Choice::new(words.close, Act::Close)),
        (!has_failed).then(|| Choice::new(words.complete_run, Act::Run(Action::Complete))),
        has_failed.then(|| Choice::new(words.extend_run, Act::Run(Action::Extend))),
        back_choice(run, words),
        Some(Choice::new(words.cancel_run, Act::ConfirmCancel)),
    ];
    dialog.asking("", choices.into_iter().flatten().collect())
}

pub(super) fn back_choice(run: &RunView, words: &Words) -> Option<Choice> {
    run.phases
        .iter()
        .any(|phase| phase.standing == Standing::Passed)
        .then(|| Choice::new(words.go_back, Act::PickPhase))
}

pub(crate) fn phases(run: &RunView, words: &'static Words) -> Dialog {
    let passed = run.phases.iter().rev().filter(|phase| phase.standing == Standing::Passed);
    let choices =
        passed.map(|it| Choice::new(&it.name, Act::Run(Action::Back(it.name.clone()))).detail(&it.description));
    Dialog::new(words.phases, words, [Block::Text(Ink::Muted, words.back_means.to_owned())])
        .asking(words.which_phase, choices.collect())
}

pub(crate) fn cancel(run: &RunView, words: &'static Words) -> Dialog {
    let choices =
        vec![Choice::new(words.keep_run, Act::Close), Choice::new(words.cancel_run, Act::Run(Action::Cancel))];
    Dialog::new(words.cancel_run, words, [Block::Text(Ink::Muted, words.cancel_means.to_owned())])
        .warning()
        .asking(fill(words.cancel_question, &[&run.workflow]), choices)
}
