//! One live connection, and the program behind it if there is one.

use std::path::Path;
use std::sync::Arc;

use hwcode_guard::{Ceiling, ExposeSecret, SecretString};
use hwcode_model::http::{client_for, innermost, root_cause};
use hwcode_sandbox::{Globs, Hold, Network, Policy, Sandbox, Service, ServiceSpec, Started};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation};
use rmcp::service::{ClientInitializeError, RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ServiceError, ServiceExt};
use url::Url;

use super::catalogue::{Catalogue, Offer};
use super::{Local, ServerSpec, Transport};
use crate::piece::start_of;

pub type Client = RunningService<RoleClient, ClientConfig>;

pub struct Connection {
    pub client: Client,
    pub service: Option<Arc<Service>>,
    /// What the door gave it when it started.
    policy: Policy,
}

impl Connection {
    pub async fn open(spec: &ServerSpec, sandbox: &Sandbox, policy: &Policy) -> Result<Connection, String> {
        let us =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("hwcode", env!("CARGO_PKG_VERSION")));
        let (client, service) = match &spec.transport {
            Transport::Http { url, headers } => (us.serve(over_http(url, headers)?).await.map_err(refused)?, None),
            Transport::Stdio(local) => {
                let folder = spec.folder.as_deref().unwrap_or(&policy.root);
                let Started { service, input, output, .. } = start(&spec.name, local, folder, sandbox, policy).await?;
                match us.serve((output, input)).await {
                    Ok(client) => (client, Some(service)),
                    Err(error) => return Err(last_words(&service, refused(error)).await),
                }
            }
        };
        Ok(Connection { client, service, policy: policy.clone() })
    }

    pub fn serves(&self, policy: &Policy) -> bool {
        let is_held_alike = self.service.as_ref().is_none_or(|service| !service.is_ended() && self.policy == *policy);
        is_held_alike && !self.client.is_transport_closed()
    }

    pub async fn catalogue(&self) -> Result<Catalogue, ServiceError> {
        let about = serde_json::to_value(self.client.peer_info().as_deref()).unwrap_or_default();
        let has = |capability: &str| !about["capabilities"][capability].is_null();
        let tools = if has("tools") { self.client.list_all_tools().await? } else { Vec::new() };
        // Some servers announce prompts and then know no such method. Their tools still work.
        let prompts =
            if has("prompts") { self.client.list_all_prompts().await.unwrap_or_default() } else { Vec::new() };
        Ok(Catalogue {
            instructions: start_of(about["instructions"].as_str().unwrap_or_default(), 2000).to_owned(),
            tools: tools.iter().filter_map(Offer::of).collect(),
            prompts: prompts.iter().filter_map(Offer::of).collect(),
            has_resources: has("resources"),
        })
    }
}

/// Why a program failed: in its own words if it has ended with some, and otherwise `why`.
pub async fn last_words(service: &Service, why: String) -> String {
    let Ok(outcome) = service.settle().await else { return why };
    let why = if outcome.jobs_running { why } else { "it has ended".to_owned() };
    [why, service.errors()].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(". It printed:\n")
}

async fn start(
    name: &str,
    local: &Local,
    folder: &Path,
    sandbox: &Sandbox,
    policy: &Policy,
) -> Result<Started, String> {
    let mut policy = policy.clone();
    let mut env: Vec<_> =
        local.env.iter().map(|(name, value)| (name.clone(), value.expose_secret().to_owned())).collect();
    if let Some(own) = &local.confinement {
        if own.write.is_empty() {
            policy.scope.write = Globs::default();
        } else if !own.write.is_everything() {
            let reason = format!("outside what the MCP server `{name}` may write, which is {}", own.write);
            policy.scope.holds.push(Hold { globs: Globs::everything(), except: own.write.clone(), reason });
        }
        policy.scope.git &= own.write.is_everything();
        // Or a package runner would wait long for a registry, before it fell back on what it has.
        if policy.network != Network::Any && (policy.restraints.hosts.is_empty() || own.network != Ceiling::Any) {
            env.splice(
                ..0,
                [("npm_config_prefer_offline".into(), "true".into()), ("npm_config_fetch_retries".into(), "0".into())],
            );
        }
    }
    let spec = ServiceSpec {
        name: &format!("mcp {name}"),
        words: local.words(folder == policy.root),
        env,
        cwd: folder.to_owned(),
        readable: local.confinement.as_ref().map_or(&[], |own| &own.readable),
        is_unconfined: local.confinement.is_none(),
        gate: None,
    };
    sandbox.start_service(policy, spec).await.map_err(|error| error.to_string())
}

/// The client follows no redirect, so the headers go nowhere else.
fn over_http(
    url: &str,
    headers: &[(String, SecretString)],
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let client = client_for(&Url::parse(url).map_err(|error| error.to_string())?).map_err(root_cause)?;
    let header = |(name, value): &(String, SecretString)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.expose_secret().trim()).ok());
        pair.ok_or_else(|| format!("its header `{name}` holds what no header can"))
    };
    let headers = headers.iter().map(header).collect::<Result<_, _>>()?;
    Ok(StreamableHttpClientTransport::with_client(
        client,
        StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers),
    ))
}

fn refused(error: ClientInitializeError) -> String {
    match error {
        error if error.is_authorization_required() => "it wants a login. Give it a token in its `headers`".to_owned(),
        ClientInitializeError::TransportError { error, .. } => innermost(&*error.error),
        other => innermost(&other),
    }
}
