//! `hwcode cloud`: what a command would do, and what runs have left in an account, and managed Terraform.

mod ledger;
mod resources;
mod runner;
mod templates;
mod terraform;

use std::io::{self, BufRead, IsTerminal};

use clap::Subcommand;
use hwcode_cloud::{Secrets, classify_in};
use hwcode_core::{Fault, Header};
use hwcode_sandbox::{Host, Sandbox, SandboxSettings};
use serde_json::json;

use super::{Status, runs};
use crate::console::{Person, text};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode run cloud \"Deploy this service with a managed database\"
  hwcode cloud classify -- aws s3 sync --delete ./site s3://bucket
  hwcode cloud resources
  hwcode cloud cleanup latest
  hwcode cloud terraform check infra")]
pub struct Args {
    #[command(subcommand)]
    command: CloudCommand,
}

#[derive(Subcommand)]
enum CloudCommand {
    /// Say which class a command has, and why; needs no CLI and no credentials
    #[command(after_help = "Example:\n  hwcode cloud classify -- aws s3 sync --delete ./site s3://bucket")]
    Classify {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// The command; without one, each line of stdin is a command as a JSON list
        #[arg(trailing_var_arg = true)]
        argv: Vec<String>,
    },
    /// List what all runs have made and not deleted
    #[command(after_help = "Examples:\n  hwcode cloud resources --json\n  hwcode cloud resources --check")]
    Resources {
        /// Only this project's: look for each in the account, and take what is gone off the ledger
        #[arg(long)]
        check: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete what a run made, newest first, asking about each
    #[command(
        after_help = "Examples:\n  hwcode cloud cleanup latest\n  hwcode cloud cleanup latest --confirm vpc-0a1b2c"
    )]
    Cleanup {
        /// A run's id, or `latest`
        run: String,
        /// Without a terminal: a yes for the resource with this id
        #[arg(long, value_name = "ID")]
        confirm: Vec<String>,
    },
    /// Take something that you removed yourself off a run's ledger
    #[command(after_help = "Example:\n  hwcode cloud forget latest vpc-0a1b2c")]
    Forget {
        /// A run's id, or `latest`
        run: String,
        /// A resource's id, or `change-N` for a change with no known outcome
        id: String,
    },
    /// Print the value behind one of a run's handles, or list them
    #[command(after_help = "Example:\n  hwcode cloud secret latest db")]
    Secret {
        /// A run's id, or `latest`
        run: String,
        /// The NAME of {{secret:NAME}}
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add, list, check and remove the SSH hosts that run Terraform
    #[command(subcommand, after_help = "Example:\n  hwcode cloud runner check prod")]
    Runner(runner::Command),
    /// Check a configuration by the policy, or destroy what a run applied
    #[command(
        subcommand,
        after_help = "Examples:
  hwcode cloud terraform check infra
  hwcode cloud terraform destroy latest"
    )]
    Terraform(terraform::Command),
    /// List, show and remove the templates that Terraform applies have saved
    #[command(subcommand, after_help = "Example:\n  hwcode cloud templates show shop-network")]
    Templates(templates::Command),
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    hwcode_cloud::sweep(&places.state);
    hwcode_terraform::sweep(&places.state);
    match args.command {
        CloudCommand::Classify { json, argv } => classify(places, argv, json)?,
        CloudCommand::Resources { check, json } => resources::list(places, check, json).await?,
        CloudCommand::Cleanup { run, confirm } => return ledger::cleanup(places, &run, &confirm).await,
        CloudCommand::Forget { run, id } => ledger::forget(places, &run, &id)?,
        CloudCommand::Secret { run, name, json } => secret(places, &run, name, json).await?,
        CloudCommand::Runner(command) => runner::run(command, places).await?,
        CloudCommand::Terraform(command) => return terraform::run(command, places).await,
        CloudCommand::Templates(command) => templates::run(command, places)?,
    }
    Ok(Status::Done)
}

fn classify(places: &Places, argv: Vec<String>, json: bool) -> Result<(), Fault> {
    let (home, state) = (places.home.clone(), places.state.clone());
    let host = Host { env: Vec::new(), hidden_env: Vec::new(), home, state, program: Default::default() };
    let sandbox =
        Sandbox::new(SandboxSettings::default(), host, &Header::new(Default::default(), Default::default()).id);
    let print = |argv: &[String]| match classify_in(argv, &sandbox, &places.project, &places.cwd) {
        found if json => text::json(&found),
        found => text::result(format!("{}: {}", found.class, found.reason)),
    };
    let missing = || Fault::usage("there is no command to classify").hint("put it after `--`");
    if !argv.is_empty() {
        return print(&argv);
    }
    let mut lines =
        Some(io::stdin()).filter(|stdin| !stdin.is_terminal()).ok_or_else(missing)?.lock().lines().peekable();
    lines.peek().ok_or_else(missing)?;
    lines.zip(1..).try_for_each(|(line, number)| {
        let argv = line.and_then(|line| Ok(serde_json::from_str::<Vec<String>>(&line)?));
        print(&argv.map_err(|error| Fault::usage(format!("line {number} is not a JSON list of strings")).cause(error))?)
    })
}

async fn secret(places: &Places, run: &str, name: Option<String>, json: bool) -> Result<(), Fault> {
    let id = Header::read(&runs::find(places, run)?)?.id;
    let secrets = Secrets::unlock(&crate::cloud::keeper(places), &Person::new()?, &places.state, &id, false).await?;
    let Some(name) = name else {
        let names = secrets.names().map(|name| name.to_string());
        return match json {
            true => text::json(&Vec::from_iter(names.map(|name| json!({ "name": name })))),
            false => text::list(["NAME"], names.map(|name| [name]), &format!("Run {id} has no secrets.")),
        };
    };
    let unknown = || {
        Fault::usage(format!("run {id} has no secret `{name}`")).hint(format!("`hwcode cloud secret {id}` lists them"))
    };
    let value = secrets.value(&name).ok_or_else(unknown)?;
    if json { text::json(&json!({ "name": name, "value": value })) } else { text::result(value) }
}
