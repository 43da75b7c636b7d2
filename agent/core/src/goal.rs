//! The driver of a standing goal: turn follows turn until the model says that it is done and the checks agree.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use hwcode_guard::FINISH;
use hwcode_model::ToolSpec;
use hwcode_sandbox::{Exit, Request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::clip;
use crate::{
    Action, Agent, Command, Driver, Entry, Fact, Fault, Kinds, Limit, Limits, Output, Pause, Prompt, Spend, Stop, Tool,
    Workspace, parse_arguments, tool_spec,
};

const GO_ON: &str = "The goal still stands. Carry on; when all of it is met, call `finish`.";
/// How many bytes of the goal are restated after a compaction.
const LONGEST_GOAL: usize = 4000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data")]
pub enum GoalRecord {
    #[serde(rename = "goal.set")]
    Set(Aim),
    #[serde(rename = "goal.checked")]
    Checked { command: String, exit: Exit },
    #[serde(rename = "goal.met")]
    Met {},
}

impl Kinds for GoalRecord {
    const FAMILIES: &'static [&'static str] = &["goal"];
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    pub text: String,
    /// Commands that must all succeed.
    pub checks: Vec<String>,
}

impl Aim {
    /// The last goal of a log, unless it was met.
    pub fn open_in(entries: &[Entry]) -> Result<Option<Self>, Fault> {
        entries.iter().try_fold(None, |open, entry| {
            Ok(match entry.decode()? {
                Some(GoalRecord::Set(aim)) => Some(aim),
                Some(GoalRecord::Met {}) => None,
                _ => open,
            })
        })
    }

    fn rules(&self) -> String {
        let checks: String =
            self.checks.iter().map(|check| format!("\nIt counts as met only if `{check}` succeeds.")).collect();
        format!("This is a standing goal: keep working until it is met, then call `finish`.{checks}")
    }
}

/// Each process that takes a goal up gets the whole budget.
pub struct Goal {
    aim: Aim,
    turns: u64,
    limits: Limits,
    before: Option<Spend>,
    turns_taken: u64,
    worked: Duration,
}

impl Goal {
    /// A prompt replaces the text of `aim`.
    pub fn new(aim: Aim, turns: u64, limits: Limits) -> Self {
        Self { aim, turns, limits, before: None, turns_taken: 0, worked: Duration::ZERO }
    }

    async fn pursue(&mut self, agent: &mut Agent, before: Spend) -> Result<Stop, Fault> {
        let began = Instant::now();
        let stop = loop {
            let time = self.limits.time.map(|time| time.saturating_sub(self.worked + began.elapsed()));
            let left = Limits { time, ..self.limits.less(before, agent.state().spent) };
            let next = match agent.work(left).await? {
                Pause::Waiting(question) => break Stop::Waiting(question),
                Pause::Interrupted => break Stop::Interrupted,
                Pause::Spent(Limit::Steps) => return Err(spent("steps")),
                Pause::Spent(Limit::Tokens) => return Err(spent("tokens")),
                Pause::Spent(Limit::Time) => return Err(spent("minutes")),
                Pause::Failed(failed) => return Err(Fault::new(failed.reason)),
                Pause::Answered(_) => GO_ON.to_owned(),
                Pause::Finished(value) => {
                    let Claim { summary, blocked } = parse_arguments(value).map_err(Fault::new)?;
                    if blocked {
                        agent.tell("goal", GO_ON.to_owned())?;
                        return Err(Fault::new("the goal was not met, as the model is blocked").cause(summary));
                    }
                    match self.failed_check(agent).await? {
                        _ if agent.is_interrupted() => break Stop::Interrupted,
                        Some(report) => report,
                        None => break agent.record(&GoalRecord::Met {}).map(|_| Stop::Answered(summary))?,
                    }
                }
            };
            // Said before the budget is judged, so that a resumed session starts from it.
            agent.tell("goal", next)?;
            self.turns_taken += 1;
            if self.turns_taken >= self.turns {
                return Err(spent("turns"));
            }
        };
        self.worked += began.elapsed();
        Ok(stop)
    }

    /// What to tell the model about the first check that fails.
    async fn failed_check(&self, agent: &mut Agent) -> Result<Option<String>, Fault> {
        let policy = agent.workflow_policy();
        let timeout = Duration::from_secs(agent.settings().shell_timeout_seconds);
        for command in &self.aim.checks {
            let request = Request {
                script: crate::Terminal::strict(command),
                cwd: agent.header().cwd.clone(),
                env: Vec::new(),
                timeout,
            };
            let ran = agent.terminal("goal")?.run(&policy, request).await?;
            let shown = agent.redactor().redact(command).into_owned();
            agent.record(&GoalRecord::Checked { command: shown, exit: ran.outcome.exit })?;
            if !ran.succeeded() {
                let report = ran.report();
                return Ok(Some(format!(
                    "The goal is not met: `{command}` failed.\n{report}\nFix the cause, then call `finish` again."
                )));
            }
        }
        Ok(None)
    }

    fn log_aim(&self, agent: &mut Agent) -> Result<(), Fault> {
        let redact = |text: &String| agent.redactor().redact_typed(text).into_owned();
        let aim = Aim { text: redact(&self.aim.text), checks: self.aim.checks.iter().map(redact).collect() };
        agent.record(&GoalRecord::Set(aim)).map(drop)
    }
}

impl Driver for Goal {
    fn drive<'a>(&'a mut self, agent: &'a mut Agent, command: Command) -> BoxFuture<'a, Result<Stop, Fault>> {
        Box::pin(async move {
            let before = *self.before.get_or_insert(agent.state().spent);
            agent.add_tool(Arc::new(Finish));
            agent.offer_new_tools()?;
            match command {
                Command::Prompt(Prompt { text, images, typed }) => {
                    self.aim.text = clip(&text, LONGEST_GOAL).into_owned();
                    self.log_aim(agent)?;
                    let whole = format!("{text}\n\n{}", self.aim.rules());
                    agent.prompt(Prompt { text: whole, images, typed: typed.or(Some(text)) }).await?;
                }
                Command::Continue => self.log_aim(agent)?,
                Command::Answer(answer) => agent.answer(answer)?,
                _ => return Err(Fault::usage("no workflow is running in this session")),
            }
            agent.restate(format!("The goal:\n{}\n{}", self.aim.text, self.aim.rules()));
            self.pursue(agent, before).await
        })
    }
}

fn spent(what: &str) -> Fault {
    Fault::new("the goal was not met")
        .cause(format!("its budget of {what} ran out"))
        .hint("resume the session to grant the budget again")
}

struct Finish;

#[derive(Serialize, Deserialize)]
struct Claim {
    #[serde(default)]
    summary: String,
    #[serde(default)]
    blocked: bool,
}

impl Tool for Finish {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "summary": { "type": "string", "description": "What you did and how you checked it" },
            "blocked": { "type": "boolean", "description": "True to give up, if only the user can get further" },
        });
        tool_spec(FINISH, "Say that the goal is met. Its checks then run.", &["summary"], properties)
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let claim: Claim = parse_arguments(arguments)?;
        let claim = Claim { summary: workspace.redactor.redact(&claim.summary).into_owned(), ..claim };
        Ok(Box::new(Output::text("Noted.").with(Fact::Finished(json!(claim)))))
    }
}
