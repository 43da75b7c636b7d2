//! The exact versions that ranges and tags came to, for the approval. The folder's seal holds the apply to them.

use hwcode_core::Fault;
use serde_json::Value;

use crate::policy::{is_git, is_pinned};
use crate::summary::list;

/// `index` is Terraform's list of installed modules. `commits` has a line `COMMIT KEY` for each Git clone among them.
pub(crate) fn of_modules(index: &[u8], commits: &str) -> Result<Vec<String>, Fault> {
    let index: Value = serde_json::from_slice(index).unwrap_or_default();
    let commit_of = |module: &Value| {
        let mut lines = commits.lines().filter_map(|line| line.split_once(' '));
        lines.find(|(commit, key)| module["Key"] == *key && !commit.is_empty()).map(|(commit, _)| commit)
    };
    // Terraform clones a repository once, and copies it without its history for each further call.
    let package = |module: &Value| {
        let source = module["Source"].as_str().unwrap_or_default();
        let (address, query) = source.split_once('?').unwrap_or((source, ""));
        let after_scheme = address.find("://").map_or(0, |at| at + 3);
        let end = address[after_scheme..].find("//").map_or(address.len(), |at| after_scheme + at);
        (address[..end].to_owned(), query.to_owned())
    };
    let mut lines = Vec::new();
    for module in list(&index["Modules"]) {
        let source = module["Source"].as_str().unwrap_or_default();
        let (address, query) = package(module);
        if let Some(version) = module["Version"].as_str() {
            lines.push(format!("{} {version}", crate::settings::short_source(source)));
        } else if is_pinned(&address, &query) {
            lines.push(source.to_owned());
        } else if is_git(&address) {
            let mut same = list(&index["Modules"]).filter(|other| package(other) == package(module));
            let commit = commit_of(module).or_else(|| same.find_map(commit_of)).ok_or_else(|| {
                Fault::new(format!(
                    "cannot tell which commit the module `{}` came to",
                    module["Key"].as_str().unwrap_or("")
                ))
                .hint("end its source in ?ref=FULL_COMMIT")
            })?;
            lines.push(format!("{source} at commit {commit}"));
        }
    }
    lines.sort();
    lines.dedup();
    Ok(lines)
}
