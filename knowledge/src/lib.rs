//! Knowledge that grows from the user's own sessions.
//!
//! One elected [`work`]er has the model [`review`] what is new in the logs. The model only proposes: each lesson is
//! checked against the lines that it cites, and the [`Store`] publishes what is left together with the log's cursor.
//! A session reads one generation through [`Knowledge`], and knowledge reaches it as text alone, so it grants no right.

mod feature;
mod index;
mod item;
mod known;
mod leader;
mod learn;
mod manage;
mod prompt;
mod reach;
mod record;
mod review;
mod settings;
mod store;
mod terms;
#[cfg(test)]
mod tests;
mod tools;
mod worker;

pub use feature::Knowledge;
pub use item::{Basis, Body, Card, Held, Item, Kind, Scope, Source};
pub use known::{Hit, Known};
pub use leader::{Seat, leader};
pub use learn::Learned;
pub use manage::Resolution;
pub use prompt::LARGEST_SECTION;
pub use review::{Report, Reviewer, Sessions, Spent, review};
pub use settings::KnowledgeSettings;
pub use store::{Edition, Store};
pub use worker::{Access, work};
