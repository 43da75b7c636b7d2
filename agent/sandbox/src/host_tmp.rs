//! What commands still see of the host's `/tmp`, read-only, through their private one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::locate::resolve;

/// Entries that belong to other programs' sessions.
const PRIVATE: [&str; 5] = [".", "ssh-", "tmux-", "krb5cc", "hwcode-"];

fn is_entry(path: &Path) -> bool {
    path.starts_with("/tmp") && path != Path::new("/tmp")
}

/// Folders of programs and toolchains that would otherwise be out of sight.
pub(crate) fn programs(env: &[(OsString, OsString)]) -> impl Iterator<Item = PathBuf> {
    let names_folders = |name: &OsString| {
        let name = name.to_string_lossy();
        ["PATH", "HOME", "_ROOT", "_PREFIX", "VIRTUAL_ENV", "NVM_DIR"].iter().any(|ending| name.ends_with(ending))
    };
    let folders =
        env.iter().filter(move |(name, _)| names_folders(name)).flat_map(|(_, value)| std::env::split_paths(value));
    folders.filter(|folder| folder.is_absolute() && folder.is_dir()).filter_map(|folder| {
        if folder.starts_with("/run/user") {
            return Some(folder);
        }
        // What is in a `bin` needs the `lib` beside it.
        let folder = resolve(&folder);
        let whole =
            folder.parent().filter(|parent| is_entry(parent) && (folder.ends_with("bin") || folder.ends_with(".bin")));
        Some(whole.map_or(folder.clone(), PathBuf::from)).filter(|folder| is_entry(folder))
    })
}

/// The entries that a script names, so that it reads the same file there as the file tools do.
pub(crate) fn named_in(script: &str, root: &Path) -> impl Iterator<Item = PathBuf> {
    let outside_root = words_in(script).filter(|path| !path.starts_with(root));
    let exists = |entry: &PathBuf| entry.symlink_metadata().is_ok_and(|status| status.is_dir() || status.is_file());
    entries_of(outside_root).into_iter().filter(exists)
}

/// Whether or not they exist.
pub(crate) fn entries_named_in(script: &str) -> Vec<PathBuf> {
    entries_of(words_in(script))
}

fn words_in(script: &str) -> impl Iterator<Item = &Path> {
    let words = script.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=:,".contains(c));
    words.filter(|word| word.starts_with("/tmp/")).map(Path::new)
}

fn entries_of<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = paths
        .filter_map(|path| path.iter().nth(2))
        .filter(|name| !PRIVATE.iter().any(|start| name.to_string_lossy().starts_with(start)))
        .map(|name| Path::new("/tmp").join(name))
        .collect();
    entries.sort();
    entries.dedup();
    entries
}
