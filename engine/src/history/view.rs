//! A run as clients show it.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Log, Spend, excerpt, some_of};
use hwcode_guard::Ceiling;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Approved, OpenQuestion, Run, Try};
use crate::machine::{CheckResult, Held, HoldKind, Limit, Stage};
use crate::template;

#[derive(Debug, Clone, Serialize)]
pub struct RunView {
    pub id: String,
    pub workflow: String,
    pub phase: String,
    pub status: Status,
    pub request: String,
    pub slug: String,
    pub root: PathBuf,
    pub started: Timestamp,
    /// In a phase with `each`: which item, counted from 1, and of how many.
    pub item: Option<(usize, usize)>,
    pub phases: Vec<PhaseView>,
    pub scope: ScopeView,
    pub budget: BudgetLeft,
    pub question: Option<OpenQuestion>,
    /// The last checks that ran.
    pub checks: Vec<CheckResult>,
    pub approvals: Vec<Approved>,
    pub outputs: IndexMap<String, Map<String, Value>>,
    /// The last account that the model or a command gave.
    pub summary: String,
    pub tries: Vec<Try>,
    /// Files that differed from the run's start when it last stopped.
    pub changed: Vec<String>,
    /// What it changed beyond this machine, such as in a cloud account.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_remotely: Vec<String>,
    pub spend: Spend,
    /// Working time, without waiting.
    pub seconds: u64,
    pub sandbox: Option<String>,
    /// For a failed run: why, what was tried, what changed and how to go on.
    pub report: Option<String>,
    /// What a person must know before leaving the run, such as cloud resources that are still active.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Waiting,
    Interrupted,
    Done,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PhaseView {
    pub name: String,
    pub description: String,
    pub has_gate: bool,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Ahead,
    Current,
    Passed,
    /// It was passed, and then the run returned to an earlier phase.
    Stale,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ScopeView {
    pub write: Vec<String>,
    pub git: bool,
    pub network: Option<Ceiling>,
    pub tools: Option<Vec<String>>,
    pub frozen: Vec<String>,
    pub approved: Vec<String>,
}

/// `None` where there is no limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct BudgetLeft {
    pub attempts: u64,
    pub approaches: Option<u64>,
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub seconds: Option<u64>,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl RunView {
    /// Reads a log that another process may be writing.
    pub fn read(log: &Path) -> Result<Self, Fault> {
        let is_live = Log::is_live(log);
        Ok(Run::fold(&Log::read(log)?.1)?.view(is_live))
    }
}

impl Run {
    /// `is_live` says whether a process holds the log, which alone tells a running run from one that died.
    pub fn view(&self, is_live: bool) -> RunView {
        let state = &self.state;
        let question = self.question();
        let status = match state.stage {
            Stage::Done => Status::Done,
            Stage::Cancelled => Status::Cancelled,
            Stage::Failed { .. } => Status::Failed,
            _ if question.is_some() || self.is_users_turn => Status::Waiting,
            _ if is_live && self.watch.paused.is_none() => Status::Running,
            _ => Status::Interrupted,
        };
        let items = state.visit.items.as_ref().filter(|items| !items.is_empty());
        let outputs = state.values.phases.iter().filter(|(_, outputs)| !outputs.is_empty());
        RunView {
            id: state.values.run.id.clone(),
            workflow: state.workflow.name.clone(),
            phase: state.visit.phase.clone(),
            status,
            request: state.values.request.clone(),
            slug: state.values.slug.clone(),
            root: self.agent.root.clone(),
            started: self.started,
            item: items.map(|items| (state.visit.index + 1, items.len())),
            phases: self.phase_views(),
            scope: self.scope_view(),
            budget: self.budget_left(),
            question,
            checks: self.checks.clone(),
            approvals: self.approval_views(),
            outputs: outputs.map(|(name, outputs)| (name.clone(), outputs.clone())).collect(),
            summary: self.summary.clone(),
            tries: self.tries.clone(),
            changed: self.changed.clone(),
            changed_remotely: self.changed_remotely.clone(),
            spend: self.agent.spent,
            seconds: self.meter.worked.as_secs(),
            sandbox: self.agent.backend.clone(),
            report: self.report(),
            warnings: self.warnings.clone(),
        }
    }

    pub(super) fn phase_views(&self) -> Vec<PhaseView> {
        let state = &self.state;
        let on_trail: HashSet<&String> = state.trail.iter().map(|passed| &passed.visit.phase).collect();
        let standing = |name: &String| match () {
            () if *name == state.visit.phase && state.stage != Stage::Done => Standing::Current,
            () if on_trail.contains(name) => Standing::Passed,
            () if self.passed.contains(name) => Standing::Stale,
            () => Standing::Ahead,
        };
        let phases = state.workflow.phases.iter();
        phases
            .map(|(name, phase)| PhaseView {
                name: name.clone(),
                description: phase.description.clone(),
                has_gate: phase.gate.is_some(),
                standing: standing(name),
            })
            .collect()
    }

    pub(crate) fn scope_view(&self) -> ScopeView {
        let allow = &self.state.phase().allow;
        let held = |kind| self.state.holds().map(|(_, held)| held).filter(move |held| held.kind == kind);
        ScopeView {
            write: self.watch.write.patterns().to_vec(),
            git: allow.git,
            network: allow.network.clone(),
            tools: allow.tools.clone(),
            frozen: held(HoldKind::Frozen).flat_map(Held::describe).collect(),
            approved: held(HoldKind::Approved).flat_map(Held::describe).collect(),
        }
    }

    fn budget_left(&self) -> BudgetLeft {
        let (state, phase) = (&self.state, self.state.phase());
        let (attempts, approaches) = state.failures();
        let left = |limit| self.meter.allowance(state, limit).map(|allowance| allowance.left);
        BudgetLeft {
            attempts: state.workflow.attempts(phase).saturating_sub(attempts),
            approaches: state.workflow.approaches(phase).map(|most| most.saturating_sub(approaches)),
            steps: left(Limit::Steps),
            tokens: left(Limit::Tokens),
            seconds: left(Limit::Seconds).map(|milliseconds| milliseconds / 1_000),
        }
    }

    /// An approval holds while its visit is on the trail. Of several for the same bytes, that is the last.
    fn approval_views(&self) -> Vec<Approved> {
        let visits = self.state.trail.iter().map(|passed| &passed.visit).chain([&self.state.visit]);
        let mut standing: HashSet<_> =
            visits.filter_map(|visit| Some((&visit.phase, &visit.approval.as_ref()?.digest))).collect();
        let mut views = self.approvals.clone();
        for (view, approved) in views.iter_mut().zip(&self.approvals).rev() {
            view.holds = standing.remove(&(&approved.phase, &approved.digest));
        }
        views
    }

    fn report(&self) -> Option<String> {
        const MOST_TRIES: usize = 10;
        let Stage::Failed { reason, .. } = &self.state.stage else { return None };
        let earlier = self.tries.len().saturating_sub(MOST_TRIES);
        let entry = |(index, attempt): (usize, &Try)| {
            json!({
                "number": index + 1,
                "phase": attempt.phase,
                "summary": excerpt(&attempt.summary.replace('\n', " "), 300),
                "reason": attempt.reason.lines().collect::<Vec<_>>(),
                "changed": some_of(&attempt.changed),
            })
        };
        let facts = json!({
            "reason": reason,
            "earlier": earlier,
            "tries": self.tries.iter().enumerate().skip(earlier).map(entry).collect::<Vec<_>>(),
            "steps": self.agent.spent.steps,
            "tokens": self.agent.spent.tokens(),
            "changed": some_of(&[&self.changed_remotely[..], &self.changed].concat()),
            "next": self.waiting_for(false).1,
        });
        Some(template::wording("report.md", &facts).unwrap_or_else(|_| reason.clone()))
    }
}
