//! An adapter file, and the set of all adapters. docs/runners.md describes each key.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use hwcode_sandbox::Globs;
use regex::Regex;
use serde::Deserialize;

use crate::detect::Detect;
use crate::formats::Format;
use crate::settings::Settings;

const FOLDER: &str = ".hwcode/runners";
const VERSION: i64 = 1;
const LARGEST: Most = Most(100_000, "shorten it");

macro_rules! adapters {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../adapters/", $name, ".toml")))),*] };
}

/// Where two would find a test command for one language, the earlier wins.
const BUILT_IN: [(&str, &str); 18] = adapters![
    "any",
    "cargo-test",
    "nextest",
    "npm",
    "jest",
    "vitest",
    "mocha",
    "node",
    "go",
    "gradle",
    "maven",
    "ctest",
    "rspec",
    "phpunit",
    "dotnet",
    "pytest",
    "django",
    "unittest"
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Adapter {
    #[serde(skip)]
    pub name: String,
    version: i64,
    pub format: Format,
    /// Between the suites and the name, where a report gives them as one text.
    pub separator: Option<String>,
    /// Matches the end of a name that tells the cases of one test apart.
    pub case: Option<Pattern>,
    /// Shell commands that export variables.
    pub prepare: String,
    /// Programs that may start the runner. `prepare` runs again before each, in case a script has replaced a variable.
    pub launchers: Vec<Program>,
    pub wrap: Vec<Wrap>,
    /// Reports that the runner writes in the project by itself, as patterns of `find -path`.
    pub collect: Vec<String>,
    /// Matches the output when code did not compile or load.
    pub not_built: Option<Pattern>,
    /// Matches the output when the tests stopped early, for a runner whose report does not say so.
    pub crashed: Option<Pattern>,
    pub detect: Vec<Detect>,
    pub settings: Vec<Settings>,
    pub tests: Globs,
    pub snapshots: Globs,
    pub frozen: Globs,
    pub manifests: Globs,
}

/// Runs in place of a program.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Wrap {
    pub programs: Vec<Program>,
    /// Both are matched by Bash against the arguments, joined by spaces.
    pub when: Option<Pattern>,
    pub unless: Option<Pattern>,
    pub run: String,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        Regex::new(&source).map(Self)
    }
}

/// A name that is safe as a file's name and as a word of a command.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Program(pub String);

impl TryFrom<String> for Program {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-+".contains(letter));
        if is_plain && name.starts_with(char::is_alphanumeric) {
            Ok(Self(name))
        } else {
            Err("a name has only letters, digits and `._-+`, and no folder")
        }
    }
}

/// Every adapter that applies to a project.
#[derive(Debug, Clone)]
pub struct Runners(Vec<Arc<Adapter>>);

impl Runners {
    pub fn built_in() -> &'static Self {
        static ALL: LazyLock<Runners> = LazyLock::new(|| {
            let parse = |(name, text): (&str, &str)| {
                let adapter = toml_edit::de::from_str(text).expect("a test reads each built-in adapter");
                Arc::new(Adapter { name: name.to_owned(), ..adapter })
            };
            Runners(BUILT_IN.map(parse).into())
        });
        &ALL
    }

    /// The project's own adapters, and then the built-in ones.
    pub fn load(root: &Path) -> Result<Self, Fault> {
        let entries = fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
        let is_toml = |path: &Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_toml(path)).collect();
        paths.sort();
        let mut all = paths.iter().map(|path| read(path).map(Arc::new)).collect::<Result<Vec<_>, _>>()?;
        all.extend(Self::built_in().0.iter().cloned());
        Ok(Self(all))
    }

    pub(crate) fn adapters(&self) -> impl Iterator<Item = &Adapter> {
        self.0.iter().map(|adapter| &**adapter)
    }

    fn patterns(&self, of: impl Fn(&Adapter) -> &Globs) -> Vec<String> {
        self.adapters().flat_map(|adapter| of(adapter).patterns()).cloned().collect()
    }

    /// Globs of the files through which a runner can be told to skip a test, or be replaced. Manifests are not among
    /// them, since a fix may need a new dependency: see [`Self::settings`].
    pub fn frozen_files(&self) -> Vec<String> {
        self.patterns(|adapter| &adapter.frozen)
    }

    /// Globs of where tests are by convention.
    pub fn test_places(&self) -> Vec<String> {
        self.patterns(|adapter| &adapter.tests)
    }

    /// Globs of the files in which runners keep expected output.
    pub fn snapshots(&self) -> Vec<String> {
        self.patterns(|adapter| &adapter.snapshots)
    }

    pub fn is_manifest(&self, path: &Path) -> bool {
        self.adapters().any(|adapter| adapter.manifests.matches(path))
    }
}

fn read(path: &Path) -> Result<Adapter, Fault> {
    let unusable = |why: &dyn std::fmt::Display| {
        Fault::usage(format!("{} does not describe a test runner", path.display()))
            .cause(why.to_string())
            .hint("correct it; docs/runners.md lists the keys")
    };
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let Program(name) = Program::try_from(name).map_err(|why| unusable(&why))?;
    if Runners::built_in().adapters().any(|adapter| adapter.name == name) {
        return Err(unusable(&"a built-in adapter has that name").hint("rename the file"));
    }
    let text = typed::read(path, LARGEST)?;
    // Before the keys, since a later version may have others.
    let document: toml_edit::DocumentMut = text.parse().map_err(|error| unusable(&error))?;
    if document.get("version").is_some_and(|version| version.as_integer() != Some(VERSION)) {
        return Err(unusable(&format!("this hwcode reads version {VERSION}")).hint("update hwcode"));
    }
    let adapter = toml_edit::de::from_str(&text).map_err(|error| unusable(&error))?;
    Ok(Adapter { name, ..adapter })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, text: &str) -> Result<Runners, Fault> {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join(FOLDER)).unwrap();
        fs::write(root.path().join(FOLDER).join(name), text).unwrap();
        Runners::load(root.path())
    }

    #[test]
    fn every_adapter_file_is_built_in() {
        let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/adapters")).unwrap();
        assert_eq!(files.count(), Runners::built_in().adapters().filter(|adapter| adapter.version == VERSION).count());
    }

    #[test]
    fn a_teams_file_is_read_however_it_was_saved() {
        let runners =
            load("bats.TOML", "\u{feff}format = \"tap\"\r\n\r\nfrozen = [\"**/setup_suite.bash\"]\r\n").unwrap();
        assert_eq!(runners.frozen_files()[0], "**/setup_suite.bash");
    }

    #[test]
    fn a_mistake_in_a_teams_file_is_named() {
        let mistakes = [
            ("a.toml", "fromat = 'tap'", "unknown field `fromat`"),
            ("a.toml", "format = 'xml'", "unknown variant `xml`"),
            ("a.toml", "version = 2\nnew = 1", "reads version 1"),
            ("a.toml", "crashed = '('", "unclosed group"),
            ("a.toml", "launchers = ['../sh']", "no folder"),
            ("a.toml", "frozen = ['/etc']", "is absolute"),
            ("jest.toml", "", "built-in"),
        ];
        for (name, text, cause) in mistakes {
            let fault = load(name, text).unwrap_err();
            assert!(fault.usage && fault.why().contains(cause), "{fault:?}");
        }
    }
}
