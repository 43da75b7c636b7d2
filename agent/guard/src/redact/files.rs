//! Reads a project's secrets from its files, and again whenever those change.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hwcode_sandbox::Globs;
use hwcode_secrets::{Secret, Source, looks_random, secrets_in_file};

use crate::file_index::{FileIndex, Stamp};
use crate::secret_files::{Exposure, FileKind, exposure, is_ignored, is_sample};

const LARGEST_SECRET_FILE: u64 = 8 * 1024 * 1024;
const LARGEST_SETTINGS_FILE: u64 = 64 * 1024;
/// So few folders and files are looked at every time.
const SMALL: usize = 100;
/// A larger tree rests this many times as long as it took to look at. A real model's step takes longer than that.
const REST: u32 = 20;

pub(super) struct ProjectFiles {
    pub extra: Globs,
    project: FileIndex,
    neighbours: Option<Vec<PathBuf>>,
    read: HashMap<PathBuf, Option<Stamp>>,
    rests_until: Option<Instant>,
}

impl ProjectFiles {
    pub fn new(top: &Path, extra: Globs) -> ProjectFiles {
        let project = FileIndex::new(top, extra.clone());
        ProjectFiles { extra, project, neighbours: None, read: HashMap::new(), rests_until: None }
    }

    pub fn top(&self) -> &Path {
        &self.project.top
    }

    pub fn is_declared(&self, path: &Path) -> bool {
        matches!(self.project.kind_of(path), Some(FileKind::Declared))
    }

    /// The secrets of the files that are new or have changed.
    pub fn changes(&mut self) -> Vec<Secret> {
        let began = Instant::now();
        if self.project.size() > SMALL && self.rests_until.is_some_and(|time| began < time) {
            return self.changes_at_top();
        }
        self.project.update(usize::MAX);
        let files = self.project.files.clone();
        let found = files.iter().flat_map(|(path, kind)| self.read_if_changed(path, *kind)).collect();
        // The first look also reads every folder and file, which later ones do not.
        let rest = if self.rests_until.is_none() { Duration::ZERO } else { began.elapsed() * REST };
        self.rests_until = Some(Instant::now() + rest);
        found
    }

    /// The same for the secret files in the top folder, and those that are known already.
    pub fn changes_at_top(&mut self) -> Vec<Secret> {
        self.project.update(0);
        let files = secret_files(&self.project);
        files.iter().flat_map(|(path, kind)| self.read_if_changed(path, *kind)).collect()
    }

    /// The same for one file, wherever it lies.
    pub fn changes_in(&mut self, path: &Path) -> Vec<Secret> {
        self.project.kind_of(path).map(|kind| self.read_if_changed(path, kind)).unwrap_or_default()
    }

    /// Those of the projects that lie beside this one. They are looked for once.
    pub fn changes_nearby(&mut self) -> Vec<Secret> {
        let files = self.neighbours.get_or_insert_with(|| FileIndex::secret_files_around(&self.project.top)).clone();
        files.iter().flat_map(|path| self.read_if_changed(path, FileKind::Secret)).collect()
    }

    fn read_if_changed(&mut self, path: &Path, kind: FileKind) -> Vec<Secret> {
        let is_changed = Stamp::renew(self.read.entry(path.to_owned()).or_default(), path);
        if is_changed { secrets_in(self.top(), path, kind).unwrap_or_default() } else { Vec::new() }
    }
}

fn secret_files(index: &FileIndex) -> Vec<(PathBuf, FileKind)> {
    let files = index.files.iter().filter(|(_, kind)| matches!(kind, FileKind::Declared | FileKind::Secret));
    files.map(|(path, kind)| (path.clone(), *kind)).collect()
}

fn secrets_in(project: &Path, path: &Path, kind: FileKind) -> Option<Vec<Secret>> {
    let name = path.file_name()?.to_string_lossy();
    let is_settings = matches!(kind, FileKind::Settings | FileKind::Ignored);
    let text = text_of(path, if is_settings { LARGEST_SETTINGS_FILE } else { LARGEST_SECRET_FILE })?;
    let mut found = secrets_in_file(&name, &text, if is_settings { Source::Private } else { Source::SecretFile });
    // Git is asked only about the few files that hold anything.
    match kind {
        _ if found.is_empty() => return None,
        FileKind::Declared => return Some(found),
        _ if is_settings && (!path.starts_with(project) || is_ignored(project, path)) => {}
        FileKind::Settings | FileKind::Ignored => found = secrets_in_file(&name, &text, Source::Shared),
        FileKind::Secret => match exposure(project, path) {
            Exposure::Private => {}
            Exposure::Committed => found.retain(Secret::is_distinctive),
            Exposure::Fixture => return None,
        },
    }
    // What the project's sample has too was copied from there, and the code and the docs spell it as well.
    let samples = samples_in(path.parent()?);
    found.retain(|secret| {
        let as_written = [secret.only_after.as_deref().unwrap_or_default(), &secret.value].concat();
        looks_random(&secret.value) || !samples.contains(&as_written)
    });
    Some(found)
}

fn samples_in(folder: &Path) -> String {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| is_sample(path)).filter_map(|path| text_of(&path, LARGEST_SETTINGS_FILE)).collect()
}

/// `None` for what is too large, binary, or no plain file.
fn text_of(path: &Path, largest: u64) -> Option<String> {
    fs::metadata(path).ok().filter(|metadata| metadata.is_file() && metadata.len() <= largest)?;
    let bytes = fs::read(path).ok()?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    (!text.contains('\0')).then(|| text.into_owned())
}
