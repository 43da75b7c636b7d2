//! One call of a CLI: what is known before it runs, and all that happens around it.

mod arguments;
mod child;
mod files;
mod outcome;
mod perform;
mod sent;

use std::path::Path;

pub use child::Captured;
pub(crate) use child::{Child, LONGEST_CHECK};
use files::{Local, LocalUse};
pub(crate) use files::{deliver, put_in_project};
use hwcode_core::{Link, Workspace, excerpt};
use hwcode_guard::Effect;
use hwcode_sandbox::Sandbox;
pub(crate) use outcome::{Failure, failure};
pub(crate) use perform::{ITEMS_FILE, Performed};
pub(crate) use sent::secret_files_in;
use serde_json::Value;

use crate::command::Command;
use crate::{Class, Classification, handles_in, shown};

const SHOWN_OF_A_FILE: usize = 4_000;

#[derive(Clone)]
pub(crate) struct Call {
    pub command: Command,
    pub classification: Classification,
    stdin: String,
    locals: Vec<Local>,
    /// The current directory, from the root.
    inside: std::path::PathBuf,
    query: Option<String>,
}

/// [`crate::classify`], which also refuses a command that names a local file outside `root`.
pub fn classify_in(argv: &[String], sandbox: &Sandbox, root: &Path, cwd: &Path) -> Classification {
    Call::new(argv, String::new(), sandbox, root, cwd).map_or_else(Classification::refused, |call| call.classification)
}

impl Call {
    /// It changes nothing. An error is the reason for refusing the command.
    pub fn new(argv: &[String], stdin: String, sandbox: &Sandbox, root: &Path, cwd: &Path) -> Result<Self, String> {
        let command = Command::parse(argv)?;
        let classification = command.classify();
        if classification.class == Class::Refused {
            return Err(classification.reason);
        }
        let locals = files::find(&command, sandbox, root, cwd)?;
        let query = command.flags.iter().rfind(|flag| command.is_among(flag, &command.cli.output.query));
        let query = query.and_then(|flag| command.value(flag)).map(str::to_owned);
        query.as_deref().map(compile).transpose()?;
        let inside = cwd.strip_prefix(root).unwrap_or(Path::new("")).to_owned();
        let call = Self { command, classification, stdin, locals, inside, query };
        call.check_carriers().map(|()| call)
    }

    /// Another command, with this one's input and folder.
    pub fn with_argv(&self, argv: &[String], link: &Link) -> Result<Self, String> {
        Self::new(argv, self.stdin.clone(), &link.sandbox, link.root(), &link.root().join(&self.inside))
    }

    /// Its input, and each small file that it reads.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.locals.iter().filter_map(Local::text).chain([self.stdin.as_str()])
    }

    /// The files that it would send and that look like secrets.
    pub fn secret_files(&self, workspace: &Workspace) -> Vec<String> {
        let sent: Vec<_> = self.locals.iter().flat_map(|local| &local.sent).cloned().collect();
        secret_files_in(workspace, &sent)
    }

    /// Each handle that it uses, and where the value would go.
    pub fn handles(&self) -> Vec<(&str, String)> {
        let in_arguments = self.command.argv.iter().enumerate().map(|(at, word)| {
            let flag = self.command.flags.iter().rfind(|flag| flag.at <= at);
            (word.as_str(), flag.map_or("an argument".to_owned(), |flag| flag.name.clone()))
        });
        let in_files = self.locals.iter().filter_map(|local| Some((local.text()?, local.named.clone())));
        let texts = in_arguments.chain(in_files).chain([(self.stdin.as_str(), "its input".to_owned())]);
        texts.flat_map(|(text, place)| handles_in(text).map(move |name| (name, place.clone()))).collect()
    }

    pub fn file_effects(&self) -> impl Iterator<Item = Effect> {
        self.locals.iter().map(|local| match local.used {
            LocalUse::Written(_) => Effect::Write(local.real.clone()),
            _ => Effect::Read(local.real.clone()),
        })
    }

    /// The command with all that it reads, so that a yes holds for those bytes.
    pub fn describe(&self) -> String {
        let commented =
            |text: &str| excerpt(text, SHOWN_OF_A_FILE).lines().map(|line| format!("\n#   {line}")).collect::<String>();
        let mut text = shown(&self.command.argv);
        for local in &self.locals {
            if let LocalUse::Copied(bytes) | LocalUse::Read(Some(bytes)) = &local.used {
                let digest = hwcode_snapshot::digest(bytes);
                text += &format!("\n# {} (sha256 {digest:.12}){}", local.named, commented(local.text().unwrap_or("")));
            }
        }
        if !self.stdin.is_empty() {
            text += &format!("\n# its input:{}", commented(&self.stdin));
        }
        text
    }
}

fn compile(query: &str) -> Result<jmespath::Expression<'static>, String> {
    // The parser recurses, and gives no error for depth.
    if query.len() > 1_000 || query.matches(['(', '[', '{', '!', '&']).count() > 50 {
        return Err("the query is too long".into());
    }
    jmespath::compile(query).map_err(|error| format!("the query is not JMESPath: {}", error.reason))
}

pub(crate) fn search(query: &str, json: &Value) -> Result<Value, String> {
    let found = compile(query)?.search(json).map_err(|error| format!("the query failed: {}", error.reason))?;
    serde_json::to_value(&*found).map_err(|error| error.to_string())
}
