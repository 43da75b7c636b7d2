//! The top level of a workflow file.

use indexmap::IndexMap;

use super::reader::Reader;
use super::sources::{BuiltIn, Files, Source, TemplateFiles};
use super::yaml::{Node, Shape};
use super::{Budget, Invalid, Lock, Property, Target, Workflow, vocabulary};
use crate::analysis::Prover;
use crate::{Registry, template};

impl Workflow {
    /// Reads a workflow and proves its properties. `file` names it in errors, and `templates` supplies its `template:`
    /// files.
    pub fn parse(file: &str, text: &str, registry: &Registry, templates: TemplateFiles<'_>) -> Result<Self, Invalid> {
        Self::read(Source::new(file, text, None), registry, &BuiltIn(templates), false)
    }

    pub(super) fn read(source: Source, registry: &Registry, files: &dyn Files, lint: bool) -> Result<Self, Invalid> {
        let mut reader = Reader::new(registry, files);
        match reader.document(source).and_then(|root| reader.flatten(root)) {
            Ok(root) => {
                let (workflow, properties) = reader.workflow(&root);
                if !workflow.phases.is_empty() {
                    let prover = Prover::new(&workflow, registry);
                    reader.prove(&prover, &properties);
                    if lint {
                        reader.lint(&prover, &workflow, &root);
                    }
                }
                reader.check_mentions(&workflow);
                if reader.problems.is_empty() {
                    return Ok(workflow);
                }
            }
            Err(problem) => reader.problems.push(problem),
        }
        Err(Invalid::across(reader.sources, reader.problems))
    }
}

impl Reader<'_> {
    fn workflow(&mut self, root: &Node) -> (Workflow, Vec<(Property, Node)>) {
        let keys = self.keys(root, vocabulary::WORKFLOW);
        for (key, example) in [("version", "version: 1"), ("name", "name: my-workflow"), ("phases", "phases:")] {
            if keys.get(key).is_none() {
                self.problem(root, format!("the workflow has no `{key}`"), format!("add `{example}`"));
            }
        }
        // Phases come first, because everything else may name one.
        let phases = keys.get("phases").map(|node| self.phases(node)).unwrap_or_default();
        let locks = [("directory", Lock::Directory), ("git-root", Lock::GitRoot)];
        let properties = self.properties(keys.get("properties"));
        let workflow = Workflow {
            name: keys.get("name").map(|node| self.name(node)).unwrap_or_default(),
            description: keys.get("description").map(|node| self.text(node)).unwrap_or_default(),
            lock: keys.get("lock").and_then(|node| self.word(node, "lock", &locks)).unwrap_or_default(),
            request: keys.get("request").map(|node| self.text(node)),
            inputs: keys.get("inputs").map(|node| self.fields(node, false)).unwrap_or_default(),
            budget: keys.get("budget").map(|node| self.budget(node)).unwrap_or_default(),
            progress: keys.get("progress").map(|node| self.report(node)),
            reports: keys.get("reports").map(|node| self.texts(node, Self::report)).unwrap_or_default(),
            phases,
            properties: properties.iter().map(|(property, _)| property.clone()).collect(),
        };
        (workflow, properties)
    }

    /// The path of a report must be known from the start of the run.
    fn report(&mut self, node: &Node) -> String {
        let path = self.glob(node, None);
        let read = template::inspect(&path, &mut 0).unwrap_or_default();
        if let Some(late) = read.iter().find(|read| read.starts_with("phases") || read.starts_with("item")) {
            self.problem(
                node,
                format!("`{late}` has no value when the run starts"),
                "use `slug`, `run.id` or an input",
            );
        }
        path
    }

    fn phases(&mut self, node: &Node) -> IndexMap<String, super::Phase> {
        let before = self.problems.len();
        let entries = self.entries(node, "a map from each phase's name to the phase, with no `- `");
        if entries.is_empty() && self.problems.len() == before {
            self.problem(node, "the workflow has no phase", "add one, such as `work: { prompt: Do it. }`");
        }
        let is_phase = |(key, body): &&(Node, Node)| {
            let name = key.scalar().unwrap_or_default();
            let place =
                vocabulary::misplaced(name).filter(|_| matches!(body.shape, Shape::Scalar { .. } | Shape::List(_)));
            place.map(|place| self.problem(key, format!("`{name}` is indented like a phase"), place)).is_none()
        };
        let entries: Vec<_> = entries.iter().filter(is_phase).collect();
        let names: Vec<String> = entries.iter().map(|(key, _)| self.name(key)).collect();
        self.phase_names = names.iter().cloned().collect();
        let mut phases = IndexMap::new();
        for (index, (key, body)) in entries.iter().enumerate() {
            self.phase.clone_from(&names[index]);
            if matches!(self.phase.as_str(), "done" | "failed") {
                self.problem(key, format!("`{}` is how a run ends", self.phase), "give the phase another name");
            }
            let following = names.get(index + 1).cloned().map_or(Target::Done, Target::Phase);
            phases.insert(self.phase.clone(), self.read_phase(body, following));
        }
        phases
    }

    pub(super) fn budget(&mut self, node: &Node) -> Budget {
        let keys = self.keys(node, vocabulary::BUDGET);
        let mut count = |name| keys.get(name).and_then(|node| self.count(node));
        Budget {
            attempts: count("attempts"),
            approaches: count("approaches"),
            steps: count("steps"),
            tokens: count("tokens"),
            seconds: keys.get("minutes").and_then(|node| self.minutes(node)),
            spent: keys.get("spent").map(|node| self.target(node)),
        }
    }
}
