//! `shell`: a bash command in the sandbox.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::BoxFuture;
use hwcode_guard::{Effect, leading_cd};
use hwcode_model::ToolSpec;
use hwcode_sandbox::{Place, Request};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Action, Fact, Output, Permit, Preview, Tool, Workspace, parse_arguments, tool_spec};

const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

/// The job's text travels in a variable, so it is never spliced into this line.
const START_JOB: &str = r#"log=$(mktemp "$TMPDIR/job-XXXXXX") || exit
bash -c "$HWCODE_JOB" >"$log" 2>&1 &
echo "Started process $!. Its output goes to $log""#;

pub struct Shell;

#[derive(Deserialize)]
struct ShellCommand {
    #[serde(alias = "cmd")]
    command: String,
    timeout: Option<f64>,
    background: Option<bool>,
    network: Option<bool>,
    host: Option<String>,
    writes: Option<PathBuf>,
    reason: Option<String>,
    /// Where a leading `cd` leaves the session.
    #[serde(skip)]
    destination: Option<PathBuf>,
}

impl Tool for Shell {
    fn spec(&self) -> ToolSpec {
        let properties = json!({
            "command": { "type": "string" },
            "timeout": { "type": "integer", "description": "Seconds" },
            "background": { "type": "boolean", "description": "Keep it running, e.g. a dev server" },
            "host": { "type": "string", "description": "Ask to reach this host" },
            "network": { "type": "boolean", "description": "Ask for every host, if one will not do" },
            "writes": { "type": "string", "description": "Ask for this path outside the project" },
            "reason": { "type": "string", "description": "Why you ask" },
        });
        tool_spec("shell", "Run a bash command, with no stdin. A leading cd persists.", &["command"], properties)
    }

    fn prepare(&self, arguments: Value, workspace: &Workspace) -> Result<Box<dyn Action>, String> {
        let command: ShellCommand = parse_arguments(arguments)?;
        if command.command.contains('\0') {
            return Err("Not run: a command cannot hold a NUL character.".to_owned());
        }
        let destination = destination(&command.command, workspace)?;
        Ok(Box::new(ShellCommand { destination, ..command }))
    }
}

fn destination(command: &str, workspace: &Workspace) -> Result<Option<PathBuf>, String> {
    let named = match leading_cd(command) {
        Some((named, _)) if named == Path::new("-") => workspace.previous_cwd.clone(),
        Some((named, _)) => Some(named),
        None => None,
    };
    let Some(located) = named.map(|named| workspace.locate(named)) else { return Ok(None) };
    match located.place {
        Place::Project(_) => Ok(Some(located.real)),
        Place::Outside if workspace.locked => Err(format!(
            "Not run: this workflow is locked to {}, so the directory cannot change to {}.",
            workspace.root.display(),
            located.real.display()
        )),
        Place::Outside | Place::Temp if !workspace.locked => Ok(Some(located.real)),
        _ => Ok(None),
    }
    .map(|folder| folder.filter(|folder| folder.is_dir() && *folder != workspace.cwd))
}

impl Action for ShellCommand {
    fn effects(&self) -> Vec<Effect> {
        let hosts: Vec<_> =
            self.host.iter().flat_map(|hosts| hosts.split([',', ' '])).filter(|it| !it.is_empty()).collect();
        let run =
            Effect::Run { command: self.command.clone(), network: self.network == Some(true) && hosts.is_empty() };
        let path = self.writes.clone().filter(|path| path != Path::new("")).map(Effect::Write);
        [run].into_iter().chain(hosts.into_iter().map(|host| Effect::Connect(host.to_owned()))).chain(path).collect()
    }

    fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Command(self.command.clone())))
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let asked = self.timeout.filter(|seconds| *seconds > 0.0);
            let timeout = asked.map(|seconds| Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_SECONDS)));
            let previous = workspace.previous_cwd.iter();
            let mut env: Vec<_> = previous.map(|folder| ("OLDPWD".to_owned(), folder.display().to_string())).collect();
            let mut script = self.command;
            if self.background == Some(true) {
                env.push(("HWCODE_JOB".to_owned(), std::mem::replace(&mut script, START_JOB.to_owned())));
            }
            let timeout = timeout.unwrap_or(workspace.shell_timeout);
            let request = Request { script, cwd: workspace.cwd.clone(), env, timeout };
            let ran = permit.terminal.run(&permit.policy, request).await.map_err(|fault| {
                format!(
                    "Not run: {fault}.{}",
                    fault.hint.as_ref().map_or(String::new(), |hint| format!(" Hint: {hint}."))
                )
            })?;

            let mut output = Output::text(ran.report());
            output.facts.extend(ran.outcome.refused.iter().take(10).map(|refusal| Fact::Stopped(refusal.to_string())));
            output.facts.extend(ran.outcome.notes.iter().map(|note| Fact::Stopped(note.trim_end_matches('.').into())));
            output.facts.push(Fact::Ran { exit: ran.outcome.exit, jobs_running: ran.outcome.jobs_running });
            if let Some(folder) = self.destination {
                let _ = write!(output.text, "\n[the directory is now {}]", folder.display());
                output.facts.push(Fact::MovedTo(folder));
            }
            Ok(output)
        })
    }
}
