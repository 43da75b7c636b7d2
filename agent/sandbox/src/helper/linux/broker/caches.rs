//! Package caches under Landlock, which cannot lay one folder over another.
//!
//! The private cache starts as links to the entries of the user's. When a command writes through such a link, the link
//! becomes a folder of links, and so on down to the file, which becomes a copy. Reading costs nothing extra.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hwcode_journal::{Location, open_folder};
use rustix::fs::{AtFlags, Mode, mkdirat, unlinkat};

use crate::caches::{LinkedCache, link_entries};

/// Makes `relative` writable in the private cache. With `needs_bytes` the file itself must be a copy.
pub(super) fn make_private(cache: &LinkedCache, relative: &Path, needs_bytes: bool) -> io::Result<Location> {
    if cache.hidden.iter().any(|hidden| cache.of_user.join(relative).starts_with(hidden)) {
        return Location::open(&cache.private.join(relative));
    }
    let mut folders: Vec<&Path> = relative.ancestors().skip(1).filter(|folder| *folder != Path::new("")).collect();
    while let Some(folder) = folders.pop() {
        let private = Location::open(&cache.private.join(folder))?;
        let users = cache.of_user.join(folder);
        if private.link_target().is_ok_and(|target| target == users) {
            unlinkat(&private.folder, private.name(), AtFlags::empty())?;
            mkdirat(&private.folder, private.name(), Mode::RWXU)?;
            link_entries(&users, &open_folder(&private.path)?)?;
            let mut list = std::fs::File::options().append(true).create(true).open(&cache.list)?;
            list.write_all(&[folder.as_os_str().as_bytes(), b"\0"].concat())?;
        }
    }
    let private = Location::open(&cache.private.join(relative))?;
    let users = cache.of_user.join(relative);
    if needs_bytes && private.link_target().is_ok_and(|target| target == users) {
        match Location::open(&users).and_then(|users| users.read()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                unlinkat(&private.folder, private.name(), AtFlags::empty())?
            }
            file => {
                let mut file = file?;
                let copy = private.draft(file.metadata()?.permissions().mode() & 0o777)?;
                io::copy(&mut file, &mut copy.file())?;
                copy.publish()?;
            }
        }
    }
    Ok(private)
}
