//! A chat's log as the page draws it: a list that only grows.

use std::collections::HashMap;

use hwcode_core::{Entry, Fault, Kinds, Origin, Record, State, ToolResult, ToolStatus, excerpt, standing, subject_of};
use hwcode_model::{Image, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::markdown::{self, safe_link};

/// Of a tool's result, in bytes.
const SHOWN: usize = 2_000;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum WebRecord {
    /// The turn stopped with only this much of a reply. The model never hears of it.
    #[serde(rename = "web.cut")]
    Cut { text: String },
}

impl Kinds for WebRecord {
    const FAMILIES: &'static [&'static str] = &["web"];
}

#[derive(Default)]
pub struct Transcript {
    pub items: Vec<Value>,
    /// Items name these by their place here.
    pub images: Vec<Image>,
    pub state: State,
    open_calls: HashMap<String, ToolCall>,
}

impl Transcript {
    pub fn fold(entries: &[Entry]) -> Result<Self, Fault> {
        let mut transcript = Self::default();
        standing(entries)?.into_iter().try_for_each(|entry| transcript.apply(entry))?;
        Ok(transcript)
    }

    pub fn apply(&mut self, entry: &Entry) -> Result<(), Fault> {
        if let Some(WebRecord::Cut { text }) = entry.decode()? {
            self.items.push(json!({ "kind": "reply", "tree": markdown::tree(&text), "text": text, "cut": true }));
        }
        let Some(record) = entry.decode::<Record>()? else { return Ok(()) };
        self.state.apply(&record);
        match record {
            Record::User { text, images, origin: Origin::Person } => {
                let images = self.keep(images);
                self.items.push(json!({ "kind": "user", "text": text, "images": images }));
            }
            Record::Assistant { reply, .. } => {
                let (text, thinking) = (reply.answer(), &reply.reasoning);
                let tree = markdown::tree(text);
                self.items.push(json!({ "kind": "reply", "tree": tree, "text": text, "thinking": thinking }));
                for call in reply.calls {
                    let subject = excerpt(&subject_of(&call), SHOWN);
                    self.items.push(json!({ "kind": "call", "call": call.id, "tool": call.name, "subject": subject }));
                    self.open_calls.insert(call.id.clone(), call);
                }
            }
            Record::ToolFinished(result) => self.add_result(result),
            record => self.items.extend(record.context_notice().map(|text| json!({ "kind": "notice", "text": text }))),
        }
        Ok(())
    }

    fn add_result(&mut self, ToolResult { call: id, status, text, images, .. }: ToolResult) {
        let call = self.open_calls.remove(&id).unwrap_or_default();
        let sources = if status == ToolStatus::Done { sources(&call, &text) } else { Vec::new() };
        // An image that the model has fetched is a remote image too.
        let images = if call.name == crate::images::NAME { self.keep(images) } else { Vec::new() };
        let text = excerpt(&text, SHOWN);
        self.items.push(
            json!({ "kind": "result", "call": id, "status": status, "text": text, "sources": sources, "images": images }),
        );
    }

    fn keep(&mut self, images: Vec<Image>) -> Vec<usize> {
        let first = self.images.len();
        self.images.extend(images);
        (first..self.images.len()).collect()
    }
}

/// The pages that a call really found or read, whatever the model goes on to cite.
fn sources(call: &ToolCall, result: &str) -> Vec<Value> {
    let source = |title: &str, address: &str| Some(json!({ "title": title, "url": safe_link(address.trim())? }));
    match call.name.as_str() {
        // Each has three lines: its rank and title, its address and an excerpt.
        "web_search" => {
            let lines: Vec<_> = result.lines().collect();
            lines.chunks(3).filter_map(|lines| source(lines[0].split_once(". ")?.1, lines.get(1)?)).collect()
        }
        "web_fetch" => {
            let (title, address) = (result.lines().find_map(|line| line.strip_prefix("# ")), subject_of(call));
            let title = excerpt(title.unwrap_or_default(), 200);
            source(&title, &address).or_else(|| source(&title, &format!("https://{address}"))).into_iter().collect()
        }
        _ => Vec::new(),
    }
}
