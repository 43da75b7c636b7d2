//! `hwcode vault`: the cloud credentials. No secret is ever an argument.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Subcommand;
use hwcode_cloud::{Form, is_reference, login_of, profile_from_text, profile_line};
use hwcode_cloud::{Keeper, PROVIDERS, Provider, first_line, new_password, vault_fault};
use hwcode_core::Fault;
use hwcode_vault::{Profile, Zeroizing};
use serde_json::json;

use crate::console::Person;
use crate::console::text::{self, Tone, note};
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
    /// Save a login of your own, or credentials: typed, or from stdin as NAME=VALUE lines or JSON
    #[command(after_help = "Examples:
  hwcode vault add aws --profile staging
  hwcode vault add azure --login
  hwcode vault add aws --region eu-west-1 --label staging < keys.env")]
    Add(Add),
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

#[derive(clap::Args)]
struct Add {
    /// aws, azure, google, huawei, alibaba or tencent
    provider: String,
    /// Where commands work unless they name another region
    #[arg(long)]
    region: Option<String>,
    /// A name to tell this profile from others
    #[arg(long)]
    label: Option<String>,
    /// A profile of your own AWS CLI, with SSO, a role, a credential_process or keys
    #[arg(long, value_name = "NAME", conflicts_with = "login")]
    profile: Option<String>,
    /// An AWS role to assume, from that profile or from your default login
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    /// The login that your environment or the provider's CLI has, such as that of `az login`
    #[arg(long)]
    login: bool,
}

pub async fn run(args: Args, places: &Places) -> Result<(), Fault> {
    let (keeper, person) = (crate::cloud::keeper(places), Person::new()?);
    hwcode_cloud::sweep(&places.state);
    match args.command {
        VaultCommand::Add(args) => add(args, &keeper, &person, &places.home).await,
        VaultCommand::List { json } => list(&keeper, &person, json).await,
        VaultCommand::Remove { provider, profile } => {
            remove(Provider::named(&provider)?, &profile, &keeper, &person).await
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

async fn add(args: Add, keeper: &Keeper, person: &Person, home: &Path) -> Result<(), Fault> {
    let provider = Provider::named(&args.provider)?;
    let known = (args.region.as_deref(), args.label.as_deref());
    let options =
        [("profile", args.profile), ("role_arn", args.role_arn), ("login", args.login.then(|| "default".into()))];
    let options: String =
        options.iter().filter_map(|(name, value)| Some(format!("{name}={}\n", value.as_ref()?))).collect();
    let profile = match () {
        () if !options.is_empty() => profile_from_text(provider, &options, known, home)?,
        () if let Some(text) = piped()? => profile_from_text(provider, &text, known, home)?,
        () => {
            // A wrong password must show before keys are typed.
            keeper.profiles(person, provider).await?;
            let text =
                format!("Credentials for {}. For a login of your own, use --profile or --login.", provider.title);
            Form::whole(provider, known).ask(person, &text, home).await.ok_or_else(not_entered)??
        }
    };
    keeper.add(person, profile.clone()).await?;
    let mut ordinal = 0;
    if !is_reference(&profile.id) {
        ordinal = keeper.profiles(person, provider).await?.iter().filter(|it| !is_reference(&it.id)).count();
    }
    text::result(format!("Saved {} {}", provider.name, profile_line(&profile, ordinal)))
}

async fn list(keeper: &Keeper, person: &Person, json: bool) -> Result<(), Fault> {
    let references: Vec<_> = PROVIDERS.iter().map(|it| keeper.references.of(it.name)).collect::<Result<_, _>>()?;
    let mut all: Vec<(Profile, Option<usize>)> = Vec::new();
    for provider in &PROVIDERS {
        match keeper.profiles(person, provider).await {
            Err(fault) if Keeper::is_locked(&fault) && references.iter().any(|it| !it.is_empty()) => {
                note(Tone::Notable, "The vault is locked, so its keys are not listed, and no ordinal is known.");
                all = references.concat().into_iter().map(|profile| (profile, None)).collect();
                break;
            }
            profiles => all.extend(profiles?.into_iter().zip((1..).map(Some))),
        }
    }
    if json {
        let entry = |(it, ordinal): &(Profile, Option<usize>)| {
            let mut entry =
                json!({ "provider": it.provider, "ordinal": ordinal, "region": it.region, "label": it.label });
            if !login_of(it).is_empty() {
                entry["login"] = login_of(it).into();
            }
            entry
        };
        return text::json(&all.iter().map(entry).collect::<Vec<_>>());
    }
    let login_heading = if all.iter().any(|(profile, _)| !login_of(profile).is_empty()) { "LOGIN" } else { "" };
    let rows = all.into_iter().map(|(it, ordinal)| {
        let login = login_of(&it);
        [it.provider, ordinal.map(|it| it.to_string()).unwrap_or_default(), it.region, it.label, login]
    });
    let when_empty = "There are no credentials yet. Add some with `hwcode vault add PROVIDER`.";
    text::list(["PROVIDER", "ORDINAL", "REGION", "LABEL", login_heading], rows, when_empty)
}

async fn remove(provider: &Provider, wanted: &str, keeper: &Keeper, person: &Person) -> Result<(), Fault> {
    let is_labelled = |profile: &Profile| !wanted.is_empty() && profile.label == wanted;
    let references = keeper.references.of(provider.name)?;
    let profiles = match keeper.profiles(person, provider).await {
        Err(fault) if Keeper::is_locked(&fault) && references.iter().any(is_labelled) => references,
        profiles => profiles?,
    };
    let mut fitting: Vec<(Profile, usize)> = profiles.into_iter().zip(1..).collect();
    fitting.retain(|(profile, ordinal)| ordinal.to_string() == wanted || is_labelled(profile));
    let [(profile, ordinal)] = &fitting[..] else {
        let how_many = if fitting.is_empty() { "no" } else { "more than one" };
        return Err(Fault::usage(format!("{} has {how_many} profile `{wanted}`", provider.name))
            .hint("`hwcode vault list` shows the ordinals"));
    };
    match is_reference(&profile.id) {
        true => keeper.references.remove(&profile.id)?,
        false => keeper.unlock(person).await?.remove(&profile.id).map_err(vault_fault)?,
    }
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
