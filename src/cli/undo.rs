//! `hwcode undo`: takes back the file changes of a session's last turn.

use hwcode_core::{Fault, Undone, undo_last_turn};
use serde_json::json;

use super::sessions::find;
use crate::console::text;
use crate::settings::Places;

/// More are only counted.
const MOST_LISTED: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode undo
  hwcode undo && hwcode undo    # the second takes back the first

It takes back the last turn that changed a file, and leaves alone whatever has been changed since.")]
pub struct Args {
    /// A session's id; `latest` is this project's newest
    #[arg(default_value = "latest")]
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, places: &Places) -> Result<(), Fault> {
    let log = find(places, &args.id)?;
    let session = log.file_stem().unwrap_or_default().display().to_string();
    match undo_last_turn(&places.state, log)? {
        undone if args.json => {
            let Undone { restored, kept, is_partial } = undone.unwrap_or_default();
            text::json(&json!({ "session": session, "restored": restored, "kept": kept, "is_partial": is_partial }))
        }
        Some(undone) => text::result(report(&undone, &session)),
        None => text::result(format_args!("Nothing to undo: session {session} has no change to a file on record.")),
    }
}

fn report(Undone { restored, kept, is_partial }: &Undone, session: &str) -> String {
    let mut lines: Vec<_> =
        restored.iter().take(MOST_LISTED).map(|path| format!("Restored {}", path.display())).collect();
    lines.extend((restored.len() > MOST_LISTED).then(|| format!("Restored {} more", restored.len() - MOST_LISTED)));
    lines.extend(kept.iter().map(|left| format!("Left {} alone, as {}", left.path.display(), left.reason)));
    lines.extend(is_partial.then(|| "Some of the work is not on record, so its changes are still there.".into()));
    lines.push(match restored.is_empty() {
        true => "No file was changed.".into(),
        false => format!("To take this back in turn, run `hwcode undo {session}`."),
    });
    lines.join("\n")
}
