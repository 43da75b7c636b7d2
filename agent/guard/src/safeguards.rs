//! What the door knows of the user: their rules, their remembered answers and their registries.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

use hwcode_sandbox::Globs;
use serde::{Deserialize, Serialize};

use crate::secret_files::SecretFiles;
use crate::{Kept, Rule, Standing};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardSettings {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
    /// Whether untrusted content tightens a session. It is logged either way.
    pub taint: bool,
    /// Patterns for more files that hold secrets.
    pub secret_files: Vec<String>,
    /// More files and folders that something outside the sandbox acts on.
    pub runs_later: Vec<String>,
}

impl Default for GuardSettings {
    fn default() -> GuardSettings {
        GuardSettings {
            allow: Vec::new(),
            ask: Vec::new(),
            deny: Vec::new(),
            taint: true,
            secret_files: Vec::new(),
            runs_later: Vec::new(),
        }
    }
}

impl GuardSettings {
    /// As in `.gitignore`, a pattern with no `/` holds at any depth. The settings have refused any that is not valid.
    pub fn secret_globs(&self) -> Globs {
        let anchored = |pattern: &String| match pattern.trim_end_matches('/') {
            name if !name.contains('/') => format!("**/{name}"),
            path => path.to_owned(),
        };
        Globs::new(self.secret_files.iter().map(anchored)).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Safeguards {
    pub settings: GuardSettings,
    /// Where the relative paths of rules start. Without it, at the root.
    pub project: Option<PathBuf>,
    /// The user's variables, some of which name package registries.
    pub env: HashMap<String, String>,
    kept: Option<Kept>,
    pub(crate) remembered: Vec<Standing>,
    pub(crate) secret_files: SecretFiles,
}

impl Safeguards {
    pub fn new(settings: GuardSettings, project: PathBuf, env: HashMap<String, String>, kept: Kept) -> Safeguards {
        // Answers that cannot be read are asked for again.
        let remembered = kept.read().map(|decisions| decisions.answers).unwrap_or_default();
        Safeguards { settings, project: Some(project), env, kept: Some(kept), remembered, ..Safeguards::default() }
    }

    /// Without the answers that were remembered.
    pub fn forgetting(self) -> Safeguards {
        Safeguards { remembered: Vec::new(), ..self }
    }

    /// Makes a yes hold in this project's later sessions too.
    pub fn remember(&self, standing: &Standing) -> io::Result<()> {
        let kept = self.kept.as_ref().ok_or_else(|| io::Error::other("this session has no project to keep it for"))?;
        let kept_it = kept.change(|decisions| {
            decisions.answers.retain(|earlier| earlier != standing);
            decisions.answers.push(standing.clone());
        });
        kept_it.map_err(|error| io::Error::other(format!("{}: {error}", kept.path().display())))
    }
}
