//! `hwcode sessions show` and `stats`

use std::path::Path;

use hwcode_core::{Fault, Header, MAIN, ToolStatus, counted, excerpt, some_of};
use hwcode_evals::sessions::{Moment, Spent, Stats, story};
use hwcode_model::{Dollars, Model};
use serde_json::json;

use super::find;
use crate::console::text::{self, clipped, table};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

const RESULT_LINES: usize = 8;

#[derive(clap::Args)]
pub struct Which {
    /// A session's id; `latest` is this project's newest
    #[arg(default_value = "latest")]
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct ShowArgs {
    #[command(flatten)]
    which: Which,
    /// With the model's reasoning
    #[arg(long)]
    thinking: bool,
    /// With the whole of each result, and each call's arguments
    #[arg(long)]
    full: bool,
}

pub fn show(args: &ShowArgs, places: &Places) -> Result<(), Fault> {
    let log = find(places, &args.which.id)?;
    let stats = Stats::read(&log, &Default::default())?;
    if args.which.json {
        let mut history = Vec::new();
        story(&log, &stats, args.thinking, &mut |moment| {
            history.push(moment);
            Ok(())
        })?;
        let Stats { id, workflow, started, taints, questions, ratings, .. } = stats;
        return text::json(&json!({
            "id": id, "workflow": workflow, "started": started, "taints": taints, "questions": questions, "ratings": ratings, "history": history,
        }));
    }
    let taints = stats.taints.iter().map(|taint| format!("Tainted by {}{}", taint.source, by(&taint.actor)));
    let questions = stats.questions.iter().map(|asked| {
        format!(
            "Asked{}: {}\n  Answer: {}",
            by(&asked.actor),
            asked.question,
            asked.answer.as_deref().unwrap_or("none yet")
        )
    });
    let ratings =
        stats.ratings.iter().map(|it| format!("Rated {} {}", if it.good { "good" } else { "bad" }, it.comment));
    text::result(
        [title(&stats)].into_iter().chain(taints).chain(questions).chain(ratings).collect::<Vec<_>>().join("\n"),
    )?;
    story(&log, &stats, args.thinking, &mut |moment| text::result(describe(&moment, args.full)))
}

fn by(actor: &str) -> String {
    if actor == MAIN { String::new() } else { format!(" ({actor})") }
}

fn title(stats: &Stats) -> String {
    let run = stats.workflow.iter().zip(stats.status).map(|(name, status)| format!(", a run of {name} ({status})"));
    format!("Session {}{}, started {}", stats.id, run.collect::<String>(), hwcode_core::moment(stats.started))
}

fn describe(moment: &Moment, full: bool) -> String {
    let marked = |mark: &str, text: &str| text.lines().map(|line| format!("{mark}{line}")).collect::<Vec<_>>();
    let lines = match moment.role {
        "note" => marked("  - ", &moment.text),
        "tool" => {
            let (most, all) = (if full { usize::MAX } else { RESULT_LINES }, moment.text.lines().count());
            let shown = moment.text.lines().take(most).map(|line| excerpt(line, if full { most } else { 200 }));
            let more = (all > most).then(|| format!("[{} more lines; --full shows them]", all - most));
            let status = moment
                .status
                .filter(|status| *status != ToolStatus::Done)
                .map(|status| format!("[{status:?}]").to_lowercase());
            status.into_iter().chain(shown).chain(more).map(|line| format!("    | {line}")).collect()
        }
        role => {
            let calls = moment.calls.iter().map(|call| {
                format!(
                    "  > {} {}",
                    call.tool,
                    if full { call.arguments.to_string() } else { clipped(&call.subject, 200) }
                )
            });
            let heading = vec![format!("\n{role}{}", by(&moment.actor))];
            [heading, marked("  (thinking) ", &moment.thinking), marked("  ", &moment.text), calls.collect()].concat()
        }
    };
    lines.join("\n")
}

pub fn stats(which: &Which, places: &Places) -> Result<(), Fault> {
    let log = find(places, &which.id)?;
    let mut stats = Stats::read(&log, &prices(&log, places).unwrap_or_default())?;
    stats.find_changes(&places.state);
    if which.json {
        return text::json(&stats);
    }
    let Spent { steps, usage, seconds, cost, models } = &stats.spent;
    let tools = stats.tools.iter().map(|(name, used)| {
        let mishaps = [(used.failed, "failed"), (used.refused, "refused")].into_iter().filter(|(count, _)| *count > 0);
        format!(
            "{name} {}{}",
            used.calls,
            mishaps.map(|(count, what)| format!(" ({count} {what})")).collect::<String>()
        )
    });
    let good = stats.ratings.iter().filter(|rating| rating.good).count();
    let estimated = if usage.estimated { ", partly estimated" } else { "" };
    let work = [counted(stats.turns, "prompt"), counted(steps, "step"), counted(stats.compactions, "compaction")];
    let rows = [
        ("models", models.keys().cloned().collect::<Vec<_>>().join(", ")),
        ("work", format!("{}, {seconds:.1} s", work.join(", "))),
        ("tokens", format!("{} in ({} cached) / {} out{estimated}", usage.input, usage.cached, usage.output)),
        ("cost", cost.map_or("unknown, as a model has no price".into(), |cost| Dollars(cost).to_string())),
        ("tools", tools.collect::<Vec<_>>().join(", ")),
        ("changed", some_of(&stats.changed.iter().cloned().collect::<Vec<_>>())),
        ("last check", stats.check_passed.map_or("", |passed| if passed { "passed" } else { "failed" }).into()),
        ("taints", stats.taints.len().to_string()),
        ("questions", stats.questions.len().to_string()),
        (
            "ratings",
            if stats.ratings.is_empty() {
                String::new()
            } else {
                format!("{good} good, {} bad", stats.ratings.len() - good)
            },
        ),
    ];
    let rows: Vec<_> = rows
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| [format!("  {name}"), value])
        .collect();
    text::result(format_args!("{}\n\n{}", title(&stats), table(&rows)))?;
    for (heading, parts, least) in [("phase", &stats.phases, 1), ("agent", &stats.actors, 2)] {
        if parts.len() >= least {
            text::result(format_args!("\n{}", table(&phase_rows("  ", heading, parts))))?;
        }
    }
    Ok(())
}

/// Today's, under the settings that the session began with.
fn prices(log: &Path, places: &Places) -> Result<hwcode_model::Models, Fault> {
    Launcher::resuming(places, &Header::read(log)?, AgentOptions::default())?.model.map(|model| Model::known(&model))
}

pub fn phase_rows<'a>(
    indent: &str,
    heading: &str,
    parts: impl IntoIterator<Item = (&'a String, &'a Spent)>,
) -> Vec<[String; 6]> {
    let row = |(name, spent): (&String, &Spent)| {
        let cost = spent.cost.filter(|_| spent.steps > 0).map_or("-".into(), |cost| Dollars(cost).to_string());
        let [steps, input, output] =
            [spent.steps, spent.usage.input, spent.usage.output].map(|count| count.to_string());
        [format!("{indent}{name}"), steps, input, output, format!("{:.1} s", spent.seconds), cost]
    };
    let heading = [&format!("{indent}{heading}"), "steps", "in", "out", "time", "cost"].map(str::to_uppercase);
    [heading].into_iter().chain(parts.into_iter().map(row)).collect()
}
