//! `hwcode knowledge`, and `/knowledge`, which takes the same words.

mod shown;

use clap::{Parser, Subcommand, ValueEnum};
use hwcode_core::{Fault, SlashCommand, SlashOutcome};
use hwcode_knowledge::{Kind, Known, Resolution, Scope, Spent, Store};
use serde_json::json;

use self::shown::{ITEMS, Shown, list, pending, reviewed, row, show};
use super::Status;
use crate::console::text::{self, Tone, note};
use crate::knowledge::{announcement, review_now, use_in_words};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode knowledge list
  hwcode knowledge review
  hwcode knowledge search database migration
  hwcode knowledge remember \"Install packages with pnpm, never npm\"
  hwcode knowledge resolve 3fa9c1 accept
  hwcode knowledge forget 3fa9c1")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// A [profiles.NAME] table of your settings
    #[arg(long, value_name = "NAME", global = true)]
    profile: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the rules and topics that hold here
    #[command(after_help = "Example:\n  hwcode knowledge list --all")]
    List {
        /// Those of every project
        #[arg(long)]
        all: bool,
    },
    /// Show one item, with the words and the sessions that it came from
    #[command(after_help = "Example:\n  hwcode knowledge show 3fa9c1")]
    Show {
        /// An item's id, or its first few digits
        id: String,
    },
    /// Rank the topics as the agent's lookup does
    #[command(after_help = "Example:\n  hwcode knowledge search database migration")]
    Search {
        /// Words to look for
        #[arg(required = true)]
        query: Vec<String>,
    },
    /// Have the model review what is new in your sessions, now
    #[command(after_help = "Example:\n  hwcode knowledge review")]
    Review,
    /// Add a rule for this project
    #[command(
        visible_alias = "add",
        after_help = "Example:\n  hwcode knowledge remember \"Install packages with pnpm, never npm\""
    )]
    Remember {
        /// For every project
        #[arg(long)]
        everywhere: bool,
        /// One sentence
        #[arg(required = true)]
        rule: Vec<String>,
    },
    /// List what waits for your decision, in every project
    #[command(after_help = "Example:\n  hwcode knowledge pending")]
    Pending,
    /// Decide a pending item
    #[command(after_help = "Example:\n  hwcode knowledge resolve 3fa9c1 accept")]
    Resolve {
        /// An item's id, or its first few digits
        id: String,
        /// What becomes of it
        decision: Decision,
    },
    /// Remove an item from every generation, and never learn it again
    #[command(visible_alias = "remove", after_help = "Example:\n  hwcode knowledge forget 3fa9c1")]
    Forget {
        /// An item's id, or its first few digits
        id: String,
    },
    /// List the generations that a rollback can go to
    #[command(after_help = "Example:\n  hwcode knowledge history")]
    History,
    /// Undo the last change, or go back to a generation
    #[command(after_help = "Example:\n  hwcode knowledge rollback 12")]
    Rollback {
        /// A number from `hwcode knowledge history`
        generation: Option<u64>,
    },
    /// Show today's use, the process that reviews, and reviews that failed
    #[command(after_help = "Example:\n  hwcode knowledge status")]
    Status,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decision {
    /// Use it, in place of the item that it conflicts with
    Accept,
    /// Use it beside that item
    Both,
    /// Forget it
    Reject,
}

pub async fn run(args: Args, places: Places) -> Result<Status, Fault> {
    let launcher = Launcher::new(places, AgentOptions { profile: args.profile, ..AgentOptions::default() })?;
    let (shown, outcome) = match args.command {
        Command::Review => {
            announcement(&launcher).into_iter().for_each(|text| note(Tone::Notable, text));
            reviewed(review_now(&launcher).await?)
        }
        Command::Status => {
            let leader = hwcode_knowledge::leader(&Store::new(&launcher.places.state)).await;
            let mut shown = perform(args.command, &launcher)?;
            shown.json["leader"] = json!(leader);
            let who = leader.map(|leader| format!("process {}, for {}", leader.process, leader.endpoint));
            shown.rows.push(row("Leader", who.as_deref().unwrap_or("none")));
            (shown, Ok(()))
        }
        command => (perform(command, &launcher)?, Ok(())),
    };
    match (outcome, args.json) {
        (Err(fault), true) => Ok(Status::after(&fault, Some(shown.json))),
        (_, true) => text::json(&shown.json).map(|()| Status::Done),
        (outcome, false) => shown.print().and(outcome).map(|()| Status::Done),
    }
}

fn perform(command: Command, launcher: &Launcher) -> Result<Shown, Fault> {
    let (store, project) = (Store::new(&launcher.places.state), Scope::of(&launcher.places.project));
    Ok(match command {
        Command::List { all } => list(store.items((!all).then_some(&project))?, &project),
        Command::Show { id } => show(&store, &id)?,
        Command::Search { query } => {
            let hits = Known::open(store, project, None)?.lookup(&query.join(" "), 10)?;
            let rows = hits.iter().map(|hit| [hit.id.clone(), Kind::Topic.to_string(), hit.body.title.clone()]);
            Shown::list(&hits, ITEMS, rows, "No topic matches.")
        }
        Command::Review => {
            let launcher = launcher.clone();
            crate::knowledge::reviewer(&launcher)?;
            tokio::spawn(async move { review_now(&launcher).await });
            Shown::new((), [row("Reviewing", "in the background; `/knowledge status` tells of any failure")])
        }
        Command::Remember { everywhere, rule } => {
            let scope = if everywhere { Scope::USER } else { project };
            let learned = store.remember(&rule.join(" "), scope.clone(), &launcher.redactor())?;
            Shown::new(&learned, [row("For", scope), row("Result", &learned)])
        }
        Command::Pending => pending(&store.items(None)?, &project),
        Command::Resolve { id, decision } => {
            let (resolution, done) = match decision {
                Decision::Accept => (Resolution::Accept, "Accepted"),
                Decision::Both => (Resolution::Both, "Accepted"),
                Decision::Reject => (Resolution::Reject, "Forgotten"),
            };
            let item = store.resolve(&id, resolution)?;
            Shown::new(&item, [row(done, &item.card.title)])
        }
        Command::Forget { id } => {
            store.forget(&id).map(|item| Shown::new(&item, [row("Forgotten", &item.card.title)]))?
        }
        Command::History => {
            let editions = store.editions()?;
            let rows = editions
                .iter()
                .map(|it| [it.generation.to_string(), hwcode_core::moment(it.time), it.change.to_string()]);
            Shown::list(&editions, ["GENERATION", "WHEN", "CHANGE"], rows, "Nothing has been learned yet.")
        }
        Command::Rollback { generation } => {
            let to = store.rollback(generation)?;
            Shown::new(
                json!({ "generation": to }),
                [row("Rolled back", format!("to generation {to}, for new sessions"))],
            )
        }
        Command::Status => {
            let (spent, settings) = (Spent::today(&store)?, launcher.settings.knowledge);
            let rows = [row("Review", use_in_words(&settings, &spent))].into_iter();
            let rows = rows.chain(spent.stopped.iter().map(|why| row("Stopped", why)));
            let failed =
                spent.failures.iter().map(|(log, failure)| row("Failed", format!("{log}: {}", failure.reason)));
            Shown::new(json!({ "settings": settings, "today": spent }), rows.chain(failed))
        }
    })
}

pub struct Slash(pub Launcher);

#[derive(Parser)]
#[command(name = "/knowledge", no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
struct Words {
    #[command(subcommand)]
    command: Option<Command>,
}

impl SlashCommand for Slash {
    fn name(&self) -> &str {
        "knowledge"
    }

    fn description(&self) -> &str {
        "See, add or forget what was learned from your sessions"
    }

    fn run(&self, argument: &str) -> Result<SlashOutcome, Fault> {
        const USAGE: &str = "list, show ID, search WORDS, review, remember [--everywhere] RULE, pending, \
                             resolve ID accept|both|reject, forget ID, history, rollback, status";
        let mut words: Vec<_> = argument.split_whitespace().collect();
        // There is no quoting here, and a rule may well name a command's options.
        if let ["remember" | "add" | "search", rest @ ..] = words.as_slice() {
            words.insert(1 + usize::from(rest.first() == Some(&"--everywhere")), "--");
        }
        let unknown =
            |_| Fault::usage(format!("`/knowledge {argument}` is not understood")).hint(format!("it takes {USAGE}"));
        let command = Words::try_parse_from(words).map_err(unknown)?.command;
        let mut shown = perform(command.unwrap_or(Command::List { all: false }), &self.0)?;
        shown.notes.extend(argument.trim().is_empty().then(|| format!("Commands: {USAGE}")));
        Ok(SlashOutcome::Show(shown.on_screen()))
    }
}
