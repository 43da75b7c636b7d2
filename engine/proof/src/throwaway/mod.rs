//! A throwaway tree: a state of the project, what its tests need besides, and a private copy of Git's metadata.

mod extras;
mod git;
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
pub(crate) use self::tool_folders::ToolFolders;
use crate::State;

pub(crate) struct Throwaway {
    folder: Scratch,
    pub root: PathBuf,
    /// Set where the sandbox mounts the tree at the project's own path. Elsewhere links do what they can.
    pub stand_in: Option<StandIn>,
    /// Shell commands that point tools at this tree.
    pub prelude: String,
    pub is_set_up: bool,
}

fn unmade(error: io::Error) -> Fault {
    Fault::io("make a throwaway tree in", &std::env::temp_dir(), &error)
}

impl Throwaway {
    pub fn new(store: &Store, state: &State, extras: &Extras, can_mount: bool) -> Result<Self, Fault> {
        let project = &extras.project;
        let folder = Scratch::for_work("proof").map_err(unmade)?;
        let git = GitCopy::of(project);
        // Some tests go by the name of the project's folder, and Git by its place in the repository.
        let real_top = git.as_ref().map_or(project, |git| &git.top);
        let top = folder.path().join(real_top.file_name().unwrap_or("tree".as_ref()));
        let root: PathBuf = top.join(project.strip_prefix(real_top).unwrap_or(Path::new(""))).components().collect();
        fs::create_dir_all(&root).map_err(unmade)?;

        let too_large = state.write(store, &root)?;
        let lent = extras.fill(&root, too_large).map_err(unmade)?;
        // No mount goes through a link.
        let is_real = |path: PathBuf| path.canonicalize().is_ok_and(|real| real == path);
        let mut mounted = lent.iter().map(|path| project.join(path)).chain([project.clone()]);
        let is_mounted = can_mount && !root.starts_with(project) && mounted.all(is_real);

        let mut stand_in = is_mounted.then(|| StandIn { project: project.clone(), lent: lent.clone() });
        if let Some(git) = &git {
            git.write(&top, state.commit.as_deref(), &lent)?;
            // The mount covers the real objects, to which the copy only points.
            if let (Some(stand_in), Ok(objects)) = (&mut stand_in, git.objects.strip_prefix(project)) {
                stand_in.lent.push(objects.to_owned());
            }
        }
        let prelude =
            if is_mounted { String::new() } else { links::link_all(project, &root, &lent).map_err(unmade)? };
        Ok(Self { folder, root, stand_in, prelude, is_set_up: false })
    }

    /// The root as commands see it.
    pub fn seen_at(&self) -> &Path {
        self.stand_in.as_ref().map_or(&self.root, |stand_in| &stand_in.project)
    }

    /// Spares Cargo compiling every dependency again. This tree's files are newer than anything built in `earlier`, so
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
