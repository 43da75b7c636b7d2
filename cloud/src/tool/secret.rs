//! `secret generate` and `secret write`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_core::{Action, BoxFuture, Output, Permit, Preview, Workspace};
use hwcode_guard::{Asking, Effect};
use hwcode_sandbox::Place;
use hwcode_vault::Zeroizing;
use ignore::gitignore::Gitignore;

use super::{check_handle, remote};
use crate::call::put_in_project;
use crate::{Class, Cloud, Ledger, handle, handles_in, told};

const GITIGNORE: &str = ".gitignore";

pub(super) fn prepare(
    cloud: Arc<Cloud>,
    argv: &[String],
    ledger: &Ledger,
    workspace: &Workspace,
) -> Result<Box<dyn Action>, String> {
    match argv {
        [verb, name] if verb == "generate" => Ok(Box::new(Generate { cloud, name: name.clone() })),
        [verb, file, line] if verb == "write" && line.contains('=') && !line.contains('\n') && !file.contains('\n') => {
            handles_in(line).try_for_each(|name| check_handle(name, ledger))?;
            if let Place::Project(path) = workspace.locate(file).place
                && hwcode_snapshot::is_tracked(&workspace.root, &path)
            {
                return Err(format!(
                    "Not written: Git tracks {file}, so the next commit would hold the secret. Use a file that it does \
                     not track, such as .env.local."
                ));
            }
            Ok(Box::new(Write {
                cloud,
                file: file.clone(),
                line: line.clone(),
                ignore: ignore_line(file, workspace),
                gitignore: workspace.root.join(GITIGNORE),
            }))
        }
        _ => Err("use [\"secret\",\"generate\",NAME] or [\"secret\",\"write\",FILE,\"KEY=text with handles\"]".into()),
    }
}

struct Generate {
    cloud: Arc<Cloud>,
    name: String,
}

impl Action for Generate {
    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn run(self: Box<Self>, workspace: Workspace, _: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let mut secrets = self.cloud.secrets(&workspace.link).await.map_err(told)?;
            if secrets.value(&self.name).is_some() {
                return Ok(Output::text(format!("{} exists already, and is unchanged.", handle(&self.name))));
            }
            let handle = secrets.generate(&self.name);
            secrets.save(&workspace.link).map_err(told)?;
            Ok(Output::text(format!("{handle} is a new password of 24 letters and digits.")))
        })
    }
}

struct Write {
    cloud: Arc<Cloud>,
    file: String,
    /// `KEY=…`, which takes the place of an earlier line for that key.
    line: String,
    ignore: Option<String>,
    gitignore: PathBuf,
}

/// What `.gitignore` lacks for that file, without which Git and the snapshots would keep the secret for good.
fn ignore_line(file: &str, workspace: &Workspace) -> Option<String> {
    let Place::Project(path) = workspace.locate(file).place else { return None };
    let (rules, _) = Gitignore::new(workspace.root.join(GITIGNORE));
    let literal = |c: char| if "\\*?[ ".contains(c) { format!("\\{c}") } else { c.into() };
    let line = format!("/{}", path.to_string_lossy().chars().map(literal).collect::<String>());
    (!rules.matched_path_or_any_parents(&path, false).is_ignore()).then_some(line)
}

impl Action for Write {
    fn effects(&self) -> Vec<Effect> {
        let reason = format!("it puts a secret into {}, where the agent's commands can reach it", self.file);
        let mut effects = vec![remote(Class::Change, reason, Asking::Always), Effect::Write(self.file.clone().into())];
        effects.extend(self.ignore.as_ref().map(|_| Effect::Write(self.gitignore.clone())));
        effects
    }

    fn preview(&self, _: &Workspace) -> Result<Option<Preview>, String> {
        let ignore = self.ignore.as_ref().map(|line| format!("\n+++ {GITIGNORE}\n+{line}")).unwrap_or_default();
        Ok(Some(Preview::Diff(format!("+++ {}\n+{}{ignore}", self.file, self.line))))
    }

    fn run(self: Box<Self>, workspace: Workspace, permit: Permit) -> BoxFuture<'static, Result<Output, String>> {
        Box::pin(async move {
            let line = self.cloud.secrets(&workspace.link).await.and_then(|it| it.fill(&self.line)).map_err(told)?;
            let set = |path: &Path, line: &str, mode| {
                let old = match std::fs::read_to_string(path) {
                    Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                    read => {
                        read.map_err(|error| format!("Not written: cannot read {}: {error}.", workspace.show(path)))?
                    }
                };
                let text = Zeroizing::new(with_line(&old, line));
                put_in_project(&workspace.link, &permit.policy.scope, path, &mut text.as_bytes(), mode)
                    .map_err(|why| format!("Not written: {why}."))
            };
            if let Some(ignore) = &self.ignore {
                set(&workspace.locate(&self.gitignore).real, ignore, 0o644)?;
            }
            set(&workspace.locate(&self.file).real, &line, 0o600)?;
            Ok(Output::text(format!("Wrote the line to {}, which {GITIGNORE} lists.", self.file)))
        })
    }
}

/// Every other byte stays.
fn with_line(old: &str, line: &str) -> String {
    let key = |line: &str| Some(line.split_once('=')?.0.trim_start_matches('\u{feff}').trim().to_owned());
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = old.split_inclusive('\n').map(str::to_owned).collect();
    match lines.iter_mut().rfind(|old| key(line).is_some() && key(old) == key(line)) {
        Some(old) => *old = format!("{line}{ending}"),
        None if old.is_empty() || old.ends_with('\n') => lines.push(format!("{line}{ending}")),
        None => lines.push(format!("{ending}{line}{ending}")),
    }
    lines.concat()
}
