//! Applies the approved plan file once, and follows it to its end across lost connections and restarts.

use std::collections::BTreeSet;

use hwcode_cloud::{Class, Outcome, Resource};
use hwcode_core::{FailedTry, Fault, Link, excerpt};
use serde_json::Value;

use crate::hidden::{Hidden, SENSITIVE};
use crate::job::{Job, Listing, Step};
use crate::plan::{LISTING_COPY, refusal_in};
use crate::record::{History, Plan, Record};
use crate::runner::LOCAL;
use crate::{Terraform, last_lines, state};

/// Failures that say nothing about the approach.
const BLAMELESS: [&str; 3] = ["ExpiredToken", "Throttling", "RequestLimitExceeded"];
/// Failures before the first change, after which whatever is new in the state is someone else's.
const OVERTAKEN: [&str; 2] = ["Saved plan is stale", "Error acquiring the state lock"];

pub(crate) struct Applied {
    pub report: String,
    pub succeeded: bool,
    pub failed_try: Option<FailedTry>,
}

struct Apply<'a> {
    terraform: &'a Terraform,
    link: &'a Link,
    plan: &'a Plan,
    change: usize,
    job: Job<'a>,
}

impl Terraform {
    pub(crate) async fn apply(&self, link: &Link, plan: &Plan) -> Result<Applied, Fault> {
        let mut job = Job::new(self, link, plan.folder.clone());
        // A host that cannot be reached or trusted leaves the plan as it is, and nothing in the ledger.
        job.run(Step::named("probe")).await?;
        if plan.folder.runner != LOCAL && !plan.account.is_empty() {
            job.verify_identity(&self.runners().get(&plan.folder.runner)?, Some(&plan.account)).await?;
        }
        let change = self.cloud.ledger(link)?.next_change();
        let argv = [crate::TOOL, "apply", &plan.request.path, &format!("{:.12}", plan.digest)].map(String::from).into();
        let class = if plan.summary.deletes { Class::Delete } else { Class::Change };
        let provider = plan.folder.provider.clone();
        link.record(&Record::ApplyStarted { change })?;
        link.record_durably(&hwcode_cloud::Record::ChangeStarted {
            change,
            provider,
            argv,
            class,
            before: Default::default(),
        })?;

        let mut apply = Apply { terraform: self, link, plan, change, job };
        if let Some(state) = plan.local_state.as_ref().filter(|state| state.is_unchanged(link) != Ok(true)) {
            return apply.never_began(&format!("{} has changed since the plan", state.path)).await;
        }
        let reply = apply.job.run_patiently("start", &[("seal", &plan.seal)]).await.map_err(unknown)?;
        let sealed = std::fs::read_to_string(self.folder_of(&link.header().id).join(LISTING_COPY)).unwrap_or_default();
        match refusal_in(&reply, &Listing::parse(sealed)) {
            Ok(()) => apply.follow().await,
            Err(fault) => apply.never_began(&fault.to_string()).await,
        }
    }

    /// To an apply that began earlier. It starts nothing.
    pub(crate) async fn attach(&self, link: &Link, plan: &Plan, change: usize) -> Result<Applied, Fault> {
        let job = Job::new(self, link, plan.folder.clone());
        job.say(&format!("Attaching to the apply on {}", plan.folder.place()));
        Apply { terraform: self, link, plan, change, job }.follow().await
    }
}

fn unknown(fault: Fault) -> Fault {
    Fault::new("the apply may still be running, and its outcome is not known")
        .cause(&fault)
        .hint(fault.hint.unwrap_or("resume the run, which attaches to it again and never applies twice".into()))
}

impl Apply<'_> {
    async fn follow(mut self) -> Result<Applied, Fault> {
        self.job.log.clear();
        let reply = loop {
            match self.job.run_patiently("follow", &[]).await.map_err(unknown)? {
                reply if reply.has("running") => {}
                reply if reply.has("exit") => break reply,
                _ => {
                    let forget = format!("hwcode cloud forget {} change-{}", self.link.header().id, self.change);
                    return Err(unknown(
                        Fault::new("its folder is gone").hint(format!("look at the state, then run `{forget}`")),
                    ));
                }
            }
        };
        let (exit, log) = (reply.text("exit"), String::from_utf8_lossy(&self.job.log).into_owned());
        if exit.trim() == "never" {
            return self.never_began("hwcode stopped before the apply began, so nothing was changed").await;
        }
        let kept_locally =
            self.plan.local_state.as_ref().map(|it| it.write_back(self.link, &self.job.local_file(&it.uploaded_as)));
        let kept_locally = kept_locally.transpose().map_err(unknown)?.flatten();
        let state = self.read_state().await.map_err(unknown)?;
        if kept_locally.is_some() {
            Hidden::in_state(&state).teach(&self.link.redactor);
        }
        let Self { terraform, link, plan, .. } = self;
        let is_overtaken = exit.trim() != "0" && OVERTAKEN.iter().any(|it| log.contains(it));
        let (created, removed) = state::differences(&state, plan, !is_overtaken, &*terraform.cloud.ledger(link)?, link);
        let mut lines = Vec::from_iter(kept_locally);
        if exit.trim() == "0" {
            lines.push(format!("Applied: {}.", plan.summary.counts));
            lines.extend(self.outputs(&state).await?);
            if !plan.request.destroy {
                lines.push(match terraform.save_bundle(link, plan, &state) {
                    Ok(name) => format!("Saved as the template `{name}`."),
                    Err(fault) => format!("No template was saved: {fault}."),
                });
                self.job.say(&lines[lines.len() - 1]);
            }
            return self.end(Outcome::Done, None, lines, created, removed).await;
        }

        let said = Hidden::in_state(&state).scrub(&last_lines(&log));
        let cause = terraform.masked(link, &said).await?;
        lines.push(format!("The apply failed, and its plan is spent.\n{cause}"));
        if exit.trim().is_empty() {
            lines.push("Terraform was killed: the state may be locked, and may lack what it was creating then.".into());
        }
        if reply.has("kept") {
            let (place, folder) = (plan.folder.place(), reply.text("kept"));
            lines.push(format!("The new state did not reach the backend. The user must `state push` errored.tfstate, which is in {folder} on {place}."));
        }
        let counts = !exit.trim().is_empty()
            && !is_overtaken
            && !plan.request.destroy
            && !BLAMELESS.iter().any(|it| log.contains(it));
        let outcome = Outcome::Failed { cause: excerpt(&cause, 1_000), counts };
        self.end(outcome, counts.then(|| approach(&log)), lines, created, removed).await
    }

    async fn read_state(&mut self) -> Result<Value, Fault> {
        let reply = self.job.run_patiently("state", &[]).await?;
        if !reply.has("json") {
            let said = self.terraform.masked(self.link, &last_lines(&reply.text("log"))).await?;
            return Err(Fault::new("it has ended, but the state cannot be read").cause(said));
        }
        reply.json()
    }

    /// A sensitive text becomes a handle, where the run has a vault to keep it.
    async fn outputs(&self, state: &Value) -> Result<Vec<String>, Fault> {
        let (hidden, mut secrets) = (Hidden::in_state(state), self.terraform.secrets(self.link).await?);
        let mut lines = Vec::new();
        for (name, output) in state["values"]["outputs"].as_object().into_iter().flatten() {
            let shown = match (&mut secrets, output["value"].as_str()) {
                _ if output["sensitive"] != true => hidden.show(&output["value"]),
                (Some(secrets), Some(text)) => secrets.keep(name, text, true),
                _ => SENSITIVE.into(),
            };
            lines.push(format!("output {name} = {shown}"));
        }
        secrets.map(|mut secrets| secrets.save(self.link)).transpose()?;
        Ok(vec![self.terraform.masked(self.link, &lines.join("\n")).await?])
    }

    async fn never_began(self, why: &str) -> Result<Applied, Fault> {
        let outcome = Outcome::Failed { cause: why.into(), counts: false };
        let lines = vec![format!("Not applied: {why}. That plan is void; a new one needs a new approval.")];
        self.end(outcome, None, lines, Vec::new(), Vec::new()).await
    }

    async fn end(
        mut self,
        outcome: Outcome,
        failed_at: Option<String>,
        mut lines: Vec<String>,
        created: Vec<Resource>,
        removed: Vec<Resource>,
    ) -> Result<Applied, Fault> {
        let (succeeded, recovered) = (outcome == Outcome::Done, History::of(self.link)?.recovered);
        let reason = if let Outcome::Failed { cause, .. } = &outcome {
            format!("the apply failed: {cause}")
        } else {
            String::new()
        };
        let finished = hwcode_cloud::Record::ChangeFinished { change: self.change, outcome, created, removed };
        lines.extend(finished.headline().map(|it| format!("Ledger: {}", excerpt(&it.replace('\n', "; "), 8_000))));
        lines.retain(|line| !line.is_empty());
        let report = lines.join("\n");
        self.link.record(&Record::ApplyEnded { report: report.clone(), succeeded, failed_at: failed_at.clone() })?;
        self.link.record_durably(&finished)?;
        // Only now: until the outcome is on disk, that folder is the only record of it.
        self.job.clear().await;
        Ok(Applied {
            report,
            succeeded,
            failed_try: failed_at.map(|approach| FailedTry { approach, reason, recovered }),
        })
    }
}

/// By the types of the resources that Terraform blames, as in `on main.tf line 3, in resource "aws_vpc" "main":`.
fn approach(log: &str) -> String {
    let types: BTreeSet<_> = log.split(", in resource \"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    format!("terraform apply {}", Vec::from_iter(types).join(", ")).trim_end().to_owned()
}
