//! The `agent` tool, and the named agents that it can start.

use std::sync::Arc;

use hwcode_core::{Action, BoxFuture, Brief, Fault, Feature, Output, Permit, Role, Tool, Workspace};
use hwcode_core::{parse_arguments, tool_spec};
use hwcode_guard::Effect;
use hwcode_model::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Document, Found};

/// What the list of named agents may take of every request, in bytes.
const ROOM: usize = 2000;

/// What other agents call our tools.
const TOOL_NAMES: [(&str, &str); 8] = [
    ("bash", "shell"),
    ("multiedit", "edit"),
    ("ls", "glob"),
    ("webfetch", "web_fetch"),
    ("websearch", "web_search"),
    ("task", "agent"),
    ("todowrite", "todo"),
    ("askuserquestion", "ask_user"),
];

/// No endpoint has a model of these names, so they mean the session's.
const MODEL_ALIASES: [&str; 4] = ["inherit", "sonnet", "opus", "haiku"];

#[derive(Clone)]
pub struct SubAgents(Arc<Found>);

impl SubAgents {
    pub fn new(found: Found) -> Self {
        Self(Arc::new(found))
    }
}

impl Feature for SubAgents {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        vec![Arc::new(self.clone())]
    }

    fn prompt(&self, _: &Workspace, offered: &[ToolSpec]) -> Result<Option<String>, Fault> {
        let is_of_use = !self.0.documents.is_empty() && offered.iter().any(|tool| tool.name == "agent");
        Ok(is_of_use.then(|| format!("Named agents, for the `agent` tool's `name`:\n{}", self.0.index(ROOM))))
    }
}

impl Tool for SubAgents {
    fn spec(&self) -> ToolSpec {
        let mut properties = json!({ "prompt": { "type": "string" } });
        if !self.0.documents.is_empty() {
            properties["name"] = json!({ "type": "string" });
        }
        let description = "Give a sub-agent a whole task, and get its report. It knows only your prompt. Calls in one reply run side by side.";
        tool_spec("agent", description, &["prompt"], properties)
    }

    /// A call that has not reached its sub-agent has done nothing.
    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, _: &Workspace) -> Result<Box<dyn Action>, String> {
        #[derive(Deserialize)]
        struct Wanted {
            prompt: String,
            name: Option<String>,
        }
        let Wanted { prompt, name } = parse_arguments(arguments)?;
        if prompt.trim().is_empty() {
            return Err("Not run: the prompt is empty, and it is all that the sub-agent knows.".to_owned());
        }
        let named = name.filter(|name| !name.trim().is_empty()).map(|name| self.0.named("agent", &name)).transpose()?;
        let (instructions, role) = named.map(|it| (it.body.clone(), role_of(it))).unwrap_or_default();
        Ok(Box::new(Delegation(Brief { prompt, instructions, role })))
    }
}

fn role_of(agent: &Document) -> Role {
    let ours = |name: String| match TOOL_NAMES.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(&name)) {
        Some((_, ours)) => (*ours).to_owned(),
        None if name.starts_with("mcp__") => name,
        None => name.to_lowercase(),
    };
    let listed = |key| agent.list(key).map(|names| names.into_iter().map(ours).collect::<Vec<_>>());
    Role {
        name: Some(agent.name.clone()),
        model: agent.text("model").filter(|model| !MODEL_ALIASES.contains(&&*model.to_lowercase())).map(str::to_owned),
        tools: listed("tools").filter(|names| names != &["*"]),
        without: listed("disallowedtools").unwrap_or_default(),
    }
}

struct Delegation(Brief);

impl Action for Delegation {
    /// Each call of the sub-agent's comes to the door by itself.
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn brief(&self) -> Option<Brief> {
        Some(self.0.clone())
    }

    fn run(self: Box<Self>, _: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async { Err("Only an agent can start a sub-agent.".to_owned()) })
    }
}
