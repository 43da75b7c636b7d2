//! Project files that something outside the sandbox acts on by itself: CI, an editor, a shell hook, the next agent.
//! Git's hooks and hwcode's own settings are not here, as nothing ever opens those.

use std::path::{Path, PathBuf};

use hwcode_sandbox::leftovers::is_cache;

use crate::secret_files::is_ignored;

/// At any depth, and closed even before they exist. At the project's top, every other name with a dot counts too.
const KNOWN: &[&str] = &[
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".circleci",
    ".buildkite",
    ".travis.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
    ".vscode",
    ".idea",
    ".zed",
    ".devcontainer",
    ".nvim.lua",
    ".exrc",
    ".dir-locals.el",
    ".env",
    ".envrc",
    "mise.toml",
    ".mise.toml",
    ".husky",
    ".githooks",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".npmrc",
    ".yarnrc.yml",
    ".cargo/config.toml",
    ".mcp.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".claude/skills",
    ".claude/commands",
    ".claude/agents",
    ".agents",
    ".cursor",
    ".codex",
    ".gemini",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    "AGENTS.md",
    "GEMINI.md",
    "CLAUDE.md",
];

/// These are no tool's settings, or have guards of their own.
const INERT: [&str; 5] = [".git", ".gitignore", ".gitkeep", ".hwcode", ".venv"];

/// In any letter case, as some file systems ignore it. `added` are the user's own.
pub(crate) fn runs_later(project: &Path, relative: &Path, added: &[String]) -> bool {
    let path = format!("/{}/", relative.to_string_lossy().to_ascii_lowercase());
    let first = relative.iter().next().unwrap_or_default().to_string_lossy();
    names(added).any(|name| path.contains(&format!("/{}/", name.to_ascii_lowercase())))
        // What Git ignores there is a cache or an environment.
        || (configures_a_tool(&first) && !is_cache(project, Path::new(&*first)) && !is_ignored(project, &project.join(relative)))
}

/// Those at the project's top, for the kernel to keep read-only.
pub(crate) fn at_top(project: &Path, added: &[String]) -> Vec<PathBuf> {
    let committed = || {
        let repository = git2::Repository::open(project).ok()?;
        let tree = repository.head().ok()?.peel_to_tree().ok()?;
        let names = tree.iter().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into_owned());
        Some(names.filter(|name| configures_a_tool(name)).collect::<Vec<_>>())
    };
    let committed = committed().unwrap_or_default();
    // A folder that is closed as a whole takes the place of the names inside it.
    let is_inside = |name: &&str| committed.iter().any(|top| Path::new(name).starts_with(top));
    names(added)
        .filter(|name| !is_inside(name))
        .chain(committed.iter().map(String::as_str))
        .map(|name| project.join(name))
        .collect()
}

fn names(added: &[String]) -> impl Iterator<Item = &str> {
    KNOWN.iter().copied().chain(added.iter().map(|name| name.trim_start_matches("./").trim_matches('/')))
}

/// Every new editor, agent and CI service keeps its settings under a name with a dot, so no list can keep up.
fn configures_a_tool(top_name: &str) -> bool {
    top_name.starts_with('.') && !INERT.contains(&top_name)
}
