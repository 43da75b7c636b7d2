//! The next generation, while one process holds the right to write it.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};

use hwcode_core::Fault;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::BODY_FOLDERS;
use super::{CURRENT, Edition, Manifest, Shelf, Store, VERSION, generation_folder, manifest_path};
use crate::prompt::Front;
use crate::terms::Terms;
use crate::{Body, Card, Kind, Scope, index};

/// By the log's path from the sessions folder.
pub type Cursors = BTreeMap<String, Cursor>;

/// How far one endpoint has reviewed a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub line: u64,
    /// The log's size when nothing of it was left, so that an idle scan opens no file. Otherwise 0.
    pub size: u64,
}

/// What is left of a forgotten item: digests, by which it is recognised if it comes again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grave {
    pub id: String,
    pub scope: Scope,
    pub text: String,
    pub terms: Terms,
    /// When it was forgotten, if that is known.
    #[serde(default)]
    pub time: Option<Timestamp>,
}

pub struct Draft<'s> {
    pub store: &'s Store,
    pub manifest: Manifest,
    /// The catalogues that were asked for, by the scope's key: as they were, and as they are.
    open: BTreeMap<String, (Scope, Vec<Card>, Vec<Card>)>,
    /// By path.
    bodies: BTreeMap<String, Body>,
    pub graves: Vec<Grave>,
    base: Manifest,
    _lock: File,
}

impl Store {
    /// Waits for any other writer.
    pub(crate) fn draft(&self) -> Result<Draft<'_>, Fault> {
        // First, so that a store of a newer format is not touched.
        self.current()?;
        let lock = self.lock_file("write.lock")?;
        self.with_file("write.lock", |_| lock.lock())?;
        let base = self.current()?;
        let graves = self.read_or_default(base.forgotten.as_ref())?;
        let (open, bodies) = Default::default();
        Ok(Draft { store: self, manifest: base.clone(), open, bodies, graves, base, _lock: lock })
    }

    /// The files for `cards`, which were those of `old`. `bodies` holds every topic that `old` lacks.
    pub(super) fn shelve(
        &self,
        scope: &Scope,
        old: Option<&Shelf>,
        (before, cards): (&[Card], &[Card]),
        bodies: &BTreeMap<String, Body>,
    ) -> Result<Shelf, Fault> {
        fn topics(cards: &[Card]) -> impl Iterator<Item = &Card> {
            cards.iter().filter(|card| card.is_active(Kind::Topic))
        }
        let [had, has] = [before, cards].map(|cards| topics(cards).map(|it| it.id.as_str()).collect::<HashSet<_>>());
        let index = match old {
            Some(old) if had == has => old.index.clone(),
            _ => {
                let added = topics(cards).filter(|card| !had.contains(card.id.as_str()));
                let added: Vec<_> =
                    added.filter_map(|it| Some((it.id.as_str(), bodies.get(&it.body_path())?))).collect();
                let bytes = self.with_file(old.map_or("catalogue", |old| &old.index), |path| {
                    index::updated(&old.map_or_else(|| Ok(Vec::new()), |_| fs::read(path))?, &has, &added)
                })?;
                self.add_bytes("index", &bytes)?
            }
        };
        let front = self.add("front.json", &Front::of(scope, cards))?;
        Ok(Shelf { scope: scope.clone(), cards: self.add("cards.json", &cards)?, index, front })
    }
}

impl Draft<'_> {
    pub fn cards(&mut self, scope: &Scope) -> Result<&mut Vec<Card>, Fault> {
        use std::collections::btree_map::Entry::{Occupied, Vacant};
        let (_, _, cards) = match self.open.entry(scope.key()) {
            Occupied(open) => open.into_mut(),
            Vacant(place) => {
                let cards = self.store.cards(self.manifest.shelves.get(place.key()))?;
                place.insert((scope.clone(), cards.clone(), cards))
            }
        };
        Ok(cards)
    }

    pub fn insert(&mut self, scope: &Scope, card: Card, body: Body) -> Result<(), Fault> {
        self.bodies.insert(card.body_path(), body);
        self.cards(scope).map(|cards| cards.push(card))
    }

    pub fn remove(&mut self, scope: &Scope, id: &str) -> Result<(), Fault> {
        self.manifest.removals += 1;
        self.cards(scope).map(|cards| cards.retain(|card| card.id != id))
    }

    pub fn cursors(&self, endpoint: &str) -> Result<Cursors, Fault> {
        self.store.read_or_default(self.manifest.cursors.get(endpoint))
    }

    pub fn set_cursors(&mut self, endpoint: &str, cursors: &Cursors) -> Result<(), Fault> {
        self.manifest.cursors.insert(endpoint.to_owned(), self.store.add("cursors.json", cursors)?);
        Ok(())
    }

    /// Publishing then takes what `graves` names out of every older generation too.
    pub fn save_graves(&mut self) -> Result<(), Fault> {
        self.manifest.forgotten = Some(self.store.add("forgotten.json", &self.graves)?);
        Ok(())
    }

    /// `before` is where a rollback will go from the new generation; by default, to the edition that it follows.
    pub fn publish(mut self, change: String, before: Option<u64>) -> Result<(), Fault> {
        let (store, manifest) = (self.store, &mut self.manifest);
        for (key, (scope, was, cards)) in self.open.iter().filter(|(_, (_, was, cards))| was != cards) {
            for path in cards.iter().map(Card::body_path).filter(|_| !self.bodies.is_empty()) {
                // A body's name stands for its text, so one that is there already is shared.
                if let Some(body) = self.bodies.get(&path).filter(|_| !store.path(&path).exists()) {
                    store.write(&path, body)?;
                }
            }
            let shelf = store.shelve(scope, manifest.shelves.get(key), (was, cards), &self.bodies)?;
            manifest.shelves.insert(key.clone(), shelf);
        }
        (manifest.version, manifest.number) = (VERSION, self.base.number + 1);
        if manifest.shelves != self.base.shelves {
            let before = before.unwrap_or(self.base.edition.generation);
            manifest.edition = Edition { generation: manifest.number, time: Timestamp::now(), change, before };
        }
        if manifest.forgotten != self.base.forgotten {
            store.mark_untidy()?;
        }
        let folder = generation_folder(manifest.number);
        store.make_folder(&folder)?;
        store.write(&manifest_path(manifest.number), manifest)?;
        let written = BODY_FOLDERS.into_iter().filter(|folder| self.bodies.keys().any(|it| it.starts_with(folder)));
        written.chain(["catalogue", &folder, "generations"]).try_for_each(|folder| store.sync(folder))?;
        store.with_file(CURRENT, |current| {
            let next = current.with_file_name("next");
            let _ = fs::remove_file(&next);
            std::os::unix::fs::symlink(&folder, &next).and_then(|()| fs::rename(&next, current))
        })?;
        store.sync(".")?;
        store.tidy(manifest, &self.graves)
    }
}
