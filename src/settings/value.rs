//! The types that settings have. A value is checked here, whether it comes from a file or was typed.

use hwcode_guard::Rule;
use serde_json::Value;

use super::problem::did_you_mean;

/// More than any setting needs, and small enough for each crate's integers and clocks.
const LARGEST: i64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Address,
    /// The name of an environment variable.
    Variable,
    Choice(&'static [&'static str]),
    Flag,
    Whole {
        least: i64,
    },
    Number,
    List,
    /// A list of these words.
    SomeOf(&'static [&'static str]),
    /// A list that each layer adds to.
    Rules,
    /// The same, of paths or patterns from the project's top.
    Paths,
}

impl Kind {
    pub fn name(self) -> String {
        match self {
            Kind::Text => "text",
            Kind::Address => "URL",
            Kind::Variable => "variable name",
            Kind::Choice(choices) => return choices.join(" | "),
            Kind::Flag => "true | false",
            Kind::Whole { .. } => "integer",
            Kind::Number => "number",
            Kind::List | Kind::SomeOf(_) => "list of text",
            Kind::Rules => "list of rules",
            Kind::Paths => "list of paths",
        }
        .to_owned()
    }

    /// The error says what was expected, and never repeats the value, which may be a key in the wrong place.
    pub fn check(self, value: &toml_edit::Value) -> Result<Value, String> {
        let text = value.as_str().map(str::trim);
        let checked = match self {
            Kind::Text => text.map(Value::from),
            Kind::Address => text.filter(|text| text.is_empty() || is_web_address(text)).map(Value::from),
            Kind::Variable => text.filter(|text| is_variable_name(text)).map(Value::from),
            Kind::Choice(choices) => {
                let chosen = choices.iter().find(|choice| text.is_some_and(|text| choice.eq_ignore_ascii_case(text)));
                chosen.map(|choice| Value::from(*choice))
            }
            Kind::Flag => value.as_bool().map(Value::from),
            Kind::Whole { least } => value.as_integer().filter(|n| (least..=LARGEST).contains(n)).map(Value::from),
            Kind::Number => {
                let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
                number.filter(|number| number.is_finite() && *number >= 0.0).map(Value::from)
            }
            Kind::Rules => {
                let texts = Kind::List.check(value)?;
                let rules = texts.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::parse::<Rule>);
                return rules.map(|rule| rule.map(String::from)).collect();
            }
            Kind::Paths => {
                let texts = Kind::List.check(value)?;
                let paths = texts.as_array().into_iter().flatten().filter_map(Value::as_str);
                hwcode_sandbox::Globs::new(paths)
                    .map_err(|error| format!("{error}; write it from the project's top"))?;
                Some(texts)
            }
            Kind::SomeOf(words) => value
                .as_array()
                .and_then(|items| items.iter().map(|item| Kind::Choice(words).check(item).ok()).collect()),
            Kind::List => value.as_array().and_then(|items| {
                items.iter().map(|item| item.as_str().map(str::trim).filter(|item| !item.is_empty())).collect()
            }),
        };
        checked.ok_or_else(|| self.expected(text.unwrap_or_default()))
    }

    pub fn expected(self, given: &str) -> String {
        match self {
            Kind::Text => "expected text in quotes".to_owned(),
            Kind::Address => "expected an address such as \"http://127.0.0.1:8080/v1\"".to_owned(),
            Kind::Variable => "expected the name of a variable, such as \"OPENAI_API_KEY\", not the key".to_owned(),
            Kind::Choice(choices) => did_you_mean(given, choices.iter().map(|choice| (*choice, *choice)))
                .unwrap_or_else(|| format!("expected one of: {}", choices.join(", "))),
            Kind::Flag => "expected true or false, without quotes".to_owned(),
            Kind::Whole { least } => format!("expected a whole number from {least} to {LARGEST}"),
            Kind::Number => "expected a number, 0 or more".to_owned(),
            Kind::SomeOf(words) => format!("expected a list of some of: {}", words.join(", ")),
            Kind::List | Kind::Rules | Kind::Paths => "expected a list such as [\"a\", \"b\"]".to_owned(),
        }
    }

    /// Reads what was typed on the command line, where text needs no quotes and a list no brackets.
    pub fn typed(self, text: &str) -> toml_edit::Value {
        let text = text.trim();
        match (self, text.parse::<toml_edit::Value>()) {
            (Kind::Flag, _) => text.to_lowercase().parse::<bool>().map_or_else(|_| text.into(), Into::into),
            (Kind::Whole { .. } | Kind::Number, Ok(value)) => value,
            (Kind::Rules | Kind::Paths | Kind::SomeOf(_), _) => Kind::List.typed(text),
            (Kind::List, Ok(list @ toml_edit::Value::Array(_))) => list,
            (Kind::List, _) if !text.starts_with('[') => {
                text.split(',').map(|item| item.trim().trim_matches('"')).filter(|item| !item.is_empty()).collect()
            }
            (_, Ok(quoted @ toml_edit::Value::String(_))) => quoted,
            _ => text.into(),
        }
    }

    pub fn is_as_strict(self, new: &Value, current: &Value) -> bool {
        match (self, new, current) {
            (Kind::Choice(choices), ..) => {
                let rank = |value: &Value| choices.iter().position(|choice| value == choice);
                rank(new) <= rank(current)
            }
            (_, Value::Bool(new), Value::Bool(current)) => new <= current,
            (_, Value::Number(new), Value::Number(current)) => new.as_f64() <= current.as_f64(),
            (_, Value::Array(new), Value::Array(current)) => new.iter().all(|item| current.contains(item)),
            _ => new == current,
        }
    }
}

fn is_web_address(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, rest)| {
        matches!(scheme.to_ascii_lowercase().as_str(), "http" | "https") && !rest.is_empty()
    })
}

pub fn is_variable_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
