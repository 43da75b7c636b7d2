//! A waiting run as one file, for another clone of the same commit.
//!
//! The file is trusted for what happened, never for what may happen. The importer brings the workflow, the settings
//! and the trust, and no yes to a tool call comes along.

use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use git2::{Oid, Repository, TreeWalkMode, TreeWalkResult};
use hwcode_core::typed::{self, Most};
use hwcode_core::{
    Answer, Catalog, Entry, Fact, Fault, Header, Log, Question, Record, snapshot_fault, snapshot_store, some_of,
};
use hwcode_engine::definition::is_name;
use hwcode_engine::{Run, RunView, Status, Workflow, take_root, unfinished_run};
use hwcode_guard::is_secret_file;
use hwcode_sandbox::Scope;
use hwcode_snapshot::{ChangeKind, SnapshotError, Store, TreeId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::repository::{around, git_fault};

const VERSION: u64 = 1;
const LARGEST: Most = Most(512 << 20, "commit the large files, and export the run again");
const NEED: &str = "a run is carried between clones of one commit";

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    hwcode_run: u64,
    commit: String,
    /// The run's root, from the top of the repository.
    folder: PathBuf,
    log: Vec<String>,
    /// The project at the export, then every other snapshot of the run.
    trees: Vec<TreeId>,
    /// What those hold that the commit does not, in Base64 by id.
    objects: BTreeMap<String, String>,
    /// Where it was read from.
    #[serde(skip)]
    file: Option<PathBuf>,
    /// Of that file.
    #[serde(skip)]
    digest: String,
}

fn head(repository: &Repository) -> Result<git2::Commit<'_>, Fault> {
    let commit = repository.head().and_then(|head| head.peel_to_commit());
    commit.map_err(|_| Fault::new("this repository has no commit").hint(NEED))
}

impl Bundle {
    pub fn export(log: &Path, state_folder: &Path) -> Result<Self, Fault> {
        // Holding the log keeps the run still.
        let (log, entries) = Log::open(log.to_owned())?;
        let (Header { id, root, .. }, status) = (log.header(), Run::fold(&entries)?.view(false).status);
        if status != Status::Waiting {
            return Err(
                Fault::new(format!("run {id} is {status}")).hint("only a run that waits for a person is exported")
            );
        }
        let (repository, top) = around(root, NEED)?;
        let (commit, mut committed) = (head(&repository)?, HashSet::new());
        let note = |_: &str, entry: &git2::TreeEntry<'_>| {
            committed.insert(entry.id().to_string());
            TreeWalkResult::Ok
        };
        commit.tree().and_then(|tree| tree.walk(TreeWalkMode::PreOrder, note)).map_err(git_fault)?;
        let store = snapshot_store(state_folder, root);
        let trees = [vec![store.capture().map_err(snapshot_fault)?], store.kept(id).map_err(snapshot_fault)?].concat();
        let objects = store.pack(&trees, &|id| committed.contains(id)).map_err(snapshot_fault)?;
        for tree in &trees {
            let files = store.files(tree, Path::new("")).map_err(snapshot_fault)?;
            let mut carried = files.iter().filter(|file| objects.contains_key(&file.id));
            if let Some(file) = carried.find(|file| is_secret_file(&root.join(&file.path))) {
                return Err(Fault::new(format!("the export would hold {}, which looks secret", file.path.display()))
                    .hint("list it in .gitignore before a run starts, or commit it if it holds no secret"));
            }
        }
        Ok(Self {
            hwcode_run: VERSION,
            commit: commit.id().to_string(),
            folder: root.strip_prefix(top).unwrap_or(Path::new("")).to_owned(),
            log: entries.iter().map(|entry| entry.line().to_owned()).collect(),
            trees,
            objects: objects.into_iter().map(|(id, bytes)| (id, STANDARD.encode(bytes))).collect(),
            file: None,
            digest: String::new(),
        })
    }

    pub fn read(path: &Path) -> Result<Self, Fault> {
        let unusable = || {
            Fault::usage(format!("{} is not an exported run", path.display())).hint("`hwcode runs export` writes one")
        };
        let bytes = typed::bytes(path, LARGEST)?;
        let bundle: Value =
            serde_json::from_str(&typed::decode(&path.display(), &bytes)?).map_err(|error| unusable().cause(error))?;
        let known = hwcode_disk::check_version(bundle["hwcode_run"].as_u64().unwrap_or(VERSION), VERSION);
        known.map_err(|error| Fault { usage: true, ..Fault::io("read", path, &error) })?;
        let bundle = serde_json::from_value(bundle).map_err(|error| unusable().cause(error))?;
        Ok(Self { file: path.canonicalize().ok(), digest: hwcode_snapshot::digest(&bytes), ..bundle })
    }

    fn entries(&self) -> Result<Vec<Entry>, Fault> {
        self.log.iter().map(|line| Entry::parse(line.replace(['\n', '\r'], " ")).map_err(damaged)).collect()
    }

    /// The name under which the importer must have the run's workflow.
    pub fn workflow(&self) -> Result<String, Fault> {
        let name = Run::fold(&self.entries()?)?.state().workflow.name.clone();
        if is_name(&name) { Ok(name) } else { Err(damaged("its workflow has no usable name")) }
    }

    /// Whoever can write the file can claim an approval in it, so one counts only if the importer names these bytes.
    pub fn check_vouched(&self, digest: Option<&str>) -> Result<(), Fault> {
        let approvals = Run::fold(&self.entries()?)?.view(false).approvals;
        let gates: Vec<_> = approvals.iter().map(|approval| format!("`{}`", approval.phase)).collect();
        match digest {
            Some(digest) if digest.trim().eq_ignore_ascii_case(&self.digest) => Ok(()),
            Some(_) => Err(Fault::new("the file does not have that digest")
                .cause("it is not the one that was exported, or has been changed since")
                .hint("export the run again")),
            None if gates.is_empty() => Ok(()),
            None => Err(Fault::new(format!("the file says that a person approved {}", some_of(&gates)))
                .cause("anyone who could write it could say so")
                .hint("add --digest with the SHA-256 that `hwcode runs export` printed")),
        }
    }

    /// Every reason to refuse is found before a file of the project changes. Returns the run, and the files changed.
    pub fn import(
        &self,
        workflow: &Workflow,
        cwd: &Path,
        catalog: &Catalog,
        state_folder: &Path,
    ) -> Result<(RunView, usize), Fault> {
        let (repository, top) = around(cwd, NEED)?;
        let here = head(&repository)?.id().to_string();
        if here != self.commit {
            return Err(Fault::new(format!("the run was exported at commit {}", self.commit))
                .cause(format!("this clone is at {here}"))
                .hint("check that commit out first"));
        }
        let root = top.join(&self.folder).canonicalize().ok().filter(|root| root.starts_with(&top));
        let root = root.ok_or_else(|| damaged("its folder is not in this repository"))?;
        let (header, entries) = self.transplant(&root)?;
        let run = Run::fold(&entries)?;
        let view = run.view(false);
        if view.status != Status::Waiting || view.id != header.id {
            return Err(damaged("it is not a waiting run"));
        }
        if *run.state().workflow != *workflow {
            return Err(Fault::new(format!("the run's `{}` is not the workflow that this clone has", view.workflow))
                .cause("an imported run brings no rights of its own")
                .hint("commit the workflow before the run starts, and use the same version of hwcode on both sides"));
        }
        if let Some(holder) = unfinished_run(state_folder, &root)? {
            let id = Header::read(&holder)?.id;
            return Err(Fault::new(format!("run {id} holds {}", root.display()))
                .hint(format!("import into a fresh clone, or end it with `hwcode runs cancel {id}`")));
        }
        if catalog.list().iter().any(|log| log.file_stem().is_some_and(|id| *id == *header.id)) {
            return Err(
                Fault::new(format!("this project has run {} already", header.id)).hint("import into a fresh clone")
            );
        }

        let store = snapshot_store(state_folder, &root);
        let (now, objects) = (store.capture().map_err(snapshot_fault)?, repository.odb().map_err(git_fault)?);
        let supply = |id: &str| match self.objects.get(id) {
            Some(text) => STANDARD.decode(text).ok(),
            None => Some(objects.read(Oid::from_str(id).ok()?).ok()?.data().to_vec()),
        };
        store.unpack(&self.trees, &supply).map_err(|error| match error {
            SnapshotError::Io { .. } | SnapshotError::DiskFull { .. } => snapshot_fault(error),
            _ => damaged(error),
        })?;
        let last = self.trees.first().ok_or_else(|| damaged("it has no snapshot"))?;
        let paths = self.paths_to_write(&store, &repository, &now, last)?;
        self.trees.iter().try_for_each(|tree| store.keep(&header.id, tree)).map_err(snapshot_fault)?;
        let left = store.restore(last, &paths).map_err(snapshot_fault)?;
        if !left.is_empty() {
            let left: Vec<String> = left.iter().map(|path| path.display().to_string()).collect();
            let undone = store.restore(&now, &paths).map_err(snapshot_fault);
            return undone.and(Err(Fault::new(format!("cannot put {} in place", some_of(&left)))
                .hint("a file over 16 MB is not carried, and an ignored file is never replaced")));
        }
        let mut _leases = None;
        let (log, _) = catalog.create_with(header, |log| {
            log.take_over(&entries[1..])?;
            take_root(state_folder, &root, log.path()).map(|lock| _leases = Some(lock))
        })?;
        log.sync().map(|()| (view, paths.len()))
    }

    fn paths_to_write(
        &self,
        store: &Store,
        repository: &Repository,
        now: &TreeId,
        last: &TreeId,
    ) -> Result<Vec<PathBuf>, Fault> {
        let content = |tree, path: &Path| store.read(tree, path).ok();
        let mut options = git2::StatusOptions::new();
        options.include_untracked(true).recurse_untracked_dirs(true).update_index(false);
        let statuses = repository.statuses(Some(&mut options)).map_err(git_fault)?;
        let dirty: HashSet<PathBuf> =
            statuses.iter().map(|it| String::from_utf8_lossy(it.path_bytes()).into_owned().into()).collect();
        let (scope, mut paths) = (Scope { git: false, ..Scope::everything() }, Vec::new());
        for change in store.changes(now, last).map_err(snapshot_fault)? {
            let (path, is_dirty) = (change.path.display(), dirty.contains(&self.folder.join(&change.path)));
            let is_same = || content(now, &change.path) == content(last, &change.path);
            match scope.check_write(&change.path) {
                // With `> run.json`, the export saw its own file, still empty.
                _ if self.file == repository.workdir().map(|top| top.join(&self.folder).join(&change.path)) => continue,
                // The importer's own file.
                _ if is_dirty && change.kind == ChangeKind::Removed => continue,
                // A very large file has only a fingerprint, which differs from clone to clone.
                _ if change.kind == ChangeKind::Modified && content(last, &change.path).is_none() && is_same() => {
                    continue;
                }
                Err(refusal) if !is_same() => {
                    return Err(Fault::new(format!("an import may not change {path}"))
                        .cause(refusal)
                        .hint("commit that change first"));
                }
                _ if is_dirty && !is_same() => {
                    return Err(Fault::new(format!("{path} has changes that the import would overwrite"))
                        .hint("import into a fresh clone"));
                }
                _ => paths.push(change.path),
            }
        }
        Ok(paths)
    }

    /// The log as it would be had the run begun in `root`, with no options and no yes to any call but finished ones.
    fn transplant(&self, root: &Path) -> Result<(Header, Vec<Entry>), Fault> {
        let entries = self.entries()?;
        let Some(Record::Started(old)) = entries.first().map(Entry::decode).transpose()?.flatten() else {
            return Err(damaged("its log has no header"));
        };
        let header = Header { root: root.into(), cwd: root.into(), launch: Value::Null, ..old.clone() };
        if !is_name(&header.id) || header.version != Header::new(root.into(), root.into()).version {
            return Err(damaged("its log has an unusable id or version"));
        }
        let moved = |path: &Path| {
            let inside = path.strip_prefix(&old.root).ok();
            inside.filter(|it| it.components().all(|part| matches!(part, Component::Normal(_)))).map(|it| root.join(it))
        };
        let mut all = vec![entries[0].with(&Record::Started(header.clone()))?];
        for entry in &entries[1..] {
            all.push(match entry.decode()? {
                Some(Record::Started(_) | Record::Moved { .. } | Record::Rewound(_)) => {
                    return Err(damaged(format!("a run's log holds no {} there", entry.kind)));
                }
                Some(Record::Answered { answer: Answer::Approve { .. } | Answer::Remember, .. }) => continue,
                // A registry or a port that was once reached stays open, so each is a yes too.
                Some(Record::Ports { .. }) => continue,
                Some(Record::ToolStarted { call, tool, mut grant }) => {
                    grant.registries.clear();
                    entry.with(&Record::ToolStarted { call, tool, grant })?
                }
                // What an `--always` would grant is for this side to say, so such a call is asked about again.
                Some(Record::Asked { call, mut question }) => {
                    if let Question::Approval { standing, .. } = &mut question {
                        *standing = None;
                    }
                    entry.with(&Record::Asked { call, question })?
                }
                Some(Record::Context { system, tools }) => entry.with(&Record::Context {
                    system: system.replace(&*old.root.to_string_lossy(), &root.to_string_lossy()),
                    tools,
                })?,
                Some(Record::ToolFinished(mut result)) => {
                    result.facts.retain_mut(|fact| match fact {
                        Fact::MovedTo(path) | Fact::Saw { path, .. } if path.is_absolute() => {
                            moved(path).map(|to| *path = to).is_some()
                        }
                        fact => !matches!(fact, Fact::MovedTo(_)),
                    });
                    entry.with(&Record::ToolFinished(result))?
                }
                _ => entry.clone(),
            });
        }
        Ok((header, all))
    }
}

fn damaged(why: impl std::fmt::Display) -> Fault {
    Fault::usage("the exported run is damaged").cause(why).hint("export it again")
}
