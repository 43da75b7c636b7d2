//! What tests need that no snapshot holds: the user's installed dependencies, lent to a throwaway tree.
//!
//! Both sides of a proof get the same, so nothing here can make a check flip. Build output is never lent, as it would
//! bring the changed code into the starting state.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, snapshot_fault};
use hwcode_sandbox::StandIn;
use hwcode_snapshot::{Store, TreeId};

use crate::state::stays_inside;

const FOLDERS: [&str; 8] = ["node_modules", "vendor", ".bundle", "deps", ".yarn", "Pods", "__pypackages__", ".pixi"];
/// A folder that holds one of these is an environment, whatever its name.
const ENVIRONMENTS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];
/// What installing writes among the sources: lock files, a version module, a compiled extension.
const FILES: [&str; 9] =
    [".lock", "-lock.json", "-lock.yaml", ".pnp.cjs", "version.py", ".pyi", ".so", ".dylib", ".node"];
const REDIRECT_FOLDER: &str = ".hwcode-python";

pub(crate) struct Installed {
    project: PathBuf,
    /// Lent as they are.
    lent: Vec<PathBuf>,
    /// Copied, as tools rewrite them.
    copied: Vec<PathBuf>,
}

impl Installed {
    /// Looks at what Git ignores in the folders that it does not. `too_large` are lent as well.
    pub fn find(store: &Store, now: &TreeId, project: &Path, too_large: Vec<PathBuf>) -> Result<Self, Fault> {
        let files = store.files(now, Path::new("")).map_err(snapshot_fault)?;
        let folders: HashSet<&Path> = files.iter().flat_map(|file| file.path.ancestors().skip(1)).collect();
        let known: HashSet<&Path> =
            files.iter().map(|file| file.path.as_path()).chain(folders.iter().copied()).collect();
        let mut installed = Self { project: project.to_owned(), lent: too_large, copied: Vec::new() };
        for folder in folders {
            for entry in fs::read_dir(project.join(folder)).into_iter().flatten().flatten() {
                let (path, name) = (folder.join(entry.file_name()), entry.file_name().to_string_lossy().into_owned());
                if known.contains(&*path) {
                    continue;
                }
                let is_environment = ENVIRONMENTS.iter().any(|mark| entry.path().join(mark).exists());
                if FOLDERS.contains(&&*name) || name.ends_with(".egg-info") || is_environment {
                    installed.lent.push(path);
                } else if FILES.iter().any(|end| name.ends_with(end))
                    && entry.file_type().is_ok_and(|kind| kind.is_file())
                {
                    installed.copied.push(path);
                }
            }
        }
        Ok(installed)
    }

    /// Also forgets what has no place in this tree.
    pub fn copy_into(&mut self, tree: &Path) -> io::Result<()> {
        for paths in [&mut self.lent, &mut self.copied] {
            paths.retain(|path| {
                let has_parent = tree.join(path).parent().is_some_and(Path::is_dir);
                stays_inside(tree, path) && has_parent && tree.join(path).symlink_metadata().is_err()
            });
        }
        self.copied.iter().try_for_each(|path| fs::copy(self.project.join(path), tree.join(path)).map(drop))
    }

    /// `None` if a link stands in the way, as no mount goes through one.
    pub fn to_mount(&self) -> Option<StandIn> {
        let is_real = |path: PathBuf| path.canonicalize().is_ok_and(|real| real == path);
        let mut all = self.lent.iter().map(|path| self.project.join(path)).chain([self.project.clone()]);
        all.all(is_real).then(|| StandIn { project: self.project.clone(), lent: self.lent.clone() })
    }

    /// Returns shell commands that keep Python's editable installs from importing the user's own tree.
    pub fn link_into(&self, tree: &Path) -> io::Result<String> {
        for path in &self.lent {
            match path.ends_with("node_modules") {
                true => self.link_packages(tree, path)?,
                false => symlink(self.project.join(path), tree.join(path))?,
            }
        }
        let redirect = tree.join(REDIRECT_FOLDER);
        fs::create_dir(&redirect)?;
        fs::write(redirect.join("sitecustomize.py"), include_str!("redirect_imports.py"))?;
        let [project, redirect] = [&self.project, &redirect].map(|path| quoted(&path.display().to_string()));
        Ok(format!("export HWCODE_PROJECT={project} PYTHONPATH={redirect}${{PYTHONPATH:+:$PYTHONPATH}}\n"))
    }

    /// Package by package, so that a workspace's links to its own packages lead into the throwaway tree.
    fn link_packages(&self, tree: &Path, folder: &Path) -> io::Result<()> {
        fs::create_dir(tree.join(folder))?;
        for entry in fs::read_dir(self.project.join(folder))? {
            let (entry, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
            let link = tree.join(folder).join(&name);
            match fs::read_link(&entry) {
                Ok(target) => {
                    symlink(target.strip_prefix(&self.project).map_or(target.clone(), |own| tree.join(own)), link)?
                }
                Err(_) if name.starts_with(".vite") || name == ".cache" => {}
                Err(_) if name.starts_with('@') || name == ".bin" => self.link_packages(tree, &folder.join(name))?,
                Err(_) => symlink(entry, link)?,
            }
        }
        Ok(())
    }
}

/// As one word of a shell command.
pub(crate) fn quoted(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
