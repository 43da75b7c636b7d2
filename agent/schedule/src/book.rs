//! The user's tasks. In `schedules/`, `ID.json` is the task, `ID.sh` what the scheduler starts, `ID.log` what its
//! last run printed, and `ID.end` how that ended.
//!
//! `ID.sh` comes first and goes last, and `ID.json` is there only while the scheduler has the task. So a task that is
//! listed runs, and a script alone marks what a kill cut short.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_disk::VersionedFile;
use serde::{Deserialize, Serialize};

use crate::system::{Scheduler, System, quoted};
use crate::{Rights, Times};

const VERSION: u64 = 1;
/// All that a task keeps of the environment. None is a secret.
const KEPT_VARIABLES: [&str; 4] = ["PATH", "HOME", "LANG", "TZ"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub when: String,
    pub prompt: String,
    pub workflow: Option<String>,
    pub inputs: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// The client's own options, such as the model.
    pub launch: serde_json::Value,
    pub rights: Rights,
    pub scheduler: Scheduler,
}

/// How a run ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ending {
    pub exit_code: u8,
    pub error: Option<String>,
}

#[derive(Clone, Default)]
pub struct Book {
    pub state_folder: PathBuf,
    /// hwcode itself.
    pub program: PathBuf,
    pub env: Vec<(OsString, OsString)>,
}

impl Book {
    fn folder(&self) -> PathBuf {
        self.state_folder.join("schedules")
    }

    pub fn file(&self, id: &str, ending: &str) -> PathBuf {
        self.folder().join(format!("{id}.{ending}"))
    }

    pub fn ids(&self) -> Vec<String> {
        self.ids_with(".json")
    }

    fn ids_with(&self, ending: &str) -> Vec<String> {
        let files = fs::read_dir(self.folder()).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids: Vec<_> = files.filter_map(|file| Some(file.to_str()?.strip_suffix(ending)?.to_owned())).collect();
        ids.sort();
        ids
    }

    pub fn get(&self, id: &str) -> Result<Task, Fault> {
        let (file, is_listed) = (self.file(id, "json"), self.ids().iter().any(|known| known == id));
        let task = if is_listed { VersionedFile::at(file.clone(), VERSION).read() } else { Ok(None) };
        let unknown =
            || Fault::usage(format!("there is no scheduled task `{id}`")).hint("`hwcode schedule list` shows them");
        task.map_err(|error| Fault::io("read", &file, &error))?.ok_or_else(unknown)
    }

    /// Gives the task its id and its scheduler. After an error nothing of it is left.
    pub fn add(&self, task: Task) -> Result<Task, Fault> {
        let (times, _lock) = (Times::parse(&task.when)?, self.lock()?);
        let (system, id) = (System { env: &self.env }, format!("{:08x}", fastrand::u32(..)));
        let task = Task { id, scheduler: system.choose()?, ..task };
        let (record, script) = (self.file(&task.id, "json"), self.file(&task.id, "sh"));
        let text = self.script(&task.id)?;
        let unwritten = |error| Fault::io("write", &record, &error);
        hwcode_disk::save_private(&script, text.as_bytes()).map_err(unwritten)?;
        system.add(task.scheduler, &task.id, &times, &script).inspect_err(|_| self.forget(&task.id))?;
        let written = VersionedFile::at(record.clone(), VERSION).write(&task);
        written.inspect_err(|_| self.withdraw_unlisted()).map_err(unwritten).map(|()| task)
    }

    pub fn remove(&self, id: &str) -> Result<(), Fault> {
        let (_lock, task) = (self.lock()?, self.get(id)?);
        let (record, aside) = (self.file(id, "json"), self.file(id, "leaving"));
        fs::rename(&record, &aside).map_err(|error| Fault::io("remove", &record, &error))?;
        let removed = System { env: &self.env }.remove(task.scheduler, id);
        removed.inspect_err(|_| _ = fs::rename(&aside, &record)).map(|()| self.forget(id))
    }

    /// For the scheduler's own call, which may be of a task that a kill left it with.
    pub fn due(&self, id: &str) -> Result<Task, Fault> {
        self.get(id).or_else(|fault| self.lock().map_err(|_| fault).and_then(|_lock| self.get(id)))
    }

    /// What fails is tried again under the next lock.
    fn withdraw_unlisted(&self) {
        let system = System { env: &self.env };
        for id in self.ids_with(".sh").iter().filter(|id| !self.file(id, "json").exists()) {
            if system.choose().and_then(|scheduler| system.remove(scheduler, id)).is_ok() {
                self.forget(id);
            }
        }
    }

    /// Claims the task for one run, until the file is dropped. `None` while an earlier run goes on.
    pub fn claim(&self, id: &str) -> Result<Option<File>, Fault> {
        let path = self.file(id, "log");
        let failed = |error| Fault::io("write", &path, &error);
        let log = File::options().create(true).append(true).open(&path).map_err(failed)?;
        if log.try_lock().is_err() {
            return Ok(None);
        }
        // A run that is killed must not pass for the one before it.
        let _ = fs::remove_file(self.file(id, "end"));
        log.set_len(0).map(|()| Some(log)).map_err(failed)
    }

    pub fn record_ending(&self, id: &str, ending: &Ending) -> Result<(), Fault> {
        let path = self.file(id, "end");
        VersionedFile::at(path.clone(), VERSION).write(ending).map_err(|error| Fault::io("write", &path, &error))
    }

    /// `None` if the last run goes on, or was killed.
    pub fn ending(&self, id: &str) -> Option<Ending> {
        VersionedFile::at(self.file(id, "end"), VERSION).read().ok()?
    }

    fn forget(&self, id: &str) {
        for ending in ["leaving", "end", "log", "sh"] {
            let _ = fs::remove_file(self.file(id, ending));
        }
    }

    /// Two that changed the crontab at once would each lose the other's line.
    fn lock(&self) -> Result<File, Fault> {
        let folder = self.folder();
        let lock = hwcode_disk::lock_folder(&folder).map_err(|error| Fault::io("write", &folder, &error))?;
        self.withdraw_unlisted();
        Ok(lock)
    }

    /// The prompt stays in the task's file, so no scheduler and no shell ever reads it.
    fn script(&self, id: &str) -> Result<String, Fault> {
        let kept = self.env.iter().filter(|(name, _)| KEPT_VARIABLES.iter().any(|kept| name == kept));
        let state = ("HWCODE_HOME".into(), self.state_folder.clone().into());
        let export = |(name, value): &(OsString, OsString)| {
            Ok(format!("export {}={}\n", name.display(), quoted(Path::new(value))?))
        };
        let exports: String = kept.chain([&state]).map(export).collect::<Result<_, Fault>>()?;
        let (program, log) = (quoted(&self.program)?, quoted(&self.file(id, "log"))?);
        Ok(format!("{exports}exec </dev/null >>{log} 2>&1\nexec {program} schedule run {id}\n"))
    }
}
