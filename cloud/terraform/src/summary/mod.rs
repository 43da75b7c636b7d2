//! A plan as a person judges it, from `show -json`. What destroys comes first, and is never cut short.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use hwcode_core::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hidden::Hidden;

const LINES_PER_RESOURCE: usize = 40;
/// Past this, only removed attributes and the reasons for replacements are still listed.
const MOST_DETAIL: usize = 1_500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Such as `2 to create, 1 to delete`. Empty if nothing would change.
    pub counts: String,
    pub text: String,
    /// It deletes, replaces or forgets something, or does what this version does not know.
    pub deletes: bool,
    /// The addresses that it creates or replaces.
    pub makes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Delete,
    Replace,
    Forget,
    Other,
    Update,
    Create,
    Import,
    Move,
}

impl Kind {
    pub fn of(resource: &Value) -> Option<Self> {
        let change = &resource["change"];
        let actions: Vec<_> = list(&change["actions"]).filter_map(Value::as_str).collect();
        Some(match actions[..] {
            ["create"] => Self::Create,
            ["update"] => Self::Update,
            ["delete"] if resource["mode"] == "data" => return None,
            ["delete"] => Self::Delete,
            ["delete", "create"] | ["create", "delete"] => Self::Replace,
            ["forget"] => Self::Forget,
            ["no-op"] if !change["importing"].is_null() => Self::Import,
            ["no-op"] if !resource["previous_address"].is_null() => Self::Move,
            ["no-op" | "read"] => return None,
            _ => Self::Other,
        })
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Delete => ("-", "delete"),
            Self::Replace => ("-/+", "replace"),
            Self::Forget => ("-", "forget"),
            Self::Other => ("!", "act on"),
            Self::Update => ("~", "update"),
            Self::Create => ("+", "create"),
            Self::Import => ("<", "import"),
            Self::Move => (">", "move"),
        }
    }
}

impl Summary {
    pub fn of(plan: &Value) -> Self {
        let hidden = Hidden::in_plan(plan);
        let all = list(&plan["resource_changes"]).chain(list(&plan["action_invocations"]));
        let mut changes: Vec<_> = all.filter_map(|resource| Some((Kind::of(resource)?, resource))).collect();
        changes.sort_by_key(|(kind, _)| *kind);
        let (mut summary, mut lines) = (Self::default(), Vec::new());
        for (kind, resource) in &changes {
            let ((mark, verb), address) = (kind.words(), resource["address"].as_str().unwrap_or_default());
            let id =
                resource["change"]["before"].get("id").filter(|_| resource["change"]["before_sensitive"]["id"] != true);
            let id = id.map_or(String::new(), |id| format!(" (id {})", hidden.show(id)));
            lines.push(format!("{mark} {verb} {}{id}", address.replace(char::is_control, " ")));
            if matches!(kind, Kind::Create | Kind::Update | Kind::Replace) {
                let room = if lines.len() < MOST_DETAIL { LINES_PER_RESOURCE } else { 0 };
                lines.extend(details(&resource["change"], &hidden, room));
            }
            if matches!(kind, Kind::Create | Kind::Replace) {
                summary.makes.push(address.to_owned());
            }
            summary.deletes |= *kind <= Kind::Other;
        }
        let count = |same: &[(Kind, &Value)]| format!("{} to {}", same.len(), same[0].0.words().1);
        let mut counts: Vec<_> = changes.chunk_by(|one, other| one.0 == other.0).map(count).collect();
        let outputs = plan["output_changes"].as_object().into_iter().flatten();
        let outputs: Vec<_> = outputs.filter(|(_, it)| it["actions"][0] != "no-op").map(|(name, _)| &**name).collect();
        if !outputs.is_empty() {
            lines.push(format!("Outputs that change: {}", outputs.join(", ")));
            counts.extend(counts.is_empty().then(|| "only outputs change".to_owned()));
        }
        Self { counts: counts.join(", "), text: lines.join("\n"), ..summary }
    }
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// One attribute before and after, with the marks that Terraform keeps in trees of the same shape.
#[derive(Clone, Copy)]
struct Attribute<'v> {
    before: &'v Value,
    after: &'v Value,
    unknown: &'v Value,
    sensitive: [&'v Value; 2],
}

fn details(change: &Value, hidden: &Hidden, room: usize) -> Vec<String> {
    let top = Attribute {
        before: &change["before"],
        after: &change["after"],
        unknown: &change["after_unknown"],
        sensitive: [&change["before_sensitive"], &change["after_sensitive"]],
    };
    let mut found = Vec::new();
    top.compare("", hidden, &mut found);
    let forcing: BTreeSet<_> = list(&change["replace_paths"]).filter_map(|path| path[0].as_str()).collect();
    let (mut lines, mut skipped) = (Vec::new(), 0);
    if !forcing.is_empty() {
        lines.push(format!("    because of {}", Vec::from_iter(forcing).join(", ")));
    }
    for line in found {
        if line.starts_with('-') || lines.len() < room { lines.push(format!("    {line}")) } else { skipped += 1 }
    }
    lines.extend((skipped > 0).then(|| format!("    and {skipped} more, none of them a removal")));
    lines
}

impl Attribute<'_> {
    fn inside(self, key: impl serde_json::value::Index + Copy) -> Self {
        let sensitive = self.sensitive.map(|marks| &marks[key]);
        Self { before: &self.before[key], after: &self.after[key], unknown: &self.unknown[key], sensitive }
    }

    fn compare(self, path: &str, hidden: &Hidden, lines: &mut Vec<String>) {
        let (Self { before, after, .. }, is_unknown) = (self, *self.unknown == true);
        let is_sensitive = self.sensitive.iter().any(|marks| **marks == true);
        let is_plain = |value: &Value| !value.is_object() && !value.is_array();
        let both = |is: fn(&Value) -> bool| [before, after].iter().all(|value| is(value) || value.is_null());
        let show = |value| if is_sensitive { crate::hidden::SENSITIVE.into() } else { hidden.show(value) };
        if is_unknown {
            lines.extend((!is_empty(before)).then(|| match is_plain(before) {
                true => format!("~ {path}: {} -> (known after apply)", show(before)),
                false => format!("~ {path}: (known after apply)"),
            }));
        } else if before == after || (is_empty(before) && is_empty(after)) {
        } else if !is_sensitive && both(Value::is_object) {
            let keys: BTreeSet<_> =
                [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
            for key in keys {
                let is_name = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
                let name = if is_name { excerpt(key, 100) } else { hidden.show(&key.as_str().into()) };
                self.inside(key.as_str()).compare(format!("{path}.{name}").trim_start_matches('.'), hidden, lines);
            }
        } else if !is_sensitive && both(Value::is_array) {
            self.compare_lists(path, hidden, lines);
        } else if is_empty(after) {
            lines.push(format!("- {path} is removed (was {})", show(before)));
        } else if is_empty(before) {
            lines.push(format!("+ {path} = {}", show(after)));
        } else {
            lines.push(format!("~ {path}: {} -> {}", show(before), show(after)));
        }
    }

    /// Items that are on both sides are set aside first, so that one removal does not read as many changes.
    fn compare_lists(self, path: &str, hidden: &Hidden, lines: &mut Vec<String>) {
        let only_in = |one: &Value, other: &Value| {
            let others: BTreeSet<_> = list(other).map(Value::to_string).collect();
            let items = list(one).enumerate().filter(|(_, item)| !others.contains(&item.to_string()));
            items.map(|(at, _)| at).collect::<BTreeSet<_>>()
        };
        let (gone, new) = (only_in(self.before, self.after), only_in(self.after, self.before));
        if gone.is_empty() && new.is_empty() {
            lines.push(format!("~ {path}: the same items, in another order or number"));
        }
        for at in gone.union(&new) {
            let mut item = self.inside(*at);
            if !gone.contains(at) {
                item.before = &Value::Null;
            }
            if !new.contains(at) {
                (item.after, item.unknown) = (&Value::Null, &Value::Null);
            }
            item.compare(&format!("{path}[{at}]"), hidden, lines);
        }
    }
}

/// Providers write an unset attribute in any of these ways.
fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|it| it.is_empty())
}
