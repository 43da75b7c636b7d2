//! JSON as servers and models really write it.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

/// Parts of a reply are stored a few levels down in the log, whose reader stops at 128.
const DEEPEST: usize = 100;

/// Parses `bytes`, with U+FFFD for whatever is not Unicode.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    let value = serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(bytes)))?;
    if depth(&value) > DEEPEST { Err(serde::de::Error::custom("it is nested too deeply")) } else { Ok(value) }
}

fn depth(value: &Value) -> usize {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    items(value).chain(fields).map(|inner| 1 + depth(inner)).max().unwrap_or(0)
}

pub(crate) fn is_object(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('{') && text.ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Replaces each `\uD800`-style escape that lacks its other half, which would make the whole text unreadable.
pub(crate) fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(text);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => next = at + 12,
            Some(0xD800..=0xDFFF) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

pub(crate) fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Empty if it is not a string.
pub(crate) fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A call's arguments as JSON text, whether they came as text or as an object.
pub(crate) fn arguments_in(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

pub(crate) fn is_error(value: &Value) -> bool {
    let error = &value["error"];
    error.as_object().is_some_and(|fields| !fields.is_empty())
        || !words(error).is_empty()
        || value["object"] == "error"
        || value["type"] == "error"
        || value["error_msg"].is_string()
}
