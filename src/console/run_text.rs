//! A run in words.

use std::collections::HashSet;

use std::fmt::Write as _;

use hwcode_core::{Question, counted, some_of};
use hwcode_engine::{RunView, Shown, Standing, Status};

use super::text::{clipped, table};

/// Where a run has stopped, and what to type next.
pub fn outcome(view: &RunView) -> String {
    view.warnings.iter().fold(standing(view), |text, warning| format!("{text}\nwarning: {warning}"))
}

fn standing(view: &RunView) -> String {
    let RunView { id, phase, .. } = view;
    match (view.status, &view.question) {
        (Status::Done, _) => {
            let remote = view.changed_remotely.len();
            let remote = (remote > 0).then(|| format!("{} elsewhere", counted(remote, "thing")));
            let changed: Vec<_> = remote.into_iter().chain(view.changed.iter().cloned()).collect();
            let changed = if changed.is_empty() { "nothing".to_owned() } else { some_of(&changed) };
            let spent = format!("{} and {} s", counted(view.spend.steps, "step"), view.seconds);
            format!("{}\nRun {id} is done, after {spent}. Changed: {changed}.", view.summary).trim_start().to_owned()
        }
        (Status::Failed, _) => {
            // The model's last words, such as its account of a spent budget, unless the report quotes them.
            let summary = if view.tries.iter().any(|it| it.summary == view.summary) { "" } else { &view.summary };
            let report = view.report.as_deref().unwrap_or_default();
            format!("{summary}\nRun {id} failed in phase {phase}.\n{report}").trim().to_owned()
        }
        (Status::Cancelled, _) => format!("Run {id} is cancelled. Its changes to the files stay."),
        (Status::Running, _) => format!("Run {id} is at work in phase {phase}."),
        (_, Some(open)) => {
            let asked = match &open.question {
                Question::Approval { tool, reason, .. } => format!("`{tool}` needs approval: {reason}"),
                Question::Form { text, .. } | Question::Confirm { text, .. } | Question::Gate { text, .. } => {
                    text.clone()
                }
            };
            format!("Run {id} is waiting in phase {phase}: {asked}\nAnswer with:\n  {}", open.answer_with.join("\n  "))
        }
        (_, None) => format!("Run {id} stopped in phase {phase}. Carry on with:\n  hwcode runs resume {id}"),
    }
}

/// On a second visit, what is new comes last, next to the question.
pub fn gate_changes(shown: &Shown) -> String {
    match shown.since_last.as_deref().filter(|since| !since.trim().is_empty()) {
        Some(since) => format!("{}\nChanged since this gate was last shown:\n{since}", shown.diff),
        None => shown.diff.clone(),
    }
}

pub fn gate_facts(shown: &Shown) -> String {
    const LONGEST_LIST: usize = 80;
    let changed: HashSet<_> = shown.changed.iter().collect();
    let unchanged: Vec<_> = shown.files.keys().filter(|path| !changed.contains(path)).cloned().collect();
    let mut rows = Vec::new();
    if !shown.summary.is_empty() {
        rows.push(["summary".to_owned(), shown.summary.clone()]);
    }
    if !shown.files.is_empty() || !shown.changed.is_empty() {
        rows.push(["changed".to_owned(), if changed.is_empty() { "nothing".into() } else { some_of(&shown.changed) }]);
    }
    if !unchanged.is_empty() {
        rows.push(["also covers".to_owned(), some_of(&unchanged)]);
    }
    let given =
        shown.values.iter().filter(|(_, value)| **value != "" && value.as_array().is_none_or(|list| !list.is_empty()));
    for (name, value) in given {
        // A long list, such as commands, is read one item to a line.
        match value.as_array().filter(|_| value.to_string().len() > LONGEST_LIST) {
            Some(items) => rows.extend(items.iter().map(|item| [name.clone(), item.to_string()])),
            None => rows.push([name.clone(), value.to_string()]),
        }
    }
    rows.extend(shown.commands.iter().map(|command| ["will apply".to_owned(), command.clone()]));
    shown.remarks.iter().fold(table(&rows), |text, remark| format!("{}\n{remark}", text.trim_end()))
}

/// All that `runs show` says.
pub fn details(view: &RunView) -> String {
    let mark = |standing| match standing {
        Standing::Passed => "[x]",
        Standing::Current => "[>]",
        Standing::Stale => "[stale]",
        Standing::Ahead => "[ ]",
    };
    let phases: Vec<_> = view.phases.iter().map(|phase| format!("{} {}", mark(phase.standing), phase.name)).collect();
    let spent = format!("{}, {} tokens, {} s", counted(view.spend.steps, "step"), view.spend.tokens(), view.seconds);
    let mut rows = vec![
        ("run", view.id.clone()),
        ("workflow", view.workflow.clone()),
        ("status", view.status.to_string()),
        ("request", clipped(&view.request, 200)),
        ("root", view.root.display().to_string()),
        ("phases", phases.join("  ")),
        ("may write", some_of(&view.scope.write)),
        ("frozen", some_of(&view.scope.frozen)),
        ("sandbox", view.sandbox.clone().unwrap_or_default()),
        ("spent", format!("{spent}; {} left", counted(view.budget.attempts, "attempt"))),
    ];
    for check in &view.checks {
        rows.push(("check", format!("{}: {}", if check.passed { "passed" } else { "failed" }, check.check)));
    }
    for approval in &view.approvals {
        let standing = if approval.holds { "" } else { " (void)" };
        rows.push(("approved", format!("{} {:.12}{standing}", approval.phase, approval.digest)));
    }
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    let mut text = table(&rows.map(|(name, value)| [name.to_owned(), value]).collect::<Vec<_>>());
    let _ = match view.question.as_ref().map(|open| (&open.question, &open.gate)) {
        Some((_, Some(shown))) => write!(text, "\n\n{}\n{}", gate_changes(shown), gate_facts(shown)),
        Some((Question::Approval { preview, .. }, _)) => write!(text, "\n\n{}", preview.text()),
        Some((Question::Confirm { detail, .. }, _)) => write!(text, "\n\n{detail}"),
        _ => Ok(()),
    };
    format!("{}\n\n{}", text.trim_end(), outcome(view))
}
