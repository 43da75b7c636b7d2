//! Finds the real path that a command means by a name, in the command's own view of the file system.

use std::ffi::OsString;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rustix::fs::{Mode, OFlags, ResolveFlags, fstat, openat2, readlinkat};
use rustix::io::Errno;

use super::call::Call;
use super::request::Name;
use crate::folder::descriptor_path;

/// As in the kernel.
const MOST_LINKS: usize = 40;

pub(super) enum Resolved {
    /// With no link before its last name, which need not exist.
    Path(PathBuf),
    /// A pipe, a socket or a deleted file.
    Nameless(OwnedFd),
}

/// `None` where the kernel had better find out. A missing folder is an error here: another thread may make it before
/// the kernel looks, which would then refuse a call that is allowed.
pub(super) fn real_path(call: &Call, name: &Name) -> io::Result<Option<PathBuf>> {
    match resolve(call, name) {
        Ok(Resolved::Path(real)) => Ok(Some(real)),
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)) => Err(error),
        _ => Ok(None),
    }
}

pub(super) fn resolve(call: &Call, name: &Name) -> io::Result<Resolved> {
    let base = if name.base == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{}", name.base) };
    if name.path.as_os_str().is_empty() {
        return open_file(call, &base);
    }
    let mut path = if name.path.is_absolute() {
        name.path.clone()
    } else {
        call.link_in_proc(&base).map_err(|_| Errno::BADF)?.join(&name.path)
    };
    for _ in 0..MOST_LINKS {
        if let Some((entry, rest)) = own_entry(call, &path) {
            if rest.as_os_str().is_empty() {
                return open_file(call, &entry);
            }
            path = call.link_in_proc(&entry)?.join(rest);
        }
        let is_dot = path.as_os_str().as_bytes().ends_with(b"/.");
        let Some((parent, last)) = path.parent().zip(path.file_name()).filter(|_| !is_dot) else {
            return Ok(Resolved::Path(open_folder(call, &path)?.1));
        };
        let (folder, parent) = open_folder(call, parent)?;
        match name.follows.then(|| readlinkat(&folder, last, Vec::new())) {
            Some(Ok(target)) => path = parent.join(OsString::from_vec(target.into_bytes())),
            _ => return Ok(Resolved::Path(parent.join(last))),
        }
    }
    Err(Errno::LOOP.into())
}

/// `/proc/self` and `/dev/fd` would mean the broker's own. Gives the entry in the caller's `/proc`, and what follows.
fn own_entry<'a>(call: &Call, path: &'a Path) -> Option<(String, &'a Path)> {
    let descriptor = |rest: &'a Path| {
        let mut names = rest.iter();
        Some((format!("fd/{}", names.next()?.to_str()?.parse::<u32>().ok()?), names.as_path()))
    };
    if let Ok(rest) = path.strip_prefix("/dev/fd") {
        return descriptor(rest);
    }
    let mut names = path.strip_prefix("/proc").ok()?.iter();
    let process = names.next()?.to_str()?;
    if !["self", "thread-self", &call.thread().to_string()].contains(&process) {
        return None;
    }
    match names.next()?.to_str()? {
        "fd" => descriptor(names.as_path()),
        entry @ ("cwd" | "root") => Some((entry.to_owned(), names.as_path())),
        _ => None,
    }
}

fn open_file(call: &Call, entry: &str) -> io::Result<Resolved> {
    let file = call.open_in_proc(entry, OFlags::PATH).map_err(|_| Errno::BADF)?;
    let path = fs::read_link(descriptor_path(&file))?;
    let has_name = path.is_absolute() && fstat(&file)?.st_nlink > 0;
    Ok(if has_name { Resolved::Path(path) } else { Resolved::Nameless(file) })
}

/// With its real path. Most paths have no link in them, and need no second look.
fn open_folder(call: &Call, path: &Path) -> io::Result<(OwnedFd, PathBuf)> {
    let open = |links: ResolveFlags| {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let attempts =
            std::iter::repeat_with(|| openat2(call.root(), path, flags, Mode::empty(), links | ResolveFlags::IN_ROOT));
        // A rename anywhere on the machine makes the kernel unsure of a `..`.
        attempts.take(1_000).find(|opened| !matches!(opened, Err(Errno::AGAIN))).unwrap_or(Err(Errno::AGAIN))
    };
    if !path.components().any(|step| step == Component::ParentDir) {
        match open(ResolveFlags::NO_SYMLINKS) {
            Err(Errno::LOOP) => {}
            opened => return Ok((opened?, path.components().collect())),
        }
    }
    let folder = open(ResolveFlags::NO_MAGICLINKS)?;
    let real = fs::read_link(descriptor_path(&folder))?;
    Ok((folder, real))
}

/// Opens what a real path leads to in the command's view, only to refer to it.
pub(super) fn open_in_view(call: &Call, real: &Path) -> io::Result<OwnedFd> {
    let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
    Ok(openat2(call.root(), real, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), resolve)?)
}
