//! Holds what the reviewer proposes against the lines that it was shown. Nothing rests on its word alone.

use hwcode_guard::Redactor;
use serde::Deserialize;

use super::page::{Page, Recalled, sentences};
use super::transcript::Voice;
use crate::item::{LONGEST_RULE, LONGEST_TOPIC};
use crate::learn::{Lesson, holds_secret, visible_line};
use crate::reach::Reach;
use crate::terms::{self, Phrases, Terms};
use crate::{Basis, Body, Kind, Scope, Source};

const MOST_LESSONS: usize = 64;
const LONGEST_TITLE: usize = 120;
const MOST_KEYWORDS: usize = 10;
const LONGEST_KEYWORD: usize = 32;
/// The share of a rule's terms that its line must have, and of a topic's that the page must have.
const RULE_SUPPORT: f64 = 0.65;
const TOPIC_SUPPORT: f64 = 0.5;
/// What a rule may say about a check, beyond the command itself.
const ABOUT_CHECKS: &str = "run check test verify pass command 运行 检查 测试 命令";

#[derive(Debug, Deserialize)]
pub struct Proposal {
    kind: Kind,
    text: String,
    line: u64,
    quote: String,
    title: Option<String>,
    keywords: Option<Vec<String>>,
    scope: Option<String>,
    replaces: Option<String>,
    conflicts: Option<String>,
}

/// The one JSON object in a reply, which models like to wrap in a fence or a sentence.
pub fn proposals(reply: &str) -> Result<Vec<Proposal>, String> {
    #[derive(Deserialize)]
    struct Review {
        lessons: Vec<Proposal>,
    }
    let reply = reply.rsplit("</think>").next().unwrap_or(reply);
    let json = &reply[reply.find('{').ok_or("it holds no JSON")?..];
    let review = Review::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        // The error's own words may quote the reply.
        format!("it is not the JSON that was asked for (line {}, column {})", error.line(), error.column())
    })?;
    match review.lessons.len() {
        ..=MOST_LESSONS => Ok(review.lessons),
        count => Err(format!("it has {count} lessons")),
    }
}

/// Whether a rule says no more than `words` do, and denies nothing that they affirm.
pub fn rule_follows_from(rule: &str, words: &str) -> bool {
    let terms = Terms::of(rule);
    // Neighbouring sentences only: a long message has words enough to make any rule from.
    let sentences: Vec<_> = sentences(words).collect();
    let passages = sentences.windows(sentences.len().clamp(1, 3)).map(<[_]>::concat);
    let mut supporting = passages.filter(|passage| terms.share_in(&Terms::of(passage)) >= RULE_SUPPORT);
    supporting.any(|passage| !terms::contradict(rule, &passage)) && has_no_new_address(rule, words)
}

fn has_no_new_address(text: &str, words: &str) -> bool {
    let mut hosts = text.split("://").skip(1).map(|rest| {
        rest.split(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c))
            .next()
            .unwrap_or(rest)
            .trim_end_matches('.')
    });
    hosts.all(|host| words.contains(host))
}

pub struct Judge<'a> {
    page: &'a Page,
    foreign: &'a Phrases,
    redactor: &'a Redactor,
    shown: Terms,
    /// The agent has read what is known too, in its prompt or a lookup. That does not make it foreign.
    known: Phrases,
    /// All that was shown but the agent's talk.
    evidence: String,
}

impl<'a> Judge<'a> {
    pub fn new(page: &'a Page, foreign: &'a Phrases, redactor: &'a Redactor) -> Self {
        let texts = |with_agent: bool| {
            let lines = page.lines.iter().filter(|line| with_agent || line.voice != Voice::Agent);
            lines.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
        };
        let known: Vec<_> = page.known.iter().map(|item| item.text.as_str()).collect();
        let [shown, evidence] = [true, false].map(|with_agent| format!("{}\n{}", texts(with_agent), known.join("\n")));
        Self { page, foreign, redactor, shown: Terms::of(&shown), known: Phrases::of(known), evidence }
    }

    /// An error says why the proposal is refused, and quotes none of it.
    pub fn vet(&self, proposal: Proposal) -> Result<Lesson, &'static str> {
        let quote = terms::plain(&proposal.quote);
        let sound = self.page.lines.iter().filter(|it| matches!(it.voice, Voice::User | Voice::Checked | Voice::Ran));
        let quoted = sound.filter(|line| !quote.is_empty() && terms::plain(&line.text).contains(&quote));
        // Models miscount, so the words decide, and the number only among lines that have them.
        let line = quoted.min_by_key(|line| line.number.abs_diff(proposal.line));
        let line = line.ok_or("it quotes neither the user nor a command that passed")?;

        // The model chose its own commands, so their success makes a note at most.
        let is_rule = proposal.kind == Kind::Rule && line.voice != Voice::Ran && proposal.text.len() <= LONGEST_RULE;
        let body = body_of(&proposal, is_rule).ok_or("it is empty or too long")?;
        let parts = [&body.title, &body.keywords.join(" "), &body.text];
        let (terms, is_users) = (Terms::of(&body.text), line.voice == Voice::User);
        let words = if is_users { line.text.clone() } else { format!("{ABOUT_CHECKS} {}", line.text) };
        // The agent has read a check's command in its brief, too.
        let only_names_check = is_rule && !is_users && terms.share_in(&Terms::of(&words)) >= 1.0;
        if !only_names_check
            && parts.iter().any(|part| self.foreign.overlap(&Phrases::of([part.as_str()]).without(&self.known)))
        {
            return Err("it repeats text that the agent read");
        } else if parts.into_iter().chain([&body.quote]).any(|part| holds_secret(part, &self.evidence, self.redactor)) {
            return Err("it holds a secret");
        } else if !parts.iter().all(|part| has_no_new_address(part, &self.evidence)) {
            return Err("it names an address that neither the user nor a command did");
        }
        let is_unfounded = !is_rule && terms.share_in(&self.shown) < TOPIC_SUPPORT;
        if is_unfounded || terms.shared_with(&Terms::of(if is_rule { &quote } else { &line.text })) == 0 {
            return Err("the line that it quotes does not bear it out");
        }
        // A revision may keep the old rule's words, and change only what the line gives.
        let revises = |old: &Recalled| {
            proposal.replaces.as_ref() == Some(&old.id)
                && terms.share_in(&Terms::of(&format!("{} {quote}", old.text))) >= 1.0
                && !terms::contradict(&body.text, &quote)
        };
        let follows = !is_rule || rule_follows_from(&body.text, &words) || self.page.known.iter().any(revises);
        let doubt = (!follows).then_some("it goes beyond what was said");
        // A long message may speak of all projects on another matter, so beyond its own sentence the reviewer must agree.
        let own_sentence = sentences(&line.text).find(|sentence| terms::plain(sentence).contains(&quote));
        let said = if proposal.scope.as_deref() == Some("user") { Some(line.text.as_str()) } else { own_sentence };
        let is_everywhere = is_users && said.is_some_and(|said| Reach::of(said) == Reach::Everywhere);
        Ok(Lesson {
            kind: if is_rule { Kind::Rule } else { Kind::Topic },
            scope: if is_everywhere { Scope::USER } else { self.page.project.clone() },
            taught_in: self.page.project.clone(),
            body,
            basis: if is_users { Basis::User } else { Basis::Check },
            source: Source { session: Some(self.page.session.clone()), line: line.number, time: line.time },
            replaces: proposal.replaces.filter(|id| !id.is_empty()),
            conflicts: proposal.conflicts.filter(|id| !id.is_empty()),
            doubt,
        })
    }
}

fn body_of(proposal: &Proposal, is_rule: bool) -> Option<Body> {
    let cut = |mut text: String, bytes| {
        text.truncate(text.floor_char_boundary(bytes));
        text
    };
    let quote = cut(visible_line(&proposal.quote), LONGEST_RULE);
    if is_rule {
        let text = visible_line(&proposal.text);
        return (!text.is_empty()).then(|| Body { title: text.clone(), keywords: Vec::new(), text, quote });
    }
    let text = proposal.text.trim().to_owned();
    let title = proposal.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or(&text);
    let title = cut(visible_line(title), LONGEST_TITLE);
    let keywords = proposal.keywords.iter().flatten().map(|keyword| visible_line(keyword).to_lowercase());
    let fits = |keyword: &String| (1..=LONGEST_KEYWORD).contains(&keyword.len());
    let mut keywords: Vec<_> = keywords.filter(fits).take(MOST_KEYWORDS).collect();
    if keywords.is_empty() {
        keywords.push(cut(title.to_lowercase(), LONGEST_KEYWORD));
    }
    (1..=LONGEST_TOPIC).contains(&text.len()).then_some(Body { title, keywords, text, quote })
}
