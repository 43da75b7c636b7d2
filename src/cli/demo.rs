//! `hwcode demo`: a whole run, with no key and no network.

use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_guard::Preset;

use super::Status;
use super::run::{Task, start};
use crate::console::OutputOptions;
use crate::console::text::{Tone, note};
use crate::demo;
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

#[derive(clap::Args, Default)]
#[command(
    after_help = "Example:\n  hwcode demo\n\nWithout a terminal it stops at each gate (exit 3) and prints the command that approves it."
)]
pub struct Args {
    #[command(flatten)]
    output: OutputOptions,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    let project = demo::unpack()?;
    note(Tone::Strong, format_args!("A demo on a sample project in {}", project.display()));
    note(Tone::Plain, "The model's answers are scripted. The sandbox, the checks and the gates are real.");
    note(Tone::Plain, "It builds one feature from a spec, and stops at five gates for your approval.\n");
    let options = AgentOptions { preset: Some(Preset::Auto), demo: true, ..AgentOptions::default() };
    let launcher = Launcher::new(places.at(&project), options)?;
    let story = demo::Story::read()?;
    let workflow = launcher.workflow(&story.workflow)?;
    let status = start(launcher, workflow, Task { request: story.request, ..Task::default() }, args.output).await?;
    if status == Status::Done {
        note(Tone::Plain, next_steps(&std::env::args_os().next().map(PathBuf::from).unwrap_or_default(), &project));
    }
    Ok(status)
}

/// A program that was started by its path, as `cargo run` does it, may not be installed yet.
fn next_steps(started_as: &Path, project: &Path) -> String {
    let word = |path: &Path| shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned();
    let by_path = std::path::absolute(started_as).ok().filter(|_| started_as.components().count() > 1);
    let (hwcode, project) = (by_path.as_deref().map_or_else(|| "hwcode".to_owned(), word), word(project));
    format!(
        "\nCheck it again, as CI would:  cd {project} && {hwcode} verify\n\
         Connect a model:              {hwcode} login\n\
         Then in a project of yours:   {hwcode} run sdd \"WHAT YOU WANT BUILT\""
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_steps_work_whether_or_not_hwcode_is_installed() {
        let steps = |started_as| next_steps(Path::new(started_as), Path::new("/tmp/a demo"));

        assert!(steps("hwcode").contains("cd '/tmp/a demo' && hwcode verify\n"));
        assert!(steps("hwcode").contains(" hwcode login\n"));
        assert!(steps("target/debug/hwcode").contains("/target/debug/hwcode"));
    }
}
