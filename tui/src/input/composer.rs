//! The input box: an editor, and the pastes and images that are folded into it.

use std::collections::HashSet;

use hwcode_core::Prompt;
use hwcode_model::Image;

use super::Editor;
use crate::look::{Words, fill};

#[derive(Default)]
pub(crate) struct Composer {
    pub editor: Editor,
    /// They outlive a message, so that its chips still work when history or undo brings it back.
    pastes: Vec<(String, String)>,
    images: Vec<(String, Image)>,
    /// Lines of pastes that a rewind, the history or the editor may put into the box as plain text.
    not_typed: HashSet<String>,
}

/// A message as it was typed, and with its pastes and images in it.
pub(crate) struct Draft {
    pub typed: String,
    pub prompt: Prompt,
}

/// The word before the cursor, if it is one that can be completed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Word {
    Command(String),
    File(String),
}

impl Composer {
    pub fn paste(&mut self, text: &str, words: &Words) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.lines().count();
        // A command is shown whole, since it runs as soon as it is sent.
        let is_command = self.editor.text().starts_with('!') || (self.editor.is_empty() && text.starts_with('!'));
        if is_command || !Prompt::is_long(&text) {
            return self.editor.insert(&text);
        }
        let size = match lines {
            0..8 => fill(words.characters, &[&text.chars().count()]),
            _ => fill(words.lines, &[&lines]),
        };
        let chip = fill(words.paste_chip, &[&(self.pastes.len() + 1), &size]);
        self.editor.insert_chip(&chip);
        self.pastes.push((chip, text));
    }

    pub fn attach(&mut self, image: Image, words: &Words) {
        let chip = fill(words.image_chip, &[&(self.images.len() + 1)]);
        self.editor.insert_chip(&chip);
        self.images.push((chip, image));
    }

    /// The text with its pastes unfolded. What a paste holds is never read as a chip.
    fn unfolded(&self) -> String {
        let (mut rest, mut text) = (self.editor.text(), String::new());
        let next = |rest: &str| {
            self.pastes.iter().filter_map(|paste| Some((rest.find(&paste.0)?, paste))).min_by_key(|it| it.0)
        };
        while let Some((at, (chip, paste))) = next(rest) {
            text.extend([&rest[..at], paste]);
            rest = &rest[at + chip.len()..];
        }
        text + rest
    }

    /// Those lines of `whole` that are not in `typed` never count as the person's own words.
    pub fn note_pasted(&mut self, whole: &str, typed: &str) {
        let own: HashSet<_> = typed.lines().map(str::trim).collect();
        self.not_typed.extend(whole.lines().map(str::trim).filter(|line| !own.contains(line)).map(String::from));
    }

    /// The text for another editor, from which it comes back with no chips.
    pub fn hand_over(&mut self) -> String {
        let (whole, typed) = (self.unfolded(), self.editor.text().to_owned());
        self.note_pasted(&whole, &typed);
        whole
    }

    pub fn take(&mut self) -> Draft {
        let text = self.unfolded().trim().to_owned();
        let typed = self.editor.take();
        let images = self.images.iter().filter(|(chip, _)| typed.contains(chip)).map(|(_, image)| image.clone());
        let is_own = |line: &&str| line.trim().is_empty() || !self.not_typed.contains(line.trim());
        let own = typed.split_inclusive('\n').filter(is_own).collect();
        Draft { prompt: Prompt { text, images: images.collect(), typed: Some(own) }, typed }
    }

    /// Puts messages that were not sent back, before whatever has been typed since.
    pub fn restore(&mut self, unsent: impl IntoIterator<Item = String>) {
        let parts: Vec<_> = unsent.into_iter().chain([self.editor.take()]).filter(|part| !part.is_empty()).collect();
        self.editor.set(&parts.join("\n"));
    }

    pub fn word(&self) -> Option<Word> {
        let before = self.editor.before_cursor();
        let last = before.rsplit(char::is_whitespace).next()?;
        match last.split_at_checked(1)? {
            ("/", name) if last == self.editor.text() && !name.contains('/') => Some(Word::Command(name.to_owned())),
            ("@", path) => Some(Word::File(path.to_owned())),
            _ => None,
        }
    }
}
