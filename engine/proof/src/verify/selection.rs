//! Which specs to verify.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use git2::Oid;
use hwcode_core::{Fault, did_you_mean};
use hwcode_spec::REQUIREMENTS;

use crate::receipt::RECEIPT;
use crate::{History, Receipt};

const SPECS: &str = ".hwcode/specs";

/// The specs to verify, and why these.
pub struct Selection {
    pub slugs: Vec<String>,
    pub reason: String,
    /// Where the branch left its base.
    pub(super) fork: Option<Oid>,
}

/// The names of the folders that hold a spec.
pub(crate) fn specs_in(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let specs = entries.filter(|entry| [REQUIREMENTS, RECEIPT].iter().any(|name| entry.path().join(name).exists()));
    specs.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

pub(super) fn folder_of(slug: &str) -> String {
    format!("{SPECS}/{slug}")
}

impl Selection {
    /// The named spec; else those that changed against the base; else, on the default branch itself, the newest.
    pub fn choose(root: &Path, slug: Option<&str>, base: Option<&str>) -> Result<Self, Fault> {
        let (history, all) = (History::open(root)?, specs_in(&root.join(SPECS)));
        let base = history.fork_point(base)?;
        let (slugs, reason) = match (slug.map(Path::new).and_then(Path::file_name), &base) {
            (Some(slug), _) => {
                let slug = slug.to_string_lossy().into_owned();
                if !all.contains(&slug) {
                    let hint = if all.is_empty() {
                        "run a workflow that writes one; `hwcode workflow list` shows them".into()
                    } else {
                        did_you_mean(&slug, &all)
                    };
                    return Err(Fault::usage(format!("there is no spec `{slug}` in {SPECS}")).hint(hint));
                }
                (vec![slug], "the spec that was named".into())
            }
            (None, Some((name, fork))) => {
                let changed = history.differences(Some(*fork))?;
                let has_changed = |slug: &String| changed.keys().any(|path| path.starts_with(folder_of(slug)));
                let (changed, others): (Vec<_>, Vec<_>) = all.into_iter().partition(has_changed);
                let ignored = others.iter().find_map(|slug| history.advice_if_ignored(&folder_of(slug)));
                let ignored = ignored.map(|advice| format!("; {advice}")).unwrap_or_default();
                (changed, format!("the specs that changed against {name}{ignored}"))
            }
            (None, None) => {
                // One that cannot be read counts as the newest, so that it is reported.
                let age = |slug: &String| {
                    Receipt::read(root, &folder_of(slug)).map_or(jiff::Timestamp::MAX, |read| read.finished)
                };
                let reason = if all.is_empty() {
                    "specs in .hwcode/specs"
                } else {
                    "the newest spec, as there is no base to compare with"
                };
                (Vec::from_iter(all.into_iter().max_by_key(age)), reason.into())
            }
        };
        Ok(Self { slugs, reason, fork: base.map(|(_, fork)| fork) })
    }
}
