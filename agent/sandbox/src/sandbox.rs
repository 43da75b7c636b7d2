//! The one way to run a command: picks the back end, and keeps a helper for each policy in use.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use tokio_util::sync::CancellationToken;

use crate::cell::{Cell, Launch};
use crate::explain::Excerpt;
use crate::guarded::Guarded;
use crate::helper::proxy::Upstream;
use crate::layer::Slot;
use crate::locate::{Places, resolve};
use crate::plan::Plan;
use crate::temp::Temp;
use crate::{Backend, Exit, Host, Layer, Located, Mode, Outcome, Place, Policy, Refusal, Request, SandboxError};
use crate::{Gate, SandboxSettings, Scope, Service, environment, folder, protected, spawn, wire};

/// The kernel takes no argument of more than 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;
/// `rm -r` can be refused once for every file.
const MOST_REFUSALS: usize = 20;

pub struct Sandbox {
    settings: SandboxSettings,
    host: Host,
    temp: Temp,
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
    /// Since the last outcome.
    refused: Vec<Refusal>,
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
        let (places, backend, state) = Default::default();
        Sandbox { settings, host, temp, name: None, places, backend, state }
    }

    /// One with a temp folder and package caches of its own, which may also read the hidden folders `readable`.
    pub fn sibling(&self, name: &str, readable: &[PathBuf]) -> Sandbox {
        let settings = SandboxSettings { read: [&self.settings.read, readable].concat(), ..self.settings.clone() };
        // Containers that share /var/tmp have the same process ids, so only the session tells their folders apart.
        let session = self.temp.path(Layer::Agent);
        let mut sibling = Sandbox::new(settings, self.host.clone(), &session.to_string_lossy());
        (sibling.name, sibling.backend) = (Some(name.to_owned()), self.backend.clone());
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
        self.settle_jobs().await;
        let (plan, mut cell) = self.cell_for(backend, policy, &request).await?;
        let _script_file = self.shorten(&mut request, policy.layer)?;
        let (cwd, mut excerpt) = (request.cwd.clone(), Excerpt::default());
        let mut output = |bytes: &[u8]| {
            excerpt.push(bytes);
            output(bytes);
        };
        let (exit, connections) = cell.run(&plan, &policy.scope, request, &mut output, cancel).await?;

        let for_one_call = policy.layer == Layer::Fresh
            || !policy.outside.is_empty()
            || policy.restraints.for_one_call
            || (policy.restraints.no_jobs && cell.jobs);
        let jobs_ended = std::mem::take(&mut self.state().jobs_ended) || (for_one_call && cell.jobs);
        let merges = !cell.shape.overlaid.is_empty();
        let settle = move || (if for_one_call { cell.end() } else { cell.settle() }, cell);
        // A merge may copy a whole installation, and the screen must not wait for that.
        let (settled, cell) =
            if merges { tokio::task::spawn_blocking(settle).await.map_err(io::Error::other)? } else { settle() };
        let jobs_running = cell.jobs;
        if policy.layer == Layer::Fresh {
            folder::remove(&self.temp.path(Layer::Fresh))?;
        } else if !for_one_call {
            self.state().cells.push(cell);
        }
        let mut refused = [std::mem::take(&mut self.state().refused), settled?].concat();
        for paths in excerpt.complaints(backend) {
            let explained = paths.iter().find_map(|path| self.explain(policy, &cwd, path));
            refused.extend(explained.filter(|new| refused.iter().all(|known| known.path != new.path)));
        }
        if refused.len() > MOST_REFUSALS {
            let more = refused.len() - MOST_REFUSALS;
            refused.truncate(MOST_REFUSALS);
            refused[MOST_REFUSALS - 1].reason += &format!(" ({more} more paths were refused)");
        }
        let (reached, blocked) = (Vec::from_iter(connections.reached), Vec::from_iter(connections.blocked));
        Ok(Outcome { exit, refused, jobs_running, reached, blocked, jobs_ended })
    }

    /// Ends the background jobs that ran with rights that `scope` lacks.
    pub async fn narrow(&self, scope: &Scope) {
        self.settle_jobs().await;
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

    /// Ends every job and removes the temp folders.
    pub async fn close(&self) {
        self.settle_jobs().await;
        self.shut_down();
    }

    pub(crate) fn shut_down(&self) {
        self.end_services(|_| true);
        self.end_cells(|_| true);
        self.temp.remove();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn places(&self) -> &Places {
        self.places.get_or_init(|| Places::new(&self.settings, &self.host, &self.temp.path(Layer::Agent)))
    }

    fn take_cells(&self, wanted: impl Fn(&Cell) -> bool) -> Vec<Cell> {
        self.state().cells.extract_if(.., |cell| wanted(cell)).collect()
    }

    fn end_cells(&self, wanted: impl Fn(&Cell) -> bool) {
        for mut cell in self.take_cells(wanted) {
            let refused = cell.end();
            self.note(&cell, refused);
        }
    }

    async fn settle_jobs(&self) {
        for mut cell in self.take_cells(|cell| cell.jobs) {
            let alive = cell.is_alive().await;
            let refused = if alive { cell.settle() } else { cell.end() };
            self.note(&cell, refused);
            self.state().cells.extend(alive.then_some(cell));
        }
    }

    /// Keeps what a background job was refused for the next outcome.
    fn note(&self, cell: &Cell, refused: io::Result<Vec<Refusal>>) {
        let failure =
            |error| vec![Refusal::new(&cell.shape.root, format!("missing what a background job wrote: {error}"))];
        self.state().refused.extend(refused.unwrap_or_else(failure));
    }

    async fn cell_for(&self, backend: Backend, policy: &Policy, request: &Request) -> io::Result<(Plan<'_>, Cell)> {
        loop {
            let no_overlay = self.state().no_overlay.clone();
            let plan = Plan::new(backend, policy, request, self.places(), &no_overlay);
            // Sharing a helper with jobs must give neither side the other's rights.
            let fits = |cell: &Cell| cell.shape == plan.shape && (!cell.jobs || policy.scope.includes(&cell.scope));
            let fitting = {
                let cells = &mut self.state().cells;
                cells.iter().position(fits).map(|index| cells.remove(index))
            };
            if let Some(cell) = fitting {
                return Ok((plan, cell));
            }
            // An idle helper would only keep the layer's warm copy from the new one.
            self.end_cells(|cell| !cell.jobs && cell.shape.layer == policy.layer);
            let owner =
                self.name.as_ref().map_or(plan.shape.root.clone(), |name| plan.shape.root.join(format!("({name})")));
            let launch = Launch {
                program: &self.host.program,
                env: environment::filtered(&self.host, &self.settings, self.places()),
                temp: self.temp.create(policy.layer)?,
                slot: Slot::claim(&self.places().state, &owner, policy.layer)?,
                no_overlay: &no_overlay,
            };
            match Cell::start(&plan, &policy.scope, launch).await? {
                Ok(cell) => return Ok((plan, cell)),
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

    /// Why a path that a command complained about is closed to it.
    fn explain(&self, policy: &Policy, cwd: &Path, named: &Path) -> Option<Refusal> {
        let Located { real, place } = self.places().locate(&policy.root, cwd, named);
        let tightened = self.backend().is_ok_and(|backend| backend != Backend::Namespaces);
        let approved = policy.outside.iter().any(|approved| real.starts_with(approved));
        self.check_protected(&policy.root, &real).err().or_else(|| match place {
            _ if policy.restraints.hides(&real)
                || policy.restraints.read_only.iter().any(|path| real.starts_with(path)) =>
            {
                Some(Refusal::new(real.strip_prefix(&policy.root).unwrap_or(&real), protected::RESTRAINED))
            }
            Place::Project(path) if tightened && is_seds_copy(&path) => {
                let reason = "the copy that `sed -i` needs, which this sandbox cannot make here; use the file tools";
                Some(Refusal::new(&path, reason))
            }
            Place::Project(path) => policy.scope.check_write(&path).err().or_else(|| {
                let reason = "in scope, but this sandbox cannot open it to commands; use the file tools";
                (tightened && !policy.scope.write.is_everything()).then(|| Refusal::new(&path, reason))
            }),
            Place::Outside if !approved => Some(Refusal::new(&real, protected::NOT_APPROVED)),
            Place::Temp if tightened && named.starts_with("/tmp") => {
                Some(Refusal::new(named, "not writable in this sandbox; use $TMPDIR"))
            }
            _ => None,
        })
    }
}

/// Its name would tell the model nothing about the file that it meant.
fn is_seds_copy(path: &Path) -> bool {
    let random = path.file_name().and_then(|name| name.to_str()?.strip_prefix("sed"));
    random.is_some_and(|random| random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.shut_down();
    }
}
