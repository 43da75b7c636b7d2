//! What a session did and what it cost, in one pass over its log.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hwcode_core::{
    Answer, Entry, Fact, Fault, Header, MAIN, Origin, Question, Record, ToolResult, ToolStatus, excerpt,
};
use hwcode_core::{snapshot_store, subject_of};
use hwcode_engine::Event;
use hwcode_engine::machine::{self, Stage};
use hwcode_model::{Models, Usage, cost};
use hwcode_sandbox::{Exit, leftovers::is_cache};
use hwcode_snapshot::TreeId;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CheckRun, Reader};

const LONGEST_NOTE: usize = 300;
/// The time before these lines was the person's.
const AFTER_A_WAIT: [&str; 6] =
    ["run.resumed", "run.cancelled", "question.answered", "context.started", "own.started", "message.user"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub steps: u64,
    #[serde(flatten)]
    pub usage: Usage,
    /// Without the waits for a person.
    pub seconds: f64,
    /// In dollars, if every model that was used has a price.
    pub cost: Option<f64>,
    pub models: BTreeMap<String, Usage>,
}

#[derive(Debug, Default, Serialize)]
pub struct ToolUse {
    pub calls: u64,
    pub failed: u64,
    pub refused: u64,
}

#[derive(Debug, Serialize)]
pub struct Tainted {
    pub seq: u64,
    pub actor: String,
    pub source: String,
}

#[derive(Debug, Serialize)]
pub struct Asked {
    pub seq: u64,
    pub actor: String,
    pub question: String,
    pub answer: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Rating {
    pub seq: u64,
    pub good: bool,
    pub comment: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    pub id: String,
    pub workflow: Option<String>,
    /// Of a run: `done`, `failed`, `cancelled` or `unfinished`.
    pub status: Option<&'static str>,
    pub started: Timestamp,
    #[serde(flatten)]
    pub spent: Spent,
    pub phases: IndexMap<String, Spent>,
    pub actors: IndexMap<String, Spent>,
    /// The person's messages.
    pub turns: u64,
    pub compactions: u64,
    pub tools: BTreeMap<String, ToolUse>,
    /// What the file tools changed. [`Stats::find_changes`] knows about commands too.
    pub changed: BTreeSet<String>,
    /// Whether the last check passed, unless files were edited after it.
    pub check_passed: Option<bool>,
    pub taints: Vec<Tainted>,
    pub questions: Vec<Asked>,
    pub ratings: Vec<Rating>,
    #[serde(skip)]
    pub(crate) trail: Trail,
}

/// What the rest of this crate needs to know of a session.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    pub root: PathBuf,
    pub last_seq: u64,
    pub first_prompt: Option<(u64, String)>,
    pub said: String,
    /// The last check that passed, or failing that the last that may have. A linter does not displace a test.
    pub best_check: Option<CheckRun>,
    pub trees: Option<(TreeId, TreeId)>,
    pub run: Option<machine::State>,
    rewound: Vec<Range<u64>>,
    cwd: PathBuf,
    last_time: Timestamp,
    /// The tool and the subject of each call without a result, by actor and id.
    open_calls: HashMap<(String, String), (String, String)>,
}

impl Stats {
    pub fn best_check(&self) -> Option<&CheckRun> {
        self.trail.best_check.as_ref()
    }

    pub fn read(log: &Path, prices: &Models) -> Result<Self, Fault> {
        let mut reader = Reader::open(log)?;
        let Header { id, workflow, root, cwd, .. } = reader.header.clone();
        let mut stats = Self { id, workflow, trail: Trail { root, cwd, ..Trail::default() }, ..Self::default() };
        while let Some(entry) = reader.entry()? {
            stats.see(&entry)?;
        }
        stats.status = stats.trail.run.as_ref().map(|run| match run.stage {
            Stage::Done => "done",
            Stage::Failed { .. } => "failed",
            Stage::Cancelled => "cancelled",
            _ => "unfinished",
        });
        for spent in stats.phases.values_mut().chain(stats.actors.values_mut()).chain([&mut stats.spent]) {
            spent.cost = cost(&spent.models, prices).map(|dollars| dollars.0.abs());
            spent.seconds = (spent.seconds * 1000.0).round() / 1000.0;
        }
        Ok(stats)
    }

    /// Compares the session's first and last snapshots, if they are still kept.
    pub fn find_changes(&mut self, state_folder: &Path) {
        let Trail { root, trees: Some((first, last)), .. } = &self.trail else { return };
        if let Ok(changes) = snapshot_store(state_folder, root).changes(first, last) {
            let own = changes.into_iter().filter(|change| !change.path.ancestors().any(|path| is_cache(root, path)));
            self.changed = own.map(|change| change.path.display().to_string()).collect();
        }
    }

    /// Whether no rewind has taken this line back.
    pub(crate) fn stands(&self, seq: u64) -> bool {
        !self.trail.rewound.iter().any(|taken| taken.contains(&seq))
    }

    fn see(&mut self, entry: &Entry) -> Result<(), Fault> {
        let since = std::mem::replace(&mut self.trail.last_time, entry.time);
        if std::mem::replace(&mut self.trail.last_seq, entry.seq) == 0 {
            self.started = entry.time;
        } else if !AFTER_A_WAIT.contains(&entry.kind.as_str()) && !entry.kind.starts_with("session.") {
            let seconds = entry.time.duration_since(since).as_secs_f64().max(0.0);
            self.charge(&entry.actor, |spent| spent.seconds += seconds);
        }
        match entry.decode_any()? {
            Some(record) => self.see_record(entry, record),
            None => entry.decode_any()?.into_iter().for_each(|event| self.see_event(entry, event)),
        }
        Ok(())
    }

    fn charge(&mut self, actor: &str, add: impl Fn(&mut Spent)) {
        add(&mut self.spent);
        add(self.actors.entry(actor.to_owned()).or_default());
        if let Some(run) = &self.trail.run {
            add(self.phases.entry(run.visit.phase.clone()).or_default());
        }
    }

    fn pay(&mut self, actor: &str, steps: u64, model: &str, usage: Usage) {
        self.charge(actor, |spent| {
            spent.steps += steps;
            spent.usage += usage;
            *spent.models.entry(model.to_owned()).or_default() += usage;
        });
    }

    fn see_record(&mut self, entry: &Entry, record: Record) {
        let (seq, actor) = (entry.seq, &entry.actor);
        match record {
            Record::User { text, origin: Origin::Person, .. } if actor == MAIN => {
                self.turns += 1;
                self.trail.first_prompt.get_or_insert((seq, text));
            }
            Record::Assistant { reply, usage, model, .. } => {
                self.pay(actor, 1, &model, usage);
                for call in reply.calls {
                    self.tools.entry(call.name.clone()).or_default().calls += 1;
                    let subject = if call.name == "shell" { subject_of(&call) } else { String::new() };
                    self.trail.open_calls.insert((actor.clone(), call.id), (call.name, subject));
                }
            }
            Record::Summarised { model, usage } => self.pay(actor, 0, &model, usage),
            Record::Compacted { .. } => self.compactions += 1,
            Record::ToolFinished(result) => self.see_result(actor, result),
            Record::Tree { tree, .. } | Record::Settled { tree } => self.see_tree(tree),
            Record::Moved { cwd, .. } => self.trail.cwd = cwd,
            Record::Tainted { source, .. } => self.taints.push(Tainted { seq, actor: actor.clone(), source }),
            Record::Asked { question, .. } => match question {
                Question::Approval { tool, reason, .. } => self.ask(entry, &format!("{tool}: {reason}")),
                Question::Form { text, .. } | Question::Confirm { text, .. } | Question::Gate { text, .. } => {
                    self.ask(entry, &text)
                }
            },
            Record::Answered { answer, .. } => match answer {
                Answer::Approve { .. } | Answer::Remember => self.answer(entry, "yes"),
                Answer::Revise { comment } => self.answer(entry, &format!("no {comment}")),
                Answer::Values { values } => {
                    self.answer(entry, &values.into_iter().map(|it| it.1).collect::<Vec<_>>().join(", "))
                }
                Answer::Nobody => self.answer(entry, "no, as nobody could be asked"),
            },
            Record::Rated { good, comment } => self.ratings.push(Rating { seq, good, comment }),
            Record::Rewound(rewound) => {
                self.trail.rewound.push(rewound.to..seq);
                self.ratings.retain(|rating| rating.seq < rewound.to);
                self.trail.first_prompt.take_if(|(seq, _)| *seq >= rewound.to);
                self.check_passed = None;
            }
            _ => {}
        }
    }

    fn see_result(&mut self, actor: &str, result: ToolResult) {
        let (tool, command) = self.trail.open_calls.remove(&(actor.to_owned(), result.call)).unwrap_or_default();
        if let Some(used) = self.tools.get_mut(&tool) {
            used.failed += u64::from(result.status == ToolStatus::Failed);
            used.refused += u64::from(result.status == ToolStatus::Refused);
        }
        let (mut exit, mut folder) = (None, self.trail.cwd.clone());
        for fact in result.facts {
            match fact {
                Fact::Changed { path, .. } => {
                    self.changed.insert(path.strip_prefix(&self.trail.root).unwrap_or(&path).display().to_string());
                    self.check_passed = None;
                }
                Fact::MovedTo(moved) => folder = moved,
                Fact::Ran { exit: ended, jobs_running: false } => exit = Some(ended),
                _ => {}
            }
        }
        if actor == MAIN {
            self.trail.cwd.clone_from(&folder);
        }
        let Some(check) = exit.and_then(|exit| CheckRun::in_line(&command, exit == Exit::Code(0), folder)) else {
            return;
        };
        self.check_passed = check.passed;
        let has_passed = self.trail.best_check.as_ref().is_some_and(|best| best.passed.is_some());
        let is_weaker = has_passed && check.is_lint() && self.best_check().is_some_and(|best| !best.is_lint());
        if check.passed.unwrap_or(!has_passed) && !is_weaker {
            self.trail.best_check = Some(check);
        }
    }

    fn see_event(&mut self, entry: &Entry, event: Event) {
        if let Some(run) = &mut self.trail.run {
            // A run that cannot be resumed can still be counted.
            let _ = run.apply(&event);
        }
        match event {
            Event::Started(started) => {
                self.trail.first_prompt = Some((entry.seq, started.values.request.clone()));
                self.trail.run = Some(machine::State::new(*started));
            }
            Event::Entered { tree, .. } | Event::Paused { tree, .. } => self.see_tree(tree),
            Event::Checked { results, failure, .. } if !results.is_empty() => {
                self.check_passed = Some(failure.is_none())
            }
            Event::GateOpened(shown) => self.ask(entry, &shown.question),
            Event::FormAsked { fields } => {
                self.ask(entry, &format!("a form: {}", fields.into_keys().collect::<Vec<_>>().join(", ")))
            }
            Event::BackAsked { to, .. } => self.ask(entry, &format!("Go back to phase `{to}`?")),
            Event::StraysFound { paths, .. } => {
                self.ask(entry, &format!("Accept the changes to {}?", paths.join(", ")))
            }
            Event::CommandCut {} => self.ask(entry, "Run the interrupted command again?"),
            Event::Approved { .. } | Event::Confirmed {} | Event::StraysAccepted { .. } => self.answer(entry, "yes"),
            Event::Revised { comment } => self.answer(entry, &format!("no {comment}")),
            Event::Stale {} => self.answer(entry, "none: what it showed had changed"),
            Event::Worked { summary, .. } if summary.is_empty() => self.answer(entry, "filled in"),
            Event::Worked { summary, .. } => self.trail.said = summary,
            _ => {}
        }
    }

    fn see_tree(&mut self, tree: TreeId) {
        let first = self.trail.trees.take().map_or_else(|| tree.clone(), |(first, _)| first);
        self.trail.trees = Some((first, tree));
    }

    fn ask(&mut self, entry: &Entry, text: &str) {
        // A sub-agent's open question is logged again by each agent above it.
        let is_passed_up = |last: &Asked| last.answer.is_none() && last.actor.starts_with(&format!("{}/", entry.actor));
        if self.questions.last().is_some_and(is_passed_up) {
            return;
        }
        let question = excerpt(text, LONGEST_NOTE);
        self.questions.push(Asked { seq: entry.seq, actor: entry.actor.clone(), question, answer: None });
    }

    fn answer(&mut self, entry: &Entry, text: &str) {
        if let Some(asked) = self.questions.iter_mut().rfind(|asked| asked.actor == entry.actor) {
            asked.answer.get_or_insert_with(|| excerpt(text.trim_end(), LONGEST_NOTE));
        }
    }
}
