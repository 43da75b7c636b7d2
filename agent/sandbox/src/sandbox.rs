//! The one way to run a command: picks the back end, and keeps a helper for each policy in use.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use tokio_util::sync::CancellationToken;

use crate::cell::{Cell, Ended, Launch};
use crate::explain::{Excerpt, Explainer};
use crate::guarded::Guarded;
use crate::helper::proxy::Upstream;
use crate::layer::Slot;
use crate::locate::{Places, resolve};
use crate::plan::Plan;
use crate::temp::Temp;
use crate::tree_state::{TreeState, lock};
use crate::wire::{Findings, WriteRules};
use crate::{Backend, Exit, Host, Layer, Located, Mode, Outcome, Place, Policy, Refusal, Request, SandboxError};
use crate::{Gate, SandboxSettings, Scope, Service, environment, folder, shared_temp, spawn, wire};

/// The kernel takes no argument of more than 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;

const NO_BROKER: &str = "The project is read-only to commands here: the sandbox needs a seccomp listener, a process can \
    have only one, and something around hwcode has it, as WSL2 with mirrored networking and some container managers do. \
    The file tools still work. The user can run hwcode outside of that, or set `sandbox.mode` to \"off\".";
const NEW_BESIDE_HIDDEN: &str = "Under the Landlock sandbox, a program in a folder that was made beside a hidden file \
    cannot be started until the next command. If that is what failed, run it again.";
const SEATBELT_DENIAL: &str = "The sandbox may have refused that: commands write only what their phase allows.";

pub struct Sandbox {
    settings: SandboxSettings,
    host: Host,
    temp: Temp,
    pub(crate) tree: Arc<TreeState>,
    /// Of a sibling, whose layers are its own.
    name: Option<String>,
    places: OnceLock<Places>,
    backend: OnceLock<Result<Backend, SandboxError>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The helpers that are not running a command.
    cells: Vec<Cell>,
    /// Folders on which the kernel has refused an overlay.
    no_overlay: Vec<PathBuf>,
    /// Empty folders that were made in the project to mount something on.
    mount_points: Vec<PathBuf>,
    /// What background jobs were refused since the last outcome.
    findings: Findings,
    jobs_ended: bool,
    services: Vec<Weak<Service>>,
}

impl Sandbox {
    pub fn new(settings: SandboxSettings, mut host: Host, session_id: &str) -> Sandbox {
        // The file may lie where commands can replace it, but the running program stays what it is.
        if cfg!(target_os = "linux") && std::env::current_exe().is_ok_and(|own| own == host.program) {
            host.program = "/proc/self/exe".into();
        }
        let temp = Temp::new(session_id);
        let tree = TreeState::new(&resolve(&host.state), session_id);
        let (places, backend, state) = Default::default();
        Sandbox { settings, host, temp, tree, name: None, places, backend, state }
    }

    /// One with a temp folder and package caches of its own, which may also read the hidden folders `readable`.
    pub fn sibling(&self, name: &str, readable: &[PathBuf]) -> Sandbox {
        let settings = SandboxSettings { read: [&self.settings.read, readable].concat(), ..self.settings.clone() };
        // Containers that share /var/tmp have the same process ids, so only the session tells their folders apart.
        let session = self.temp.path(Layer::Agent);
        let mut sibling = Sandbox::new(settings, self.host.clone(), &session.to_string_lossy());
        (sibling.name, sibling.backend) = (Some(name.to_owned()), self.backend.clone());
        sibling.tree = Arc::clone(&self.tree);
        sibling
    }

    pub(crate) fn unconfine(&mut self) {
        (self.settings.mode, self.backend) = (Mode::Off, OnceLock::new());
    }

    pub(crate) fn route_through(&mut self, gate: &Gate) {
        self.host.env.retain(|(name, _)| !name.to_string_lossy().to_ascii_lowercase().ends_with("_proxy"));
        let names = ["http_proxy", "https_proxy"];
        self.host.env.extend(names.map(|name| (name.into(), gate.url().into())));
        self.settings.env.extend(names.map(String::from));
    }

    pub(crate) fn upstream(&self) -> Option<Upstream> {
        Upstream::of(&self.host.env)
    }

    pub(crate) fn adopt(&self, service: &Arc<Service>) {
        self.state().services.push(Arc::downgrade(service));
    }

    fn end_services(&self, wanted: impl Fn(&Policy) -> bool) {
        let services = &mut self.state().services;
        services.retain(|service| service.upgrade().is_some_and(|service| !service.is_ended()));
        services.iter().filter_map(Weak::upgrade).filter(|service| wanted(&service.policy)).for_each(|it| it.end());
    }

    /// The user's variables that commands do not get as they are secret, among those that `is_wanted`.
    pub fn withheld_variables(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        environment::withheld(&self.host, &self.settings, is_wanted)
    }

    /// The settings files of the user's toolchains, which commands in `root` can read though they may hold a token.
    pub fn toolchain_settings(&self, root: &Path) -> Vec<PathBuf> {
        self.places().dot_files.survey(&resolve(root)).settings.clone()
    }

    pub fn settings(&self) -> &SandboxSettings {
        &self.settings
    }

    /// The first call tries the kernel out, which takes a few milliseconds.
    pub fn backend(&self) -> Result<Backend, SandboxError> {
        self.backend.get_or_init(|| self.choose_backend().map_err(SandboxError::Unavailable)).clone()
    }

    #[cfg(target_os = "linux")]
    fn choose_backend(&self) -> Result<Backend, String> {
        let namespaces =
            || self.probe(Backend::Namespaces).map_err(|cause| format!("namespaces are blocked ({cause})"));
        let landlock = || crate::helper::linux::probe_landlock().map(|()| Backend::Landlock);
        match self.settings.mode {
            Mode::Auto => namespaces().or_else(|first| landlock().map_err(|second| format!("{first}, and {second}"))),
            Mode::Namespaces => namespaces(),
            Mode::Landlock => landlock(),
            Mode::Off => Ok(Backend::Off),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn choose_backend(&self) -> Result<Backend, String> {
        match self.settings.mode {
            Mode::Auto => self.probe(Backend::Seatbelt).map_err(|cause| format!("Seatbelt is blocked ({cause})")),
            Mode::Namespaces | Mode::Landlock => Err("`sandbox.mode` names a back end of Linux".into()),
            Mode::Off => Ok(Backend::Off),
        }
    }

    fn probe(&self, backend: Backend) -> Result<Backend, String> {
        let mut probe = spawn::command(&self.host.program, &[]);
        // A Ctrl+C that ended it would pass for a kernel that blocks the back end.
        spawn::detach(&mut probe);
        let tried = probe.arg(wire::PROBE).stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
        if tried.status.success() { Ok(backend) } else { Err(String::from_utf8_lossy(&tried.stderr).trim().into()) }
    }

    /// The temp folder of the model's commands. It has the same path inside the sandbox, where it is `TMPDIR`.
    pub fn temp_dir(&self) -> io::Result<PathBuf> {
        self.temp_dir_of(Layer::Agent)
    }

    /// Each layer has its own, and sees no other.
    pub fn temp_dir_of(&self, layer: Layer) -> io::Result<PathBuf> {
        self.temp.create(layer)
    }

    /// Where a path that the model named leads, for file tools and commands alike.
    pub fn locate(&self, root: &Path, cwd: &Path, named: &Path) -> Located {
        let located = self.places().locate(root, cwd, named);
        if located.place == Place::Temp {
            // The caller is about to use it, and will meet the error itself.
            let _ = self.temp_dir();
        }
        located
    }

    /// Refuses a located path that no scope and no approval makes writable, such as a shell profile.
    pub fn check_protected(&self, root: &Path, real: &Path) -> Result<(), Refusal> {
        let (root, places) = (resolve(root), self.places());
        let linked = || Guarded::find(&root, places).reason(real).filter(|_| !real.starts_with(&places.temp));
        let reason = places.protects(real, &root).or_else(linked);
        reason.map_or(Ok(()), |reason| Err(Refusal::new(real.strip_prefix(&root).unwrap_or(real), reason)))
    }

    /// Runs a script until its shell ends. `output` gets stdout and stderr as one stream.
    ///
    /// The future is boxed, or each crate that awaits it would get a copy of all its code.
    pub fn run<'a>(
        &'a self,
        policy: &'a Policy,
        request: Request,
        output: &'a mut (dyn FnMut(&[u8]) + Send),
        cancel: &'a CancellationToken,
    ) -> Pin<Box<dyn Future<Output = Result<Outcome, SandboxError>> + Send + 'a>> {
        Box::pin(self.run_to_end(policy, request, output, cancel))
    }

    async fn run_to_end(
        &self,
        policy: &Policy,
        mut request: Request,
        output: &mut (dyn FnMut(&[u8]) + Send),
        cancel: &CancellationToken,
    ) -> Result<Outcome, SandboxError> {
        let backend = self.backend()?;
        if cancel.is_cancelled() {
            return Ok(Outcome::of(Exit::Cancelled));
        }
        // Nothing below may make the folder again.
        policy
            .root
            .metadata()
            .map_err(|error| SandboxError::Start { cwd: policy.root.clone(), cause: error.to_string() })?;
        self.ask_after_jobs().await;
        let _running = self.tree.start_command();
        let mut plan = Plan::new(backend, policy, &request, self.places());
        let write_rules = self.prepare_tree(&mut plan, &request).await?;
        let mut cell = self.cell_for(&plan).await?;
        let _script_file = self.shorten(&mut request, policy.layer)?;
        let (cwd, mut excerpt) = (request.cwd.clone(), Excerpt::default());
        let mut output = |bytes: &[u8]| {
            excerpt.push(bytes);
            output(bytes);
        };
        let Ended { exit, connections, findings: own } =
            cell.run(&plan, request, write_rules, &mut output, cancel).await?;

        let mut findings = std::mem::take(&mut self.state().findings);
        findings.add(own);
        self.tree.note_past_limit(&findings.past_limit);
        let last_resort = match backend {
            Backend::Seatbelt => Some(SEATBELT_DENIAL),
            _ if plan.is_brokered() && !cell.has_broker => Some(NO_BROKER),
            _ => (plan.shape.brokers_reads && exit == Exit::Code(126)).then_some(NEW_BESIDE_HIDDEN),
        };
        let explainer = Explainer { policy, places: self.places(), cwd: &cwd, output: excerpt, last_resort };
        let outcome = explainer.outcome(exit, findings, connections);

        let for_one_call = policy.layer == Layer::Fresh
            || !policy.outside.is_empty()
            || policy.restraints.for_one_call
            || (policy.restraints.no_jobs && cell.jobs);
        let jobs_ended = std::mem::take(&mut self.state().jobs_ended) || (for_one_call && cell.jobs);
        let jobs_running = cell.jobs && !for_one_call;
        match for_one_call {
            true => drop(cell),
            false => self.state().cells.push(cell),
        }
        if policy.layer == Layer::Fresh {
            folder::remove(&self.temp.path(Layer::Fresh))?;
        }
        // A dev server needs its build output back.
        let lends = |cell: &Cell| cell.jobs && cell.shape.layer == Layer::Agent && cell.shape.separates_output;
        if backend.has_journal() && self.state().cells.iter().any(lends) {
            self.tree.lend(Some(Layer::Agent)).await?;
        }
        Ok(Outcome { jobs_running, jobs_ended, ..outcome })
    }

    /// Puts the right build output in the tree, and makes what the plan's mounts and names need.
    async fn prepare_tree(&self, plan: &mut Plan<'_>, request: &Request) -> io::Result<WriteRules> {
        let (backend, layer) = (plan.shape.backend, plan.shape.layer);
        let mut rules = plan.write_rules();
        if backend.has_journal() {
            let lends = plan.shape.separates_output;
            // A hook or a server with a wider scope of its own must not take a running phase's output away.
            if lends || self.name.is_none() {
                self.tree.lend(lends.then_some(layer)).await?;
            }
            if layer == Layer::Agent && self.name.is_none() {
                self.tree.loans().forget_checks()?;
            }
            rules.loans = self.tree.loans().journal().filter(|_| lends);
            (rules.journal, rules.journal_limit) = (self.tree.journal(), self.settings.journal_limit());
        }
        match plan.shape.build_folder.clone().map(|folder| (std::fs::create_dir(&folder), folder)) {
            Some((Ok(()), folder)) => self.state().mount_points.push(folder),
            Some((Err(error), _)) if error.kind() != io::ErrorKind::AlreadyExists => plan.shape.build_folder = None,
            _ => {}
        }
        plan.note_inodes();
        if backend == Backend::Landlock {
            shared_temp::link_named(&self.places().claims, &self.temp.path(layer), &request.script)?;
        }
        Ok(rules)
    }

    /// Ends the background jobs that ran with rights that `scope` lacks.
    pub async fn narrow(&self, scope: &Scope) {
        self.ask_after_jobs().await;
        self.end_cells(|cell| cell.jobs && !scope.includes(&cell.scope));
        // Another phase may have less network with the same scope.
        self.end_services(|policy| policy.scope.name != scope.name || !scope.includes(&policy.scope));
    }

    /// A job from before the taint can see secrets, and would run whatever the model writes next.
    pub fn end_untainted_jobs(&self) {
        let mut state = self.state();
        state.jobs_ended |= state.cells.iter().any(|cell| cell.jobs && !cell.shape.is_tainted);
        drop(state);
        self.end_cells(|cell| !cell.shape.is_tainted);
        self.end_services(|policy| !policy.restraints.is_tainted());
    }

    /// Ends every job, takes back the build output that is on loan, and removes the temp folders.
    pub async fn close(&self) {
        self.ask_after_jobs().await;
        self.shut_down();
    }

    pub(crate) fn shut_down(&self) {
        self.end_services(|_| true);
        self.end_cells(|_| true);
        self.temp.remove();
        // One that has been filled meanwhile stays, by failing.
        self.state().mount_points.drain(..).for_each(|folder| drop(std::fs::remove_dir(folder)));
        if self.name.is_none() && self.backend.get().is_some() {
            // What stays is taken back by the next session.
            let _ = self.tree.loans().lend(None);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub(crate) fn places(&self) -> &Places {
        self.places.get_or_init(|| Places::new(&self.settings, &self.host, &self.temp.path(Layer::Agent)))
    }

    fn take_cells(&self, wanted: impl Fn(&Cell) -> bool) -> Vec<Cell> {
        self.state().cells.extract_if(.., |cell| wanted(cell)).collect()
    }

    fn end_cells(&self, wanted: impl Fn(&Cell) -> bool) {
        drop(self.take_cells(wanted));
    }

    pub(crate) fn has_jobs(&self) -> bool {
        self.state().cells.iter().any(|cell| cell.jobs)
    }

    /// Learns which jobs have ended, and keeps what they were refused for the next outcome.
    pub(crate) async fn ask_after_jobs(&self) {
        for mut cell in self.take_cells(|cell| cell.jobs) {
            if let Some(findings) = cell.ask_after_jobs().await {
                let mut state = self.state();
                state.findings.add(findings);
                state.cells.push(cell);
            }
        }
    }

    async fn cell_for(&self, plan: &Plan<'_>) -> io::Result<Cell> {
        let layer = plan.shape.layer;
        // Sharing a helper with jobs must give neither side the other's rights.
        let fits = |cell: &Cell| cell.shape == plan.shape && (!cell.jobs || plan.scope.includes(&cell.scope));
        let fitting = {
            let cells = &mut self.state().cells;
            cells.iter().position(fits).map(|index| cells.remove(index))
        };
        if let Some(cell) = fitting {
            return Ok(cell);
        }
        // An idle helper would only keep the layer's warm copy from the new one.
        self.end_cells(|cell| !cell.jobs && cell.shape.layer == layer);
        let owner =
            self.name.as_ref().map_or(plan.shape.root.clone(), |name| plan.shape.root.join(format!("({name})")));
        loop {
            let no_overlay = self.state().no_overlay.clone();
            let launch = Launch {
                program: &self.host.program,
                env: environment::filtered(&self.host, &self.settings, self.places()),
                temp: self.temp.create(layer)?,
                slot: Slot::claim(&self.places().state, &owner, layer)?,
                no_overlay: &no_overlay,
            };
            match Cell::start(plan, launch).await? {
                Ok(cell) => return Ok(cell),
                Err(folder) => self.state().no_overlay.push(folder),
            }
        }
    }

    /// Moves a script that is too long for an argument into a file.
    fn shorten(&self, request: &mut Request, layer: Layer) -> io::Result<Option<tempfile::NamedTempFile>> {
        if request.script.len() <= LONGEST_ARGUMENT {
            return Ok(None);
        }
        let mut file = tempfile::NamedTempFile::new_in(self.temp.create(layer)?)?;
        file.write_all(request.script.as_bytes())?;
        request.script = format!(". '{}'", file.path().display());
        Ok(Some(file))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.shut_down();
    }
}
