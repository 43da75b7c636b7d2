//! The `mcp` tool, through which the model finds and uses whatever any server offers.

use hwcode_core::{Action, Tool, Workspace, parse_arguments, short_line, tool_spec};
use hwcode_guard::MCP;
use hwcode_model::ToolSpec;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Servers;
use super::call::Asking;
use super::server::Request;

/// For the names of all servers' tools, which tell the model where to look.
const NAMES_BYTES: usize = 2000;

#[derive(Default)]
pub struct Gateway(pub Servers);

#[derive(Deserialize)]
struct Arguments {
    server: String,
    action: Verb,
    name: Option<String>,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    List,
    Call,
    Resource,
    Prompt,
}

impl Tool for Gateway {
    fn spec(&self) -> ToolSpec {
        let mut description =
            "Use an MCP server. `list` shows its tools, prompts and resources, or with `name` one tool's \
                               arguments. Servers:"
                .to_owned();
        for server in self.0.all() {
            let catalogue = server.catalogue().unwrap_or_default();
            let names: Vec<_> = catalogue.tools.iter().map(|tool| tool.name.as_str()).collect();
            description +=
                format!("\n{} {}", server.spec.name, short_line(&names.join(" "), NAMES_BYTES / self.0.all().len()))
                    .trim_end();
        }
        let properties = json!({
            "server": { "type": "string" },
            "action": { "type": "string", "enum": ["list", "call", "resource", "prompt"] },
            "name": { "type": "string", "description": "A tool's or prompt's name, or a resource's URI" },
            "arguments": { "type": "object", "additionalProperties": true },
        });
        tool_spec(MCP, &description, &["server", "action"], properties)
    }

    fn forward(&self, name: &str, arguments: &Value) -> Option<Value> {
        let (server, tool) = name.strip_prefix(MCP)?.strip_prefix("__")?.split_once("__")?;
        Some(json!({ "server": server, "action": "call", "name": tool, "arguments": arguments }))
    }

    fn prepare(&self, arguments: Value, _: &Workspace) -> Result<Box<dyn Action>, String> {
        let Arguments { server, action, name, arguments } = parse_arguments(arguments)?;
        let arguments: Map<String, Value> = match arguments {
            Value::Null => Map::new(),
            // Some models write an object of no fixed shape as text.
            Value::String(text) => parse_arguments(serde_json::from_str(&text).unwrap_or(Value::String(text)))?,
            object => parse_arguments(object)?,
        };
        let request = match (action, name.filter(|name| !name.is_empty())) {
            (Verb::List, name) => Request::List(name),
            (_, None) => return Err("That action needs a `name`.".to_owned()),
            (Verb::Call, Some(name)) => Request::Call(name, arguments),
            (Verb::Resource, Some(uri)) => Request::Resource(uri),
            (Verb::Prompt, Some(name)) => Request::Prompt(name, arguments),
        };
        Ok(Asking::of(self.0.named(&server)?, request))
    }
}
