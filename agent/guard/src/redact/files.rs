//! Reads a project's secrets from its files, and again whenever those change.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hwcode_sandbox::Globs;
use hwcode_secrets::{Secret, Source, doubtful_values, looks_random, secrets_in_file};

use super::committed::committed_among;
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
    /// Their doubtful values are looked for after the launch, which they would slow down.
    unswept: Vec<PrivateFile>,
}

struct PrivateFile {
    path: PathBuf,
    text: String,
    found: Vec<Secret>,
    is_secret_file: bool,
}

impl PrivateFile {
    /// Less those that are hidden already, and those that were copied from a sample.
    fn doubtful_values(&self) -> Vec<Secret> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let mut values = doubtful_values(&name, &self.text, &self.found, self.is_secret_file);
        let samples = self.path.parent().filter(|_| !values.is_empty()).map(samples_in).unwrap_or_default();
        let is_hidden = |value: &str| self.found.iter().any(|it| it.only_after.is_none() && it.value == value);
        values.retain(|secret| !is_hidden(&secret.value) && !samples.contains(&as_written(secret)));
        values
    }
}

impl ProjectFiles {
    pub fn new(top: &Path, extra: Globs) -> ProjectFiles {
        let project = FileIndex::new(top, extra.clone());
        ProjectFiles { extra, project, neighbours: None, read: HashMap::new(), rests_until: None, unswept: Vec::new() }
    }

    pub fn top(&self) -> &Path {
        &self.project.top
    }

    pub fn is_declared(&self, path: &Path) -> bool {
        matches!(self.project.kind_of(path), Some(FileKind::Declared))
    }

    /// The secrets of the files that are new or have changed.
    pub fn changes(&mut self) -> Vec<Secret> {
        let found = self.walk();
        self.with_doubtful(found)
    }

    /// Adds the doubtful values, less those that the project's own code spells the same way.
    fn with_doubtful(&mut self, mut found: Vec<Secret>) -> Vec<Secret> {
        let mut doubtful: Vec<_> = self.unswept.drain(..).flat_map(|file| file.doubtful_values()).collect();
        if !doubtful.is_empty() {
            let committed = committed_among(self.top(), doubtful.iter().map(as_written).collect());
            doubtful.retain(|secret| !committed.contains(&as_written(secret)));
            found.extend(doubtful);
        }
        found
    }

    fn walk(&mut self) -> Vec<Secret> {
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
        let found = self.project.kind_of(path).map(|kind| self.read_if_changed(path, kind)).unwrap_or_default();
        self.with_doubtful(found)
    }

    /// Those of the projects that lie beside this one. They are looked for once.
    pub fn changes_nearby(&mut self) -> Vec<Secret> {
        let files = self.neighbours.get_or_insert_with(|| FileIndex::secret_files_around(&self.project.top)).clone();
        files.iter().flat_map(|path| self.read_if_changed(path, FileKind::Secret)).collect()
    }

    fn read_if_changed(&mut self, path: &Path, kind: FileKind) -> Vec<Secret> {
        let is_changed = Stamp::renew(self.read.entry(path.to_owned()).or_default(), path);
        let is_settings = matches!(kind, FileKind::Settings | FileKind::Ignored);
        let largest = if is_settings { LARGEST_SETTINGS_FILE } else { LARGEST_SECRET_FILE };
        let Some(text) = is_changed.then(|| text_of(path, largest)).flatten() else { return Vec::new() };
        let found = secrets_in(self.top(), path, kind, &text).unwrap_or_default();
        if text.len() as u64 <= LARGEST_SETTINGS_FILE && self.is_private(path, kind, !found.is_empty()) {
            self.unswept.push(PrivateFile {
                path: path.to_owned(),
                text,
                found: found.clone(),
                is_secret_file: !is_settings,
            });
        }
        found
    }

    /// Whether it is the user's own, and stays on this machine.
    fn is_private(&self, path: &Path, kind: FileKind, holds_a_secret: bool) -> bool {
        let top = self.top();
        // Deep in an ignored folder lie installed packages and build output.
        let is_installed = || path.ancestors().nth(2).is_some_and(|above| above != top && is_ignored(top, above));
        match kind {
            _ if !path.starts_with(top) => false,
            FileKind::Declared => true,
            FileKind::Secret => exposure(top, path) == Exposure::Private,
            FileKind::Settings | FileKind::Ignored => {
                (holds_a_secret || self.project.ignores(path)) && is_ignored(top, path) && !is_installed()
            }
        }
    }
}

fn secret_files(index: &FileIndex) -> Vec<(PathBuf, FileKind)> {
    let files = index.files.iter().filter(|(_, kind)| matches!(kind, FileKind::Declared | FileKind::Secret));
    files.map(|(path, kind)| (path.clone(), *kind)).collect()
}

fn secrets_in(project: &Path, path: &Path, kind: FileKind, text: &str) -> Option<Vec<Secret>> {
    let name = path.file_name()?.to_string_lossy();
    let is_settings = matches!(kind, FileKind::Settings | FileKind::Ignored);
    let mut found = secrets_in_file(&name, text, if is_settings { Source::Private } else { Source::SecretFile });
    // Git is asked only about the few files that hold anything.
    match kind {
        _ if found.is_empty() => return None,
        FileKind::Declared => return Some(found),
        _ if is_settings && (!path.starts_with(project) || is_ignored(project, path)) => {}
        FileKind::Settings | FileKind::Ignored => found = secrets_in_file(&name, text, Source::Shared),
        FileKind::Secret => match exposure(project, path) {
            Exposure::Private => {}
            Exposure::Committed => found.retain(Secret::is_distinctive),
            Exposure::Fixture => return None,
        },
    }
    // What the project's sample has too was copied from there, and the code and the docs spell it as well.
    let samples = samples_in(path.parent()?);
    found.retain(|secret| looks_random(&secret.value) || !samples.contains(&as_written(secret)));
    Some(found)
}

fn as_written(secret: &Secret) -> String {
    [secret.only_after.as_deref().unwrap_or_default(), &secret.value].concat()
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
