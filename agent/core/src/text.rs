//! Text of any length or origin, made fit for a message.

use serde_json::Value;

/// The start of a text, marked if there is more.
pub fn excerpt(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// The words, with one space between each two.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An [`excerpt`] of [`one_line`].
pub fn short_line(text: &str, bytes: usize) -> String {
    excerpt(&one_line(text), bytes)
}

/// A time as every table and report shows it.
pub fn moment(time: jiff::Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// The first few of what may be thousands of names.
pub fn some_of(names: &[String]) -> String {
    const MOST: usize = 12;
    match names.len().saturating_sub(MOST) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..MOST].join(", ")),
    }
}

/// "1 file", "2 files", "2 properties".
pub fn counted(count: impl ToString, noun: &str) -> String {
    match (count.to_string(), noun.strip_suffix('y')) {
        (count, _) if count == "1" => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

/// Whether a model reads this character while a person sees nothing, or sees its neighbours in another order.
/// Joiners are not among them, since ordinary words and emoji need them.
pub fn is_unseen(character: char) -> bool {
    matches!(
        character,
        '\u{200b}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{2069}'
            | '\u{feff}'
            | '\u{e0000}'..='\u{e007f}'
    )
}

/// Changes each text in a JSON value, at any depth.
pub fn each_text(value: &mut Value, change: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, change)),
        Value::Object(members) => members.values_mut().for_each(|member| each_text(member, change)),
        _ => {}
    }
}
