//! An error as a user meets it: what failed, why, and what to do next.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub what: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Wrong usage or an invalid file, rather than work that failed.
    #[serde(default)]
    pub usage: bool,
}

impl Fault {
    pub fn new(what: impl Into<String>) -> Self {
        Self { what: what.into(), cause: None, hint: None, usage: false }
    }

    pub fn usage(what: impl Into<String>) -> Self {
        Self { usage: true, ..Self::new(what) }
    }

    /// `action` completes "cannot …", as in `Fault::io("write", path, &error)`.
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {action} {}", path.display())).cause(error).hint(hwcode_disk::hint(error))
    }

    pub fn cause(mut self, cause: impl Display) -> Self {
        self.cause = Some(cause.to_string());
        self
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.maybe_hint(Some(hint.into()))
    }

    /// The cause and the next step, on one line.
    pub fn why(&self) -> String {
        self.cause.iter().chain(&self.hint).map(String::as_str).collect::<Vec<_>>().join("; ")
    }

    /// All of it, as a notice.
    pub fn sentence(&self) -> String {
        let joint = if self.cause.is_some() || self.hint.is_some() { ": " } else { "" };
        format!("Left out: {}{joint}{}.", self.what, self.why())
    }

    pub fn maybe_hint(mut self, hint: Option<String>) -> Self {
        self.hint = hint;
        self
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        match &self.cause {
            Some(cause) => write!(f, ": {cause}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Fault {}
