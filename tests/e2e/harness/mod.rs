//! What every story starts from: a project, a scripted model, and the built binary.

mod launch;
mod ledger;
mod outcome;
mod project;
mod reply;
mod request;
mod server;
pub mod terminal;

use std::time::{Duration, Instant};

pub use launch::{Account, Launch, NO_LOCAL_SERVERS, Running};
pub use ledger::Ledger;
pub use outcome::Outcome;
pub use project::Project;
pub use reply::{Reply, call, edit, finish, http_error, read, say, shell, write};
pub use request::Request;
pub use serde_json::{Value, json};
pub use server::Model;

/// A line of settings for each kind of sandbox.
#[cfg(target_os = "linux")]
pub const BACKENDS: [&str; 2] = ["sandbox.mode = 'namespaces'", "sandbox.mode = 'landlock'"];

/// Only a hang reaches this, so a busy machine fails no test.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Assertions on text that show the whole text when they fail.
pub trait Text: AsRef<str> {
    #[track_caller]
    fn has(&self, part: impl AsRef<str>) -> &Self {
        let (text, part) = (self.as_ref(), part.as_ref());
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
        self
    }

    #[track_caller]
    fn lacks(&self, part: impl AsRef<str>) -> &Self {
        let (text, part) = (self.as_ref(), part.as_ref());
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
        self
    }
}

impl Text for str {}
impl Text for String {}
impl Text for Outcome {}

/// The values of a JSON Lines text. A last line that is still being written is left out.
#[track_caller]
pub fn json_lines(text: &str) -> Vec<Value> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error} in: {line}"))).collect()
}
