//! Talking to a model: wire protocols, retries and the scripted model.
//!
//! [`Message`] and its kin know no protocol. A protocol is a module that implements `protocol::Protocol`; HTTP,
//! retries and the shared history are written once, around it.

mod anthropic;
mod catalogue;
mod chat;
mod conversation;
mod endpoint;
mod error;
mod facts;
pub mod http;
mod json;
mod known;
mod link;
mod message;
mod model;
mod parts;
mod price;
mod protocol;
mod reader;
mod rejection;
mod remote;
mod responses;
mod retry;
mod script;
mod settings;
mod sse;
#[cfg(test)]
mod tests;
mod tokens;

pub use catalogue::{list_models, save_models};
pub use conversation::Conversation;
pub use endpoint::base_url;
pub use error::ModelError;
pub use facts::{LARGEST_WINDOW, ModelFacts, Models};
pub use json::parse as parse_lenient_json;
pub use known::known_models;
pub use link::{Adjustment, Link, Meter, Tokens};
pub use message::{Completion, Ending, Image, Message, Opaque, Progress, Reply, ToolCall, ToolSpec, Usage};
pub use model::Model;
pub use price::{Dollars, Price, cost};
pub use reader::read_body;
pub use script::{Script, ScriptedCall, ScriptedReply};
pub use secrecy::SecretString;
pub use settings::{ModelSettings, Thinking};
pub use tokio_util::sync::CancellationToken;
