//! Which attempts a suite is made of, how they are shared out, and what they came to.

mod interval;

use std::path::PathBuf;
use std::str::FromStr;

use hwcode_authoring::rehearsal::{Outcome, Suite, junit};
use hwcode_core::Fault;
pub use interval::{Lead, Rate};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::attempt::Attempt;
use crate::stored::{self, VERSION};
use crate::task::{Baseline, Task};

/// The same on every machine that runs a shard of the same suite.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub tasks: Vec<String>,
    /// The sides of a comparison, or just one.
    pub variants: Vec<String>,
    pub runs: usize,
    /// Of the tasks' files and the models' names.
    pub digest: String,
    /// Of the tasks' files alone.
    #[serde(default)]
    pub tasks_digest: Option<String>,
}

/// One attempt that a plan calls for. `task` and `variant` are places in the plan's lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub index: usize,
    pub task: usize,
    pub variant: usize,
    pub run: usize,
}

/// `index` is from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub of: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, of)| Some((index.trim().parse().ok()?, of.trim().parse().ok()?)));
        let shard = numbers.map(|(index, of)| Self { index, of }).filter(|shard| (1..=shard.of).contains(&shard.index));
        shard.ok_or("write it as I/N, with I from 1 to N")
    }
}

impl Plan {
    pub fn new(tasks: &[Task], variants: Vec<String>, models: &[String], runs: usize) -> Self {
        let texts: Vec<_> = tasks.iter().map(|task| task.text.replace("\r\n", "\n")).collect();
        let digest = hwcode_snapshot::digest(json!([texts, models]).to_string().as_bytes());
        let tasks_digest = Some(hwcode_snapshot::digest(json!(texts).to_string().as_bytes()));
        Self { tasks: tasks.iter().map(|task| task.spec.name.clone()).collect(), variants, runs, digest, tasks_digest }
    }

    /// Dealt out in turn, so that a slow task's runs go to different shards.
    pub fn slots(&self, shard: Option<Shard>) -> Vec<Slot> {
        let (sides, per_task) = (self.variants.len(), self.variants.len() * self.runs);
        let is_mine = |index: &usize| shard.is_none_or(|shard| index % shard.of == shard.index - 1);
        let slot =
            |index| Slot { index, task: index / per_task, variant: index % sides, run: index % per_task / sides + 1 };
        (0..self.tasks.len() * per_task).filter(is_mine).map(slot).collect()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    /// Among all of the plan's attempts.
    pub index: usize,
    pub task: String,
    pub variant: String,
    pub run: usize,
    #[serde(flatten)]
    pub attempt: Attempt,
    pub baseline: Option<Baseline>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    version: u64,
    pub plan: Plan,
    pub shard: Option<Shard>,
    pub results: Vec<Row>,
}

/// What some attempts came to.
#[derive(Debug, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    pub rate: Rate,
    pub input: u64,
    pub output: u64,
    pub steps: u64,
    pub cost: Option<f64>,
}

impl Report {
    pub fn new(plan: Plan, shard: Option<Shard>, mut results: Vec<Row>) -> Self {
        results.sort_by_key(|row| row.index);
        Self { version: VERSION, plan, shard, results }
    }

    /// Every attempt must be there once, or a lost shard would pass for a green suite.
    pub fn merge(files: &[PathBuf]) -> Result<Self, Fault> {
        let (mut plan, mut results, mut shards) = (None::<Plan>, Vec::new(), Vec::new());
        for file in files {
            let part: Self = stored::json(file, "hwcode eval --json")?;
            if *plan.get_or_insert_with(|| part.plan.clone()) != part.plan {
                return Err(Fault::usage(format!(
                    "{} is of another suite than {}",
                    file.display(),
                    files[0].display()
                ))
                .hint("run every shard with the same tasks, model, --runs and --compare"));
            }
            results.extend(part.results);
            shards.push(part.shard.map_or("an unsharded run".into(), |shard| format!("{}/{}", shard.index, shard.of)));
        }
        let merged = Self::new(plan.ok_or_else(|| Fault::usage("there is no report to merge"))?, None, results);
        let planned =
            merged.plan.tasks.len().saturating_mul(merged.plan.variants.len()).saturating_mul(merged.plan.runs);
        if planned == 0 || !merged.results.iter().map(|row| row.index).eq(0..planned) {
            return Err(Fault::new(format!("the reports do not hold each of the suite's {planned} attempts once"))
                .cause(format!("they are of {}", shards.join(", ")))
                .hint("give the report of every shard, once"));
        }
        Ok(merged)
    }

    /// Two saved reports of the same tasks, as the sides of one comparison.
    pub fn compare(files: [&String; 2]) -> Result<Self, Fault> {
        let [first, second] = files.map(|file| Self::merge(&[file.into()]));
        let (first, second) = (first?, second?);
        let refusal = Fault::usage(format!("cannot compare {} with {}", files[0], files[1]));
        let digests = first.plan.tasks_digest.as_ref().zip(second.plan.tasks_digest.as_ref());
        if files[0] == files[1] || first.plan.variants.len() + second.plan.variants.len() != 2 {
            return Err(refusal.hint("give two different reports, each of a run without --compare or --validate"));
        } else if first.plan.tasks != second.plan.tasks || digests.is_some_and(|(one, other)| one != other) {
            return Err(refusal.cause("their tasks differ").hint("run both sides on the same tasks"));
        }
        let runs = first.plan.runs.max(second.plan.runs);
        let plan = Plan { variants: files.map(String::clone).into(), runs, ..first.plan };
        let sides = [first.results, second.results].into_iter().zip(files);
        let rows = sides.flat_map(|(rows, file)| rows.into_iter().map(|row| Row { variant: file.clone(), ..row }));
        Ok(Self::new(plan, None, rows.enumerate().map(|(index, row)| Row { index, ..row }).collect()))
    }

    pub fn has_passed(&self) -> bool {
        self.results.iter().all(|row| row.attempt.passed)
    }

    /// `None` stands for all.
    pub fn tally(&self, task: Option<&str>, variant: Option<&str>) -> Tally {
        let rows = || {
            self.results
                .iter()
                .filter(|row| task.is_none_or(|it| it == row.task) && variant.is_none_or(|it| it == row.variant))
        };
        let spent = || rows().map(|row| &row.attempt.effort.spent);
        Tally {
            rate: Rate::of(rows().filter(|row| row.attempt.passed).count(), rows().count()),
            input: spent().map(|spent| spent.usage.input).sum(),
            output: spent().map(|spent| spent.usage.output).sum(),
            steps: spent().map(|spent| spent.steps).sum(),
            cost: spent()
                .filter(|spent| spent.steps > 0)
                .map(|spent| spent.cost)
                .reduce(|one, other| Some(one? + other?))
                .flatten(),
        }
    }

    /// For a comparison: by how much the second side's pass rate is above the first's.
    pub fn lead(&self) -> Option<Lead> {
        let [first, second] = self.plan.variants.as_slice() else { return None };
        self.tally(None, Some(second)).rate.lead_over(&self.tally(None, Some(first)).rate)
    }

    pub fn json(&self) -> Value {
        let of_variant = |variant: &String| {
            let tasks = self.plan.tasks.iter().map(|task| (task.clone(), json!(self.tally(Some(task), Some(variant)))));
            json!({ "variant": variant, "total": self.tally(None, Some(variant)), "tasks": tasks.collect::<Value>() })
        };
        let mut report = json!(self);
        report["total"] = json!(self.tally(None, None));
        report["variants"] = self.plan.variants.iter().map(of_variant).collect();
        report["lead"] = json!(self.lead());
        report
    }

    pub fn junit(&self) -> String {
        let case = |row: &Row| {
            let name = if self.plan.runs > 1 { format!("{} (run {})", row.task, row.run) } else { row.task.clone() };
            Outcome::new(name, row.attempt.failures(), row.attempt.wall_seconds)
        };
        let suite = |variant: &String| Suite {
            workflow: variant.clone(),
            tests: self.results.iter().filter(|row| row.variant == *variant).map(case).collect(),
            transitions: 0,
            uncovered: Vec::new(),
        };
        junit(&self.plan.variants.iter().map(suite).collect::<Vec<_>>())
    }
}
