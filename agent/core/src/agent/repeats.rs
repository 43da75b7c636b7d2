//! Notices a model that goes round in circles: the same calls with the same results, alone or in a short cycle.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use hwcode_model::ToolCall;
use hwcode_sandbox::Exit;

use crate::{Fact, ToolResult, ToolStatus};

/// In steps.
const LONGEST_CYCLE: usize = 6;
const LOOPING: Allowance = Allowance { nudge: 4, stop: 8 };
/// Waiting for a job repeats itself by nature, but must not go on for ever either.
const POLLING: Allowance = Allowance { nudge: 50, stop: 100 };
/// Of each end of a result. The middle of a long one names a file that is new each time.
const COMPARED_BYTES: usize = 4096;

/// After how many rounds of a cycle the model is nudged, and stopped.
struct Allowance {
    nudge: usize,
    stop: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Loop {
    Nudge { rounds: usize },
    Stop { rounds: usize },
}

#[derive(Clone, Copy, Default)]
struct Step {
    digest: u64,
    is_waiting: bool,
}

#[derive(Default)]
pub(super) struct Repeats {
    current: Option<Step>,
    /// The newest first.
    recent: VecDeque<Step>,
    /// For each length of cycle, how many steps in a row were the same as the step that many before.
    matched: [usize; LONGEST_CYCLE],
    has_jobs: bool,
}

impl Repeats {
    /// Someone has said something new, or has chosen to go on.
    pub fn forget(&mut self) {
        *self = Repeats { has_jobs: self.has_jobs, ..Repeats::default() };
    }

    pub fn add(&mut self, call: &ToolCall, result: &ToolResult) {
        let (mut has_failed, mut sleeps) = (result.status != ToolStatus::Done, false);
        for fact in &result.facts {
            if let Fact::Ran { exit, jobs_running } = fact {
                has_failed |= *exit != Exit::Code(0);
                sleeps = call.arguments.contains("sleep ");
                self.has_jobs = *jobs_running;
            }
        }
        let step = self.current.get_or_insert_default();
        let mut hasher = DefaultHasher::new();
        (step.digest, &call.name, &call.arguments).hash(&mut hasher);
        let bytes = result.text.as_bytes();
        let (head, rest) = bytes.split_at(bytes.len().min(COMPARED_BYTES));
        for part in [head, &rest[rest.len().saturating_sub(COMPARED_BYTES)..]] {
            hash_without_noise(part, has_failed, &mut hasher);
        }
        result.images.iter().for_each(|image| image.base64.hash(&mut hasher));
        step.digest = hasher.finish();
        step.is_waiting |= sleeps || (self.has_jobs && result.status == ToolStatus::Done);
    }

    /// Ends the step whose calls have been added.
    pub fn judge(&mut self) -> Option<Loop> {
        let step = self.current.take()?;
        for (earlier, matched) in self.recent.iter().zip(&mut self.matched) {
            *matched = if earlier.digest == step.digest { *matched + 1 } else { 0 };
        }
        self.recent.push_front(step);
        self.recent.truncate(LONGEST_CYCLE);
        // A longer cycle that is only a shorter one twice over has fewer rounds.
        let (length, matched) = (1..).zip(self.matched).max_by_key(|(length, matched)| matched * 60 / length)?;
        let rounds = 1 + matched / length;
        let allowance = if self.recent.iter().take(length).any(|step| step.is_waiting) { POLLING } else { LOOPING };
        if rounds >= allowance.stop {
            self.forget();
            return Some(Loop::Stop { rounds });
        }
        (rounds == allowance.nudge && matched % length == 0).then_some(Loop::Nudge { rounds })
    }
}

/// Leaves out timings, clock times and addresses. A failure is the same whatever its process id or date, so there it
/// leaves out every number but a count, such as `39 failed`, which shows progress.
fn hash_without_noise(text: &[u8], has_failed: bool, hasher: &mut impl Hasher) {
    let mut rest = text;
    while let Some(start) = rest.iter().position(u8::is_ascii_digit) {
        let is_address = rest[start..].starts_with(b"0x");
        let belongs =
            |byte: &&u8| byte.is_ascii_digit() || b".:".contains(byte) || (is_address && byte.is_ascii_alphabetic());
        let end = start + rest[start..].iter().take_while(belongs).count();
        let (number, spaced) = (&rest[start..end], rest[end..].strip_prefix(b" "));
        let unit = spaced.unwrap_or(&rest[end..]).split(|byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
        let is_clock = matches!(number, [_, _, b':', _, _, b':', b'0'..=b'9', b'0'..=b'9', ..]);
        let is_count = number.len() <= 3 && spaced.is_some() && !unit.is_empty();
        let is_noise = is_address || is_clock || matches!(unit, b"s" | b"ms" | b"seconds") || (has_failed && !is_count);
        hasher.write(&rest[..if is_noise { start } else { end }]);
        rest = &rest[end..];
    }
    hasher.write(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps, from 1, at which something was said.
    fn verdicts(steps: impl IntoIterator<Item = (String, String)>) -> Vec<(usize, Loop)> {
        let mut repeats = Repeats::default();
        let judged = steps.into_iter().zip(1..).filter_map(|((arguments, text), number)| {
            let call = ToolCall { name: "shell".into(), arguments, ..ToolCall::default() };
            let (call_id, status) = (String::new(), ToolStatus::Done);
            repeats.add(&call, &ToolResult { call: call_id, status, text, images: Vec::new(), facts: Vec::new() });
            Some((number, repeats.judge()?))
        });
        judged.collect()
    }

    #[test]
    fn a_cycle_of_any_short_length_is_nudged_once_and_then_stopped() {
        for length in 1..=LONGEST_CYCLE {
            let steps = (0..8 * length).map(|step| (format!("{}", step % length), format!("ok in 0.{step}s")));
            let expected = [(4 * length, Loop::Nudge { rounds: 4 }), (8 * length, Loop::Stop { rounds: 8 })];
            assert_eq!(verdicts(steps), expected, "{length}");
        }
    }

    #[test]
    fn the_same_call_with_news_each_time_is_no_loop() {
        assert_eq!(verdicts((0..200).map(|step| ("tail log".into(), format!("{step} files done")))), []);
    }

    #[test]
    fn only_a_count_makes_a_failure_new() {
        let digest = |text: &str, has_failed| {
            let mut hasher = DefaultHasher::new();
            hash_without_noise(text.as_bytes(), has_failed, &mut hasher);
            hasher.finish()
        };
        assert_ne!(digest("39 tests failed", true), digest("38 tests failed", true));
        assert_eq!(digest("pid 40213 died after 3 ms", true), digest("pid 40377 died after 12 ms", true));
        for has_failed in [true, false] {
            let (first, second) = ("09:15:01 <Cart at 0x7fa3b2c0>", "09:15:07 <Cart at 0x7e11dd4f>");
            assert_eq!(digest(first, has_failed), digest(second, has_failed));
        }
    }
}
