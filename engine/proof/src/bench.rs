//! Runs commands in throwaway trees, which hold a state of the project and the user's installed dependencies.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hwcode_core::{Fault, Terminal, off_thread};
use hwcode_disk::Scratch;
use hwcode_sandbox::{Backend, Layer, Network, Policy, Restraints, Scope, StandIn};
use hwcode_snapshot::{Store, TreeId};

use crate::State;
use crate::dependencies::Installed;
use crate::trial::{Order, Trial};

const REPORT: &str = ".hwcode-report.xml";

pub struct Bench {
    pub terminal: Terminal,
    pub store: Arc<Store>,
    /// The user's own tree, which is only read.
    pub project: PathBuf,
    /// Its snapshot.
    pub now: TreeId,
    pub network: Network,
    pub restraints: Restraints,
    pub env: Vec<(String, String)>,
    /// For each run.
    pub timeout: Duration,
    /// Runs before each command.
    pub setup: String,
    pub keeps_trees: bool,
}

pub(crate) struct Throwaway {
    folder: Scratch,
    root: PathBuf,
    /// Set where the sandbox mounts the tree at the project's own path. Elsewhere links do what they can.
    stand_in: Option<StandIn>,
    /// Shell commands that point tools at this tree.
    prelude: String,
}

impl Throwaway {
    /// Spares Cargo compiling every dependency twice. This tree's files are newer than anything built in `earlier`, so
    /// the project's own code is all built again.
    pub fn take_dependency_builds(&self, earlier: &Self) {
        let (from, to) = (earlier.root.join("target"), self.root.join("target"));
        if !from.is_symlink() && from.join(".rustc_info.json").exists() && to.symlink_metadata().is_err() {
            // Without it the build only takes longer.
            let _ = fs::rename(from, to);
        }
    }

    pub fn keep(self) -> PathBuf {
        self.folder.keep();
        self.root
    }
}

impl Bench {
    pub(crate) async fn open(&self, state: &State) -> Result<Throwaway, Fault> {
        let (store, project, now, mut state) =
            (self.store.clone(), self.project.clone(), self.now.clone(), state.clone());
        // What the user's rules keep from commands must not come back in a copy.
        let hidden = self.restraints.hidden.iter().filter_map(|path| path.strip_prefix(&project).ok());
        state.tests.extend(hidden.map(|path| (path.to_owned(), None)));
        // A tree that is kept must work by itself afterwards.
        let can_mount =
            !self.keeps_trees && self.terminal.sandbox().backend().is_ok_and(|backend| backend == Backend::Namespaces);
        let open = move || {
            let unmade = |error| Fault::io("make a throwaway tree in", &std::env::temp_dir(), &error);
            let folder = Scratch::for_work("proof").map_err(unmade)?;
            // Some tests go by the name of the project's folder.
            let root = folder.path().join(project.file_name().unwrap_or("tree".as_ref()));
            fs::create_dir(&root).map_err(unmade)?;
            let too_large = state.write(&store, &root)?;
            let mut installed = Installed::find(&store, &now, &project, too_large)?;
            installed.copy_into(&root).map_err(unmade)?;
            let stand_in = installed.to_mount().filter(|_| can_mount && !root.starts_with(&project));
            let prelude =
                if stand_in.is_some() { String::new() } else { installed.link_into(&root).map_err(unmade)? };
            Ok(Throwaway { folder, root, stand_in, prelude })
        };
        off_thread(open).await
    }

    pub(crate) async fn run(&self, tree: &Throwaway, command: &str) -> Result<Trial, Fault> {
        let policy = Policy {
            network: self.network,
            layer: Layer::Fresh,
            restraints: self.restraints.clone(),
            stand_in: tree.stand_in.clone(),
            ..Policy::new(&tree.root, Scope { name: "the throwaway tree".into(), ..Scope::everything() })
        };
        let cwd = tree.stand_in.as_ref().map_or(&tree.root, |stand_in| &stand_in.project);
        let script = tree.prelude.clone() + &Order::script(&self.setup, command);
        let report = (&*cwd.join(REPORT), &*tree.root.join(REPORT));
        let order = Order { script, cwd, env: self.env.clone(), timeout: self.timeout, report };
        Trial::run(&self.terminal, &policy, order).await
    }

    pub(crate) async fn try_once(&self, state: &State, command: &str) -> Result<Trial, Fault> {
        self.run(&self.open(state).await?, command).await
    }
}
