//! What decides how a project's tests run, and so must hold still once they are frozen.

mod files;
mod settings;

pub(crate) use files::RUNNER_FILES;
pub use settings::{is_manifest, runner_settings};
