//! `hwcode replay`: does hwcode still send what it sent then?

use std::path::PathBuf;

use hwcode_core::{Fault, Header, MAIN, builtin_tools, counted};
use hwcode_evals::replay::{Cassette, Difference, Project, Replayed, Today, replay};
use hwcode_sandbox::Sandbox;

use super::Status;
use super::sessions::{find, write_private};
use crate::connect::Connections;
use crate::console::text::{self, Tone, note};
use crate::launch::{AgentOptions, Launcher, registry};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode replay latest
  hwcode replay latest --save checkout.json
  hwcode replay --cassette checkout.json

No model is called and no tool runs. It exits 1 if a request differs.")]
pub struct Args {
    /// The session to replay
    #[arg(default_value = "latest")]
    id: String,
    /// Also write the recording to this file, as a cassette
    #[arg(long, value_name = "FILE", conflicts_with = "cassette")]
    save: Option<PathBuf>,
    /// Replay this cassette, in place of a session
    #[arg(long, value_name = "FILE", conflicts_with = "id")]
    cassette: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, places: &Places) -> Result<Status, Fault> {
    let tools = [builtin_tools(), Connections::default().web_tools()].concat().iter().map(|tool| tool.spec()).collect();
    let mut today = Today { tools, registry: registry(), project: None };
    let cassette = match &args.cassette {
        Some(file) => {
            let cassette = Cassette::read(file)?;
            today.project = cassette.is_of(&places.project).then(|| project(places.clone(), false)).transpose()?;
            cassette
        }
        None => {
            let log = find(places, &args.id)?;
            let project = project(places.at(&Header::read(&log)?.cwd), true)?;
            let cassette = Cassette::of_session(&log, &today, &project)?;
            today.project = project.path.is_dir().then_some(project);
            cassette
        }
    };
    if let Some(file) = &args.save {
        write_private(file, |out| Ok(out.write_all(cassette.text().as_bytes())))?;
        note(
            Tone::Faint,
            format_args!("Wrote {}. It holds the whole conversation, so read it before you share it.", file.display()),
        );
    }
    let replayed = replay(&cassette, &today)?;
    if args.json { text::json(&replayed) } else { text::result(describe(&replayed)) }?;
    Ok(if replayed.difference.is_none() { Status::Done } else { Status::Failed })
}

fn project(places: Places, with_users_own: bool) -> Result<Project, Fault> {
    let launcher = Launcher::new(places, AgentOptions::default())?;
    let sandbox = Sandbox::new(launcher.settings.sandbox.clone(), launcher.host()?, "replay");
    let (redactor, Places { home, state, project: path, .. }) = (launcher.redactor(), launcher.places);
    Ok(Project { path, home, state, with_users_own, sandbox, redactor })
}

fn describe(Replayed { session, requests, difference }: &Replayed) -> String {
    let Some(Difference { request, event, actor, place, words, diff }) = difference else {
        return format!(
            "Session {session} replays as it was recorded: {}, none differs.",
            counted(requests, "request")
        );
    };
    let by = if actor == MAIN { String::new() } else { format!(", by {actor}") };
    let words =
        words.iter().map(|[then, now]| format!("\n\nThe first change: {then:?} is now {now:?}.")).collect::<String>();
    format!("Request {request} of {requests} (event {event}{by}) differs in {place}:\n\n{diff}{words}")
}
