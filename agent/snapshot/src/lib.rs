//! File trees by digest, in a private store.
//!
//! Objects are named as Git names them, so that a large repository's packs can stand in for copies. Nothing here
//! writes to a repository or runs a program.

mod cache;
mod capture;
mod carry;
mod checkout;
mod committed;
mod diff;
mod digest;
mod disk;
mod error;
mod git;
mod left_out;
mod lines;
mod objects;
mod parallel;
mod prune;
mod restore;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod tree;
mod undo;

pub use committed::is_committed;
pub use digest::{digest, digests, digests_within};
pub use error::SnapshotError;
pub use git::{Head, git_folder, git_root, head};
pub use left_out::{holds_tracked, is_ignored, is_tracked};
pub use lines::LineDiff;
pub use prune::Retention;
pub use store::{Limits, Store};
pub use tree::{Change, ChangeKind, FileEntry, Mode, TreeId};
pub use undo::{Undone, merge_texts};

pub type Result<T> = std::result::Result<T, SnapshotError>;
