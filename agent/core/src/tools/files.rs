//! File access for tools, which run outside the sandbox.
//!
//! Every path here has had its links resolved and has been judged by the door. A link found on it now was put there
//! since, by a background job perhaps, so none is followed.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use hwcode_journal::{Intent, Location, Recorder};

/// The largest file that is edited, or fingerprinted when it is read.
pub const MAX_TEXT_BYTES: u64 = 16 * 1024 * 1024;

pub const BOM: &str = "\u{feff}";

/// Opens a regular file, without waiting on a FIFO or a device.
pub fn open_regular(path: &Path) -> io::Result<File> {
    Location::open(path)?.read()
}

/// The same for many files. It keeps the last one's folder open, as getting there costs more than reading the file.
#[derive(Default)]
pub struct Opener(Option<Location>);

impl Opener {
    pub fn open(&mut self, path: &Path) -> io::Result<File> {
        let is_beside = |last: &Location| last.path.parent().map(Path::as_os_str) == path.parent().map(Path::as_os_str);
        let location = match self.0.take().filter(is_beside) {
            Some(Location { folder, .. }) => Location { folder, path: path.into() },
            None => Location::open(path)?,
        };
        self.0.insert(location).read()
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
pub fn replace(path: &Path, bytes: &[u8], recorder: &mut Recorder) -> io::Result<()> {
    let location = recorder.create_parents(path)?;
    let before = match location.read() {
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    if before.as_ref().is_some_and(|before| before.permissions().readonly()) {
        return Err(io::Error::other("the file is marked read-only"));
    }
    let draft = location.draft(0o666)?;
    if let Some(before) = before {
        // Only root may give a file away, and only root needs to.
        let _ = fchown(draft.file(), Some(before.uid()), Some(before.gid()));
        draft.file().set_permissions(before.permissions())?;
    }
    let draft = draft.with(bytes)?;
    recorder.before(&location, Intent::Remove)?;
    let published = draft.publish();
    // The file has changed either way. Without this note, undo leaves it alone and says so.
    let _ = recorder.note_results();
    published
}

/// Text as the model sees and writes it: no BOM, and LF line ends.
pub fn plain_text(bytes: &[u8]) -> String {
    crate::typed::decoded(bytes).0.trim_start_matches(BOM).replace("\r\n", "\n")
}

pub fn looks_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8192)]).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_planted_after_the_decision_is_not_followed() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let mut recorder = Recorder::open(&root.join("journal"), hwcode_journal::Purpose::Rollback).unwrap();
        replace(&root.join("outside/a"), b"kept", &mut recorder).unwrap();
        std::os::unix::fs::symlink(root.join("outside"), root.join("folder")).unwrap();
        std::os::unix::fs::symlink(root.join("outside/a"), root.join("file")).unwrap();
        for planted in ["folder/a", "file"] {
            assert!(replace(&root.join(planted), b"bent", &mut recorder).is_err());
            assert!(read_whole(&root.join(planted), 100).is_err());
        }
        assert_eq!(read_whole(&root.join("outside/a"), 100).unwrap(), b"kept");
    }
}
