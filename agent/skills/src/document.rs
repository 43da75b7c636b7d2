//! A Markdown file with YAML front matter, read as leniently as the agents that people wrote theirs for.

use std::path::{Path, PathBuf};

use hwcode_core::one_line;
use hwcode_core::typed::{self, Most};
use serde::Serialize;
use serde_json::{Map, Value};

const LARGEST: Most = Most(256 << 10, "move the details to files beside it");

#[derive(Debug, Clone, Serialize)]
pub struct Document {
    pub name: String,
    /// On one line.
    pub description: String,
    /// `user`, `project` or `plugin NAME`.
    pub origin: String,
    pub path: PathBuf,
    #[serde(skip)]
    pub(crate) is_projects: bool,
    #[serde(skip)]
    fields: Map<String, Value>,
    #[serde(skip)]
    pub(crate) body: String,
}

impl Document {
    /// Its name and origin are the caller's to fill in.
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        let text = typed::read(path, LARGEST).map_err(|fault| fault.why())?;
        Ok(Self { path: path.to_owned(), ..Self::parse(&text)? })
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("it is empty; write its text, or remove it".to_owned());
        }
        let mut lines = text.trim_start().split_inclusive('\n');
        let is_rule = |line: &str| line.trim_end() == "---";
        let (fields, body) = match lines.clone().next() {
            Some(first) if is_rule(first) => {
                let length = lines.clone().skip(1).position(is_rule);
                let length = length.ok_or("its front matter has no closing `---`")?;
                let front: String = lines.by_ref().take(length + 1).skip(1).collect();
                (fields_of(&front), lines.skip(1).collect::<String>())
            }
            _ => (Map::new(), text.to_owned()),
        };
        let (name, origin, path, description) = Default::default();
        let body = body.trim().to_owned();
        let mut document = Self { name, description, origin, path, is_projects: false, fields, body };
        let first_line = || document.body.lines().next().unwrap_or_default().trim_start_matches('#');
        let description = document.text("description").unwrap_or_else(first_line);
        document.description = one_line(description);
        Ok(document)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().map(|text| typed::unquoted(text.trim())).filter(|text| !text.is_empty())
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.fields.get(key)?.as_bool().or_else(|| self.text(key)?.to_lowercase().parse().ok())
    }

    /// A YAML list, or names with commas between them. A value of any other kind lists nothing.
    pub(crate) fn list(&self, key: &str) -> Option<Vec<String>> {
        let text = match self.fields.get(key).filter(|value| !value.is_null())? {
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let items =
            text.split([',', ' ']).map(|item| item.trim_matches(['[', ']', '"', '\'', '“', '”', '‘', '’', '-']));
        Some(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }
}

/// Many files in use are not quite YAML, most often for a colon in the description. Those are read line by line, and so
/// are plain ones, since a YAML parser for each of a hundred skills would slow every start.
fn fields_of(front: &str) -> Map<String, Value> {
    let is_word = |text: &str| text.starts_with(char::is_alphanumeric) && !text.contains(" #") && text != "null";
    let is_plain = front.lines().all(|line| line.split_once(": ").is_some_and(|(key, it)| is_word(key) && is_word(it)));
    // Ten lines of aliases can stand for a million nodes.
    let options = serde_saphyr::options! { budget: serde_saphyr::budget! { max_nodes: 5_000 } };
    let parsed: Option<Map<String, Value>> =
        if is_plain { None } else { serde_saphyr::from_str_with_options(front, options).ok() };
    let fields = parsed.unwrap_or_else(|| {
        let mut pairs: Vec<(&str, String)> = Vec::new();
        for line in front.lines() {
            match (line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '-'])), pairs.last_mut()) {
                (Some((key, value)), _) => pairs.push((key, value.trim().trim_start_matches(['>', '|']).to_owned())),
                (None, Some((_, value))) => value.extend([" ", line.trim()]),
                (None, None) => {}
            }
        }
        pairs.iter().map(|(key, value)| ((*key).to_owned(), Value::from(typed::unquoted(value.trim())))).collect()
    });
    fields.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_found_however_it_is_written() {
        for text in [
            "---\ndescription: Use when: it rains\n---\nBody",
            "\n---  \nDescription: >-\n  Use when:\n  it rains\n---\n\nBody\n",
            "---\ndescription: “Use when: it rains”\n---\nBody",
            "---\nname: a: b\ndescription: |\n\tUse when:\n\tit rains\n---\nBody",
        ] {
            let document = Document::parse(text).unwrap();
            assert_eq!((&*document.description, &*document.body), ("Use when: it rains", "Body"), "{text:?}");
        }
        assert_eq!(Document::parse("# Title\n---\nmore").unwrap().description, "Title");
        assert!(Document::parse("---\nname: a\n").is_err());
    }

    #[test]
    fn aliases_that_multiply_are_not_written_out() {
        let level = |at: usize| format!("k{at}: &a{at} [{}]\n", format!("*a{}, ", at - 1).repeat(9));
        let levels: String = (1..=5).map(level).collect();
        let document = Document::parse(&format!("---\ndescription: Rain\nk0: &a0 x\n{levels}---\nBody")).unwrap();
        assert_eq!(document.description, "Rain");
        assert!(document.text("k5").is_some_and(|text| text.starts_with("&a5")));
    }

    #[test]
    fn a_list_of_tools_stays_a_limit_when_the_rest_is_not_yaml() {
        for tools in ["Read, Grep", "[Read, \"Grep\"]", "\n  - Read\n  - Grep", "\n- Read\n- Grep"] {
            for description in ["plain", "not: yaml"] {
                let document =
                    Document::parse(&format!("---\ndescription: {description}\ntools: {tools}\n---\n")).unwrap();
                assert_eq!(document.list("tools").unwrap(), ["Read", "Grep"], "{tools}");
            }
        }
    }
}
