//! `hwcode runs export`, `import` and `report`: a run in the hands of another machine or another person.

use std::io::Write;
use std::path::{Path, PathBuf};

use hwcode_authoring::carry::Bundle;
use hwcode_authoring::report::Report;
use hwcode_core::{Fault, Header};

use crate::console::run_text;
use crate::console::text::{self, Tone, note};
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hwcode runs export latest --output ../run.json")]
pub struct ExportArgs {
    /// A run's id, or `latest`
    #[arg(default_value = "latest")]
    pub id: String,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON, as it does anyway
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hwcode runs import ../run.json")]
pub struct ImportArgs {
    /// What `hwcode runs export` wrote
    file: PathBuf,
    /// The file's SHA-256, as the export printed it; needed once a gate has been approved
    #[arg(long)]
    digest: Option<String>,
    /// The workflow's file, if the run was started by path
    #[arg(long, value_name = "PATH")]
    workflow: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hwcode runs report latest --output report.html")]
pub struct ReportArgs {
    /// A run's id, or `latest`
    #[arg(default_value = "latest")]
    pub id: String,
    /// Write one self-contained page, not Markdown
    #[arg(long, conflicts_with = "json")]
    html: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write to this file, not to stdout; a name that ends in .html implies --html
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn export(args: &ExportArgs, log: &Path, places: &Places) -> Result<(), Fault> {
    let bundle = Bundle::export(log, &places.state)?;
    let json = serde_json::json!(bundle).to_string();
    // A terminal could take these for commands, and JSON has them only inside strings.
    let escape = |c: char| format!("\\u{:04x}", u32::from(c));
    let json =
        ('\u{7f}'..='\u{9f}').fold(json, |json, c| if json.contains(c) { json.replace(c, &escape(c)) } else { json });
    match &args.output {
        Some(path) => save(path, &json)?,
        None => {
            writeln!(std::io::stdout(), "{json}").map_err(|error| Fault::io("write to", Path::new("stdout"), &error))?
        }
    }
    let digest = hwcode_snapshot::digest((json + "\n").as_bytes());
    note(Tone::Faint, format_args!("To take it up: hwcode runs import FILE --digest {digest}"));
    Ok(())
}

pub fn import(args: &ImportArgs, places: &Places) -> Result<(), Fault> {
    let bundle = Bundle::read(&args.file)?;
    bundle.check_vouched(args.digest.as_deref())?;
    let launcher = Launcher::new(places.clone(), AgentOptions::default())?;
    let workflow = launcher.workflow(&args.workflow.clone().map_or_else(|| bundle.workflow(), Ok)?)?;
    let (view, files) = bundle.import(&workflow, &places.cwd, &catalog(places), &places.state)?;
    note(Tone::Plain, format_args!("Imported run {} of {}. Files brought along: {files}.", view.id, view.workflow));
    if args.file.canonicalize().is_ok_and(|file| file.starts_with(&view.root)) {
        note(
            Tone::Notable,
            format_args!("Move {} out of the project, or a gate may count it as a change.", args.file.display()),
        );
    }
    if args.json { text::json(&view) } else { text::result(run_text::outcome(&view)) }
}

pub fn report(args: &ReportArgs, log: &Path, places: &Places) -> Result<(), Fault> {
    let launcher = Launcher::resuming(places, &Header::read(log)?, AgentOptions::default())?;
    let prices = launcher.model.as_ref().map(hwcode_model::Model::known).unwrap_or_default();
    let report = Report::read(log, &places.state, &prices, &launcher.redactor())?;
    let is_page = args.html || args.output.as_ref().is_some_and(|path| path.extension().is_some_and(|it| it == "html"));
    let page = || if is_page { report.html() } else { report.markdown() };
    match (&args.output, args.json) {
        (Some(path), true) => save(path, &serde_json::json!(report).to_string()),
        (Some(path), false) => save(path, &page()),
        (None, true) => text::json(&report),
        (None, false) => text::result(page()),
    }
}

/// Both hold the project's code and the conversation, so they start out private.
fn save(path: &Path, content: &str) -> Result<(), Fault> {
    super::sessions::write_private(path, |out| Ok(writeln!(out, "{content}")))
}
