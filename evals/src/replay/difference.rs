//! Where two lists of requests part, for a person to read.

use std::fmt::Write;

use hwcode_core::excerpt;
use hwcode_model::ToolSpec;
use hwcode_snapshot::LineDiff;
use serde::Serialize;
use serde_json::Value;

use super::request::Request;

const LONGEST_DIFF: usize = 12_000;

#[derive(Debug, Serialize)]
pub struct Difference {
    /// From 1.
    pub request: usize,
    pub event: u64,
    pub actor: String,
    /// Such as "the system prompt".
    pub place: String,
    /// The first words that differ: as recorded, and today.
    pub words: Option<[String; 2]>,
    pub diff: String,
}

impl Difference {
    pub(super) fn first(recorded: &[Request], today: &[Request]) -> Option<Self> {
        let index = (0..recorded.len().max(today.len())).find(|index| recorded.get(*index) != today.get(*index))?;
        let Request { event, actor, .. } = recorded.get(index).or(today.get(index))?;
        let mut found = Self {
            request: index + 1,
            event: *event,
            actor: actor.clone(),
            place: "the way that it takes".into(),
            words: None,
            diff: String::new(),
        };
        if index >= recorded.len().min(today.len()) {
            return Some(found);
        }
        let [then, now] = [recorded, today].map(|requests| parts(&requests[..=index]));
        let first = (0..then.len().max(now.len())).find(|at| then.get(*at) != now.get(*at));
        let has = |parts: &[Part], place: &str| parts.iter().find(|part| part.0 == place).map(|part| part.1.clone());
        // A part that only one side has is named, and not the neighbour that it has pushed aside.
        let candidates = first.into_iter().flat_map(|at| then.get(at).into_iter().chain(now.get(at)));
        let place = candidates.map(|part| &part.0).find(|place| has(&then, place) != has(&now, place));
        found.place = place.map_or("the order of the tools".into(), String::clone);
        let [then, now] = [&then, &now].map(|parts| match place {
            Some(place) => has(parts, place).unwrap_or_default(),
            None => parts.iter().map(|part| format!("{}\n", part.0)).collect(),
        });
        found.words = first_words(&then, &now);
        let diff = LineDiff::new(&then, &now).unified("recorded", "today");
        found.diff = excerpt(diff.trim_end(), LONGEST_DIFF);
        Some(found)
    }
}

/// Its name, and its text.
type Part = (String, String);

/// The whole of the last request.
fn parts(requests: &[Request]) -> Vec<Part> {
    let (mut system, mut tools, mut messages) = ("", &[] as &[ToolSpec], Vec::new());
    for request in requests.iter().filter(|it| requests.last().is_some_and(|last| last.actor == it.actor)) {
        (system, tools) = (request.system.as_deref().unwrap_or(system), request.tools.as_deref().unwrap_or(tools));
        messages.truncate(request.keeps);
        messages.extend(&request.adds);
    }
    let tools = tools
        .iter()
        .map(|tool| (format!("the tool `{}`", tool.name), format!("{}\n{:#}\n", tool.description, tool.parameters)));
    let messages =
        messages.into_iter().enumerate().map(|(index, message)| (format!("message {}", index + 1), readable(message)));
    [("the system prompt".to_owned(), format!("{system}\n"))].into_iter().chain(tools).chain(messages).collect()
}

fn readable(message: &Value) -> String {
    let mut text = String::new();
    for (name, value) in message.as_object().into_iter().flatten() {
        let _ = match value {
            Value::String(content) if name == "content" => writeln!(text, "{content}"),
            value => writeln!(text, "[{name}: {value:#}]"),
        };
    }
    text
}

fn first_words(then: &str, now: &str) -> Option<[String; 2]> {
    let [then, now] = [then, now].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let [then_lines, now_lines] =
        [&then, &now].map(|words| words.iter().flat_map(|word| [word, "\n"]).collect::<String>());
    let (old, new) = LineDiff::new(&then_lines, &now_lines).first_change()?;
    Some([&then[old], &now[new]].map(|words| excerpt(&words.join(" "), 80)))
}
