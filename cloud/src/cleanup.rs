//! Deletes what a run made and left behind, newest first, with one question for each resource.

use std::sync::Arc;

use hwcode_core::{Agent, Answer, BoxFuture, Command, Driver, Fault, Link, Question, Stop, excerpt};
use hwcode_sandbox::Scope;

use crate::call::{Call, ITEMS_FILE};
use crate::catalog::wildcard;
use crate::{Cloud, Lookup, Record, Resource, shown};

/// Drives a run's session in place of its workflow, so that each deletion lands in that run's ledger.
///
/// It stops with a question for each resource, and with `Stop::Ended` after the last. A deletion that fails is a
/// `Stop::Answered` with the reason, after which `Command::Continue` goes on to the next.
pub struct Cleanup {
    cloud: Arc<Cloud>,
    /// The one that is being asked about is last.
    waiting: Vec<Resource>,
}

impl Cleanup {
    /// `resources` are in the order in which they were made.
    pub fn new(cloud: Arc<Cloud>, mut resources: Vec<Resource>) -> Self {
        resources.retain(|resource| resource.is_made() && !resource.delete.is_empty());
        Self { cloud, waiting: resources }
    }

    /// Gives the reason if this one cannot be deleted. A `Fault`, such as a locked vault, would stop the others too.
    async fn delete(&self, link: &Link, resource: &Resource) -> Result<Option<String>, Fault> {
        let is_active = || self.cloud.ledger(link).map(|ledger| ledger.resources.contains(resource));
        for (step, argv) in resource.delete.iter().enumerate() {
            let call = match Call::new(argv, String::new(), &link.sandbox, link.root(), link.root()) {
                Ok(call) => call,
                Err(why) => return Ok(Some(why)),
            };
            if step == 0
                && let Some(created) = self.cloud.created_since(link, resource, &call).await?
            {
                return Ok(Some(format!(
                    "the account says that it was created at {created}, after this run made one of that name. It is \
                     someone else's, so it stays; take it off the ledger with `hwcode cloud forget`"
                )));
            }
            let scope = Scope::nothing("the cleanup");
            let mut performed = call.perform(&self.cloud, link, &scope, Default::default()).await?;
            if !performed.succeeded && is_active()? && self.empty(link, resource, &call).await? {
                performed = call.perform(&self.cloud, link, &scope, Default::default()).await?;
            }
            if !performed.succeeded && is_active()? {
                let said = [vec![performed.output], performed.notes].concat().join("\n");
                return Ok(Some(excerpt(said.trim(), 1_000)));
            }
        }
        if is_active()? {
            link.record_durably(&Record::Tracked { created: Vec::new(), removed: vec![resource.clone()] })?;
        }
        Ok(None)
    }

    /// Removes what keeps a resource from being deleted, such as a bucket's old versions. True if there was any.
    async fn empty(&self, link: &Link, resource: &Resource, deletion: &Call) -> Result<bool, Fault> {
        let command = &deletion.command;
        let ledger = self.cloud.ledger(link)?;
        let connection = deletion.connection(&ledger)?;
        let Some(contents) = command.cli.contents.iter().find(|it| wildcard(&it.kind, &resource.kind)) else {
            return Ok(false);
        };
        let filled = |template: &str| {
            let lookup = Lookup::for_command(template, command, connection, Some(&resource.id))?;
            Some((deletion.with_argv(&lookup.argv, link).ok()?, lookup))
        };
        let removal = filled(&contents.delete.replace("{items}", ITEMS_FILE));
        let Some(((list, lookup), (remove, _))) = filled(&contents.list).zip(removal) else { return Ok(false) };
        let mut removed = None;
        loop {
            let items = lookup.result_in(&list.run_unmasked(&self.cloud, link, None).await?).unwrap_or_default();
            // The same again means that they cannot be deleted, as under a retention lock.
            if items.is_none() || items == removed {
                return Ok(removed.is_some());
            }
            remove.run_unmasked(&self.cloud, link, items.as_ref()).await?;
            removed = items;
        }
    }

    async fn advance(&mut self, agent: &mut Agent, command: Command) -> Result<Stop, Fault> {
        let link = agent.link();
        if let Command::Answer(answer) = command
            && let (Some(resource), Answer::Approve { .. }) = (self.waiting.pop(), answer)
        {
            let deleted = self.delete(&link, &resource).await;
            if agent.is_interrupted() {
                return Ok(Stop::Interrupted);
            }
            if let Some(why) = deleted? {
                return Ok(Stop::Answered(format!("cannot delete {resource}: {why}")));
            }
        }
        self.ask_next(&link)
    }

    fn ask_next(&mut self, link: &Link) -> Result<Stop, Fault> {
        let ledger = self.cloud.ledger(link)?;
        // Deleting a group takes its members along.
        while self.waiting.pop_if(|it| !ledger.resources.contains(it) || ledger.may_hold_a_state(it)).is_some() {}
        let Some(next) = self.waiting.last() else { return note_what_is_left(&self.cloud, link).map(|()| Stop::Ended) };
        let account = ledger.connection(&next.provider).map(|connection| format!("# {connection}"));
        let detail =
            account.into_iter().chain(next.delete.iter().map(|argv| shown(argv))).collect::<Vec<_>>().join("\n");
        Ok(Stop::Waiting(Question::Confirm { text: format!("Delete {next}?"), detail }))
    }
}

impl Driver for Cleanup {
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, command: Command) -> BoxFuture<'a, Result<Stop, Fault>> {
        Box::pin(self.advance(agent, command))
    }
}

/// Brings a run's warning and artifacts up to date, after its ledger changed outside the run.
pub fn note_what_is_left(cloud: &Cloud, link: &Link) -> Result<(), Fault> {
    let ledger = cloud.ledger(link)?;
    if ledger.is_unused() {
        return Ok(());
    }
    link.record(&hwcode_engine::Event::Warned { warnings: ledger.warnings(&link.header().id) })?;
    crate::workflow::save_ledger(link, &ledger)
}
