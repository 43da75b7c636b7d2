//! The user's plugins. `plugins/NAME/` holds a copy of the files and what was granted, so one rename changes both.

use std::fs;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_disk::{Scratch, VersionedFile};
use serde::{Deserialize, Serialize};

use crate::manifest::is_name;
use crate::{Bundle, MANIFEST, Manifest, Source};

const GRANT: &str = ".grant.json";
const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Installed {
    pub source: Source,
    pub commit: Option<String>,
    /// Each completes "It …".
    pub granted: Vec<String>,
}

pub struct Store(PathBuf);

impl Store {
    pub fn new(state_folder: &Path) -> Self {
        Self(state_folder.join("plugins"))
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| is_name(name) && self.folder(name).join(GRANT).exists());
        names.sort();
        names
    }

    pub fn installed(&self, name: &str) -> Result<Option<Installed>, Fault> {
        let record = grant_in(&self.folder(name));
        if is_name(name) { record.read().map_err(|error| Fault::io("read", record.path(), &error)) } else { Ok(None) }
    }

    /// Its manifest, unless that has come to ask for more than was granted.
    pub fn load(&self, name: &str) -> Result<Manifest, Fault> {
        let granted = self.installed(name)?.map(|it| it.granted).unwrap_or_default();
        let (manifest, _) = Manifest::read(&self.folder(name).join(MANIFEST))?;
        match manifest.asks().into_iter().find(|ask| !granted.contains(ask)) {
            Some(ask) => {
                Err(Fault::new(format!("plugin {name} has changed since its grant")).cause(format!("it {ask}")))
            }
            None => Ok(Manifest { name: name.to_owned(), ..manifest }),
        }
        .map_err(|fault| fault.hint(format!("run `hwcode plugin update {name}`, or `hwcode plugin remove {name}`")))
    }

    /// A copy that is not installed yet, and is gone when it is dropped.
    pub fn stage(&self, bundle: &Bundle) -> Result<Scratch, Fault> {
        let stage = || {
            hwcode_disk::create_private(&self.0)?;
            let draft = Scratch::beside(&self.folder(&bundle.manifest.name), 0o700)?;
            bundle.write_to(draft.path()).map(|()| draft)
        };
        stage().map_err(|error| Fault::io("write", &self.0, &error))
    }

    pub fn install(&self, name: &str, draft: Scratch, installed: &Installed) -> Result<(), Fault> {
        let installed = grant_in(draft.path()).write(installed).and_then(|()| draft.publish(&self.folder(name)));
        installed.map_err(|error| Fault::io("install into", &self.0, &error))
    }

    pub fn remove(&self, name: &str) -> Result<(), Fault> {
        hwcode_disk::discard(&self.folder(name)).map_err(|error| Fault::io("remove", &self.folder(name), &error))
    }
}

fn grant_in(folder: &Path) -> VersionedFile {
    VersionedFile::at(folder.join(GRANT), VERSION)
}
