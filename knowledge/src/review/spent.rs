//! What reviews have cost today, and which have failed. Only the leader writes it, and it is no part of a generation.

use std::collections::BTreeMap;

use hwcode_core::Fault;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Store;

const FILE: &str = "reviews.json";
const VERSION: u64 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    version: u64,
    /// By UTC.
    pub day: String,
    pub tokens: u64,
    pub requests: u64,
    /// Why the last round ended early.
    pub stopped: Option<String>,
    /// By log.
    pub failures: BTreeMap<String, Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    pub count: u32,
    pub retry_at: Timestamp,
}

impl Spent {
    pub fn today(store: &Store) -> Result<Self, Fault> {
        let mut spent = if store.path(FILE).exists() { store.read_versioned(FILE, VERSION)? } else { Self::default() };
        let day = Timestamp::now().strftime("%Y-%m-%d").to_string();
        if spent.day != day {
            (spent.version, spent.day, spent.tokens, spent.requests) = (VERSION, day, 0, 0);
        }
        Ok(spent)
    }

    pub(super) fn save(&self, store: &Store) -> Result<(), Fault> {
        store.write(FILE, self)
    }

    /// Each failure doubles the wait, so one bad session cannot use up the day's tokens.
    pub(super) fn fail(&mut self, log: &str, reason: String) {
        let count = self.failures.get(log).map_or(1, |failure| failure.count.saturating_add(1));
        let retry_at = Timestamp::now() + SignedDuration::from_mins(1 << count.min(11));
        self.failures.insert(log.to_owned(), Failure { reason, count, retry_at });
    }
}
