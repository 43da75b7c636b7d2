//! The one source for what hwcode knows about test runners.
//!
//! Each runner has an adapter, which is a TOML file: in `adapters/` here, or in a project's `.hwcode/runners/`.
//! [`Runners`] holds them all. It finds a project's test command, runs any command so that the runners in it write a
//! [`Report`], and says which files decide how tests run.

mod adapter;
mod detect;
mod formats;
mod harness;
mod missing;
mod names;
mod report;
mod run;
mod settings;
mod steps;

pub use adapter::Runners;
pub use detect::Suite;
pub use missing::missing_runner;
pub use names::{Found, innermost, own_name};
pub use report::{LoadError, Outcome, Report, TestId, TestResult};
pub use run::{Order, Tested};
pub use steps::can_stop_early;

/// Whether the file lists dependencies, so that a test may need it to change.
pub fn is_manifest(path: &std::path::Path) -> bool {
    Runners::built_in().is_manifest(path)
}

/// As one word of a shell command.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
