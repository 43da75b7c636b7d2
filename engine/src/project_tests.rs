//! The named check `project_tests`: the project's own test command must pass, if it has one.

use std::fs;
use std::path::Path;

use hwcode_core::{BoxFuture, Fault};
use hwcode_sandbox::Exit;
use serde_json::Value;

use crate::{NamedCheck, Site, Verdict};

/// How pytest and unittest say that they found no test.
const NO_PYTHON_TESTS: Exit = Exit::Code(5);
/// The person is told too, or the check's tick would look like tests that passed.
const NOTHING_RAN: &str = "The project has no test command, so nothing was run.";

pub(crate) struct ProjectTests;

impl NamedCheck for ProjectTests {
    fn name(&self) -> &str {
        "project_tests"
    }

    fn describe(&self) -> String {
        "the project's own test command must pass, if it has one".into()
    }

    fn run<'a>(&'a self, _: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let Some(command) = test_command(&site.cwd) else {
                site.say(NOTHING_RAN);
                return Ok(Verdict::pass(NOTHING_RAN));
            };
            let ran = site.run(&command).await?;
            let has_none = ran.outcome.exit == NO_PYTHON_TESTS && command.contains("python");
            if has_none {
                site.say(format!("`{command}` found no test."));
            }
            let mut detail = format!("{}\n[the command was `{command}`]", ran.report());
            if !ran.succeeded() && !has_none && crate::runner::missing_runner(&ran) {
                detail += "\nThe test runner could not start: install what it needs.";
            }
            Ok(Verdict { passed: ran.succeeded() || has_none, detail })
        })
    }
}

/// What the project's own files say runs its tests. A `test` target that its authors wrote comes first.
pub fn test_command(folder: &Path) -> Option<String> {
    let has = |name: &str| folder.join(name).exists();
    let text = |name: &str| {
        let path = Some(folder.join(name)).filter(|path| path.is_file());
        String::from_utf8_lossy(&path.and_then(|path| fs::read(path).ok()).unwrap_or_default()).into_owned()
    };
    let has_target = |name: &str| text(name).lines().any(|line| line.starts_with("test:"));
    let package: Value = serde_json::from_str(text("package.json").trim_start_matches('\u{feff}')).unwrap_or_default();
    let has_script = package["scripts"]["test"].as_str().is_some_and(|script| !script.contains("no test specified"));
    let known = [
        (has_target("Makefile"), "make test"),
        (has("Cargo.toml"), "cargo test"),
        (has_script && has("pnpm-lock.yaml"), "CI=1 pnpm test"),
        (has_script && has("yarn.lock"), "CI=1 yarn test"),
        (has_script && (has("bun.lock") || has("bun.lockb")), "CI=1 bun run test"),
        (has_script, "CI=1 npm test"),
        (has("go.mod"), "go test ./..."),
        (has("gradlew"), "./gradlew test"),
        (has("pom.xml"), "mvn -q test"),
        (has("mix.exs"), "mix test"),
        (has(".rspec"), "bundle exec rspec"),
    ];
    known.iter().find(|(applies, _)| *applies).map(|(_, command)| (*command).to_owned()).or_else(|| {
        let place = [".", "tests", "test"].into_iter().find(|place| has_python_tests(&folder.join(place)));
        let settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
        let uses_pytest = has("pytest.ini") || has("conftest.py") || settings.iter().any(|name| text(name).contains("pytest"));
        let python = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| has(python)).unwrap_or("python3");
        let pytest = format!("{python} -m pytest -q");
        match place {
            _ if uses_pytest => Some(pytest),
            // pytest runs both kinds of test, and unittest is always there.
            Some(place) => Some(format!(
                "if {python} -c 'import pytest' 2>/dev/null; then {pytest}; else {python} -m unittest discover -s {place}; fi"
            )),
            None => None,
        }
    })
}

fn has_python_tests(folder: &Path) -> bool {
    let mut names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.any(|name| name.to_str().is_some_and(|name| name.starts_with("test") && name.ends_with(".py")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command_for(files: &[(&str, &str)]) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        test_command(folder.path())
    }

    #[test]
    fn the_test_command_comes_from_the_projects_own_files() {
        let package = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}");
        assert_eq!(command_for(&[("Cargo.toml", "")]).unwrap(), "cargo test");
        assert_eq!(command_for(&[("Cargo.toml", ""), ("Makefile", "all:\r\ntest: all\r\n")]).unwrap(), "make test");
        assert_eq!(command_for(&[package, ("pnpm-lock.yaml", "")]).unwrap(), "CI=1 pnpm test");
        let python = [("pyproject.toml", "[tool.pytest.ini_options]"), (".venv/bin/python", "")];
        assert_eq!(command_for(&python).unwrap(), ".venv/bin/python -m pytest -q");
        assert!(command_for(&[("tests/test_a.py", "")]).unwrap().contains("unittest discover -s tests"));
    }

    #[test]
    fn a_project_without_tests_has_no_command() {
        let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(command_for(&[]), None);
        assert_eq!(command_for(&[("package.json", placeholder), ("Makefile", "all:\n")]), None);
    }
}
