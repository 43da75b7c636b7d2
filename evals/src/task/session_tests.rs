//! The tests that a session wrote. Without them the task's check would pass before any work is done.

use std::path::Path;

use hwcode_core::Fault;
use hwcode_guard::Redactor;
use hwcode_runners::Runners;
use hwcode_sandbox::Globs;
use hwcode_sandbox::leftovers::is_cache;
use hwcode_snapshot::{Store, TreeId};

#[derive(Default)]
pub(super) struct SessionTests {
    /// Paths from the repository's top, and texts.
    pub files: Vec<(String, String)>,
    /// Those that are no text, or hold a secret.
    pub left_out: Vec<String>,
}

/// The snapshots are of `root`, which is the folder `below` of its repository.
pub(super) fn between(
    store: &Store,
    (first, last): &(TreeId, TreeId),
    root: &Path,
    below: &Path,
    redactor: &Redactor,
) -> Result<SessionTests, Fault> {
    let unread = |error| Fault::new("cannot read the session's snapshots").cause(error);
    let runners = Runners::load(root)?;
    let places = Globs::new([runners.test_places(), runners.snapshots()].concat())
        .map_err(|error| Fault::new("cannot tell where the tests are").cause(error))?;
    let mut tests = SessionTests::default();
    for path in store.changes(first, last).map_err(unread)?.into_iter().map(|change| change.path) {
        if !places.matches(&path) || path.ancestors().any(|path| is_cache(root, path)) {
            continue;
        }
        let Some(bytes) = store.read(last, &path).map_err(unread)? else { continue };
        let name = below.join(&path).display().to_string();
        match String::from_utf8(bytes) {
            Ok(text) if redactor.redact(&text) == text => tests.files.push((name, text)),
            _ => tests.left_out.push(name),
        }
    }
    Ok(tests)
}
