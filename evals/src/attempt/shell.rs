//! Runs a task's own commands in the sandbox, under the user's rules.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hwcode_core::{Fault, Ran, Terminal, excerpt};
use hwcode_guard::{Door, Grant, Preset, Rights, Safeguards, Taint};
use hwcode_sandbox::{Network, Request};

use super::Limit;

/// How many of a failed command's last lines are reported.
const LAST_LINES: usize = 20;

pub struct Shell {
    pub terminal: Terminal,
    pub safeguards: Safeguards,
    pub root: PathBuf,
    /// The user's, whose package managers may name mirrors.
    pub home: PathBuf,
}

impl Shell {
    /// Afterwards the sandbox is closed, so that the agent's finds the packages that were fetched.
    pub(super) async fn set_up(&self, commands: &[String], limit: &Limit) -> Result<(), Fault> {
        for command in commands {
            let may_fetch = self.terminal.sandbox().settings().network != Network::None;
            let registries = if may_fetch { self.safeguards.package_hosts(&self.home) } else { Vec::new() };
            let grant = Grant { registries, ..Grant::default() };
            let ran =
                self.run(&["sh".into(), "-c".into(), command.clone()], &self.root, &grant, limit.left(), limit).await?;
            if !ran.succeeded() {
                return Err(Fault::new(format!("the setup `{command}` failed")).cause(last_lines(&ran)));
            }
        }
        self.terminal.sandbox().close().await;
        Ok(())
    }

    pub(super) async fn run(
        &self,
        argv: &[String],
        cwd: &Path,
        grant: &Grant,
        timeout: Duration,
        limit: &Limit,
    ) -> Result<Ran, Fault> {
        let (rights, taint, sandbox) = (Rights::unscoped(&self.root), Taint::default(), self.terminal.sandbox());
        let door = Door {
            preset: Preset::FullAuto,
            rights: &rights,
            standing: &[],
            sandbox,
            safeguards: &self.safeguards,
            taint: &taint,
        };
        let request = Request {
            script: format!("exec -- {}", as_line(argv)),
            cwd: cwd.into(),
            env: Vec::new(),
            timeout: timeout.min(limit.left()),
        };
        let mut terminal = self.terminal.clone();
        terminal.cancel = limit.cancel.clone();
        terminal.run(&door.policy(grant), request).await
    }
}

pub(super) fn as_line(argv: &[String]) -> String {
    // Only a NUL cannot be quoted, and a task with one was refused.
    shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default()
}

pub(super) fn last_lines(ran: &Ran) -> String {
    let report = ran.report();
    let lines: Vec<_> = report.lines().map(|line| excerpt(line, 300)).collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}
