//! A gate: what is to be approved, the checks that it passed, and the ways on.

use std::path::Path;

use hwcode_core::{Answer, plain_text};
use hwcode_engine::{RunView, Shown};
use serde_json::Value;

use super::{Act, Choice, Dialog, runs};
use crate::look::{Ink, Words, fill};
use crate::text::diff;
use crate::transcript::Block;

/// Past these, a gate names files instead of showing them.
const MOST_FILES: usize = 20;
const LARGEST_FILE: u64 = 512 * 1024;

/// On a second visit it shows only what has changed, unless `whole`, or the gate is about the whole change.
pub(crate) fn dialog(run: &RunView, shown: &Shown, whole: bool, words: &'static Words) -> Dialog {
    let since_last = shown.since_last.as_deref().filter(|_| !whole);
    let mut body = Vec::new();
    body.extend((!shown.summary.trim().is_empty()).then(|| Block::Markdown(shown.summary.clone())));
    body.extend((!run.checks.is_empty()).then(|| Block::Checks(run.checks.clone())));
    body.extend(
        shown.remarks.iter().map(|remark| {
            Block::Notice(if remark.is_warning { Ink::Warning } else { Ink::Muted }, remark.text.clone())
        }),
    );
    match since_last {
        Some("") => body.push(Block::Notice(Ink::Warning, words.no_change_since.to_owned())),
        Some(diff) => {
            body.extend([Block::Rule(words.changed_since.to_owned(), String::new()), Block::Diff(diff.to_owned())])
        }
        None => {}
    }
    body.extend(values(shown, words));
    let shows_all = since_last.is_none() || shown.is_whole_change;
    if shows_all {
        body.extend(contents(&run.root, shown, words));
    }

    let approve = Answer::Approve { digest: Some(shown.digest.clone()), always: false };
    let changed = diff::by_file(&shown.diff);
    let is_changed = |name: &&String| changed.iter().any(|(changed, _)| changed == name);
    let mut files: Vec<_> = shown.files.keys().filter(is_changed).collect();
    if files.is_empty() {
        files.extend(shown.files.keys());
    }
    let files: Vec<_> = files.into_iter().take(MOST_FILES).map(|name| run.root.join(name)).collect();
    let choices = [
        Some(Choice::new(words.approve, Act::Answer(approve))),
        Some(Choice::new(words.revise, Act::Revise).typing(words.revise_placeholder)),
        (!files.is_empty()).then(|| Choice::new(words.edit_in_editor, Act::EditFiles(files))),
        runs::back_choice(run, words),
        (!shows_all).then(|| Choice::new(words.show_whole, Act::ShowWholeGate)),
        Some(Choice::new(words.cancel_run, Act::ConfirmCancel)),
    ];
    let title = format!("{} · {}", words.gate, run.phase);
    Dialog::new(title, words, body).asking(&shown.question, choices.into_iter().flatten().collect()).in_a_row()
}

/// The model's outputs that the approval covers, and the commands and scopes that they reach.
fn values(shown: &Shown, words: &Words) -> Vec<Block> {
    fn plain(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join("\n"),
            other => other.to_string(),
        }
    }
    let pairs = shown.values.iter().map(|(name, value)| (name.trim_start_matches("phases.").to_owned(), plain(value)));
    let mut pairs: Vec<_> = pairs.filter(|(_, value)| !value.is_empty()).collect();
    pairs.extend(shown.commands.iter().map(|line| ("→".to_owned(), line.clone())));
    if pairs.is_empty() {
        Vec::new()
    } else {
        vec![Block::Rule(words.takes_effect.to_owned(), String::new()), Block::Pairs(pairs)]
    }
}

/// Documents are rendered. Other files, and documents that are mostly as they were, are shown as the phase changed them.
fn contents(root: &Path, shown: &Shown, words: &Words) -> Vec<Block> {
    let mut changes = diff::by_file(&shown.diff);
    let has_changes = !changes.is_empty();
    let mut names: Vec<_> = shown.files.iter().collect();
    names.sort_by_key(|(name, _)| !changes.iter().any(|(changed, _)| changed == name));
    let (mut blocks, mut unshown, mut count) = (Vec::new(), Vec::new(), 0);
    for (name, digest) in names {
        let is_document = name.to_lowercase().ends_with(".md");
        let change = changes.iter().position(|(changed, _)| changed == name);
        if change.is_some() && !is_document {
            continue;
        }
        let is_wanted = count < MOST_FILES && (is_document || !has_changes);
        let Some(text) = is_wanted.then(|| read(&root.join(name), digest)).flatten() else {
            unshown.extend(change.is_none().then_some(name.as_str()));
            continue;
        };
        // A small edit would be lost in a long document.
        if change.is_some_and(|index| changes[index].1.lines().count() < text.lines().count()) {
            continue;
        }
        count += 1;
        change.map(|index| changes.remove(index));
        let language = name.rsplit('.').next().unwrap_or_default().to_owned();
        let text = if is_document { Block::Markdown(text) } else { Block::Code { language, text } };
        blocks.extend([Block::Rule(name.clone(), String::new()), text]);
    }
    blocks.extend((!changes.is_empty()).then(|| Block::Diff(changes.iter().map(|(_, part)| *part).collect())));
    if !unshown.is_empty() {
        let names = unshown[..unshown.len().min(MOST_FILES)].join(", ");
        blocks.push(Block::Notice(Ink::Muted, fill(words.also_covered, &[&unshown.len(), &names])));
    }
    blocks
}

/// The file's text, only if it is the very bytes that the approval would name.
fn read(path: &Path, digest: &str) -> Option<String> {
    std::fs::symlink_metadata(path).ok().filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    let bytes =
        std::fs::read(path).ok().filter(|bytes| hwcode_snapshot::digest(bytes) == digest && !bytes.contains(&0))?;
    Some(plain_text(&bytes).to_string())
}
