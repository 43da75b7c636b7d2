//! The lines of a journal's log, and the changes that they add up to.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

pub(crate) const LOG: &str = "log";
pub(crate) const VERSION: u64 = 1;

/// What a path held at one moment.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Absent,
    Folder {
        mode: u32,
    },
    Link {
        target: AnyPath,
    },
    File(FileContent),
    /// A socket or a FIFO, which holds nothing.
    Special,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileContent {
    pub mode: u32,
    pub size: u64,
    pub modified: (i64, i64),
    /// Without one, the size and the time identify the bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The name of its copy in the journal's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
}

/// A path in JSON, whether or not it is UTF-8.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum AnyPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&Path> for AnyPath {
    fn from(path: &Path) -> AnyPath {
        path.to_str()
            .map_or_else(|| AnyPath::Bytes(path.as_os_str().as_bytes().into()), |text| AnyPath::Text(text.into()))
    }
}

impl From<AnyPath> for PathBuf {
    fn from(path: AnyPath) -> PathBuf {
        match path {
            AnyPath::Text(text) => text.into(),
            AnyPath::Bytes(bytes) => OsString::from_vec(bytes).into(),
        }
    }
}

/// `After`, `Reopened` and `Unchanged` belong to the last `Before` of their path.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Line {
    Version(u64),
    Before { path: AnyPath, content: Content, is_shared: bool },
    After { path: AnyPath, content: Content },
    Reopened(AnyPath),
    Unchanged(AnyPath),
    Mode { path: AnyPath, before: u32, after: u32 },
    Moved { from: AnyPath, to: AnyPath },
}

pub(crate) enum Change {
    Replaced(Replaced),
    Mode {
        path: PathBuf,
        before: u32,
        after: u32,
    },
    /// A folder or a large file was renamed.
    Moved {
        from: PathBuf,
        to: PathBuf,
    },
}

pub(crate) struct Replaced {
    pub path: PathBuf,
    pub before: Content,
    /// `None` if its writer was never seen to finish.
    pub after: Option<Content>,
    /// Another process had the file open for writing, so the result is not the recorder's alone.
    pub is_shared: bool,
}

/// Oldest first. A journal that was never written to has none.
pub(crate) fn changes(journal: &Path) -> io::Result<Vec<Change>> {
    let log = match fs::read(journal.join(LOG)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        log => log?,
    };
    let mut changes = Vec::new();
    let mut last_of = HashMap::new();
    // A line that a kill or a full disk tore was written before its change, which then did not happen.
    for line in log.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
        let mut end = |path: AnyPath, after: &dyn Fn(&Content) -> Option<Content>| {
            let change = last_of.get(&PathBuf::from(path)).and_then(|index| changes.get_mut(*index));
            if let Some(Change::Replaced(replaced)) = change {
                replaced.after = after(&replaced.before);
            }
        };
        match line {
            Line::Version(version) => hwcode_disk::check_version(version, VERSION)?,
            Line::After { path, content } => end(path, &|_| Some(content.clone())),
            Line::Reopened(path) => end(path, &|_| None),
            Line::Unchanged(path) => end(path, &|before| Some(before.clone())),
            Line::Before { path, content, is_shared } => {
                let path = PathBuf::from(path);
                last_of.insert(path.clone(), changes.len());
                changes.push(Change::Replaced(Replaced { path, before: content, after: None, is_shared }));
            }
            Line::Mode { path, before, after } => changes.push(Change::Mode { path: path.into(), before, after }),
            Line::Moved { from, to } => changes.push(Change::Moved { from: from.into(), to: to.into() }),
        }
    }
    changes.retain(|change| !matches!(change, Change::Replaced(it) if it.after.as_ref() == Some(&it.before)));
    Ok(changes)
}

/// Whether there is anything to take back.
pub fn has_changes(journal: &Path) -> io::Result<bool> {
    Ok(!changes(journal)?.is_empty())
}

/// The paths at which there was nothing until a change in the journal.
pub fn created_paths(journal: &Path) -> io::Result<HashSet<PathBuf>> {
    let mut seen = HashSet::new();
    let mut created = HashSet::new();
    for change in changes(journal)? {
        match change {
            Change::Replaced(Replaced { path, before, .. }) => {
                if seen.insert(path.clone()) && before == Content::Absent {
                    created.insert(path);
                }
            }
            Change::Moved { to, .. } => drop(created.insert(to)),
            Change::Mode { .. } => {}
        }
    }
    Ok(created)
}

/// Whether the journal's last change to `path` left the bytes with this digest there.
pub fn last_wrote(journal: &Path, path: &Path, digest: &str) -> bool {
    let last = changes(journal).unwrap_or_default().into_iter().rev().find_map(|change| match change {
        Change::Replaced(replaced) if replaced.path == path => Some(replaced.after),
        _ => None,
    });
    matches!(last, Some(Some(Content::File(file))) if file.digest.as_deref() == Some(digest))
}
