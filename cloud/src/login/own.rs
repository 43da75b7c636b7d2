//! The logins that a user already has: in the environment, or in the provider's own CLI.
//!
//! That CLI runs here as it would in the user's shell, outside the sandbox, since it must read its settings, renew its
//! tokens and perhaps start a `credential_process`. Its arguments are fixed, and the model has no say in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use hwcode_core::{Fault, Link, excerpt};
use hwcode_vault::{Profile, Zeroizing};
use serde_json::Value;

use super::{LOGIN, PROFILE, Refusal, as_reference, is_reference};
use crate::call::LONGEST_CHECK;
use crate::catalog::{Copies, Exchange, Words};
use crate::cloud::is_beyond_the_model;
use crate::{Account, Cloud, Provider, Room};

impl Cloud {
    fn first_variable(&self, names: &Words) -> Option<&str> {
        names.0.iter().filter_map(|name| self.variable(name)?.to_str()).find(|value| !value.trim().is_empty())
    }

    /// The logins that this user seems to have, as references that are not saved yet. It starts no program.
    pub(crate) fn own_logins(&self, provider: &Provider) -> Vec<Profile> {
        let access = provider.access();
        let own = &access.own_login;
        let is_there = |name: &String| self.variable(name).is_some() || self.host.home.join(name).is_file();
        let has_default = own.found_by.0.iter().any(is_there)
            || access.fields.iter().any(|field| !field.public && self.first_variable(&field.env).is_some());
        let mut names = Vec::new();
        for (variable, usual) in &own.profiles_in {
            let path = self.variable(variable).map_or_else(|| self.host.home.join(usual), PathBuf::from);
            let text = std::fs::read_to_string(path).unwrap_or_default();
            for name in text.lines().filter_map(profile_name) {
                names.extend((!names.iter().any(|known| known == name)).then(|| name.to_owned()));
            }
        }
        // The one that the user's shell has chosen comes first.
        let chosen =
            access.fields.iter().find(|field| field.name == PROFILE).and_then(|it| self.first_variable(&it.env));
        names.sort_by_key(|name| Some(name.as_str()) != chosen);
        let reference = |(field, value): (&str, &str)| {
            let fields = BTreeMap::from([(field.to_owned(), value.into())]);
            as_reference(Profile::new(provider.name.into(), String::new(), String::new(), fields))
        };
        let named = names.iter().map(|name| (PROFILE, name.as_str()));
        has_default.then_some(LOGIN).into_iter().chain(named).map(reference).collect()
    }

    /// Fills in what the profile leaves to the user's own login.
    pub(super) async fn use_own_login(&self, link: &Link, account: &mut Account) -> Result<Result<(), Refusal>, Fault> {
        let access = account.provider.access();
        let is_reference = is_reference(&account.profile.id);
        if account.has(LOGIN.0) {
            // A variable such as a client's id means nothing without its secret.
            let has_keys = access.fields.iter().any(|it| !it.public && self.first_variable(&it.env).is_some());
            let wanted = access.fields.iter().filter(|it| it.name != PROFILE && (has_keys || it.optional));
            for field in wanted.filter(|field| !account.has(&field.name)).collect::<Vec<_>>() {
                self.first_variable(&field.env).into_iter().for_each(|value| account.set(&field.name, value.trim()));
            }
        }
        if let Some(region) = self.first_variable(&access.region_env).filter(|_| !account.has("region")) {
            account.set("region", region.trim());
        }
        link.redactor.learn(account.secrets());
        let lacks_keys = access.fields.iter().any(|field| !field.optional && !account.has(&field.name));
        let (settings, keys): (Vec<_>, Vec<_>) = access.own_login.steps.iter().partition(|step| step.optional);
        for step in settings {
            if !step.gives.keys().all(|field| account.has(field))
                && let Ok(printed) = self.run_own_cli(link, account, step).await?
            {
                step.take(&printed, account);
            }
        }
        if !account.has("region") {
            account.set("region", &access.region);
        }
        for step in keys.into_iter().filter(|_| lacks_keys) {
            let why = match self.run_own_cli(link, account, step).await? {
                Ok(printed) if step.take(&printed, account) => {
                    link.redactor.learn(account.secrets());
                    continue;
                }
                Ok(_) => "it printed no keys".into(),
                Err(why) => why,
            };
            let program = account.provider.program;
            return Ok(Err(format!("`{program}` gave no login: {why}\nLog in with {}.", access.own_login.renew)));
        }
        if lacks_keys && access.own_login.steps.is_empty() {
            let names = access.fields.iter().filter(|it| !it.optional).filter_map(|field| field.env.0.first().cloned());
            return Ok(Err(format!("the environment needs {}", names.collect::<Vec<_>>().join(" and "))));
        }
        if let Some(copies) = access.own_login.copies.as_ref().filter(|_| is_reference && lacks_keys) {
            self.copy_login(link, copies, account);
        }
        Ok(Ok(()))
    }

    async fn run_own_cli(
        &self,
        link: &Link,
        account: &Account,
        step: &Exchange,
    ) -> Result<Result<Zeroizing<String>, Refusal>, Fault> {
        let cli = account.provider.cli();
        for name in &account.provider.access().own_login.path_env.0 {
            if let Some(path) = self.variable(name).filter(|path| !is_beyond_the_model(link, Path::new(path))) {
                return Err(Fault::new(format!("{name} names {}, which the agent could change", path.display()))
                    .cause("such a file can name a program for the CLI to run")
                    .hint("move it out of the project"));
            }
        }
        let path = self.find_program(link, &cli.program, &cli.install)?;
        let room = Room::new(&self.host.state)?;
        let mut env = self.host.env.clone();
        env.push(("PATH".into(), self.path_variable(link)));
        env.extend(account.endpoint_env(&room));
        let mut command = tokio::process::Command::from(hwcode_sandbox::spawn::command(&path, &env));
        command.args(step.args(account)).current_dir(&room.work).stdin(Stdio::null()).kill_on_drop(true);
        let ran = link.cancel.run_until_cancelled(tokio::time::timeout(LONGEST_CHECK, command.output())).await;
        let Some(Ok(ran)) = ran else { return Ok(Err("it did not answer in two minutes, or was interrupted".into())) };
        let ran = ran.map_err(|error| Fault::io("run", &path, &error))?;
        Ok(match ran.status.success() {
            true => Ok(Zeroizing::new(String::from_utf8_lossy(&ran.stdout).into_owned())),
            false => Err(excerpt(&link.redactor.redact(String::from_utf8_lossy(&ran.stderr).trim()), 600)),
        })
    }

    fn copy_login(&self, link: &Link, copies: &Copies, account: &mut Account) {
        let folder = self.variable(&copies.env).map_or_else(|| self.host.home.join(&copies.folder), PathBuf::from);
        for name in &copies.files.0 {
            let Ok(bytes) = std::fs::read(folder.join(name)).map(Zeroizing::new) else { continue };
            let mut secrets = Vec::new();
            collect_secrets("", &serde_json::from_slice(&bytes).unwrap_or_default(), &mut secrets);
            link.redactor.learn(secrets.into_iter().map(|secret| ("credential:token".to_owned(), secret.into())));
            account.files.push((format!("{}/{name}", copies.folder), bytes));
        }
    }
}

/// Of a line such as `[profile dev]` or `[default]`. Other sections have another word before their name.
fn profile_name(line: &str) -> Option<&str> {
    let (section, _) = line.trim_start_matches('\u{feff}').trim().strip_prefix('[')?.split_once(']')?;
    Some(section.trim().trim_start_matches("profile ").trim()).filter(|name| !name.is_empty() && !name.contains(' '))
}

fn collect_secrets(name: &str, value: &Value, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if name.ends_with("secret") || name == "client_assertion" => secrets.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_secrets(name, item, secrets)),
        Value::Object(members) => members.iter().for_each(|(name, member)| collect_secrets(name, member, secrets)),
        _ => {}
    }
}
