//! Git's own files. Most are plain data. A few steer Git or name commits, and are judged by their content.

mod caller;
mod checkout;
mod landing;

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use super::call::Call;
use super::files::{Files, Target};
use super::judge::{Kind, Zone};
use super::request::Node;
use crate::Refusal;
use crate::git::commits::AUDITED;
use crate::git::{own_folder, top_of};
use crate::guarded::is_within;
use crate::protected::{self, GIT_CONTROL};

const HOOKS: &str = "part of Git's hooks and settings. Hooks run outside the sandbox, so only the user can install them: \
    in their own shell, or after `!` on the screen";
/// The folders of a bare repository. Any other in it may be someone's worktree.
const OWN_FOLDERS: [&str; 10] =
    ["objects", "refs", "reftable", "logs", "info", "worktrees", "modules", "lfs", "rr-cache", "hooks"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GitFile {
    /// It is not Git's.
    None,
    Plain,
    Settings,
    /// HEAD, a branch, a tag, or a file that holds many of them.
    Reference,
    Index,
    /// A `.git` file or a `commondir`, which sends Git to another folder.
    Pointer,
    Hook,
}

impl GitFile {
    /// Why it cannot be written in the way that was tried.
    pub fn reason(self) -> &'static str {
        match self {
            GitFile::Reference | GitFile::Index => "Git's own record of what is committed, which only Git may write",
            GitFile::Hook => HOOKS,
            _ => GIT_CONTROL,
        }
    }
}

#[derive(Default)]
pub(super) struct GitState {
    /// Settings files that commands have made, in repositories of their own.
    new_settings: HashSet<PathBuf>,
    /// Pointers that a command is writing, each to a file in memory.
    pointers: Vec<(PathBuf, std::fs::File)>,
    checkouts: Vec<checkout::Checkout>,
}

impl GitState {
    pub fn is_settled(&self) -> bool {
        self.pointers.is_empty()
    }

    pub fn drop_empty_pointers(&mut self) {
        self.pointers.clear();
    }
}

impl Files {
    /// The `.git`, or the repository's common folder, that the path is in.
    pub(super) fn git_top<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let root = &self.judge.root;
        let common = self.judge.rules.git_folders.first().filter(|common| is_within(real, common));
        // A worktree may lie inside its bare repository.
        if let Some(common) = common.filter(|common| !(is_within(root, common) && is_within(real, root))) {
            return real.ancestors().find(|step| step == common);
        }
        let is_named_git = |step: &&Path| step.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"));
        real.ancestors().take_while(|step| step != root).filter(is_named_git).last()
    }

    /// Of the project's Git folders, the innermost that holds the path.
    fn known_git_folder(&self, real: &Path) -> Option<&PathBuf> {
        let holding = self.judge.rules.git_folders.iter().filter(|folder| is_within(real, folder));
        holding.max_by_key(|folder| folder.as_os_str().len())
    }

    /// `None` for a path that is not Git's.
    pub(super) fn judge_git(
        &mut self,
        call: &Call,
        real: &Path,
        kind: Kind,
    ) -> Option<Result<(Zone, GitFile), Refusal>> {
        let top = self.git_top(real)?;
        Some(self.check_git_is_open(real, top, kind).map(|()| {
            // Undo leaves what Git did, as later commits may rest on it. It mends what `rm` did.
            let is_new_object = real.iter().any(|name| name == "objects") && real.symlink_metadata().is_err();
            let zone = if is_new_object || caller::is_bookkeeping(call) { Zone::Unrecorded } else { Zone::Journal };
            (zone, self.classify(real, top, kind))
        }))
    }

    fn check_git_is_open(&self, real: &Path, top: &Path, kind: Kind) -> Result<(), Refusal> {
        let (judge, scope) = (&self.judge, &self.judge.rules.scope);
        let mut guards = judge.rules.guarded.iter().filter(|(path, _)| is_within(real, path));
        if let Some((_, reason)) = guards.find(|(_, reason)| reason != GIT_CONTROL) {
            return Err(judge.refuse(real, reason));
        }
        let inside = real.strip_prefix(top).unwrap_or(real);
        let is_projects = judge.rules.git_folders.first().is_some_and(|common| common == top);
        let worktree = top.parent().unwrap_or(top);
        match worktree.strip_prefix(&judge.root) {
            _ if is_projects => {}
            Ok(relative) if relative == Path::new("") => {}
            Ok(relative) => judge.check_scope(relative, Kind::Folder)?,
            Err(_) if judge.rules.outside.iter().any(|approved| is_within(real, approved)) => return Ok(()),
            Err(_) => return Err(judge.refuse(real, protected::NOT_APPROVED)),
        }
        let first = inside.iter().next().and_then(|name| name.to_str()).unwrap_or_default();
        let is_in_folder = inside.iter().nth(1).is_some() || kind != Kind::File;
        if is_projects && is_within(&judge.root, top) && is_in_folder && !OWN_FOLDERS.contains(&first) {
            return Err(judge.refuse(real, protected::NOT_APPROVED));
        }
        if scope.git || self.is_lfs_scratch(real) {
            return Ok(());
        }
        Err(judge.refuse(real, format!("Git's own data, which {} may not change", scope.name)))
    }

    /// Even `git status` makes LFS write: a temporary file, which it then adds to its objects.
    fn is_lfs_scratch(&self, real: &Path) -> bool {
        self.known_git_folder(real).and_then(|folder| real.strip_prefix(folder).ok()).is_some_and(|inside| {
            inside.starts_with("lfs") && (!inside.starts_with("lfs/objects") || real.symlink_metadata().is_err())
        })
    }

    fn classify(&self, real: &Path, top: &Path, kind: Kind) -> GitFile {
        let is_folder = matches!(kind, Kind::Folder | Kind::EmptyFolder);
        let name = real.file_name().unwrap_or_default().to_string_lossy();
        let inside = real.strip_prefix(top).unwrap_or(real);
        if inside == Path::new("") {
            return if is_folder { GitFile::Plain } else { GitFile::Pointer };
        }
        if protected::in_project(&Path::new(".git").join(inside)).is_some() || self.judge.guard(real).is_some() {
            let is_in_hooks = inside.parent().is_some_and(|parent| parent.iter().any(|name| name == "hooks"));
            let is_linked_to = self.judge.rules.guarded.iter().any(|(path, _)| path == real);
            return match &*name {
                "hooks" if kind == Kind::EmptyFolder => GitFile::Plain,
                sample if is_in_hooks && sample.ends_with(".sample") && !is_linked_to && kind == Kind::File => {
                    GitFile::Plain
                }
                _ if is_in_hooks || is_folder => GitFile::Hook,
                "config" | "config.worktree" => GitFile::Settings,
                "commondir" => GitFile::Pointer,
                _ => GitFile::Hook,
            };
        }
        let Some(inside) = self.known_git_folder(real).and_then(|folder| real.strip_prefix(folder).ok()) else {
            return GitFile::Plain;
        };
        let names_commits =
            ["HEAD", "packed-refs", "reftable/tables.list"].iter().any(|file| inside == Path::new(file))
                || AUDITED.iter().any(|kind| inside.starts_with(kind));
        match inside {
            _ if is_folder || name.ends_with(".lock") => GitFile::Plain,
            _ if names_commits => GitFile::Reference,
            index if index == Path::new("index") => GitFile::Index,
            _ => GitFile::Plain,
        }
    }

    /// `None` where the file itself may be opened. A pointer is written to memory first, and judged there.
    pub(super) fn open_git_file(&mut self, call: &Call, target: &Target, file: GitFile) -> io::Result<Option<OwnedFd>> {
        let real = &target.location.path;
        match file {
            GitFile::None => Ok(None),
            GitFile::Plain => {
                self.start_checkout(call, real);
                Ok(None)
            }
            GitFile::Pointer if *real != self.judge.root.join(".git") => {
                let memory = rustix::fs::memfd_create("pointer", rustix::fs::MemfdFlags::CLOEXEC)?;
                self.git.pointers.retain(|(path, _)| path != real);
                self.git.pointers.push((real.clone(), memory.try_clone()?.into()));
                Ok(Some(memory))
            }
            _ => Err(self.refuse(self.judge.refuse(real, file.reason()))),
        }
    }

    /// A link in a Git folder could lead Git to settings that nothing protects.
    pub(super) fn check_git_node(&mut self, target: &Target, file: GitFile, node: &Node) -> io::Result<()> {
        // `git init` tries out whether the file system has links, with a name like `tXXXXXX`.
        let name = target.location.name().as_encoded_bytes();
        let is_trial = |to: &Path| to == Path::new("testing") && name.len() == 7 && name.starts_with(b"t");
        match (file, node) {
            (GitFile::None, _) | (GitFile::Plain, Node::Folder { .. } | Node::Socket { .. }) => Ok(()),
            (GitFile::Plain, Node::Link { target }) if is_trial(target) => Ok(()),
            _ => Err(self.refuse(self.judge.refuse(&target.location.path, file.reason()))),
        }
    }

    /// A submodule, another worktree or a nested repository may be removed whole. The project's own controls may not.
    pub(super) fn check_git_removal(&mut self, target: &Target, file: GitFile) -> io::Result<()> {
        let real = &target.location.path;
        if !matches!(file, GitFile::Settings | GitFile::Pointer | GitFile::Hook) {
            return Ok(());
        }
        let own = top_of(&self.judge.root).and_then(own_folder);
        let is_of_another =
            |folder: &PathBuf| ["worktrees", "modules"].iter().any(|it| real.starts_with(folder.join(it)));
        let folder = self.known_git_folder(real).filter(|folder| !is_of_another(folder));
        let is_own =
            folder.is_some_and(|it| Some(it) == own.as_ref() || Some(it) == self.judge.rules.git_folders.first());
        if is_own || *real == self.judge.root.join(".git") {
            return Err(self.refuse(self.judge.refuse(real, GIT_CONTROL)));
        }
        Ok(())
    }

    /// A folder could bring hooks, settings or references along unjudged.
    pub(super) fn check_git_folder_move(&self, real: &Path) -> Result<(), Refusal> {
        self.git_top(real).map_or(Ok(()), |_| Err(self.judge.refuse(real, GIT_CONTROL)))
    }
}
