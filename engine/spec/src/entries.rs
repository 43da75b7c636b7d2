//! Requirements and tasks are entries: a heading, list item, table row or paragraph that starts with an id, and the
//! labelled lines below it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::markdown::{CODE_END, CODE_START, Kind, Line, plain};
use crate::{Faults, pattern};

/// `R1` or `T1`, however it was spelt: `r1`, `REQ-001`, `Task 1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub(crate) char, pub(crate) u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0, self.1)
    }
}

const REQUIREMENT: &str = r"(?:R-?|N?FR[- ]?|REQ[- ]?|Requirement +R?|需求 *R?)";
const TASK: &str = r"(?:T-?|Task[- ]*T?|任务 *T?)";
const LONGEST_RANGE: u32 = 200;

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let range = format!(r" *(?:[-–~]|\.\.+|to|through) *{REQUIREMENT}([0-9]{{1,6}})|[-–]([0-9]{{1,6}})");
    pattern(&format!(r"(?i)(?:(?-u:\b){REQUIREMENT}|需求 *)([0-9]{{1,6}})(?:{range})?(?-u:\b)"))
});

/// The requirements that a text names, as in `R1, R3` or `R1-R3`.
pub fn requirements_named_in(text: &str) -> BTreeSet<Id> {
    let mut ids = BTreeSet::new();
    for found in MENTION.captures_iter(text) {
        let number = |group: usize| found.get(group)?.as_str().parse::<u32>().ok();
        let first = number(1).unwrap_or_default();
        let last = number(2).or(number(3)).unwrap_or(first).clamp(first, first + LONGEST_RANGE);
        ids.extend((first..=last).map(|number| Id('R', number)));
    }
    ids
}

/// Whether a text says anything besides the ids in it.
pub(crate) fn has_words_besides_ids(text: &str) -> bool {
    MENTION.replace_all(text, "").chars().any(char::is_alphabetic)
}

pub(crate) struct Entry<'a> {
    pub id: Id,
    /// The rest of its first line.
    head: &'a str,
    pub number: usize,
    below: &'a [Line],
}

/// The entries whose ids start with `letter`, and a fault for each id that is defined twice.
pub(crate) fn entries<'a>(lines: &'a [Line], letter: char, faults: &mut Faults) -> Vec<Entry<'a>> {
    let prefix = if letter == 'R' { REQUIREMENT } else { TASK };
    let start = pattern(&format!(r"(?i)^[\s#\[(*\x02]*(?:\d+[.)] +)?{prefix}([0-9]{{1,6}})\x03?(\.[0-9]|[a-z])?"));
    let mut defined: BTreeMap<Id, (usize, &str)> = BTreeMap::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.kind != Kind::Fenced) {
        // `R1.2` is a part of R1.
        let Some(found) = start.captures(&line.text).filter(|found| found.get(2).is_none()) else { continue };
        let (id, rest) = (Id(letter, found[1].parse().unwrap_or_default()), &line.text[found[0].len()..]);
        let is_sentence = rest.trim_start().starts_with(|next: char| next.is_alphanumeric() || ",'".contains(next));
        if line.kind == Kind::Text && is_sentence && !line.text.starts_with('#') {
            continue;
        }
        // An overview or a remark may start with an id too. The most prominent line is the definition.
        match defined.get(&id).map(|(first, _)| &lines[*first]) {
            Some(first) if first.kind < line.kind => {}
            Some(first) if first.kind == line.kind => faults.push(format!(
                "{id} starts both line {} and line {}. Give each its own id.",
                first.number, line.number
            )),
            _ => drop(defined.insert(id, (index, rest))),
        }
    }
    let starts: BTreeMap<usize, (Id, &str)> = defined.into_iter().map(|(id, (at, rest))| (at, (id, rest))).collect();
    let entry = |(&index, &(id, head)): (&usize, &(Id, &'a str))| {
        let end = starts.range(index + 1..).next().map_or(lines.len(), |(next, _)| *next);
        let (first, below) = (&lines[index], &lines[index + 1..end]);
        let ends_it = |line: &Line| matches!(line.kind, Kind::Heading(_)) && line.kind <= first.kind;
        let below = &below[..below.iter().position(ends_it).unwrap_or(below.len())];
        Entry { id, head, number: first.number, below }
    };
    starts.iter().map(entry).collect()
}

pub(crate) const ACCEPTANCE: &str = r"acceptance(?: criteri(?:on|a)| tests?)?|criteri(?:on|a)|验收(?:标准|条件)?";
pub(crate) const KEEPS: &str = "keeps|保持";
pub(crate) const NAMES: &str = "requirements?|covers|需求";
pub(crate) const CHECK: &str = "checks?|检查|验证";

/// A label with its colon anywhere in a line, or alone on one.
pub(crate) fn label(words: &str) -> Regex {
    pattern(&format!(r"(?i)(?:^[\s*-]*|[\s.;,(。|])(?:{words})\s*:|^\s*(?:{words})\s*(?:$|[–—-]\s)"))
}

static ANY_LABEL: LazyLock<Regex> = LazyLock::new(|| label(&format!("{ACCEPTANCE}|{KEEPS}|{NAMES}|{CHECK}")));

/// The first match that does not lie in code.
fn find_outside_code(label: &Regex, text: &str) -> Option<std::ops::Range<usize>> {
    let (mut is_in_code, mut seen) = (false, 0);
    label.find_iter(text).map(|found| found.range()).find(|found| {
        let last_mark = text[seen..found.start].chars().rfind(|mark| [CODE_START, CODE_END].contains(mark));
        (is_in_code, seen) = (last_mark.map_or(is_in_code, |mark| mark == CODE_START), found.start);
        !is_in_code
    })
}

impl Entry<'_> {
    pub fn title(&self) -> String {
        let own = |text: &str| {
            let text = &text[..find_outside_code(&ANY_LABEL, text).map_or(text.len(), |found| found.start)];
            let text = plain(text.trim_start_matches(|mark: char| " :.)]*-–—、".contains(mark)));
            Some(text.trim_end_matches([' ', '.', ',', '(']).to_owned()).filter(|text| !text.is_empty())
        };
        // In a table the title is the next cell, behind its header.
        let next = || self.below.first().map(|line| line.text.split_once(": ").map_or(&*line.text, |(_, cell)| cell));
        own(self.head).or_else(|| own(next()?)).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        let prose = self.below.iter().filter(|line| line.kind != Kind::Fenced).map(|line| line.text.as_str());
        [self.head].into_iter().chain(prose).collect::<Vec<_>>().join("\n")
    }

    /// What follows the label, up to the next one.
    pub fn field(&self, label: &Regex) -> Option<String> {
        let all = [self.head].into_iter().chain(self.below.iter().map(|line| line.text.as_str()));
        let mut value: Option<String> = None;
        for line in all {
            let line = match (&mut value, find_outside_code(label, line)) {
                (value, Some(found)) => {
                    value.get_or_insert_default();
                    &line[found.end..]
                }
                (Some(_), None) => line,
                (None, None) => continue,
            };
            let end = find_outside_code(&ANY_LABEL, line).map(|found| found.start);
            value.get_or_insert_default().extend([line[..end.unwrap_or(line.len())].trim(), "\n"]);
            if end.is_some() {
                break;
            }
        }
        value.map(|value| value.trim().to_owned())
    }
}
