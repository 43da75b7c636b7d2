//! The folders that hwcode works with.

#![expect(clippy::disallowed_methods, reason = "this is where the environment is read")]

use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_sandbox::expand_home;

const FOLDER: &str = ".hwcode";
const SETTINGS: &str = "config.toml";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Places {
    pub home: PathBuf,
    /// `HWCODE_HOME` or `~/.hwcode`. It may not exist yet.
    pub state: PathBuf,
    pub cwd: PathBuf,
    /// The Git root, unless that is the home folder, which many people keep dotfiles in. Otherwise `cwd`.
    pub project: PathBuf,
}

impl Places {
    pub fn find() -> Result<Places, Fault> {
        let cwd = std::env::current_dir().map_err(|error| {
            Fault::new("cannot use the current directory").cause(error).hint("change to a directory that exists")
        })?;
        let home = std::env::home_dir().filter(|home| home.is_absolute());
        let home =
            home.ok_or_else(|| Fault::usage("cannot find your home folder").hint("set HOME to its full path"))?;
        let state = match std::env::var_os("HWCODE_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from) {
            // A tilde arrives unexpanded from CI and service files.
            Some(folder) => cwd.join(expand_home(&folder, &home)),
            None => home.join(FOLDER),
        };
        Ok(Places::new(home, state, cwd))
    }

    pub fn new(home: PathBuf, state: PathBuf, cwd: PathBuf) -> Places {
        let project = hwcode_snapshot::git_root(&cwd).filter(|root| !same_file(root, &home));
        Places { project: project.unwrap_or_else(|| cwd.clone()), home, state, cwd }
    }

    /// The same user in another directory.
    pub fn at(&self, cwd: &Path) -> Places {
        Places::new(self.home.clone(), self.state.clone(), cwd.to_owned())
    }

    pub fn user_settings(&self) -> PathBuf {
        self.state.join(SETTINGS)
    }

    pub fn project_folder(&self) -> PathBuf {
        self.project.join(FOLDER)
    }

    /// `None` in the home folder, where that file is the user's own.
    pub fn project_settings(&self) -> Option<PathBuf> {
        let folder = self.project_folder();
        (folder != self.state && !same_file(&folder, &self.state)).then(|| folder.join(SETTINGS))
    }

    pub fn dotenv(&self) -> PathBuf {
        self.project.join(".env")
    }
}

fn same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
