//! The lines of JSON that our reporters write as tests run, so that a crash loses nothing before it.

use std::collections::HashMap;

use serde::Deserialize;

use super::{CRASHED, Run};
use crate::{LoadError, Outcome, TestId, TestResult};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Test {
        /// A later event with the same key replaces this one.
        key: Option<String>,
        #[serde(flatten)]
        id: TestId,
        outcome: State,
        message: Option<String>,
        #[serde(default)]
        subtest: bool,
    },
    Error {
        file: Option<String>,
        message: String,
    },
    RunnerFile {
        file: String,
    },
    End {
        count: Option<usize>,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Planned,
    Running,
    Passed,
    Failed,
    Skipped,
}

pub(super) fn read(text: &str) -> Run {
    let mut run = Run::default();
    let mut places: HashMap<String, usize> = HashMap::new();
    let mut states = Vec::new();
    let mut end = None;
    let mut damaged = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        match serde_json::from_str(line) {
            Ok(Event::Test { key, id, outcome: state, message, subtest }) => {
                let outcome = match state {
                    State::Planned | State::Running => Outcome::Unknown,
                    State::Passed => Outcome::Passed,
                    State::Failed => Outcome::Failed,
                    State::Skipped => Outcome::Skipped,
                };
                let result = TestResult { outcome, message: message.unwrap_or_default(), is_subtest: subtest };
                let place = key.map_or(states.len(), |key| *places.entry(key).or_insert(states.len()));
                if place == states.len() {
                    run.tests.push((id, result));
                    states.push(state);
                } else {
                    run.tests[place].1 = result;
                    states[place] = state;
                }
            }
            Ok(Event::Error { file, message }) => run.load_errors.push(LoadError { file, message }),
            Ok(Event::RunnerFile { file }) => run.runner_files.push(file),
            Ok(Event::End { count }) => end = Some(count),
            Err(error) => damaged = Some(error),
        }
    }
    run.doubts.extend(damaged.map(|error| format!("wrote a line that cannot be read ({error})")));
    match end {
        Some(None) => {}
        Some(Some(count)) => {
            let is_counted = |result: &TestResult| !result.is_subtest && result.outcome != Outcome::Unknown;
            run.compare_counts(count, run.tests.iter().filter(|(_, result)| is_counted(result)).count());
        }
        None => {
            run.doubts.push("did not finish".into());
            let running: Vec<usize> = (0..states.len()).filter(|place| states[*place] == State::Running).collect();
            if let [place] = running[..] {
                run.tests[place].1 =
                    TestResult { outcome: Outcome::Failed, message: CRASHED.into(), is_subtest: false };
            }
        }
    }
    run
}

#[cfg(test)]
mod tests {
    use super::super::lines;
    use super::*;

    fn test(key: &str, outcome: &str) -> String {
        format!(r#"{{"event":"test","key":"{key}","file":"/project/a.js","name":"adds","outcome":"{outcome}"}}"#) + "\n"
    }

    #[test]
    fn namesakes_are_numbered_as_they_were_planned_whatever_order_they_ran_in() {
        let text = [test("1", "planned"), test("2", "planned"), test("2", "failed"), test("1", "passed")].concat();
        let end = r#"{"event":"end","count":2}"#;
        assert_eq!(lines(read(&(text + end))), ["a.js::adds Passed", "a.js::adds #2 Failed"]);
    }

    #[test]
    fn a_count_that_differs_from_the_runners_own_is_a_doubt() {
        let text = test("1", "passed") + r#"{"event":"end","count":2}"#;
        assert_eq!(lines(read(&text))[1], "it counted 2 tests and reported 1");
    }

    #[test]
    fn a_crash_fails_the_running_test_and_leaves_the_rest_unknown() {
        let text = [test("1", "planned"), test("2", "planned"), test("1", "running")].concat();
        let failed = format!("a.js::adds Failed {CRASHED}");
        let expected = [&failed, "a.js::adds #2 Unknown", "it did not finish", "it gave no result for 1 test"];
        assert_eq!(lines(read(&text)), expected);
    }
}
