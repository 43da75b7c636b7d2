//! The workflow language and the `run` and `runs` commands, as a user can observe them.

mod allow;
mod boundary;
mod budgets;
pub mod bugfix;
mod checks;
mod commands;
mod files;
mod flow;
mod forms;
mod freeze;
mod gates;
mod lease;
mod outputs;
mod recheck;
mod runs;
mod vibe;
