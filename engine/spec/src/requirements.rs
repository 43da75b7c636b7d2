//! requirements.md: what the code around the change is like, and what must be true afterwards.

use std::sync::LazyLock;

use regex::Regex;

use crate::entries::{ACCEPTANCE, KEEPS, entries, label};
use crate::markdown::{self, plain, sections};
use crate::{Faults, Id, pattern};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    pub id: Id,
    pub title: String,
    pub acceptance: String,
    /// It has a `Keeps:` line: the behaviour is there already, and must stay.
    pub keeps: bool,
}

const EXAMPLE: &str = "`Acceptance: when INPUT OR ACTION, then OBSERVABLE RESULT`";

/// Words that promise no particular result, when they are all that a criterion says.
static VAGUE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "it|this|the|all|everything|feature|code|tests?|should|must|will|is|be|are|and|works?|behaves?|pass|\
                 passes|correct|correctly|properly|well|fine|good|fast|done|as|expected|intended|tbd|tbc|todo|n/a|none";
    pattern(&format!(r"(?i)^(?:\W|\b(?:{words})\b|待定|正常|工作|功能)*$"))
});

static SAYS_NO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:no|false|none|nothing|n/a|否|无)?\W*$"));

pub(crate) fn read(source: &str) -> (Vec<Requirement>, Faults) {
    let (lines, mut faults) = (markdown::lines(source), Faults::new());
    let (mut requirements, acceptance) = (Vec::new(), label(ACCEPTANCE));
    let keeps = label(KEEPS);
    for entry in entries(&lines, 'R', &mut faults) {
        let (id, line) = (entry.id, entry.number);
        let criterion = entry.field(&acceptance).map(|text| plain(&text));
        match &criterion {
            None => faults.push(format!("{id} (line {line}) has no acceptance criterion. Add a line {EXAMPLE}.")),
            Some(text) if VAGUE.is_match(text) => faults.push(format!(
                "No test could check the acceptance criterion of {id} (line {line}), \"{text}\". Write {EXAMPLE}."
            )),
            Some(_) => {}
        }
        requirements.push(Requirement {
            id,
            title: entry.title(),
            acceptance: criterion.unwrap_or_default(),
            keeps: entry.field(&keeps).is_some_and(|text| !SAYS_NO.is_match(&plain(&text))),
        });
    }
    if requirements.is_empty() {
        faults
            .push(format!("It has no requirement. Start each with a heading `### R1: TITLE`, then a line {EXAMPLE}."));
    } else if requirements.iter().all(|requirement| requirement.keeps) {
        faults
            .push("Every requirement has a `Keeps:` line, so there is nothing to prove. Add what is to change.".into());
    }
    (requirements, faults)
}

pub(crate) fn context_faults(source: &str) -> Faults {
    let heading = pattern("(?i)context|inventory|background|背景|现状|上下文");
    if sections(&markdown::lines(source), |title| heading.is_match(title)).iter().any(|lines| !lines.is_empty()) {
        return Faults::new();
    }
    vec!["It has no context. Add a heading `## Context`, and under it what you found in the code.".into()]
}

/// `earlier` names the finished specs that changed the same files.
pub(crate) fn unmentioned(source: &str, earlier: &[String]) -> Faults {
    let source = source.to_lowercase();
    let missing = earlier.iter().filter(|name| !source.contains(&name.to_lowercase()));
    let fault = |name| {
        format!(
            "The finished spec `{name}` changed the same files. Read it, then add a line `Builds on {name}: …` that \
             says what of it stays true and what changes."
        )
    };
    missing.map(fault).collect()
}
