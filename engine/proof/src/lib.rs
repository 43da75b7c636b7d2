//! Proof that a change does what its tests say: they fail without it, and pass with it.
//!
//! A [`Bench`] runs a command in a throwaway tree, and [`prove`] judges two of those. The named checks do so inside a
//! run and leave a [`Receipt`], which [`Verifier`] checks again in a clone.

mod bench;
mod checks;
mod dependencies;
mod history;
mod judge;
mod prove;
mod receipt;
mod regions;
mod report;
mod state;
mod trial;
mod verify;

pub use bench::Bench;
pub use checks::{claim_of_run, register};
pub use history::History;
use hwcode_core::pattern;
pub use judge::{Claim, Conclusion};
pub use prove::{Proof, Side, prove};
pub use receipt::{Receipt, cell as markdown_cell};
pub use state::{State, TestFiles};
pub use verify::{Finding, Selection, Verified, Verifier};

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
