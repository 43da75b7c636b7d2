//! Reads plain values out of YAML nodes. A wrong one is noted and reading goes on, so that all are reported at once.

use hwcode_core::{did_you_mean, nearest};
use hwcode_sandbox::Globs;
use indexmap::IndexSet;

use super::references::{Mention, Mentioned};
use super::sources::{Files, Source};
use super::vocabulary::{Key, advice};
use super::yaml::{Node, Shape};
use super::{Problem, Target, slips};
use crate::{Registry, template};

/// Reading stops at this many problems, since each suggestion costs a search.
pub(super) const MOST_PROBLEMS: usize = 200;

pub(super) struct Reader<'a> {
    pub registry: &'a Registry,
    pub files: &'a dyn Files,
    /// The workflow's own file, then those that it builds on.
    pub sources: Vec<Source>,
    /// Bytes of `template:` files read so far.
    pub included: usize,
    pub phase_names: IndexSet<String>,
    /// The phase being read.
    pub phase: String,
    /// Variables met so far. They are checked once every phase is known.
    pub mentions: Vec<Mention>,
    pub problems: Vec<Problem>,
    /// What is left for trying out the loops in templates, shared by the whole file.
    pub fuel: u64,
}

/// Whether it can be part of a command, a file name and an environment variable.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.len() <= 64
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// The known keys of one map.
pub(super) struct Keys<'n>(Vec<&'n (Node, Node)>);

impl<'n> Keys<'n> {
    pub fn get(&self, name: &str) -> Option<&'n Node> {
        self.entry(name).map(|(_, value)| value)
    }

    pub fn key(&self, name: &str) -> Option<&'n Node> {
        self.entry(name).map(|(key, _)| key)
    }

    fn entry(&self, name: &str) -> Option<&'n (Node, Node)> {
        self.0.iter().copied().find(|(key, _)| key.scalar() == Some(name))
    }
}

impl<'a> Reader<'a> {
    pub fn new(registry: &'a Registry, files: &'a dyn Files) -> Self {
        let (sources, phase_names, phase, mentions, problems) = Default::default();
        Self { registry, files, sources, included: 0, phase_names, phase, mentions, problems, fuel: template::FUEL }
    }

    pub fn problem(&mut self, node: &Node, message: impl Into<String>, help: impl Into<String>) {
        self.problems.push(Problem::new(node.span.clone(), message, help));
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.problems.len() >= MOST_PROBLEMS
    }

    fn mismatch(&mut self, node: &Node, wanted: &str) {
        self.problem(node, format!("found {} here", node.describe()), format!("expected {wanted}"));
    }

    pub fn entries<'n>(&mut self, node: &'n Node, wanted: &str) -> &'n [(Node, Node)] {
        match &node.shape {
            Shape::Map(entries) => return entries,
            Shape::Null => {}
            _ => self.mismatch(node, wanted),
        }
        &[]
    }

    pub fn keys<'n>(&mut self, node: &'n Node, known: &[Key]) -> Keys<'n> {
        let entries = self.entries(node, &format!("a map with keys such as `{}`", known[0].name));
        let (kept, unknown): (Vec<_>, Vec<_>) =
            entries.iter().partition(|(key, _)| known.iter().any(|known| key.scalar() == Some(known.name)));
        for (key, value) in unknown.into_iter().take(MOST_PROBLEMS) {
            let name = key.scalar().unwrap_or_default();
            self.problem(key, format!("unknown key `{name}`"), advice(name, value, known));
        }
        Keys(kept)
    }

    pub fn text(&mut self, node: &Node) -> String {
        match &node.shape {
            Shape::Scalar { text, .. } => return text.to_string(),
            Shape::Map(entries) if entries.first().is_some_and(|(key, _)| matches!(key.shape, Shape::Map(_))) => {
                self.problem(node, "YAML reads an unquoted `{{` as a map", "put the text in quotes");
            }
            _ => self.mismatch(node, "text"),
        }
        String::new()
    }

    pub fn list<'n>(&mut self, node: &'n Node) -> &'n [Node] {
        match &node.shape {
            Shape::List(items) => return items,
            Shape::Null => {}
            _ => self.mismatch(node, "a list: start each entry with `- `"),
        }
        &[]
    }

    /// A list of texts, where a single one needs no brackets.
    pub fn texts(&mut self, node: &Node, mut read: impl FnMut(&mut Self, &Node) -> String) -> Vec<String> {
        match &node.shape {
            Shape::List(items) => items.iter().map(|item| read(self, item)).collect(),
            Shape::Null => Vec::new(),
            _ => vec![read(self, node)],
        }
    }

    pub fn boolean(&mut self, node: &Node) -> bool {
        let word = node.scalar().unwrap_or_default().to_lowercase();
        if !matches!(word.as_str(), "true" | "yes" | "false" | "no") {
            self.mismatch(node, "`true` or `false`");
        }
        matches!(word.as_str(), "true" | "yes")
    }

    pub fn count(&mut self, node: &Node) -> Option<u64> {
        let count = node.scalar().and_then(|text| text.replace('_', "").parse().ok()).filter(|count| *count > 0);
        if count.is_none() {
            self.problem(node, "this is not a count", "expected a whole number, 1 or more");
        }
        count
    }

    /// As whole seconds, and at least one.
    pub fn minutes(&mut self, node: &Node) -> Option<u64> {
        let minutes = node.scalar().and_then(|text| text.parse::<f64>().ok());
        let minutes = minutes.filter(|minutes| minutes.is_finite() && *minutes > 0.0);
        if minutes.is_none() {
            self.problem(node, "this is not a number of minutes", "expected a number above 0, such as `30` or `0.5`");
        }
        minutes.map(|minutes| ((minutes * 60.0).round() as u64).max(1))
    }

    pub fn seconds(&mut self, node: &Node) -> Option<u64> {
        const LONGEST: u64 = 7 * 24 * 3600;
        let text = node.scalar().unwrap_or_default();
        let mut units = [('s', 1), ('m', 60), ('h', 3600)].into_iter();
        let (digits, unit) = units.find_map(|(mark, unit)| Some((text.strip_suffix(mark)?, unit))).unwrap_or((text, 1));
        let seconds = digits.trim().parse::<u64>().ok().map(|count| count.saturating_mul(unit));
        let seconds = seconds.filter(|seconds| (1..=LONGEST).contains(seconds));
        if seconds.is_none() {
            self.problem(node, "this is not a time limit", "expected `90`, `90s`, `5m` or `1h`, up to a week");
        }
        seconds
    }

    pub fn word<T: Clone>(&mut self, node: &Node, what: &str, words: &[(&str, T)]) -> Option<T> {
        let text = node.scalar().unwrap_or(node.describe());
        let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(text));
        if found.is_none() {
            self.problem(node, format!("unknown {what} `{text}`"), did_you_mean(text, words.iter().map(|word| word.0)));
        }
        found.map(|(_, value)| value.clone())
    }

    pub fn name(&mut self, node: &Node) -> String {
        let name = self.text(node);
        if !is_name(&name) && node.scalar().is_some() {
            self.problem(node, format!("`{name}` cannot be a name"), "use up to 64 letters, digits, `_` and `-`");
        }
        name
    }

    pub fn target(&mut self, node: &Node) -> Target {
        let name = self.text(node);
        match name.as_str() {
            "done" => return Target::Done,
            "failed" => return Target::Failed,
            _ if self.phase_names.contains(&name) || node.scalar().is_none() || self.has_given_up() => {}
            _ => {
                let known = ["done", "failed"].into_iter().chain(self.phase_names.iter().map(String::as_str));
                let known: Vec<&str> = known.collect();
                let (help, meant) = (did_you_mean(&name, &known), nearest(&name, &known).map(String::from));
                self.problem(node, format!("phase `{name}` does not exist"), help);
                // Going on with what was meant keeps one slip from causing more reports.
                return Target::Phase(meant.unwrap_or(name));
            }
        }
        Target::Phase(name)
    }

    /// Notes a variable. `guards` says what it decides, when a gate must first show a value from the model.
    pub fn mention(&mut self, node: &Node, what: Mentioned, guards: Option<&'static str>) {
        self.mentions.push(Mention { span: node.span.clone(), phase: self.phase.clone(), what, guards });
    }

    pub fn template(&mut self, node: &Node, guards: Option<&'static str>) -> String {
        let text = self.text(node);
        self.inspect_template(node, &text, guards);
        text
    }

    pub(crate) fn inspect_template(&mut self, node: &Node, text: &str, guards: Option<&'static str>) {
        if self.has_given_up() {
            return;
        }
        match template::inspect(text, &mut self.fuel) {
            Ok(variables) => variables.into_iter().for_each(|path| self.mention(node, Mentioned::Path(path), guards)),
            Err(why) => self.problem(node, "this template cannot be used", why),
        }
    }

    /// A condition or a list, written bare or in one pair of braces.
    pub fn expression(&mut self, node: &Node) -> String {
        let text = self.text(node);
        let expression = template::sole_expression(&text).unwrap_or(&text).to_owned();
        match template::inspect_expression(&expression) {
            Ok(variables) => variables.into_iter().for_each(|path| self.mention(node, Mentioned::Path(path), None)),
            Err(why) if node.scalar().is_some() => {
                self.problem(
                    node,
                    "this expression cannot be used",
                    slips::in_expression(&text).map_or(why, String::from),
                );
            }
            Err(_) => {}
        }
        for (path, literal) in template::comparisons(&expression) {
            self.mention(node, Mentioned::Compared(path, literal), None);
        }
        expression
    }

    pub fn glob(&mut self, node: &Node, guards: Option<&'static str>) -> String {
        let pattern = self.template(node, guards);
        if let Some(outline) = template::outline(&pattern) {
            self.inspect_glob(node, &outline);
        }
        pattern
    }

    /// `outline` is the node's text, with a word in place of each value.
    pub(crate) fn inspect_glob(&mut self, node: &Node, outline: &str) {
        let Some(pattern) = node.scalar() else { return };
        if let Err(error) = Globs::new([outline]) {
            let help = format!("it {}: {}", error.problem, error.hint().unwrap_or_default());
            self.problem(node, format!("`{pattern}` is not a glob inside the project"), help);
        } else if let Some(help) = slips::in_glob(outline) {
            self.problem(node, format!("`{pattern}` would be read as the name of one file"), help);
        }
    }

    pub fn globs(&mut self, node: Option<&Node>, guards: Option<&'static str>) -> Vec<String> {
        node.map(|node| self.texts(node, |reader, item| reader.glob(item, guards))).unwrap_or_default()
    }

    pub fn command(&mut self, node: &Node, guards: Option<&'static str>) -> String {
        let command = self.text(node);
        if let Some(help) = super::references::template_in_command(&command) {
            self.problem(node, "commands are not templates", help);
        } else if command.trim().is_empty() && node.scalar().is_some() {
            self.problem(node, "this command is empty", "give a shell command");
        }
        for name in super::command_variables(&command) {
            self.mention(node, Mentioned::Variable(name.to_owned()), guards);
        }
        command
    }
}
