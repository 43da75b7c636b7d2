//! From the model's arguments to the child's: real paths, JSON output, and secrets in private files.
//!
//! No secret ever becomes an argument, which any process on the machine could read.

use std::path::Path;

use hwcode_core::Fault;
use hwcode_vault::Zeroizing;
use serde_json::json;

use super::Call;
use super::files::LocalUse;
use crate::catalog::{Carrier, Grammar};
use crate::command::Flag;
use crate::{Class, Room, Secrets, handles_in};

/// Each argument, as the arguments that it turns into.
type Slots = Vec<Vec<String>>;

/// How one flag's secret value reaches the CLI.
enum Way {
    /// In a file that holds `secret`. `{}` in the arguments that replace the flag is its path.
    File {
        secret: String,
        arguments: Vec<String>,
    },
    FlagsFile,
    Stdin,
}

impl Call {
    /// The flags whose values hold handles.
    fn secret_flags(&self) -> impl Iterator<Item = (&Flag, &str)> {
        let valued = self.command.flags.iter().filter_map(|flag| Some((flag, self.command.value(flag)?)));
        valued.filter(|(_, value)| handles_in(value).next().is_some())
    }

    pub(super) fn check_carriers(&self) -> Result<(), String> {
        let argv = &self.command.argv;
        for at in (0..argv.len()).filter(|at| handles_in(&argv[*at]).next().is_some()) {
            let flag = self.secret_flags().find(|(flag, _)| flag.value.is_some_and(|(holder, _)| holder == at));
            // Azure's CLI reads a file for any argument, and AWS's only for a flag that has one value.
            let is_listed = argv.get(at + 1).is_some_and(|next| !next.starts_with('-') && next.contains('='));
            let is_carried = match (self.command.cli.carrier, flag) {
                (Some(Carrier::AtSign), _) => true,
                (Some(Carrier::FileUrl), _) if is_listed => false,
                (_, flag) => flag.is_some_and(|(flag, value)| self.way(flag, value).is_some()),
            };
            if !is_carried {
                let hint = Some(&*self.command.cli.carrier_hint).filter(|hint| !hint.is_empty());
                let hint = hint.unwrap_or("make it part of a flag's one value, as JSON if that is a list");
                return Err(format!("a secret there would be visible to every process; {hint}"));
            }
        }
        Ok(())
    }

    fn way(&self, flag: &Flag, value: &str) -> Option<Way> {
        let file = |secret: &str, arguments: [String; 2]| {
            Some(Way::File { secret: secret.into(), arguments: arguments.into() })
        };
        let name = self.command.argv[flag.at].split('=').next().unwrap_or_default();
        let keyed = value.split_once('=').filter(|(key, _)| handles_in(key).next().is_none() && !key.contains("{}"));
        match (self.command.cli.carrier, name, keyed) {
            (Some(Carrier::FileUrl), ..) => file(value, [name.into(), "file://{}".into()]),
            (Some(Carrier::FlagsFile), ..) => Some(Way::FlagsFile),
            (Some(Carrier::FileSuffix), "--body", _) => file(value, ["--body-file".into(), "{}".into()]),
            (Some(Carrier::FileSuffix), ..) => file(value, [format!("{name}-FILE"), "{}".into()]),
            (Some(Carrier::FromFile), "--from-literal", Some((key, secret))) => {
                file(secret, ["--from-file".into(), format!("{key}={{}}")])
            }
            (Some(Carrier::SetFile), "--set" | "--set-string", Some((key, secret))) if !value.contains(',') => {
                file(secret, ["--set-file".into(), format!("{key}={{}}")])
            }
            (_, "--password" | "-p", _) if self.command.name.contains("login") && self.stdin.is_empty() => {
                Some(Way::Stdin)
            }
            _ => None,
        }
    }

    /// The child's arguments and its input.
    pub(super) fn arguments(&self, room: &Room, secrets: &Secrets) -> Result<(Vec<String>, Zeroizing<String>), Fault> {
        let mut argv = self.command.argv.clone();
        self.place_files(&mut argv, room, secrets)?;
        let mut slots: Slots = argv.iter().map(|word| vec![word.clone()]).collect();
        let stdin = self.carry_secrets(&argv, &mut slots, room, secrets)?;
        self.ask_for_json(&mut slots);
        Ok((slots.into_iter().skip(1).flatten().collect(), stdin))
    }

    fn place_files(&self, argv: &mut [String], room: &Room, secrets: &Secrets) -> Result<(), Fault> {
        for (index, local) in self.locals.iter().enumerate().rev() {
            let name = format!("given/{index}/{}", local.real.file_name().unwrap_or_default().display());
            let path = match (&local.used, local.text()) {
                (LocalUse::Copied(_), Some(text)) => room.put(&name, secrets.fill(text)?.as_bytes())?,
                (LocalUse::Copied(bytes), None) => room.put(&name, bytes)?,
                (LocalUse::Read(_), _) => local.real.clone(),
                (LocalUse::Written(relative), _) => {
                    let staged = room.work.join(relative);
                    let is_folder = local.real.is_dir() || local.named.ends_with('/');
                    let folder = if is_folder { &staged } else { staged.parent().unwrap_or(Path::new("")) };
                    hwcode_disk::create_private(folder).map_err(|error| Fault::io("create", folder, &error))?;
                    staged
                }
            };
            let slash = if local.named.ends_with('/') { "/" } else { "" };
            argv[local.at].replace_range(local.span.clone(), &format!("{}{slash}", path.display()));
        }
        Ok(())
    }

    fn carry_secrets(
        &self,
        argv: &[String],
        slots: &mut Slots,
        room: &Room,
        secrets: &Secrets,
    ) -> Result<Zeroizing<String>, Fault> {
        let put = |at: usize, text: &str| {
            Ok::<_, Fault>(room.put(&format!("secrets/{at}"), text.as_bytes())?.display().to_string())
        };
        let mut stdin = secrets.fill(&self.stdin)?;
        if self.command.cli.carrier == Some(Carrier::AtSign) {
            for (at, word) in argv.iter().enumerate().filter(|(_, word)| handles_in(word).next().is_some()) {
                let (flag, value) =
                    word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
                slots[at] = vec![format!("{flag}@{}", put(at, &secrets.fill(value)?)?)];
            }
            return Ok(stdin);
        }
        for (flag, _) in self.secret_flags() {
            let Some((holder, start)) = flag.value else { continue };
            let value = &argv[holder][start..];
            slots[holder].clear();
            slots[flag.at] = match self.way(flag, value) {
                Some(Way::File { secret, arguments }) => {
                    let path = put(flag.at, &secrets.fill(&secret)?)?;
                    arguments.iter().map(|argument| argument.replace("{}", &path)).collect()
                }
                Some(Way::FlagsFile) => {
                    let flags = Zeroizing::new(json!({ &flag.name: *secrets.fill(value)? }).to_string());
                    vec![format!("--flags-file={}", put(flag.at, &flags)?)]
                }
                Some(Way::Stdin) => {
                    stdin = secrets.fill(value)?;
                    vec!["--password-stdin".into()]
                }
                None => Vec::new(),
            };
        }
        Ok(stdin)
    }

    /// Masking and the ledger need every value with its name, so the CLI may neither select nor reshape.
    fn ask_for_json(&self, slots: &mut Slots) {
        let (command, output) = (&self.command, &self.command.cli.output);
        let is_secret = self.classification.class == Class::SecretRead && command.name.starts_with("get");
        let mut was_asked = is_secret;
        for flag in &command.flags {
            let is_kept = !is_secret && command.value(flag).is_some_and(|value| output.kept.has(value));
            if (command.is_among(flag, &output.dropped) && !is_kept) || command.is_among(flag, &output.query) {
                slots[flag.at].clear();
                flag.value.into_iter().for_each(|(holder, _)| slots[holder].clear());
                // kubectl says what it created only in its plain output.
                was_asked |= !self.classification.class.changes() || command.cli.grammar != Grammar::Verb;
            }
        }
        if (was_asked || !output.json_if_asked) && !command.matches(&output.plain) && !command.asks_for_help() {
            // Before the model's flags, the last of which could take it for its value.
            slots[command.words.last().copied().unwrap_or_default()].extend(output.json.iter().cloned());
        }
    }
}
