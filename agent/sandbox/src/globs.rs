//! Patterns over paths that are relative to the project root.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// As long as a path may be. Compiling a pattern can take the square of its length.
const LONGEST: usize = 4096;

/// A pattern that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the pattern `{pattern}` {problem}")]
pub struct GlobError {
    pub pattern: String,
    pub problem: String,
}

impl GlobError {
    pub fn hint(&self) -> Option<String> {
        Some("write it from the project root, like `src/**` or `**/*.md`".into())
    }
}

/// A set of patterns. `*` stops at `/`, and a pattern that ends in a plain name covers all that is in that folder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Globs {
    patterns: Arc<[String]>,
    set: Arc<GlobSet>,
    /// `**` is the everyday case, and compiling it would only slow the launch.
    everything: bool,
}

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Result<Globs, GlobError> {
        let patterns: Arc<[String]> = patterns.into_iter().map(|p| normalise(&p.into())).collect::<Result<_, _>>()?;
        let invalid = |pattern: &str, error: globset::Error| GlobError {
            pattern: pattern.into(),
            problem: format!("is not valid: {}", error.kind()),
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns.iter().filter(|pattern| *pattern != "**") {
            for glob in compile(pattern) {
                set.add(glob.map_err(|error| invalid(pattern, error))?);
            }
        }
        let set = Arc::new(set.build().map_err(|error| invalid(&patterns.join(", "), error))?);
        Ok(Globs { everything: patterns.iter().any(|pattern| pattern == "**"), patterns, set })
    }

    pub fn everything() -> Globs {
        Globs { patterns: ["**".into()].into(), set: Arc::default(), everything: true }
    }

    /// The pattern that matches `text` and nothing else.
    pub fn escape(text: &str) -> String {
        let mut escaped = String::with_capacity(text.len());
        for character in text.chars() {
            if "*?[]{},\\".contains(character) {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.everything || self.set.is_match(relative)
    }

    /// Whether `relative` is inside an installed Python package that these globs do not match as a whole. A file at the
    /// top of `site-packages` is in no package, and Python may load it by itself.
    pub fn pass_over_python_package(&self, relative: &Path) -> bool {
        let is_package = |folder: &&Path| folder.parent().is_some_and(|parent| parent.ends_with("site-packages"));
        let Some(package) = relative.ancestors().skip(1).filter(is_package).last() else { return false };
        // pytest looks for no test in these.
        let is_environment = package.iter().any(|name| name == ".venv" || name == "venv");
        is_environment && !self.matches(&package.join("__init__.py"))
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// Regular expressions over bytes, which between them match exactly what the patterns with a wanted prefix do.
    pub fn expressions(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<String> {
        let wanted = self.patterns.iter().zip(self.prefixes()).filter(|(_, prefix)| is_wanted(prefix));
        wanted.flat_map(|(pattern, _)| compile(pattern)).flatten().map(|glob| glob.regex().into()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn is_everything(&self) -> bool {
        self.everything
    }

    /// For each pattern, the path up to its first wildcard: all that it matches lies there. Empty for `**/*.md`.
    pub fn prefixes(&self) -> Vec<PathBuf> {
        self.patterns.iter().map(|pattern| pattern.split('/').map_while(literal).collect()).collect()
    }

    /// For each pattern, the file or folder that it covers whole, or `None` where it picks by name.
    pub(crate) fn trees(&self) -> impl Iterator<Item = Option<PathBuf>> {
        self.patterns.iter().map(|pattern| match pattern.as_str() {
            "**" => Some(PathBuf::new()),
            pattern => literal(pattern.strip_suffix("/**").unwrap_or(pattern)).map(PathBuf::from),
        })
    }

    /// False only if nothing in this folder can match.
    #[cfg(target_os = "linux")]
    pub(crate) fn may_match_below(&self, folder: &Path) -> bool {
        let may_match = |pattern: &String| {
            let mut parts = pattern.split('/');
            for name in folder {
                match parts.next() {
                    // A choice may span several names.
                    Some(part) if part == "**" || part.contains('{') => return true,
                    Some(part) if literal(part).is_some_and(|part| name != part.as_str()) => return false,
                    Some(_) => {}
                    None => break,
                }
            }
            parts.next().is_some() || self.matches(&folder.join("_"))
        };
        self.patterns.iter().any(may_match)
    }

    /// Whether all that `other` matches is certain to match here too.
    pub(crate) fn includes(&self, other: &Globs) -> bool {
        other.patterns.iter().zip(other.prefixes()).all(|(pattern, prefix)| {
            self.patterns.contains(pattern) || self.trees().flatten().any(|tree| prefix.starts_with(tree))
        })
    }
}

/// The pattern itself, and all that is in the folder that it may name.
fn compile(pattern: &str) -> impl Iterator<Item = Result<Glob, globset::Error>> {
    let names_a_folder = pattern.rsplit('/').next().and_then(literal).is_some();
    let forms = [Some(pattern.to_owned()), names_a_folder.then(|| format!("{pattern}/**"))].into_iter().flatten();
    forms.map(|form| GlobBuilder::new(&form).literal_separator(true).backslash_escape(true).build())
}

/// The text that `pattern` stands for, if it has no wildcard.
fn literal(pattern: &str) -> Option<String> {
    let mut text = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.push(characters.next()?),
            '*' | '?' | '[' | '{' => return None,
            plain => text.push(plain),
        }
    }
    Some(text)
}

fn normalise(pattern: &str) -> Result<String, GlobError> {
    let refuse = |problem: &str| Err(GlobError { pattern: pattern.into(), problem: problem.into() });
    if pattern.trim().is_empty() {
        return refuse("is empty");
    }
    if pattern.len() > LONGEST {
        let start = &pattern[..pattern.floor_char_boundary(40)];
        return Err(GlobError { pattern: format!("{start}…"), problem: format!("is longer than {LONGEST} bytes") });
    }
    if pattern.starts_with('/') || pattern.starts_with("~/") {
        return refuse("is absolute");
    }
    let mut parts: Vec<&str> = pattern.split('/').filter(|part| !["", "."].contains(part)).collect();
    if parts.iter().any(|part| literal(part).is_some_and(|name| name == "..")) {
        return refuse("leaves the project");
    }
    if parts.is_empty() || (pattern.ends_with('/') && parts.last() != Some(&"**")) {
        parts.push("**");
    }
    Ok(parts.join("/"))
}

impl PartialEq for Globs {
    fn eq(&self, other: &Globs) -> bool {
        self.patterns == other.patterns
    }
}

impl Eq for Globs {}

impl std::fmt::Debug for Globs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.patterns.fmt(f)
    }
}

impl std::fmt::Display for Globs {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.is_empty() { f.write_str("nothing") } else { f.write_str(&self.patterns.join(", ")) }
    }
}

impl TryFrom<Vec<String>> for Globs {
    type Error = GlobError;

    fn try_from(patterns: Vec<String>) -> Result<Globs, GlobError> {
        Globs::new(patterns)
    }
}

impl From<Globs> for Vec<String> {
    fn from(globs: Globs) -> Vec<String> {
        globs.patterns.to_vec()
    }
}
