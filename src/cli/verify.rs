//! `hwcode verify`: checks finished specs again, with no model and nothing from `~/.hwcode`.

use hwcode_core::{Fault, snapshot_store};
use hwcode_proof::{Selection, Verified, Verifier};
use serde_json::json;

use super::Status;
use super::prove::{TrialOptions, show_evidence};
use crate::console::text;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode verify --base origin/main
  hwcode verify add-role-based-access-control

Install the project's dependencies first, and fetch the history. It exits 1 if an approved document or a frozen test \
has changed, or the proof fails.")]
pub struct Args {
    /// One spec in .hwcode/specs [default: those that changed against the base]
    slug: Option<String>,
    /// The branch or commit to compare with [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    #[command(flatten)]
    trial: TrialOptions,
}

pub async fn run(args: Args, places: Places) -> Result<Status, Fault> {
    let outside =
        Fault::usage(format!("{} is not in a Git repository", places.cwd.display())).hint("run it in a clone");
    let root = hwcode_snapshot::git_root(&places.cwd).ok_or(outside)?;
    let selection = Selection::choose(&root, args.slug.as_deref(), args.base.as_deref())?;
    let (slugs, reason, mut specs) = (selection.slugs.clone(), selection.reason.clone(), Vec::new());
    if !slugs.is_empty() {
        let state = hwcode_disk::Scratch::for_work("verify");
        let state = state.map_err(|error| Fault::io("create a folder in", &std::env::temp_dir(), &error))?;
        let bench = args.trial.bench(places, &root, snapshot_store(state.path(), &root), state.path())?;
        let mut verifier = Verifier { bench, selection, runs: args.trial.runs };
        for slug in &slugs {
            let verified = verifier.verify(slug).await?;
            if verifier.bench.terminal.cancel.is_cancelled() {
                return Ok(Status::Interrupted);
            }
            if !args.trial.json {
                verified.proof.iter().for_each(show_evidence);
                text::result(report(&verified))?;
            }
            specs.push(verified);
        }
    }
    let holding = specs.iter().filter(|spec| spec.holds).count();
    match specs.len() {
        all if args.trial.json => text::json(&json!({ "holds": holding == all, "chosen": reason, "specs": specs }))?,
        0 => text::result(format_args!("Nothing to verify. Looked for {reason}."))?,
        all => text::result(format_args!("{holding} of {all} verified: {reason}."))?,
    }
    Ok(if holding == specs.len() { Status::Done } else { Status::Failed })
}

fn report(Verified { spec, holds, rerun, only_read, .. }: &Verified) -> String {
    let mut lines =
        vec![format!("{spec}: {}", if *holds { "verified" } else { "NOT verified" }), "  Ran again:".into()];
    for finding in rerun {
        let mark = if finding.holds { "pass" } else { "FAIL" };
        lines.push(format!("    {mark}  {}", finding.text.replace('\n', "\n          ")));
    }
    lines.extend((!only_read.is_empty()).then(|| "  Only read from the receipt:".into()));
    lines.extend(only_read.iter().map(|claim| format!("    - {claim}")));
    lines.join("\n") + "\n"
}
