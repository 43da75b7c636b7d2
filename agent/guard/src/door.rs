//! Applies the rights and the preset to one call. Refusals come first, so nobody is asked about a call that
//! could not run anyway.

mod network;
mod outward;
mod paths;
mod policy;
mod remote;
mod rules;
mod run;
mod servers;
mod web;

use std::path::{Path, PathBuf};

use hwcode_sandbox::{Mode, Sandbox};

use crate::rights::FINISH;
use crate::verdict::Verdict;
use crate::{Call, Decision, Effect, Grant, Preset, Rights, Rule, Safeguards, Standing, Taint, covers_tool};

const READ_ONLY: &str = "the read-only preset";

#[derive(Clone, Copy)]
pub struct Door<'a> {
    pub preset: Preset,
    pub rights: &'a Rights,
    pub standing: &'a [Standing],
    pub sandbox: &'a Sandbox,
    pub safeguards: &'a Safeguards,
    pub taint: &'a Taint,
}

/// `Err` says why a call is refused. Questions go into the [`Verdict`].
type Judged = Result<(), String>;

impl Door<'_> {
    pub fn decide(&self, call: &Call) -> Decision {
        if call.tool == FINISH {
            return Decision::Allow(Grant::default());
        }
        let mut verdict = Verdict::new([self.standing, &self.safeguards.remembered]);
        let is_its_rule = |rule: &Rule| matches!(rule, Rule::Tool(name) if covers_tool(name, call.tool));
        let checked = self.rights.check_tool(call).map_err(|why| why + ".");
        match checked.and_then(|()| self.apply_rules(is_its_rule, &mut verdict)) {
            Ok(is_allowed) => verdict.is_allowed_by_rule = is_allowed,
            Err(why) => return Decision::Deny { reason: format!("Not called: {why}") },
        }
        let runs_command = call.effects.iter().any(|effect| matches!(effect, Effect::Run { .. }));
        for effect in call.effects {
            let (verb, judged) = match effect {
                Effect::Read(path) => ("read", self.judge_read(call.cwd, path, &mut verdict)),
                Effect::Write(path) if runs_command => ("written", self.judge_asked_for(call.cwd, path, &mut verdict)),
                Effect::Write(path) => ("written", self.judge_write(call.cwd, path, &mut verdict)),
                Effect::Run { command, network } => ("run", self.judge_run(call.cwd, command, *network, &mut verdict)),
                Effect::Connect(host) if host == "*" => ("run", self.judge_network(call.tool, &mut verdict)),
                Effect::Connect(host) => ("run", self.judge_host("it", host, &mut verdict)),
                Effect::Open(address) => ("opened", self.judge_open(call.tool, address, &mut verdict)),
                Effect::Private(address) => ("opened", self.judge_private(address, &mut verdict)),
                Effect::Search(service) => ("searched", self.judge_search(call.tool, service, &mut verdict)),
                Effect::Browse => ("called", self.judge_browse(call.tool, &mut verdict)),
                Effect::Serve(asked) => ("called", self.judge_serve(call, asked, &mut verdict)),
                Effect::Send { to } => ("called", self.judge_send(call, to, &mut verdict)),
                Effect::Outlive { what } => ("called", self.judge_outlive(call, what, &mut verdict)),
                Effect::Schedule => ("scheduled", self.judge_schedule(call, &mut verdict)),
                Effect::Undeclared => ("called", self.judge_undeclared(call, &mut verdict)),
                Effect::Remote(remote) => ("run", self.judge_remote(call, remote, &mut verdict)),
            };
            if let Err(why) = judged {
                return Decision::Deny { reason: format!("Not {verb}: {why}") };
            }
        }
        verdict.decision(self.taint.notice())
    }

    fn is_tainted(&self) -> bool {
        self.safeguards.settings.taint && self.taint.is_tainted()
    }

    fn project(&self) -> &Path {
        self.safeguards.project.as_ref().unwrap_or(&self.rights.root)
    }

    fn real_project(&self) -> PathBuf {
        self.sandbox.locate(&self.rights.root, self.project(), Path::new(".")).real
    }

    fn home(&self) -> PathBuf {
        self.sandbox.locate(&self.rights.root, &self.rights.root, Path::new("~")).real
    }

    fn is_unconfined(&self) -> bool {
        self.sandbox.settings().mode == Mode::Off
    }
}
