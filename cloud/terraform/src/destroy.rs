//! Destroys what a run made and nothing else in its state, without a model: the same policy, plan and approval as any other change.

use std::sync::Arc;

use hwcode_cloud::Ledger;
use hwcode_core::{Agent, Answer, BoxFuture, Command, Driver, Fault, Link, Question, Stop};

use crate::Terraform;
use crate::plan::Checked;
use crate::record::{History, Plan, Record};
use crate::request::Request;
use crate::state::is_in_state_of;

/// Drives a run's session in place of its workflow, so that the outcome lands in that run's ledger.
///
/// It stops with a [`Question::Gate`] for each plan, and for whatever must be seen before one, and with `Stop::Ended`
/// once no state holds a resource of the run's. A plan that got no answer is asked about again, not made again.
pub struct Destroy {
    terraform: Arc<Terraform>,
    /// The cautions that are being asked about.
    asked: Option<Checked>,
}

impl Destroy {
    pub fn new(terraform: Arc<Terraform>) -> Self {
        Self { terraform, asked: None }
    }

    async fn advance(&mut self, link: Link, command: Command) -> Result<Stop, Fault> {
        let (terraform, link) = (&*self.terraform, &link);
        let history = History::of(link)?;
        let ledger = terraform.cloud.ledger(link)?;
        let waiting = history.unapplied().filter(|plan| is_cleanup(plan, &ledger));
        let applied = match (command, self.asked.take(), waiting) {
            _ if let Some((plan, change)) = history.running(&ledger) => {
                Some(terraform.attach(link, plan, change).await?).filter(|_| plan.request.destroy)
            }
            (Command::Answer(Answer::Approve { .. }), Some(checked), _) => {
                checked.plan(terraform, link).await.map(|_| None)?
            }
            (Command::Answer(Answer::Approve { .. }), None, Some(plan)) => Some(terraform.apply(link, plan).await?),
            (Command::Answer(_), _, waiting) => {
                if let Some(plan) = waiting {
                    crate::job::Job::new(terraform, link, plan.folder.clone()).clear().await;
                    link.record(&Record::Dropped {})?;
                }
                return Ok(Stop::Ended);
            }
            _ => None,
        };
        if let Some(failed) = applied.filter(|applied| !applied.succeeded) {
            return Err(Fault::new(failed.report).hint("run the command again, for a new plan"));
        }
        self.next_question(link).await
    }

    async fn next_question(&mut self, link: &Link) -> Result<Stop, Fault> {
        let terraform = &*self.terraform;
        let mut seen = Vec::new();
        loop {
            let (history, ledger) = (History::of(link)?, terraform.cloud.ledger(link)?);
            if let Some(plan) = history.unapplied().filter(|plan| is_cleanup(plan, &ledger)) {
                let text =
                    format!("{}\nDestroy these, which the run made? The rest of the state stays.", plan.describe());
                return Ok(Stop::Waiting(Question::Gate { text, digest: plan.digest.clone() }));
            }
            let mut applied = history.applied.into_iter().rev().filter(|plan| !seen.contains(&plan.backend));
            let Some(last) = applied.find(|plan| !targets(plan, &ledger).is_empty()) else {
                terraform.tidy(&link.header().id);
                return hwcode_cloud::note_what_is_left(&terraform.cloud, link).map(|()| Stop::Ended);
            };
            if !link.root().join(&last.request.path).is_dir() {
                return Err(Fault::new(format!("the configuration {} is gone", last.request.path))
                    .hint("put it back; `hwcode cloud templates list` shows the copies that applies have saved"));
            }
            let request = Request {
                destroy: true,
                targets: targets(&last, &ledger),
                // Whichever workspace the user has selected since.
                workspace: Some(last.request.workspace().to_owned()),
                ..last.request
            };
            let checked = Checked::new(terraform, link, link.root(), request)?;
            if checked.backend != last.backend {
                return Err(Fault::new(format!("the configuration now names the state {}", checked.backend))
                    .hint(format!("this run used {}; put that backend back", last.backend)));
            }
            // The same files, with the same values, have already had their yes.
            if !checked.cautions.is_empty() && checked.manifest.digest() != last.manifest {
                let (text, digest) =
                    (format!("{}\nPlan with these files?", checked.describe()), checked.manifest.digest());
                self.asked = Some(checked);
                return Ok(Stop::Waiting(Question::Gate { text, digest }));
            }
            checked.plan(terraform, link).await?;
            seen.push(last.backend);
        }
    }
}

/// The addresses of what the run made in that plan's state.
fn targets(plan: &Plan, ledger: &Ledger) -> Vec<String> {
    let made = ledger.resources.iter().filter(|it| it.is_made() && is_in_state_of(plan, it));
    made.filter_map(|resource| resource.aliases.first().cloned()).collect()
}

/// A plan that destroys the whole state is none, and neither is one for another ledger.
fn is_cleanup(plan: &Plan, ledger: &Ledger) -> bool {
    !plan.request.targets.is_empty() && plan.request.targets == targets(plan, ledger)
}

impl Driver for Destroy {
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, command: Command) -> BoxFuture<'a, Result<Stop, Fault>> {
        Box::pin(self.advance(agent.link(), command))
    }
}
