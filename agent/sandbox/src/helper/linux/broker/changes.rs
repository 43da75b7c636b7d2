//! The calls that change one path: opening for writing, creating, removing, and changing its metadata.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use hwcode_journal::{Intent, Location, Status, is_open_for_writing};
use rustix::fs::{self, Access, AtFlags, CWD, FileType, Gid, Mode, OFlags, Uid};
use rustix::io::Errno;
use rustix::net::SocketAddrUnix;

use super::call::{Call, Reply};
use super::files::{Area, Files, Target};
use super::git::GitFile;
use super::judge::{Kind, Zone};
use super::request::{Metadata, Name, Node};
use super::resolve::{Resolved, resolve};
use crate::folder::descriptor_path;
use crate::guarded::is_within;

/// Every shell opens these, and the kernel alone decides about them.
const ALWAYS_THERE: [&str; 2] = ["/dev/null", "/dev/tty"];
const ALWAYS: OFlags = OFlags::NOFOLLOW.union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

impl Files {
    pub(super) fn open(&mut self, call: &Call, name: &Name, flags: OFlags, mode: u32) -> io::Result<Reply> {
        let hand_over = |file| Reply::Descriptor { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) };
        let writes = flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::TRUNC);
        if flags.contains(OFlags::PATH) || ALWAYS_THERE.iter().any(|device| name.path.as_os_str() == *device) {
            return Ok(Reply::Continue);
        }
        if let Some(terminal) = self.is_landlock().then(|| self.terminals.open(&name.path, flags)).flatten() {
            return terminal.map(hand_over);
        }
        if !writes && !flags.contains(OFlags::CREATE) {
            return Ok(self.open_to_read(call, name, flags).map_or(Reply::Continue, hand_over));
        }
        if flags.contains(OFlags::TMPFILE) {
            return self.open_nameless(call, name);
        }
        let Some(target) = self.target(call, name, true)? else { return Ok(Reply::Continue) };
        let location = &target.location;
        match target.status.map(|status| status.kind) {
            None if !flags.contains(OFlags::CREATE) => return Err(Errno::NOENT.into()),
            Some(_) if flags.contains(OFlags::CREATE | OFlags::EXCL) => return Err(Errno::EXIST.into()),
            Some(FileType::Directory) => return Err(Errno::ISDIR.into()),
            _ if name.ends_in_slash() && flags.contains(OFlags::CREATE) => return Err(Errno::ISDIR.into()),
            Some(_) if name.ends_in_slash() => return Err(Errno::NOTDIR.into()),
            Some(FileType::Symlink) => return Err(Errno::LOOP.into()),
            Some(_) if !writes => return Ok(self.open_to_read(call, name, flags).map_or(Reply::Continue, hand_over)),
            None | Some(FileType::RegularFile | FileType::Fifo) => {}
            Some(_) => return Err(Errno::NXIO.into()),
        }
        let is_from_mkstemp = flags.contains(OFlags::EXCL | OFlags::RDWR) && mode == 0o600;
        if target.status.is_none() && (is_from_mkstemp || self.judge.is_named_after_writable(&location.path)) {
            self.allow_draft(&target, Kind::File);
        }
        let (zone, git_file) = self.allow(call, &target, Kind::File)?;
        if target.status.is_some_and(|status| status.kind == FileType::Fifo) {
            return open_fifo(call, location, flags);
        }
        if let Some(stand_in) = self.open_git_file(call, &target, git_file)? {
            return Ok(hand_over(stand_in));
        }
        let mode = if target.status.is_none() { mode & !call.umask()? } else { 0 };
        self.open_to_write(call, &target, zone, flags, mode).map(hand_over)
    }

    fn open_to_write(
        &mut self,
        call: &Call,
        target: &Target,
        zone: Zone,
        flags: OFlags,
        mode: u32,
    ) -> io::Result<OwnedFd> {
        let location = &target.location;
        if target.status.is_some() {
            fs::accessat(&location.folder, location.name(), Access::WRITE_OK, AtFlags::empty())?;
        }
        self.recorded(call, target, (zone, Intent::Write), |files| {
            files.separate_from_other_names(location, target.status)?;
            let file = fs::openat(&location.folder, location.name(), flags | ALWAYS, Mode::from_bits_retain(mode))?;
            if mode & files.own_umask != 0 {
                fs::fchmod(&file, Mode::from_bits_retain(mode))?;
            }
            Ok(file)
        })
    }

    /// Landlock opens a folder that holds something hidden entry by entry, so it does not know what was made since.
    fn open_to_read(&self, call: &Call, name: &Name, flags: OFlags) -> Option<OwnedFd> {
        let is_near = |folder: &Path| name.path.starts_with(folder);
        let may_be_new = name.path.is_relative() || is_near(&self.judge.root) || is_near(Path::new("/tmp"));
        if !self.setup.brokers_reads || !may_be_new || flags.contains(OFlags::DIRECTORY) {
            return None;
        }
        let Ok(Resolved::Path(real)) = resolve(call, name) else { return None };
        let is_own = is_within(&real, &self.judge.root) || matches!(self.area(name, &real), Area::Shared);
        if !is_own || self.judge.rules.hidden.iter().any(|hidden| is_within(&real, hidden)) {
            return None;
        }
        let location = Location::open(&real).ok()?;
        location.status().ok()?.filter(|status| status.kind == FileType::RegularFile)?;
        call.check_still_waiting().ok()?;
        fs::openat(&location.folder, location.name(), flags.difference(OFlags::CREATE) | ALWAYS, Mode::empty()).ok()
    }

    /// Not every file system has `O_TMPFILE`, so programs fall back on a named file, which can be judged.
    fn open_nameless(&self, call: &Call, name: &Name) -> io::Result<Reply> {
        match resolve(call, name) {
            Ok(Resolved::Path(real)) if !matches!(self.area(name, &real), Area::Direct) => Err(Errno::OPNOTSUPP.into()),
            _ => Ok(Reply::Continue),
        }
    }

    pub(super) fn allow_draft(&mut self, target: &Target, kind: Kind) {
        let real = &target.location.path;
        let is_candidate = matches!(target.area, Area::Governed) && self.git_top(real).is_none();
        if is_candidate && self.judge.zone(real, kind).is_err() && self.judge.may_draft(real) {
            self.judge.drafts.retain(|draft| draft.symlink_metadata().is_ok());
            self.judge.drafts.push(real.clone());
        }
    }

    pub(super) fn truncate(&mut self, call: &Call, name: &Name, length: u64) -> io::Result<Reply> {
        let Some(target) = self.target(call, name, true)? else { return Ok(Reply::Continue) };
        match target.status.ok_or(Errno::NOENT)?.kind {
            FileType::RegularFile => {}
            FileType::Directory => return Err(Errno::ISDIR.into()),
            _ => return Err(Errno::INVAL.into()),
        }
        let zone = self.allow_plain(call, &target, Kind::File)?;
        File::from(self.open_to_write(call, &target, zone, OFlags::WRONLY, 0)?).set_len(length).map(|()| Reply::Done)
    }

    pub(super) fn create(&mut self, call: &Call, name: &Name, node: &Node) -> io::Result<Reply> {
        // `mkdir -p` tries every folder on its way.
        let exists =
            |real: &Path| matches!(node, Node::Folder { .. }) && super::resolve::open_in_view(call, real).is_ok();
        if matches!(resolve(call, name), Ok(Resolved::Path(real)) if exists(&real)) {
            return Err(Errno::EXIST.into());
        }
        let Some(target) = self.target(call, name, false)? else { return Ok(Reply::Continue) };
        if target.status.is_some() {
            return Err(if matches!(node, Node::Socket { .. }) { Errno::ADDRINUSE } else { Errno::EXIST }.into());
        }
        let kind = match node {
            Node::Folder { .. } => Kind::EmptyFolder,
            _ if name.ends_in_slash() => return Err(Errno::NOENT.into()),
            Node::Link { .. } => Kind::Link,
            Node::Special { .. } | Node::Socket { .. } => Kind::File,
        };
        // The mark of `mkdtemp`.
        if matches!(node, Node::Folder { mode: 0o700 }) {
            self.allow_draft(&target, Kind::Folder);
        }
        let (zone, git_file) = self.allow(call, &target, kind)?;
        self.check_git_node(&target, git_file, node)?;
        let umask = if kind == Kind::Link { 0 } else { call.umask()? };
        let location = &target.location;
        self.recorded(call, &target, (zone, Intent::Write), |files| {
            let (folder, name) = (&location.folder, location.name());
            let asked = match *node {
                Node::Link { ref target } => return Ok(fs::symlinkat(target, folder, name)?),
                Node::Folder { mode } => {
                    fs::mkdirat(folder, name, Mode::from_bits_retain(mode & !umask)).map(|()| mode)
                }
                Node::Special { mode } => {
                    let kind = Some(FileType::from_raw_mode(mode)).filter(|kind| *kind != FileType::Unknown);
                    let permissions = Mode::from_bits_retain(mode & 0o777 & !umask);
                    fs::mknodat(folder, name, kind.unwrap_or(FileType::RegularFile), permissions, 0).map(|()| mode)
                }
                Node::Socket { descriptor } => {
                    let address = SocketAddrUnix::new(descriptor_path(folder).join(name))?;
                    rustix::net::bind(call.borrow(descriptor)?, &address)?;
                    return location.set_mode(0o777 & !umask);
                }
            };
            let mode = asked? & 0o7777 & !umask;
            if mode & files.own_umask == 0 { Ok(()) } else { location.set_mode(mode) }
        })?;
        Ok(Reply::Done)
    }

    pub(super) fn remove(&mut self, call: &Call, name: &Name, is_folder: bool) -> io::Result<Reply> {
        if name.path.file_name().is_none() || name.path.as_os_str().as_encoded_bytes().ends_with(b"/.") {
            return Ok(Reply::Continue);
        }
        // `cargo clean` ends by removing the folder on which its private layer is mounted.
        let is_mount =
            |real: &Path| is_within(real, &self.judge.root) && self.setup.build_folder.as_deref() == Some(real);
        if is_folder && matches!(resolve(call, name), Ok(Resolved::Path(real)) if is_mount(&real)) {
            return Ok(Reply::Done);
        }
        let Some(target) = self.target(call, name, false)? else { return Ok(Reply::Continue) };
        let kind = match (target.status.ok_or(Errno::NOENT)?.kind == FileType::Directory, is_folder) {
            (true, true) => Kind::EmptyFolder,
            (true, false) => return Err(Errno::ISDIR.into()),
            (false, false) if !name.ends_in_slash() => Kind::File,
            (false, _) => return Err(Errno::NOTDIR.into()),
        };
        let location = &target.location;
        if is_folder && std::fs::read_dir(&location.path).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Errno::NOTEMPTY.into());
        }
        let (zone, git_file) = self.allow(call, &target, kind)?;
        self.check_git_removal(&target, git_file)?;
        let flags = if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        self.recorded(call, &target, (zone, Intent::Remove), |_| {
            Ok(fs::unlinkat(&location.folder, location.name(), flags)?)
        })?;
        self.end_checkout(&location.path);
        Ok(Reply::Done)
    }

    /// For a change that cannot be made to a file whose content is judged.
    pub(super) fn allow_plain(&mut self, call: &Call, target: &Target, kind: Kind) -> io::Result<Zone> {
        match self.allow(call, target, kind)? {
            (zone, GitFile::None | GitFile::Plain) => Ok(zone),
            (_, judged) => Err(self.refuse(self.judge.refuse(&target.location.path, judged.reason()))),
        }
    }

    pub(super) fn change_metadata(&mut self, call: &Call, name: &Name, metadata: &Metadata) -> io::Result<Reply> {
        let real = match resolve(call, name) {
            Ok(Resolved::Path(real)) => real,
            _ if !self.is_landlock() => return Ok(Reply::Continue),
            Ok(Resolved::Nameless(file)) => return apply(&file, metadata).map(|()| Reply::Done),
            Err(error) => return Err(error),
        };
        let area = match self.area(name, &real) {
            Area::Direct if !self.is_landlock() => return Ok(Reply::Continue),
            // Tools mark an entry of their cache as used, and set up a terminal that needs nothing.
            Area::Cache(_) => return Ok(Reply::Done),
            Area::Elsewhere if real.starts_with("/dev") && !real.starts_with("/dev/shm") => return Ok(Reply::Done),
            Area::Elsewhere => {
                self.note_elsewhere(call, &real);
                return if self.is_landlock() { Err(Errno::PERM.into()) } else { Ok(Reply::Continue) };
            }
            area => area,
        };
        let target = self.open_target(call, &real, area, false)?;
        let (location, status) = (&target.location, target.status.ok_or(Errno::NOENT)?);
        let kind = if status.kind == FileType::Directory { Kind::Folder } else { Kind::File };
        let zone = match self.allow(call, &target, kind)? {
            (_, GitFile::Hook) => return Err(self.refuse(self.judge.refuse(&real, GitFile::Hook.reason()))),
            // `git init` tries on its settings whether the file system keeps modes.
            (zone, _) => zone,
        };
        let open = || fs::openat(&location.folder, location.name(), OFlags::PATH | ALWAYS, Mode::empty());
        match *metadata {
            Metadata::Mode(_) if status.kind == FileType::Symlink => return Err(Errno::OPNOTSUPP.into()),
            Metadata::Mode(mode) if mode & 0o7777 == status.mode => {}
            Metadata::Mode(mode) => {
                self.separate_from_other_names(location, target.status)?;
                let recorded =
                    self.with_recorder(&real, zone, |recorder| Ok(recorder.set_mode(location, mode & 0o7777)))?;
                recorded.unwrap_or_else(|| location.set_mode(mode & 0o7777))?;
            }
            // A build tool goes by the time, so that of borrowed output is put back too.
            Metadata::Times(_) if zone == Zone::Loan && status.kind == FileType::RegularFile => {
                self.recorded(call, &target, (zone, Intent::Write), |_| apply(&open()?, metadata))?
            }
            _ => apply(&open()?, metadata)?,
        }
        Ok(Reply::Done)
    }

    /// Gives this name a file of its own. The other names may lie outside the scope, as in pnpm's store.
    pub(super) fn separate_from_other_names(&mut self, location: &Location, status: Option<Status>) -> io::Result<()> {
        let Some(status) = status.filter(|status| status.kind == FileType::RegularFile && status.links > 1) else {
            return Ok(());
        };
        let mut shared = location.read()?;
        // That program would go on writing a file that no longer has this name.
        if is_open_for_writing(&shared) {
            let reason = "open in another program and has other hard links, so it cannot be written from the sandbox";
            return Err(self.refuse(self.judge.refuse(&location.path, reason)));
        }
        let own = location.draft(0o600)?;
        io::copy(&mut shared, &mut own.file())?;
        own.file().set_modified(shared.metadata()?.modified()?)?;
        fs::fchmod(own.file(), Mode::from_bits_retain(status.mode))?;
        own.publish()
    }

    /// A read-only mount would make every file of the project seem unwritable.
    pub(super) fn test(&mut self, call: &Call, name: &Name, access: u32) -> io::Result<Reply> {
        let Ok(Resolved::Path(real)) = resolve(call, name) else { return Ok(Reply::Continue) };
        if !matches!(self.area(name, &real), Area::Governed) || self.judge.guard(&real).is_some() {
            return Ok(Reply::Continue);
        }
        let location = Location::open(&real)?;
        if location.status()?.ok_or(Errno::NOENT)?.kind != FileType::Symlink {
            fs::accessat(&location.folder, location.name(), Access::from_bits_retain(access), AtFlags::empty())?;
        }
        Ok(Reply::Done)
    }
}

/// Opening a FIFO waits for its other end, which may need the broker first.
fn open_fifo(call: &Call, location: &Location, flags: OFlags) -> io::Result<Reply> {
    let fifo = fs::openat(&location.folder, location.name(), OFlags::PATH | ALWAYS, Mode::empty())?;
    let call = call.clone();
    std::thread::Builder::new().spawn(move || {
        let kept = flags & (OFlags::RWMODE | OFlags::NONBLOCK | OFlags::APPEND);
        call.answer(match fs::open(descriptor_path(&fifo), kept | OFlags::CLOEXEC, Mode::empty()) {
            Ok(file) => Reply::Descriptor { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) },
            Err(error) => Reply::Failed(error.raw_os_error()),
        });
    })?;
    Ok(Reply::Later)
}

fn apply(file: &OwnedFd, metadata: &Metadata) -> io::Result<()> {
    match metadata {
        Metadata::Mode(mode) => fs::chmod(descriptor_path(file), Mode::from_bits_retain(mode & 0o7777)),
        Metadata::Times(times) => fs::utimensat(CWD, descriptor_path(file), times, AtFlags::empty()),
        Metadata::Owner { user, group } => {
            let user = (*user != u32::MAX).then(|| Uid::from_raw(*user));
            let group = (*group != u32::MAX).then(|| Gid::from_raw(*group));
            fs::chownat(file, "", user, group, AtFlags::EMPTY_PATH)
        }
    }
    .map_err(io::Error::from)
}
