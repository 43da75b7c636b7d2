//! The `checks` of a phase.

use hwcode_core::did_you_mean;
use serde_json::Value;

use super::reader::{Keys, Reader};
use super::vocabulary::CHECK;
use super::yaml::{Node, Shape};
use super::{Check, Test};

const CHECK_SECONDS: u64 = 600;
const GUARDS: Option<&str> = Some("check");

impl Reader<'_> {
    pub(super) fn checks(&mut self, node: &Node) -> Vec<Check> {
        self.list(node).iter().filter_map(|entry| self.check(entry)).collect()
    }

    pub(super) fn named_checks(&mut self, node: &Node) -> Vec<Check> {
        let checks = self.checks(node);
        if checks.iter().any(|check| !matches!(check.test, Test::Named { .. })) {
            self.problem(node, "`after` takes only named checks", "put a command in `checks`, or in a `run` phase");
        }
        checks
    }

    /// The keys that these checks add to `phases.NAME`.
    pub(super) fn given_by<'c>(&mut self, checks: impl Iterator<Item = &'c Check>, phase: &Keys<'_>) -> Vec<String> {
        let given: Vec<&str> = checks.flat_map(|check| self.registry.about(check).gives).copied().collect();
        if let Some(Node { shape: Shape::Map(outputs), .. }) = phase.get("outputs").or(phase.get("ask")) {
            for (key, _) in outputs.iter().filter(|(key, _)| key.scalar().is_some_and(|key| given.contains(&key))) {
                self.problem(key, "a check of this phase gives a value of this name", "rename the output");
            }
        }
        given.into_iter().map(String::from).collect()
    }

    fn check(&mut self, node: &Node) -> Option<Check> {
        let mut test = None;
        let (mut condition, mut cwd, mut seconds, mut on_fail) = (None, None, None, None);
        let before = self.problems.len();
        if node.scalar().is_some() {
            test = self.test(node, None);
        } else {
            for (key, value) in self.entries(node, "a check, such as `must_pass: cargo test`") {
                match key.scalar() {
                    Some("if") => condition = Some(self.expression(value)),
                    Some("cwd") => cwd = Some(self.glob(value, GUARDS)),
                    Some("timeout") => seconds = self.seconds(value),
                    Some("on_fail") => on_fail = Some(self.on_fail(value)),
                    _ => match (self.test(key, Some(value)), &test) {
                        (Some(_), Some(_)) => self.problem(key, "two checks in one entry", "start this one with `- `"),
                        (Some(read), None) => test = Some(read),
                        (None, _) => {}
                    },
                }
            }
        }
        if test.is_none() && self.problems.len() == before {
            self.problem(node, "this entry checks nothing", "add `must_pass`, `must_fail`, `exists` or a named check");
        }
        Some(Check { test: test?, condition, cwd, seconds: seconds.unwrap_or(CHECK_SECONDS), on_fail })
    }

    fn test(&mut self, key: &Node, value: Option<&Node>) -> Option<Test> {
        let name = self.text(key);
        match (name.as_str(), value) {
            ("must_pass", Some(value)) => return Some(Test::MustPass(self.command(value, GUARDS))),
            ("must_fail", Some(value)) => return Some(Test::MustFail(self.command(value, GUARDS))),
            ("exists", Some(node)) => {
                let globs = self.globs(value, GUARDS);
                if globs.is_empty() {
                    self.problem(node, "`exists` names no file", "give a path or a glob");
                }
                return Some(Test::Exists(globs));
            }
            _ => {}
        }
        let Some(check) = self.registry.check(&name) else {
            let help = match value {
                None if name.contains(' ') => format!("to run a command, write `must_pass: {name}`"),
                None if CHECK.iter().any(|key| key.name == name) => format!("write `{name}: …`"),
                _ => did_you_mean(&name, CHECK.iter().map(|key| key.name).chain(self.registry.check_names())),
            };
            self.problem(key, format!("there is no check `{name}`"), help);
            return None;
        };
        let arguments = value.map_or(Value::Null, Node::to_json);
        if let Err(why) = check.validate(&arguments) {
            self.problem(value.unwrap_or(key), format!("`{name}` cannot use this"), why);
        }
        let examined = check.about().examines;
        match value.map(|value| &value.shape) {
            Some(Shape::Map(entries)) => entries.iter().for_each(|(key, value)| {
                let is_examined = key.scalar().is_some_and(|key| examined.contains(&key));
                self.argument_templates(value, GUARDS.filter(|_| !is_examined));
            }),
            _ => value.into_iter().for_each(|value| self.argument_templates(value, GUARDS)),
        }
        Some(Test::Named { name, arguments })
    }

    /// Every text in a named check's arguments is a template.
    fn argument_templates(&mut self, node: &Node, guards: Option<&'static str>) {
        match &node.shape {
            Shape::Null => {}
            Shape::Scalar { text, .. } => self.inspect_template(node, text, guards),
            Shape::List(items) => items.iter().for_each(|item| self.argument_templates(item, guards)),
            Shape::Map(entries) => entries.iter().for_each(|(_, value)| self.argument_templates(value, guards)),
        }
    }
}
