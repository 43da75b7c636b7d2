//! `hwcode cloud cleanup` and `forget`.

use hwcode_cloud::{Cleanup, Ledger, Outcome, Record, Resource, forget_logins, note_what_is_left, shown};
use hwcode_core::{Agent, Answer, Command, Fault, Log, Session, Stop};
use hwcode_engine::Run;

use super::terraform;
use crate::cli::{Status, runs};
use crate::console::text;
use crate::console::{Console, OutputOptions, has_terminal, show_question};
use crate::launch::{AgentOptions, Launcher};
use crate::settings::Places;

pub fn open(places: &Places, run: &str) -> Result<(Launcher, Agent, Ledger), Fault> {
    let path = runs::find(places, run)?;
    let (log, entries) = Log::open(path.clone())?;
    let launcher = Launcher::resuming(places, log.header(), AgentOptions::default())?;
    let agent = launcher.agent(log, &entries, true)?;
    Ok((launcher, agent, Ledger::read(&path)?))
}

/// Terraform's resources go together, by one plan, after what was made since and before what they may stand on.
pub async fn cleanup(places: &Places, run: &str, confirmed: &[String]) -> Result<Status, Fault> {
    let (id, ledger) = read(places, run)?;
    if let Some(unknown) = confirmed.iter().find(|id| ledger.resources.iter().all(|resource| resource.id != **id)) {
        return Err(Fault::usage(format!("run {id} has no active resource `{unknown}`"))
            .hint("`hwcode cloud resources` lists them"));
    }
    let mut wanted = ledger.resources.clone();
    wanted.retain(|resource| resource.is_made() && (confirmed.is_empty() || confirmed.contains(&resource.id)));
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
    let ledger = Ledger::read(&runs::find(places, run)?)?;
    Ok((ledger.run.clone(), ledger))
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
    let is_deletable = |it: &&Resource| it.is_made() && !it.delete.is_empty() && !ledger.may_hold_a_state(it);
    let deletable: Vec<_> = ledger.resources.iter().rev().filter(is_deletable).collect();
    let mut lines = vec!["Still active:".to_owned()];
    lines.extend(ledger.resources.iter().rev().map(|it| match () {
        () if !it.is_made() => format!(
            "  {it}: it is not known whether this run made it, so it is left. Deal with it yourself, then: {}",
            forget(&it.id)
        ),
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
        ledger
            .resources
            .iter()
            .find(|it| it.is_in_a_state() && it.is_made())
            .map(|it| format!("For Terraform's part: {}", it.by_hand)),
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
