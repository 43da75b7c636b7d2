//! `grep` and `glob`: a parallel walk that honours ignore files and gives the same bounded answer every time.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use futures_util::future::BoxFuture;
use globset::{GlobBuilder, GlobMatcher};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use hwcode_guard::{Effect, is_secret_file};
use hwcode_model::ToolSpec;
use hwcode_sandbox::{Place, Restraints};
use ignore::{WalkBuilder, WalkState};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::files::Opener;
use crate::tool::blocking;
use crate::{Action, Output, Permit, Tool, Workspace, parse_arguments, tool_spec};

const MAX_LINES: usize = 200;
const LINE_BYTES: usize = 300;

pub struct Grep;
pub struct Glob;

#[derive(Deserialize)]
struct Arguments {
    pattern: String,
    path: Option<PathBuf>,
    glob: Option<String>,
    ignore_case: Option<bool>,
}

struct Search {
    start: PathBuf,
    names: Option<GlobMatcher>,
    /// Without it, a file's name is the result.
    content: Option<RegexMatcher>,
}

impl Tool for Grep {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "pattern": { "type": "string", "description": "Regular expression" },
            "path": { "type": "string", "description": "File or folder" },
            "glob": { "type": "string", "description": "Only such files, e.g. *.rs" },
            "ignore_case": { "type": "boolean" },
        });
        tool_spec("grep", "Search file contents, skipping ignored files.", &["pattern"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let Arguments { pattern, path, glob, ignore_case } = parse_arguments(arguments)?;
        let mut regex = RegexMatcherBuilder::new();
        regex.case_insensitive(ignore_case.unwrap_or(false)).multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        let content = regex.build(&pattern).map_err(|error| format!("The pattern is not valid: {error}"))?;
        let names = glob.filter(|glob| !glob.is_empty()).map(|glob| name_matcher(&glob)).transpose()?;
        Ok(Box::new(Search { start: workspace.locate(folder_or_here(path)).real, names, content: Some(content) }))
    }
}

impl Tool for Glob {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "pattern": { "type": "string", "description": "e.g. src/**/*.ts; without a slash, at any depth" },
            "path": { "type": "string", "description": "Folder" },
        });
        tool_spec("glob", "Find files by name, skipping ignored files.", &["pattern"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let Arguments { pattern, path, .. } = parse_arguments(arguments)?;
        // The literal folders at the front are where the walk starts, and what the door must judge.
        let literal = &pattern[..pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len())];
        let (folders, rest) = pattern.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
        let names = match (folders, rest) {
            (_, "") => name_matcher("**")?,
            ("", _) => name_matcher(rest)?,
            _ => name_matcher(&format!("./{rest}"))?,
        };
        let start = if folders.starts_with('~') { folders.into() } else { folder_or_here(path).join(folders) };
        Ok(Box::new(Search { start: workspace.locate(start).real, names: Some(names), content: None }))
    }
}

fn folder_or_here(path: Option<PathBuf>) -> PathBuf {
    path.filter(|path| path != Path::new("")).unwrap_or_else(|| ".".into())
}

fn name_matcher(pattern: &str) -> Result<GlobMatcher, String> {
    let pattern = if pattern.contains('/') { pattern.trim_start_matches("./") } else { &format!("**/{pattern}") };
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob.map_err(|error| format!("The glob is not valid: {error}"))?.compile_matcher())
}

impl Action for Search {
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Read(self.start.clone())]
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        blocking(move || {
            if !self.start.exists() {
                return Err(format!("No matches: {} does not exist.", workspace.show(&self.start)));
            }
            let found = self.walk(&workspace, &permit.policy.restraints, &permit.terminal.cancel);
            if permit.terminal.cancel.is_cancelled() {
                return Err("The search was interrupted.".to_owned());
            }
            Ok(Output::text(found.report()))
        })
    }
}

impl Search {
    fn walk(&self, workspace: &Workspace, restraints: &Restraints, cancel: &CancellationToken) -> Found {
        let found = Mutex::new(Found::default());
        let results = || found.lock().unwrap_or_else(PoisonError::into_inner);
        let mut walk = WalkBuilder::new(&self.start);
        walk.hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
        walk.build_parallel().run(|| {
            let mut searcher = SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).build();
            let (content, results, mut opener) = (self.content.clone(), &results, Opener::default());
            Box::new(move |entry| {
                let Ok(entry) = entry else { return WalkState::Continue };
                let path = entry.path();
                // The door has judged where the search starts, but not what lies below that.
                let is_guarded = restraints.is_tainted() || !path.starts_with(&workspace.root);
                let is_secret = || is_guarded && path != self.start && is_secret_file(path);
                let is_kept_back = || content.is_some() && (restraints.hides(path) || is_secret());
                let is_hidden = || is_kept_back() || matches!(workspace.locate(path).place, Place::Hidden(_));
                match entry.file_type() {
                    Some(kind) if kind.is_dir() && cancel.is_cancelled() => return WalkState::Quit,
                    // Once the answer is full, what sorts after it need not be opened.
                    _ if !results().has_room_for(path) => return WalkState::Skip,
                    // Only a dot-folder is worth asking about; a match in any other is judged below.
                    Some(kind) if kind.is_dir() && is_dotted(path) && is_hidden() => return WalkState::Skip,
                    Some(kind) if !kind.is_dir() && self.wants(path) => {
                        let lines = match &content {
                            // As for ripgrep, a file that cannot be read has no matches.
                            Some(regex) if kind.is_file() => opener
                                .open(path)
                                .map(|file| matching_lines(&mut searcher, regex, &file, path, workspace))
                                .unwrap_or_default(),
                            Some(_) => Vec::new(),
                            None => vec![workspace.show(path).to_string()],
                        };
                        if !lines.is_empty() && !is_hidden() {
                            results().add(path, lines);
                        }
                    }
                    _ => {}
                }
                WalkState::Continue
            })
        });
        found.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn wants(&self, path: &Path) -> bool {
        let from_start = path.strip_prefix(&self.start).unwrap_or(path);
        path == self.start || self.names.as_ref().is_none_or(|names| names.is_match(from_start))
    }
}

fn is_dotted(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn matching_lines(
    searcher: &mut Searcher,
    regex: &RegexMatcher,
    file: &File,
    path: &Path,
    workspace: &Workspace,
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut collect = |number: u64, line: &str| {
        // The match must survive redaction, or patterns could guess a secret letter by letter.
        let redacted = workspace.redactor.redact(line);
        if let Ok(Some(found)) = regex.find(redacted.as_bytes()) {
            let from = redacted.floor_char_boundary(found.start().saturating_sub(LINE_BYTES / 2));
            let from = if redacted.len() > LINE_BYTES { from } else { 0 };
            let part = &redacted[from..redacted.floor_char_boundary(from + LINE_BYTES)];
            lines.push(format!("{}:{number}:{}", workspace.show(path), part.trim_end()));
        }
        Ok(lines.len() <= MAX_LINES)
    };
    let _ = searcher.search_file(regex, file, sinks::Lossy(&mut collect));
    lines
}

/// The first lines in path order, whichever thread finds them first.
#[derive(Default)]
struct Found {
    files: BTreeMap<PathBuf, Vec<String>>,
    lines: usize,
}

impl Found {
    fn has_room_for(&self, path: &Path) -> bool {
        self.lines <= MAX_LINES || self.files.last_key_value().is_some_and(|(last, _)| path < last)
    }

    fn add(&mut self, path: &Path, lines: Vec<String>) {
        self.lines += lines.len();
        self.files.insert(path.to_owned(), lines);
        while let Some(last) = self.files.last_entry()
            && self.lines - last.get().len() > MAX_LINES
        {
            self.lines -= last.remove().len();
        }
    }

    fn report(self) -> String {
        let mut text = self.files.into_values().flatten().take(MAX_LINES).collect::<Vec<_>>().join("\n");
        match self.lines {
            0 => text.push_str("No matches."),
            1..=MAX_LINES => {}
            _ => _ = write!(text, "\n[only the first {MAX_LINES}; narrow the pattern or the path]"),
        }
        text
    }
}
