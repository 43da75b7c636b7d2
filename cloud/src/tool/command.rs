//! A call of a cloud CLI: whether it asks, and why.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hwcode_core::{Action, BoxFuture, Fact, Output, Permit, Preview, Workspace, some_of};
use hwcode_guard::{Asking, Effect};

use super::{REMAINING_CHANGES, check_handle, check_settled, output_of, remote};
use crate::call::Call;
use crate::command::Command;
use crate::concerns::{concerns, is_subject, other_region};
use crate::ledger::creates;
use crate::lookup::needs_lookup;
use crate::{Answer, Class, Cloud, Connection, Existence, Ledger, Outcome, told};

/// After a longer wait for a person, the account is asked again.
const ANSWER_KEPT_FOR: Duration = Duration::from_secs(20);

/// What the account said last, and before which change.
pub(crate) struct Answered {
    argv: Vec<String>,
    change: usize,
    time: Instant,
    answer: Answer,
}

struct CliAction {
    cloud: Arc<Cloud>,
    call: Call,
    effect: Effect,
    /// With the region that this command works in.
    shown_as: Connection,
    connection: Connection,
    change: usize,
    /// `None` until the account has been asked.
    before: Option<Answer>,
}

pub(super) fn prepare(
    cloud: Arc<Cloud>,
    call: Call,
    ledger: &Ledger,
    workspace: &Workspace,
) -> Result<Box<dyn Action>, String> {
    let connection = call.connection(ledger).map_err(|fault| fault.what)?.clone();
    let (class, command, change) = (call.classification.class, &call.command, ledger.next_change());
    check_endpoint(&cloud, command, &connection)?;
    if class.changes() {
        check_settled(ledger, |open| class == Class::Delete && open.argv != command.argv)?;
        check_account(command, &connection)?;
    }
    let is_current =
        |it: &&Answered| it.argv == command.argv && it.change == change && it.time.elapsed() < ANSWER_KEPT_FOR;
    let before = match class.changes() && needs_lookup(command) {
        true => cloud.answered().as_ref().filter(is_current).map(|it| it.answer.clone()),
        false => Some(Answer { existence: Existence::Missing, ..Answer::default() }),
    };
    let mut reasons = secrets_sent(&call, ledger, workspace)?;
    let earlier = ledger.changes.iter().filter(|it| it.argv == command.argv && it.outcome == Outcome::Done);
    if let Some(made) = earlier.flat_map(|change| &change.created).find(|made| ledger.resources.contains(made)) {
        reasons.push(format!("the same command has already made {made}"));
    }
    let is_planned = ledger.planned.covers(&command.argv, |id| ledger.owned(&connection).any(|it| it.is_called(id)));
    let region = other_region(command, &connection);
    if let Some(before) = before.as_ref().filter(|_| class.changes()) {
        reasons.extend(concerns(&call, before, &connection, ledger));
        let unnamed = region.filter(|_| !is_planned);
        reasons.extend(
            unnamed.map(|region| format!("it works in {region}, and this run's region is {}", connection.region)),
        );
    }
    let asking = match class {
        _ if !reasons.is_empty() => Asking::Always,
        Class::Read => Asking::Never,
        Class::Change if is_planned => Asking::Never,
        Class::Change => Asking::UnlessAllowed(REMAINING_CHANGES.into()),
        _ => Asking::Always,
    };
    reasons.insert(0, call.classification.reason.clone());
    reasons.dedup();
    let shown_as = Connection { region: region.unwrap_or(&connection.region).into(), ..connection.clone() };
    let effect = remote(class, reasons.join("; "), asking);
    Ok(Box::new(CliAction { cloud, call, effect, shown_as, connection, change, before }))
}

fn secrets_sent(call: &Call, ledger: &Ledger, workspace: &Workspace) -> Result<Vec<String>, String> {
    let mut reasons = Vec::new();
    for (name, place) in call.handles() {
        check_handle(name, ledger)?;
        reasons.push(format!("it sends the secret `{name}` to {place}"));
    }
    let files = call.secret_files(workspace);
    reasons.extend((!files.is_empty()).then(|| format!("it sends secret files: {}", some_of(&files))));
    Ok(reasons)
}

fn check_endpoint(cloud: &Cloud, command: &Command, connection: &Connection) -> Result<(), String> {
    let provider = &connection.provider;
    let Some(access) = command.cli.provider.as_ref().filter(|_| cloud.settings.endpoint(provider).is_some()) else {
        return Ok(());
    };
    let is_served = access.endpoint_serves.as_ref().is_none_or(|served| command.matches(served));
    if command.asks_for_help() || (is_served && !command.matches(&access.endpoint_misses)) {
        return Ok(());
    }
    Err(format!("the user has set `cloud.{provider}_endpoint`, and `{}` would go past it", command.approach()))
}

fn check_account(command: &Command, connection: &Connection) -> Result<(), String> {
    let by_flag = command.flags.iter().filter(|flag| command.cli.account_flags.has(&flag.name));
    // Other flags may refer to what another account shares, such as an image.
    let subjects = command.value_of("--ids").into_iter().chain(command.operands.iter().map(|at| &*command.argv[*at]));
    let by_path = subjects
        .filter(|_| !command.cli.account_flags.0.is_empty())
        .filter_map(|path| path.strip_prefix("/subscriptions/").or(path.strip_prefix("projects/"))?.split('/').next());
    let targets = command.flags.iter().filter(|flag| !creates(command) && is_subject(command, &flag.name));
    let by_arn = targets.filter_map(|flag| command.value(flag)?.strip_prefix("arn:")?.split(':').nth(3));
    let by_arn = by_arn.filter(|account| account.starts_with(|first: char| first.is_ascii_digit()));
    let mut named = by_flag.filter_map(|flag| command.value(flag)).chain(by_path).chain(by_arn);
    match named.find(|account| !account.eq_ignore_ascii_case(&connection.account)) {
        Some(other) => Err(format!("it names the account {other}, and this run works in {connection}")),
        None => Ok(()),
    }
}

impl Action for CliAction {
    fn effects(&self) -> Vec<Effect> {
        std::iter::once(self.effect.clone()).chain(self.call.file_effects()).collect()
    }

    fn inquiry(&self, workspace: &Workspace) -> Option<BoxFuture<'static, ()>> {
        if self.before.is_some() {
            return None;
        }
        let cloud = self.cloud.clone();
        let call = self.call.clone();
        let connection = self.connection.clone();
        let link = workspace.link.clone();
        let change = self.change;
        Some(Box::pin(async move {
            let answer = cloud.look_before(&link, &call, &connection).await;
            *cloud.answered() = Some(Answered { argv: call.command.argv, change, time: Instant::now(), answer });
        }))
    }

    fn preview(&self, workspace: &Workspace) -> Result<Option<Preview>, String> {
        let text = format!("# {}\n{}", self.shown_as, self.call.describe());
        Ok(Some(Preview::Command(workspace.redactor.redact(&text).into_owned())))
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let Self { cloud, call, before, .. } = *self;
            let link = &workspace.link;
            let performed = call.perform(&cloud, link, &permit.policy.scope, before.unwrap_or_default()).await;
            let changed_by = call.classification.class.changes().then_some(&*call.command.argv);
            let mut output = output_of(performed.map_err(told)?, changed_by, link);
            output.facts.extend(call.classification.foreign.then(|| Fact::Untrusted(call.command.approach())));
            Ok(output)
        })
    }
}
