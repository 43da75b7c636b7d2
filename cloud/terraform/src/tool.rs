//! `terraform{command}`: the model plans, and a person approves the one plan that can then be applied.

use std::sync::Arc;

use hwcode_cloud::{REMAINING_CHANGES, told};
use hwcode_core::{
    Action, BoxFuture, Fact, Fault, Output, Permit, Preview, Tool, Workspace, excerpt, parse_arguments, tool_spec,
};
use hwcode_guard::{Asking, CREDENTIALS_CLASS, Effect, Remote};
use hwcode_model::ToolSpec;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::apply::Applied;
use crate::plan::Checked;
use crate::record::{History, Plan};
use crate::request::Request;
use crate::{TOOL, Terraform};

const DESCRIPTION: &str = "Run Terraform or OpenTofu with credentials, which the shell does not have. `plan` checks the \
    folder against a policy, runs it on the user's Runner or else in the sandbox, and returns a summary. `apply` asks the \
    user, then applies exactly the latest plan, once; call it again to learn how an interrupted apply ended. To destroy, \
    plan with `destroy`, then apply. Providers and modules need a version or a range. On a Runner the state needs \
    a remote backend. It may not use provisioners, `external` or `http` data, or literal credentials: declare a \
    sensitive variable and give it a handle such as {{secret:name}}.";
const PLAN: &str = "terraform:plan";
const CHANGE: &str = "terraform:change";
const DELETE: &str = "terraform:delete";
const MOST_SHOWN: usize = 24_000;

pub(crate) struct TerraformTool(pub Arc<Terraform>);

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "lowercase", deny_unknown_fields)]
enum Arguments {
    Plan(Box<Request>),
    /// It applies the latest plan, whichever folder is named again.
    Apply {
        #[serde(rename = "path")]
        _path: Option<String>,
    },
}

impl Tool for TerraformTool {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "command": { "type": "string", "enum": ["plan", "apply"] },
            "path": { "type": "string", "description": "The root module's folder" },
            "root": { "type": "string", "description": "A folder above it, if it reads files there that are not modules" },
            "variables": { "type": "object" },
            "var_files": { "type": "array", "items": { "type": "string" }, "description": "Paths from its folder" },
            "backend_config": { "type": "array", "items": { "type": "string" }, "description": "Paths from its folder" },
            "workspace": { "type": "string", "description": "By default the selected one" },
            "destroy": { "type": "boolean" },
            "runner": { "type": "string", "description": "Needed only if there are several; `local` is this machine" },
        });
        tool_spec(TOOL, DESCRIPTION, &["command"], properties)
    }

    fn classes(&self) -> &[&str] {
        &[CREDENTIALS_CLASS, PLAN, CHANGE, DELETE]
    }

    /// A plan changes nothing, and an apply that the log shows as begun is only attached to.
    fn is_repeatable(&self) -> bool {
        true
    }

    fn prepare(&self, mut arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        arguments.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
        let (terraform, link) = (self.0.clone(), &workspace.link);
        if let Arguments::Plan(request) = parse_arguments(arguments)? {
            if !request.targets.is_empty() {
                return Err("Wrong arguments: unknown field `targets`.".into());
            }
            let checked = Checked::new(&terraform, link, &workspace.cwd, *request).map_err(told)?;
            return Ok(Box::new(Planning { terraform, checked }));
        }
        let (history, ledger) = (History::of(link).map_err(told)?, terraform.cloud.ledger(link).map_err(told)?);
        let (plan, attach_to) = match (history.running(&ledger), history.unapplied(), &history.report) {
            (Some((plan, change)), ..) => (plan, Some(change)),
            (_, Some(_), _) if let Some(change) = ledger.unsettled().next() => {
                return Err(format!("Not run: change {} has no known outcome yet; settle it first.", change.number));
            }
            (_, Some(plan), _) => (plan, None),
            (.., Some(report)) => {
                return Ok(Box::new(Output::text(format!("That plan has had its one apply.\n{report}"))));
            }
            _ => return Err("Not run: there is no plan to apply. Call `plan` first.".into()),
        };
        Ok(Box::new(Applying { terraform, plan: plan.clone(), attach_to }))
    }
}

fn remote(class: &str, reason: String, asking: Asking) -> Effect {
    Effect::Remote(Remote { class: class.into(), reason, changes: class != PLAN, asking })
}

struct Planning {
    terraform: Arc<Terraform>,
    checked: Checked,
}

impl Action for Planning {
    fn effects(&self) -> Vec<Effect> {
        let Checked { root, manifest, actor, cautions, .. } = &self.checked;
        let asking = if cautions.is_empty() { Asking::Never } else { Asking::Always };
        let reads = manifest.files.keys().map(|path| Effect::Read(root.join(path)));
        std::iter::once(remote(PLAN, format!("it runs a Terraform plan on {actor}"), asking)).chain(reads).collect()
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Text(self.checked.describe())))
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let text = match self.checked.plan(&self.terraform, &workspace.link).await.map_err(told)? {
                Some(plan) => format!(
                    "{}\nNothing has changed yet. `apply` shows this to the user.",
                    excerpt(&plan.describe(), MOST_SHOWN)
                ),
                None => "No changes: there is nothing to apply.".to_owned(),
            };
            Ok(Output::text(text))
        })
    }
}

struct Applying {
    terraform: Arc<Terraform>,
    plan: Plan,
    attach_to: Option<usize>,
}

impl Action for Applying {
    fn effects(&self) -> Vec<Effect> {
        let concerns: String = self.plan.concerns().iter().map(|concern| format!("; {concern}")).collect();
        let reason = format!("it applies a Terraform plan: {}{concerns}", self.plan.summary.counts);
        vec![match self.attach_to {
            Some(_) => remote(PLAN, "it follows an apply that has already begun".into(), Asking::Never),
            // A phase that may only clean up must not create under cover of a deletion.
            None if self.plan.request.destroy => remote(DELETE, reason, Asking::Always),
            None if self.plan.summary.deletes => {
                return [CHANGE, DELETE].map(|class| remote(class, reason.clone(), Asking::Always)).into();
            }
            None if !concerns.is_empty() => remote(CHANGE, reason, Asking::Always),
            None => remote(CHANGE, reason, Asking::UnlessAllowed(REMAINING_CHANGES.into())),
        }]
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Text(self.plan.describe())))
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let (terraform, link) = (&self.terraform, &workspace.link);
            let applied = match self.attach_to {
                Some(change) => terraform.attach(link, &self.plan, change).await,
                None => terraform.apply(link, &self.plan).await,
            };
            let has_begun = || History::of(link).is_ok_and(|history| history.change.is_some());
            let word = |fault: Fault| {
                if has_begun() { format!("Stopped: {fault}. `apply` attaches again.") } else { told(fault) }
            };
            match applied.map_err(word)? {
                Applied { report, succeeded: false, failed_try: None } => Err(report),
                Applied { report, failed_try, .. } => {
                    let how = if failed_try.is_some() { "part of a" } else { "a" };
                    let change = format!("{how} Terraform apply ({})", self.plan.summary.counts);
                    let facts = [Fact::ChangedRemotely(change)].into_iter().chain(failed_try.map(Fact::TryFailed));
                    Ok(Output { facts: facts.collect(), ..Output::text(report) })
                }
            }
        })
    }
}
