//! What a team needs around the engine: a workflow drawn, explained and tested, and a run reported on or carried to
//! another machine.

pub mod carry;
pub mod explain;
pub mod graph;
mod markup;
pub mod rehearsal;
pub mod report;
pub mod repository;
pub mod schema;
mod widening;
