//! `cloud{argv}`: says what a call is, so that the door can decide, and tells the model what came of it.

mod command;
mod deploy;
mod ledger;
mod secret;

use std::sync::Arc;

pub(crate) use command::Answered;
use hwcode_core::{Action, Fact, Link, Output, Tool, Workspace, excerpt, parse_arguments, short_line, tool_spec};
use hwcode_guard::{Asking, CREDENTIALS_CLASS, Effect, Remote};
use hwcode_model::ToolSpec;
use hwcode_sandbox::Exit;
pub(crate) use ledger::how_to_settle;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Call, Performed};
use crate::{Change, Class, Cloud, Ledger, handle, shown, told, write_artifact};

const DESCRIPTION: &str = "Run the cloud provider's CLI, kubectl, helm or docker with the account's credentials, which \
    the shell does not have. There is no shell: one argument per item. Reads run at once; the user approves changes. \
    Output is JSON (--query works). Name local files as ./path. Secrets appear as handles such as {{secret:name}}, \
    which you can put in a flag's value, in stdin or in a file that the command reads. Also: [\"secret\",\"generate\",NAME] \
    makes a password; [\"secret\",\"write\",FILE,\"KEY=text with handles\"] sets a line in a local settings file; \
    [\"ledger\"] shows what this project's runs have made, and [\"ledger\",\"check\"] looks for each in the account.";
const CLASSES: [&str; 6] =
    [CREDENTIALS_CLASS, "cloud:read", "cloud:secret-read", "cloud:change", "cloud:delete", "cloud:unknown"];
pub const REMAINING_CHANGES: &str = "the remaining cloud changes that delete nothing";
const MOST_SHOWN: usize = 24_000;

pub(crate) struct CloudTool(pub Arc<Cloud>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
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
        let description = match self.0.settings.deploy_commands.join(", ") {
            none if none.is_empty() => DESCRIPTION.to_owned(),
            commands => {
                format!("{DESCRIPTION} It also runs these deploy commands, in a copy of the project: {commands}.")
            }
        };
        tool_spec("cloud", &description, &["argv"], properties)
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
            Some("ledger") => ledger::prepare(cloud, &argv[1..], &ledger),
            _ if deploy::is_allowed(&argv, &cloud.settings) => deploy::prepare(cloud, argv, &ledger, workspace),
            _ => Call::new(&argv, stdin.unwrap_or_default(), sandbox, root, cwd)
                .and_then(|it| command::prepare(cloud, it, &ledger, workspace)),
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

/// Why no change can be made now.
fn check_settled(ledger: &Ledger, may_follow: impl Fn(&Change) -> bool) -> Result<(), String> {
    let Some(open) = ledger.unsettled().next().filter(|open| !may_follow(open)) else { return Ok(()) };
    let command = excerpt(&shown(&open.argv), 300);
    Err(format!("`{command}` came first. {}", how_to_settle(&open.argv[0], open.number)))
}

/// What the model is told of a command, and what the run learns from it.
fn output_of(performed: Performed, changed_by: Option<&[String]>, link: &Link) -> Output {
    let mut output = Output::text(report(&performed, link));
    output.facts.push(Fact::Ran { exit: performed.exit, jobs_running: false });
    let change = changed_by.filter(|_| performed.succeeded);
    output.facts.extend(change.map(|argv| Fact::ChangedRemotely(format!("`{}`", short_line(&shown(argv), 120)))));
    output.facts.extend(performed.failed_try.map(Fact::TryFailed));
    output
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
