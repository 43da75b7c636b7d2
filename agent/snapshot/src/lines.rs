//! How two texts differ, line by line.
//!
//! Each crate that calls `similar` gets half a megabyte of code of its own, so this is the only place that does.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{DiffTag, TextDiff};

const SEARCH_TIME: Duration = Duration::from_millis(200);

pub struct LineDiff<'a>(TextDiff<'a, 'a, str>);

impl<'a> LineDiff<'a> {
    /// Past the deadline the diff is still right, but no longer the shortest.
    pub(crate) fn until(deadline: Instant, old: &'a str, new: &'a str) -> Self {
        Self(TextDiff::configure().deadline(deadline).diff_lines(old, new))
    }

    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self::until(Instant::now() + SEARCH_TIME, old, new)
    }

    pub fn unified(&self, old_label: &str, new_label: &str) -> String {
        self.0.unified_diff().header(old_label, new_label).to_string()
    }

    /// The indexes of the lines that the first change covers, in the old text and in the new.
    pub fn first_change(&self) -> Option<(Range<usize>, Range<usize>)> {
        let change = self.0.ops().iter().find(|change| change.tag() != DiffTag::Equal)?;
        Some((change.old_range(), change.new_range()))
    }
}
