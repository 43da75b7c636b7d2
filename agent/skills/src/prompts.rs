//! Prompt templates and skills as slash commands.

use std::sync::Arc;

use hwcode_core::{Fault, SlashCommand, SlashOutcome};

use crate::placeholders::fill;
use crate::skills::instructions;
use crate::{Document, Found, Kind, Shelf, find};

/// `/NAME` for each template, and `/skill:NAME` for each skill.
pub fn commands(shelves: &[Shelf]) -> Vec<Arc<dyn SlashCommand>> {
    let mut all: Vec<Arc<dyn SlashCommand>> = Vec::new();
    for (kind, prefix) in [(Kind::Prompt, ""), (Kind::Skill, "skill:")] {
        let Found { documents, problems, left_out } = find(shelves, kind);
        for (name, problem) in left_out.into_iter().zip(problems) {
            if !documents.iter().any(|document| document.name.eq_ignore_ascii_case(&name)) {
                all.push(Arc::new(LeftOut { name: format!("{prefix}{name}"), problem }));
            }
        }
        for document in documents.into_iter().filter(|it| it.flag("user-invocable") != Some(false)) {
            all.push(Arc::new(Template { name: format!("{prefix}{}", document.name), kind, document }));
        }
    }
    all
}

/// Typing its name says what is wrong with the file, and sends nothing.
struct LeftOut {
    name: String,
    problem: String,
}

impl SlashCommand for LeftOut {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        "Its file cannot be used"
    }

    fn run(&self, _: &str) -> Result<SlashOutcome, Fault> {
        Err(Fault::usage(format!("cannot use /{}", self.name)).cause(&self.problem))
    }
}

struct Template {
    name: String,
    kind: Kind,
    document: Document,
}

impl SlashCommand for Template {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.document.description
    }

    fn run(&self, argument: &str) -> Result<SlashOutcome, Fault> {
        let Self { document, name, .. } = self;
        // A skill holds shell scripts, whose `$1` is not ours.
        if self.kind == Kind::Skill {
            let filled = fill(&document.body, argument, false).unwrap_or_default();
            return Ok(SlashOutcome::Prompt(instructions(document, &filled)));
        }
        let missing = |number| {
            let usage = document
                .text("argument-hint")
                .map_or("add it after the name".into(), |hint| format!("type /{name} {hint}"));
            Fault::usage(format!("/{name} needs a value for ${number}")).hint(usage)
        };
        fill(&document.body, argument, true).map(SlashOutcome::Prompt).map_err(missing)
    }
}
