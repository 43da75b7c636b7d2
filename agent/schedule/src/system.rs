//! The system's schedulers: the user's crontab, or else their systemd.

use std::ffi::OsString;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use hwcode_core::Fault;
use hwcode_sandbox::spawn;
use serde::{Deserialize, Serialize};

use crate::Times;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scheduler {
    #[default]
    Cron,
    Systemd,
}

pub(crate) struct System<'a> {
    pub env: &'a [(OsString, OsString)],
}

impl System<'_> {
    pub fn choose(&self) -> Result<Scheduler, Fault> {
        if self.run("crontab", &["-l"], Stdio::null()).is_ok() {
            return Ok(Scheduler::Cron);
        }
        let none = |cause| Fault::new("this machine has no scheduler for you").cause(cause).hint("install cron");
        self.succeed("systemctl", &["--user", "show-environment"], Stdio::null())
            .map(|()| Scheduler::Systemd)
            .map_err(none)
    }

    pub fn add(&self, scheduler: Scheduler, id: &str, times: &Times, script: &Path) -> Result<(), Fault> {
        let word = quoted(script)?;
        // Cron and systemd each read these in their own way, even inside quotes.
        if script.to_string_lossy().contains(['%', '\\', '$', '\'', '\n']) {
            let unfit = Fault::usage(format!("a scheduler cannot start {}", script.display()));
            return Err(unfit.hint("set HWCODE_HOME to a folder whose path has none of % \\ $ '"));
        }
        if scheduler == Scheduler::Cron {
            return self.change_crontab(id, &format!("{} /bin/sh {word} # hwcode {id}\n", times.for_cron()));
        }
        let calendar: String = times.for_systemd().iter().map(|time| format!("OnCalendar={time}\n")).collect();
        let head = format!("[Unit]\nDescription=hwcode task {id}\n");
        let service = format!("{head}[Service]\nType=oneshot\nExecStart=/bin/sh {word}\n");
        let timer = format!("{head}[Timer]\n{calendar}[Install]\nWantedBy=timers.target\n");
        for (path, text) in self.units(id).iter().zip([service, timer]) {
            let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let written = made.and_then(|()| hwcode_disk::save_users_file(path, text.as_bytes(), 0o666));
            written.map_err(|error| Fault::io("write", path, &error))?;
        }
        self.switch("enable", id).inspect_err(|_| self.remove_units(id))
    }

    pub fn remove(&self, scheduler: Scheduler, id: &str) -> Result<(), Fault> {
        match scheduler {
            Scheduler::Cron => self.change_crontab(id, ""),
            Scheduler::Systemd => {
                let stopped = if self.units(id)[1].exists() { self.switch("disable", id) } else { Ok(()) };
                stopped.map(|()| self.remove_units(id))
            }
        }
    }

    /// Every other line stays byte for byte.
    fn change_crontab(&self, id: &str, line: &str) -> Result<(), Fault> {
        let listed = self.run("crontab", &["-l"], Stdio::null()).map_err(|error| failure("crontab", error))?;
        let complaint = String::from_utf8_lossy(&listed.stderr).to_lowercase();
        // To take any other failure for an empty table would wipe the user's.
        if !listed.status.success() && !["no crontab", "no such file"].iter().any(|words| complaint.contains(words)) {
            return Err(failure("crontab", complaint.trim()));
        }
        let mark = format!(" # hwcode {id}");
        let others = listed.stdout.split_inclusive(|byte| *byte == b'\n');
        let mut table: Vec<u8> =
            others.filter(|it| !it.trim_ascii_end().ends_with(mark.as_bytes())).flatten().copied().collect();
        table.extend(table.last().filter(|last| **last != b'\n').map(|_| b'\n'));
        // Through a pipe, a kill would hand it half a table.
        let input = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(&[&table, line.as_bytes()].concat()).and_then(|()| file.rewind()).map(|()| file)
        };
        let input = input().map_err(|error| Fault::io("write the new crontab in", &std::env::temp_dir(), &error))?;
        self.succeed("crontab", &["-"], input.into())
    }

    fn units(&self, id: &str) -> [PathBuf; 2] {
        let variable = |name: &str| {
            self.env.iter().find(|(own, value)| own == name && !value.is_empty()).map(|(_, it)| PathBuf::from(it))
        };
        let config =
            variable("XDG_CONFIG_HOME").unwrap_or_else(|| variable("HOME").unwrap_or_default().join(".config"));
        ["service", "timer"].map(|kind| config.join(format!("systemd/user/hwcode-{id}.{kind}")))
    }

    fn remove_units(&self, id: &str) {
        self.units(id).iter().for_each(|unit| drop(std::fs::remove_file(unit)));
    }

    fn switch(&self, verb: &str, id: &str) -> Result<(), Fault> {
        self.succeed("systemctl", &["--user", verb, "--now", &format!("hwcode-{id}.timer")], Stdio::null())
    }

    fn succeed(&self, program: &str, arguments: &[&str], input: Stdio) -> Result<(), Fault> {
        let ran = self.run(program, arguments, input).map_err(|error| failure(program, error))?;
        if ran.status.success() { Ok(()) } else { Err(failure(program, String::from_utf8_lossy(&ran.stderr).trim())) }
    }

    fn run(&self, program: &str, arguments: &[&str], input: Stdio) -> io::Result<Output> {
        spawn::command(program, self.env).env("LC_ALL", "C").args(arguments).stdin(input).output()
    }
}

fn failure(program: &str, cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!("`{program}` failed")).cause(cause).hint("see that it works in your own shell, then try again")
}

pub(crate) fn quoted(path: &Path) -> Result<String, Fault> {
    let word = path.to_str().and_then(|text| shlex::try_quote(text).ok());
    word.map(String::from).ok_or_else(|| Fault::usage(format!("{} is not plain text", path.display())))
}
