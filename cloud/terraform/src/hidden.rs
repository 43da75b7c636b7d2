//! The values that Terraform marks as sensitive. A provider may copy one to an attribute that has no mark, so they are
//! hidden wherever they stand.

use std::collections::BTreeSet;

use hwcode_core::excerpt;
use serde_json::Value;

use crate::state::resources_in;
use crate::summary::list;

pub(crate) const SENSITIVE: &str = "(sensitive)";
/// A shorter text is hidden only where it is the whole value.
const SHORTEST_PART: usize = 4;
/// Enough for a policy document, which is where a change matters most.
const LONGEST_SHOWN: usize = 2_000;

#[derive(Default)]
pub(crate) struct Hidden(BTreeSet<String>);

impl Hidden {
    pub fn in_plan(plan: &Value) -> Self {
        let mut hidden = Self::in_state(&plan["prior_state"]);
        for change in list(&plan["resource_changes"]).map(|resource| &resource["change"]) {
            hidden.add(&change["before"], &change["before_sensitive"]);
            hidden.add(&change["after"], &change["after_sensitive"]);
        }
        for (name, variable) in plan["configuration"]["root_module"]["variables"].as_object().into_iter().flatten() {
            hidden.add(&plan["variables"][name]["value"], &variable["sensitive"]);
        }
        hidden
    }

    pub fn in_state(state: &Value) -> Self {
        let mut hidden = Self::default();
        resources_in(state).iter().for_each(|resource| hidden.add(&resource["values"], &resource["sensitive_values"]));
        hidden
    }

    fn add(&mut self, value: &Value, marks: &Value) {
        let is_marked = *marks == true;
        match value {
            Value::String(text) if is_marked && !text.is_empty() => drop(self.0.insert(text.clone())),
            Value::Array(items) => {
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, item)| self.add(item, if is_marked { marks } else { &marks[at] }));
            }
            Value::Object(map) => {
                map.iter().for_each(|(key, it)| self.add(it, if is_marked { marks } else { &marks[key] }))
            }
            _ => {}
        }
    }

    /// For a state that lies where the model's commands may come across it.
    pub fn teach(&self, redactor: &hwcode_guard::Redactor) {
        redactor.learn(self.0.iter().map(|text| ("state-secret".to_owned(), text.as_str().into())));
    }

    pub fn covers(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                self.0.iter().any(|it| it == text || (it.len() >= SHORTEST_PART && text.contains(it)))
            }
            Value::Array(items) => items.iter().any(|item| self.covers(item)),
            Value::Object(map) => map.values().any(|item| self.covers(item)),
            _ => false,
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        let parts = self.0.iter().filter(|it| it.len() >= SHORTEST_PART);
        parts.fold(text.to_owned(), |text, part| text.replace(part, SENSITIVE))
    }

    /// As JSON, so that a value stays on its line.
    pub fn show(&self, value: &Value) -> String {
        if self.covers(value) { SENSITIVE.into() } else { excerpt(&value.to_string(), LONGEST_SHOWN) }
    }
}
