//! The project's workflow runs, to look at. Nothing here opens a log for writing, or reads the project's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use hwcode_authoring::graph;
use hwcode_authoring::report::Report;
use hwcode_core::{Catalog, Entry, Fault, Header, Log, excerpt, plain_text, snapshot_store};
use hwcode_engine::{Event, Run, RunView};
use hwcode_guard::Redactor;
use hwcode_snapshot::{Store, TreeId};
use serde_json::{Value, json};

use crate::{Host, locked, log_with_id, markdown};

const MOST_LISTED: usize = 100;
const MOST_DOCUMENTS: usize = 24;
const DOCUMENT_BYTES: usize = 200_000;

pub struct Runs {
    catalog: Catalog,
    state: PathBuf,
    host: Arc<dyn Host>,
    /// Each log's row in the list, and the version that it was made from.
    rows: Mutex<HashMap<PathBuf, (u64, Value)>>,
}

impl Runs {
    pub fn new(catalog: Catalog, state: PathBuf, host: Arc<dyn Host>) -> Self {
        Self { catalog, state, host, rows: Mutex::default() }
    }

    pub fn find(&self, id: &str) -> Option<PathBuf> {
        log_with_id(&self.catalog, id).filter(|log| is_run(log))
    }

    pub fn list(&self) -> Value {
        let mut rows = locked(&self.rows);
        let row = |log: PathBuf| {
            let now = version(&log);
            if let Some((_, row)) = rows.get(&log).filter(|(then, _)| *then == now) {
                return Some(row.clone());
            }
            let Ok(RunView { id, workflow, status, phase, request, started, .. }) = RunView::read(&log) else {
                // Opening it tells why.
                let (id, time) = (log.file_stem()?.to_str()?, log.metadata().ok()?.modified().ok()?);
                let time = jiff::Timestamp::try_from(time).ok()?;
                return Some(json!({ "id": id, "status": "unreadable", "title": id, "time": time }));
            };
            let title = excerpt(&request, 120);
            let row = json!({ "id": id, "workflow": workflow, "status": status, "phase": phase, "title": title, "time": started });
            rows.insert(log, (now, row.clone()));
            Some(row)
        };
        self.catalog.list().into_iter().filter(|log| is_run(log)).filter_map(row).take(MOST_LISTED).collect()
    }

    /// Only its version, if that is still `seen`.
    pub fn show(&self, log: &Path, seen: Option<u64>) -> Result<Value, Fault> {
        let version = version(log);
        if seen == Some(version) {
            return Ok(json!({ "version": version }));
        }
        let (header, entries) = Log::read(log)?;
        let (run, (prices, redactor)) = (Run::fold(&entries)?, self.host.reporting(&header)?);
        let entered: Vec<_> = entries.iter().filter(|it| it.kind == "run.entered").map(|it| it.time).collect();
        let store = snapshot_store(&self.state, &header.root);
        let trees = run.start_tree().zip(last_tree(&entries));
        Ok(json!({
            "version": version,
            "report": Report::read(log, &self.state, &prices, &redactor)?,
            "graph": graph::json(&run.state().workflow),
            "entered": entered,
            "documents": trees.map(|(first, last)| documents(&store, first, &last, &redactor)).unwrap_or_default(),
        }))
    }
}

fn is_run(log: &Path) -> bool {
    Header::read(log).is_ok_and(|header| header.workflow.is_some())
}

/// It changes when the log grows, and when its process starts or ends.
fn version(log: &Path) -> u64 {
    log.metadata().map_or(0, |file| file.len()) * 2 + u64::from(Log::is_live(log))
}

fn last_tree(entries: &[Entry]) -> Option<TreeId> {
    entries.iter().rev().find_map(|entry| match entry.decode().ok()?? {
        Event::Entered { tree, .. } | Event::Paused { tree, .. } => Some(tree),
        _ => None,
    })
}

/// The Markdown files that the run wrote, as it left them. If the snapshots are gone, the report says so.
fn documents(store: &Store, first: &TreeId, last: &TreeId, redactor: &Redactor) -> Vec<Value> {
    let paths = store.changes(first, last).unwrap_or_default().into_iter().map(|change| change.path);
    let document = |path: PathBuf| {
        let text = plain_text(&store.read(last, &path).ok()??);
        let tree = markdown::tree(&excerpt(&redactor.redact(&text), DOCUMENT_BYTES));
        Some(json!({ "path": path.to_string_lossy(), "tree": tree }))
    };
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
    paths.filter(is_markdown).filter_map(document).take(MOST_DOCUMENTS).collect()
}
