//! Makes text from a model, a tool or a file harmless to a terminal.

use std::borrow::Cow;
use std::fmt::Write;

use hwcode_core::is_unseen;

/// Characters that would act on the terminal, hide, or reorder what a person reads.
fn misleads(character: char) -> bool {
    (character.is_control() && character != '\n') || is_unseen(character)
}

/// The text with every such character spelled out, and tabs as spaces. Nothing is dropped.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(misleads) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push_str("    "),
            _ if !misleads(character) => shown.push(character),
            '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + u32::from(character))),
            _ => drop(write!(shown, "<U+{:04X}>", u32::from(character))),
        }
    }
    shown.into()
}

/// For a title or a list: the words on one line.
pub(crate) fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(200).collect();
    visible(&words.join(" ")).into_owned()
}

/// A line of a command's output as it was meant to be read: no colour codes, and a progress bar's last state.
pub(crate) fn command_output(line: &str) -> String {
    let mut rest = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
    let mut plain = String::with_capacity(rest.len());
    while let Some((before, sequence)) = rest.split_once("\x1b[") {
        plain.push_str(before);
        let tail = sequence.trim_start_matches(|character| (' '..='?').contains(&character));
        rest = tail.strip_prefix(|character| ('@'..='~').contains(&character)).unwrap_or(tail);
    }
    plain + rest
}
