//! A run's way so far as a Markdown checklist.

use hwcode_core::short_line;
use serde_json::json;

use super::{Run, Standing};
use crate::template;
use crate::values::as_text;

const LONGEST_LINE: usize = 200;

impl Run {
    pub(crate) fn progress(&self) -> Result<String, String> {
        let (state, mut views) = (&self.state, self.phase_views());
        // What lies before the present phase and was never entered is not on this run's way.
        let here = views.iter().position(|view| view.name == state.visit.phase).unwrap_or_default();
        let ahead = views.split_off(here);
        views.retain(|view| view.standing != Standing::Ahead);
        let phase = |view: &super::PhaseView| {
            let passed = || state.trail.iter().map(|passed| &passed.visit).filter(|visit| visit.phase == view.name);
            let visit = passed().next_back().or(Some(&state.visit).filter(|visit| visit.phase == view.name));
            let (items, done) = (visit.and_then(|visit| visit.items.as_deref()).unwrap_or_default(), passed().count());
            let item =
                |(index, item)| json!({ "text": short_line(&as_text(item), LONGEST_LINE), "done": index < done });
            json!({
                "name": view.name,
                "standing": view.standing,
                "approved": visit.is_some_and(|visit| visit.approval.is_some()),
                "steps": items.iter().enumerate().map(item).collect::<Vec<_>>(),
            })
        };
        let phases: Vec<_> = views.iter().chain(&ahead).map(phase).collect();
        let facts = json!({ "request": short_line(&state.values.request, LONGEST_LINE), "run": state.values.run.id, "phases": phases });
        Ok(template::wording("progress.md", &facts)? + "\n")
    }
}
