//! `extends`: lays one file over another, before either is read as a workflow.

use hwcode_core::{did_you_mean, nearest};

use super::reader::Reader;
use super::sources::{Source, locate};
use super::yaml::{self, Node, Shape};
use super::{Problem, vocabulary};

const MOST_FILES: usize = 32;
pub(super) const WORK: [&str; 5] = ["prompt", "template", "run", "ask", "use"];

impl Reader<'_> {
    /// The file's document, laid over the one that it extends.
    pub(super) fn document(&mut self, source: Source) -> Result<Node, Problem> {
        let root = yaml::parse(&source.text, self.sources.iter().map(Source::room).sum(), &mut self.problems);
        self.sources.push(source);
        let root = root?;
        if let Some(version) = root.get("version").filter(|version| version.scalar() != Some("1")) {
            self.problem(version, "this hwcode reads workflows of version 1", "write `version: 1`, or update hwcode");
        }
        let Some(wanted) = root.get("extends") else { return Ok(root) };
        let base = self.other_document(wanted)?;
        Ok(self.lay_over(&base, &root))
    }

    pub(super) fn other_document(&mut self, wanted: &Node) -> Result<Node, Problem> {
        let fault = |message: String, help: String| Problem::new(wanted.span.clone(), message, help);
        let Some(name) = wanted.scalar() else {
            return Err(fault(format!("found {} here", wanted.describe()), "expected one workflow's name".into()));
        };
        let found = self.files.workflow(name, locate(&self.sources, wanted.span.start).0);
        let source = found.map_err(|why| fault(format!("cannot find the workflow `{name}`"), why))?;
        if self.sources.iter().any(|read| read.text == source.text) {
            let help = "a workflow cannot build on itself, or bring in the same phases twice";
            return Err(fault(format!("`{name}` is already part of this workflow"), help.into()));
        }
        if self.sources.len() >= MOST_FILES {
            return Err(fault(format!("this joins over {MOST_FILES} files"), "use fewer workflows".into()));
        }
        self.document(source)
    }

    fn lay_over(&mut self, base: &Node, own: &Node) -> Node {
        let mut entries = base.without(&["name", "version"]).entries().to_vec();
        for (key, value) in own.without(&["extends"]).entries() {
            let Some(place) = entries.iter().position(|(known, _)| known.scalar() == key.scalar()) else {
                entries.push((key.clone(), value.clone()));
                continue;
            };
            let old = entries[place].1.clone();
            entries[place].1 = match key.scalar() {
                Some("phases") => self.lay_phases(&old, value),
                Some("properties") => value.list([self.list(&old), self.list(value)].concat()),
                Some("inputs" | "budget") if matches!(value.shape, Shape::Map(_)) => changed(&old, value),
                _ => value.clone(),
            };
        }
        own.map(entries)
    }

    fn lay_phases(&mut self, base: &Node, own: &Node) -> Node {
        let mut phases = base.entries().to_vec();
        for (name, body) in self.entries(own, "a map from each phase's name to its changes") {
            match (phases.iter().position(|(known, _)| known.scalar() == name.scalar()), body.get("insert")) {
                (Some(_), Some(place)) => {
                    self.problem(place, "this phase exists already", "give the new one another name")
                }
                (Some(index), None) => {
                    self.entries(body, "a map of the keys to change");
                    let has_new_work = WORK.iter().any(|kind| body.get(kind).is_some());
                    let old = phases[index].1.without(if has_new_work { &WORK } else { &[] });
                    phases[index] = (name.clone(), changed(&old, body));
                }
                (None, Some(place)) => self.insert(&mut phases, name, body.without(&["insert"]), place),
                (None, None) => {
                    // A misspelt name would leave the phase that was meant as it is, with all its rights.
                    let known: Vec<&str> = base.entries().iter().filter_map(|(known, _)| known.scalar()).collect();
                    let text = name.scalar().unwrap_or_default();
                    let does_something = WORK.iter().chain(&["checks", "gate"]).any(|key| body.get(key).is_some());
                    if nearest(text, &known).is_some() || !does_something {
                        let help = format!("{} (for a new phase, add `insert`)", did_you_mean(text, known));
                        self.problem(name, format!("the extended workflow has no phase `{text}`"), help);
                    }
                    phases.push((name.clone(), body.clone()));
                }
            }
        }
        own.map(phases)
    }

    fn insert(&mut self, phases: &mut Vec<(Node, Node)>, name: &Node, mut body: Node, place: &Node) {
        let keys = self.keys(place, vocabulary::INSERT);
        let ((Some(other), None) | (None, Some(other))) = (keys.get("before"), keys.get("after")) else {
            return self.problem(place, "this names no one place", "write `{ before: PHASE }` or `{ after: PHASE }`");
        };
        let wanted = self.text(other);
        let Some(mut index) = phases.iter().position(|(known, _)| known.scalar() == Some(&wanted)) else {
            let help = did_you_mean(&wanted, phases.iter().filter_map(|(known, _)| known.scalar()));
            return self.problem(other, format!("phase `{wanted}` does not exist"), help);
        };
        if keys.get("before").is_some() {
            // A branch that jumps ahead to that phase must not jump over the new one.
            for (_, earlier) in &mut phases[..index] {
                *earlier = earlier.changing("next", |next| rerouted(next, &wanted, name));
            }
        } else {
            if let Some(next) = phases[index].1.get("next").filter(|_| body.get("next").is_none()) {
                body = body.with("next", next.clone());
            }
            phases[index].1 = phases[index].1.without(&["next"]);
            index += 1;
        }
        phases.insert(index, (name.clone(), body));
    }
}

/// Each key of `changes` takes the place of the old one. One with no value removes it.
fn changed(old: &Node, changes: &Node) -> Node {
    let names: Vec<&str> = changes.entries().iter().filter_map(|(key, _)| key.scalar()).collect();
    let is_removal = |(key, value): &&(Node, Node)| {
        matches!(value.shape, Shape::Null) && key.scalar().is_some_and(|name| old.get(name).is_some())
    };
    let set = changes.entries().iter().filter(|entry| !is_removal(entry));
    changes.map(old.without(&names).entries().iter().chain(set).cloned().collect())
}

/// A target, or a list of routes, with `to` in place of `from`.
pub(super) fn rerouted(next: &Node, from: &str, to: &Node) -> Node {
    match &next.shape {
        Shape::List(routes) => next.list(routes.iter().map(|route| rerouted(route, from, to)).collect()),
        Shape::Map(_) => next.changing("to", |target| rerouted(target, from, to)),
        _ if next.scalar() == Some(from) => to.clone(),
        _ => next.clone(),
    }
}
