//! Questions that a document leaves open.

use std::sync::LazyLock;

use regex::Regex;

use crate::markdown::{self, Kind, Line, plain, sections};
use crate::{Faults, pattern};

const HOW: &str = "Ask the user, then write `Answer: …` after it. If nobody can be asked, write `Assumed: …`.";

pub(crate) fn open_questions(source: &str) -> Faults {
    let lines = markdown::lines(source);
    let heading = pattern(
        r"(?i)^\W*(?:\d+\W*)?(?:open |unresolved |outstanding )?questions?\W*$|^(?:待|未|开放).{0,3}问题$|^问题$",
    );
    let settled = pattern(
        r"(?i)(?:\b(?:answer|answered|a|assumed|assumption|decided|decision|resolved)|答|答案|假设)\s*:|^\W*(?:none|n/a|no (?:open )?questions|nothing|无)\b",
    );
    let mut faults = Faults::new();
    for question in sections(&lines, |title| heading.is_match(title.trim())).into_iter().flat_map(questions) {
        let text = question.iter().map(|line| plain(&line.text)).collect::<Vec<_>>().join(" ");
        let asks = text.contains('?') || matches!(question[0].kind, Kind::Item(_));
        if asks && !question[0].is_ticked && !settled.is_match(&text) {
            faults.push(format!("The question on line {} is open: \"{text}\" {HOW}", question[0].number));
        }
    }
    let marker = pattern(r"(?i)\[needs clarification");
    let marked = lines.iter().filter(|line| line.kind != Kind::Fenced && marker.is_match(&line.text));
    faults.extend(
        marked.map(|line| format!("Line {} needs clarification. Settle it, and remove the mark.", line.number)),
    );
    faults
}

/// Each question with the lines that follow it.
fn questions(section: &[Line]) -> impl Iterator<Item = &[Line]> {
    static ANSWER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^\W*(?:answer|a|assumed|答)\w*\s*:"));
    let is_list = section.iter().any(|line| line.kind == Kind::Item(1));
    section.chunk_by(move |_, next| match next.kind {
        _ if ANSWER.is_match(&next.text) => true,
        Kind::Item(1) | Kind::Row | Kind::Heading(_) => false,
        _ => is_list || !next.text.trim_end().ends_with('?'),
    })
}
