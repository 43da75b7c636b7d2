//! The repository keeps to its own map, and its manual to the product.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const FOR_ANY_CRATE: [&str; 3] = ["agent/disk", "templates", "workflows"];

fn text(path: impl AsRef<Path>) -> String {
    let path = Path::new(ROOT).join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let kept = paths.filter(|path| ![".git", "target", "node_modules"].iter().any(|name| path.ends_with(name)));
    let below = kept.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    below.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The rows of ARCHITECTURE.md's table under this heading, each cell as the names that it quotes.
fn table(heading: &str) -> Vec<Vec<Vec<String>>> {
    let page = text("ARCHITECTURE.md");
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let quoted = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect();
    let rows = section.lines().filter(|line| line.starts_with('|')).skip(2);
    rows.map(|row| row.split('|').skip(1).take(3).map(quoted).collect()).collect()
}

#[test]
fn each_crate_depends_only_on_what_the_map_allows() {
    let manifest = |folder: &str| text(format!("{folder}/Cargo.toml")).parse::<toml_edit::DocumentMut>().unwrap();
    let (root, map) = (manifest("."), table("The map"));
    let known = root["workspace"]["dependencies"].as_table().unwrap();
    let folder_of = |name: &str| known.get(name)?.get("path")?.as_str();

    for folder in known.iter().filter_map(|(name, _)| folder_of(name)) {
        let row = map.iter().find(|row| row[0].iter().any(|named| named == folder));
        let allowed = &row.unwrap_or_else(|| panic!("{folder} is not on the map"))[2];
        let own = manifest(folder);
        let targets = own.get("target").and_then(|table| table.as_table()).into_iter().flatten();
        let sections = targets.map(|(_, section)| section).chain([own.as_item()]);
        let dependencies = sections.filter_map(|section| section.get("dependencies")?.as_table()).flatten();
        for used in dependencies.filter_map(|(name, _)| folder_of(name)).filter(|used| !FOR_ANY_CRATE.contains(used)) {
            assert!(allowed.iter().any(|layer| Path::new(used).starts_with(layer)), "{folder} depends on {used}");
        }
    }
}

#[test]
fn each_invariant_names_a_test_that_exists() {
    let sources: String = files(Path::new(ROOT), "rs").iter().map(text).collect();
    let invariants = table("Invariants");

    assert_eq!(invariants.len(), 11);
    for row in invariants {
        assert!(sources.contains(&format!("fn {}()", row[2][0])), "there is no test {}", row[2][0]);
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = files(&Path::new(ROOT).join("docs"), "md");
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    let tops = ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name));
    let mut broken = Vec::new();

    for page in pages.iter().chain(&tops) {
        let prose: String = text(page).split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || text(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            if !target.exists() || !(wanted.is_empty() || has_heading()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }

    assert!(broken.is_empty(), "{}", broken.join("\n"));
    for page in pages {
        text("README.md").has(format!("({})", page.strip_prefix(ROOT).unwrap().display()));
    }
}

#[test]
fn each_commands_help_has_an_example() {
    let helps = crate::command_line::helps(&Project::new());
    let shows_use = |command: &str, help: &str| {
        help.split_once("\nExample").is_some_and(|(_, rest)| rest.contains(&format!("hwcode {command}")))
    };

    assert!(helps.contains_key("cloud runner add"));
    let without: Vec<_> = helps.iter().filter(|(name, help)| !shows_use(name, help)).map(|(name, _)| name).collect();
    assert!(without.is_empty(), "no example for {without:?}");
}
