//! The throwaway folder of one attempt. The source is only ever read.

use std::fs;
use std::path::{Path, PathBuf};

use hwcode_authoring::repository::{commit_all, write_all};
use hwcode_core::Fault;
use hwcode_disk::Scratch;
use hwcode_sandbox::Host;
use tokio::task::JoinHandle;

use super::Shell;
use super::clone::Git;
use crate::task::{SOLUTION, Source, Task};

pub struct Workspace {
    folder: Scratch,
    pub root: PathBuf,
    /// Where the agent starts.
    pub cwd: PathBuf,
    /// In place of the user's hwcode folder.
    pub home: PathBuf,
}

impl Workspace {
    pub(super) fn new(task: &Task) -> Result<Self, Fault> {
        let make = || {
            let folder = Scratch::for_work("eval")?;
            let (root, home) = (folder.path().join("project"), folder.path().join("home"));
            fs::create_dir(&root).and(fs::create_dir(&home))?;
            Ok(Self { cwd: root.join(&task.spec.cwd).components().collect(), folder, root, home })
        };
        make().map_err(|error| Fault::io("create a folder in", &std::env::temp_dir(), &error))
    }

    pub(super) async fn furnish(&self, task: &Task, host: &Host, shell: &Shell) -> Result<(), Fault> {
        if let Some(source) = &task.spec.source {
            self.clone_from(source, task, host, shell).await?;
        }
        write_all(&self.root, &task.spec.files)?;
        if task.spec.source.is_none() && task.spec.git != Some(false) {
            commit_all(&self.root, "Start the task")?;
        }
        super::judge::inside(&self.root, &task.spec.cwd)
            .map(drop)
            .map_err(|why| Fault::new("cannot start in `cwd`").cause(why))
    }

    async fn clone_from(&self, source: &Source, task: &Task, host: &Host, shell: &Shell) -> Result<(), Fault> {
        self.git(host).clone_from(source, &task.folder, shell.terminal.sandbox()).await?;
        let top = source.folder(&task.folder).and_then(|top| top.canonicalize().ok());
        let own = top.and_then(|top| Some(self.root.join(task.folder.canonicalize().ok()?.strip_prefix(top).ok()?)));
        if own.is_some_and(|own| own.join(SOLUTION).exists()) {
            return Err(Fault::new(format!("the task's commit holds its {SOLUTION}, which the agent could read"))
                .hint("set `source.commit` to one from before the task was added"));
        }
        match &source.patch {
            Some(patch) => self.apply(&task.own_file(patch)?, host).await,
            None => Ok(()),
        }
    }

    pub(super) async fn apply(&self, patch: &Path, host: &Host) -> Result<(), Fault> {
        let applied = self.git(host).run(&["apply".as_ref(), "--whitespace=nowarn".as_ref(), patch.as_os_str()]).await;
        applied.map(drop).map_err(|why| Fault::new(format!("cannot apply {}", patch.display())).cause(why))
    }

    fn git<'a>(&'a self, host: &'a Host) -> Git<'a> {
        Git { root: self.root.clone(), ceiling: self.folder.path(), host }
    }

    pub(super) fn keep(self) -> PathBuf {
        let path = self.folder.path().to_owned();
        self.folder.keep();
        path
    }

    pub(super) fn remove(self) -> JoinHandle<()> {
        tokio::task::spawn_blocking(move || drop(self))
    }
}
