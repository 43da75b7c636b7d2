//! `hwcode cloud terraform`: the policy alone, and destroying what a run applied.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use hwcode_core::{Answer, Command as Ask, Fault, Question, Session, Stop};
use hwcode_guard::Redactor;
use hwcode_terraform::{Destroy, Fetched, Finding, Layout, Policy, Rule};

use super::ledger;
use crate::cli::Status;
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal, show_question};
use crate::settings::{self, Overrides, Places};

/// Of a digest, as a person types it.
const SHORTEST: usize = 12;

#[derive(Subcommand)]
pub enum Command {
    /// Judge a configuration by the policy; runs nothing, and exits with 1 on a refusal
    #[command(after_help = "Example:\n  hwcode cloud terraform check infra/app")]
    Check {
        /// The root module's folder
        #[arg(default_value = ".", value_name = "FOLDER")]
        dir: PathBuf,
        /// A folder above it, if it reads files there that are not modules
        #[arg(long, value_name = "FOLDER")]
        root: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Plan the destruction of what a run made, ask, and apply that plan
    #[command(after_help = "Example:\n  hwcode cloud terraform destroy latest")]
    Destroy {
        /// A run's id, or `latest`
        run: String,
        /// Without a terminal: a yes for the plan with this digest
        #[arg(long)]
        digest: Option<String>,
    },
}

pub async fn run(command: Command, places: &Places) -> Result<Status, Fault> {
    match command {
        Command::Check { dir, root, json } => check(places, &dir, root.as_deref(), json),
        Command::Destroy { run, digest } => match destroy(places, &run, digest).await? {
            Status::Done => ledger::report(places, &run, hwcode_cloud::Resource::is_in_a_state),
            status => Ok(status),
        },
    }
}

fn check(places: &Places, dir: &Path, root: Option<&Path>, json: bool) -> Result<Status, Fault> {
    let loaded = settings::load(places, &Overrides::default())?;
    loaded.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let real = |path: &Path| {
        let folder = path.canonicalize().ok().filter(|path| path.is_dir());
        folder.ok_or_else(|| {
            Fault::usage(format!("{} is not a folder", path.display())).hint("name the root module's folder")
        })
    };
    let (module, settings) = (real(dir)?, &loaded.settings.terraform);
    let project = places.project.canonicalize().ok().filter(|project| module.starts_with(project));
    let top = root.map(real).transpose()?.or(project).unwrap_or(module.clone());
    let module = module.strip_prefix(&top).map(Path::to_string_lossy).map_err(|_| {
        Fault::usage(format!("{} is not inside {}", dir.display(), top.display())).hint("give a --root above it")
    })?;
    let layout = if root.is_some() { Layout::whole(String::new()) } else { Layout::of(&top, &module, &[]) };
    let entry = layout.inside(&module).unwrap_or_default();
    let manifest = layout.read(&top, settings.relaxes(Rule::Symlinks))?;
    let top = top.join(&layout.root);
    let root = places.cwd.canonicalize().ok().and_then(|cwd| top.strip_prefix(cwd).ok()).unwrap_or(&top);
    let policy = Policy { settings, redactor: &Redactor::default() };
    let mut report = policy.check(&manifest, &entry, &Fetched::on_disk(&top, &entry));
    for findings in [&mut report.refusals, &mut report.cautions] {
        let from_here = |file: &str| root.join(file).to_string_lossy().into_owned();
        *findings = findings.iter().map(|it| Finding { file: from_here(&it.file), ..it.clone() }).collect();
    }
    let status = if report.refusals.is_empty() { Status::Done } else { Status::Failed };
    if json {
        return text::json(&report).map(|()| status);
    }
    report.refusals.iter().try_for_each(text::result)?;
    report.cautions.iter().for_each(|it| note(Tone::Notable, format_args!("a plan will ask first: {it}")));
    report
        .unfetched
        .iter()
        .for_each(|it| note(Tone::Notable, format_args!("not read, as it is not fetched yet: {it}")));
    manifest.left_out.iter().for_each(|it| note(Tone::Faint, format_args!("left out: {} ({})", it.path, it.reason)));
    if report.backend.is_none() && report.files > 0 && report.refusals.iter().all(|it| it.rule != Some(Rule::Backend)) {
        note(
            Tone::Notable,
            "It names no backend that is remote, so it can be planned on this machine, and not on a Runner.",
        );
    }
    let read = format!("files read: {}, modules: {}", report.files, report.modules);
    match report.refusals.len() {
        0 => text::result(format!("The policy refuses nothing ({read}).")),
        count => text::result(format!(
            "Refusals: {count} ({read}). Only `terraform.relax` in your own settings lifts a rule."
        )),
    }
    .map(|()| status)
}

pub async fn destroy(places: &Places, run: &str, mut approved: Option<String>) -> Result<Status, Fault> {
    let (launcher, agent, _) = ledger::open(places, run)?;
    let id = agent.header().id.clone();
    let mut session =
        Session::start(agent, Destroy::new(crate::cloud::terraform(&launcher.places, &launcher.settings)));
    let (mut console, mut command) = (Console::new(OutputOptions::default())?, Ask::Continue);
    let status = loop {
        let question = match console.follow(&mut session, command, |_| Ok(())).await? {
            Stop::Waiting(question) => question,
            Stop::Failed(fault) => break Err(fault),
            Stop::Interrupted => break Ok(Status::Interrupted),
            _ => break Ok(Status::Done),
        };
        show_question(&question);
        let digest = if let Question::Gate { digest, .. } = &question { digest.as_str() } else { "" };
        let choice = match approved.take() {
            Some(given) if given.len() >= SHORTEST && digest.starts_with(&given) => Some('y'),
            None if has_terminal() => console.choose(&["yes", "no"]).await,
            given => {
                given.inspect(|given| {
                    note(Tone::Bad, format_args!("`{given}` is not this digest, so nothing is approved."))
                });
                let next = format!("To go on: hwcode cloud terraform destroy {id} --digest {digest:.SHORTEST$}");
                break text::result(next).map(|()| Status::Waiting);
            }
        };
        command = Ask::Answer(if choice == Some('y') { Answer::yes() } else { Answer::Nobody });
    };
    session.close().await;
    status
}
