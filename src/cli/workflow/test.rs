//! `hwcode workflow test`

use std::fs;
use std::path::PathBuf;

use hwcode_authoring::rehearsal::{self, Outcome, Suite, Theatre, junit};
use hwcode_core::{Fault, builtin_tools, counted, did_you_mean, typed};
use hwcode_engine::Workflow;
use hwcode_engine::definition::{Source, read_source};

use super::{read, sources};
use crate::cli::Status;
use crate::console::Signals;
use crate::console::text::{self, Tone};
use crate::launch::{AgentOptions, Launcher, registry};
use crate::settings::Places;

#[derive(clap::Args)]
pub struct Args {
    /// Names or paths; all of the project's workflows if left out
    workflows: Vec<String>,
    /// Run only the tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Fail unless the tests take every transition
    #[arg(long, conflicts_with = "only")]
    full_coverage: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show what happened in passing tests too
    #[arg(long, short)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: &Args, places: &Places) -> Result<Status, Fault> {
    let (mut planned, mut names, mut untested) = (Vec::new(), Vec::new(), Vec::new());
    for source in sources(places, &args.workflows)? {
        let workflow = read(places, source.clone())?;
        let Some(file) = test_file(places, &source, &workflow)? else {
            untested.push(no_tests(places, &source, &workflow));
            continue;
        };
        let mut cases = rehearsal::read(&file, &workflow, &registry())?;
        names.extend(cases.keys().cloned());
        cases.retain(|name, _| args.only.as_ref().is_none_or(|part| name.contains(part)));
        planned.extend((!cases.is_empty()).then_some((workflow, cases)));
    }
    // Among all of a project's workflows, one with no tests need not hold up the others.
    if let Some(fault) =
        untested.first().filter(|_| !args.workflows.is_empty() || args.full_coverage || names.is_empty())
    {
        return Err(fault.clone());
    }
    untested.iter().for_each(|fault| text::note(Tone::Notable, &fault.what));
    if let Some(part) = args.only.as_ref().filter(|_| planned.is_empty()) {
        return Err(Fault::usage(format!("no test's name holds `{part}`")).hint(did_you_mean(part, names)));
    }
    let launcher = Launcher::new(places.clone(), AgentOptions::default())?;
    let theatre =
        Theatre { host: launcher.host()?, mode: launcher.settings.sandbox.mode, tools: builtin_tools(), registry };
    let (mut suites, mut signals) = (Vec::new(), Signals::listen()?);
    let say = |line: String| if args.json { Ok(()) } else { text::result(line) };
    for (workflow, cases) in &planned {
        let mut outcomes = Vec::new();
        for (name, case) in cases {
            let outcome = tokio::select! {
                outcome = theatre.play(workflow, name, case) => outcome?,
                () = signals.next() => return Ok(Status::Interrupted),
            };
            say(describe(&outcome, args.verbose))?;
            outcomes.push(outcome);
        }
        let suite = Suite::new(workflow, outcomes);
        say(sum_up(&suite, args.only.is_none()))?;
        suites.push(suite);
    }
    if let Some(path) = &args.junit {
        fs::write(path, junit(&suites)).map_err(|error| Fault::io("write", path, &error))?;
    }
    if args.json {
        text::json(&suites)?;
    }
    let falls_short = |suite: &Suite| suite.failed() > 0 || args.full_coverage && !suite.uncovered.is_empty();
    Ok(if suites.iter().any(falls_short) { Status::Failed } else { Status::Done })
}

fn test_file(places: &Places, source: &Source, workflow: &Workflow) -> Result<Option<Source>, Fault> {
    let Some(path) = &source.path else {
        let name = format!("built-in {}.test.yaml", workflow.name);
        return Ok(hwcode_workflows::tests_of(&workflow.name).map(|text| Source::new(&name, text, None)));
    };
    let beside = ["test.yaml", "test.yml"].map(|ending| path.with_extension(ending));
    match beside.iter().find_map(|path| typed::in_any_case(path)) {
        Some(path) => read_source(&path, &places.cwd).map(Some),
        None => typed::is_there(&beside[0]).map(|_| None),
    }
}

fn no_tests(places: &Places, source: &Source, workflow: &Workflow) -> Fault {
    let wanted = source.path.clone().unwrap_or_default().with_extension("test.yaml");
    let wanted = wanted.strip_prefix(&places.cwd).unwrap_or(&wanted).display();
    Fault::usage(format!("`{}` has no tests", workflow.name))
        .hint(format!("write {wanted}; `hwcode workflow new NAME` makes one to copy"))
}

fn describe(outcome: &Outcome, verbose: bool) -> String {
    let indented = |lines: &[String], mark: &str| {
        lines.iter().flat_map(|text| text.lines()).map(|line| format!("\n      {mark}{line}")).collect::<String>()
    };
    match outcome.failures.is_empty() {
        true if !verbose => format!("pass  {}", outcome.name),
        true => format!("pass  {}{}", outcome.name, indented(&outcome.story, "| ")),
        false => format!("FAIL  {}{}{}", outcome.name, indented(&outcome.failures, ""), indented(&outcome.story, "| ")),
    }
}

fn sum_up(suite: &Suite, is_whole: bool) -> String {
    let passed = format!(
        "{}: {} of {} passed",
        suite.workflow,
        suite.tests.len() - suite.failed(),
        counted(suite.tests.len(), "test")
    );
    let (covered, all) = (suite.transitions - suite.uncovered.len(), counted(suite.transitions, "transition"));
    let uncovered: String = suite.uncovered.iter().map(|transition| format!("\n  not covered: {transition}")).collect();
    if is_whole { format!("{passed}, {covered} of {all} covered{uncovered}") } else { passed }
}
