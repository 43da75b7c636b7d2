//! Paths that no scope opens: what runs later outside the sandbox, and what holds the user's logins.

use std::path::Path;

pub(crate) const GIT_CONTROL: &str =
    "part of Git's hooks and settings, which run outside the sandbox and stay read-only";
pub(crate) const OWN_SETTINGS: &str = "part of hwcode's own settings and workflows, which only the user changes";
#[cfg(target_os = "linux")]
pub(crate) const NOT_APPROVED: &str = "outside the project, where a write needs the user's approval";
pub(crate) const RESTRAINED: &str =
    "closed to commands without the user's approval; ask with the shell tool's `writes`";
pub(crate) const RUNS_LATER: &str = "run later outside the sandbox, so it stays read-only";

/// What a Git folder holds that makes Git run a program, or read its settings from elsewhere.
pub(crate) const GIT_CONTROLS: [&str; 4] = ["hooks", "config", "config.worktree", "commondir"];

/// What `.hwcode` holds that steers hwcode itself. Specs and the records of runs are ordinary files.
pub(crate) const SETTINGS: [&str; 8] =
    ["config.toml", "hooks.toml", "workflows", "skills", "prompts", "agents", "plugins", "APPEND_SYSTEM.md"];

/// Under the home folder: out of sight like its other private files, and never writable, even where they are missing or
/// the user has shown them.
pub(crate) const LOGINS: &[&str] = &[
    ".hwcode",
    ".ssh",
    ".gnupg",
    ".aws",
    ".kube",
    ".docker",
    ".netrc",
    ".git-credentials",
    "Library/Keychains",
    "Library/Cookies",
];

/// Where the machine's services keep their sockets and secrets: out of sight.
pub(crate) const SERVICES: [&str; 6] =
    ["/run/docker.sock", "/run/containerd", "/run/podman", "/run/dbus", "/run/secrets", "/run/credentials"];

/// Under the home folder: read-only even where the project, or an approved path, contains them.
pub(crate) const STARTUP: &[&str] = &[
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".oh-my-zsh",
    ".xprofile",
    ".xinitrc",
    ".pam_environment",
    ".gitconfig",
    ".npmrc",
    ".vimrc",
    ".tmux.conf",
    ".terraformrc",
    ".cargo/bin",
    ".cargo/env",
    ".cargo/config",
    ".cargo/config.toml",
    ".rustup",
    ".pyenv",
    ".nvm",
    ".local/bin",
    ".config/git",
    ".config/fish",
    ".config/nvim",
    ".config/direnv",
    ".config/systemd",
    ".config/autostart",
    ".config/environment.d",
    "bin",
    "go/bin",
    "Library/LaunchAgents",
];

/// Why a project path is never writable. Letter case is ignored, as some file systems ignore it.
pub(crate) fn in_project(relative: &Path) -> Option<&'static str> {
    let lower = relative.to_string_lossy().to_ascii_lowercase();
    let parts: Vec<&str> = lower.split('/').collect();
    parts.iter().enumerate().find_map(|(index, part)| match (*part, &parts[index + 1..]) {
        (".git", rest) if is_git_control(rest) => Some(GIT_CONTROL),
        (".hwcode", []) => Some(OWN_SETTINGS),
        (".hwcode", [name, ..]) if SETTINGS.iter().any(|own| own.eq_ignore_ascii_case(name)) => Some(OWN_SETTINGS),
        _ => None,
    })
}

/// `inside` is a path within a `.git`. That itself counts, since as a file it points Git at another folder.
fn is_git_control(inside: &[&str]) -> bool {
    match inside {
        [] => true,
        ["modules" | "worktrees", _, rest @ ..] => {
            rest.iter().take_while(|part| !["refs", "logs"].contains(part)).any(|part| GIT_CONTROLS.contains(part))
        }
        [first, ..] => GIT_CONTROLS.contains(first),
    }
}

pub(crate) fn is_git_data(relative: &Path) -> bool {
    relative.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}
