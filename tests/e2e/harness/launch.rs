//! Starts programs in a project, from an environment that holds nothing of the developer's.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::NamedTempFile;

use super::terminal::Terminal;
use super::{Outcome, Project, wait_until};

const NOBODY: u32 = 65534;
/// The start of a `providers.toml` under which hwcode looks for no server by itself.
pub const NO_LOCAL_SERVERS: &str =
    "[providers]\nollama.self_hosted = false\n'llama.cpp'.self_hosted = false\nvllm.self_hosted = false\n";

/// Whose rights a project's programs have.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux's tests change accounts"))]
pub enum Account {
    /// Whoever runs the tests.
    Own,
    /// For an ordinary developer, the root of a user namespace.
    Root,
    /// For root, `nobody`.
    Ordinary,
}

impl Account {
    pub(super) fn is_nobody(self) -> bool {
        matches!(self, Self::Ordinary) && geteuid().is_root()
    }
}

pub struct Launch {
    command: Command,
    stdin: Option<Vec<u8>>,
}

impl Launch {
    pub(super) fn new(project: &Project, program: &Path, arguments: &[String]) -> Self {
        let mut command = match project.account {
            Account::Root if !geteuid().is_root() => {
                let mut unshare = bare("unshare");
                unshare.arg("--map-root-user").arg(program);
                unshare
            }
            _ => bare(program),
        };
        if project.account.is_nobody() {
            let owner = format!("{NOBODY}:{NOBODY}");
            assert!(bare("chown").args(["-hR", &owner]).arg(project.machine()).status().unwrap().success());
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(arguments).current_dir(project.root()).process_group(0);
        command.env("HOME", project.home()).env("TMPDIR", project.machine().join("tmp"));
        command.envs([("LANG", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1")]);
        Self { command, stdin: None }
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Starts it in a folder named from the project's root.
    pub fn inside(mut self, folder: &str) -> Self {
        let folder = self.command.get_current_dir().unwrap().join(folder);
        self.command.current_dir(folder);
        self
    }

    pub fn piping(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }

    #[track_caller]
    pub fn run(self) -> Outcome {
        self.start().wait()
    }

    /// Starts it on a terminal of this size.
    pub fn in_terminal(self, columns: u16, rows: u16) -> Terminal {
        // A first start looks for model servers on their usual ports, and what runs there is the developer's own.
        let home = self.command.get_envs().find_map(|(name, value)| value.filter(|_| name == "HOME")).unwrap();
        let folder = Path::new(home).join(".hwcode");
        std::fs::create_dir_all(&folder).unwrap();
        if let Ok(mut providers) = File::create_new(folder.join("providers.toml")) {
            providers.write_all(NO_LOCAL_SERVERS.as_bytes()).unwrap();
        }
        Terminal::open(&self.command, columns, rows)
    }

    pub fn start(mut self) -> Running {
        // Files never fill up as pipes do, and no stray child can hold them open against us.
        let output = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let [stdout, stderr] = output.each_ref().map(|file| File::options().append(true).open(file).unwrap());
        let stdin = if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() };
        let mut child = self.command.stdin(stdin).stdout(stdout).stderr(stderr).spawn().unwrap();
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(self.stdin) {
            std::thread::spawn(move || pipe.write_all(&bytes));
        }
        Running { child, output }
    }
}

/// A program with no environment but a `PATH`. The system's folders come first, since a version manager's shims
/// are slow and need the real home.
#[expect(clippy::disallowed_methods, reason = "this is the one place where tests start programs")]
pub(super) fn bare(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap()));
    command
}

/// It is killed when dropped, so a failed test leaves nothing behind.
pub struct Running {
    child: Child,
    output: [NamedTempFile; 2],
}

impl Running {
    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        wait_until("the command ends", || self.has_ended());
        let text = |file: &NamedTempFile| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        let [stdout, stderr] = self.output.each_ref().map(text);
        Outcome::new(self.child.wait().unwrap().code(), stdout, stderr)
    }

    /// The most memory that the process has held so far.
    #[cfg(target_os = "linux")]
    pub fn peak_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kib.parse::<u64>().unwrap() / 1024
    }

    /// As Ctrl+C does.
    #[track_caller]
    pub fn interrupt(self) -> Outcome {
        rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
        self.wait()
    }

    /// SIGKILL for the process alone: its children have to notice by themselves.
    #[track_caller]
    pub fn kill(mut self) -> Outcome {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.child), Signal::KILL).unwrap();
        }
        self.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
