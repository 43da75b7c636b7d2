//! `hwcode workflow list`, `graph` and `explain`.

use hwcode_authoring::explain::Explanation;
use hwcode_authoring::{graph, repository};
use hwcode_core::Fault;
use hwcode_engine::definition::{Origin, Source};
use hwcode_engine::{Library, Workflow};
use serde_json::json;

use super::{library, read};
use crate::console::text::{self, Tone, clipped, note};
use crate::launch::registry;
use crate::settings::{Places, policy};

#[derive(clap::Args)]
pub struct GraphArgs {
    /// A name or a path
    workflow: String,
    /// How to draw it
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Drawing,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Default)]
enum Drawing {
    #[default]
    Text,
    Mermaid,
    Dot,
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// A name or a path
    workflow: String,
    /// Also show what is allowed now and was not at this branch, tag or commit
    #[arg(long, value_name = "REF")]
    against: Option<String>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(places: &Places, json: bool) -> Result<(), Fault> {
    let (library, registry) = (library(places), registry());
    let (mut rows, mut values) = (Vec::new(), Vec::new());
    let all = library.list();
    for listed in &all {
        let description = library.load(&listed.name, &places.cwd, &registry).ok().map(|workflow| workflow.description);
        let path = listed.path.as_ref().map(|path| path.strip_prefix(&places.cwd).unwrap_or(path).display());
        let from = match (listed.origin, path) {
            (Origin::Project, Some(path)) => format!("project, {path}"),
            (_, Some(path)) => format!("user, {path}"),
            (_, None) => "built-in".into(),
        };
        let invalid = || format!("(invalid: see `hwcode workflow check {}`)", listed.name);
        rows.push([listed.name.clone(), from, description.as_ref().map_or_else(invalid, |text| clipped(text, 100))]);
        let is_valid = description.is_some();
        values.push(json!({ "name": listed.name, "origin": listed.origin, "path": listed.path, "description": description, "valid": is_valid }));
    }
    if json {
        return text::json(&values);
    }
    text::list(["NAME", "FROM", "DESCRIPTION"], rows, "There are no workflows.")?;
    crate::trust::shadow_notices(places).for_each(|notice| note(Tone::Notable, notice));
    let examples: Vec<&str> = hwcode_workflows::EXAMPLES.iter().map(|(name, _)| *name).collect();
    note(Tone::Faint, format_args!("\nExamples to copy with `hwcode workflow eject NAME`: {}", examples.join(", ")));
    Ok(())
}

pub fn graph(args: &GraphArgs, places: &Places) -> Result<(), Fault> {
    let workflow = read(places, library(places).find(&args.workflow, &places.cwd)?)?;
    match args.format {
        _ if args.json => text::json(&graph::json(&workflow)),
        Drawing::Text => text::result(graph::terminal(&workflow)),
        Drawing::Mermaid => text::result(graph::mermaid(&workflow)),
        Drawing::Dot => text::result(graph::dot(&workflow)),
    }
}

pub fn explain(args: &ExplainArgs, places: &Places) -> Result<(), Fault> {
    let (source, registry) = (library(places).find(&args.workflow, &places.cwd)?, registry());
    let workflow = read(places, source.clone())?;
    let mut explanation = Explanation::of(&workflow, &policy::admit(places, &workflow, &registry)?);
    if let Some(revision) = &args.against {
        let old = as_it_was(places, &source, revision)?;
        explanation = explanation.against(revision, old.as_ref(), &workflow, &registry);
    }
    match (args.json, args.markdown) {
        (true, _) => text::json(&explanation),
        (_, true) => text::result(explanation.markdown()),
        _ => text::result(explanation.text()),
    }
}

/// With the workflows that it built on then. A file that is new is compared with the one whose place it takes.
fn as_it_was(places: &Places, source: &Source, revision: &str) -> Result<Option<Workflow>, Fault> {
    let built_in =
        || Fault::usage("a built-in workflow has no history in this repository").hint("leave out `--against`");
    let path = source.path.as_ref().ok_or_else(built_in)?;
    let folder = hwcode_disk::Scratch::for_work("workflow")
        .map_err(|error| Fault::io("create a folder in", &std::env::temp_dir(), &error))?;
    let file = repository::workflow_files_at(revision, path, folder.path())?;
    let library = Library::new(folder.path(), &places.state);
    let wanted = if file.exists() { file.as_os_str() } else { file.file_stem().unwrap_or_default() };
    match library.load(&wanted.to_string_lossy(), folder.path(), &registry()).map_err(Fault::from) {
        Ok(old) => Ok(Some(old)),
        Err(_) if !file.exists() => Ok(None),
        Err(fault) => Err(Fault::usage(format!("the workflow was not valid at {revision}")).cause(fault)),
    }
}
