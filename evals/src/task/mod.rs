//! A task: where to start, what to ask, and what must hold afterwards. It is a folder with a `task.toml`.

mod capture;
mod format;
mod patch;
mod session_tests;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

pub use capture::{Captured, Wishes, capture};
pub use format::{Expect, GateAnswer, Source, Spec};
use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, did_you_mean};
use hwcode_engine::{Registry, Workflow};
use hwcode_guard::{CREDENTIALS_CLASS, Ceiling, is_public_registry};
use serde::{Deserialize, Serialize};

use crate::sessions::Spent;
use crate::stored;

/// In a project.
pub const FOLDER: &str = "evals/tasks";
const FILE: &str = "task.toml";
const LARGEST: Most = Most(8 << 20, "take its files from a `source`");
const BASELINE: &str = "baseline.json";
pub(crate) const SOLUTION: &str = "solution.patch";

#[derive(Debug)]
pub struct Task {
    pub file: PathBuf,
    pub folder: PathBuf,
    pub text: String,
    pub spec: Spec,
}

/// What one session spent and changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Effort {
    #[serde(flatten)]
    pub spent: Spent,
    pub changed: Vec<String>,
    pub phases: indexmap::IndexMap<String, Spent>,
}

/// The session that a task was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    version: u64,
    pub session: String,
    pub check_passed: Option<bool>,
    #[serde(flatten)]
    pub effort: Effort,
}

impl From<crate::sessions::Stats> for Effort {
    fn from(stats: crate::sessions::Stats) -> Self {
        Self { spent: stats.spent, changed: stats.changed.into_iter().collect(), phases: stats.phases }
    }
}

/// The `task.toml` of each task in a folder, by name.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let children = fs::read_dir(folder).into_iter().flatten().flatten();
    // One that is misnamed counts, so that reading it says so.
    let meant = |file: PathBuf| typed::in_any_case(&file).or_else(|| typed::is_there(&file).is_err().then_some(file));
    let mut files: Vec<_> = children.filter_map(|child| meant(child.path().join(FILE))).collect();
    files.sort();
    files
}

/// The tasks with these names, or all. One that is not wanted need not be valid.
pub fn load(folder: &Path, wanted: &[String]) -> Result<Vec<Task>, Fault> {
    let (mut tasks, mut names) = (Vec::<Task>::new(), Vec::new());
    for file in files_in(folder) {
        let of_folder = file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let task = Task::read(&file);
        let name = task.as_ref().map_or(&of_folder, |task| &task.spec.name).clone();
        if wanted.is_empty() || wanted.contains(&name) {
            if let Some(twin) = tasks.iter().find(|other| other.spec.name == name) {
                return Err(Fault::usage(format!("two tasks are named `{name}`"))
                    .cause(format!("{} and {}", twin.file.display(), file.display()))
                    .hint("change the `name` of one"));
            }
            tasks.push(task?);
        }
        names.push(name);
    }
    if names.is_empty() {
        return Err(Fault::usage(format!("there is no task in {}", folder.display()))
            .hint("make one with `hwcode eval --from-session latest`, or name another folder with `--dir`"));
    }
    match wanted.iter().find(|name| !names.contains(name)) {
        Some(name) => Err(Fault::usage(format!("there is no task `{name}`")).hint(did_you_mean(name, names))),
        None => Ok(tasks),
    }
}

impl Task {
    pub fn read(file: &Path) -> Result<Self, Fault> {
        let text = typed::read(file, LARGEST)?;
        let spec = Spec::parse(file, &text)?;
        Ok(Self { file: file.into(), folder: file.parent().unwrap_or(file).into(), text, spec })
    }

    pub fn baseline(&self) -> Result<Option<Baseline>, Fault> {
        let path = self.folder.join(BASELINE);
        path.exists().then(|| stored::json(&path, "hwcode eval --from-session")).transpose()
    }

    pub fn has_solution(&self) -> bool {
        self.folder.join(SOLUTION).exists()
    }

    /// A file beside the task, which no link may lead away from.
    pub(crate) fn own_file(&self, name: &str) -> Result<PathBuf, Fault> {
        let real = |path: &Path| path.canonicalize().map_err(|error| Fault::io("read", path, &error));
        let path = real(&self.folder.join(name))?;
        match path.starts_with(real(&self.folder)?) && path.is_file() {
            true => Ok(path),
            false => Err(Fault::usage(format!("{name} is not a file in {}", self.folder.display()))),
        }
    }

    /// A file answers the gates in a person's place, so the workflow may do nothing that outlives the clone.
    pub fn admit(&self, workflow: &Workflow, registry: &Registry) -> Result<(), Fault> {
        let refusal = || Fault::usage(format!("task `{}` cannot run the workflow `{}`", self.spec.name, workflow.name));
        let gates: Vec<_> =
            workflow.phases.iter().filter(|(_, phase)| phase.gate.is_some()).map(|(name, _)| name).collect();
        if let Some(name) = self.spec.gates.keys().find(|name| !gates.contains(name)) {
            return Err(refusal().cause(format!("no phase `{name}` has a gate")).hint(did_you_mean(name, gates)));
        }
        let reaching = workflow.phases.iter().find_map(|(name, phase)| match &phase.allow.network {
            _ if registry.admits(phase.allow.tools.as_deref(), CREDENTIALS_CLASS) => {
                Some(format!("phase `{name}` uses credentials"))
            }
            Some(Ceiling::Hosts(hosts)) if hosts.iter().all(|host| is_public_registry(host)) => None,
            Some(Ceiling::Any | Ceiling::Hosts(_)) => Some(format!("phase `{name}` reaches the network")),
            _ => None,
        });
        match reaching.or_else(|| workflow.secrets().next().map(|name| format!("it takes the secret {name}"))) {
            None => Ok(()),
            Some(why) => Err(refusal()
                .cause(format!("{why}, and a task's answers hold only inside its throwaway clone"))
                .hint("test it with `hwcode workflow test`, which reaches no account")),
        }
    }
}
