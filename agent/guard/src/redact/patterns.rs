//! All that is looked for in a text, and the one pass that finds it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use hwcode_secrets::{Match, SHAPES, Shape};

use super::PLACEHOLDER_START;
use super::forms::Form;

#[derive(Clone)]
enum Pattern {
    Value { name: String, form: Form },
    Shape(&'static Shape),
}

impl Pattern {
    /// A placeholder must stand for one text, or restoring could swap two. Where the name does not see to that, a
    /// checksum does, which is too short to give anything away.
    fn placeholder(&self, found: &[u8]) -> String {
        let sum =
            found.iter().fold(0x811c_9dc5_u32, |sum, byte| (sum ^ u32::from(*byte)).wrapping_mul(0x0100_0193)) >> 8;
        match self {
            Pattern::Value { name, form } if form.is_encoded => format!("{PLACEHOLDER_START}{name}:encoded:{sum:06x}]"),
            Pattern::Value { name, .. } => format!("{PLACEHOLDER_START}{name}]"),
            Pattern::Shape(shape) => format!("{PLACEHOLDER_START}{}:{sum:06x}]", shape.name),
        }
    }
}

#[derive(Clone)]
pub(super) struct Patterns {
    all: Vec<Pattern>,
    /// Places in `all`, by the first two bytes.
    starting_with: HashMap<usize, Vec<usize>>,
    /// The same as a table. Nearly all of a text is passed over on this alone.
    may_start: Box<[bool]>,
    /// The name of each value, by the value's hash.
    names: HashMap<u64, String>,
    namesakes: HashMap<String, usize>,
    /// The hash of each value with each lead that it is known under.
    known: HashSet<u64>,
    hasher: RandomState,
}

impl Default for Patterns {
    fn default() -> Patterns {
        let mut patterns = Patterns {
            all: Vec::new(),
            starting_with: HashMap::new(),
            may_start: vec![false; 1 << 16].into(),
            names: HashMap::new(),
            namesakes: HashMap::new(),
            known: HashSet::new(),
            hasher: RandomState::new(),
        };
        SHAPES.iter().for_each(|shape| patterns.add(Pattern::Shape(shape)));
        patterns
    }
}

fn pair(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

impl Patterns {
    fn add(&mut self, pattern: Pattern) {
        let start = match &pattern {
            Pattern::Value { form, .. } => form.text.as_bytes(),
            Pattern::Shape(shape) => shape.prefix.as_bytes(),
        };
        let [first, second, ..] = *start else { return };
        for second in [second, b'\r', b'\n'] {
            self.may_start[pair(first, second)] = true;
            self.starting_with.entry(pair(first, second)).or_default().push(self.all.len());
        }
        self.all.push(pattern);
    }

    pub fn knows(&self, value: &str, only_after: Option<&str>) -> bool {
        [None, only_after].iter().any(|lead| self.known.contains(&self.hasher.hash_one((value, lead))))
    }

    pub fn learn(&mut self, name: &str, value: &str, only_after: Option<&str>) {
        if self.knows(value, only_after) {
            return;
        }
        self.known.insert(self.hasher.hash_one((value, only_after)));
        let name = self.names.entry(self.hasher.hash_one(value)).or_insert_with(|| {
            let namesakes = self.namesakes.entry(name.to_owned()).or_default();
            *namesakes += 1;
            if *namesakes == 1 { name.to_owned() } else { format!("{name}#{namesakes}") }
        });
        let name = name.clone();
        for form in only_after.map_or_else(|| Form::all_of(value), |lead| vec![Form::after(lead, value)]) {
            self.add(Pattern::Value { name: name.clone(), form });
        }
    }

    /// Whether a placeholder that goes on with `label` could stand for something that is known here.
    pub fn is_ours(&self, label: &str) -> bool {
        let mut names = self.namesakes.keys().map(String::as_str).chain(SHAPES.iter().map(|shape| shape.name));
        names.any(|name| label.strip_prefix(name).is_some_and(|end| end.starts_with([']', ':', '#'])))
    }

    /// Reports each secret, and returns how much of `bytes` is decided. `before` is the byte in front of them.
    pub fn scan(
        &self,
        before: u8,
        bytes: &[u8],
        is_whole: bool,
        mut report: impl FnMut(Range<usize>, String),
    ) -> usize {
        let (mut at, may_start, last) = (0, &*self.may_start, bytes.len().saturating_sub(1));
        while at < bytes.len() {
            // No calls in here: every byte of every result passes through, in a debug build too.
            while at < last && !may_start[(bytes[at] as usize) << 8 | bytes[at + 1] as usize] {
                at += 1;
            }
            if at == last {
                return if !is_whole && may_start[pair(bytes[at], b'\n')] { at } else { bytes.len() };
            }
            let before = at.checked_sub(1).map_or(before, |earlier| bytes[earlier]);
            let rest = &bytes[at..];
            let mut longest: Option<(usize, &Pattern)> = None;
            // Known values come before shapes.
            for pattern in self.starting_with[&pair(rest[0], rest[1])].iter().rev().map(|place| &self.all[*place]) {
                let found = match pattern {
                    Pattern::Value { form, .. } => form.find(rest, is_whole),
                    Pattern::Shape(shape) => shape.find(before, rest, is_whole),
                };
                match found {
                    Match::Undecided => return at,
                    Match::Secret(length) if longest.is_none_or(|(most, _)| length > most) => {
                        longest = Some((length, pattern))
                    }
                    _ => {}
                }
            }
            if let Some((length, pattern)) = longest {
                let lead = if let Pattern::Value { form, .. } = pattern { form.lead } else { 0 };
                self.scan_lead(before, &rest[..lead], &mut |found, placeholder| {
                    report(at + found.start..at + found.end, placeholder);
                });
                report(at + lead..at + length, pattern.placeholder(&rest[lead..length]));
            }
            at += longest.map_or(1, |(length, _)| length);
        }
        bytes.len()
    }

    /// The text before one secret may hold another.
    fn scan_lead(&self, before: u8, lead: &[u8], report: &mut dyn FnMut(Range<usize>, String)) {
        self.scan(before, lead, true, report);
    }
}
