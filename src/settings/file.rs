//! Reads one settings file into checked values.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use hwcode_core::Fault;
use hwcode_engine::Problem;
use serde_json::Value;
use toml_edit::{Document, Item, TableLike};

use super::fields::Field;
use super::problem::{self, MOST_SHOWN};

const MAX_BYTES: u64 = 256 * 1024;
const VERSION: i64 = 1;
pub const BOM: char = '\u{feff}';

pub struct Setting {
    pub field: &'static Field,
    pub value: Value,
    pub line: usize,
}

#[derive(Default)]
pub struct SettingsFile {
    /// As it was saved.
    pub text: String,
    pub settings: Vec<Setting>,
    pub profiles: Vec<(String, Vec<Setting>)>,
}

/// The bytes of a small file, or `None` if there is no such file.
pub fn read_small(path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    let failed = |error: io::Error| Fault::io("read", path, &error);
    match path.metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(failed(error)),
        Ok(found) if found.is_file() => {}
        // Opening a pipe would wait for ever.
        Ok(_) => return Err(Fault::usage(format!("{} is not a file", path.display())).hint("move it out of the way")),
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(failed)?;
    if bytes.len() as u64 > MAX_BYTES {
        let what = format!("{} is larger than {} KiB", path.display(), MAX_BYTES / 1024);
        return Err(Fault::usage(what).hint("remove what does not belong in it"));
    }
    Ok(Some(bytes))
}

/// Empty if there is no such file.
pub fn read_text(path: &Path) -> Result<String, Fault> {
    String::from_utf8(read_small(path)?.unwrap_or_default()).map_err(|error| {
        Fault::usage(format!("{} is not UTF-8 text", path.display())).cause(error).hint("save it as UTF-8")
    })
}

/// Checks the syntax and the version, and no more.
pub fn parse(path: &Path, saved: &str) -> Result<Document<String>, Fault> {
    let text = saved.trim_start_matches(BOM).replace("\r\n", "\n");
    let refuse = |span: Option<Range<usize>>, message: &str, help: String| {
        problem::fault(path, &text, vec![Problem { span: span.unwrap_or(0..0), message: message.to_owned(), help }])
    };
    let document = Document::parse(text.clone()).map_err(|error| {
        let at = error.span().and_then(|span| text.get(span)).unwrap_or_default();
        let hint = (at == "sandbox").then(|| "beside other sandbox keys, write `sandbox.mode = \"…\"`".to_owned());
        refuse(error.span(), "the settings are not valid TOML", error.message().to_owned()).maybe_hint(hint)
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
    let bytes = if path.is_file() { read_small(path)? } else { None };
    Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
}
