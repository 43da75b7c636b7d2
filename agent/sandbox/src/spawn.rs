//! The one place where a child process is made.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// A command that gets `env` and inherits no other variable.
#[expect(clippy::disallowed_methods, reason = "this is the module that the lint points to")]
pub fn command(program: impl AsRef<OsStr>, env: &[(OsString, OsString)]) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(env.iter().map(|(name, value)| (name, value)));
    command
}

/// Without a terminal it cannot prompt on it, type into it or be hit by its Ctrl+C, not even while it loads.
#[expect(unsafe_code, reason = "the standard library has no other way to start a session")]
pub(crate) fn detach(command: &mut Command) {
    // SAFETY: between fork and exec this makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}
