//! What a capture would make of one path, without making one.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Store;
use crate::git::{Index, Repository, Rules};

impl Store {
    /// Whether a capture holds a copy of this file. The path is from the root.
    pub fn keeps(&self, relative: &Path) -> bool {
        let path = self.root.join(relative);
        path.symlink_metadata().is_ok_and(|found| found.len() <= self.limits.file_bytes)
            && !relative.iter().any(|name| name == ".git")
            && !self.without.iter().any(|folder| path.starts_with(folder) && !self.root.starts_with(folder))
            && (!is_ignored(&self.root, relative, false) || is_tracked(&self.root, relative))
    }
}

/// Whether any of Git's ignore rules covers this path, or a folder between it and the root.
pub fn is_ignored(root: &Path, relative: &Path, is_folder: bool) -> bool {
    let mut rules = Repository::around(root).map(|repository| Rules::above(&repository, root)).unwrap_or_default();
    let (mut path, mut names) = (root.to_owned(), relative.iter().peekable());
    while let Some(name) = names.next() {
        rules = rules.with_file_in(&path);
        path.push(name);
        let is_above = names.peek().is_some();
        if rules.ignores(&path, is_above || is_folder) {
            return true;
        }
        if let Some(nested) = is_above.then(|| Repository::at(&path)).flatten() {
            rules = Rules::of(&nested);
        }
    }
    false
}

/// Whether the index of the repository around the root lists this file.
pub fn is_tracked(root: &Path, relative: &Path) -> bool {
    index_around(root, relative).is_some_and(|(index, path)| index.under(b"").has(&path))
}

/// Whether it lists any file in this folder.
pub fn holds_tracked(root: &Path, folder: &Path) -> bool {
    index_around(root, folder).is_some_and(|(index, path)| !index.under(&[&path, &b"/"[..]].concat()).is_empty())
}

/// With the path as the index spells it.
fn index_around(root: &Path, relative: &Path) -> Option<(Index, Vec<u8>)> {
    let repository = Repository::around(root)?;
    let from_top = root.strip_prefix(&repository.top).unwrap_or(Path::new("")).join(relative);
    Some((Index::load(repository), from_top.as_os_str().as_bytes().into()))
}
