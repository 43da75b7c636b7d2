//! `tests_intact`: holds what a path cannot freeze, namely inline tests and a runner's settings in a manifest.

use hwcode_core::{excerpt, snapshot_fault};
use hwcode_engine::{About, Site};
use hwcode_runners::Runners;
use hwcode_snapshot::LineDiff;
use serde::Deserialize;

use super::red::Red;
use super::{Check, Short};
use crate::regions::{self, rust};
use crate::state::text_in;

#[derive(Deserialize)]
pub(super) struct TestsIntact {}

impl Check for TestsIntact {
    const NAME: &str = "tests_intact";

    fn about() -> About {
        About {
            claim: "inline tests and the test runner's settings are as approved",
            is_inert: true,
            judges_tree: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let (red, runners) = (Red::needed(site)?, Runners::load(site.root())?);
        for path in
            site.store.changes(&red.tree, &site.tree).map_err(snapshot_fault)?.into_iter().map(|change| change.path)
        {
            if regions::held(&runners, &path, "").is_none() {
                continue;
            }
            let [old, new] = [&red.tree, &site.tree].map(|tree| text_in(&site.store, tree, &path));
            let [old, new] = [old?, new?].map(|text| regions::held(&runners, &path, &text).unwrap_or_default());
            // New code may bring unit tests of its own.
            if old != new && !(old.is_empty() && rust::is_source(&path)) {
                let what = if rust::is_source(&path) { "inline tests" } else { "test runner's settings" };
                let diff = LineDiff::new(&old, &new).unified("approved", "now");
                return Err(format!(
                    "{}\nThe {what} in {} are frozen, and have changed. Put them back; the rest of the file may change. \
                     If they are wrong, call `finish` with `back` and say why.",
                    excerpt(&site.terminal.redact(&diff), 3_000),
                    path.display()
                )
                .into());
            }
        }
        Ok(String::new())
    }
}
