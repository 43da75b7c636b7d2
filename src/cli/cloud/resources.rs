//! `hwcode cloud resources`: what runs have left active, and whether the account agrees.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hwcode_cloud::{Existence, Ledger, Reconcile, Resource, shown};
use hwcode_core::{Command, Fault, Header, Session, Stop};
use serde_json::{Value, json};

use super::ledger::open;
use crate::console::text::{self, Tone, note};
use crate::console::{Console, OutputOptions};
use crate::launch::catalog;
use crate::settings::Places;

pub async fn list(places: &Places, check: bool, json: bool) -> Result<(), Fault> {
    let logs = if check { catalog(places).list() } else { catalog(places).everywhere() };
    let mut entries = Vec::new();
    for (root, ledger) in ledgers(logs) {
        let unchecked = || ledger.resources.iter().map(|resource| (resource.clone(), None)).collect();
        let resources = match check && ledger.resources.iter().any(|resource| resource.lookup.is_some()) {
            true => reconcile(places, &ledger.run).await?,
            false => unchecked(),
        };
        let entry = |provider: &str, region: &str, kind: String, id: String| {
            let account = ledger.connection(provider).map(|connection| &connection.account);
            json!({
                "run": ledger.run, "project": root, "provider": provider, "account": account, "region": region,
                "kind": kind, "id": id, "origin": "unknown",
            })
        };
        for (resource, existence) in resources {
            let mut entry = entry(&resource.provider, &resource.region, resource.kind, resource.id);
            entry["origin"] = json!(resource.origin);
            if !resource.account.is_empty() {
                entry["account"] = resource.account.into();
            }
            if check {
                entry["found"] = json!(existence.unwrap_or_default());
            }
            entries.push(entry);
        }
        for change in ledger.unsettled() {
            let kind = format!("outcome unknown: {}", text::clipped(&shown(&change.argv), 60));
            entries.push(entry(&change.provider, "", kind, format!("change-{}", change.number)));
        }
    }
    if json {
        return text::json(&entries);
    }
    let headings = ["RUN", "PROVIDER", "REGION", "KIND", "ID", "NOTE"];
    text::list(headings, entries.iter().map(row), "No run has left anything active.")?;
    if !entries.is_empty() {
        note(Tone::Faint, "To delete what a run made: hwcode cloud cleanup RUN");
    }
    Ok(())
}

fn row(entry: &Value) -> [String; 6] {
    let origin = (entry["origin"] != "made").then_some("may be older than the run");
    let found = entry["found"].as_str().map(|found| match found {
        "found" => "in the account",
        "missing" => "gone from the account",
        _ => "not checked",
    });
    let notes = found.into_iter().chain(origin).collect::<Vec<_>>().join("; ");
    let [run, provider, region, kind, id] =
        ["run", "provider", "region", "kind", "id"].map(|key| entry[key].as_str().unwrap_or_default().to_owned());
    [run, provider, region, kind, id, notes]
}

/// Each run that used the cloud, newest first, with its project. Its ledger knows what the project's other runs did.
fn ledgers(logs: Vec<PathBuf>) -> Vec<(PathBuf, Ledger)> {
    let mut projects: BTreeMap<PathBuf, Vec<Ledger>> = BTreeMap::new();
    for log in logs {
        let read = Header::read(&log).and_then(|header| match header.workflow {
            Some(_) => Ok(Some((header.root, Ledger::read_alone(&log)?))),
            None => Ok(None),
        });
        match read {
            Ok(Some((root, ledger))) if !ledger.is_unused() => projects.entry(root).or_default().push(ledger),
            Ok(_) => {}
            // One damaged log must not hide the others' bills.
            Err(fault) => note(Tone::Notable, fault),
        }
    }
    let mut merged = Vec::new();
    for (root, runs) in projects {
        for mut ledger in runs.iter().cloned() {
            ledger.merge(&runs);
            merged.push((root.clone(), ledger));
        }
    }
    merged.sort_by(|(_, one), (_, other)| other.run.cmp(&one.run));
    merged
}

async fn reconcile(places: &Places, run: &str) -> Result<Vec<(Resource, Option<Existence>)>, Fault> {
    let (launcher, agent, _) = open(places, run)?;
    let cloud = crate::cloud::connect(&launcher.places, &launcher.settings);
    let (send, found) = std::sync::mpsc::channel();
    let report = move |resource, existence| _ = send.send((resource, Some(existence)));
    let mut session = Session::start(agent, Reconcile { cloud, report });
    let stop = Console::new(OutputOptions::default())?.follow(&mut session, Command::Continue, |_| Ok(())).await;
    session.close().await;
    match stop? {
        Stop::Failed(fault) => Err(fault),
        _ => Ok(found.try_iter().collect()),
    }
}
