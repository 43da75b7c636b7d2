//! Finds a workflow by name or path: the project's, then the user's, then a built-in one.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use hwcode_core::typed::{self, Most};
use hwcode_core::{Fault, did_you_mean};
use serde::{Deserialize, Serialize};

use super::sources::{Files, Source};
use super::{Invalid, Workflow};
use crate::Registry;

pub(super) const LARGEST_FILE: usize = 1_000_000;
const LARGEST: Most = Most(LARGEST_FILE as u64, "keep long text in files that the agent reads for itself");
const ENDINGS: [&str; 2] = [".yaml", ".yml"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Project,
    User,
    BuiltIn,
    Plugin,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Listed {
    pub name: String,
    pub origin: Origin,
    pub path: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl From<LoadError> for Fault {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Invalid(report) => Self::usage(report.to_string()),
            LoadError::Fault(fault) => fault,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Library {
    /// The project's `.hwcode`.
    project: PathBuf,
    user: PathBuf,
    plugins: Vec<PathBuf>,
    lints: bool,
}

impl Library {
    pub fn new(project: &Path, state_folder: &Path) -> Self {
        Self { project: project.join(".hwcode"), ..Self::of_user(state_folder) }
    }

    /// The user's workflows and the built-in ones, whatever a project has.
    pub fn of_user(state_folder: &Path) -> Self {
        Self { project: state_folder.to_owned(), user: state_folder.to_owned(), plugins: Vec::new(), lints: false }
    }

    /// One that also has the workflows in these plugins' folders. They take the place of no other.
    pub fn with_plugins(self, plugins: Vec<PathBuf>) -> Self {
        Self { plugins, ..self }
    }

    /// One that also refuses a workflow that could run, but whose shape is surely a mistake.
    pub fn with_lints(self) -> Self {
        Self { lints: true, ..self }
    }

    /// Every workflow by name, without those that a nearer one of the same name hides.
    pub fn list(&self) -> Vec<Listed> {
        let mut all = Vec::new();
        let plugins = self.plugins.iter().map(|folder| (Origin::Plugin, folder));
        for (origin, folder) in
            [(Origin::Project, &self.project), (Origin::User, &self.user)].into_iter().chain(plugins)
        {
            if origin == Origin::Project && *folder == self.user {
                continue;
            }
            for path in files_of(folder) {
                let name = name_of(&path).filter(|name| !name.contains('.'));
                all.extend(name.map(|name| Listed { name, origin, path: Some(path) }));
            }
        }
        let built_in = |(name, _): &(&str, &str)| Listed { name: (*name).into(), origin: Origin::BuiltIn, path: None };
        all.extend(hwcode_workflows::BUILT_IN.iter().map(built_in));
        all.sort_by_key(|listed| (listed.name.clone(), listed.origin == Origin::Plugin));
        all.dedup_by(|later, first| later.name == first.name);
        all
    }

    /// What is wrong with each file that was meant as a workflow of the project's or the user's, and is not read.
    pub fn strays(&self) -> Vec<Fault> {
        let mut strays = Vec::new();
        for folder in [&self.project].into_iter().chain(Some(&self.user).filter(|user| **user != self.project)) {
            let mut names = std::collections::HashSet::new();
            for path in files_of(folder) {
                let meant = path.with_extension("");
                if path.extension().is_some_and(|ending| ending == "txt") && name_of(&meant).is_some() {
                    strays.push(typed::misnamed(&path, &meant));
                } else if let Some(name) = name_of(&path).filter(|name| !names.insert(name.clone())) {
                    let cause = format!("another file beside it is named {name} too");
                    strays.push(Fault::usage(path.display().to_string()).cause(cause).hint("keep one of them"));
                }
            }
        }
        strays
    }

    /// The file of a workflow, by name or by a path from `cwd`.
    pub fn find(&self, wanted: &str, cwd: &Path) -> Result<Source, Fault> {
        if is_path(wanted) {
            return read_source(&cwd.join(wanted), cwd);
        }
        let all = self.list();
        let Some(listed) = all.iter().find(|listed| listed.name == wanted) else {
            let is_meant = |path: &PathBuf| path.file_prefix().is_some_and(|name| name == wanted);
            let meant = [&self.project, &self.user].into_iter().flat_map(|folder| files_of(folder)).find(is_meant);
            if let Some(meant) = meant.filter(|path| path.to_string_lossy().ends_with("ml.txt")) {
                return Err(typed::misnamed(&meant, &meant.with_extension("")));
            }
            let hint = match Source::shipped(wanted) {
                Some(_) => format!("it is an example, which `hwcode workflow eject {wanted}` copies into this project"),
                None => {
                    did_you_mean(wanted, all.iter().map(|listed| &listed.name))
                        + " (`hwcode workflow new NAME` starts one)"
                }
            };
            return Err(Fault::usage(format!("there is no workflow `{wanted}`")).hint(hint));
        };
        match &listed.path {
            Some(path) => read_source(path, cwd),
            None => Source::shipped(wanted).ok_or_else(|| Fault::new(format!("`{wanted}` is not built in"))),
        }
    }

    pub fn load(&self, wanted: &str, cwd: &Path, registry: &Registry) -> Result<Workflow, LoadError> {
        self.read(self.find(wanted, cwd)?, cwd, registry).0
    }

    /// With the name and text of each file that was read for it, its own first.
    pub fn load_with_sources(&self, path: &Path, cwd: &Path, registry: &Registry) -> Loaded {
        read_source(path, cwd)
            .map_or_else(|fault| (Err(fault.into()), Vec::new()), |source| self.read(source, cwd, registry))
    }

    pub fn read(&self, source: Source, cwd: &Path, registry: &Registry) -> Loaded {
        let files = OnDisk { library: self, cwd, read: RefCell::new(vec![(source.name.clone(), source.text.clone())]) };
        (Workflow::read(source, registry, &files, self.lints).map_err(LoadError::from), files.read.into_inner())
    }

    /// What a file names is read and may go to the model, so a stranger's workflow must not name just any file.
    fn within_reach(&self, folder: &Path, path: &Path) -> Result<(), String> {
        let holds = |allowed: &Path| allowed.canonicalize().is_ok_and(|allowed| path.starts_with(allowed));
        let advice = "keep it beside the workflow file, or in the project's .hwcode";
        if holds(folder) || holds(&self.project) { Ok(()) } else { Err(advice.into()) }
    }
}

type Loaded = (Result<Workflow, LoadError>, Vec<(String, String)>);

struct OnDisk<'a> {
    library: &'a Library,
    cwd: &'a Path,
    read: RefCell<Vec<(String, String)>>,
}

impl Files for OnDisk<'_> {
    fn template(&self, name: &str, from: &Source) -> Result<String, String> {
        let Some(folder) = from.path.as_deref().and_then(Path::parent) else { return built_in_template(name) };
        // A project's own workflow may also name it from `.hwcode` or from the root.
        let outwards = self.library.project.ancestors().take(2).filter(|_| folder.starts_with(&self.library.project));
        let found = [folder].into_iter().chain(outwards).find_map(|start| start.join(name).canonicalize().ok());
        let Some(path) = found else { return built_in_template(name) };
        self.library.within_reach(folder, &path)?;
        let text = typed::read(&path, LARGEST).map_err(|fault| fault.why())?;
        self.read.borrow_mut().push((name.to_owned(), text.clone()));
        Ok(text)
    }

    /// A name is looked for outwards from the file that gives it, so a project cannot slip its own under the user's.
    fn workflow(&self, wanted: &str, from: &Source) -> Result<Source, String> {
        let shipped = || {
            let nearest = || did_you_mean(wanted, self.library.list().iter().map(|listed| &listed.name));
            Source::shipped(wanted).ok_or_else(nearest)
        };
        let Some(folder) = from.path.as_deref().and_then(Path::parent) else { return shipped() };
        let users = self.library.user.join("workflows");
        let spelled = |path: PathBuf| typed::in_any_case(&path).unwrap_or(path);
        let named = |folder: &Path| ENDINGS.map(|ending| spelled(folder.join(format!("{wanted}{ending}"))));
        let beside = if is_path(wanted) { vec![folder.join(wanted)] } else { named(folder).into() };
        let candidates = beside.into_iter().chain(named(&users).into_iter().filter(|_| !is_path(wanted)));
        let own = from.path.as_ref().and_then(|path| path.canonicalize().ok());
        let mut found = candidates.filter_map(|path| Some((path.canonicalize().ok()?, path)));
        let Some((real, path)) = found.find(|(real, _)| Some(real) != own.as_ref()) else { return shipped() };
        if !named(&users).contains(&path) {
            self.library.within_reach(folder, &real)?;
        }
        let source = read_source(&path, self.cwd).map_err(|fault| format!("{}: {}", fault.what, fault.why()))?;
        self.read.borrow_mut().push((wanted.to_owned(), source.text.clone()));
        Ok(source)
    }
}

fn is_path(wanted: &str) -> bool {
    wanted.contains('/') || name_of(Path::new(wanted)).is_some()
}

fn files_of(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join("workflows")).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A YAML file's name without its ending.
fn name_of(path: &Path) -> Option<String> {
    let is_yaml =
        ENDINGS.iter().any(|ending| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(&ending[1..])));
    path.file_stem().filter(|_| is_yaml).map(|name| name.to_string_lossy().into_owned())
}

/// A YAML file of at most 1 MB, named from `cwd`.
pub fn read_source(path: &Path, cwd: &Path) -> Result<Source, Fault> {
    let shown = path.strip_prefix(cwd).unwrap_or(path).display().to_string();
    let from_here =
        |fault: Fault| Fault { what: fault.what.replacen(&format!(" {}/", cwd.display()), " ", 1), ..fault };
    let text = typed::read(path, LARGEST).map_err(from_here)?;
    Ok(Source::new(&shown, &text, Some(path)))
}

fn built_in_template(name: &str) -> Result<String, String> {
    let missing = || "there is no such file; the path starts from the workflow file's folder".to_owned();
    hwcode_templates::get(name).map(str::to_owned).ok_or_else(missing)
}
