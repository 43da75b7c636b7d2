//! Digests that say what a file was without holding its text. Git may check a text out with other line ends, so those
//! do not count.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hwcode_runners::Runners;
use hwcode_snapshot::digest;

use crate::state::stays_inside;
use crate::{regions, text_of};

/// In place of the digest of a file that is not there.
pub(crate) const ABSENT: &str = "absent";

pub(crate) fn bytes_on_disk(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = Some(root.join(path)).filter(|_| stays_inside(root, Path::new(path)))?;
    match fs::symlink_metadata(&file).ok()?.file_type() {
        kind if kind.is_symlink() => Some(fs::read_link(file).ok()?.into_os_string().into_encoded_bytes()),
        kind => kind.is_file().then(|| fs::read(file).ok())?,
    }
}

/// As Git tells them apart.
pub(crate) fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0)
}

pub(crate) fn of_bytes(bytes: Option<&[u8]>) -> String {
    match bytes {
        None => ABSENT.into(),
        Some(bytes) if is_text(bytes) || str::from_utf8(bytes).is_ok() => {
            let is_kept = |(at, byte): &(usize, &u8)| **byte != b'\r' || bytes.get(at + 1) != Some(&b'\n');
            digest(&bytes.iter().enumerate().filter(is_kept).map(|(_, byte)| *byte).collect::<Vec<u8>>())
        }
        Some(bytes) => digest(bytes),
    }
}

/// Version 1 of the receipt counted the line ends of a text that is not UTF-8.
pub(crate) fn fits(recorded: &str, bytes: Option<&[u8]>) -> bool {
    recorded == of_bytes(bytes) || bytes.is_some_and(|bytes| recorded == digest(bytes))
}

pub(crate) fn of_file(root: &Path, path: &str) -> String {
    of_bytes(bytes_on_disk(root, path).as_deref())
}

/// Of a file's inline tests or runner settings.
pub(crate) fn of_region(runners: &Runners, path: &str, bytes: Option<&[u8]>) -> String {
    digest(regions::held(runners, Path::new(path), &text_of(bytes.unwrap_or_default())).unwrap_or_default().as_bytes())
}

/// Of the lines that an edit adds and removes, wherever they stand. So it stays the same when the edit is rebased or
/// merged onto another's change to the same file.
pub(crate) fn of_edit(old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    let mut counts: BTreeMap<&[u8], i64> = BTreeMap::new();
    for (bytes, step) in [(old, -1), (new, 1)] {
        let lines = bytes.unwrap_or_default().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end);
        for line in lines.filter(|line| !line.is_empty()) {
            *counts.entry(line).or_default() += step;
        }
    }
    let mut edit = Vec::new();
    for (line, count) in counts.into_iter().filter(|(_, count)| *count != 0) {
        edit.extend([count.to_string().as_bytes(), b" ", line, b"\n"].concat());
    }
    digest(&edit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str) -> String {
        of_edit(Some(old.as_bytes()), Some(new.as_bytes()))
    }

    #[test]
    fn an_edit_keeps_its_digest_beside_anothers_and_loses_it_when_it_changes() {
        let own = edit("a\nb\n", "a\n\nmine\n");
        assert_eq!(edit("a\nb\ntheirs\n", "a\r\ntheirs\r\nmine\r\n"), own);
        assert_ne!(edit("a\nb\ntheirs\n", "a\nmine\n"), own);
        assert_ne!(edit("a\nb\n", "a\n    mine\n"), own);
    }

    #[test]
    fn line_ends_count_only_in_a_binary_file() {
        assert_eq!(of_bytes(Some(b"caf\xe9\r\n")), of_bytes(Some(b"caf\xe9\n")));
        assert_ne!(of_bytes(Some(b"\0\xe9\r\n")), of_bytes(Some(b"\0\xe9\n")));
    }
}
