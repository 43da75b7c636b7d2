//! An SQLite database is several files that only make sense together.
//!
//! Putting back one of them beside a newer other loses commits, so they are all taken back or none is.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const ENDINGS: [&str; 3] = ["-wal", "-shm", "-journal"];

/// The database that a file of this name would belong to.
pub fn database_of(sidecar: &Path) -> Option<&Path> {
    let name = sidecar.as_os_str().as_bytes();
    ENDINGS
        .iter()
        .find_map(|ending| name.strip_suffix(ending.as_bytes()))
        .map(|name| Path::new(OsStr::from_bytes(name)))
}

/// The database first, then the other files that it may have.
pub(crate) fn files_of(database: &Path) -> impl Iterator<Item = PathBuf> {
    [""].into_iter().chain(ENDINGS).map(|ending| {
        let mut path = database.as_os_str().to_owned();
        path.push(ending);
        path.into()
    })
}
