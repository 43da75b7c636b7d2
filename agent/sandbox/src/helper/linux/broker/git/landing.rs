//! Judges the content of Git's settings, references, index and pointers on its way into place.
//!
//! Git writes these under another name and renames them. The broker reads that file, and writes the judged bytes to a
//! new one, since the command may still have the first open.

use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use git2::Repository;
use hwcode_journal::Location;
use rustix::fs::{AtFlags, unlinkat};

use super::{GitFile, caller};
use crate::Refusal;
use crate::git::commits::{Audit, Objection, Standing, staged, tips};
use crate::git::settings::{self, Allowance};
use crate::git::{own_folder, top_of};
use crate::guarded::is_within;
use crate::helper::linux::broker::call::Call;
use crate::helper::linux::broker::files::Files;
use crate::helper::linux::broker::judge::{Kind, Zone};
use crate::locate::resolve_in;
use crate::protected::{self, GIT_CONTROL};

/// An index of a million files has a fifth of this.
const LARGEST: u64 = 512 << 20;
const HOOKS_MISSING: &str = "This project has Git hooks that are not installed in this clone, so the commit skipped them. \
    They run outside the sandbox, so only the user can install them: with";
/// What shows that a project has hooks, and the command that installs them.
const HOOK_MANAGERS: [(&str, &str); 3] =
    [(".husky", "npx husky"), (".pre-commit-config.yaml", "pre-commit install"), ("lefthook.yml", "lefthook install")];

struct Content {
    bytes: Vec<u8>,
    status: std::fs::Metadata,
}

impl Content {
    fn read(location: &Location) -> io::Result<Option<Content>> {
        let file = match location.read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let (status, mut bytes) = (file.metadata()?, Vec::new());
        if file.take(LARGEST).read_to_end(&mut bytes)? as u64 == LARGEST {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(Some(Content { bytes, status }))
    }

    /// Git compares the index's time with those of the files in it.
    fn write(&self, location: &Location) -> io::Result<()> {
        let draft = location.draft(0o600)?.with(&self.bytes)?;
        draft.file().set_permissions(self.status.permissions())?;
        draft.file().set_modified(self.status.modified()?)?;
        draft.publish()
    }
}

impl Files {
    /// With the whole project in scope, reading a large index at every `git add` would guard very little.
    pub(in super::super) fn is_judged(&self, file: GitFile) -> bool {
        !matches!(file, GitFile::None | GitFile::Plain)
            && (file != GitFile::Index || !self.judge.rules.scope.is_whole())
    }

    pub(in super::super) fn land_git_file(
        &mut self,
        call: &Call,
        from: &Location,
        to: &Location,
        file: GitFile,
    ) -> io::Result<()> {
        let new = Content::read(from)?.ok_or(io::ErrorKind::NotFound)?;
        let old = Content::read(to)?;
        let verdict = match file {
            GitFile::Settings => self.check_settings(&to.path, old.as_ref(), &new),
            GitFile::Reference | GitFile::Index => self.try_commits(call, to, file, old.as_ref(), &new)?,
            _ => Err(self.judge.refuse(&to.path, file.reason())),
        };
        verdict.map_err(|refusal| self.refuse(refusal))?;
        if file == GitFile::Settings {
            new.write(to)?;
        }
        Ok(unlinkat(&from.folder, from.name(), AtFlags::empty())?)
    }

    fn check_settings(&mut self, path: &Path, old: Option<&Content>, new: &Content) -> Result<(), Refusal> {
        let folder = path.parent().unwrap_or(path);
        let is_known = self.judge.rules.git_folders.iter().any(|known| known == folder);
        if old.is_none() && !is_known {
            self.git.new_settings.insert(path.into());
        }
        let is_own_worktree = |named: &Path| own_folder(&resolve_in(folder, named)).is_some_and(|own| own == folder);
        let allowance = Allowance {
            is_new: !is_known && self.git.new_settings.contains(path),
            is_approved: self.judge.rules.opened.iter().any(|opened| opened == path),
            is_own_worktree: &is_own_worktree,
        };
        let text = |content: &Content| content.bytes.iter().copied().map(as_character).collect::<String>();
        settings::check(&old.map(text).unwrap_or_default(), &text(new), &allowance)
            .map_err(|refused| self.judge.refuse(path, refused.to_string()))
    }

    /// Only Git's own library can read every form that references take. So the new file is put in place and looked
    /// at, and the old one comes back if it does not pass.
    fn try_commits(
        &mut self,
        call: &Call,
        to: &Location,
        file: GitFile,
        old: Option<&Content>,
        new: &Content,
    ) -> io::Result<Result<(), Refusal>> {
        let Some(folder) = self.known_git_folder(&to.path).cloned() else { return new.write(to).map(Ok) };
        let inside = to.path.strip_prefix(&folder).unwrap_or(&to.path).to_string_lossy().into_owned();
        let pattern = if inside == "HEAD" || inside.starts_with("refs/") { &inside } else { "refs/*" };
        let is_fetch = caller::is_fetching_from_elsewhere(call);
        // These cannot move HEAD, and a fetch may bring thousands.
        if is_fetch && ["refs/remotes/", "refs/tags/"].iter().any(|kind| inside.starts_with(kind)) {
            return new.write(to).map(Ok);
        }
        let is_whole = self.judge.rules.scope.is_whole();
        let before = self.open_repository(&folder).and_then(|(repository, _)| tips(&repository, pattern));
        let staged_before = (file == GitFile::Index).then(|| staged(&to.path)).flatten();
        // A repository that cannot be read, such as one that is being repaired, has nothing to hold a whole scope to.
        if before.is_err() && is_whole {
            return new.write(to).map(Ok);
        }
        new.write(to)?;
        let audit = || {
            let (before, (repository, worktree)) = (before?, self.open_repository(&folder)?);
            let after = tips(&repository, pattern)?;
            let judge = &mut self.judge;
            let mut standing = |real: &Path| match judge.governs(real).then(|| judge.zone(real, Kind::File)) {
                Some(Ok(Zone::Loan)) if !judge.is_in_scope(real) => Standing::Lent,
                Some(Ok(_)) => Standing::Writable,
                _ => Standing::Closed,
            };
            let mut audit = Audit { repository, worktree, standing: &mut standing };
            match staged_before.zip((file == GitFile::Index).then(|| staged(&to.path)).flatten()) {
                Some((before, after)) => audit.check_index(&before, &after).map(|()| None),
                None => Ok(audit.check_tips(&before, &after, is_fetch)?.then(|| missing_hooks(&audit)).flatten()),
            }
        };
        let objection = match audit() {
            Ok(note) => {
                note.into_iter().for_each(|note| self.note(note));
                return Ok(Ok(()));
            }
            Err(objection) => objection,
        };
        match old {
            Some(old) => old.write(to)?,
            None => unlinkat(&to.folder, to.name(), AtFlags::empty())?,
        }
        let scope = &self.judge.rules.scope.name;
        Ok(Err(match objection {
            Objection::Changes(path) => self.judge.refuse(
                &path,
                format!("closed to {scope}, so Git may stage and commit only the version in the tree or in HEAD"),
            ),
            Objection::Unreadable(why) => {
                self.judge.refuse(&to.path, format!("left as it is, as its new content cannot be checked: {why}"))
            }
        }))
    }

    /// With the top of its working tree. Branches are shared, and are judged for the project's own worktree.
    fn open_repository(&self, folder: &Path) -> Result<(Repository, PathBuf), Objection> {
        let top = top_of(&self.judge.root);
        let own = top.and_then(own_folder);
        let is_own = self.judge.rules.git_folders.first().is_some_and(|common| common == folder)
            || own.as_deref() == Some(folder);
        if let Some((top, own)) = top.zip(own).filter(|_| is_own) {
            return Ok((Repository::open(own)?, top.into()));
        }
        let repository = Repository::open(folder)?;
        let worktree = repository.workdir().unwrap_or(folder).components().collect();
        Ok((repository, worktree))
    }

    /// Git writes a pointer in place, and reads it only after some other call that comes here.
    pub(in super::super) fn land_pointers(&mut self) {
        for (path, memory) in std::mem::take(&mut self.git.pointers) {
            let mut text = [0; libc::PATH_MAX as usize];
            let length = memory.read_at(&mut text, 0).unwrap_or(0);
            let write = || Location::open(&path)?.draft(0o666)?.with(&text[..length])?.publish();
            if length == 0 {
                self.git.pointers.push((path, memory));
            } else if !self.is_safe_pointer(&path, &text[..length]) || write().is_err() {
                self.refuse(self.judge.refuse(&path, GIT_CONTROL));
            }
        }
    }

    /// It must lead to a worktree's or a submodule's folder, whose hooks and settings are protected.
    fn is_safe_pointer(&self, path: &Path, text: &[u8]) -> bool {
        let folder = path.parent().unwrap_or(path);
        if path.ends_with("commondir") {
            let is_worktree = folder.parent().is_some_and(|parent| parent.ends_with("worktrees"));
            return text == b"../..\n"
                && is_worktree
                && folder.ancestors().nth(2).is_some_and(|git| git.join("HEAD").is_file());
        }
        let named = str::from_utf8(text).ok().and_then(|text| text.strip_prefix("gitdir: ")?.strip_suffix('\n'));
        let Some(named) = named.filter(|named| !named.contains(char::is_control)).map(Path::new) else { return false };
        let mut target = folder.to_owned();
        for step in named.components() {
            match step {
                Component::ParentDir => drop(target.pop()),
                step => target.push(step),
            }
        }
        let has_late_step_up = named
            .components()
            .skip_while(|step| *step == Component::ParentDir)
            .any(|step| step == Component::ParentDir);
        let is_protected = |top: &Path| {
            let inside = Path::new(".git").join(target.strip_prefix(top).unwrap_or(&target));
            let is_own =
                is_within(top, &self.judge.root) || self.judge.rules.git_folders.iter().any(|known| known == top);
            is_own
                && protected::in_project(&inside.join("config")).is_some()
                && protected::in_project(&inside).is_none()
        };
        !has_late_step_up && resolve_in(folder, named) == target && self.git_top(&target).is_some_and(is_protected)
    }
}

/// Each byte becomes a character of its own, and none a control character, so two texts are equal only if their bytes are.
fn as_character(byte: u8) -> char {
    char::from_u32(u32::from(byte) + if byte.is_ascii() { 0 } else { 0x100 }).unwrap_or('?')
}

fn missing_hooks(audit: &Audit) -> Option<String> {
    let has_own_path = audit.repository.config().and_then(|config| config.get_path("core.hookspath")).is_ok();
    let is_installed = has_own_path || audit.repository.commondir().join("hooks/pre-commit").exists();
    let (_, command) = HOOK_MANAGERS.iter().find(|(mark, _)| !is_installed && audit.worktree.join(mark).exists())?;
    Some(format!("{HOOKS_MISSING} `{command}` in their own shell, or after `!` on the screen."))
}
