//! One unfinished run per root, nested roots included.
//!
//! A lease is a small file that points at a run's log. It proves nothing by itself: the log says whether the run has
//! ended, and the OS lock on the log whether a process is at work on it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Log, folder_name, snapshot_store};
use serde::{Deserialize, Serialize};

use crate::Run;
use crate::machine::Stage;

const VERSION: u64 = 1;

/// One of another version that does not say which root it holds is taken to hold them all.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Pointer {
    version: u64,
    root: PathBuf,
    log: PathBuf,
}

/// The log of the run that holds `root`, a folder above it or one below it.
pub fn unfinished_run(state_folder: &Path, root: &Path) -> Result<Option<PathBuf>, Fault> {
    Ok(Leases::lock(state_folder)?.holder(root, None)?.map(|(pointer, _)| pointer.log))
}

/// All the leases of one user, locked against other processes until dropped.
pub(crate) struct Leases {
    state_folder: PathBuf,
    folder: PathBuf,
    lock: File,
}

impl Leases {
    pub fn lock(state_folder: &Path) -> Result<Self, Fault> {
        let folder = state_folder.join("leases");
        let lock = hwcode_disk::lock_folder(&folder).map_err(|error| Fault::io("lock", &folder, &error))?;
        Ok(Self { state_folder: state_folder.to_owned(), folder, lock })
    }

    /// Refuses if a run other than the one in `own_log` holds `root`, a folder above it or one below it.
    pub fn ensure_free(&self, root: &Path, own_log: Option<&Path>) -> Result<(), Fault> {
        let Some((pointer, run)) = self.holder(root, own_log)? else { return Ok(()) };
        let (id, name) = (&run.state().values.run.id, &run.state().workflow.name);
        let (standing, next) = run.waiting_for(Log::is_live(&pointer.log));
        let resume = match run.question() {
            Some(_) => format!("see its question with `hwcode runs resume {id}`, "),
            None => String::new(),
        };
        Err(Fault::new(format!("run {id} of `{name}` holds {}", pointer.root.display()))
            .cause(format!("it is {standing}"))
            .hint(format!("{resume}{next}, or end it with `hwcode runs cancel {id}`")))
    }

    /// Removes the stale pointers that it meets.
    fn holder(&self, root: &Path, own_log: Option<&Path>) -> Result<Option<(Pointer, Run)>, Fault> {
        let (root, own_log) = (real(root), own_log.map(real));
        for entry in fs::read_dir(&self.folder).map_err(|error| Fault::io("read", &self.folder, &error))?.flatten() {
            let path = entry.path();
            let Some(pointer) = read(&path) else { continue };
            let overlaps = root.starts_with(&pointer.root) || pointer.root.starts_with(&root);
            if overlaps && Some(&pointer.log) != own_log.as_ref() {
                match unfinished(&pointer, &path, &self.state_folder)? {
                    Some(run) => return Ok(Some((pointer, run))),
                    None => fs::remove_file(&path).map_err(|error| Fault::io("remove", &path, &error))?,
                }
            }
        }
        Ok(None)
    }

    /// Takes a root that `ensure_free` has cleared.
    pub fn take(&self, root: &Path, log: &Path) -> Result<(), Fault> {
        let path = self.pointer_for(root);
        let pointer = Pointer { version: VERSION, root: real(root), log: real(log) };
        let written =
            serde_json::to_vec(&pointer).map_err(Into::into).and_then(|it| hwcode_disk::save_cache(&path, &it));
        written.map_err(|error| Fault::io("write", &path, &error))
    }

    /// A pointer that cannot be removed does no harm, since its log says that the run has ended.
    pub fn release(&self, root: &Path, log: &Path) {
        let path = self.pointer_for(root);
        if read(&path).is_some_and(|pointer| pointer.log == real(log)) {
            let _ = fs::remove_file(path);
        }
    }

    fn pointer_for(&self, root: &Path) -> PathBuf {
        self.folder.join(format!("{}.json", folder_name(&real(root))))
    }
}

/// Gives a root to a run whose log has come from elsewhere, unless another run holds it. Until the result is dropped
/// nobody takes the lease for stale, so the log can get its name.
pub fn take_root(state_folder: &Path, root: &Path, log: &Path) -> Result<File, Fault> {
    let leases = Leases::lock(state_folder)?;
    leases.ensure_free(root, Some(log))?;
    leases.take(root, log).map(|()| leases.lock)
}

/// A new log is named in its lease before it exists.
fn real(path: &Path) -> PathBuf {
    let by_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(by_folder).unwrap_or_else(|| path.to_owned())
}

fn read(path: &Path) -> Option<Pointer> {
    path.extension().filter(|ending| *ending == "json")?;
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn unfinished(pointer: &Pointer, path: &Path, state_folder: &Path) -> Result<Option<Run>, Fault> {
    let root = pointer.root.display();
    if pointer.version != VERSION {
        return Err(Fault::new(format!("a run of another version of hwcode holds {root}"))
            .cause(format!("{} is of format {}", path.display(), pointer.version))
            .hint("update hwcode, or finish that run with the version that began it"));
    }
    // A run whose folder is gone can be neither resumed nor cancelled.
    if !pointer.log.exists() || !pointer.root.exists() {
        return Ok(None);
    }
    let unreadable = |fault: Fault| {
        Fault::new(format!("a run whose log cannot be read holds {root}"))
            .cause(fault)
            .hint(format!("if you no longer need that run, remove {}", path.display()))
    };
    let is_live = Log::is_live(&pointer.log);
    let (_, entries) = Log::read(&pointer.log).map_err(unreadable)?;
    if entries.len() < 2 {
        return Ok(None);
    }
    let run = Run::fold(&entries).map_err(unreadable)?;
    if run.state().has_ended() && !matches!(run.state().stage, Stage::Failed { .. }) {
        // A kill at its very end kept it from letting go of its snapshots too.
        let _ = snapshot_store(state_folder, &pointer.root).release(&run.state().values.run.id);
    }
    // A process that holds both the pointer and the log of a failed run is reviving it.
    Ok((is_live || !run.state().has_ended()).then_some(run))
}
