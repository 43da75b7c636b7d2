//! A run's log as a page for people: the path taken, checks, approvals, diffs, and time and cost by phase.

use std::collections::BTreeMap;
use std::path::Path;

use hwcode_core::{Fault, Log, Record, excerpt, snapshot_store, some_of};
use hwcode_engine::{CheckResult, Event, Run, RunView};
use hwcode_guard::Redactor;
use hwcode_model::{Models, Usage, cost};
use hwcode_snapshot::TreeId;
use indexmap::IndexMap;
use serde::Serialize;

use crate::markup::{self, Block};

/// A CI job's summary takes 1 MB.
const DIFF_BYTES: usize = 400_000;

#[derive(Serialize)]
pub struct Report {
    run: RunView,
    path: Vec<Visit>,
    phases: IndexMap<String, Spent>,
}

#[derive(Default, Serialize)]
struct Visit {
    phase: String,
    item: Option<usize>,
    summary: String,
    checks: Vec<CheckResult>,
    /// What people said, and why the visit ended badly if it did.
    notes: Vec<String>,
    diff: String,
    #[serde(skip)]
    tree: Option<TreeId>,
}

#[derive(Clone, Default, Serialize)]
struct Spent {
    seconds: f64,
    steps: u64,
    usage: BTreeMap<String, Usage>,
    /// In dollars, if every model that was used has a price.
    cost: Option<f64>,
}

impl Report {
    pub fn read(log: &Path, state_folder: &Path, prices: &Models, redactor: &Redactor) -> Result<Self, Fault> {
        let (is_live, (header, entries)) = (Log::is_live(log), Log::read(log)?);
        let begun = entries.iter().position(|entry| entry.kind == "run.started").map_or(0, |index| index + 1);
        let mut run = Run::fold(&entries[..begun])?;
        let (mut path, mut phases, mut last_tree) = (Vec::<Visit>::new(), IndexMap::<String, Spent>::new(), None);
        for entry in &entries[begun..] {
            let (spent, before) = (phases.entry(run.state().visit.phase.clone()).or_default(), run.worked());
            run.apply(entry)?;
            spent.seconds += (run.worked() - before).as_secs_f64();
            if let Some(Record::Assistant { usage, model, .. } | Record::Summarised { usage, model }) =
                entry.decode()?
            {
                spent.steps += u64::from(entry.kind == "message.assistant");
                *spent.usage.entry(model).or_default() += usage;
            }
            match (entry.decode()?, path.last_mut()) {
                (Some(Event::Entered { phase, item, tree, .. }), _) => {
                    last_tree = Some(tree.clone());
                    path.push(Visit { phase, item: item.map(|index| index + 1), tree: Some(tree), ..Visit::default() });
                }
                (Some(Event::Paused { tree, .. }), _) => last_tree = Some(tree),
                (Some(event), Some(visit)) => visit.see(event),
                _ => {}
            }
        }
        phases.values_mut().for_each(|spent| spent.cost = cost(&spent.usage, prices).map(|dollars| dollars.0.abs()));

        let (store, mut room) = (snapshot_store(state_folder, &header.root), DIFF_BYTES);
        let ends: Vec<Option<TreeId>> =
            path.iter().skip(1).map(|visit| visit.tree.clone()).chain([last_tree]).collect();
        for (visit, end) in path.iter_mut().zip(ends) {
            let Some((from, to)) = visit.tree.as_ref().zip(end).filter(|(from, to)| *from != to) else { continue };
            match store.diff(from, &to, &|_| true) {
                Ok(diff) => visit.diff = excerpt(&redactor.redact(&diff), room),
                Err(error) => visit.notes.push(format!("The diff is no longer kept: {error}")),
            }
            room = room.saturating_sub(visit.diff.len());
        }
        Ok(Self { run: run.view(is_live), path, phases })
    }

    pub fn markdown(&self) -> String {
        markup::markdown(&self.blocks())
    }

    pub fn html(&self) -> String {
        markup::html(&self.title(), &self.blocks())
    }

    fn title(&self) -> String {
        format!("Run {} of {}: {}", self.run.id, self.run.workflow, self.run.status)
    }

    fn blocks(&self) -> Vec<Block> {
        let run = &self.run;
        let mut names: Vec<&str> = self.path.iter().map(|visit| visit.phase.as_str()).collect();
        names.dedup();
        let facts = [
            ("Request", excerpt(&run.request, 2_000)),
            ("Path", names.join(" → ")),
            ("Started", hwcode_core::moment(run.started)),
            ("Sandbox", run.sandbox.clone().unwrap_or_default()),
            ("Changed", some_of(&run.changed)),
        ];
        let facts = facts.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}: {value}"));
        let mut blocks =
            vec![Block::Heading(1, self.title()), Block::List(facts.chain(run.warnings.clone()).collect())];
        if let Some(open) = &run.question {
            blocks.push(Block::Heading(2, format!("Waiting in {}", run.phase)));
            if let Some(gate) = &open.gate {
                blocks.push(Block::Text(gate.question.clone()));
                blocks.extend(gate.remarks.iter().map(|remark| Block::Text(remark.to_string())));
                let values = gate.values.iter().map(|(name, value)| format!("{name} = {value}"));
                let shown: Vec<String> =
                    gate.files.keys().cloned().chain(values).chain(gate.commands.clone()).collect();
                blocks.extend((!shown.is_empty()).then_some(Block::List(shown)));
            }
            blocks.push(Block::Output(open.answer_with.join("\n")));
        }
        blocks.extend(
            run.report.iter().flat_map(|why| [Block::Heading(2, "Why it failed".into()), Block::Output(why.clone())]),
        );
        blocks.extend([Block::Heading(2, "Time and cost".into()), self.spending()]);
        if !run.approvals.is_empty() {
            let rows = run.approvals.iter().map(|it| {
                [
                    it.phase.clone(),
                    hwcode_core::moment(it.time),
                    it.digest.clone(),
                    if it.holds { "yes" } else { "no" }.into(),
                ]
            });
            blocks.extend([Block::Heading(2, "Approvals".into()), table(["Phase", "Time", "Digest", "Holds"], rows)]);
        }
        blocks.push(Block::Heading(2, "Step by step".into()));
        blocks.extend(self.path.iter().enumerate().flat_map(|(index, visit)| visit.blocks(index + 1)));
        blocks
    }

    fn spending(&self) -> Block {
        let row = |name: &str, all: &[&Spent]| {
            let tokens: u64 = all.iter().flat_map(|spent| spent.usage.values()).map(Usage::total).sum();
            let dollars = all.iter().map(|spent| spent.cost).sum::<Option<f64>>().filter(|_| tokens > 0);
            [
                name.to_owned(),
                format!("{:.1} s", all.iter().map(|spent| spent.seconds).sum::<f64>().abs()),
                all.iter().map(|spent| spent.steps).sum::<u64>().to_string(),
                tokens.to_string(),
                dollars.map_or("-".into(), |dollars| hwcode_model::Dollars(dollars).to_string()),
            ]
        };
        let total = row("In all", &self.phases.values().collect::<Vec<_>>());
        let rows = self.phases.iter().map(|(name, spent)| row(name, &[spent])).chain([total]);
        table(["Phase", "Working time", "Steps", "Tokens", "Cost"], rows)
    }
}

fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    Block::Table([heading.map(String::from)].into_iter().chain(rows).map(Vec::from).collect())
}

impl Visit {
    fn see(&mut self, event: Event) {
        match event {
            Event::Worked { summary, .. } => self.summary = summary,
            Event::Checked { results, .. } | Event::Rechecked { results, .. } => self.checks.extend(results),
            Event::Revised { comment } => self.notes.push(format!("sent back: {comment}")),
            event => self.notes.extend(event.headline()),
        }
    }

    fn blocks(&self, number: usize) -> Vec<Block> {
        let item = self.item.map(|item| format!(", item {item}")).unwrap_or_default();
        let mut blocks = vec![Block::Heading(3, format!("{number}. {}{item}", self.phase))];
        blocks.extend((!self.summary.is_empty()).then(|| Block::Output(self.summary.clone())));
        let verdict =
            |it: &CheckResult| format!("{}: {}", if it.passed { "check passed" } else { "check failed" }, it.check);
        let lines: Vec<String> =
            self.checks.iter().map(verdict).chain(self.notes.iter().map(|it| excerpt(it, 1_000))).collect();
        blocks.extend((!lines.is_empty()).then_some(Block::List(lines)));
        blocks.extend(self.checks.iter().rfind(|check| !check.passed).map(|check| Block::Output(check.detail.clone())));
        blocks.extend((!self.diff.is_empty()).then(|| Block::Diff(self.diff.clone())));
        blocks
    }
}
