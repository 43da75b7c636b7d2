//! The output of `cargo test --message-format=json-render-diagnostics`.
//!
//! Stable Rust has no other report of single tests. So this reads libtest's lines only between `running N tests` and
//! its list of failures, and holds them to libtest's own totals.

use std::collections::HashMap;
use std::path::Path;

use hwcode_core::pattern;
use regex::Regex;
use serde_json::Value;

use super::{CRASHED, LONGEST_MESSAGE, Run, without_colour};
use crate::{LoadError, Outcome, TestId, TestResult};

struct Patterns {
    target: Regex,
    start: Regex,
    test: Regex,
    totals: Regex,
    doctest: Regex,
}

#[derive(Default)]
struct Reader {
    run: Run,
    /// The first source file of each test binary, by the binary's name.
    sources: HashMap<String, String>,
    /// The source of the binary that is running, or the crate whose examples are.
    target: String,
    /// Whether that binary has printed nothing of libtest's, as one with `harness = false` does not.
    is_silent: bool,
    block: Option<Block>,
    compiler_output: String,
}

/// What libtest prints for one binary.
#[derive(Default)]
struct Block {
    planned: usize,
    /// With `None`, something else was printed where its result belongs.
    tests: Vec<(String, Option<Outcome>)>,
    /// The lines after `failures:` or `successes:`.
    epilogue: Option<Vec<String>>,
}

pub(super) fn read(text: &str) -> Run {
    let patterns = Patterns {
        target: pattern(r"^ +(?:Running .*\((?<binary>.*)\)|Doc-tests (?<crate>\S+))$"),
        start: pattern(r"^running (\d+) tests?$"),
        test: pattern(r"test (\S+|\S+ - .*?\(line \d+\))(?: - [a-z ]+?)? +\.\.\.(?: (ok|FAILED|ignored))?"),
        totals: pattern(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored"),
        doctest: pattern(r"^(\S+) - (.*?) ?\(line (\d+)\)$"),
    };
    let mut reader = Reader::default();
    let text = without_colour(text);
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        // A failed test's own output may hold totals too, but Cargo's come last: only a blank line follows them.
        let is_last = lines.peek().is_none_or(|next| next.is_empty());
        reader.read_line(line, is_last, &patterns);
    }
    reader.end_target(true, &patterns);
    reader.run
}

impl Reader {
    fn read_line(&mut self, line: &str, is_last: bool, patterns: &Patterns) {
        let is_quoting = self.block.as_ref().is_some_and(|block| block.epilogue.is_some());
        if let Some(totals) = patterns.totals.captures(line).filter(|_| is_last)
            && let totals = [1, 2, 3].map(|group| totals[group].parse().unwrap_or(0))
            && let Some(block) = self.block.take_if(|block| block.planned == totals.iter().sum::<usize>())
        {
            self.end_block(block, Some(totals), patterns);
        } else if is_quoting {
            self.block.iter_mut().flat_map(|block| &mut block.epilogue).for_each(|lines| lines.push(line.to_owned()));
        } else if let Some(found) = patterns.target.captures(line) {
            self.end_target(true, patterns);
            let binary = found.name("binary").map(|path| file_name(path.as_str()));
            self.is_silent = binary.is_some();
            self.target = match binary {
                Some(binary) => self.sources.get(&binary).cloned().unwrap_or(binary),
                None => found["crate"].to_owned(),
            };
        } else if line.starts_with("error: test failed") {
            self.end_target(false, patterns);
        } else if let Some(block) = &mut self.block {
            block.read_line(line, patterns);
        } else if let Some(found) = patterns.start.captures(line) {
            self.is_silent = false;
            self.block = Some(Block { planned: found[1].parse().unwrap_or(0), ..Block::default() });
        } else if line.starts_with(r#"{"reason":"#) {
            self.read_message(&serde_json::from_str(line).unwrap_or_default());
        } else if line.starts_with("error") || !self.compiler_output.is_empty() {
            let room = LONGEST_MESSAGE.saturating_sub(self.compiler_output.len());
            self.compiler_output.extend([line, "\n"].into_iter().filter(|_| room > 0));
        }
    }

    fn read_message(&mut self, message: &Value) {
        if let (Some(binary), Some(source)) = (message["executable"].as_str(), message["target"]["src_path"].as_str()) {
            self.sources.insert(file_name(binary), source.to_owned());
        }
        if message["reason"] == "build-finished" && message["success"] == false {
            self.run.load_errors.push(LoadError { file: None, message: std::mem::take(&mut self.compiler_output) });
        }
    }

    fn end_target(&mut self, has_passed: bool, patterns: &Patterns) {
        if let Some(block) = self.block.take() {
            self.end_block(block, None, patterns);
        }
        if std::mem::take(&mut self.is_silent) {
            let outcome = if has_passed { Outcome::Passed } else { Outcome::Failed };
            let id = TestId { file: self.target.clone(), name: "main".into(), ..TestId::default() };
            self.run.tests.push((id, TestResult { outcome, message: String::new(), is_subtest: true }));
        }
    }

    /// `totals` are those passed, failed and ignored.
    fn end_block(&mut self, block: Block, totals: Option<[usize; 3]>, patterns: &Patterns) {
        let epilogue = block.epilogue.unwrap_or_default();
        let messages = messages_in(&epilogue);
        let mut tests = Vec::new();
        for (name, outcome) in &block.tests {
            let message = messages.get(name.as_str());
            let (outcome, message) = match (message, outcome, totals) {
                (Some(message), ..) => (Outcome::Failed, message.clone()),
                (None, Some(outcome), _) => (*outcome, String::new()),
                (None, None, Some(_)) => (Outcome::Passed, String::new()),
                (None, None, None) => (Outcome::Failed, CRASHED.to_owned()),
            };
            tests.push((self.id(name, patterns), outcome, message));
        }
        let count = |wanted| tests.iter().filter(|(_, outcome, _)| *outcome == wanted).count();
        let reported = [Outcome::Passed, Outcome::Failed, Outcome::Skipped].map(count);
        match totals {
            None => self.run.doubts.push(format!("did not finish {}", self.target)),
            Some(totals) if totals != reported => {
                self.run.doubts.push(format!("printed results that do not add up to its totals for {}", self.target));
            }
            Some(_) => {}
        }
        // Examples of one item are told apart by their order in the file, not by which ended first.
        tests.sort_by_key(|((_, line), ..)| *line);
        for ((id, _), outcome, message) in tests {
            self.run.add(id, outcome, message);
        }
    }

    /// With the line of an example in the docs, which is left out of its id since lines move.
    fn id(&self, name: &str, patterns: &Patterns) -> (TestId, usize) {
        if let Some(found) = patterns.doctest.captures(name) {
            let name = if found[2].is_empty() { "(module)" } else { &found[2] };
            let suites = vec![format!("{} docs", self.target)];
            let id = TestId { file: found[1].to_owned(), suites, name: name.to_owned(), ..TestId::default() };
            return (id, found[3].parse().unwrap_or(0));
        }
        let mut suites: Vec<String> = name.split("::").map(String::from).collect();
        let name = suites.pop().unwrap_or_default();
        (TestId { file: self.target.clone(), suites, name, ..TestId::default() }, 0)
    }
}

impl Block {
    fn read_line(&mut self, line: &str, patterns: &Patterns) {
        if ["failures:", "successes:"].contains(&line) && self.tests.len() >= self.planned {
            self.epilogue = Some(Vec::new());
        }
        for found in patterns.test.captures_iter(line) {
            let outcome = found.get(2).map(|word| match word.as_str() {
                "ok" => Outcome::Passed,
                "FAILED" => Outcome::Failed,
                _ => Outcome::Skipped,
            });
            self.tests.push((found[1].to_owned(), outcome));
        }
        // A child process of another test can print between a name and its result.
        if let Some((_, outcome @ None)) = self.tests.last_mut()
            && (line.ends_with("ignored") || line.contains("ignored, "))
        {
            *outcome = Some(Outcome::Skipped);
        }
    }
}

/// Why each test in libtest's last list of failures failed.
fn messages_in(epilogue: &[String]) -> HashMap<&str, String> {
    let Some(list) = epilogue.iter().rposition(|line| line == "failures:") else { return HashMap::new() };
    let names = epilogue[list..].iter().filter_map(|line| line.strip_prefix("    "));
    let mut messages: HashMap<&str, String> = names.map(|name| (name, String::new())).collect();
    let mut current = "";
    for line in &epilogue[..list] {
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            current = name;
        } else if let Some(message) = messages.get_mut(current) {
            // What the test printed before it panicked says less than the panic.
            if line.starts_with("thread '") && !message.starts_with("thread '") {
                message.clear();
            }
            message.extend([line, "\n"]);
        }
    }
    messages
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::super::lines;
    use super::*;

    const START: &str = r#"{"reason":"compiler-artifact","target":{"src_path":"/project/src/lib.rs"},"executable":"/t/c-1"}
     Running unittests src/lib.rs (target/debug/deps/c-1)

running 3 tests
test t::rounds ... ignored, slow
test t::adds - should panic ... ok
"#;
    const END: &str = "
failures:

---- t::splits stdout ----
test t::printed ... ok
thread 't::splits' panicked

failures:
    t::splits

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured

";

    #[test]
    fn what_a_test_prints_is_no_result() {
        let expected = [
            "src/lib.rs::t::adds Passed",
            "src/lib.rs::t::rounds Skipped",
            "src/lib.rs::t::splits Failed thread 't::splits' panicked",
        ];
        assert_eq!(lines(read(&format!("{START}test t::splits ... FAILED\n{END}"))), expected);
        assert_eq!(lines(read(&format!("{START}test t::splits ... noise\nFAILED\n{END}"))), expected);
        let noisy = START.replace("... ignored", "... noise ignored").replace("... ok", "... oknoise");
        assert_eq!(lines(read(&format!("{noisy}test t::splits ... ok\nFAILED\n{END}"))), expected);
    }

    #[test]
    fn a_forged_line_or_a_crash_is_a_doubt() {
        let forged = format!("{START}test t::forged ... ok\ntest t::splits ... FAILED\n{END}");
        assert!(lines(read(&forged)).last().unwrap().contains("do not add up"));
        assert_eq!(lines(read(START)).last().unwrap(), "it did not finish src/lib.rs");
    }

    #[test]
    fn an_example_in_the_docs_keeps_its_name_when_its_line_moves() {
        let at = |line: u32| {
            let tests = format!(
                "test src/lib.rs - V (line 99) ... ignored\ntest src/lib.rs - V (line {line}) - compile ... ok"
            );
            lines(read(&format!(
                "   Doc-tests c\nrunning 2 tests\n{tests}\ntest result: ok. 1 passed; 0 failed; 1 ignored"
            )))
        };
        assert_eq!(at(10), ["src/lib.rs::c docs::V Passed", "src/lib.rs::c docs::V #2 Skipped"]);
        assert_eq!(at(10), at(25));
    }
}
