//! What a run tells the model. It follows from the log alone, so a replay can write it again.

use hwcode_core::{excerpt, some_of};
use serde_json::json;

use super::finish::describe;
use crate::definition::{Check, Test, Work, command_variables};
use crate::machine::HoldKind;
use crate::{Registry, Run, template};

impl Run {
    /// The phase's brief if the model has yet to get it, and the notes on what has happened since.
    pub fn next_message(&self, registry: &Registry) -> Result<String, String> {
        let state = self.state();
        let brief = if state.visit.is_briefed { String::new() } else { self.brief(registry)? };
        let has_outputs = state.phase().outputs.keys().any(|name| state.visit.outputs.contains_key(name));
        let facts = json!({
            "notes": state.notes,
            "phase": state.visit.phase,
            "has_outputs": has_outputs,
            "has_failed_call": self.has_failed_call,
        });
        Ok(format!("{brief}\n\n{}", template::wording("notes.md", &facts)?).trim().to_owned())
    }

    /// All that the model must know of this phase, from the log alone.
    pub(super) fn brief(&self, registry: &Registry) -> Result<String, String> {
        let (state, phase) = (self.state(), self.state().phase());
        let Work::Agent { prompt, .. } = &phase.work else { return Ok(String::new()) };
        let scope = self.scope_view();
        let is_frozen =
            |path: &String| state.holds().any(|(_, held)| held.kind == HoldKind::Frozen && held.covers(path));
        let approved: Vec<String> = scope.approved.iter().filter(|path| !is_frozen(path)).cloned().collect();
        let mut checks = Vec::new();
        for check in &phase.checks {
            // A condition on this phase's own outputs has no answer yet.
            if check.condition.as_ref().is_none_or(|condition| template::holds(condition, &state.values) != Ok(false)) {
                checks.push(self.describe_check(check, registry));
            }
        }
        let facts = json!({
            "workflow": state.workflow.name,
            "phase": state.visit.phase,
            "item": state.visit.items.as_ref().map(|items| format!("{} of {}", state.visit.index + 1, items.len())),
            "prompt": template::render(prompt, &state.values)?.trim(),
            "write": scope.write.join(", "),
            "git": scope.git,
            "held": some_of(&[scope.frozen, approved].concat()),
            "tools": scope.tools.map(|tools| tools.join(", ")),
            "checks": checks,
            "gate": phase.gate.is_some(),
            "outputs": describe(&phase.outputs),
        });
        template::wording("phase.md", &facts)
    }

    /// A check in words, with the values that its command reads.
    pub(super) fn describe_check(&self, check: &Check, registry: &Registry) -> String {
        let values = self.state().shown_values();
        let command = |command: &str, must: &str| {
            let read: Vec<&str> = command_variables(command).collect();
            let set = values.environment().into_iter().filter(|(name, _)| read.contains(&name.as_str()));
            let set: String = set.map(|(name, value)| format!(", with {name}={:?}", excerpt(&value, 200))).collect();
            format!("`{}` must {must}{set}", command.trim())
        };
        let what = match &check.test {
            Test::MustPass(script) => command(script, "pass"),
            Test::MustFail(script) => command(script, "fail"),
            Test::Exists(templates) => match values.globs(&self.state().workflow, templates) {
                Ok(globs) => format!("{globs} must exist"),
                Err(_) => format!("{} must exist", templates.join(", ")),
            },
            Test::Named { name, .. } => registry.check(name).map_or_else(|| name.clone(), |named| named.describe()),
        };
        match check.cwd.as_ref().and_then(|folder| template::render(folder, &values).ok()) {
            Some(folder) => format!("{what}, in {folder}"),
            None => what,
        }
    }
}
