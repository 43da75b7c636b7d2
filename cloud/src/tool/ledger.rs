//! `ledger`, `ledger check`, and `ledger settle` for a change whose outcome was lost.

use std::sync::Arc;

use hwcode_core::{Action, BoxFuture, Output, Permit, Preview, Workspace};
use hwcode_guard::{Asking, Effect};
use serde_json::Value;

use super::remote;
use crate::command::Command;
use crate::ledger::{Evidence, creates, made_by, targets};
use crate::{Class, Cloud, Existence, Ledger, Outcome, Record, handle, shown, told};

pub(crate) fn how_to_settle(tool: &str, change: usize) -> String {
    if tool == "terraform" {
        return format!(
            "The outcome of change {change} is unknown. Call the `{tool}` tool's `apply`, which attaches to it."
        );
    }
    format!(
        "The outcome of change {change} is unknown, so do not repeat it. Inspect the account with reads, then call \
         [\"ledger\",\"settle\",\"{change}\",\"done\", the ids of what it made…] or \
         [\"ledger\",\"settle\",\"{change}\",\"not-done\"]."
    )
}

pub(super) fn prepare(cloud: Arc<Cloud>, argv: &[String], ledger: &Ledger) -> Result<Box<dyn Action>, String> {
    match argv {
        [] => Ok(Box::new(Output::text(describe(ledger)))),
        [verb] if verb == "list" || verb == "show" => Ok(Box::new(Output::text(describe(ledger)))),
        [verb] if verb == "check" => Ok(Box::new(Check(cloud))),
        [verb, number, word, ids @ ..] if verb == "settle" && (word == "done" || word == "not-done") => {
            Ok(Box::new(settle(number, (word == "done").then_some(ids), ledger)?))
        }
        _ => Err(
            "use [\"ledger\"], [\"ledger\",\"check\"] or [\"ledger\",\"settle\",CHANGE,\"done\" or \"not-done\",ID…]"
                .into(),
        ),
    }
}

fn describe(ledger: &Ledger) -> String {
    let mut lines: Vec<String> = ledger.connections.iter().map(|it| format!("Connected to {it}.")).collect();
    lines.push(format!("Active resources that this run made: {}", ledger.resources.len()));
    for resource in &ledger.resources {
        let deletion: Vec<_> = resource.delete.iter().map(|argv| shown(argv)).collect();
        lines.push(match resource.is_made() {
            true => format!("- {resource}; to delete: {}{}", deletion.join(" && "), resource.by_hand),
            false => format!("- {resource}; it may be older than this run, so leave it"),
        });
    }
    if !ledger.others.is_empty() {
        lines.push(format!("Active resources that the project's other runs made: {}", ledger.others.len()));
    }
    for resource in &ledger.others {
        let doubt = if resource.is_made() { "" } else { ", of unknown origin" };
        lines.push(format!("- {resource}, in account {}, by run {}{doubt}", resource.account, resource.run));
    }
    lines.extend(
        ledger
            .unsettled()
            .map(|change| format!("`{}`: {}", shown(&change.argv), how_to_settle(&change.argv[0], change.number))),
    );
    lines.extend(ledger.handles.iter().map(|name| format!("Secret: {}", handle(name))));
    lines.join("\n")
}

struct Check(Arc<Cloud>);

impl Action for Check {
    fn effects(&self) -> Vec<Effect> {
        vec![remote(Class::Read, "it looks for the ledger's resources in the account".into(), Asking::Never)]
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let ledger = self.0.ledger(&workspace.link).map_err(told)?;
            let resources = ledger.others.iter().chain(&ledger.resources).cloned().collect();
            let found = self.0.reconcile(&workspace.link, resources).await.map_err(told)?;
            let lines = found.iter().map(|(resource, existence)| match existence {
                Existence::Found => format!("{resource}: there"),
                Existence::Missing => format!("{resource}: gone"),
                Existence::Unknown => format!("{resource}: not checked"),
            });
            let text = lines.collect::<Vec<_>>().join("\n");
            Ok(Output::text(if text.is_empty() { "The ledger is empty.".into() } else { text }))
        })
    }
}

struct Settle {
    record: Record,
    finding: String,
}

/// `found` is `None` if the change did not happen. The model's word is not enough: each id must stand in real output.
fn settle(number: &str, found: Option<&[String]>, ledger: &Ledger) -> Result<Settle, String> {
    let change = ledger.unsettled().find(|change| change.number.to_string() == number);
    let change = change.ok_or_else(|| format!("no change {number} waits to be settled"))?;
    if ledger.evidence.is_empty() {
        return Err("nothing has been read since that change; inspect the account first".into());
    }
    if let Some(id) =
        found.into_iter().flatten().find(|id| id.is_empty() || !ledger.evidence.iter().any(|it| it.contains(*id)))
    {
        return Err(format!("no read since that change has shown `{id}`"));
    }
    let (mut created, mut removed) = (Vec::new(), Vec::new());
    if let (Some(ids), Ok(command), Some(connection)) =
        (found, Command::parse(&change.argv), ledger.connection(&change.provider))
    {
        if ids.is_empty() && creates(&command) {
            return Err("that change makes something, so give its id".into());
        }
        let json = Value::Array(ledger.evidence.iter().filter_map(|text| serde_json::from_str(text).ok()).collect());
        created = made_by(&command, &Evidence { json: &json, text: "", found }, &change.before, connection, ledger);
        removed = targets(&command, connection, ledger);
    }
    let (outcome, word) = match found {
        Some(_) => (Outcome::Done, "took effect"),
        None => (Outcome::Failed { cause: "it was interrupted".into(), counts: false }, "did not take effect"),
    };
    let record = Record::ChangeFinished { change: change.number, outcome, created, removed };
    let finding =
        format!("{}\nThe agent finds that it {word}.\n{}", shown(&change.argv), record.headline().unwrap_or_default());
    Ok(Settle { record, finding: finding.trim_end().to_owned() })
}

impl Action for Settle {
    fn effects(&self) -> Vec<Effect> {
        vec![remote(Class::Read, "it records the outcome of a change that was interrupted".into(), Asking::Always)]
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        Ok(Some(Preview::Text(self.finding.clone())))
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(
            async move { workspace.link.record_durably(&self.record).map(|_| Output::text("Settled.")).map_err(told) },
        )
    }
}
