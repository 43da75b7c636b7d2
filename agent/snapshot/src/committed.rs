//! Whether Git has a file as it is on disk.

use std::path::Path;

use git2::{Repository, Status};

/// Whether the last commit of the repository around `root` holds this file, and it has not changed since.
pub fn is_committed(root: &Path, relative: &Path) -> bool {
    let status = || {
        let repository = Repository::discover(root).ok()?;
        let top = repository.workdir()?.canonicalize().ok()?;
        repository.status_file(root.canonicalize().ok()?.join(relative).strip_prefix(top).ok()?).ok()
    };
    status() == Some(Status::CURRENT)
}
