//! The Test Anything Protocol, in a file or among whatever else a command prints.

use std::sync::LazyLock;

use hwcode_core::pattern;
use regex::Regex;

use super::{LONGEST_MESSAGE, Run, without_colour};
use crate::{Outcome, TestId};

const LONGEST_LINE: usize = 2_000;
const MOST_TESTS: usize = 500_000;
const DEEPEST_NESTING: usize = 200;

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<mark>not ok|ok) +(?:\d+(?: +(?:- +)?|$)|- +)(?<name>.*?)(?:(?:^| +)# *(?<note>.*))?$")
});

pub(super) fn read(text: &str) -> Run {
    let mut reader = Reader::default();
    reader.push(text.as_bytes());
    reader.finish()
}

/// Reads output in whatever pieces it comes.
#[derive(Default)]
pub(crate) struct Reader {
    run: Run,
    line: Vec<u8>,
    /// How far each test's line was indented. Subtests come before their parent, and further in.
    indents: Vec<usize>,
    planned: usize,
    /// Whether this is between `---` and `...`, where the last test's details are.
    is_in_details: bool,
    follows_result: bool,
}

impl Reader {
    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(&piece[..piece.len().min(LONGEST_LINE - self.line.len())]);
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.read_line(&without_colour(String::from_utf8_lossy(&line).trim_end()));
            }
        }
    }

    pub fn finish(mut self) -> Run {
        self.push(b"\n");
        let reported = self.indents.iter().filter(|indent| **indent == 0).count();
        // A command may run several scripts, of which only some have a plan.
        self.run.compare_counts(self.planned.max(reported), reported);
        self.run
    }

    fn read_line(&mut self, line: &str) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let follows_result = std::mem::take(&mut self.follows_result);
        self.is_in_details &= indent > 0 || text.is_empty();
        if self.is_in_details {
            self.is_in_details = text != "...";
            self.explain(if self.is_in_details { text } else { "" });
        } else if follows_result && text == "---" && indent > 0 {
            self.is_in_details = true;
        } else if let Some(found) = RESULT.captures(text) {
            let note = found.name("note").map(|note| note.as_str().to_lowercase()).unwrap_or_default();
            let outcome = match &found["mark"] {
                _ if note.starts_with("skip") || note.starts_with("todo") => Outcome::Skipped,
                "ok" => Outcome::Passed,
                _ => Outcome::Failed,
            };
            self.add(found["name"].replace("\\#", "#").replace("\\\\", "\\"), outcome, indent.min(DEEPEST_NESTING));
        } else if let Some(comment) = text.strip_prefix('#').filter(|_| follows_result) {
            self.explain(comment.trim());
            self.follows_result = true;
        } else if let Some(count) = line.strip_prefix("1..").and_then(|count| count.parse().ok()) {
            self.planned = self.planned.saturating_add(count);
        } else if text.starts_with("Bail out!") {
            self.run.doubts.push("did not finish".into());
        }
    }

    fn add(&mut self, name: String, outcome: Outcome, indent: usize) {
        if self.indents.len() == MOST_TESTS {
            self.planned = self.planned.max(MOST_TESTS + 1);
            return;
        }
        let name = if name.is_empty() { "(unnamed)".to_owned() } else { name };
        let subtests = self.indents.iter().rev().take_while(|inner| **inner > indent).count();
        for (id, _) in self.run.tests.iter_mut().rev().take(subtests) {
            id.suites.insert(0, name.clone());
        }
        self.run.add(TestId { name, ..TestId::default() }, outcome, "");
        self.indents.push(indent);
        self.follows_result = true;
    }

    fn explain(&mut self, line: &str) {
        let last = self.run.tests.last_mut().map(|(_, result)| result);
        if let Some(result) = last.filter(|result| result.outcome == Outcome::Failed)
            && result.message.len() < LONGEST_MESSAGE
        {
            result.message.extend([line, "\n"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::lines;
    use super::*;

    #[test]
    fn subtests_details_and_directives_are_read_in_any_pieces() {
        let output = "TAP version 13\r\n    \x1b[32mok\x1b[0m 1 - adds # time=2ms\r\nnot ok 1 cart\r\n  ---\r\n  \
                      ok 9 - quoted\r\n  ...\r\nok 2 - rounds # SKIP slow\r\nnot ok 3 - splits\n# expected 2\n1..3";
        let mut reader = Reader::default();
        output.as_bytes().chunks(7).for_each(|piece| reader.push(piece));
        let expected = ["cart Failed ok 9 - quoted", "rounds Skipped", "splits Failed expected 2", "cart::adds Passed"];
        assert_eq!(lines(reader.finish()), expected);
    }

    #[test]
    fn a_pass_printed_after_a_failure_does_not_hide_it() {
        assert_eq!(lines(read("not ok 1 - adds\nok 1 - adds")), ["adds Failed", "adds #2 Passed"]);
    }

    #[test]
    fn fewer_results_than_the_plan_is_a_doubt() {
        assert_eq!(lines(read("1..2\nok 1 - adds"))[1], "it counted 2 tests and reported 1");
    }
}
