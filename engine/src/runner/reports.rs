//! Files that only the engine writes. The model may not change them, and they count as no change to the project.

use std::path::Path;

use hwcode_core::Fault;
use hwcode_sandbox::Globs;

use super::Drive;
use crate::site::write_report;
use crate::template;

fn unusable(why: String) -> Fault {
    Fault::usage("the workflow's `reports` or `progress` cannot be used").cause(why)
}

impl Drive<'_> {
    pub(super) fn reports(&self) -> Result<Globs, Fault> {
        let (workflow, values) = (&self.state().workflow, &self.state().values);
        let templates: Vec<String> = workflow.reports.iter().chain(&workflow.progress).cloned().collect();
        values.globs(workflow, &templates).map_err(unusable)
    }

    pub(super) fn write_progress(&self) -> Result<(), Fault> {
        let Some(path) = &self.state().workflow.progress else { return Ok(()) };
        let path = template::render(path, &self.state().values).map_err(unusable)?;
        if self.has_only_shipping_left() && hwcode_snapshot::is_committed(self.root(), Path::new(&path)) {
            return Ok(());
        }
        let text = self.run().progress().map_err(unusable)?;
        write_report(self.root(), &path, &self.agent.redactor().redact(&text))
    }

    /// Whether a phase with Git has passed and none ahead may write, so that another tick would only dirty the tree.
    fn has_only_shipping_left(&self) -> bool {
        let state = self.state();
        let phases = &state.workflow.phases;
        let mut ahead = phases.iter().skip_while(|(name, _)| **name != state.visit.phase);
        state.trail.iter().any(|passed| phases[&passed.visit.phase].allow.git)
            && (state.has_ended() || ahead.all(|(_, phase)| phase.allow.write.is_empty()))
    }
}
