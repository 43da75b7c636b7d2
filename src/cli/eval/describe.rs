//! An eval's report, as text.

use hwcode_core::some_of;
use hwcode_evals::report::{Lead, Plan, Report, Row, Tally};
use hwcode_evals::sessions::Spent;
use hwcode_evals::task::{Baseline, Effort};
use hwcode_model::Dollars;

use super::capture::quoted;
use crate::cli::sessions::phase_rows;
use crate::console::text::table;

const INDENT: &str = "      ";

pub fn report(report: &Report) -> String {
    let Plan { runs, variants, .. } = &report.plan;
    let has_work = report.results.iter().any(|row| row.attempt.effort.spent.steps > 0);
    let is_sample = has_work && (*runs > 1 || variants.len() > 1);
    let width = report.results.iter().map(|row| verdict(row, &report.plan).chars().count()).max().unwrap_or(0);
    let mut lines: Vec<_> = report.results.iter().flat_map(|row| attempt(row, &report.plan, width)).collect();
    if is_sample {
        lines.extend([String::new(), rates(report)]);
    }
    if let Some(Lead { rate: lead, interval: [least, most], may_be_chance, .. }) = report.lead().filter(|_| is_sample) {
        let meaning = if may_be_chance { "which may be chance" } else { "which is unlikely to be chance" };
        let [lead, least, most] = [lead, least, most].map(|share| format!("{:+.0}", share * 100.0));
        lines.push(format!("\n{} against {}: {lead} points ({least} to {most}), {meaning}", variants[1], variants[0]));
    }
    let Tally { rate, input, output, cost, .. } = report.tally(None, None);
    let shard = report.shard.map(|shard| format!(" · shard {}/{}", shard.index, shard.of)).unwrap_or_default();
    let cost = cost.map(|cost| format!(" · {}", Dollars(cost))).unwrap_or_default();
    lines.push(format!("\n{}/{} passed · {input} in / {output} out tokens{cost}{shard}", rate.passed, rate.attempts));
    lines.join("\n")
}

pub fn verdict(row: &Row, plan: &Plan) -> String {
    let side = if plan.variants.len() > 1 { format!(" [{}]", row.variant) } else { String::new() };
    let run = if plan.runs > 1 { format!(" #{}", row.run) } else { String::new() };
    format!("{}  {}{side}{run}", if row.attempt.passed { "pass" } else { "FAIL" }, row.task)
}

pub fn recorded(Baseline { effort, check_passed, .. }: &Baseline) -> String {
    let Spent { steps, usage, models, .. } = &effort.spent;
    let check = check_passed.map_or("", |passed| if passed { ", check passed" } else { ", check failed" });
    let models = models.keys().cloned().collect::<Vec<_>>().join(" and ");
    format!("{} in / {} out, {steps} steps on {models}{check}", usage.input, usage.output)
}

fn attempt(row: &Row, plan: &Plan, width: usize) -> Vec<String> {
    let Effort { spent: Spent { steps, usage, .. }, changed, phases } = &row.attempt.effort;
    let figures =
        format!("{:>6.1}s  {:>7} in / {:>5} out  {steps} steps", row.attempt.wall_seconds, usage.input, usage.output);
    let mut details = row.attempt.failures();
    match row.baseline.as_ref().filter(|_| *steps > 0) {
        Some(baseline) => {
            let then = baseline.effort.spent.usage;
            let [input, output] = [(usage.input, then.input), (usage.output, then.output)].map(against);
            details.push(format!("recorded run: {}", recorded(baseline)));
            details.push(format!("this run:     {input} in / {output} out, {steps} steps"));
            details.extend(files(changed, &baseline.effort.changed));
        }
        None => details.extend((!changed.is_empty()).then(|| format!("changed: {}", some_of(changed)))),
    }
    if !phases.is_empty() {
        let before = |phase: &str| match row.baseline.as_ref().and_then(|baseline| baseline.effort.phases.get(phase)) {
            Some(then) => {
                format!("recorded: {} steps, {} in / {} out", then.steps, then.usage.input, then.usage.output)
            }
            None => String::new(),
        };
        let rows = phase_rows("", "phase", phases).into_iter().map(|[name, steps, input, output, time, cost]| {
            let before = before(&name);
            [name, steps, input, output, time, cost, before]
        });
        details.push(table(&rows.collect::<Vec<_>>()));
    }
    if let Some(kept) = &row.attempt.kept {
        let [project, home] = ["project", "home"].map(|name| quoted(&kept.join(name).display().to_string()));
        details.push(format!("kept: cd {project} && HWCODE_HOME={home} hwcode sessions show latest"));
    }
    let details = details.iter().flat_map(|text| text.lines()).map(|line| format!("{INDENT}{}", line.trim_end()));
    [format!("{:width$}  {figures}", verdict(row, plan))].into_iter().chain(details).collect()
}

fn against((now, then): (u64, u64)) -> String {
    if then == 0 { now.to_string() } else { format!("{now} ({:+.0}%)", (now as f64 / then as f64 - 1.0) * 100.0) }
}

fn files(now: &[String], then: &[String]) -> Vec<String> {
    if now == then {
        return vec![format!("same files changed ({})", now.len())];
    }
    let only = |label: &str, these: &[String], those: &[String]| {
        let own: Vec<_> = these.iter().filter(|path| those.binary_search(path).is_err()).cloned().collect();
        (!own.is_empty()).then(|| format!("changed only by {label}: {}", some_of(&own)))
    };
    only("this run", now, then).into_iter().chain(only("the recorded run", then, now)).collect()
}

fn rates(report: &Report) -> String {
    let sides = |cell: &dyn Fn(&str) -> String| {
        [0, 1].map(|side| report.plan.variants.get(side).map(|name| cell(name)).unwrap_or_default())
    };
    let row = |name: &str, task: Option<&str>| {
        let [first, second] = sides(&|side| {
            let Tally { rate, input, output, .. } = report.tally(task, Some(side));
            let [share, least, most] = [rate.rate, rate.interval[0], rate.interval[1]].map(|share| share * 100.0);
            match (input + output).checked_div(rate.attempts as u64) {
                Some(tokens) => format!(
                    "{}/{} {share:.0}% ({least:.0}–{most:.0}%), {tokens} tokens each",
                    rate.passed, rate.attempts
                ),
                None => "-".into(),
            }
        });
        [name.to_owned(), first, second]
    };
    let [first, second] = sides(&str::to_owned);
    let tasks = report.plan.tasks.iter().map(|task| row(task, Some(task)));
    let rows: Vec<_> = [["passed (95% interval)".into(), first, second]]
        .into_iter()
        .chain(tasks)
        .chain([row("in all", None)])
        .collect();
    table(&rows)
}
