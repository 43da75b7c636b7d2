//! The test file.

use std::path::{Component, Path};

use hwcode_core::{Fault, did_you_mean};
use hwcode_engine::definition::Source;
use hwcode_engine::{Invalid, LoadError, Problem, Registry, Workflow};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Error;

use super::stand_ins::reply;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    #[serde(default)]
    setup: Case,
    tests: IndexMap<String, Case>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub(super) request: Option<String>,
    pub(super) interactive: Option<bool>,
    pub(super) inputs: IndexMap<String, String>,
    pub(super) files: IndexMap<String, String>,
    /// Shell scripts that are found on `PATH` before the real programs.
    pub(super) programs: IndexMap<String, String>,
    /// The steps of each phase.
    pub(super) model: IndexMap<String, Vec<Value>>,
    /// What a named check says, each time that it runs.
    pub(super) checks: IndexMap<String, Vec<Verdict>>,
    pub(super) choices: IndexMap<String, Vec<String>>,
    pub(super) answers: Option<Vec<Answer>>,
    pub(super) expect: Option<Expect>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Approve,
    Revise(String),
    #[serde(rename = "answer")]
    Fill(IndexMap<String, String>),
    Back(String),
    Extend,
    Cancel,
    Complete,
    Resume,
    Say(String),
    /// The person changes files while the run is stopped.
    Edit(IndexMap<String, String>),
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Pass,
    Give(Map<String, Value>),
    Fail(String),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    pub status: Option<String>,
    pub path: Option<Vec<String>>,
    /// The whole text, or nothing for a file that must not exist.
    pub files: IndexMap<String, Option<String>>,
    pub contains: IndexMap<String, String>,
    pub refused: Vec<String>,
    pub told: Vec<String>,
    pub outputs: IndexMap<String, Value>,
}

/// The tests by name, each with the file's `setup` under it.
pub fn read(source: &Source, workflow: &Workflow, registry: &Registry) -> Result<IndexMap<String, Case>, Fault> {
    let invalid = || Fault::usage(format!("{} is not a valid test file", source.name));
    let file = source.check_syntax().and_then(|()| {
        serde_saphyr::from_str(&source.text)
            .map_err(|error| Invalid::new(&source.name, &source.text, vec![problem(&error)]))
    });
    let File { version, setup, tests } = file.map_err(LoadError::from)?;
    if version != 1 {
        return Err(invalid()
            .cause("this hwcode reads tests of version 1")
            .hint("write `version: 1`, or update hwcode"));
    } else if tests.is_empty() {
        return Err(invalid().cause("it has no test").hint("add one under `tests`"));
    }
    let whole = |(name, case): (String, Case)| {
        let case = case.over(setup.clone());
        let checked = case.check(workflow, registry);
        checked.map_err(|(why, hint)| invalid().cause(format!("in `{name}`, {why}")).hint(hint)).map(|()| (name, case))
    };
    tests.into_iter().map(whole).collect()
}

/// serde's error in the words of a workflow's.
fn problem(error: &Error) -> Problem {
    let (message, help) = match error.without_snippet() {
        Error::SerdeUnknownField { field, expected, .. } => {
            (format!("unknown key `{field}`"), did_you_mean(field, expected))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            (format!("unknown word `{variant}`"), did_you_mean(variant, expected))
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            ("a list belongs here".into(), "put it in `[ ]`".into())
        }
        Error::Unexpected { expected: "mapping start", .. } => {
            ("a map belongs here".into(), "write `NAME: VALUE`, with no `- `".into())
        }
        Error::SerdeInvalidType { unexpected, .. } if unexpected == "unit variant" => {
            ("this needs a value".into(), "write it as in `revise: COMMENT` or `back: PHASE`".into())
        }
        other => ("a test file cannot have this".into(), other.to_string()),
    };
    let span = error.location().map(|place| place.span());
    let (start, length) = span.and_then(|span| span.byte_offset().zip(span.byte_len())).unwrap_or_default();
    Problem::new(start as usize..(start + length) as usize, message, help)
}

impl Case {
    fn over(self, setup: Self) -> Self {
        fn both<V>(mut under: IndexMap<String, V>, over: IndexMap<String, V>) -> IndexMap<String, V> {
            under.extend(over);
            under
        }
        Self {
            request: self.request.or(setup.request),
            interactive: self.interactive.or(setup.interactive),
            inputs: both(setup.inputs, self.inputs),
            files: both(setup.files, self.files),
            programs: both(setup.programs, self.programs),
            model: both(setup.model, self.model),
            checks: both(setup.checks, self.checks),
            choices: both(setup.choices, self.choices),
            answers: self.answers.or(setup.answers),
            expect: self.expect.or(setup.expect),
        }
    }

    /// The error is a cause and a hint.
    fn check(&self, workflow: &Workflow, registry: &Registry) -> Result<(), (String, String)> {
        fn known<'a>(
            what: &str,
            mut names: impl Iterator<Item = &'a String>,
            all: &[&str],
        ) -> Result<(), (String, String)> {
            let unknown = names.find(|name| !all.contains(&name.as_str()));
            unknown.map_or(Ok(()), |name| Err((format!("`{name}` is not {what}"), did_you_mean(name, all))))
        }
        let expect = self.expect.clone().unwrap_or_default();
        let agents: Vec<&str> =
            workflow.phases.iter().filter(|(_, it)| it.has_agent()).map(|(name, _)| &**name).collect();
        known("a phase with a prompt", self.model.keys(), &agents)?;
        known("a phase", expect.path.iter().flatten(), &workflow.phases.keys().map(|it| &**it).collect::<Vec<_>>())?;
        known("a named check", self.checks.keys(), &registry.check_names().collect::<Vec<_>>())?;
        known("a source of choices", self.choices.keys(), &registry.source_names().collect::<Vec<_>>())?;
        known("a status", expect.status.iter(), &["done", "waiting", "failed", "cancelled"])?;
        let tools: Vec<&str> = registry.tool_names().chain(["say"]).collect();
        for step in self.model.values().flatten() {
            let hint =
                "write one tool with its arguments, such as `- shell: make` or `- write: { path: a, content: b }`";
            let reply = reply(step).ok_or_else(|| (format!("{step} is not a step"), hint.to_owned()))?;
            known("a tool", reply.calls.iter().map(|call| &call.tool), &tools)?;
        }
        let edits = self
            .answers
            .iter()
            .flatten()
            .filter_map(|it| if let Answer::Edit(files) = it { Some(files) } else { None });
        let written = edits.chain([&self.files, &self.programs, &expect.contains]).flat_map(IndexMap::keys);
        let is_inside = |path: &&String| {
            Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
        };
        let outside = written.chain(expect.files.keys()).find(|path| !is_inside(path));
        outside.map_or(Ok(()), |path| {
            Err((format!("{path} is not a file of the project"), "write it from the root".into()))
        })
    }
}
