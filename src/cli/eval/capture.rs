//! `hwcode eval --from-session`

use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Header, some_of};
use hwcode_evals::attempt::{Worker, attempt};
use hwcode_evals::task::{Captured, Task, Wishes, capture};
use hwcode_model::Model;

use super::crew::{Entrant, Side};
use super::{cancel_on_signal, describe};
use crate::cli::Status;
use crate::cli::sessions::find;
use crate::console::text::{self, Tone, note, table};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

#[derive(clap::Args)]
#[group(id = "capture")]
#[command(next_help_heading = "Making a task")]
pub struct Args {
    /// Run nothing, and make a task of this session; `latest` is this project's newest
    #[arg(long, value_name = "ID", conflicts_with_all = ["task", "runs", "compare", "shard", "validate", "junit"])]
    pub from_session: Option<String>,
    /// The task's name [default: the prompt's first words]
    #[arg(long, requires = "from_session")]
    name: Option<String>,
    /// The command that must pass [default: the session's last test or check that passed]
    #[arg(long, value_name = "COMMAND", requires = "from_session")]
    check: Option<String>,
    /// A command to run first, or "" for none; can be repeated [default: from the lock file]
    #[arg(long, value_name = "COMMAND", requires = "from_session")]
    setup: Option<Vec<String>>,
}

pub async fn run(args: Args, folder: Option<PathBuf>, json: bool, places: &Places) -> Result<Status, Fault> {
    let log = find(places, &args.from_session.unwrap_or_default())?;
    let launcher = Launcher::resuming(places, &Header::read(&log)?, AgentOptions::default())?;
    let setup = args.setup.map(|commands| commands.into_iter().filter(|command| !command.trim().is_empty()).collect());
    let dir =
        folder.as_ref().map(|folder| format!(" --dir {}", quoted(&folder.display().to_string()))).unwrap_or_default();
    let prices = launcher.model.as_ref().map(Model::known).unwrap_or_default();
    let mut made = capture(
        &log,
        &places.state,
        Wishes { name: args.name, check: args.check, setup, folder },
        &prices,
        &launcher.redactor(),
    )?;
    note(Tone::Faint, "Trying the task with no agent…");
    match can_fail(&made.file, &launcher).await {
        Ok(can_fail) => made.can_fail = Some(can_fail),
        Err(fault) => made.notes.push(format!("Whether the task can fail is not known: {fault}")),
    }
    if made.can_fail == Some(false) {
        let fault = Fault::new(format!("an agent that does nothing passes {}", made.file.display()))
            .cause(format!("`{}` succeeds before any work is done", made.check))
            .hint(
                "add an [[expect]] or a file under [tests] that fails at the start, then try `hwcode eval --validate`",
            );
        return Ok(Status::after(&fault, json.then(|| serde_json::json!(made))));
    }
    if json { text::json(&made) } else { show(made, &dir) }.map(|()| Status::Done)
}

async fn can_fail(file: &Path, launcher: &Launcher) -> Result<bool, Fault> {
    let task = Task::read(file)?;
    let side = Side { name: String::new(), worker: Worker::Nobody, launcher: launcher.clone() };
    let entrant = Entrant::new(&task, &side, task.folder.parent().unwrap_or(&task.folder))?;
    let (tried, removal) = attempt(&task, side.worker, &entrant, false, &cancel_on_signal()?).await;
    futures_util::future::join_all(removal).await;
    match tried.error {
        Some(error) if !tried.needs_no_work => Err(Fault::new(error)),
        _ => Ok(!tried.needs_no_work),
    }
}

fn show(made: Captured, dir: &str) -> Result<(), Fault> {
    let Captured { name, file, repository, commit, setup, check, tests, can_fail, baseline, notes } = made;
    let check = if can_fail == Some(true) { format!("{check} (fails before the work)") } else { check };
    let rows = [
        ["  starts at".into(), format!("{commit:.12} ({})", repository.display())],
        ["  setup".into(), if setup.is_empty() { "none".into() } else { setup.join("; ") }],
        ["  check".into(), check],
        ["  tests".into(), if tests.is_empty() { "none from the session".into() } else { some_of(&tests) }],
        ["  recorded".into(), describe::recorded(&baseline)],
    ];
    let notes: String = notes.iter().map(|note| format!("  note: {note}\n")).collect();
    text::result(format_args!(
        "Wrote {} and baseline.json\n\n{}\n{notes}\nTo run it with today's model and settings: hwcode eval --task {}{dir}",
        file.display(),
        table(&rows),
        quoted(&name)
    ))
}

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
