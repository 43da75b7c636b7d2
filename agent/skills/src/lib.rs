//! What users write in Markdown: skills, prompt templates and named agents.

mod agents;
mod document;
mod placeholders;
mod prompts;
mod shelf;
mod skills;

pub use agents::SubAgents;
pub use document::Document;
pub use prompts::commands;
pub use shelf::{Found, Kind, Shelf, find};
pub use skills::Skills;
