//! Which changes to a repository's settings a command may make.
//!
//! The text is read line by line, and more strictly than Git reads it. A line that could be read in two ways counts as
//! a setting that must stay exactly as it is.

use std::path::Path;

/// Which branch follows which, and what submodules and LFS note for themselves. `*` stands for any subsection.
const BOOKKEEPING: [&str; 11] = [
    "branch.*.merge",
    "branch.*.rebase",
    "branch.*.description",
    "branch.*.vscode-merge-base",
    "remote.*.fetch",
    "submodule.active",
    "submodule.*.active",
    "submodule.*.url",
    "lfs.repositoryformatversion",
    "lfs.*.access",
    "lfs.*.locksverify",
];

/// Where a push goes, and who a commit is from.
const PERSONAL: [&str; 15] = [
    "remote.*.url",
    "remote.*.pushurl",
    "remote.*.proxy",
    "remote.*.lfsurl",
    "remote.pushdefault",
    "url.*.insteadof",
    "url.*.pushinsteadof",
    "http.proxy",
    "http.*.proxy",
    "lfs.url",
    "user.name",
    "user.email",
    "user.signingkey",
    "branch.*.remote",
    "branch.*.pushremote",
];

/// What `git init` and `git clone` write.
const INITIAL: [&str; 19] = [
    "core.repositoryformatversion",
    "core.filemode",
    "core.bare",
    "core.logallrefupdates",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.symlinks",
    "core.autocrlf",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "index.sparse",
    "extensions.worktreeconfig",
    "extensions.objectformat",
    "extensions.refstorage",
    "init.defaultbranch",
    "commit.gpgsign",
    "remote.*.tagopt",
    "remote.*.promisor",
    "remote.*.partialclonefilter",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refused {
    #[error(
        "one of Git's settings files, where `{0}` needs the user's approval, as it says where a push goes or who a \
         commit is from; ask by giving the shell tool this path as `writes`"
    )]
    NeedsApproval(String),
    #[error(
        "one of Git's settings files, and hooks run outside the sandbox, so only the user can install them. Until then \
         commits skip them. To install them, run the same command in your own shell, or after `!` on the screen"
    )]
    Hooks,
    #[error(
        "part of Git's hooks and settings, where commands may not change `{0}`. Give it to one command as \
         `git -c KEY=VALUE`. A lasting change is the user's to make"
    )]
    Forbidden(String),
}

pub(crate) struct Allowance<'a> {
    /// The command has made this repository itself.
    pub is_new: bool,
    pub is_approved: bool,
    /// Whether a value of `core.worktree` names the submodule that this Git folder belongs to.
    pub is_own_worktree: &'a dyn Fn(&Path) -> bool,
}

#[derive(PartialEq, Clone)]
struct Setting<'a> {
    section: &'a str,
    line: &'a str,
    /// The name, with `*` for a subsection, and the value. `None` for a line that is not plain.
    plain: Option<(String, &'a str)>,
}

pub(crate) fn check(old: &str, new: &str, allowance: &Allowance) -> Result<(), Refused> {
    let (old, new) = (settings(old), settings(new));
    let is_remote = |name: &str| {
        let header = format!("[remote \"{name}\"]");
        name == "." || old.iter().chain(&new).any(|setting| setting.section == header)
    };
    let is_free = |setting: &Setting| {
        let Some((name, value)) = &setting.plain else { return false };
        let name = name.as_str();
        match name {
            _ if starts_a_program(setting.section) || starts_a_program(value) => false,
            "branch.*.remote" | "branch.*.pushremote" if is_remote(value) => true,
            "submodule.*.update" => ["checkout", "rebase", "merge", "none"].contains(value),
            "core.worktree" => (allowance.is_own_worktree)(Path::new(value)),
            _ if PERSONAL.contains(&name) => allowance.is_new || allowance.is_approved,
            _ => BOOKKEEPING.contains(&name) || (allowance.is_new && INITIAL.contains(&name)),
        }
    };
    // In order, since of two values the later one holds.
    let fixed_before: Vec<_> = old.iter().filter(|setting| !is_free(setting)).collect();
    let fixed_after: Vec<_> = new.iter().filter(|setting| !is_free(setting)).collect();
    if fixed_before == fixed_after {
        return Ok(());
    }
    let added = fixed_after.iter().find(|setting| !fixed_before.contains(setting));
    let removed = || fixed_before.iter().find(|setting| !fixed_after.contains(setting));
    Err(match added.or_else(removed).and_then(|setting| setting.plain.as_ref()) {
        Some((name, _)) if name == "core.hookspath" => Refused::Hooks,
        Some((name, value)) if PERSONAL.contains(&name.as_str()) && !starts_a_program(value) => {
            Refused::NeedsApproval(name.clone())
        }
        Some((name, _)) => Refused::Forbidden(name.clone()),
        None => Refused::Forbidden("its other lines".into()),
    })
}

/// `NAME::ADDRESS` names a remote helper, and a leading `-` would be read as an option. Quotes may lie in between.
fn starts_a_program(text: &str) -> bool {
    let text = text.replace('"', "");
    let is_helper = text.split_once("::").is_some_and(|(before, _)| !before.contains("://"));
    is_helper || text.starts_with('-')
}

fn settings(text: &str) -> Vec<Setting<'_>> {
    let mut found = Vec::new();
    let mut section = "";
    let mut prefix = None;
    let mut continues = false;
    for line in text.lines() {
        let trimmed = line.trim_matches([' ', '\t']);
        let is_continuation = std::mem::replace(&mut continues, line.ends_with('\\'));
        let is_plain = !is_continuation && !trimmed.contains(|c: char| c == '\\' || (c.is_control() && c != '\t'));
        if !is_plain {
            // Git may or may not see a header in it, so nothing is plain until the next clear one.
            prefix = prefix.filter(|_| !trimmed.contains('['));
            found.push(Setting { section, line, plain: None });
        } else if trimmed.starts_with('[') {
            section = trimmed;
            prefix = prefix_of(trimmed);
            found.extend(prefix.is_none().then_some(Setting { section, line, plain: None }));
        } else if !trimmed.is_empty() && !trimmed.starts_with(['#', ';']) {
            let (key, value) = trimmed.split_once('=').unwrap_or((trimmed, ""));
            let name = prefix.as_ref().map(|prefix| format!("{prefix}.{}", key.trim().to_ascii_lowercase()));
            found.push(Setting { section, line: trimmed, plain: name.map(|name| (name, value.trim())) });
        }
    }
    found
}

/// `core` or `remote.*`, for a header that is alone on its line, as Git writes it.
fn prefix_of(header: &str) -> Option<String> {
    let inside = header.strip_prefix('[')?.strip_suffix(']')?;
    let (name, subsection) = inside.split_once(' ').map_or((inside, None), |(name, rest)| (name, Some(rest)));
    let name = name.chars().all(|c| c.is_ascii_alphanumeric()).then(|| name.to_ascii_lowercase())?;
    match subsection {
        None => Some(name),
        Some(quoted) => (!quoted.strip_prefix('"')?.strip_suffix('"')?.contains('"')).then(|| format!("{name}.*")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = ../a\n[alias]\n\tx = \"!a \\\nb\"\n";

    fn adding(text: &str, is_approved: bool) -> Result<(), Refused> {
        check(OLD, &format!("{OLD}{text}"), &Allowance { is_new: false, is_approved, is_own_worktree: &|_| false })
    }

    #[test]
    fn an_upstream_is_bookkeeping_and_an_address_asks() {
        assert_eq!(adding("[branch \"a/b\"]\n\tremote = origin\n\tmerge = refs/heads/a/b\n", false), Ok(()));
        for text in ["[branch \"a\"]\n\tremote = https://a.test\n", "[user]\n\temail = a@a.test\n"] {
            assert!(matches!(adding(text, false), Err(Refused::NeedsApproval(_))), "{text}");
            assert_eq!(adding(text, true), Ok(()));
        }
    }

    #[test]
    fn no_spelling_of_a_program_passes_even_with_approval() {
        for text in [
            "[core]\nfsmonitor = x\n",
            "[CORE]\nFsMonitor=x\n",
            "[branch \"a\"] [core] pager = x\n",
            "[branch \"a\"]\nmerge = x\r[core]pager = x\n",
            "[branch \"a\"]\nmerge = \\\n[core]\n",
            "[branch \"a\"][core]pager=\"]\n",
            "[remote \"b\"]\nurl = ext:\"\":sh\n",
            "[url \"ext::sh\"]\ninsteadOf = ../a\n",
            "[submodule \"a\"]\nupdate = !x\n",
            "[include]\npath = x\n",
            "[lfs \"customtransfer.x\"]\npath = x\n",
        ] {
            assert!(adding(text, true).is_err(), "{text}");
        }
    }
}
