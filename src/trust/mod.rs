//! Project trust. What a repository's files would widen, run or redirect waits until the user has seen those bytes.

mod review;
mod tasks;
mod workflows;

use std::io;
use std::path::Path;

use hwcode_core::{Fault, folder_name};
use hwcode_guard::{Decisions, Kept};
pub use review::{Request, Review};
pub use tasks::admit_task;
pub use workflows::{asks_of_workflow, asks_of_workflows_in, load_workflow, shadow_notices};

use crate::settings::Places;

pub const HOW: &str = "`hwcode trust` shows it and asks";

/// The user's decisions about this project.
pub fn kept(places: &Places) -> Kept {
    Kept::at(places.state.join("projects").join(format!("{}.json", folder_name(&places.project))))
}

/// Decisions that cannot be read trust nothing.
pub fn is_trusted(places: &Places, file: &Path, digest: &str) -> bool {
    let decisions = kept(places).read().unwrap_or_default();
    decisions.trusted.get(&name_of(places, file)).is_some_and(|trusted| trusted == digest)
}

/// For a text that the user has just written through hwcode.
pub fn accept(places: &Places, file: &Path, text: &str) -> Result<(), Fault> {
    decide(places, |decisions| {
        drop(decisions.trusted.insert(name_of(places, file), hwcode_snapshot::digest(text.as_bytes())))
    })
}

pub fn decisions(places: &Places) -> Result<Decisions, Fault> {
    kept(places).read().map_err(|error| unusable(places, &error))
}

pub fn decide(places: &Places, change: impl FnOnce(&mut Decisions)) -> Result<(), Fault> {
    kept(places).change(change).map_err(|error| unusable(places, &error))
}

fn unusable(places: &Places, error: &io::Error) -> Fault {
    Fault::io("use your decisions about this project in", kept(places).path(), error)
}

/// From the project, so that a digest is the same in every checkout.
fn name_of(places: &Places, file: &Path) -> String {
    file.strip_prefix(&places.project).unwrap_or(file).display().to_string()
}
