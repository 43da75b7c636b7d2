//! The choices of provider and of credentials. A form whose fields each have one choice is not asked.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault, Link};
use hwcode_engine::{ChoiceSource, Event, Values};
use hwcode_vault::Profile;

use crate::{Cloud, Keeper, PROVIDERS, Provider, is_reference, login_of, profile_line};

/// In English and in Chinese.
const SAVED: [&str; 2] = ["Use saved credentials", "使用已有凭据"];
const OWN: [&str; 2] = ["Use your own", "使用自己的"];
pub(super) const NEW: [&str; 2] = ["New credentials", "新建凭据"];

/// A workflow's input of this name. `None` if it has no such input, and empty if none was given.
fn input<'v>(values: &'v Values, name: &str) -> Option<&'v str> {
    values.inputs.get(name)?.as_str()
}

/// Once a login has failed or the person has gone back, nothing is chosen for them.
fn is_first_try(cloud: &Cloud, link: &Link) -> Result<bool, Fault> {
    for entry in link.entries_after(0) {
        if let Some(Event::Checked { failure: Some(_), .. } | Event::WentBack { .. }) = entry.decode()? {
            return Ok(false);
        }
    }
    Ok(cloud.ledger(link)?.connections.is_empty())
}

pub(super) struct Providers(pub Arc<Cloud>);

impl Providers {
    /// The one that the input or the request names, or else the project's last, or else those whose CLI is installed.
    fn likely(&self, link: &Link, values: &Values) -> Result<Vec<&'static Provider>, Fault> {
        if let Some(name) = input(values, "provider").filter(|name| !name.is_empty()) {
            return Ok(vec![Provider::named(name)?]);
        }
        let words: Vec<_> = values.request.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        // `az` and `google` are also ordinary words of a request.
        let is_named = |provider: &&Provider| match provider.name {
            "google" => {
                values.request.contains(provider.title) || words.iter().any(|it| it.eq_ignore_ascii_case("gcp"))
            }
            name => words.iter().any(|word| word.eq_ignore_ascii_case(name)),
        };
        let named: Vec<_> = PROVIDERS.iter().filter(is_named).collect();
        let is_installed = |provider: &&Provider| self.0.find_program(link, provider.program, "").is_ok();
        Ok(match (named.len(), &self.0.ledger(link)?.earlier) {
            (0, Some(earlier)) => vec![Provider::named(&earlier.provider)?],
            (0, None) => PROVIDERS.iter().filter(is_installed).collect(),
            _ => named,
        })
    }
}

impl ChoiceSource for Providers {
    fn name(&self) -> &str {
        "cloud_providers"
    }

    fn choices<'a>(&'a self, link: &'a Link, values: &'a Values) -> BoxFuture<'a, Result<Vec<String>, Fault>> {
        Box::pin(async move {
            Ok(match self.likely(link, values)?[..] {
                [only] if is_first_try(&self.0, link)? => vec![only.name.to_owned()],
                _ => PROVIDERS.iter().map(|provider| provider.name.to_owned()).collect(),
            })
        })
    }
}

pub(super) struct Profiles(pub Arc<Cloud>);

impl Profiles {
    fn line(&self, profile: &Profile, ordinal: usize) -> String {
        let start = if is_reference(&profile.id) { OWN } else { SAVED };
        format!("{} {}", start[usize::from(self.0.host.speaks_chinese)], profile_line(profile, ordinal))
    }

    /// What needs no asking, in a workflow that has an input `credentials` to choose otherwise: that input, or the
    /// profile of the project's last run.
    async fn settled(&self, link: &Link, values: &Values, provider: &Provider) -> Result<Option<String>, Fault> {
        let cloud = &self.0;
        let is_first_try = is_first_try(cloud, link)?;
        let Some(given) = input(values, "credentials").filter(|_| is_first_try) else { return Ok(None) };
        if !given.is_empty() {
            return Ok(given.parse::<usize>().is_err().then(|| given.to_owned()));
        }
        let earlier = cloud.ledger(link)?.earlier.clone().filter(|earlier| earlier.provider == provider.name);
        let is_left_open = !values.request.is_empty() && input(values, "provider").is_none_or(str::is_empty);
        let Some(earlier) = earlier.filter(|_| is_left_open) else { return Ok(None) };
        let profiles = match is_reference(&earlier.profile) {
            true => cloud.keeper.references.of(provider.name)?,
            false => cloud.profiles(link, provider).await?,
        };
        let found = profiles.iter().zip(1..).find(|(profile, _)| profile.id == earlier.profile);
        Ok(found.map(|(profile, ordinal)| self.line(profile, ordinal)))
    }
}

impl ChoiceSource for Profiles {
    fn name(&self) -> &str {
        "cloud_profiles"
    }

    /// For the provider that the latest form, or else an input, gives as `provider`.
    fn choices<'a>(&'a self, link: &'a Link, values: &'a Values) -> BoxFuture<'a, Result<Vec<String>, Fault>> {
        Box::pin(async move {
            let cloud = &self.0;
            let mut places = values.phases.values().rev().chain([&values.inputs]);
            let name = places.find_map(|place| place.get("provider")?.as_str()).ok_or_else(|| {
                Fault::usage("`cloud_profiles` does not know the provider").hint("add an input called `provider`")
            })?;
            let provider = Provider::named(name)?;
            // Nobody should type keys only to hear that they cannot be used.
            cloud.find_program(link, provider.program, &provider.cli().install)?;
            if let Some(choice) = self.settled(link, values, provider).await? {
                return Ok(vec![choice]);
            }
            let references = cloud.keeper.references.of(provider.name)?;
            // An ordinal counts the vault's profiles first, so without them it would name another account.
            let can_do_without = !references.is_empty() && input(values, "credentials") == Some("");
            let mut profiles = match cloud.profiles(link, provider).await {
                Err(fault) if Keeper::is_locked(&fault) && can_do_without => references,
                profiles => profiles?,
            };
            let mut unsaved = cloud.own_logins(provider);
            unsaved.retain(|own| profiles.iter().all(|saved| login_of(saved) != login_of(own)));
            profiles.extend(unsaved);
            let lines = profiles.iter().zip(1..).map(|(profile, ordinal)| self.line(profile, ordinal));
            Ok(lines.chain([NEW[usize::from(cloud.host.speaks_chinese)].to_owned()]).collect())
        })
    }
}
