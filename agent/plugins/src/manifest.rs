//! `plugin.toml`: what a plugin runs, and the capabilities that all of it is held to. A `hooks.toml` is one too.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, Hook, Moment};
use hwcode_guard::{Ceiling, SecretString};
use hwcode_sandbox::Globs;
use serde::{Deserialize, Deserializer, de};

pub const MANIFEST: &str = "plugin.toml";
const VERSION: i64 = 1;
pub(crate) const LARGEST: Most = Most(256 << 10, "move long commands to scripts");

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    /// Of the format.
    pub(crate) version: i64,
    pub name: String,
    pub description: String,
    pub capabilities: Capabilities,
    pub(crate) hooks: Vec<HookEntry>,
    pub servers: BTreeMap<String, Server>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capabilities {
    pub write: Globs,
    #[serde(deserialize_with = "network")]
    pub network: Ceiling,
    /// Variables of the user's environment.
    pub secrets: Vec<String>,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self { write: Globs::default(), network: Ceiling::None, secrets: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HookEntry {
    on: Moment,
    run: String,
    #[serde(default)]
    tools: Vec<String>,
    /// In seconds.
    timeout: Option<u32>,
}

/// An MCP server, which the sandbox holds to the capabilities.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
}

fn network<'de, D: Deserializer<'de>>(reader: D) -> Result<Ceiling, D::Error> {
    let given = serde_json::Value::deserialize(reader)?;
    let is_host =
        |host: &String| host.trim_start_matches("*.").chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    let hosts =
        || Vec::<String>::deserialize(&given).ok().filter(|hosts| hosts.iter().all(is_host)).map(Ceiling::Hosts);
    let ceiling = if given.is_string() { Ceiling::deserialize(&given).ok() } else { hosts() };
    ceiling.ok_or_else(|| de::Error::custom("give \"none\", \"local\", \"any\" or a list of host names"))
}

impl Manifest {
    /// With the text that it was read from.
    pub fn read(path: &Path) -> Result<(Self, String), Fault> {
        let text = typed::read(path, LARGEST)?;
        Ok((Self::parse(path, &text)?, text))
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, Fault> {
        let invalid = |cause: String| {
            Fault::usage(format!("{} is not valid", path.display()))
                .cause(cause.trim_end())
                .hint("mend it, or move it away")
        };
        let document: toml_edit::DocumentMut = text.parse().map_err(|error| invalid(format!("{error}")))?;
        match document.get("version").and_then(toml_edit::Item::as_integer) {
            Some(VERSION) => {}
            Some(other) if other > VERSION => {
                return Err(invalid(format!("it is of format {other}")).hint("update hwcode"));
            }
            _ => return Err(invalid("it does not name its format".into()).hint("start it with `version = 1`")),
        }
        let manifest: Self = toml_edit::de::from_str(text).map_err(|error| invalid(error.to_string()))?;
        let is_plugin = path.ends_with(MANIFEST);
        let is_variable =
            |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let sees_tools = |hook: &HookEntry| matches!(hook.on, Moment::BeforeTool | Moment::AfterTool);
        let flaw = if is_plugin && !is_name(&manifest.name) {
            "`name` must be 1 to 32 lower-case letters, digits and dashes"
        } else if !manifest.servers.keys().all(|name| is_name(name)) {
            "a server's name must be 1 to 32 lower-case letters, digits and dashes"
        } else if !is_plugin && !manifest.servers.is_empty() {
            "only a plugin has `servers`; add one of your own with `hwcode mcp add`"
        } else if !manifest.capabilities.secrets.iter().all(is_variable) {
            "`secrets` must list names of variables"
        } else if manifest.hooks.iter().any(|hook| !hook.tools.is_empty() && !sees_tools(hook)) {
            "only a hook on `before_tool` or `after_tool` takes `tools`"
        } else if manifest.hooks.iter().any(|hook| hook.run.trim().is_empty()) {
            "a hook's `run` is empty, so it would guard nothing"
        } else {
            return Ok(manifest);
        };
        Err(invalid(flaw.into()))
    }

    /// Each completes "It …". A grant is the list of them that the user has agreed to.
    pub fn asks(&self) -> Vec<String> {
        let Capabilities { write, network, secrets } = &self.capabilities;
        let mut asks = Vec::new();
        for hook in &self.hooks {
            let seen =
                hook.tools.iter().map(|tool| format!(" of `{tool}`")).chain(hook.tools.is_empty().then(String::new));
            asks.extend(seen.map(|tool| format!("runs a hook {}{tool}", hook.on.describe())));
        }
        asks.extend(self.servers.keys().map(|name| format!("gives the model the tools of its server `{name}`")));
        if !asks.is_empty() {
            asks.push("reads what commands can read".to_owned());
        }
        asks.extend(write.patterns().iter().map(|pattern| format!("writes {pattern}")));
        if *network != Ceiling::None {
            asks.push("reaches this machine's ports".to_owned());
        }
        match network {
            Ceiling::Any => asks.push("reaches every host".to_owned()),
            Ceiling::Hosts(hosts) => asks.extend(hosts.iter().map(|host| format!("reaches {host}"))),
            Ceiling::None | Ceiling::Local => {}
        }
        asks.extend(secrets.iter().map(|name| format!("takes {name} from your environment")));
        let mut seen = std::collections::HashSet::new();
        asks.retain(|ask| seen.insert(ask.clone()));
        asks
    }

    /// `env` holds the secrets that were granted. `folder` is a plugin's own.
    pub fn hooks(&self, owner: &str, folder: Option<&Path>, env: &[(String, SecretString)]) -> Vec<Hook> {
        let hook = |entry: &HookEntry| Hook {
            owner: owner.to_owned(),
            on: entry.on,
            tools: entry
                .tools
                .iter()
                .map(|tool| if tool.starts_with("mcp__") { tool.clone() } else { tool.to_lowercase() })
                .collect(),
            script: entry.run.clone(),
            timeout: Duration::from_secs(entry.timeout.unwrap_or(60).into()),
            write: self.capabilities.write.clone(),
            network: self.capabilities.network.clone(),
            env: env.to_vec(),
            readable: folder.map(Path::to_owned).into_iter().collect(),
        };
        self.hooks.iter().map(hook).collect()
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=32).contains(&name.len()) && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}
