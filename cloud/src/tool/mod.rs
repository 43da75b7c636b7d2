//! `cloud{argv}`: says what a call is, so that the door can decide, and tells the model what came of it.

mod ledger;
mod secret;

use std::sync::Arc;

use hwcode_core::{
    Action, BoxFuture, Fact, Link, Output, Permit, Preview, Tool, Workspace, excerpt, parse_arguments, tool_spec,
};
use hwcode_guard::{Asking, CREDENTIALS_CLASS, Effect, Remote};
use hwcode_model::ToolSpec;
use hwcode_sandbox::Exit;
pub(crate) use ledger::how_to_settle;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, Performed};
use crate::{Class, Cloud, Ledger, Outcome, handle, told, write_artifact};

const DESCRIPTION: &str = "Run the cloud provider's CLI, kubectl, helm or docker with the account's credentials, which \
    the shell does not have. There is no shell: one argument per item. Reads run at once; the user approves changes. \
    Output is JSON (--query works). Name local files as ./path. Secrets appear as handles such as {{secret:name}}, \
    which you can put in a flag's value, in stdin or in a file that the command reads. Also: [\"secret\",\"generate\",NAME] \
    makes a password; [\"secret\",\"write\",FILE,\"KEY=text with handles\"] sets a line in a local settings file; \
    [\"ledger\"] shows the account and what this run has made.";
const CLASSES: [&str; 6] =
    [CREDENTIALS_CLASS, "cloud:read", "cloud:secret-read", "cloud:change", "cloud:delete", "cloud:unknown"];
pub const REMAINING_CHANGES: &str = "the remaining cloud changes that delete nothing";
const MOST_SHOWN: usize = 24_000;

pub(crate) struct CloudTool(pub Arc<Cloud>);

#[derive(Deserialize)]
struct Arguments {
    argv: Vec<String>,
    stdin: Option<String>,
}

impl Tool for CloudTool {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "argv": { "type": "array", "items": { "type": "string" }, "description": "The program, then its arguments" },
            "stdin": { "type": "string" },
        });
        tool_spec("cloud", DESCRIPTION, &["argv"], properties)
    }

    fn classes(&self) -> &[&str] {
        &CLASSES
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let Arguments { argv, stdin } = parse_arguments(arguments)?;
        let (cloud, ledger) = (self.0.clone(), self.0.ledger(&workspace.link).map_err(told)?);
        let Workspace { sandbox, root, cwd, .. } = workspace;
        let prepared = match argv.first().map(String::as_str) {
            Some("secret") => secret::prepare(cloud, &argv[1..], &ledger, workspace),
            Some("ledger") => ledger::prepare(&argv[1..], &ledger),
            _ => Call::new(&argv, stdin.unwrap_or_default(), sandbox, root, cwd)
                .and_then(|it| prepare(cloud, it, &ledger)),
        };
        prepared.map_err(|why| format!("Not run: {}.", why.trim_end_matches('.')))
    }
}

fn remote(class: Class, reason: String, asking: Asking) -> Effect {
    Effect::Remote(Remote { class: format!("cloud:{class}"), reason, changes: class.changes(), asking })
}

fn check_handle(name: &str, ledger: &Ledger) -> Result<(), String> {
    let unknown =
        || format!("there is no secret {}; this run has [{}]", handle(&excerpt(name, 60)), ledger.handles.join(", "));
    ledger.handles.iter().any(|known| known == name).then_some(()).ok_or_else(unknown)
}

struct CliAction {
    cloud: Arc<Cloud>,
    call: Call,
    effect: Effect,
    account: String,
}

fn prepare(cloud: Arc<Cloud>, call: Call, ledger: &Ledger) -> Result<Box<dyn Action>, String> {
    let account = call.connection(ledger).map_err(|fault| fault.what)?.to_string();
    let (class, argv) = (call.classification.class, &call.command.argv);
    if let Some(open) =
        ledger.unsettled().next().filter(|open| class.changes() && (class != Class::Delete || open.argv == *argv))
    {
        return Err(format!(
            "`{}` came first. {}",
            excerpt(&crate::shown(&open.argv), 300),
            how_to_settle(&open.argv[0], open.number)
        ));
    }
    let mut reasons = vec![call.classification.reason.clone()];
    for (name, place) in call.handles() {
        check_handle(name, ledger)?;
        reasons.push(format!("it sends the secret `{name}` to {place}"));
    }
    let earlier = ledger.changes.iter().filter(|change| change.argv == *argv && change.outcome == Outcome::Done);
    if let Some(made) = earlier.flat_map(|change| &change.created).find(|made| ledger.resources.contains(made)) {
        reasons.push(format!("the same command has already made {made}"));
    }
    reasons.dedup();
    let asking = match class {
        Class::Read if reasons.len() == 1 => Asking::Never,
        Class::Change if reasons.len() == 1 => Asking::UnlessAllowed(REMAINING_CHANGES.into()),
        _ => Asking::Always,
    };
    Ok(Box::new(CliAction { cloud, effect: remote(class, reasons.join("; "), asking), call, account }))
}

impl Action for CliAction {
    fn effects(&self) -> Vec<Effect> {
        std::iter::once(self.effect.clone()).chain(self.call.file_effects()).collect()
    }

    fn preview(&self, workspace: &Workspace) -> Result<Option<Preview>, String> {
        let text = format!("# {}\n{}", self.account, self.call.describe());
        Ok(Some(Preview::Command(workspace.redactor.redact(&text).into_owned())))
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let performed =
                self.call.perform(&self.cloud, &workspace.link, &permit.policy.scope).await.map_err(told)?;
            let mut output = Output::text(report(&performed, &workspace.link));
            output.facts.push(Fact::Ran { exit: performed.exit, jobs_running: false });
            output
                .facts
                .extend(self.call.classification.foreign.then(|| Fact::Untrusted(self.call.command.approach())));
            output.facts.extend(performed.failed_try.map(Fact::TryFailed));
            Ok(output)
        })
    }
}

fn report(performed: &Performed, link: &Link) -> String {
    let mut lines = vec![excerpt(&performed.output, MOST_SHOWN)];
    if performed.output.len() > MOST_SHOWN {
        let pretty = serde_json::from_str::<Value>(&performed.output).map(|json| format!("{json:#}"));
        let name = format!("outputs/{:.12}.txt", hwcode_snapshot::digest(performed.output.as_bytes()));
        let saved = write_artifact(link, &name, pretty.as_deref().unwrap_or(&performed.output));
        lines.push(saved.map_or("[cut off]".into(), |path| format!("[cut off; all of it is in {}]", path.display())));
    }
    lines.extend(performed.notes.iter().map(|note| excerpt(note, MOST_SHOWN / 4)));
    lines.push(match performed.exit {
        Exit::Code(0) if performed.succeeded => String::new(),
        Exit::Code(0) => "[failed]".into(),
        Exit::Code(code) => format!("[exit {code}]"),
        Exit::Signal(signal) => format!("[killed by signal {signal}]"),
        Exit::TimedOut => "[timed out, and was stopped]".into(),
        Exit::Cancelled => "[interrupted before it finished]".into(),
    });
    lines.retain(|line| !line.is_empty());
    if lines.is_empty() { "[no output]".into() } else { lines.join("\n") }
}
