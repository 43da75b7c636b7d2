//! `hwcode eval`: does this model, with these settings, still do the job?

mod capture;
mod crew;
mod describe;

use std::path::PathBuf;

use futures_util::{StreamExt, stream};
use hwcode_core::{Fault, counted};
use hwcode_evals::attempt::{Worker, attempt};
use hwcode_evals::report::{Plan, Report, Row, Shard, Slot};
use hwcode_evals::task::{self, Task};
use hwcode_model::CancellationToken;

use self::crew::{Entrant, Side};
use super::Status;
use crate::console::Signals;
use crate::console::text::{self, Tone, note};
use crate::launch::AgentOptions;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode eval --from-session latest --name checkout-fix
  hwcode eval --task checkout-fix
  hwcode eval --compare small-model large-model --runs 5 --jobs 4
  hwcode eval --compare last-week.json today.json
  hwcode eval --shard 1/4 --json > 1.json
  hwcode eval --merge 1.json 2.json 3.json 4.json --junit evals.xml

A task is evals/tasks/NAME/task.toml:
  name = \"greet\"
  prompt = \"Make hello.txt greet the world.\"
  [files]
  \"hello.txt\" = \"hello\"
  [[expect]]
  kind = \"file_contains\"
  path = \"hello.txt\"
  text = \"world\"")]
pub struct Args {
    /// Run only this task; can be repeated
    #[arg(long, value_name = "NAME")]
    task: Vec<String>,
    /// The folder of tasks [default: this project's evals/tasks]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Run each task this often, and give pass rates with intervals
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1000))]
    runs: u16,
    /// Two sides, or one to set against your settings: a model, KEY=VALUE or profile=NAME. Or two saved .json reports
    #[arg(long, value_name = "SIDE", num_args = 1..=2, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    compare: Vec<String>,
    /// How many to run at once
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Run only this share of the suite; I is from 1 to N
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run nothing, and make one report of the shards' --json reports
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["task", "runs", "compare", "shard", "validate", "from_session"])]
    merge: Vec<PathBuf>,
    /// With no model: see that each task's checks fail at the start, and pass with its solution.patch
    #[arg(long, conflicts_with_all = ["compare", "shard"])]
    validate: bool,
    /// Keep the workspace and the session of each failure
    #[arg(long)]
    keep_failures: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    capture: capture::Args,
    #[command(flatten)]
    agent: AgentOptions,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let folder = args.dir.as_ref().map(|folder| places.cwd.join(folder).components().collect::<PathBuf>());
    if args.capture.from_session.is_some() {
        return capture::run(args.capture, folder, args.json, places).await;
    }
    let write_junit = |xml: String| {
        args.junit
            .iter()
            .try_for_each(|file| std::fs::write(file, &xml).map_err(|error| Fault::io("write", file, &error)))
    };
    // A path that cannot be written is met before an hour's work, and no earlier result stays to be taken for this one.
    write_junit(String::new())?;
    let cancel = cancel_on_signal()?;
    let is_saved = |side: &String| side.to_lowercase().ends_with(".json") && !side.contains('=');
    let report = match &args.compare[..] {
        _ if !args.merge.is_empty() => Report::merge(&args.merge)?,
        [first, second] if is_saved(first) && is_saved(second) => Report::compare([first, second])?,
        sides if sides.iter().any(is_saved) => {
            let hint = "save the other side too, with `hwcode eval --json > FILE.json`";
            return Err(Fault::usage("a saved report can be compared only with another").hint(hint));
        }
        _ => run_suite(&args, folder.unwrap_or(places.project.join(task::FOLDER)), places, &cancel).await?,
    };
    if args.json { text::json(&report.json()) } else { text::result(describe::report(&report)) }?;
    if cancel.is_cancelled() {
        note(Tone::Notable, "Interrupted. The report holds only what had finished.");
        return Ok(Status::Interrupted);
    }
    write_junit(report.junit())?;
    Ok(if report.has_passed() { Status::Done } else { Status::Failed })
}

fn cancel_on_signal() -> Result<CancellationToken, Fault> {
    let mut signals = Signals::listen()?;
    let cancel = CancellationToken::new();
    let stop = cancel.clone();
    tokio::spawn(async move {
        signals.next().await;
        stop.cancel();
    });
    Ok(cancel)
}

/// Every reason to refuse the suite is found before any of it runs.
async fn run_suite(args: &Args, folder: PathBuf, places: &Places, cancel: &CancellationToken) -> Result<Report, Fault> {
    let tasks = task::load(&folder, &args.task)?;
    let sides = Side::all(&args.compare, args.validate, &args.agent, places)?;
    sides[0].launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let entrants = tasks.iter().map(|task| sides.iter().map(|side| Entrant::new(task, side, &folder)).collect());
    let entrants: Vec<Vec<Entrant>> = entrants.collect::<Result<_, Fault>>()?;
    let baseline_of = |task: &Task| {
        task.baseline().inspect_err(|fault| note(Tone::Notable, format_args!("No comparison: {fault}"))).ok()?
    };
    let baselines: Vec<_> = tasks.iter().map(|task| baseline_of(task).filter(|_| !args.validate)).collect();
    let models: Vec<_> = sides.iter().map(|side| side.launcher.settings.model.model.clone()).collect();
    let plan = Plan::new(&tasks, sides.iter().map(|side| side.name.clone()).collect(), &models, args.runs.into());
    let mut slots = plan.slots(args.shard);
    slots.retain(|slot| sides[slot.variant].worker != Worker::Solution || tasks[slot.task].has_solution());

    let count = slots.len();
    note(Tone::Faint, format_args!("Running {} of {}…", counted(count, "attempt"), counted(tasks.len(), "task")));
    let run = async |Slot { index, task, variant, run }| {
        let (side, entrant) = (&sides[variant], &entrants[task][variant]);
        let (attempt, removal) = attempt(&tasks[task], side.worker, entrant, args.keep_failures, cancel).await;
        (
            Row {
                index,
                task: tasks[task].spec.name.clone(),
                variant: side.name.clone(),
                run,
                attempt,
                baseline: baselines[task].clone(),
            },
            removal,
        )
    };
    let (mut running, mut rows) = (
        stream::iter(slots)
            .take_while(|_| std::future::ready(!cancel.is_cancelled()))
            .map(run)
            .buffer_unordered(args.jobs.into()),
        Vec::new(),
    );
    let mut removals = Vec::new();
    while let Some((row, removal)) = running.next().await {
        removals.extend(removal);
        if !cancel.is_cancelled() {
            note(
                if row.attempt.passed { Tone::Faint } else { Tone::Bad },
                format_args!("[{}/{count}] {}", rows.len() + 1, describe::verdict(&row, &plan)),
            );
            rows.push(row);
        }
    }
    futures_util::future::join_all(removals).await;
    Ok(Report::new(plan, args.shard, rows))
}
