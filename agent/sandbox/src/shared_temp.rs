//! A session's own entries in `/tmp` and `/dev/shm`, for Landlock, which cannot give commands private ones.
//!
//! Commands may make a new entry there, which is then the session's: they may change it, and it goes when the session
//! ends. Each is noted in a file of the session's claims folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::folder;

const FOLDERS: [&str; 2] = ["/tmp", "/dev/shm"];

/// The entry of a shared folder that the path is, or lies in.
fn entry_of(real: &Path) -> Option<&Path> {
    real.ancestors().find(|step| step.parent().is_some_and(|parent| FOLDERS.iter().any(|it| parent == Path::new(it))))
}

fn claim_of(claims: &Path, entry: &Path) -> PathBuf {
    claims.join(folder::name_for(entry.as_os_str().as_bytes()))
}

/// Tells an entry from another that someone has since made under its name.
fn identity(entry: &Path) -> Option<Vec<u8>> {
    let status = entry.symlink_metadata().ok()?;
    let mut identity = format!("{} {:?}\n", status.ino(), status.created().ok()).into_bytes();
    identity.extend(entry.as_os_str().as_bytes());
    Some(identity)
}

pub(crate) fn is_claimed(claims: &Path, real: &Path) -> bool {
    entry_of(real)
        .is_some_and(|entry| fs::read(claim_of(claims, entry)).is_ok_and(|claim| Some(claim) == identity(entry)))
}

/// Whether the path is the session's, or could become so.
#[cfg(target_os = "linux")]
pub(crate) fn is_open(claims: &Path, real: &Path) -> bool {
    (entry_of(real) == Some(real) && real.symlink_metadata().is_err()) || is_claimed(claims, real)
}

/// After a command has made, replaced or removed `real`.
pub(crate) fn update_claim(claims: &Path, real: &Path) -> io::Result<()> {
    match identity(real) {
        _ if entry_of(real) != Some(real) => Ok(()),
        Some(identity) => folder::create_private(claims).and_then(|()| fs::write(claim_of(claims, real), identity)),
        None => folder::remove(&claim_of(claims, real)),
    }
}

/// The file tools keep `/tmp/NAME` in the temp folder. A link lets the script that names it find it.
pub(crate) fn link_named(claims: &Path, temp: &Path, script: &str) -> io::Result<()> {
    for entry in crate::host_tmp::entries_named_in(script) {
        let private = temp.join(entry.file_name().unwrap_or_default());
        if private.symlink_metadata().is_ok() && std::os::unix::fs::symlink(private, &entry).is_ok() {
            update_claim(claims, &entry)?;
        }
    }
    Ok(())
}

/// Removes all that the session has claimed.
pub(crate) fn release(claims: &Path) {
    for claim in folder::entries(claims).filter_map(|claim| fs::read(claim.path()).ok()) {
        let entry = Path::new(OsStr::from_bytes(claim.splitn(2, |byte| *byte == b'\n').last().unwrap_or_default()));
        if is_claimed(claims, entry) {
            // The system clears these folders by itself too.
            let _ = folder::remove(entry);
        }
    }
}
