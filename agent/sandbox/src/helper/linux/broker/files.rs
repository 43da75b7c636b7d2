//! The broker's knowledge of files: where a path lies, who decides there, and what has been refused.

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use hwcode_journal::{Intent, Location, RecordError, Recorder, Status};
use rustix::fs::{FileType, StatVfsMountFlags};
use rustix::io::Errno;

use super::call::{Call, Reply};
use super::git::{GitFile, GitState};
use super::judge::{Judge, Kind, Zone};
use super::records::Records;
use super::request::{Name, Request};
use super::resolve::{open_in_view, real_path};
use super::terminals::Terminals;
use crate::guarded::is_within;
use crate::wire::{Findings, Setup, WriteRules};
use crate::{Backend, Refusal, Scope, protected, shared_temp};

/// `rm -r` can be refused once for every file.
const MOST_NOTED: usize = 1_000;
const NO_SOCKETS: &str = "Commands have no network here, not even this machine's ports: the sandbox is Landlock, and the \
    container around it forbids `pidfd_getfd`. Start the container with `--cap-add SYS_PTRACE`, or ask for the network \
    with the shell tool's `network`.";

/// Who decides about a path.
pub(super) enum Area {
    /// The kernel lets commands write there, as in their temp folder.
    Direct,
    /// The project's rules.
    Governed,
    /// Under Landlock: an entry of `/tmp` or `/dev/shm` that is the session's own, or free.
    Shared,
    /// Under Landlock: the user's package cache with this index, as reached through its private stand-in.
    Cache(usize),
    /// The kernel, which refuses, unless it is a device or a private mount.
    Elsewhere,
}

/// A path that a call is about, and that the broker acts on.
pub(super) struct Target {
    pub location: Location,
    pub status: Option<Status>,
    pub area: Area,
}

impl Target {
    pub fn kind(&self) -> Kind {
        self.status.map_or(Kind::File, |status| kind_of(status.kind))
    }
}

pub(super) fn kind_of(kind: FileType) -> Kind {
    match kind {
        FileType::Directory => Kind::Folder,
        FileType::Symlink => Kind::Link,
        _ => Kind::File,
    }
}

pub(in crate::helper::linux) struct Files {
    pub(super) setup: Setup,
    pub(super) judge: Judge,
    pub(super) records: Records,
    pub(super) git: GitState,
    pub(super) terminals: Terminals,
    pub(super) own_umask: u32,
    pub(super) findings: Findings,
    noted: HashSet<PathBuf>,
}

impl Files {
    /// Until the first command brings its rules, nothing may be written.
    pub fn new(setup: Setup) -> Files {
        let own_umask = rustix::process::umask(rustix::fs::Mode::empty());
        rustix::process::umask(own_umask);
        Files {
            judge: Judge::new(setup.root.clone(), WriteRules::of(Scope::nothing("the sandbox"))),
            setup,
            records: Records::default(),
            git: GitState::default(),
            terminals: Terminals::default(),
            own_umask: own_umask.bits(),
            findings: Findings::default(),
            noted: HashSet::new(),
        }
    }

    /// `rules` are `None` if they are the same as for the last command.
    pub fn start_command(&mut self, rules: Option<WriteRules>) {
        self.judge.forget_answers();
        if let Some(rules) = rules {
            self.judge.rules = rules;
        }
    }

    pub fn has_unfinished(&self) -> bool {
        self.records.has_unfinished()
    }

    /// Whether [`Self::end_command`] has anything to do.
    pub fn is_settled(&self) -> bool {
        !self.has_unfinished() && self.judge.drafts.is_empty() && self.git.is_settled()
    }

    pub(super) fn note_results(&mut self) {
        if let Err(error) = self.records.note_results() {
            self.note(format!("The journal could not be written ({error}), so undo may leave some files as they are."));
        }
    }

    /// A job that is still running may be about to rename its temporary files.
    pub fn end_command(&mut self, has_jobs: bool) {
        self.land_pointers();
        if !has_jobs {
            self.git.drop_empty_pointers();
            self.remove_drafts();
        }
        self.note_results();
    }

    fn remove_drafts(&mut self) {
        for draft in std::mem::take(&mut self.judge.drafts) {
            let Ok(location) = Location::open(&draft) else { continue };
            if matches!(location.status(), Ok(Some(_))) {
                let outcome =
                    hwcode_disk::remove(&crate::folder::descriptor_path(&location.folder).join(location.name()));
                let reason = outcome.map_or("not removed, although it is", |()| "removed again, as it is");
                self.refuse(self.judge.refuse(&draft, format!("{reason} outside {}", self.judge.rules.scope.name)));
            }
        }
    }

    pub fn take_findings(&mut self) -> Findings {
        self.noted.clear();
        std::mem::take(&mut self.findings)
    }

    pub(super) fn answer(&mut self, call: &Call, request: Request) -> io::Result<Reply> {
        self.land_pointers();
        let reply = match request {
            Request::Open { name, flags, mode } => self.open(call, &name, flags, mode),
            Request::Truncate { name, length } => self.truncate(call, &name, length),
            Request::Create { name, node } => self.create(call, &name, &node),
            Request::Remove { name, is_folder } => self.remove(call, &name, is_folder),
            Request::Rename { from, to, flags } => self.rename(call, &from, &to, flags),
            Request::Link { from, to } => self.link(call, &from, &to),
            Request::Change { name, metadata } => self.change_metadata(call, &name, &metadata),
            Request::Test { name, access } => self.test(call, &name, access),
            Request::Socket => {
                self.note(NO_SOCKETS.into());
                Err(Errno::ACCESS.into())
            }
            Request::Other => Ok(Reply::Continue),
        };
        self.records.end_call();
        reply
    }

    pub(super) fn is_landlock(&self) -> bool {
        self.setup.backend == Backend::Landlock
    }

    pub(super) fn area(&self, name: &Name, real: &Path) -> Area {
        let cache =
            || self.setup.caches.iter().position(|cache| is_within(real, &cache.of_user) && real != cache.of_user);
        let is_through_link = self.setup.caches.iter().any(|cache| name.path.starts_with(&cache.private));
        if self.setup.direct.iter().any(|tree| is_within(real, tree)) {
            Area::Direct
        } else if let Some(index) = cache().filter(|_| is_through_link) {
            Area::Cache(index)
        } else if self.judge.governs(real) && !self.is_private_temp(real) {
            Area::Governed
        } else if let Some(index) = cache().filter(|_| name.path.is_relative()) {
            Area::Cache(index)
        } else if self.is_landlock() && self.is_unprotected(real) && shared_temp::is_open(&self.setup.claims, real) {
            Area::Shared
        } else {
            Area::Elsewhere
        }
    }

    /// `/tmp` is never on the way to an approved path, nor beside one: commands have their own.
    fn is_private_temp(&self, real: &Path) -> bool {
        let is_own = |path: &PathBuf| is_within(real, path) || is_within(path, real);
        let mut own = self.judge.rules.outside.iter().chain([&self.judge.root]).chain(&self.judge.rules.git_folders);
        real.parent() == Some(Path::new("/tmp")) && !own.any(is_own)
    }

    fn is_unprotected(&self, real: &Path) -> bool {
        self.judge.guard(real).is_none() && protected::in_project(real).is_none()
    }

    /// `None` where the call is the kernel's to make. With `needs_bytes`, the file itself will be written.
    pub(super) fn target(&mut self, call: &Call, name: &Name, needs_bytes: bool) -> io::Result<Option<Target>> {
        let Some(real) = real_path(call, name)? else { return Ok(None) };
        match self.area(name, &real) {
            Area::Direct => Ok(None),
            Area::Elsewhere => {
                self.note_elsewhere(call, &real);
                Ok(None)
            }
            area => self.open_target(call, &real, area, needs_bytes).map(Some),
        }
    }

    pub(super) fn open_target(
        &mut self,
        call: &Call,
        real: &Path,
        area: Area,
        needs_bytes: bool,
    ) -> io::Result<Target> {
        call.check_still_waiting()?;
        let location = match area {
            Area::Cache(index) => {
                if let Some(reason) = self.judge.guard(real) {
                    return Err(self.refuse(Refusal::new(real, reason)));
                }
                let cache = &self.setup.caches[index];
                let relative = real.strip_prefix(&cache.of_user).map_err(io::Error::other)?;
                super::caches::make_private(cache, relative, needs_bytes)?
            }
            _ => Location::open(real)?,
        };
        Ok(Target { status: location.status()?, location, area })
    }

    /// Whether the target may change, and how that is recorded. Git's own files take a closer look.
    pub(super) fn allow(&mut self, call: &Call, target: &Target, kind: Kind) -> io::Result<(Zone, GitFile)> {
        if !matches!(target.area, Area::Governed) {
            return Ok((Zone::Unrecorded, GitFile::None));
        }
        self.decide(call, &target.location.path, kind).map_err(|refusal| {
            self.spoil_checkout(call, &target.location.path);
            self.refuse(refusal)
        })
    }

    pub(super) fn decide(&mut self, call: &Call, real: &Path, kind: Kind) -> Result<(Zone, GitFile), Refusal> {
        match self.judge_git(call, real, kind) {
            Some(verdict) => verdict,
            None => self.judge.zone(real, kind).map(|zone| (zone, GitFile::None)),
        }
    }

    /// Records what is at `location`, makes the change, and records the result.
    pub(super) fn recorded<T>(
        &mut self,
        call: &Call,
        target: &Target,
        (zone, intent): (Zone, Intent),
        change: impl FnOnce(&mut Self) -> io::Result<T>,
    ) -> io::Result<T> {
        self.record_before(call, &target.location, zone, intent)?;
        let result = change(self);
        self.record_after(call, &target.location, zone);
        if matches!(target.area, Area::Shared) && result.is_ok() {
            shared_temp::update_claim(&self.setup.claims, &target.location.path)?;
        }
        result
    }

    pub(super) fn record_before(&mut self, call: &Call, at: &Location, zone: Zone, intent: Intent) -> io::Result<()> {
        let is_approved = self.judge.rules.opened.iter().any(|opened| is_within(&at.path, opened));
        let kept = self.with_recorder(&at.path, zone, |recorder| match recorder.before(at, intent) {
            Err(RecordError::PastLimit { .. }) if is_approved => recorder.before_without_copy(at),
            kept => kept,
        });
        if kept.is_err() {
            self.spoil_checkout(call, &at.path);
        }
        kept?;
        let checkout = self.checkout_recorder(call, &at.path)?;
        Ok(checkout.map_or(Ok(()), |recorder| recorder.before(at, intent))?)
    }

    /// The change has been made, so a failure here is not the call's. Undo then leaves that path alone.
    pub(super) fn record_after(&mut self, call: &Call, at: &Location, zone: Zone) {
        if let Ok(Some(recorder)) = self.records.of(zone, &self.judge.rules) {
            let _ = recorder.after(at);
        }
        if let Ok(Some(recorder)) = self.checkout_recorder(call, &at.path) {
            let _ = recorder.after(at);
        }
    }

    /// `None` for a zone that has no journal. A change that cannot be recorded is refused.
    pub(super) fn with_recorder<T>(
        &mut self,
        real: &Path,
        zone: Zone,
        record: impl FnOnce(&mut Recorder) -> Result<T, RecordError>,
    ) -> io::Result<Option<T>> {
        let recorder = self.records.of(zone, &self.judge.rules).map_err(RecordError::Io);
        recorder.and_then(|recorder| recorder.map(record).transpose()).map_err(|error| {
            let reason = match error {
                RecordError::PastLimit { .. } => {
                    self.findings
                        .past_limit
                        .extend(real.to_str().filter(|_| self.noted.len() < MOST_NOTED).map(PathBuf::from));
                    format!(
                        "left as it is, as {error}. To change it all the same, ask the user: give the shell tool this \
                         path, or its folder, as `writes`"
                    )
                }
                RecordError::Io(_) => format!("left as it is, as {error}"),
            };
            self.refuse(self.judge.refuse(real, reason))
        })
    }

    /// Notes the refusal for the model, and gives the error for the command.
    pub(super) fn refuse(&mut self, refusal: Refusal) -> io::Error {
        if let Some(refusal) = self.first_for_its_path(refusal) {
            self.findings.refused.push(refusal);
        }
        Errno::ACCESS.into()
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.findings.notes.contains(&note) {
            self.findings.notes.push(note);
        }
    }

    /// The kernel is about to refuse a write outside the project. Programs try many that they can do without.
    pub(super) fn note_elsewhere(&mut self, call: &Call, real: &Path) {
        let is_read_only = |folder: OwnedFd| {
            rustix::fs::fstatvfs(folder).is_ok_and(|mount| mount.f_flag.contains(StatVfsMountFlags::RDONLY))
        };
        let nearest = || open_in_view(call, real).or_else(|_| open_in_view(call, real.parent().unwrap_or(real)));
        let is_device = (real.starts_with("/dev") && !real.starts_with("/dev/shm")) || real.starts_with("/proc");
        if is_device || (!self.is_landlock() && !nearest().is_ok_and(is_read_only)) {
            return;
        }
        // The project may be only a part of its repository.
        if crate::git::top_of(&self.judge.root).is_some_and(|top| is_within(real, top)) {
            self.spoil_checkout(call, real);
        }
        let reason = self.judge.guard(real).unwrap_or(protected::NOT_APPROVED);
        if let Some(refusal) = self.first_for_its_path(Refusal::new(real, reason)) {
            self.findings.elsewhere.push(refusal);
        }
    }

    fn first_for_its_path(&mut self, mut refusal: Refusal) -> Option<Refusal> {
        // It travels as JSON.
        refusal.path = refusal.path.to_string_lossy().into_owned().into();
        (self.noted.len() < MOST_NOTED && self.noted.insert(refusal.path.clone())).then_some(refusal)
    }
}
