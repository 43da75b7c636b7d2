//! `hwcode workflow`: write, check, draw and test workflows.

mod check;
mod create;
mod show;
mod test;

use clap::Subcommand;
use hwcode_core::Fault;
use hwcode_engine::definition::{Origin, Source};
use hwcode_engine::{Library, Workflow};

use super::Status;
use crate::console::text;
use crate::launch::registry;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode workflow new docs
  hwcode workflow check docs
  hwcode workflow test docs
  hwcode workflow explain docs --against main

A workflow is given by name or path.")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the workflows, and where each comes from
    #[command(after_help = "Example:\n  hwcode workflow list --json")]
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start a small workflow and its test in this project
    #[command(after_help = "Example:\n  hwcode workflow new docs")]
    New {
        /// Letters, digits, _ and -
        name: String,
    },
    /// Find a workflow's faults, and prove its properties
    #[command(after_help = "Example:\n  hwcode workflow check docs")]
    Check(check::Args),
    /// Run a workflow's NAME.test.yaml; needs no model
    #[command(after_help = "Example:\n  hwcode workflow test docs --junit report.xml")]
    Test(test::Args),
    /// Draw a workflow
    #[command(after_help = "Example:\n  hwcode workflow graph sdd --format mermaid")]
    Graph(show::GraphArgs),
    /// Show what each phase may write, reach and use
    #[command(after_help = "Example:\n  hwcode workflow explain docs --against main")]
    Explain(show::ExplainArgs),
    /// Copy a built-in workflow or an example into this project, with its prompts and tests
    #[command(after_help = "Example:\n  hwcode workflow eject sdd --as our-sdd")]
    Eject {
        /// Its name, as `hwcode workflow list` shows it
        name: String,
        /// Give the copy another name
        #[arg(long = "as", value_name = "NAME")]
        new_name: Option<String>,
    },
    /// Print the JSON Schema of a workflow file, for editors
    #[command(after_help = "Example:\n  hwcode workflow schema > .hwcode/workflow.schema.json")]
    Schema {
        /// Print JSON, as it does anyway
        #[arg(long)]
        json: bool,
    },
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    match args.command {
        Command::Check(args) => return check::run(&args, places),
        Command::Test(args) => return test::run(&args, places).await,
        Command::List { json } => show::list(places, json),
        Command::New { name } => create::new(places, &name),
        Command::Graph(args) => show::graph(&args, places),
        Command::Explain(args) => show::explain(&args, places),
        Command::Eject { name, new_name } => create::eject(places, &name, new_name.as_deref().unwrap_or(&name)),
        Command::Schema { .. } => {
            text::result(format_args!("{:#}", hwcode_authoring::schema::of_workflow(&registry())))
        }
    }
    .map(|()| Status::Done)
}

fn library(places: &Places) -> Library {
    crate::extensions::library(places)
}

/// Nothing here gives a workflow any right, so it is read whether or not it is trusted.
fn read(places: &Places, source: Source) -> Result<Workflow, Fault> {
    Ok(library(places).read(source, &places.cwd, &registry()).0?)
}

/// Those that were named, or else all of the project's. A test file stands for its workflow.
fn sources(places: &Places, named: &[String]) -> Result<Vec<Source>, Fault> {
    let library = library(places);
    let mut wanted: Vec<String> = named.iter().map(|name| name.replace(".test.y", ".y")).collect();
    if wanted.is_empty() {
        wanted.extend(library.list().into_iter().filter(|it| it.origin == Origin::Project).map(|it| it.name));
    }
    if wanted.is_empty() {
        return Err(
            Fault::usage("this project has no workflow of its own").hint("name one, or run `hwcode workflow new NAME`")
        );
    }
    let mut all: Vec<Source> = wanted.iter().map(|name| library.find(name, &places.cwd)).collect::<Result<_, _>>()?;
    all.dedup();
    Ok(all)
}
