//! The named check `project_tests`: the project's own tests must pass, in each part of it that has any.

use std::path::{Path, PathBuf};

use hwcode_core::{BoxFuture, Fault};
use hwcode_runners::{Order, Runners, Suite, Tested};
use serde::Deserialize;
use serde_json::Value;

use crate::{About, NamedCheck, Site, Verdict, read_arguments};

pub(crate) struct ProjectTests;

#[derive(Deserialize)]
struct Arguments {
    /// Takes the place of the commands that the project's files suggest.
    #[serde(default)]
    command: String,
}

impl NamedCheck for ProjectTests {
    fn name(&self) -> &str {
        "project_tests"
    }

    fn about(&self) -> About {
        About {
            claim: "the project's own test command must pass, if it has one",
            optional: &["command"],
            judges_tree: true,
            ..About::default()
        }
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let Arguments { command } = read_arguments(arguments)?;
            let runners = Runners::load(site.root())?;
            let suites = match command.trim() {
                "" => runners.suites(&site.cwd),
                _ => vec![Suite { folder: PathBuf::new(), command }],
            };
            if suites.is_empty() {
                return Ok(site.skip("The project has no test command, so nothing was run."));
            }
            let mut details = Vec::new();
            for suite in &suites {
                let command = suite.from_top();
                let tested = run_suite(&runners, site, &command).await?;
                if tested.found_no_test() {
                    site.say(format!("`{command}` ran no test."));
                } else if tested.passed() {
                    site.say(format!("`{command}`: {}.", summary(&tested)));
                    details.push(detail(&command, &tested));
                } else {
                    return Ok(Verdict::fail(detail(&command, &tested)));
                }
            }
            Ok(if details.is_empty() {
                site.skip("So nothing was checked.")
            } else {
                Verdict::pass(details.join("\n"))
            })
        })
    }
}

async fn run_suite(runners: &Runners, site: &mut Site, command: &str) -> Result<Tested, Fault> {
    let order = Order {
        command: command.to_owned(),
        cwd: site.cwd.clone(),
        root: site.root().to_owned(),
        env: site.values.environment(),
        timeout: site.timeout,
        ..Order::default()
    };
    let tested = runners.run(&site.terminal, &site.policy, order).await?;
    site.refused.extend(tested.ran.outcome.refused.iter().map(|refusal| refusal.path.clone()));
    Ok(tested)
}

fn summary(tested: &Tested) -> String {
    if tested.report.is_empty() { "it exits 0, and names no single tests".to_owned() } else { tested.report.summary() }
}

fn detail(command: &str, tested: &Tested) -> String {
    let mut detail = format!("{}\n[the command was `{command}`]", tested.ran.report());
    if tested.found_no_runner() {
        detail += "\nThe test runner could not start: install what it needs.";
    } else if !tested.report.doubts.is_empty() {
        detail += &format!("\nNot every test is accounted for: {}.", tested.report.doubts.join("; "));
    }
    detail
}

/// What the project's own files say runs all of its tests.
pub fn test_command(root: &Path) -> Option<String> {
    // A faulty adapter file is reported when the command is run.
    Runners::load(root).as_ref().unwrap_or(Runners::built_in()).test_command(root)
}
