//! The events of `go test -json`, after a line from `go list` for each module.

use indexmap::IndexMap;
use serde::Deserialize;

use super::{CRASHED, Run};
use crate::{LoadError, Outcome, TestId};

/// More than a message keeps, since its start may be a log.
const LONGEST_OUTPUT: usize = 8_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    import_path: String,
    failed_build: String,
    module: String,
    dir: String,
}

#[derive(Default)]
struct Package {
    tests: IndexMap<String, Test>,
    output: String,
    /// Whether its binary printed the last word, `PASS` or `FAIL`. After a panic the later tests never start.
    has_ended: bool,
    has_failed: bool,
    failed_build: String,
}

#[derive(Default)]
struct Test {
    outcome: Option<Outcome>,
    is_paused: bool,
    output: String,
}

pub(super) fn read(text: &str) -> Run {
    let mut modules = Vec::new();
    let mut builds: IndexMap<String, String> = IndexMap::new();
    let mut packages: IndexMap<String, Package> = IndexMap::new();
    for line in text.lines() {
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            // Before Go 1.24, a failed build is a line of text.
            if let Some((name, _)) = line.strip_prefix("FAIL\t").and_then(|rest| rest.split_once(' ')) {
                let package = packages.entry(name.to_owned()).or_default();
                package.has_failed = true;
                package.output = line.to_owned();
            }
            continue;
        };
        if !event.module.is_empty() {
            modules.push((event.module, event.dir));
        } else if event.package.is_empty() {
            append(builds.entry(event.import_path).or_default(), &event.output);
        } else if !event.test.starts_with("Benchmark") {
            packages.entry(event.package.clone()).or_default().take(event);
        }
    }
    let mut run = Run::default();
    for (name, package) in packages {
        let inside = |(module, folder): &(String, String)| {
            let rest = name.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((module.len(), format!("{folder}{rest}")))
        };
        let folder = modules.iter().filter_map(inside).max().map_or_else(|| name.clone(), |(_, folder)| folder);
        let build = builds.get(&package.failed_build);
        package.report(&name, folder, build, &mut run);
    }
    run
}

fn append(output: &mut String, more: &str) {
    if output.len() < LONGEST_OUTPUT {
        output.push_str(more);
    }
}

impl Package {
    fn take(&mut self, event: Event) {
        if event.test.is_empty() {
            self.has_ended |= ["PASS\n", "FAIL\n"].contains(&&*event.output);
            self.has_failed |= event.action == "fail";
            self.failed_build = event.failed_build;
            return append(&mut self.output, &event.output);
        }
        // What a test prints can look like a result, but only a test that was run has one.
        if event.action == "run" {
            self.tests.entry(event.test.clone()).or_default();
        }
        let Some(test) = self.tests.get_mut(&event.test) else { return };
        let is_frame = ["=== ", "--- "].iter().any(|start| event.output.trim_start().starts_with(start));
        // With `-count`, the worst of its runs stands.
        match &*event.action {
            "pass" => test.outcome = test.outcome.max(Some(Outcome::Passed)),
            "skip" => test.outcome = test.outcome.max(Some(Outcome::Skipped)),
            "fail" => test.outcome = Some(Outcome::Failed),
            "pause" => test.is_paused = true,
            "cont" => test.is_paused = false,
            _ if !is_frame => append(&mut test.output, &event.output),
            _ => {}
        }
    }

    fn report(self, name: &str, folder: String, build: Option<&String>, run: &mut Run) {
        let has_failed_test = self.tests.values().any(|test| test.outcome == Some(Outcome::Failed));
        if !self.tests.is_empty() && !self.has_ended {
            run.doubts.push(format!("did not finish {name}"));
        } else if self.has_failed && !has_failed_test {
            let message = build.unwrap_or(&self.output).clone();
            run.load_errors.push(LoadError { file: Some(folder.clone()), message });
        }
        let running = self.tests.iter().filter(|(_, test)| test.outcome.is_none() && !test.is_paused);
        let mut running: Vec<&str> = running.map(|(name, _)| name.split('/').next().unwrap_or(name)).collect();
        running.dedup();
        for (path, test) in &self.tests {
            let (name, case) = path.split_once('/').unwrap_or((path, ""));
            let id = TestId { file: folder.clone(), name: name.to_owned(), case: case.to_owned(), ..TestId::default() };
            match test.outcome {
                Some(outcome) => run.add(id, outcome, &test.output),
                None if running == [name] && !test.is_paused => {
                    run.add(id, Outcome::Failed, format!("{CRASHED}\n{}", test.output));
                }
                None => run.add(id, Outcome::Unknown, ""),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::lines;
    use super::*;

    const EVENTS: &str = r#"{"Module":"shop","Dir":"/project"}
{"ImportPath":"shop/b [shop/b.test]","Action":"build-output","Output":"b/b_test.go:3: undefined: Total\n"}
{"Action":"fail","Package":"shop/b","FailedBuild":"shop/b [shop/b.test]"}
{"Action":"run","Package":"shop","Test":"TestA"}
{"Action":"run","Package":"shop","Test":"TestA/x_y"}
{"Action":"output","Package":"shop","Test":"TestA/x_y","Output":"    a_test.go:3: bad\n"}
{"Action":"pass","Package":"shop","Test":"TestOnlyPrinted"}
{"Action":"fail","Package":"shop","Test":"TestA/x_y"}
{"Action":"fail","Package":"shop","Test":"TestA"}
"#;

    #[test]
    fn subtests_and_failed_builds_are_named_by_their_folder() {
        let text = EVENTS.to_owned() + r#"{"Action":"output","Package":"shop","Output":"FAIL\n"}"#;
        let build = "error Some(\"b\") b/b_test.go:3: undefined: Total";
        assert_eq!(lines(read(&text)), [".::TestA Failed", ".::TestA[x_y] Failed a_test.go:3: bad", build]);
    }

    #[test]
    fn a_package_that_a_panic_ended_is_a_doubt() {
        assert_eq!(lines(read(EVENTS)).last().unwrap(), "it did not finish shop");
    }
}
