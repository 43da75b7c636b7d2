//! Claims about every path through a workflow, and how they are read.

use std::fmt;

use hwcode_core::did_you_mean;
use hwcode_guard::Ceiling;
use serde::{Deserialize, Serialize};

use super::reader::{Keys, Reader};
use super::vocabulary;
use super::yaml::{Node, Shape};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Property {
    pub claim: Claim,
    /// The phases that it speaks of, if not all.
    pub among: Option<Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Before(Earlier, Later),
    Only(Vec<String>, Power),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Earlier {
    /// The gate of one of these phases. With none named, any gate.
    Gate(Vec<String>),
    /// One of [`Check::labels`](super::Check::labels), or the name of a phase.
    Check(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Later {
    /// `done` may be one of them.
    Phases(Vec<String>),
    Power(Power),
}

/// A phase has this power if it has any part of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Power {
    pub write: Vec<String>,
    pub network: Option<Ceiling>,
    pub tools: Vec<String>,
    pub git: bool,
    pub secrets: bool,
}

fn quoted(names: &[String], joint: &str) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(joint)
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.claim {
            Claim::Before(earlier, Later::Phases(names)) => write!(f, "{earlier} comes before {}", quoted(names, ", ")),
            Claim::Before(earlier, Later::Power(power)) => write!(f, "{earlier} comes before any phase may {power}"),
            Claim::Only(names, power) if names.is_empty() => write!(f, "no phase may {power}"),
            Claim::Only(names, power) => write!(f, "only {} may {power}", quoted(names, ", ")),
        }?;
        self.among.as_ref().map_or(Ok(()), |names| write!(f, " (among {})", quoted(names, ", ")))
    }
}

impl fmt::Display for Earlier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gate(names) if names.is_empty() => f.write_str("a gate"),
            Self::Gate(names) => write!(f, "the gate of {}", quoted(names, " or ")),
            Self::Check(label) => write!(f, "the check `{label}`"),
        }
    }
}

impl fmt::Display for Power {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (!self.write.is_empty()).then(|| format!("write {}", self.write.join(", "))),
            self.network.as_ref().map(|network| match network {
                Ceiling::Hosts(hosts) => format!("reach {}", hosts.join(", ")),
                Ceiling::Any => "reach outside hosts unasked".into(),
                Ceiling::Local | Ceiling::None => "use the network".into(),
            }),
            (!self.tools.is_empty()).then(|| format!("use {}", self.tools.join(", "))),
            self.git.then(|| "change .git".into()),
            self.secrets.then(|| "get secrets".into()),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" or "))
    }
}

impl Reader<'_> {
    /// Each with the node that states it.
    pub(super) fn properties(&mut self, node: Option<&Node>) -> Vec<(Property, Node)> {
        let entries = node.map(|node| self.list(node)).unwrap_or_default();
        entries.iter().filter_map(|entry| Some((self.property(entry)?, entry.clone()))).collect()
    }

    fn property(&mut self, node: &Node) -> Option<Property> {
        const FORMS: &str = "write `{ gate: A, before: B }`, `{ check: C, before: B }` or `{ only: [A], may: {…} }`";
        let known = self.problems.len();
        let keys = self.keys(node, vocabulary::PROPERTY);
        let claim = match ["gate", "check", "before", "only", "may"].map(|name| keys.get(name)) {
            [Some(gate), None, Some(later), None, None] => Claim::Before(self.gates(gate), self.later(later)),
            [None, Some(check), Some(later), None, None] => Claim::Before(self.wanted(check), self.later(later)),
            [None, None, None, Some(only), Some(may)] => Claim::Only(self.texts(only, Self::phase), self.power(may)),
            _ if self.problems.len() > known => return None,
            _ => {
                self.problem(node, "this is not a whole property", FORMS);
                return None;
            }
        };
        let among = keys.get("among").map(|node| self.texts(node, Self::phase));
        (self.problems.len() == known).then_some(Property { claim, among })
    }

    /// A policy speaks of all workflows, and so of any name.
    fn phase(&mut self, node: &Node) -> String {
        let name = self.text(node);
        if !self.phase_names.is_empty() && !self.phase_names.contains(&name) && node.scalar().is_some() {
            self.problem(node, format!("phase `{name}` does not exist"), did_you_mean(&name, &self.phase_names));
        }
        name
    }

    fn gates(&mut self, node: &Node) -> Earlier {
        if node.scalar() == Some("any") && !self.phase_names.contains("any") {
            return Earlier::Gate(Vec::new());
        }
        let names = self.texts(node, Self::phase);
        if names.is_empty() {
            self.problem(node, "this names no gate", "name the phase that has it, or write `any`");
        }
        Earlier::Gate(names)
    }

    fn wanted(&mut self, node: &Node) -> Earlier {
        Earlier::Check(match &node.shape {
            Shape::Map(entries) if entries.len() == 1 => {
                format!("{}: {}", self.text(&entries[0].0), self.text(&entries[0].1).trim())
            }
            _ => self.text(node).trim().to_owned(),
        })
    }

    fn later(&mut self, node: &Node) -> Later {
        if matches!(node.shape, Shape::Map(_)) {
            return Later::Power(self.power(node));
        }
        let phase_or_end = |reader: &mut Self, node: &Node| {
            if node.scalar() == Some("done") { "done".into() } else { reader.phase(node) }
        };
        let names = self.texts(node, phase_or_end);
        if names.is_empty() {
            self.problem(node, "`before` names nothing", "name a phase, or `done`");
        }
        Later::Phases(names)
    }

    fn power(&mut self, node: &Node) -> Power {
        let known = self.problems.len();
        let keys = self.keys(node, vocabulary::POWER);
        let power = Power {
            write: keys.get("write").map(|node| self.texts(node, Self::fixed_glob)).unwrap_or_default(),
            network: self.reach(&keys),
            tools: keys.get("tools").map(|node| self.texts(node, Self::tool)).unwrap_or_default(),
            git: keys.get("git").is_some_and(|node| self.boolean(node)),
            secrets: keys.get("secrets").is_some_and(|node| self.boolean(node)),
        };
        if power == Power::default() && self.problems.len() == known {
            self.problem(
                node,
                "this names no right",
                "give one, such as `{ write: \"src/**\" }` or `{ network: any }`",
            );
        }
        power
    }

    fn reach(&mut self, keys: &Keys<'_>) -> Option<Ceiling> {
        match keys.get("network")? {
            node if node.scalar() == Some("true") => Some(Ceiling::Any),
            node => self.network(node).filter(|ceiling| *ceiling != Ceiling::None),
        }
    }

    fn fixed_glob(&mut self, node: &Node) -> String {
        let pattern = self.text(node);
        if pattern.contains("{{") {
            self.problem(node, "a property is proved before there are any values", "write `*` in the value's place");
        } else {
            self.inspect_glob(node, &pattern);
        }
        pattern
    }
}
