//! The part of a file that belongs to the tests, where the rest must stay free to change: Rust's inline tests, and
//! the test runner's settings in a manifest.

pub(crate) mod rust;

use std::path::Path;

use hwcode_runners::Runners;
pub(crate) use hwcode_runners::is_manifest;

/// `None` for a kind of file that has no such part.
pub(crate) fn held(runners: &Runners, path: &Path, text: &str) -> Option<String> {
    if rust::is_source(path) { Some(rust::tests(text)) } else { runners.settings(path, text) }
}
