//! Reads one settings file into checked values.

use std::ops::Range;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use hwcode_engine::Problem;
use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::fields::Field;
use super::problem::{self, MOST_SHOWN};

pub const LARGEST: Most = Most(256 << 10, "remove what does not belong in it");
const VERSION: i64 = 1;

pub struct Setting {
    pub field: &'static Field,
    pub value: Value,
    pub line: usize,
}

#[derive(Default)]
pub struct SettingsFile {
    pub text: String,
    pub settings: Vec<Setting>,
    pub profiles: Vec<(String, Vec<Setting>)>,
}

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String, Fault> {
    typed::optional(path, LARGEST).map(Option::unwrap_or_default)
}

/// Checks the syntax and the version, and no more.
pub fn parse(path: &Path, text: &str) -> Result<Document<String>, Fault> {
    let refuse = |span: Option<Range<usize>>, message: &str, help: String| {
        problem::fault(path, text, vec![Problem { span: span.unwrap_or(0..0), message: message.to_owned(), help }])
    };
    let document = Document::parse(text.to_owned()).map_err(|error| {
        let at = error.span().and_then(|span| text.get(span)).unwrap_or_default();
        let hint = (at == "sandbox").then(|| "beside other sandbox keys, write `sandbox.mode = \"…\"`".to_owned());
        let help =
            if at.starts_with(['“', '‘']) { "retype the curly quotes as straight ones" } else { error.message() };
        refuse(error.span(), "the settings are not valid TOML", help.to_owned()).maybe_hint(hint)
    })?;
    match document.get("version").filter(|version| version.as_integer() != Some(VERSION)) {
        Some(version) => {
            let help = format!("this hwcode reads version {VERSION}; update hwcode to read this file");
            Err(refuse(version.span(), "the settings are of an unknown version", help))
        }
        None => Ok(document),
    }
}

pub fn read(path: &Path) -> Result<SettingsFile, Fault> {
    let text = read_text(path)?;
    let document = parse(path, &text)?;
    let mut checker = Checker { text: document.raw(), problems: Vec::new() };
    let mut file = SettingsFile { text, ..SettingsFile::default() };
    for (name, span, item) in entries(document.as_table()) {
        match name {
            "version" => {}
            "profiles" => file.profiles = checker.profiles(span, item),
            _ => checker.entry(name, span, item, &mut file.settings),
        }
    }
    if checker.problems.is_empty() { Ok(file) } else { Err(problem::fault(path, checker.text, checker.problems)) }
}

/// Each name with its place in the file.
fn entries(table: &dyn TableLike) -> impl Iterator<Item = (&str, Range<usize>, &Item)> {
    table.iter().map(|(name, item)| (name, table.key(name).and_then(|key| key.span()).unwrap_or(0..0), item))
}

struct Checker<'a> {
    text: &'a str,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn profiles(&mut self, span: Range<usize>, item: &Item) -> Vec<(String, Vec<Setting>)> {
        let mut profiles = Vec::new();
        for (name, span, item) in self.profile_table(span, item).into_iter().flat_map(entries) {
            let mut settings = Vec::new();
            for (key, span, item) in self.profile_table(span, item).into_iter().flat_map(entries) {
                self.entry(key, span, item, &mut settings);
            }
            profiles.push((name.to_owned(), settings));
        }
        profiles
    }

    fn profile_table<'i>(&mut self, span: Range<usize>, item: &'i Item) -> Option<&'i dyn TableLike> {
        if !item.is_table_like() {
            self.report(span, "a profile must be a table".to_owned(), "write it as [profiles.NAME]".to_owned());
        }
        item.as_table_like()
    }

    fn entry(&mut self, key: &str, span: Range<usize>, item: &Item, settings: &mut Vec<Setting>) {
        if self.problems.len() >= MOST_SHOWN {
            return;
        }
        if let Some(table) = item.as_table_like().filter(|_| Field::is_table(key)) {
            return entries(table)
                .for_each(|(name, span, item)| self.entry(&format!("{key}.{name}"), span, item, settings));
        }
        let Some(field) = Field::named(key) else {
            return self.report(span, unknown(key), Field::suggestion(key));
        };
        match item.as_value().map_or_else(|| Err(field.kind.expected("")), |value| field.kind.check(value)) {
            Ok(value) => {
                let line = 1 + self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
                settings.push(Setting { field, value, line });
            }
            Err(help) => self.report(item.span().unwrap_or(span), format!("`{key}` has a wrong value"), help),
        }
    }

    fn report(&mut self, span: Range<usize>, message: String, help: String) {
        self.problems.push(Problem { span, message, help });
    }
}

pub fn unknown(key: &str) -> String {
    let shown: String = key.chars().take(80).collect();
    if Field::is_table(key) {
        format!("`{key}` is a table of settings")
    } else {
        format!("there is no setting `{shown}`")
    }
}

/// A setting as it was typed on the command line: its field, its checked value, and the same as TOML.
pub fn typed(key: &str, text: &str) -> Result<(&'static Field, Value, toml_edit::Value), Fault> {
    let key = key.trim();
    let field = Field::named(key).ok_or_else(|| Fault::usage(unknown(key)).hint(Field::suggestion(key)))?;
    let toml = field.kind.typed(text);
    let value =
        field.kind.check(&toml).map_err(|help| Fault::usage(format!("`{key}` has a wrong value")).hint(help))?;
    Ok((field, value, toml))
}

/// For another program's file. Empty unless it is a plain file: a folder `.env` is usually a Python environment.
pub fn read_lossy(path: &Path) -> Result<String, Fault> {
    let bytes = if path.is_file() { typed::bytes(path, LARGEST)? } else { Vec::new() };
    Ok(hwcode_core::plain_text(&bytes))
}
