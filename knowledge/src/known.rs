//! What one session knows: the user's and its project's part of one generation.

use std::sync::Arc;

use hwcode_core::Fault;
use serde::Serialize;

use crate::index::{self, Index};
use crate::item::body_path;
use crate::prompt::Front;
use crate::store::{Manifest, Pin, Shelf};
use crate::{Body, Kind, Scope, Store, prompt};

#[derive(Clone)]
pub struct Known {
    store: Store,
    project: Scope,
    pin: Arc<Pin>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    pub id: String,
    pub score: f64,
    pub project: Scope,
    #[serde(flatten)]
    pub body: Body,
}

impl Known {
    /// The generation is not pruned while this lives. If `wanted` is gone already, the newest takes its place.
    pub fn open(store: Store, project: Scope, wanted: Option<u64>) -> Result<Self, Fault> {
        Ok(Self { pin: Arc::new(store.pin(wanted)?), store, project })
    }

    /// For the system prompt: nothing, or paragraphs that each start with a blank line.
    pub fn section(&self, with_topics: bool) -> Result<String, Fault> {
        self.section_and_waiting(with_topics).map(|(section, _)| section)
    }

    /// The same, and how many items wait for the user.
    pub(crate) fn section_and_waiting(&self, with_topics: bool) -> Result<(String, usize), Fault> {
        self.store.reading(&self.pin, |manifest| {
            let fronts = self.shelves(manifest).map(|shelf| self.store.read(&shelf.front));
            let fronts = fronts.collect::<Result<Vec<Front>, _>>()?;
            Ok((prompt::section(&fronts, with_topics), fronts.iter().map(|front| front.waiting).sum()))
        })
    }

    /// The same generation, as another project sees it.
    pub(crate) fn in_project(self, project: Scope) -> Self {
        Self { project, ..self }
    }

    pub fn lookup(&self, query: &str, most: usize) -> Result<Vec<Hit>, Fault> {
        self.store.reading(&self.pin, |manifest| {
            let shelves: Vec<_> = self.shelves(manifest).collect();
            let open =
                |shelf: &&Shelf| self.store.with_file(&shelf.index, |path| Index::open(std::fs::File::open(path)?));
            let indexes = shelves.iter().map(open).collect::<Result<Vec<_>, _>>()?;
            let ranked = self.store.with_file("catalogue", |_| index::search(&indexes, query, most))?;
            let load = |(which, id, score): (usize, String, f64)| {
                let body = self.store.read(&body_path(Some(Kind::Topic), &id))?;
                Ok(Hit { id, score, project: shelves[which].scope.clone(), body })
            };
            ranked.into_iter().map(load).collect()
        })
    }

    fn shelves<'m>(&self, manifest: &'m Manifest) -> impl Iterator<Item = &'m Shelf> {
        [Scope::USER.key(), self.project.key()].into_iter().filter_map(|key| manifest.shelves.get(&key))
    }
}
