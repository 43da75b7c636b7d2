//! A recording that needs nothing of the machine that made it.

use std::path::{Path, PathBuf};

use hwcode_core::{Entry, Fault, Kinds, Log, Record, folder_name};
use hwcode_engine::definition::Origin;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::request::{self, Request};
use super::{Project, Today};
use crate::export::{by_value, remove_secrets};
use crate::stored::{self, VERSION};

/// What stands for the session's root, and for the user's home.
pub(super) const ROOT: &str = "/project";
const HOME: &str = "/home/user";

#[derive(Serialize, Deserialize)]
pub struct Cassette {
    version: u64,
    pub(super) session: String,
    /// These two tell whether a replay is in the project of the recording.
    project: String,
    commit: Option<String>,
    /// The session's root, from the project's.
    pub(super) folder: PathBuf,
    /// Where a run's workflow came from.
    pub(super) workflow: Option<Origin>,
    /// What `--tools` named.
    pub(super) only_tools: Option<Vec<String>>,
    /// Tools that depend on what was installed or set up, and so are taken as they were.
    pub(super) installed_tools: Vec<String>,
    pub(super) requests: Vec<Request>,
    entries: Vec<Value>,
}

impl Cassette {
    /// `today.project` is the session's own.
    pub fn of_session(log: &Path, today: &Today, project: &Project) -> Result<Self, Fault> {
        let (header, logged) = Log::read(log)?;
        let is_read = |entry: &&Entry| {
            entry.kind.split('.').next().is_some_and(|it| it == "run" || Record::FAMILIES.contains(&it))
        };
        let (mut entries, mut installed_tools) = (Vec::new(), Vec::new());
        let own = today.own_tool_names();
        for entry in logged.iter().filter(is_read) {
            if let Some(Record::Context { tools, .. } | Record::Tools { tools }) = entry.decode_any()? {
                installed_tools.extend(tools.into_iter().map(|tool| tool.name).filter(|name| !own.contains(name)));
            }
            let mut value: Value = serde_json::from_str(entry.line()).unwrap_or_default();
            if entry.kind == "session.started" {
                value["data"]["launch"] = Value::Null;
            }
            crate::each_text(&mut value["data"], &mut |text| {
                // The log keeps what the model wrote, and a run's request, as they were.
                by_value(text, &|text| remove_secrets(text, &project.redactor));
                make_portable(text, &header.root, &project.home);
            });
            entries.push(value);
        }
        installed_tools.sort();
        installed_tools.dedup();
        let listed = project.library().list().into_iter().find(|listed| Some(&listed.name) == header.workflow.as_ref());
        let mut cassette = Self {
            version: VERSION,
            project: folder_name(&project.path),
            folder: header.root.strip_prefix(&project.path).unwrap_or(Path::new("")).into(),
            workflow: listed.map(|listed| listed.origin),
            only_tools: Option::deserialize(&header.launch["tools"]).unwrap_or_default(),
            session: header.id,
            commit: header.commit,
            installed_tools,
            requests: Vec::new(),
            entries,
        };
        cassette.requests = request::all_of(&cassette.entries()?)?;
        cassette.check()
    }

    pub fn read(path: &Path) -> Result<Self, Fault> {
        stored::json::<Self>(path, "hwcode replay --save FILE")?.check()
    }

    pub fn text(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// Whether it was recorded in this project, or in a clone of it.
    pub fn is_of(&self, project: &Path) -> bool {
        let has_commit =
            |commit: &str| git2::Repository::open(project).is_ok_and(|it| it.revparse_single(commit).is_ok());
        self.project == folder_name(project) || self.commit.as_deref().is_some_and(has_commit)
    }

    pub(super) fn entries(&self) -> Result<Vec<Entry>, Fault> {
        let entries = self.entries.iter().map(|entry| Entry::parse(entry.to_string()));
        entries
            .collect::<Result<_, _>>()
            .map_err(|error| Fault::usage("the cassette is damaged").cause(error).hint("record it again"))
    }

    fn check(self) -> Result<Self, Fault> {
        match self.requests.is_empty() {
            true => Err(Fault::new(format!("session {} holds no request to replay", self.session))
                .hint("`hwcode sessions list` shows the others")),
            false => Ok(self),
        }
    }
}

pub(super) fn make_portable(text: &mut String, root: &Path, home: &Path) {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    for (real, stand_in) in [(root, ROOT), (home, HOME)] {
        let real = real.to_string_lossy();
        if real.len() < 2 || !text.contains(&*real) {
            continue;
        }
        let (mut portable, mut from) = (String::new(), 0);
        for (at, _) in text.match_indices(&*real) {
            if !text[..at].ends_with(is_in_name) && !text[at + real.len()..].starts_with(is_in_name) {
                portable.extend([&text[from..at], stand_in]);
                from = at + real.len();
            }
        }
        *text = portable + &text[from..];
    }
}
