//! What the cloud adds to the workflow language.

mod artifacts;
mod checks;
mod choices;
mod connect;

use std::sync::Arc;

pub(crate) use artifacts::save_ledger;
pub use artifacts::{artifacts_folder, write_artifact};
use hwcode_core::{BoxFuture, Fault, Link, Tool};
use hwcode_engine::{Extension, Registry, RunView, Status};

use crate::tool::CloudTool;
use crate::{Cloud, Provider, forget_logins, is_reference, sweep};

/// Adds the tool `cloud`, the checks `cloud_account`, `cloud_commands`, `cloud_settled` and `cloud_inspected`, and the
/// sources of choices `cloud_providers` and `cloud_profiles`.
pub fn register(registry: &mut Registry, cloud: &Arc<Cloud>) {
    registry.add_extension(Arc::new(CloudExtension(cloud.clone())));
    registry.add_source(Arc::new(choices::Providers(cloud.clone())));
    registry.add_source(Arc::new(choices::Profiles(cloud.clone())));
    registry.add_check(Arc::new(connect::Connect(cloud.clone())));
    registry.add_check(Arc::new(checks::Commands(cloud.clone())));
    registry.add_check(Arc::new(checks::Settled(cloud.clone())));
    registry.add_check(Arc::new(checks::Inspected(cloud.clone())));
}

struct CloudExtension(Arc<Cloud>);

impl Extension for CloudExtension {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        vec![Arc::new(CloudTool(self.0.clone()))]
    }

    /// A resumed run may hold secrets in its files, so the redactor must know them before any tool reads one.
    fn wake<'a>(&'a self, link: &'a Link) -> BoxFuture<'a, Result<(), Fault>> {
        Box::pin(async move {
            let (cloud, ledger) = (&self.0, self.0.ledger_alone(link)?);
            if ledger.connections.is_empty() && ledger.handles.is_empty() {
                return Ok(());
            }
            sweep(&cloud.host.state);
            cloud.secrets(link).await?;
            for connection in ledger.connections.iter().filter(|it| !is_reference(&it.profile)) {
                let provider = Provider::named(&connection.provider)?;
                for profile in cloud.profiles(link, provider).await? {
                    cloud.account_of(link, provider, profile);
                }
            }
            Ok(())
        })
    }

    fn rest(&self, link: &Link, view: &RunView) -> Vec<String> {
        if self.0.ledger_alone(link).is_ok_and(|ledger| ledger.is_unused()) {
            return Vec::new();
        }
        let ledger = match self.0.ledger(link) {
            Ok(ledger) => ledger,
            Err(fault) => return vec![format!("Cloud resources may still be active: {fault}")],
        };
        let mut warnings = Vec::new();
        if matches!(view.status, Status::Done | Status::Failed | Status::Cancelled) {
            sweep(&self.0.host.state);
            forget_logins(&self.0.host.state, &view.id);
            warnings = ledger.warnings(&view.id);
        }
        let saved = artifacts::save(link, view, &ledger);
        warnings.extend(saved.err().map(|fault| format!("The run's artifacts were not saved: {fault}")));
        warnings
    }
}
