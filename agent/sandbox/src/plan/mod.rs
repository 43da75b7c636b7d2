//! From a policy to what a back end enforces: which trees the kernel opens, which the broker, and which are hidden.

mod protection;
mod setup;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use protection::Version;
pub(crate) use setup::Caches;

use crate::guarded::{Guarded, is_within};
use crate::home::Survey;
use crate::locate::{HIDDEN, Places, resolve};
use crate::{Backend, Layer, Network, Policy, Request, Restraints, Scope, StandIn, git, host_tmp};

/// What a helper is built for. Commands whose shapes are equal can share one.
#[derive(Clone, PartialEq)]
pub(crate) struct Shape {
    pub backend: Backend,
    pub root: PathBuf,
    pub network: Network,
    pub layer: Layer,
    /// Approved paths outside the project.
    pub outside: Vec<PathBuf>,
    /// The kernel lets commands write all of the root.
    pub is_throwaway: bool,
    /// Whether build output is kept apart from the user's.
    pub separates_output: bool,
    /// Cargo's `target`, where a private layer is mounted on it.
    pub build_folder: Option<PathBuf>,
    /// Real trees that are mounted, and whether each is writable.
    binds: Vec<(PathBuf, bool)>,
    /// Of those trees. A mount stays with a folder that the user has replaced.
    inodes: Vec<u64>,
    /// Landlock cannot let commands read what they add to a folder that holds something hidden.
    pub brokers_reads: bool,
    /// What the broker must not copy from the user's caches.
    logins: Vec<PathBuf>,
    /// Those that its proxy lets through.
    hosts: Vec<String>,
    pub is_tainted: bool,
    for_one_call: bool,
}

pub(crate) struct Plan<'a> {
    pub shape: Shape,
    pub scope: &'a Scope,
    pub guarded: Guarded,
    pub restraints: Restraints,
    places: &'a Places,
    home: Arc<Survey>,
    stand_in: Option<StandIn>,
}

impl<'a> Plan<'a> {
    pub fn new(backend: Backend, policy: &'a Policy, request: &Request, places: &'a Places) -> Self {
        let root = resolve(&policy.root);
        let mut restraints = policy.restraints.clone();
        restraints.hidden.retain(|hidden| !is_within(&root, hidden));
        restraints.hosts.retain(|_| backend != Backend::Off && policy.network != Network::Any);
        let mut guarded = Guarded::find(&root, places).with(&restraints, &root);
        // A throwaway tree borrows from the project that it stands in for.
        let home = places.dot_files.survey(policy.stand_in.as_ref().map_or(&root, |stand_in| &stand_in.project));
        // Elsewhere nothing can be written anyway.
        let outside: Vec<_> =
            policy.outside.iter().map(|path| resolve(path)).filter(|path| may_open(path, &root)).collect();
        let is_near = |hidden: &&PathBuf| {
            outside.iter().any(|path| is_within(hidden, path) || is_within(path, hidden))
                || [&root, Path::new("/tmp")].iter().any(|open| is_within(hidden, open))
        };
        guarded.paths.extend(home.hidden.iter().filter(is_near).map(|hidden| (hidden.clone(), HIDDEN)));
        // With nothing closed to the model, it gains nothing by planting build output, and keeps the user's warm one.
        let is_unlimited = policy.layer == Layer::Agent && policy.scope.is_whole();
        let shape = Shape {
            backend,
            outside,
            logins: if backend == Backend::Landlock { home.logins.clone() } else { Vec::new() },
            root,
            network: policy.network,
            layer: policy.layer,
            is_throwaway: policy.is_throwaway,
            separates_output: backend != Backend::Off && !policy.is_throwaway && !is_unlimited,
            build_folder: None,
            binds: Vec::new(),
            inodes: Vec::new(),
            brokers_reads: false,
            hosts: restraints.hosts.clone(),
            is_tainted: restraints.is_tainted(),
            for_one_call: restraints.for_one_call,
        };
        let stand_in = policy.stand_in.clone().filter(|_| backend == Backend::Namespaces && policy.is_throwaway);
        let mut plan = Plan { shape, scope: &policy.scope, guarded, restraints, places, home, stand_in };
        match backend {
            Backend::Namespaces => {
                plan.choose_build_folder();
                plan.choose_binds(request);
            }
            Backend::Landlock => {
                let splits = |folder: &Path| plan.hidden().any(|hidden| is_within(hidden, folder));
                plan.shape.brokers_reads = splits(&plan.shape.root) || splits(Path::new("/tmp"));
            }
            Backend::Seatbelt | Backend::Off => {}
        }
        plan
    }

    /// Whether the broker makes this plan's changes to the project.
    pub fn is_brokered(&self) -> bool {
        match self.shape.backend {
            Backend::Namespaces => !self.shape.is_throwaway,
            Backend::Landlock => true,
            Backend::Seatbelt | Backend::Off => false,
        }
    }

    /// Cargo's output is too large to lend, and too slow to build again for each attempt.
    fn choose_build_folder(&mut self) {
        let folder = self.shape.root.join("target");
        let is_usable = self.shape.separates_output
            && !self.scope.names(Path::new("target"))
            && self.shape.root.join("Cargo.toml").exists()
            && folder.symlink_metadata().map_or(true, |status| status.is_dir());
        self.shape.build_folder = is_usable.then_some(folder);
    }

    /// The host's `/tmp` and hidden folders are covered, so whatever commands need from there is mounted again.
    fn choose_binds(&mut self, request: &Request) {
        let Shape { root, outside, binds, is_throwaway, .. } = &mut self.shape;
        binds.push((root.clone(), *is_throwaway));
        if *is_throwaway {
            binds.extend(outside.iter().filter(|path| path.exists()).map(|path| (path.clone(), true)));
        }
        // A file is often replaced and not rewritten, and a mount would stay with the old one.
        let folder_of = |path: &PathBuf| {
            path.ancestors().find(|step| step.is_dir() && *step != Path::new("/tmp")).map(PathBuf::from)
        };
        let in_tmp = |path: &PathBuf| path.starts_with("/tmp") && !is_within(path, root) && !*is_throwaway;
        let around_approved =
            outside.iter().filter_map(|path| folder_of(path).filter(in_tmp).or(Some(path.clone()).filter(in_tmp)));
        let git = self.guarded.git_folders.first().filter(|git| !is_within(git, root) && !*is_throwaway).cloned();
        let shown = host_tmp::named_in(&request.script, root)
            .filter(|path| !outside.contains(path))
            .chain(around_approved.filter(|path| path.exists()))
            .chain(git);
        let top = git::top_of(root).filter(|top| top != root && !*is_throwaway && *top != Path::new("/tmp"));
        binds.extend(shown.chain(top.map(PathBuf::from)).map(|path| (path, false)));
    }

    /// Call this once the folders to be mounted exist.
    pub fn note_inodes(&mut self) {
        let trees = self.shape.binds.iter().map(|(tree, _)| tree).chain(&self.shape.build_folder);
        self.shape.inodes = trees.filter_map(|tree| tree.metadata().ok()).map(|status| status.ino()).collect();
    }
}

/// An approval lifts no scope, and the shared `/tmp` is nobody's to give.
fn may_open(path: &Path, root: &Path) -> bool {
    !path.starts_with(root) && path != Path::new("/tmp")
}
