//! What the look of a value says about it.

use crate::lists;
use crate::names::words;

/// Values that fill settings files everywhere, and source code too.
const COMMON: &str = "true false null none nil on off yes no enabled disabled required optional undefined string basic bearer \
    password postgres postgresql development production localhost username database not-needed anything lm-studio";
/// Words by which a sample tells its reader to put something else there.
const INSTRUCTIONS: &str =
    "your yours change changeme changethis replace replaceme placeholder example insert todo here";

/// Whether it only stands where a secret would: a switch, a reference, a path, or a note to fill it in.
pub fn is_placeholder(value: &str) -> bool {
    let is_filler = |c: char| "*xX.-_0 ".contains(c);
    let is_note = || !looks_random(value) && words(value).iter().any(|word| lists(INSTRUCTIONS, word));
    value.chars().all(is_filler)
        || lists(COMMON, &value.to_ascii_lowercase())
        || value.to_ascii_lowercase().contains("xxxxxx")
        || is_reference(value)
        || is_path(value)
        || is_note()
}

/// `${NAME}`, `{{ name }}`, `<name>`, `%NAME%`, or the name of a place where a secret is kept.
fn is_reference(value: &str) -> bool {
    let brackets =
        [("${", '}'), ("$(", ')'), ("{{", '}'), ("#{", '}'), ("<%", '>'), ("%{", '}'), ("%(", ')'), ("%env(", ')')];
    let is_variable = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || b"_0123456789".contains(&byte));
    brackets.iter().any(|(open, close)| value.split_once(open).is_some_and(|(_, rest)| rest.contains(*close)))
        || [('<', '>'), ('[', ']'), ('%', '%')].iter().any(|ends| value.starts_with(ends.0) && value.ends_with(ends.1))
        || value.strip_prefix('$').is_some_and(is_variable)
        || ["arn:", "projects/", "@Microsoft.KeyVault(", "op://", "ENC["].iter().any(|start| value.starts_with(start))
}

/// Base64 can start with a slash too, but hardly with a short lower-case folder name.
fn is_path(value: &str) -> bool {
    let top_folder = value.strip_prefix('/').and_then(|rest| rest.split_once('/')).map(|(top, _)| top);
    let is_name = |top: &str| top == "Users" || (top.len() >= 3 && top.bytes().all(|b| b.is_ascii_lowercase()));
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start)) || top_folder.is_some_and(is_name)
}

/// Whether a machine drew it: it keeps changing between digits and the two cases, and little of it can be spoken.
pub fn looks_random(value: &str) -> bool {
    value.len() >= 16 && is_jumbled(value)
}

fn is_jumbled(value: &str) -> bool {
    let bytes = value.as_bytes();
    if !bytes.iter().all(u8::is_ascii_graphic) {
        return false;
    }
    let is_change = |pair: &&[u8]| {
        let starts_a_word = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        let meets_a_digit = pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
        pair.iter().all(u8::is_ascii_alphanumeric) && (starts_a_word || meets_a_digit)
    };
    let spoken: usize = words(value).iter().filter(|word| can_be_spoken(word)).map(String::len).sum();
    let all = bytes.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    bytes.windows(2).filter(is_change).count() >= 3 && spoken * 100 < all * 65
}

fn can_be_spoken(word: &str) -> bool {
    let consonants = word.split(['a', 'e', 'i', 'o', 'u', 'y']).map(str::len).max().unwrap_or_default();
    word.len() >= 3 && consonants < word.len() && consonants <= 3
}

/// Whether code or prose is unlikely to hold it by chance: it has letters, and digits or signs that no name has.
pub(crate) fn is_distinctive(value: &str) -> bool {
    let is_odd = |byte: u8| !byte.is_ascii_alphabetic() && !b"-_./:".contains(&byte);
    let is_mixed = value.bytes().any(|byte| byte.is_ascii_alphabetic()) && value.bytes().any(is_odd);
    (is_mixed && value.bytes().all(|byte| byte.is_ascii_graphic())) || (value.len() >= 12 && is_jumbled(value))
}

/// Whether it would pass a site's rules for passwords, unlike what people choose for a throwaway database.
pub(crate) fn is_strong(value: &str) -> bool {
    let is_sign = |byte: &u8| byte.is_ascii_punctuation() && !b"-_./:".contains(byte);
    let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit, is_sign];
    let present = kinds.iter().filter(|kind| value.as_bytes().iter().any(kind)).count();
    (value.len() >= 10 && present >= 3 && is_distinctive(value)) || (value.len() >= 12 && is_jumbled(value))
}

/// Random enough to be a key with no name to say so. Ids of resources, and UUIDs, are not.
pub(crate) fn looks_like_a_key(value: &str) -> bool {
    let has_both_cases = value.contains(|c: char| c.is_ascii_lowercase()) && value.contains(char::is_uppercase);
    let longest_run = value.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or_default();
    looks_random(value) && (has_both_cases || longest_run >= 24)
}
