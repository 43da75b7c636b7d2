//! `hwcode cloud resources`, `cleanup` and `forget`.

use std::path::PathBuf;

use hwcode_cloud::{Cleanup, Ledger, Outcome, Record, Resource, forget_logins, note_what_is_left, shown};
use hwcode_core::{Agent, Answer, Command, Fault, Header, Log, Session, Stop};
use hwcode_engine::Run;
use serde_json::json;

use super::terraform;
use crate::cli::{Status, runs};
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions, has_terminal, show_question};
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::Places;

pub fn resources(places: &Places, json: bool) -> Result<(), Fault> {
    let is_run = |log: &PathBuf| Header::read(log).map_or(true, |header| header.workflow.is_some());
    let read = |log: PathBuf| Log::read(&log).and_then(|(header, entries)| Ok((header, Ledger::fold(&entries)?)));
    let (mut entries, mut rows) = (Vec::new(), Vec::new());
    for found in catalog(places).everywhere().into_iter().filter(is_run).map(read) {
        // One damaged log must not hide the others' bills.
        let Ok((Header { id: run, root, .. }, ledger)) = found.inspect_err(|fault| note(Tone::Notable, fault)) else {
            continue;
        };
        let made = ledger.resources.iter().map(|it| (&it.provider, &*it.region, it.kind.clone(), it.id.clone()));
        let unsettled = ledger.unsettled().map(|it| {
            (
                &it.provider,
                "",
                format!("outcome unknown: {}", text::clipped(&shown(&it.argv), 60)),
                format!("change-{}", it.number),
            )
        });
        for (provider, region, kind, id) in made.chain(unsettled) {
            let account = ledger.connection(provider).map(|connection| &connection.account);
            entries.push(json!({ "run": run, "project": root, "provider": provider, "account": account, "region": region, "kind": kind, "id": id }));
            rows.push([run.clone(), provider.clone(), region.to_owned(), kind, id]);
        }
    }
    if json {
        return text::json(&entries);
    }
    text::list(["RUN", "PROVIDER", "REGION", "KIND", "ID"], rows, "No run has left anything active.")?;
    if !entries.is_empty() {
        note(Tone::Faint, "To delete a run's resources: hwcode cloud cleanup RUN");
    }
    Ok(())
}

pub fn open(places: &Places, run: &str) -> Result<(Launcher, Agent, Ledger), Fault> {
    let (log, entries) = Log::open(runs::find(places, run)?)?;
    let launcher = Launcher::resuming(places, log.header(), AgentOptions::default())?;
    let agent = launcher.agent(log, &entries, true)?;
    Ok((launcher, agent, Ledger::fold(&entries)?))
}

/// Terraform's resources go together, by one plan, after what was made since and before what they may stand on.
pub async fn cleanup(places: &Places, run: &str, confirmed: &[String]) -> Result<Status, Fault> {
    let (id, ledger) = read(places, run)?;
    if let Some(unknown) = confirmed.iter().find(|id| ledger.resources.iter().all(|resource| resource.id != **id)) {
        return Err(Fault::usage(format!("run {id} has no active resource `{unknown}`"))
            .hint("`hwcode cloud resources` lists them"));
    }
    let mut wanted = ledger.resources.clone();
    wanted.retain(|resource| confirmed.is_empty() || confirmed.contains(&resource.id));
    let newer = wanted.split_off(wanted.iter().rposition(Resource::is_in_a_state).map_or(0, |last| last + 1));
    let mut status = delete(places, &id, newer, !confirmed.is_empty()).await?;
    if !wanted.is_empty() && status != Status::Interrupted {
        status = match terraform::destroy(places, &id, None).await? {
            Status::Done => Some(delete(places, &id, wanted, !confirmed.is_empty()).await?)
                .filter(|it| *it != Status::Done)
                .unwrap_or(status),
            stopped => stopped,
        };
    }
    let left = report(places, &id, |_| true)?;
    Ok(if status == Status::Done { left } else { status })
}

fn read(places: &Places, run: &str) -> Result<(String, Ledger), Fault> {
    let (header, entries) = Log::read(&runs::find(places, run)?)?;
    Ok((header.id, Ledger::fold(&entries)?))
}

async fn delete(places: &Places, run: &str, wanted: Vec<Resource>, is_confirmed: bool) -> Result<Status, Fault> {
    let (launcher, agent, _) = open(places, run)?;
    let goes_on = !Run::fold(&Log::read(agent.log_path())?.1)?.state().has_ended();
    let mut session =
        Session::start(agent, Cleanup::new(crate::cloud::connect(&launcher.places, &launcher.settings), wanted));
    let mut console = Console::new(OutputOptions::default())?;
    let (mut command, mut status) = (Command::Continue, Status::Done);
    loop {
        command = match console.follow(&mut session, command, |_| Ok(())).await? {
            Stop::Waiting(question) => {
                show_question(&question);
                let choice = match () {
                    () if is_confirmed => Some('y'),
                    () if has_terminal() => console.choose(&["yes", "no"]).await,
                    () => Some('n'),
                };
                match choice {
                    Some('y') => Command::Answer(Answer::yes()),
                    Some(_) => Command::Answer(Answer::Nobody),
                    None => break status = Status::Interrupted,
                }
            }
            Stop::Answered(why) => {
                text::fault(&Fault::new(why));
                status = Status::Failed;
                Command::Continue
            }
            Stop::Failed(fault) => {
                text::fault(&fault);
                break status = Status::Failed;
            }
            Stop::Interrupted => break status = Status::Interrupted,
            _ => break,
        };
    }
    session.close().await;
    if !goes_on {
        forget_logins(&places.state, run);
    }
    Ok(status)
}

/// Says what is left. It is `Waiting` if any of that was meant to go.
pub fn report(places: &Places, run: &str, was_meant: fn(&Resource) -> bool) -> Result<Status, Fault> {
    let (run, ledger) = &read(places, run)?;
    if ledger.outstanding().is_empty() {
        return text::result(format!("Run {run} has nothing left active.")).map(|()| Status::Done);
    }
    let forget = |id: &str| shown(&["hwcode", "cloud", "forget", run, id].map(String::from));
    let is_deletable = |it: &&Resource| !it.delete.is_empty() && !ledger.may_hold_a_state(it);
    let deletable: Vec<_> = ledger.resources.iter().rev().filter(is_deletable).collect();
    let mut lines = vec!["Still active:".to_owned()];
    lines.extend(ledger.resources.iter().rev().map(|it| match () {
        () if it.is_in_a_state() => format!("  {it}: in Terraform's state"),
        () if it.delete.is_empty() => format!("  {it}: remove it yourself ({}), then: {}", it.by_hand, forget(&it.id)),
        () if ledger.may_hold_a_state(it) => format!("  {it}: it may hold that state, so it goes after"),
        () => format!("  {it}"),
    }));
    lines.extend(ledger.unsettled().map(|it| {
        format!(
            "  `{}` has no known outcome: look yourself, then: {}",
            shown(&it.argv),
            forget(&format!("change-{}", it.number))
        )
    }));
    if !deletable.is_empty() && !has_terminal() {
        let start = ["hwcode", "cloud", "cleanup", run].map(String::from).into_iter();
        let argv: Vec<_> = start.chain(deletable.iter().map(|it| format!("--confirm={}", it.id))).collect();
        lines.push(format!("To delete, name each:\n  {}", shown(&argv)));
    }
    lines.extend(
        ledger.resources.iter().find(|it| it.is_in_a_state()).map(|it| format!("For Terraform's part: {}", it.by_hand)),
    );
    let is_over = ledger.unsettled().next().is_none() && !ledger.resources.iter().any(was_meant);
    text::result(lines.join("\n")).map(|()| if is_over { Status::Done } else { Status::Waiting })
}

pub fn forget(places: &Places, run: &str, id: &str) -> Result<(), Fault> {
    let (launcher, agent, ledger) = open(places, run)?;
    let (created, removed): (_, Vec<_>) =
        (Vec::new(), ledger.resources.iter().filter(|it| it.id == id).cloned().collect());
    let record = match ledger.unsettled().find(|change| format!("change-{}", change.number) == id) {
        Some(change) => {
            let outcome = Outcome::Failed { cause: "the user has dealt with it".into(), counts: false };
            Record::ChangeFinished { change: change.number, outcome, created, removed }
        }
        None if removed.is_empty() => {
            return Err(
                Fault::usage(format!("that run's ledger has no `{id}`")).hint("`hwcode cloud resources` lists the ids")
            );
        }
        None => Record::Tracked { created, removed },
    };
    agent.link().record_durably(&record)?;
    note_what_is_left(&crate::cloud::connect(&launcher.places, &launcher.settings), &agent.link())?;
    text::result(format!("{id} is off the ledger. Nothing was deleted."))
}
