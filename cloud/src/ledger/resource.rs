//! One entry of a ledger.

use serde::{Deserialize, Serialize};

use crate::Lookup;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub provider: String,
    pub account: String,
    /// The run that made it.
    pub run: String,
    pub origin: Origin,
    /// Such as `ec2 vpc`.
    pub kind: String,
    pub id: String,
    pub region: String,
    /// Its other names, such as an ARN.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The commands that delete it, in order. Empty if none is known.
    pub delete: Vec<Vec<String>>,
    /// The operations that are taken for its deletion when they name it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deleted_by: Vec<String>,
    /// Where `delete` is empty: how a person removes it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub by_hand: String,
    /// The backend of the state that manages it, if one does.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub state: String,
    /// The read that finds it in the account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lookup: Option<Lookup>,
    /// The resource whose deletion takes this one along.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub part_of: String,
}

/// What was there before a run is never on its ledger.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Made,
    /// It may be older than the run, so no cleanup touches it.
    Unknown,
    /// In a log of release 0.1.0. The fold puts one of the others in its place.
    #[default]
    Unrecorded,
}

impl Resource {
    pub fn is_in_a_state(&self) -> bool {
        !self.state.is_empty()
    }

    pub fn is_made(&self) -> bool {
        self.origin == Origin::Made
    }

    /// Whichever run speaks of it.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_in_same_place = match self.is_in_a_state() {
            true => self.state == other.state && self.aliases == other.aliases,
            false => self.account == other.account && self.delete == other.delete && !other.is_in_a_state(),
        };
        // Each run counts its own changes.
        let is_unnamed = self.id.starts_with("made-by-change-");
        (!is_unnamed || self.run == other.run)
            && self.id == other.id
            && self.kind == other.kind
            && self.region == other.region
            && is_in_same_place
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.id == name || self.aliases.iter().any(|alias| alias == name)
    }

    pub(crate) fn service(&self) -> &str {
        service_of(&self.kind)
    }

    pub(super) fn is_part_of(&self, whole: &Self) -> bool {
        whole.is_called(&self.part_of)
            && whole.part_of.is_empty()
            && whole.service() == self.service()
            && whole.account == self.account
            && whole.region == self.region
    }
}

/// The first word of a kind or of a command's name. `s3` and `s3api` are one service.
pub(crate) fn service_of(name: &str) -> &str {
    name.split(' ').next().unwrap_or_default().trim_end_matches("api")
}

impl std::fmt::Display for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} ({}, {})", self.kind, self.id, self.provider, self.region)
    }
}
