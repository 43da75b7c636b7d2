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
mod project_tests;
mod registry;
mod runner;
mod site;
mod slug;
mod template;
mod values;

pub use definition::{Invalid, Library, LoadError, Problem, Workflow};
pub use history::{Approved, BudgetLeft, OpenQuestion, PhaseView, Run, RunView, ScopeView, Standing, Status, Try};
pub use launch::{Launch, begin};
pub use lease::{take_root, unfinished_run};
pub use machine::{CheckResult, Event, Remark, Shown};
pub use project_tests::test_command;
pub use registry::{About, ChoiceSource, Extension, NamedCheck, Registry, Verdict};
pub use runner::{Action, Runner, SecretLookup, Services, tools_of_run};
pub use site::{Site, read_arguments, read_document, read_text, write_report};
pub use values::Values;
