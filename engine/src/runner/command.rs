//! A phase whose work is a command.

use std::time::Duration;

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, Stop, Terminal, excerpt};
use hwcode_guard::Redactor;

use hwcode_sandbox::{Exit, Request};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::checks::{tail, unset_variable};
use super::{Drive, Halt};
use crate::definition::{Field, Fields, Kind, Work};
use crate::machine::{Event, Limit};

const OUTPUT_VARIABLE: &str = "HWCODE_OUTPUT";
const LARGEST_OUTPUTS: Most = Most(1_000_000, "put long text in a file, and give its path");

impl Drive<'_> {
    pub(super) async fn run_command(&mut self) -> Result<(), Halt> {
        let state = self.state().clone();
        let Work::Command { script, secrets, seconds } = &state.phase().work else { return Ok(()) };
        if self.is_out_of_time()? || !self.recheck_before_phase().await? {
            return Ok(());
        }
        let policy = self.own_policy().await?;
        let secrets = self.find_secrets(secrets)?;
        // Whatever would stop the command from starting is met before its intent is logged.
        let unready = |error: hwcode_sandbox::SandboxError| {
            Fault::new("cannot run the command").cause(&error).maybe_hint(error.hint())
        };
        self.agent.sandbox().backend().map_err(unready)?;
        let outputs = self.agent.sandbox().temp_dir_of(policy.layer).and_then(tempfile::NamedTempFile::new_in);
        let outputs = outputs.map_err(|error| Fault::new("cannot make a temporary file").cause(error))?;
        let mut env = state.values.environment();
        env.push((OUTPUT_VARIABLE.to_owned(), outputs.path().display().to_string()));
        if let Some(why) = unset_variable(script, &env) {
            return Err(Halt::Broke(why));
        }
        env.extend(secrets.iter().map(|(name, value)| (name.clone(), value.expose_secret().to_owned())));
        let own_limit = Duration::from_secs(*seconds);
        let timeout = self.time_left().map_or(own_limit, |left| left.min(own_limit));
        let request = Request { script: Terminal::strict(script), cwd: self.root().to_owned(), env, timeout };
        let terminal = self.agent.terminal(&state.visit.phase)?;

        self.record(Event::CommandStarted { command: script.clone() })?;
        self.agent.sync()?;
        self.forget_tree();
        let ran = terminal.run(&policy, request).await?;

        let redactor = Redactor::new(secrets);
        let redact = |text: &str| self.agent.redactor().redact(&redactor.redact(text)).into_owned();
        let report = tail(&redact(&ran.report()));
        // Through the handle, so that a link put in the file's place leads nowhere.
        let written = typed::drain(&OUTPUT_VARIABLE, outputs.as_file(), LARGEST_OUTPUTS).map_err(|fault| fault.why());
        let outputs =
            written.and_then(|it| parse_outputs(&state.phase().outputs, &redact(&hwcode_core::plain_text(&it))));
        let event = match (ran.outcome.exit, outputs) {
            (Exit::Cancelled, _) => return Err(Halt::stop(Stop::Interrupted)),
            (Exit::TimedOut, _) if timeout < own_limit => self.spent(Limit::Seconds, 0),
            (Exit::Code(0), Ok(outputs)) => {
                Event::Worked { outputs, summary: if ran.output.trim().is_empty() { String::new() } else { report } }
            }
            (Exit::Code(0), Err(why)) => {
                let reason = format!("The command must write its outputs to ${OUTPUT_VARIABLE} as NAME=VALUE: {why}.");
                Event::TryFailed(self.failure(reason).await?)
            }
            _ => Event::TryFailed(self.failure(format!("`{}` failed:\n{report}", script.trim())).await?),
        };
        self.record(event)?;
        Ok(self.agent.sync()?)
    }

    fn find_secrets(&self, names: &[String]) -> Result<Vec<(String, SecretString)>, Fault> {
        let find = |name: &String| {
            let value = (self.services.secrets)(name).ok_or_else(|| {
                Fault::new(format!("phase `{}` needs the secret {name}, which is not set", self.state().visit.phase))
                    .hint(format!("export {name}, then run `hwcode runs resume {}`", self.agent.header().id))
            })?;
            Ok((name.clone(), value))
        };
        names.iter().map(find).collect()
    }
}

/// `NAME=VALUE` lines. A list takes one line an item, or one line of JSON.
fn parse_outputs(fields: &Fields, text: &str) -> Result<Map<String, Value>, String> {
    let mut given: Map<String, Value> = Map::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let (name, value) = line.split_once('=').ok_or_else(|| format!("`{}` has no `=`", excerpt(line, 80)))?;
        let is_list = fields.get(name.trim()).is_some_and(|field| matches!(field.kind, Kind::List | Kind::Globs));
        match given.get_mut(name.trim()) {
            Some(Value::String(items)) if is_list => items.extend(["\n", value]),
            _ => drop(given.insert(name.trim().to_owned(), value.into())),
        }
    }
    Field::accept_all(fields, &given)
}
