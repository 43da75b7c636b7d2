//! The rules of a run, as a pure function: `(state, event) → (state, effect)`, with no I/O and no clock.
//!
//! The events are the `run.*` lines of the log, so a run's state is a fold over them. The effect follows from the state
//! alone, so a run that is resumed needs nothing that was only in memory.

mod event;
mod moves;
mod state;
mod step;

pub use event::{CheckResult, Digests, Event, FORMAT, Failure, Found, Held, HoldKind, Limit, Remark, Shown, Started};
pub use state::{Effect, Note, Passed, Retry, Stage, State, Visit, Wait};
pub use step::Rejected;

#[cfg(test)]
pub(crate) mod tests;
