//! `task.toml`

use std::path::{Component, Path};

use hwcode_core::Fault;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::stored;

const WEEK: u64 = 7 * 24 * 60 * 60;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(default, rename = "version")]
    _version: Option<u64>,
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub prompt: String,
    pub source: Option<Source>,
    #[serde(default)]
    pub setup: Vec<String>,
    #[serde(default)]
    pub files: IndexMap<String, String>,
    /// Written after the work and before the checks, so that the agent can neither see nor change them.
    #[serde(default)]
    pub tests: IndexMap<String, String>,
    /// Without a source: whether the files are committed to a new repository.
    pub git: Option<bool>,
    #[serde(default = "seconds::<600>")]
    pub timeout_secs: u64,
    #[serde(default)]
    pub overrides: Vec<String>,
    /// The prompt is a stranger's.
    #[serde(default)]
    pub untrusted: bool,
    /// The folder in which the agent starts.
    #[serde(default)]
    pub cwd: String,
    pub workflow: Option<String>,
    #[serde(default, deserialize_with = "as_typed")]
    pub inputs: Vec<(String, String)>,
    /// By phase, in turn.
    #[serde(default, deserialize_with = "answers")]
    pub gates: IndexMap<String, Vec<GateAnswer>>,
    #[serde(default)]
    pub expect: Vec<Expect>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// A path from the task's folder, or an address.
    pub git: String,
    pub commit: Option<String>,
    /// A file in the task's folder, with changes on top of the commit.
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Expect {
    CommandSucceeds {
        argv: Vec<String>,
        #[serde(default)]
        cwd: String,
        #[serde(default = "seconds::<WEEK>")]
        timeout_secs: u64,
    },
    FileContains {
        path: String,
        text: String,
    },
    FileLacks {
        path: String,
        text: String,
    },
    FileExists {
        path: String,
    },
    SaidSomething {
        #[serde(default)]
        text: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateAnswer {
    Approve,
    Revise(String),
}

fn seconds<const DEFAULT: u64>() -> u64 {
    DEFAULT
}

fn as_typed<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<(String, String)>, D::Error> {
    let typed =
        |(name, value): (String, Value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    Ok(IndexMap::<String, Value>::deserialize(from)?.into_iter().map(typed).collect())
}

fn answers<'de, D: Deserializer<'de>>(from: D) -> Result<IndexMap<String, Vec<GateAnswer>>, D::Error> {
    let read =
        |(phase, given): (String, Value)| match Vec::deserialize(if given.is_array() { given } else { [given].into() })
        {
            Ok(answers) => Ok((phase, answers)),
            Err(_) => Err(serde::de::Error::custom(format!(
                "answer `{phase}` with \"approve\", {{ revise = \"COMMENT\" }} or a list of these"
            ))),
        };
    IndexMap::<String, Value>::deserialize(from)?.into_iter().map(read).collect()
}

impl Spec {
    pub(super) fn parse(file: &Path, text: &str) -> Result<Self, Fault> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Fault::usage(format!("{} is not a valid task", file.display()))
                .cause(cause.to_string().trim_end())
                .hint("`hwcode eval --help` shows a task to start from")
        };
        let mut document: DocumentMut = text.parse().map_err(|error| invalid(&error))?;
        if let Some(version) = document.get("version").and_then(Item::as_integer) {
            stored::check_version(file, version.unsigned_abs())?;
        }
        // From the text where possible, since only then does an error show its line.
        let read = if lift_settings(&mut document) {
            toml_edit::de::from_document(document)
        } else {
            toml_edit::de::from_str(text)
        };
        let spec: Self = read.map_err(|error| invalid(&error))?;
        spec.check().map_err(|why| invalid(&why)).map(|()| spec)
    }

    fn check(&self) -> Result<(), String> {
        let ensure = |holds: bool, why: &str| if holds { Ok(()) } else { Err(why.to_owned()) };
        let in_time =
            |seconds: u64| ensure((1..=WEEK).contains(&seconds), "`timeout_secs` must be between 1 and 604800");
        check_name(&self.name)?;
        in_time(self.timeout_secs)?;
        ensure(self.workflow.is_some() || !self.prompt.trim().is_empty(), "its `prompt` is empty")?;
        ensure(!self.expect.is_empty(), "it has no [[expect]], so it could never fail")?;
        ensure(
            self.workflow.is_some() || self.gates.len() + self.inputs.len() == 0,
            "`gates` and `inputs` need a `workflow`",
        )?;
        ensure(
            self.workflow.as_deref().is_none_or(hwcode_engine::definition::is_name),
            "`workflow` must be a name, not a path",
        )?;
        ensure(!self.setup.iter().any(|command| command.contains('\0')), "a command cannot hold a NUL")?;
        let commit = self.source.as_ref().and_then(|source| source.commit.as_deref());
        ensure(
            commit.is_none_or(|commit| !commit.is_empty() && !commit.starts_with('-')),
            "`source.commit` names no commit",
        )?;
        let patch = self.source.iter().filter_map(|source| source.patch.as_ref());
        self.files
            .keys()
            .chain(self.tests.keys())
            .chain(patch)
            .chain([&self.cwd])
            .try_for_each(|path| check_path(path))?;
        let is_gits = |path: &String| Path::new(path).iter().any(|part| part.eq_ignore_ascii_case(".git"));
        ensure(!self.files.keys().any(is_gits), "`files` cannot write into .git")?;
        ensure(!self.tests.keys().any(is_gits), "`tests` cannot write into .git")?;
        self.expect.iter().try_for_each(|expect| match expect {
            Expect::CommandSucceeds { argv, cwd, timeout_secs } => {
                ensure(!argv.is_empty() && !argv.iter().any(|word| word.contains('\0')), "`argv` names no command")?;
                in_time(*timeout_secs).and(check_path(cwd))
            }
            Expect::FileContains { path, text } | Expect::FileLacks { path, text } => {
                ensure(!text.is_empty(), "a check's `text` is empty").and(check_path(path))
            }
            Expect::FileExists { path } => ensure(!path.is_empty(), "a check's `path` is empty").and(check_path(path)),
            Expect::SaidSomething { .. } => Ok(()),
        })
    }
}

/// To TOML, a setting that is written below `[files]` is one more file. Its type shows that it is not.
fn lift_settings(document: &mut DocumentMut) -> bool {
    let Some(files) = document.get_mut("files").and_then(Item::as_table_like_mut) else { return false };
    let mut lifted = Vec::new();
    for key in ["git", "timeout_secs", "overrides", "setup", "source"] {
        if files.get(key).is_some_and(|item| !item.is_str()) {
            lifted.extend(files.remove(key).map(|item| (key, item)));
        }
    }
    let has_any = !lifted.is_empty();
    document.extend(lifted);
    has_any
}

pub(super) fn check_name(name: &str) -> Result<(), String> {
    let is_plain = !matches!(name.trim(), "" | ".") && !name.contains("..") && name.len() <= 200;
    match is_plain && !name.contains(|c: char| c.is_control() || "/\\".contains(c)) {
        true => Ok(()),
        false => Err(format!("the name `{name}` must be that of one folder, with no / or ..")),
    }
}

fn check_path(path: &str) -> Result<(), String> {
    match Path::new(path).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        true => Ok(()),
        false => Err(format!("the path `{path}` leaves its folder; write it with no .. and no leading /")),
    }
}
