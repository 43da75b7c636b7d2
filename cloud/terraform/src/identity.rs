//! Who a Runner is, as its provider says, and whether that is who the gate and the user said it is.

use hwcode_cloud::{Connection, Provider};
use hwcode_core::Fault;
use serde::Serialize;

use crate::Runner;
use crate::job::{Job, Reply, Step};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Identity {
    pub account: String,
    pub name: String,
}

impl Identity {
    /// In the reply to the provider's identity command.
    pub(crate) fn in_reply(provider: &Provider, reply: &Reply) -> Option<Self> {
        let (account, name) = provider.identity_in(&serde_json::from_str(&reply.text("out")).ok()?)?;
        Some(Self { account, name })
    }

    /// An error if the declared identity is in another account.
    pub(crate) fn require_account_of(&self, runner: &Runner) -> Result<(), Fault> {
        match runner.identity.split(':').nth(4).filter(|it| runner.identity.starts_with("arn:") && *it != self.account)
        {
            Some(_) => Err(Fault::new(format!("the Runner `{}` is {self}", runner.name))
                .cause(format!("it was declared as {}", runner.identity))
                .hint("give that host the declared role, or add the Runner with the identity that it has")),
            None => Ok(()),
        }
    }

    /// Whether it is the role or user that was declared in full, of which a session has a longer name.
    pub fn is_as_declared(&self, runner: &Runner) -> bool {
        let declared = runner.identity.rsplit('/').next().unwrap_or_default();
        let is_full_name = runner.identity.starts_with("arn:") || runner.identity.contains('@');
        !is_full_name || self.name.split('/').any(|part| part.eq_ignore_ascii_case(declared))
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in account {}", self.name, self.account)
    }
}

impl Job<'_> {
    /// `account` is the one that the run is to work in. Only where it has none can the identity stay unknown.
    pub async fn verify_identity(&mut self, runner: &Runner, account: Option<&str>) -> Result<Option<Identity>, Fault> {
        let provider = Provider::named(&runner.provider)?;
        let reply = self.ask(&provider.identity_command()).await?;
        let mut identity = Identity::in_reply(provider, &reply);
        if identity.is_none() && account.is_some() && !provider.identity_configuration().is_empty() {
            let input = provider.identity_configuration().as_bytes();
            let plan = self.run(Step { input, ..Step::named("identify") }).await?.json().unwrap_or_default();
            let output = |name: &str| Some(plan["planned_values"]["outputs"][name]["value"].as_str()?.to_owned());
            identity = output("account").zip(output("identity")).map(|(account, name)| Identity { account, name });
        }
        identity.as_ref().map(|identity| identity.require_account_of(runner)).transpose()?;
        let name = &runner.name;
        match (identity, account) {
            (Some(identity), Some(account)) if identity.account != account => {
                Err(Fault::new(format!("the Runner `{name}` is {identity}, and this run works in account {account}"))
                    .hint("use a Runner of that account, or `runner: local` for this machine"))
            }
            (None, Some(account)) => {
                Err(Fault::new(format!("cannot verify that the Runner `{name}` is in account {account}"))
                    .cause(if reply.has("absent") {
                        format!("it lacks `{}`", provider.program)
                    } else {
                        self.masked_complaint(&reply)
                    })
                    .hint(format!("make `{}` work on that host", provider.identity_command().join(" "))))
            }
            (identity, _) => Ok(identity),
        }
    }
}

/// What stands for the run's account where it has only a Runner.
pub(crate) fn connection_of(runner: &Runner, identity: &Identity) -> Connection {
    Connection {
        provider: runner.provider.clone(),
        profile: String::new(),
        region: String::new(),
        account: identity.account.clone(),
        identity: identity.name.clone(),
    }
}
