//! Checks the variables that templates and commands read, and that a gate stands between the model's word and any
//! scope or check taken from it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hwcode_core::did_you_mean;
use indexmap::IndexMap;

use super::reader::Reader;
use super::{Each, Problem, Target, Workflow};
use crate::template;

const ROOTS: [&str; 7] = ["request", "slug", "inputs", "phases", "item", "run", "interactive"];

pub(super) struct Mention {
    pub span: Range<usize>,
    pub phase: String,
    pub what: Mentioned,
    pub guards: Option<&'static str>,
}

pub(super) enum Mentioned {
    /// In a template: `phases.plan.files`.
    Path(String),
    /// In a command: `HWCODE_PLAN_FILES`.
    Variable(String),
    /// In a condition: `inputs.size > 5`.
    Compared(String, serde_json::Value),
}

/// The environment variable that carries a template path to a command.
pub(crate) fn variable_name(path: &str) -> String {
    let path =
        path.strip_prefix("inputs.").map_or_else(|| path.replacen("phases.", "", 1), |key| format!("input.{key}"));
    format!("HWCODE_{}", path.to_uppercase().replace(['.', '-'], "_"))
}

/// The variables of ours that a command expands.
pub(crate) fn command_variables(command: &str) -> impl Iterator<Item = &str> {
    command.split('$').skip(1).filter_map(|rest| {
        let rest = rest.strip_prefix('{').unwrap_or(rest);
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        (name.starts_with("HWCODE_") && name != "HWCODE_HOME").then_some(name)
    })
}

/// Whether the command says what to use if the variable is not set.
pub(crate) fn has_default(command: &str, name: &str) -> bool {
    [":-", "-"].iter().any(|mark| command.contains(&format!("${{{name}{mark}")))
}

/// What to write instead, if a command holds `{{`. Go's `{{.Name}}` and `{{json .}}` belong to the program it calls.
pub(super) fn template_in_command(command: &str) -> Option<String> {
    command.split("{{").skip(1).find_map(|rest| {
        let inside = rest.split("}}").next().unwrap_or(rest).trim_matches([' ', '-']);
        let path = inside.split([' ', '|']).next().unwrap_or(inside);
        if ROOTS.iter().any(|root| path.split(['.', '[']).next() == Some(root)) {
            return Some(format!("use \"${}\"", variable_name(path)));
        }
        let is_foreign = inside.starts_with('.') || inside.contains(" .") || inside == "end";
        (!is_foreign).then(|| "values reach them as variables, such as \"$HWCODE_REQUEST\"".to_owned())
    })
}

/// A message and its help.
type Wrong = (String, String);

impl Reader<'_> {
    pub(super) fn check_mentions(&mut self, workflow: &Workflow) {
        let variables = self.variables(workflow);
        let mut ungated = HashMap::new();
        for mention in std::mem::take(&mut self.mentions) {
            if self.has_given_up() {
                return;
            }
            let path = match &mention.what {
                Mentioned::Path(path) => Ok(path.as_str()),
                // Jinja would answer without complaint: any text is greater than any number.
                Mentioned::Compared(path, literal) => match workflow.field(path) {
                    Some(field) if !field.can_be(literal) => Err((
                        format!("`{path}` cannot be compared with {literal}"),
                        format!("it is {}: change this, or the field", field.expects()),
                    )),
                    _ => continue,
                },
                Mentioned::Variable(name) if name == "HWCODE_OUTPUT" => continue,
                Mentioned::Variable(name) => variables.get(name).map(String::as_str).ok_or_else(|| {
                    (format!("no value reaches commands as `{name}`"), did_you_mean(name, variables.keys()))
                }),
            };
            let checked = path.and_then(|path| {
                check_path(workflow, &mention.phase, path)?;
                check_gate(workflow, &mention, path, &mut ungated)
            });
            if let Err((message, help)) = checked {
                self.problems.push(Problem::new(mention.span, message, help));
            }
        }
    }

    /// Each environment variable with the path that it carries. Two values may not share one.
    fn variables(&mut self, workflow: &Workflow) -> IndexMap<String, String> {
        let fixed = ["request", "slug", "item", "run.id"].map(String::from);
        let inputs = workflow.inputs.keys().map(|key| format!("inputs.{key}"));
        let outputs = workflow
            .phases
            .iter()
            .flat_map(|(name, phase)| phase.keys().map(move |key| format!("phases.{name}.{key}")));
        let mut variables = IndexMap::new();
        for path in fixed.into_iter().chain(inputs).chain(outputs) {
            let name = variable_name(&path);
            if let Some(other) = variables.insert(name.clone(), path.clone()).filter(|other| *other != path) {
                let message = format!("`{other}` and `{path}` would both reach commands as `{name}`");
                self.problems.push(Problem::new(0..0, message, "rename one of them"));
            }
        }
        variables
    }
}

fn check_path(workflow: &Workflow, user: &str, path: &str) -> Result<(), Wrong> {
    let unknown = |help| Err((format!("unknown variable `{path}`"), help));
    match path.split('.').collect::<Vec<_>>()[..] {
        ["item", ..] if workflow.phases.get(user).is_some_and(|phase| phase.each.is_none()) => {
            unknown("only a phase with `each` has an item".into())
        }
        ["inputs", key, ..] if workflow.inputs.is_empty() => {
            unknown(format!("declare it: `inputs: {{ {key}: text }}`"))
        }
        ["inputs", key, ..] if !workflow.inputs.contains_key(key) => unknown(did_you_mean(key, workflow.inputs.keys())),
        ["phases", name, ref keys @ ..] => match (workflow.phases.get(name), keys.first()) {
            (None, _) => match workflow.phases.keys().find(|known| known.split('-').next() == Some(name)) {
                Some(known) => unknown(format!("a name with `-` is written phases[\"{known}\"]")),
                None => unknown(did_you_mean(name, workflow.phases.keys())),
            },
            (Some(phase), Some(&"outputs")) if keys.len() > 1 && !phase.outputs.contains_key("outputs") => {
                unknown(format!("write `phases.{name}.{}`", keys[1]))
            }
            (Some(phase), Some(key)) if !phase.keys().any(|known| known == *key) => {
                unknown(format!("it is no output of `{name}`: {}", did_you_mean(key, phase.keys())))
            }
            _ => Ok(()),
        },
        ["run", key, ..] if key != "id" => unknown("did you mean `run.id`?".into()),
        [root @ ("request" | "slug" | "interactive"), _, ..] => unknown(format!("`{root}` has no parts")),
        [root, ..] if !ROOTS.contains(&root) => unknown(did_you_mean(root, ROOTS)),
        _ => Ok(()),
    }
}

fn check_gate<'w>(
    workflow: &'w Workflow,
    mention: &Mention,
    path: &str,
    ungated: &mut HashMap<&'w str, HashSet<&'w str>>,
) -> Result<(), Wrong> {
    let Some(guarded) = mention.guards else { return Ok(()) };
    let paths = match workflow.phases.get(&mention.phase).and_then(|phase| phase.each.as_ref()) {
        Some(Each::Expression(list)) if path.split('.').next() == Some("item") => {
            template::inspect_expression(list).unwrap_or_default()
        }
        _ => vec![path.to_owned()],
    };
    for path in &paths {
        let Some(name) = path.strip_prefix("phases.").and_then(|rest| rest.split('.').next()) else { continue };
        let key = path.split('.').nth(2).unwrap_or_default();
        let by_model = |phase: &super::Phase| phase.has_agent() && !phase.is_found(key);
        let Some((name, _)) = workflow.phases.get_key_value(name).filter(|(_, phase)| by_model(phase)) else {
            continue;
        };
        let message = format!("this {guarded} comes from the model's `{path}`, and no gate shows it first");
        // A phase's own gate comes after its scope and its checks.
        if *name == mention.phase {
            return Err((message, format!("give `{name}` a `gate`, and use the value in a later phase")));
        }
        if ungated.entry(name).or_insert_with(|| reached_without_gate(workflow, name)).contains(&*mention.phase) {
            return Err((message, format!("add a `gate` to `{name}`, or to a phase between the two")));
        }
    }
    Ok(())
}

/// The phases that `next` can lead to from `start` before any gate is passed. The machine withholds unshown values on
/// the other ways in: a failure and a spent budget.
fn reached_without_gate<'w>(workflow: &'w Workflow, start: &'w str) -> HashSet<&'w str> {
    let mut reached = HashSet::new();
    let mut pending = vec![start];
    while let Some(name) = pending.pop() {
        let routes = workflow.phases.get(name).filter(|phase| phase.gate.is_none()).map(|phase| &phase.next);
        for route in routes.into_iter().flatten() {
            if let Target::Phase(next) = &route.to
                && reached.insert(next.as_str())
            {
                pending.push(next);
            }
        }
    }
    reached
}
