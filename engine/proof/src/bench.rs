//! Runs commands in throwaway trees, each of which is the user's tree at some state.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hwcode_core::{Fault, Journals, Terminal, off_thread, some_of};
use hwcode_disk::Scratch;
use hwcode_runners::{Runners, can_stop_early};
use hwcode_sandbox::{Backend, Layer, Network, Policy, Restraints, Scope};
use hwcode_snapshot::{Store, TreeId};
use jiff::Timestamp;

use crate::state::content_in;
use crate::throwaway::{Extras, Search, Throwaway};
use crate::trial::{Job, Place, Trial};
use crate::{State, quoted, text_of};

const HAS_GO_CACHE: &str = r#"[ -d "${GOCACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/go-build}/00" ]"#;

/// Which of the project's secret files, such as `.env`, a trial gets.
#[derive(Debug, Clone)]
pub enum Secrets {
    /// All but those that the restraints hide: the code is the user's own.
    All,
    /// Nobody has vouched for the code, so only these. The paths are from the root.
    Only(Vec<PathBuf>),
}

pub struct Bench {
    pub terminal: Terminal,
    pub store: Arc<Store>,
    /// The user's own tree, which is only read.
    pub project: PathBuf,
    /// Its snapshot.
    pub now: TreeId,
    pub runners: Runners,
    pub network: Network,
    pub restraints: Restraints,
    pub secrets: Secrets,
    /// An ignored file that was written at one of these times is the agent's, and no trial gets it.
    pub agent_times: Vec<Range<Timestamp>>,
    /// Where such a file was the user's before, these have the version that a trial gets.
    pub journals: Option<Journals>,
    pub env: Vec<(String, String)>,
    /// For each run.
    pub timeout: Duration,
    /// Runs once in each tree, before its first command.
    pub setup: String,
    pub keeps_trees: bool,
    /// The files that the change adds or removes.
    added_or_removed: Vec<PathBuf>,
    /// Found once, so that every tree gets the same.
    extras: Mutex<Option<Arc<Extras>>>,
    /// The tree that was used last, from which the next one is made.
    spent: Mutex<Option<Throwaway>>,
    /// For a user with no build cache of Go's, as in CI. Else each trial would compile the standard library.
    go_cache: Option<Scratch>,
}

impl Bench {
    /// With no secret file, and no network beyond this machine.
    pub fn new(terminal: Terminal, store: Arc<Store>, project: PathBuf, now: TreeId) -> Result<Self, Fault> {
        let is_go = ["go.mod", "go.work"].iter().any(|name| project.join(name).exists());
        Ok(Self {
            runners: Runners::load(&project)?,
            go_cache: is_go.then(|| Scratch::for_work("go-cache").ok()).flatten(),
            terminal,
            store,
            project,
            now,
            network: Network::Local,
            restraints: Restraints::default(),
            secrets: Secrets::Only(Vec::new()),
            agent_times: Vec::new(),
            journals: None,
            env: Vec::new(),
            timeout: Duration::from_secs(3_600),
            setup: String::new(),
            keeps_trees: false,
            added_or_removed: Vec::new(),
            extras: Mutex::default(),
            spent: Mutex::default(),
        })
    }

    /// Says where the change began, so that what was built from a file that only one side has is left out.
    pub fn start_from(&mut self, start: &State) -> Result<(), Fault> {
        let (then, now) = (start.paths(&self.store)?, State::of(&self.now).paths(&self.store)?);
        self.added_or_removed = then.symmetric_difference(&now).cloned().collect();
        self.extras = Mutex::default();
        Ok(())
    }

    fn known_extras(&self) -> Option<Arc<Extras>> {
        self.extras.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn extras(&self) -> Result<Arc<Extras>, Fault> {
        if let Some(extras) = self.known_extras() {
            return Ok(extras);
        }
        let search = Search {
            project: self.project.clone(),
            terminal: self.terminal.clone(),
            hidden: self.restraints.hidden.clone(),
            secrets: self.secrets.clone(),
            agent_times: self.agent_times.clone(),
            originals: self.journals.as_ref().map(Journals::originals).unwrap_or_default(),
            added_or_removed: self.added_or_removed.clone(),
        };
        let (store, now) = (self.store.clone(), self.now.clone());
        let extras = Arc::new(off_thread(move || Ok(search.around(&State::of(&now).paths(&store)?))).await?);
        *self.extras.lock().unwrap_or_else(PoisonError::into_inner) = Some(extras.clone());
        Ok(extras)
    }

    pub(crate) async fn open(&self, state: &State) -> Result<Throwaway, Fault> {
        let (store, extras, state) = (self.store.clone(), self.extras().await?, state.clone());
        // A tree that is kept must work by itself afterwards.
        let can_mount =
            !self.keeps_trees && self.terminal.sandbox().backend().is_ok_and(|backend| backend == Backend::Namespaces);
        let spent = self.spent.lock().unwrap_or_else(PoisonError::into_inner).take();
        off_thread(move || Throwaway::new(&store, &state, &extras, can_mount, spent)).await
    }

    pub(crate) async fn run(&self, tree: &mut Throwaway, job: Job<'_>) -> Result<Trial, Fault> {
        let mut restraints = self.restraints.clone();
        restraints.hidden.extend(self.extras().await?.withheld.iter().map(|path| self.project.join(path)));
        let mut policy = Policy {
            network: self.network,
            layer: Layer::Fresh,
            is_throwaway: true,
            restraints,
            stand_in: tree.stand_in.clone(),
            ..Policy::new(&tree.root, Scope { name: "the throwaway tree".into(), ..Scope::everything() })
        };
        let mut prelude = tree.prelude.clone();
        if let Some(cache) = self.go_cache.as_ref().map(Scratch::path) {
            policy.outside.push(cache.to_owned());
            prelude += &format!("{HAS_GO_CACHE} || export GOCACHE={}\n", quoted(&cache.display().to_string()));
        }
        let place = Place {
            terminal: &self.terminal,
            runners: &self.runners,
            policy: &policy,
            root: tree.seen_at(),
            cwd: tree.seen_at(),
            prelude: &prelude,
            setup: if tree.is_set_up { "" } else { &self.setup },
            env: self.env.clone(),
            timeout: self.timeout,
        };
        let mut trial = Trial::run(place, job).await?;
        let read = |path: &str| {
            content_in(&self.store, &self.now, Path::new(path)).ok().flatten().map(|content| text_of(&content.bytes))
        };
        trial.may_hide_steps =
            !trial.passed && !trial.has_reached_end && trial.reports_tests() && can_stop_early(job.command, &read);
        tree.is_set_up = !trial.setup_failed;
        Ok(trial)
    }

    /// In a tree of its own, so that nothing is there that an earlier run left.
    pub(crate) async fn try_once(&self, state: &State, job: Job<'_>) -> Result<Trial, Fault> {
        let mut tree = self.open(state).await?;
        let trial = self.run(&mut tree, job).await?;
        self.put_away(tree);
        Ok(trial)
    }

    pub(crate) fn put_away(&self, tree: Throwaway) {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner) = Some(tree);
    }

    /// What the user's tree has and the trials lacked, as sentences for whoever wonders why one failed.
    pub fn left_out(&self) -> Vec<String> {
        let Some(extras) = self.known_extras() else { return Vec::new() };
        let names = |paths: &[PathBuf]| some_of(&Vec::from_iter(paths.iter().map(|path| path.display().to_string())));
        let mut sentences = Vec::new();
        if !extras.built.is_empty() {
            sentences.push(format!(
                "The copy lacks {}: Git ignores that, and it is build output or the agent wrote it. A setup command \
                 can make it there.",
                names(&extras.built)
            ));
        }
        if !extras.restored.is_empty() {
            sentences.push(format!(
                "The copy has {} as it was before the agent changed it, since Git ignores that. A setup command can \
                 make it anew.",
                names(&Vec::from_iter(extras.restored.keys().cloned()))
            ));
        }
        if !extras.withheld.is_empty() {
            let way_out = match self.secrets {
                Secrets::All => "The session's commands may not read it either.",
                Secrets::Only(_) => "If the tests need it and you trust this code, give it with `--secret-file`.",
            };
            sentences.push(format!("The copy lacks {}, which may hold secrets. {way_out}", names(&extras.withheld)));
        }
        sentences
    }
}
