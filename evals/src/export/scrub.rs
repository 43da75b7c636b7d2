//! Takes out what identifies a person or opens an account, as far as patterns can.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use hwcode_guard::{Redactor, mask_passwords};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::{each_text, pattern};

/// Account names that are nobody's own, and are common words in a programmer's text.
const SHARED_NAMES: [&str; 12] =
    ["root", "user", "admin", "home", "test", "dev", "app", "node", "runner", "ubuntu", "guest", "build"];

/// Each with what takes its place. Earlier ones go first.
const PATTERNS: [(&str, &str); 5] = [
    // Chinese puts no space before an address, so its characters are a name only where nothing else is.
    (
        r"(?:[[\p{L}0-9._%+-]--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\p{Han}{1,3})@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
        "[email]",
    ),
    (r"(?-u:\b)[0-9]{4}(?:[ -][0-9]{4}){2,3}(?-u:\b)|(?-u:\b)[0-9]{3}-[0-9]{2}-[0-9]{4}(?-u:\b)", "[number]"),
    (
        r"(?x)\+[0-9]{1,3}[\ .-]?(?:\([0-9]{1,4}\)[\ .-]?)?[0-9](?:[\ .-]?[0-9]){6,11}(?-u:\b)
          | (?:\([0-9]{3}\)\ ?|(?-u:\b)[0-9]{3}[\ .-])[0-9]{3,4}[\ .-][0-9]{4}(?-u:\b)
          | (?-u:\b)0[0-9]{2,4}[\ -][0-9]{3,4}[\ -]?[0-9]{3,4}(?-u:\b)",
        "[phone]",
    ),
    // A Chinese identity card's number may end in a letter.
    (r"(?-u:\b)[0-9]{17}[Xx](?-u:\b)", "[number]"),
    (r"(?-u:\b)[0-9]{9,}(?-u:\b)", "[number]"),
];

/// Whether the digits at `place` are mathematics: a decimal or a part of one, or a power of two or ten.
fn is_constant(text: &str, place: Range<usize>) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_fraction = text[..place.start].strip_suffix('.').is_some_and(|whole| whole.ends_with(is_digit));
    let has_fraction = text[place.end..].strip_prefix('.').is_some_and(|rest| rest.starts_with(is_digit));
    let found = &text[place];
    let is_round = |number: u128| number.is_power_of_two() || number.to_string().trim_end_matches('0').len() == 1;
    let is_decimal = found.contains('.') && found.parse::<f64>().is_ok();
    let is_limit = found.parse::<u128>().is_ok_and(|number| is_round(number) || is_round(number.saturating_add(1)));
    let is_numeric = found.ends_with(is_digit) && !found.starts_with(char::is_alphabetic);
    is_numeric && (is_fraction || has_fraction || is_decimal || is_limit)
}

pub struct Scrubber {
    redactor: Redactor,
    rules: Vec<(Regex, &'static str)>,
}

impl Scrubber {
    /// The redactor knows the user's own secrets, and the shapes of well-known keys.
    pub fn of_secrets(redactor: Redactor) -> Self {
        Self { redactor, rules: Vec::new() }
    }

    /// Of secrets, and of identities too.
    pub fn new(redactor: Redactor, home: &Path, user_names: &[String]) -> Self {
        let mut rules: Vec<_> = PATTERNS.iter().map(|(source, stand_in)| (pattern(source), *stand_in)).collect();
        let home = home.to_string_lossy();
        if let Some(home) = Some(home.trim_end_matches('/')).filter(|home| !home.is_empty()) {
            rules.insert(0, (pattern(&format!("{}($|[^A-Za-z0-9_-])", regex::escape(home))), "~$1"));
        }
        let is_own = |name: &&String| name.len() > 1 && !SHARED_NAMES.contains(&name.as_str());
        for name in user_names.iter().filter(is_own) {
            let edge = if name.is_ascii() { r"(?-u:\b)" } else { "" };
            rules.push((pattern(&format!("{edge}(?i:{}){edge}", regex::escape(name))), "[user]"));
        }
        Self { redactor, rules }
    }

    pub fn clean(&self, text: &mut String) {
        remove_secrets(text, &self.redactor);
        for (rule, stand_in) in &self.rules {
            let replace = |found: &Captures| {
                let mut replacement = String::new();
                found.expand(
                    if is_constant(text, found.get_match().range()) { "$0" } else { stand_in },
                    &mut replacement,
                );
                replacement
            };
            if let Cow::Owned(changed) = rule.replace_all(text, replace) {
                *text = changed;
            }
        }
    }

    pub(crate) fn clean_json(&self, text: &mut String) {
        by_value(text, &|text| self.clean(text));
    }
}

pub(crate) fn remove_secrets(text: &mut String, redactor: &Redactor) {
    let masked = mask_passwords(&redactor.redact(text)).into_owned();
    *text = masked;
}

/// A text that is a JSON object is changed value by value, so that it stays JSON and an escape hides nothing.
pub(crate) fn by_value(text: &mut String, change: &dyn Fn(&mut String)) {
    let Ok(mut value @ Value::Object(_)) = serde_json::from_str(text) else { return change(text) };
    let before = value.clone();
    each_text(&mut value, &mut |text| change(text));
    if value != before {
        *text = value.to_string();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(text: &str) -> String {
        let mut text = text.to_owned();
        Scrubber::new(Redactor::new([]), Path::new("/home/mlee"), &["mlee".into(), "root".into()]).clean(&mut text);
        text
    }

    #[test]
    fn what_names_a_person_or_opens_an_account_is_taken_out() {
        let cases = [
            ("mail m.lee+x@mail.example.org now", "mail [email] now"),
            ("+852 2123 4567, (415) 555-0134, 138-0013-8000", "[phone], [phone], [phone]"),
            ("card 4111 1111 1111 1111 id 123456789012", "card [number] id [number]"),
            ("010-12345678，身份证11010519491231002X，写给张三@corp.cn", "[phone]，身份证[number]，写[email]"),
            ("/home/mlee/shop by MLee", "~/shop by [user]"),
            ("postgres://app:hunter2@db/x", "postgres://[secret]@db/x"),
            ("DB_PASSWORD=\"h4nter2hunter\"", "DB_PASSWORD=\"[secret]\""),
            ("AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "AWS_SECRET_ACCESS_KEY=[secret]"),
            ("aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY", "aws_secret_access_key = [secret]"),
            ("STRIPE_KEY=whsec_a1b2c3d4 PASSWORD=Tr0ub4dor&3xyz", "STRIPE_KEY=[secret] PASSWORD=[secret]"),
            ("X-Api-Key: 9f8e7d6c5b4a, --password hunter2hunter2", "X-Api-Key: [secret], --password [secret]"),
            ("Authorization: token 9f8e7d6c5b4a3928a1", "Authorization: token [secret]"),
            ("\"client_secret\": \"abcDEFghiJKLmnoPQR\"", "\"client_secret\": \"[secret]\""),
        ];
        for (text, expected) in cases {
            assert_eq!(cleaned(text), expected);
        }
    }

    #[test]
    fn ordinary_code_and_output_stay() {
        let text = "the root cause: token = next_token(); 2026-09-01 12:30:45, v1.2.3, @@ -10,7 +10,8 @@, react@18.2.0, \
                    port 8080, 127.0.0.1, commit 9c41e07d2a11f3e6, /home/mleeson, task-runner, API_KEY=$MY_API_KEY, \
                    password = read_password, sort_key = column_1_name, x+3.14159265, 299792458.0, 4294967295, 1000000000";
        assert_eq!(cleaned(text), text);
    }
}
