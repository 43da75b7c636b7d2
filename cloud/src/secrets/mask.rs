//! Turns what is secret in an output into handles.

use std::sync::LazyLock;

use hwcode_guard::Redactor;
use hwcode_secrets::{find_shaped, is_harmless_name, is_secret_name, looks_random};
use regex::{Captures, Regex, RegexBuilder};
use serde_json::{Map, Value};

use super::{OPENING, REDACTED_AS, Secrets, handle, handles_in};
use crate::command::Secrecy;

const PLACEHOLDER: &str = "[redacted:";
/// How often JSON in a string is opened within another. Writing it back doubles its backslashes each time.
const MOST_LAYERS: usize = 4;
/// Only the end of a name counts, and it is read again for each item of a list.
const LONGEST_NAME: usize = 256;

/// `NAME=value`, `NAME: value` and `"NAME": "value"`, in logs and connection strings.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[A-Za-z0-9_.-]*(?i:pass|pwd|secret|token|key|credential)[A-Za-z0-9_.-]*";
    let pattern = format!(r#"({name})"? *(?:=|: ) *(?:"([ !#-~]+)"|'([ -&(-~]+)'|([!#-%(-+\--:<-~]+))"#);
    RegexBuilder::new(&pattern).unicode(false).build().expect("a test compiles it")
});

impl Secrets {
    /// For any text that a program printed. [`Self::save`] must follow, and then [`Self::with_handles`].
    pub fn mask_text(&mut self, text: &str, redactor: &Redactor) -> String {
        let is_state = text.trim_start().starts_with('{') && text.contains("\"terraform_version\"");
        if is_state && let Ok(mut state @ Value::Object(_)) = serde_json::from_str(text) {
            self.mask_json("", &mut state, Secrecy::Named, redactor);
            return format!("{state:#}\n");
        }
        let known = self.with_handles(text, redactor);
        let mut shaped = String::new();
        let mut end = 0;
        for (range, kind) in find_shaped(&known) {
            shaped += &known[end..range.start];
            shaped += &self.handle_for(kind, &known[range.clone()]);
            end = range.end;
        }
        shaped += &known[end..];
        let assigned = ASSIGNED.replace_all(&shaped, |found: &Captures| {
            let group = (2..found.len()).find(|group| found.get(*group).is_some()).unwrap_or(2);
            // After a colon there is often prose, as in "Invalid password: too short".
            let is_word = group == 4 && !found[0].contains('=') && found[4].chars().all(char::is_alphabetic);
            if is_secret_name(&found[1]) && !is_word { self.swap(found, group, &found[1]) } else { found[0].into() }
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
        let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
        format!("{}{}{}", &whole.as_str()[..before], self.handle_for(hint, secret.as_str()), &whole.as_str()[after..])
    }

    fn handle_for(&mut self, hint: &str, secret: &str) -> String {
        let is_hidden = secret.contains(OPENING) || secret.contains(PLACEHOLDER);
        if is_blank(secret) || is_hidden { secret.into() } else { self.keep(hint, secret, true) }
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
        if self.mask_marked(name, value, redactor) {
            // Terraform also keeps unmarked copies.
            self.teach(redactor);
        }
        self.mask_value(name, value, secrecy, redactor, 0);
    }

    /// The outputs and attributes that a Terraform state marks as sensitive. True if there were any.
    fn mask_marked(&mut self, name: &str, value: &mut Value, redactor: &Redactor) -> bool {
        let mut marked = Vec::new();
        if value["sensitive"] == true {
            marked.push((name.to_owned(), "/value".to_owned()));
        }
        for path in value["sensitive_attributes"].as_array().into_iter().flatten().filter_map(Value::as_array) {
            // A path may lead into a value of a dynamic type, which is stored in another shape.
            let attribute = path.first().and_then(|step| step["value"].as_str());
            marked.extend(attribute.map(|name| (name.to_owned(), format!("/attributes/{name}"))));
        }
        for (name, pointer) in &marked {
            value.pointer_mut(pointer).into_iter().for_each(|secret| self.mask_all(name, secret, redactor));
        }
        let within = match value {
            Value::Array(items) => items.iter_mut().map(|item| self.mask_marked(name, item, redactor)).max(),
            Value::Object(members) => members.iter_mut().map(|(name, it)| self.mask_marked(name, it, redactor)).max(),
            _ => None,
        };
        !marked.is_empty() || within == Some(true)
    }

    fn mask_all(&mut self, name: &str, value: &mut Value, redactor: &Redactor) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_all(name, item, redactor)),
            Value::Object(members) => {
                let is_typed = members.len() == 2 && members.contains_key("value");
                let values = members.iter_mut().filter(|(key, _)| !is_typed || *key != "type");
                values.for_each(|(_, member)| self.mask_all(name, member, redactor));
            }
            Value::String(text) => *text = self.mask_whole(name, text, true, redactor),
            Value::Number(number) => *value = self.keep(name, &number.to_string(), false).into(),
            _ => {}
        }
    }

    fn mask_value(&mut self, name: &str, value: &mut Value, secrecy: Secrecy, redactor: &Redactor, layer: usize) {
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
        let is_named = is_secret_name(name);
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
                let is_presumed = secrecy == Secrecy::Presumed && !is_harmless_name(name);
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
                        self.mask_whole(name, text, is_named || looks_random(text), redactor)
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
                Some(label) if is_secure || is_secret_name(label) || secrecy > Secrecy::Named => {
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

/// What stands where a secret would, and is none. Unlike in a sample file, `postgres` in an account is a real password.
fn is_blank(text: &str) -> bool {
    let words = ["true", "false", "null", "none", "required", "optional", "enabled", "disabled"];
    text.chars().all(|c| c == '*' || c.is_whitespace())
        || text.starts_with("arn:")
        || words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
