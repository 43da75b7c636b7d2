//! Pseudo-terminals under Landlock, where `/dev/pts` is the host's and also holds the user's own terminals.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, open};

use crate::folder::descriptor_path;
use crate::helper::linux::checked;

/// The terminals that commands have made. A number is soon used again, so each is held by its very file.
#[derive(Default)]
pub(super) struct Terminals(HashMap<PathBuf, OwnedFd>);

impl Terminals {
    /// `None` unless the path asks for a new terminal, or for one that a command made.
    pub fn open(&mut self, path: &Path, flags: OFlags) -> Option<io::Result<OwnedFd>> {
        let flags = (flags & (OFlags::RWMODE | OFlags::NONBLOCK)) | OFlags::NOCTTY | OFlags::CLOEXEC;
        if path == Path::new("/dev/ptmx") || path == Path::new("/dev/pts/ptmx") {
            return Some(self.create(flags));
        }
        self.0.get(path).map(|terminal| Ok(open(descriptor_path(terminal), flags, Mode::empty())?))
    }

    fn create(&mut self, flags: OFlags) -> io::Result<OwnedFd> {
        let controller = open("/dev/ptmx", flags, Mode::empty())?;
        let mut number: libc::c_uint = 0;
        // SAFETY: this request writes one number.
        checked(unsafe { libc::ioctl(controller.as_raw_fd(), libc::TIOCGPTN, &mut number) })?;
        let path = PathBuf::from(format!("/dev/pts/{number}"));
        let terminal = open(&path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        self.0.insert(path, terminal);
        Ok(controller)
    }
}
