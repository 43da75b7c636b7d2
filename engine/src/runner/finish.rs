//! The tool with which the model ends its work. Its schema is the same in every phase, so the prompt cache holds.

use std::sync::{Mutex, PoisonError};

use hwcode_core::{Action, Fact, Output, Tool, Workspace, excerpt, tool_spec};
use hwcode_guard::FINISH;
use hwcode_model::ToolSpec;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::definition::{Field, Fields};

const LONGEST_SUMMARY: usize = 20_000;

#[derive(Default)]
pub(super) struct Finish(Mutex<Expected>);

#[derive(Default)]
struct Expected {
    outputs: Fields,
    earlier: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Finished {
    pub summary: String,
    pub outputs: Map<String, Value>,
    pub back: Option<String>,
}

impl Finish {
    /// Sets what the present phase must give, and where it may ask to return.
    pub fn expect(&self, outputs: &Fields, earlier: &[&str]) {
        let earlier = earlier.iter().map(|name| (*name).to_owned()).collect();
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Expected { outputs: outputs.clone(), earlier };
    }
}

impl Tool for Finish {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "summary": { "type": "string", "description": "What you did and how you checked it" },
            "outputs": { "type": "object", "description": "The outputs that the phase asks for, if any" },
            "back": { "type": "string", "description": "Only to ask the user for a return to this earlier phase" },
        });
        tool_spec(FINISH, "End this phase of the workflow. Its checks then run.", &["summary"], properties)
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let expected = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Value::Object(arguments) = arguments else { return Err("Give an object with a `summary`.".into()) };
        let text = |name: &str| arguments.get(name).and_then(Value::as_str).map(str::trim).unwrap_or_default();
        let summary = excerpt(&workspace.redactor.redact(text("summary")), LONGEST_SUMMARY);
        let back = text("back");
        if !back.is_empty() && !expected.outputs.contains_key("back") {
            if !expected.earlier.iter().any(|name| name == back) {
                let earlier = expected.earlier.join(", ");
                return Err(format!("Not finished: `back` must be one of {earlier}. Leave it out to finish."));
            }
            return Ok(Finished { summary, outputs: Map::new(), back: Some(back.to_owned()) }.noted());
        }
        let mut given = match arguments.get("outputs") {
            Some(Value::Object(outputs)) => outputs.clone(),
            Some(Value::String(text)) => serde_json::from_str(text).unwrap_or_default(),
            _ => Map::new(),
        };
        for (name, value) in arguments.iter().filter(|(name, _)| expected.outputs.contains_key(*name)) {
            given.entry(name).or_insert_with(|| value.clone());
        }
        // Where none are asked for, a model's own additions are no reason to hold it up.
        given.retain(|_, _| !expected.outputs.is_empty());
        match Field::accept_all(&expected.outputs, &given) {
            Ok(outputs) => Ok(Finished { summary, outputs, back: None }.noted()),
            Err(why) => {
                let wanted = describe(&expected.outputs).join("; ");
                Err(format!("Not finished: {why}. Call finish again with these `outputs`: {wanted}."))
            }
        }
    }
}

/// Each output with its type and meaning, for the model.
pub(super) fn describe(outputs: &Fields) -> Vec<String> {
    let line = |(name, field): (&String, &Field)| {
        let optional = if field.is_required() { "" } else { ", optional" };
        format!("`{name}` ({}{optional}) {}", field.expects(), field.description).trim_end().to_owned()
    };
    outputs.iter().map(line).collect()
}

impl Finished {
    fn noted(self) -> Box<dyn Action> {
        let text = if self.back.is_some() { "The user will be asked." } else { "Noted." };
        Box::new(Output::text(text).with(Fact::Finished(json!(self))))
    }
}
