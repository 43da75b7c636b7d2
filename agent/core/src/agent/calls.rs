//! Takes each tool call through the door, and logs its intent before its effect.

use futures_util::future::join_all;
use hwcode_guard::{Call, Decision, Effect, Grant, Preset};
use hwcode_sandbox::Network;
use serde_json::{Value, json};

use super::{Agent, Limits, Pause};
use crate::state::{Pending, Turn};
use crate::{
    Action, Answer, Fact, Fault, Moment, Output, Permit, Preview, Question, Record, ToolResult, ToolStatus, Workspace,
};

/// The most reads that run side by side.
const PARALLEL_READS: usize = 16;
/// Of the reason that the model gives, in characters. It must not crowd out the door's own.
const LONGEST_REASON: usize = 200;

pub(super) enum Verdict {
    Run(Box<Cleared>),
    Ask(Question),
    Inquire(crate::BoxFuture<'static, ()>),
    Tell(ToolStatus, String),
}

pub(super) struct Cleared {
    pub pending: Pending,
    /// That by which the door knows the call.
    pub name: String,
    pub action: Box<dyn Action>,
    effects: Vec<Effect>,
    grant: Grant,
}

impl Cleared {
    fn only_reads(&self) -> bool {
        !self.effects.is_empty() && self.effects.iter().all(|effect| matches!(effect, Effect::Read(_)))
    }
}

impl Agent {
    /// Gives every call of the last reply its result, unless something makes the turn pause first.
    pub(super) async fn run_calls(&mut self, left: Limits) -> Result<Option<Pause>, Fault> {
        let before = self.state.spent;
        while let Some(next) = self.state.pending.first().cloned() {
            if matches!(self.state.turn, Turn::Finished(_) | Turn::Failed(_)) {
                self.drop_calls("an earlier call ended the turn")?;
                break;
            }
            if self.is_interrupted() {
                self.drop_calls("the turn was interrupted")?;
                return Ok(Some(Pause::Interrupted));
            }
            self.check_root()?;
            self.take_preset()?;
            let workspace = self.workspace();
            let call = next.call.id.clone();
            let verdict = next.delegate.is_none().then(|| self.judge(next.clone(), &workspace));
            let is_for_sub_agent =
                |verdict: &Verdict| matches!(verdict, Verdict::Run(it) if it.action.brief().is_some());
            let Some(verdict) = verdict.filter(|verdict| !is_for_sub_agent(verdict)) else {
                match self.delegate(left.less(before, self.state.spent)).await? {
                    None => continue,
                    pause => return Ok(pause),
                }
            };
            match verdict {
                Verdict::Tell(status, text) => self.finish_call(call, status, Output::text(text))?,
                Verdict::Inquire(inquiry) => inquiry.await,
                Verdict::Ask(question) => {
                    if self.state.question() != Some(&question) {
                        // Nobody is asked about a call that a hook would refuse anyway.
                        if let Question::Approval { tool, .. } = &question
                            && !self.hooks_clear(tool, &next).await?
                        {
                            continue;
                        }
                        self.commit(Record::Asked { call: call.clone(), question: question.clone() })?;
                    }
                    if self.setup.attended {
                        return Ok(Some(Pause::Waiting(question)));
                    }
                    self.commit(Record::Answered { call, answer: Answer::Nobody })?;
                }
                Verdict::Run(first) => {
                    let mut batch = Vec::new();
                    for cleared in self.batch_from(*first, &workspace) {
                        if self.hooks_clear(&cleared.name, &cleared.pending).await? {
                            batch.push(cleared);
                        }
                    }
                    self.run_batch(batch, workspace).await?;
                }
            }
        }
        Ok(None)
    }

    /// Closes the calls that have no result, so that the history stays valid. Their question, if any, lapses.
    pub fn drop_calls(&mut self, because: &str) -> Result<(), Fault> {
        for pending in self.state.pending.clone() {
            let (status, text) = match pending.has_started {
                true if pending.delegate.is_some() => (
                    ToolStatus::Interrupted,
                    format!("The sub-agent was stopped, as {because}. What it changed stays."),
                ),
                true => interrupted(),
                false => (ToolStatus::Skipped, format!("Not run: {because}.")),
            };
            self.finish_call(pending.call.id, status, Output::text(text))?;
        }
        Ok(())
    }

    /// If a hook objects to the call, that is its result.
    pub(super) async fn hooks_clear(&mut self, name: &str, pending: &Pending) -> Result<bool, Fault> {
        if !self.has_hooks(Moment::BeforeTool) {
            return Ok(true);
        }
        let Some(objection) = self.consult(Moment::BeforeTool, facts_of(name, pending)).await? else { return Ok(true) };
        let refusal = Output::text(format!("Not run: {objection}"));
        self.finish_call(pending.call.id.clone(), ToolStatus::Refused, refusal).map(|()| false)
    }

    /// Logs the result of a call that ran, with a hook's objection to it.
    pub(super) async fn conclude(
        &mut self,
        name: &str,
        call: String,
        mut status: ToolStatus,
        mut output: Output,
    ) -> Result<(), Fault> {
        let pending = self.state.pending.iter().find(|pending| pending.call.id == call);
        if let Some(mut facts) = pending.filter(|_| self.has_hooks(Moment::AfterTool)).map(|it| facts_of(name, it)) {
            (facts["status"], facts["result"]) = (json!(status), json!(output.text));
            if let Some(objection) = self.consult(Moment::AfterTool, facts).await? {
                (status, output.text) = (ToolStatus::Failed, format!("It ran, but {objection}\n\n{}", output.text));
            }
        }
        self.finish_call(call, status, output)
    }

    pub(super) fn judge(&self, pending: Pending, workspace: &Workspace) -> Verdict {
        self.try_judge(pending, workspace).unwrap_or_else(|text| Verdict::Tell(ToolStatus::Failed, text))
    }

    fn try_judge(&self, pending: Pending, workspace: &Workspace) -> Result<Verdict, String> {
        let repeats = || self.tools.iter().any(|(name, tool)| *name == pending.call.name && tool.is_repeatable());
        if pending.has_started && !repeats() {
            let (status, text) = interrupted();
            return Ok(Verdict::Tell(status, text));
        }
        if pending.is_cut_off {
            return Err("Not run: your reply hit the output length limit, so this call was cut off. Send it again \
                        in smaller pieces."
                .to_owned());
        }
        let name = pending.call.name.as_str();
        let arguments = arguments_of(&pending.call.arguments);
        let named = self.tools.iter().find(|(known, _)| known == name).map(|(_, tool)| (tool, None));
        let gateway = || {
            let arguments = arguments.as_ref().ok()?;
            self.tools.iter().find_map(|(_, tool)| Some((tool, Some(tool.forward(name, arguments)?))))
        };
        let Some((tool, forwarded)) = named.or_else(gateway) else {
            let known: Vec<_> = self.tools.iter().map(|(known, _)| known.as_str()).collect();
            return Err(format!("There is no tool `{name}`. The tools are {}.", known.join(", ")));
        };
        let action = tool.prepare(forwarded.map_or(arguments, Ok)?, workspace)?;
        let (name, effects) = (action.known_as().unwrap_or(name), action.effects());
        self.refresh_secrets(&effects);
        let call = Call { tool: name, classes: tool.classes(), effects: &effects, cwd: &workspace.cwd };
        let (grant, question) = match self.door().decide(&call) {
            Decision::Deny { reason } => return Ok(Verdict::Tell(ToolStatus::Refused, reason)),
            _ if let Some(inquiry) = action.inquiry(workspace) => return Ok(Verdict::Inquire(inquiry)),
            Decision::Allow(grant) => (grant, action.question()),
            Decision::Ask { mut reason, grant, standing } => {
                if let Some(why) = action.reason().map(str::trim).filter(|why| !why.is_empty()) {
                    let why: String =
                        why.chars().map(|c| if c.is_control() { ' ' } else { c }).take(LONGEST_REASON).collect();
                    reason += &format!("; the model says: “{why}”");
                }
                // A command's preview must be redacted alike in every process, or no yes would ever fit it.
                self.setup.redactor.refresh();
                let preview = action.preview(workspace)?.unwrap_or(Preview::Text(pending.call.arguments.clone()));
                (
                    grant.clone(),
                    Some(Question::Approval { tool: name.to_owned(), reason, preview, grant: grant.into(), standing }),
                )
            }
        };
        Ok(match (&pending.answer, question) {
            (Some(no @ (Answer::Revise { .. } | Answer::Nobody)), _) => {
                Verdict::Tell(ToolStatus::Refused, refusal(pending.question.as_ref(), no))
            }
            // A yes holds for what was shown. If the call would now do something else, it asks again.
            (answer, Some(question)) if answer.is_none() || pending.question.as_ref() != Some(&question) => {
                Verdict::Ask(question)
            }
            _ => Verdict::Run(Box::new(Cleared { name: name.to_owned(), pending, action, effects, grant })),
        })
    }

    /// Before a preview or a result can show what a file holds now. A command's terminal sees to that itself.
    fn refresh_secrets(&self, effects: &[Effect]) {
        if !effects.iter().any(|effect| matches!(effect, Effect::Run { .. })) {
            self.setup.redactor.refresh();
        }
        for effect in effects {
            if let Effect::Read(path) | Effect::Write(path) = effect {
                self.setup.redactor.refresh_file(path);
            }
        }
    }

    /// `first`, and if it only reads, the reads that follow it directly.
    fn batch_from(&self, first: Cleared, workspace: &Workspace) -> Vec<Cleared> {
        let more = if first.only_reads() { PARALLEL_READS - 1 } else { 0 };
        let followers = self.state.pending.iter().skip(1).take(more).map_while(|pending| {
            match self.judge(pending.clone(), workspace) {
                Verdict::Run(cleared) if cleared.only_reads() => Some(*cleared),
                _ => None,
            }
        });
        std::iter::once(first).chain(followers).collect()
    }

    async fn run_batch(&mut self, batch: Vec<Cleared>, workspace: Workspace) -> Result<(), Fault> {
        let mut running = Vec::new();
        for Cleared { pending: Pending { call, answer, .. }, name, action, effects, grant } in batch {
            self.prepare_for(&effects).await?;
            self.catch_up();
            let (policy, reach) = (self.door().policy(&grant), self.door().reach(&grant));
            let permit = Permit { policy, reach, terminal: self.terminal_for(&call.id), answer };
            // Before the call, so that no crash can keep what it fetched and lose the taint.
            grant.taints.iter().try_for_each(|source| self.log_taint(source, Some(&call.id)))?;
            // On the open network the sandbox sees addresses and no names, so the command line has to be believed.
            let is_open = permit.policy.network == Network::Any;
            let (is_expected, registries) =
                (grant.taints.is_some() || (is_open && !grant.registries.is_empty()), grant.registries.clone());
            let leaves_sandbox = grant != Grant::default();
            self.commit(Record::ToolStarted { call: call.id.clone(), tool: call.name, grant })?;
            if leaves_sandbox {
                self.sync()?;
            }
            let work = action.run(workspace.clone(), permit);
            running.push(async move { (call.id, name, work.await, is_expected, registries) });
        }
        drop(workspace);
        for (call, name, result, is_expected, registries) in join_all(running).await {
            self.catch_up();
            self.log_reached(Some(&call), |host| is_expected || registries.iter().any(|registry| registry == host))?;
            match result {
                Ok(output) => self.conclude(&name, call, ToolStatus::Done, output).await?,
                Err(text) => self.conclude(&name, call, ToolStatus::Failed, Output::text(text)).await?,
            }
        }
        Ok(())
    }

    /// Logs what must be known before a call with these effects.
    pub(super) async fn prepare_for(&mut self, effects: &[Effect]) -> Result<(), Fault> {
        let may_change = effects.iter().any(|effect| {
            matches!(effect, Effect::Write(_) | Effect::Run { .. } | Effect::Serve(_) | Effect::Undeclared)
        });
        if may_change && !self.state.tree_is_saved && self.preset() != Preset::ReadOnly {
            self.save_tree().await?;
        }
        if effects.iter().any(|effect| matches!(effect, Effect::Run { .. } | Effect::Serve(_))) {
            self.log_backend()?;
        }
        Ok(())
    }

    fn finish_call(&mut self, call: String, status: ToolStatus, output: Output) -> Result<(), Fault> {
        let Output { mut text, images, mut facts } = output;
        let diffs = facts.iter_mut().filter_map(|fact| match fact {
            Fact::Changed { diff, .. } => Some(diff),
            _ => None,
        });
        for text in diffs.chain([&mut text]) {
            if let std::borrow::Cow::Owned(redacted) = self.setup.redactor.redact_result(text) {
                *text = redacted;
            }
        }
        for fact in &facts {
            if let Fact::Untrusted(source) = fact {
                self.log_taint(source, Some(&call))?;
            }
        }
        let result = ToolResult { call, status, text, images, facts };
        if let Some(pending) = self.state.pending.iter().find(|pending| pending.call.id == result.call) {
            self.repeats.add(&pending.call, &result);
        }
        self.commit(Record::ToolFinished(result))
    }
}

fn facts_of(name: &str, pending: &Pending) -> Value {
    json!({ "tool": name, "arguments": arguments_of(&pending.call.arguments).unwrap_or_default() })
}

fn arguments_of(text: &str) -> Result<Value, String> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    serde_json::from_str(text).map_err(|error| format!("Not run: the arguments are not valid JSON ({error})."))
}

fn interrupted() -> (ToolStatus, String) {
    let text = "This call was interrupted: hwcode stopped while it ran, so it may have done all, part or none of \
                its work. Look at what it did before you repeat it.";
    (ToolStatus::Interrupted, text.to_owned())
}

fn refusal(question: Option<&Question>, answer: &Answer) -> String {
    match (question, answer) {
        (Some(Question::Approval { .. }), Answer::Revise { comment }) => {
            format!("Not run: the user said no. {comment}").trim_end().to_owned()
        }
        (Some(Question::Approval { reason, .. }), _) => format!(
            "Not run: it needs approval, and nobody can be asked, so the answer is no. {}. Go on without it, or say \
             what you need.",
            reason.trim_end_matches('.')
        ),
        (_, Answer::Revise { comment }) => format!("The user did not choose, and said: {comment}"),
        _ => "Nobody can be asked. Take the most reasonable course, and say what you assumed.".to_owned(),
    }
}
