//! `hwcode verify`: checks finished specs again, with no model and nothing from `~/.hwcode`.

use std::path::{Path, PathBuf};

use hwcode_core::{Fault, snapshot_store, some_of};
use hwcode_guard::Taint;
use hwcode_proof::{Secrets, Selection, Verified, Verifier};
use serde_json::json;

use super::Status;
use super::prove::TrialOptions;
use crate::console::text::{self, Tone, note};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode verify --base origin/main
  hwcode verify add-role-based-access-control

Install the project's dependencies first, and fetch the history. It exits 1 if an approved document or a frozen test \
has changed, the proof fails, or the change breaks another test.")]
pub struct Args {
    /// One spec in .hwcode/specs [default: those that changed against the base]
    slug: Option<String>,
    /// The branch or commit to compare with [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A secret file, such as .env, that the tests may read; may be repeated
    #[arg(long, value_name = "PATH")]
    secret_file: Vec<PathBuf>,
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
        let secrets = args.secret_file.iter().map(|path| in_project(&root, &places.cwd.join(path)));
        let secrets = Secrets::Only(secrets.collect::<Result<_, _>>()?);
        let store = snapshot_store(state.path(), &root);
        let mut bench = args.trial.bench(places, &root, store, state.path(), &Taint::default())?;
        bench.secrets = secrets;
        let mut verifier = Verifier { bench, selection, runs: args.trial.runs };
        for slug in &slugs {
            let verified = verifier.verify(slug).await?;
            if verifier.bench.terminal.cancel.is_cancelled() {
                return Ok(Status::Interrupted);
            }
            if !args.trial.json {
                if !verified.evidence.is_empty() {
                    note(Tone::Faint, format_args!("{}\n", verified.evidence));
                }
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

/// The path from the root. Its last name may be a link.
fn in_project(root: &Path, path: &Path) -> Result<PathBuf, Fault> {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let real = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)).filter(|real| real.exists());
    let inside = real.and_then(|real| Some(real.strip_prefix(root.canonicalize().ok()?).ok()?.to_owned()));
    inside.ok_or_else(|| {
        Fault::usage(format!("{} is not a file in this repository", path.display()))
            .hint("put the secret file where the tests expect it, and give that path")
    })
}

fn report(Verified { spec, holds, rerun, changed_later, notes, only_read, .. }: &Verified) -> String {
    let mut lines =
        vec![format!("{spec}: {}", if *holds { "verified" } else { "NOT verified" }), "  Ran again:".into()];
    for finding in rerun {
        let mark = if finding.holds { "pass" } else { "FAIL" };
        lines.push(format!("    {mark}  {}", finding.text.replace('\n', "\n          ")));
    }
    if !changed_later.is_empty() {
        lines.push(format!("  Changed after the receipt, so that no gate showed it: {}", some_of(changed_later)));
    }
    lines.extend(notes.iter().map(|note| format!("  {note}")));
    lines.extend((!only_read.is_empty()).then(|| "  Only read from the receipt:".into()));
    lines.extend(only_read.iter().map(|claim| format!("    - {claim}")));
    lines.join("\n") + "\n"
}
