//! Printing. Nothing that a model, a tool or a file wrote reaches the terminal as a control sequence.

use std::ffi::OsString;
use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::{Mutex, PoisonError};

use hwcode_core::{Fault, is_unseen};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain = 0,
    Strong = 1,
    Faint = 2,
    Bad = 31,
    Good = 32,
    Notable = 33,
}

static COLOURED: LazyLock<bool> = LazyLock::new(|| {
    let forbids = |(name, value): (OsString, OsString)| {
        (name == "NO_COLOR" && !value.is_empty()) || (name == "TERM" && value == "dumb")
    };
    io::stderr().is_terminal() && !std::env::vars_os().any(forbids)
});

/// A result, on stdout.
pub fn result(text: impl Display) -> Result<(), Fault> {
    write_out(&(harmless(&text.to_string()) + "\n"))
}

/// Part of a result that is still arriving.
pub fn partial(text: &str) -> Result<(), Fault> {
    write_out(&harmless(text))
}

pub fn json(value: &impl Serialize) -> Result<(), Fault> {
    json_text(&serde_json::to_string(value).map_err(|error| Fault::new("cannot write JSON").cause(error))?)
}

/// JSON allows some control characters raw, and only inside strings, where an escape means the same.
pub fn json_text(line: &str) -> Result<(), Fault> {
    write_out(&(escaped(line) + "\n"))
}

/// Progress, on stderr.
pub fn note(tone: Tone, text: impl Display) {
    note_unended(tone, format_args!("{text}\n"));
}

pub fn note_unended(tone: Tone, text: impl Display) {
    let text = harmless(&text.to_string());
    let text = if *COLOURED { format!("\x1b[{}m{text}\x1b[0m", tone as u8) } else { text };
    // There is nowhere left to report that stderr is closed.
    let _ = io::stderr().write_all(text.as_bytes());
}

static LAST_FAULT: Mutex<Option<String>> = Mutex::new(None);

/// The last error that this process printed, for a run that nobody watches.
pub fn last_fault() -> Option<String> {
    LAST_FAULT.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

pub fn fault(fault: &Fault) {
    *LAST_FAULT.lock().unwrap_or_else(PoisonError::into_inner) = Some(fault.to_string());
    note_unended(Tone::Bad, "error: ");
    note(Tone::Plain, fault.what.strip_prefix("error: ").unwrap_or(&fault.what));
    for (label, text) in [("cause", &fault.cause), ("hint", &fault.hint)] {
        match text {
            Some(text) if text.contains('\n') && label == "cause" => note(Tone::Plain, text),
            Some(text) => note(Tone::Plain, format_args!("  {label}: {text}")),
            None => {}
        }
    }
}

/// The first line of `text`, at most `width` characters of it.
pub fn clipped(text: &str, width: usize) -> String {
    let text = text.trim();
    let shown: String = text.lines().next().unwrap_or_default().chars().take(width).collect();
    if shown.len() < text.len() { shown + "…" } else { shown }
}

/// Rows in aligned columns.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(|cell| harmless(cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded =
            row[..N - 1].iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
        (padded.collect::<String>() + &row[N - 1]).trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Every listing: a table under its heading. With no rows stdout stays empty, so that a script counts none.
pub fn list<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    when_empty: &str,
) -> Result<(), Fault> {
    let rows: Vec<_> = std::iter::once(heading.map(String::from)).chain(rows).collect();
    if rows.len() > 1 {
        return result(table(&rows));
    }
    note(Tone::Plain, when_empty);
    Ok(())
}

fn write_out(text: &str) -> Result<(), Fault> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        // `| head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Fault::io("write to", Path::new("stdout"), &error))
        }
        _ => Ok(()),
    }
}

fn harmless(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n"))
}

/// Spells out, as JSON would, whatever steers a terminal or cannot be seen in one.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if (c.is_control() && c != '\n' && c != '\t') || is_unseen(c) {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(safe, "\\u{unit:04x}"));
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_become_visible_text() {
        assert_eq!(
            harmless("a\x1b]52;c;x\x07\r\n\tb\rc\u{9b}\u{202e}"),
            "a\\u001b]52;c;x\\u0007\n\tb\\u000dc\\u009b\\u202e"
        );
    }

    #[test]
    fn text_that_only_a_model_would_read_is_shown_and_json_keeps_its_value() {
        let (text, line) = ("a\u{e0041}\u{200b}\u{2028}", "\"a\\udb40\\udc41\\u200b\\u2028\"");
        assert_eq!(escaped(&format!("\"{text}\"")), line);
        assert_eq!(serde_json::from_str::<String>(line).unwrap(), text);
    }
}
