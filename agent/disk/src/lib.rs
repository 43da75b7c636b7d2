//! How hwcode writes: whole or not at all, one process at a time, and never over a format that it does not know.
//!
//! A file or a folder is made under a draft's name, and renamed when it is whole. Its maker holds a lock on it, which
//! the system drops with the process. So whoever finds a draft with no lock knows that it was abandoned, and removes it.

mod claim;
mod draft;
mod folder;
mod scratch;
#[cfg(test)]
mod tests;
mod versioned;

use std::io::{Error, ErrorKind};

pub use claim::{is_draft, sweep};
pub use draft::{Draft, PASS_THROUGH, save_cache, save_private, save_users_file};
pub use folder::{create_private, lock_file, lock_folder, open_private, remove, restore_access};
pub use scratch::{Scratch, discard};
pub use versioned::{Unreadable, VersionedFile, check_version, from_json, to_json};

/// What a person can do about an error with a file.
pub fn hint(error: &Error) -> &'static str {
    match (Unreadable::of(error), error.kind()) {
        (Some(Unreadable::Format { .. }), _) => "update hwcode",
        (Some(Unreadable::Damaged(_)), _) => "restore that file, or move it away to start afresh",
        (_, ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => {
            "free some disk space, then try again"
        }
        (_, ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            "check who owns that path and that it is writable, then try again"
        }
        _ => "check that path, then try again",
    }
}
