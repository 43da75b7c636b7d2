//! Taking back the changes between two trees, around whatever has been changed since.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use git2::{MergeFileInput, ObjectType};

use crate::error::Context;
use crate::objects::Objects;
use crate::tree::{self, Difference, Node};
use crate::{Mode, Result, Store, TreeId, disk};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Undone {
    pub restored: Vec<PathBuf>,
    /// Files left as they are, since a later change touches the same lines or they cannot be restored.
    pub kept: Vec<PathBuf>,
}

impl Store {
    /// Takes back in the root what changed from `before` to `after`. No later change is ever lost.
    pub fn undo(&self, before: &TreeId, after: &TreeId) -> Result<Undone> {
        let (open, now) = (self.open()?, self.capture()?);
        let (mut undone, mut untouched) = (Undone::default(), Vec::new());
        let later = self.changes(after, &now)?;
        // Where a file and a folder traded places, restoring the one would remove what was since put in the other.
        let above_later: HashSet<_> = later.iter().flat_map(|change| change.path.ancestors().skip(1)).collect();
        for file in tree::compare(&open.objects, Path::new(""), tree::root(before), tree::root(after))? {
            let present = tree::find(&open.objects, &now, &file.path)?.filter(|node| !node.is_folder());
            if present == file.old {
                continue;
            } else if present == file.new && !above_later.contains(file.path.as_path()) {
                untouched.push(file.path);
            } else if let Some((mode, bytes)) = merge(&open.objects, &file, present)? {
                let path = self.root.join(&file.path);
                disk::replace(&path, &bytes, mode).doing("write", &path)?;
                undone.restored.push(file.path);
            } else {
                undone.kept.push(file.path);
            }
        }
        let left = self.restore(before, &untouched)?;
        undone.restored.extend(untouched.into_iter().filter(|path| !left.contains(path)));
        undone.kept.extend(left);
        Ok(undone)
    }
}

/// The mode and bytes of the present file without the change, if the two touch different lines.
fn merge(objects: &Objects, change: &Difference, present: Option<Node>) -> Result<Option<(u32, Vec<u8>)>> {
    let plain = |node: Option<Node>| node.filter(|node| matches!(node.file_mode(), Mode::File | Mode::Executable));
    let (Some(before), Some(after), Some(present)) = (plain(change.old), plain(change.new), plain(present)) else {
        return Ok(None);
    };
    let read = |node: Node| objects.get(ObjectType::Blob, node.id);
    let merged = merge_texts(&read(after)?, &read(present)?, &read(before)?);
    let mode = if present.mode == after.mode { before.mode } else { present.mode };
    Ok(merged.map(|merged| (mode & 0o777, merged)))
}

/// `base` with the changes of both other texts, unless they touch the same lines.
pub fn merge_texts(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let [base, ours, theirs] = [base, ours, theirs].map(|text| {
        let mut input = MergeFileInput::new();
        input.content(text);
        input
    });
    let merged = git2::merge_file(&base, &ours, &theirs, None).ok()?;
    merged.is_automergeable().then(|| merged.content().to_vec())
}
