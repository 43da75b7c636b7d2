//! A throwaway tree: a state of the project, what its tests need besides, and a private copy of Git's metadata.

mod extras;
mod git;
mod inventory;
mod links;
mod tool_folders;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_disk::Scratch;
use hwcode_sandbox::StandIn;
use hwcode_snapshot::Store;

pub(crate) use self::extras::{Extras, Search};
use self::git::GitCopy;
use self::inventory::Inventory;
pub(crate) use self::tool_folders::ToolFolders;
use crate::State;
use crate::state::remove;

pub(crate) struct Throwaway {
    folder: Scratch,
    pub root: PathBuf,
    /// Set where the sandbox mounts the tree at the project's own path. Elsewhere links do what they can.
    pub stand_in: Option<StandIn>,
    /// Shell commands that point tools at this tree.
    pub prelude: String,
    pub is_set_up: bool,
    /// Set where the tree is large enough to be worth using again.
    inventory: Option<Inventory>,
}

fn unmade(error: io::Error) -> Fault {
    Fault::io("make a throwaway tree in", &std::env::temp_dir(), &error)
}

impl Throwaway {
    /// `spent` is a tree of the same project that is no longer needed.
    pub fn new(
        store: &Store,
        state: &State,
        extras: &Extras,
        can_mount: bool,
        spent: Option<Self>,
    ) -> Result<Self, Fault> {
        let project = &extras.project;
        let git = GitCopy::of(project);
        // Some tests go by the name of the project's folder, and Git by its place in the repository.
        let real_top = git.as_ref().map_or(project, |git| &git.top);
        let top_name = Path::new(real_top.file_name().unwrap_or("tree".as_ref()));
        let place: PathBuf =
            top_name.join(project.strip_prefix(real_top).unwrap_or(Path::new(""))).components().collect();

        let restored = spent.as_ref().and_then(|spent| spent.restore(store, state, extras));
        let (folder, too_large) = match (spent, restored) {
            (Some(spent), Some(too_large)) => (spent.folder, too_large),
            (spent, _) => {
                let folder = Scratch::for_work("proof").map_err(unmade)?;
                let root = folder.path().join(&place);
                fs::create_dir_all(&root).map_err(unmade)?;
                let too_large = state.write(store, &root)?;
                // The new files are newer than anything that Cargo built, so it builds the project's own code again.
                if let Some(target) =
                    spent.as_ref().and_then(Self::cargo_target).filter(|_| !root.join("target").exists())
                {
                    // Without the compiled dependencies the build only takes longer.
                    let _ = fs::rename(target, root.join("target"));
                }
                (folder, too_large)
            }
        };
        let (top, root) = (folder.path().join(top_name), folder.path().join(place));
        let inventory = Inventory::take(&root, state).map_err(unmade)?;
        let lent = extras.fill(&root, too_large).map_err(unmade)?;
        // No mount goes through a link.
        let is_real = |path: PathBuf| path.canonicalize().is_ok_and(|real| real == path);
        let mut mounted = lent.iter().map(|path| project.join(path)).chain([project.clone()]);
        let is_mounted = can_mount && !root.starts_with(project) && mounted.all(is_real);

        let mut stand_in = is_mounted.then(|| StandIn { project: project.clone(), lent: lent.clone() });
        if let Some(git) = &git {
            remove(&top.join(".git")).map_err(unmade)?;
            git.write(&top, state.commit.as_deref(), &lent)?;
            // The mount covers the real objects, to which the copy only points.
            if let (Some(stand_in), Ok(objects)) = (&mut stand_in, git.objects.strip_prefix(project)) {
                stand_in.lent.push(objects.to_owned());
            }
        }
        let prelude =
            if is_mounted { String::new() } else { links::link_all(project, &root, &lent).map_err(unmade)? };
        Ok(Self { folder, root, stand_in, prelude, is_set_up: false, inventory })
    }

    /// The root as commands see it.
    pub fn seen_at(&self) -> &Path {
        self.stand_in.as_ref().map_or(&self.root, |stand_in| &stand_in.project)
    }

    /// `None` if a new tree serves better: this one is small, cannot be cleaned, or has what Cargo compiled.
    fn restore(&self, store: &Store, state: &State, extras: &Extras) -> Option<Vec<PathBuf>> {
        let inventory = self.inventory.as_ref().filter(|_| self.cargo_target().is_none())?;
        inventory.restore(store, &self.root, state, &extras.dropped).ok()
    }

    fn cargo_target(&self) -> Option<PathBuf> {
        Some(self.root.join("target")).filter(|target| !target.is_symlink() && target.join(".rustc_info.json").exists())
    }

    pub fn keep(self) -> PathBuf {
        self.folder.keep();
        self.root
    }
}
