//! Reads the files that people type, however they were saved. What cannot be read gets its cause and the next step.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::Fault;

/// Each opening quote with its closing one. Word processors and chat programs make the curly ones.
pub const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

/// The most bytes of one kind of file, and what to do about one that has more.
#[derive(Clone, Copy)]
pub struct Most(pub u64, pub &'static str);

impl Most {
    fn admit(self, name: &dyn Display, size: u64) -> Result<(), Fault> {
        let Self(most, advice) = self;
        if size <= most {
            return Ok(());
        }
        let units = [(1 << 20, "MiB"), (1 << 10, "KiB"), (1_000_000, "MB")];
        let (unit, word) = units.into_iter().find(|(unit, _)| most % unit == 0).unwrap_or((1, "bytes"));
        Err(unread(name, format!("it is larger than {} {word}", most / unit), advice))
    }
}

/// A file's text, with no byte order mark and with LF line ends.
pub fn read(path: &Path, most: Most) -> Result<String, Fault> {
    decode(&path.display(), &bytes(path, most)?)
}

/// The same for a file that need not exist.
pub fn optional(path: &Path, most: Most) -> Result<Option<String>, Fault> {
    is_there(path)?.then(|| read(path, most)).transpose()
}

pub fn bytes(path: &Path, most: Most) -> Result<Vec<u8>, Fault> {
    let name = &path.display();
    most.admit(name, size_of_regular(path)?)?;
    drain(name, File::open(path).map_err(|error| failed(name, &error))?, most)
}

/// All the bytes of a pipe.
pub fn drain(name: &dyn Display, source: impl Read, most: Most) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::with_capacity(4096);
    source.take(most.0 + 1).read_to_end(&mut bytes).map_err(|error| failed(name, &error))?;
    most.admit(name, bytes.len() as u64).map(|()| bytes)
}

pub fn decode(name: &dyn Display, bytes: &[u8]) -> Result<String, Fault> {
    let (text, is_broken) = decoded(bytes);
    let mut text = text.trim_start_matches('\u{feff}').to_owned();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    match text.find('\0').or_else(|| is_broken.then(|| text.find(char::REPLACEMENT_CHARACTER))?) {
        None => Ok(text),
        Some(at) => {
            let line = 1 + text[..at].matches('\n').count();
            Err(unread(name, format!("line {line} is not UTF-8 text"), "save it as UTF-8"))
        }
    }
}

/// UTF-8, or the UTF-16 with a byte order mark that PowerShell writes; and whether any byte had to be replaced.
pub(crate) fn decoded(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_broken) = encoding_rs::UTF_8.decode(bytes);
    (text, is_broken)
}

/// Refuses anything else in a file's place. Opening a FIFO would wait for ever.
pub fn size_of_regular(path: &Path) -> Result<u64, Fault> {
    let name = &path.display();
    match fs::metadata(path) {
        Ok(found) if found.is_file() => Ok(found.len()),
        Ok(found) if found.is_dir() => Err(unread(name, "it is a folder", "put a plain file in its place")),
        Ok(_) => Err(unread(name, "it is a FIFO or a device", "put a plain file in its place")),
        Err(error) => match fs::read_link(path) {
            Ok(target) if is_missing(&error) => {
                let cause = format!("it is a link to {}, which does not exist", target.display());
                Err(unread(name, cause, "mend the link, or remove it"))
            }
            _ => is_there(path).and(Err(failed(name, &error))),
        },
    }
}

/// Whether anything has this name. A file that was surely meant to have it is an error, as it may hold a guard. It is
/// not read in its place, since the sandbox protects the exact name.
pub fn is_there(path: &Path) -> Result<bool, Fault> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(error) if is_missing(&error) => {
            // These lie in the project's root, which may be too large to list at every start.
            let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let meant = saved_by_notepad(path).or_else(|| if is_hidden { None } else { in_other_case(path) });
            meant.map_or(Ok(false), |meant| Err(misnamed(&meant, path)))
        }
        Err(error) => Err(failed(&path.display(), &error)),
    }
}

/// What has this name, in any letter case.
pub fn in_any_case(path: &Path) -> Option<PathBuf> {
    path.symlink_metadata().map(|_| path.to_owned()).ok().or_else(|| in_other_case(path))
}

fn in_other_case(path: &Path) -> Option<PathBuf> {
    let (entries, name) = (fs::read_dir(path.parent()?).ok()?, path.file_name()?);
    entries.flatten().filter(|entry| entry.file_name().eq_ignore_ascii_case(name)).map(|entry| entry.path()).min()
}

/// The file with the `.txt` that Notepad and TextEdit add unseen.
pub fn saved_by_notepad(path: &Path) -> Option<PathBuf> {
    Some(path.with_added_extension("txt")).filter(|path| path.is_file())
}

pub fn misnamed(path: &Path, wanted: &Path) -> Fault {
    let wanted = wanted.file_name().unwrap_or_default().display();
    unread(&path.display(), format!("its name must be {wanted}"), "rename it, or move it away")
}

/// What is inside one pair of quotes, or else the text itself.
pub fn unquoted(text: &str) -> &str {
    let inside = |(open, close)| text.strip_prefix(open)?.strip_suffix(close).filter(|it| !it.contains(close));
    QUOTES.into_iter().find_map(inside).unwrap_or(text)
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn failed(name: &dyn Display, error: &io::Error) -> Fault {
    let is_closed = error.kind() == ErrorKind::PermissionDenied;
    unread(name, error, if is_closed { "check who owns it and that you may read it" } else { "check the path" })
}

fn unread(name: &dyn Display, cause: impl Display, hint: &str) -> Fault {
    Fault::usage(format!("cannot read {name}")).cause(cause).hint(hint)
}
