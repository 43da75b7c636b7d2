//! The calls that concern two paths: renaming, and making a hard link.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hwcode_journal::{Intent, LARGEST_HASHED, Location};
use rustix::fs::{AtFlags, FileType, RenameFlags, linkat, renameat_with};
use rustix::io::Errno;

use super::call::{Call, Reply};
use super::files::{Area, Files, Target, kind_of};
use super::git::GitFile;
use super::judge::{Kind, Zone};
use super::request::Name;
use super::resolve::{Resolved, real_path, resolve};
use crate::folder::descriptor_path;

/// Something inside a folder that is being renamed, or that folder itself.
struct Moving {
    from: (PathBuf, Zone),
    to: (PathBuf, Zone),
}

impl Files {
    pub(super) fn link(&mut self, call: &Call, from: &Name, to: &Name) -> io::Result<Reply> {
        // Or the new name would be one of the links that stand for the user's cache.
        if let Ok(Resolved::Path(real)) = resolve(call, &Name { follows: true, path: from.path.clone(), ..*from })
            && matches!(self.area(from, &real), Area::Cache(_))
        {
            return Err(Errno::XDEV.into());
        }
        let Some((source, target)) = self.pair(call, from, to, Intent::Write)? else { return Ok(Reply::Continue) };
        if target.status.is_some() {
            return Err(Errno::EXIST.into());
        }
        // The old name must be writable too, as a file that is already open could be written through the new one.
        self.allow_plain(call, &source, source.kind())?;
        let (zone, git_file) = self.allow(call, &target, source.kind())?;
        if git_file != GitFile::None && (git_file != GitFile::Plain || !is_regular(&source)) {
            return Err(self.refuse(self.judge.refuse(&target.location.path, git_file.reason())));
        }
        let (old, new) = (&source.location, &target.location);
        self.recorded(call, &target, (zone, Intent::Write), |_| {
            Ok(linkat(&old.folder, old.name(), &new.folder, new.name(), AtFlags::empty())?)
        })?;
        Ok(Reply::Done)
    }

    pub(super) fn rename(&mut self, call: &Call, from: &Name, to: &Name, flags: RenameFlags) -> io::Result<Reply> {
        let Some((source, target)) = self.pair(call, from, to, Intent::Move)? else { return Ok(Reply::Continue) };
        let is_folder = source.kind() == Kind::Folder;
        let is_from_temp = matches!((&source.area, &target.area), (Area::Direct, Area::Governed));
        if is_from_temp && !is_regular(&source) {
            return Err(Errno::XDEV.into());
        }
        match target.status {
            _ if !RenameFlags::NOREPLACE.contains(flags) => return Err(Errno::INVAL.into()),
            _ if !is_folder && (from.ends_in_slash() || to.ends_in_slash()) => return Err(Errno::NOTDIR.into()),
            Some(_) if flags.contains(RenameFlags::NOREPLACE) => return Err(Errno::EXIST.into()),
            Some(_) if source.location.path == target.location.path => return Ok(Reply::Done),
            Some(_) if is_folder && target.kind() != Kind::Folder => return Err(Errno::NOTDIR.into()),
            Some(_) if !is_folder && target.kind() == Kind::Folder => return Err(Errno::ISDIR.into()),
            _ => {}
        }
        let (old, new) = (&source.location, &target.location);
        let rename = || Ok(renameat_with(&old.folder, old.name(), &new.folder, new.name(), flags)?);
        if is_folder && matches!(source.area, Area::Governed) {
            return self.rename_folder(call, &source, &target, rename).map(|()| Reply::Done);
        }
        // It is only a link's new place that could stand in for a folder.
        let (old_zone, old_git_file) = self.allow(call, &source, Kind::File)?;
        self.check_git_removal(&source, old_git_file)?;
        let is_draft = self.judge.drafts.contains(&old.path);
        if is_draft && target.status.is_none() && self.judge.is_named_after_writable(&new.path) {
            self.allow_draft(&target, Kind::File);
        }
        let (new_zone, git_file) = self.allow(call, &target, source.kind())?;
        self.check_not_lost(old_zone, &new.path, new_zone, Kind::File)?;
        if git_file != GitFile::None && !is_regular(&source) {
            return Err(self.refuse(self.judge.refuse(&new.path, git_file.reason())));
        }
        self.check_checkout(&old.path)?;
        let is_large = source.status.is_some_and(|status| status.size > LARGEST_HASHED);
        if is_large && (old_zone, new_zone) == (Zone::Journal, Zone::Journal) && git_file == GitFile::None {
            return self.rename_whole(&old.path, new, old_zone, rename).map(|()| Reply::Done);
        }
        self.recorded(call, &target, (new_zone, Intent::Remove), |files| {
            files.recorded(call, &source, (old_zone, Intent::Move), |files| match files.is_judged(git_file) {
                true => files.land_git_file(call, old, new, git_file),
                false => rename(),
            })
        })?;
        if is_from_temp {
            self.check_arrival(new)?;
        }
        self.end_checkout(&old.path);
        Ok(Reply::Done)
    }

    /// `None` where the call is the kernel's to make. Between the project and any other place a file is copied, as
    /// between two disks: `mv` and libraries do so when told `EXDEV`, and the journal then sees each half.
    fn pair(&mut self, call: &Call, from: &Name, to: &Name, intent: Intent) -> io::Result<Option<(Target, Target)>> {
        let (Some(old), Some(new)) = (real_path(call, from)?, real_path(call, to)?) else {
            return Ok(None);
        };
        let (source, target) = match (self.area(from, &old), self.area(to, &new)) {
            (Area::Direct | Area::Elsewhere, area @ (Area::Direct | Area::Elsewhere)) => {
                if matches!(area, Area::Elsewhere) {
                    self.note_elsewhere(call, &new);
                }
                return Ok(None);
            }
            (Area::Governed, Area::Governed) => (Area::Governed, Area::Governed),
            // Programs write a file in `$TMPDIR` and rename it into place.
            (Area::Direct, Area::Governed)
                if intent == Intent::Move && old.starts_with(&self.setup.temp) && old.is_file() =>
            {
                (Area::Direct, Area::Governed)
            }
            (Area::Governed, _) if intent == Intent::Move => {
                // Or `mv` would copy it, and only then find that it must stay.
                let source = self.open_target(call, &old, Area::Governed, false)?;
                source.status.ok_or(Errno::NOENT)?;
                self.allow(call, &source, if source.kind() == Kind::Folder { Kind::Folder } else { Kind::File })?;
                return Err(Errno::XDEV.into());
            }
            (Area::Governed | Area::Elsewhere, _) | (_, Area::Governed | Area::Elsewhere) => {
                return Err(Errno::XDEV.into());
            }
            areas => areas,
        };
        let source = self.open_target(call, &old, source, false)?;
        source.status.ok_or(Errno::NOENT)?;
        Ok(Some((source, self.open_target(call, &new, target, false)?)))
    }

    /// The command can change its temp folder unseen, so what has arrived may not be the file that was judged.
    fn check_arrival(&mut self, location: &Location) -> io::Result<()> {
        let status = location.status()?;
        let is_file = status.is_some_and(|status| status.kind == FileType::RegularFile);
        let checked = if is_file { self.separate_from_other_names(location, status) } else { Err(Errno::XDEV.into()) };
        checked.or_else(|error| {
            hwcode_disk::remove(&descriptor_path(&location.folder).join(location.name())).and(Err(error))
        })
    }

    /// Build output outside the scope is taken back, and a file of the project would go with it.
    fn check_not_lost(&mut self, from: Zone, to: &Path, zone: Zone, kind: Kind) -> io::Result<()> {
        match to.strip_prefix(&self.judge.root) {
            Ok(relative) if (from, zone) == (Zone::Journal, Zone::Loan) => {
                self.judge.check_scope(relative, kind).map_err(|refusal| self.refuse(refusal))
            }
            _ => Ok(()),
        }
    }

    /// Everything in the folder is removed from one path and put at another, so each is judged at both.
    fn rename_folder(
        &mut self,
        call: &Call,
        source: &Target,
        target: &Target,
        rename: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let (old, new) = (&source.location.path, &target.location.path);
        if new.starts_with(old) {
            return Err(Errno::INVAL.into());
        }
        for path in [old, new] {
            self.check_git_folder_move(path).and_then(|()| self.judge.check_nothing_guarded_below(path)).map_err(
                |refusal| {
                    self.spoil_checkout(call, path);
                    self.refuse(refusal)
                },
            )?;
        }
        let mut all = Vec::new();
        self.judge_move(call, (old, new), FileType::Directory, &mut all)?;
        let zone = all[0].from.1;
        let is_whole = all.iter().all(|moving| (moving.from.1 == zone) == (moving.to.1 == zone));
        // What the folder's own journal covers needs no record of its own.
        all.retain(|moving| !is_whole || moving.from.1 != zone);
        for Moving { from: (path, zone), .. } in all.iter().rev().filter(|moving| moving.from.1 != Zone::Unrecorded) {
            self.record_before(call, &Location::open(path)?, *zone, Intent::Move)?;
        }
        let renamed = if is_whole { self.rename_whole(old, &target.location, zone, rename) } else { rename() };
        self.note_results();
        renamed?;
        for Moving { to: (path, zone), .. } in &all {
            self.with_recorder(path, *zone, |recorder| Ok(recorder.arrived(path)?))?;
        }
        Ok(())
    }

    fn rename_whole(
        &mut self,
        from: &Path,
        to: &Location,
        zone: Zone,
        rename: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut rename = Some(rename);
        let mut once = || rename.take().map_or(Ok(()), |rename| rename());
        let recorded = self.with_recorder(&to.path, zone, |recorder| recorder.move_whole(from, to, &mut once))?;
        recorded.unwrap_or_else(once)
    }

    /// Adds the path and all below it to `all`, folders first.
    fn judge_move(
        &mut self,
        call: &Call,
        (old, new): (&Path, &Path),
        file_type: FileType,
        all: &mut Vec<Moving>,
    ) -> io::Result<()> {
        let kind = if file_type == FileType::Directory { Kind::EmptyFolder } else { kind_of(file_type) };
        let verdict = self.decide(call, old, kind).and_then(|(from, _)| Ok((from, self.decide(call, new, kind)?.0)));
        let (from, mut to) = verdict.map_err(|refusal| self.refuse(refusal))?;
        self.check_not_lost(from, new, to, kind)?;
        // A cache is known by the files beside it, which are not at the new place yet.
        if from == Zone::Loan && all.first().is_some_and(|top| top.from.1 != Zone::Loan) {
            to = Zone::Loan;
        }
        all.push(Moving { from: (old.into(), from), to: (new.into(), to) });
        if file_type != FileType::Directory {
            return Ok(());
        }
        for entry in fs::read_dir(old)? {
            let entry = entry?;
            // A repository moves as it is, and its hooks and settings are protected by their names anywhere.
            if entry.file_name() == ".git" {
                continue;
            }
            let file_type = match entry.file_type()? {
                found if found.is_dir() => FileType::Directory,
                found if found.is_symlink() => FileType::Symlink,
                _ => FileType::RegularFile,
            };
            self.judge_move(call, (&entry.path(), &new.join(entry.file_name())), file_type, all)?;
        }
        Ok(())
    }
}

fn is_regular(target: &Target) -> bool {
    target.status.is_some_and(|status| status.kind == FileType::RegularFile)
}
