//! `write` and `edit`: two ways to say what a file should become.

use std::io;
use std::path::PathBuf;

use futures_util::future::BoxFuture;
use hwcode_guard::{Effect, is_secret_file};
use hwcode_model::ToolSpec;
use hwcode_sandbox::{Located, Place};
use hwcode_snapshot::{LineDiff, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::encoding;
use super::files::{self, BOM};
use super::matching::{self, Mismatch};
use crate::tool::blocking;
use crate::{Action, Fact, Output, Permit, Preview, Tool, Workspace, parse_arguments, tool_spec};

/// The most of a diff that is kept for display after the change is made.
const DIFF_BYTES: usize = 64 * 1024;

pub struct Write;
pub struct Edit;

#[derive(Deserialize)]
struct Target {
    #[serde(alias = "file_path")]
    path: PathBuf,
}

#[derive(Deserialize)]
struct Whole {
    content: String,
}

#[derive(Deserialize)]
struct Part {
    #[serde(alias = "old_string")]
    old: String,
    #[serde(alias = "new_string")]
    new: String,
    #[serde(alias = "replace_all")]
    all: Option<bool>,
}

enum NewText {
    Whole(Whole),
    Part(Part),
}

struct Change {
    file: Located,
    text: NewText,
}

impl Tool for Write {
    fn spec(&self) -> ToolSpec {
        let properties = json!({ "path": { "type": "string" }, "content": { "type": "string" } });
        tool_spec("write", "Create or replace a file, and its folders.", &["path", "content"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let file = target(&arguments, workspace)?;
        Ok(Box::new(Change { file, text: NewText::Whole(parse_arguments(arguments)?) }))
    }
}

impl Tool for Edit {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "path": { "type": "string" },
            "old": { "type": "string", "description": "Exact text that occurs once" },
            "new": { "type": "string" },
            "all": { "type": "boolean", "description": "Replace every occurrence" },
        });
        tool_spec("edit", "Replace text in a file.", &["path", "old", "new"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let file = target(&arguments, workspace)?;
        Ok(Box::new(Change { file, text: NewText::Part(parse_arguments(arguments)?) }))
    }
}

fn target(arguments: &Value, workspace: &Workspace) -> Result<Located, String> {
    let target = Target::deserialize(arguments).map_err(|error| format!("Wrong arguments: {error}."))?;
    Ok(workspace.locate(target.path))
}

impl Action for Change {
    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Write(self.file.real.clone())]
    }

    fn preview(&self, workspace: &Workspace) -> Result<Option<Preview>, String> {
        let (before, after) = self.plan(workspace).map_err(|reason| self.not_written(workspace, &reason))?;
        Ok(Some(Preview::Diff(self.diff(workspace, &before.unwrap_or_default(), &after))))
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        blocking(move || self.apply(&workspace).map_err(|reason| self.not_written(&workspace, &reason)))
    }
}

impl Change {
    fn apply(&self, workspace: &Workspace) -> Result<Output, String> {
        let path = &self.file.real;
        if matches!(self.file.place, Place::Sink) {
            return Ok(Output::text(format!("Wrote {}.", path.display())));
        }
        let (before, after) = self.plan(workspace)?;
        let replaced = workspace
            .sandbox
            .recorder(&self.file.place)
            .and_then(|mut recorder| files::replace(path, &after, &mut recorder));
        replaced.map_err(|error| format!("{error}."))?;
        let verb = match (&self.text, &before) {
            (NewText::Part(_), _) => "Edited",
            (_, Some(_)) => "Wrote",
            (_, None) => "Created",
        };
        let mut diff = self.diff(workspace, &before.unwrap_or_default(), &after);
        if diff.len() > DIFF_BYTES {
            diff.replace_range(diff.floor_char_boundary(DIFF_BYTES).., "\n[the rest of the diff is left out]\n");
        }
        let in_part = matches!(self.text, NewText::Part(_)) && workspace.seen.get(path).is_none_or(|seen| seen.in_part);
        Ok(Output::text(format!("{verb} {}.", workspace.show(path)))
            .with(Fact::Saw { path: path.clone(), digest: digest(&after), in_part })
            .with(Fact::Changed { path: path.clone(), diff }))
    }

    /// The file's bytes now, if it exists, and what they would become.
    fn plan(&self, workspace: &Workspace) -> Result<(Option<Vec<u8>>, Vec<u8>), String> {
        let before = match files::read_whole(&self.file.real, files::MAX_TEXT_BYTES) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound && matches!(self.text, NewText::Whole(_)) => None,
            Err(error) => return Err(format!("{error}.")),
        };
        if let (Some(bytes), Some(seen)) = (&before, workspace.seen.get(&self.file.real))
            && digest(bytes) != seen.digest
        {
            return Err("it has changed since you read it. Read it again first.".to_owned());
        }
        let bytes = before.as_deref().unwrap_or_default();
        if matches!(self.text, NewText::Whole(_)) && !bytes.is_empty() {
            self.check_nothing_is_lost(bytes, workspace)?;
        }
        let original = String::from_utf8_lossy(bytes);
        let real = |text: &str| workspace.redactor.restore(text, &original).map(|text| text.into_owned());
        let after = match &self.text {
            NewText::Whole(Whole { content }) => whole_in_style_of(bytes, real(content)?),
            NewText::Part(Part { old, .. }) if old.is_empty() => {
                return Err("`old` is empty. Use write to make a whole file.".to_owned());
            }
            NewText::Part(Part { old, new, .. }) if old == new => {
                return Err("`old` and `new` are the same.".to_owned());
            }
            NewText::Part(Part { old, new, all }) => {
                matching::replace(bytes, &real(old)?, &real(new)?, all.unwrap_or(false)).map_err(explain)?
            }
        };
        encoding::check_undamaged(bytes, &after)?;
        Ok((before, after))
    }

    /// A file is replaced only if the conversation holds all of it, or a snapshot does.
    fn check_nothing_is_lost(&self, bytes: &[u8], workspace: &Workspace) -> Result<(), String> {
        let next_step = match workspace.seen.get(&self.file.real) {
            Some(seen) if !seen.in_part => return Ok(()),
            Some(_) => {
                "You have seen only a part of it, so use edit. If the rest is to be lost, remove the file first."
            }
            None if self.may_be_out_of_date(bytes, workspace) => {
                return Err("it has changed since this session began, and you may know an older text. Read it first."
                    .to_owned());
            }
            None => "Read it first.",
        };
        let why = match &self.file.place {
            _ if files::looks_binary(bytes) => {
                return Err("it holds binary data. If that is to be lost, remove the file first.".to_owned());
            }
            _ if is_secret_file(&self.file.real) => "may hold the only copy of a secret",
            Place::Project(path) if !workspace.store.keeps(path) => "Git ignores it, so Git has no copy",
            Place::Outside => "lies outside the project",
            _ => return Ok(()),
        };
        Err(format!("it exists, and {why}. {next_step}"))
    }

    /// The model may have seen the file through a command, before someone else changed it.
    fn may_be_out_of_date(&self, bytes: &[u8], workspace: &Workspace) -> bool {
        let path = &self.file.real;
        let modified = || jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok();
        workspace.has_run_command
            && !matches!(self.file.place, Place::Temp)
            && modified().is_some_and(|modified| modified > workspace.link.started())
            && !workspace.journals.last_wrote(path, &digest(bytes))
    }

    fn diff(&self, workspace: &Workspace, before: &[u8], after: &[u8]) -> String {
        // Redacted first, since a diff's marks would split a secret of several lines.
        let [before, after] =
            [before, after].map(|bytes| workspace.redactor.redact(&files::plain_text(bytes)).into_owned());
        let name = workspace.show(&self.file.real).to_string();
        LineDiff::new(&before, &after).unified(&name, &name)
    }

    fn not_written(&self, workspace: &Workspace, reason: &str) -> String {
        format!("Not written: {}: {reason}", workspace.show(&self.file.real))
    }
}

/// `read` hides a file's BOM and CRLF, so a rewrite puts them back unless it brings its own.
fn whole_in_style_of(file: &[u8], content: String) -> Vec<u8> {
    let bom = if file.starts_with(BOM.as_bytes()) && !content.starts_with(BOM) { BOM } else { "" };
    let content = if content.contains('\r') { content } else { matching::in_style_of(file, &content) };
    [bom.as_bytes(), content.as_bytes()].concat()
}

fn explain(mismatch: Mismatch) -> String {
    match mismatch {
        Mismatch::Missing(nearest) => format!("`old` was not found. The nearest lines are:\n{nearest}"),
        Mismatch::Spacing { line, in_file, in_old } => format!(
            "`old` differs from the file only in indentation or spacing. Line {line} is {in_file:?}, and `old` has \
             {in_old:?}. Use the file's own tabs and spaces, in `new` too."
        ),
        Mismatch::Ambiguous(lines) => {
            let lines: Vec<_> = lines.iter().map(usize::to_string).collect();
            format!("`old` matches more than once (lines {}). Add lines around it, or set `all`.", lines.join(", "))
        }
    }
}
