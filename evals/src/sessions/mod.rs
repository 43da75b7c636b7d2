//! A session's log read back one line at a time, so that its size does not matter.

mod checks;
mod search;
mod stats;
mod story;

pub use checks::CheckRun;
pub(crate) use hwcode_core::Reader;
pub use search::Search;
pub use stats::{Asked, Rating, Spent, Stats, Tainted, ToolUse};
pub use story::{Moment, story};
