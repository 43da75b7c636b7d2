//! Where a throwaway tree cannot be mounted at the project's path, what it borrows is linked into it.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::quoted;

/// These tools would install the project again for its new path, and cannot write through a link.
const NO_INSTALL: &str = "UV_NO_SYNC=1 pnpm_config_verify_deps_before_run=false";

/// Returns shell commands that keep tools from using the user's own tree in place of this one.
pub(super) fn link_all(project: &Path, tree: &Path, lent: &[PathBuf]) -> io::Result<String> {
    for path in lent {
        match path.ends_with("node_modules") {
            true => link_packages(project, tree, path)?,
            false => symlink(project.join(path), tree.join(path))?,
        }
    }
    // Linters do not look into `.git`.
    let redirect = tree.join(if tree.join(".git").is_dir() { ".git/hwcode-python" } else { ".hwcode-python" });
    fs::create_dir(&redirect)?;
    fs::write(redirect.join("sitecustomize.py"), include_str!("redirect_imports.py"))?;
    let [project, tree, redirect] = [project, tree, &redirect].map(|path| quoted(&path.display().to_string()));
    Ok(format!(
        "export {NO_INSTALL} HWCODE_PROJECT={project} HWCODE_TREE={tree} \
         PYTHONPATH={redirect}${{PYTHONPATH:+:$PYTHONPATH}}\n"
    ))
}

/// Package by package, so that a workspace's links to its own packages lead into the throwaway tree.
fn link_packages(project: &Path, tree: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(tree.join(folder))?;
    for entry in fs::read_dir(project.join(folder))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let link = tree.join(folder).join(&name);
        match fs::read_link(entry.path()) {
            Ok(target) => symlink(target.strip_prefix(project).map_or(target.clone(), |own| tree.join(own)), link)?,
            Err(_) if name.starts_with(".vite") || name == ".cache" || name == ".tmp" => {}
            Err(_) if name.starts_with('@') || name == ".bin" => link_packages(project, tree, &folder.join(name))?,
            Err(_) => symlink(entry.path(), link)?,
        }
    }
    Ok(())
}
