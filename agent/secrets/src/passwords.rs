//! Passwords that only their place gives away: after a label, in an address, or as a program's option.
//!
//! These patterns would mangle code that the model must edit, so they are for what leaves a session.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::names::Naming;
use crate::pairs::{LONGEST_BARE, Pair, next_pair};
use crate::sentences::told_in;
use crate::values::{is_distinctive, is_placeholder};

/// A value that is spelled out, and is no variable, option or placeholder.
const LITERAL: &str = r#"[^\s"'`$<{\[\\*-][^\s"'`\\]*"#;
/// The rest of a command, up to one of its options.
const UP_TO: &str = r"(?: [^\n|;&]*?)? ";

/// Programs, and their option that takes a password.
const OPTIONS: [(&str, &str); 9] = [
    (r"(?:mysql|mariadb)[a-z-]*|7z[a-z]?|unrar", "-p"),
    (r"login|mongo[a-z]*", "-p +"),
    (r"redis-cli|valkey-cli", "(?:-a|--pass) +"),
    (r"sqlcmd|bcp|zip|unzip", "-P +"),
    (r"ldap[a-z]+", "-w +"),
    (r"curl", r#"(?:-u *|--user[ =])["']?[^\s:]+:"#),
    (r"smbclient", r"-U *[^\s%]+%"),
    (r"openssl", "pass:"),
    (r"keytool", "-(?:store|key)pass +"),
];

/// The first group is what comes before the password, and the second, if any, what follows it.
const LABELS: [&str; 4] = [
    r"(://)[^\s/:@\[]*:[^\s/@$<{\[][^\s/@]*(@)",
    r"(?i-u:\b((?:bearer|basic|authorization: *token) +)[a-z0-9._~+/=-]{16,})",
    r#"(?i:(identified (?:with [a-z0-9_]+ )?by '|(?:user|role) [^\n;']*password ')[^'\n$<{\[][^'\n]*('))"#,
    r"()(?-u:\b)(?:eyJ[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_-]+){2}|(?:sk|pk|rk)[-_][A-Za-z_-]*[0-9][A-Za-z0-9_-]{12,})",
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let options = OPTIONS.iter().map(|(programs, option)| format!(r"(?-u:\b)(?:{programs}){UP_TO}{option}"));
    let anywhere = ["sshpass +-p *", "--(?:password|api-key|token)[ =]"].map(String::from);
    let before = format!("(?:{})", options.chain(anywhere).collect::<Vec<_>>().join("|"));
    // In quotes, a password may hold spaces.
    let values = [r#"(BEFORE')[^'\n$<{\[][^'\n]*(')"#, r#"(BEFORE")[^"\n$<{\[][^"\n]*(")"#].map(String::from);
    let values = values.into_iter().chain([format!("(BEFORE){LITERAL}")]).map(|it| it.replace("BEFORE", &before));
    let sources = values.chain(LABELS.map(String::from));
    sources.map(|source| crate::pattern(&source)).collect()
});

/// Puts `[secret]` in the place of each. A text that has none is returned as it is.
pub fn mask_passwords(text: &str) -> Cow<'_, str> {
    let places = places(text, false);
    if places.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for place in places {
        masked.extend([&text[copied..place.start], "[secret]"]);
        copied = place.end;
    }
    Cow::Owned(masked + &text[copied..])
}

/// Those of a person's note, where more counts as one than in code.
pub fn passwords_in(note: &str) -> Vec<&str> {
    places(note, true).into_iter().map(|place| &note[place]).collect()
}

/// In order, and apart.
fn places(text: &str, is_note: bool) -> Vec<Range<usize>> {
    let by_pattern = PATTERNS.iter().flat_map(|pattern| pattern.captures_iter(text)).filter_map(|groups| {
        Some(groups.get(1)?.end()..groups.get(2).map_or(groups.get(0)?.end(), |after| after.start()))
    });
    let mut places: Vec<_> = by_pattern.chain(assigned(text)).chain(told_in(text, is_note)).collect();
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    places
}

/// The values of secret names that are spelled out, and are not the name of something else.
fn assigned(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let mut from = if line.contains(['=', ':', '>']) { 0 } else { line.len() };
        while let Some(Pair { name, value, is_quoted }) = next_pair(line, from, false) {
            // A value that is none may hold further pairs.
            from = value.start;
            let is_in_shell = line[name.end..value.start].trim_end_matches(['"', '\'']) == "="
                && !line[name.clone()].contains(char::is_lowercase);
            let rest = line[value.start..line.floor_char_boundary(value.start + LONGEST_BARE)]
                .split(|c: char| !c.is_ascii_graphic() || "\"'`\\".contains(c))
                .next();
            let literal = match is_quoted {
                true => line[value.clone()].trim_end(),
                false => rest.unwrap_or_default().trim_end_matches([',', ';', '.', ')', '}']),
            };
            let is_code = !is_quoted && (literal.contains(['(', '[', '<']) || !literal.contains(char::is_numeric));
            let is_long = is_quoted && literal.len() >= 12 && !literal.contains(' ');
            let looks_the_part = is_long || (!is_code && literal.len() >= 6 && is_distinctive(literal));
            if !(is_in_shell || looks_the_part) || literal.starts_with('$') {
                continue;
            }
            let is_secret = match Naming::of(&line[name]) {
                Naming::Password => true,
                Naming::Key => looks_the_part || literal.len() >= 8,
                _ => false,
            };
            if is_secret && !is_placeholder(literal) {
                from = value.start + literal.len();
                found.push(offset + value.start..offset + from);
            }
        }
        offset += line.len();
    }
    found
}
