//! `hwcode workflow check`

use hwcode_core::{Fault, counted};
use hwcode_engine::{Invalid, LoadError, Problem};
use serde_json::{Value, json};

use super::{library, sources};
use crate::cli::Status;
use crate::console::text;
use crate::launch::registry;
use crate::settings::{Places, policy};

#[derive(clap::Args)]
pub struct Args {
    /// Names or paths; all of the project's workflows if left out
    workflows: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, places: &Places) -> Result<Status, Fault> {
    let (library, registry, mut status) = (library(places).with_lints(), registry(), Status::Done);
    let mut reports = Vec::new();
    for source in sources(places, &args.workflows)? {
        let file = source.name.clone();
        let checked = library.read(source, &places.cwd, &registry).0.and_then(|workflow| {
            let by_policy = policy::admit(places, &workflow, &registry)?;
            let proved = workflow.properties.iter().map(ToString::to_string);
            Ok((
                workflow.phases.len(),
                proved.chain(by_policy.iter().map(|it| format!("{it} (policy)"))).collect::<Vec<_>>(),
            ))
        });
        match checked {
            Ok((_, proved)) if args.json => {
                reports.push(json!({ "file": file, "valid": true, "proved": proved, "problems": [] }));
            }
            Ok((phases, proved)) => {
                let (phases, count) = (counted(phases, "phase"), counted(proved.len(), "property"));
                let lines: String = proved.iter().map(|property| format!("\n  - {property}")).collect();
                text::result(format_args!("{file} is valid: {phases}, {count} proved{lines}"))?;
            }
            Err(LoadError::Fault(fault)) => return Err(fault),
            Err(LoadError::Invalid(invalid)) => {
                status = Status::Usage;
                match args.json {
                    true => reports
                        .push(json!({ "file": file, "valid": false, "proved": [], "problems": problems(&invalid) })),
                    false => text::fault(&LoadError::Invalid(invalid).into()),
                }
            }
        }
    }
    if args.json {
        text::json(&reports)?;
    }
    Ok(status)
}

fn problems(invalid: &Invalid) -> Vec<Value> {
    let one = |problem: &Problem| {
        let (file, line) = invalid.place(problem);
        json!({ "file": file, "line": line, "message": problem.message, "help": problem.help })
    };
    invalid.problems.iter().map(one).collect()
}
