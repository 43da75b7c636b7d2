//! The `terraform.*` lines of a run's log, and the fold over them.

use std::borrow::Borrow;

use hwcode_cloud::Ledger;
use hwcode_core::{Entry, Fault, Kinds, Link, some_of};
use serde::{Deserialize, Serialize};

use crate::local_state::LocalState;
use crate::ownership::Ownership;
use crate::request::Request;
use crate::runner::LOCAL;
use crate::{Exclusion, Summary};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub(crate) enum Record {
    /// The bundle that the run started from, or has saved. An apply updates it.
    #[serde(rename = "terraform.template")]
    Template { name: String },
    /// It voids the plan before it.
    #[serde(rename = "terraform.started")]
    Started(Folder),
    #[serde(rename = "terraform.uploaded")]
    Uploaded { manifest: String, files: usize, milliseconds: u128 },
    /// What the downloaded modules hold that a person must see before a plan.
    #[serde(rename = "terraform.cautioned")]
    Cautioned { manifest: String, cautions: Vec<String> },
    #[serde(rename = "terraform.planned")]
    Planned(Box<Plan>),
    /// The plan can no longer be applied, and its folder is gone.
    #[serde(rename = "terraform.dropped")]
    Dropped {},
    /// `change` is its number in the ledger.
    #[serde(rename = "terraform.apply_started")]
    ApplyStarted { change: usize },
    /// `failed_at` names the approach, if it is to blame.
    #[serde(rename = "terraform.apply_ended")]
    ApplyEnded { report: String, succeeded: bool, failed_at: Option<String> },
}

impl Kinds for Record {
    const FAMILIES: &'static [&'static str] = &["terraform"];
}

/// Where a plan's steps run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub number: usize,
    pub runner: String,
    pub provider: String,
    /// The root module, from the top of the upload.
    pub entry: String,
    pub program: String,
    #[serde(default)]
    pub workspace: String,
    /// The run's, where a gate named one.
    #[serde(default)]
    pub region: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub request: Request,
    pub folder: Folder,
    /// Where it runs, and as whom.
    pub actor: String,
    pub region: String,
    pub backend: String,
    pub program_version: String,
    pub files: usize,
    pub left_out: Vec<Exclusion>,
    /// These three are digests: of what was checked, of the plan file, and of the whole folder after planning.
    pub manifest: String,
    pub digest: String,
    pub seal: String,
    pub summary: Summary,
    /// `None` in a plan of release 0.1.0, which also lacks the rest.
    #[serde(default)]
    pub ownership: Option<Ownership>,
    /// As the provider gave it. Empty if it is not known.
    #[serde(default)]
    pub account: String,
    #[serde(default)]
    pub regions: Vec<String>,
    /// Each provider and downloaded module, with its exact version.
    #[serde(default)]
    pub versions: Vec<String>,
    #[serde(default)]
    pub local_state: Option<LocalState>,
}

impl Folder {
    pub fn place(&self) -> String {
        if self.runner == LOCAL { "this machine".into() } else { format!("the Runner `{}`", self.runner) }
    }
}

impl Plan {
    /// All that a yes holds for.
    pub fn describe(&self) -> String {
        let Self { request, folder, files, manifest, .. } = self;
        let left_out: Vec<_> = self.left_out.iter().map(|it| format!("{} ({})", it.path, it.reason)).collect();
        let rows = [
            ("state", self.backend.clone()),
            ("workspace", folder.workspace.clone()),
            ("region", self.regions.join(", ")),
            ("backend", request.backend_config.join(", ")),
            ("variables", request.var_files.join(", ")),
        ];
        let versions = self.versions.iter().map(|version| ("uses", version.clone()));
        let digests = [
            ("manifest", format!("sha256 {manifest} ({files} files of {:?})", request.path)),
            ("plan", format!("sha256 {}", self.digest)),
            ("left out", some_of(&left_out)),
        ];
        let rows = rows.into_iter().chain(versions).chain(digests).filter(|(_, value)| !value.is_empty());
        let rows: String = rows.map(|(label, value)| format!("{label:9} {value}\n")).collect();
        let Summary { text, counts, .. } = &self.summary;
        format!("{} {} on {}\n{rows}\n{text}\n\nPlan: {counts}.", folder.program, self.program_version, self.actor)
    }

    pub fn concerns(&self) -> &[String] {
        self.ownership.as_ref().map_or(&[], |ownership| &ownership.concerns)
    }
}

#[derive(Debug, Default)]
pub(crate) struct History {
    pub template: Option<String>,
    pub started: usize,
    /// The folder that has not been seen to go.
    pub uncleared: Option<Folder>,
    pub cautioned: Option<(String, Vec<String>)>,
    /// Only the latest can be applied.
    pub plan: Option<Plan>,
    /// Once that plan's apply has begun, and once it has ended.
    pub change: Option<usize>,
    pub report: Option<String>,
    /// Each plan whose apply began.
    pub applied: Vec<Plan>,
    pub succeeded: bool,
    /// Approaches that failed before the last success.
    pub recovered: Vec<String>,
    failed: Vec<String>,
}

impl History {
    pub fn of(link: &Link) -> Result<Self, Fault> {
        Self::fold(&link.entries_after(0))
    }

    fn fold(entries: &[impl Borrow<Entry>]) -> Result<Self, Fault> {
        let mut history = Self::default();
        for entry in entries {
            entry.borrow().decode()?.into_iter().for_each(|record| history.apply(record));
        }
        Ok(history)
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Template { name } => self.template = Some(name),
            Record::Started(folder) => {
                (self.started, self.plan, self.change, self.report) = (folder.number, None, None, None);
                self.uncleared = Some(folder);
            }
            Record::Uploaded { .. } => {}
            Record::Cautioned { manifest, cautions } => self.cautioned = Some((manifest, cautions)),
            Record::Planned(plan) => self.plan = Some(*plan),
            Record::Dropped {} => (self.plan, self.uncleared) = (None, None),
            Record::ApplyStarted { change } => {
                self.change = Some(change);
                self.applied.extend(self.plan.clone());
            }
            Record::ApplyEnded { report, succeeded, failed_at } => {
                self.report = Some(report);
                self.succeeded |= succeeded;
                if succeeded {
                    self.recovered.append(&mut self.failed);
                }
                self.recovered.retain(|approach| Some(approach) != failed_at.as_ref());
                self.failed.extend(failed_at);
            }
        }
    }

    /// The apply whose outcome the ledger is still waiting for, with its number there.
    pub fn running(&self, ledger: &Ledger) -> Option<(&Plan, usize)> {
        let open =
            ledger.unsettled().find(|change| Some(change.number) == self.change && change.argv[0] == crate::TOOL);
        self.plan.as_ref().zip(open.map(|change| change.number))
    }

    pub fn unapplied(&self) -> Option<&Plan> {
        self.plan.as_ref().filter(|_| self.change.is_none())
    }
}
