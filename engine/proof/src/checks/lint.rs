//! `project_lint`: the project's own lint, format and type checks still pass, if they did at the start.

use std::path::Path;

use hwcode_core::{Fault, snapshot_fault, some_of};
use hwcode_engine::{About, Site};
use hwcode_snapshot::TreeId;
use serde::Deserialize;

use super::baseline::Baseline;
use super::{Check, Short, bench, start_of};
use crate::lint::{self, Broken};
use crate::state::{content_in, text_in};
use crate::text_of;

pub(super) const KEY: &str = "lint";

#[derive(Deserialize)]
pub(super) struct ProjectLint {
    /// By default, those that the project's files asked for at the start.
    #[serde(default)]
    commands: Vec<String>,
}

impl Check for ProjectLint {
    const NAME: &str = "project_lint";

    fn about() -> About {
        About {
            claim: "the lint, format and type checks that passed at the start still do",
            optional: &["commands"],
            only_observes: true,
            judges_tree: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let start = start_of(site);
        let mut commands: Vec<String> = self.commands.into_iter().filter(|it| !it.trim().is_empty()).collect();
        if commands.is_empty() {
            let read = |name: &str| content_in(&site.store, &start.tree, Path::new(name)).ok().flatten();
            commands = lint::detect(site.root(), |name| read(name).map(|content| text_of(&content.bytes)));
        }
        let setup = site.kept::<Baseline>(Baseline::KEY).map(|baseline| baseline.setup).unwrap_or_default();
        let linted = lint::run(&bench(site, &setup)?, &start, &commands).await?.map_err(|Broken { command, output }| {
            format!(
                "{output}\n`{command}` passed at the start, and now fails. Fix that. If the fault is in a frozen test, \
                 call `finish` with `back`: the finished tasks stay finished."
            )
        })?;
        let altered = altered_settings(site, &start.tree)?;
        if !linted.passed.is_empty() && !altered.is_empty() {
            site.warn(format!("The change alters what these checks do, in {}.", some_of(&altered)));
            site.keep(KEY, &lint::Linted::default());
            return Err(Short::Skips("They pass only as the change has altered them, which does not count.".into()));
        }
        let sentences = linted.sentences();
        sentences.iter().for_each(|sentence| site.remark(sentence));
        site.keep(KEY, &linted);
        match linted.passed.is_empty() {
            true if commands.is_empty() => Err(Short::Skips("The project has no such check.".into())),
            true => Err(Short::Skips("None passed at the start.".into())),
            false => Ok(sentences.join(" ")),
        }
    }
}

fn altered_settings(site: &Site, start: &TreeId) -> Result<Vec<String>, Fault> {
    let mut altered = Vec::new();
    for change in site.store.changes(start, &site.tree).map_err(snapshot_fault)? {
        let Some(extract) = lint::settings_reader(&change.path) else { continue };
        let [old, new] = [start, &site.tree].map(|tree| text_in(&site.store, tree, &change.path));
        if extract(&old?) != extract(&new?) {
            altered.push(change.path.display().to_string());
        }
    }
    Ok(altered)
}
