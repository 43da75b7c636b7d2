//! Fits a lesson into what is known: a repeat reinforces, a safe revision replaces, and a doubt waits for the user.

use hwcode_core::{Fault, is_unseen};
use hwcode_guard::Redactor;
use hwcode_secrets::passwords_in;
use serde::Serialize;

use crate::item::{LONGEST_RULE, id_of, short_digest};
use crate::prompt::{room, rule_line};
use crate::store::{Draft, Grave};
use crate::terms::{self, Terms};
use crate::{Basis, Body, Card, Held, Kind, Scope, Source};

const KEPT_SOURCES: usize = 5;
/// In one scope. The oldest gives way.
const MOST_PENDING: usize = 50;
pub(crate) const HOLDS_A_SECRET: &str = "it seems to hold a secret; name the variable or the file that holds the value";

#[derive(Clone, Debug)]
pub(crate) struct Lesson {
    pub kind: Kind,
    pub scope: Scope,
    /// The project in which it was said.
    pub taught_in: Scope,
    pub body: Body,
    pub basis: Basis,
    pub source: Source,
    /// The start of an id, for each of these two.
    pub replaces: Option<String>,
    pub conflicts: Option<String>,
    /// Why the user must see it first.
    pub doubt: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Learned {
    Added { id: String },
    Reinforced { id: String },
    Replaced { id: String, old: String },
    Pending { id: String, reason: String },
    Refused { reason: String },
}

impl std::fmt::Display for Learned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Added { id } => write!(f, "Remembered as {id}."),
            Self::Reinforced { id } => write!(f, "Already known, as {id}."),
            Self::Replaced { id, old } => write!(f, "Remembered as {id}, in place of {old}."),
            Self::Pending { id, reason } => {
                write!(f, "Not in use yet: {reason}. To settle it: `hwcode knowledge resolve {id} accept|both|reject`.")
            }
            Self::Refused { reason } => write!(f, "Not remembered: {reason}."),
        }
    }
}

impl Lesson {
    /// A rule that the user asked for.
    pub fn told(text: &str, scope: Scope, source: Source, redactor: &Redactor) -> Result<Self, String> {
        let text = visible_line(text);
        if Terms::of(&text) == Terms::default() {
            return Err("the rule says nothing".to_owned());
        } else if text.len() > LONGEST_RULE {
            return Err(format!("a rule has at most {LONGEST_RULE} bytes; longer instructions belong in AGENTS.md"));
        } else if holds_secret(&text, "", redactor) {
            return Err(HOLDS_A_SECRET.to_owned());
        }
        let body = Body { title: text.clone(), keywords: Vec::new(), quote: text.clone(), text };
        let (replaces, conflicts, doubt) = Default::default();
        Ok(Self {
            kind: Kind::Rule,
            taught_in: scope.clone(),
            scope,
            body,
            basis: Basis::User,
            source,
            replaces,
            conflicts,
            doubt,
        })
    }

    pub fn card(&self) -> Card {
        Card {
            id: id_of(&self.scope, &self.body.text),
            kind: self.kind,
            title: self.body.title.clone(),
            keywords: self.body.keywords.clone(),
            basis: self.basis,
            sources: vec![self.source.clone()],
            seen: 1,
            replaced: None,
            held: None,
        }
    }
}

/// So that a rule cannot pass for more of the prompt than its own line, nor hide part of itself from the user.
pub(crate) fn visible_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || is_unseen(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The redactor knows values and shapes. A password that the user simply typed has only its place to give it away, in
/// the text itself or in what was `said` before it was reworded.
pub(crate) fn holds_secret(text: &str, said: &str, redactor: &Redactor) -> bool {
    redactor.redact(text).contains("[redacted:")
        || !passwords_in(text).is_empty()
        || passwords_in(said).iter().any(|password| text.contains(password))
}

pub(crate) fn fingerprint(text: &str) -> String {
    short_digest(terms::plain(text).as_bytes())
}

/// Whether `card` fits beside the other rules, once `leaving` has gone.
pub(crate) fn has_room(scope: &Scope, cards: &[Card], card: &Card, leaving: Option<&str>) -> bool {
    let rules = cards.iter().filter(|it| it.is_active(Kind::Rule) && Some(it.id.as_str()) != leaving);
    card.kind == Kind::Topic || rules.chain([card]).map(|it| rule_line(it).len()).sum::<usize>() <= room(scope).0
}

impl Draft<'_> {
    pub fn learn(&mut self, lesson: Lesson) -> Result<Learned, Fault> {
        let (mut card, scope) = (lesson.card(), &lesson.scope);
        for scope in [scope, &Scope::USER] {
            let id = id_of(scope, &lesson.body.text);
            if let Some(known) = self.cards(scope)?.iter_mut().find(|known| known.id == id) {
                return Ok(reinforce(known, lesson.source));
            }
        }
        let (text, terms) = (fingerprint(&lesson.body.text), Terms::of(&lesson.body.text));
        let applies = |grave: &Scope| grave == scope || [grave, scope].contains(&&Scope::USER);
        // What the user says after having it forgotten is their newer word.
        let is_overruled =
            |grave: &Grave| lesson.basis == Basis::User && grave.time.is_none_or(|time| time < lesson.source.time);
        let graves = self.graves.iter().filter(|grave| applies(&grave.scope) && !is_overruled(grave));
        let alike: Vec<_> = graves.filter(|grave| grave.text == text || grave.terms.resembles(&terms)).collect();
        if alike.iter().any(|grave| grave.text == text || terms.share_in(&grave.terms) >= 1.0) {
            return Ok(Learned::Refused { reason: "the user had it forgotten".to_owned() });
        }
        let doubt = lesson.doubt.or((!alike.is_empty()).then_some("it resembles something that you had forgotten"));
        if self.graves.extract_if(.., |grave| grave.id == card.id).count() > 0 {
            self.save_graves()?;
        }

        let (against, conflict) = self.rival_in_either_scope(&lesson, &terms)?;
        let cards = self.cards(scope)?;
        let is_full = !has_room(scope, cards, &card, against.as_deref());
        let reason = doubt.or(conflict).or(is_full.then_some("the rules are full, so one must be forgotten first"));
        let id = card.id.clone();
        let learned = match (reason.map(str::to_owned), against) {
            (Some(reason), against) => {
                let held: Vec<_> = cards.iter().filter(|it| it.held.is_some()).map(|it| it.id.clone()).collect();
                held.iter().rev().skip(MOST_PENDING - 1).try_for_each(|oldest| self.remove(scope, oldest))?;
                card.held = Some(Held { reason: reason.clone(), against });
                Learned::Pending { id, reason }
            }
            (None, Some(old)) => {
                self.remove(scope, &old)?;
                card.replaced = Some(old.clone());
                Learned::Replaced { id, old }
            }
            (None, None) => Learned::Added { id },
        };
        self.insert(scope, card, lesson.body).map(|()| learned)
    }

    /// A project's rules and those for all projects are in one prompt, so they can disagree too.
    fn rival_in_either_scope(
        &mut self,
        lesson: &Lesson,
        terms: &Terms,
    ) -> Result<(Option<String>, Option<&'static str>), Fault> {
        let (own, conflict) = rival(lesson, terms, self.cards(&lesson.scope)?);
        if let Some(own) = own {
            return Ok((Some(own.id.clone()), conflict));
        }
        let (other, reason) = match lesson.scope == Scope::USER {
            true => (&lesson.taught_in, "it may conflict with an item of this project"),
            false => (&Scope::USER, "it may conflict with an item for all projects"),
        };
        Ok(match rival(lesson, terms, self.cards(other)?).0 {
            // The same words for more projects are no conflict.
            Some(other) if terms::plain(&other.title) != terms::plain(&lesson.body.title) => {
                (Some(other.id.clone()), Some(reason))
            }
            _ => (None, conflict),
        })
    }
}

fn reinforce(known: &mut Card, source: Source) -> Learned {
    if !known.sources.iter().any(|it| (&it.session, it.line) == (&source.session, source.line)) {
        known.seen += 1;
        known.sources.push(source);
        if known.sources.len() > KEPT_SOURCES {
            known.sources.remove(1);
        }
    }
    match &known.held {
        Some(held) => Learned::Pending { id: known.id.clone(), reason: held.reason.clone() },
        None => Learned::Reinforced { id: known.id.clone() },
    }
}

/// The item that the lesson bears on, and why it cannot simply replace that one.
fn rival<'c>(lesson: &Lesson, terms: &Terms, cards: &'c [Card]) -> (Option<&'c Card>, Option<&'static str>) {
    const CONFLICT: &str = "it may conflict with what is known";
    let active = || cards.iter().filter(|card| card.held.is_none());
    let named = |start: &String| active().find(|card| start.len() >= 6 && card.id.starts_with(start));
    if let Some(start) = &lesson.replaces {
        let Some(old) = named(start) else { return (None, Some("it revises an item that is not in its scope")) };
        let subject = Terms::of(&format!("{} {}", old.title, old.keywords.join(" ")));
        let Body { title, text, quote, .. } = &lesson.body;
        let objections = [
            (old.kind != lesson.kind, "it would replace an item of another kind"),
            (old.basis == Basis::User && lesson.basis == Basis::Check, "it would replace what you said yourself"),
            (old.last_taught() > lesson.source.time, "it would replace something newer"),
            (
                subject.shared_with(&Terms::of(&format!("{title} {text} {quote}"))) == 0,
                "it would replace an item on another subject",
            ),
        ];
        return (Some(old), objections.into_iter().find_map(|(holds, objection)| holds.then_some(objection)));
    }
    if let Some(start) = &lesson.conflicts {
        return (named(start), Some(CONFLICT));
    }
    let alike = active().filter(|card| card.kind == lesson.kind).find(|card| match card.kind {
        Kind::Rule => Terms::of(&card.title).resembles(terms),
        Kind::Topic => card.title.eq_ignore_ascii_case(&lesson.body.title),
    });
    (alike, alike.map(|_| CONFLICT))
}
