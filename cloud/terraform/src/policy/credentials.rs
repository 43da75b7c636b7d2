//! Credentials written into a file.

use std::borrow::Cow;

use hwcode_guard::Redactor;
use hwcode_secrets::{is_placeholder, is_secret_name};

use super::tree::{self, Node};
use super::{Checker, Rule, is_configuration};

/// In Terraform these are settings, or name the place where a secret is kept.
const NOT_CREDENTIALS: [&str; 5] = ["secret", "secrets", "credentials", "kubeconfig", "http_tokens"];
const ADVICE: &str = "use a sensitive variable, and give it a secret handle";

pub(crate) fn names_a_credential(name: &str) -> bool {
    // User data is a script, whose own secrets are found by their shape.
    is_secret_name(name) && !NOT_CREDENTIALS.contains(&name) && !name.contains("user_data")
}

/// The line of the first key that the redactor knows by value or by shape.
pub(crate) fn first_known_secret(bytes: &[u8], redactor: &Redactor) -> Option<usize> {
    let text = String::from_utf8_lossy(bytes);
    let Cow::Owned(redacted) = redactor.redact(&text) else { return None };
    Some(text.lines().zip(redacted.lines()).take_while(|(before, after)| before == after).count() + 1)
}

fn is_literal_secret(node: &Node) -> bool {
    node.literal().map(str::trim).is_some_and(|value| !is_placeholder(value))
}

fn has_password_in_address(text: &str) -> bool {
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split(['/', ' ']).next());
    let password = authority.and_then(|authority| authority.rsplit_once('@')?.0.split_once(':'));
    password.is_some_and(|(_, password)| !password.is_empty() && !password.starts_with(['%', '$', '<', '{']))
}

impl Checker<'_> {
    pub(super) fn known_secrets(&mut self, path: &str, bytes: &[u8]) {
        if let Some(line) = first_known_secret(bytes, self.policy.redactor) {
            self.refuse(Rule::Credentials, path, line, format!("a key or a token is written here; {ADVICE}"));
        }
    }

    /// A secret may stand there, but only a person can agree to sending it.
    pub(super) fn private_variables(&mut self, path: &str, bytes: &[u8]) {
        let by_name = self.parse(path).and_then(|document| Some(literals(&document.top).first()?.1));
        if let Some(line) = by_name.or(first_known_secret(bytes, self.policy.redactor)) {
            self.caution(path, line, "this file holds a secret, which goes to where Terraform runs".into());
        }
    }

    pub(super) fn literal_credentials(&mut self, path: &str, top: &Node) {
        for (name, line) in literals(top) {
            self.refuse(Rule::Credentials, path, line, format!("`{name}` is a literal credential; {ADVICE}"));
        }
    }
}

/// Also where the user has relaxed the rule, and in the YAML of a chart's values.
pub(crate) fn holds_literal_credential(path: &str, text: &str) -> bool {
    if is_configuration(path) || path.ends_with(".json") {
        return tree::parse(path, text.as_bytes()).is_ok_and(|document| !literals(&document.top).is_empty());
    }
    let mut pairs = text.lines().filter_map(|line| line.split_once(": "));
    (path.ends_with(".yaml") || path.ends_with(".yml"))
        && pairs.any(|(key, value)| {
            let value = value.split(" #").next().unwrap_or(value).trim_matches([' ', '"', '\'']);
            let key = key.trim_start_matches([' ', '-']);
            !key.starts_with('#') && names_a_credential(key) && !is_placeholder(value) && !value.starts_with(['{', '#'])
        })
}

/// The name and line of each.
fn literals(top: &Node) -> Vec<(&str, usize)> {
    let mut found = Vec::new();
    for (name, body) in top.labelled("variable").filter(|(name, _)| names_a_credential(name)) {
        found.extend(body.get("default").filter(|it| is_literal_secret(it)).map(|node| (name, node.line)));
    }
    top.walk(&mut |key, node| {
        let is_address = key != "description" && node.literal().is_some_and(has_password_in_address);
        if is_address || (is_literal_secret(node) && names_a_credential(key)) {
            found.push((key, node.line));
        }
        // The form that containers' variables take.
        if let Some(name) = node.get("name").and_then(Node::literal).filter(|name| names_a_credential(name)) {
            let value = node.entries.iter().find(|(key, value)| key == "value" && is_literal_secret(value));
            found.extend(value.map(|(_, value)| (name, value.line)));
        }
    });
    found
}
