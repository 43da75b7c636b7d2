//! `hwcode sessions`: look back at what was done.

mod export;
mod show;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Header, Log, Summary, snapshot_store};
use hwcode_engine::{Run, Status as RunStatus};
use hwcode_evals::sessions::Search;
use serde_json::json;
pub use show::phase_rows;

use super::options::Listing;
use crate::console::text::{self, Tone, clipped, note};
use crate::launch::catalog;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode sessions list --search discount
  hwcode sessions show latest --thinking
  hwcode sessions stats latest
  hwcode sessions export --all --only-passing -o training.jsonl")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List this project's sessions, newest first
    #[command(after_help = "Example:\n  hwcode sessions list --all --search \"rate limit\"")]
    List(ListArgs),
    /// Show a session's taints, its questions, and what was said and done
    #[command(after_help = "Example:\n  hwcode sessions show latest --thinking")]
    Show(show::ShowArgs),
    /// Count what a session did, and what it cost
    #[command(after_help = "Example:\n  hwcode sessions stats latest --json")]
    Stats(show::Which),
    /// Write sessions as training data, in OpenAI's chat format
    #[command(
        after_help = "Example:\n  hwcode sessions export --all --since 2026-09-01 --only-passing -o training.jsonl"
    )]
    Export(export::Args),
    /// Delete sessions' logs for good
    #[command(visible_alias = "remove", after_help = "Example:\n  hwcode sessions delete latest")]
    Delete {
        /// Their ids; `latest` is this project's newest
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Even a log that cannot be read, or that is the only record of cloud resources
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
struct ListArgs {
    /// Only those in which this text was said, run or printed
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    search: Option<String>,
    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, places: &Places) -> Result<(), Fault> {
    match args.command {
        Command::List(args) => list(&args, places),
        Command::Show(args) => show::show(&args, places),
        Command::Stats(which) => show::stats(&which, places),
        Command::Export(args) => export::run(args, places),
        Command::Delete { ids, force } => delete(&ids, force, places),
    }
}

pub fn find(places: &Places, id: &str) -> Result<PathBuf, Fault> {
    // The newest even if it cannot be read, so that an older one is never deleted in its place.
    let found =
        if id == "latest" { catalog(places).list().into_iter().next() } else { catalog(places).find(id, |_| true) };
    found.ok_or_else(|| {
        let what = if id == "latest" {
            "this project has no sessions yet".into()
        } else {
            format!("there is no session `{id}`")
        };
        Fault::usage(what).hint("`hwcode sessions list --all` shows those of every project")
    })
}

/// For a file that holds conversations. Until it is whole, an earlier one of that name stays.
pub fn write_private<T>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<io::Result<T>, Fault>,
) -> Result<T, Fault> {
    let unwritten = |error| Fault::io("write", path, &error);
    let write_to = |file: &std::fs::File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?.and_then(|made| out.flush().map(|()| made)).map_err(unwritten)
    };
    // A pipe or a device is written to, not replaced.
    if path.metadata().is_ok_and(|status| !status.is_file()) {
        return write_to(&std::fs::File::create(path).map_err(unwritten)?);
    }
    let real = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(unwritten)?;
    let draft = hwcode_disk::Draft::of(&real, 0o600).map_err(unwritten)?;
    let made = write_to(draft.file())?;
    draft.publish_durably().map(|()| made).map_err(unwritten)
}

fn list(ListArgs { search, listing }: &ListArgs, places: &Places) -> Result<(), Fault> {
    let search = search.as_deref().map(Search::new).transpose()?;
    let found = listing.logs(places).into_iter().filter_map(|log| {
        let hit = Header::read(&log).and_then(|_| search.as_ref().map(|search| search.first_in(&log)).transpose());
        let hit = hit.inspect_err(|fault| note(Tone::Notable, fault)).ok()?;
        if hit == Some(None) { None } else { Some((Summary::read(log, 1)?, hit.flatten())) }
    });
    let found = listing.first(found);
    if listing.json {
        let entry = |(Summary { log, header, last_used, prompts }, hit): &(Summary, Option<String>)| json!({ "id": header.id, "last_used": last_used, "root": header.root, "workflow": header.workflow, "prompt": prompts.first(), "match": hit, "log": log });
        return text::json(&found.iter().map(entry).collect::<Vec<_>>());
    }
    let row = |(Summary { header, last_used, prompts, .. }, hit): (Summary, Option<String>)| {
        let about = hit.as_ref().or(prompts.first()).map(|text| clipped(text, 80)).unwrap_or_default();
        let about = listing.placed(&header.root, about);
        [header.id, hwcode_core::moment(last_used), header.workflow.unwrap_or("chat".into()), about]
    };
    let (about, wanted) = if search.is_some() { ("FOUND", "sessions with that text") } else { ("PROMPT", "sessions") };
    text::list(["ID", "LAST USED", "KIND", about], found.into_iter().map(row), &listing.when_empty(wanted))
}

/// If one is refused, none is deleted.
fn delete(ids: &[String], force: bool, places: &Places) -> Result<(), Fault> {
    let mut logs = ids.iter().map(|id| find(places, id)).collect::<Result<Vec<_>, _>>()?;
    logs.sort();
    logs.dedup();
    let id_of = |log: &Path| log.file_stem().unwrap_or_default().display().to_string();
    for log in &logs {
        let refusal = Fault::new(format!("session {} was not deleted", id_of(log)));
        if Log::is_live(log) {
            return Err(refusal.cause("it is open in another hwcode process").hint("stop that one first"));
        }
        let view = Header::read(log)
            .and_then(|header| header.workflow.map(|_| Ok(Run::fold(&Log::read(log)?.1)?.view(false))).transpose());
        match view {
            Ok(Some(run)) if matches!(run.status, RunStatus::Waiting | RunStatus::Interrupted) => {
                return Err(refusal
                    .cause("its run is unfinished")
                    .hint(format!("end it with `hwcode runs cancel {}`", run.id)));
            }
            _ if force => {}
            Ok(Some(run)) if !run.warnings.is_empty() => {
                return Err(refusal
                    .cause(run.warnings.join("; "))
                    .hint("this log is hwcode's only record of that; --force deletes it all the same"));
            }
            Ok(Some(_)) if let Some(other) = crate::cloud::depends_on(log, &logs) => {
                return Err(refusal
                    .cause(format!("it is the only record that cloud resources of run {other} are gone"))
                    .hint("delete that run's log with it; --force deletes it all the same"));
            }
            Err(fault) => return Err(refusal.cause(fault).hint("--force deletes it all the same")),
            Ok(_) => {}
        }
    }
    for log in &logs {
        // Pins that stay behind cost only disk space.
        let _ = Header::read(log)
            .map(|header| header.workflow.map(|_| snapshot_store(&places.state, &header.root).release(&header.id)));
        catalog(places)
            .journals_of(&id_of(log))
            .delete()
            .map_err(|error| Fault::io("delete the journals of", log, &error))?;
        std::fs::remove_file(log).map_err(|error| Fault::io("delete", log, &error))?;
        text::result(format_args!("Deleted session {}.", id_of(log)))?;
    }
    Ok(())
}
