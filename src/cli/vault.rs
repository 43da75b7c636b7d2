//! `hwcode vault`: the cloud credentials. No secret is ever an argument.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Subcommand;
use hwcode_cloud::{Ask, Keeper, PROVIDERS, Provider, first_line, new_password, vault_fault};
use hwcode_cloud::{profile_fields, profile_from_answers, profile_from_text, profile_line};
use hwcode_core::Fault;
use hwcode_vault::{Profile, Vault, Zeroizing};
use serde_json::json;

use crate::console::{Person, text};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode vault add aws
  HWCODE_VAULT_PASSWORD_FILE=/run/secrets/vault hwcode vault add aws --region eu-west-1 < keys.env
  hwcode vault remove aws 2

In a terminal it asks, with masked prompts. In a script the master password comes from the file that
HWCODE_VAULT_PASSWORD_FILE names, and the credentials or the new password from stdin.")]
pub struct Args {
    #[command(subcommand)]
    command: VaultCommand,
}

#[derive(Subcommand)]
enum VaultCommand {
    /// Save credentials: typed, or from stdin as NAME=VALUE lines or JSON
    #[command(
        after_help = "Examples:\n  hwcode vault add aws\n  hwcode vault add aws --region eu-west-1 --label staging < keys.env"
    )]
    Add {
        /// aws, azure, google, huawei, alibaba or tencent
        provider: String,
        /// Where commands work unless they name another region
        #[arg(long)]
        region: Option<String>,
        /// A name to tell this profile from others
        #[arg(long)]
        label: Option<String>,
    },
    /// List the profiles: provider, ordinal, region and label
    #[command(after_help = "Example:\n  hwcode vault list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove one profile
    #[command(after_help = "Example:\n  hwcode vault remove aws staging")]
    Remove {
        /// aws, azure, google, huawei, alibaba or tencent
        provider: String,
        /// Its ordinal or its label
        profile: String,
    },
    /// Change the master password
    #[command(after_help = "Example:\n  hwcode vault passwd")]
    Passwd,
}

pub async fn run(args: Args, places: &Places) -> Result<(), Fault> {
    let (keeper, person) = (crate::cloud::keeper(places), Person::new()?);
    hwcode_cloud::sweep(&places.state);
    match args.command {
        VaultCommand::Add { provider, region, label } => {
            let known = (region.as_deref(), label.as_deref());
            add(Provider::named(&provider)?, known, &keeper, &person, &places.home).await
        }
        VaultCommand::List { json } => list(&keeper, &person, json).await,
        VaultCommand::Remove { provider, profile } => {
            remove(Provider::named(&provider)?, &profile, &*keeper.unlock(&person).await?)
        }
        VaultCommand::Passwd => {
            let vault = keeper.unlock(&person).await?;
            let password = match piped()? {
                Some(text) => first_line(&text),
                None => new_password(&person, "Choose a new master password.").await.ok_or_else(not_entered)?,
            };
            vault.change_password(&password).map_err(vault_fault)?;
            text::result("The master password is changed.")
        }
    }
}

async fn add(
    provider: &Provider,
    known: (Option<&str>, Option<&str>),
    keeper: &Keeper,
    person: &Person,
    home: &Path,
) -> Result<(), Fault> {
    // A wrong password must show before keys are typed, and bad input must not leave an empty vault behind.
    if keeper.has_vault()? {
        keeper.unlock(person).await?;
    }
    let profile = match piped()? {
        Some(text) => profile_from_text(provider, &text, known, home)?,
        None => {
            let fields = profile_fields(provider, known.0, known.1);
            let answers = person.ask(format!("Credentials for {}.", provider.title), fields).await;
            profile_from_answers(provider, &answers.ok_or_else(not_entered)?, known, home)?
        }
    };
    let vault = keeper.unlock_or_create(person).await?;
    vault.add(profile.clone()).map_err(vault_fault)?;
    text::result(format!("Saved {} {}", provider.name, profile_line(&profile, of(provider, &vault)?.len())))
}

fn of(provider: &Provider, vault: &Vault) -> Result<Vec<(Profile, usize)>, Fault> {
    let all = vault.profiles().map_err(vault_fault)?.into_iter();
    Ok(all.filter(|profile| profile.provider == provider.name).zip(1..).collect())
}

async fn list(keeper: &Keeper, person: &Person, json: bool) -> Result<(), Fault> {
    let mut all = Vec::new();
    if keeper.has_vault()? {
        let vault = keeper.unlock(person).await?;
        PROVIDERS.iter().try_for_each(|provider| of(provider, &vault).map(|profiles| all.extend(profiles)))?;
    }
    if json {
        let entry = |(it, ordinal): &(Profile, usize)| json!({ "provider": it.provider, "ordinal": ordinal, "region": it.region, "label": it.label });
        return text::json(&all.iter().map(entry).collect::<Vec<_>>());
    }
    let rows = all
        .into_iter()
        .map(|(it, ordinal)| [it.provider.clone(), ordinal.to_string(), it.region.clone(), it.label.clone()]);
    let when_empty = "There are no credentials yet. Add some with `hwcode vault add PROVIDER`.";
    text::list(["PROVIDER", "ORDINAL", "REGION", "LABEL"], rows, when_empty)
}

fn remove(provider: &Provider, wanted: &str, vault: &Vault) -> Result<(), Fault> {
    let mut fitting = of(provider, vault)?;
    fitting
        .retain(|(profile, ordinal)| ordinal.to_string() == wanted || (!wanted.is_empty() && profile.label == wanted));
    let [(profile, ordinal)] = &fitting[..] else {
        let how_many = if fitting.is_empty() { "no" } else { "more than one" };
        return Err(Fault::usage(format!("{} has {how_many} profile `{wanted}`", provider.name))
            .hint("`hwcode vault list` shows the ordinals"));
    };
    vault.remove(&profile.id).map_err(vault_fault)?;
    text::result(format!("Removed {} {}", provider.name, profile_line(profile, *ordinal)))
}

/// `None` at a terminal.
fn piped() -> Result<Option<Zeroizing<String>>, Fault> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    hwcode_cloud::secret_text(&"stdin", io::stdin()).map(Some)
}

fn not_entered() -> Fault {
    Fault::new("nothing was entered, so the vault is as it was")
}
