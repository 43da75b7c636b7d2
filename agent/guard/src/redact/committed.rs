//! What the last commit holds. Everyone with the repository has that, and the model must see it as it is.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use aho_corasick::AhoCorasick;
use git2::{ObjectType, Repository};

/// Those nearest the top.
const MOST_FILES: usize = 1_000;
const MOST_BYTES: usize = 4 * 1024 * 1024;
const LARGEST_FILE: usize = 64 * 1024;

/// Those of `texts` that it spells, found in one pass.
pub(super) fn committed_among(project: &Path, texts: HashSet<String>) -> HashSet<String> {
    let (Some(committed), Ok(search)) = (committed_text(project), AhoCorasick::new(&texts)) else {
        return HashSet::new();
    };
    let spelled: HashSet<_> = search.find_overlapping_iter(&committed).map(|found| &committed[found.range()]).collect();
    spelled.into_iter().map(String::from).collect()
}

/// The text of its files, one after the other. `None` where there is no commit.
fn committed_text(project: &Path) -> Option<String> {
    let repository = Repository::open(project).ok()?;
    let objects = repository.odb().ok()?;
    let mut folders = VecDeque::from([repository.head().ok()?.peel_to_tree().ok()?.id()]);
    let (mut text, mut files) = (String::new(), 0);
    while let Some(folder) = folders.pop_front() {
        for entry in repository.find_tree(folder).ok()?.iter() {
            if files >= MOST_FILES || text.len() >= MOST_BYTES {
                return Some(text);
            }
            if entry.kind() == Some(ObjectType::Tree) {
                folders.push_back(entry.id());
            } else if objects.read_header(entry.id()).is_ok_and(|(size, _)| size <= LARGEST_FILE) {
                files += 1;
                text += str::from_utf8(objects.read(entry.id()).ok()?.data()).unwrap_or_default();
            }
        }
    }
    Some(text)
}
