//! A folder's files, read once. The policy judges these bytes, and these bytes are uploaded.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_snapshot::digest;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use crate::policy::{is_configuration, is_variables};

const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 100 << 20;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub digest: String,
    pub is_executable: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exclusion {
    pub path: String,
    pub reason: String,
}

/// Paths are from the root, with `/`.
#[derive(Debug, Clone, Default)]
pub struct Manifest {
    pub files: BTreeMap<String, File>,
    pub left_out: Vec<Exclusion>,
    pub links: Vec<String>,
}

impl File {
    pub fn new(bytes: Vec<u8>, is_executable: bool) -> Self {
        Self { digest: digest(&bytes), bytes, is_executable }
    }
}

impl Manifest {
    pub fn read(root: &Path, follow_links: bool) -> Result<Self, Fault> {
        Self::read_parts(root, vec![root.to_owned()], follow_links)
    }

    /// Only the files and folders at `parts`, which lie under `root`.
    pub(crate) fn read_parts(root: &Path, parts: Vec<PathBuf>, follow_links: bool) -> Result<Self, Fault> {
        let (mut manifest, mut room) = (Self::default(), MOST_BYTES);
        let mut walk = ignore::WalkBuilder::new(root);
        walk.standard_filters(false).add_custom_ignore_filename(".terraformignore").follow_links(follow_links);
        walk.filter_entry(move |entry| {
            let is_wanted = parts.iter().any(|part| entry.path().starts_with(part) || part.starts_with(entry.path()));
            is_wanted && !matches!(entry.file_name().to_str(), Some(".git" | ".terraform" | ".hwcode"))
        });
        for (count, entry) in walk.build().enumerate() {
            let entry = entry.map_err(|error| Fault::new(format!("cannot read {}", root.display())).cause(error))?;
            let (path, Some(kind)) = (entry.path(), entry.file_type()) else { continue };
            if manifest.files.len() >= MOST_FILES || count > 4 * MOST_FILES {
                return Err(too_large(root, "more than 10,000 files"));
            }
            if kind.is_dir() || entry.depth() == 0 {
                continue;
            }
            let name = path.strip_prefix(root).ok().and_then(Path::to_str).filter(|it| !it.contains(char::is_control));
            let name = name.map(str::to_owned).ok_or_else(|| {
                Fault::new(format!("the name of {path:?} is not plain text")).hint("rename that file")
            })?;
            if kind.is_symlink() && hwcode_snapshot::is_ignored(root, Path::new(&name), false) {
                manifest.left_out.push(Exclusion { path: name, reason: "it is a link that Git ignores".into() });
            } else if kind.is_symlink() {
                manifest.links.push(name);
            } else if let Some(reason) = reason_to_leave_out(path, &name, kind.is_file()) {
                manifest.left_out.push(Exclusion { path: name, reason: reason.into() });
            } else {
                let file = read_file(path, follow_links, room).map_err(|error| Fault::io("read", path, &error))?;
                let file = file.ok_or_else(|| too_large(root, "more than 100 MiB"))?;
                room = room.saturating_sub(file.bytes.len() as u64);
                match kind_by_content(&name, &file.bytes) {
                    Some(reason) => manifest.left_out.push(Exclusion { path: name, reason: reason.into() }),
                    None => drop(manifest.files.insert(name, file)),
                }
            }
        }
        manifest.links.sort();
        manifest.left_out.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(manifest)
    }

    /// Of every name, mode and content.
    pub fn digest(&self) -> String {
        let line =
            |(name, file): (&String, &File)| format!("{} {} {name}\n", file.digest, u8::from(file.is_executable));
        digest(self.files.iter().map(line).collect::<String>().as_bytes())
    }

    pub(crate) fn to_tar(&self) -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        for (name, file) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_size(file.bytes.len() as u64);
            // Modes end up in the archives that a configuration builds, so they are the ordinary ones.
            header.set_mode(if file.is_executable { 0o755 } else { 0o644 });
            header.set_uid(0);
            header.set_gid(0);
            archive.append_data(&mut header, name, &*file.bytes)?;
        }
        archive.into_inner()
    }

    pub(crate) fn from_tar(bytes: &[u8]) -> io::Result<Self> {
        let mut manifest = Self::default();
        for entry in tar::Archive::new(bytes).entries()? {
            let (mut entry, mut bytes) = (entry?, Vec::new());
            entry.read_to_end(&mut bytes)?;
            let file = File::new(bytes, entry.header().mode()? & 0o100 != 0);
            manifest.files.insert(entry.path()?.to_string_lossy().into_owned(), file);
        }
        Ok(manifest)
    }
}

fn too_large(root: &Path, what: &str) -> Fault {
    Fault::new(format!("{} holds {what}", root.display()))
        .hint("keep the configuration in a folder of its own, or list what it does not need in .terraformignore")
}

fn reason_to_leave_out(path: &Path, name: &str, is_file: bool) -> Option<&'static str> {
    match () {
        () if !is_file => Some("it is not a regular file"),
        () if is_configuration(name) || is_variables(name) => None,
        () if name.contains(".tfstate") => Some("it is state"),
        () if name.contains("tfplan") => Some("it is a plan"),
        () if name.ends_with("crash.log") => Some("it is a crash log, which may hold secrets"),
        // A chart's `templates/secret.yaml` only says where a secret goes, and the chart is another without it.
        () if path.ancestors().any(|it| it.ends_with("templates") && it.with_file_name("Chart.yaml").is_file()) => None,
        () => hwcode_guard::is_secret_file(path).then_some("it looks like a file of secrets"),
    }
}

/// State and plans are saved under any name.
fn kind_by_content(name: &str, bytes: &[u8]) -> Option<&'static str> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(300)]);
    match () {
        () if is_configuration(name) => None,
        () if start.starts_with("PK") && start.contains("tfplan") => Some("it is a plan"),
        () if start.starts_with('{') && start.contains("\"terraform_version\"") => Some("it is state, or a plan"),
        () => None,
    }
}

/// `None` if it is larger than `most`.
fn read_file(path: &Path, follow_links: bool, most: u64) -> io::Result<Option<File>> {
    // It may have become a link or a pipe since it was listed.
    let flags = if follow_links { OFlags::NONBLOCK } else { OFlags::NONBLOCK | OFlags::NOFOLLOW };
    let file = OpenOptions::new().read(true).custom_flags(flags.bits() as i32).open(path)?;
    let (about, mut bytes) = (file.metadata()?, Vec::new());
    if about.len() > most {
        return Ok(None);
    }
    file.take(most).read_to_end(&mut bytes)?;
    Ok(Some(File::new(bytes, about.permissions().mode() & 0o100 != 0)))
}

/// `path` as seen from `folder`. `None` if it is absolute, or climbs out of the root.
pub(crate) fn join(folder: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '~', '\\']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// The folder and the name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
