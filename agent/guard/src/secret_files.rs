//! Files that look as if they hold a secret.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hwcode_sandbox::Globs;

use crate::command::listed;
use crate::file_index::FileIndex;

const NAMES: &str = ".env .envrc .netrc .pgpass .pypirc .htpasswd .git-credentials .dev.vars auth.json kubeconfig \
    id_rsa id_dsa id_ecdsa id_ed25519";
const ENDINGS: &str = "env key p12 pfx jks keystore kdbx ppk tfstate token secret secrets credentials";
/// Under such a word, only data is a secret: `token.rs` is source code.
const WORDS: &str = "secret secrets credential credentials token password passwords apikey serviceaccount";
const DATA: &str = "json yaml yml toml txt ini cfg conf properties csv tfvars";
const SAMPLES: &str = "example sample template dist pub schema";
/// Formats for settings, besides those for data. Code counts where its name says so, as `wp-config.php` does.
const SETTINGS_ENDINGS: &str = "xml config cnf plist xcconfig hcl";
const SETTINGS_WORDS: &str = "config settings local env environment";
const FIXTURES: &str = "test tests spec testdata fixtures __fixtures__ __tests__ examples";
const SNIFFED_BYTES: u64 = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// The user's settings call it a secret file.
    Declared,
    /// Its name does.
    Secret,
    /// It is for settings, which may have a password among them.
    Settings,
    /// The project keeps it out of Git, which is often because of what it holds.
    Ignored,
}

impl FileKind {
    /// By its name alone.
    pub fn of(path: &Path) -> Option<FileKind> {
        let name = lower_case_name(path);
        let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
        let has_word = |list: &str| stem.split(['.', '-', '_']).any(|word| listed(list, word));
        let is_settings = stem.is_empty()
            || listed(DATA, ending)
            || listed(SETTINGS_ENDINGS, ending)
            || has_word(SETTINGS_WORDS)
            || path.parent().is_some_and(|folder| folder.ends_with("config"))
            || ending.is_empty();
        match () {
            () if could_be_secret_file(path) => Some(FileKind::Secret),
            () => (is_settings && ending != "md" && !is_sample(path)).then_some(FileKind::Settings),
        }
    }
}

fn lower_case_name(path: &Path) -> String {
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    // A copy holds what its original does.
    let copy = ["~", ".bak", ".backup", ".old", ".orig"].iter().find(|ending| name.ends_with(**ending));
    name.truncate(name.len() - copy.map_or(0, |ending| ending.len()));
    name
}

/// Such as `.env.example`, which is there to be copied.
pub(crate) fn is_sample(path: &Path) -> bool {
    lower_case_name(path).split(['.', '-', '_']).any(|word| listed(SAMPLES, word))
}

/// By its name alone, which may still turn out harmless.
pub fn could_be_secret_file(path: &Path) -> bool {
    let name = lower_case_name(path);
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let words = || stem.split(['.', '-', '_']);
    let in_vault = path.parent().is_some_and(|folder| folder.ends_with("secrets") || folder.ends_with(".secrets"));
    let is_named_so = words().any(|word| listed(WORDS, word)) || stem.starts_with("service-account");
    let is_secret = listed(NAMES, &name)
        || name.starts_with(".env.")
        || listed(ENDINGS, ending)
        || listed("pem npmrc", ending)
        || (ending.is_empty() && (in_vault || listed(WORDS, stem)))
        || (listed(DATA, ending) && (in_vault || is_named_so));
    is_secret && !is_sample(path)
}

pub fn is_secret_file(path: &Path) -> bool {
    let holds = |mark: &str| {
        let mut start = Vec::new();
        let read = File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(mark)
    };
    could_be_secret_file(path)
        && path.is_file()
        && match path.file_name().unwrap_or_default().to_string_lossy().rsplit('.').next() {
            // Most hold only certificates, or only settings.
            Some("pem") => holds("PRIVATE KEY"),
            Some("npmrc") => holds("_auth") || holds("_password"),
            _ => true,
        }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exposure {
    Private,
    /// Git has these very bytes, and would take a hidden file for a changed one.
    Committed,
    /// Committed among the tests, which need it.
    Fixture,
}

/// The secret files of a project, of the projects beside it, and those directly in the home folder.
#[derive(Default)]
pub(crate) struct SecretFiles(Mutex<Option<Searched>>);

struct Searched {
    project: FileIndex,
    home: FileIndex,
    found: BTreeMap<PathBuf, Exposure>,
}

impl SecretFiles {
    /// As they are now.
    pub fn of(&self, project: &Path, home: &Path, extra: &Globs) -> BTreeMap<PathBuf, Exposure> {
        let mut searched = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        searched.take_if(|searched| searched.project.top != project);
        let searched = searched.get_or_insert_with(|| Searched {
            project: FileIndex::new(project, extra.clone()),
            home: FileIndex::new(home, Globs::default()),
            found: FileIndex::secret_files_around(project)
                .into_iter()
                .filter(|path| is_secret_file(path) && !path.is_symlink())
                .map(|path| (path, Exposure::Private))
                .collect(),
        });
        searched.project.update(usize::MAX);
        searched.home.update(0);
        for (path, kind) in searched.project.files.iter().chain(&searched.home.files) {
            let is_secret = *kind == FileKind::Declared || (*kind == FileKind::Secret && is_secret_file(path));
            // What a link leads to is what must be hidden.
            if let Some(real) = is_secret.then(|| path.canonicalize().ok()).flatten() {
                let is_declared = *kind == FileKind::Declared;
                searched.found.entry(real).or_insert_with_key(|real| match exposure(project, real) {
                    Exposure::Fixture if is_declared => Exposure::Committed,
                    exposure => exposure,
                });
            }
        }
        searched.found.clone()
    }
}

pub(crate) fn exposure(project: &Path, path: &Path) -> Exposure {
    // By content and not by the index, to which a command could add a name without knowing the bytes.
    let is_stored = || {
        let id = git2::Oid::hash_file(git2::ObjectType::Blob, path).ok()?;
        Some(git2::Repository::open(project).ok()?.odb().ok()?.exists(id))
    };
    match path.starts_with(project) && is_stored() == Some(true) {
        true if is_among_fixtures(project, path) => Exposure::Fixture,
        true => Exposure::Committed,
        false => Exposure::Private,
    }
}

pub(crate) fn is_among_fixtures(project: &Path, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(project) else { return false };
    // Also `.env.test` and `config.spec.ts`.
    inside.to_string_lossy().split(['/', '.']).any(|part| listed(FIXTURES, part))
}

/// Whether the project keeps it out of Git.
pub(crate) fn is_ignored(project: &Path, path: &Path) -> bool {
    let ask = || git2::Repository::open(project).ok()?.is_path_ignored(path.strip_prefix(project).ok()?).ok();
    ask() == Some(true)
}
