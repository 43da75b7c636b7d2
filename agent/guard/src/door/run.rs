//! Commands: what was found in the line, weighed by the preset.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Door, Judged, READ_ONLY};
use crate::Preset;
use crate::command::{self, Fetch, Finding, Work};
use crate::secret_files::Exposure;
use crate::standing::Permit;
use crate::verdict::Verdict;

impl Door<'_> {
    pub(super) fn judge_run(&self, cwd: &Path, line: &str, wants_network: bool, verdict: &mut Verdict) -> Judged {
        let read_only = self.preset == Preset::ReadOnly;
        let unconfined = self.is_unconfined();
        if read_only && unconfined {
            return Err(format!(
                "with the sandbox off, nothing would hold a command to {READ_ONLY}. Use read, grep and glob."
            ));
        }
        let may_change_git = unconfined || (!read_only && self.rights.scope.git);
        let may_change_files = may_change_git || (!read_only && !self.rights.scope.write.is_empty());
        let findings = command::read(line, cwd, &|| self.sandbox.temp_dir().ok());
        // Allowing the whole tool spares the preset's questions, and grants no network.
        let is_tool_allowed = verdict.is_allowed_by_rule;
        verdict.is_allowed_by_rule = self.apply_command_rules(&findings, verdict)?;
        let this_line = || Permit::Command { line: line.to_owned(), cwd: cwd.to_owned() };
        let warn = |verdict: &mut Verdict, reason: String| {
            if self.preset != Preset::FullAuto && !is_tool_allowed && !verdict.is_allowed_by_rule {
                verdict.ask_once(reason, this_line());
            }
        };
        if self.preset == Preset::Ask {
            warn(verdict, "it runs a command".to_owned());
        }

        let mut seen = HashSet::new();
        for finding in findings.iter().filter(|finding| seen.insert(*finding)) {
            match finding {
                Finding::Path { named, access } => self.judge_named(cwd, named, *access, verdict)?,
                Finding::Command { words, .. } => {
                    self.open_committed_to_git(words, verdict);
                    if changes_personal_git_settings(words) {
                        self.ask_for_git_settings(verdict);
                    }
                }
                Finding::Network { purpose, host: None } => self.judge_network(purpose, verdict)?,
                Finding::Network { purpose, host: Some(host) } => {
                    // A program that knows no proxy needs the whole network, but the host's rules still hold.
                    self.check_host(&format!("`{purpose}` needs the network"), host, verdict)?;
                    self.judge_network(purpose, verdict)?;
                }
                Finding::Web { by, host } => self.judge_host(&format!("`{by}`"), host, verdict)?,
                Finding::Packages { purpose, registry, fetch } => {
                    let fetch = if wants_network && *fetch == Fetch::IfMissing { Fetch::Packages } else { *fetch };
                    self.judge_packages(purpose, registry, fetch, cwd, verdict)?;
                }
                Finding::Publishes { by } if read_only => {
                    return Err(format!("`{by}` changes a remote, and {READ_ONLY} changes nothing."));
                }
                Finding::Publishes { .. } => {}
                Finding::Risky { by, does } if read_only => {
                    return Err(format!("`{by}` {does}, and {READ_ONLY} changes nothing."));
                }
                Finding::Risky { by, does } => warn(verdict, format!("`{by}` {does}")),
                Finding::Sweeps { by, does, tree } => {
                    if may_change_files && !tree.as_ref().is_some_and(|tree| self.is_temporary(cwd, tree)) {
                        warn(verdict, format!("`{by}` {does}"));
                    }
                }
                Finding::Discards { by, work, only_if } => {
                    let (possible, what) = match work {
                        Work::Uncommitted => (may_change_files, "uncommitted changes"),
                        Work::Saved => (may_change_git, "work that Git has saved"),
                        Work::Pushed => (true, "commits on the remote"),
                    };
                    if possible && only_if.as_ref().is_none_or(|path| path.exists()) {
                        verdict.ask_always(format!("`{by}` can discard {what}"));
                    }
                }
                Finding::Unread { why } if may_change_files => {
                    warn(verdict, format!("the command cannot be read in full before it runs: {why}"));
                }
                Finding::Unread { .. } => {}
            }
        }
        let says_where =
            |it: &Finding| matches!(it, Finding::Network { .. } | Finding::Web { .. } | Finding::Packages { .. });
        if wants_network && !findings.iter().any(says_where) {
            self.judge_network(line, verdict)?;
        }
        Ok(())
    }

    /// Git can show a committed file anyway, and fails on one that is hidden.
    fn open_committed_to_git(&self, words: &[String], verdict: &mut Verdict) {
        if self.is_tainted() && words.first().is_some_and(|program| program == "git") {
            let committed = self.secret_files().filter(|(_, exposure)| *exposure == Exposure::Committed);
            verdict.grant.opened.extend(committed.map(|(path, _)| path));
        }
    }

    pub(super) fn secret_files(&self) -> impl Iterator<Item = (PathBuf, Exposure)> {
        let files = self.safeguards.secret_files.of(
            &self.real_project(),
            &self.home(),
            &self.safeguards.settings.secret_globs(),
        );
        files.into_iter().filter(|(path, exposure)| *exposure != Exposure::Fixture && !self.is_excepted(path))
    }
}

/// The everyday ways to change what the sandbox keeps for a person's yes. Any other is refused, and can then ask.
fn changes_personal_git_settings(words: &[String]) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| *word != "--local").collect();
    matches!(
        words[..],
        ["git", "remote", "add" | "set-url" | "rename" | "remove" | "rm", ..]
            | ["git", "config", "user.name" | "user.email" | "http.proxy", _]
    )
}
