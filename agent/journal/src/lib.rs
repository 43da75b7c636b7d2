//! A journal: a record of changes to files, with copies of what they destroyed, and the way to take them back.
//!
//! A journal is a private folder with a `log` and the copies beside it. Whoever changes a file tells a [`Recorder`]
//! before and after. [`undo`] goes through the log backwards, and leaves alone what has been changed since.

mod database;
mod expiry;
mod location;
mod log;
mod originals;
mod recorder;
#[cfg(test)]
mod tests;
mod undo;

pub use database::database_of;
pub use expiry::{KEPT_FOR, remove_expired};
pub use location::{Location, Status, is_open_for_writing, open_folder};
pub use log::{created_paths, has_changes, last_wrote};
pub use originals::{Original, originals};
pub use recorder::{Intent, LARGEST_HASHED, Purpose, RecordError, Recorder};
pub use undo::{Kept, Undone, undo, undo_except};
