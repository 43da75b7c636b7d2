//! Proof that a change does what its tests say: they fail without it, and pass with it.
//!
//! A [`Bench`] runs a command in a throwaway tree, and [`prove`] judges runs without the change and with it. The named
//! checks do so inside a run and leave a [`Receipt`], which [`Verifier`] checks again in a clone.

mod bench;
mod checks;
mod history;
mod judge;
mod lint;
mod prove;
mod receipt;
mod regions;
mod state;
mod suite;
mod throwaway;
mod trial;
mod verify;

pub use bench::{Bench, Secrets};
pub use checks::{RunsClaim, claim_of_run, register};
pub use history::History;
use hwcode_core::pattern;
pub use judge::{Claim, Conclusion, Start};
pub use prove::{Proof, Side, prove};
pub use receipt::{Receipt, markdown_cell};
pub use state::{State, TestFiles};
pub use verify::{Finding, Selection, Verified, Verifier};

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// As one word of a shell command.
fn quoted(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Whether `name` stands in `text` as whole words.
fn holds_name(text: &str, name: &str) -> bool {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word))
}
