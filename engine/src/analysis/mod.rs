//! What can be known of a workflow before it runs: its paths, its rights, and whether its properties hold.

mod flow;
mod lints;
mod overlap;
mod prover;
mod reads;
mod rights;

pub use flow::{Edge, Flow, Way};
pub(crate) use lints::Spot;
pub use overlap::Overlaps;
pub use prover::{Offence, Prover};
pub(crate) use rights::may_have;
pub use rights::{host_covers, narrowest_scope, widest_scope};

#[cfg(test)]
mod tests;
