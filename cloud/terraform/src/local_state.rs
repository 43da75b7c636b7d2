//! A state that is a file of the project. Terraform works on a copy, which takes the file's place after an apply.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Link};
use hwcode_sandbox::Place;
use hwcode_snapshot::digest;
use serde::{Deserialize, Serialize};

use crate::manifest::join;
use crate::request::DEFAULT_WORKSPACE;
use crate::{Layout, Report};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocalState {
    /// From the project.
    pub path: String,
    /// From the top of the upload.
    pub uploaded_as: String,
    /// Of the file as it was planned against. `None` if there was none.
    digest: Option<String>,
}

impl LocalState {
    /// With its bytes, if it exists. `module` is the configuration's folder.
    pub fn find(
        link: &Link,
        layout: &Layout,
        module: &str,
        report: &Report,
        workspace: &str,
    ) -> Result<(Self, Option<Vec<u8>>), Fault> {
        let named = match workspace {
            DEFAULT_WORKSPACE => report.state_path.as_deref().unwrap_or("terraform.tfstate").to_owned(),
            _ => format!(
                "{}/{workspace}/terraform.tfstate",
                report.workspaces_path.as_deref().unwrap_or("terraform.tfstate.d")
            ),
        };
        let path = join(module, &named).filter(|_| named.ends_with(".tfstate"));
        let (uploaded_as, path) = path.and_then(|path| Some((layout.inside(&path)?, path))).ok_or_else(|| {
            Fault::new(format!("the state {named} is outside the configuration's root, or does not end in .tfstate"))
                .hint("give a `root` above it, or move it")
        })?;
        let mut state = Self { path, uploaded_as, digest: None };
        let bytes = state.read(link)?;
        state.digest = bytes.as_deref().map(digest);
        Ok((state, bytes))
    }

    /// No link may lead a write elsewhere.
    fn real(&self, link: &Link) -> Result<PathBuf, Fault> {
        let found = link.sandbox.locate(link.root(), link.root(), Path::new(&self.path));
        if found.place != Place::Project(self.path.clone().into()) {
            return Err(
                Fault::new(format!("the state {} is behind a link", self.path)).hint("put the file itself there")
            );
        }
        let allowed = link.sandbox.check_protected(link.root(), &found.real);
        allowed.map_err(|refusal| Fault::new(format!("the state cannot be kept in {}", self.path)).cause(refusal))?;
        Ok(found.real)
    }

    fn read(&self, link: &Link) -> Result<Option<Vec<u8>>, Fault> {
        read_if_there(&self.real(link)?)
    }

    pub fn is_unchanged(&self, link: &Link) -> Result<bool, Fault> {
        Ok(self.read(link)?.as_deref().map(digest) == self.digest)
    }

    /// Puts the state that an apply left at `copy` into the project, and gives a line about it. It can be repeated.
    pub fn write_back(&self, link: &Link, copy: &Path) -> Result<Option<String>, Fault> {
        let Some(new) = read_if_there(copy)?.filter(|bytes| !bytes.is_empty()) else { return Ok(None) };
        let (real, old) = (self.real(link)?, self.read(link)?);
        if old.as_ref() == Some(&new) {
            return Ok(None);
        }
        let save = |path: &Path, bytes: &[u8]| {
            hwcode_disk::save_private(path, bytes).map_err(|error| Fault::io("write", path, &error))
        };
        if !self.is_unchanged(link)? {
            let aside = format!("{}.tfstate", link.header().id);
            save(&real.with_file_name(&aside), &new)?;
            return Ok(Some(format!(
                "Something else changed {} during the apply, so it is left as it is. This apply's state is beside it, \
                 as {aside}, and the user must merge the two.",
                self.path
            )));
        }
        let mut line = format!("The state is in {}", self.path);
        if let Some(old) = old {
            save(&real.with_extension("tfstate.backup"), &old)?;
            line += &format!(", and the one before it in {}.backup", self.path);
        }
        save(&real, &new)?;
        if !hwcode_snapshot::is_ignored(link.root(), Path::new(&self.path), false) {
            line += ". Git does not ignore it, and it can hold secrets";
        }
        Ok(Some(line + "."))
    }
}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, Fault> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(about) if !about.is_file() => Err(Fault::new(format!("{} is not a regular file", path.display()))),
        _ => std::fs::read(path).map(Some).map_err(|error| Fault::io("read", path, &error)),
    }
}
