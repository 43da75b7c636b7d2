//! Keeps what no snapshot holds, where no broker sees what commands destroy.
//!
//! APFS clones a file without copying its blocks. So on macOS every ignored or very large file is put into the journal
//! before a turn's first command, and those that turn out unchanged are dropped from it afterwards.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hwcode_journal::{Intent, Location, RecordError, Recorder};
use hwcode_sandbox::leftovers::is_cache;
use hwcode_snapshot::{Limits, Store, TreeId};

/// Gives the files that there was no room for.
pub(super) fn keep(recorder: &mut Recorder, store: &Store, tree: &TreeId, root: &Path) -> io::Result<Vec<PathBuf>> {
    let files = store.files(tree, Path::new("")).map_err(io::Error::other)?;
    let in_snapshot: HashSet<PathBuf> = files.into_iter().map(|file| file.path).collect();
    let root = root.canonicalize()?;
    let mut unkept = Vec::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            let relative = folder.join(entry.file_name());
            let can_be_made_again = [".git", "node_modules"].iter().any(|name| entry.file_name() == *name)
                || is_cache(&root, &relative)
                || entry.path().join("pyvenv.cfg").exists();
            let Some(status) = entry.metadata().ok().filter(|_| !can_be_made_again) else { continue };
            if status.is_dir() {
                folders.push(relative);
            } else if !in_snapshot.contains(&relative) || status.len() > Limits::default().file_bytes {
                let kept = Location::open(&entry.path()).map_err(RecordError::Io);
                if kept.and_then(|location| recorder.before(&location, Intent::Write)).is_err() {
                    unkept.push(relative);
                }
            }
        }
    }
    Ok(unkept)
}

#[cfg(test)]
mod tests {
    use hwcode_journal::{Purpose, undo};

    use super::*;

    #[test]
    fn an_ignored_file_that_a_command_removes_comes_back_and_one_past_the_limit_is_named() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, journal) = (scratch.path().join("project"), scratch.path().join("journal"));
        fs::create_dir(&root).unwrap();
        for (name, text) in [(".gitignore", ".env\n*.db\n"), (".env", "mine"), ("large.db", "more than the limit")] {
            fs::write(root.join(name), text).unwrap();
        }
        let store = Store::new(scratch.path().join("store"), root.clone());
        let purpose = Purpose::Undo { limit: 10 };
        let mut recorder = Recorder::open(&journal, purpose).unwrap();

        let unkept = keep(&mut recorder, &store, &store.capture().unwrap(), &root).unwrap();
        fs::remove_file(root.join(".env")).unwrap();
        recorder.note_results().unwrap();
        undo(&[journal], purpose, &mut Recorder::open(&scratch.path().join("redo"), purpose).unwrap()).unwrap();

        assert_eq!(fs::read_to_string(root.join(".env")).unwrap(), "mine");
        assert_eq!(unkept, [Path::new("large.db")]);
    }
}
