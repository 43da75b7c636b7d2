//! What counts as a secret. Every part of hwcode that hides, masks or refuses one asks here, so that they agree.
//!
//! A secret is known by its [name](Naming), by its [shape](SHAPES), or by its [place](mask_passwords) in a command or
//! a sentence. [`secrets_in_file`] and [`secrets_in_setting`] weigh names and values together. Nothing here does I/O.

mod doubtful;
mod names;
mod ordinary;
mod pairs;
mod passwords;
mod search;
mod sentences;
mod settings;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

pub use doubtful::doubtful_values;
pub use names::{Naming, is_harmless_name, is_secret_name, looks_secret};
pub use passwords::{mask_passwords, passwords_in};
pub use settings::{Secret, Source, is_secret_variable, secrets_in_file, secrets_in_setting, variables_in};
pub use shapes::{Match, SHAPES, Shape, find_shaped};
pub use values::{is_placeholder, looks_random};

/// Whether a list of words, with a space between each two, has this one.
fn lists(words: &str, word: &str) -> bool {
    let is_break = |at: Option<usize>| at.and_then(|at| words.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    let is_whole = |(at, _): (usize, &str)| is_break(at.checked_sub(1)) && is_break(Some(at + word.len()));
    !word.is_empty() && !word.contains(' ') && words.contains(word) && words.match_indices(word).any(is_whole)
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is a constant")
}
