//! Choosing credentials, and proving them before anything is planned.

use std::sync::Arc;

use hwcode_core::{BoxFuture, Fault, Link};
use hwcode_engine::{About, NamedCheck, Site, Verdict};
use hwcode_vault::{ExposeSecret, Profile};
use serde_json::Value;

use super::artifacts::keep_out_of_git;
use super::choices::NEW;
use crate::login::{LOGIN, PROFILE};
use crate::{Cloud, Form, Provider, Record, profile_line};

struct Chosen {
    profile: Profile,
    is_saved: bool,
}

pub(super) struct Connect(pub Arc<Cloud>);

impl NamedCheck for Connect {
    fn name(&self) -> &str {
        "cloud_account"
    }

    fn about(&self) -> About {
        About {
            claim: "the provider accepts the credentials",
            required: &["provider"],
            optional: &["credentials"],
            gives: &["account", "identity", "region", "program", "title"],
            ..About::default()
        }
    }

    fn run<'a>(&'a self, arguments: &'a Value, site: &'a mut Site) -> BoxFuture<'a, Result<Verdict, Fault>> {
        Box::pin(async move {
            let (cloud, link) = (&self.0, site.link.clone());
            let provider = Provider::named(arguments["provider"].as_str().unwrap_or_default())?;
            let Chosen { profile, is_saved } = match self.choose(&link, provider, &arguments["credentials"]).await? {
                Ok(chosen) => chosen,
                Err(why) => return Ok(Verdict::fail(why)),
            };
            let validated = match cloud.log_in(&link, provider, profile.clone()).await? {
                Ok(account) => cloud.validate(&link, &account).await?,
                Err(why) => Err(why),
            };
            let connection = match validated {
                Ok(connection) => connection,
                Err(why) => return Ok(Verdict::fail(format!("{} did not accept them: {why}", provider.title))),
            };
            let ledger = cloud.ledger(&link)?;
            let earlier = ledger.connection(provider.name).filter(|earlier| earlier.account != connection.account);
            if let Some(earlier) = earlier.filter(|_| !ledger.outstanding().is_empty()) {
                return Ok(Verdict::fail(format!(
                    "They are for another account, and this run has resources in {earlier}."
                )));
            }
            if !is_saved {
                cloud.keeper.add(&link, profile).await?;
            }
            keep_out_of_git(&link)?;
            link.record_durably(&Record::Connected(connection.clone()))?;
            site.say(format!("Connected to {connection}"));
            site.give("account", connection.account);
            site.give("identity", connection.identity);
            site.give("region", connection.region);
            site.give("program", provider.program);
            site.give("title", provider.title);
            Ok(Verdict::pass(""))
        })
    }
}

impl Connect {
    /// `choice` is a line of `cloud_profiles`, an ordinal, a label, or the name of one of the user's own logins. The
    /// inner error is for the person who chose.
    async fn choose(&self, link: &Link, provider: &Provider, choice: &Value) -> Result<Result<Chosen, String>, Fault> {
        let cloud = &self.0;
        let choice = choice.as_u64().map_or(choice.as_str().unwrap_or_default().to_owned(), |it| it.to_string());
        let saved = |profile: &Profile| Chosen { profile: profile.clone(), is_saved: true };
        let is_listed_as =
            |profile: &Profile, ordinal| choice.ends_with(&format!(" {}", profile_line(profile, ordinal)));
        let is_labelled = |profile: &Profile| !choice.is_empty() && choice == profile.label;
        let points_to = |profile: &&Profile| {
            let is_named = |field| profile.fields.get(field).is_some_and(|name| name.expose_secret() == choice);
            is_named(PROFILE) || is_named(LOGIN.0)
        };

        // These come first, as they need no password.
        let references = cloud.keeper.references.of(provider.name)?;
        let own = cloud.own_logins(provider);
        if let Some(profile) = references.iter().find(|profile| is_listed_as(profile, 0) || is_labelled(profile)) {
            return Ok(Ok(saved(profile)));
        }
        if let Some(profile) = own.iter().find(|profile| is_listed_as(profile, 0)) {
            return Ok(Ok(Chosen { profile: profile.clone(), is_saved: false }));
        }
        let profiles = cloud.profiles(link, provider).await?;
        match (choice.as_str(), &profiles[..]) {
            ("", [only]) => return Ok(Ok(saved(only))),
            ("", [_, _, ..]) => return Ok(Err("There are several profiles, so `credentials` must name one.".into())),
            (choice, _) if !choice.is_empty() && !NEW.contains(&choice) => {
                let is_chosen = |(profile, ordinal): &(&Profile, usize)| {
                    is_listed_as(profile, *ordinal) || choice == ordinal.to_string() || is_labelled(profile)
                };
                let found = profiles.iter().zip(1..).find(is_chosen).map(|(profile, _)| profile);
                let found = found.or(references.iter().find(points_to)).map(saved);
                let unsaved = own.iter().find(points_to).map(|it| Chosen { profile: it.clone(), is_saved: false });
                return Ok(found.or(unsaved).ok_or_else(|| "The vault has no such profile now.".into()));
            }
            _ => {}
        }
        let text =
            format!("Credentials for {}. They are kept in the vault, and the model never sees them.", provider.title);
        let add = format!("hwcode vault add {}", provider.name);
        match Form::short(provider).ask(link, &text, &cloud.host.home).await {
            Some(entered) => {
                Ok(entered.map(|profile| Chosen { profile, is_saved: false }).map_err(|it| it.to_string()))
            }
            None if profiles.is_empty() => Err(Fault::new(format!("there are no credentials for {}", provider.title))
                .hint(format!("resume the run in a terminal, or first add them with `{add}`"))),
            None => Ok(Err("No new credentials were entered. Choose again.".into())),
        }
    }
}
