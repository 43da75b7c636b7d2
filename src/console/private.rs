//! Asks at the terminal for what must not be shown or logged.

use hwcode_cloud::Ask;
use hwcode_core::{BoxFuture, Fault, PrivateField};
use hwcode_model::SecretString;
use tokio::sync::Mutex;

use super::text::{Tone, note};
use super::{Console, OutputOptions, has_terminal};

impl Console {
    /// `None` without a terminal, on Ctrl+C, or at the end of input.
    pub async fn fill_privately(&mut self, text: &str, fields: &[PrivateField]) -> Option<Vec<SecretString>> {
        if !has_terminal() {
            return None;
        }
        note(Tone::Notable, text);
        let mut values = Vec::new();
        while let Some(field) = fields.get(values.len()) {
            let label = format!("{}:", field.label);
            let typed = if field.masked { self.hidden_line(&label).await? } else { self.line(&label).await?.into() };
            values.extend(Some(typed).filter(|typed| field.takes(typed)));
        }
        Some(values)
    }
}

/// The person, for commands that have no session.
pub struct Person(Mutex<Console>);

impl Person {
    pub fn new() -> Result<Self, Fault> {
        Console::new(OutputOptions::default()).map(|console| Self(Mutex::new(console)))
    }
}

impl Ask for Person {
    fn ask(&self, text: String, fields: Vec<PrivateField>) -> BoxFuture<'_, Option<Vec<SecretString>>> {
        Box::pin(async move { self.0.lock().await.fill_privately(&text, &fields).await })
    }
}
