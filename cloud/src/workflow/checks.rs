//! Checks on a plan and on the ledger.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault};
use hwcode_engine::{About, NamedCheck, Site, Verdict};
use serde_json::Value;

use crate::tool::how_to_settle;
use crate::{Class, Cloud, Planned, Record, classify, shown};

/// Before a gate it tries the plan's commands. After the gate, it has the approval cover them.
pub(super) struct Commands(pub Arc<Cloud>);

impl NamedCheck for Commands {
    fn name(&self) -> &str {
        "cloud_commands"
    }

    fn about(&self) -> About {
        About {
            claim: "each listed command is one that the `cloud` tool can run",
            required: &["commands"],
            examines: &["commands"],
            is_inert: true,
            ..About::default()
        }
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let listed = &arguments["commands"];
            let mut commands = Vec::new();
            for item in listed.as_array().into_iter().flatten() {
                let words = item.as_str().map_or_else(|| serde_json::from_value(item.clone()).ok(), shlex::split);
                let Some(argv) = words.filter(|argv| !argv.is_empty()) else {
                    return Ok(Verdict::fail(format!(
                        "{item} is not a command. Write it as in a shell, quotes closed."
                    )));
                };
                let classification = classify(&argv);
                if classification.class == Class::Refused && crate::catalog::cli(&argv[0]).is_some() {
                    return Ok(Verdict::fail(format!("`{}` cannot run: {}.", shown(&argv), classification.reason)));
                }
                commands.push(argv);
            }
            // Only what a person saw at this phase's gate counts, whatever a workflow passes.
            let approval = site.run.state().visit.approval.as_ref();
            if !approval.is_some_and(|shown| shown.values.values().any(|value| value == listed)) {
                commands.clear();
            }
            let commands = Planned(commands);
            if self.0.ledger(&site.link)?.planned != commands {
                site.link.record(&Record::Planned { commands })?;
            }
            Ok(Verdict::pass(""))
        })
    }
}

pub(super) struct Settled(pub Arc<Cloud>);

impl NamedCheck for Settled {
    fn name(&self) -> &str {
        "cloud_settled"
    }

    fn about(&self) -> About {
        About { claim: "every cloud change has a known outcome", is_inert: true, ..About::default() }
    }

    fn run<'a>(&'a self, _: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            Ok(match self.0.ledger(&site.link)?.unsettled().next() {
                Some(change) => Verdict::fail(format!(
                    "`{}`: {}",
                    shown(&change.argv),
                    how_to_settle(&change.argv[0], change.number)
                )),
                None => Verdict::pass(""),
            })
        })
    }
}

pub(super) struct Inspected(pub Arc<Cloud>);

impl NamedCheck for Inspected {
    fn name(&self) -> &str {
        "cloud_inspected"
    }

    fn about(&self) -> About {
        About { claim: "the account has been read since its last change", is_inert: true, ..About::default() }
    }

    fn run<'a>(&'a self, _: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let ledger = self.0.ledger(&site.link)?;
            Ok(match ledger.reads {
                0 if !ledger.changes.is_empty() => Verdict::fail("Look at the result with the `cloud` tool first."),
                _ => Verdict::pass(""),
            })
        })
    }
}
