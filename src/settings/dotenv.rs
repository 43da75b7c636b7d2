//! Reads a `.env` file. Nothing in it is expanded, so a key such as `ab$cd` stays whole.

use hwcode_core::typed::QUOTES;

use super::value::is_variable_name;

/// The file belongs to the project, in whatever dialect its tools speak, so lines that are no assignment are
/// passed over.
pub fn parse(saved: &str) -> Vec<(String, String)> {
    let text = saved.replace('\r', "\n");
    let mut pairs = Vec::new();
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let Some((name, value)) = assignment(line) else {
            rest = next;
            continue;
        };
        let value = value.trim_start();
        // A quote that was never closed must not swallow the lines up to the next one.
        let ends_line =
            |after: &str| after.trim_start_matches([' ', '\t']).chars().next().is_none_or(|c| "#;\n".contains(c));
        match quoted(&rest[line.len() - value.len()..]).filter(|(_, after)| ends_line(after)) {
            Some((value, after)) => {
                pairs.push((name.to_owned(), value));
                rest = after.split_once('\n').map_or("", |(_, next)| next);
            }
            None => {
                pairs.push((name.to_owned(), without_comment(line, value).to_owned()));
                rest = next;
            }
        }
    }
    pairs
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=')?;
    let name = name.trim();
    let name = name.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).map_or(name, str::trim);
    (!name.is_empty() && is_variable_name(name)).then_some((name, value))
}

/// A comment starts at a `#` that follows a blank. `value` is the end of `line`.
fn without_comment<'a>(line: &str, value: &'a str) -> &'a str {
    let start = line.len() - value.len();
    let comment = value.match_indices('#').find(|(at, _)| line[..start + at].ends_with([' ', '\t']));
    value[..comment.map_or(value.len(), |(at, _)| at)].trim_end()
}

/// A value in quotes, which may span lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let mut characters = text.chars();
    let first = characters.next()?;
    let (_, quote) = QUOTES.into_iter().chain([('`', '`')]).find(|(open, _)| *open == first)?;
    let mut value = String::new();
    loop {
        match characters.next()? {
            character if character == quote => return Some((value, characters.as_str())),
            '\\' if quote == '"' => match characters.next()? {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            character => value.push(character),
        }
    }
}
