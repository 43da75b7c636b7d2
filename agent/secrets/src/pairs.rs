//! Finds names and their values in a line of any format: `.env`, INI, YAML, JSON, TOML, XML, HCL, or code.

use std::ops::Range;

/// Of a later value with no quotes, so that a line of many signs is not read over and over.
pub(crate) const LONGEST_BARE: usize = 2048;

pub(crate) struct Pair {
    pub name: Range<usize>,
    /// Without its quotes.
    pub value: Range<usize>,
    pub is_quoted: bool,
}

/// The first pair that starts at `from` or later. `is_file` if the line is a whole line of settings.
pub(crate) fn next_pair(line: &str, from: usize, is_file: bool) -> Option<Pair> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let mut at = from;
    loop {
        let start = at + line[at..].find(is_in_name)?;
        at = line[start..].find(|c| !is_in_name(c)).map_or(line.len(), |length| start + length);
        // A user's or a host's name in an address is not the name of what follows its colon. Nor is the
        // first word of a reference, such as `{{secret:db}}`.
        let is_a_name = !line[..start].ends_with("://") && !line[..start].ends_with("{{");
        if let Some(value_start) = after_separator(line, start..at).filter(|_| is_a_name) {
            let (value, is_quoted) = value_at(line, value_start, is_file && starts_line(&line[..start]));
            return Some(Pair { name: start..at, value, is_quoted });
        }
    }
}

/// Whether only a keyword, a list's dash, a comment's mark or npm's address comes before a name.
fn starts_line(before: &str) -> bool {
    let before = before.trim_start();
    before.len() < 200
        && (before.starts_with("//") || ["", "export", "set"].contains(&before.trim_matches([' ', '\t', '-', '#'])))
}

fn after_separator(line: &str, name: Range<usize>) -> Option<usize> {
    let after = &line[name.end..];
    let rest = after.trim_start_matches(['"', '\'', ']']).trim_start();
    // The end of some base64 is no name, and its padding no sign.
    let is_padding = after.starts_with('=') && !after.trim_start_matches('=').starts_with(char::is_alphanumeric);
    if is_padding && line[..name.start].ends_with(['/', '+']) {
        return None;
    }
    let value = match rest.chars().next()? {
        '=' => rest[1..].strip_prefix('>').unwrap_or(&rest[1..]),
        ':' | '?' if rest[1..].starts_with('=') => &rest[2..],
        ':' if !rest.starts_with("://") && !continues_a_name(after) => &rest[1..],
        '>' if line[..name.start].ends_with('<') => &rest[1..],
        // As in PHP's `define('NAME', 'value')`.
        ',' if after.starts_with(['"', '\''])
            && rest[1..].trim_start().starts_with(['"', '\''])
            && line[..name.start].trim_end_matches([' ', '"', '\'']).ends_with('(') =>
        {
            &rest[1..]
        }
        _ => return None,
    };
    Some(line.len() - value.trim_start().len())
}

/// As in .NET's `"Smtp:Password": …` and PowerShell's `$env:NAME = …`.
fn continues_a_name(after: &str) -> bool {
    let rest = after.strip_prefix(':').map(|rest| rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'));
    rest.is_some_and(|rest| ["\":", " = ", "=\"", "='"].iter().any(|separator| rest.starts_with(separator)))
}

/// The first value of a line may hold spaces. A later one ends where the next pair could begin.
pub(crate) fn value_at(line: &str, start: usize, is_first: bool) -> (Range<usize>, bool) {
    let rest = &line[start..];
    let quotes = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
    if let Some((open, close)) = quotes.into_iter().find(|(open, _)| rest.starts_with(*open)) {
        let from = start + open.len_utf8();
        let mut is_escaped = false;
        let length = line[from..].find(|c| {
            let ends = c == close && !is_escaped;
            is_escaped = c == '\\' && close == '"' && !is_escaped;
            ends
        });
        return (from..length.map_or(line.len(), |length| from + length), true);
    }
    let length = match () {
        () if ["|", "|-", ">", ">-"].contains(&rest.trim_end()) => Some(0),
        () if rest.starts_with(['{', '[']) && !rest.starts_with("{{") => Some(0),
        () if line[..start].trim_end().ends_with('>') && !line[..start].trim_end().ends_with("=>") => rest.find('<'),
        () if is_first => rest.find(" #").or_else(|| rest.find("\t#")),
        () => rest.char_indices().find(|(at, c)| *at > LONGEST_BARE || " \t;,&}\"'".contains(*c)).map(|(at, _)| at),
    };
    let value = rest[..length.unwrap_or(rest.len())].trim_end().trim_end_matches([',', ';']);
    (start..start + value.len(), false)
}
