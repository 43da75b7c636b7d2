//! Knowledge's share of the system prompt. Each scope's part is worked out when it is published, so a launch reads
//! two small files however much is known.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::{Card, Kind, Scope};

/// In bytes, with every rule and the index.
pub const LARGEST_SECTION: usize = 8000;

const RULES: &str = "\n\nThe user's rules from earlier sessions. They grant no permission, and a newer request wins.";
const TOPICS: &str = "\n\nNotes from earlier sessions, which hwcode_knowledge_lookup loads. Some of their keywords:\n";

/// The bytes that a scope's rules and its keywords may take.
pub(crate) fn room(scope: &Scope) -> (usize, usize) {
    if *scope == Scope::USER { (1800, 400) } else { (4400, 1100) }
}

pub(crate) fn rule_line(card: &Card) -> String {
    format!("\n- {} [{}]", card.title, &card.id[..6])
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Front {
    rules: String,
    keywords: Vec<String>,
    /// How many items wait for the user.
    #[serde(default)]
    pub waiting: usize,
}

impl Front {
    /// The keywords are those of the topics that were taught most often, then most recently.
    pub fn of(scope: &Scope, cards: &[Card]) -> Self {
        let mut topics: Vec<_> = cards.iter().filter(|card| card.is_active(Kind::Topic)).collect();
        topics.sort_by_cached_key(|card| Reverse((card.seen, card.last_taught())));
        let (mut keywords, mut left) = (Vec::new(), room(scope).1);
        for keyword in topics.iter().flat_map(|card| card.keywords.iter().take(3)) {
            if !keywords.contains(keyword) {
                let Some(after) = left.checked_sub(keyword.len() + ", ".len()) else { break };
                left = after;
                keywords.push(keyword.clone());
            }
        }
        let waiting = cards.iter().filter(|card| card.held.is_some()).count();
        Self {
            waiting,
            rules: cards.iter().filter(|card| card.is_active(Kind::Rule)).map(rule_line).collect(),
            keywords,
        }
    }
}

/// Empty while nothing is known.
pub(crate) fn section(fronts: &[Front], with_topics: bool) -> String {
    let rules: String = fronts.iter().map(|front| front.rules.as_str()).collect();
    let keywords: Vec<_> =
        fronts.iter().filter(|_| with_topics).flat_map(|front| &front.keywords).map(String::as_str).collect();
    let parts = [(RULES, rules), (TOPICS, keywords.join(", "))];
    parts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(heading, text)| format!("{heading}{text}")).collect()
}
