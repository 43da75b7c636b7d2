//! Tells the top-level items of a Rust source that are under `#[cfg(test)]` or `#[test]` from the others.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// Comments and literals. Block comments nest and raw strings count their marks, so only their starts are here.
static OPAQUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"//[^\n]*|/\*|\b[bc]?r(?<marks>#*)"|"(?s:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']{0,8})'"#));
static TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:#\[[^\]]*\]\s*)*?#\[\s*(?:cfg\(\s*(?:all\(\s*)?test\b|(?:\w+::)*test\s*[\](])"));

/// Something must stay in a test's place, for a doc comment above to belong to.
const PLACEHOLDER: &str = "const _: () = ();";

pub(crate) fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

pub(crate) fn tests(source: &str) -> String {
    let items = test_items(&masked(source));
    items.into_iter().flat_map(|item| [&source[item], "\n"]).collect()
}

pub(crate) fn differ_in_production(one: &str, other: &str) -> bool {
    production(&one.replace(PLACEHOLDER, "")) != production(&other.replace(PLACEHOLDER, ""))
}

/// The other items, without comments or layout.
fn production(source: &str) -> Vec<u8> {
    let mut mask = masked(source).into_bytes();
    test_items(&masked(source)).into_iter().for_each(|item| mask[item].fill(b' '));
    source.bytes().zip(mask).filter(|(_, mask)| !mask.is_ascii_whitespace()).map(|(byte, _)| byte).collect()
}

/// The production code of `old`, and the tests of `new`.
pub(crate) fn with_tests_of(old: &str, new: &str) -> String {
    let mut source = old.to_owned();
    for item in test_items(&masked(old)).into_iter().rev() {
        source.replace_range(item, PLACEHOLDER);
    }
    format!("{source}\n{}", tests(new))
}

/// The source with comments as spaces and literals as `_`, byte for byte.
fn masked(source: &str) -> String {
    let mut mask = String::with_capacity(source.len());
    while let Some(found) = OPAQUE.captures_at(source, mask.len()) {
        let (whole, rest) = (found.get_match(), &source[found.get_match().end()..]);
        let more = match found.name("marks") {
            Some(marks) => rest.find(&format!("\"{}", marks.as_str())).map_or(rest.len(), |end| end + 1 + marks.len()),
            None if whole.as_str() == "/*" => comment_length(rest),
            None => 0,
        };
        mask += &source[mask.len()..whole.start()];
        mask += &(if whole.as_str().starts_with('/') { " " } else { "_" }).repeat(whole.len() + more);
    }
    mask += &source[mask.len()..];
    mask
}

fn comment_length(rest: &str) -> usize {
    let (mut depth, mut at, bytes) = (1, 0, rest.as_bytes());
    while depth > 0 && at < bytes.len() {
        match &bytes[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

fn test_items(mask: &str) -> Vec<Range<usize>> {
    let (mut items, mut start, mut depth) = (Vec::new(), None, 0usize);
    for (at, letter) in mask.char_indices().filter(|(_, letter)| !letter.is_whitespace()) {
        let first = *start.get_or_insert(at);
        match letter {
            '{' | '(' | '[' => depth += 1,
            '}' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let goes_on = || mask[at + 1..].trim_start().starts_with([';', '.']);
        let ends = letter == ';' || letter == '}' && !goes_on() || letter == ']' && mask[first..].starts_with("#!");
        if depth == 0 && ends {
            items.extend(TEST.is_match(&mask[first..=at]).then_some(first..at + 1));
            start = None;
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r##"#![deny(warnings)]
#[cfg(test)]
use std::{fmt, io};
/* #[cfg(test)] /* nested */ } */
pub fn brace<'a>(_: &'a str) -> char { let _ = r#"}" #[test]"#; '}' }
#[cfg(not(test))]
const LIMIT: Limit = Limit { of: "a b" };
#[allow(unused)]
#[cfg(test)]
mod tests {
    #[test]
    fn closes() { assert_eq!(super::brace("}\""), '\''); } // }
}
fn last() {}
"##;

    #[test]
    fn braces_in_literals_and_comments_do_not_end_a_test_module() {
        let held = tests(SOURCE);
        assert!(held.starts_with("#[cfg(test)]\nuse std::{fmt, io};\n#[allow(unused)]\n#[cfg(test)]\nmod"), "{held}");
        assert!(held.ends_with("} // }\n}\n"), "{held}");
    }

    #[test]
    fn tests_and_production_code_change_apart() {
        let (new_test, new_code) = (SOURCE.replace("closes", "shuts"), SOURCE.replace("a b", "ab"));
        assert!(production(&new_test) == production(SOURCE) && tests(&new_test) != tests(SOURCE));
        assert!(production(&new_code) != production(SOURCE) && tests(&new_code) == tests(SOURCE));
        let carried = with_tests_of(SOURCE, &new_test.replace("a b", "ab"));
        assert!(carried.contains("shuts") && !carried.contains("closes") && carried.contains("a b"), "{carried}");
    }
}
