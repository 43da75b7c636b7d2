//! One server: started by its first call, started again after it dies or hangs, and never in another's way.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hwcode_core::{Fact, Output};
use hwcode_guard::{Effect, MCP, Purpose, ServerCall, ServerPlace};
use hwcode_model::CancellationToken;
use hwcode_model::http::innermost;
use hwcode_sandbox::{Policy, Sandbox};
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, GetPromptRequestParams, ReadResourceRequestParams};
use serde_json::{Map, Value};

use super::catalogue::{self, Catalogue, plain_name};
use super::connection::{Connection, last_words};
use super::{ServerSpec, Transport, content};
use crate::within;

pub struct Server {
    pub spec: ServerSpec,
    file: PathBuf,
    catalogue: Mutex<Option<Arc<Catalogue>>>,
    /// Taken out during a call, so one that is cut short ends the server with whatever it was doing.
    connection: tokio::sync::Mutex<Option<Connection>>,
}

pub enum Request {
    /// What it offers, or all about one tool.
    List(Option<String>),
    Call(String, Map<String, Value>),
    Resource(String),
    Prompt(String, Map<String, Value>),
}

/// Where a request runs, and for how long.
pub struct Site<'a> {
    pub sandbox: &'a Sandbox,
    pub policy: &'a Policy,
    pub time_limit: Duration,
    pub cancel: &'a CancellationToken,
}

impl Server {
    pub(super) fn new(spec: ServerSpec, state: &Path) -> Server {
        let identity = match &spec.transport {
            Transport::Stdio(local) => format!("{:?}", (&local.command, &local.args)),
            Transport::Http { url, .. } => url.clone(),
        };
        let digest = hwcode_snapshot::digest(format!("{} {} {identity}", spec.name, spec.origin).as_bytes());
        let file = state.join(catalogue::FOLDER).join(format!("{digest}.json"));
        Server {
            catalogue: Mutex::new(Catalogue::load(&file).map(Arc::new)),
            file,
            spec,
            connection: Default::default(),
        }
    }

    /// As of the last time that it ran.
    pub fn catalogue(&self) -> Option<Arc<Catalogue>> {
        self.catalogue.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn summary(&self) -> String {
        self.catalogue().map_or("not started yet".to_owned(), |it| {
            format!("tools: {}, prompts: {}", it.tools.len(), it.prompts.len())
        })
    }

    /// The name under which rules and phases know one of its tools, or with `None` all of them.
    pub fn full_name(&self, tool: Option<&str>) -> String {
        format!("{MCP}__{}{}", self.spec.name, tool.map(|tool| format!("__{}", plain_name(tool))).unwrap_or_default())
    }

    pub fn effect(&self, purpose: Purpose) -> Effect {
        let place = match &self.spec.transport {
            Transport::Http { url, .. } => {
                ServerPlace::Remote(url::Url::parse(url).map_or_else(|_| url.clone(), String::from))
            }
            Transport::Stdio(local) => local.confinement.as_ref().map_or(ServerPlace::Unconfined, |own| {
                ServerPlace::Sandboxed { program: local.command.clone(), network: own.network.clone() }
            }),
        };
        Effect::Serve(ServerCall { server: self.spec.name.clone(), place, purpose })
    }

    /// Starts it, and learns what it offers.
    pub async fn check(&self, sandbox: &Sandbox, policy: &Policy, time_limit: Duration) -> Result<(), String> {
        let site = Site { sandbox, policy, time_limit, cancel: &CancellationToken::new() };
        self.ask(Request::List(None), Purpose::Lists, &site).await.map(drop)
    }

    /// `judged` is the purpose that the door was told.
    pub(super) async fn ask(&self, request: Request, judged: Purpose, site: &Site<'_>) -> Result<Output, String> {
        let work = async {
            let mut slot = self.connection.lock().await;
            let connection = match slot.take().filter(|connection| connection.serves(site.policy)) {
                Some(connection) => connection,
                None => self.connect(site).await?,
            };
            let answer = self.exchange(&connection, request, judged).await?;
            *slot = Some(connection);
            Ok(answer)
        };
        let answer: Result<_, String> = within(site.time_limit, site.cancel, work).await.flatten();
        answer.map_err(|why| format!("The MCP server `{}` failed: {why}", self.spec.name))?
    }

    async fn connect(&self, site: &Site<'_>) -> Result<Connection, String> {
        let connection = Connection::open(&self.spec, site.sandbox, site.policy).await?;
        self.learn(&connection).await.map_err(|error| innermost(&error))?;
        Ok(connection)
    }

    async fn learn(&self, connection: &Connection) -> Result<Arc<Catalogue>, ServiceError> {
        let catalogue = Arc::new(connection.catalogue().await?);
        // Without the file, the next session only has to ask again.
        let _ = catalogue.save(&self.file);
        Ok(self.catalogue.lock().unwrap_or_else(PoisonError::into_inner).insert(catalogue).clone())
    }

    /// The outer error ends the connection. The inner one is the server's answer.
    async fn exchange(
        &self,
        connection: &Connection,
        request: Request,
        judged: Purpose,
    ) -> Result<Result<Output, String>, String> {
        let mut refused = Vec::new();
        let mut settle = async || {
            let Some(service) = &connection.service else { return Ok(()) };
            service.settle().await.map(|outcome| refused.extend(outcome.refused)).map_err(|error| error.to_string())
        };
        settle().await?;
        let answer = match self.send(connection, request, judged).await {
            Ok(answer) => answer,
            Err(ServiceError::McpError(error)) => {
                Err(format!("The server says: {}", crate::piece::start_of(&error.message, 4000)))
            }
            Err(error) => match &connection.service {
                Some(service) => return Err(last_words(service, innermost(&error)).await),
                None => return Err(innermost(&error)),
            },
        };
        settle().await?;
        let notes: String = refused.iter().map(|refusal| format!("\nNot written: {refusal}.")).collect();
        Ok(answer.map_err(|text| text + &notes).map(|mut output| {
            output.text += &notes;
            output.facts.extend(refused.iter().map(|refusal| Fact::Stopped(refusal.to_string())));
            output
        }))
    }

    async fn send(
        &self,
        connection: &Connection,
        request: Request,
        judged: Purpose,
    ) -> Result<Result<Output, String>, ServiceError> {
        let client = &connection.client;
        Ok(match request {
            Request::List(tool) => {
                let catalogue = self.learn(connection).await?;
                let has_resources = catalogue.has_resources && tool.is_none();
                let resources = if has_resources { content::resources(client).await } else { Vec::new() };
                content::listing(&catalogue, tool.as_deref(), &resources).map(Output::text)
            }
            Request::Call(name, arguments) => {
                let known = self.catalogue().filter(|catalogue| catalogue.tool(&name).is_some());
                let catalogue = if let Some(known) = known { known } else { self.learn(connection).await? };
                let Some(tool) = catalogue.tool(&name) else {
                    return Ok(Err(content::no_such_tool(&catalogue, &name)));
                };
                if judged != Purpose::Changes && tool.purpose() != judged {
                    return Ok(Err(
                        "Not called: the server now describes this tool otherwise. Call it again.".to_owned()
                    ));
                }
                let mut params = CallToolRequestParams::new(tool.name.clone());
                params.arguments = Some(arguments);
                content::of_call(&client.call_tool(params).await?)
            }
            Request::Resource(uri) => {
                Ok(content::of_parts(&client.read_resource(ReadResourceRequestParams::new(uri)).await?, "contents"))
            }
            Request::Prompt(name, arguments) => {
                let mut params = GetPromptRequestParams::new(name);
                let as_text = |value: Value| if value.is_string() { value } else { value.to_string().into() };
                params.arguments = Some(arguments.into_iter().map(|(name, value)| (name, as_text(value))).collect());
                Ok(content::of_parts(&client.get_prompt(params).await?, "messages"))
            }
        })
    }
}
