//! Runs one program that holds credentials: no shell, nothing inherited, and one folder of its own to write.
//!
//! It does not share a helper with the model's commands, whose background jobs could read its environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::locate::resolve;
use crate::wire::Rules;
use crate::{Exit, Mode, Sandbox, SandboxError, helper};

/// How long a program has to end after TERM, and its children to let go of the pipes.
const GRACE: Duration = Duration::from_secs(2);

pub struct Program {
    pub path: PathBuf,
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub stdin: Vec<u8>,
    /// All that it may write. It may lie in a hidden place, where the model's commands cannot look.
    pub folder: PathBuf,
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Error,
}

impl Sandbox {
    /// The program has the network and can read the project, but no login and no process's environment.
    pub async fn run_program(
        &self,
        root: &Path,
        program: Program,
        output: &mut (dyn FnMut(Stream, &[u8]) + Send),
        cancel: &CancellationToken,
    ) -> Result<Exit, SandboxError> {
        let places = self.places();
        let rules = Rules {
            writable: vec![resolve(&program.folder)],
            hidden: [&places.hidden[..], &places.dot_files.survey(&resolve(root)).hidden].concat(),
            readable: Some(resolve(root))
                .filter(|root| places.hidden.iter().any(|hidden| root.starts_with(hidden)))
                .into_iter()
                .collect(),
            ..Rules::default()
        };
        let rules = (self.settings().mode != Mode::Off).then_some(&rules);
        let mut command = tokio::process::Command::from(helper::lone_command(&program.path, &program.env, rules)?);
        command.args(&program.args).current_dir(&program.cwd).kill_on_drop(true);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = started
            .map_err(|error| SandboxError::Failed(format!("cannot start {}: {error}", program.path.display())))?;
        let group = Group(child.id().and_then(|id| Pid::from_raw(id as i32)));

        let (stdin, mut out, mut error) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        // A program that does not read its input is no fault.
        let feeding = tokio::spawn(async move { stdin?.write_all(&program.stdin).await.ok() });
        let (mut out_buffer, mut error_buffer) = (vec![0; 1 << 16], vec![0; 1 << 13]);
        let (mut stopped, mut status) = (None, None);
        let deadline = tokio::time::sleep(program.timeout);
        tokio::pin!(deadline);
        while status.is_none() || out.is_some() || error.is_some() {
            let is_running = stopped.is_none() && status.is_none();
            tokio::select! {
                bytes = next(&mut out, &mut out_buffer), if out.is_some() => output(Stream::Out, bytes),
                bytes = next(&mut error, &mut error_buffer), if error.is_some() => output(Stream::Error, bytes),
                ended = child.wait(), if status.is_none() => status = Some(ended?),
                () = cancel.cancelled(), if is_running => stopped = Some(Exit::Cancelled),
                () = &mut deadline => if is_running { stopped = Some(Exit::TimedOut) } else { break },
            }
            if is_running && (stopped.is_some() || status.is_some()) {
                group.signal(Signal::TERM);
                deadline.as_mut().reset(tokio::time::Instant::now() + GRACE);
            }
        }
        feeding.abort();
        let own = status.map(|status| {
            let signal = std::os::unix::process::ExitStatusExt::signal(&status);
            status.code().map_or(Exit::Signal(signal.unwrap_or_default()), Exit::Code)
        });
        Ok(stopped.or(own).unwrap_or(Exit::Cancelled))
    }
}

/// The next bytes of a pipe, which is taken away at its end.
async fn next<'b>(pipe: &mut Option<impl AsyncRead + Unpin>, buffer: &'b mut [u8]) -> &'b [u8] {
    let Some(open) = pipe else { return &[] };
    let count = open.read(buffer).await.unwrap_or(0);
    pipe.take_if(|_| count == 0);
    &buffer[..count]
}

/// Whatever the program started ends with it.
struct Group(Option<Pid>);

impl Group {
    fn signal(&self, signal: Signal) {
        let _ = self.0.map(|leader| kill_process_group(leader, signal));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
