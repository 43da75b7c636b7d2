//! What other crates add to the workflow language: named checks, sources of choices and the names of tools.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault, Link, Tool, did_you_mean};
use hwcode_guard::{FINISH, MCP, covers_tool};
use serde_json::Value;

use crate::definition::{Check, Test};
use crate::project_tests::ProjectTests;
use crate::{RunView, Site, Values};

/// A check that a workflow uses by name: `- NAME`, or `- NAME: ARGUMENTS`.
pub trait NamedCheck: Send + Sync {
    fn name(&self) -> &str;

    /// What must be true, for the model's brief and the results.
    fn describe(&self) -> String {
        Some(self.about().claim).filter(|claim| !claim.is_empty()).unwrap_or(self.name()).to_owned()
    }

    fn about(&self) -> About {
        About::default()
    }

    /// Judges the arguments when the file is read. Texts in them are still templates.
    fn validate(&self, arguments: &Value) -> Result<(), String> {
        let About { required, optional, .. } = self.about();
        let known = [required, optional].concat();
        let unknown = arguments.as_object().and_then(|given| given.keys().find(|key| !known.contains(&key.as_str())));
        match (unknown, required.iter().find(|key| arguments[**key].is_null())) {
            _ if known.is_empty() && !arguments.is_null() => Err("it takes no arguments".into()),
            _ if !arguments.is_null() && !arguments.is_object() => Err(format!("give a map of {}", known.join(", "))),
            (Some(key), _) => Err(format!("it has no argument `{key}`: {}", did_you_mean(key, known))),
            (None, Some(key)) => Err(format!("add `{key}`")),
            (None, None) => Ok(()),
        }
    }

    /// A `Fault` stops the run where it can be resumed, and costs no attempt.
    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>>;
}

/// What the engine must know of a named check before it runs.
#[derive(Debug, Clone, Copy, Default)]
pub struct About {
    /// What is true once it passes. The model and the person read this in place of its name.
    pub claim: &'static str,
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    /// Arguments that it puts to the test rather than obeys. These may hold outputs that no gate has shown yet.
    pub examines: &'static [&'static str],
    /// Keys that it adds to `phases.PHASE`. They count as the engine's word, so they need no gate.
    pub gives: &'static [&'static str],
    /// It shows tests failing, so the test runners' settings freeze with the phase's `freeze`.
    pub shows_failure: bool,
    /// It starts no program and writes only reports, so the project need not be looked at again after it.
    pub is_inert: bool,
    /// It runs programs, but nothing that they write need last. Where the sandbox can throw that away, the same holds.
    pub only_observes: bool,
    /// It judges the project's files as they are, so a pass lapses when they change.
    pub judges_tree: bool,
}

/// Supplies the choices of a form's field: `source: NAME`.
pub trait ChoiceSource: Send + Sync {
    fn name(&self) -> &str;

    fn choices<'a>(&'a self, link: &'a Link, values: &'a Values) -> BoxFuture<'a, Result<Vec<String>, Fault>>;
}

/// A feature that keeps state of its own in a run's log.
pub trait Extension: Send + Sync {
    /// Offered to the model only in workflows where some phase lists them.
    fn tools(&self) -> Vec<Arc<dyn Tool>>;

    /// Before any run does any work, so it must cost nothing where the feature is unused. A `Fault` leaves the run,
    /// and its open question, as they were.
    fn wake<'a>(&'a self, link: &'a Link) -> BoxFuture<'a, Result<(), Fault>>;

    /// Whenever a run stops or ends. It returns what the person must be warned of, and cannot hold a run back.
    fn rest(&self, link: &Link, view: &RunView) -> Vec<String>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verdict {
    pub passed: bool,
    /// What was found. After a failure, this is what the model is told.
    pub detail: String,
}

impl Verdict {
    pub fn pass(detail: impl Into<String>) -> Self {
        Self { passed: true, detail: detail.into() }
    }

    pub fn fail(detail: impl Into<String>) -> Self {
        Self { passed: false, detail: detail.into() }
    }
}

pub struct Registry {
    tools: Vec<String>,
    /// Each thing that a tool can do, as all the names that admit it.
    abilities: Vec<Vec<String>>,
    checks: Vec<Arc<dyn NamedCheck>>,
    sources: Vec<Arc<dyn ChoiceSource>>,
    extensions: Vec<Arc<dyn Extension>>,
    offered: Option<Vec<String>>,
}

impl Registry {
    /// Knows the names and classes of `tools`, and the engine's own checks.
    pub fn new(tools: &[Arc<dyn Tool>]) -> Self {
        let mut registry = Self {
            tools: vec![FINISH.to_owned()],
            abilities: Vec::new(),
            checks: vec![Arc::new(ProjectTests)],
            sources: Vec::new(),
            extensions: Vec::new(),
            offered: None,
        };
        registry.name_tools(tools);
        registry
    }

    fn name_tools(&mut self, tools: &[Arc<dyn Tool>]) {
        for tool in tools {
            let name = tool.spec().name;
            // A class such as `cloud:read` is a part of its tool, and any other is a group of whole tools.
            let (parts, groups): (Vec<&str>, Vec<&str>) = tool.classes().iter().partition(|class| class.contains(':'));
            for part in if parts.is_empty() { vec![name.as_str()] } else { parts } {
                self.abilities.push(groups.iter().copied().chain([name.as_str(), part]).map(String::from).collect());
            }
            self.tools.push(name);
            self.tools.extend(tool.classes().iter().map(|class| (*class).to_owned()));
        }
        self.tools.sort();
        self.tools.dedup();
    }

    /// Whether a phase whose `allow.tools` is `listed` may use any part of the tool or class `wanted`.
    pub fn admits(&self, listed: Option<&[String]>, wanted: &str) -> bool {
        // Which servers and tools there are is known only when the workflow runs.
        if covers_tool(MCP, wanted) {
            return listed
                .is_none_or(|listed| listed.iter().any(|name| covers_tool(name, wanted) || covers_tool(wanted, name)));
        }
        let is_listed = |names: &Vec<String>| match listed {
            Some(listed) => listed.iter().any(|name| names.contains(name)),
            None => !names.iter().any(|name| name == hwcode_guard::CREDENTIALS_CLASS),
        };
        self.abilities.iter().any(|names| names.iter().any(|name| name == wanted) && is_listed(names))
    }

    /// For a rehearsal: the names stay, but no extension's tool is offered.
    pub fn without_extensions(self) -> Self {
        Self { extensions: Vec::new(), ..self }
    }

    pub fn add_extension(&mut self, extension: Arc<dyn Extension>) {
        self.name_tools(&extension.tools());
        self.extensions.push(extension);
    }

    /// Withholds the tools of extensions that are not named here.
    pub fn offer_only(&mut self, names: Option<Vec<String>>) {
        self.offered = names;
    }

    pub fn extension_tools(&self) -> Vec<Arc<dyn Tool>> {
        let is_offered =
            |tool: &Arc<dyn Tool>| self.offered.as_ref().is_none_or(|names| names.contains(&tool.spec().name));
        self.extensions.iter().flat_map(|extension| extension.tools()).filter(is_offered).collect()
    }

    pub(crate) fn extensions(&self) -> &[Arc<dyn Extension>] {
        &self.extensions
    }

    /// It takes the place of any earlier one of its name, as does a source.
    pub fn add_check(&mut self, check: Arc<dyn NamedCheck>) {
        self.checks.push(check);
    }

    pub fn add_source(&mut self, source: Arc<dyn ChoiceSource>) {
        self.sources.push(source);
    }

    pub fn check(&self, name: &str) -> Option<&Arc<dyn NamedCheck>> {
        self.checks.iter().rfind(|check| check.name() == name)
    }

    /// Of a named check. Any other has the defaults.
    pub(crate) fn about(&self, check: &Check) -> About {
        let Test::Named { name, .. } = &check.test else { return About::default() };
        self.check(name).map(|check| check.about()).unwrap_or_default()
    }

    pub(crate) fn source(&self, name: &str) -> Option<&Arc<dyn ChoiceSource>> {
        self.sources.iter().rfind(|source| source.name() == name)
    }

    pub(crate) fn knows_tool(&self, name: &str) -> bool {
        covers_tool(MCP, name) || self.tool_names().any(|known| known == name)
    }

    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().map(String::as_str)
    }

    pub fn check_names(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().map(|check| check.name())
    }

    pub fn source_names(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().map(|source| source.name())
    }
}
