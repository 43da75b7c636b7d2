//! The request as a folder name that no earlier run has used.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use hwcode_core::{Catalog, Entry, excerpt};

use crate::definition::Work;
use crate::{Event, Values, Workflow, template};

const LONGEST: usize = 48;

/// Letters and digits of any script, in lower case, with `-` between words.
fn slugify(request: &str) -> String {
    let lower = excerpt(request.trim_start(), 1_000).to_lowercase();
    let mut slug = String::new();
    for word in lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let room = LONGEST.saturating_sub(slug.chars().count() + 1);
        if slug.is_empty() {
            slug.extend(word.chars().take(room));
        } else if word.chars().count() <= room {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug
}

pub(crate) fn choose(workflow: &Workflow, values: &Values, root: &Path, catalog: &Catalog) -> String {
    let base =
        Some(slugify(&values.request)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| slugify(&workflow.name));
    let places = places(workflow);
    // Where only a prompt or a command builds a path from the slug, the files cannot tell which are taken.
    let used = if places.is_empty() && is_in_work(workflow) { used_slugs(catalog) } else { HashSet::new() };
    let is_free = |slug: &String| {
        let values = Values { slug: slug.clone(), ..values.clone() };
        let mut paths = places.iter().filter_map(|place| template::render(place, &values).ok());
        !used.contains(slug) && !paths.any(|path| path.contains(slug.as_str()) && is_taken(root, &path))
    };
    let numbered = (2..10_000).map(|number| format!("{base}-{number}"));
    std::iter::once(base.clone()).chain(numbered).find(is_free).unwrap_or_else(|| format!("{base}-{}", values.run.id))
}

/// The writable globs that hold the slug, each cut after the folder or file that is named for it.
fn places(workflow: &Workflow) -> Vec<&str> {
    let globs = workflow.phases.values().flat_map(|phase| &phase.allow.write);
    let names_slug = |glob: &&String| template::inspect(glob, &mut 0).is_ok_and(|paths| paths.contains(&"slug".into()));
    let places = globs.filter(names_slug).filter_map(|glob| {
        let slug = glob.rfind("slug")?;
        Some(&glob[..glob[slug..].find('/').map_or(glob.len(), |length| slug + length)])
    });
    places.collect()
}

fn is_taken(root: &Path, path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let Ok(name) = hwcode_sandbox::Globs::new([name]) else { return false };
    let mut entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    entries.any(|entry| name.matches(Path::new(&entry.file_name())))
}

fn is_in_work(workflow: &Workflow) -> bool {
    workflow.phases.values().any(|phase| {
        matches!(&phase.work, Work::Agent { prompt, .. } if prompt.contains("slug"))
            || phase.commands().any(|command| command.contains("HWCODE_SLUG"))
    })
}

/// The slug is on the second line of a run's log.
fn used_slugs(catalog: &Catalog) -> HashSet<String> {
    let slug_of = |log| {
        let line = BufReader::new(File::open(log).ok()?).lines().nth(1)?.ok()?;
        match Entry::parse(line).ok()?.decode().ok()?? {
            Event::Started(started) => Some(started.values.slug),
            _ => None,
        }
    };
    catalog.list().into_iter().filter_map(slug_of).collect()
}

#[cfg(test)]
mod tests {
    use super::slugify;

    #[test]
    fn a_request_in_any_script_becomes_one_folder_name() {
        assert_eq!(slugify("  Add role-based ACCESS control!"), "add-role-based-access-control");
        assert_eq!(slugify("添加基于角色的访问控制，支持 RBAC"), "添加基于角色的访问控制-支持-rbac");
        assert_eq!(slugify("../../etc/passwd; $(id) *"), "etc-passwd-id");
        assert_eq!(slugify("?!"), "");
        assert!(slugify(&"长".repeat(500)).len() < 200);
        assert_eq!(slugify(&"word ".repeat(50)), ["word"; 9].join("-"));
    }
}
