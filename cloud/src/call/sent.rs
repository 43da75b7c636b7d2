//! What a command sends when it is given a folder or an archive.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use hwcode_core::Workspace;
use hwcode_guard::{could_be_secret_file, is_secret_file};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::catalog::wildcard;
use crate::command::Command;

const MOST_ENTRIES: usize = 500_000;
const LARGEST_SEARCHED: u64 = 64 << 10;
/// Only ZIP archives are looked into.
const UNREAD_ARCHIVES: [&str; 5] = ["tar", "tgz", "txz", "7z", "rar"];
/// They hold the project's history and its runs' records.
const PRIVATE_FOLDERS: [&str; 2] = [".git", ".hwcode"];
/// Installed packages come with keys for their own tests.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

/// Everything under a folder but the folders themselves. It follows no link.
pub(super) fn walk(folder: &Path) -> io::Result<Vec<PathBuf>> {
    walk_without(folder, &Gitignore::empty())
}

fn walk_without(top: &Path, ignored: &Gitignore) -> io::Result<Vec<PathBuf>> {
    let mut folders = vec![top.to_owned()];
    let mut found = Vec::new();
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let is_folder = entry.file_type()?.is_dir();
            // A later line can bring back a part of a folder that is left out.
            let may_be_skipped = !is_folder || ignored.num_whitelists() == 0;
            if may_be_skipped && ignored.matched_path_or_any_parents(entry.path(), is_folder).is_ignore() {
                continue;
            }
            if is_folder { folders.push(entry.path()) } else { found.push(entry.path()) }
        }
        if found.len() + folders.len() > MOST_ENTRIES {
            return Err(io::Error::other(format!("it has over {MOST_ENTRIES} files")));
        }
    }
    found.sort();
    Ok(found)
}

/// The files and links in a folder that this command would send.
pub(super) fn sent_from(folder: &Path, command: &Command) -> io::Result<Vec<PathBuf>> {
    let mut rules = GitignoreBuilder::new(folder);
    let list = command.cli.files.ignore_file.as_ref().and_then(|name| std::fs::read_to_string(folder.join(name)).ok());
    let lines = list.iter().flat_map(|text| text.lines()).map(|line| line.trim_start_matches('\u{feff}').trim());
    // Unlike Git's, each of Docker's patterns starts at the top.
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (mark, pattern) = line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
        let pattern = pattern.trim_start_matches("./").trim_matches('/');
        rules.add_line(None, &format!("{mark}/{pattern}")).map_err(io::Error::other)?;
    }
    let mut sent = walk_without(folder, &rules.build().map_err(io::Error::other)?)?;
    sent.retain(|path| !is_excluded(command, &path.strip_prefix(folder).unwrap_or(path).to_string_lossy()));
    Ok(sent)
}

fn is_excluded(command: &Command, name: &str) -> bool {
    let mut filters =
        command.flags.iter().filter(|flag| flag.name.starts_with("--ex") || flag.name.starts_with("--in"));
    let last = filters.rfind(|flag| command.value(flag).is_some_and(|pattern| wildcard(pattern, name)));
    command.cli.files.filters && last.is_some_and(|flag| flag.name == "--exclude")
}

/// By their paths from the root.
pub(crate) fn secret_files_in(workspace: &Workspace, files: &[PathBuf]) -> Vec<String> {
    let is_secret_inside = |path: &Path| could_be_secret_file(path) && !path.ends_with("cacert.pem");
    let mut names = Vec::new();
    for file in files {
        let shown = file.strip_prefix(&workspace.root).unwrap_or(file);
        if let Some(name) = secret_name(shown, || holds_a_secret(workspace, file)) {
            names.push(name);
        } else if shown.to_string_lossy().rsplit('.').take(2).any(|ending| UNREAD_ARCHIVES.contains(&ending)) {
            names.push(format!("whatever {} holds", shown.display()));
        } else {
            let inside = zip_names(file).unwrap_or_default();
            let secrets = inside.iter().filter_map(|path| secret_name(path, || is_secret_inside(path)));
            names.extend(secrets.map(|name| format!("{name} in {}", shown.display())));
        }
    }
    names.dedup();
    names
}

/// By the name of what a link leads to, or by a secret that the session knows.
fn holds_a_secret(workspace: &Workspace, file: &Path) -> bool {
    let Ok(real) = file.canonicalize() else { return false };
    let is_small = real.metadata().is_ok_and(|about| about.is_file() && about.len() <= LARGEST_SEARCHED);
    let text = is_small.then(|| std::fs::read_to_string(&real).ok()).flatten();
    is_secret_file(&real)
        || workspace.redactor.is_declared_secret(&real)
        || text.is_some_and(|text| workspace.redactor.redact(&text) != text)
}

fn secret_name(path: &Path, is_secret: impl Fn() -> bool) -> Option<String> {
    let is_named = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.ends_with(name));
    if let Some(folder) = path.ancestors().skip(1).filter(|folder| is_named(folder, &PRIVATE_FOLDERS)).last() {
        return Some(format!("{}/", folder.display()));
    }
    let is_package = path.ancestors().any(|folder| is_named(folder, &PACKAGE_FOLDERS));
    (!is_package && is_secret()).then(|| path.display().to_string())
}

/// The names in the directory at an archive's end. Each stands 46 bytes after a mark, and its length 28 bytes after.
fn zip_names(path: &Path) -> io::Result<Vec<PathBuf>> {
    const LONGEST_DIRECTORY: u64 = 16 << 20;
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let mut file = File::open(path)?;
    let mut start = [0; 2];
    file.read_exact(&mut start)?;
    if &start != b"PK" {
        return Ok(Vec::new());
    }
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_DIRECTORY)))?;
    let mut end = Vec::new();
    file.read_to_end(&mut end)?;
    let name_at = |(at, header): (usize, &[u8])| {
        let length = usize::from(u16::from_le_bytes([header[28], header[29]]));
        Some(PathBuf::from(str::from_utf8(end.get(at + 46..at + 46 + length)?).ok()?))
    };
    Ok(end
        .windows(46)
        .enumerate()
        .filter(|(_, header)| header.starts_with(b"PK\x01\x02"))
        .filter_map(name_at)
        .collect())
}
