//! What a named check has to work with, and what it can leave behind.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, Journals, Link, Ran, Terminal};
use hwcode_sandbox::{Globs, Policy, Request, Scope};
use hwcode_snapshot::{Store, TreeId};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::machine::{Found, Remark};
use crate::{Run, Values, Verdict};

const LARGEST_DOCUMENT: Most = Most(1_000_000, "shorten it");

/// Where one check runs.
pub struct Site {
    pub cwd: PathBuf,
    /// Without any output of the model that no gate has shown.
    pub values: Values,
    pub link: Link,
    /// The run so far.
    pub run: Run,
    /// The Git commit that the project stood at when the run began.
    pub start_commit: Option<String>,
    /// What the run's commands and tools have changed, ignored files included.
    pub journals: Journals,
    pub store: Arc<Store>,
    /// The project as the phase's checks found it.
    pub tree: TreeId,
    pub policy: Policy,
    pub terminal: Terminal,
    pub timeout: Duration,
    /// The files that only the engine writes.
    pub reports: Globs,
    /// Paths that the check's commands were stopped from writing.
    pub(crate) refused: Vec<PathBuf>,
    pub(crate) found: Found,
}

impl Site {
    pub fn root(&self) -> &Path {
        &self.policy.root
    }

    /// Runs a shell command in the phase's sandbox, with the check's time limit.
    pub async fn run(&mut self, script: &str) -> Result<Ran, Fault> {
        let (script, cwd, env) = (script.to_owned(), self.cwd.clone(), self.values.environment());
        let ran = self.terminal.run(&self.policy, Request { script, cwd, env, timeout: self.timeout }).await?;
        self.refused.extend(ran.outcome.refused.iter().map(|refusal| refusal.path.clone()));
        Ok(ran)
    }

    /// If the check passes, templates read this as `phases.PHASE.KEY`. The key must be among its `gives`.
    pub fn give(&mut self, key: &str, value: impl Serialize) {
        self.found.values.insert(key.to_owned(), json!(value));
    }

    /// If the check passes, this goes into the log for later checks. It is void once the phase is entered again.
    pub fn keep(&mut self, key: &str, value: &impl Serialize) {
        self.found.kept.insert(key.to_owned(), Arc::new(json!(value)));
    }

    /// What a check kept last under this key.
    pub fn kept<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.run.state().kept(key)?).ok()
    }

    /// If the check passes, the person sees this line go by.
    pub fn say(&mut self, line: impl Into<String>) {
        self.found.said.push(line.into());
    }

    /// For a check with nothing to judge. The run goes on, and the person sees `why` in place of a tick.
    pub fn skip(&mut self, why: &str) -> Verdict {
        self.found.is_skipped = true;
        self.say(why);
        Verdict::pass(why)
    }

    /// If the check passes, the next gate shows this.
    pub fn remark(&mut self, text: impl Into<String>) {
        self.found.remarks.push(Remark { text: text.into(), is_warning: false });
    }

    /// The same for what the person should look into before approving.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.found.remarks.push(Remark { text: text.into(), is_warning: true });
    }

    /// A document of the project, or a sentence for the model on why not.
    pub fn read(&self, path: &str) -> Result<String, String> {
        read_document(self.root(), path)
    }

    /// Writes one of the workflow's `reports`.
    pub fn write(&mut self, path: &str, text: &str) -> Result<(), Fault> {
        if !self.reports.matches(Path::new(path)) {
            let fault = Fault::usage(format!("a check of `{}` writes {path}", self.run.state().workflow.name));
            return Err(fault.hint("list that file under the workflow's `reports`, and start again"));
        }
        write_report(self.root(), path, &self.link.redactor.redact(text))
    }
}

/// A named check's arguments as a type.
pub fn read_arguments<T: DeserializeOwned>(arguments: &Value) -> Result<T, Fault> {
    let arguments = if arguments.is_null() { &json!({}) } else { arguments };
    T::deserialize(arguments).map_err(|error| Fault::usage("a check cannot use its arguments").cause(error))
}

pub fn read_document(root: &Path, path: &str) -> Result<String, String> {
    read_text(root, path, LARGEST_DOCUMENT)
}

/// The engine reads outside the sandbox, so no link may lead it out of the project.
pub fn read_text(root: &Path, path: &str, most: Most) -> Result<String, String> {
    let missing = |_| match typed::is_there(&root.join(path)) {
        Err(fault) => format!("{}: {}.", fault.what, fault.why()),
        Ok(_) => format!("{path} does not exist. Write it."),
    };
    let real = root.join(path).canonicalize().map_err(missing)?;
    if !real.is_file() || !root.canonicalize().is_ok_and(|root| real.starts_with(root)) {
        return Err(format!("{path} is not a file inside the project. Replace it with one."));
    }
    let unread = |fault: Fault| format!("{path} cannot be read: {}.", fault.why());
    let bytes = typed::bytes(&real, most).map_err(unread)?;
    // Neither a gate nor a diff can show UTF-16, and nobody should approve what they have not seen.
    if bytes.contains(&0) {
        return Err(format!("{path} is not UTF-8 text. Save it as UTF-8."));
    }
    typed::decode(&path, &bytes).map_err(unread)
}

/// In one step, and through no link: the engine writes outside the sandbox.
pub fn write_report(root: &Path, path: &str, text: &str) -> Result<(), Fault> {
    let allowed = Scope { git: false, ..Scope::everything() }.check_write(Path::new(path));
    allowed.map_err(|refusal| Fault::usage("the workflow's report cannot be written").cause(refusal))?;
    let write = || {
        let mut folder = root.to_owned();
        for name in Path::new(path).parent().into_iter().flatten() {
            folder.push(name);
            if fs::create_dir(&folder).is_err() && !fs::symlink_metadata(&folder)?.is_dir() {
                return Err(io::Error::other(format!("{} is not a folder", folder.display())));
            }
        }
        hwcode_disk::Draft::of(&root.join(path), 0o666)?.with(text.as_bytes())?.publish()
    };
    write().map_err(|error| Fault::io("write", &root.join(path), &error))
}
