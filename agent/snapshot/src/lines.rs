//! How two texts differ, line by line.
//!
//! `similar::TextDiff` puts half a megabyte of algorithms into each crate that calls it, so this asks for just one.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::udiff::UnifiedHunkHeader;
use similar::{DiffOp, DiffTag, group_diff_ops};

const SEARCH_TIME: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 3;

pub struct LineDiff<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    steps: Vec<DiffOp>,
}

impl<'a> LineDiff<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        Self::until(Instant::now() + SEARCH_TIME, old, new)
    }

    /// Past the deadline the diff is still right, but no longer the shortest.
    pub(crate) fn until(deadline: Instant, old: &'a str, new: &'a str) -> Self {
        let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let mut found = Compact::new(Replace::new(Capture::new()), &old, &new);
        let Ok(()) = myers::diff_deadline(&mut found, &old, 0..old.len(), &new, 0..new.len(), Some(deadline));
        let steps = found.into_inner().into_inner().into_ops();
        Self { old, new, steps }
    }

    /// Empty if the texts are the same.
    pub fn unified(self, old_label: &str, new_label: &str) -> String {
        let mut diff = String::new();
        for hunk in group_diff_ops(self.steps, CONTEXT_LINES).iter().filter(|hunk| !hunk.is_empty()) {
            if diff.is_empty() {
                diff = format!("--- {old_label}\n+++ {new_label}\n");
            }
            diff += &format!("{}\n", UnifiedHunkHeader::new(hunk));
            for (tag, old, new) in hunk.iter().map(DiffOp::as_tag_tuple) {
                if tag == DiffTag::Equal {
                    push_lines(&mut diff, " ", &self.old[old]);
                } else {
                    push_lines(&mut diff, "-", &self.old[old]);
                    push_lines(&mut diff, "+", &self.new[new]);
                }
            }
        }
        diff
    }

    /// The indexes of the lines that the first change covers, in the old text and in the new.
    pub fn first_change(&self) -> Option<(Range<usize>, Range<usize>)> {
        let change = self.steps.iter().find(|step| step.tag() != DiffTag::Equal)?;
        Some((change.old_range(), change.new_range()))
    }
}

fn push_lines(diff: &mut String, mark: &str, lines: &[&str]) {
    for line in lines {
        diff.extend([mark, line, if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_the_one_that_the_library_would_write() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let mut text = |most| -> String {
                (0..random.usize(..most)).map(|_| ["a\n", "b\n", "\n", "é\r\n", "c"][random.usize(..5)]).collect()
            };
            let middle = text(12);
            let [old, new] = [(); 2].map(|()| [text(4), middle.clone(), text(4)].concat());

            let ours = LineDiff::until(Instant::now() + Duration::from_secs(60), &old, &new).unified("a", "b");

            assert_eq!(ours, similar::TextDiff::from_lines(&old, &new).unified_diff().header("a", "b").to_string());
        }
    }
}
