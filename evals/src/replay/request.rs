//! A request, kept as what it adds to the same actor's last one.

use std::collections::HashMap;

use hwcode_core::{Entry, Fault, each_request};
use hwcode_model::{Message, ToolSpec};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Request {
    /// The line of the log that holds its reply.
    pub event: u64,
    pub actor: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<ToolSpec>>,
    /// How many of the last request's messages come first.
    pub keeps: usize,
    pub adds: Vec<Value>,
}

pub(super) fn all_of(entries: &[Entry]) -> Result<Vec<Request>, Fault> {
    let (mut requests, mut last) = (Vec::new(), HashMap::<String, (String, Vec<ToolSpec>, Vec<Message>)>::new());
    each_request(entries, |reply, asked, has_only_grown| {
        let (system, tools, messages) = last.entry(reply.actor.clone()).or_default();
        let alike = || messages.iter().zip(asked.messages()).take_while(|(then, now)| then == now).count();
        let keeps = if has_only_grown { messages.len() } else { alike() };
        messages.splice(keeps.., asked.messages()[keeps..].iter().cloned());
        let request = Request {
            event: reply.seq,
            actor: reply.actor.clone(),
            system: (system != asked.system()).then(|| asked.system().to_owned()),
            tools: (tools != asked.tools()).then(|| asked.tools().to_vec()),
            keeps,
            adds: messages[keeps..].iter().map(Message::in_chat_format).collect(),
        };
        request.system.iter().for_each(|new| system.clone_from(new));
        request.tools.iter().for_each(|new| tools.clone_from(new));
        requests.push(request);
    })?;
    Ok(requests)
}
