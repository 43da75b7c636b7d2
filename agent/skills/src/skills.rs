//! Skills: the model knows each by its name and description, and reads the rest when it needs it.

use std::path::PathBuf;
use std::sync::Arc;

use hwcode_core::{Action, BoxFuture, Fault, Feature, Output, Permit, Tool, Workspace, parse_arguments, tool_spec};
use hwcode_guard::Effect;
use hwcode_model::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::shelf::is_for_model;
use crate::{Document, Found};

/// What the list of skills may take of every request, in bytes.
const ROOM: usize = 7000;

#[derive(Clone)]
pub struct Skills {
    /// `None` only lends the tool's name.
    found: Option<Arc<Found>>,
}

impl Skills {
    pub fn new(found: Option<Found>) -> Self {
        Self { found: found.map(Arc::new) }
    }
}

impl Feature for Skills {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let is_of_use = self.found.as_ref().is_none_or(|found| found.documents.iter().any(is_for_model));
        is_of_use.then(|| Arc::new(self.clone()) as _).into_iter().collect()
    }

    fn prompt(&self, _: &Workspace, offered: &[ToolSpec]) -> Result<Option<String>, Fault> {
        let found = self.found.as_ref().filter(|_| offered.iter().any(|tool| tool.name == "skill"));
        Ok(found
            .map(|found| format!("Skills. When one fits the task, load it with `skill` first:\n{}", found.index(ROOM))))
    }
}

impl Tool for Skills {
    fn spec(&self) -> ToolSpec {
        tool_spec("skill", "Load a skill's instructions.", &["name"], json!({ "name": { "type": "string" } }))
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, _: &Workspace) -> Result<Box<dyn Action>, String> {
        #[derive(Deserialize)]
        struct Wanted {
            #[serde(alias = "skill")]
            name: String,
        }
        let (Wanted { name }, found) = (parse_arguments(arguments)?, self.found.clone().unwrap_or_default());
        let skill = found.named("skill", &name)?;
        if !is_for_model(skill) {
            return Err(format!("Only the user can start `{name}`, with /skill:{name}."));
        }
        Ok(Box::new(Load {
            text: instructions(skill, &skill.body),
            path: skill.is_projects.then(|| skill.path.clone()),
        }))
    }
}

pub(crate) fn instructions(skill: &Document, body: &str) -> String {
    let folder = skill.path.parent().unwrap_or(&skill.path).display();
    format!("Follow the skill `{}`. The files that it names are in {folder}.\n\n{body}", skill.name)
}

struct Load {
    text: String,
    /// In the project, where the user's rules on reading hold.
    path: Option<PathBuf>,
}

impl Action for Load {
    fn effects(&self) -> Vec<Effect> {
        self.path.iter().cloned().map(Effect::Read).collect()
    }

    fn run(self: Box<Self>, _: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async { Ok(Output::text(self.text)) })
    }
}
