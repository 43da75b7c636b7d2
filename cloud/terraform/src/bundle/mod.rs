//! What worked once, kept for reuse: `NAME/VERSION/bundle.json`, with the files beside it.
//!
//! A version is built aside and renamed into place, so the newest number is always a whole bundle.

mod gather;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hwcode_core::Fault;
use hwcode_disk::{Scratch, Unreadable};
use hwcode_snapshot::{digest, digests};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Exclusion;

const FORMAT: u64 = 2;
const INDEX: &str = "bundle.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata {
    pub objective: String,
    pub provider: String,
    pub run: String,
    pub saved: String,
    /// The root module's folder, under `terraform/`.
    pub entry: String,
    /// The names of the variables that were given. Their values are not kept.
    pub variables: Vec<String>,
    pub verification: Vec<String>,
    pub excluded: Vec<Exclusion>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bundle {
    pub metadata: Metadata,
    /// Under `terraform/`, `helm/`, `discovery/` and `reports/`.
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Index {
    metadata: Metadata,
    files: BTreeMap<PathBuf, String>,
    content_digest: String,
    metadata_digest: String,
}

fn digest_of(value: &impl Serialize) -> String {
    digest(json!(value).to_string().as_bytes())
}

impl Bundle {
    fn digests(&self) -> BTreeMap<PathBuf, String> {
        self.files.iter().map(|(path, text)| (path.into(), digest(text.as_bytes()))).collect()
    }

    pub fn content_digest(&self) -> String {
        digest_of(&self.digests())
    }

    /// It covers the content's digest, so that neither can be swapped alone.
    pub fn metadata_digest(&self) -> String {
        digest_of(&(&self.metadata, self.content_digest()))
    }
}

pub struct Bundles {
    folder: PathBuf,
}

impl Bundles {
    /// `state` is the user's hwcode folder. This touches no file.
    pub fn new(state: &Path) -> Self {
        Self { folder: state.join("cloud/templates/terraform") }
    }

    pub fn names(&self) -> Vec<String> {
        let mut names = children(&self.folder);
        names.retain(|name| !self.versions(name).is_empty());
        names.sort();
        names
    }

    /// The newest last.
    pub fn versions(&self, name: &str) -> Vec<u32> {
        let mut versions: Vec<_> = children(&self.folder.join(name)).iter().filter_map(|it| it.parse().ok()).collect();
        versions.sort_unstable();
        versions
    }

    pub fn folder_of(&self, name: &str, version: u32) -> PathBuf {
        self.folder.join(name).join(version.to_string())
    }

    fn require(&self, name: &str) -> Result<u32, Fault> {
        let newest = self.versions(name).pop().filter(|_| children(&self.folder).iter().any(|known| known == name));
        newest.ok_or_else(|| {
            Fault::usage(format!("there is no template `{name}`")).hint("`hwcode cloud templates list` shows them")
        })
    }

    /// The newest version, unless another is given. Every byte is checked.
    pub fn open(&self, name: &str, version: Option<u32>) -> Result<Bundle, Fault> {
        let version = self.require(name).map(|newest| version.unwrap_or(newest))?;
        let folder = self.folder_of(name, version);
        if !folder.is_dir() {
            let fault = Fault::usage(format!("the template `{name}` has no version {version}"));
            return Err(fault.hint(format!("it has {:?}", self.versions(name))));
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            Fault::new(format!("version {version} of the template `{name}` is damaged"))
                .cause(cause)
                .hint(format!("drop that version with `hwcode cloud templates remove {name} --version {version}`"))
        };
        let bytes = fs::read(folder.join(INDEX)).map_err(|error| damaged(&format!("{INDEX}: {error}")))?;
        let index: Index = hwcode_disk::from_json(&bytes, FORMAT).map_err(|error| match Unreadable::of(&error) {
            Some(Unreadable::Damaged(error)) => damaged(&format!("{INDEX}: {error}")),
            _ => Fault::io("read", &folder, &error),
        })?;
        let found = digests(&folder, &[PathBuf::new()], &|path| path != Path::new(INDEX)).map_err(|it| damaged(&it))?;
        if let Some(path) = found.keys().chain(index.files.keys()).find(|it| found.get(*it) != index.files.get(*it)) {
            return Err(damaged(&format!("{} was changed, added or removed", path.display())));
        }
        let read = |path: &PathBuf| Ok((path.to_string_lossy().into_owned(), fs::read_to_string(folder.join(path))?));
        let files = found.keys().map(read).collect::<io::Result<_>>().map_err(|error| damaged(&error))?;
        let bundle = Bundle { metadata: index.metadata, files };
        if (bundle.content_digest(), bundle.metadata_digest()) != (index.content_digest, index.metadata_digest) {
            return Err(damaged(&format!("{INDEX} does not match its digests")));
        }
        Ok(bundle)
    }

    /// As the next version of `update`, or else under a new name, which is returned. A run leaves one version, so it
    /// replaces its own; those of other runs stay.
    pub fn save(&self, bundle: &Bundle, update: Option<&str>) -> Result<String, Fault> {
        let save = || {
            let _lock = hwcode_disk::lock_folder(&self.folder)?;
            let name = update.map_or_else(|| self.unused_name(&bundle.metadata.objective), str::to_owned);
            let draft = Scratch::beside(&self.folder.join(&name), 0o700)?;
            let index = Index {
                metadata: bundle.metadata.clone(),
                files: bundle.digests(),
                content_digest: bundle.content_digest(),
                metadata_digest: bundle.metadata_digest(),
            };
            let write = |path: &str, bytes: &[u8]| hwcode_disk::save_cache(&draft.path().join(path), bytes);
            bundle.files.iter().try_for_each(|(path, text)| write(path, text.as_bytes()))?;
            write(INDEX, &hwcode_disk::to_json(&index, FORMAT)?)?;
            let is_own = |last| self.open(&name, Some(last)).is_ok_and(|it| it.metadata.run == bundle.metadata.run);
            let version = self.versions(&name).pop().map_or(1, |last| if is_own(last) { last } else { last + 1 });
            hwcode_disk::create_private(&self.folder.join(&name))?;
            draft.publish(&self.folder_of(&name, version)).map(|()| name)
        };
        save().map_err(|error| Fault::io("save a template in", &self.folder, &error))
    }

    /// Every version, unless one is given.
    pub fn remove(&self, name: &str, version: Option<u32>) -> Result<(), Fault> {
        self.require(name)?;
        let folder = version.map_or_else(|| self.folder.join(name), |version| self.folder_of(name, version));
        let removed = hwcode_disk::lock_folder(&self.folder).and_then(|_lock| hwcode_disk::discard(&folder));
        removed.map_err(|error| Fault::io("remove", &folder, &error))
    }

    fn unused_name(&self, objective: &str) -> String {
        let words: Vec<_> = objective.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let plain: String = words.join("-").to_lowercase().chars().take(48).collect();
        // A form takes a number for a position in its list.
        let is_fit = |name: &&str| name.contains(char::is_alphabetic) && *name != crate::workflow::NO_TEMPLATE;
        let plain = Some(plain.trim_end_matches('-')).filter(is_fit).unwrap_or("template");
        let mut names = std::iter::once(plain.to_owned()).chain((2..).map(|count| format!("{plain}-{count}")));
        names.find(|name| self.versions(name).is_empty()).unwrap_or_default()
    }
}

fn children(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    names.filter(|name| !name.starts_with('.')).collect()
}
