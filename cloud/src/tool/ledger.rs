//! `ledger`, and `ledger settle` for a change whose outcome was lost.

use hwcode_core::{Action, BoxFuture, Output, Permit, Preview, Workspace};
use hwcode_guard::{Asking, Effect};
use serde_json::Value;

use super::remote;
use crate::command::Command;
use crate::ledger::{Evidence, creates, made_by, targets};
use crate::{Class, Ledger, Outcome, Record, handle, shown, told};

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

pub(super) fn prepare(argv: &[String], ledger: &Ledger) -> Result<Box<dyn Action>, String> {
    match argv {
        [] => Ok(Box::new(Output::text(describe(ledger)))),
        [verb] if verb == "list" || verb == "show" => Ok(Box::new(Output::text(describe(ledger)))),
        [verb, number, word, ids @ ..] if verb == "settle" && (word == "done" || word == "not-done") => {
            Ok(Box::new(settle(number, (word == "done").then_some(ids), ledger)?))
        }
        _ => Err("use [\"ledger\"] or [\"ledger\",\"settle\",CHANGE,\"done\" or \"not-done\",ID…]".into()),
    }
}

fn describe(ledger: &Ledger) -> String {
    let mut lines: Vec<String> = ledger.connections.iter().map(|it| format!("Connected to {it}.")).collect();
    lines.push(format!("Active resources that this run made: {}", ledger.resources.len()));
    for resource in &ledger.resources {
        let deletion: Vec<_> = resource.delete.iter().map(|argv| shown(argv)).collect();
        lines.push(format!("- {resource}; to delete: {}{}", deletion.join(" && "), resource.by_hand));
    }
    lines.extend(
        ledger
            .unsettled()
            .map(|change| format!("`{}`: {}", shown(&change.argv), how_to_settle(&change.argv[0], change.number))),
    );
    lines.extend(ledger.handles.iter().map(|name| format!("Secret: {}", handle(name))));
    lines.join("\n")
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
        created = made_by(&command, &Evidence { json: &json, text: "", found }, connection, ledger);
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
