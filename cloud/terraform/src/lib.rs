//! Terraform that applies exactly what was approved, on a host whose identity is pinned, and keeps what worked.
//!
//! A [`Manifest`] is read once and judged by the [`Policy`]. A job uploads it to a [`Runner`], or to the sandbox, and
//! each later step first proves that the folder still holds what the one before left. The [`Summary`] and the digests
//! are what a person approves. A success is saved among the [`Bundles`]. [`register`] gives a workflow all this.

mod apply;
mod bundle;
mod destroy;
mod hidden;
mod identity;
mod job;
mod layout;
mod local_state;
mod manifest;
mod ownership;
mod plan;
mod policy;
mod record;
mod request;
mod runner;
mod settings;
mod state;
mod summary;
mod templates;
mod tool;
mod versions;
mod workflow;

use std::path::PathBuf;
use std::sync::Arc;

pub use bundle::{Bundle, Bundles, Metadata};
pub use destroy::Destroy;
use hwcode_cloud::{Cloud, Secrets};
use hwcode_core::{Fault, Link, excerpt};
pub use identity::Identity;
pub use job::{inspect, sweep};
pub use layout::Layout;
pub use manifest::{Exclusion, Manifest};
pub use policy::{Fetched, Finding, Inputs, Policy, Report, Rule};
pub use runner::{Acquaintance, Connection, Hop, Runner, Runners, Scanned, Trouble, route_to};
pub use settings::TerraformSettings;
pub use summary::Summary;
pub use workflow::register;

/// The tool's name, and the source of its live output.
pub const TOOL: &str = "terraform";
/// In the user's hwcode folder.
const RUNS: &str = "cloud/terraform";

pub struct Terraform {
    pub cloud: Arc<Cloud>,
    settings: TerraformSettings,
    connections: job::Connections,
}

impl Terraform {
    /// This touches no file and opens no connection.
    pub fn new(cloud: Arc<Cloud>, settings: TerraformSettings) -> Self {
        Self { cloud, settings, connections: Arc::default() }
    }

    fn runners(&self) -> Runners {
        Runners::new(&self.cloud.host.state)
    }

    fn bundles(&self) -> Bundles {
        Bundles::new(&self.cloud.host.state)
    }

    /// A run's private files on this machine.
    fn folder_of(&self, run: &str) -> PathBuf {
        self.cloud.host.state.join(RUNS).join(run)
    }

    /// Removes that folder once no plan needs it. State that did not reach its backend stays.
    fn tidy(&self, run: &str) {
        let folder = self.folder_of(run);
        if !job::holds_a_local_plan(self, run) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }

    /// A run that only uses a Runner may have no vault, and then has no handles.
    async fn secrets(&self, link: &Link) -> Result<Option<Secrets>, Fault> {
        let ledger = self.cloud.ledger(link)?;
        if ledger.connections.is_empty() && ledger.handles.is_empty() {
            return Ok(None);
        }
        self.cloud.secrets(link).await.map(Some)
    }

    /// Terraform's words, fit for the model and the log.
    async fn masked(&self, link: &Link, text: &str) -> Result<String, Fault> {
        let Some(mut secrets) = self.secrets(link).await? else { return Ok(link.redactor.redact(text).into_owned()) };
        let masked = secrets.mask_text(text, &link.redactor);
        secrets.save(link).map(|()| secrets.with_handles(&masked, &link.redactor))
    }
}

/// Terraform says what went wrong at the end.
fn last_lines(log: &str) -> String {
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    excerpt(&lines[lines.len().saturating_sub(60)..].join("\n"), 12_000)
}
