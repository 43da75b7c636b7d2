//! Goes through the lines of a text, and weighs each value that it finds against its name.

use std::ops::Range;

use crate::names::{Naming, words};
use crate::pairs::{Pair, next_pair, value_at};
use crate::settings::SHORTEST;
use crate::values::{is_distinctive, is_placeholder, is_strong, looks_like_a_key, looks_random};
use crate::{Secret, Source, is_harmless_name, is_secret_name, looks_secret};

/// A longer value is searched for the secrets in it, and is none itself.
const LONGEST: usize = 16 * 1024;
/// How often a value is opened in search of more pairs, as in a connection string in JSON in a variable.
const DEEPEST: usize = 3;
/// How a word ends that says "a login follows", as in `bindpw` and `masterauth`.
const LOGIN_HINTS: [&str; 6] = ["pw", "pwd", "pass", "password", "auth", "credentials"];

/// The whole of a file such as `master.key` or `secrets/db_password`.
pub(crate) fn is_bare_value(label: &str, text: &str) -> bool {
    let could_be_a_pair = text.trim_end_matches('=').contains(['=', ':']) && Naming::of(label) < Naming::Key;
    let is_one_word = !text.contains(char::is_whitespace) && !text.contains(['"', '{']);
    is_one_word && text.len() >= 6 && !could_be_a_pair && !text.contains("://") && !is_placeholder(text)
}

pub(crate) struct Search {
    source: Source,
    found: Vec<Secret>,
    /// Passwords that are mere words, each with the text before it.
    plain_words: Vec<(Secret, String)>,
    /// The values that are no secret.
    settings: String,
    /// The name that a bare `value` belongs to, as in `name: DB_PASSWORD` and then `value: …`.
    subject: String,
}

impl Search {
    pub fn new(source: Source) -> Search {
        Search { source, found: Vec::new(), plain_words: Vec::new(), settings: String::new(), subject: String::new() }
    }

    pub fn keep(&mut self, name: &str, value: &str, only_after: Option<&str>) {
        self.found.push(Secret { name: name.into(), value: value.into(), only_after: only_after.map(Into::into) });
        // A program that reads the file prints the value without its escapes.
        if value.contains('\\')
            && only_after.is_none()
            && let Ok(unescaped) = serde_json::from_str(&format!("\"{value}\""))
        {
            self.found.push(Secret { name: name.into(), value: unescaped, only_after: None });
        }
    }

    /// A password that is also the name of the user or the database is all over the code.
    pub fn settle(mut self) -> Vec<Secret> {
        for (secret, lead) in self.plain_words {
            let is_also_a_setting = self.settings.contains(&secret.value);
            self.found.push(Secret { only_after: is_also_a_setting.then_some(lead), ..secret });
        }
        self.found
    }

    /// Keeps the value if it is a secret as a whole. `lead` is the text from its name up to it.
    pub fn judge(&mut self, name: &str, lead: &str, value: &str) -> bool {
        // Committed code is full of quotes that close a text rather than open one.
        if self.source == Source::Shared && is_expression(value) && !looks_random(value) {
            return false;
        }
        // In a connection string it is no working directory.
        let naming = if name == "PWD" && !value.starts_with('/') { Naming::Password } else { Naming::of(name) };
        let has_parts = value.contains("://") || value.starts_with(['{', '[']) || is_connection_string(value);
        if value.len() > LONGEST || (has_parts && naming != Naming::Password) || is_placeholder(value) {
            return false;
        }
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
        let ends_in = |noun: &str| matches!(&words(name)[..], [_, .., last] if last == noun);
        let is_secret = match (naming, self.source) {
            (Naming::Harmless, _) => false,
            (_, Source::SecretFile | Source::Private) if is_number && ends_in("pin") => value.len() >= 4,
            // Bundler keeps `user:password` under the name of a host.
            (Naming::Plain, _) if name.contains("__") && value.contains(':') => {
                self.source != Source::Shared && is_distinctive(value)
            }
            (Naming::Plain, _) if has_vendors_prefix(value) => true,
            (Naming::Plain, _) => self.is_key_by_its_look(value),
            (Naming::Related, Source::Shared) => value.len() >= 32 && ends_in("key") && looks_like_a_key(value),
            (Naming::Related, _)
                if ends_in("key") && value.len() >= 20 && value.bytes().all(|it| it.is_ascii_lowercase()) =>
            {
                true
            }
            (Naming::Related, _) => is_strong(value) && (!value.contains('.') || looks_random(value)),
            (Naming::Password, Source::Shared) => is_strong(value) || is_long_and_mixed(value),
            (_, Source::Shared) => is_strong(value),
            (Naming::Key, _) => !is_number || value.len() >= SHORTEST,
            (Naming::Password, _) => !is_number || value.len() >= 4,
        };
        if !is_secret {
            return false;
        }
        // `my-secret` is what tests and manuals say too.
        let speaks_of_itself = || words(value).iter().any(|word| looks_secret(word));
        if value.len() < SHORTEST || (is_number && value.len() < 12) {
            self.keep(name, value, Some(lead));
        } else if is_distinctive(value) || is_number {
            self.keep(name, value, None);
        } else if speaks_of_itself() || (naming == Naming::Key && value.len() < 16) {
            self.keep(name, value, Some(lead));
        } else {
            self.plain_words.push((Secret { name: name.into(), value: value.into(), only_after: None }, lead.into()));
        }
        true
    }

    /// Outside a secret file, one letter case is not enough: it may be the hash of a commit.
    fn is_key_by_its_look(&self, value: &str) -> bool {
        let has_both_cases = || value.contains(char::is_lowercase) && value.contains(char::is_uppercase);
        match self.source {
            Source::SecretFile => looks_like_a_key(value),
            Source::Private => value.len() >= 24 && has_both_cases() && !value.contains('.') && looks_like_a_key(value),
            Source::Shared => false,
        }
    }

    /// Searches a value that is no secret as a whole.
    pub fn open(&mut self, name: &str, value: &str, depth: usize) {
        if value.len() < 200 {
            self.settings.extend([value, "\n"]);
        }
        self.logins(name, value);
        if depth < DEEPEST && !value.starts_with("arn:") {
            self.pairs(value, depth + 1);
        }
    }

    pub fn lines(&mut self, label: &str, text: &str) {
        let mut block = None;
        let mut awaited = None;
        for line in text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()) {
            if let Some(marker) = line.trim_start().strip_prefix("-----") {
                block = marker.strip_prefix("BEGIN").filter(|kind| kind.trim_end().ends_with("-----"));
                continue;
            }
            if let Some(kind) = block {
                // Line by line, since a search shows no more than that.
                if kind.contains("PRIVATE") && line.trim().len() >= 16 && !line.trim().contains(' ') {
                    self.keep(label, line.trim(), None);
                }
                continue;
            }
            let is_comment = ["#", ";", "// "].iter().any(|mark| line.trim_start().starts_with(mark))
                && !line.starts_with("#define");
            // A comment may hold last year's key, but its prose is no password.
            let source = self.source;
            self.source = if is_comment { Source::Shared } else { source };
            match next_pair(line, 0, true).filter(|_| !is_padded_base64(line)) {
                Some(first) => {
                    let is_open = first.value.is_empty() && !first.is_quoted;
                    awaited = (is_open && !line[..first.value.start].ends_with('=')).then(|| &line[first.name]);
                    self.pairs(line, 0);
                }
                None => self.unnamed(awaited.unwrap_or(label), line, awaited.is_some()),
            }
            self.words_after_password(line);
            // These are full of ids that whoever reads them needs.
            if ![".log", ".lock", ".tfstate"].iter().any(|ending| label.contains(ending)) {
                self.strong_words(line);
            }
            self.source = source;
        }
    }

    fn pairs(&mut self, line: &str, depth: usize) {
        let mut from = 0;
        while let Some(Pair { name, value, is_quoted }) = next_pair(line, from, depth == 0) {
            self.loose_text(&line[from..name.start], depth);
            from = value.end;
            let (lead, own_name, value) = (&line[name.start..value.start], &line[name], &line[value]);
            // What stands before a colon may be a key itself, and a name ends up in sight.
            if looks_random(own_name) {
                self.unnamed("secret", own_name, false);
            }
            let own_name = if looks_random(own_name) { "unnamed" } else { own_name };
            // As in `ParameterKey` and `ParameterValue`.
            let noun = words(own_name).pop().filter(|_| !is_secret_name(own_name)).unwrap_or_default();
            let names_another = ["name", "key"].contains(&&*noun);
            let is_subjects = ["value", "default", "string"].contains(&&*noun);
            let name = if is_subjects && !self.subject.is_empty() { self.subject.clone() } else { own_name.to_owned() };
            if names_another || value.is_empty() {
                let subject = if value.is_empty() { own_name } else { value };
                self.subject = if subject.len() > 100 || is_strong(subject) { "" } else { subject }.to_owned();
            }
            let is_code = !is_quoted && self.source != Source::SecretFile && is_expression(value);
            if is_code || !self.judge(&name, lead, value) {
                self.open(&name, value, depth);
            }
            // `<property name="db.password">…</property>`
            if let Some((content, _)) = line[from..].strip_prefix("\">").and_then(|rest| rest.split_once('<'))
                && names_another
            {
                self.judge(&self.subject.clone(), &format!("{value}\">"), content);
            }
        }
        self.loose_text(&line[from..], depth);
    }

    /// What lies between the pairs of a line, such as the items of a list.
    fn loose_text(&mut self, text: &str, depth: usize) {
        if depth == 0 {
            let name = if self.subject.is_empty() { "secret".to_owned() } else { self.subject.clone() };
            self.unnamed(&name, text, false);
        }
    }

    /// `is_named` if the line before gave the name, as in a YAML block or list.
    fn unnamed(&mut self, name: &str, text: &str, is_named: bool) {
        let item = text.trim().trim_start_matches("- ").trim_matches(['"', '\'', ',']);
        if is_named && is_distinctive(item) && self.judge(name, "", item) {
            return;
        }
        self.logins(name, text);
        if self.source != Source::Shared
            && text.len() >= 16
            && Naming::of(name) != Naming::Harmless
            && !text.contains("://")
        {
            let tokens = text.split(|c: char| c.is_whitespace() || "\"'`,;:<>()[]{}".contains(c));
            for token in tokens {
                if token.len() <= LONGEST && self.is_key_by_its_look(token) && !is_placeholder(token) {
                    self.keep(name, token, None);
                }
            }
        }
    }

    /// Whatever a private file's format, a word that looks like a password or a key may be one. With nothing to say so
    /// it is hidden only where it stands, which harms no code.
    fn strong_words(&mut self, line: &str) {
        if self.source == Source::Shared || line.len() > LONGEST {
            return;
        }
        let pieces = line.split(|c: char| c.is_whitespace() || "\"'`,;:=@<>()[]{}".contains(c));
        for word in pieces.map(|piece| piece.strip_prefix("-p").unwrap_or(piece)) {
            let is_one_word = !word.contains(['-', '_', '.', '/', '$', '%', '\\']);
            let ends_as_people_do = word.ends_with(|c: char| !c.is_alphabetic());
            if !(is_one_word && is_strong(word) && (ends_as_people_do || looks_random(word))) || is_placeholder(word) {
                continue;
            }
            let at = line.find(word).unwrap_or_default();
            let before = line[line.floor_char_boundary(at.saturating_sub(40))..at].trim_start();
            let is_found = self.found.iter().rev().take(20).any(|found| found.value.contains(word));
            let is_commit = word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            match words(before).into_iter().rfind(|name| LOGIN_HINTS.iter().any(|hint| name.ends_with(hint))) {
                _ if is_found || (before.contains([':', '=']) && is_harmless_name(before)) => {}
                Some(name) => self.keep(&name, word, None),
                None if is_commit => {}
                None => self.keep("unnamed", word, Some(before).filter(|before| !before.is_empty())),
            }
        }
    }

    /// `.netrc`, `redis.conf` and their like put only a space after the name.
    fn words_after_password(&mut self, line: &str) {
        let words: Vec<_> = line.trim_start().trim_start_matches("#define").split_whitespace().collect();
        // PgBouncer's `"user" "password"` has no name at all.
        if let [user, password] = words[..]
            && let [Some(_), Some(password)] = [user, password].map(|it| it.strip_prefix('"')?.strip_suffix('"'))
            && self.source != Source::Shared
            && is_strong(password)
        {
            self.keep("password", password, None);
        }
        let is_netrc = words.first().is_some_and(|first| ["machine", "default", "login"].contains(first));
        for pair in words.windows(2).filter(|_| is_netrc || words.len() == 2) {
            let is_bare = pair[0].bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
            if is_bare && is_secret_name(pair[0]) && !pair[1].starts_with(['=', ':', '{']) {
                let value = pair[1].trim_matches(['"', ';']);
                let from = line.find(pair[0]).unwrap_or_default();
                let lead = line[from..].rfind(value).map_or("", |length| &line[from..from + length]);
                self.judge(pair[0], lead, value);
            }
        }
    }

    /// The token of a header, a program's option, the login in each address, and the token that is part of a webhook's.
    fn logins(&mut self, name: &str, text: &str) {
        let words: Vec<_> = text.split([' ', '"', '\'']).collect();
        for pair in words.windows(2) {
            let is_scheme = ["bearer", "basic"].iter().any(|scheme| pair[0].eq_ignore_ascii_case(scheme));
            let is_token = if self.source == Source::Shared { is_strong(pair[1]) } else { is_distinctive(pair[1]) };
            if is_scheme && is_token && pair[1].len() >= SHORTEST && !is_placeholder(pair[1]) {
                self.keep(name, pair[1], None);
            }
            if let Some(option) = pair[0].strip_prefix("--").filter(|it| !it.contains('=') && is_secret_name(it))
                && !pair[1].starts_with('-')
            {
                self.judge(option, &format!("{} ", pair[0]), pair[1]);
            }
        }
        // Go's drivers take `user:password@tcp(host)`, with no scheme.
        if let Some((user, password)) = text.split_once("@tcp(").and_then(|(login, _)| login.split_once(':')) {
            self.judge(&format!("{name}_PASSWORD"), &format!("{user}:"), password);
        }
        for rest in text.split("://").skip(1) {
            let address = rest.split([' ', '\t', '"', '\'', '<']).next().unwrap_or(rest);
            let (login, place) = split_login(address);
            let (user, password) = login.split_once(':').unwrap_or(("", login));
            let is_token = !login.contains(':');
            let is_real = match self.source {
                _ if is_token => looks_random(password),
                Source::Shared => is_strong(password),
                _ => password != user,
            };
            if is_real && !is_placeholder(password) {
                let is_unique = password.len() >= SHORTEST && is_distinctive(password);
                let name = format!("{name}_PASSWORD");
                if is_token {
                    self.keep(&name, login, None);
                } else {
                    self.keep(&name, login, Some("://"));
                }
                if is_unique && !is_token {
                    self.keep(&name, password, None);
                }
            }
            let is_hook = looks_secret(name) || place.contains("hook");
            if is_hook || self.source == Source::SecretFile {
                let is_key = |step: &&str| {
                    looks_like_a_key(step)
                        || (looks_random(step) && place.ends_with(step))
                        || (is_hook && step.len() >= 16 && is_distinctive(step))
                };
                let steps = place.split(['/', '?', '=', '&', '#']).skip(1);
                steps.filter(is_key).for_each(|step| self.keep(name, step, None));
            }
        }
    }

    /// A browser's or a cloud console's export, whose first line names the columns.
    pub fn table(&mut self, text: &str) {
        let mut lines = text.lines();
        let names: Vec<_> = lines.next().unwrap_or_default().split(',').map(|name| name.trim_matches('"')).collect();
        for line in lines {
            for (name, cell) in names.iter().zip(cells(line)) {
                self.judge(&name.replace(' ', "_"), &line[..cell.start], &line[cell]);
            }
        }
    }

    /// `host:port:database:user:password`
    pub fn pgpass(&mut self, text: &str) {
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            if let Some(password) = line.splitn(5, ':').nth(4) {
                self.judge("password", &line[..line.len() - password.len()], password);
            }
        }
    }
}

/// What comes before the `@` of an address, and what follows it. People leave a password's `/` and `@` unescaped.
fn split_login(address: &str) -> (&str, &str) {
    let is_login = |login: &str| match login.split_once(':') {
        Some((user, rest)) => {
            !user.contains('/')
                && rest.split('/').next().is_some_and(|port| port.parse::<u16>().is_err() || !rest.contains('/'))
        }
        None => !login.contains('/'),
    };
    address.rsplit_once('@').filter(|(login, _)| is_login(login)).unwrap_or(("", address))
}

/// `read_key()`, `env["KEY"]` or `settings.DB_PASSWORD`, where a literal would have quotes.
fn is_expression(value: &str) -> bool {
    let is_name =
        |part: &str| part.starts_with(char::is_alphabetic) && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_member = value.contains('.') && value.split('.').all(is_name) && !looks_random(value);
    is_member || value.contains(['(', ')', '[', ']', '{', '}'])
}

/// A drawn password that happens to have no digit. The name of a variable would say what it holds.
fn is_long_and_mixed(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let is_letters = value.len() >= 14 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_letters && (4..value.len()).contains(&capitals) && !looks_secret(value)
}

/// Most services now start their tokens with a few letters of their own and a `_`.
fn has_vendors_prefix(value: &str) -> bool {
    value.split_once('_').is_some_and(|(prefix, rest)| {
        let is_prefix = (2..=8).contains(&prefix.len()) && prefix.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_public = ["pk", "pub", "public"].contains(&prefix);
        is_prefix
            && !is_public
            && rest.len() >= 32
            && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && looks_random(rest)
    })
}

/// `Server=db;Password=…`
pub(crate) fn is_connection_string(value: &str) -> bool {
    value.split(';').filter(|part| part.trim_end_matches('=').contains('=')).count() >= 2
}

/// The last line of a block, whose `=` would pass for an assignment.
fn is_padded_base64(line: &str) -> bool {
    let body = line.trim().trim_end_matches('=');
    body.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte)) && looks_random(body)
}

fn cells(line: &str) -> Vec<Range<usize>> {
    let (mut cells, mut start) = (Vec::new(), 0);
    while start <= line.len() {
        let quoted = line[start..].starts_with('"').then(|| value_at(line, start, false).0);
        let from = quoted.as_ref().map_or(start, |cell| cell.end);
        let end = line[from..].find(',').map_or(line.len(), |length| from + length);
        cells.push(quoted.unwrap_or(start..end));
        start = end + 1;
    }
    cells
}
