//! Where modules come from, and the ones that Terraform has downloaded.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::Value;

use super::tree::{self, Node};
use super::{Checker, Module, Rule, is_configuration, is_constraint, is_override};
use crate::manifest::join;

/// From the root module.
pub(crate) const MODULES_FOLDER: &str = ".terraform/modules";
pub(crate) const MODULES_INDEX: &str = ".terraform/modules/modules.json";

/// The configuration files of downloaded modules, and their index, by path from the root.
#[derive(Debug, Default)]
pub struct Fetched {
    pub files: BTreeMap<String, Vec<u8>>,
    pub links: Vec<String>,
}

impl Fetched {
    /// What an earlier `terraform get` or `init` left. A module that cannot be read counts as not fetched.
    pub fn on_disk(root: &Path, entry: &str) -> Self {
        let mut fetched = Self::default();
        for found in ignore::WalkBuilder::new(root.join(entry).join(MODULES_FOLDER)).standard_filters(false).build() {
            let Ok(found) = found else { continue };
            let path = found.path().strip_prefix(root).unwrap_or(found.path()).to_string_lossy().into_owned();
            let is_file = found.file_type().is_some_and(|kind| kind.is_file());
            if found.path_is_symlink() {
                fetched.links.push(path);
            } else if is_file && (is_configuration(&path) || path.ends_with(MODULES_INDEX)) {
                fetched.files.extend(std::fs::read(found.path()).ok().map(|bytes| (path, bytes)));
            }
        }
        fetched
    }

    /// By key.
    pub(super) fn folders(&self, entry: &str) -> HashMap<String, String> {
        let index = join(entry, MODULES_INDEX).and_then(|path| self.files.get(&path));
        let index: Value = index.and_then(|bytes| serde_json::from_slice(bytes).ok()).unwrap_or_default();
        let folder = |it: &Value| Some((it["Key"].as_str()?.to_owned(), join(entry, it["Dir"].as_str()?)?));
        index["Modules"].as_array().into_iter().flatten().filter_map(folder).collect()
    }
}

impl Checker<'_> {
    /// The module that is called, if it is there to be read.
    pub(super) fn module_call(&mut self, from: &Module, file: &str, name: &str, call: &Node) -> Option<Module> {
        let key = if from.key.is_empty() { name.to_owned() } else { format!("{}.{name}", from.key) };
        let has_version = call.get("version").map(|version| version.literal().is_some_and(is_constraint));
        self.report.has_calls = true;
        let line = call.get("source").unwrap_or(call).line;
        let mut refuse = |rule, why: &str| self.refuse(rule, file, line, format!("module `{name}` {why}"));
        let source = match call.all("source").map(Node::literal).collect::<Vec<_>>()[..] {
            [Some(source)] => source,
            [] if is_override(file) => {
                if has_version == Some(false) {
                    refuse(Rule::Unpinned, "has no version; give a `version`");
                }
                return None;
            }
            _ => {
                refuse(Rule::Syntax, "needs one `source`, written as plain text");
                return None;
            }
        };
        if ["./", "../", ".\\", "..\\", "/", "~", "file:"].iter().any(|start| source.starts_with(start)) {
            let folder = join(&from.folder, source).filter(|it| Path::new(it).starts_with(&from.package));
            // No setting lets this through: the module would be neither read nor uploaded.
            let Some(folder) = folder.filter(|_| !source.starts_with("file:")) else {
                let rule = if self.policy.settings.relaxes(Rule::Paths) { Rule::Syntax } else { Rule::Paths };
                self.refuse(rule, file, line, format!("module `{name}` is outside the root, at {source}"));
                return None;
            };
            return Some(Module { key, folder, package: from.package.clone() });
        }

        let (address, query) = source.split_once('?').unwrap_or((source, ""));
        if address.split(['/', '\\']).any(|part| part == ".." || part.to_lowercase().contains("%2e")) {
            refuse(Rule::Paths, "has `..` in its source");
        }
        let registered = registry_address(source);
        match registered {
            Some(_) if has_version != Some(true) => refuse(Rule::Unpinned, "has no version; give a `version`"),
            None if is_git(address) && !query.split('&').any(|pair| pair.starts_with("ref=")) => {
                refuse(Rule::Unpinned, "has no version; end it in ?ref=TAG");
            }
            None if !is_git(address) && !is_pinned(address, query) => {
                refuse(Rule::Unpinned, "is not pinned; give its SHA-256 as ?checksum= or ?digest=");
            }
            _ => {}
        }
        let address = registered.unwrap_or(address);
        if !self.policy.settings.lists_module(address) {
            let message = format!("module `{address}` is not listed in the setting `terraform.modules`");
            self.refuse(Rule::Unlisted, file, line, message);
        }
        let package = join(self.entry, &format!("{MODULES_FOLDER}/{key}")).unwrap_or_default();
        let folder = self.fetched_folders.get(&key).filter(|folder| Path::new(folder).starts_with(&package));
        if folder.is_none() {
            self.report.unfetched.insert(self.policy.redactor.redact(address).into_owned());
        }
        Some(Module { folder: folder?.clone(), key, package })
    }
}

/// `[HOST/]NAMESPACE/NAME/SYSTEM`, without the folder that may follow.
fn registry_address(source: &str) -> Option<&str> {
    let address = source.split("//").next().filter(|_| !source.contains('?'))?;
    let is_name = |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    match &address.split('/').collect::<Vec<_>>()[..] {
        names @ [_, _, _] if names.iter().all(is_name) => Some(address),
        ["github.com" | "bitbucket.org", ..] => None,
        [host, names @ ..] if names.len() == 3 && host.contains('.') && !host.contains('@') && !host.contains("::") => {
            names.iter().all(is_name).then_some(address)
        }
        _ => None,
    }
}

/// The sources of the local modules that a file calls.
pub(crate) fn local_sources(name: &str, bytes: &[u8]) -> Vec<String> {
    let Ok(document) = tree::parse(name, bytes) else { return Vec::new() };
    let sources = document.top.labelled("module").filter_map(|(_, call)| call.get("source")?.literal());
    sources.filter(|source| source.starts_with("./") || source.starts_with("../")).map(str::to_owned).collect()
}

pub(crate) fn is_git(address: &str) -> bool {
    ["git::", "git@", "github.com/", "bitbucket.org/"].iter().any(|start| address.starts_with(start))
}

/// Whether the source itself names its bytes. A tag or a branch can be moved.
pub(crate) fn is_pinned(address: &str, query: &str) -> bool {
    let (key, length) = match () {
        () if is_git(address) => ("ref=", 40),
        () if address.starts_with("oci://") => ("digest=sha256:", 64),
        () => ("checksum=sha256:", 64),
    };
    let values: Vec<_> = query.split('&').filter_map(|pair| pair.strip_prefix(key)).collect();
    matches!(values[..], [value] if value.len() >= length && value.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
