//! Writes anew the lines that hwcode itself had worded: the system prompt, the tools, nudges and a workflow's messages.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hwcode_core::{Entry, Fault, MAIN, Origin, Record, State, SystemPrompt, instruction_files};
use hwcode_engine::definition::{self, Origin as Source};
use hwcode_engine::{Event, Library, Registry, Run, Workflow, tools_of_run};
use hwcode_guard::{FINISH, Redactor};
use hwcode_model::ToolSpec;
use hwcode_sandbox::Sandbox;

use super::Cassette;
use super::cassette::{ROOT, make_portable};
use crate::export::remove_secrets;

pub struct Today {
    /// The tools that every session gets, whatever is installed or set up.
    pub tools: Vec<ToolSpec>,
    pub registry: Registry,
    /// The project of the recording, if the replay is in it. Its instructions and workflows are then read as they are now.
    pub project: Option<Project>,
}

pub struct Project {
    pub path: PathBuf,
    pub home: PathBuf,
    /// The user's hwcode folder.
    pub state: PathBuf,
    /// Whether the instructions and workflows in that folder count too, which they do not for a cassette.
    pub with_users_own: bool,
    pub sandbox: Sandbox,
    pub redactor: Redactor,
}

impl Project {
    pub(super) fn library(&self) -> Library {
        Library::new(&self.path, &self.state)
    }
}

impl Today {
    pub(super) fn own_tool_names(&self) -> Vec<String> {
        let of_runs = self.registry.extension_tools().into_iter().map(|tool| tool.spec().name);
        self.tools.iter().map(|tool| tool.name.clone()).chain(of_runs).chain([FINISH.to_owned()]).collect()
    }

    /// The lines as they would be today, up to the first that today's workflow would not reach, and the reason.
    pub(super) fn reword(&self, cassette: &Cassette) -> Result<(Vec<Entry>, Option<String>), Fault> {
        let (mut entries, mut run, mut agents) = (Vec::new(), None::<Run>, HashMap::<String, State>::new());
        let mut tools = self.tools.clone();
        for mut entry in cassette.entries()? {
            if let Some(mut record) = entry.decode_any()? {
                let agent = agents.entry(entry.actor.clone()).or_default();
                match (&mut record, &run) {
                    (Record::Context { system, tools: offered }, _) => {
                        *system = self.system_prompt(system, agent, entry.actor == MAIN, cassette)?;
                        *offered = offer(offered, &tools, entry.actor == MAIN, cassette);
                    }
                    (Record::System { system }, _) => *system = self.system_prompt(system, agent, true, cassette)?,
                    (Record::Tools { tools: offered }, _) => {
                        *offered = offer(offered, &tools, entry.actor == MAIN, cassette)
                    }
                    (Record::User { text, origin: Origin::Driver(_), .. }, Some(run)) if entry.actor == MAIN => {
                        match run.next_message(&self.registry) {
                            Ok(message) => *text = self.as_logged(&message, cassette),
                            Err(why) => {
                                return Ok((
                                    entries,
                                    Some(format!("The phase's prompt cannot be written today: {why}")),
                                ));
                            }
                        }
                    }
                    (Record::User { text, origin: Origin::Loop, .. }, _) => {
                        agent.nudge().into_iter().for_each(|nudge| nudge.clone_into(text));
                    }
                    _ => {}
                }
                agent.apply(&record);
                entry = entry.with(&record)?;
            } else if let Some(Event::Started(mut started)) = entry.decode_any()? {
                started.workflow = self.workflow(&started.workflow.name, cassette)?.map_or(started.workflow, Arc::new);
                tools.extend(tools_of_run(&self.registry, &started.workflow).iter().map(|tool| tool.spec()));
                entries.push(entry.with(&Event::Started(started))?);
                run = Some(Run::fold(&entries)?);
                continue;
            }
            if let Some(Err(fault)) = run.as_mut().map(|run| run.apply(&entry)) {
                let why = format!(
                    "Today's workflow does not lead to event {} ({}): {}",
                    entry.seq,
                    entry.kind,
                    fault.cause.unwrap_or(fault.what)
                );
                return Ok((entries, Some(why)));
            }
            entries.push(entry);
        }
        Ok((entries, None))
    }

    fn workflow(&self, name: &str, cassette: &Cassette) -> Result<Option<Workflow>, Fault> {
        let nowhere = Path::new("/");
        let library = match (cassette.workflow, &self.project) {
            (Some(Source::BuiltIn), _) => {
                let read = |source| Library::of_user(nowhere).read(source, nowhere, &self.registry).0;
                return Ok(definition::Source::shipped(name).map(read).transpose()?);
            }
            (Some(Source::Project), Some(project)) => project.library(),
            (Some(Source::User), Some(project)) if project.with_users_own => project.library(),
            _ => return Ok(None),
        };
        Ok(Some(library.load(name, nowhere, &self.registry)?))
    }

    /// The day, the platform and what features added stay as they were.
    fn system_prompt(
        &self,
        recorded: &str,
        agent: &State,
        is_main: bool,
        cassette: &Cassette,
    ) -> Result<String, Fault> {
        let Some(mut prompt) = SystemPrompt::parse(recorded) else {
            return Ok(if is_main { hwcode_templates::SYSTEM } else { recorded }.to_owned());
        };
        if !is_main {
            return Ok(prompt.text());
        }
        prompt.reword_place(&agent.root, &agent.cwd);
        if let (Some(project), Ok(below)) =
            (self.project.as_ref().filter(|_| agent.root == Path::new(ROOT)), agent.cwd.strip_prefix(ROOT))
        {
            let root = project.path.join(&cassette.folder).components().collect::<PathBuf>();
            let users = project.with_users_own.then_some(&*project.state);
            let files = instruction_files(&root, &root.join(below), users, &project.sandbox, &project.redactor)?;
            prompt.files.retain(|(name, _)| users.is_none() && name.starts_with('/'));
            prompt.files.extend(
                files.iter().map(|(name, text)| (self.as_logged(name, cassette), self.as_logged(text, cassette))),
            );
        }
        Ok(prompt.text())
    }

    fn as_logged(&self, text: &str, cassette: &Cassette) -> String {
        let mut text = text.to_owned();
        let Some(project) = &self.project else {
            remove_secrets(&mut text, &Redactor::new([]));
            return text;
        };
        remove_secrets(&mut text, &project.redactor);
        make_portable(&mut text, &project.path.join(&cassette.folder).components().collect::<PathBuf>(), &project.home);
        text
    }
}

/// Today's own tools, in the places that the installed ones leave. A sub-agent was given only some of them.
fn offer(recorded: &[ToolSpec], own: &[ToolSpec], is_main: bool, cassette: &Cassette) -> Vec<ToolSpec> {
    let is_named = |name: &String| {
        name == FINISH || cassette.only_tools.as_ref().is_none_or(|named| named.iter().any(|it| it.trim() == name))
    };
    let was_given =
        |name: &String| if is_main { is_named(name) } else { recorded.iter().any(|tool| tool.name == *name) };
    let mut own = own.iter().filter(|tool| was_given(&tool.name) && !cassette.installed_tools.contains(&tool.name));
    let placed = recorded
        .iter()
        .filter_map(|tool| if cassette.installed_tools.contains(&tool.name) { Some(tool) } else { own.next() });
    let mut tools: Vec<_> = placed.cloned().collect();
    tools.extend(own.cloned());
    tools
}
