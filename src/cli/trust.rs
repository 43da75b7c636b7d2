//! `hwcode trust`: shows what this project's files ask for, and takes the answer.

use hwcode_core::Fault;
use hwcode_guard::Decisions;
use serde_json::json;

use super::Status;
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal};
use crate::settings::{Overrides, Places};
use crate::trust::{self, Review};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hwcode trust                  # read what the project asks for, then answer
  hwcode trust --digest DIGEST  # in CI: trust only the bytes that someone has read")]
pub struct Args {
    /// Trust the files without asking, if they still have this digest
    #[arg(long, conflicts_with = "revoke")]
    digest: Option<String>,
    /// Take back all trust and every remembered answer for this project
    #[arg(long)]
    revoke: bool,
    /// Judge the project's settings against this profile of yours
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, places: &Places) -> Result<Status, Fault> {
    if args.revoke {
        trust::decide(places, |decisions| *decisions = Decisions::default())?;
        if !args.json {
            text::result("Nothing in this project is trusted, and no answer is remembered.")?;
            return Ok(Status::Done);
        }
    }
    let overrides = Overrides { profile: args.profile, ..Overrides::default() };
    let mut review = Review::of(places, &overrides)?.with_tasks(places, &overrides)?;
    if let Some(given) = args.digest {
        if !given.trim().eq_ignore_ascii_case(&review.digest()) {
            return Err(Fault::new("nothing was trusted")
                .cause("the project's files do not have that digest, so they are not the ones that were read")
                .hint(trust::HOW));
        }
        review.accept()?;
        review = Review::of(places, &overrides)?.with_tasks(places, &overrides)?;
    }
    let answers: Vec<_> = trust::decisions(places)?.answers.iter().map(|answer| answer.in_full()).collect();
    if args.json {
        text::json(&json!({ "digest": review.digest(), "files": review.requests, "remembered": answers }))?;
        return Ok(Status::Done);
    }
    show(&review, &answers)?;
    if review.waiting().next().is_none() {
        return Ok(Status::Done);
    } else if !has_terminal() {
        text::result(format_args!("To trust exactly these bytes: hwcode trust --digest {}", review.digest()))?;
        return Ok(Status::Waiting);
    }
    note(Tone::Faint, format_args!("The same in CI: hwcode trust --digest {}", review.digest()));
    match Console::new(OutputOptions::default())?.choose(&["trust these files", "no"]).await {
        Some('t') => review.accept().and_then(|()| text::result("Trusted, until they change.")).map(|()| Status::Done),
        Some(_) => text::result("Nothing was trusted.").map(|()| Status::Failed),
        None => Ok(Status::Interrupted),
    }
}

fn show(review: &Review, answers: &[String]) -> Result<(), Fault> {
    let trusted = review.requests.iter().filter(|request| request.trusted);
    let mut lines: Vec<_> = trusted.map(|request| format!("Trusted: {}", request.file)).collect();
    lines.extend(answers.iter().map(|answer| format!("Remembered: {answer}")));
    if review.requests.is_empty() {
        lines.push("Nothing in this project needs trust.".to_owned());
    }
    for request in review.waiting() {
        lines.push(format!("{} waits for your trust:", request.file));
        lines.extend(request.text.lines().map(|line| format!("  | {line}")));
        // Last, where a long file cannot push it off the screen.
        lines.extend(request.asks.iter().map(|ask| format!("  It {ask}.")));
        lines.push(String::new());
    }
    text::result(lines.join("\n"))
}
