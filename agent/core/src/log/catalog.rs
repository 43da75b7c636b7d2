//! Where logs live: `sessions/<project>/<id>.jsonl` under the user's hwcode folder.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Entry, Header, Log};
use crate::{Fault, Journals};

/// A readable name for a project's private folders that no other project shares.
pub fn folder_name(project: &Path) -> String {
    let name = project.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).take(32).collect();
    format!("{name}-{}", &hwcode_snapshot::digest(project.as_os_str().as_bytes())[..12])
}

/// The sessions of one project. A folder for each project keeps a listing quick however many others there are.
#[derive(Debug, Clone)]
pub struct Catalog {
    all: PathBuf,
    here: PathBuf,
}

impl Catalog {
    pub fn new(state: &Path, project: &Path) -> Self {
        let all = state.join("sessions");
        Self { here: all.join(folder_name(project)), all }
    }

    pub fn journals_of(&self, session: &str) -> Journals {
        Journals::of(self.all.parent().unwrap_or(&self.all), session)
    }

    pub fn create(&self, header: Header) -> Result<(Log, Vec<Entry>), Fault> {
        self.create_with(header, |_| Ok(()))
    }

    /// The log gets its name only when `begin` has added the lines without which it would make no sense.
    pub fn create_with(
        &self,
        header: Header,
        begin: impl FnOnce(&mut Log) -> Result<(), Fault>,
    ) -> Result<(Log, Vec<Entry>), Fault> {
        hwcode_disk::create_private(&self.here).map_err(|error| Fault::io("create", &self.here, &error))?;
        Log::create(self.here.join(format!("{}.jsonl", header.id)), header, begin)
    }

    /// This project's logs, newest first.
    pub fn list(&self) -> Vec<PathBuf> {
        let mut logs: Vec<_> = children(&self.here).filter(|path| is_log(path)).collect();
        logs.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        logs
    }

    /// The logs of all projects, newest first.
    pub fn everywhere(&self) -> Vec<PathBuf> {
        let mut logs: Vec<_> = children(&self.all).flat_map(|it| children(&it)).filter(|path| is_log(path)).collect();
        logs.sort_unstable_by(|a, b| b.file_name().cmp(&a.file_name()));
        logs
    }

    /// The log with this id, in any project. `latest` is this project's newest one that `wanted` accepts, or
    /// that cannot be read: an older one must not be carried on in its place.
    pub fn find(&self, id: &str, wanted: impl Fn(&Header) -> bool) -> Option<PathBuf> {
        if id == "latest" {
            return self.list().into_iter().find(|path| Header::read(path).map_or(true, |header| wanted(&header)));
        }
        if id.contains('/') {
            return None;
        }
        let folders = std::iter::once(self.here.clone()).chain(children(&self.all));
        folders.map(|folder| folder.join(format!("{id}.jsonl"))).find(|path| path.is_file())
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
