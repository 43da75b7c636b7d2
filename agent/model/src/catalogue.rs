//! A server's list of models: fetched page by page, read leniently, and kept on disk.

use std::io;
use std::path::Path;
use std::time::Duration;

use hwcode_disk::{Unreadable, VersionedFile};
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::timeout;

use crate::endpoint::Endpoint;
use crate::json::{self, items};
use crate::retry::Failure;
use crate::{Link, ModelError, ModelFacts, ModelSettings, Models, Price, http, rejection};

const VERSION: u64 = 1;
const PATIENCE: Duration = Duration::from_secs(20);
const PAGE_LIMIT: usize = 16 << 20;
const MOST_PAGES: usize = 1000;
const WINDOW_FIELDS: [&str; 7] = [
    "context_window",
    "context_length",
    "max_context_length",
    "max_model_len",
    "n_ctx",
    "max_input_tokens",
    "inputTokenLimit",
];

/// Asks the server for all its models. Where that list is public, `key_check` is a path that needs the key.
pub async fn list_models(settings: &ModelSettings, link: &Link, key_check: Option<&str>) -> Result<Models, ModelError> {
    let endpoint = Endpoint::new(settings, link)?;
    if let Some(path) = key_check
        && let Err(Failure::Fatal(refused @ ModelError::Unauthorized { .. })) =
            endpoint.get(endpoint.url(&format!("/{path}")), PATIENCE).await
    {
        return Err(refused);
    }
    fetch(&endpoint).await
}

pub(crate) async fn fetch(endpoint: &Endpoint) -> Result<Models, ModelError> {
    let mut models = Models::new();
    let mut url = endpoint.catalogue();
    for _ in 0..MOST_PAGES {
        let page = page(endpoint, url.clone()).await?;
        let before = models.len();
        models.extend(entries(&page).into_iter().flatten().filter_map(model));
        // A server that ignores the cursor would send its first page for ever.
        match next_page(endpoint, &url, &page).filter(|_| models.len() > before) {
            Some(next) => url = next,
            None => return Ok(models),
        }
    }
    Err(ModelError::NotAnApi { url: endpoint.shown(), answer: format!("its models fill over {MOST_PAGES} pages") })
}

async fn page(endpoint: &Endpoint, url: Url) -> Result<Value, ModelError> {
    let mut attempt = 1;
    let body = loop {
        match download(endpoint, url.clone()).await {
            Ok(body) => break body,
            Err(Failure::Connect(error)) => return Err(error),
            Err(failure) => tokio::time::sleep(failure.plan(attempt, 1)?.0).await,
        }
        attempt += 1;
    };
    json::parse(&body).ok().filter(|page| entries(page).is_some()).ok_or_else(|| {
        let said = endpoint.quote(&rejection::describe(&String::from_utf8_lossy(&body)));
        ModelError::NotAnApi { url: endpoint.shown(), answer: format!("asked for its models, it answered with {said}") }
    })
}

async fn download(endpoint: &Endpoint, url: Url) -> Result<Vec<u8>, Failure> {
    let mut response = endpoint.get(url, PATIENCE).await?;
    let body = timeout(PATIENCE, http::body_within(&mut response, PAGE_LIMIT)).await;
    body.map_err(|_| Failure::silence(PATIENCE))?.map_err(|error| endpoint.broken(error))
}

fn entries(page: &Value) -> Option<&Vec<Value>> {
    [&page["data"], &page["models"], page].into_iter().find_map(Value::as_array)
}

fn next_page(endpoint: &Endpoint, current: &Url, page: &Value) -> Option<Url> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    if page["has_more"] == false {
        return None;
    }
    if let Some(link) = text(&page["links"]["next"]).or_else(|| text(&page["next"])) {
        // The key goes with the request, so it must stay on this server.
        return current.join(&link).ok().filter(|url| url.origin() == endpoint.base().origin());
    }
    let last = || text(&page["last_id"]).or_else(|| Some(model(entries(page)?.last()?)?.0));
    let cursors = [("nextPageToken", "pageToken"), ("next_cursor", "cursor"), ("next_page", "page")];
    let cursor = cursors.into_iter().find_map(|(field, parameter)| Some((parameter, text(&page[field])?)));
    let (parameter, cursor) = match cursor {
        Some(cursor) => cursor,
        None => (endpoint.protocol.page_parameter(), last().filter(|_| page["has_more"] == true)?),
    };
    let mut url = endpoint.catalogue();
    url.query_pairs_mut().append_pair(parameter, &cursor);
    Some(url)
}

fn model(entry: &Value) -> Option<(String, ModelFacts)> {
    let name = [&entry["id"], &entry["name"], entry].into_iter().find_map(Value::as_str)?.trim();
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let count = |value: &Value| number(value).filter(|count| *count >= 1.0).map(|count| count as u64);
    let places = [entry, &entry["meta"], &entry["top_provider"]];
    let windows = places.iter().flat_map(|place| WINDOW_FIELDS.map(|field| count(&place[field]))).flatten();
    let outputs = [&entry["max_output_tokens"], &entry["top_provider"]["max_completion_tokens"], &entry["max_tokens"]];

    let capabilities = &entry["capabilities"];
    let lists = [&entry["architecture"]["input_modalities"], &entry["input_modalities"], capabilities];
    let lists_images =
        lists.into_iter().flat_map(items).any(|it| it == "image" || it == "vision" || it == "multimodal");
    let flags = [&capabilities["image_input"]["supported"], &capabilities["vision"], &entry["supports_vision"]];

    // Dollars for one token.
    let per_million = |field: &str| number(&entry["pricing"][field]).map(|price| price * 1e6);
    let price = per_million("prompt").zip(per_million("completion")).map(|(input, output)| Price {
        input,
        output,
        cached: per_million("input_cache_read"),
        cache_write: per_million("input_cache_write"),
    });
    let facts = ModelFacts {
        context_window: windows.min(),
        max_output: outputs.into_iter().find_map(count),
        vision: flags.into_iter().find_map(Value::as_bool).or(lists_images.then_some(true)),
        thinking_budget: capabilities["thinking"]["types"]["adaptive"]["supported"].as_bool().map(|adapts| !adapts),
        price: price.filter(Price::is_valid),
    };
    (!name.is_empty() && !name.contains(char::is_control)).then(|| (name.to_owned(), facts))
}

#[derive(Serialize, Deserialize)]
struct Stored<M> {
    models: M,
}

/// The models in a catalogue file, and its age.
pub(crate) fn load(path: &Path) -> Option<(Models, Duration)> {
    let stored: Stored<Models> = VersionedFile::at(path.into(), VERSION).read().ok()??;
    let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    Some((stored.models, age))
}

/// Writes a catalogue file, all or nothing. One of another version is left alone.
pub fn save_models(path: &Path, models: &Models) -> io::Result<()> {
    match VersionedFile::at(path.into(), VERSION).read::<serde::de::IgnoredAny>() {
        Err(error) if Unreadable::is_format(&error) => Err(error),
        _ => hwcode_disk::save_cache(path, &hwcode_disk::to_json(&Stored { models }, VERSION)?),
    }
}
