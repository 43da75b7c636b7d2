//! The command line: one file for each command.

mod cloud;
mod completions;
mod config;
mod demo;
mod doctor;
mod eval;
mod exec;
mod handover;
pub mod knowledge;
mod login;
mod logout;
mod mcp;
mod options;
mod plugin;
mod prove;
mod replay;
mod run;
mod runs;
mod schedule;
mod screen;
mod sessions;
mod skills;
#[cfg(test)]
mod tests;
mod trust;
mod undo;
mod update;
mod vault;
mod verify;
mod web;
mod whoami;
mod words;
mod workflow;

use clap::{Parser, Subcommand};
use hwcode_core::Fault;
use serde_json::{Value, json};
pub use words::asks_for_json;

use crate::console::text;
use crate::settings::Places;
use crate::update::daily::Watch;

#[derive(Parser)]
#[command(name = "hwcode", version, about, max_term_width = 110, args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:
  hwcode demo
  hwcode login
  hwcode \"Explain this project\"
  hwcode run sdd \"Add role-based access control\"")]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    screen: screen::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a workflow run on a sample project; needs no model, key or network
    Demo(demo::Args),
    /// Do one task, with no screen
    Exec(exec::Args),
    /// Run a workflow, with no screen
    Run(run::Args),
    /// List, inspect, answer and carry on workflow runs
    Runs(runs::Args),
    /// Chat in a browser, with no files and no shell, and follow runs there
    Web(web::Args),
    /// Write, check, draw and test workflows
    Workflow(workflow::Args),
    /// Show that a session's change makes a failing check pass
    Prove(prove::Args),
    /// Check finished specs again, as in CI; needs no model
    Verify(verify::Args),
    /// List, search, show, export and delete recorded sessions
    Sessions(sessions::Args),
    /// Take back the file changes of a session's last turn
    Undo(undo::Args),
    /// Make a task of a session, and run tasks again for real
    Eval(Box<eval::Args>),
    /// See whether a session's requests would be the same today; needs no model
    Replay(replay::Args),
    /// See and steer what hwcode has learned from your sessions
    Knowledge(knowledge::Args),
    /// Keep cloud credentials, encrypted under a master password
    Vault(vault::Args),
    /// List or delete what cloud runs have made, and manage Terraform's Runners and templates
    Cloud(cloud::Args),
    /// Add, list and remove MCP servers
    Mcp(mcp::Args),
    /// Connect to a model provider, and keep its key or token
    Login(login::Args),
    /// Forget stored keys and tokens
    Logout(logout::Args),
    /// Show the provider, the model and this month's use
    Whoami(whoami::Args),
    /// List the skills, prompt templates and named agents
    Skills(skills::Args),
    /// Install, update, list and remove plugins
    Plugin(plugin::Args),
    /// Have the system's scheduler run a task regularly
    Schedule(schedule::Args),
    /// See and change settings
    Config(config::Args),
    /// Read what this project's settings and workflows ask for, and trust them
    Trust(trust::Args),
    /// Try the sandbox on this machine, and report what it enforces
    Doctor(doctor::Args),
    /// Install the latest release
    Update(update::Args),
    /// Write shell completions and man pages
    Completions(completions::Args),
}

/// The exit codes that scripts rely on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Waiting = 3,
    Interrupted = 130,
}

impl Status {
    pub fn of(fault: &Fault) -> Self {
        if fault.usage { Self::Usage } else { Self::Failed }
    }

    /// Reports a failure. Under `--json` it also becomes the `error` of `result`, which is the last line printed.
    pub fn after(fault: &Fault, result: Option<Value>) -> Self {
        text::fault(fault);
        if let Some(mut result) = result {
            result["error"] = json!(fault);
            // The failure may well be that stdout takes nothing.
            let _ = text::json(&result);
        }
        Self::of(fault)
    }
}

impl Cli {
    pub fn read() -> Result<Self, Fault> {
        words::parse(std::env::args_os().collect())
    }

    pub async fn run(self) -> Result<Status, Fault> {
        let places = Places::find()?;
        let is_session = matches!(self.command, None | Some(Command::Exec(_) | Command::Run(_)));
        let _watch = is_session.then(|| Watch::start(&places));
        let Some(command) = self.command else { return screen::run(self.screen, places).await };
        match command {
            Command::Exec(args) => exec::run(args, places).await,
            Command::Demo(args) => demo::run(args, &places).await,
            Command::Run(args) => run::run(args, places).await,
            Command::Runs(args) => runs::run(args, &places).await,
            Command::Web(args) => web::run(args, places).await.map(|()| Status::Done),
            Command::Workflow(args) => workflow::run(args, &places).await,
            Command::Prove(args) => prove::run(args, &places).await,
            Command::Sessions(args) => sessions::run(args, &places).map(|()| Status::Done),
            Command::Undo(args) => undo::run(&args, &places).map(|()| Status::Done),
            Command::Eval(args) => eval::run(*args, &places).await,
            Command::Replay(args) => replay::run(&args, &places),
            Command::Verify(args) => verify::run(args, places).await,
            Command::Doctor(args) => doctor::run(args, &places).await,
            Command::Trust(args) => trust::run(args, &places).await,
            Command::Knowledge(args) => knowledge::run(args, places).await,
            Command::Vault(args) => vault::run(args, &places).await.map(|()| Status::Done),
            Command::Cloud(args) => cloud::run(args, &places).await,
            Command::Mcp(args) => mcp::run(args, &places).await,
            Command::Login(args) => login::run(args, &places).await,
            Command::Logout(args) => logout::run(args, &places).map(|()| Status::Done),
            Command::Whoami(args) => whoami::run(args, &places),
            Command::Skills(args) => skills::run(&args, &places).map(|()| Status::Done),
            Command::Plugin(args) => plugin::run(args, &places).await,
            Command::Schedule(args) => schedule::run(args, places).await,
            Command::Update(args) => update::run(args, &places).await.map(|()| Status::Done),
            Command::Completions(args) => completions::run(args).map(|()| Status::Done),
            Command::Config(args) => config::run(args, &places).map(|()| Status::Done),
        }
    }
}

fn name_and_value(pair: &str) -> Result<(String, String), &'static str> {
    let (name, value) = pair.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
