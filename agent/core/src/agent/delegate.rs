//! Runs sub-agents. Each is an agent of its own over the same log, door and sandbox.
//!
//! None outlives the call that runs it. When one has a question they all stop, its parent logs the question as that of
//! its own call, and after the answer they are folded from the log again.

use std::fmt::Write;
use std::sync::Arc;

use futures_util::future::{BoxFuture, join_all};
use hwcode_guard::{Effect, Grant, covers_tool};

use super::calls::Verdict;
use super::team::Member;
use super::{Agent, Context, Limits, Pause, Setup, clip};
use crate::log::MAIN;
use crate::state::Pending;
use crate::{
    Answer, Brief, Delegate, Entry, Fact, Fault, Log, MOST_DEPTH, Output, Question, Record, State, Tool, ToolStatus,
    standing,
};

/// The tag of the message that gives a sub-agent its task.
pub(super) const BRIEF: &str = "brief";
/// The most sub-agents of one agent that run side by side. More wait their turn.
const SIDE_BY_SIDE: usize = 16;
/// In bytes. A sub-agent is there to keep its parent's context small.
const LONGEST_REPORT: usize = 50_000;

impl Agent {
    pub(super) fn is_sub_agent(&self) -> bool {
        self.actor != MAIN
    }

    /// Runs the sub-agents of the next calls. Boxed, since their turns may lead here again.
    pub(super) fn delegate(&mut self, left: Limits) -> BoxFuture<'_, Result<Option<Pause>, Fault>> {
        Box::pin(async move {
            // Once and for all of them, so that none saves a tree that another has changed.
            self.prepare_for(&[Effect::Undeclared]).await?;
            let member = self.member.get_or_insert_with(|| Member::of_new_team(left, self.inbox.clone())).clone();
            let pause = self.lead(&member).await;
            self.catch_up();
            if !self.is_sub_agent() {
                self.member = None;
            }
            pause
        })
    }

    async fn lead(&mut self, member: &Member) -> Result<Option<Pause>, Fault> {
        let mut crew = self.gather().await?;
        let turns = crew.iter_mut().map(|(_, agent)| async {
            let pause = agent.turn(Limits::default()).await;
            if let Ok(Pause::Waiting(_)) = pause {
                member.rest();
            }
            pause
        });
        let pauses = join_all(turns).await;
        self.catch_up();
        let (mut asking, mut is_unfinished) = (None, false);
        for ((call, agent), pause) in crew.into_iter().zip(pauses) {
            let (status, text) = match pause {
                Ok(Pause::Answered(report)) if !report.trim().is_empty() => (ToolStatus::Done, report),
                Ok(Pause::Waiting(question)) => {
                    asking.get_or_insert((call, agent.sign(question)));
                    continue;
                }
                Ok(Pause::Interrupted | Pause::Spent(_)) => {
                    is_unfinished = true;
                    continue;
                }
                Ok(_) => (ToolStatus::Failed, "The sub-agent gave no report.".to_owned()),
                Err(fault) => (ToolStatus::Failed, format!("The sub-agent failed: {fault}. What it changed stays.")),
            };
            let report = Fact::Reported { is_tainted: self.state.taint.is_tainted() };
            self.conclude("agent", call, status, Output::text(clip(&text, LONGEST_REPORT)).with(report)).await?;
        }
        Ok(match asking {
            _ if self.is_interrupted() => None,
            Some((call, question)) => {
                self.commit(Record::Asked { call, question: question.clone() })?;
                Some(Pause::Waiting(question))
            }
            None if !is_unfinished => None,
            // With budget left they only rest, for the question of an agent on another branch.
            None => member.spent().map(Pause::Spent).or(self.is_sub_agent().then_some(Pause::Interrupted)),
        })
    }

    /// Starts or resumes the sub-agents of the calls that come next, as far as the door and the hooks clear them.
    async fn gather(&mut self) -> Result<Vec<(String, Agent)>, Fault> {
        let is_resumed = self.state.pending.iter().any(|pending| pending.delegate.is_some());
        let entries = if is_resumed { Log::read(self.log_path())?.1 } else { Vec::new() };
        let (entries, mut crew) = (standing(&entries)?, Vec::new());
        for pending in self.state.pending.iter().take(SIDE_BY_SIDE).cloned().collect::<Vec<_>>() {
            let call = pending.call.id.clone();
            if let Pending { delegate: Some(delegate), answer, .. } = pending {
                crew.push((call.clone(), self.resume_sub_agent(call, delegate, answer, &entries)?));
                continue;
            }
            let Verdict::Run(cleared) = self.judge(pending, &self.workspace()) else { break };
            let Some(brief) = cleared.action.brief() else { break };
            if self.hooks_clear(&cleared.name, &cleared.pending).await? {
                self.commit(Record::ToolStarted { call: call.clone(), tool: cleared.name, grant: Grant::default() })?;
                crew.push((call.clone(), self.start_sub_agent(call, brief)?));
            }
        }
        Ok(crew)
    }

    fn start_sub_agent(&mut self, call: String, brief: Brief) -> Result<Agent, Fault> {
        let Brief { prompt, instructions, role } = brief;
        let delegate = Delegate { actor: format!("{}/{}", self.actor, self.state.sub_agents + 1), role };
        self.commit(Record::Delegated { call, delegate: delegate.clone() })?;
        let mut agent = self.sub_agent(delegate);
        let mut role = format!("{}\n{instructions}", hwcode_templates::SUB_AGENT);
        if self.rights.locked {
            let _ =
                write!(role, "\nYou are in {}, which may write {}.", self.rights.scope.name, self.rights.scope.write);
        }
        agent.start_context(Some(role))?;
        agent.tell(BRIEF, prompt)?;
        agent.take_over_from(self);
        Ok(agent)
    }

    fn resume_sub_agent(
        &mut self,
        call: String,
        delegate: Delegate,
        answer: Option<Answer>,
        entries: &[&Entry],
    ) -> Result<Agent, Fault> {
        // This uses the answer up. After a crash the question may come again, but no answer can meet the next one.
        self.commit(Record::Delegated { call, delegate: delegate.clone() })?;
        let mut agent = self.sub_agent(delegate);
        for entry in entries.iter().filter(|entry| entry.actor == agent.actor) {
            if let Some(record) = entry.decode_any()? {
                agent.state.apply(&record);
                agent.context.apply(record);
            }
        }
        if let Some((waiting, answer)) = agent.state.waiting().zip(answer) {
            agent.commit(Record::Answered { call: waiting.call.id.clone(), answer })?;
        }
        agent.take_over_from(self);
        Ok(agent)
    }

    /// What holds for the session is the parent's to say, whatever the sub-agent's own lines made of it.
    fn take_over_from(&mut self, parent: &Agent) {
        self.state.standing.clone_from(&parent.state.standing);
        self.state.tree_is_saved = parent.state.tree_is_saved;
    }

    fn sub_agent(&self, Delegate { actor, role }: Delegate) -> Agent {
        let may_delegate = actor.matches('/').count() < MOST_DEPTH;
        let is_given = |(name, tool): &&(String, Arc<dyn Tool>)| {
            let admits = |listed: &String| covers_tool(listed, name) || tool.classes().contains(&listed.as_str());
            let is_listed = role.tools.as_ref().is_none_or(|listed| listed.iter().any(admits));
            let is_kept =
                !tool.is_delegable() || self.drivers_tools.contains(name) || (name == "agent" && !may_delegate);
            // The `mcp` tool would lead to any server's tool that is taken away.
            is_listed && !is_kept && !role.without.iter().any(|denied| admits(denied) || covers_tool(name, denied))
        };
        Agent {
            tools: self.tools.iter().filter(is_given).cloned().collect(),
            drivers_tools: Vec::new(),
            setup: Setup { tools: Vec::new(), ..self.setup.clone() },
            features: self.features.clone(),
            hooks: self.hooks.clone(),
            journal: self.journal.clone(),
            state: State::under(&self.state),
            context: Context::default(),
            own_sandbox: None,
            rights: self.rights.clone(),
            safeguards: self.safeguards.clone(),
            reached: Arc::default(),
            model_name: role.model.clone().or_else(|| self.model_name.clone()),
            restated: String::new(),
            repeats: Default::default(),
            store: self.store.clone(),
            has_logged_backend: self.has_logged_backend,
            left_out: Vec::new(),
            unclaimed_events: None,
            events: self.events.clone(),
            inbox: Default::default(),
            cancel: self.cancel.clone(),
            member: self.member.clone(),
            actor,
        }
    }

    /// Says whose question it is, unless it only passes through.
    fn sign(&self, mut question: Question) -> Question {
        let who = format!("sub-agent {}", self.actor.trim_start_matches(MAIN).trim_start_matches('/'));
        match &mut question {
            _ if self.state.waiting().is_some_and(|pending| pending.delegate.is_some()) => {}
            Question::Approval { reason, .. } => *reason = format!("{reason} ({who})"),
            Question::Form { text, .. } | Question::Confirm { text, .. } | Question::Gate { text, .. } => {
                *text = format!("{text} ({who})");
            }
        }
        question
    }
}
