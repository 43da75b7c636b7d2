//! Every value of a private file that is not known to be an ordinary setting. Each is tied to the text before it.

use std::ops::Range;

use crate::names::words;
use crate::ordinary::is_ordinary;
use crate::pairs::{next_pair, value_at};
use crate::search::is_connection_string;
use crate::settings::SHORTEST;
use crate::values::{is_distinctive, is_placeholder, is_strong, looks_random};
use crate::{Secret, lists, looks_secret, passwords_in};

/// In these a value has quotes, and the rest is the program.
const CODE: &str = "py rb php js mjs cjs ts jsx tsx ex exs go rs java kt kts gradle swift dart c h cpp hpp cs lua pl";
/// Records, which are there to be read and have no settings.
const NOT_SETTINGS: &str = "log lock tfstate csv html map";
/// Of the text before a value, so much says where it stands.
const LONGEST_LEAD: usize = 60;
/// In a larger file an odd word is more likely a checksum than a password.
const SMALL_FILE: usize = 4096;

/// Empty unless the file holds a secret. `found` are those that are known, and `is_secret_file` says so outright.
pub fn doubtful_values(file_name: &str, text: &str, found: &[Secret], is_secret_file: bool) -> Vec<Secret> {
    let ending = file_name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_for_secrets = is_secret_file || words(file_name).iter().any(|word| looks_secret(word));
    if file_name.split('.').skip(1).any(|part| lists(NOT_SETTINGS, part)) {
        return Vec::new();
    }
    if is_key_as_bytes(text) {
        return vec![Secret { name: file_name.into(), value: text.trim().into(), only_after: None }];
    }
    let is_code = lists(CODE, ending);
    let mut sweep = Sweep { found, is_code, ..Sweep::default() };
    let has_names = is_code || file_name.ends_with("rc") || text.contains(['=', ':', '<', '"']);
    let mut is_in_block = false;
    for line in text.split(['\n', '\r']).map(str::trim) {
        // Certificates are public, and private keys are found already.
        if line.starts_with("-----") {
            is_in_block = line.contains("BEGIN") && !line.contains("END");
        } else if is_for_secrets && !has_names && !is_in_block && !line.starts_with('#') {
            sweep.keep_anywhere(file_name.trim_start_matches('.'), line);
        } else if ending == "md" && !is_for_secrets {
            sweep.read_note(line);
        } else if !is_in_block {
            sweep.read_line(line);
        }
    }
    let is_telling = |it: &Secret| looks_secret(&it.name) || is_distinctive(&it.value);
    let looks_so = !is_code && text.len() <= SMALL_FILE && sweep.doubtful.iter().any(is_telling);
    if is_for_secrets || !found.is_empty() || looks_so { sweep.doubtful } else { Vec::new() }
}

#[derive(Default)]
struct Sweep<'t> {
    found: &'t [Secret],
    is_code: bool,
    /// The name of the table, block or list that was opened last.
    section: &'t str,
    /// The name that a bare `value` belongs to, as in `name: DB_HOST` and then `value: …`.
    subject: &'t str,
    /// Whether a value of several lines has begun, as after YAML's `|` or a shell's `<<`.
    is_in_value: bool,
    line: &'t str,
    /// Where the line's last value ended.
    lead_start: usize,
    doubtful: Vec<Secret>,
}

impl<'t> Sweep<'t> {
    /// Prose stays readable, less what looks like a password or is called one.
    fn read_note(&mut self, line: &'t str) {
        (self.line, self.lead_start) = (line, 0);
        let mut at = 0;
        for word in line.split([' ', '`', '"', '(', ')']) {
            if is_strong(word) {
                self.loose_word(at..at + word.len());
            }
            at += word.len() + 1;
        }
        self.told_passwords(0..line.len());
    }

    fn read_line(&mut self, line: &'t str) {
        (self.line, self.lead_start) = (line, 0);
        if line.starts_with('[') && line.ends_with(']') && !line.contains([',', ':']) {
            self.section = line.trim_matches(['[', ']']);
            return;
        }
        let is_comment = line.starts_with(['#', ';']) || line.starts_with("//");
        let pair = next_pair(line, 0, true);
        let is_item = line.starts_with("- ") && !line.contains(['"', '\'']);
        if pair.is_none() && !self.is_code && (is_item || (self.is_in_value && !line.contains(' '))) {
            return self.value(self.section, if is_item { 2 } else { 0 }..line.len());
        }
        self.is_in_value =
            line.contains("<<") || [": |", ": >"].iter().any(|it| line.trim_end_matches('-').ends_with(it));
        let first = pair.filter(|pair| {
            let before = line[..pair.name.start].trim_matches([' ', '-', '#']);
            let is_prose = is_comment && !line[pair.name.end..].starts_with('=');
            let is_spelled_out = !pair.is_quoted && !pair.value.is_empty() && !self.is_code && !is_prose;
            is_spelled_out && ["", "export", "set"].contains(&before) && !looks_random(&line[pair.name.clone()])
        });
        let rest = match first {
            // With no quotes, it runs to the end of the line.
            Some(pair) => {
                self.value(&line[pair.name], pair.value.clone());
                pair.value.end
            }
            None => 0,
        };
        self.tokens(rest..line.len(), is_comment && !line.starts_with("#define"));
    }

    /// In prose, a word after a colon is seldom a value.
    fn tokens(&mut self, part: Range<usize>, is_prose: bool) {
        let (line, mut at, mut name) = (&self.line[..part.end], part.start, None);
        while let Some(gap) = line[at..].find(|c: char| !c.is_whitespace() && !",;:=()[]{}<>".contains(c)) {
            let start = at + gap;
            if line[at..start].contains(['(', '[', '{']) {
                self.section = name.take().unwrap_or(self.section);
            }
            let is_quoted = line[start..].starts_with(['"', '\'', '`']);
            let is_element = line[..start].ends_with('>') && line[start..].contains("</");
            let token = if is_quoted || is_element { value_at(line, start, false).0 } else { word_at(line, start) };
            at = line.ceil_char_boundary((token.end + usize::from(is_quoted)).max(start + 1));
            let text = &line[token.clone()];
            let is_tag = line[..start].ends_with('<');
            let is_defined = line[..start].ends_with("define(") || line[..start].ends_with("#define ");
            let is_atom = line[..start].ends_with(" :");
            if (is_tag || is_defined || has_separator(&line[at..])) && !looks_random(text) {
                name = Some(text);
            } else if is_quoted || (name.is_some() && !is_prose && (!self.is_code || is_atom)) {
                self.value(name.take().unwrap_or(self.section), token);
            } else if !self.is_code || is_prose {
                self.loose_word(token);
            }
        }
        self.section = name.filter(|name| !is_prose && !name.starts_with('/')).unwrap_or(self.section);
        if !self.is_code || is_prose {
            self.told_passwords(part);
        }
    }

    fn value(&mut self, name: &'t str, place: Range<usize>) {
        let value = &self.line[place.clone()];
        let name = if ["value", "string"].contains(&name) && !self.subject.is_empty() { self.subject } else { name };
        let names_another = name == "name" || (name == "key" && self.line.starts_with('<'));
        let ends_in_password = |it: &Secret| value.strip_suffix(&it.value).is_some_and(|rest| rest.ends_with(':'));
        if names_another && !looks_random(value) {
            self.subject = value;
        } else if is_connection_string(value) {
            self.parts(place.clone(), ';');
        } else if value.contains("://") && !value.contains(' ') {
            // The login has been seen to, and the rest says where things are.
            let steps = value.split(['/', '?', '=', '&', '#']).skip(3);
            steps.filter(|step| looks_random(step)).for_each(|step| self.keep_anywhere(name, step));
        } else if value.contains(" -") || value.contains("://") {
            self.command(place.clone());
        } else if value.split_once('=').is_some_and(|(inner, _)| is_variable(inner)) {
            self.parts(place.clone(), '\n');
        } else if !is_ordinary(self.section, name, value) && !self.found.iter().any(ends_in_password) {
            self.keep_in_place(name, place.clone());
        }
        self.lead_start = place.end;
    }

    /// The `name=value` parts of a value.
    fn parts(&mut self, place: Range<usize>, separator: char) {
        let (line, mut at) = (self.line, place.start);
        for part in line[place].split(separator) {
            if let Some((name, value)) = part.split_once('=')
                && !value.contains("://")
                && !is_ordinary("", name, value)
            {
                self.lead_start = at;
                self.keep_in_place(name.trim(), at + name.len() + 1..at + part.len());
            }
            at += part.len() + 1;
        }
    }

    fn command(&mut self, place: Range<usize>) {
        let (line, mut at) = (self.line, place.start);
        for word in line[place.clone()].split([' ', '"', '\'', '=']) {
            self.loose_word(at..at + word.len());
            at += word.len() + 1;
        }
        self.told_passwords(place);
    }

    /// With no name and no quotes it may be a keyword or prose, which a mere word is taken for.
    fn loose_word(&mut self, place: Range<usize>) {
        let word = &self.line[place.clone()];
        let is_odd = word.len() >= SHORTEST && is_distinctive(word.trim_end_matches(['.', '?', '*', '>']));
        if is_odd && !word.contains("://") && !word.starts_with('$') && !is_ordinary("", "", word) {
            self.keep_in_place("", place);
        }
    }

    /// Those that a sentence or a program's option gives away.
    fn told_passwords(&mut self, part: Range<usize>) {
        let text = &self.line[part.clone()];
        if !text.contains(' ') || text.contains("://") || text.len() > SMALL_FILE {
            return;
        }
        for password in passwords_in(text).into_iter().filter(|password| !is_placeholder(password)) {
            let start = text.rfind(password).unwrap_or_default();
            let before = text[..start].trim_end_matches([' ', '"', '\'', ':', '=']);
            self.lead_start = part.start + before.rfind(' ').map_or(0, |space| space + 1);
            // A sentence's last word takes its stop along, since a value is only hidden whole.
            let stop = usize::from(text[start + password.len()..].starts_with('.'));
            self.keep_in_place("password", part.start + start..part.start + start + password.len() + stop);
        }
    }

    fn keep_in_place(&mut self, name: &str, place: Range<usize>) {
        let from = self.line.floor_char_boundary(place.start.saturating_sub(LONGEST_LEAD));
        let lead = &self.line[from.max(self.lead_start).min(place.start)..place.start];
        let (name, value) = (if name.is_empty() { "unnamed" } else { name }, &self.line[place.clone()]);
        if lead.is_empty() {
            self.keep_anywhere(name, value);
        } else {
            self.doubtful.push(Secret { name: name.into(), value: value.into(), only_after: Some(lead.into()) });
        }
        self.lead_start = place.end;
    }

    fn keep_anywhere(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST && !is_placeholder(value) {
            self.doubtful.push(Secret { name: name.into(), value: value.into(), only_after: None });
        }
    }
}

/// Wallets keep a key as a bare list of its bytes.
fn is_key_as_bytes(text: &str) -> bool {
    serde_json::from_str::<Vec<u8>>(text).is_ok_and(|bytes| [32, 64].contains(&bytes.len()))
}

/// A name up to its separator, or else all up to where a value can end.
fn word_at(line: &str, start: usize) -> Range<usize> {
    let end_at = |is_end: fn(char) -> bool| line[start..].find(is_end).map_or(line.len(), |length| start + length);
    let name_end = end_at(|c| !c.is_alphanumeric() && !"_.-/$".contains(c));
    let is_name = line[..start].ends_with('<') || has_separator(&line[name_end..]) || line[name_end..].starts_with('(');
    let is_name = is_name && !looks_random(&line[start..name_end]);
    start..if is_name { name_end } else { end_at(|c| c.is_whitespace() || "\"'`,;<)]}".contains(c)) }
}

fn has_separator(after_name: &str) -> bool {
    let rest = after_name.trim_start_matches(']').trim_start();
    rest.starts_with(['=', ':']) && !rest.starts_with("://")
}

/// As in a list of `"NAME=value"`.
fn is_variable(name: &str) -> bool {
    name.contains('_') && name.bytes().all(|byte| byte.is_ascii_uppercase() || b"_0123456789".contains(&byte))
}
