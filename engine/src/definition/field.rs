//! Typed values: a workflow's inputs, a phase's outputs and the fields of a form.

use hwcode_core::{FieldKind, did_you_mean, excerpt};
use hwcode_sandbox::Globs;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reader::Reader;
use super::yaml::{Node, Shape};
use crate::values::as_text;

/// Values travel in environment variables, which the kernel limits to 128 KiB each.
const LARGEST_VALUE: usize = 100_000;

pub type Fields = IndexMap<String, Field>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub description: String,
    pub default: Option<Value>,
    pub optional: bool,
    pub choices: Vec<String>,
    /// The registered source that supplies `choices` when the form is asked.
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Text,
    Number,
    Boolean,
    Choice,
    List,
    Globs,
}

const KINDS: [(&str, Kind); 10] = [
    ("text", Kind::Text),
    ("number", Kind::Number),
    ("boolean", Kind::Boolean),
    ("choice", Kind::Choice),
    ("list", Kind::List),
    ("globs", Kind::Globs),
    ("string", Kind::Text),
    ("integer", Kind::Number),
    ("bool", Kind::Boolean),
    ("yes/no", Kind::Boolean),
];

impl Field {
    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.optional
    }

    /// The type in words, for a model or a person.
    pub fn expects(&self) -> String {
        match self.kind {
            Kind::Text => "text".into(),
            Kind::Number => "a number".into(),
            Kind::Boolean => "true or false".into(),
            Kind::Choice => format!("one of {}", self.choices.join(", ")),
            Kind::List => "a list".into(),
            Kind::Globs => "a list of globs from the project root".into(),
        }
    }

    /// The value as this type. Text is read as a person types it: `3`, `yes`, one item a line, or a JSON list.
    pub fn accept(&self, given: &Value) -> Result<Value, String> {
        let wrong = || format!("must be {}, not {}", self.expects(), excerpt(&given.to_string(), 80));
        if given.to_string().len() > LARGEST_VALUE {
            return Err(format!("is longer than {LARGEST_VALUE} bytes"));
        }
        match (self.kind, given) {
            (_, Value::String(text)) if text.contains('\0') => Err("holds a NUL character".into()),
            (Kind::Text, Value::String(_)) | (Kind::Number, Value::Number(_)) => Ok(given.clone()),
            (Kind::Boolean, Value::Bool(_)) | (Kind::List, Value::Array(_)) => Ok(given.clone()),
            (Kind::Text, Value::Number(_) | Value::Bool(_)) => Ok(given.to_string().into()),
            (Kind::Choice, Value::Number(_) | Value::Bool(_)) => self.accept(&given.to_string().into()),
            (Kind::Number, Value::String(text)) => text.trim().parse().map(Value::Number).map_err(|_| wrong()),
            (Kind::Boolean, Value::String(text)) => match text.trim().to_lowercase().as_str() {
                "true" | "yes" | "y" => Ok(true.into()),
                "false" | "no" | "n" => Ok(false.into()),
                _ => Err(wrong()),
            },
            (Kind::Choice, Value::String(text)) => {
                let text = text.trim();
                let exact = self.choices.iter().find(|choice| *choice == text);
                let choice = exact.or_else(|| self.choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)));
                // A source's choices are labels that nobody could type, so their place in the list will do.
                let place = text.parse::<usize>().ok().filter(|_| self.source.is_some());
                let choice = choice.or_else(|| self.choices.get(place?.checked_sub(1)?));
                choice.map(|choice| choice.as_str().into()).ok_or_else(wrong)
            }
            (Kind::List | Kind::Globs, Value::String(text)) => {
                let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Value::from).collect();
                self.accept(&Value::Array(serde_json::from_str(text).unwrap_or_else(|_| lines())))
            }
            (Kind::Globs, Value::Array(items)) => {
                let patterns: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
                Globs::new(patterns.ok_or_else(wrong)?).map_err(|error| format!("has a bad glob: {error}"))?;
                Ok(given.clone())
            }
            _ => Err(wrong()),
        }
    }

    /// Whether a value of this field can be compared with `literal` to any purpose.
    pub(super) fn can_be(&self, literal: &Value) -> bool {
        match (self.kind, literal) {
            (Kind::Choice, Value::String(text)) => {
                text.is_empty() || self.source.is_some() || self.choices.contains(text)
            }
            (Kind::Text, Value::String(_)) | (Kind::Number, Value::Number(_)) | (Kind::Boolean, Value::Bool(_)) => true,
            _ => false,
        }
    }

    /// The field as a client asks it.
    pub fn for_form(&self, name: &str) -> hwcode_core::Field {
        hwcode_core::Field {
            name: name.to_owned(),
            label: if self.description.is_empty() { name.to_owned() } else { self.description.clone() },
            kind: match self.kind {
                Kind::Boolean => FieldKind::YesNo,
                Kind::Choice => FieldKind::Choice { choices: self.choices.clone(), open: false },
                _ => FieldKind::Text,
            },
            default: self.default.as_ref().map(as_text).or(self.optional.then(String::new)),
        }
    }

    /// What an optional field holds when it is left out.
    fn empty(&self) -> Value {
        match self.kind {
            Kind::Text | Kind::Choice => "".into(),
            Kind::Number => 0.into(),
            Kind::Boolean => false.into(),
            Kind::List | Kind::Globs => Value::Array(Vec::new()),
        }
    }

    /// A value for every field, from `given` and the defaults, or every reason why not.
    pub(crate) fn accept_all(fields: &Fields, given: &Map<String, Value>) -> Result<Map<String, Value>, String> {
        let mut values = Map::new();
        let mut wrong = Vec::new();
        for name in given.keys().filter(|name| !fields.contains_key(*name)) {
            wrong.push(format!("`{name}` is not expected ({})", did_you_mean(name, fields.keys())));
        }
        for (name, field) in fields {
            let value = match given.get(name).filter(|value| !value.is_null()).or(field.default.as_ref()) {
                Some(value) if field.optional && value == "" => Ok(field.empty()),
                Some(value) => field.accept(value),
                None if field.optional => Ok(field.empty()),
                None => Err(format!("is missing: give {}", field.expects())),
            };
            match value {
                Ok(value) => drop(values.insert(name.clone(), value)),
                Err(why) => wrong.push(format!("`{name}` {why}")),
            }
        }
        if wrong.is_empty() { Ok(values) } else { Err(wrong.join("; ")) }
    }
}

impl Reader<'_> {
    /// A map of fields. Only a form may take its choices from a source.
    pub(super) fn fields(&mut self, node: &Node, is_form: bool) -> Fields {
        let mut fields = Fields::new();
        for (key, value) in self.entries(node, "a map of names to types, such as `{ title: text }`") {
            let name = self.name(key);
            fields.insert(name, self.field(value, is_form));
        }
        fields
    }

    fn field(&mut self, node: &Node, is_form: bool) -> Field {
        let mut field = Field::default();
        match &node.shape {
            Shape::Null => return field,
            Shape::Map(_) => self.field_details(node, is_form, &mut field),
            Shape::List(_) => (field.kind, field.choices) = (Kind::Choice, self.texts(node, Self::text)),
            Shape::Scalar { text, .. } if text.contains(' ') => {
                self.problem(node, "a type belongs here", "write `{ description: … }` for the question");
            }
            Shape::Scalar { .. } => field.kind = self.word(node, "type", &KINDS).unwrap_or_default(),
        }
        if field.kind == Kind::Choice && field.choices.is_empty() && field.source.is_none() {
            self.problem(node, "a choice needs something to choose from", "add `choices: [a, b]`");
        }
        field
    }

    fn field_details(&mut self, node: &Node, is_form: bool, field: &mut Field) {
        let keys = self.keys(node, super::vocabulary::FIELD);
        field.description = match keys.get("description") {
            Some(question) if is_form => self.template(question, None),
            node => node.map(|node| self.text(node)).unwrap_or_default(),
        };
        field.optional = keys.get("optional").is_some_and(|node| self.boolean(node))
            || keys.get("required").is_some_and(|node| !self.boolean(node));
        field.choices = keys.get("choices").map(|node| self.texts(node, Self::text)).unwrap_or_default();
        if let Some(node) = keys.get("source") {
            let source = self.text(node);
            if !is_form {
                self.problem(node, "only a form takes choices from a source", "list them under `choices`");
            } else if self.registry.source(&source).is_none() {
                let help = did_you_mean(&source, self.registry.source_names());
                self.problem(node, format!("there is no source of choices `{source}`"), help);
            }
            field.source = Some(source);
        }
        let chooses = keys.get("choices").or(keys.get("source"));
        let default = keys.get("default").filter(|node| !matches!(node.shape, Shape::Null));
        field.kind = match (keys.get("type"), default.map(Node::to_json)) {
            (Some(node), _) => self.word(node, "type", &KINDS).unwrap_or_default(),
            _ if chooses.is_some() => Kind::Choice,
            (None, Some(Value::Bool(_))) => Kind::Boolean,
            (None, Some(Value::Array(_))) => Kind::List,
            // `1.2` is as likely a version.
            (None, Some(Value::Number(number))) if !number.is_f64() => Kind::Number,
            _ => Kind::Text,
        };
        if let Some(node) = chooses.filter(|_| field.kind != Kind::Choice) {
            self.problem(node, "only a choice has choices", "set `type: choice`");
        }
        let Some(node) = default else { return };
        // Text keeps its spelling: a default of 1.10 is not 1.1.
        let written = node.scalar().map_or_else(|| node.to_json(), Value::from);
        match field.accept(&written) {
            Ok(value) => field.default = Some(value),
            Err(_) if field.source.is_some() => field.default = Some(written),
            Err(why) => self.problem(node, "the default does not fit the type", format!("it {why}")),
        }
    }
}
