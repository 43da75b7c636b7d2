//! The many system calls that change a file, as the few things that they ask for.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::*;
use rustix::fs::{OFlags, RenameFlags, Timespec, Timestamps};
use rustix::io::Errno;

use super::call::{Call, until_nul};

const SYS_FCHMODAT2: c_long = 452;

/// Each with the position of its flags.
pub(crate) const OPENS: &[(c_long, u32)] = &[
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
    (SYS_openat, 2),
];

/// Calls that ask whether a file may be used, each with the position of its mode.
pub(crate) const TESTS: &[(c_long, u32)] = &[
    #[cfg(target_arch = "x86_64")]
    (SYS_access, 1),
    (SYS_faccessat, 2),
    (SYS_faccessat2, 2),
];

/// Calls that the kernel refuses by itself where the sandbox has not opened a folder.
#[cfg(target_arch = "x86_64")]
pub(crate) const CHANGES: [&[c_long]; 2] =
    [PORTABLE_CHANGES, &[SYS_creat, SYS_mkdir, SYS_mknod, SYS_symlink, SYS_unlink, SYS_rmdir, SYS_rename, SYS_link]];
#[cfg(not(target_arch = "x86_64"))]
pub(crate) const CHANGES: [&[c_long]; 1] = [PORTABLE_CHANGES];
const PORTABLE_CHANGES: &[c_long] = &[
    SYS_openat2,
    SYS_truncate,
    SYS_mkdirat,
    SYS_mknodat,
    SYS_symlinkat,
    SYS_unlinkat,
    SYS_renameat,
    SYS_renameat2,
    SYS_linkat,
];

/// Calls that Landlock does not cover. Under it they never go ahead unjudged.
#[cfg(target_arch = "x86_64")]
pub(crate) const METADATA: [&[c_long]; 2] =
    [PORTABLE_METADATA, &[SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]];
#[cfg(not(target_arch = "x86_64"))]
pub(crate) const METADATA: [&[c_long]; 1] = [PORTABLE_METADATA];
const PORTABLE_METADATA: &[c_long] =
    &[SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat];

/// A file as a call names it.
pub(super) struct Name {
    /// The descriptor of the folder in which a relative path starts. With an empty path, of the file itself.
    pub base: i32,
    pub path: PathBuf,
    /// Whether a link in the last place is followed.
    pub follows: bool,
}

impl Name {
    pub fn ends_in_slash(&self) -> bool {
        self.path.as_os_str().as_bytes().ends_with(b"/")
    }
}

pub(super) enum Request {
    Open {
        name: Name,
        flags: OFlags,
        mode: u32,
    },
    Truncate {
        name: Name,
        length: u64,
    },
    Create {
        name: Name,
        node: Node,
    },
    Remove {
        name: Name,
        is_folder: bool,
    },
    Rename {
        from: Name,
        to: Name,
        flags: RenameFlags,
    },
    Link {
        from: Name,
        to: Name,
    },
    Change {
        name: Name,
        metadata: Metadata,
    },
    Test {
        name: Name,
        access: u32,
    },
    /// `socket` of a family that the sandbox cannot offer here.
    Socket,
    /// Nothing that concerns the broker.
    Other,
}

pub(super) enum Node {
    Folder {
        mode: u32,
    },
    Link {
        target: PathBuf,
    },
    /// `mode` includes the type.
    Special {
        mode: u32,
    },
    Socket {
        descriptor: u64,
    },
}

pub(super) enum Metadata {
    Mode(u32),
    Owner { user: u32, group: u32 },
    Times(Timestamps),
}

impl Request {
    pub fn of(call: &Call) -> io::Result<Request> {
        match decode(call) {
            // The kernel will find the same fault in the arguments, or refuse the call.
            Err(_) if !METADATA.iter().any(|calls| calls.contains(&call.number())) => Ok(Request::Other),
            request => request,
        }
    }
}

#[allow(non_upper_case_globals, reason = "the names of the calls are libc's")]
fn decode(call: &Call) -> io::Result<Request> {
    let [a, b, c, d, e, _] = call.arguments();
    let here = AT_FDCWD as u64;
    let name = |base: u64, pointer: u64, flags: u64| {
        let path = call.path(pointer)?;
        if path.as_os_str().is_empty() && flags as i32 & AT_EMPTY_PATH == 0 {
            return Err(io::Error::from(Errno::NOENT));
        }
        Ok(Name { base: base as i32, path, follows: flags as i32 & AT_SYMLINK_NOFOLLOW == 0 })
    };
    let itself = |base: u64, pointer: u64| name(base, pointer, AT_SYMLINK_NOFOLLOW as u64);
    let descriptor = |base: u64| Name { base: base as i32, path: PathBuf::new(), follows: true };
    let open = |base: u64, pointer: u64, flags: u64, mode: u64| {
        let flags = OFlags::from_bits_retain(flags as u32);
        let follows = !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
        let name = Name { follows, ..itself(base, pointer)? };
        io::Result::Ok(Request::Open { name, flags, mode: mode as u32 & 0o7777 })
    };
    let create = |name: Name, node: Node| Request::Create { name, node };
    let change = |name: Name, metadata: Metadata| Request::Change { name, metadata };
    let owner = |user: u64, group: u64| Metadata::Owner { user: user as u32, group: group as u32 };
    let rename =
        |from, to, flags: u64| Request::Rename { from, to, flags: RenameFlags::from_bits_retain(flags as u32) };
    let name_or_descriptor = |flags: u64| if b == 0 { Ok(descriptor(a)) } else { name(a, b, flags) };

    Ok(match call.number() {
        SYS_openat => open(a, b, c, d)?,
        SYS_openat2 => match numbers(call, c)? {
            [flags, mode, 0] => open(a, b, flags as u64, mode as u64)?,
            // Its ways of resolving a path are not imitated. They are a guard, and programs cope with a refusal.
            _ => Request::Other,
        },
        SYS_truncate => Request::Truncate { name: name(here, a, 0)?, length: b },
        SYS_mkdirat => create(itself(a, b)?, Node::Folder { mode: c as u32 }),
        SYS_mknodat => create(itself(a, b)?, Node::Special { mode: c as u32 }),
        SYS_symlinkat => create(itself(b, c)?, Node::Link { target: call.path(a)? }),
        SYS_unlinkat => Request::Remove { name: itself(a, b)?, is_folder: c as i32 & AT_REMOVEDIR != 0 },
        SYS_renameat => rename(itself(a, b)?, itself(c, d)?, 0),
        SYS_renameat2 => rename(itself(a, b)?, itself(c, d)?, e),
        SYS_linkat => {
            let from = Name { follows: e as i32 & AT_SYMLINK_FOLLOW != 0, ..name(a, b, e)? };
            Request::Link { from, to: itself(c, d)? }
        }
        SYS_fchmod => change(descriptor(a), Metadata::Mode(b as u32)),
        SYS_fchmodat => change(name(a, b, 0)?, Metadata::Mode(c as u32)),
        SYS_FCHMODAT2 => change(name(a, b, d)?, Metadata::Mode(c as u32)),
        SYS_fchown => change(descriptor(a), owner(b, c)),
        SYS_fchownat => change(name(a, b, e)?, owner(c, d)),
        SYS_utimensat => change(name_or_descriptor(d)?, times(call, c, 1)?),
        SYS_faccessat => Request::Test { name: name(a, b, 0)?, access: c as u32 },
        SYS_faccessat2 => Request::Test { name: name(a, b, d)?, access: c as u32 },
        SYS_bind => socket_file(call, a, b, c as u32 as usize)?,
        SYS_socket => Request::Socket,
        #[cfg(target_arch = "x86_64")]
        older => match older {
            SYS_open => open(here, a, b, c)?,
            SYS_creat => open(here, a, (O_CREAT | O_WRONLY | O_TRUNC) as u64, b)?,
            SYS_mkdir => create(itself(here, a)?, Node::Folder { mode: b as u32 }),
            SYS_mknod => create(itself(here, a)?, Node::Special { mode: b as u32 }),
            SYS_symlink => create(itself(here, b)?, Node::Link { target: call.path(a)? }),
            SYS_unlink => Request::Remove { name: itself(here, a)?, is_folder: false },
            SYS_rmdir => Request::Remove { name: itself(here, a)?, is_folder: true },
            SYS_rename => rename(itself(here, a)?, itself(here, b)?, 0),
            SYS_link => Request::Link { from: itself(here, a)?, to: itself(here, b)? },
            SYS_chmod => change(name(here, a, 0)?, Metadata::Mode(b as u32)),
            SYS_chown => change(name(here, a, 0)?, owner(b, c)),
            SYS_lchown => change(itself(here, a)?, owner(b, c)),
            SYS_utimes => change(name(here, a, 0)?, times(call, b, 1_000)?),
            SYS_futimesat => change(name_or_descriptor(0)?, times(call, c, 1_000)?),
            SYS_utime if b == 0 => change(name(here, a, 0)?, times(call, 0, 1)?),
            SYS_utime => {
                let [read, written] = numbers(call, b)?;
                change(name(here, a, 0)?, timestamps([read, 0, written, 0]))
            }
            SYS_access => Request::Test { name: name(here, a, 0)?, access: b as u32 },
            _ => return Err(Errno::NOSYS.into()),
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return Err(Errno::NOSYS.into()),
    })
}

/// Binding a Unix socket to a path creates a file.
fn socket_file(call: &Call, descriptor: u64, pointer: u64, length: usize) -> io::Result<Request> {
    let address = call.read(pointer, length.min(size_of::<sockaddr_un>()))?;
    let path = address.strip_prefix(&(AF_UNIX as sa_family_t).to_ne_bytes()).map(until_nul);
    Ok(path.filter(|path| !path.as_os_str().is_empty()).map_or(Request::Other, |path| Request::Create {
        name: Name { base: AT_FDCWD, path: path.into(), follows: false },
        node: Node::Socket { descriptor },
    }))
}

/// Two times, each as seconds and a fraction whose unit is so many nanoseconds. A null pointer means now.
fn times(call: &Call, pointer: u64, unit: i64) -> io::Result<Metadata> {
    if pointer == 0 {
        return Ok(timestamps([0, UTIME_NOW, 0, UTIME_NOW]));
    }
    let [read, read_fraction, written, written_fraction] = numbers(call, pointer)?;
    Ok(timestamps([read, read_fraction.saturating_mul(unit), written, written_fraction.saturating_mul(unit)]))
}

fn timestamps([read, read_nanoseconds, written, written_nanoseconds]: [i64; 4]) -> Metadata {
    Metadata::Times(Timestamps {
        last_access: Timespec { tv_sec: read, tv_nsec: read_nanoseconds },
        last_modification: Timespec { tv_sec: written, tv_nsec: written_nanoseconds },
    })
}

fn numbers<const COUNT: usize>(call: &Call, pointer: u64) -> io::Result<[i64; COUNT]> {
    let bytes = call.read(pointer, COUNT * size_of::<i64>())?;
    let (words, _) = bytes.as_chunks();
    Ok(std::array::from_fn(|index| i64::from_ne_bytes(words[index])))
}
