//! An organisation's policy, in /etc/hwcode/ and the user's own folder. One that cannot be read stops everything.

use std::path::Path;

use hwcode_core::{Fault, typed};
use hwcode_engine::definition::{Policy, Property, SettingCeiling, read_source};
use hwcode_engine::{Invalid, LoadError, Problem, Registry, Workflow};
use serde_json::Value;

use super::Places;
use super::fields::{Field, InProject};
use super::value::Kind;

/// The most that one setting may allow.
pub struct Ceiling {
    pub field: &'static Field,
    /// One value, unless the policy lists several to choose from.
    pub values: Vec<Value>,
    pub file: String,
}

fn policies(places: &Places) -> Result<Vec<Policy>, LoadError> {
    let files =
        [Path::new("/etc/hwcode"), &places.state].map(|folder| ["policy.yaml", "policy.yml"].map(|it| folder.join(it)));
    let mut policies = Vec::new();
    for path in files.iter().flatten() {
        if typed::is_there(path)? {
            let source = read_source(path, &places.cwd)?;
            policies.push(Policy::parse(&source.name, &source.text)?);
        }
    }
    Ok(policies)
}

/// Refuses a workflow that lacks one of the policy's properties, or passes a ceiling. Returns the properties.
pub fn admit(places: &Places, workflow: &Workflow, registry: &Registry) -> Result<Vec<Property>, LoadError> {
    let mut proved = Vec::new();
    let open = workflow.phases.iter().find(|(_, phase)| phase.allow.network == Some(hwcode_guard::Ceiling::Any));
    for policy in policies(places)? {
        proved.extend(policy.admit(workflow, registry)?);
        // A workflow's own commands get the network that their phase names, without asking.
        let closes = |it: &Ceiling| it.field.key == "sandbox.network" && !it.admits(&"any".into());
        let closing = ceilings_of(&policy)?.iter().position(closes).map(|index| policy.ceilings().swap_remove(index));
        if let Some(((phase, _), ceiling)) = open.zip(closing) {
            let message = format!("`{}` breaks the policy: phase `{phase}` has `network: any`", workflow.name);
            return Err(policy
                .invalid(vec![Problem::new(ceiling.span, message, "no command may reach further")])
                .into());
        }
    }
    Ok(proved)
}

pub(super) fn ceilings(places: &Places) -> Result<Vec<Ceiling>, LoadError> {
    let all: Result<Vec<_>, _> = policies(places)?.iter().map(ceilings_of).collect();
    Ok(all?.into_iter().flatten().collect())
}

fn ceilings_of(policy: &Policy) -> Result<Vec<Ceiling>, Invalid> {
    let read = |ceiling: &SettingCeiling| {
        Ceiling::read(ceiling, policy.file())
            .map_err(|fault| policy.invalid(vec![Problem::new(ceiling.span.clone(), fault.what.clone(), fault.why())]))
    };
    policy.ceilings().iter().map(read).collect()
}

impl Ceiling {
    fn read(SettingCeiling { key, value, .. }: &SettingCeiling, file: &str) -> Result<Self, Fault> {
        let takes_a_list =
            Field::named(key).is_some_and(|field| matches!(field.kind, Kind::List | Kind::Rules | Kind::Paths));
        let given = value
            .as_array()
            .filter(|all| !takes_a_list && !all.is_empty())
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let typed =
            |value: &Value| super::file::typed(key, &value.as_str().map_or_else(|| value.to_string(), String::from));
        let values = given.iter().map(|value| Ok(typed(value)?.1)).collect::<Result<_, Fault>>()?;
        Ok(Self { field: typed(&given[0])?.0, values, file: file.to_owned() })
    }

    /// Rules that ask or deny only tighten, so the policy's are added to everyone's.
    pub(super) fn is_added(&self) -> bool {
        matches!(self.field.kind, Kind::Rules | Kind::Paths) && self.field.in_project == InProject::Harmless
    }

    /// A setting that can be stricter may be. Any other must be as the policy says.
    pub fn admits(&self, value: &Value) -> bool {
        let has_order = self.field.in_project == InProject::Stricter || self.field.key.starts_with("allowance.");
        self.values.iter().any(|most| most == value || has_order && self.field.kind.is_as_strict(value, most))
    }
}
