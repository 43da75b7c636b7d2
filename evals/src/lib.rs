//! What can be done with a session after it has happened.
//!
//! [`sessions`] reads a log back, and [`export`] writes it as training data; both stream. [`replay`] builds its requests
//! again with today's hwcode. A [`task`] made from it, or by hand, is run for real by an [`attempt`], and a [`report`]
//! sums the attempts up.

pub mod attempt;
pub mod export;
pub mod replay;
pub mod report;
pub mod sessions;
mod stored;
pub mod task;

use hwcode_core::{each_text, pattern};
