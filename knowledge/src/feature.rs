//! Knowledge as a part of a session.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use hwcode_core::{Agent, Fault, Feature, Record, Tool, Workspace, counted};
use hwcode_model::ToolSpec;

use crate::record::{KnowledgeRecord, seal};
use crate::tools::{LOOKUP, Lookup, Remember};
use crate::{Known, Scope, Store};

#[derive(Clone)]
pub struct Knowledge {
    pub(crate) store: Store,
    project: Scope,
    known: Arc<OnceLock<Result<Known, Fault>>>,
    has_said_what_waits: Arc<AtomicBool>,
}

impl Knowledge {
    pub fn new(state_folder: &Path, project: &Path) -> Self {
        Self {
            store: Store::new(state_folder),
            project: Scope::of(project),
            known: Arc::default(),
            has_said_what_waits: Arc::default(),
        }
    }

    /// Says in the log that what follows may be reviewed, and by which endpoint.
    pub fn open(agent: &mut Agent, project: &Path, endpoint: Option<String>) -> Result<(), Fault> {
        // A store that cannot be read is reported when the prompt is made.
        let generation = Store::new(agent.state_folder()).current().map(|manifest| manifest.edition.generation).ok();
        let (project, log) = (project.to_owned(), seal(agent.log_path()));
        agent.record(&KnowledgeRecord::Opened { generation, endpoint, project, log }).map(drop)
    }

    /// For a session that goes on with knowledge turned off.
    pub fn close(agent: &mut Agent) -> Result<(), Fault> {
        let is_open =
            KnowledgeRecord::all_in(&agent.link())?.pop().is_some_and(|last| last != KnowledgeRecord::Closed {});
        if is_open { agent.record(&KnowledgeRecord::Closed {}).map(drop) } else { Ok(()) }
    }

    /// The generation that the session began with, for the project that it is in now.
    pub(crate) fn known(&self, workspace: &Workspace) -> Result<Known, Fault> {
        let link = &workspace.link;
        let open = || {
            let first = KnowledgeRecord::all_in(link)?.into_iter().find_map(|record| match record {
                KnowledgeRecord::Opened { generation, .. } => generation,
                KnowledgeRecord::Closed {} => None,
            });
            Known::open(self.store.clone(), self.project.clone(), first)
        };
        let known = self.known.get_or_init(open).clone()?;
        Ok(if workspace.root == link.header().root { known } else { known.in_project(Scope::of(&workspace.root)) })
    }

    fn say_what_waits(&self, waiting: usize, workspace: &Workspace) -> Result<(), Fault> {
        if waiting == 0 || self.has_said_what_waits.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let text =
            format!("Waiting for your decision: {}. See `hwcode knowledge pending`.", counted(waiting, "lesson"));
        workspace.link.record(&Record::Warning { text }).map(drop)
    }
}

impl Feature for Knowledge {
    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        vec![Arc::new(Lookup(self.clone())), Arc::new(Remember(self.store.clone()))]
    }

    fn prompt(&self, workspace: &Workspace, offered: &[ToolSpec]) -> Result<Option<String>, Fault> {
        let can_look_up = offered.iter().any(|tool| tool.name == LOOKUP);
        match self.known(workspace).and_then(|known| known.section_and_waiting(can_look_up)) {
            Ok((section, waiting)) => {
                self.say_what_waits(waiting, workspace)?;
                // This session may know secrets that the one which taught the item did not.
                Ok((!section.is_empty()).then(|| workspace.redactor.redact(section.trim()).into_owned()))
            }
            Err(fault) => {
                let text =
                    format!("Going on without knowledge: {fault}; {}.", fault.hint.as_deref().unwrap_or("try again"));
                workspace.link.record(&Record::Warning { text }).map(|_| None)
            }
        }
    }
}
