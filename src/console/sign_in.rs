//! The questions of a sign-in, a line at a time.

use hwcode_account::{Choice, Person};
use hwcode_core::BoxFuture;
use hwcode_model::SecretString;

use super::text::{Tone, note, table};
use super::{Console, has_terminal};

const MOST_LISTED: usize = 30;

impl Person for Console {
    fn is_present(&self) -> bool {
        has_terminal()
    }

    /// By number or by name. Part of a name narrows the list.
    fn choose<'a>(&'a mut self, title: &'a str, choices: &'a [Choice]) -> BoxFuture<'a, Option<usize>> {
        Box::pin(async move {
            let mut shown: Vec<_> = (0..choices.len()).collect();
            loop {
                let row = |(at, index): (usize, &usize)| {
                    [format!("{:>4}.", at + 1), choices[*index].name.clone(), choices[*index].detail.clone()]
                };
                note(Tone::Plain, table(&shown.iter().take(MOST_LISTED).enumerate().map(row).collect::<Vec<_>>()));
                if shown.len() > MOST_LISTED {
                    note(Tone::Faint, format_args!("  and {} more; type part of a name", shown.len() - MOST_LISTED));
                }
                let typed = self.line(title).await?.to_lowercase();
                let name = |index: &usize| choices[*index].name.to_lowercase();
                let numbered = typed.parse::<usize>().ok().filter(|number| *number <= MOST_LISTED);
                let numbered = numbered.and_then(|number| shown.get(number.checked_sub(1)?).copied());
                let is_named = |index: &usize| name(index) == typed || choices[*index].id == typed;
                if let Some(index) = numbered.or_else(|| (0..choices.len()).find(is_named)) {
                    return Some(index);
                }
                match &(0..choices.len()).filter(|index| name(index).contains(&typed)).collect::<Vec<_>>()[..] {
                    [] => note(Tone::Notable, "Nothing has that name."),
                    [only] => return Some(*only),
                    several => shown = several.to_vec(),
                }
            }
        })
    }

    fn ask<'a>(&'a mut self, label: &'a str, masked: bool) -> BoxFuture<'a, Option<SecretString>> {
        Box::pin(async move {
            let label = format!("{label}:");
            if masked { self.hidden_line(&label).await } else { self.line(&label).await.map(SecretString::from) }
        })
    }

    fn tell(&mut self, text: &str) {
        note(Tone::Plain, text);
    }

    fn open(&mut self, url: &str) {
        crate::account::open_browser(url);
    }
}
