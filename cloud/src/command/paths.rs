//! Where a command names local files.
//!
//! A CLI starts in an empty folder, so a relative path that is missed here finds nothing there.

use std::ops::Range;

use hwcode_core::excerpt;

use super::{Command, Flag};
use crate::catalog::{Grammar, Marker};

/// Flags whose values are paths on some other machine, or not paths at all.
const ELSEWHERE: [&str; 9] = ["name", "prefix", "command", "args", "entrypoint", "clude", "query", "filter", "mount"];

pub(crate) struct Mention {
    pub at: usize,
    /// The path within that argument.
    pub span: Range<usize>,
    pub used: Use,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// The CLI puts the file's contents in place of the value.
    Inlined,
    Read,
    Written,
    /// The local end of a download.
    Destination,
    /// It is a path only if a local file has this name.
    Perhaps,
}

impl Command {
    /// An error is the reason for refusing the command.
    pub fn mentions(&self) -> Result<Vec<Mention>, String> {
        let mut found = Vec::new();
        let is_remote_command = |at: usize| self.cli.grammar == Grammar::Verb && self.argv[..at].contains(&"--".into());
        for at in (1..self.argv.len()).filter(|at| !is_remote_command(*at)) {
            let owner = self.flags.iter().find(|flag| flag.value.is_some_and(|(holder, _)| holder == at));
            let is_word = self.cli.grammar != Grammar::Verb && self.words.contains(&at);
            if is_word || (owner.is_none() && self.flags.iter().any(|flag| flag.at == at)) {
                continue;
            }
            let start = owner.and_then(|flag| flag.value).map_or(0, |(_, start)| start);
            let before = found.len();
            self.find_inlined(at, start, &mut found);
            if found.len() == before {
                self.find_named(at, start, owner, &mut found);
            }
        }
        for Mention { at, span, used } in &found {
            let path = &self.argv[*at][span.clone()];
            // The CLI would expand these to its private home, or to its keys.
            if path.starts_with('~') || (*used == Use::Inlined && path.contains('$')) {
                return Err(format!("{} is outside the project", excerpt(path, 80)));
            }
        }
        Ok(found)
    }

    fn find_inlined(&self, at: usize, start: usize, found: &mut Vec<Mention>) {
        let word = &self.argv[at];
        let markers: &[&str] = match self.cli.files.marker {
            Some(Marker::FileUrl) => &["file://", "fileb://"],
            Some(Marker::AtSign) => &["@"],
            None => &[],
        };
        for (index, marker) in markers.iter().flat_map(|marker| word.match_indices(marker)) {
            let from = index + marker.len();
            let end = match word[..index].ends_with('=') {
                _ if index == start => word.len(),
                true => word[from..].find([',', '}', ']', ' ']).map_or(word.len(), |length| from + length),
                false => continue,
            };
            found.push(Mention { at, span: from..end, used: Use::Inlined });
        }
    }

    fn find_named(&self, at: usize, start: usize, owner: Option<&Flag>, found: &mut Vec<Mention>) {
        let value = &self.argv[at][start..];
        let flag = owner.map_or(String::new(), |flag| flag.name.to_lowercase());
        let is_in = |names| owner.is_some_and(|flag| crate::catalog::Words::has(names, &flag.name));
        let is_file_flag = is_in(&self.cli.files.read_flags)
            || ["file", "filename", "-dir", "body"].iter().any(|end| flag.ends_with(end) && !flag.ends_with("profile"));
        let is_elsewhere = !is_file_flag && ELSEWHERE.iter().any(|part| flag.contains(part));
        if value.contains("://") || value.starts_with(['{', '[']) || value.contains('\n') || is_elsewhere {
            return;
        }
        let is_remote = |at: usize| self.argv.get(at).is_some_and(|word| word.contains("://"));
        let is_transfer = start == 0 && self.matches(&self.cli.transfers);
        let is_download_flag = self.matches(&self.cli.downloads) && (is_file_flag || flag.contains("destination"));
        let used = match () {
            () if is_transfer && owner.is_none() && is_remote(at - 1) && !self.uploads_before(at) => Use::Destination,
            () if is_transfer && is_remote(at + 1) && owner.is_none() => Use::Read,
            () if is_in(&self.cli.files.written_flags) || is_download_flag => Use::Written,
            () if owner.is_none() && self.matches(&self.cli.ends_in_outfile) => Use::Written,
            () if is_file_flag => Use::Read,
            () => Use::Perhaps,
        };
        if used != Use::Perhaps && !value.contains(['=', ',']) {
            return found.push(Mention { at, span: start..start + value.len(), used });
        }
        // In `KEY=PATH,KEY=PATH` each path stands alone.
        let mut from = start;
        for part in value.split(',') {
            let path = part.rsplit('=').next().unwrap_or_default();
            let is_pathlike = path.starts_with(['/', '~']) || path.split('/').any(|step| step == "." || step == "..");
            if (used != Use::Perhaps && !path.is_empty()) || is_pathlike {
                found.push(Mention { at, span: from + part.len() - path.len()..from + part.len(), used });
            }
            from += part.len() + 1;
        }
    }

    /// A download has one remote source, and its destination is the last plain argument of all.
    fn uploads_before(&self, at: usize) -> bool {
        self.operands.last() != Some(&at) || self.argv[at + 1..].iter().any(|word| word.contains("://"))
    }
}
