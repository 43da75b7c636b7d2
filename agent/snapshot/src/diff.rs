//! A unified diff of bounded size.

use std::path::Path;
use std::time::{Duration, Instant};

use git2::ObjectType;

use crate::objects::Objects;
use crate::tree::{self, Difference, FINGERPRINT, Node};
use crate::{LineDiff, Result, Store, TreeId, disk};

const NO_FILE: &str = "/dev/null";
const DIFF_LIMIT: usize = 256 << 10;
/// One generated file must not crowd out the others.
const FILE_DIFF_LIMIT: usize = 64 << 10;
const TEXT_LIMIT: usize = 2 << 20;
/// For all the files together.
const SEARCH_TIME: Duration = Duration::from_secs(2);

impl Store {
    /// How the files that `only` accepts differ. It says so where it leaves something out.
    pub fn diff(&self, from: &TreeId, to: &TreeId, only: &dyn Fn(&Path) -> bool) -> Result<String> {
        let open = self.open()?;
        let mut files = tree::compare(&open.objects, Path::new(""), tree::root(from), tree::root(to))?;
        files.retain(|file| only(&file.path));
        let deadline = Instant::now() + SEARCH_TIME;
        within_limit(files.iter().map(|file| file_diff(&open.objects, file, deadline)))
    }

    /// Files that no snapshot holds have nothing to be compared with, so each is shown whole, as it is on disk.
    pub fn diff_of_ignored(&self, paths: &[impl AsRef<Path>]) -> Result<String> {
        let deadline = Instant::now() + SEARCH_TIME;
        within_limit(paths.iter().map(|path| {
            let (before, after) = (label("a", path.as_ref()), label("b", path.as_ref()));
            let head = format!("diff --git {before} {after}\n[ignored by Git, so shown whole]\n");
            Ok(match disk::read(&self.root.join(path), libc::O_NOFOLLOW, TEXT_LIMIT as u64) {
                Ok(content) => with_lines(head, (NO_FILE, b""), (&after, &content), deadline),
                Err(_) => head + "[a link, too large or unreadable, so not shown]\n",
            })
        }))
    }
}

fn within_limit(parts: impl ExactSizeIterator<Item = Result<String>>) -> Result<String> {
    let (mut diff, count) = (String::new(), parts.len());
    for (shown, part) in parts.enumerate() {
        let part = part?;
        if diff.len() + part.len() > DIFF_LIMIT {
            diff += &format!("[changed files not shown: {}]\n", count - shown);
            break;
        }
        diff += &part;
    }
    Ok(diff)
}

fn file_diff(objects: &Objects, file: &Difference, deadline: Instant) -> Result<String> {
    let (before, after) = (label("a", &file.path), label("b", &file.path));
    let mut diff = format!("diff --git {before} {after}\n");
    if [file.old, file.new].iter().flatten().any(|node| node.mode == FINGERPRINT) {
        return Ok(diff + "[too large or unreadable, so not compared]\n");
    }
    diff += &match (file.old, file.new) {
        (None, Some(new)) => format!("new file mode {:o}\n", new.mode),
        (Some(old), None) => format!("deleted file mode {:o}\n", old.mode),
        (Some(old), Some(new)) if old.mode != new.mode => format!("old mode {:o}\nnew mode {:o}\n", old.mode, new.mode),
        _ => String::new(),
    };
    let content = |node: Option<Node>| node.map_or(Ok(Vec::new()), |node| objects.get(ObjectType::Blob, node.id));
    let (old, new) = (content(file.old)?, content(file.new)?);
    if old == new {
        return Ok(diff);
    }
    let side = |node: Option<Node>, label| if node.is_some() { label } else { NO_FILE };
    Ok(with_lines(diff, (side(file.old, &*before), &old), (side(file.new, &*after), &new), deadline))
}

/// Adds to a file's heading the lines that differ between two contents, each with its label.
fn with_lines(
    mut diff: String,
    (before, old): (&str, &[u8]),
    (after, new): (&str, &[u8]),
    deadline: Instant,
) -> String {
    if old.len().max(new.len()) > TEXT_LIMIT {
        return diff + "[too large, so not compared]\n";
    }
    let (old_text, new_text) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    if old.contains(&0) || new.contains(&0) || (old_text == new_text && old != new) {
        return diff + &format!("Binary files {before} and {after} differ\n");
    }
    diff += &LineDiff::until(deadline, &old_text, &new_text).unified(before, after);
    if diff.len() > FILE_DIFF_LIMIT {
        diff.truncate(diff.floor_char_boundary(FILE_DIFF_LIMIT));
        diff += "\n[the rest of this file's diff is not shown]\n";
    }
    diff
}

/// Quoted where the name could pass for more of the diff.
fn label(side: &str, path: &Path) -> String {
    let label = format!("{side}/{}", path.display());
    if label.contains(char::is_control) { format!("{label:?}") } else { label }
}
