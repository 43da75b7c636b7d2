//! `hwcode runs`: look at runs, and move one on.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use hwcode_core::{Answer, Command, Fault, Header, Log};
use hwcode_engine::{Action, RunView};

use super::options::Listing;
use super::{Status, handover, name_and_value};
use crate::console::text::{self, Tone, clipped, note};
use crate::console::{Console, OutputOptions, run_text};
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode runs show latest
  hwcode runs approve latest
  hwcode runs revise latest \"Also cover an empty cart\"")]
pub struct Args {
    #[command(subcommand)]
    command: Runs,
}

#[derive(Subcommand)]
enum Runs {
    /// List this project's runs, newest first
    #[command(after_help = "Example:\n  hwcode runs list --all --json")]
    List(Listing),
    /// Show where a run stands, and what it is waiting for
    #[command(after_help = "Example:\n  hwcode runs show latest")]
    Show {
        /// A run's id, or `latest`
        #[arg(default_value = "latest")]
        id: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Carry on a run that was interrupted
    #[command(after_help = "Example:\n  hwcode runs resume latest")]
    Resume(Target),
    /// Say yes to the gate or approval that a run is waiting at
    #[command(after_help = "Example:\n  hwcode runs approve latest")]
    Approve {
        #[command(flatten)]
        target: Target,
        /// Approve only if the gate still shows the bytes with this digest
        #[arg(long)]
        digest: Option<String>,
        /// Let a yes to a tool call hold for the rest of the run, where the question offers that
        #[arg(long)]
        always: bool,
        /// Say the same yes to this tool approval from now on, in this project
        #[arg(long, conflicts_with = "digest")]
        remember: bool,
    },
    /// Say no, and what to do instead
    #[command(after_help = "Example:\n  hwcode runs revise latest \"Also cover an empty cart\"")]
    Revise {
        #[command(flatten)]
        target: Target,
        /// What the agent is told
        comment: String,
    },
    /// Fill in the form that a run is waiting on
    #[command(after_help = "Example:\n  hwcode runs answer latest channel=beta announce=yes")]
    Answer {
        #[command(flatten)]
        target: Target,
        /// A value for each field that has no default
        #[arg(value_name = "NAME=VALUE", value_parser = name_and_value)]
        values: Vec<(String, String)>,
    },
    /// Return to an earlier phase; no file is reverted
    #[command(after_help = "Example:\n  hwcode runs back latest requirements")]
    Back {
        #[command(flatten)]
        target: Target,
        /// The phase to enter again
        phase: String,
    },
    /// Grant a spent budget again
    #[command(after_help = "Example:\n  hwcode runs extend latest")]
    Extend(Target),
    /// End a run and free its folder; no file is reverted
    #[command(after_help = "Example:\n  hwcode runs cancel latest")]
    Cancel(Target),
    /// Write what a run did as Markdown or HTML: its path, checks, approvals, diffs, time and cost
    Report(handover::ReportArgs),
    /// Write a waiting run and its uncommitted changes as one file
    Export(handover::ExportArgs),
    /// Take up an exported run in this clone of the same commit
    Import(handover::ImportArgs),
}

#[derive(clap::Args)]
struct Target {
    /// A run's id, or `latest`
    id: String,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    agent: AgentOptions,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let answer = Command::Answer;
    match args.command {
        Runs::List(listing) => list(places, &listing).map(|()| Status::Done),
        Runs::Show { id, json } => show(&find(places, &id)?, json).map(|()| Status::Done),
        Runs::Report(args) => handover::report(&args, &find(places, &args.id)?, places).map(|()| Status::Done),
        Runs::Export(args) => handover::export(&args, &find(places, &args.id)?, places).map(|()| Status::Done),
        Runs::Import(args) => handover::import(&args, places).map(|()| Status::Done),
        Runs::Resume(target) => act(places, target, Command::Continue).await,
        Runs::Approve { target, remember: true, .. } => act(places, target, answer(Answer::Remember)).await,
        Runs::Approve { target, digest, always, .. } => {
            act(places, target, answer(Answer::Approve { digest, always })).await
        }
        Runs::Revise { target, comment } => act(places, target, answer(Answer::Revise { comment })).await,
        Runs::Answer { target, values } => act(places, target, answer(Answer::Values { values })).await,
        Runs::Back { target, phase } => act(places, target, Action::Back(phase).into()).await,
        Runs::Extend(target) => act(places, target, Action::Extend.into()).await,
        Runs::Cancel(target) => {
            let log = find(places, &target.id)?;
            let status = act(places, target, Action::Cancel.into()).await?;
            // A cancelled run did not succeed, but the command that cancelled it did.
            Ok(if RunView::read(&log)?.status == hwcode_engine::Status::Cancelled { Status::Done } else { status })
        }
    }
}

fn is_run(header: &Header) -> bool {
    header.workflow.is_some()
}

pub(super) fn find(places: &Places, id: &str) -> Result<PathBuf, Fault> {
    let unknown = || match id {
        "latest" => {
            Fault::usage("this project has no runs yet").hint("start one with `hwcode run WORKFLOW \"REQUEST\"`")
        }
        _ => Fault::usage(format!("there is no run `{id}`")).hint("`hwcode runs list` shows this project's runs"),
    };
    let log = catalog(places).find(id, is_run).ok_or_else(unknown)?;
    if is_run(&Header::read(&log)?) { Ok(log) } else { Err(unknown()) }
}

async fn act(places: &Places, target: Target, command: Command) -> Result<Status, Fault> {
    let (log, entries) = Log::open(find(places, &target.id)?)?;
    let launcher = Launcher::resuming(places, log.header(), target.agent)?;
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let mut console = Console::new(target.output)?;
    let (session, run) = launcher.run_session(log, &entries, false)?;
    drop(entries);
    console.carry_on(session, run, command).await
}

fn show(log: &Path, json: bool) -> Result<(), Fault> {
    let view = RunView::read(log)?;
    if json { text::json(&view) } else { text::result(run_text::details(&view)) }
}

fn list(places: &Places, listing: &Listing) -> Result<(), Fault> {
    let logs = listing.logs(places).into_iter().filter(|log| Header::read(log).map_or(true, |header| is_run(&header)));
    // One damaged log must not hide the others.
    let read = |log: PathBuf| RunView::read(&log).inspect_err(|fault| note(Tone::Notable, fault)).ok();
    let views = listing.first(logs.filter_map(read));
    if listing.json {
        return text::json(&views);
    }
    let row = |view: RunView| {
        let request = listing.placed(&view.root, clipped(&view.request, 60));
        [view.id, view.workflow, view.status.to_string(), view.phase, request]
    };
    text::list(
        ["ID", "WORKFLOW", "STATUS", "PHASE", "REQUEST"],
        views.into_iter().map(row),
        &listing.when_empty("runs"),
    )
}
