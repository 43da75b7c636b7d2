//! The commands that a plan's gate listed. Its approval covers each of them once.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// Stands for the id of a resource that is yet to be made, as in `--vpc-id <vpc>`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<[A-Za-z][A-Za-z0-9_-]*>").expect("it is valid"));

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Planned(pub(crate) Vec<Vec<String>>);

impl Planned {
    /// `is_own` says whether a text is the id of something that the project's runs made.
    pub(crate) fn covers(&self, argv: &[String], is_own: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|listed| fits(listed, argv, &is_own))
    }

    pub(crate) fn use_up(&mut self, argv: &[String]) {
        let exact = self.0.iter().position(|listed| listed == argv);
        if let Some(index) = exact.or_else(|| self.0.iter().position(|listed| fits(listed, argv, &|_| true))) {
            self.0.remove(index);
        }
    }
}

fn fits(listed: &[String], argv: &[String], is_own: &dyn Fn(&str) -> bool) -> bool {
    let fits_word = |(listed, word): (&String, &String)| {
        if listed == word || !PLACEHOLDER.is_match(listed) {
            return listed == word;
        }
        let literals: Vec<_> = PLACEHOLDER.split(listed).map(regex::escape).collect();
        let found = Regex::new(&format!("^{}$", literals.join("(.+?)"))).ok().and_then(|it| it.captures(word));
        found.is_some_and(|found| found.iter().skip(1).flatten().all(|id| is_own(id.as_str())))
    };
    listed.len() == argv.len() && listed.iter().zip(argv).all(fits_word)
}
