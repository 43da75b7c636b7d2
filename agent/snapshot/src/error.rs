//! Why a snapshot could not be made or read, and what to do about it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot {action} {}: {error}", .path.display())]
    Io { action: &'static str, path: PathBuf, error: io::Error },
    #[error("the disk is full: cannot write {}", .path.display())]
    DiskFull { path: PathBuf },
    #[error("{} is too big to keep track of: it has more than {limit}", .root.display())]
    TooBig { root: PathBuf, limit: String },
    #[error("the snapshots in {} have a format that this version does not know", .folder.display())]
    UnknownFormat { folder: PathBuf },
    #[error("snapshot object {id} is not in the store")]
    Missing { id: String },
    #[error("snapshot object {id} is damaged")]
    Damaged { id: String, folder: PathBuf },
    #[error("{} was too large or unreadable, so the snapshot has no copy of it", .path.display())]
    NotStored { path: PathBuf },
    #[error("{} is not a path inside the project", .path.display())]
    OutsideRoot { path: PathBuf },
}

impl SnapshotError {
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Io { error, .. } => hwcode_disk::hint(error).into(),
            Self::DiskFull { .. } => "free some disk space, then try again".into(),
            Self::TooBig { .. } => {
                "start hwcode in a project's own folder, or list generated and data folders in .gitignore".into()
            }
            Self::UnknownFormat { .. } => "update hwcode".into(),
            Self::Missing { .. } => "old snapshots are pruned; start again from the files as they are now".into(),
            Self::Damaged { folder, .. } => format!("delete {} to start with new snapshots", folder.display()),
            Self::NotStored { .. } | Self::OutsideRoot { .. } => return None,
        })
    }
}

pub(crate) trait Context<T> {
    fn doing(self, action: &'static str, path: &Path) -> crate::Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> crate::Result<T> {
        self.map_err(|error| match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => SnapshotError::DiskFull { path: path.into() },
            _ => SnapshotError::Io { action, path: path.into(), error },
        })
    }
}

/// Turns "there is no such file" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
