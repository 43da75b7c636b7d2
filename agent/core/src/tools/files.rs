//! File access for tools, which run outside the sandbox.
//!
//! Every path here has had its links resolved and has been judged by the door. A link found on it now was put there
//! since, by a background job perhaps, so none is followed.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Component, Path, PathBuf};

use hwcode_disk::{Draft, PASS_THROUGH};
use rustix::fs::{Mode, OFlags, mkdirat, open, openat};
use rustix::io::Errno;

/// The largest file that is edited, or fingerprinted when it is read.
pub const MAX_TEXT_BYTES: u64 = 16 * 1024 * 1024;

pub const BOM: &str = "\u{feff}";

/// Opens a regular file, without waiting on a FIFO or a device.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let (folder, name) = parent_of(path, false)?;
    open_in(&folder, name)
}

/// The same for many files. It keeps the last one's folder open, as getting there costs more than reading the file.
#[derive(Default)]
pub struct Opener(Option<(PathBuf, OwnedFd)>);

impl Opener {
    pub fn open(&mut self, path: &Path) -> io::Result<File> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let kept = match self.0.take().filter(|(last, _)| last.as_os_str() == parent.as_os_str()) {
            Some(kept) => kept,
            None => (parent.to_owned(), parent_of(path, false)?.0),
        };
        open_in(&self.0.insert(kept).1, name)
    }
}

pub fn read_whole(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open_regular(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(io::Error::other(format!("it has {size} bytes, and the limit is {limit}")));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces the file in one step, keeping its mode. Other hard links to the old bytes are not touched.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (folder, name) = parent_of(path, true)?;
    let before = match open_in(&folder, name) {
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    if before.as_ref().is_some_and(|before| before.permissions().readonly()) {
        return Err(io::Error::other("the file is marked read-only"));
    }
    let draft = Draft::in_folder(folder, name, 0o666)?;
    if let Some(before) = before {
        // Only root may give a file away, and only root needs to.
        let _ = fchown(draft.file(), Some(before.uid()), Some(before.gid()));
        draft.file().set_permissions(before.permissions())?;
    }
    draft.with(bytes)?.publish()
}

/// Text as the model sees and writes it: no BOM, and LF line ends.
pub fn plain_text(bytes: &[u8]) -> String {
    crate::typed::decoded(bytes).0.trim_start_matches(BOM).replace("\r\n", "\n")
}

pub fn looks_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8192)]).is_some()
}

fn open_in(folder: &OwnedFd, name: &OsStr) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(openat(folder, name, flags, Mode::empty())?);
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(file),
        kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is a FIFO or a device, not a regular file")),
    }
}

fn parent_of(path: &Path, create: bool) -> io::Result<(OwnedFd, &OsStr)> {
    let name = path.file_name().ok_or(io::ErrorKind::IsADirectory)?;
    let flags = PASS_THROUGH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut folder = open("/", flags, Mode::empty())?;
    for step in path.parent().into_iter().flat_map(Path::components).filter(|step| *step != Component::RootDir) {
        let step = step.as_os_str();
        folder = match openat(&folder, step, flags, Mode::empty()) {
            Err(Errno::NOENT) if create => {
                mkdirat(&folder, step, Mode::from_bits_truncate(0o777))?;
                openat(&folder, step, flags, Mode::empty())?
            }
            opened => opened?,
        };
    }
    Ok((folder, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_planted_after_the_decision_is_not_followed() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        replace(&root.join("outside/a"), b"kept").unwrap();
        std::os::unix::fs::symlink(root.join("outside"), root.join("folder")).unwrap();
        std::os::unix::fs::symlink(root.join("outside/a"), root.join("file")).unwrap();
        for planted in ["folder/a", "file"] {
            assert!(replace(&root.join(planted), b"bent").is_err());
            assert!(read_whole(&root.join(planted), 100).is_err());
        }
        assert_eq!(read_whole(&root.join("outside/a"), 100).unwrap(), b"kept");
    }
}
