//! Finds the commands that run a project's tests, from the project's own files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hwcode_core::plain_text;
use hwcode_core::typed::{self, Most};
use hwcode_sandbox::Globs;
use serde::Deserialize;
use serde_json::Value;

use crate::adapter::Pattern;
use crate::{Runners, quoted};

/// How far below the top a part of a monorepo may be, as in `services/billing/api`.
const DEEPEST_PART: usize = 3;
/// How far below its folder a rule may look, as in `shop/tests/test_cart.py`.
const DEEPEST_FILE: usize = 3;
const MOST_FOLDERS: usize = 2_000;
const LARGEST: Most = Most(2_000_000, "");
/// A command for this language runs every test below its folder.
const EVERY_LANGUAGE: &str = "any";
/// A project in one of these is another's, or material for a test.
const NO_PARTS: [&str; 14] = [
    "node_modules",
    "vendor",
    "third_party",
    "venv",
    "target",
    "build",
    "dist",
    "example",
    "examples",
    "templates",
    "fixtures",
    "testdata",
    "__fixtures__",
    "site-packages",
];

/// A rule that finds a test command in a folder.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Detect {
    /// One of these must be there, and meet `contains` and `script`.
    files: Globs,
    contains: Option<Pattern>,
    /// A script that the file, a `package.json`, must have.
    script: Option<String>,
    /// One of these must be in the folder, or above it.
    #[serde(default)]
    needs: Globs,
    command: String,
    /// A folder gets one command for each language, and that also covers the folders below.
    #[serde(default = "every_language")]
    language: String,
}

fn every_language() -> String {
    EVERY_LANGUAGE.to_owned()
}

/// The tests of one part of a project.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suite {
    /// From the top of the project, and empty for the top itself.
    pub folder: PathBuf,
    /// To be run in that folder.
    pub command: String,
}

impl Suite {
    /// The command as it is run from the top.
    pub fn from_top(&self) -> String {
        if self.folder.as_os_str().is_empty() {
            return self.command.clone();
        }
        format!("(cd {} && {{ {}; }})", quoted(&format!("./{}", self.folder.display())), self.command)
    }
}

impl Runners {
    /// Every suite of the project, from the top down.
    pub fn suites(&self, root: &Path) -> Vec<Suite> {
        let mut suites = Vec::new();
        self.search(root, Path::new(""), BTreeSet::new(), &mut suites, &mut 0);
        suites
    }

    /// One command that runs every suite, and fails if any does.
    pub fn test_command(&self, root: &Path) -> Option<String> {
        match &self.suites(root)[..] {
            [] => None,
            [only] => Some(only.from_top()),
            several => {
                let each = several.iter().map(|suite| format!("{{ {}; }} || failed=$?; ", suite.from_top()));
                Some(format!("failed=0; {}exit $failed", each.collect::<String>()))
            }
        }
    }

    fn search<'a>(
        &'a self,
        root: &Path,
        folder: &Path,
        mut covered: BTreeSet<&'a str>,
        suites: &mut Vec<Suite>,
        searched: &mut usize,
    ) {
        *searched += 1;
        let (files, folders) = list(&root.join(folder), DEEPEST_FILE);
        for rule in self.adapters().flat_map(|adapter| &adapter.detect) {
            if !covered.contains(&*rule.language) && rule.applies(root, folder, &files) {
                let command = rule.command.replace("{python}", &python_for(root, folder));
                suites.push(Suite { folder: folder.to_owned(), command });
                if rule.language == EVERY_LANGUAGE {
                    return;
                }
                covered.insert(&rule.language);
            }
        }
        if folder.iter().count() == DEEPEST_PART {
            return;
        }
        for name in folders {
            let inner = folder.join(name);
            if *searched < MOST_FOLDERS && !is_inside_a_project(root, &inner) {
                self.search(root, &inner, covered.clone(), suites, searched);
            }
        }
    }
}

/// Tests and Python's packages are run from the project around them.
fn is_inside_a_project(root: &Path, folder: &Path) -> bool {
    let holds_tests = ["test", "tests", "spec"].iter().any(|name| folder.ends_with(name));
    holds_tests || root.join(folder).join("__init__.py").exists()
}

/// The files down to `depth`, and the folders at the top, that Git does not ignore.
fn list(folder: &Path, depth: usize) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.max_depth(Some(depth)).hidden(false).require_git(false).git_global(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !entry.file_type().is_some_and(|kind| kind.is_dir()) || !(name.starts_with('.') || NO_PARTS.contains(&&*name))
    });
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for entry in walk.build().flatten() {
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_owned();
        match entry.file_type() {
            Some(kind) if !kind.is_dir() => files.push(path),
            _ if entry.depth() == 1 => folders.push(path),
            _ => {}
        }
    }
    (files, folders)
}

impl Detect {
    fn applies(&self, root: &Path, folder: &Path, files: &[PathBuf]) -> bool {
        let mut candidates = files.iter().filter(|file| self.files.matches(file));
        candidates.any(|file| self.accepts(&root.join(folder).join(file))) && self.has_what_it_needs(root, folder)
    }

    fn accepts(&self, file: &Path) -> bool {
        if self.contains.is_none() && self.script.is_none() {
            return true;
        }
        let text = typed::bytes(file, LARGEST).map(|bytes| plain_text(&bytes)).unwrap_or_default();
        let has_script = |name: &String| {
            let package: Value = serde_json::from_str(&text).unwrap_or_default();
            // `npm init` writes one that only says this.
            package["scripts"][name].as_str().is_some_and(|script| !script.contains("no test specified"))
        };
        self.contains.as_ref().is_none_or(|pattern| pattern.0.is_match(&text))
            && self.script.as_ref().is_none_or(has_script)
    }

    fn has_what_it_needs(&self, root: &Path, folder: &Path) -> bool {
        let mut entries = folder.ancestors().flat_map(|above| root.join(above).read_dir()).flatten().flatten();
        self.needs.is_empty() || entries.any(|entry| self.needs.matches(entry.file_name().as_ref()))
    }
}

/// The interpreter of the nearest virtual environment, as a command in `folder` names it.
fn python_for(root: &Path, folder: &Path) -> String {
    for (steps, above) in folder.ancestors().enumerate() {
        let has = |name: &str| root.join(above).join(name).exists();
        if let Some(python) = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| has(python)) {
            return "../".repeat(steps) + python;
        }
        for (lock, python) in [("uv.lock", "uv run python"), ("poetry.lock", "poetry run python")] {
            if has(lock) {
                return python.to_owned();
            }
        }
    }
    "python3".to_owned()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const PACKAGE: &str = "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}";

    fn suites(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let suites = Runners::built_in().suites(folder.path());
        suites.iter().map(|suite| format!("{}: {}", suite.folder.display(), suite.command)).collect()
    }

    #[test]
    fn the_test_command_comes_from_the_projects_own_files() {
        assert_eq!(suites(&[("Cargo.toml", "")]), [": cargo test"]);
        assert_eq!(suites(&[("Cargo.toml", ""), ("Makefile", "all:\r\ntest: all\r\n")]), [": make test"]);
        assert_eq!(suites(&[("package.json", PACKAGE), ("pnpm-lock.yaml", "")]), [": CI=1 pnpm test"]);
        let python = [("pyproject.toml", "[tool.pytest.ini_options]"), (".venv/bin/python", "")];
        assert_eq!(suites(&python), [": .venv/bin/python -m pytest -q"]);
        assert_eq!(suites(&[("manage.py", "import django"), ("shop/tests.py", "")]), [": python3 manage.py test"]);
        assert!(suites(&[("tests/test_a.py", "")])[0].contains("unittest discover -s tests"));
        assert!(suites(&[("CMakeLists.txt", "include(CTest)")])[0].contains("ctest"));
    }

    #[test]
    fn each_part_of_a_monorepo_has_its_own_suite() {
        let files = [
            (".venv/bin/python", ""),
            ("yarn.lock", ""),
            ("api/pytest.ini", ""),
            ("apps/web/package.json", PACKAGE),
            ("apps/web/plugin/package.json", PACKAGE),
            ("apps/web/wasm/Cargo.toml", ""),
        ];
        let expected =
            ["api: ../.venv/bin/python -m pytest -q", "apps/web: CI=1 yarn test", "apps/web/wasm: cargo test"];
        assert_eq!(suites(&files), expected);
    }

    #[test]
    fn a_project_without_tests_of_its_own_has_no_command() {
        let files = [
            ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#),
            ("Makefile", "all:\n"),
            (".gitignore", "out\n"),
            ("out/go.mod", ""),
            ("node_modules/left-pad/package.json", PACKAGE),
            ("examples/demo/Cargo.toml", ""),
        ];
        assert_eq!(suites(&files), [""; 0]);
    }
}
