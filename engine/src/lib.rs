//! From a workflow file to a checked machine to a run.
//!
//! A [`Library`] reads YAML into a [`Workflow`]. [`begin`] stores it in a new log. The [`machine`] says, from the log's
//! events alone, what must happen next; the [`Runner`] does that and logs the result; and a [`RunView`] shows any
//! client where things stand.

pub mod analysis;
pub mod definition;
mod history;
mod launch;
mod lease;
pub mod machine;
mod manifests;
mod project_tests;
mod registry;
mod runner;
mod runner_files;
mod site;
mod slug;
mod template;
mod values;

pub use definition::{Invalid, Library, LoadError, Problem, Workflow, did_you_mean};
pub use history::{Approved, BudgetLeft, OpenQuestion, PhaseView, Run, RunView, ScopeView, Standing, Status, Try};
pub use launch::{Launch, begin};
pub use lease::{take_root, unfinished_run};
pub use machine::{CheckResult, Event, Shown};
pub use manifests::{is_manifest, runner_settings};
pub use project_tests::test_command;
pub use registry::{About, ChoiceSource, Extension, NamedCheck, Registry, Verdict};
pub use runner::{Action, Runner, SecretLookup, Services, missing_runner, tools_of_run};
pub use site::{Site, read_arguments, read_document, write_report};
pub use values::Values;

/// The start of a text, marked if there is more.
pub fn excerpt(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// "1 file", "2 files", "2 properties".
pub fn counted(count: impl ToString, noun: &str) -> String {
    match (count.to_string(), noun.strip_suffix('y')) {
        (count, _) if count == "1" => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

/// The first few of what may be thousands of names.
pub fn some_of(names: &[String]) -> String {
    const MOST: usize = 12;
    match names.len().saturating_sub(MOST) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..MOST].join(", ")),
    }
}
