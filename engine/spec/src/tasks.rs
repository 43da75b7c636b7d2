//! tasks.md: the steps of the work, each with its requirements and its check.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::entries::{CHECK, NAMES, entries, label};
use crate::markdown::{self, CODE_END, CODE_START, plain};
use crate::{Faults, Id, Requirement, pattern, requirements_named_in};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    pub id: Id,
    pub title: String,
    pub requirements: BTreeSet<Id>,
    pub check: TaskCheck,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TaskCheck {
    /// The tests of these requirements pass: those of the task's own that no later task has its tests for.
    Tests(BTreeSet<Id>),
    Command(String),
}

impl Task {
    /// How the task is named in a run.
    pub fn heading(&self) -> String {
        format!("{}: {}", self.id, self.title)
    }
}

const CHECKS: &str = "`Check: tests` if its requirements' tests pass once it is done, or else `Check:` and a shell \
                      command in backticks";

pub(crate) fn read(source: &str, requirements: &[Requirement]) -> (Vec<Task>, Faults) {
    let (lines, mut faults) = (markdown::lines(source), Faults::new());
    let (names, check) = (label(NAMES), label(CHECK));
    let known: BTreeSet<Id> = requirements.iter().map(|requirement| requirement.id).collect();
    let (mut tasks, mut named, mut later) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let entries = entries(&lines, 'T', &mut faults);
    let mut of_entries = Vec::new();
    for entry in entries.iter().rev() {
        let place = format!("{} (line {})", entry.id, entry.number);
        let own = requirements_named_in(&entry.field(&names).unwrap_or_else(|| entry.text()));
        let completed: BTreeSet<Id> = own.difference(&later).copied().collect();
        named.extend(own.iter().copied());
        let check = match entry.field(&check).and_then(|text| read_check(&text, completed)) {
            Some(TaskCheck::Tests(completed)) if completed.is_empty() && !own.is_empty() => Err(format!(
                "{place} cannot have `Check: tests`, as later tasks still work on all of its requirements. Give it a \
                 shell command in backticks, or merge it into the later task."
            )),
            Some(check) => Ok(check),
            None => Err(format!("{place} has no check. Add a line {CHECKS}.")),
        };
        if matches!(check, Ok(TaskCheck::Tests(_))) {
            later.extend(own.iter().copied());
        }
        of_entries.extend(check.as_ref().err().cloned());
        if own.is_empty() {
            of_entries.push(format!("{place} names no requirement. Add a line such as `Requirements: R1, R2`."));
        }
        let unknown = own.difference(&known).next();
        of_entries.extend(unknown.map(|id| format!("{place} names {id}, which is not a requirement. Correct the id.")));
        tasks.extend(check.map(|check| Task { id: entry.id, title: entry.title(), requirements: own, check }));
    }
    tasks.reverse();
    faults.extend(of_entries.into_iter().rev());
    if entries.is_empty() {
        let how = "Start each with a heading `### T1: TITLE`, then a line `Requirements: R1`, then a line";
        return (tasks, vec![format!("It has no task. {how} {CHECKS}.")]);
    }
    let needs_task = |requirement: &&Requirement| !requirement.keeps && !named.contains(&requirement.id);
    for Requirement { id, title, .. } in requirements.iter().filter(needs_task) {
        faults.push(format!("No task names {id} ({title}). Add it to a task's `Requirements:` line, or add a task."));
    }
    (tasks, faults)
}

/// Where a runner gives only an exit code, the tests pass all at once, after the last task.
pub(crate) fn need_single_tests(tasks: &[Task]) -> Faults {
    let early = tasks.iter().rev().skip(1).rev().filter(|task| matches!(task.check, TaskCheck::Tests(_)));
    let fault = |task: &Task| {
        format!(
            "{} cannot have `Check: tests`: the test command has not reported single tests, so only the last task can. \
             Give it a shell command in backticks, or merge it into the last task.",
            task.id
        )
    };
    early.map(fault).collect()
}

fn read_check(text: &str, completed: BTreeSet<Id>) -> Option<TaskCheck> {
    static SAYS_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^(?:(?:its|the) +)?(?:tests?|测试)(?: +pass)?\W*$"));
    if SAYS_TESTS.is_match(&plain(text.lines().next()?)) {
        return Some(TaskCheck::Tests(completed));
    }
    // Prose that only mentions some code is no command.
    let command = text.strip_prefix(['r', 'R']).and_then(|rest| rest.strip_prefix("un ")).unwrap_or(text);
    let (command, rest) = command.strip_prefix(CODE_START)?.split_once(CODE_END)?;
    let is_alone = !rest.lines().next().unwrap_or_default().contains(CODE_START);
    (is_alone && !command.trim().is_empty()).then(|| TaskCheck::Command(command.trim().to_owned()))
}
