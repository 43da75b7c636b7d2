//! A test runner's settings in a file that also lists dependencies.

use std::path::Path;

use hwcode_core::pattern;
use serde_json::{Map, Value};

/// Without settings for a runner, but a test may need a dependency in them.
const OTHERS: [&str; 11] = [
    ".lock",
    "-lock.json",
    "-lock.yaml",
    "go.mod",
    "go.sum",
    "Gemfile",
    "pom.xml",
    ".gradle",
    ".gradle.kts",
    "tsconfig.json",
    ".gitignore",
];
const PACKAGE: [&str; 6] = ["/jest", "/mocha", "/ava", "/tap", "/vitest", "/jasmine"];
const PYPROJECT: [&str; 4] =
    ["/tool/pytest", "/tool/tox", "/tool/hatch/envs/hatch-test", "/project/entry-points/pytest11"];
const CARGO: [&str; 8] = [
    "/test",
    "/package/autotests",
    "/lib/test",
    "/lib/doctest",
    "/lib/harness",
    "/profile/test",
    "/workspace/default-members",
    "/workspace/exclude",
];

pub fn is_manifest(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let lists_packages = name.contains("requirements") && name.ends_with(".txt");
    runner_settings(path, "").is_some() || lists_packages || OTHERS.iter().any(|ending| name.ends_with(ending))
}

/// In a form that layout and comments do not change. `None` for a kind of file that holds none.
pub fn runner_settings(path: &Path, text: &str) -> Option<String> {
    let toml = || toml_edit::de::from_str::<Value>(text).ok();
    match path.file_name()?.to_str()? {
        "package.json" => {
            let package = serde_json::from_str::<Value>(if text.is_empty() { "{}" } else { text }).ok();
            let scripts = package.iter().flat_map(|package| package["scripts"].as_object()).flat_map(Map::keys);
            let scripts = scripts.filter(|name| name.contains("test")).map(|name| format!("/scripts/{name}"));
            let mut places: Vec<String> = PACKAGE.map(String::from).into_iter().chain(scripts).collect();
            places.sort();
            Some(pick(package, &places, text))
        }
        "pyproject.toml" => Some(pick(toml(), &PYPROJECT, text)),
        "Cargo.toml" => Some(pick(toml(), &CARGO, text)),
        "setup.cfg" => Some(blocks(text, r"^\[", r"^\[(tool:pytest|tox:|testenv)")),
        "Makefile" | "makefile" | "GNUmakefile" | "justfile" => {
            Some(blocks(text, r"^\S", r"(?i)^[^.:=][^:=]*(test|check)|^(test|check)"))
        }
        _ => None,
    }
}

/// A file that cannot be read is held whole.
fn pick(document: Option<Value>, places: &[impl AsRef<str>], text: &str) -> String {
    let Some(mut document) = document else { return text.to_owned() };
    document.sort_all_objects();
    let line = |place: &str| Some(format!("{} = {:#}\n", place[1..].replace('/', "."), document.pointer(place)?));
    places.iter().filter_map(|place| line(place.as_ref())).collect()
}

/// The lines of each block whose first line is `wanted`.
fn blocks(text: &str, start: &str, wanted: &str) -> String {
    let (start, wanted, mut is_wanted) = (pattern(start), pattern(wanted), false);
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).filter(|line| {
        is_wanted = if start.is_match(line) { wanted.is_match(line) } else { is_wanted };
        is_wanted
    });
    lines.flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependency_may_change_and_the_runners_settings_may_not() {
        let manifests = [
            ("package.json", r#"{"dependencies": {"DEP": "1"}, "scripts": {"test": "mocha FLAG"}}"#),
            ("pyproject.toml", "[project]\ndependencies = ['DEP']\n[tool.pytest.ini_options]\naddopts = 'FLAG'"),
            ("Cargo.toml", "[dependencies]\nDEP = '1'\n[[test]]\nname = 'a'\npath = 'FLAG'"),
            ("setup.cfg", "[tool:pytest]\naddopts = FLAG\n[options]\ninstall_requires = DEP"),
            ("Makefile", "app: DEP.o\n\tcc DEP.o\ntest: app\n\t./app FLAG\n.PHONY: test DEP"),
        ];
        for (name, text) in manifests {
            let held = |text: &str| runner_settings(Path::new(name), text).unwrap();
            assert_eq!(held(text), held(&text.replace("DEP", "other")), "{name}");
            assert_ne!(held(text), held(&text.replace("FLAG", "--skip")), "{name}");
            assert_eq!(held(""), "", "{name}");
        }
    }
}
