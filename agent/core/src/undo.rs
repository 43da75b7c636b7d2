//! Takes back what a session did to files.
//!
//! The journals hold every change that the file tools and the sandbox's broker made. Where there is no broker, as on
//! macOS, what commands did is known only from the snapshots before and after a stretch of work.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use hwcode_journal::{Intent, KEPT_FOR, Kept, Purpose, Recorder, has_changes};
use hwcode_sandbox::Backend;
use hwcode_snapshot::TreeId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::log::MAIN;
use crate::{Entry, Fact, Fault, Journals, Log, Origin, Record, State, snapshot_fault, snapshot_store};

const FOR_UNDO: Purpose = Purpose::Undo { limit: u64::MAX };

/// Paths are from the root, unless they lie outside it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undone {
    pub restored: Vec<PathBuf>,
    pub kept: Vec<LeftAlone>,
    /// Some of the work is not on record, so its changes stay.
    pub is_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftAlone {
    pub path: PathBuf,
    /// Completes "It was left as it is, as …".
    pub reason: String,
}

/// Work between two snapshots.
struct Stretch {
    line: u64,
    time: Timestamp,
    root: PathBuf,
    before: TreeId,
    /// `None` if hwcode died before the work stopped.
    after: Option<TreeId>,
    /// Whether it may have changed files that no journal knows of.
    needs_snapshots: bool,
}

impl Stretch {
    fn has_changes(&self) -> bool {
        self.needs_snapshots && self.after.as_ref().is_some_and(|after| *after != self.before)
    }
}

/// Takes back the last turn that changed a file, or the last undo if that came later. `None` if there is neither.
pub fn undo_last_turn(state_folder: &Path, log: PathBuf) -> Result<Option<Undone>, Fault> {
    let (mut log, entries) = Log::open(log)?;
    let journals = Journals::of(state_folder, &log.header().id).list();
    let last_journal = journals.iter().rev().find(|journal| has_changes(&journal.path).unwrap_or(true));
    let last_stretch = stretches(&entries)?.iter().rev().find(|it| it.has_changes()).map(|stretch| stretch.line);
    let Some(last) = last_journal.map(|journal| journal.line).max(last_stretch) else { return Ok(None) };
    let selection = match last_journal.filter(|journal| journal.is_of_undo && journal.line == last) {
        Some(undo) => Selection::Only(undo.path.clone()),
        None => Selection::From(start_of_turn(&entries, last)?),
    };
    let undone = take_back(state_folder, &log.header().id, &entries, &selection)?;
    log.append(MAIN, &Record::Undone(undone.clone()))?;
    log.sync().map(|()| Some(undone))
}

/// The line of the message, or of the undo, after which the work at `line` was done.
fn start_of_turn(entries: &[Entry], line: u64) -> Result<u64, Fault> {
    for entry in entries.iter().rev().filter(|entry| entry.seq <= line) {
        if let Some(
            Record::User { origin: Origin::Person | Origin::Driver(_), .. } | Record::Undone(_) | Record::Rewound(_),
        ) = entry.decode()?
        {
            return Ok(entry.seq);
        }
    }
    Ok(0)
}

pub(crate) enum Selection {
    /// All that was done from this line of the log on.
    From(u64),
    Only(PathBuf),
}

/// It blocks. Its own changes are recorded too, so the caller must add a line to the log before any other change.
pub(crate) fn take_back(
    state_folder: &Path,
    session: &str,
    entries: &[Entry],
    selection: &Selection,
) -> Result<Undone, Fault> {
    let root = State::fold(entries)?.root;
    let root = root.canonicalize().map_err(|_| {
        Fault::new(format!("this session worked in {}, which is gone", root.display())).hint("put the folder back")
    })?;
    let all = Journals::of(state_folder, session);
    let (mut journals, mut stretches) = (all.list(), stretches(entries)?);
    match selection {
        Selection::From(line) => journals.retain(|journal| journal.line >= *line),
        Selection::Only(path) => journals.retain(|journal| journal.path == *path),
    }
    stretches.retain(|stretch| matches!(selection, Selection::From(line) if stretch.line >= *line));
    let has_expired = |stretch: &Stretch| Timestamp::now().duration_since(stretch.time).unsigned_abs() > KEPT_FOR;
    let is_lost = |it: &Stretch| if it.needs_snapshots { it.after.is_none() } else { has_expired(it) };
    let is_partial = stretches.iter().any(is_lost);

    let own = all.of_undo_after(entries.last().map_or(0, |entry| entry.seq));
    let failed = |error: io::Error| Fault::io("take back the changes in", own.parent().unwrap_or(&own), &error);
    let mut recorder = Recorder::open(&own, FOR_UNDO).map_err(failed)?;
    let (mut restored, mut kept) = (BTreeSet::new(), BTreeMap::new());
    while !journals.is_empty() || !stretches.is_empty() {
        // A stretch starts in the last journal that was started before it.
        let first_later = stretches.last().map_or(0, |stretch| journals.partition_point(|it| it.line <= stretch.line));
        let (batch, covered) = match stretches.last().is_some_and(Stretch::has_changes) {
            _ if first_later < journals.len() => (journals.split_off(first_later), HashSet::new()),
            true => {
                let stretch = stretches.pop().ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
                let covered = by_snapshots(state_folder, &stretch, &mut recorder, (&mut restored, &mut kept))?;
                (journals.pop().into_iter().collect(), covered)
            }
            false => {
                stretches.pop();
                continue;
            }
        };
        let batch: Vec<PathBuf> = batch.into_iter().map(|journal| journal.path).collect();
        let undone = hwcode_journal::undo_except(&batch, &covered, FOR_UNDO, &mut recorder).map_err(failed)?;
        restored.extend(undone.restored);
        kept.extend(undone.kept);
    }

    let shown = |path: &PathBuf| PathBuf::from(&*path.strip_prefix(&root).unwrap_or(path).to_string_lossy());
    Ok(Undone {
        restored: restored.iter().filter(|path| !kept.contains_key(*path)).map(shown).collect(),
        kept: kept.iter().map(|(path, why)| LeftAlone { path: shown(path), reason: why.to_string() }).collect(),
        is_partial,
    })
}

/// Gives the paths that the snapshots cover.
fn by_snapshots(
    state_folder: &Path,
    Stretch { root, before, after, .. }: &Stretch,
    recorder: &mut Recorder,
    (restored, kept): (&mut BTreeSet<PathBuf>, &mut BTreeMap<PathBuf, Kept>),
) -> Result<HashSet<PathBuf>, Fault> {
    let (store, after) = (snapshot_store(state_folder, root), after.as_ref().unwrap_or(before));
    let root = root.canonicalize().map_err(|error| Fault::io("open", root, &error))?;
    let mut covered = HashSet::new();
    for change in store.changes(before, after).map_err(snapshot_fault)? {
        // A snapshot has only a fingerprint of a very large file.
        if [before, after].iter().all(|tree| store.read(tree, &change.path).is_ok()) {
            let path = root.join(&change.path);
            // Where a file stands in a folder's place, this undo cannot be undone in turn.
            let _ = recorder.create_parents(&path).map(|location| recorder.before(&location, Intent::Write));
            covered.insert(path);
        }
    }
    let undone = store.undo(before, after).map_err(snapshot_fault)?;
    recorder.note_results().map_err(|error| Fault::io("record the undo in", &root, &error))?;
    restored.extend(undone.restored.iter().map(|path| root.join(path)));
    let left = undone.kept.iter().map(|path| root.join(path)).filter(|path| covered.contains(path));
    kept.extend(left.map(|path| (path, Kept::ChangedSince { copy: None })));
    Ok(covered)
}

fn stretches(entries: &[Entry]) -> Result<Vec<Stretch>, Fault> {
    let mut stretches = Vec::<Stretch>::new();
    let mut root = PathBuf::new();
    let mut has_broker = true;
    for entry in entries {
        let Some(record) = entry.decode_any()? else { continue };
        match (record, stretches.last_mut()) {
            (Record::Started(header), _) => root = header.root,
            (Record::Moved { root: moved, .. }, _) => root = moved,
            (Record::Sandbox { backend }, _) => {
                has_broker = serde_json::from_value(backend.into()).is_ok_and(Backend::has_journal);
            }
            (Record::Tree { tree: before, has_journal }, _) => {
                let (line, time, root) = (entry.seq, entry.time, root.clone());
                stretches.push(Stretch { line, time, root, before, after: None, needs_snapshots: !has_journal });
            }
            (Record::Settled { tree }, Some(last)) => last.after = Some(tree),
            (Record::ToolFinished(result), Some(last)) if !has_broker && last.after.is_none() => {
                let is_file_tool = |fact: &Fact| matches!(fact, Fact::Saw { .. } | Fact::Changed { .. });
                last.needs_snapshots |= !result.facts.iter().any(is_file_tool);
            }
            _ => {}
        }
    }
    Ok(stretches)
}
