//! What the knowledge commands answer: for scripts, for a terminal and for the screen.

use hwcode_core::Fault;
use hwcode_knowledge::{Item, Kind, Learned, Report, Scope, Source, Store};
use serde::Serialize;
use serde_json::{Value, json};

use crate::console::text::{self, Tone, note};

/// More than this many topics are for `search`.
const LISTED_TOPICS: usize = 50;
pub const ITEMS: [&str; 3] = ["ID", "KIND", "TITLE"];

type Row = [String; 3];

pub struct Shown {
    pub json: Value,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    /// The heading of a list, and what to say if it is empty. Without one, each row is a name and a value.
    list: Option<([&'static str; 3], &'static str)>,
}

impl Shown {
    pub fn new(json: impl Serialize, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { json: json!(json), rows: rows.into_iter().collect(), notes: Vec::new(), list: None }
    }

    pub fn list(
        json: impl Serialize,
        heading: [&'static str; 3],
        rows: impl IntoIterator<Item = Row>,
        when_empty: &'static str,
    ) -> Self {
        Self { list: Some((heading, when_empty)), ..Self::new(json, rows) }
    }

    pub fn print(self) -> Result<(), Fault> {
        match self.list {
            Some((heading, when_empty)) => text::list(heading, self.rows, when_empty)?,
            None => {
                let facts = self.rows.into_iter().map(|[name, value, _]| [name.to_lowercase(), value]);
                text::result(text::table(&Vec::from_iter(facts)))?;
            }
        }
        self.notes.iter().for_each(|text| note(Tone::Faint, text));
        Ok(())
    }

    pub fn on_screen(self) -> Vec<(String, String)> {
        let when_empty = self.list.filter(|_| self.rows.is_empty()).map(|(_, text)| text.to_owned());
        let rows =
            self.rows.into_iter().map(|[name, value, more]| (name, format!("{value:5}  {more}").trim_end().into()));
        rows.chain(when_empty.into_iter().chain(self.notes).map(|text| (String::new(), text))).collect()
    }
}

pub fn row(name: impl ToString, value: impl ToString) -> Row {
    [name.to_string(), value.to_string(), String::new()]
}

fn origin(source: &Source) -> String {
    source.session.as_ref().map_or_else(|| "typed by you".to_owned(), |session| format!("session {session}"))
}

fn summary(Item { card, project }: &Item, here: &Scope) -> Row {
    let place = if project == here { String::new() } else { format!("{project}; ") };
    let from = card.sources.first().map(origin).unwrap_or_default();
    [card.id.clone(), card.kind.to_string(), format!("{} ({place}{from})", card.title)]
}

pub fn list(mut items: Vec<Item>, here: &Scope) -> Shown {
    let waiting = items.extract_if(.., |item| item.card.held.is_some()).count();
    items.sort_by_key(|item| (item.card.kind == Kind::Topic, std::cmp::Reverse(item.card.last_taught())));
    let listed = items.iter().filter(|item| item.card.kind == Kind::Rule).count() + LISTED_TOPICS;
    let more = items.len().checked_sub(listed).filter(|more| *more > 0);
    let rows = items.iter().take(listed).map(|item| summary(item, here));
    let when_empty = "Nothing is known here yet. `hwcode knowledge review` reviews your sessions now.";
    let mut shown = Shown::list(&items, ITEMS, rows, when_empty);
    shown.notes.extend(more.map(|more| format!("Older topics: {more}, which `search` finds.")));
    shown.notes.extend((waiting > 0).then(|| format!("Pending: {waiting}, which `pending` lists.")));
    shown
}

pub fn pending(items: &[Item], here: &Scope) -> Shown {
    let (mut waiting, mut rows) = (Vec::new(), Vec::new());
    for (item, held) in items.iter().filter_map(|item| Some((item, item.card.held.as_ref()?))) {
        let against = items.iter().find(|other| Some(&other.card.id) == held.against.as_ref());
        let against = against.map(|other| format!(": {} {}", other.card.id, other.card.title)).unwrap_or_default();
        rows.extend([summary(item, here), [String::new(), String::new(), format!("{}{against}", held.reason)]]);
        waiting.push(item);
    }
    let mut shown = Shown::list(&waiting, ITEMS, rows, "Nothing waits for you.");
    shown
        .notes
        .extend((!waiting.is_empty()).then(|| "To decide: hwcode knowledge resolve ID accept|both|reject".into()));
    shown
}

pub fn show(store: &Store, id: &str) -> Result<Shown, Fault> {
    let (item, body) = store.item(id)?;
    let (card, mut json) = (&item.card, json!(item));
    (json["text"], json["quote"]) = (json!(body.text), json!(body.quote));
    let mut rows = vec![row(&card.id, format!("a {} for {}", card.kind, item.project))];
    if card.kind == Kind::Topic {
        rows.extend([row("Title", &card.title), row("Keywords", card.keywords.join(", "))]);
    }
    rows.extend(body.text.lines().enumerate().map(|(index, line)| row(if index == 0 { "Text" } else { "" }, line)));
    rows.extend([row("Rests on", format!("“{}”", body.quote)), row("Times taught", card.seen)]);
    rows.extend(
        card.sources
            .iter()
            .map(|source| row("From", format!("{}, {}", origin(source), hwcode_core::moment(source.time)))),
    );
    rows.extend(card.replaced.iter().map(|old| row("Replaced", old)));
    rows.extend(card.held.iter().map(|held| row("Pending", &held.reason)));
    Ok(Shown::new(json, rows))
}

pub fn reviewed(report: Report) -> (Shown, Result<(), Fault>) {
    let cost = format!("requests: {}; tokens: {}", report.requests, report.tokens);
    let is_idle = report.requests == 0 && report.stopped.is_none() && report.failures.is_empty();
    let mut rows = vec![row("Reviewed", if is_idle { "nothing is new" } else { &cost })];
    let lesson =
        |lesson: &Learned| row(if matches!(lesson, Learned::Refused { .. }) { "Refused" } else { "Lesson" }, lesson);
    rows.extend(report.lessons.iter().map(lesson));
    rows.extend(report.failures.iter().map(|(log, why)| row("Failed", format!("{log}: {why}"))));
    let elsewhere = |endpoint| row("Left", format!("what went to {endpoint}, which only that endpoint reviews"));
    rows.extend(report.other_endpoints.iter().map(elsewhere));
    let failed = Fault::new("some sessions could not be reviewed").hint("nothing of them is lost; try again later");
    let fault = report.stopped.clone().or((!report.failures.is_empty()).then_some(failed));
    (Shown::new(report, rows), fault.map_or(Ok(()), Err))
}
