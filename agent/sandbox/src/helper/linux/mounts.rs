//! The file system as commands see it: the host's, read-only, with a plan's mounts on top.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, ResolveFlags, StatxFlags};
use rustix::mount::{self, FsMountFlags, FsOpenFlags, FsPickFlags, MountAttrFlags, MountPropagationFlags};
use rustix::mount::{MoveMountFlags, OpenTreeFlags};
use rustix::thread::UnshareFlags;

use super::{checked, unshare};
use crate::folder::descriptor_path;
use crate::wire::{Mount, Pin, Source};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

#[derive(Default)]
pub(in crate::helper) struct View {
    overlays: HashMap<PathBuf, OwnedFd>,
    /// The id of the mount that was put on each path. The kernel drops it when the user replaces the file.
    pinned: HashMap<PathBuf, (Pin, u64)>,
}

impl View {
    pub fn probe() -> io::Result<()> {
        enter_namespace()?;
        mount_proc()?;
        read_only(File::open("/")?, true)
    }

    /// The inner error is a folder on which no overlay can be mounted.
    pub fn build(mounts: &[Mount]) -> io::Result<Result<View, PathBuf>> {
        enter_namespace()?;
        // Every source is taken first, while it is still writable and in sight.
        let mut trees = Vec::new();
        for Mount { target, source } in mounts {
            trees.push(match source {
                Source::Bind { from, writable } => copy_of(from, *writable).map_err(|error| at(from, error))?,
                Source::Empty => cover(target)?,
                Source::Overlay { upper, work } => match overlay(target, upper, work) {
                    Ok(tree) => tree,
                    Err(_) => return Ok(Err(target.clone())),
                },
            });
        }
        read_only(File::open("/")?, true)?;
        mount_devices()?;
        mount_proc()?;
        let mut view = View::default();
        let mut covers = Vec::new();
        for (Mount { target, source }, tree) in mounts.iter().zip(trees) {
            if matches!(source, Source::Empty) && !target.exists() {
                continue;
            }
            make_room(target, &tree).and_then(|()| attach(&tree, target)).map_err(|error| at(target, error))?;
            match source {
                Source::Overlay { .. } => drop(view.overlays.insert(target.clone(), tree)),
                Source::Empty => covers.push(tree),
                Source::Bind { .. } => {}
            }
        }
        covers.iter().try_for_each(|cover| read_only(cover, false))?;
        Ok(Ok(view))
    }

    pub fn refresh(&mut self, stale: &[PathBuf], pins: &[(PathBuf, Pin)]) -> io::Result<()> {
        for overlay in stale.iter().filter_map(|target| self.overlays.get(target)) {
            // An overlay remembers its lookups. Reconfiguring makes it forget, at far less than the cost of a new one.
            let flags = FsPickFlags::FSPICK_EMPTY_PATH | FsPickFlags::FSPICK_CLOEXEC;
            mount::fsconfig_reconfigure(mount::fspick(overlay, "", flags)?)?;
        }
        for (path, pin) in pins {
            // What is not in the view needs no protection.
            let Ok(current) = mount_id(path) else { continue };
            if self.pinned.get(path) != Some(&(*pin, current)) {
                let tree = if *pin == Pin::Hidden { cover(path) } else { copy_of(path, false) }?;
                if *pin == Pin::Hidden {
                    read_only(&tree, false)?;
                }
                attach(&tree, path).map_err(|error| at(path, error))?;
                self.pinned.insert(path.clone(), (*pin, mount_id(path)?));
            }
        }
        Ok(())
    }
}

fn enter_namespace() -> io::Result<()> {
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWIPC)?;
    Ok(mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?)
}

/// Read-only, as root may set the kernel's parameters there without any capability.
fn mount_proc() -> io::Result<()> {
    let tree = new_file_system("proc", &[])?;
    read_only(&tree, false)?;
    attach(&tree, Path::new("/proc"))
}

fn mount_devices() -> io::Result<()> {
    let dev = Path::new("/dev");
    let mut trees = Vec::new();
    for device in DEVICES.into_iter().filter(|device| dev.join(device).exists()) {
        trees.push((device, copy_of(&dev.join(device), false)?));
    }
    trees.push(("pts", new_file_system("devpts", &[("ptmxmode", "0666")])?));
    trees.push(("shm", new_file_system("tmpfs", &[])?));
    attach(&new_file_system("tmpfs", &[("mode", "0755")])?, dev)?;
    for (name, tree) in trees {
        make_room(&dev.join(name), &tree)?;
        attach(&tree, &dev.join(name))?;
    }
    DEVICE_LINKS.iter().try_for_each(|(name, target)| symlink(target, dev.join(name)))
}

fn overlay(lower: &Path, upper: &Path, work: &Path) -> io::Result<OwnedFd> {
    // By descriptor, as a comma or a colon in a path would be read as syntax.
    let folders = [File::open(lower)?, File::open(upper)?, File::open(work)?];
    let [lower, upper, work] = folders.each_ref().map(|folder| descriptor_path(folder).display().to_string());
    // Volatile, or unmounting would sync the whole disk.
    let options =
        [("lowerdir", &*lower), ("upperdir", &upper), ("workdir", &work), ("userxattr", ""), ("volatile", "")];
    new_file_system("overlay", &options)
}

fn cover(path: &Path) -> io::Result<OwnedFd> {
    if path.is_dir() { new_file_system("tmpfs", &[("mode", "0755")]) } else { copy_of(Path::new("/dev/null"), false) }
}

fn new_file_system(kind: &str, options: &[(&str, &str)]) -> io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    for (name, value) in options {
        match *value {
            "" => mount::fsconfig_set_flag(&context, *name)?,
            value => mount::fsconfig_set_string(&context, *name, value)?,
        }
    }
    mount::fsconfig_create(&context)?;
    Ok(mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::MOUNT_ATTR_NOSUID)?)
}

/// A link in the last place is taken as it is. One before it is an error: a job may just have put it there.
fn open_exactly(path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

fn copy_of(path: &Path, writable: bool) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = mount::open_tree(open_exactly(path)?, "", flags | OpenTreeFlags::AT_EMPTY_PATH)?;
    if !writable {
        read_only(&tree, true)?;
    }
    Ok(tree)
}

fn attach(tree: &OwnedFd, target: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(mount::move_mount(tree, "", open_exactly(target)?, "", flags)?)
}

/// Makes a mount point where an earlier mount, such as the private `/tmp`, has covered the real one.
fn make_room(target: &Path, tree: &OwnedFd) -> io::Result<()> {
    if target.symlink_metadata().is_ok() {
        return Ok(());
    }
    let is_folder = rustix::fs::FileType::from_raw_mode(rustix::fs::fstat(tree)?.st_mode).is_dir();
    if is_folder {
        return fs::create_dir_all(target);
    }
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(target).map(drop)
}

fn read_only(tree: impl AsFd, recursive: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (tree, size) = (tree.as_fd().as_raw_fd(), size_of_val(&change));
    // SAFETY: the kernel reads `size` bytes of `change`, and an empty string.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, tree, c"".as_ptr(), flags, &change, size) }).map(drop)
}

fn mount_id(path: &Path) -> io::Result<u64> {
    Ok(rustix::fs::statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::MNT_ID)?.stx_mnt_id)
}

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("{} cannot be mounted: {error}", path.display()))
}
