//! `hwcode run`: a workflow, with no screen.

use hwcode_core::{Command, Fault};
use hwcode_engine::{Launch, Workflow};

use super::{Status, name_and_value};
use crate::console::text::{Tone, note};
use crate::console::{Console, OutputOptions};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode run vibe \"Add a dark theme\"
  hwcode run bugfix \"The total ignores discounts\" --input test=pytest

With a terminal it asks its questions. Without one it stops at each (exit 3) and prints the command that answers.")]
pub struct Args {
    /// A workflow's name, or the path of its file
    workflow: String,
    #[command(flatten)]
    task: Task,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    agent: AgentOptions,
}

#[derive(clap::Args, Default)]
pub struct Task {
    /// What you want done
    #[arg(default_value = "", hide_default_value = true)]
    pub request: String,
    /// A value for one of the workflow's inputs or forms
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub inputs: Vec<(String, String)>,
    /// Answer no to every tool approval in this run; gates still wait
    #[arg(long)]
    pub unattended: bool,
}

pub async fn run(args: Args, places: Places) -> Result<Status, Fault> {
    let launcher = Launcher::new(places, args.agent)?;
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let workflow = launcher.workflow(&args.workflow)?;
    start(launcher, workflow, args.task, args.output).await
}

pub async fn start(launcher: Launcher, workflow: Workflow, task: Task, output: OutputOptions) -> Result<Status, Fault> {
    if workflow.needs_model() {
        launcher.model.as_ref().map_err(Fault::clone)?;
    }
    let mut console = Console::new(output)?;
    crate::knowledge::announce(&launcher, output);
    let (Task { request, inputs, unattended }, places) = (task, &launcher.places);
    let name = workflow.name.clone();
    let launch = Launch { workflow, request, inputs, unattended, interactive: false, preset: launcher.settings.preset };
    let (log, entries) = launcher.begin(launch, places.cwd.clone(), &places.state)?;
    if console.shows_progress() {
        note(Tone::Faint, format_args!("Run {} of {name}, locked to {}", log.header().id, places.cwd.display()));
    }
    entries.iter().try_for_each(|entry| console.show(entry))?;
    let (session, run) = launcher.run_session(log, &entries, false)?;
    console.carry_on(session, run, Command::Continue).await
}
