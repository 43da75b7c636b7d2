//! The files in a plan's folder, as `sha256sum` found them there.

use std::collections::BTreeMap;

use hwcode_core::{Fault, some_of};

use crate::Manifest;

const SOURCES: &str = "./src/";
const LINK: &str = "link";
const PLAN: &str = "./plan";

#[derive(Debug, Clone, Default)]
pub(crate) struct Listing {
    pub text: String,
    /// By path. A line that is not understood is a path too, so it counts as a difference.
    digests: BTreeMap<String, String>,
}

impl Listing {
    pub fn parse(text: String) -> Self {
        let entry = |line: &str| {
            let (digest, path) = line.split_once("  ").unwrap_or(("", line));
            // GNU's marks a line in which it has escaped a backslash.
            match digest.strip_prefix('\\') {
                Some(digest) => (path.replace("\\\\", "\\"), digest.to_owned()),
                None => (path.to_owned(), digest.to_owned()),
            }
        };
        Self { digests: text.lines().map(entry).collect(), text }
    }

    pub fn expected_of(manifest: &Manifest) -> Self {
        let digests = manifest.files.iter().map(|(path, file)| (format!("{SOURCES}{path}"), file.digest.clone()));
        Self { text: String::new(), digests: digests.collect() }
    }

    /// What the next step must find, or it does nothing.
    pub fn seal(&self) -> String {
        hwcode_snapshot::digest(self.text.as_bytes())
    }

    pub fn plan(&self) -> Option<&str> {
        self.digests.get(PLAN).map(String::as_str)
    }

    /// Each path from the root, with its digest, or `None` for what is not a regular file.
    pub fn sources(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let digests = self.digests.iter().map(|(path, digest)| (path, Some(&**digest).filter(|it| *it != LINK)));
        digests.filter_map(|(path, digest)| Some((path.strip_prefix(SOURCES)?, digest)))
    }

    /// `may_differ` gets a path from the root, and whether it is new.
    pub fn require(&self, expected: &Self, may_differ: impl Fn(&str, bool) -> bool) -> Result<(), Fault> {
        let new = self.digests.keys().filter(|path| !expected.digests.contains_key(*path));
        let differences = expected.digests.keys().chain(new).filter_map(|path| {
            let (was, is) = (expected.digests.get(path), self.digests.get(path));
            let name = if path == PLAN { "the plan file" } else { path.strip_prefix(SOURCES).unwrap_or(path) };
            match (was, is) {
                _ if was == is || may_differ(name, was.is_none()) => None,
                (None, _) => Some(format!("{name} was added")),
                (_, None) => Some(format!("{name} was removed")),
                _ => Some(format!("{name} was altered")),
            }
        });
        match differences.collect::<Vec<_>>() {
            none if none.is_empty() => Ok(()),
            differences => Err(tampered().cause(some_of(&differences))),
        }
    }
}

pub(crate) fn tampered() -> Fault {
    Fault::new("the uploaded files are not the ones that were checked, so nothing was changed")
        .hint("find out what else writes to that folder, then plan again")
}
