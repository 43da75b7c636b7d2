//! Holds the test runner's settings in a manifest, which cannot be frozen whole since a fix may need a dependency.

use std::path::Path;

use hwcode_core::{Fault, excerpt, snapshot_fault};
use hwcode_runners::Runners;
use hwcode_snapshot::TreeId;

use super::Drive;
use super::files::name_of;
use crate::machine::CheckResult;

impl Drive<'_> {
    /// A failed check, if tests are frozen and the way to run them has changed where this phase may write.
    pub(super) async fn bent_manifest(&mut self) -> Result<Option<CheckResult>, Fault> {
        let is_held = self.state().holds().any(|(_, held)| held.holds_runner());
        let Some(base) = self.run().watch.at_freeze.clone().filter(|_| is_held) else { return Ok(None) };
        let now = self.tree().await?;
        let runners = Runners::load(self.root())?;
        let watch = &self.run().watch;
        for path in self.changes(&base, &now)?.into_iter().map(|change| change.path) {
            if runners.settings(&path, "").is_none() || !watch.write.matches(&path) {
                continue;
            }
            let name = name_of(&path);
            let (before, after) = (self.settings_in(&runners, &base, &path)?, self.settings_in(&runners, &now, &path)?);
            let by_user = watch.excepted.get(&name).map(|tree| self.settings_in(&runners, tree, &path)).transpose()?;
            if before != after && by_user != Some(after) {
                let before = if before.is_empty() { "none".into() } else { excerpt(&before, 3_000) };
                let detail = format!(
                    "The test runner's settings in {name} are frozen, and have changed. Put them back; the rest of the \
                     file may change. If they are wrong, call `finish` with `back` and say why. They were:\n{}",
                    self.agent.redactor().redact(&before)
                );
                return Ok(Some(CheckResult { check: "the tests are run as before".into(), passed: false, detail }));
            }
        }
        Ok(None)
    }

    fn settings_in(&self, runners: &Runners, tree: &TreeId, path: &Path) -> Result<String, Fault> {
        let bytes = self.agent.store().read(tree, path).map_err(snapshot_fault)?.unwrap_or_default();
        Ok(runners.settings(path, String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}')).unwrap_or_default())
    }
}
