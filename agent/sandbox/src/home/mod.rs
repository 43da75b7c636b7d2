//! Which of the home's dot files and folders are hidden: all but those that toolchains need.
//!
//! Programs keep logins, keys and histories there under ever new names, so no list of places to hide could keep up.

pub(crate) mod maven;
mod needed;
mod variables;

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use crate::guarded::is_within;
use crate::locate::resolve;
use crate::{environment, folder};

/// Folders in which each program has an entry of its own, with the variable that moves each.
const CONTAINERS: [(&str, Option<&str>); 5] = [
    (".config", Some("XDG_CONFIG_HOME")),
    (".local", None),
    (".local/share", Some("XDG_DATA_HOME")),
    (".local/state", Some("XDG_STATE_HOME")),
    ("Library/Application Support", None),
];
/// What a link or a variable may lead to, and is nobody's private file.
const SYSTEM: [&str; 10] = ["/usr", "/bin", "/lib", "/opt", "/nix", "/snap", "/dev", "/proc", "/sys", "/Applications"];
/// A folder that changed more recently than this may change again and keep its time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// A session works in its project, and in the trees of a proof.
const KEPT_SURVEYS: usize = 4;

pub(crate) struct Home {
    path: PathBuf,
    env: Vec<(OsString, OsString)>,
    /// From `sandbox.read`.
    readable: Vec<PathBuf>,
    surveys: Mutex<Vec<Arc<Survey>>>,
}

/// The home as commands in one project see it.
#[derive(Default)]
pub(crate) struct Survey {
    root: PathBuf,
    pub hidden: Vec<PathBuf>,
    /// Those of `hidden` that lie inside a toolchain's folder or a cache.
    pub logins: Vec<PathBuf>,
    /// The settings files of toolchains, which stay in sight though they may hold a token.
    pub settings: Vec<PathBuf>,
    /// The folders that were listed, and when each had last changed.
    listed: Vec<(PathBuf, Option<SystemTime>)>,
    is_settled: bool,
}

impl Home {
    pub fn new(path: &Path, env: &[(OsString, OsString)], readable: &[PathBuf]) -> Home {
        Home { path: path.into(), env: env.into(), readable: readable.into(), surveys: Mutex::default() }
    }

    /// As it is now. `root` has been resolved.
    pub fn survey(&self, root: &Path) -> Arc<Survey> {
        let mut surveys = self.surveys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = surveys.iter().find(|survey| survey.root == root && survey.is_current()) {
            return known.clone();
        }
        let survey = Arc::new(self.look(root));
        surveys.retain(|other| other.root != root);
        surveys.truncate(KEPT_SURVEYS - 1);
        surveys.insert(0, survey.clone());
        survey
    }

    /// Whether `real` is hidden from work in `root`.
    pub fn hides(&self, real: &Path, root: &Path) -> bool {
        let is_in_project = is_within(real, root) && !is_within(&self.path, root);
        !is_in_project && self.survey(root).hidden.iter().any(|hidden| is_within(real, hidden))
    }

    fn moved(&self, variable: &str) -> Option<PathBuf> {
        let path = environment::value(&self.env, variable).map(Path::new).filter(|path| path.is_absolute())?;
        Some(resolve(path)).filter(|path| self.could_be_private(path))
    }

    fn could_be_private(&self, real: &Path) -> bool {
        let is_shared = real.iter().count() < 3 || real == Path::new("/var/tmp") || is_within(&self.path, real);
        let is_system = || SYSTEM.iter().any(|system| real.starts_with(system));
        !is_shared && (is_within(real, &self.path) || !is_system())
    }

    fn look(&self, root: &Path) -> Survey {
        let mut survey = Survey { root: root.into(), is_settled: true, ..Survey::default() };
        let usual = CONTAINERS.iter().map(|(name, _)| resolve(&self.path.join(name)));
        let moved = CONTAINERS.iter().filter_map(|(_, variable)| self.moved((*variable)?));
        let mut containers: Vec<_> = usual.chain(moved).chain([self.path.clone()]).collect();
        containers.sort();
        containers.dedup();
        let cache = self.moved("XDG_CACHE_HOME").unwrap_or_else(|| resolve(&self.path.join(".cache")));

        // The project is in sight wherever it lies, unless it is the home itself.
        let mut opened = self.readable.clone();
        opened.extend((!is_within(&self.path, root)).then(|| root.to_owned()));
        let mut shown = opened.clone();
        shown.extend([cache.clone(), resolve(&self.path.join(".cache"))]);
        shown.extend(crate::git::common_folder(root));
        shown.extend(needed::by_git(&self.path, &self.env));
        shown.extend(needed::by_programs(&self.path, &self.env, &containers));
        let (mut tools, mut private) = variables::paths(&self.env);
        tools.retain(|path| self.could_be_private(path) && !containers.contains(path));
        // A login that a variable has moved into a toolchain's folder is still one.
        let mut secret: Vec<_> = private.iter().filter(|path| !path.is_dir()).cloned().collect();
        for container in &containers {
            for entry in survey.list(container) {
                let name = entry.file_name().unwrap_or_default().to_string_lossy();
                if *container != self.path || name.starts_with('.') {
                    if needed::is_tool(&name) { &mut tools } else { &mut private }.push(entry.clone());
                }
            }
        }

        // A program that keeps its settings private, as a browser does, has a private cache too.
        let name_of = |path: &Path| Some(path.file_name()?.to_str()?.trim_start_matches('.').to_owned());
        let private_names: Vec<_> = private.iter().filter_map(|path| name_of(path)).collect();
        for entry in survey.list(&cache) {
            match name_of(&entry) {
                Some(name) if needed::is_tool(&name) => tools.push(entry),
                Some(name) if private_names.contains(&name) => secret.push(entry),
                _ => {}
            }
        }
        for tool in tools {
            survey.look_into(&tool, &mut shown, &mut secret);
        }

        shown.retain(|path| opened.contains(path) || !(containers.contains(path) || is_within(&self.path, path)));
        let real =
            |paths: Vec<PathBuf>| paths.into_iter().map(|it| resolve(&it)).filter(|it| self.could_be_private(it));
        real(secret).for_each(|path| survey.hide_all_but(path, &opened, &containers));
        survey.logins.clone_from(&survey.hidden);
        real(private).for_each(|path| survey.hide_all_but(path, &shown, &containers));
        survey.hidden.sort();
        survey.hidden.dedup_by(|inner, outer| is_within(inner, outer));
        survey
    }
}

impl Survey {
    fn is_current(&self) -> bool {
        self.is_settled && self.listed.iter().all(|(folder, time)| changed(folder) == *time)
    }

    fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let time = changed(folder);
        self.is_settled &= time.is_none_or(|time| time.elapsed().is_ok_and(|age| age > CLOCK_TICK));
        self.listed.push((folder.into(), time));
        folder::entries(folder).map(|entry| entry.path()).collect()
    }

    /// A toolchain's own file or folder is shown, less the logins at its top.
    fn look_into(&mut self, tool: &Path, shown: &mut Vec<PathBuf>, secret: &mut Vec<PathBuf>) {
        let real = resolve(tool);
        shown.push(real.clone());
        if !real.is_dir() {
            return self.settings.push(real);
        }
        for entry in self.list(&real).into_iter().take(needed::MOST_ENTRIES) {
            match entry.symlink_metadata() {
                _ if needed::is_login(&entry) => secret.push(entry),
                // A manager of dot files leaves links into a folder of its own.
                Ok(status) if status.is_symlink() => shown.push(resolve(&entry)),
                Ok(status) if status.is_file() && status.mode() & 0o111 == 0 => self.settings.push(entry),
                _ => {}
            }
        }
    }

    /// The entries of `containers` are judged on their own.
    fn hide_all_but(&mut self, real: PathBuf, shown: &[PathBuf], containers: &[PathBuf]) {
        if containers.contains(&real) || shown.iter().any(|shown| is_within(&real, shown)) {
            return;
        }
        if shown.iter().chain(containers).any(|shown| is_within(shown, &real)) {
            for entry in self.list(&real).into_iter().filter(|entry| !entry.is_symlink()) {
                self.hide_all_but(entry, shown, containers);
            }
        } else {
            self.hidden.push(real);
        }
    }
}

fn changed(folder: &Path) -> Option<SystemTime> {
    folder.metadata().and_then(|status| status.modified()).ok()
}
