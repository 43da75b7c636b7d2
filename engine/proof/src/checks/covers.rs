//! Which tests the model gives for each requirement, and which files hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hwcode_core::some_of;
use hwcode_engine::Site;
use hwcode_runners::own_name;
use hwcode_spec::{Requirement, requirements_named_in};
use serde_json::Value;

use super::Short;
use crate::holds_name;
use crate::state::text_in;

const FORM: &str = "one line a test, such as \"R1: test_rejects_an_empty_name\"";

/// The names of each requirement's tests, by its id.
pub(super) type Covers = BTreeMap<String, Vec<String>>;

pub(super) fn read(lines: &[Value], requirements: &[Requirement]) -> Result<Covers, String> {
    let mut covers = Covers::new();
    for line in lines {
        let (ids, name) = line.as_str().and_then(|line| line.split_once([':', '：'])).unwrap_or_default();
        let (ids, name) = (requirements_named_in(ids), unquoted(name));
        if ids.is_empty() || name.is_empty() {
            return Err(format!("{line} in `covers` does not name a requirement and a test. Give {FORM}."));
        }
        for id in ids {
            if !requirements.iter().any(|requirement| requirement.id == id) {
                return Err(format!("{line} in `covers` names {id}, which is not a requirement."));
            }
            covers.entry(id.to_string()).or_default().push(name.to_owned());
        }
    }
    let lacking = requirements.iter().filter(|requirement| !covers.contains_key(&requirement.id.to_string()));
    let lacking: Vec<String> = lacking.map(|Requirement { id, title, .. }| format!("{id} ({title})")).collect();
    match lacking.is_empty() {
        true => Ok(covers),
        false => {
            Err(format!("There is no test for {}. Write one, and list it in `covers`: {FORM}.", some_of(&lacking)))
        }
    }
}

pub(super) fn unquoted(name: &str) -> &str {
    let name = name.trim();
    let inside = |quote| name.strip_prefix(quote)?.strip_suffix(quote);
    inside('`').or_else(|| inside('"')).unwrap_or(name)
}

/// The tests of the requirements that keep behaviour, or of those that do not.
pub(super) fn tests_of(covers: &Covers, requirements: &[Requirement], keeps: bool) -> Vec<String> {
    let chosen = requirements.iter().filter(|requirement| requirement.keeps == keeps);
    let names = chosen.filter_map(|requirement| covers.get(&requirement.id.to_string())).flatten();
    names.cloned().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Those of `files` that spell one of these tests. The names that were found are taken out of `names`.
pub(super) fn files_holding<'a>(
    site: &Site,
    files: impl Iterator<Item = &'a String>,
    names: &mut Vec<String>,
) -> Result<Vec<String>, Short> {
    let wanted = names.clone();
    let mut holding = Vec::new();
    for path in files.filter(|_| !wanted.is_empty()) {
        let text = text_in(&site.store, &site.tree, Path::new(path))?.replace("\\'", "'").replace("\\\"", "\"");
        let spells = |name: &String| holds_name(&text, name) || holds_name(&text, own_name(name));
        if wanted.iter().any(spells) {
            holding.push(path.clone());
            names.retain(|name| !spells(name));
        }
    }
    Ok(holding)
}
