//! Finds an edit's `old` text in a file's bytes, and changes no byte that the edit does not mean to.

use std::ops::Range;

use super::files::{BOM, plain_text};

#[derive(Debug, PartialEq)]
pub enum Mismatch {
    /// With the lines that come closest.
    Missing(String),
    /// Only tabs and spaces differ, first on this line.
    Spacing { line: usize, in_file: String, in_old: String },
    /// With the line on which each match starts.
    Ambiguous(Vec<usize>),
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// Only line ends may differ.
    Exact,
    /// So may trailing space, and the kind of quote or space.
    Loose,
}

/// The file after the edit. Without `all`, `old` must match one place.
pub fn replace(file: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, Mismatch> {
    let (old, new) = (plain_text(old.as_bytes()), plain_text(new.as_bytes()));
    for reading in [Reading::Exact, Reading::Loose] {
        let text: String = characters(file, reading).map(|(character, _)| character).collect();
        let wanted: Vec<_> = characters(old.as_bytes(), reading).collect();
        let starts = find(&text, &wanted.iter().map(|(character, _)| character).collect::<String>(), all);
        if starts.len() > 1 && !all {
            let line_of = |start: &usize| text.chars().take(*start).filter(|character| *character == '\n').count() + 1;
            return Err(Mismatch::Ambiguous(starts.iter().take(5).map(line_of).collect()));
        }
        if !starts.is_empty() {
            // What `old` and `new` share at either end is context, and stays as the file has it.
            let (lead, trail) = shared_ends(&old, &new);
            let before = |offset: usize| wanted.partition_point(|(_, bytes)| bytes.start < offset);
            let changed = before(lead)..before(old.len() - trail);
            let places = starts.iter().map(|start| start + changed.start..start + changed.end);
            return Ok(splice(file, reading, places, &in_style_of(file, &new[lead..new.len() - trail])));
        }
    }
    let text = plain_text(file);
    Err(spacing_mismatch(&text, &old).unwrap_or_else(|| Mismatch::Missing(nearest_lines(&text, &old))))
}

/// The first line that differs, if `old` would match but for its tabs and spaces.
fn spacing_mismatch(text: &str, old: &str) -> Option<Mismatch> {
    let without_blanks = |text: &str| text.replace([' ', '\t'], "");
    let squeezed = without_blanks(text);
    let wanted = Some(without_blanks(old)).filter(|wanted| !wanted.trim().is_empty())?;
    let lines_before = squeezed[..squeezed.find(&wanted)?].matches('\n').count();
    let mut pairs = text.lines().enumerate().skip(lines_before).zip(old.lines()).enumerate();
    // The first line of `old` may start in the middle of the file's.
    let (_, ((index, in_file), in_old)) = pairs.find(|(place, ((_, in_file), in_old))| match place {
        0 => !in_file.contains(in_old.trim_end()),
        _ => !in_file.starts_with(in_old.trim_end()),
    })?;
    Some(Mismatch::Spacing { line: index + 1, in_file: clip(in_file), in_old: clip(in_old) })
}

fn clip(line: &str) -> String {
    line[..line.floor_char_boundary(200)].to_owned()
}

/// LF text with the line ends that most of `file` has.
pub fn in_style_of(file: &[u8], text: &str) -> String {
    let crlf = memchr::memmem::find_iter(file, b"\r\n").count();
    if crlf * 2 > memchr::memchr_iter(b'\n', file).count() { text.replace('\n', "\r\n") } else { text.to_owned() }
}

/// Each character that counts under `reading`, with the bytes that it stands for.
fn characters(bytes: &[u8], reading: Reading) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut at = if bytes.starts_with(BOM.as_bytes()) { BOM.len() } else { 0 };
    let mut blank_until = 0;
    std::iter::from_fn(move || {
        if reading == Reading::Loose && at >= blank_until {
            blank_until = at + bytes[at..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            if matches!(bytes[blank_until..], [] | [b'\n', ..] | [b'\r', b'\n', ..]) {
                at = blank_until;
            }
        }
        let (character, length) = match &bytes[at..] {
            [b'\r', b'\n', ..] => ('\n', 2),
            [byte, ..] if byte.is_ascii() => (char::from(*byte), 1),
            rest => {
                let chunk = rest[..rest.len().min(4)].utf8_chunks().next()?;
                let valid = chunk.valid().chars().next();
                valid.map_or((char::REPLACEMENT_CHARACTER, chunk.invalid().len()), |valid| (valid, valid.len_utf8()))
            }
        };
        at += length;
        let character = match (reading, character) {
            (Reading::Loose, '\u{2018}' | '\u{2019}') => '\'',
            (Reading::Loose, '\u{201c}' | '\u{201d}') => '"',
            (Reading::Loose, '\u{a0}') => ' ',
            _ => character,
        };
        Some((character, at - length..at))
    })
}

/// Where `needle` starts, in characters. A match that overlaps another still makes a single edit ambiguous.
fn find(text: &str, needle: &str, all: bool) -> Vec<usize> {
    let Some(first) = needle.chars().next() else { return Vec::new() };
    let step = if all { needle.len() } else { first.len_utf8() };
    let (mut starts, mut from, mut counted) = (Vec::new(), 0, (0, 0));
    while let Some(found) = text[from..].find(needle).map(|offset| from + offset) {
        counted = (found, counted.1 + text[counted.0..found].chars().count());
        starts.push(counted.1);
        from = found + step;
        if !all && starts.len() > 5 {
            break;
        }
    }
    starts
}

/// How many bytes the texts share at the start, and then at the end.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    fn shared(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let lead = shared(old.chars().zip(new.chars()));
    (lead, shared(old[lead..].chars().rev().zip(new[lead..].chars().rev())))
}

/// Puts `text` in each of `places`, which count characters and ascend.
fn splice(file: &[u8], reading: Reading, places: impl Iterator<Item = Range<usize>>, text: &str) -> Vec<u8> {
    let mut ranges = characters(file, reading).map(|(_, bytes)| bytes).enumerate().peekable();
    let (mut edited, mut copied) = (Vec::with_capacity(file.len() + text.len()), 0);
    let mut passed = ranges.peek().map_or(0, |(_, bytes)| bytes.start);
    for place in places {
        let mut start = None;
        while let Some((index, bytes)) = ranges.next_if(|(index, _)| *index < place.end) {
            start = start.or((index == place.start).then_some(bytes.start));
            passed = bytes.end;
        }
        edited.extend(&file[copied..start.unwrap_or(passed)]);
        edited.extend(text.bytes());
        copied = passed;
    }
    edited.extend(&file[copied..]);
    edited
}

fn nearest_lines(text: &str, old: &str) -> String {
    // The longest line of `old` says most about where it was meant to go.
    let Some((place, anchor)) = old.lines().enumerate().max_by_key(|(_, line)| line.trim().len()) else {
        return String::new();
    };
    let anchor = clip(anchor.trim());
    let scores = text.lines().map(|line| strsim::sorensen_dice(&clip(line.trim()), &anchor)).enumerate();
    let best = scores.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |(index, _)| index);
    let shown = text.lines().enumerate().skip(best.saturating_sub(place.min(10) + 1));
    let shown = shown.take(old.lines().count().min(20) + 2);
    shown.map(|(index, line)| format!("{}: {}\n", index + 1, clip(line))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(file: &[u8], old: &str, new: &str) -> Vec<u8> {
        replace(file, old, new, false).unwrap()
    }

    #[test]
    fn an_lf_edit_keeps_crlf_tabs_and_the_bom() {
        let file = "\u{feff}if a:\r\n\tb()\r\nc\r\n";
        let expected = "\u{feff}if z:\r\n\tb()\r\n\td()\r\nc\r\n";
        assert_eq!(edited(file.as_bytes(), "if a:\n\tb()\n", "if z:\n\tb()\n\td()\n"), expected.as_bytes());
        assert_eq!(edited(file.as_bytes(), "if", "# x\nif"), file.replace("if", "# x\r\nif").as_bytes());
    }

    #[test]
    fn a_latin_1_byte_stays_even_inside_the_context() {
        assert_eq!(edited(b"caf\xe9\nx = 1\n", "x = 1", "x = 2"), b"caf\xe9\nx = 2\n");
        assert_eq!(edited(b"caf\xe9 = 1\n", "caf\u{fffd} = 1", "caf\u{fffd} = 2"), b"caf\xe9 = 2\n");
    }

    #[test]
    fn trailing_space_and_curly_quotes_match_and_stay() {
        let file = "say(\u{201c}hi\u{201d})  \nx = 1\t\nend\n";
        let expected = "say(\u{201c}hi\u{201d})  \nx = 2\t\nend\n";
        assert_eq!(edited(file.as_bytes(), "say(\"hi\")\nx = 1\n", "say(\"hi\")\nx = 2\n"), expected.as_bytes());
        assert_eq!(edited(b"a\nb\n", "a  \nb ", "a  \nc "), b"a\nc\n");
    }

    #[test]
    fn two_matches_are_refused_unless_all_are_wanted() {
        assert_eq!(replace(b"x\ny\nx\n", "x", "z", false), Err(Mismatch::Ambiguous(vec![1, 3])));
        assert_eq!(replace(b"aaa", "aa", "b", false), Err(Mismatch::Ambiguous(vec![1, 1])));
        assert_eq!(replace(b"a \nb\na  \nb", "a\nb", "c", false), Err(Mismatch::Ambiguous(vec![1, 3])));
        assert_eq!(replace("é x x".as_bytes(), "x", "xy", true).unwrap(), "é xy xy".as_bytes());
    }

    #[test]
    fn a_miss_shows_the_nearest_lines() {
        let file = "one\ntwo\nfn total(items: &[Item]) {\nfour\nfive\nsix\n";
        let nearest = "2: two\n3: fn total(items: &[Item]) {\n4: four\n";
        assert_eq!(
            replace(file.as_bytes(), "fn total(item: &Item) {", "x", false),
            Err(Mismatch::Missing(nearest.into()))
        );
    }

    #[test]
    fn an_exact_edit_agrees_with_plain_replacement() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut text = |most| -> String {
            (0..random.usize(1..most)).map(|_| ['a', 'b', ' ', '\n', 'é', '\t'][random.usize(..6)]).collect()
        };
        for _ in 0..5000 {
            let (file, old, new) = (text(30), text(4), text(5));
            if file.contains(&old) {
                let result = replace(file.as_bytes(), &old, &new, true).unwrap();
                assert_eq!(String::from_utf8(result).unwrap(), file.replace(&old, &new), "{file:?} {old:?} {new:?}");
            }
        }
    }
}
