//! `task_done`: runs the check that the approved tasks.md gives one task.

use hwcode_core::Fault;
use hwcode_engine::{About, Site};
use hwcode_runners::Runners;
use hwcode_spec::{TASKS, TaskCheck, read_tasks};
use serde::Deserialize;

use super::red::Red;
use super::{Check, Short};
use crate::judge::Shortfall;
use crate::trial::{Place, Trial};

#[derive(Deserialize)]
pub(super) struct TaskDone {
    spec: String,
    /// As `spec_tasks` lists it. With none, all the new tests must pass.
    #[serde(default)]
    task: String,
}

impl Check for TaskDone {
    const NAME: &str = "task_done";

    fn about() -> About {
        About {
            claim: "the task's check passes",
            required: &["spec"],
            optional: &["task"],
            only_observes: true,
            ..About::default()
        }
    }

    async fn judge(self, site: &mut Site) -> Result<String, Short> {
        let detail = self.run(site).await?;
        if !self.task.is_empty() {
            site.say(format!("ticked {}", self.task));
        }
        Ok(detail)
    }
}

impl TaskDone {
    async fn run(&self, site: &mut Site) -> Result<String, Short> {
        let red = Red::needed(site)?;
        let tests = match self.check(site)? {
            None => red.claim.names(),
            Some(TaskCheck::Tests(ids)) => {
                ids.iter().filter_map(|id| red.covers.get(&id.to_string())).flatten().cloned().collect()
            }
            Some(TaskCheck::Command(command)) => {
                let ran = site.run(&command).await?;
                let report = format!("{}\n[the task's check is `{command}`]", ran.report());
                return if ran.succeeded() { Ok(report) } else { Err(report.into()) };
            }
        };
        // In the project itself, where builds are warm. The proof at the end trusts none of that.
        let place = Place {
            terminal: &site.terminal,
            runners: &Runners::load(site.root())?,
            policy: &site.policy,
            root: site.root(),
            cwd: &site.cwd,
            prelude: "",
            setup: &red.setup,
            env: site.values.environment(),
            timeout: site.timeout,
        };
        let trial = Trial::run(place, red.claim.job()).await?;
        match red.claim.passes(&tests, &trial) {
            Ok(()) => Ok(trial.summary()),
            Err(Shortfall { why, .. }) => {
                Err(format!("{}\n[the command was `{}`]\nNot done: {why}.", trial.output, red.claim.command).into())
            }
        }
    }

    fn check(&self, site: &Site) -> Result<Option<TaskCheck>, Short> {
        if self.task.is_empty() {
            return Ok(None);
        }
        let path = format!("{}/{TASKS}", self.spec.trim_end_matches('/'));
        if !site.run.state().holds().any(|(_, held)| held.files.contains_key(&path)) {
            let fault = Fault::usage(format!("the checks in {path} are the model's word, and no gate has shown them"));
            return Err(fault.hint("show that file at a gate of the workflow, and start again").into());
        }
        let task = read_tasks(site, &self.spec)?.into_iter().find(|task| task.heading() == self.task);
        Ok(Some(task.ok_or_else(|| format!("{path} has no task \"{}\".", self.task))?.check))
    }
}
