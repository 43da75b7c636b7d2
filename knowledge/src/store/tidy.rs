//! Prunes old generations, and takes what was forgotten out of the rest. A crash at any point leaves only spare files,
//! which the next writer removes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};

use hwcode_core::Fault;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::BODY_FOLDERS;
use super::{Grave, Manifest, Shelf, Store, generation_folder, manifest_path};
use crate::Kind;
use crate::item::body_path;

const KEPT_EDITIONS: usize = 10;
/// While this file exists, bodies may be left over. Looking for them reads every catalogue, so it is not routine.
const UNTIDY: &str = "untidy";

/// The part of a card that names its body. Reading no more is several times as quick.
#[derive(Deserialize)]
struct BodyName {
    id: String,
    kind: Kind,
    pending: Option<IgnoredAny>,
}

impl BodyName {
    fn path(&self) -> String {
        body_path(self.pending.is_none().then_some(self.kind), &self.id)
    }
}

impl Store {
    pub(super) fn mark_untidy(&self) -> Result<(), Fault> {
        self.write(UNTIDY, &())
    }

    /// Finishes a `forget` that a crash cut short.
    pub(crate) fn recover(&self) -> Result<(), Fault> {
        if !self.path(UNTIDY).exists() {
            return Ok(());
        }
        let draft = self.draft()?;
        self.tidy(&draft.manifest, &draft.graves)
    }

    /// The caller holds the write lock.
    pub(super) fn tidy(&self, current: &Manifest, graves: &[Grave]) -> Result<(), Fault> {
        let mut kept = self.prune(current)?;
        let mut scrubbed = HashMap::new();
        for manifest in kept.iter_mut().filter(|it| it.forgotten != current.forgotten) {
            for shelf in manifest.shelves.values_mut() {
                let cards = shelf.cards.clone();
                *shelf = scrubbed.remove(&cards).map_or_else(|| self.scrub(shelf, graves), Ok)?;
                scrubbed.insert(cards, shelf.clone());
            }
            manifest.forgotten.clone_from(&current.forgotten);
            self.sync("catalogue")?;
            self.write(&manifest_path(manifest.number), manifest)?;
            self.sync(&generation_folder(manifest.number))?;
        }
        let shelves = || kept.iter().flat_map(|manifest| manifest.shelves.values());
        let files = shelves().flat_map(|shelf| [&shelf.cards, &shelf.index, &shelf.front]);
        let files = files.chain(kept.iter().flat_map(|it| it.cursors.values())).chain(&current.forgotten);
        self.keep_only("catalogue", &files.cloned().collect())?;
        if self.path(UNTIDY).exists() {
            let mut bodies = HashSet::new();
            for cards in shelves().map(|shelf| &shelf.cards).collect::<HashSet<_>>() {
                bodies.extend(self.read::<Vec<BodyName>>(cards)?.iter().map(BodyName::path));
            }
            BODY_FOLDERS.into_iter().try_for_each(|folder| self.keep_only(folder, &bodies))?;
            self.with_file(UNTIDY, |path| fs::remove_file(path))?;
        }
        Ok(())
    }

    /// Gives the generations that stay: the current one, the latest editions, and those that sessions hold.
    fn prune(&self, current: &Manifest) -> Result<Vec<Manifest>, Fault> {
        let (mut kept, mut editions) = (Vec::new(), 0);
        for number in self.generations() {
            let is_whole = number <= current.number && self.path(&manifest_path(number)).exists();
            let manifest = is_whole.then(|| self.manifest(number)).transpose()?;
            let is_edition = manifest.as_ref().is_some_and(|it| it.edition.generation == number);
            editions += usize::from(is_edition);
            let name = generation_folder(number);
            let folder = self.with_file(&name, |path| File::open(path))?;
            if number == current.number || (is_edition && editions <= KEPT_EDITIONS) || folder.try_lock().is_err() {
                kept.extend(manifest);
                continue;
            }
            if manifest.is_none_or(|it| it.removals != current.removals) {
                self.mark_untidy()?;
            }
            self.with_file(&name, |path| fs::remove_dir_all(path))?;
        }
        Ok(kept)
    }

    fn scrub(&self, shelf: &Shelf, graves: &[Grave]) -> Result<Shelf, Fault> {
        let ids: HashSet<_> = graves.iter().filter(|it| it.scope == shelf.scope).map(|it| &it.id).collect();
        let before = self.cards(Some(shelf).filter(|_| !ids.is_empty()))?;
        let cards: Vec<_> = before.iter().filter(|card| !ids.contains(&card.id)).cloned().collect();
        match cards.len() == before.len() {
            true => Ok(shelf.clone()),
            false => self.shelve(&shelf.scope, Some(shelf), (&before, &cards), &BTreeMap::new()),
        }
    }

    fn keep_only(&self, folder: &str, wanted: &HashSet<String>) -> Result<(), Fault> {
        let spare = self.names_in(folder).map(|name| format!("{folder}/{name}")).filter(|name| !wanted.contains(name));
        spare.into_iter().try_for_each(|name| self.with_file(&name, |path| fs::remove_file(path)))
    }
}
