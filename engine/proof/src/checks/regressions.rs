//! `no_regressions`: runs the whole suite on the changed state, and compares it with the baseline.

use hwcode_engine::{About, Site};
use serde::Deserialize;

use super::baseline::Baseline;
use super::proof::Proved;
use super::red::Red;
use super::{Check, Short, bench};
use crate::suite::{Comparison, Regression, Suite};

pub(super) const KEY: &str = "suite";

#[derive(Deserialize)]
pub(super) struct NoRegressions {}

impl Check for NoRegressions {
    const NAME: &str = "no_regressions";

    fn about() -> About {
        About {
            claim: "nothing that passed at the baseline is broken",
            gives: &["suite"],
            only_observes: true,
            judges_tree: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let mut baseline = Baseline::needed(site)?;
        let red = site.kept::<Red>(Red::KEY);
        let at_start =
            baseline.trial(site, &red.as_ref().map(|red| red.test_paths.clone()).unwrap_or_default()).await?;
        let (bench, command) = (bench(site, &baseline.setup)?, &baseline.command);
        let proved = site.kept::<Proved>(Proved::KEY).filter(|proved| proved.tree == site.tree);
        let retired = red.as_ref().map(|red| red.retired_in(&at_start)).unwrap_or_default();
        let comparison = Comparison { command, baseline: &at_start, retired, excused: &[] };
        let suite = match comparison.run(&bench, proved.and_then(|proved| proved.suite)).await? {
            Ok(suite) => Suite { retired: red.map(|red| red.retired).unwrap_or_default(), ..suite },
            Err(Regression { what, output }) => {
                let left_out: String = bench.left_out().iter().map(|sentence| format!(" {sentence}")).collect();
                return Err(format!(
                    "{output}\n[`{command}` ran in a fresh copy of the project.{left_out}]\n{what} Fix the code. If a \
                     test is obsolete, call `finish` with `back` and say why."
                )
                .into());
            }
        };
        let caveats = suite.caveats();
        site.say(suite.summary());
        site.give("suite", suite.summary());
        caveats.iter().for_each(|caveat| site.warn(caveat));
        site.keep(KEY, &suite);
        Ok([vec![suite.summary()], caveats].concat().join(" "))
    }
}
