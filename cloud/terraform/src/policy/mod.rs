//! What a configuration may hold. `init` and `plan` already run code, so this is decided from the text alone.

mod blocks;
mod credentials;
mod modules;
mod paths;
mod providers;
mod report;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::rc::Rc;

pub(crate) use credentials::{first_known_secret, holds_literal_credential, names_a_credential};
use hwcode_guard::Redactor;
pub use modules::Fetched;
pub(crate) use modules::{MODULES_FOLDER, MODULES_INDEX, is_git, is_pinned, local_sources};
pub(crate) use providers::{LOCK_FILE, locked_versions, unlisted_in_lock};
pub use report::{Finding, Report, Rule};
use tree::Document;

use crate::manifest::split;
use crate::{Manifest, TerraformSettings};

const MOST_MODULE_CALLS: usize = 2_000;

pub(crate) fn is_configuration(path: &str) -> bool {
    [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|ending| path.ends_with(ending))
}

pub(crate) fn is_variables(path: &str) -> bool {
    path.ends_with(".tfvars") || path.ends_with(".tfvars.json")
}

pub struct Policy<'p> {
    pub settings: &'p TerraformSettings,
    /// It knows the user's keys, and the shapes of others.
    pub redactor: &'p Redactor,
}

/// The files that a configuration is given, by their paths in the manifest.
#[derive(Default)]
pub struct Inputs {
    pub var_files: Vec<String>,
    /// Later ones win, and all win over the `backend` block.
    pub backend_config: Vec<String>,
    /// The variable files that Git ignores, which is where teams keep secrets.
    pub private: Vec<String>,
}

/// One use of a module.
struct Module {
    /// The names of the calls that lead to it, as Terraform's index of fetched modules writes them.
    key: String,
    folder: String,
    /// The folder of the download that it is part of, which it may not leave. Empty for the project's own.
    package: String,
}

struct Parsed<'p> {
    path: &'p str,
    document: Document,
    /// OpenTofu reads `a.tofu` in place of `a.tf`. Such a file can break a rule, but cannot satisfy one.
    is_shadowed: bool,
}

struct Checker<'p> {
    policy: &'p Policy<'p>,
    entry: &'p str,
    files: BTreeMap<&'p str, &'p [u8]>,
    fetched: &'p Fetched,
    fetched_folders: HashMap<String, String>,
    providers: providers::Needed,
    templates: BTreeSet<String>,
    backend_config: Vec<(String, Document)>,
    report: Report,
}

impl Policy<'_> {
    /// `entry` is the root module's folder in the manifest.
    pub fn check(&self, manifest: &Manifest, entry: &str, fetched: &Fetched) -> Report {
        self.check_with(manifest, entry, fetched, &Inputs::default())
    }

    pub fn check_with(&self, manifest: &Manifest, entry: &str, fetched: &Fetched, inputs: &Inputs) -> Report {
        let own = manifest.files.iter().map(|(path, file)| (path.as_str(), &*file.bytes));
        let mut checker = Checker {
            policy: self,
            entry,
            files: own.clone().chain(fetched.files.iter().map(|(path, bytes)| (path.as_str(), &**bytes))).collect(),
            fetched,
            fetched_folders: fetched.folders(entry),
            providers: providers::Needed::default(),
            templates: BTreeSet::new(),
            backend_config: Vec::new(),
            report: Report::default(),
        };
        manifest.links.iter().for_each(|link| checker.refuse_link(link));
        for (path, bytes) in own {
            let has_variables = is_variables(path) || inputs.var_files.iter().any(|given| given == path);
            if inputs.private.iter().any(|private| private == path) {
                checker.private_variables(path, bytes);
            } else if split(path).1 != LOCK_FILE {
                // A lock file's checksums look like keys.
                checker.known_secrets(path, bytes);
                if has_variables && let Some(document) = checker.parse(path) {
                    checker.literal_credentials(path, &document.top);
                }
            }
        }
        for path in &inputs.backend_config {
            let Some(document) = checker.parse(path) else { continue };
            checker.literal_credentials(path, &document.top);
            checker.backend_config.push((path.clone(), document));
        }
        checker.every_module();
        checker.judge_providers();
        checker.report
    }
}

impl<'p> Checker<'p> {
    fn every_module(&mut self) {
        let mut read: HashMap<String, Rc<Vec<Parsed>>> = HashMap::new();
        let mut waiting = vec![Module { key: String::new(), folder: self.entry.into(), package: String::new() }];
        // The entry is no call.
        for _ in 0..=MOST_MODULE_CALLS {
            let Some(module) = waiting.pop() else { return };
            let files = read.entry(module.folder.clone()).or_insert_with(|| Rc::new(self.module(&module))).clone();
            for file in files.iter() {
                let calls = file.document.top.labelled("module");
                waiting.extend(calls.filter_map(|(name, call)| self.module_call(&module, file.path, name, call)));
            }
            if waiting.len() > MOST_MODULE_CALLS {
                break;
            }
        }
        let Some(Module { folder, .. }) = waiting.pop() else { return };
        self.refuse(Rule::Syntax, &folder, 1, "there are over 2,000 module calls; does one call itself?".into());
    }

    fn module(&mut self, module: &Module) -> Vec<Parsed<'p>> {
        let paths = self.configuration_in(&module.folder);
        if paths.is_empty() {
            let folder = if module.folder.is_empty() { "." } else { &module.folder };
            self.refuse(Rule::Syntax, folder, 1, "this folder has no .tf, .tf.json or .tofu file".into());
        }
        let mut files = Vec::new();
        for path in paths {
            let twin = path.rsplit_once(".tf").map(|(stem, json)| format!("{stem}.tofu{json}"));
            let is_shadowed = twin.is_some_and(|twin| self.files.contains_key(&*twin));
            let is_tofu = path.trim_end_matches(".json").ends_with(".tofu");
            self.report.needs_tofu |= is_tofu && module.package.is_empty();
            files.extend(self.parse(path).map(|document| Parsed { path, document, is_shadowed }));
        }
        // In the order in which Terraform merges them.
        files.sort_by_key(|file| is_override(file.path));
        for file in &files {
            if !module.package.is_empty() {
                self.known_secrets(file.path, self.files[file.path]);
            }
            self.blocks(module, file);
            self.literal_credentials(file.path, &file.document.top);
            self.calls(module, file.path, &file.document.calls);
        }
        let fetched = self.fetched;
        fetched.links.iter().filter(|link| split(link).0 == module.folder).for_each(|link| self.refuse_link(link));
        self.note_providers(&files);
        self.report.modules += 1;
        files
    }

    /// Terraform passes over hidden files.
    fn configuration_in(&self, folder: &str) -> Vec<&'p str> {
        let below = self
            .files
            .range::<str, _>((Bound::Included(folder), Bound::Unbounded))
            .map(|(path, _)| *path)
            .take_while(|path| path.starts_with(folder));
        below
            .filter(|path| is_configuration(path) && split(path).0 == folder && !split(path).1.starts_with('.'))
            .collect()
    }

    fn parse(&mut self, path: &str) -> Option<Document> {
        self.report.files += 1;
        let parsed = tree::parse(path, self.files.get(path)?);
        parsed.map_err(|(line, why)| self.refuse(Rule::Syntax, path, line, format!("cannot be read: {why}"))).ok()
    }

    fn refuse_link(&mut self, link: &str) {
        self.refuse(Rule::Symlinks, link, 1, "a symbolic link can lead anywhere; put a copy in its place".into());
    }

    fn refuse(&mut self, rule: Rule, file: &str, line: usize, message: String) {
        if !self.policy.settings.relaxes(rule) {
            let message = self.policy.redactor.redact(&message).into_owned();
            self.report.refusals.insert(Finding { file: file.into(), line, rule: Some(rule), message });
        }
    }

    fn caution(&mut self, file: &str, line: usize, message: String) {
        self.report.cautions.insert(Finding { file: file.into(), line, rule: None, message });
    }
}

fn is_override(path: &str) -> bool {
    let name = split(path).1.trim_end_matches(".json");
    name.rsplit_once('.').is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
}

/// Whether it says anything about versions. Terraform picks one that fits, and the approval names that one.
fn is_constraint(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
