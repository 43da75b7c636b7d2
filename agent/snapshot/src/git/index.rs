//! Git's index: which files are tracked, and which blob an untouched one equals.
//!
//! It is parsed here because every capture reads it, and libgit2 needs longer for that than a capture may take.

use std::ffi::OsStr;
use std::fs;
use std::ops::{Range, RangeInclusive};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

use super::{Repository, text};
use crate::cache::Stamp;
use crate::objects::Id;
use crate::{digest, disk};

const SIZE_LIMIT: u64 = 1 << 30;
/// Ten 32-bit numbers come before an entry's id.
const STAT_BYTES: usize = 40;
const EXTENDED: u16 = 0x4000;
/// Assume-unchanged, extended (intent-to-add, skip-worktree) and the merge stage.
const SPECIAL: u16 = 0xF000;
/// A file of such a size could equal its own Git LFS pointer in length.
const LFS_POINTER: RangeInclusive<u64> = 120..=140;

pub(crate) struct Index {
    pub repository: Repository,
    bytes: Vec<u8>,
    names: Vec<u8>,
    /// Sorted by name.
    entries: Vec<Entry>,
    written: (i64, i64),
    filtered: OnceLock<bool>,
}

struct Entry {
    name: Range<u32>,
    /// Where it starts in `bytes`, if it is an ordinary entry with a SHA-1 id.
    plain: Option<u32>,
}

impl Index {
    /// An index that is missing or unreadable tracks nothing.
    pub fn load(repository: Repository) -> Self {
        let path = repository.git.join("index");
        let written = fs::metadata(&path).map_or((0, 0), |metadata| Stamp::of(&metadata).modified);
        let bytes = disk::read(&path, 0, SIZE_LIMIT).unwrap_or_default();
        let config = text(&repository.shared.join("config")).to_lowercase().replace([' ', '\t'], "");
        let id_size = if config.contains("objectformat=sha256") { 32 } else { 20 };
        let (mut names, mut entries) = (Vec::new(), Vec::new());
        let extensions = parse(&bytes, id_size, &mut names, &mut entries).unwrap_or_default();
        if let Some(id) = extensions.strip_prefix(b"link").and_then(|link| link.get(4..4 + id_size)) {
            // A split index keeps most names in a second file.
            let shared = repository.git.join(format!("sharedindex.{}", digest::hex(id)));
            parse(&disk::read(&shared, 0, SIZE_LIMIT).unwrap_or_default(), id_size, &mut names, &mut entries);
            entries.iter_mut().for_each(|entry| entry.plain = None);
            entries.sort_by_key(|entry| entry.name(&names));
        }
        Self { repository, bytes, names, entries, written, filtered: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The entries whose paths start with `prefix`.
    pub fn under<'a>(&'a self, prefix: &[u8]) -> Tracked<'a> {
        let start = self.entries.partition_point(|entry| entry.name(&self.names) < prefix);
        let count = self.entries[start..].partition_point(|entry| entry.name(&self.names).starts_with(prefix));
        Tracked { index: self, entries: &self.entries[start..start + count], prefix: prefix.len() }
    }

    /// Whether Git may change content on its way into a blob without changing its length.
    fn is_filtered(&self) -> bool {
        let has_filter = || -> Result<bool, git2::Error> {
            let mut config = git2::Config::open_default()?;
            config.add_file(&self.repository.shared.join("config"), git2::ConfigLevel::Local, true)?;
            let mut found = false;
            config.entries(Some("^filter\\."))?.for_each(|entry| {
                found |= !entry.name_bytes().starts_with(b"filter.lfs.");
            })?;
            Ok(found)
        };
        let converts = |path: &Path| {
            let attributes = text(path).replace("filter=lfs", "");
            attributes.contains("filter=") || attributes.contains("working-tree-encoding")
        };
        *self.filtered.get_or_init(|| {
            let names = self.entries.iter().map(|entry| entry.name(&self.names));
            let mut attributes = names.filter(|name| name.ends_with(b".gitattributes")).chain([&b".gitattributes"[..]]);
            attributes.any(|name| converts(&self.repository.top.join(OsStr::from_bytes(name))))
                || converts(&self.repository.shared.join("info/attributes"))
                || has_filter().unwrap_or(true)
        })
    }
}

impl Entry {
    fn name<'a>(&self, names: &'a [u8]) -> &'a [u8] {
        &names[self.name.start as usize..self.name.end as usize]
    }
}

/// The part of an index that lies in one folder.
pub(crate) struct Tracked<'a> {
    index: &'a Index,
    entries: &'a [Entry],
    prefix: usize,
}

impl Tracked<'_> {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.find(name).is_some()
    }

    fn find(&self, name: &[u8]) -> Option<&Entry> {
        // A damaged index is out of order, and may have a shorter path among these.
        let inside = |entry: &Entry| entry.name(&self.index.names).get(self.prefix..).unwrap_or_default();
        let position = self.entries.binary_search_by(|entry| inside(entry).cmp(name));
        Some(&self.entries[position.ok()?])
    }

    /// The blob that Git made of this file, if the file is untouched since. The two are equal if their sizes are:
    /// converting line endings changes the size.
    pub fn blob(&self, name: &[u8], stamp: &Stamp) -> Option<Id> {
        let record = &self.index.bytes[self.find(name)?.plain? as usize..];
        let (changed, modified) = (stamp.changed, stamp.modified);
        let expected = [changed.0, changed.1, modified.0, modified.1, stamp.inode as i64, stamp.size as i64];
        let same = [0, 4, 8, 12, 20, 36].map(|at| number(record, at)) == expected.map(|value| Some(value as u32));
        // A file written in the same tick as the index may have changed after Git read it.
        let settled = changed.max(modified) < self.index.written;
        let trusted = same && settled && !LFS_POINTER.contains(&stamp.size) && !self.index.is_filtered();
        record[STAT_BYTES..].first_chunk().copied().map(Id).filter(|_| trusted)
    }
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Appends the entries of an index of version 2, 3 or 4, and returns its extensions.
fn parse<'a>(bytes: &'a [u8], id_size: usize, names: &mut Vec<u8>, entries: &mut Vec<Entry>) -> Option<&'a [u8]> {
    let version = number(bytes.strip_prefix(b"DIRC")?, 0).filter(|version| (2..=4).contains(version))?;
    let mut at = 12;
    let mut previous = 0..0;
    for _ in 0..number(bytes, 8)? {
        let (start, name_start) = (at, names.len());
        let flags = u16::from_be_bytes(*bytes.get(start + STAT_BYTES + id_size..)?.first_chunk()?);
        at += STAT_BYTES + id_size + if flags & EXTENDED == 0 { 2 } else { 4 };
        if version == 4 {
            // The name is the previous one, less some bytes, plus a suffix.
            let kept = previous.len().checked_sub(varint(bytes, &mut at)?)?;
            names.extend_from_within(previous.start..previous.start + kept);
        }
        let suffix = std::ffi::CStr::from_bytes_until_nul(bytes.get(at..)?).ok()?.to_bytes();
        names.extend_from_slice(suffix);
        at += suffix.len() + 1;
        if version < 4 {
            at = start + (at - start).next_multiple_of(8);
        }
        previous = name_start..names.len();
        let end = u32::try_from(names.len()).ok().filter(|&end| u64::from(end) < SIZE_LIMIT)?;
        let plain = (flags & SPECIAL == 0 && id_size == 20).then_some(start as u32);
        entries.push(Entry { name: name_start as u32..end, plain });
    }
    // The table of offsets, where there is one, comes before the other extensions.
    match bytes.get(at..)?.strip_prefix(b"IEOT") {
        Some(table) => table.get(4 + number(table, 0)? as usize..),
        None => bytes.get(at..),
    }
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= usize::from(byte & 0x7F);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}
