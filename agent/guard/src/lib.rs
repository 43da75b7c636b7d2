//! The one decision that every tool call passes: allow, ask or deny.
//!
//! [`Rights`] say what is possible and the [`Preset`] what is asked. The [`Door`] applies both to a [`Call`], with the
//! user's [`Safeguards`] and the session's [`Taint`], and turns the outcome into the policy that the sandbox enforces.
//! The [`Redactor`] keeps secrets out of results.

mod address;
mod call;
mod command;
mod door;
mod file_index;
mod kept;
mod preset;
mod reach;
mod redact;
mod registries;
mod rights;
mod rule;
mod runs_later;
mod safeguards;
mod secret_files;
mod server;
mod standing;
mod taint;
mod verdict;

pub use address::{is_host_pattern, is_local};
pub use call::{Asking, Call, Decision, Effect, Grant, Remote};
pub use command::{harm_in, leading_cd, network_use_in};
pub use door::Door;
pub use hwcode_secrets::mask_passwords;
pub use kept::{Decisions, Kept};
pub use preset::Preset;
pub use reach::{Range, Reach};
pub use redact::{RedactingStream, Redactor};
pub use registries::is_public_registry;
pub use rights::{CREDENTIALS_CLASS, Ceiling, FINISH, Rights};
pub use rule::Rule;
pub use safeguards::{GuardSettings, Safeguards};
pub use secrecy::{ExposeSecret, SecretString};
pub use secret_files::{could_be_secret_file, is_secret_file};
pub use server::{MCP, Purpose, ServerCall, ServerPlace, covers_tool};
pub use standing::Standing;
pub use taint::Taint;

/// Compiles a regular expression that is written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}
