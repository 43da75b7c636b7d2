//! What a person does beside the conversation. The model hears of it with the next message, and no turn starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hwcode_guard::{Rights, leading_cd};
use hwcode_sandbox::{Network, Place, Policy, Request, Sandbox, Scope};

use super::{Agent, snapshot_store};
use crate::{Fault, Record, Terminal};

/// A person watches their own command, and can stop it.
const OWN_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Clone, PartialEq)]
pub enum Aside {
    /// The person's own command. With `hidden`, the model hears nothing of it.
    Shell { command: String, hidden: bool },
    /// `-` is the directory before this one.
    ChangeDirectory(PathBuf),
    /// Takes back the turn that starts at this line of the log and all after it, with `files` on disk too.
    Rewind { to: u64, files: bool },
    /// Summarises older messages now, dwelling on `focus` if that is not empty.
    Compact { focus: String },
    /// Notes what the person thinks of the work so far.
    Rate { good: bool, comment: String },
}

impl Agent {
    /// The source of the live output of a person's own command.
    pub const OWN: &'static str = "!";

    /// Lets a person run their own commands, in this sandbox and not the agent's. Without one they are refused.
    pub fn allow_own_commands(&mut self, sandbox: Sandbox) {
        self.own_sandbox = Some(Arc::new(sandbox));
    }

    pub(crate) async fn aside(&mut self, aside: Aside) -> Result<(), Fault> {
        match aside {
            Aside::Shell { command, hidden } => self.run_own(command, hidden).await,
            Aside::ChangeDirectory(named) => self.move_to(self.destination(&named)?).await,
            Aside::Compact { focus } => self.compact_now(&focus).await,
            Aside::Rate { good, comment } => {
                self.commit(Record::Rated { good, comment: self.setup.redactor.redact_typed(&comment).into_owned() })
            }
            Aside::Rewind { to, files } => self.rewind(to, files).await,
        }
    }

    async fn run_own(&mut self, command: String, hidden: bool) -> Result<(), Fault> {
        let sandbox =
            self.own_sandbox.clone().ok_or_else(|| Fault::usage("this client cannot run your own commands"))?;
        let destination = match leading_cd(&command) {
            Some((named, rest)) if rest.trim().is_empty() => return self.move_to(self.destination(&named)?).await,
            Some((named, _)) => Some(self.destination(&named)?),
            None => None,
        };
        self.commit(Record::OwnCommand { command: self.setup.redactor.redact_typed(&command).into_owned(), hidden })?;
        hwcode_guard::network_use_in(&command).filter(|_| !hidden).iter().try_for_each(|source| self.taint(source))?;
        let env = self.state.previous_cwd.iter().map(|folder| ("OLDPWD".to_owned(), folder.display().to_string()));
        let request = Request { script: command, cwd: self.workspace().cwd, env: env.collect(), timeout: OWN_TIMEOUT };
        let policy = Policy { network: Network::Any, ..Policy::new(&self.state.root, Scope::everything()) };
        let ran = Terminal { sandbox, ..self.terminal_for(Self::OWN) }.run(&policy, request).await?;
        self.commit(Record::OwnOutput { text: ran.report(), exit: ran.outcome.exit })?;
        match destination {
            Some(folder) => self.move_to(folder).await,
            None => Ok(()),
        }
    }

    /// Where a person's `cd` leads, if the session may go there.
    fn destination(&self, named: &Path) -> Result<PathBuf, Fault> {
        let previous =
            || self.state.previous_cwd.as_deref().ok_or_else(|| Fault::usage("there is no earlier directory"));
        let located = self.workspace().locate(if named == Path::new("-") { previous()? } else { named });
        let refusal = Fault::usage(format!("cannot change to {}", located.real.display()));
        match located.place {
            Place::Hidden(why) => Err(refusal.cause(why)),
            _ if !located.real.is_dir() => Err(refusal.cause("it is not a directory")),
            Place::Project(_) => Ok(located.real),
            _ if self.header().workflow.is_some() => Err(refusal
                .cause(format!("this workflow is locked to {}", self.state.root.display()))
                .hint("finish or cancel the run first")),
            _ => Ok(located.real),
        }
    }

    /// Only a person's move takes the root along: the agent's own `cd` gains it no rights.
    async fn move_to(&mut self, cwd: PathBuf) -> Result<(), Fault> {
        let home = self.workspace().locate("~").real;
        let repository = hwcode_snapshot::git_root(&cwd).filter(|root| *root != home);
        let root = match (repository, &self.state.root) {
            (_, root) if self.header().workflow.is_some() => root.clone(),
            (Some(repository), _) => repository,
            // A folder that was only passed through, such as the home folder, must not stay the root.
            (None, _) if cwd.starts_with(&self.header().root) => self.header().root.clone(),
            (None, _) => cwd.clone(),
        };
        self.commit(Record::Moved { cwd, root })?;
        self.follow_root().await;
        Ok(())
    }

    pub(super) async fn follow_root(&mut self) {
        if self.rights.root != self.state.root {
            self.setup.redactor.move_to(&self.state.root);
            self.store = Arc::new(snapshot_store(&self.setup.state_folder, &self.state.root));
            self.set_rights(Rights::unscoped(self.state.root.clone())).await;
        }
    }
}
