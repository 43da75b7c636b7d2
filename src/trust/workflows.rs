//! Which of a project's workflows need trust. An ordinary one only narrows what the agent may do, and needs none.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hwcode_core::Fault;
use hwcode_engine::definition::{Origin, Phase, Test, Work};
use hwcode_engine::{Library, Workflow};
use hwcode_guard::{Ceiling, FINISH, Preset, harm_in};

use super::HOW;
use super::review::Request;
use crate::launch::registry;
use crate::settings::Places;

/// A workflow by name or path. One that shadows another and is not trusted gives way to that other.
pub fn load_workflow(places: &Places, preset: Preset, wanted: &str) -> Result<Workflow, Fault> {
    let all = own(places);
    let by_path = || {
        let real = places.cwd.join(wanted).canonicalize().ok()?;
        let own = all.iter().find(|own| own.path.canonicalize().is_ok_and(|path| path == real))?;
        Some(Own { shadows: false, ..own.clone() })
    };
    let Some(own) = all.iter().find(|own| own.name == wanted).cloned().or_else(by_path) else {
        return load(&crate::extensions::library(places), places, wanted);
    };
    match own.inspect(places, preset) {
        (_, Some(request)) if !request.trusted && own.shadows => load(&Library::of_user(&places.state), places, wanted),
        (_, Some(request)) if !request.trusted => Err(Fault::new(format!("{} is not trusted", request.file))
            .cause(format!("it {}", request.asks.join("; it ")))
            .hint(HOW)),
        (workflow, _) => workflow,
    }
}

pub fn shadow_notices(places: &Places) -> impl Iterator<Item = String> {
    let shadowing = own(places).into_iter().filter(|own| own.shadows);
    let waiting = shadowing.filter_map(|own| own.inspect(places, Preset::Auto).1).filter(|request| !request.trusted);
    waiting.map(|request| format!("{} is left out until you trust it, as it {}. {HOW}.", request.file, request.asks[0]))
}

pub(super) fn requests(places: &Places) -> impl Iterator<Item = Request> {
    own(places).into_iter().filter_map(|own| own.inspect(places, Preset::Auto).1)
}

/// A file in the project's `.hwcode/workflows`.
#[derive(Clone)]
struct Own {
    name: String,
    path: PathBuf,
    shadows: bool,
}

fn own(places: &Places) -> Vec<Own> {
    if places.project_settings().is_none() || !places.project_folder().join("workflows").is_dir() {
        return Vec::new();
    }
    let others = Library::of_user(&places.state).list();
    let listed = Library::new(&places.project, &places.state).list().into_iter();
    let own = listed.filter(|listed| listed.origin == Origin::Project).filter_map(|listed| {
        let shadows = others.iter().any(|other| other.name == listed.name);
        Some(Own { path: listed.path?, name: listed.name, shadows })
    });
    own.collect()
}

impl Own {
    fn inspect(&self, places: &Places, preset: Preset) -> (Result<Workflow, Fault>, Option<Request>) {
        let library = Library::new(&places.project, &places.state);
        let (workflow, sources) = library.load_with_sources(&self.path, &places.cwd, &registry());
        let workflow = workflow.map_err(Fault::from);
        let shadowing = self.shadows.then(|| format!("takes the place of the workflow `{}`", self.name));
        let asks = workflow.iter().flat_map(|workflow| asks_of_workflow(workflow, preset));
        let asks: Vec<_> = shadowing.into_iter().chain(asks).collect();
        let request = (!asks.is_empty()).then(|| Request::new(places, &self.path, asks, &joined(&sources)));
        (workflow, request)
    }
}

/// The workflow's own text, and then that of each file that it names.
fn joined(sources: &[(String, String)]) -> String {
    let templates = sources.iter().skip(1).map(|(name, text)| format!("\n# It also reads {name}:\n{text}"));
    sources.iter().take(1).map(|(_, text)| text.clone()).chain(templates).collect()
}

/// Each completes "It …".
pub fn asks_of_workflow(workflow: &Workflow, preset: Preset) -> impl Iterator<Item = String> {
    workflow
        .phases
        .iter()
        .flat_map(move |(name, phase)| asks_of(phase, preset).map(move |ask| format!("{ask} in phase `{name}`")))
}

/// Those of a plugin's workflows, which run with their own rights and not the manifest's.
pub fn asks_of_workflows_in(plugin: &Path) -> Result<Vec<String>, Fault> {
    let (library, mut asks) = (Library::of_user(plugin), Vec::new());
    for name in library.list().into_iter().filter(|listed| listed.origin == Origin::User).map(|listed| listed.name) {
        let workflow = library.load(&name, plugin, &registry())?;
        let writes: BTreeSet<_> = workflow.phases.values().flat_map(|phase| &phase.allow.write).collect();
        let git = workflow.phases.values().any(|phase| phase.allow.git).then(|| "changes Git's data".to_owned());
        let own = writes
            .iter()
            .map(|glob| format!("writes {glob}"))
            .chain(git)
            .chain(asks_of_workflow(&workflow, Preset::Auto));
        asks.push(format!("adds the workflow `{name}`"));
        asks.extend(own.map(|ask| format!("{ask} when you run `{name}`")));
    }
    Ok(asks)
}

fn asks_of(phase: &Phase, preset: Preset) -> impl Iterator<Item = String> {
    let mut asks = Vec::new();
    match &phase.allow.network {
        Some(Ceiling::Any) => asks.push("opens the whole network".to_owned()),
        Some(Ceiling::Hosts(hosts)) => asks.push(format!("reaches {}", hosts.join(", "))),
        _ => {}
    }
    let tools = phase.allow.tools.iter().flatten().filter(|tool| !is_plain_tool(tool));
    asks.extend(tools.map(|tool| format!("uses `{tool}`")));
    let mut commands = Vec::new();
    if let Work::Command { script, secrets, .. } = &phase.work {
        asks.extend((!secrets.is_empty()).then(|| format!("takes {} from your environment", secrets.join(", "))));
        commands.push(script);
    }
    commands.extend(phase.checks.iter().filter_map(|check| match &check.test {
        Test::MustPass(command) | Test::MustFail(command) => Some(command),
        _ => None,
    }));
    // A workflow's commands never ask, so what the preset would ask about is asked here.
    asks.extend(
        commands
            .into_iter()
            .filter_map(|command| harm_in(command, preset))
            .map(|harm| format!("asks nobody when {harm}")),
    );
    asks.into_iter()
}

/// Listing any other tool, such as one that uses credentials, gives a phase more than it has by default.
fn is_plain_tool(name: &str) -> bool {
    [FINISH, "agent", "skill", "web_fetch", "web_search", "browser", "mcp"].contains(&name)
        || hwcode_core::builtin_tools().iter().any(|tool| tool.spec().name == name || tool.classes().contains(&name))
}

fn load(library: &Library, places: &Places, wanted: &str) -> Result<Workflow, Fault> {
    library.load(wanted, &places.cwd, &registry()).map_err(Fault::from)
}
