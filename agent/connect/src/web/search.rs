//! `web_search`, through SearXNG, Brave or Tavily.

use std::time::Duration;

use hwcode_core::{Action, BoxFuture, Output, Permit, Tool, Workspace, parse_arguments, short_line, tool_spec};
use hwcode_guard::{Effect, ExposeSecret, SecretString};
use hwcode_model::ToolSpec;
use hwcode_model::http::{body_within, client_for, root_cause};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::markdown::plain;
use crate::piece::start_of;
use crate::{SearchEngine, WebSettings, within};

const RESULTS: usize = 8;
const LONGEST_QUERY: usize = 400;
const LONGEST_EXCERPT: usize = 500;
const LARGEST_ANSWER: usize = 2 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Default, Clone)]
pub struct WebSearch {
    engine: SearchEngine,
    endpoint: String,
    key: Option<SecretString>,
}

#[derive(Deserialize)]
struct Arguments {
    query: String,
}

struct Searching(WebSearch, String);

impl WebSearch {
    /// `key` is the value of [`WebSettings::key_variable`]. `None` if no service is chosen. An error says what is missing.
    pub fn new(settings: &WebSettings, key: Option<SecretString>) -> Result<Option<WebSearch>, String> {
        let (usual, path) = match settings.search {
            SearchEngine::Off => return Ok(None),
            SearchEngine::Searxng => ("", "/search"),
            SearchEngine::Brave => ("https://api.search.brave.com", "/res/v1/web/search"),
            SearchEngine::Tavily => ("https://api.tavily.com", "/search"),
        };
        let base = Some(settings.search_url.trim_end_matches('/')).filter(|own| !own.is_empty()).unwrap_or(usual);
        if base.is_empty() {
            return Err("set `web.search_url` to your SearXNG".to_owned());
        } else if let (Some(variable), None) = (settings.key_variable(), &key) {
            return Err(format!("set the variable {variable}"));
        }
        Ok(Some(WebSearch { engine: settings.search, endpoint: format!("{}{path}", base.trim_end_matches(path)), key }))
    }

    fn request(&self, query: &str) -> Result<RequestBuilder, String> {
        let mut url = Url::parse(&self.endpoint).map_err(|error| error.to_string())?;
        let client = client_for(&url).map_err(root_cause)?;
        let request = match self.engine {
            SearchEngine::Tavily => {
                let body = json!({ "query": query, "max_results": RESULTS });
                client.post(url).header(CONTENT_TYPE, "application/json").body(body.to_string())
            }
            engine => {
                let more = if engine == SearchEngine::Brave {
                    ("count", RESULTS.to_string())
                } else {
                    ("format", "json".into())
                };
                url.query_pairs_mut().append_pair("q", query).append_pair(more.0, &more.1);
                client.get(url)
            }
        };
        let request = request.header(ACCEPT, "application/json");
        Ok(match self.key.as_ref().map(|key| key.expose_secret().trim()) {
            Some(key) if self.engine == SearchEngine::Brave => request.header("X-Subscription-Token", key),
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }

    async fn search(&self, query: &str) -> Result<String, String> {
        let mut response = self.request(query)?.send().await.map_err(root_cause)?;
        let body = body_within(&mut response, LARGEST_ANSWER).await.map_err(root_cause)?;
        let advice = match response.status() {
            status if status.is_success() => {
                if body.len() > LARGEST_ANSWER {
                    return Err(format!("its answer is over {} MiB. Try a narrower query", LARGEST_ANSWER >> 20));
                }
                let answer = serde_json::from_slice(&body)
                    .map_err(|_| "its answer is not JSON. The user should check `web.search_url`")?;
                return Ok(self.results(&answer));
            }
            StatusCode::FORBIDDEN if self.engine == SearchEngine::Searxng => {
                "The user should add `json` to `search.formats` in its settings.yml"
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::UNPROCESSABLE_ENTITY => {
                "The user should check its key"
            }
            StatusCode::TOO_MANY_REQUESTS => "Its rate or quota is used up",
            _ => "Try again later",
        };
        Err(format!("it answered {}. {advice}", response.status()))
    }

    fn results(&self, answer: &Value) -> String {
        let is_brave = self.engine == SearchEngine::Brave;
        let (results, excerpt) =
            if is_brave { (&answer["web"]["results"], "description") } else { (&answer["results"], "content") };
        let text = |value: &Value| {
            let text = start_of(value.as_str().unwrap_or_default(), 8 * LONGEST_EXCERPT);
            // Only Brave marks its matches with tags. In the others' text, `Vec<u8>` is what it seems.
            short_line(&if is_brave { plain(text) } else { text.to_owned() }, LONGEST_EXCERPT)
        };
        let found =
            results.as_array().into_iter().flatten().filter_map(|result| Some((result, result["url"].as_str()?)));
        let entries = found.take(RESULTS).zip(1..).map(|((result, url), rank)| {
            format!("{rank}. {}\n   {}\n   {}", text(&result["title"]), short_line(url, 2000), text(&result[excerpt]))
        });
        Some(entries.collect::<Vec<_>>().join("\n"))
            .filter(|list| !list.is_empty())
            .unwrap_or("Nothing was found.".into())
    }
}

impl Tool for WebSearch {
    fn spec(&self) -> ToolSpec {
        let description = "Search the web. Gives titles, addresses and excerpts; read a page with web_fetch.";
        tool_spec("web_search", description, &["query"], json!({ "query": { "type": "string" } }))
    }

    fn prepare(&self, arguments: Value, _: &Workspace) -> Result<Box<dyn Action>, String> {
        let Arguments { query } = parse_arguments(arguments)?;
        match query.trim().chars().count() {
            1..=LONGEST_QUERY => Ok(Box::new(Searching(self.clone(), query.trim().to_owned()))),
            _ => Err(format!("Give a query of 1 to {LONGEST_QUERY} characters.")),
        }
    }
}

impl Action for Searching {
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Search(self.0.endpoint.clone())]
    }

    fn run(self: Box<Self>, _: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let found = within(TIME_LIMIT, &permit.terminal.cancel, self.0.search(&self.1)).await.flatten();
            found.map(Output::text).map_err(|why| format!("The search service failed: {why}."))
        })
    }
}
