//! Providers are programs, so each must be a listed one, with a version or a range.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::blocks::served;
use super::tree::{self, Node, Piece};
use super::{Checker, Parsed, Rule, is_constraint};
use crate::TerraformSettings;
use crate::manifest::join;
use crate::settings::short_source;

pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Terraform takes a provider from this folder of the root module in place of the registry's.
const OWN_PLUGINS: &str = "terraform.d";
const BUILT_IN: &str = "terraform.io/builtin/terraform";

#[derive(Default)]
pub(super) struct Needed {
    /// By source: the file and line that first need it.
    first_use: BTreeMap<String, (String, usize)>,
    pinned: BTreeSet<String>,
}

impl Checker<'_> {
    pub(super) fn note_providers(&mut self, files: &[Parsed]) {
        let mut declared = BTreeMap::new();
        for file in files {
            for (name, node) in file.document.top.all("terraform").flat_map(|it| it.labelled("required_providers")) {
                let written = node.get("source").map(|source| source.literal().unwrap_or("(computed)"));
                let source = source_of(written.unwrap_or(name));
                self.providers.first_use.entry(source.clone()).or_insert((file.path.into(), node.line));
                if !file.is_shadowed {
                    declared.insert(
                        name,
                        (source, node.get("version").unwrap_or(node).literal().is_some_and(is_constraint)),
                    );
                }
            }
        }
        for file in files {
            let top = &file.document.top;
            let implied = served(top).map(|(_, of_type, body)| (local_name(of_type, body), body));
            for (name, body) in implied.chain(top.labelled("provider")) {
                let source = declared.get(name).map_or_else(|| source_of(name), |(source, _)| source.clone());
                self.providers.first_use.entry(source).or_insert((file.path.into(), body.line));
            }
        }
        let pins = declared.into_values().filter(|(_, is_pinned)| *is_pinned);
        self.providers.pinned.extend(pins.map(|(source, _)| source));
    }

    pub(super) fn judge_providers(&mut self) {
        // Some file systems do not tell letter case apart.
        let plugins = join(self.entry, OWN_PLUGINS).unwrap_or_default().to_lowercase();
        if let Some(path) = self.files.keys().find(|path| Path::new(&path.to_lowercase()).starts_with(&plugins)) {
            let message =
                format!("a program in {OWN_PLUGINS} would run in place of a listed provider; remove that folder");
            self.refuse(Rule::Unlisted, path, 1, message);
        }
        let Needed { first_use, mut pinned } = std::mem::take(&mut self.providers);
        if let Some(lock) = join(self.entry, LOCK_FILE).filter(|path| self.files.contains_key(&**path)) {
            pinned.extend(self.parse(&lock).iter().flat_map(|document| locked(&document.top)));
        }
        for (source, (file, line)) in first_use.into_iter().filter(|(source, _)| source != BUILT_IN) {
            if !self.policy.settings.lists_provider(&source) {
                let message = format!("provider `{source}` is not listed in the setting `terraform.providers`");
                self.refuse(Rule::Unlisted, &file, line, message);
            }
            // A module that is yet to be fetched may require one.
            if !pinned.contains(&source) && self.report.unfetched.is_empty() {
                let message = format!("provider `{source}` has no version; require one or a range, or add {LOCK_FILE}");
                self.refuse(Rule::Unpinned, &file, line, message);
            }
        }
    }
}

/// Of what `init` really installed, which also holds the providers that only the state needs.
pub(crate) fn unlisted_in_lock(lock: &[u8], settings: &TerraformSettings) -> Vec<String> {
    let sources = tree::parse(LOCK_FILE, lock).map_or_else(|_| vec!["(unreadable)".into()], |it| locked(&it.top));
    sources.into_iter().filter(|it| !settings.lists_provider(it) && !settings.relaxes(Rule::Unlisted)).collect()
}

/// Each as `SOURCE VERSION`.
pub(crate) fn locked_versions(lock: &[u8]) -> Vec<String> {
    let Ok(document) = tree::parse(LOCK_FILE, lock) else { return Vec::new() };
    let line =
        |(source, body): (&str, &Node)| Some(format!("{} {}", short_source(source), body.get("version")?.literal()?));
    document.top.labelled("provider").filter_map(line).collect()
}

fn locked(lock: &Node) -> Vec<String> {
    let entries = lock.labelled("provider").filter(|(_, body)| body.get("version").is_some());
    entries.map(|(source, _)| short_source(source)).collect()
}

fn source_of(written: &str) -> String {
    match short_source(written) {
        name if name == "terraform" => BUILT_IN.into(),
        name if !name.contains('/') => format!("hashicorp/{name}"),
        source => source,
    }
}

fn local_name<'n>(of_type: &'n str, body: &'n Node) -> &'n str {
    let (name, end) = match body.get("provider").map(|node| &*node.text) {
        Some([Piece::Literal(name) | Piece::Computed(name)]) if !name.is_empty() => (name.as_str(), '.'),
        _ => (of_type, '_'),
    };
    name.split(end).next().unwrap_or(name)
}
