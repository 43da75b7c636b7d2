//! Where a plugin comes from: a folder, or one commit of a Git repository.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_sandbox::spawn;
use serde::{Deserialize, Serialize};

use crate::Bundle;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Folder(PathBuf),
    /// `pin` is a commit, a tag or a branch.
    Git {
        url: String,
        pin: String,
    },
}

impl Source {
    pub fn parse(written: &str, cwd: &Path) -> Result<Self, Fault> {
        if let Ok(folder) = cwd.join(written).canonicalize() {
            return Ok(Self::Folder(folder));
        }
        match written.rsplit_once('#') {
            Some((url, pin)) if !pin.is_empty() && !pin.contains([':', '*']) => {
                Ok(Self::Git { url: url.into(), pin: pin.into() })
            }
            _ if written.contains(':') => Err(Fault::usage("a plugin's Git address must be pinned")
                .hint("end it with # and a tag or a whole commit id")),
            _ => Err(Fault::usage(format!("there is no folder {written}"))
                .hint("give a folder, or a Git address as URL#COMMIT")),
        }
    }

    /// The files, and the commit that they are of. `env` is the user's, so that their Git logins work.
    pub fn fetch(&self, env: &[(OsString, OsString)]) -> Result<(Bundle, Option<String>), Fault> {
        let (url, pin) = match self {
            Self::Folder(folder) => return Ok((Bundle::read(folder)?, None)),
            Self::Git { url, pin } => (url, pin),
        };
        let failed = || Fault::new(format!("cannot fetch {self}"));
        let scratch = hwcode_disk::Scratch::for_work("plugin").map_err(|error| failed().cause(error))?;
        let (store, tree) = (scratch.path().join("git"), scratch.path().join("plugin"));
        std::fs::create_dir(&tree).map_err(|error| failed().cause(error))?;
        let git = |arguments: &[&str]| {
            let mut git = spawn::command("git", env);
            git.env("GIT_DIR", &store).env("GIT_WORK_TREE", &tree).env_remove("GIT_INDEX_FILE");
            // Nothing of the plugin's has been granted yet, so nothing may run for it.
            git.args(["-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never", "-c", "core.autocrlf=false"]);
            let ran = git.args(arguments).output().map_err(|error| failed().cause(error).hint("install Git"))?;
            let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
            let refused =
                || failed().cause(text(&ran.stderr)).hint("check the address, and give a commit's id in full");
            if ran.status.success() { Ok(text(&ran.stdout)) } else { Err(refused()) }
        };
        git(&["init", "--quiet"])?;
        git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, pin])?;
        let commit = git(&["rev-parse", "FETCH_HEAD^{commit}"])?;
        git(&["checkout", "--quiet", "--detach", &commit])?;
        Ok((Bundle::read(&tree)?, Some(commit)))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Git { url, pin } => write!(f, "{url}#{pin}"),
        }
    }
}
