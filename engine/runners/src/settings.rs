//! A test runner's settings in a file that must stay free to change in other ways, such as a list of dependencies.

use std::path::Path;

use hwcode_sandbox::Globs;
use serde::Deserialize;
use serde_json::Value;

use crate::Runners;
use crate::adapter::Pattern;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    files: Globs,
    /// Dotted keys of a JSON or TOML file. The last part may be `*WORD*`.
    #[serde(default)]
    keys: Vec<String>,
    blocks: Option<Blocks>,
    matches: Option<Pattern>,
}

/// A block begins at each line that matches `start`, and counts if that line also matches `wanted`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Blocks {
    start: Pattern,
    wanted: Pattern,
}

impl Runners {
    /// In a form that layout and comments do not change. `None` for a kind of file that holds none.
    ///
    /// Receipts hold digests of this text, so its form must not change for a kind of file that a release has known.
    pub fn settings(&self, path: &Path, text: &str) -> Option<String> {
        let all = self.adapters().flat_map(|adapter| &adapter.settings);
        let found = all.filter(|settings| settings.files.matches(path)).map(|settings| settings.extract(path, text));
        found.reduce(|joined, more| joined + &more)
    }
}

impl Settings {
    fn extract(&self, path: &Path, text: &str) -> String {
        let mut held = String::new();
        if !self.keys.is_empty() {
            // A file that cannot be read is held whole.
            held += &parse(path, text).map_or_else(|| text.to_owned(), |document| pick(document, &self.keys));
        }
        if let Some(blocks) = &self.blocks {
            held += &blocks.extract(text);
        }
        for found in self.matches.iter().flat_map(|pattern| pattern.0.find_iter(text)) {
            held += &found.as_str().split_whitespace().collect::<Vec<_>>().join(" ");
            held.push('\n');
        }
        held
    }
}

fn parse(path: &Path, text: &str) -> Option<Value> {
    if text.is_empty() || path.extension().is_some_and(|ending| ending == "toml") {
        toml_edit::de::from_str(text).ok()
    } else {
        serde_json::from_str(text).ok()
    }
}

fn pick(mut document: Value, keys: &[String]) -> String {
    document.sort_all_objects();
    let mut lines = String::new();
    for key in keys {
        let mut parts: Vec<&str> = key.split('.').collect();
        let last = parts.pop().unwrap_or_default();
        let parent = parts.iter().fold(&document, |value, part| &value[part]);
        let word = last.strip_prefix('*').and_then(|rest| rest.strip_suffix('*'));
        let is_wanted = |name: &str| word.map_or(name == last, |word| name.contains(word));
        for (name, value) in parent.as_object().into_iter().flatten().filter(|(name, _)| is_wanted(name)) {
            lines += &format!("{} = {value:#}\n", [&parts[..], &[name]].concat().join("."));
        }
    }
    lines
}

impl Blocks {
    fn extract(&self, text: &str) -> String {
        let mut held = String::new();
        let mut is_wanted = false;
        for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            if self.start.0.is_match(line) {
                is_wanted = self.wanted.0.is_match(line);
            }
            if is_wanted {
                held.extend([line.trim_end(), "\n"]);
            }
        }
        held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held(name: &str, text: &str) -> String {
        Runners::built_in().settings(Path::new(name), text).unwrap()
    }

    #[test]
    fn a_dependency_may_change_and_the_runners_settings_may_not() {
        let files = [
            ("web/package.json", r#"{"dependencies": {"DEP": "1"}, "scripts": {"test": "mocha FLAG"}}"#),
            ("pyproject.toml", "[project]\ndependencies = ['DEP']\n[tool.pytest.ini_options]\naddopts = 'FLAG'"),
            ("Cargo.toml", "[dependencies]\nDEP = '1'\n[[test]]\nname = 'a'\npath = 'FLAG'"),
            ("setup.cfg", "[tool:pytest]\naddopts = FLAG\n[options]\ninstall_requires = DEP"),
            ("Makefile", "app: DEP.o\n\tcc DEP.o\ntest: app\n\t./app FLAG\n.PHONY: test DEP"),
            ("shop/settings.py", "INSTALLED_APPS = ['DEP']\nTEST_RUNNER = 'FLAG'\nDEBUG = 'DEP'"),
            ("shop/conf/base.py", "TEST_RUNNER = (\n    'FLAG'\n)\nDEBUG = 'DEP'"),
            ("pom.xml", "<artifactId>DEP</artifactId><artifactId>maven-surefire-plugin</artifactId>FLAG</plugin>DEP"),
            ("pom.xml", "<properties><v>DEP</v><skipTests>FLAG</skipTests></properties>"),
            ("build.gradle", "dependencies {\n  api 'DEP'\n}\ntasks.named('test') {\n  exclude 'FLAG'\n}"),
            ("CMakeLists.txt", "add_library(cart DEP.c)\nadd_test(NAME a\n  COMMAND FLAG)"),
            ("composer.json", r#"{"require": {"DEP": "1"}, "scripts": {"test": "phpunit FLAG"}}"#),
            ("A.csproj", "<Reference Include='DEP'/><VSTestTestCaseFilter>FLAG</VSTestTestCaseFilter>"),
        ];
        for (name, text) in files {
            assert_eq!(held(name, text), held(name, &text.replace("DEP", "other")), "{name}");
            assert_ne!(held(name, text), held(name, &text.replace("FLAG", "--skip")), "{name}");
            assert_eq!(held(name, ""), "", "{name}");
        }
    }

    #[test]
    fn the_text_is_the_one_that_released_receipts_have_digests_of() {
        let package = r#"{"tap": 1, "scripts": {"test": "b", "lint": "c", "pretest": "a"}, "jest": {"z": 1, "a": 2}}"#;
        let expected = "jest = {\n  \"a\": 2,\n  \"z\": 1\n}\nscripts.pretest = \"a\"\nscripts.test = \"b\"\ntap = 1\n";
        assert_eq!(held("package.json", package), expected);
    }
}
