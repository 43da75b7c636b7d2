//! `hwcode skills`: the skills, prompt templates and named agents that a session here has.

use hwcode_core::Fault;
use hwcode_skills::{Document, Kind, find};
use serde_json::json;

use crate::console::text::{self, Tone, clipped, note};
use crate::extensions::Extensions;
use crate::settings::Places;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hwcode skills --json")]
pub struct Args {
    /// As every other listing is spelt
    #[arg(hide = true, value_parser = ["list"])]
    list: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, places: &Places) -> Result<(), Fault> {
    let extensions = Extensions::find(places)?;
    let shelves = extensions.shelves(places);
    let found = [Kind::Skill, Kind::Prompt, Kind::Agent].map(|kind| find(&shelves, kind));
    let problems: Vec<_> = extensions.notices.iter().chain(found.iter().flat_map(|found| &found.problems)).collect();
    let [skills, prompts, agents] = found.each_ref().map(|found| &found.documents);
    if args.json {
        return text::json(&json!({ "skills": skills, "prompts": prompts, "agents": agents, "problems": problems }));
    }
    problems.iter().for_each(|problem| note(Tone::Notable, problem));
    let row =
        |prefix: &str, it: &Document| [format!("{prefix}{}", it.name), it.origin.clone(), clipped(&it.description, 80)];
    let kinds = [("/skill:", skills), ("/", prompts), ("agent ", agents)];
    let rows = kinds.iter().flat_map(|(prefix, all)| all.iter().map(|it| row(prefix, it)));
    let when_empty = "There are no skills. A skill is .hwcode/skills/NAME/SKILL.md, here or in your home.";
    text::list(["NAME", "FROM", "DESCRIPTION"], rows, when_empty)
}
