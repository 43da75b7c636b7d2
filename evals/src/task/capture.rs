//! Makes a task of a session.

use std::fs;
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, Header, counted, snapshot_store, some_of};
use hwcode_engine::test_command;
use hwcode_guard::Redactor;
use hwcode_model::Models;
use hwcode_proof::History;
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use super::format::check_name;
use super::{BASELINE, Baseline, FILE, FOLDER, Spec, patch, session_tests};
use crate::sessions::Stats;
use crate::stored::VERSION;

const PATCH: &str = "uncommitted.patch";

/// A lock file, and what installs from it. The first of each group that is there counts.
const SETUPS: [&[(&str, &str)]; 5] = [
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("package.json", "npm install"),
    ],
    &[("uv.lock", "uv sync --frozen"), ("poetry.lock", "poetry install"), ("Pipfile.lock", "pipenv sync --dev")],
    &[("Cargo.lock", "cargo fetch")],
    &[("go.sum", "go mod download")],
    &[("Gemfile.lock", "bundle install")],
];

/// What the user gave in place of a guess.
#[derive(Default)]
pub struct Wishes {
    pub name: Option<String>,
    pub check: Option<String>,
    pub setup: Option<Vec<String>>,
    /// For all tasks.
    pub folder: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Captured {
    pub name: String,
    pub file: PathBuf,
    pub repository: PathBuf,
    pub commit: String,
    pub setup: Vec<String>,
    pub check: String,
    /// The session's own, which the task now holds.
    pub tests: Vec<String>,
    /// Whether its checks fail when no work is done, once that has been tried.
    pub can_fail: Option<bool>,
    pub baseline: Baseline,
    pub notes: Vec<String>,
}

pub fn capture(
    log: &Path,
    state_folder: &Path,
    wishes: Wishes,
    prices: &Models,
    redactor: &Redactor,
) -> Result<Captured, Fault> {
    let (header, mut stats) = (Header::read(log)?, Stats::read(log, prices)?);
    let refusal = |why: &str| Fault::new(format!("cannot make a task of session {}", header.id)).cause(why);
    let by_hand = "write a task with its files inline; `hwcode eval --help` shows one";
    let (_, prompt) = stats.trail.first_prompt.take().ok_or_else(|| refusal("it has no prompt"))?;
    let prompt = redactor.redact(&prompt).into_owned();
    let top = hwcode_snapshot::git_root(&header.root)
        .ok_or_else(|| refusal("it was not in a Git repository").hint(by_hand))?;
    let history = History::open(&top)?;
    let commit = header.commit.as_deref().and_then(|commit| history.commit(commit)).or_else(|| history.commit("HEAD"));
    let commit = commit.ok_or_else(|| refusal("its repository has no commit").hint(by_hand))?;
    let from_top = |path: &Path| path.strip_prefix(&top).unwrap_or(Path::new("")).display().to_string();

    let mut notes = Vec::new();
    let (check, check_folder) = choose_check(wishes.check, &stats, &header, &mut notes)?;
    let check = check.replace(&format!("{}/", check_folder.display()), "./");
    let check = redactor.redact(&check).into_owned();
    let setup = wishes.setup.unwrap_or_else(|| guess_setup(&top, &check_folder, &check));
    let name = wishes.name.unwrap_or_else(|| name_for(&prompt, &header.id));
    check_name(&name).map_err(|why| Fault::usage(why).hint("give another with `--name`"))?;
    let folder = wishes.folder.unwrap_or_else(|| top.join(FOLDER)).join(&name);

    let (store, below) = (snapshot_store(state_folder, &header.root), from_top(&header.root));
    let start = stats.trail.trees.as_ref().map(|(first, _)| first);
    let patch = match start.map(|tree| patch::uncommitted(&top, Path::new(&below), commit, (&store, tree), redactor)) {
        Some(Ok(patch)) => patch,
        missing => {
            let why =
                missing.and_then(Result::err).map_or("the session took no snapshot".into(), |fault| fault.to_string());
            notes.push(format!("Any changes that were uncommitted at the start are not in the task: {why}."));
            patch::Patch::default()
        }
    };
    notes.extend(
        (patch.files > 0)
            .then(|| format!("{PATCH} holds what was uncommitted at the start: {}.", counted(patch.files, "file"))),
    );
    notes.extend(
        (!patch.secret_files.is_empty()).then(|| format!("Left out, as secret: {}.", some_of(&patch.secret_files))),
    );
    notes.extend(
        (stats.turns > 1).then(|| {
            format!("The task has the first of {} prompts; the recorded figures are of them all.", stats.turns)
        }),
    );

    let mut task = DocumentMut::new();
    task["version"] = value(VERSION as i64);
    task["name"] = value(&name);
    task["description"] = value(format!("From session {}", header.id));
    task["prompt"] = value(prompt);
    if stats.taints.iter().any(|taint| taint.source == "--untrusted") {
        task["untrusted"] = value(true);
    }
    let way_up = folder.strip_prefix(&top).map(|inside| vec![".."; inside.iter().count()].join("/"));
    let mut source =
        InlineTable::from_iter([("git", way_up.unwrap_or(top.display().to_string())), ("commit", commit.to_string())]);
    source.extend((patch.files > 0).then_some(("patch", PATCH)));
    task["source"] = value(source);
    task["setup"] = value(Array::from_iter(&setup));
    set_folder(&mut task, from_top(&header.cwd));
    add_workflow(&mut task, &stats, redactor);
    let mut expect = Table::new();
    expect["kind"] = value("command_succeeds");
    expect["argv"] = value(Array::from_iter(argv_of(&check)));
    set_folder(&mut expect, from_top(&check_folder));
    task["expect"] = Item::ArrayOfTables(ArrayOfTables::from_iter([expect]));
    let tests = stats
        .trail
        .trees
        .as_ref()
        .map(|trees| session_tests::between(&store, trees, &header.root, Path::new(&below), redactor));
    let tests = tests.transpose().unwrap_or_else(|fault| {
        notes.push(format!("The session's tests are not in the task: {fault}."));
        None
    });
    let tests = tests.unwrap_or_default();
    if !tests.files.is_empty() {
        task["tests"] = Item::Table(tests.files.iter().map(|(path, text)| (path, value(text))).collect());
    }
    if !tests.left_out.is_empty() {
        notes.push(format!("Tests that are binary or hold a secret are left out: {}.", some_of(&tests.left_out)));
    }

    stats.find_changes(state_folder);
    let baseline =
        Baseline { version: VERSION, session: header.id, check_passed: stats.check_passed, effort: stats.into() };
    let (file, text) = (folder.join(FILE), task.to_string());
    Spec::parse(&file, &text)?;
    notes.extend(
        text.contains("[redacted:").then(|| format!("In {FILE}, put a test value in place of each [redacted:…].")),
    );
    let files =
        [(FILE, text.into_bytes()), (BASELINE, format!("{:#}\n", json!(baseline)).into_bytes()), (PATCH, patch.bytes)];
    write_folder(&folder, &files)?;
    let tests = tests.files.into_iter().map(|(path, _)| path).collect();
    let commit = commit.to_string();
    Ok(Captured { name, file, repository: top, commit, setup, check, tests, can_fail: None, baseline, notes })
}

fn choose_check(
    given: Option<String>,
    stats: &Stats,
    header: &Header,
    notes: &mut Vec<String>,
) -> Result<(String, PathBuf), Fault> {
    let ran = stats.trail.best_check.as_ref();
    let of_run =
        stats.trail.run.as_ref().and_then(|run| {
            run.values.phases.values().chain([&run.values.inputs]).find_map(|it| it.get("test")?.as_str())
        });
    let (check, folder) = match (given, ran) {
        (Some(given), ran) => {
            let folder = ran.filter(|ran| ran.command == given).map_or(&header.cwd, |ran| &ran.folder);
            (Some(given), folder)
        }
        (None, Some(ran)) => (Some(ran.command.clone()), &ran.folder),
        (None, None) if of_run.is_some_and(|command| !command.is_empty()) => (of_run.map(str::to_owned), &header.cwd),
        (None, None) => {
            notes.push("The session ran no check that passed, so this one is the project's test command.".into());
            (test_command(&header.cwd), &header.cwd)
        }
    };
    let unknown = Fault::usage(format!("session {} ran no test or check that passed", header.id));
    Ok((
        check.filter(|check| !check.trim().is_empty()).ok_or(unknown.hint("give one with `--check \"npm test\"`"))?,
        folder.clone(),
    ))
}

/// From the nearest folder, upwards from the check's, that has anything to install.
fn guess_setup(top: &Path, from: &Path, check: &str) -> Vec<String> {
    let in_folder = |folder: &Path| {
        let has = |name: &str| folder.join(name).is_file();
        let package: Value = fs::read(folder.join("package.json"))
            .ok()
            .and_then(|it| serde_json::from_slice(&it).ok())
            .unwrap_or_default();
        let has_packages = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null());
        let found = SETUPS
            .iter()
            .filter_map(|group| group.iter().find(|(file, _)| has(file) && (*file != "package.json" || has_packages)));
        let mut commands: Vec<String> = found.map(|(_, command)| (*command).to_owned()).collect();
        if let Some(venv) = [".venv", "venv"]
            .into_iter()
            .find(|venv| check.contains(&format!("{venv}/bin/")))
            .filter(|_| !has("uv.lock"))
        {
            let lists = ["requirements.txt", "requirements-dev.txt"].into_iter().filter(|list| has(list));
            let wanted = lists
                .map(|list| format!("-r {list}"))
                .chain(has("pyproject.toml").then(|| "-e .".into()))
                .collect::<Vec<_>>()
                .join(" ");
            commands.extend(
                (!wanted.is_empty()).then(|| format!("python3 -m venv {venv} && {venv}/bin/pip install {wanted}")),
            );
        }
        let below = folder.strip_prefix(top).ok()?.to_str()?;
        let way = if below.is_empty() {
            String::new()
        } else {
            format!("cd {} && ", shlex::try_quote(&format!("./{below}")).ok()?)
        };
        (!commands.is_empty()).then(|| commands.iter().map(|command| format!("{way}{command}")).collect())
    };
    from.ancestors().take_while(|folder| folder.starts_with(top)).find_map(in_folder).unwrap_or_default()
}

fn name_for(prompt: &str, id: &str) -> String {
    let words = prompt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| (1..=20).contains(&word.len()));
    Some(words.take(5).collect::<Vec<_>>().join("-").to_lowercase())
        .filter(|name| !name.is_empty())
        .unwrap_or(id.into())
}

/// Plain words stay words. The session's shell was bash.
fn argv_of(command: &str) -> Vec<&str> {
    let is_plain = command.chars().all(|c| c.is_alphanumeric() || " _-./:".contains(c)) && !command.starts_with(". ");
    if is_plain { command.split_whitespace().collect() } else { vec!["bash", "-c", command] }
}

fn set_folder(table: &mut Table, folder: String) {
    table.extend((!folder.is_empty()).then_some(("cwd", value(folder))));
}

/// Comments on one run's work would not fit another's, so each gate that was passed is simply approved.
fn add_workflow(task: &mut Table, stats: &Stats, redactor: &Redactor) {
    let Some(run) = &stats.trail.run else { return };
    task["workflow"] = value(&run.workflow.name);
    let forms = run.workflow.phases.iter().filter(|(_, phase)| phase.work == hwcode_engine::definition::Work::Form);
    let typed = run.values.inputs.iter().chain(forms.filter_map(|(name, _)| run.values.phases.get(name)).flatten());
    let inputs = typed.filter_map(|(name, typed)| match typed {
        Value::String(text) if !text.is_empty() => Some((name, value(&*redactor.redact(text)))),
        Value::Bool(_) | Value::Number(_) => Some((name, value(typed.to_string()))),
        _ => None,
    });
    let visits = run.trail.iter().map(|passed| &passed.visit).chain([&run.visit]);
    let gates = visits.filter(|visit| visit.approval.is_some()).map(|visit| (&visit.phase, value("approve")));
    let tables = [("inputs", Table::from_iter(inputs)), ("gates", Table::from_iter(gates))];
    task.extend(tables.into_iter().filter(|(_, table)| !table.is_empty()));
}

fn write_folder(folder: &Path, files: &[(&str, Vec<u8>)]) -> Result<(), Fault> {
    let unwritten = |error| Fault::io("write", folder, &error);
    if folder.symlink_metadata().is_ok() {
        return Err(Fault::usage(format!("{} exists already", folder.display()))
            .hint("give another `--name`, or remove that folder"));
    }
    // Half a task would be in the way of the next try.
    let write = || {
        folder.parent().map_or(Ok(()), fs::create_dir_all)?;
        let draft = hwcode_disk::Scratch::beside(folder, 0o777)?;
        for (name, bytes) in files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
            fs::write(draft.path().join(name), bytes)?;
        }
        draft.publish(folder)
    };
    write().map_err(unwritten)
}
