//! Checks a ledger against the account, and takes off it what is no longer there.

use std::sync::Arc;

use hwcode_core::{Agent, BoxFuture, Command, Driver, Fault, Link, Stop};

use crate::call::Call;
use crate::{Cloud, Existence, Record, Resource, note_what_is_left};

impl Cloud {
    /// What the account says of each. Only those in the accounts that the run is connected to can be asked about.
    pub(crate) async fn reconcile(
        &self,
        link: &Link,
        resources: Vec<Resource>,
    ) -> Result<Vec<(Resource, Existence)>, Fault> {
        let ledger = self.ledger(link)?;
        let mut found = Vec::new();
        for resource in resources {
            let is_connected = ledger.connection(&resource.provider).is_some_and(|it| it.account == resource.account);
            let existence = match resource.lookup.clone().filter(|_| is_connected && !link.cancel.is_cancelled()) {
                Some(lookup) if self.is_sent_there(link, &resource, &lookup.argv)? => {
                    self.look_up(link, &lookup).await?
                }
                _ => Existence::Unknown,
            };
            // What a state manages stays until the state lets go of it.
            if existence == Existence::Missing && !resource.is_in_a_state() {
                link.record_durably(&Record::Tracked { created: Vec::new(), removed: vec![resource.clone()] })?;
            }
            found.push((resource, existence));
        }
        Ok(found)
    }

    /// A read in another region would not find it, though it exists.
    fn is_sent_there(&self, link: &Link, resource: &Resource, argv: &[String]) -> Result<bool, Fault> {
        let ledger = self.ledger(link)?;
        let Ok(read) = Call::new(argv, String::new(), &link.sandbox, link.root(), link.root()) else {
            return Ok(false);
        };
        let region = read.command.region().unwrap_or(&read.connection(&ledger)?.region);
        Ok(region == resource.region)
    }
}

/// Drives a run's session in place of its workflow. It stops with `Stop::Ended`, having called `report` with what the
/// account says of each of the run's resources.
pub struct Reconcile<F> {
    pub cloud: Arc<Cloud>,
    pub report: F,
}

impl<F: FnMut(Resource, Existence) + Send> Driver for Reconcile<F> {
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, _: Command) -> BoxFuture<'a, Result<Stop, Fault>> {
        let link = agent.link();
        Box::pin(async move {
            let resources = self.cloud.ledger(&link)?.resources.clone();
            for (resource, existence) in self.cloud.reconcile(&link, resources).await? {
                (self.report)(resource, existence);
            }
            note_what_is_left(&self.cloud, &link).map(|()| Stop::Ended)
        })
    }
}
