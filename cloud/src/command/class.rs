//! What a command would do, decided from its arguments alone.

use std::fmt;

use hwcode_core::excerpt;
use serde::{Deserialize, Serialize};

use super::{Command, Use};
use crate::catalog::{Grammar, HOLDS_SECRETS, VERBS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    Read,
    SecretRead,
    Change,
    Delete,
    /// Also what might delete.
    Unknown,
    Refused,
}

impl Class {
    pub fn changes(self) -> bool {
        matches!(self, Self::Change | Self::Delete | Self::Unknown)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&crate::catalog::kebab(&format!("{self:?}")))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Classification {
    pub class: Class,
    pub reason: String,
    /// Whether it returns what others wrote, such as objects or logs.
    pub foreign: bool,
}

impl Classification {
    pub(crate) fn refused(reason: String) -> Self {
        Self { class: Class::Refused, reason, foreign: false }
    }
}

/// How much of an output is taken for secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Values whose name or shape says so.
    Named,
    /// All but values whose name says that they are harmless.
    Presumed,
    Total,
}

/// It needs no CLI and touches no file. [`crate::classify_in`] also judges the local files that a command names.
pub fn classify(argv: &[String]) -> Classification {
    Command::parse(argv).map_or_else(Classification::refused, |command| command.classify())
}

impl Command {
    pub fn classify(&self) -> Classification {
        match self.check_flags().and_then(|()| self.class()) {
            Ok((class, reason)) => {
                let is_upload = self.matches(&self.cli.transfers) && class == Class::Change;
                Classification { class, reason, foreign: self.matches(&self.cli.foreign) && !is_upload }
            }
            Err(reason) => Classification::refused(reason),
        }
    }

    fn check_flags(&self) -> Result<(), String> {
        for flag in &self.flags {
            let refused = self.cli.refused_flags.iter().find(|(_, names)| self.is_among(flag, names));
            let is_address = self.value(flag).is_some_and(|value| value.contains("://"));
            if let Some((does, _)) = refused.filter(|_| is_address || !self.cli.allowed_flags.has(&flag.name)) {
                return Err(format!("`{}` {does}", excerpt(&flag.name, 60)));
            }
            // A region becomes part of a host name.
            let is_name = |value: &str| value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            if self.is_among(flag, &self.cli.region_flags) && !self.value(flag).is_none_or(is_name) {
                return Err(format!("the value of `{}` is not the name of a region", flag.name));
            }
        }
        Ok(())
    }

    fn class(&self) -> Result<(Class, String), String> {
        let rule = self.cli.rules.iter().find(|rule| self.matches(&rule.commands));
        let mentions = self.mentions()?;
        let is_download = self.matches(&self.cli.transfers)
            && mentions.iter().any(|mention| mention.used == Use::Destination)
            && rule.is_none_or(|rule| rule.class == Class::Change)
            && self.verb_and_object().0 != "mv";
        Ok(match rule {
            Some(rule) if rule.class == Class::Refused && !self.name.is_empty() => {
                return Err(format!("`{} {}` {}", self.cli.program, excerpt(&self.name, 60), rule.because));
            }
            _ if self.asks_for_help() && !self.cli.without_keys => (Class::Read, "it prints help".into()),
            _ if is_download => (Class::Read, "it only downloads".into()),
            Some(rule) if rule.class != Class::Refused => (rule.class, rule.because.clone()),
            _ => self.class_by_verb(),
        })
    }

    fn class_by_verb(&self) -> (Class, String) {
        let (verb, object) = self.verb_and_object();
        let is_read = VERBS.read.has(verb) || self.cli.verbs.read.has(verb);
        // In `GetOrCreateKey` the second verb is the one that counts.
        let is_second_verb = |pair: &[&str]| ["and", "or"].contains(&pair[0]) && VERBS.change.has(pair[1]);
        // Were the verb in fact a group, the real one would pass for a name.
        let is_other_verb = |at: &usize| [&VERBS.change, &VERBS.delete].iter().any(|verbs| verbs.has(&self.argv[*at]));
        let is_doubtful = object.windows(2).any(is_second_verb)
            || (self.cli.grammar == Grammar::GroupsThenNames && self.operands.iter().any(is_other_verb));
        let deletes = |word: &&str| VERBS.delete.has(word) && !object.contains(&"protection");
        match () {
            () if self.words.len() < 2 => (Class::Unknown, "it names no operation".into()),
            () if is_read && is_doubtful => (Class::Unknown, "its name has a second verb".into()),
            () if is_read && self.names_a_secret() => (Class::SecretRead, "it returns a secret".into()),
            () if is_read && HOLDS_SECRETS.contains(&*self.approach()) => {
                (Class::SecretRead, "its answer can hold a secret".into())
            }
            () if is_read => (Class::Read, "it only reads".into()),
            () if VERBS.delete.has(verb) || VERBS.delete_first.has(verb) => (Class::Delete, "it deletes".into()),
            () if object.iter().any(deletes) => (Class::Delete, "its name speaks of deleting".into()),
            () if VERBS.change.has(verb) && self.has_deleting_flag() => {
                (Class::Unknown, "one of its flags may delete something".into())
            }
            () if VERBS.change.has(verb) => (Class::Change, "it changes the account".into()),
            () => (Class::Unknown, format!("what `{}` does is not known", excerpt(verb, 40))),
        }
    }

    fn has_deleting_flag(&self) -> bool {
        let deletes =
            |name: &str| ["--delete", "--prune", "--purge", "--destroy"].iter().any(|it| name.starts_with(it));
        self.flags.iter().any(|flag| deletes(&flag.name.to_lowercase()))
    }

    fn names_a_secret(&self) -> bool {
        let skipped = usize::from(self.cli.grammar == Grammar::Operation);
        let name = format!("-{}-", self.name.split(' ').skip(skipped).collect::<Vec<_>>().join("-"));
        VERBS.secret_nouns.0.iter().filter_map(|noun| name.rsplit_once(&format!("-{noun}-"))).any(|(_, after)| {
            !VERBS.about_secrets.0.iter().any(|about| format!("-{after}").contains(&format!("-{about}-")))
        })
    }

    pub fn secrecy(&self, class: Class) -> Secrecy {
        let makes_keys = self.name.split([' ', '-']).any(|word| ["key", "keys", "appsettings"].contains(&word));
        match class {
            Class::SecretRead if self.names_a_secret() || !HOLDS_SECRETS.contains(&*self.approach()) => {
                Secrecy::Presumed
            }
            Class::Change | Class::Unknown if self.cli.grammar != Grammar::Verb => {
                if self.names_a_secret() || makes_keys { Secrecy::Presumed } else { Secrecy::Named }
            }
            _ => Secrecy::Named,
        }
    }
}
