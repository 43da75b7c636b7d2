//! Finds the test or check in a command line.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

/// A runner where a command starts, with what sets up its environment, and then its arguments.
static CHECK: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(
        r#"(?x)(?:^|&&|;)\s*(
            (?:(?:source|\.)\ \S+/activate\s*&&\s*)?
            (?:[A-Za-z_][A-Za-z0-9_]*=\S*\ +)*
            (?:timeout\ \S+\ +)?
            (?:(?:uv|poetry|pipenv|pdm)\ run\ +|(?:bundle|pnpm)\ exec\ +|npx\ +|bunx\ +)?
            (?:[A-Za-z0-9_.~/-]*/)?
            (?:
                (?:npm|pnpm|yarn|bun|deno)\ (?:run\ |task\ )?(?:test|check|lint|typecheck)
              | cargo\ (?:\+\S+\ )?(?:test|nextest|check|clippy)
              | (?:go|dotnet|swift|mix|dart|flutter|bazel|zig\ build)\ (?:test|vet)
              | (?:make|just|rake|mvn|mvnw|gradle|gradlew)(?:\ [^\s|;&]+)*?\ (?:test|check|verify)
              | python[0-9.]*\ (?:-[A-Za-z]\ )*-m\ (?:pytest|unittest|mypy|doctest)
              | (?:python[0-9.]*|node|ruby|perl|php|sh|bash)\ [A-Za-z0-9_./-]*(?:test|check|spec)
              | (?:pytest|tox|nox|mypy|ruff\ check|jest|vitest|mocha|tsc|eslint|rspec|phpunit|ctest|prove|bats)(?-u:\b)
              | [A-Za-z0-9_.-]*/[A-Za-z0-9_.-]*(?:test|check)
            )
            (?:'[^']*'|"[^"]*"|>&[12]|[^|;&'"])*
        )"#,
    )
});

static LINT: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(r"(?:^|[ /])(?:lint|typecheck|clippy|vet|mypy|ruff|tsc|eslint|cargo (?:\+\S+ )?check)(?:$|[ :])")
});

/// A check as a session ran it.
#[derive(Debug, Clone, Serialize)]
pub struct CheckRun {
    pub command: String,
    pub folder: PathBuf,
    /// `None` if a pipe or a later command hid its exit code.
    pub passed: Option<bool>,
}

impl CheckRun {
    /// It reads the code, and runs none of it.
    pub fn is_lint(&self) -> bool {
        LINT.is_match(&self.command)
    }

    /// The line that runs it from the top of any copy of `root`. `None` if it ran elsewhere.
    pub fn for_root(&self, root: &Path) -> Option<String> {
        let command = self.command.replace(&format!("{}/", self.folder.display()), "./");
        match self.folder.strip_prefix(root).ok()?.to_str()? {
            "" => Some(command),
            below => Some(format!("cd {} && {command}", shlex::try_quote(&format!("./{below}")).ok()?)),
        }
    }

    /// The check alone: what else the line does might be the very fix that is to be checked.
    pub(super) fn in_line(line: &str, succeeded: bool, folder: PathBuf) -> Option<Self> {
        let line = Some(line.trim()).filter(|line| !line.contains('\n'))?;
        let found = CHECK.captures_iter(line).last()?.get(1)?;
        let rest = &line[found.end()..];
        let is_own_exit = rest.is_empty() || succeeded && rest.starts_with("&&") && !rest.contains(['|', ';']);
        let command = found.as_str().trim_end().trim_end_matches("2>&1").trim_end().to_owned();
        Some(Self { command, folder, passed: is_own_exit.then_some(succeeded) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_is_found_without_the_rest_of_its_line() {
        let cases = [
            ("npm test", Some(("npm test", Some(true)))),
            ("cd api && CI=1 pnpm run test:unit 2>&1", Some(("CI=1 pnpm run test:unit", Some(true)))),
            ("sed -i s/a/b/ x.py && python3 -m pytest -k 'a|b'", Some(("python3 -m pytest -k 'a|b'", Some(true)))),
            ("cargo test 2>&1 | tail -5", Some(("cargo test", None))),
            ("go test ./... || true", Some(("go test ./...", None))),
            ("make -j2 check && git commit -am done", Some(("make -j2 check", Some(true)))),
            (". .venv/bin/activate && pytest -q", Some((". .venv/bin/activate && pytest -q", Some(true)))),
            ("./run-tests.sh", Some(("./run-tests.sh", Some(true)))),
            ("sh test.sh", Some(("sh test.sh", Some(true)))),
            ("cat tests/test_cart.py", None),
            ("grep -r pytest .", None),
            ("test -f a.txt", None),
            ("git checkout main", None),
            ("cat > a.sh <<E\nx; npm test\nE", None),
        ];
        for (line, expected) in cases {
            let found = CheckRun::in_line(line, true, PathBuf::new());
            assert_eq!(found.as_ref().map(|it| (it.command.as_str(), it.passed)), expected, "{line}");
        }
    }
}
