//! What templates can read, and the three forms that a value takes: text, a glob and an environment variable.

use std::sync::Arc;

use hwcode_sandbox::Globs;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::definition::{Kind, variable_name};
use crate::{Workflow, template};

/// The kernel refuses to start a command that has a variable of 128 KiB.
pub(crate) const LARGEST_VARIABLE: usize = 120_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Values {
    pub run: RunId,
    pub request: String,
    pub slug: String,
    pub interactive: bool,
    pub inputs: Map<String, Value>,
    /// Shared, since every event copies the state.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub phases: Arc<IndexMap<String, Map<String, Value>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunId {
    pub id: String,
}

impl Values {
    /// Renders glob templates. Text is literal in them; only a value of type `globs`, standing alone, gives patterns.
    pub(crate) fn globs(&self, workflow: &Workflow, templates: &[String]) -> Result<Globs, String> {
        let mut patterns = Vec::new();
        for source in templates {
            let sole = template::sole_expression(source);
            match sole.map(|expression| template::evaluate(expression, self)).transpose()? {
                Some(Value::Array(items)) => {
                    let field = sole.and_then(|expression| workflow.field(&dotted(expression)));
                    let are_patterns = field.is_some_and(|field| field.kind == Kind::Globs);
                    let texts = items.iter().map(as_text);
                    patterns.extend(texts.map(|text| if are_patterns { text } else { Globs::escape(&text) }));
                }
                Some(Value::String(text)) => patterns.push(Globs::escape(&text)),
                _ => patterns.push(template::render_glob(source, self)?),
            }
        }
        patterns.retain(|pattern| !pattern.trim().is_empty());
        Globs::new(patterns).map_err(|error| error.to_string())
    }

    /// Every text inside `arguments`, rendered. A lone `{{ … }}` keeps its type.
    pub(crate) fn render_all(&self, arguments: &Value) -> Result<Value, String> {
        match arguments {
            Value::String(source) => match template::sole_expression(source) {
                Some(expression) => template::evaluate(expression, self),
                None => template::render(source, self).map(Value::from),
            },
            Value::Array(items) => items.iter().map(|item| self.render_all(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, value)| Ok((key.clone(), self.render_all(value)?))).collect(),
            other => Ok(other.clone()),
        }
    }

    /// The only way that a value reaches a command. One that cannot be a variable is left out, never cut.
    pub fn environment(&self) -> Vec<(String, String)> {
        let fixed = [("request", &self.request), ("slug", &self.slug), ("run.id", &self.run.id)];
        let fixed = fixed.into_iter().map(|(path, text)| (path.to_owned(), text.clone()));
        let item = self.item.iter().map(|item| ("item".to_owned(), as_text(item)));
        let inputs = self.inputs.iter().map(|(key, value)| (format!("inputs.{key}"), as_text(value)));
        let outputs = self.phases.iter().flat_map(|(phase, outputs)| {
            outputs.iter().map(move |(key, value)| (format!("phases.{phase}.{key}"), as_text(value)))
        });
        let all = fixed.chain(item).chain(inputs).chain(outputs);
        let fitting = all.filter(|(_, text)| text.len() <= LARGEST_VARIABLE && !text.contains('\0'));
        fitting.map(|(path, text)| (variable_name(&path), text)).collect()
    }
}

/// `phases["my-plan"].files` as `phases.my-plan.files`.
fn dotted(expression: &str) -> String {
    expression.replace('[', ".").replace([']', '"', '\''], "")
}

/// Text as it is, a list one item a line, and anything else as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    let line = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        Value::Array(items) => items.iter().map(line).collect::<Vec<_>>().join("\n"),
        other => line(other),
    }
}
