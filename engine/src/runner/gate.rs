//! What a gate shows, and the digest that an approval names.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use hwcode_core::{Fault, snapshot_fault};
use hwcode_snapshot::TreeId;
use jiff::SignedDuration;
use serde_json::{Map, Value, json};

use super::audit::REMOVED;
use super::files::name_of;
use super::{Drive, Halt};
use crate::definition::{Gate, command_variables, variable_name};
use crate::machine::{Digests, Event, Shown, State};
use crate::template;

/// Files are stamped by a clock that moves once a tick.
const FILE_CLOCK_LAG: SignedDuration = SignedDuration::from_millis(10);

impl Drive<'_> {
    pub(super) async fn open_gate(&mut self) -> Result<(), Halt> {
        if self.audit().await? {
            let shown = self.shown().await?;
            self.record(Event::GateOpened(Arc::new(shown)))?;
            self.agent.sync()?;
        }
        Ok(())
    }

    pub(super) async fn still_shows(&mut self, digest: &str) -> Result<bool, Fault> {
        match self.shown().await {
            Err(Halt::Fault(fault)) => Err(fault),
            now => Ok(now.is_ok_and(|now| now.digest == digest)),
        }
    }

    /// What the gate would show now.
    async fn shown(&mut self) -> Result<Shown, Halt> {
        let state = self.state().clone();
        let gate = state.phase().gate.clone().unwrap_or_default();
        let globs = |templates| state.values.globs(&state.workflow, templates).map_err(Halt::Broke);
        let tree = self.tree().await?;
        let start = self.run().watch.start.clone().unwrap_or_else(|| tree.clone());
        let (show, changes) = (globs(&gate.show)?, globs(&gate.changes)?);
        let since = match last_plain_approval(&state) {
            Some(shown) if is_plain(&gate) => shown.tree.clone(),
            _ => start,
        };
        let files = if gate.show.is_empty() {
            let mut changed = self.changed_names(Some(&since), &tree)?;
            changed.retain(|path| gate.changes.is_empty() || changes.matches(Path::new(path)));
            let mut files: Digests = changed.iter().map(|path| (path.clone(), REMOVED.to_owned())).collect();
            files.append(&mut self.digests_of(&changed)?);
            let approved = if is_plain(&gate) { approved_bytes(&state) } else { state.approved_documents() };
            files.retain(|path, digest| approved.get(path) != Some(digest));
            files
        } else {
            self.scan(&show).await?
        };
        let last = self.run().shown.get(&state.visit.phase).cloned();
        let is_shown = |path: &Path| match gate.show.is_empty() {
            true => files.contains_key(&name_of(path)),
            false => show.matches(path),
        };
        let mut changed = self.changed_names(Some(&since), &tree)?;
        changed.retain(|path| is_shown(Path::new(path)));
        let ignored = self.written_but_ignored(&files, &changed, &tree)?;
        let whole = self.agent.store().diff_of_ignored(&ignored).map_err(snapshot_fault)?;
        let diff = self.diff(&since, &tree, &is_shown)? + &self.agent.redactor().redact(&whole);
        changed.extend(ignored);
        let (values, commands) = pending_values(&state);
        let digest = hwcode_snapshot::digest(json!([files, values, commands]).to_string().as_bytes());
        let since_last = match last.filter(|last| last.digest != digest) {
            Some(last) => {
                let in_diff = self.changed_names(Some(&last.tree), &tree)?.into_iter().collect();
                let unseen =
                    if gate.show.is_empty() { String::new() } else { ignored_changes(&last, &files, &in_diff) };
                let is_or_was_shown = |path: &Path| is_shown(path) || last.files.contains_key(&name_of(path));
                Some(self.diff(&last.tree, &tree, &is_or_was_shown)? + &unseen)
            }
            None => None,
        };
        Ok(Shown {
            question: template::render(&gate.ask, &state.values).map_err(Halt::Broke)?,
            summary: self.run().summary().to_owned(),
            diff,
            changed,
            digest,
            files,
            values,
            commands,
            since_last,
            is_whole_change: !gate.changes.is_empty(),
            remarks: state.remarks(),
            tree,
        })
    }

    /// Shown files that snapshots leave out, and that were written during the run. Without these, a `.gitignore` of
    /// the model's own would hide its work from the person who approves it.
    fn written_but_ignored(&self, files: &Digests, changed: &[String], tree: &TreeId) -> Result<Vec<String>, Fault> {
        let since = self.run().started - FILE_CLOCK_LAG;
        let is_recent = |path: &&String| self.changed_at(path).is_none_or(|time| time >= since);
        let mut recent: BTreeSet<&String> = files.keys().filter(is_recent).collect();
        changed.iter().for_each(|path| _ = recent.remove(path));
        if !recent.is_empty() {
            for known in self.agent.store().files(tree, Path::new("")).map_err(snapshot_fault)? {
                recent.remove(&name_of(&known.path));
            }
        }
        Ok(recent.into_iter().cloned().collect())
    }
}

/// A gate that names no files shows all that no standing approval has shown.
fn is_plain(gate: &Gate) -> bool {
    gate.show.is_empty() && gate.changes.is_empty()
}

fn last_plain_approval(state: &State) -> Option<&Shown> {
    let mut visits = state.trail.iter().rev().map(|passed| &passed.visit);
    visits.find_map(|visit| {
        let gate = state.workflow.phases[&visit.phase].gate.as_ref()?;
        visit.approval.as_deref().filter(|_| is_plain(gate))
    })
}

/// Each file as the last standing approval that covers it showed it.
fn approved_bytes(state: &State) -> Digests {
    let approvals = state.trail.iter().filter_map(|passed| passed.visit.approval.as_ref());
    approvals.flat_map(|shown| shown.files.clone()).collect()
}

/// Snapshots leave out ignored files, so a change to one can only be named.
fn ignored_changes(last: &Shown, files: &Digests, in_diff: &BTreeSet<String>) -> String {
    let gone = last.files.keys().filter(|path| !files.contains_key(*path));
    let changed = files.keys().filter(|path| last.files.get(*path) != files.get(*path));
    let unseen = changed.chain(gone).filter(|path| !in_diff.contains(*path));
    unseen.map(|path| format!("{path} differs too; it is ignored by Git, so there is no diff\n")).collect()
}

/// The model's outputs that this gate would approve, and the commands and scopes that they then reach.
fn pending_values(state: &State) -> (Map<String, Value>, Vec<String>) {
    let (mut values, mut uses) = (Map::new(), Vec::new());
    for (phase, key, value) in state.unshown() {
        let path = format!("phases.{phase}.{key}");
        let variable = variable_name(&path);
        let mut is_used = false;
        for (name, phase) in &state.workflow.phases {
            let commands = phase.commands().filter(|command| command_variables(command).any(|read| read == variable));
            let scopes = phase.allow.write.iter().filter(|glob| glob.contains(&path));
            let scopes =
                scopes.filter_map(|glob| match state.values.globs(&state.workflow, std::slice::from_ref(glob)) {
                    Ok(globs) => (!globs.is_empty()).then(|| globs.to_string()),
                    Err(_) => Some(glob.clone()),
                });
            let commands = commands.map(|command| format!("phase {name} runs: {}", command.trim()));
            for line in commands.chain(scopes.map(|glob| format!("phase {name} may write: {glob}"))) {
                is_used = true;
                if !uses.contains(&line) {
                    uses.push(line);
                }
            }
        }
        if is_used || state.workflow.field(&path).is_some() {
            values.insert(path, value.clone());
        }
    }
    (values, uses)
}
