//! What the user does with knowledge: look, add, settle, forget and roll back.

use hwcode_core::Fault;
use hwcode_guard::Redactor;
use jiff::Timestamp;

use crate::learn::{Lesson, fingerprint, has_room};
use crate::store::{Draft, Grave, Manifest};
use crate::terms::Terms;
use crate::{Body, Card, Edition, Item, Kind, Learned, Scope, Source, Store};

const SHORTEST_ID: usize = 4;

/// What becomes of a pending item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// It is used, in place of the item that it conflicts with.
    Accept,
    /// It is used beside that item.
    Both,
    /// It is forgotten.
    Reject,
}

impl Store {
    /// The user's items and those of `project`, or with `None` of all projects. Pending ones are among them.
    pub fn items(&self, project: Option<&Scope>) -> Result<Vec<Item>, Fault> {
        self.reading(&self.pin(None)?, |manifest| self.items_in(manifest, project))
    }

    /// By its id or the start of it.
    pub fn item(&self, id: &str) -> Result<(Item, Body), Fault> {
        self.reading(&self.pin(None)?, |manifest| self.find(manifest, id)?.ok_or_else(|| unknown(id)))
    }

    pub fn remember(&self, text: &str, scope: Scope, redactor: &Redactor) -> Result<Learned, Fault> {
        let source = Source { session: None, line: 0, time: Timestamp::now() };
        let lesson = Lesson::told(text, scope, source, redactor);
        let lesson = lesson.map_err(|why| Fault::usage("cannot remember that").cause(why))?;
        let (mut draft, card) = (self.draft()?, lesson.card());
        let is_held = |known: &Card| known.id == card.id && known.held.is_some();
        if draft.cards(&lesson.scope)?.iter().any(is_held) {
            draft.remove(&lesson.scope, &card.id)?;
        }
        let learned = draft.learn(lesson)?;
        draft.publish(format!("remembered {}", card.id), None).map(|()| learned)
    }

    pub fn resolve(&self, id: &str, resolution: Resolution) -> Result<Item, Fault> {
        let mut draft = self.draft()?;
        let (item, body) = self.find(&draft.manifest, id)?.ok_or_else(|| unknown(id))?;
        let (mut card, scope) = (item.card.clone(), &item.project);
        let Some(held) = card.held.take() else {
            return Err(
                Fault::usage(format!("{} is not pending", card.id)).hint("`hwcode knowledge pending` lists those")
            );
        };
        let change = format!("settled {}", card.id);
        if resolution == Resolution::Reject {
            draft.bury(&item, &body)?;
            return draft.publish(change, None).map(|()| item);
        }
        card.replaced = held.against.filter(|_| resolution == Resolution::Accept);
        if !has_room(scope, draft.cards(scope)?, &card, card.replaced.as_deref()) {
            return Err(Fault::new(format!("the rules for {scope} are full"))
                .hint("make room with `hwcode knowledge forget ID`, then try again"));
        }
        // What it replaces may be in another scope.
        let items = self.items_in(&draft.manifest, None)?;
        for old in items.iter().filter(|old| Some(&old.card.id) == card.replaced.as_ref()).chain([&item]) {
            draft.remove(&old.project, &old.card.id)?;
        }
        draft.insert(scope, card.clone(), body)?;
        draft.publish(change, None).map(|()| Item { card, ..item })
    }

    /// It may also be an item that only an older generation still has.
    pub fn forget(&self, id: &str) -> Result<Item, Fault> {
        let mut draft = self.draft()?;
        let (item, body) = self.find_anywhere(id)?.ok_or_else(|| unknown(id))?;
        draft.bury(&item, &body)?;
        // A topic grows by revision, so its earlier versions hold much of the same text.
        let mut earlier = item.card.replaced.clone().filter(|_| item.card.kind == Kind::Topic);
        while let Some(id) = earlier.take().filter(|id| draft.graves.iter().all(|grave| grave.id != *id)) {
            if let Some((version, body)) = self.find_anywhere(&id)? {
                draft.bury(&version, &body)?;
                earlier = version.card.replaced;
            }
        }
        draft.publish(format!("forgot {}", item.card.id), None).map(|()| item)
    }

    /// Publishes an earlier edition again, and gives its number. The cursors stay, so what is undone is not reviewed
    /// a second time.
    pub fn rollback(&self, to: Option<u64>) -> Result<u64, Fault> {
        self.recover()?;
        let mut draft = self.draft()?;
        let to = to.unwrap_or(draft.manifest.edition.before);
        let history = "`hwcode knowledge history` lists the generations";
        if to == draft.manifest.edition.generation {
            return Err(Fault::usage("there is nothing to roll back").hint(history));
        } else if to != 0 && !self.editions()?.iter().any(|edition| edition.generation == to) {
            return Err(Fault::usage(format!("generation {to} is not kept")).hint(history));
        }
        let target = self.manifest(to)?;
        draft.manifest.shelves = target.shelves;
        draft.manifest.removals += 1;
        draft.publish(format!("rolled back to {to}"), Some(target.edition.before)).map(|()| to)
    }

    pub(crate) fn items_in(&self, manifest: &Manifest, project: Option<&Scope>) -> Result<Vec<Item>, Fault> {
        let applies = |scope: &Scope| project.is_none_or(|project| scope == project || *scope == Scope::USER);
        let mut items = Vec::new();
        for shelf in manifest.shelves.values().filter(|shelf| applies(&shelf.scope)) {
            items.extend(self.cards(Some(shelf))?.into_iter().map(|card| Item { card, project: shelf.scope.clone() }));
        }
        Ok(items)
    }

    /// In the newest generation that has it.
    fn find_anywhere(&self, id: &str) -> Result<Option<(Item, Body)>, Fault> {
        let find = |edition: Edition| self.manifest(edition.generation).and_then(|it| self.find(&it, id)).transpose();
        self.editions()?.into_iter().find_map(find).transpose()
    }

    fn find(&self, manifest: &Manifest, id: &str) -> Result<Option<(Item, Body)>, Fault> {
        let start = id.trim().to_lowercase();
        let mut matches = self.items_in(manifest, None)?;
        matches.retain(|item| start.len() >= SHORTEST_ID && item.card.id.starts_with(&start));
        if matches.len() > 1 {
            return Err(Fault::usage(format!("{} ids start with `{id}`", matches.len())).hint("give more of the id"));
        }
        matches.pop().map(|item| self.read(&item.card.body_path()).map(|body| (item, body))).transpose()
    }
}

impl Draft<'_> {
    fn bury(&mut self, Item { card, project }: &Item, body: &Body) -> Result<(), Fault> {
        self.remove(project, &card.id)?;
        let (text, terms) = (fingerprint(&body.text), Terms::of(&body.text));
        self.graves.push(Grave {
            id: card.id.clone(),
            scope: project.clone(),
            text,
            terms,
            time: Some(Timestamp::now()),
        });
        self.save_graves()
    }
}

fn unknown(id: &str) -> Fault {
    Fault::usage(format!("nothing is known as `{id}`")).hint("`hwcode knowledge list` shows the ids")
}
