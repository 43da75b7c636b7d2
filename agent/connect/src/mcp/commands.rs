//! `/mcp`, and a slash command for each prompt of a server's.

use std::sync::Arc;

use hwcode_core::{Fault, SlashCommand, SlashOutcome, short_line};
use hwcode_guard::MCP;

use super::Servers;
use super::catalogue::plain_name;

pub fn all(servers: &Servers) -> Vec<Arc<dyn SlashCommand>> {
    let mut commands: Vec<Arc<dyn SlashCommand>> = vec![Arc::new(Overview(servers.clone()))];
    for server in servers.all() {
        for prompt in &server.catalogue().unwrap_or_default().prompts {
            let (server, own_name) = (&server.spec.name, serde_json::Value::from(prompt.name.as_str()));
            commands.push(Arc::new(Prompt {
                name: format!("{MCP}:{server}:{}", plain_name(&prompt.name)),
                description: short_line(&prompt.description, 100),
                request: format!("Get the prompt {own_name} from the MCP server \"{server}\", and follow it."),
            }));
        }
    }
    commands
}

struct Overview(Servers);

impl SlashCommand for Overview {
    fn name(&self) -> &str {
        MCP
    }

    fn description(&self) -> &str {
        "Show the MCP servers"
    }

    fn run(&self, _: &str) -> Result<SlashOutcome, Fault> {
        if self.0.all().is_empty() {
            return Err(Fault::new("no MCP server is set up").hint("`hwcode mcp add --help` says how to add one"));
        }
        let rows = self
            .0
            .all()
            .iter()
            .map(|server| (server.spec.name.clone(), format!("{}; {}", server.spec.origin, server.summary())));
        Ok(SlashOutcome::Show(rows.collect()))
    }
}

/// The model fetches the text, so that it passes the door and taints as any other answer of that server does.
struct Prompt {
    name: String,
    description: String,
    request: String,
}

impl SlashCommand for Prompt {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn run(&self, argument: &str) -> Result<SlashOutcome, Fault> {
        Ok(SlashOutcome::Prompt(match argument.trim() {
            "" => self.request.clone(),
            given => format!("{} Its arguments: {given}", self.request),
        }))
    }
}
