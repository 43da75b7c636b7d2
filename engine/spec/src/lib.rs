//! A spec is a folder of Markdown documents. This crate reads them as people edit them, and offers the named checks
//! that say whether they hold together. Every fault that it finds says what to change.

mod checks;
mod design;
mod entries;
mod markdown;
mod questions;
mod requirements;
mod tasks;
#[cfg(test)]
mod tests;

pub use checks::{read_requirements, read_tasks, register};
pub use entries::{Id, requirements_named_in};
use hwcode_core::pattern;
pub use requirements::Requirement;
pub use tasks::{Task, TaskCheck};

pub const REQUIREMENTS: &str = "requirements.md";
pub const DESIGN: &str = "design.md";
pub const TASKS: &str = "tasks.md";

/// The requirements in a text, whatever else is wrong with it.
pub fn requirements_in(source: &str) -> Vec<Requirement> {
    requirements::read(source).0
}

/// What to change in a document, one sentence each.
pub type Faults = Vec<String>;
