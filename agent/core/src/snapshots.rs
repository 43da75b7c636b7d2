//! Where a project's trees are kept, and what a user is told when that fails.

use std::path::Path;

use hwcode_snapshot::{SnapshotError, Store};

use crate::{Fault, folder_name};

/// In the state folder: a store for each root.
pub(crate) const SNAPSHOTS: &str = "snapshots";

/// The private store of one root's trees.
pub fn snapshot_store(state_folder: &Path, root: &Path) -> Store {
    Store::new(state_folder.join(SNAPSHOTS).join(folder_name(root)), root.to_owned()).without(state_folder.to_owned())
}

pub fn snapshot_fault(error: SnapshotError) -> Fault {
    Fault::new("cannot use the project's snapshots").cause(&error).maybe_hint(error.hint())
}
