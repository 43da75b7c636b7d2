//! `hwcode cloud runner`: the hosts that run Terraform.

use std::path::PathBuf;

use clap::Subcommand;
use hwcode_cloud::{Host, Provider};
use hwcode_core::Fault;
use hwcode_terraform::{
    Acquaintance, Connection, Hop, Identity, Runner, Runners, Scanned, TerraformSettings, inspect, route_to,
};

use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal};
use crate::settings::{self, Overrides, Places};

#[derive(Subcommand)]
pub enum Command {
    /// Confirm a host's key, see that it has what Terraform needs, and keep it
    #[command(after_help = "Example:
  hwcode cloud runner add prod deploy@10.0.1.5 --jump bastion --provider aws \\
      --identity arn:aws:iam::123456789012:role/terraform")]
    Add(Add),
    /// List the Runners and their pinned keys
    #[command(after_help = "Example:\n  hwcode cloud runner list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Connect to a Runner, and see that its keys and programs are still there
    #[command(after_help = "Example:\n  hwcode cloud runner check prod")]
    Check {
        /// The Runner's name
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Forget a Runner and its pinned keys
    #[command(after_help = "Example:\n  hwcode cloud runner remove prod")]
    Remove {
        /// The Runner's name
        name: String,
    },
}

#[derive(clap::Args)]
pub struct Add {
    /// What to call it
    name: String,
    /// An alias from ~/.ssh/config, or [USER@]HOST[:PORT]; by default the name
    host: Option<String>,
    /// The cloud that it acts in: aws, azure, google, huawei, alibaba or tencent
    #[arg(long)]
    provider: String,
    /// The role, service account or managed identity that the host has of its own
    #[arg(long)]
    identity: Option<String>,
    /// The host to go through, in place of the alias's ProxyJump
    #[arg(long, short = 'J', value_name = "HOST")]
    jump: Option<String>,
    /// A private key to try first
    #[arg(long, short = 'i', value_name = "FILE")]
    key: Option<PathBuf>,
    /// Confirm without being asked: one for each host, the jump host's first
    #[arg(long, value_name = "SHA256:…")]
    fingerprint: Vec<String>,
}

pub async fn run(command: Command, places: &Places) -> Result<(), Fault> {
    let (runners, settings) = (Runners::new(&places.state), settings::load(places, &Overrides::default())?.settings);
    let host = &crate::cloud::connect(places, &settings).host;
    match command {
        Command::Add(args) => add(args, &runners, host, &settings.terraform).await,
        Command::List { json: true } => text::json(&runners.all()?),
        Command::List { json: false } => list(&runners.all()?),
        Command::Check { name, json } => {
            let runner = runners.get(&name)?;
            let (program, identity) = inspect(&runner, &Connection::open(&runner, host)?, &settings.terraform)?;
            match json {
                true => text::json(&serde_json::json!({ "runner": runner, "program": program, "identity": identity })),
                false => text::result(ready(&runner, &program, identity)),
            }
        }
        Command::Remove { name } => {
            runners.remove(&name)?;
            text::result(format!("Removed the Runner `{name}`. Nothing on it was changed."))
        }
    }
}

async fn add(args: Add, runners: &Runners, host: &Host, settings: &TerraformSettings) -> Result<(), Fault> {
    runners.check_name(&args.name)?;
    let (provider, identity) = (Provider::named(&args.provider)?.name.into(), args.identity.unwrap_or_default());
    let mut runner = Runner { name: args.name, provider, identity, hops: Vec::new() };
    runner.require_identity()?;
    let key = args.key.map(|key| key.canonicalize().map_err(|error| Fault::io("read", &key, &error))).transpose()?;
    let (others, mut reached) = (runners.all()?, None);
    for mut hop in route_to(args.host.as_deref().unwrap_or(&runner.name), args.jump.as_deref(), host)? {
        hop.key_files.splice(..0, key.clone());
        let scanned = Scanned::new(&hop, reached, host)?;
        let acquaintance = scanned.acquaintance(&runner.hops, &others, &host.home)?;
        confirm(&scanned.hop, &acquaintance, args.fingerprint.get(runner.hops.len())).await?;
        runner.hops.push(scanned.hop.clone());
        reached = Some(scanned.log_in(host)?);
    }
    let (program, identity) =
        reached.map(|connection| inspect(&runner, &connection, settings)).transpose()?.unwrap_or_default();
    runners.add(runner.clone())?;
    text::result(ready(&runner, &program, identity))
}

/// The one way in which a key comes to be trusted, whether or not it has been seen before.
async fn confirm(hop: &Hop, acquaintance: &Acquaintance, given: Option<&String>) -> Result<(), Fault> {
    let Hop { key_type, fingerprint, .. } = hop;
    note(Tone::Strong, format_args!("{hop} shows the {key_type} key {fingerprint}"));
    match acquaintance {
        Acquaintance::Known(place) => note(Tone::Plain, format_args!("It is the same as in {place}.")),
        Acquaintance::New => {
            note(
                Tone::Plain,
                "It is new here. On that host, `ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub` shows its own.",
            );
        }
    }
    let unconfirmed = Fault::new(format!("the host key of {hop} is not confirmed"));
    match given.map(|given| given.trim().trim_end_matches('=')) {
        Some(given) if given == fingerprint => Ok(()),
        Some(given) => Err(unconfirmed
            .cause(format!("you gave {given}, so this may be another host; nothing was sent to it"))
            .hint("give one --fingerprint for each host, the jump host's first")),
        None if !has_terminal() => Err(unconfirmed.hint(format!("if it is right, add --fingerprint {fingerprint}"))),
        None => {
            note(Tone::Notable, "Trust this key?");
            let choice = Console::new(OutputOptions::default())?.choose(&["yes", "no"]).await;
            if choice == Some('y') { Ok(()) } else { Err(unconfirmed.hint("nothing was saved")) }
        }
    }
}

fn ready(runner: &Runner, program: &str, identity: Option<Identity>) -> String {
    let declared = &runner.identity;
    let actor = match identity {
        Some(identity) if identity.is_as_declared(runner) => format!("{identity}."),
        Some(identity) => format!("{identity}. It was declared as {declared}, so each apply will ask."),
        None => {
            format!("{declared}. The provider's CLI there did not confirm that, so a run will ask through Terraform.")
        }
    };
    format!("The Runner `{}` is ready: {program} on {}, as {actor}", runner.name, runner.route())
}

fn list(runners: &[Runner]) -> Result<(), Fault> {
    let mut rows = Vec::new();
    for Runner { name, provider, identity, hops } in runners {
        for (at, hop) in hops.iter().rev().enumerate() {
            let once = |text: &String| if at == 0 { text.clone() } else { String::new() };
            let host = if at == 0 { hop.to_string() } else { format!("through {hop}") };
            rows.push([once(name), once(provider), once(identity), host, hop.fingerprint.clone()]);
        }
    }
    let when_empty = "There are no Runners, so Terraform runs on this machine. Add one with `hwcode cloud runner add`.";
    text::list(["NAME", "PROVIDER", "IDENTITY", "HOST", "PINNED KEY"], rows, when_empty)
}
