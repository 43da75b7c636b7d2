//! What is possible right now, whatever the preset and whatever a person answers.

use std::path::PathBuf;

use hwcode_sandbox::Scope;
use serde::{Deserialize, Serialize};

use crate::{Call, covers_tool};

/// The class of tools that use credentials. A workflow's phase has them only if it lists them.
pub const CREDENTIALS_CLASS: &str = "credentials";

/// A phase that could not call this tool could never end.
pub const FINISH: &str = "finish";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rights {
    pub root: PathBuf,
    pub scope: Scope,
    /// `None` is the local network, and a person may grant more.
    pub network: Option<Ceiling>,
    /// Names or classes of the tools that may be called.
    pub tools: Option<Vec<String>>,
    /// Whether a workflow holds the work to `root`.
    pub locked: bool,
}

/// The most network that a phase can have. It grants nothing by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ceiling {
    None,
    Local,
    Hosts(Vec<String>),
    Any,
}

impl Rights {
    /// The rights of a session outside any workflow.
    pub fn unscoped(root: impl Into<PathBuf>) -> Rights {
        Rights { root: root.into(), scope: Scope::everything(), network: None, tools: None, locked: false }
    }

    pub(crate) fn check_tool(&self, call: &Call) -> Result<(), String> {
        let (tool, phase) = (call.tool, &self.scope.name);
        // A phase that may call one tool of a server may also ask the server what that tool takes.
        let admits =
            |name: &String| covers_tool(name, tool) || covers_tool(tool, name) || call.classes.contains(&name.as_str());
        match &self.tools {
            None if self.locked && call.classes.contains(&CREDENTIALS_CLASS) => {
                Err(format!("`{tool}` uses credentials, and {phase} does not list it under `allow.tools`"))
            }
            None => Ok(()),
            Some(listed) if listed.iter().any(admits) => Ok(()),
            Some(listed) if listed.is_empty() => Err(format!("`{tool}` is outside {phase}, which may only finish")),
            Some(listed) => Err(format!("`{tool}` is outside {phase}, which may use {}", listed.join(", "))),
        }
    }
}
