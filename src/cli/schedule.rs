//! `hwcode schedule`: tasks that the system's scheduler starts.

use hwcode_core::Fault;
use hwcode_schedule::{Book, Ending, Task, Times};
use serde_json::json;

use super::{Status, exec, name_and_value, run};
use crate::console::OutputOptions;
use crate::console::text::{self, Tone, clipped, note};
use crate::launch::{AgentOptions, Launcher};
use crate::schedule::{book, draft, launcher_for};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode schedule add \"30 9 * * mon-fri\" \"Sum up yesterday's commits\" --preset read-only
  hwcode schedule list")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run a prompt or a workflow regularly in this folder, with no more rights than it has now
    #[command(after_help = "Examples:
  hwcode schedule add daily \"Run the tests, and explain any failure\"
  hwcode schedule add \"0 6 * * mon\" \"Update the dependencies\" --workflow vibe")]
    Add(Box<Add>),
    /// List the tasks of all projects
    #[command(after_help = "Example:\n  hwcode schedule list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Take a task out of the scheduler
    #[command(after_help = "Example:\n  hwcode schedule remove 3fa94c01")]
    Remove {
        /// The task's id
        id: String,
    },
    /// Run a task now, as the scheduler does
    #[command(after_help = "Example:\n  hwcode schedule run 3fa94c01")]
    Run {
        /// The task's id
        id: String,
    },
}

#[derive(clap::Args)]
struct Add {
    /// Five cron fields in local time, or hourly, daily, weekly, monthly or yearly
    when: String,
    /// What to do
    #[arg(required_unless_present = "workflow", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    prompt: Option<String>,
    /// Run this workflow, with the prompt as its request
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// A value for one of the workflow's inputs or forms
    #[arg(long = "input", value_name = "NAME=VALUE", value_parser = name_and_value, requires = "workflow")]
    inputs: Vec<(String, String)>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentOptions,
}

pub async fn run(args: Args, places: Places) -> Result<Status, Fault> {
    let book = book(&places)?;
    match args.command {
        Command::Add(given) => add(*given, &book, places)?,
        Command::List { json } => list(&book, json)?,
        Command::Remove { id } => {
            book.remove(&id).and_then(|()| text::result(format_args!("Removed the task `{id}`.")))?
        }
        Command::Run { id } => return perform(book.due(&id)?, &book, &places).await,
    }
    Ok(Status::Done)
}

fn add(Add { when, prompt, workflow, inputs, json, agent }: Add, book: &Book, places: Places) -> Result<(), Fault> {
    Times::parse(&when)?;
    let launcher = Launcher::new(places, agent)?;
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    if workflow.is_none() {
        // A template that cannot be filled in would fail at every run, with nobody there to see it.
        launcher.expand(prompt.clone().unwrap_or_default())?;
    }
    let redactor = launcher.redactor();
    let prompt = redactor.redact(&prompt.unwrap_or_default()).into_owned();
    let inputs = inputs.into_iter().map(|(name, value)| (name, redactor.redact(&value).into_owned())).collect();
    let task = book.add(Task { when, prompt, inputs, ..draft(&launcher, workflow)? })?;
    if json {
        return text::json(&task);
    }
    let (id, preset, log) = (&task.id, task.rights.preset, book.file(&task.id, "log"));
    text::result(format_args!(
        "Scheduled {id}, with the preset {preset}. Each run's output goes to {}.\nTo try it now: hwcode schedule run {id}",
        log.display()
    ))
}

fn list(book: &Book, json: bool) -> Result<(), Fault> {
    let tasks: Vec<_> = book.ids().iter().filter_map(|id| book.get(id).inspect_err(text::fault).ok()).collect();
    let last_run = |task: &Task| {
        let time = book.file(&task.id, "log").metadata().and_then(|status| status.modified()).ok()?;
        jiff::Timestamp::try_from(time).ok()
    };
    if json {
        let entry = |task: &Task| {
            let mut entry = json!(task);
            entry["last_run"] = json!(last_run(task));
            entry["last_result"] = json!(book.ending(&task.id));
            entry["log"] = json!(book.file(&task.id, "log"));
            entry
        };
        return text::json(&tasks.iter().map(entry).collect::<Vec<_>>());
    }
    let row = |task: &Task| {
        let last = last_run(task).map_or("never".to_owned(), hwcode_core::moment);
        let work = task.workflow.iter().map(|name| format!("{name}: ")).collect::<String>() + &task.prompt;
        let result = last_run(task).map(|_| result_in_words(book.ending(&task.id))).unwrap_or_default();
        [
            task.id.clone(),
            task.when.clone(),
            last,
            clipped(&result, 100),
            task.cwd.display().to_string(),
            clipped(&work, 60),
        ]
    };
    let when_empty = "There are no scheduled tasks. Add one with `hwcode schedule add`.";
    text::list(["ID", "WHEN", "LAST RUN", "RESULT", "FOLDER", "TASK"], tasks.iter().map(row), when_empty)
}

fn result_in_words(ending: Option<Ending>) -> String {
    match ending {
        None => "no end recorded".to_owned(),
        Some(Ending { error: Some(error), .. }) => format!("failed: {error}"),
        Some(Ending { exit_code, .. }) if exit_code == Status::Done as u8 => "done".to_owned(),
        Some(Ending { exit_code, .. }) if exit_code == Status::Waiting as u8 => "waits for you".to_owned(),
        Some(Ending { exit_code, .. }) if exit_code == Status::Interrupted as u8 => "interrupted".to_owned(),
        Some(_) => "failed: see its log".to_owned(),
    }
}

async fn perform(task: Task, book: &Book, places: &Places) -> Result<Status, Fault> {
    let _claim = book
        .claim(&task.id)?
        .ok_or_else(|| Fault::new("the task's last run still goes on, so this one is left out"))?;
    let id = task.id.clone();
    let status = work(task, places).await.unwrap_or_else(|fault| Status::after(&fault, None));
    let error = text::last_fault().filter(|_| matches!(status, Status::Failed | Status::Usage));
    book.record_ending(&id, &Ending { exit_code: status as u8, error }).map(|()| status)
}

async fn work(task: Task, places: &Places) -> Result<Status, Fault> {
    let launcher = launcher_for(&task, places)?;
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let Some(name) = &task.workflow else { return exec::unattended(launcher, task.prompt).await };
    let (workflow, task) =
        (launcher.workflow(name)?, run::Task { request: task.prompt, inputs: task.inputs, unattended: true });
    run::start(launcher, workflow, task, OutputOptions::default()).await
}
