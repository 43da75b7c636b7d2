//! `hwcode doctor`: what the sandbox really enforces on this machine.

use hwcode_core::Fault;
use hwcode_sandbox::{Mode, Network};
use serde_json::json;

use super::Status;
use super::options::SettingsOptions;
use crate::console::text;
use crate::doctor::{Examination, Tried, examine};
use crate::settings::{self, Places, Settings};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode doctor
  hwcode doctor --set sandbox.mode=landlock")]
pub struct Args {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(Args { settings, json }: Args, places: &Places) -> Result<Status, Fault> {
    let loaded = settings::load(places, &settings.into())?;
    let Examination { backend, findings, notes } = examine(loaded.settings.sandbox.mode).await?;
    let notes =
        [notes, loosened(&loaded.settings), loaded.notices, crate::trust::shadow_notices(places).collect()].concat();
    let is_sound = !findings.iter().any(|finding| finding.is_promise && finding.result == Tried::No);
    if json {
        text::json(&json!({ "backend": backend, "sound": is_sound, "findings": findings, "notes": notes }))?;
    } else {
        let rows = findings.iter().map(|finding| {
            let word = match finding.result {
                Tried::Yes => "yes",
                Tried::No if finding.is_promise => "NO",
                Tried::No => "no",
                Tried::Untried => "untried",
            };
            format!("  {word:<8}{}", finding.claim)
        });
        let lines: Vec<_> = [format!("Sandbox: {backend}")].into_iter().chain(rows).chain(notes).collect();
        text::result(lines.join("\n"))?;
    }
    Ok(if is_sound { Status::Done } else { Status::Failed })
}

/// The trials use the default settings, so these are exceptions to what they found.
fn loosened(Settings { sandbox, guard, .. }: &Settings) -> Vec<String> {
    let exceptions = [
        (sandbox.mode == Mode::Off, "`sandbox.mode` is off. To confine commands: hwcode config set sandbox.mode auto"),
        (sandbox.network == Network::Any, "`sandbox.network` opens every host until a session is tainted."),
        (!sandbox.read.is_empty(), "`sandbox.read` keeps some hidden paths in sight."),
        (!sandbox.env.is_empty(), "`sandbox.env` passes some variables that look secret."),
        (!sandbox.sockets.is_empty(), "`sandbox.sockets` opens some of this machine's services."),
        (!guard.taint, "`guard.taint` is off, so untrusted content tightens nothing."),
    ];
    exceptions.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
}
