//! Turns what is secret in an output into handles.

use std::sync::LazyLock;

use hwcode_guard::Redactor;
use regex::{Captures, Regex, RegexBuilder};
use serde_json::{Map, Value};

use super::{OPENING, REDACTED_AS, Secrets, handle, handles_in, names};
use crate::command::Secrecy;

const PLACEHOLDER: &str = "[redacted:";
/// How often JSON in a string is opened within another. Writing it back doubles its backslashes each time.
const MOST_LAYERS: usize = 4;
/// Only the end of a name counts, and it is read again for each item of a list.
const LONGEST_NAME: usize = 256;

/// Secrets that their shape gives away. Each has one group, which is the secret.
const SHAPES: [(&str, &str); 6] = [
    ("private-key", r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[ -~\r\n]*?-----END [A-Z ]*PRIVATE KEY-----)"),
    ("password", r"://[A-Za-z0-9._%+-]*:([!#-.0-?A-~]+)@"),
    (
        "signature",
        r"[?&](?:X-Amz-Signature|X-Goog-Signature|X-Amz-Security-Token|Signature|q-signature|sig)=([A-Za-z0-9%/+=_.-]+)",
    ),
    ("token", r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+)"),
    ("token", r"Bearer ([A-Za-z0-9._~+/=-]{16,})"),
    ("token", r"\b((?:gh[pousr]_|github_pat_|glpat-|xox[bp]-|sk_live_|sk-|ya29\.|AIza)[A-Za-z0-9_.-]{20,})"),
];

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a test compiles every pattern")
}

static SHAPED: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.map(|(_, pattern)| pattern).join("|")));

/// `NAME=value`, `NAME: value` and `"NAME": "value"`, in logs and connection strings.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[A-Za-z0-9_.-]*(?i:pass|pwd|secret|token|key|credential)[A-Za-z0-9_.-]*";
    compile(&format!(r#"({name})"? *(?:=|: ) *(?:"([ !#-~]+)"|'([ -&(-~]+)'|([!#-%(-+\--:<-~]+))"#))
});

impl Secrets {
    /// For any text that a program printed. [`Self::save`] must follow, and then [`Self::with_handles`].
    pub fn mask_text(&mut self, text: &str, redactor: &Redactor) -> String {
        let known = self.with_handles(text, redactor);
        let shaped = SHAPED.replace_all(&known, |found: &Captures| {
            let group = (1..found.len()).find(|group| found.get(*group).is_some()).unwrap_or(1);
            self.swap(found, group, SHAPES[group - 1].0)
        });
        let assigned = ASSIGNED.replace_all(&shaped, |found: &Captures| {
            let group = (2..found.len()).find(|group| found.get(*group).is_some()).unwrap_or(2);
            // After a colon there is often prose, as in "Invalid password: too short".
            let is_word = group == 4 && !found[0].contains('=') && found[4].chars().all(char::is_alphabetic);
            if names::is_secret(&found[1]) && !is_word { self.swap(found, group, &found[1]) } else { found[0].into() }
        });
        assigned.into_owned()
    }

    /// A text with handles for the secrets that the run already knows, and without the user's keys.
    pub fn with_handles(&self, text: &str, redactor: &Redactor) -> String {
        let redacted = redactor.redact(text);
        let opening = format!("{PLACEHOLDER}{REDACTED_AS}");
        let mut pieces = redacted.split(&opening);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| match piece.split_once(']') {
            Some((name, rest)) if self.value(name).is_some() => text + &handle(name) + rest,
            _ => text + &opening + piece,
        })
    }

    fn swap(&mut self, found: &Captures, group: usize, hint: &str) -> String {
        let (Some(whole), Some(secret)) = (found.get(0), found.get(group)) else { return found[0].into() };
        if is_blank(secret.as_str()) || secret.as_str().contains(OPENING) || secret.as_str().contains(PLACEHOLDER) {
            return whole.as_str().into();
        }
        let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
        format!("{}{}{}", &whole.as_str()[..before], self.keep(hint, secret.as_str(), true), &whole.as_str()[after..])
    }

    /// The whole text as one handle. The user's own keys never become one, or the model could move them.
    pub(crate) fn mask_whole(&mut self, hint: &str, text: &str, is_certain: bool, redactor: &Redactor) -> String {
        let known = self.with_handles(text, redactor);
        let is_handle = handles_in(&known).next().is_some_and(|name| handle(name) == known);
        match () {
            () if is_handle || is_blank(text) => known,
            () if known.contains(PLACEHOLDER) => "[redacted]".into(),
            () => self.keep(hint, text, is_certain),
        }
    }

    /// For JSON that a program printed, under the same terms as [`Self::mask_text`].
    pub fn mask_json(&mut self, name: &str, value: &mut Value, secrecy: Secrecy, redactor: &Redactor) {
        self.mask_value(name, value, secrecy, redactor, 0);
    }

    fn mask_value(&mut self, name: &str, value: &mut Value, secrecy: Secrecy, redactor: &Redactor, layer: usize) {
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
        let is_named = names::is_secret(name);
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.mask_value(name, item, secrecy, redactor, layer))
            }
            Value::Object(members) => {
                self.mask_members(
                    members,
                    if is_named { secrecy.max(Secrecy::Presumed) } else { secrecy },
                    redactor,
                    layer,
                );
            }
            Value::String(text) => {
                let is_hidden = is_named || secrecy == Secrecy::Total;
                let is_presumed = secrecy == Secrecy::Presumed && !names::is_harmless(name);
                let inner = text.starts_with('{').then(|| serde_json::from_str::<Value>(text).ok()).flatten();
                *text = match inner {
                    Some(_) if layer == MOST_LAYERS => self.mask_whole(name, text, false, redactor),
                    // Each member gets a handle of its own, so that a password can be used without its user name.
                    Some(mut inner) => {
                        let within = if is_hidden || is_presumed { Secrecy::Total } else { Secrecy::Named };
                        self.mask_value(name, &mut inner, within, redactor, layer + 1);
                        inner.to_string()
                    }
                    None if is_hidden || is_presumed => {
                        self.mask_whole(name, text, is_named || looks_generated(text), redactor)
                    }
                    None => self.mask_text(text, redactor),
                };
            }
            Value::Number(number) if secrecy == Secrecy::Total => {
                *value = self.keep(name, &number.to_string(), false).into()
            }
            _ => {}
        }
    }

    fn mask_members(&mut self, members: &mut Map<String, Value>, secrecy: Secrecy, redactor: &Redactor, layer: usize) {
        let text = |names: &[&str]| names.iter().find_map(|name| members.get(*name)?.as_str()).map(str::to_owned);
        // In `{"name": "DB_PASSWORD", "value": …}` the name that counts is a value itself.
        let label = text(&["name", "Name", "Key", "key", "ParameterKey", "OutputKey", "OptionName", "keyName"]);
        let is_secure = text(&["Type", "type"]).is_some_and(|kind| kind.eq_ignore_ascii_case("SecureString"));
        let is_kubernetes_secret = text(&["kind"]).is_some_and(|kind| kind == "Secret");
        for (name, value) in members {
            let label = label.as_deref().filter(|_| name.to_lowercase().ends_with("value"));
            match label {
                Some(label) if is_secure || names::is_secret(label) || secrecy > Secrecy::Named => {
                    self.mask_value(label, value, Secrecy::Total, redactor, layer);
                }
                _ if is_kubernetes_secret && ["data", "stringData"].contains(&name.as_str()) => {
                    self.mask_value(name, value, Secrecy::Total, redactor, layer);
                }
                _ if secrecy == Secrecy::Total && ["username", "host", "port", "dbname"].contains(&name.as_str()) => {
                    self.mask_value(name, value, Secrecy::Named, redactor, layer);
                }
                _ => self.mask_value(name, value, secrecy, redactor, layer),
            }
        }
    }
}

/// What stands where a secret would, and is none.
fn is_blank(text: &str) -> bool {
    let words = ["true", "false", "null", "none", "required", "optional", "enabled", "disabled"];
    text.chars().all(|c| c == '*' || c.is_whitespace())
        || text.starts_with("arn:")
        || words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn looks_generated(text: &str) -> bool {
    let kinds = [char::is_ascii_lowercase, char::is_ascii_uppercase, char::is_ascii_digit];
    text.len() >= 12 && !text.contains(' ') && kinds.iter().all(|kind| text.chars().any(|c| kind(&c)))
}
