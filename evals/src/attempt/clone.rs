//! A clone of one commit with its submodules, and nothing that came later.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hwcode_core::Fault;
use hwcode_sandbox::{Host, Place, Sandbox, spawn};

use crate::task::Source;

/// Set inside a Git hook, where they would point every command here at the user's own repository.
const OF_ANOTHER_REPOSITORY: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];

pub(super) struct Git<'a> {
    pub root: PathBuf,
    /// Git looks for no repository above it.
    pub ceiling: &'a Path,
    pub host: &'a Host,
}

impl Git<'_> {
    /// A source that is a path starts from `base`.
    pub async fn clone_from(&self, source: &Source, base: &Path, sandbox: &Sandbox) -> Result<(), Fault> {
        let folder = source.folder(base);
        let from = folder.clone().unwrap_or_else(|| source.git.clone().into());
        // Git runs with the user's rights, and must not carry in what the sandbox keeps from the agent.
        if let Place::Hidden(why) = sandbox.locate(&self.root, &self.root, &from).place
            && folder.is_some()
        {
            return Err(Fault::new(format!("cannot clone {}", source.git)).cause(why));
        }
        // With hard links, a command that overwrote an object would damage the source.
        let options = ["clone", "--quiet", "--no-checkout", "--no-hardlinks", "--template=", "--origin=origin", "--"]
            .map(OsStr::new);
        let cloned = self.run(&[&options[..], &[from.as_os_str(), ".".as_ref()]].concat()).await;
        cloned.map_err(|why| Fault::new(format!("cannot clone {}", source.git)).cause(why))?;
        let commit = source.commit.as_deref().unwrap_or("HEAD");
        let reset = async |to: &str| self.run(&["reset", "--quiet", "--hard", to, "--"]).await;
        if let Err(why) = reset(commit).await
            && reset(&format!("origin/{commit}")).await.is_err()
        {
            return Err(Fault::new(format!("cannot start from {commit} of {}", source.git))
                .cause(why)
                .hint("fetch that commit; in GitHub Actions, set `fetch-depth: 0`"));
        }
        for (path, source) in self.submodules(folder.as_deref()) {
            let inner = Git { root: self.root.join(&path), ..*self };
            Box::pin(inner.clone_from(&source, base, sandbox)).await.map_err(|fault| {
                Fault::new(format!("cannot check out the submodule {}", path.display()))
                    .cause(fault)
                    .hint("run `git submodule update --init --recursive` in a local source")
            })?;
        }
        self.detach().await.map_err(|why| Fault::new("cannot detach the clone").cause(why))
    }

    /// Each from its checkout in a `local` source, which needs no network, or else from its address.
    fn submodules(&self, local: Option<&Path>) -> Vec<(PathBuf, Source)> {
        let Ok(repository) = git2::Repository::open(&self.root) else { return Vec::new() };
        let source_of = |mut module: git2::Submodule<'_>| {
            let (path, commit) = (module.path().to_owned(), module.index_id()?.to_string());
            let own = local.map(|top| top.join(&path)).filter(|own| own.join(".git").exists());
            let git = match own.and_then(|own| own.canonicalize().ok()) {
                Some(own) => own.to_str()?.to_owned(),
                None if module.update_strategy() == git2::SubmoduleUpdate::None => return None,
                None => {
                    // This writes the address out, where it is relative to the source's.
                    module.init(false).ok()?;
                    let key = format!("submodule.{}.url", String::from_utf8_lossy(module.name_bytes()));
                    repository.config().ok()?.get_string(&key).ok()?
                }
            };
            Some((path, Source { git, commit: Some(commit), patch: None }))
        };
        repository.submodules().into_iter().flatten().filter_map(source_of).collect()
    }

    /// Later commits may hold the solution, and nothing is to be pushed back.
    async fn detach(&self) -> Result<(), String> {
        let _ = fs::remove_file(self.root.join(".git/ORIG_HEAD"));
        self.run(&["remote", "remove", "origin"]).await?;
        // Earlier tags stay, as builds take their version from them.
        let later = self.run(&["tag", "--no-column", "--no-merged", "HEAD"]).await?;
        for tags in later.lines().collect::<Vec<_>>().chunks(1000) {
            self.run(&[&["tag", "--delete", "--"], tags].concat()).await?;
        }
        self.run(&["repack", "-a", "-d", "-q", "--window=0"]).await?;
        self.run(&["prune"]).await.map(drop)
    }

    pub async fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
        let mut env = self.host.env.clone();
        env.retain(|(name, _)| !OF_ANOTHER_REPOSITORY.iter().any(|other| name == other));
        let mut git = tokio::process::Command::from(spawn::command("git", &env));
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_CEILING_DIRECTORIES", self.ceiling);
        git.args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.logAllRefUpdates=false",
            "-c",
            "protocol.ext.allow=never",
        ]);
        let ran = git.args(arguments).current_dir(&self.root).stdin(Stdio::null()).kill_on_drop(true).output().await;
        let output = ran.map_err(|error| format!("cannot start git: {error}"))?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }
}
