//! `hwcode eval --from-session`

use std::path::PathBuf;

use hwcode_core::{Fault, Header};
use hwcode_evals::task::{Captured, Wishes, capture};
use hwcode_model::Model;

use super::describe;
use crate::cli::sessions::find;
use crate::console::text::{self, table};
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

pub fn run(args: Args, folder: Option<PathBuf>, json: bool, places: &Places) -> Result<(), Fault> {
    let log = find(places, &args.from_session.unwrap_or_default())?;
    let launcher = Launcher::resuming(places, &Header::read(&log)?, AgentOptions::default())?;
    let setup = args.setup.map(|commands| commands.into_iter().filter(|command| !command.trim().is_empty()).collect());
    let dir =
        folder.as_ref().map(|folder| format!(" --dir {}", quoted(&folder.display().to_string()))).unwrap_or_default();
    let prices = launcher.model.as_ref().map(Model::known).unwrap_or_default();
    let made = capture(
        &log,
        &places.state,
        Wishes { name: args.name, check: args.check, setup, folder },
        &prices,
        &launcher.redactor(),
    )?;
    if json {
        return text::json(&made);
    }
    let Captured { name, file, repository, commit, setup, check, baseline, notes } = made;
    let rows = [
        ["  starts at".into(), format!("{commit:.12} ({})", repository.display())],
        ["  setup".into(), if setup.is_empty() { "none".into() } else { setup.join("; ") }],
        ["  check".into(), check],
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
