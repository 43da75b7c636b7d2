//! One round of review: each log that has grown, one request at a time.

mod page;
mod scan;
mod spent;
mod transcript;
mod vet;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hwcode_core::{Fault, Log, off_thread};
use hwcode_guard::Redactor;
use hwcode_model::{Conversation, Ending, Message, Model, ModelError};
use jiff::Timestamp;
use page::Page;
use scan::Grown;
use serde::Serialize;
pub use spent::Spent;
pub(crate) use transcript::Transcript;
use transcript::Voice;
pub(crate) use vet::rule_follows_from;
use vet::{Judge, Proposal};

use crate::store::Cursor;
use crate::terms::Phrases;
use crate::{Learned, Seat, Store};

const SMALLEST_PAGE: u64 = 2000;
const LARGEST_PAGE: u64 = 24_000;
const LONGEST_REPLY: u64 = 8000;

/// A process's access to a model.
#[derive(Clone)]
pub struct Reviewer {
    pub model: Model,
    pub endpoint: String,
    pub redactor: Arc<Redactor>,
    pub daily_tokens: u64,
}

/// Which logs a round takes.
#[derive(Clone, Copy)]
pub enum Sessions {
    /// Even those that failed a moment ago.
    All,
    /// Those with something to say. A session that was at work within this time can go on working alone for a page.
    Due(Duration),
    /// Only those that have not changed for this long.
    QuietFor(Duration),
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub requests: u64,
    pub tokens: u64,
    pub lessons: Vec<Learned>,
    /// Each log whose review failed, and why. Its cursor has not moved.
    pub failures: Vec<(String, String)>,
    /// The endpoints that the other lines of these logs went to.
    pub other_endpoints: BTreeSet<String>,
    /// Why the round ended early.
    pub stopped: Option<Fault>,
}

enum Setback {
    /// The other sessions can go on.
    Session(String),
    Round(Fault),
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Round(fault)
    }
}

struct Round<'a> {
    store: &'a Store,
    reviewer: &'a Reviewer,
    seat: &'a Seat,
    sessions: Sessions,
    report: Report,
    /// Logs in which there was nothing to ask about. Their cursors move together, at the end.
    passed: Vec<(String, Cursor)>,
}

pub async fn review(store: &Store, reviewer: &Reviewer, seat: &Seat, sessions: Sessions) -> Result<Report, Fault> {
    let (scanned, endpoint) = (store.clone(), reviewer.endpoint.clone());
    let (grown, gone) = off_thread(move || scanned.recover().and_then(|()| scan::scan(&scanned, &endpoint))).await?;
    let mut round = Round { store, reviewer, seat, sessions, report: Report::default(), passed: Vec::new() };
    let before = Spent::today(store)?;
    let rival = if matches!(sessions, Sessions::All) { &seat.is_wanted_now } else { &seat.is_wanted };
    for log in grown.into_iter().take_while(|_| !rival.is_cancelled()) {
        let is_resting = before.failures.get(&log.name).is_some_and(|failure| failure.retry_at > Timestamp::now());
        match sessions {
            Sessions::QuietFor(time) if log.quiet_for < time => continue,
            Sessions::Due(_) | Sessions::QuietFor(_) if is_resting => continue,
            _ => {}
        }
        match round.review_log(log.clone()).await {
            Ok(()) if before.failures.contains_key(&log.name) => {
                round.note(|it| drop(it.failures.remove(&log.name)))?
            }
            Ok(()) => {}
            Err(Setback::Session(reason)) => {
                round.note(|spent| spent.fail(&log.name, reason.clone()))?;
                round.report.failures.push((log.name, reason));
            }
            Err(Setback::Round(fault)) => {
                round.report.stopped = Some(fault);
                break;
            }
        }
    }
    let stopped = round.report.stopped.as_ref().map(Fault::to_string);
    if stopped != before.stopped {
        round.note(|spent| spent.stopped = stopped)?;
    }
    round.finish(gone).await
}

impl Round<'_> {
    async fn review_log(&mut self, mut log: Grown) -> Result<(), Setback> {
        let path = log.path.clone();
        let transcript = off_thread(move || Transcript::read(&path)).await;
        let transcript = Arc::new(transcript.map_err(|fault| Setback::Session(fault.what))?);
        let Reviewer { model, endpoint, redactor, .. } = self.reviewer;
        let endpoints = transcript.lines.iter().filter_map(|line| line.audience.endpoint.as_ref());
        self.report.other_endpoints.extend(endpoints.filter(|other| *other != endpoint).cloned());
        // A byte for each token of the window leaves most of it to the instructions and the reply.
        let bytes = model.window(None).clamp(SMALLEST_PAGE, LARGEST_PAGE) as usize;
        let (mut done, mut foreign) = (log.cursor.line, None::<Arc<Phrases>>);
        loop {
            let mut page = Page::after(&transcript, done, endpoint, bytes);
            let is_at_work = matches!(self.sessions, Sessions::Due(time) if log.quiet_for < time);
            if is_at_work && page.is_last && !page.has(&[Voice::User]) && Log::is_live(&log.path) {
                return Ok(());
            }
            let (cursor, is_last) =
                (Cursor { line: page.end, size: if page.is_last { log.size } else { 0 } }, page.is_last);
            let mut is_published = false;
            if page.has(&[Voice::User, Voice::Checked, Voice::Ran]) {
                let (source, known) = (transcript.clone(), foreign.take());
                let phrases =
                    off_thread(move || known.map_or_else(|| source.foreign_phrases().map(Arc::new), Ok)).await;
                let phrases = phrases.map_err(|fault| Setback::Session(fault.what))?;
                page.clean(&phrases, redactor, bytes);
                if page.has(&[Voice::User, Voice::Checked, Voice::Ran]) {
                    self.review_page(page, phrases.clone(), &log, cursor).await?;
                    (log.cursor, is_published) = (cursor, true);
                }
                foreign = Some(phrases);
            }
            if is_last {
                self.passed.extend((!is_published).then_some((log.name, cursor)));
                return Ok(());
            }
            done = cursor.line;
        }
    }

    async fn review_page(
        &mut self,
        mut page: Page,
        foreign: Arc<Phrases>,
        log: &Grown,
        to: Cursor,
    ) -> Result<(), Setback> {
        let (store, reviewer) = (self.store.clone(), self.reviewer.clone());
        let recalling = store.clone();
        let page = off_thread(move || page.recall(&recalling).map(|()| page)).await?;
        let proposals = self.ask(reviewer.redactor.redact(&page.request()).into_owned()).await?;
        let log = log.clone();
        let publish = move || {
            let (mut draft, judge) = (store.draft()?, Judge::new(&page, &foreign, &reviewer.redactor));
            let mut cursors = draft.cursors(&reviewer.endpoint)?;
            // A leader that stepped down may still have been writing when this round began.
            if cursors.insert(log.name, to).unwrap_or_default().line != log.cursor.line {
                return Err(Fault::new("another process has just reviewed the same lines").hint("try again"));
            }
            let mut learn = |proposal| match judge.vet(proposal) {
                Ok(lesson) => draft.learn(lesson),
                Err(reason) => Ok(Learned::Refused { reason: reason.to_owned() }),
            };
            let lessons = proposals.into_iter().map(&mut learn).collect::<Result<Vec<_>, _>>()?;
            draft.set_cursors(&reviewer.endpoint, &cursors)?;
            draft.publish(format!("reviewed {}", page.session), None).map(|()| lessons)
        };
        self.report.lessons.extend(off_thread(publish).await?);
        Ok(())
    }

    async fn ask(&mut self, request: String) -> Result<Vec<Proposal>, Setback> {
        let Reviewer { model, daily_tokens, .. } = self.reviewer;
        let mut conversation = Conversation::new(hwcode_templates::REVIEW.to_owned(), Vec::new());
        let longest_reply = LONGEST_REPLY.min(model.window(None) / 4);
        conversation.limit_reply(Some(longest_reply));
        conversation.push(Message::user(request));
        // The most that it can cost is counted first, so neither a long reply nor a kill gets past the cap.
        let (most, used) = (conversation.estimated_tokens() + longest_reply, Spent::today(self.store)?.tokens);
        if used.saturating_add(most) > *daily_tokens {
            let capped = Fault::new(format!(
                "reviews have used {used} of today's {daily_tokens} tokens, and the next may take {most}"
            ));
            return Err(capped
                .hint("they go on tomorrow, or after `hwcode config set knowledge.daily_tokens N`")
                .into());
        }
        self.note(|spent| (spent.tokens, spent.requests) = (spent.tokens + most, spent.requests + 1))?;
        let done = model.complete(&mut conversation, None, &mut |_| {}, &self.seat.is_wanted_now).await;
        let tokens = match &done {
            Ok(done) => done.usage.total(),
            Err(ModelError::Cancelled | ModelError::Truncated { .. } | ModelError::ReplyTooLarge) => most,
            Err(_) => 0,
        };
        self.note(|spent| spent.tokens = spent.tokens.saturating_sub(most).saturating_add(tokens))?;
        self.report.requests += 1;
        self.report.tokens = self.report.tokens.saturating_add(tokens);
        match done {
            Ok(done) if done.ending == Ending::Length => Err(Setback::Session("the review was cut off".to_owned())),
            Ok(done) => vet::proposals(&done.reply.text)
                .map_err(|why| Setback::Session(format!("the review is malformed: {why}"))),
            Err(
                error @ (ModelError::ContextOverflow { .. }
                | ModelError::Truncated { .. }
                | ModelError::Rejected { .. }
                | ModelError::ReplyTooLarge),
            ) => Err(Setback::Session(error.to_string())),
            Err(error) => Err(Setback::Round(error.into())),
        }
    }

    fn note(&self, change: impl FnOnce(&mut Spent)) -> Result<(), Fault> {
        let mut spent = Spent::today(self.store)?;
        change(&mut spent);
        spent.save(self.store)
    }

    async fn finish(self, gone: Vec<String>) -> Result<Report, Fault> {
        let (store, endpoint, passed) = (self.store.clone(), self.reviewer.endpoint.clone(), self.passed);
        if !passed.is_empty() || !gone.is_empty() {
            let publish = move || {
                let mut draft = store.draft()?;
                let mut cursors = draft.cursors(&endpoint)?;
                cursors.extend(passed);
                for name in &gone {
                    cursors.remove(name);
                }
                draft.set_cursors(&endpoint, &cursors)?;
                draft.publish(String::new(), None)
            };
            off_thread(publish).await?;
        }
        Ok(self.report)
    }
}
