//! What decides how a project's tests run, and so must hold still once they are frozen.

mod files;

pub(crate) use files::RUNNER_FILES;
