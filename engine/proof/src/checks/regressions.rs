//! `no_regressions`: runs the whole suite on the changed state, and compares it with the baseline.

use std::collections::BTreeSet;

use hwcode_core::some_of;
use hwcode_engine::{About, Site};
use serde::Deserialize;

use super::baseline::Baseline;
use super::proof::Proved;
use super::red::Red;
use super::{Check, Short, bench, needed};
use crate::State;
use crate::receipt::Suite;
use crate::report::{Mark, stem};
use crate::trial::Trial;

pub(super) const KEY: &str = "suite";
/// A test counts as broken only if it fails this often in a row.
const TRIES: usize = 3;
const WHOLE: &str = "the suite as a whole";

#[derive(Deserialize)]
pub(super) struct NoRegressions {}

impl Check for NoRegressions {
    const NAME: &str = "no_regressions";

    fn about() -> About {
        About {
            claim: "nothing that passed at the baseline is broken",
            gives: &["suite"],
            only_observes: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let Baseline { command, setup, trial: baseline, .. } = needed(site, Baseline::KEY, "baseline")?;
        let (red, bench, now) = (site.kept::<Red>(Red::KEY), bench(site, &setup), State::of(&site.tree));
        let mut trial = match site.kept::<Proved>(Proved::KEY) {
            Some(Proved { whole: Some(whole), tree, .. }) if tree == site.tree => whole,
            _ => bench.try_once(&now, &command).await?,
        };
        let first = broken(&baseline, &trial, red.as_ref());
        let mut always = first.clone();
        for _ in 1..TRIES {
            if always.is_empty() || trial.void.is_some() || !trial.was_built() {
                break;
            }
            trial = bench.try_once(&now, &command).await?;
            always = &always & &broken(&baseline, &trial, red.as_ref());
        }
        if !always.is_empty() {
            let names = some_of(&Vec::from_iter(always));
            return Err(format!(
                "{}\n[the command was `{command}`]\nThese did not fail at the start, and now fail, are skipped or are \
                 gone: {names}. Fix the code. If a test is obsolete, call `finish` with `back` and say why.",
                trial.output
            )
            .into());
        }
        let is_compared = baseline.succeeded() || !baseline.tests.is_empty() || trial.succeeded();
        let (flaky, retired) = (Vec::from_iter(first), red.map(|red| red.retired).unwrap_or_default());
        let suite =
            Suite { command, baseline: baseline.summary(), after: trial.summary(), flaky, retired, is_compared };
        let mut found = format!("Whole suite: {} (at the start: {}).", suite.after, suite.baseline);
        found.extend(suite.caveats().iter().flat_map(|caveat| [" ", caveat]));
        site.say(&found);
        site.give("suite", &found);
        site.keep(KEY, &suite);
        Ok(found)
    }
}

fn broken(baseline: &Trial, now: &Trial, red: Option<&Red>) -> BTreeSet<String> {
    let stems: BTreeSet<&str> = now.tests.0.keys().map(|name| stem(name)).collect();
    let is_lost =
        |name: &&String| now.tests.0.get(*name).map_or(!stems.contains(stem(name)), |mark| *mark != Mark::Passed);
    let lost =
        baseline.tests.marked(Mark::Passed).filter(is_lost).filter(|name| !red.is_some_and(|red| red.is_retired(name)));
    let failing = now.tests.marked(Mark::Failed).filter(|name| baseline.tests.0.get(*name) != Some(&Mark::Failed));
    let mut broken: BTreeSet<String> = lost.chain(failing).cloned().collect();
    let had_no_failure = baseline.succeeded() || baseline.void.is_some();
    if broken.is_empty() && (now.void.is_some() || had_no_failure && !now.succeeded()) {
        broken.insert(WHOLE.into());
    }
    broken
}
