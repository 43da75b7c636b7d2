//! What is to be planned: the tool's arguments, and the files and the workspace that they come to.

use std::path::Path;

use hwcode_core::{Fault, Link};
use hwcode_sandbox::{Located, Place};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::manifest::{join, split};
use crate::policy::is_variables;
use crate::{Exclusion, Inputs, Layout, Manifest, Terraform};

pub(crate) const DEFAULT_WORKSPACE: &str = "default";

/// Secrets are handles.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Request {
    pub path: String,
    pub root: Option<String>,
    pub runner: Option<String>,
    pub variables: Map<String, Value>,
    /// These two are from the configuration's folder.
    pub var_files: Vec<String>,
    pub backend_config: Vec<String>,
    pub workspace: Option<String>,
    pub destroy: bool,
    /// For a cleanup: the addresses to destroy, and the plan may touch no other.
    pub targets: Vec<String>,
}

impl Request {
    /// Turns its folders into paths from the project, and settles its workspace. The paths were from `cwd`.
    pub fn resolve(&mut self, terraform: &Terraform, link: &Link, cwd: &Path) -> Result<Layout, Fault> {
        let inside = |named: &str| match link.sandbox.locate(link.root(), cwd, Path::new(named)) {
            found if !found.real.is_dir() => Err(Fault::new(format!("{named} is not a folder"))),
            Located { place: Place::Project(relative), .. } => Ok(relative.to_string_lossy().into_owned()),
            _ => Err(Fault::new(format!("{named} is outside the project"))),
        };
        self.path = inside(&self.path)?;
        self.root = self.root.as_deref().map(inside).transpose()?;
        self.workspace = Some(self.selected_workspace(terraform, link)?);
        let given = self.var_files.iter().chain(&self.backend_config);
        let files = given.map(|named| self.file(link, named)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.root.clone().map_or_else(|| Layout::of(link.root(), &self.path, &files), Layout::whole))
    }

    /// From the project.
    fn file(&self, link: &Link, named: &str) -> Result<String, Fault> {
        // Terraform would take it for a setting, which the policy has not seen.
        if named.contains('=') {
            return Err(Fault::new("`var_files` and `backend_config` take paths; put NAME = VALUE in a file"));
        }
        let path = join(&self.path, named).filter(|_| !named.contains(char::is_control));
        let path = path.ok_or_else(|| Fault::new(format!("{named:?} is outside the project")))?;
        match link.root().join(&path).is_file() {
            true => Ok(path),
            false => Err(Fault::new(format!("there is no file {path}; name each from the configuration's folder"))),
        }
    }

    /// As `terraform` itself would choose it in the user's shell.
    fn selected_workspace(&self, terraform: &Terraform, link: &Link) -> Result<String, Fault> {
        let by_variable = terraform.cloud.variable("TF_WORKSPACE").map(|name| name.to_string_lossy().into_owned());
        let file = link.root().join(&self.path).join(".terraform/environment");
        let selected =
            || file.symlink_metadata().ok().filter(|it| it.is_file()).and_then(|_| std::fs::read_to_string(&file).ok());
        let is_given = |name: &String| !name.trim().is_empty();
        let name = self.workspace.clone().filter(is_given).or(by_variable.filter(is_given)).or_else(selected);
        let name = name.filter(is_given).map_or(DEFAULT_WORKSPACE.to_owned(), |name| name.trim().to_owned());
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c)) && !name.starts_with('.');
        is_name
            .then_some(name)
            .ok_or_else(|| Fault::new("a workspace's name has only letters, digits, `-`, `_` and `.`"))
    }

    pub fn workspace(&self) -> &str {
        self.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE)
    }

    /// Its files as the manifest names them. One that was left out of the upload is an error. Private variable files
    /// that Terraform would not read are taken out of the manifest.
    pub fn inputs(&self, project: &Path, layout: &Layout, manifest: &mut Manifest) -> Result<Inputs, Fault> {
        let uploaded = |named: &String| {
            let path = join(&self.path, named).and_then(|path| layout.inside(&path));
            path.filter(|path| manifest.files.contains_key(path)).ok_or_else(|| {
                Fault::new(format!("{named} is not among the files that are uploaded")).cause(
                    "it is outside `root`, is a link, looks like a file of secrets, or .terraformignore lists it",
                )
            })
        };
        let var_files: Vec<String> = self.var_files.iter().map(uploaded).collect::<Result<_, _>>()?;
        let backend_config = self.backend_config.iter().map(uploaded).collect::<Result<_, _>>()?;
        let is_private = |path: &&String| {
            let path = Path::new(&layout.root).join(path);
            hwcode_snapshot::is_ignored(project, &path, false) && !hwcode_snapshot::is_tracked(project, &path)
        };
        let is_read = |path: &String| {
            let name = split(path).1.trim_end_matches(".json");
            var_files.contains(path) || name == "terraform.tfvars" || name.ends_with(".auto.tfvars")
        };
        let private = manifest.files.keys().filter(|path| is_variables(path)).filter(is_private);
        let (private, unread): (Vec<_>, Vec<_>) = private.cloned().partition(is_read);
        for path in unread {
            manifest.files.remove(&path);
            manifest
                .left_out
                .push(Exclusion { path, reason: "Git ignores it, and `var_files` does not name it".into() });
        }
        Ok(Inputs { var_files, backend_config, private })
    }

    pub fn init_options(&self) -> Vec<String> {
        self.backend_config.iter().map(|path| format!("-backend-config={path}")).collect()
    }

    pub fn plan_options(&self) -> Vec<String> {
        let files = self.var_files.iter().map(|path| format!("-var-file={path}"));
        let targets = self.targets.iter().map(|address| format!("-target={address}"));
        self.destroy.then(|| "-destroy".to_owned()).into_iter().chain(files).chain(targets).collect()
    }
}
