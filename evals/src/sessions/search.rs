//! Looks for a text in what was said and done, in any letter case.

use std::path::Path;

use hwcode_core::{Entry, Fault, one_line};
use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::{Moment, Reader};

/// How many bytes are shown on each side of a hit.
const AROUND: usize = 30;

pub struct Search {
    wanted: Regex,
    /// The same as a log spells it, so that only lines with a hit are parsed. A call's arguments are escaped twice.
    as_stored: Regex,
}

impl Search {
    pub fn new(text: &str) -> Result<Self, Fault> {
        let any_of = |texts: &[&str]| {
            let source = texts.iter().map(|text| regex::escape(text)).collect::<Vec<_>>().join("|");
            let built = RegexBuilder::new(&source).case_insensitive(true).build();
            built.map_err(|_| Fault::usage("the text to search for is too long").hint("search for a part of it"))
        };
        let escaped = |text: &str| {
            let quoted = Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let once = escaped(text);
        Ok(Self { wanted: any_of(&[text])?, as_stored: any_of(&[&once, &escaped(&once)])? })
    }

    /// The first hit in this log, with a few words around it.
    pub fn first_in(&self, log: &Path) -> Result<Option<String>, Fault> {
        let mut reader = Reader::open(log)?;
        while let Some(line) = reader.line()? {
            let Some(entry) = self.as_stored.is_match(&line).then(|| Entry::parse(line).ok()).flatten() else {
                continue;
            };
            let Some(moment) = Moment::of(&entry, false)? else { continue };
            let mut texts = vec![moment.text];
            for mut call in moment.calls {
                crate::each_text(&mut call.arguments, &mut |text| texts.push(std::mem::take(text)));
            }
            if let Some(hit) = texts.iter().find_map(|text| self.around_hit(text)) {
                return Ok(Some(hit));
            }
        }
        Ok(None)
    }

    fn around_hit(&self, text: &str) -> Option<String> {
        let hit = self.wanted.find(text)?;
        let (from, to) =
            (text.floor_char_boundary(hit.start().saturating_sub(AROUND)), text.ceil_char_boundary(hit.end() + AROUND));
        let words = one_line(&text[from..to]);
        Some(format!("{}{words}{}", if from > 0 { "…" } else { "" }, if to < text.len() { "…" } else { "" }))
    }
}
