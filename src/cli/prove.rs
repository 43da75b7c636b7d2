//! `hwcode prove`: was it this change that made the check pass?

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hwcode_core::{Entry, Fault, Journals, Log, Record, counted, snapshot_fault, snapshot_store, some_of};
use hwcode_engine::Run;
use hwcode_engine::definition::Test;
use hwcode_evals::sessions::{CheckRun, Stats};
use hwcode_guard::{Door, Grant, Rights, Taint};
use hwcode_proof::{
    Bench, Claim, Proof, RunsClaim, Secrets, Start, State, TestFiles, claim_of_run, markdown_cell, prove,
};
use hwcode_sandbox::Globs;
use hwcode_snapshot::{Store, TreeId};
use serde_json::json;

use super::Status;
use super::options::SettingsOptions;
use crate::console::Signals;
use crate::console::text::{self, Tone, note, table};
use crate::launch::Launcher;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode prove
  hwcode prove --check \"pytest tests/test_cart.py\" --runs 3 --markdown

The verdict is proven, passes either way, still fails or inconclusive. Only the first exits 0.")]
pub struct Args {
    /// The session or run whose change is to be proved
    #[arg(default_value = "latest")]
    id: String,
    /// The command that must fail before and pass after [default: the session's own, or the project's test command]
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Where tests are, if not in the usual places; may be repeated
    #[arg(long, value_name = "GLOB")]
    tests: Vec<String>,
    /// Leave the two throwaway trees on disk
    #[arg(long)]
    keep: bool,
    /// Print a block for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    trial: TrialOptions,
}

/// What `prove` and `verify` share.
#[derive(clap::Args)]
pub struct TrialOptions {
    /// A command to run first in each throwaway tree, such as a build
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// How often to run each side, to find a flaky check; a flip is always run twice
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub runs: u32,
    /// The time limit of each run
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = clap::value_parser!(u64).range(1..=604_800))]
    timeout: u64,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

impl TrialOptions {
    /// A bench for the project in `root` as it is now, which Ctrl+C stops. `state` is where the sandbox may keep files.
    /// The user's rules hold in it, as they do for a session with this `taint`.
    pub fn bench(
        &self,
        places: Places,
        root: &Path,
        store: Store,
        state: &Path,
        taint: &Taint,
    ) -> Result<Bench, Fault> {
        let launcher = Launcher::new(places, self.settings.clone().into())?;
        let terminal = launcher.terminal(state)?;
        let (mut signals, cancel) = (Signals::listen()?, terminal.cancel.clone());
        tokio::spawn(async move {
            signals.next().await;
            cancel.cancel();
        });
        let door = Door {
            preset: launcher.settings.preset,
            rights: &Rights::unscoped(root),
            standing: &[],
            sandbox: terminal.sandbox(),
            safeguards: &launcher.safeguards(),
            taint,
        };
        let hidden = door.policy(&Grant::default()).restraints.hidden;
        let now = store.capture().map_err(snapshot_fault)?;
        let mut bench = Bench::new(terminal, Arc::new(store), root.to_owned(), now)?;
        bench.network = launcher.settings.sandbox.network;
        bench.restraints.hidden = hidden;
        bench.timeout = Duration::from_secs(self.timeout);
        bench.setup = self.setup.clone().unwrap_or_default();
        Ok(bench)
    }
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let log = super::sessions::find(places, &args.id)?;
    let (header, entries) = Log::read(&log)?;
    let run = header.workflow.as_ref().map(|_| Run::fold(&entries)).transpose()?;
    let start = run.as_ref().and_then(Run::start_tree).cloned().or_else(|| entries.iter().find_map(saved_tree));
    let start = start.ok_or_else(|| {
        Fault::new(format!("session {} changed nothing, so there is nothing to prove", header.id))
            .hint("give the id of the session that made the change")
    })?;
    let store = snapshot_store(&places.state, &header.root);
    let taint = hwcode_core::State::fold(&entries)?.taint;
    let mut bench = args.trial.bench(places.at(&header.cwd), &header.root, store, &places.state, &taint)?;
    bench.keeps_trees = args.keep;
    bench.secrets = Secrets::All;
    bench.agent_times = match &run {
        Some(run) => run.working_times().to_vec(),
        None => {
            let first_change = entries.iter().find(|entry| saved_tree(entry).is_some());
            Vec::from_iter(first_change.zip(entries.last()).map(|(first, last)| first.time..last.time))
        }
    };
    bench.journals = Some(Journals::of(&places.state, &header.id));
    bench.env = run.as_ref().map(|run| run.state().shown_values().environment()).unwrap_or_default();
    let stats = Stats::read(&log, &Default::default())?;
    let RunsClaim { claim, files, setup, start: known } =
        claim_and_tests(&args, run.as_ref(), stats.best_check(), &start, &bench)?;
    bench.setup = args.trial.setup.clone().unwrap_or(setup);
    if !args.trial.json {
        note(Tone::Faint, format_args!("Running `{}` without the change, and with it", claim.command));
    }
    let before = State::of(&start).at(header.commit.clone());
    bench.start_from(&before)?;
    let before = before.carrying(&bench.store, &bench.now, &files)?;
    let proof = prove(&bench, &before, &claim, known, args.trial.runs).await?;
    if bench.terminal.cancel.is_cancelled() {
        return Ok(Status::Interrupted);
    }

    let changed = bench.store.changes(&start, &bench.now).map_err(snapshot_fault)?.len();
    let carried: Vec<String> = files.all().cloned().collect();
    if args.trial.json {
        text::json(
            &json!({ "session": header.id, "check": claim.command, "carried": carried, "changed": changed, "proof": proof, "verdict": proof.verdict }),
        )?;
    } else {
        if !proof.holds() {
            note(
                Tone::Faint,
                format_args!("{}\n", [vec![proof.evidence.clone()], bench.left_out()].concat().join("\n")),
            );
        }
        text::result(report(&proof, &claim, &carried, changed, args.markdown))?;
    }
    Ok(if proof.holds() { Status::Done } else { Status::Failed })
}

fn saved_tree(entry: &Entry) -> Option<TreeId> {
    match entry.decode().ok()?? {
        Record::Tree { tree, .. } => Some(tree),
        _ => None,
    }
}

/// `ran` is the best of the checks that the session ran itself.
fn claim_and_tests(
    args: &Args,
    run: Option<&Run>,
    ran: Option<&CheckRun>,
    start: &TreeId,
    bench: &Bench,
) -> Result<RunsClaim, Fault> {
    let own = run.and_then(claim_of_run);
    let files = match &own {
        Some(own) if args.tests.is_empty() => own.files.clone(),
        _ => {
            let tests = TestFiles::places(&bench.runners, &args.tests);
            let tests = tests.map_err(|error| Fault::usage(error.to_string()).maybe_hint(error.hint()))?;
            TestFiles::between(&bench.store, [start, &bench.now], &tests, &Globs::default())?
        }
    };
    if let (None, Some(own)) = (&args.check, own) {
        return Ok(RunsClaim { files, ..own });
    }
    let command = args.check.clone().or_else(|| check_of(run?)).or_else(|| session_or_project(ran, bench));
    let unknown = Fault::usage("there is no test command to prove the change by").hint("give one with `--check`");
    let claim = Claim::of(command.filter(|command| !command.trim().is_empty()).ok_or(unknown)?);
    Ok(RunsClaim { claim, files, setup: String::new(), start: Start::default() })
}

/// A linter mostly passes either way, so the project's tests come before it.
fn session_or_project(ran: Option<&CheckRun>, bench: &Bench) -> Option<String> {
    let own = || ran?.for_root(&bench.project);
    let projects = || bench.runners.test_command(&bench.project);
    if ran.is_some_and(CheckRun::is_lint) { projects().or_else(own) } else { own().or_else(projects) }
}

/// The last command that the workflow always holds to passing.
fn check_of(run: &Run) -> Option<String> {
    let checks = run.state().workflow.phases.values().flat_map(|phase| &phase.checks);
    checks.filter(|check| check.condition.is_none() && check.cwd.is_none()).rev().find_map(|check| match &check.test {
        Test::MustPass(command) => Some(command.clone()),
        _ => None,
    })
}

fn report(proof: &Proof, claim: &Claim, carried: &[String], changed: usize, as_markdown: bool) -> String {
    let runs = if proof.runs > 1 { format!(" ({} runs)", proof.runs) } else { String::new() };
    let kept = [&proof.before.tree, &proof.after.tree].into_iter().flatten().map(|tree| tree.display().to_string());
    let rows = [
        ("check", claim.command.clone()),
        ("before", format!("{}{runs}, as the session found the project", proof.before.summary)),
        (
            "after",
            format!("{}{runs}, as the project is now: {} changed", proof.after.summary, counted(changed, "file")),
        ),
        ("carried over", some_of(carried)),
        ("red to green", some_of(&proof.flipped)),
        ("kept", kept.collect::<Vec<_>>().join(" and ")),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    if as_markdown {
        let rows: String = rows.map(|(name, value)| format!("\n| {name} | {} |", markdown_cell(&value))).collect();
        return format!("**{}**\n\n| `hwcode prove` | |\n|---|---|{rows}", markdown_cell(&proof.headline()));
    }
    format!(
        "{}\n\n{}",
        proof.headline(),
        table(&rows.map(|(name, value)| [format!("  {name}"), value]).collect::<Vec<_>>())
    )
}
