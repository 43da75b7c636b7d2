//! YAML text to a tree in which every node knows its place in the file.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, ScanError};

use super::{Problem, slips};

/// What a file may weigh with its aliases written out: bytes of text, and one more for each node.
const HEAVIEST: usize = 2_000_000;
const DEEPEST: usize = 32;

#[derive(Debug, Clone)]
pub(super) struct Node {
    pub shape: Shape,
    pub span: Range<usize>,
    weight: usize,
    depth: usize,
}

/// Children are shared, so an alias costs nothing until it is read.
#[derive(Debug, Clone)]
pub(super) enum Shape {
    Null,
    Scalar { text: Rc<str>, plain: bool },
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

impl Node {
    pub(crate) fn scalar(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.shape, Shape::Map(_))
    }

    /// Empty for anything but a map.
    pub fn entries(&self) -> &[(Self, Self)] {
        if let Shape::Map(entries) = &self.shape { entries } else { &[] }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.entries().iter().find(|(key, _)| key.scalar() == Some(name)).map(|(_, value)| value)
    }

    /// This and the next two make a node that has this one's place in the file.
    pub fn text(&self, text: &str) -> Self {
        Self { shape: Shape::Scalar { text: text.into(), plain: false }, ..self.clone() }
    }

    pub fn list(&self, items: Vec<Self>) -> Self {
        Self { shape: Shape::List(items.into()), ..self.clone() }
    }

    pub fn map(&self, entries: Vec<(Self, Self)>) -> Self {
        Self { shape: Shape::Map(entries.into()), ..self.clone() }
    }

    /// This and the next two leave what is not a map for the reader to report.
    pub fn without(&self, names: &[&str]) -> Self {
        let kept = self.entries().iter().filter(|(key, _)| key.scalar().is_none_or(|name| !names.contains(&name)));
        if self.is_map() { self.map(kept.cloned().collect()) } else { self.clone() }
    }

    pub fn with(&self, name: &str, value: Self) -> Self {
        let entries = [self.without(&[name]).entries(), &[(value.text(name), value)]].concat();
        if matches!(self.shape, Shape::Map(_) | Shape::Null) { self.map(entries) } else { self.clone() }
    }

    pub(crate) fn changing(&self, name: &str, change: impl Fn(&Self) -> Self) -> Self {
        self.get(name).map_or_else(|| self.clone(), |old| self.with(name, change(old)))
    }

    pub fn describe(&self) -> &'static str {
        match self.shape {
            Shape::Null => "nothing",
            Shape::Scalar { .. } => "text",
            Shape::List(_) => "a list",
            Shape::Map(_) => "a map",
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.shape {
            Shape::Null => Value::Null,
            Shape::Scalar { text, plain } => match serde_json::from_str::<Value>(text) {
                // `1.10` is a version, and would not survive as a number.
                Ok(value @ (Value::Bool(_) | Value::Number(_))) if *plain && **text == format!("{value}") => value,
                _ => Value::from(&**text),
            },
            Shape::List(items) => items.iter().map(Node::to_json).collect(),
            Shape::Map(entries) => {
                entries.iter().map(|(key, value)| (key.scalar().unwrap_or_default(), value.to_json())).collect()
            }
        }
    }
}

struct Open {
    is_map: bool,
    anchor: usize,
    start: usize,
    children: Vec<Node>,
}

/// The file's one document. Duplicate keys and curly quotes are added to `problems`; anything else ends the reading. Spans
/// count from `offset`.
pub(super) fn parse(text: &str, offset: usize, problems: &mut Vec<Problem>) -> Result<Node, Problem> {
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    let mut open: Vec<Open> = Vec::new();
    let mut document = None;
    let mut weight = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| syntax_problem(text, offset, &error))?;
        let span = span.byte_range().map_or(offset..offset, |span| offset + span.start..offset + span.end);
        let (node, anchor) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let is_map = matches!(event, Event::MappingStart { .. });
                open.push(Open { is_map, anchor: anchor_id, start: span.start, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(closed) = open.pop() else { continue };
                let anchor = closed.anchor;
                (close(closed, problems), anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                let shape = match &*value {
                    "" | "~" | "null" if plain => Shape::Null,
                    text => Shape::Scalar { text: text.into(), plain },
                };
                if plain && slips::is_in_curly_quotes(&value) {
                    problems.push(Problem::new(
                        span.clone(),
                        "curly quotes would be part of this text",
                        "retype them as straight ones",
                    ));
                }
                weight += value.len() + 1;
                (Node { shape, span, weight: value.len() + 1, depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(node) = anchors.get(&anchor_id) else {
                    return Err(Problem::new(span, "this alias is inside its own anchor", "write the value out"));
                };
                weight += node.weight;
                if weight > HEAVIEST {
                    return Err(Problem::new(span, "aliases expand this file past 2 MB", "use fewer nested aliases"));
                }
                (node.clone(), 0)
            }
            _ => continue,
        };
        if node.depth + open.len() > DEEPEST {
            return Err(Problem::new(node.span, format!("this is nested over {DEEPEST} levels deep"), "flatten it"));
        }
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if matches!(node.shape, Shape::Null) => {}
            None if document.is_none() => document = Some(node),
            None => return Err(Problem::new(node.span, "a second document starts here", "keep one workflow a file")),
        }
    }
    document.ok_or_else(|| Problem::new(offset..offset, "the file is empty", "write it, starting with `version: 1`"))
}

fn close(open: Open, problems: &mut Vec<Problem>) -> Node {
    let children = open.children;
    let end = children.last().map_or(0, |last| last.span.end).max(open.start + 1);
    let weight = 1 + children.iter().map(|child| child.weight).sum::<usize>();
    let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
    let shape = if open.is_map { Shape::Map(pair(&children, problems).into()) } else { Shape::List(children.into()) };
    Node { shape, span: open.start..end, weight, depth }
}

/// Keys with their values. `<<` brings in the keys of other maps that this one does not set itself.
fn pair(children: &[Node], problems: &mut Vec<Problem>) -> Vec<(Node, Node)> {
    let mut seen = HashSet::new();
    let mut entries = Vec::new();
    let mut merged = Vec::new();
    for [key, value] in children.as_chunks::<2>().0 {
        match (key.scalar(), &value.shape) {
            (Some("<<"), Shape::List(maps)) => merged.extend(maps.iter()),
            (Some("<<"), _) => merged.push(value),
            (Some(name), _) if !seen.insert(name) => {
                problems.push(Problem::new(key.span.clone(), format!("`{name}` is given twice"), "keep one of them"));
            }
            _ => entries.push((key.clone(), value.clone())),
        }
    }
    for node in merged {
        match &node.shape {
            Shape::Map(more) => {
                entries
                    .extend(more.iter().filter(|(key, _)| key.scalar().is_none_or(|name| seen.insert(name))).cloned());
            }
            _ => problems.push(Problem::new(node.span.clone(), "`<<` merges maps only", "give an alias of a map")),
        }
    }
    entries
}

fn syntax_problem(text: &str, offset: usize, error: &ScanError) -> Problem {
    let at = offset + error.marker().byte_offset().unwrap_or(0).min(text.len());
    let before = error.marker().line().saturating_sub(1);
    let above = text.lines().take(before).filter(|line| !line.trim().is_empty()).last().unwrap_or_default();
    let help = slips::in_yaml(&error.info().to_string(), text.lines().nth(before).unwrap_or_default(), above);
    Problem::new(at..at, format!("this is not valid YAML: {}", error.info()), help)
}
