//! Sets up the web tools, the browser and the MCP servers from the settings. Nothing is started here.

#![expect(clippy::disallowed_methods, reason = "this is where the environment is read")]

use std::path::PathBuf;
use std::sync::Arc;

use hwcode_connect::mcp::config::{self, File, Source};
use hwcode_connect::mcp::{ServerSpec, Servers, Transport};
use hwcode_connect::{Browser, WebFetch, WebSearch, find_chromium};
use hwcode_core::{Fault, Feature, Tool};
use hwcode_guard::{ExposeSecret, SecretString};
use hwcode_secrets::looks_secret;
use serde_json::Value;

use crate::launch::Launcher;
use crate::settings::{Loaded, Places, Secrets, read_text};
use crate::trust;

#[derive(Clone, Default)]
pub struct Connections {
    search: Option<WebSearch>,
    chromium: Option<PathBuf>,
    servers: Vec<ServerSpec>,
    /// Only the web chat uses it, but no session may see it.
    pub image_key: Option<SecretString>,
}

impl Connections {
    /// What cannot be used costs a notice, and only its own tools. Its keys are hidden and redacted from here on.
    pub fn find(places: &Places, loaded: &mut Loaded, secrets: &mut Secrets) -> Connections {
        let (web, notices) = (&loaded.settings.web, &mut loaded.notices);
        let mut key_in = |variable: Option<&str>| {
            secrets.reserve(variable).into_values().find(|key| !key.expose_secret().trim().is_empty())
        };
        let key = key_in(web.key_variable());
        let image_key = key_in(Some(loaded.settings.images.api_key_env.as_str()).filter(|name| !name.is_empty()));
        let search = WebSearch::new(web, key).map_err(|why| notices.push(format!("web_search is not offered: {why}.")));
        let chromium = find_chromium(&web.browser, &std::env::var_os("PATH").unwrap_or_default());
        if chromium.is_none() && !matches!(web.browser.as_str(), "" | "off") {
            notices
                .push(format!("The browser is not offered: `web.browser` names {}, which is no program.", web.browser));
        }
        let servers = servers(places, notices);
        servers.iter().for_each(|server| keep_secret(server, secrets));
        Connections { search: search.ok().flatten(), chromium, servers, image_key }
    }

    /// `web_fetch`, and `web_search` if it is set up. Neither needs files or a shell.
    pub fn web_tools(&self) -> Vec<Arc<dyn Tool>> {
        let search = self.search.clone().map(|search| Arc::new(search) as Arc<dyn Tool>);
        [Arc::new(WebFetch::default()) as Arc<dyn Tool>].into_iter().chain(search).collect()
    }

    /// These come last, so they take the place of none of the user's.
    pub fn with_servers(mut self, more: Vec<ServerSpec>) -> Connections {
        self.servers.extend(more);
        self
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        self.servers.iter().map(|server| server.name.as_str())
    }

    pub fn servers(&self, places: &Places) -> Servers {
        Servers::new(self.servers.clone(), &places.state)
    }
}

struct Tools(Vec<Arc<dyn Tool>>);

impl Feature for Tools {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.0.clone()
    }
}

pub fn feature(launcher: Option<&Launcher>) -> Arc<dyn Feature> {
    let Some(Launcher { connections, places, .. }) = launcher else {
        return Arc::new(Tools(hwcode_connect::every_tool()));
    };
    let browser = connections.chromium.clone().map(|program| Arc::new(Browser::new(program)) as Arc<dyn Tool>);
    Arc::new(Tools(
        connections.web_tools().into_iter().chain(browser).chain(connections.servers(places).tools()).collect(),
    ))
}

/// The user's, then the project's. Of two with one name, the first counts.
fn servers(places: &Places, notices: &mut Vec<String>) -> Vec<ServerSpec> {
    let mut servers = Vec::new();
    for owner in [Owner::User, Owner::Project] {
        let path = owner.path(places);
        match ServerFile::read(places, owner) {
            Err(fault) => notices.push(format!("MCP servers are left out: {}: {}.", fault.what, fault.why())),
            Ok(file) if file.waits_for_trust(places) => {
                notices.push(format!(
                    "The MCP servers in {} are left out until you trust that file. {}.",
                    path.display(),
                    trust::HOW
                ));
            }
            Ok(file) => {
                for (name, entry) in file.content.entries().filter(|(_, entry)| entry["disabled"] != true) {
                    match owner.spec(places, name, entry) {
                        Ok(spec) => servers.push(spec),
                        Err(why) => {
                            notices.push(format!("The MCP server `{name}` in {} is left out: {why}.", path.display()))
                        }
                    }
                }
            }
        }
    }
    servers
}

fn keep_secret(server: &ServerSpec, secrets: &mut Secrets) {
    let given = match &server.transport {
        Transport::Stdio(local) => &local.env,
        Transport::Http { headers, .. } => headers,
    };
    for (name, value) in given.iter().filter(|(name, _)| looks_secret(name)) {
        let value = value.expose_secret().trim();
        secrets.add(Some(name), value.strip_prefix("Bearer ").unwrap_or(value).into());
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    User,
    Project,
}

impl Owner {
    pub fn name(self) -> &'static str {
        if self == Owner::User { "user" } else { "project" }
    }

    pub fn path(self, places: &Places) -> PathBuf {
        if self == Owner::User { places.state.join("mcp.json") } else { places.project.join(".mcp.json") }
    }

    pub fn spec(self, places: &Places, name: &str, entry: &Value) -> Result<ServerSpec, String> {
        let (home, variable) = ((self == Owner::User).then_some(&*places.home), &|name: &str| std::env::var(name).ok());
        Source { origin: self.name(), home, project: &places.project, variable }.spec(name, entry)
    }
}

pub struct ServerFile {
    owner: Owner,
    pub path: PathBuf,
    pub text: String,
    pub content: File,
}

impl ServerFile {
    /// One that does not exist is empty.
    pub fn read(places: &Places, owner: Owner) -> Result<ServerFile, Fault> {
        let path = owner.path(places);
        let text = read_text(&path)?;
        let invalid =
            |why| Fault::usage(format!("cannot use {}", path.display())).cause(why).hint("mend it, or move it away");
        Ok(ServerFile { owner, content: File::parse(&text).map_err(invalid)?, path, text })
    }

    pub fn waits_for_trust(&self, places: &Places) -> bool {
        let is_trusted = || trust::is_trusted(places, &self.path, &hwcode_snapshot::digest(self.text.as_bytes()));
        self.owner == Owner::Project && self.content.entries().next().is_some() && !is_trusted()
    }

    /// What a person who trusts it agrees to. Each completes "It …".
    pub fn asks(&self, places: &Places) -> Vec<String> {
        let ask = |(name, entry): (&String, &Value)| {
            // A variable that is missing today may be set tomorrow.
            let source =
                Source { origin: "", home: None, project: &places.project, variable: &|_| Some("http://x".to_owned()) };
            let holding =
                source.spec(name, entry).map(|spec| format!(" ({})", config::holding(&spec))).unwrap_or_default();
            let variables = Some(config::variables_of(entry)).filter(|names| !names.is_empty());
            let given = variables.map(|names| format!(", and gives it your {}", names.join(", "))).unwrap_or_default();
            hwcode_core::plain_text(
                format!("adds the MCP server `{name}`: {}{holding}{given}", config::describe(entry)).as_bytes(),
            )
        };
        self.content.entries().map(ask).collect()
    }
}
