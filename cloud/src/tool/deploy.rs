//! The project's own deploy tool or script. It runs the project's code with keys, so each run of it is asked about.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use hwcode_core::{
    Action, BoxFuture, FailedTry, Fault, Link, Log, Output, Permit, Preview, Workspace, excerpt, snapshot_fault,
    some_of,
};
use hwcode_engine::Run;
use hwcode_guard::{Asking, Effect};
use hwcode_sandbox::{Exit, Place, Scope};

use super::{check_settled, how_to_settle, output_of, remote};
use crate::call::{Child, Performed, deliver, secret_files_in};
use crate::{
    Class, Cloud, CloudSettings, Connection, Ledger, Origin, Outcome, Provider, Record, Resource, Secrecy, handles_in,
    shown, told,
};

/// Large, and only read by a deployment, so the copy has a link to each.
const LINKED: [&str; 4] = [".git", "node_modules", ".venv", "venv"];
/// Build output that no deployment starts from.
const LEFT_OUT: [&str; 3] = [".hwcode", ".terraform", "__pycache__"];
const MOST_FILES: usize = 200_000;
const MOST_NOTES: usize = 20;

/// A cloud CLI is never one, or its classes would not hold.
pub(super) fn is_allowed(argv: &[String], settings: &CloudSettings) -> bool {
    let starts = settings.deploy_commands.iter().filter_map(|command| shlex::split(command));
    starts
        .filter(|start| start.first().is_some_and(|it| crate::catalog::cli(it).is_none()))
        .any(|it| argv.starts_with(&it))
}

struct Deploy {
    cloud: Arc<Cloud>,
    argv: Vec<String>,
    connection: Connection,
    /// From the root, if the program is a file of the project.
    script: Option<PathBuf>,
    /// The current directory, from the root.
    inside: PathBuf,
    secret_files: Vec<String>,
}

pub(super) fn prepare(
    cloud: Arc<Cloud>,
    argv: Vec<String>,
    ledger: &Ledger,
    workspace: &Workspace,
) -> Result<Box<dyn Action>, String> {
    let Workspace { root, cwd, sandbox, .. } = workspace;
    if workspace.is_tainted {
        return Err(format!(
            "this session has read untrusted content, and `{}` would run the project's code with the account's keys. \
             The user can run it, or start a new run",
            argv[0]
        ));
    }
    let connection = ledger.connections.last().ok_or("this run is connected to no account")?.clone();
    check_settled(ledger, |_| false)?;
    if argv.iter().any(|word| handles_in(word).next().is_some()) {
        return Err("a secret there would be visible to every process; keep it in the provider's secret store".into());
    }
    // The settings name a script from the root, so a file of that name in another folder is not it.
    let script = match sandbox.locate(root, root, Path::new(&argv[0])) {
        _ if !argv[0].contains('/') => None,
        found if !found.real.is_file() => return Err(format!("{} does not exist", argv[0])),
        hwcode_sandbox::Located { place: Place::Project(relative), .. } => Some(relative),
        _ => None,
    };
    let files = project_files(root).map_err(|error| format!("cannot list the project: {error}"))?;
    let secret_files = secret_files_in(workspace, &files);
    let inside = cwd.strip_prefix(root).unwrap_or(Path::new("")).to_owned();
    Ok(Box::new(Deploy { cloud, argv, connection, script, inside, secret_files }))
}

impl Action for Deploy {
    fn effects(&self) -> Vec<Effect> {
        let provider = Provider::named(&self.connection.provider).ok();
        let keys = match provider.is_some_and(|provider| provider.access().short_lived.is_some()) {
            true => "short-lived keys",
            false => "the keys",
        };
        let mut reason = format!(
            "the project's code gets {keys} of this account, and can do all that they allow; what it makes cannot be \
             tracked, so cleanup will leave it"
        );
        if !self.secret_files.is_empty() {
            reason += &format!("; it can read and send {}", some_of(&self.secret_files));
        }
        vec![remote(Class::Unknown, reason, Asking::Always)]
    }

    fn preview(&self, workspace: &Workspace) -> Result<Option<Preview>, String> {
        let changes = self.changes(workspace).map_err(told)?;
        let text = format!("# {}\n# {}\n{changes}", self.connection, shown(&self.argv).replace('\n', "\n# "));
        Ok(Some(Preview::Diff(workspace.redactor.redact(&text).into_owned())))
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let performed = self.perform(&workspace.link, &permit.policy.scope).await.map_err(told)?;
            Ok(output_of(performed, Some(&self.argv), &workspace.link))
        })
    }
}

impl Deploy {
    /// The run's diff. It names the tree, so that a yes lapses with any change, even one past the diff's limit.
    fn changes(&self, workspace: &Workspace) -> Result<String, Fault> {
        let store = &workspace.store;
        let run = Run::fold(&Log::read(workspace.link.log_path())?.1)?;
        let now = store.capture().map_err(snapshot_fault)?;
        let mut diff = store.diff(run.start_tree().unwrap_or(&now), &now, &|_| true).map_err(snapshot_fault)?;
        // A `.gitignore` of the model's own must not hide what it wrote.
        let since = run.view(true).started;
        let files = project_files(&workspace.root).map_err(|error| Fault::io("list", &workspace.root, &error))?;
        let changed_at = |about: fs::Metadata| jiff::Timestamp::new(about.ctime(), about.ctime_nsec() as i32).ok();
        let is_recent =
            |path: &&PathBuf| path.symlink_metadata().ok().and_then(changed_at).is_some_and(|it| it >= since);
        let recent =
            files.iter().filter(is_recent).filter(|path| path.is_file() && !hwcode_guard::is_secret_file(path));
        let relative = recent.filter_map(|path| path.strip_prefix(&workspace.root).ok());
        let ignored: Vec<_> = relative.filter(|path| !store.keeps(path)).collect();
        diff += &store.diff_of_ignored(&ignored).map_err(snapshot_fault)?;
        let heading = if diff.is_empty() { "This run has changed no file" } else { "What this run has changed" };
        Ok(format!("# {heading} (tree {:.12})\n{diff}", now.to_string()))
    }

    async fn perform(&self, link: &Link, scope: &Scope) -> Result<Performed, Fault> {
        let cloud = &self.cloud;
        let provider = Provider::named(&self.connection.provider)?;
        let account = cloud.short_lived(link, cloud.account(link, provider).await?).await?;
        let mut secrets = cloud.secrets(link).await?;
        let mut child = Child::new(cloud, link, &account, provider.cli()).await?.map_err(|ran| {
            Fault::new(format!("{} refused the login", provider.title)).cause(link.redactor.redact(ran.complaint()))
        })?;
        // Later commands must not inherit the narrower login.
        cloud.logins().remove(&account.profile.id);
        secrets.restore_logins(&child.room)?;
        let copy = child.room.work.clone();
        let program = match &self.script {
            Some(script) => copy.join(script),
            None if self.argv[0].contains('/') => link.root().join(&self.argv[0]),
            None => cloud.find_program(link, &self.argv[0], "see that tool's manual")?,
        };
        let copied = copy_project(link.root(), &copy).map_err(|error| Fault::io("copy", link.root(), &error))?;

        let change = cloud.ledger(link)?.next_change();
        link.record_durably(&Record::ChangeStarted {
            change,
            provider: provider.name.into(),
            argv: self.argv.clone(),
            class: Class::Unknown,
            before: Default::default(),
        })?;
        let timeout = Duration::from_secs(cloud.settings.timeout_seconds);
        let ran = match child.run_other(&program, self.argv[1..].to_vec(), &self.inside, timeout).await {
            Ok(ran) => ran,
            Err(fault) => {
                let outcome = Outcome::Failed { cause: fault.to_string(), counts: false };
                link.record_durably(&Record::ChangeFinished { change, outcome, created: vec![], removed: vec![] })?;
                return Err(fault);
            }
        };
        let masked = [&ran.stdout, &ran.stderr].map(|text| secrets.mask_text(text.trim_end(), &link.redactor));
        keep_only_results(link.root(), &copy, &copied);
        let mut written = deliver(&child.room, link, scope, &mut secrets, Secrecy::Named);
        written.truncate(MOST_NOTES);
        secrets.save(link)?;
        let [output, complaint] = masked.map(|text| secrets.with_handles(&text, &link.redactor));
        let mut performed = Performed {
            exit: ran.exit,
            succeeded: ran.exit == Exit::Code(0),
            output,
            notes: [complaint].into_iter().chain(written).collect(),
            failed_try: None,
        };
        self.record_end(link, change, &mut performed).map(|()| performed)
    }

    /// Even one that failed may have made something.
    fn record_end(&self, link: &Link, change: usize, performed: &mut Performed) -> Result<(), Fault> {
        let command = shown(&self.argv);
        let outcome = match performed.exit {
            Exit::Code(0) => Outcome::Done,
            Exit::Code(code) => {
                let said = [&performed.notes[0], &performed.output].into_iter().find(|text| !text.is_empty());
                let cause = said.map_or(format!("exit {code}"), |text| excerpt(text, 1_000));
                let reason = format!("`{command}` failed: {cause}");
                performed.failed_try =
                    Some(FailedTry { approach: self.argv[0].clone(), reason, recovered: Vec::new() });
                Outcome::Failed { cause, counts: true }
            }
            _ => {
                performed.notes.push(how_to_settle(&self.argv[0], change));
                Outcome::Unknown
            }
        };
        let deployment = Resource {
            provider: self.connection.provider.clone(),
            region: self.connection.region.clone(),
            origin: Origin::Unknown,
            kind: "deployment".into(),
            id: format!("made-by-change-{change}"),
            by_hand: format!("undo `{command}`"),
            ..Resource::default()
        };
        link.record_durably(&Record::ChangeFinished { change, outcome, created: vec![deployment], removed: Vec::new() })
            .map(drop)
    }
}

/// Each file and link, and each folder that the copy only links to.
fn project_files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut folders = vec![root.to_owned()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let is_among = |names: &[&str]| names.iter().any(|name| entry.file_name() == *name);
            match entry.file_type()? {
                _ if is_among(&LEFT_OUT) => {}
                kind if kind.is_dir() && !is_among(&LINKED) => folders.push(entry.path()),
                kind if kind.is_dir() || kind.is_file() || kind.is_symlink() => files.push(entry.path()),
                _ => {}
            }
        }
        if files.len() > MOST_FILES {
            return Err(io::Error::other("it has over 200,000 files"));
        }
    }
    files.sort();
    Ok(files)
}

/// The tool can then build as it likes, and nothing that it writes passes the phase's scope. Gives each copy's time.
fn copy_project(root: &Path, copy: &Path) -> io::Result<HashMap<PathBuf, SystemTime>> {
    let mut copied = HashMap::new();
    for path in project_files(root)? {
        let target = copy.join(path.strip_prefix(root).unwrap_or(&path));
        fs::create_dir_all(target.parent().unwrap_or(copy))?;
        if path.is_symlink() {
            std::os::unix::fs::symlink(path.read_link()?, &target)?;
        } else if path.is_dir() {
            std::os::unix::fs::symlink(&path, &target)?;
        } else {
            fs::copy(&path, &target)?;
            let time = path.metadata()?.modified()?;
            fs::File::open(&target)?.set_modified(time)?;
            copied.insert(target, time);
        }
    }
    Ok(copied)
}

/// Removes from the copy what the tool did not write, and the build output that Git ignores.
fn keep_only_results(root: &Path, copy: &Path, copied: &HashMap<PathBuf, SystemTime>) {
    let mut folders = vec![copy.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Ok(about) = path.symlink_metadata() else { continue };
            let is_untouched = copied.get(&path).is_some_and(|time| about.modified().is_ok_and(|now| now == *time));
            let relative = path.strip_prefix(copy).unwrap_or(&path);
            if is_untouched || hwcode_snapshot::is_ignored(root, relative, about.is_dir()) {
                // What stays is judged by the scope like any other result.
                let _ = hwcode_disk::remove(&path);
            } else if about.is_dir() {
                folders.push(path);
            }
        }
    }
}
