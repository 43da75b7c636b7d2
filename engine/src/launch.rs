//! Starts a run. Every reason to refuse one is found before anything is written.

use std::path::Path;
use std::sync::Arc;

use hwcode_core::{Catalog, Entry, Fault, Header, Log, MAIN, did_you_mean};
use hwcode_guard::Preset;
use serde_json::{Map, Value};

use crate::definition::{Field, Lock, Work};
use crate::lease::Leases;
use crate::machine::{FORMAT, Started};
use crate::values::RunId;
use crate::{Event, Values, Workflow, slug};

const LONGEST_REQUEST: usize = 500_000;

pub struct Launch {
    pub workflow: Workflow,
    pub request: String,
    /// Values for the workflow's `inputs` and its forms, as they were typed.
    pub inputs: Vec<(String, String)>,
    /// Whether it starts on the screen.
    pub interactive: bool,
    /// Every tool approval is a no, for the whole run.
    pub unattended: bool,
    pub preset: Preset,
}

/// Takes the root and writes the run's log up to `run.started`. A `Runner` does the rest.
pub fn begin(
    launch: Launch,
    mut header: Header,
    catalog: &Catalog,
    state_folder: &Path,
) -> Result<(Log, Vec<Entry>), Fault> {
    let Launch { workflow, request, inputs, interactive, unattended, preset } = launch;
    if request.len() > LONGEST_REQUEST {
        return Err(Fault::usage("the request is longer than 500 kB").hint("put it in a file, and name the file"));
    }
    if let Some(wanted) = workflow.request.as_ref().filter(|_| request.trim().is_empty()) {
        let missing = Fault::usage(format!("`{}` needs a request", workflow.name));
        return Err(missing.hint(format!("after its name, write {}", wanted.trim())));
    }
    let (inputs, answers) = sort_inputs(&workflow, inputs)?;
    check_lock(&workflow, &header.cwd)?;
    check_preset(&workflow, preset)?;

    let leases = Leases::lock(state_folder)?;
    let root = header.root.clone();
    leases.ensure_free(&root, None)?;
    let mut values = Values { run: RunId { id: header.id.clone() }, request, interactive, inputs, ..Values::default() };
    values.slug = slug::choose(&workflow, &values, &root, catalog);
    header.workflow = Some(workflow.name.clone());
    let started = Started { format: FORMAT, values, answers, unattended, workflow: Arc::new(workflow) };
    let mut first = None;
    let (log, mut entries) = catalog.create_with(header, |log| {
        first = Some(log.append(MAIN, &Event::Started(Box::new(started)))?);
        leases.take(&root, log.path())
    })?;
    entries.extend(first);
    Ok((log, entries))
}

pub(crate) fn check_preset(workflow: &Workflow, preset: Preset) -> Result<(), Fault> {
    match workflow.first_writer().filter(|_| preset == Preset::ReadOnly) {
        None => Ok(()),
        Some(phase) => Err(Fault::new(format!("the read-only preset cannot run `{}`", workflow.name))
            .cause(format!("its phase `{phase}` writes to the project"))
            .hint("add `--preset auto`")),
    }
}

fn check_lock(workflow: &Workflow, cwd: &Path) -> Result<(), Fault> {
    if workflow.lock == Lock::Directory {
        return Ok(());
    }
    let refusal = Fault::new(format!("`{}` must start in the root of a Git repository", workflow.name));
    match hwcode_snapshot::git_root(cwd) {
        Some(root) if root.canonicalize().ok() == cwd.canonicalize().ok() => Ok(()),
        Some(root) => {
            Err(refusal.cause(format!("this is {}", cwd.display())).hint(format!("run it in {}", root.display())))
        }
        None => Err(refusal.cause(format!("{} is in none", cwd.display())).hint("run `git init` first")),
    }
}

type Named = Map<String, Value>;

/// The workflow's inputs with their defaults, and the values that wait for a form.
fn sort_inputs(workflow: &Workflow, typed: Vec<(String, String)>) -> Result<(Named, Named), Fault> {
    let forms = workflow.phases.values().filter(|phase| phase.work == Work::Form);
    let form_fields: Vec<(&String, &Field)> = forms.flat_map(|phase| &phase.outputs).collect();
    let (mut inputs, mut answers) = (Map::new(), Map::new());
    for (name, text) in typed {
        let value = Value::from(text);
        for (_, field) in form_fields.iter().filter(|(known, _)| **known == name) {
            // The choices of a source are known only when the form is reached.
            if let Some(why) = field.accept(&value).err().filter(|_| field.source.is_none() && value != "") {
                return Err(Fault::usage(format!("the input `{name}` {why}")));
            }
            answers.insert(name.clone(), value.clone());
        }
        if workflow.inputs.contains_key(&name) {
            inputs.insert(name, value);
        } else if !answers.contains_key(&name) {
            let known = workflow.inputs.keys().chain(form_fields.iter().map(|(name, _)| *name));
            let fault = Fault::usage(format!("`{}` has no input `{name}`", workflow.name));
            return Err(fault.hint(did_you_mean(&name, known)));
        }
    }
    let inputs = Field::accept_all(&workflow.inputs, &inputs).map_err(|why| {
        Fault::usage(format!("the inputs of `{}` are not right", workflow.name))
            .cause(why)
            .hint("give each as `--input NAME=VALUE`")
    })?;
    Ok((inputs, answers))
}
