//! MCP servers, over stdio and streamable HTTP.
//!
//! A launch only reads what each server offered the last time. While that is little, its tools are offered directly.
//! The `mcp` tool reaches all the rest, so the list of tools never changes within a context.

mod call;
mod catalogue;
mod commands;
pub mod config;
mod connection;
mod content;
mod gateway;
mod launcher;
mod server;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use catalogue::Catalogue;
pub(crate) use gateway::Gateway;
use hwcode_core::{SlashCommand, Tool};
use hwcode_guard::{Ceiling, SecretString};
use hwcode_sandbox::Globs;
pub use server::Server;

/// Of all the schemas that a request carries unasked.
const DIRECT_BYTES: usize = 8000;
/// With more tools than this the model must look most of them up anyway, and the names need the room.
const MANY_TOOLS: usize = 100;

#[derive(Clone, Debug)]
pub struct ServerSpec {
    /// See [`config::check_name`].
    pub name: String,
    /// Who set it up, for lists.
    pub origin: String,
    pub transport: Transport,
    /// Where a program starts. `None` is the session's root.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Transport {
    Stdio(Local),
    Http { url: String, headers: Vec<(String, SecretString)> },
}

#[derive(Clone, Debug)]
pub struct Local {
    pub command: String,
    pub args: Vec<String>,
    /// Whether it is meant to run code from the project.
    pub is_project_code: bool,
    /// On top of what a command gets.
    pub env: Vec<(String, SecretString)>,
    /// `None` runs it outside the sandbox.
    pub confinement: Option<Confinement>,
}

/// The most that a server may have. The phase and the preset narrow it.
#[derive(Clone, Debug)]
pub struct Confinement {
    pub write: Globs,
    pub network: Ceiling,
    /// Hidden folders that it may read.
    pub readable: Vec<PathBuf>,
}

#[derive(Clone, Default)]
pub struct Servers(Vec<Arc<Server>>);

impl Servers {
    /// Of two with one name, the first counts. Their catalogues are kept under `state`.
    pub fn new(specs: Vec<ServerSpec>, state: &Path) -> Servers {
        let mut servers = Servers::default();
        for spec in specs {
            if servers.named(&spec.name).is_err() {
                servers.0.push(Arc::new(Server::new(spec, state)));
            }
        }
        servers
    }

    pub fn all(&self) -> &[Arc<Server>] {
        &self.0
    }

    pub fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let count: usize = self.0.iter().filter_map(|server| server.catalogue()).map(|it| it.tools.len()).sum();
        let (mut room, mut tools) = (if count > MANY_TOOLS { 0 } else { DIRECT_BYTES }, Vec::new());
        for server in &self.0 {
            let direct = call::direct_tools(server, room);
            room -= direct.as_ref().map_or(0, |(_, bytes)| *bytes);
            tools.extend(direct.into_iter().flat_map(|(tools, _)| tools));
        }
        let gateway = (!self.0.is_empty()).then(|| Arc::new(Gateway(self.clone())) as Arc<dyn Tool>);
        gateway.into_iter().chain(tools).collect()
    }

    pub fn commands(&self) -> Vec<Arc<dyn SlashCommand>> {
        commands::all(self)
    }

    fn named(&self, name: &str) -> Result<&Arc<Server>, String> {
        self.0.iter().find(|server| server.spec.name == name).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|server| server.spec.name.as_str()).collect();
            format!("There is no MCP server `{name}`. The servers are {}.", names.join(", "))
        })
    }
}
