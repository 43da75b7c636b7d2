//! A step on a Runner, over the one connection that the process keeps to it.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hwcode_cloud::{Cloud, Provider};
use hwcode_core::Fault;
use hwcode_model::CancellationToken;

use super::{BOOT, Reply, Step, choose_program, one_per_line};
use crate::runner::{Connection, Runner, Trouble};
use crate::{Identity, Terraform, TerraformSettings};

/// The longest silence of a step that runs no Terraform of its own.
pub(super) const BRIEF: Duration = Duration::from_secs(200);

/// With the pins that it was opened under.
pub(crate) type Connections = Arc<Mutex<Option<(Runner, Connection)>>>;

pub(super) struct Remote {
    runner: Runner,
    cloud: Arc<Cloud>,
    kept: Connections,
}

fn command() -> String {
    format!("sh -c '{BOOT}'")
}

/// Whether a Runner has all that it needs. It blocks, and returns the program that would be used, and who the host is
/// if the provider's CLI there says.
pub fn inspect(
    runner: &Runner,
    connection: &Connection,
    settings: &TerraformSettings,
) -> Result<(String, Option<Identity>), Fault> {
    runner.require_identity()?;
    let (place, (request, mut reply)) = (format!("the Runner `{}`", runner.name), Step::named("probe").request(&[]));
    let ran = connection.run(&command(), &request, BRIEF, &mut |bytes| reply.push(bytes, &mut |_| {}));
    if ran.is_err() || !reply.has("end") {
        let cause = ran.err().map_or_else(|| reply.text("").trim().to_owned(), |error| error.to_string());
        return Err(Fault::new(format!("{place} cannot run a command"))
            .cause(cause)
            .hint("its user needs a shell, and `sh`"));
    }
    let program = choose_program(&reply.text("found"), &settings.program, &place)?;
    let provider = Provider::named(&runner.provider)?;
    let (request, mut reply) =
        Step { input: &one_per_line(&provider.identity_command()), ..Step::named("ask") }.request(&[]);
    let asked = connection.run(&command(), &request, BRIEF, &mut |bytes| reply.push(bytes, &mut |_| {}));
    let identity = asked.ok().and_then(|()| Identity::in_reply(provider, &reply));
    identity.as_ref().map(|identity| identity.require_account_of(runner)).transpose()?;
    Ok((program, identity))
}

impl Remote {
    pub fn new(terraform: &Terraform, name: &str) -> Result<Self, Fault> {
        let runner = terraform.runners().get(name)?;
        runner.require_identity()?;
        Ok(Self { runner, cloud: terraform.cloud.clone(), kept: terraform.connections.clone() })
    }

    /// A reply that was cut off is returned as far as it came.
    pub async fn run(
        self,
        step: &Step<'_>,
        shared: &[(&str, &str)],
        cancel: &CancellationToken,
        log: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result<Reply, Trouble> {
        let (request, mut reply) = step.request(shared);
        let silence =
            if step.name == "follow" { BRIEF } else { Duration::from_secs(self.cloud.settings.timeout_seconds) };
        let (send, mut output) = tokio::sync::mpsc::channel(16);
        let exchange = tokio::task::spawn_blocking(move || {
            self.exchange(&request, silence, &mut |bytes| send.blocking_send(bytes.to_vec()).is_ok())
        });
        loop {
            match cancel.run_until_cancelled(output.recv()).await {
                Some(Some(bytes)) if reply.push(&bytes, log) => {}
                Some(None) => break,
                _ => return Ok(reply),
            }
        }
        match exchange.await.map_err(|error| Fault::new("the connection's thread crashed").cause(error))? {
            Err(trouble) if !reply.has("end") => Err(trouble),
            _ => Ok(reply),
        }
    }

    /// It blocks. A connection is kept only after an exchange that went well.
    pub fn exchange(
        &self,
        request: &[u8],
        silence: Duration,
        take: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), Trouble> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let mut earlier = kept().take().filter(|(runner, _)| *runner == self.runner).map(|(_, connection)| connection);
        loop {
            let (was_idle, mut has_answered) = (earlier.is_some(), false);
            let connection = earlier.take().map_or_else(|| Connection::open(&self.runner, &self.cloud.host), Ok)?;
            if !take(&[]) {
                return Ok(());
            }
            let ran = connection.run(&command(), request, silence, &mut |bytes| {
                has_answered |= !bytes.is_empty();
                take(bytes)
            });
            match ran {
                Ok(()) => {
                    *kept() = Some((self.runner.clone(), connection));
                    return Ok(());
                }
                // It had died while a person was reading the plan.
                Err(_) if was_idle && !has_answered => {}
                Err(error) => {
                    let what = format!("the connection to the Runner `{}` was lost", self.runner.name);
                    return Err(Trouble::Lost(Fault::new(what).cause(error)));
                }
            }
        }
    }
}
