//! The project's own lint, format and type checks. One counts only if it passes on the starting state.

use std::path::Path;
use std::sync::LazyLock;

use hwcode_core::Fault;
use hwcode_sandbox::Exit;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::trial::Job;
use crate::{Bench, State, holds_name, pattern};

/// The usual names of such a script in `package.json`, or of such a target in a Makefile.
const SCRIPTS: [&str; 9] = [
    "lint",
    "typecheck",
    "type-check",
    "check-types",
    "format:check",
    "format-check",
    "check-format",
    "fmt-check",
    "prettier:check",
];
const BY_MANIFEST: [(&str, &str); 4] = [
    ("Cargo.toml", "cargo fmt --all --check"),
    ("Cargo.toml", "cargo clippy --workspace --all-targets -- -D warnings"),
    ("go.mod", r#"files=$(gofmt -l .) && echo "$files" && test -z "$files""#),
    ("go.mod", "go vet ./..."),
];
/// A Python project uses a tool if one of these files names it.
const PYTHON_SETTINGS: [&str; 8] = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    ".flake8",
    "mypy.ini",
    "ruff.toml",
    ".ruff.toml",
    ".pre-commit-config.yaml",
];
const PYTHON_TOOLS: [(&str, &str); 6] = [
    ("ruff", "check ."),
    ("ruff", "format --check ."),
    ("flake8", "--extend-exclude .venv,venv"),
    ("black", "--check ."),
    ("isort", "--check ."),
    ("mypy", "."),
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Linted {
    pub passed: Vec<String>,
    /// These did not pass at the start either, so they do not count.
    pub excused: Vec<String>,
}

impl Linted {
    pub fn sentences(&self) -> Vec<String> {
        let passed = self.passed.iter().map(|command| format!("`{command}` passes."));
        let excused =
            self.excused.iter().map(|it| format!("`{it}` fails without the change too, so it does not count."));
        passed.chain(excused).collect()
    }
}

/// A command that passed at the start, and fails with the change.
pub(crate) struct Broken {
    pub command: String,
    pub output: String,
}

/// What the project's files ask for. `read` gives the text of a file in the root, or `None` if there is none.
pub(crate) fn detect(root: &Path, read: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let package: Value = read("package.json").and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let makefile = read("Makefile").unwrap_or_default();
    let mut commands = Vec::new();
    for name in SCRIPTS {
        if makefile.lines().any(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(':'))) {
            commands.push(format!("make {name}"));
        } else if package["scripts"][name].is_string() {
            commands.push(format!("npm run {name}"));
        }
    }
    let by_manifest = BY_MANIFEST.into_iter().filter(|(manifest, _)| read(manifest).is_some());
    commands.extend(by_manifest.map(|(_, command)| command.to_owned()));
    let settings: String =
        PYTHON_SETTINGS.iter().filter_map(|name| Some(format!("{name}\n{}\n", read(name)?))).collect();
    for (tool, arguments) in PYTHON_TOOLS.into_iter().filter(|(tool, _)| holds_name(&settings, tool)) {
        let installed = [".venv", "venv"].map(|folder| format!("{folder}/bin/{tool}"));
        let program = installed.into_iter().find(|path| root.join(path).exists()).unwrap_or_else(|| tool.to_owned());
        commands.push(format!("{program} {arguments}"));
    }
    commands
}

/// For a file that can say what the checks do, a function that gives that part of its text.
pub(crate) fn settings_reader(path: &Path) -> Option<fn(&str) -> String> {
    static DEDICATED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\.?(eslint|prettier|biome|tsconfig|flake8|ruff\.|mypy\.|isort\.|rustfmt\.|clippy\.|golangci)")
    });
    match path.file_name()?.to_str()? {
        "package.json" => Some(|text| {
            let package: Value = serde_json::from_str(text).unwrap_or_default();
            SCRIPTS.map(|name| package["scripts"][name].to_string()).concat()
        }),
        "Makefile" => Some(|text| blocks(text, |line| !line.starts_with('\t'), &SCRIPTS)),
        "pyproject.toml" | "setup.cfg" | "tox.ini" => {
            Some(|text| blocks(text, |line| line.starts_with('['), &PYTHON_TOOLS.map(|(tool, _)| tool)))
        }
        name if DEDICATED.is_match(name) => Some(str::to_owned),
        _ => None,
    }
}

/// The lines of each block whose first line has one of these names.
fn blocks(text: &str, starts_block: fn(&str) -> bool, names: &[&str]) -> String {
    let mut is_wanted = false;
    let mut wanted = String::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if starts_block(line) {
            is_wanted = names.iter().any(|name| holds_name(line, name));
        }
        wanted.extend(is_wanted.then_some(line));
    }
    wanted
}

/// Runs each command on the changed state, and those that fail there on `start` too.
pub(crate) async fn run(bench: &Bench, start: &State, commands: &[String]) -> Result<Result<Linted, Broken>, Fault> {
    let mut linted = Linted::default();
    if commands.is_empty() {
        return Ok(Ok(linted));
    }
    let mut failed = Vec::new();
    // A formatter may look at Markdown too, and the approved documents can no longer change.
    let mut tree = bench.open(&State::of(&bench.now).with_specs_of(&bench.store, start)?).await?;
    for command in commands {
        match bench.run(&mut tree, Job::whole(command)).await? {
            trial if trial.exit == Exit::Code(0) => linted.passed.push(command.clone()),
            trial => failed.push(Broken { command: command.clone(), output: trial.output }),
        }
    }
    bench.put_away(tree);
    if !failed.is_empty() {
        let mut tree = bench.open(start).await?;
        for broken in failed {
            if bench.run(&mut tree, Job::whole(&broken.command)).await?.exit == Exit::Code(0) {
                return Ok(Err(broken));
            }
            linted.excused.push(broken.command);
        }
        bench.put_away(tree);
    }
    Ok(Ok(linted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detected(files: &[(&str, &str)]) -> Vec<String> {
        let read = |name: &str| files.iter().find(|(own, _)| *own == name).map(|(_, text)| (*text).to_owned());
        detect(Path::new("/nowhere"), read)
    }

    #[test]
    fn the_checks_come_from_the_projects_own_files() {
        let package = ("package.json", r#"{"scripts": {"lint": "eslint .", "typecheck": "tsc", "start": "x"}}"#);
        assert_eq!(detected(&[package]), ["npm run lint", "npm run typecheck"]);
        assert_eq!(detected(&[package, ("Makefile", "lint: all\n")]), ["make lint", "npm run typecheck"]);
        assert_eq!(detected(&[("mypy.ini", ""), ("tox.ini", "deps = black")]), ["black --check .", "mypy ."]);
        assert_eq!(detected(&[("pyproject.toml", "name = 'blackjack'")]), [""; 0]);
    }
}
