//! Reads that cannot hang and writes that are never seen half done.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::{Context, if_present};

/// Opens a regular file. Anything else is an error, at once: a FIFO would otherwise wait for a writer.
pub(crate) fn open(path: &Path, flags: i32) -> io::Result<(File, u64)> {
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | flags).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata.len())) } else { Err(io::Error::other("not a regular file")) }
}

pub(crate) fn read(path: &Path, flags: i32, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open(path, flags)?;
    let mut bytes = Vec::with_capacity(size.min(limit) as usize);
    if size > limit || file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// The paths in `folder`, or none if it does not exist.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_present(fs::read_dir(folder)).doing("list", folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>().doing("list", folder)
}

/// Puts a file back in the project.
pub(crate) fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let draft = hwcode_disk::Draft::of(path, 0o600)?.with(bytes)?;
    draft.file().set_permissions(fs::Permissions::from_mode(mode))?;
    draft.publish()
}

/// Writes one of the store's own files, and its folder if need be.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    hwcode_disk::save_cache(path, bytes).doing("write", path)
}
