//! `hwcode exec`: one task, with no screen.

use std::io::{self, IsTerminal};
use std::time::Duration;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Aim, Chat, Command, Entry, Fault, Goal, Limits, Log, Prompt, Session, Stop};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::json;

use super::Status;
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal, show_question};
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::Places;

const MOST_PIPED: Most = Most(8 << 20, "save it to a file, and name the file in the prompt");

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode exec \"Add a test for the parser and make it pass\"
  git diff | hwcode exec --preset read-only --quiet \"Review this change\"
  hwcode exec --goal --check \"cargo test\" \"Make the tests pass\"
  hwcode exec --resume latest \"Now update the changelog\"")]
pub struct Args {
    /// What to do. Piped input is added to it
    prompt: Option<String>,
    /// Go on with a session; `latest` is this project's newest
    #[arg(long, short, value_name = "ID")]
    resume: Option<String>,
    /// The same as --resume latest
    #[arg(long = "continue", short = 'c', conflicts_with = "resume")]
    latest: bool,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    goal: GoalOptions,
    #[command(flatten)]
    agent: AgentOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Goal")]
struct GoalOptions {
    /// Keep taking turns until the model says that it is done, or a budget runs out
    #[arg(long)]
    goal: bool,
    /// A command that must succeed before the goal counts as met; can be repeated
    #[arg(long, value_name = "COMMAND", requires = "goal", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    check: Vec<String>,
    /// The most turns
    #[arg(long, value_name = "N", default_value_t = 20, requires = "goal", value_parser = clap::value_parser!(u64).range(1..))]
    max_turns: u64,
    /// The most tokens, in and out
    #[arg(long, value_name = "N", requires = "goal")]
    max_tokens: Option<u64>,
    /// The most minutes of work
    #[arg(long, value_name = "N", requires = "goal")]
    max_minutes: Option<u32>,
}

impl GoalOptions {
    /// A session that is resumed with no prompt goes on with its open goal.
    fn driver(self, first: &Command, entries: &[Entry], steps: u64) -> Result<Option<Goal>, Fault> {
        let mut aim = match (first, Aim::open_in(entries)?) {
            (Command::Prompt(_), _) if self.goal => Aim::default(),
            (Command::Continue, Some(open)) => open,
            _ if self.goal => return Err(Fault::usage("this session has no open goal").hint("give one as the prompt")),
            _ => return Ok(None),
        };
        if !self.check.is_empty() {
            aim.checks = self.check;
        }
        let time = self.max_minutes.map(|minutes| Duration::from_secs(60) * minutes);
        Ok(Some(Goal::new(aim, self.max_turns, Limits { steps: Some(steps), tokens: self.max_tokens, time })))
    }
}

pub async fn run(args: Args, places: Places) -> Result<Status, Fault> {
    let resumed = args.resume.as_deref().or(args.latest.then_some("latest"));
    let earlier = resumed.map(|id| open_session(id, &places)).transpose()?;
    let launcher = match &earlier {
        Some((log, _)) => Launcher::resuming(&places, log.header(), args.agent)?,
        None => Launcher::new(places, args.agent)?,
    };
    launcher.notices.iter().for_each(|notice| note(Tone::Notable, notice));
    let typed = args.prompt.clone().or(Some(String::new()));
    let first = match with_piped_input(args.prompt.map(|text| launcher.expand(text)).transpose()?)? {
        Some(prompt) => Command::Prompt(Prompt { typed, ..prompt.into() }),
        None if earlier.is_some() => Command::Continue,
        None => {
            return Err(Fault::usage("there is no prompt").hint("say what to do: hwcode exec \"Fix the failing test\""));
        }
    };
    launcher.model.as_ref().map_err(Fault::clone)?;

    let mut console = Console::new(args.output)?;
    crate::knowledge::announce(&launcher, args.output);
    let (log, entries) = match earlier {
        Some(opened) => opened,
        None => catalog(&launcher.places).create(launcher.header(launcher.places.project.clone()))?,
    };
    let id = log.header().id.clone();
    console.show(&entries[0])?;
    let goal = args.goal.driver(&first, &entries, launcher.settings.session.max_steps)?;
    let agent = launcher.agent(log, &entries, has_terminal())?;
    let mut session = match goal {
        Some(goal) => Session::start(agent, goal),
        None => Session::start(agent, Chat),
    };
    drop(entries);
    let stop = converse(&mut console, &mut session, first).await;
    session.close().await;
    report(&console, &id, stop.unwrap_or_else(Stop::Failed))
}

/// A task that nobody watches, so that every approval is a no.
pub async fn unattended(launcher: Launcher, prompt: String) -> Result<Status, Fault> {
    launcher.model.as_ref().map_err(Fault::clone)?;
    // The model may have written it, so none of it counts as typed.
    let prompt = Prompt { typed: Some(String::new()), ..launcher.expand(prompt)?.into() };
    let mut console = Console::new(OutputOptions::default())?;
    let (log, entries) = catalog(&launcher.places).create(launcher.header(launcher.places.project.clone()))?;
    let id = log.header().id.clone();
    let mut session = Session::start(launcher.agent(log, &entries, false)?, Chat);
    let stop = converse(&mut console, &mut session, Command::Prompt(prompt)).await;
    session.close().await;
    report(&console, &id, stop.unwrap_or_else(Stop::Failed))
}

/// A run's session is never opened here, since a plain chat would hold it to none of its phases.
fn open_session(id: &str, places: &Places) -> Result<(Log, Vec<Entry>), Fault> {
    let path = catalog(places).find(id, |header| header.workflow.is_none()).ok_or_else(|| {
        Fault::usage(format!("there is no session `{id}` to resume here")).hint("leave out --resume to start one")
    })?;
    let header = hwcode_core::Header::read(&path)?;
    match header.workflow {
        Some(workflow) => Err(Fault::new(format!("session {id} is a run of the workflow `{workflow}`"))
            .hint(format!("see where it stands with `hwcode runs show {id}`"))),
        None => Log::open(path),
    }
}

async fn converse(console: &mut Console, session: &mut Session, mut command: Command) -> Result<Stop, Fault> {
    loop {
        let question = match console.follow(session, command, |_| Ok(())).await? {
            Stop::Waiting(question) => question,
            stop => return Ok(stop),
        };
        show_question(&question);
        match console.answer(&question).await {
            Some(answer) => command = Command::Answer(answer),
            None => return Ok(Stop::Interrupted),
        }
    }
}

fn report(console: &Console, id: &str, stop: Stop) -> Result<Status, Fault> {
    let result = |data| console.output.json.then(|| json!({ "kind": "result", "data": data }));
    let status = match stop {
        Stop::Failed(fault) => Status::after(&fault, result(json!({ "id": id, "status": "failed" }))),
        Stop::Answered(answer) => {
            match result(json!({ "id": id, "status": "done", "text": answer })) {
                Some(result) => text::json(&result)?,
                None if console.has_streamed() => {}
                None => text::result(answer.trim_end())?,
            }
            Status::Done
        }
        _ => {
            result(json!({ "id": id, "status": "interrupted" })).iter().try_for_each(text::json)?;
            Status::Interrupted
        }
    };
    if status != Status::Done || console.shows_progress() {
        note(Tone::Faint, format_args!("To go on: hwcode exec --resume {id}"));
    }
    Ok(status)
}

fn with_piped_input(prompt: Option<String>) -> Result<Option<String>, Fault> {
    let (stdin, mut bytes) = (io::stdin(), Vec::new());
    if !stdin.is_terminal() {
        // A parent that leaves the pipe open and silent would otherwise look like a hang.
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec { tv_sec: 2, tv_nsec: 0 })) == Ok(0) {
            note(Tone::Notable, "Waiting for piped input. If there is none, add </dev/null to the command.");
        }
        bytes = typed::drain(&"the piped input", stdin, MOST_PIPED)?;
    }
    let piped = hwcode_core::plain_text(&bytes);
    let parts = [prompt.as_deref().filter(|prompt| *prompt != "-").unwrap_or_default(), piped.trim_end()];
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}
