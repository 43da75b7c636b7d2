//! Runs hooks, each in a sandbox that holds it to both its grant and the agent's present rights.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use hwcode_guard::{Ceiling, Effect, ExposeSecret, Grant, Rule, covers_tool};
use hwcode_sandbox::{Exit, Globs, Hold, Network, Policy, Request, Sandbox, Scope, host_matches};
use serde_json::{Value, json};

use super::{Agent, clip};
use crate::{Fault, Hook, Moment, Ran, Record, Terminal};

/// Of what a hook prints, in bytes.
const LONGEST_OBJECTION: usize = 8000;

#[derive(Default)]
pub(super) struct Hooks {
    all: Vec<Hook>,
    /// By owner. The model's commands cannot see into these, so a hook's secrets stay its own.
    sandboxes: Mutex<HashMap<String, Arc<Sandbox>>>,
}

impl Hooks {
    fn sandbox_for(&self, hook: &Hook, agents: &Sandbox) -> Arc<Sandbox> {
        let mut sandboxes = self.sandboxes.lock().unwrap_or_else(PoisonError::into_inner);
        let start =
            || Arc::new(agents.sibling(&hook.owner.replace(|c: char| !c.is_alphanumeric(), "-"), &hook.readable));
        sandboxes.entry(hook.owner.clone()).or_insert_with(start).clone()
    }
}

impl Agent {
    pub fn set_hooks(&mut self, all: Vec<Hook>) {
        self.hooks = Arc::new(Hooks { all, ..Hooks::default() });
    }

    pub fn has_hooks(&self, moment: Moment) -> bool {
        self.hooks.all.iter().any(|hook| hook.on == moment)
    }

    /// Runs the hooks of this moment in order, and gives the first objection. `facts` is an object for them to read.
    pub async fn consult(&mut self, moment: Moment, mut facts: Value) -> Result<Option<String>, Fault> {
        let (hooks, tool) = (self.hooks.clone(), facts["tool"].as_str().map(str::to_owned));
        let sees = |hook: &Hook, tool: &String| hook.tools.iter().any(|name| covers_tool(name, tool));
        let is_due =
            |hook: &&Hook| hook.on == moment && (hook.tools.is_empty() || tool.iter().any(|it| sees(hook, it)));
        for hook in hooks.all.iter().filter(is_due) {
            (facts["event"], facts["session"]) = (json!(moment), json!(self.header().id));
            facts["actor"] = json!(self.actor);
            let policy = self.policy_of(hook);
            let writes = !policy.scope.write.is_empty();
            if writes {
                self.prepare_for(&[Effect::Undeclared]).await?;
            }
            let (said, reached) = match self.run_hook(hook, &policy, &facts).await {
                Ok(ran) => ((!ran.succeeded()).then(|| objection_in(&ran)), ran.outcome.reached),
                // A hook that cannot run has cleared nothing.
                Err(fault) => (Some(fault.to_string()), Vec::new()),
            };
            // What it fetched matters only if the model may come to read it.
            if let Some(host) = self.state.taint.sort_reached(reached).1.first().filter(|_| writes || said.is_some()) {
                self.taint(&format!("a hook of {} ({host})", hook.owner))?;
            }
            let objection = said.map(|said| format!("a hook of {} objects: {said}", hook.owner));
            self.commit(Record::Hooked { owner: hook.owner.clone(), on: moment, objection: objection.clone() })?;
            if objection.is_some() {
                return Ok(objection);
            }
        }
        Ok(None)
    }

    fn policy_of(&self, hook: &Hook) -> Policy {
        let rules = &self.safeguards.settings;
        let is_denied = |host: &str| {
            rules
                .deny
                .iter()
                .any(|rule| matches!(rule, Rule::Host(it) if host_matches(it, host) || host_matches(host, it)))
        };
        let network = match &hook.network {
            _ if self.setup.sandbox.settings().network == Network::None => Ceiling::None,
            // By now the project may hold a misled model's code, which a hook such as a test runner would run.
            Ceiling::Any if rules.taint && self.state.taint.is_tainted() => Ceiling::Local,
            Ceiling::Hosts(hosts) => Ceiling::Hosts(hosts.iter().filter(|host| !is_denied(host)).cloned().collect()),
            granted => granted.clone(),
        };
        let mut policy = self.door().policy(&Grant { service: Some(network), ..Grant::default() });
        // Its jobs would outlive the phase whose rights they have, and a proxy must not wait for others to find it.
        policy.restraints.no_jobs = true;
        policy.restraints.for_one_call |= !policy.restraints.hosts.is_empty();
        // Between phases the tree is what a gate has shown or a check has judged.
        if hook.write.is_empty() || matches!(hook.on, Moment::BeforePhase | Moment::AfterPhase) {
            policy.scope = Scope::nothing(format!("the grant of {}", hook.owner));
        } else {
            let reason = format!("outside the grant of {}", hook.owner);
            policy.scope.holds.push(Hold { globs: Globs::everything(), except: hook.write.clone(), reason });
            policy.scope.git = false;
        }
        policy
    }

    async fn run_hook(&self, hook: &Hook, policy: &Policy, facts: &Value) -> Result<Ran, Fault> {
        let sandbox = self.hooks.sandbox_for(hook, &self.setup.sandbox);
        let write_facts = || {
            let mut file = tempfile::NamedTempFile::new_in(sandbox.temp_dir()?)?;
            writeln!(file, "{}", self.setup.redactor.redact(&facts.to_string())).map(|()| file)
        };
        let input = write_facts().map_err(|error| Fault::new("cannot write its input").cause(error))?;
        let mut env: Vec<_> =
            hook.env.iter().map(|(name, value)| (name.clone(), value.expose_secret().into())).collect();
        env.push(("HWCODE_HOOK_INPUT".to_owned(), input.path().display().to_string()));
        let workspace = self.workspace();
        let path = facts["arguments"]["path"].as_str().map(|path| workspace.locate(path).real.display().to_string());
        let told = [("TOOL", facts["tool"].as_str()), ("PHASE", facts["phase"].as_str()), ("PATH", path.as_deref())];
        env.extend(told.map(|(name, value)| (format!("HWCODE_{name}"), value.unwrap_or_default().replace('\0', ""))));
        let script = format!("exec <\"$HWCODE_HOOK_INPUT\"\n{}", hook.script);
        let request = Request { script, cwd: workspace.root, env, timeout: hook.timeout };
        Terminal { sandbox, reached: Arc::default(), ..self.terminal_for("hook") }.run(policy, request).await
    }
}

fn objection_in(ran: &Ran) -> String {
    let is_plain = matches!(ran.outcome.exit, Exit::Code(_)) && ran.outcome.refused.is_empty();
    let said = if is_plain && !ran.output.trim().is_empty() { ran.output.trim().to_owned() } else { ran.report() };
    clip(&said, LONGEST_OBJECTION).into_owned()
}
