//! Journals hold secrets and large files, so they are not kept for long.

use std::fs;
use std::path::Path;
use std::time::Duration;

pub const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// Removes each folder in `parent` to which nothing has been added for [`KEPT_FOR`].
pub fn remove_expired(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|status| status.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            // What stays is tried again next time.
            let _ = hwcode_disk::remove(&entry.path());
        }
    }
}
