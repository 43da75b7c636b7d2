//! What a server offers, kept from one session to the next so that a launch need not start it.

use std::fs;
use std::path::Path;

use hwcode_core::short_line;
use hwcode_guard::Purpose;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::piece::start_of;

/// A change to the format takes a new name.
pub const FOLDER: &str = "mcp/v1";
const LONGEST_DESCRIPTION: usize = 2000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub instructions: String,
    pub tools: Vec<Offer>,
    pub prompts: Vec<Offer>,
    pub has_resources: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Offer {
    pub name: String,
    pub description: String,
    /// A tool's schema or a prompt's arguments. Most are never needed, so they are not parsed.
    pub takes: Box<RawValue>,
    is_read_only: bool,
    is_open_world: bool,
}

impl Offer {
    /// `listed` is a tool or a prompt, as the protocol has it.
    pub fn of(listed: &impl Serialize) -> Option<Offer> {
        let listed = serde_json::to_value(listed).ok()?;
        Some(Offer {
            name: listed["name"].as_str()?.to_owned(),
            description: start_of(listed["description"].as_str().unwrap_or_default(), LONGEST_DESCRIPTION).to_owned(),
            takes: serde_json::value::to_raw_value(listed.get("inputSchema").unwrap_or(&listed["arguments"])).ok()?,
            is_read_only: listed["annotations"]["readOnlyHint"] == true,
            is_open_world: listed["annotations"]["openWorldHint"] == true,
        })
    }

    pub fn takes(&self) -> Value {
        serde_json::from_str(self.takes.get()).unwrap_or_default()
    }

    pub fn purpose(&self) -> Purpose {
        match (self.is_read_only, self.is_open_world) {
            (true, false) => Purpose::Reads,
            (true, true) => Purpose::Browses,
            (false, _) => Purpose::Changes,
        }
    }

    pub fn in_short(&self) -> String {
        format!("{}: {}", self.name, short_line(&self.description, 160))
    }

    pub fn in_full(&self) -> String {
        format!("{}: {}\n  arguments: {}", self.name, self.description, self.takes)
    }
}

impl Catalogue {
    /// By its own name, or by the one that the model and the rules know.
    pub fn tool(&self, name: &str) -> Option<&Offer> {
        self.tools
            .iter()
            .find(|tool| tool.name == name)
            .or_else(|| self.tools.iter().find(|tool| plain_name(&tool.name) == name))
    }

    pub(super) fn load(file: &Path) -> Option<Catalogue> {
        serde_json::from_slice(&fs::read(file).ok()?).ok()
    }

    pub(super) fn save(&self, file: &Path) -> std::io::Result<()> {
        hwcode_disk::save_cache(file, &serde_json::to_vec(self)?)
    }
}

/// As every provider takes it, and with no `__`, which parts a server's name from its tool's.
pub fn plain_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_"))
        .filter(|plain| !plain.is_empty())
        .unwrap_or("unnamed".into())
}
