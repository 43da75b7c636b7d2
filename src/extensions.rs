//! What the user and the project add to hwcode: plugins and hooks, and the folders that hold skills and the like.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hwcode_connect::mcp::{Confinement, Local, ServerSpec, Transport};
use hwcode_core::{Fault, Hook, typed};
use hwcode_engine::Library;
use hwcode_guard::{MCP, Rule, SecretString, covers_tool};
use hwcode_plugins::{Bundle, Capabilities, Manifest, Store};
use hwcode_skills::{Found, Kind, Shelf, find};

use crate::settings::{Places, Secrets, Settings};
use crate::trust::{self, Request};

const HOOKS: &str = "hooks.toml";
const FOLDER_VARIABLE: &str = "HWCODE_PLUGIN";
/// Other agents' folders, which people already have.
const SHARED: [&str; 2] = [".agents", ".claude"];

/// A plugin, or a `hooks.toml`.
#[derive(Debug, Clone, PartialEq)]
pub struct Plugin {
    /// `plugin NAME`, or the hooks' file.
    pub owner: String,
    pub folder: Option<PathBuf>,
    pub manifest: Manifest,
}

/// Those that are in force, the user's first.
#[derive(Clone, Default)]
pub struct Extensions {
    pub plugins: Vec<Plugin>,
    /// What of the project's was left out.
    pub notices: Vec<String>,
    /// Leaves out the user's own skills, prompts and named agents.
    is_impersonal: bool,
    /// How many of `plugins` are the user's.
    users: usize,
    /// The values of the secrets that plugins were granted.
    secrets: Vec<(String, SecretString)>,
    /// What was read for the notices, which the first session need not read again.
    read_ahead: Arc<Mutex<Option<(Found, Found)>>>,
}

impl Extensions {
    /// A hook may be a guard, so one of the user's that cannot be read stops everything.
    pub fn find(places: &Places) -> Result<Self, Fault> {
        let (mut found, store, hooks) = (Self::default(), Store::new(&places.state), places.state.join(HOOKS));
        if typed::is_there(&hooks)? {
            let owner = format!("your {HOOKS}");
            found.plugins.push(Plugin { owner, folder: None, manifest: checked(Manifest::read(&hooks)?.0)? });
        }
        for name in store.names() {
            found.plugins.push(Plugin::at(store.folder(&name), store.load(&name)?));
        }
        found.users = found.plugins.len();
        for own in of_project(places) {
            let is_taken = |plugin: &Plugin| found.plugins.iter().any(|other| other.owner == plugin.owner);
            match own {
                Ok((plugin, _)) if is_taken(&plugin) => {
                    found
                        .notices
                        .push(format!("The project's {} is left out, as another has that name.", plugin.owner));
                }
                Ok((plugin, request)) if request.trusted => found.plugins.push(plugin),
                Ok((_, request)) => {
                    found.notices.push(format!("{} is left out until you trust it. {}.", request.file, trust::HOW))
                }
                Err(fault) => found.notices.push(fault.sentence()),
            }
        }
        Ok(found)
    }

    /// From here on the plugins' secrets are redacted, and hidden from everything else.
    pub fn with_secrets(self, secrets: &mut Secrets) -> Self {
        let names = self.plugins.iter().flat_map(|plugin| &plugin.manifest.capabilities.secrets);
        Self { secrets: secrets.reserve(names).into_iter().collect(), ..self }
    }

    /// Leaves what anyone with this project has. The secrets of the user's plugins stay hidden.
    pub fn make_impersonal(&mut self) {
        self.plugins.drain(..std::mem::take(&mut self.users));
        self.is_impersonal = true;
        self.read_ahead = Arc::default();
    }

    fn env_of(&self, plugin: &Plugin) -> Vec<(String, SecretString)> {
        let granted = self.secrets.iter().filter(|(name, _)| plugin.manifest.capabilities.secrets.contains(name));
        let folder =
            plugin.folder.iter().map(|folder| (FOLDER_VARIABLE.to_owned(), folder.display().to_string().into()));
        granted.cloned().chain(folder).collect()
    }

    pub fn hooks(&self) -> Vec<Hook> {
        self.plugins
            .iter()
            .flat_map(|it| it.manifest.hooks(&it.owner, it.folder.as_deref(), &self.env_of(it)))
            .collect()
    }

    pub fn servers(&self) -> Vec<ServerSpec> {
        let mut servers = Vec::new();
        for (plugin, folder) in self.plugins.iter().filter_map(|plugin| Some((plugin, plugin.folder.as_ref()?))) {
            let Capabilities { write, network, .. } = plugin.manifest.capabilities.clone();
            let confinement = Some(Confinement { write, network, readable: vec![folder.clone()] });
            let placed = |word: &String| word.replace(&format!("${FOLDER_VARIABLE}"), &folder.to_string_lossy());
            servers.extend(plugin.manifest.servers.iter().map(|(name, server)| {
                let (command, args) = (placed(&server.command), server.args.iter().map(placed).collect());
                let transport = Transport::Stdio(Local {
                    command,
                    args,
                    is_project_code: false,
                    env: self.env_of(plugin),
                    confinement: confinement.clone(),
                });
                ServerSpec { name: name.clone(), origin: plugin.owner.clone(), transport, folder: None }
            }));
        }
        servers
    }

    /// The user's own come first, so that no repository can put a text of its own under a name that they know.
    pub fn shelves(&self, places: &Places) -> Vec<Shelf> {
        let shelf = |origin: &str, within: Option<&Path>, folder| Shelf {
            folder,
            origin: origin.into(),
            within: within.map(PathBuf::from),
        };
        let users = [places.state.clone()].into_iter().chain(SHARED.map(|name| places.home.join(name)));
        let users = users.filter(|_| !self.is_impersonal);
        let plugins = self.plugins.iter().filter_map(|plugin| Some(shelf(&plugin.owner, None, plugin.folder.clone()?)));
        let projects = [places.project_folder()].into_iter().chain(SHARED.map(|name| places.project.join(name)));
        let projects =
            projects.filter(|_| places.project != places.home).map(|it| shelf("project", Some(&places.project), it));
        users.map(|folder| shelf("user", None, folder)).chain(plugins).chain(projects).collect()
    }

    pub fn skills_and_agents(&self, places: &Places) -> (Found, Found) {
        let read = || (find(&self.shelves(places), Kind::Skill), find(&self.shelves(places), Kind::Agent));
        self.read_ahead.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_else(read)
    }

    /// The skills and named agents that cannot be used, each with the reason.
    pub fn unusable(&self, places: &Places) -> Vec<String> {
        let found = self.skills_and_agents(places);
        let problems = [&*found.0.problems, &found.1.problems].concat();
        *self.read_ahead.lock().unwrap_or_else(PoisonError::into_inner) = Some(found);
        problems
    }

    pub fn library(&self, places: &Places) -> Library {
        let folders = self.plugins.iter().filter_map(|plugin| plugin.folder.clone());
        Library::new(&places.project, &places.state).with_plugins(folders.collect())
    }

    /// Lets the model read the files of skills that lie outside the project, and run their scripts.
    pub fn open_skills(&self, places: &Places, settings: &mut Settings) {
        let folders =
            self.shelves(places).into_iter().filter(|shelf| shelf.within.is_none()).map(|it| it.folder.join("skills"));
        for folder in folders.filter(|folder| folder.is_dir()) {
            settings.sandbox.read.push(folder.clone());
            settings.guard.allow.push(Rule::Read(folder));
        }
    }
}

impl Plugin {
    fn at(folder: PathBuf, manifest: Manifest) -> Self {
        Self { owner: format!("plugin {}", manifest.name), folder: Some(folder), manifest }
    }
}

/// Every workflow that can be named here. A plugin that cannot be read is reported by whatever starts an agent.
pub fn library(places: &Places) -> Library {
    Extensions::find(places).unwrap_or_default().library(places)
}

/// All that the plugin in `folder` asks for, in its workflows too. Each completes "It …".
pub fn asks_of(folder: &Path, manifest: &Manifest) -> Result<Vec<String>, Fault> {
    Ok([checked(manifest.clone())?.asks(), trust::asks_of_workflows_in(folder)?].concat())
}

/// The project's hooks and plugins, trusted or not.
pub fn of_project(places: &Places) -> Vec<Result<(Plugin, Request), Fault>> {
    if places.project_settings().is_none() {
        return Vec::new();
    }
    let hooks =
        Some(places.project_folder().join(HOOKS)).filter(|file| typed::is_there(file) != Ok(false)).map(|file| {
            let (manifest, text) = Manifest::read(&file)?;
            let request = Request::new(places, &file, manifest.asks(), &text);
            Ok((
                Plugin { owner: format!("the project's {HOOKS}"), folder: None, manifest: checked(manifest)? },
                request,
            ))
        });
    let entries = std::fs::read_dir(places.project_folder().join("plugins")).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    let plugins = folders.into_iter().map(|folder| {
        // Its folder is shown to commands, so a link must not make that one of the user's.
        if folder.canonicalize().ok()
            != places
                .project
                .canonicalize()
                .ok()
                .zip(folder.strip_prefix(&places.project).ok())
                .map(|(root, rest)| root.join(rest))
        {
            return Err(Fault::usage(format!("{} is a link", folder.display())));
        }
        let bundle = Bundle::read(&folder)?;
        let asks =
            [vec![format!("adds the plugin `{}`", bundle.manifest.name)], asks_of(&folder, &bundle.manifest)?].concat();
        let request = Request::new(places, &folder, asks, &bundle.summary());
        Ok((Plugin::at(folder, bundle.manifest), request))
    });
    hooks.into_iter().chain(plugins).collect()
}

/// A hook on a tool that does not exist would never run, and guard nothing.
fn checked(manifest: Manifest) -> Result<Manifest, Fault> {
    let named: Vec<_> = manifest.hooks("", None, &[]).into_iter().flat_map(|hook| hook.tools).collect();
    if named.is_empty() {
        return Ok(manifest);
    }
    let known = crate::launch::known_tools();
    match named.iter().find(|name| !covers_tool(MCP, name) && !known.contains(name)) {
        Some(name) => Err(Fault::usage(format!("a hook names the tool `{name}`, which does not exist"))
            .hint(format!("the tools are {}", known.join(", ")))),
        None => Ok(manifest),
    }
}
