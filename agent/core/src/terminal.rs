//! Runs a command in the sandbox and keeps a redacted, bounded account of what it printed.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hwcode_guard::Redactor;
use hwcode_sandbox::{Exit, Outcome, Policy, Request, Sandbox};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::{Event, Fault};

const HEAD_BYTES: usize = 8 * 1024;
const TAIL_BYTES: usize = 22 * 1024;
const COPY_BYTES: usize = 16 * 1024 * 1024;
/// Clients get at most this much live output in each period, so a flood cannot pile up behind a slow one.
const LIVE: (usize, Duration) = (8 * 1024, Duration::from_millis(50));

/// The way to run commands for one tool call or check.
#[derive(Clone)]
pub struct Terminal {
    pub(crate) sandbox: Arc<Sandbox>,
    pub(crate) redactor: Arc<Redactor>,
    pub(crate) events: UnboundedSender<Event>,
    pub(crate) source: String,
    /// Where commands have connected to, until the agent has logged what follows from that.
    pub(crate) reached: Arc<Mutex<Vec<String>>>,
    pub cancel: CancellationToken,
}

#[derive(Debug)]
pub struct Ran {
    pub outcome: Outcome,
    /// All of a short output; the head and tail of a long one.
    pub output: String,
    timeout: Duration,
    /// The user's variables that the command seems to have missed.
    withheld: Vec<String>,
}

impl Terminal {
    /// A script whose success decides something. It fails at the first step that does, in a pipe too.
    pub fn strict(script: &str) -> String {
        format!("set -eo pipefail; {script}")
    }

    /// For commands that belong to no session, so that nobody follows their output.
    pub fn detached(sandbox: Arc<Sandbox>, redactor: Arc<Redactor>) -> Self {
        let (events, cancel) = (tokio::sync::mpsc::unbounded_channel().0, CancellationToken::new());
        Self { sandbox, redactor, events, source: String::new(), reached: Arc::default(), cancel }
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub async fn run(&self, policy: &Policy, request: Request) -> Result<Ran, Fault> {
        self.run_reading(policy, request, &mut |_| {}).await
    }

    /// `read` gets all of the output as it comes, redacted.
    pub async fn run_reading(
        &self,
        policy: &Policy,
        request: Request,
        read: &mut (dyn FnMut(&[u8]) + Send),
    ) -> Result<Ran, Fault> {
        let timeout = request.timeout;
        let script = request.script.clone();
        let given: Vec<_> = request.env.iter().map(|(name, _)| name.clone()).collect();
        self.redactor.refresh();
        self.redactor.read_once(|| self.sandbox.toolchain_settings(&policy.root));
        let mut capture = Capture::new(self);
        let mut redacted = self.redactor.stream();
        let mut keep = |bytes: Vec<u8>| {
            read(&bytes);
            capture.push(&bytes);
        };
        let mut take = |bytes: &[u8]| keep(redacted.push(bytes));
        let outcome = self.sandbox.run(policy, request, &mut take, &self.cancel).await;
        let outcome =
            outcome.map_err(|error| Fault::new("cannot run the command").cause(&error).maybe_hint(error.hint()))?;
        keep(redacted.finish());
        self.reached.lock().unwrap_or_else(PoisonError::into_inner).extend(outcome.reached.iter().cloned());
        let output = self.redactor.redact_output(&capture.finish());
        let has_failed = outcome.exit != Exit::Code(0);
        let withheld = match has_failed || script.contains('$') {
            true => self.sandbox.withheld_variables(|name| {
                let is_expanded = || ["$", "${"].iter().any(|sign| mentions(&script, &format!("{sign}{name}")));
                let is_missed = is_expanded() || (has_failed && (mentions(&script, name) || mentions(&output, name)));
                is_missed && !given.iter().any(|given| given == name)
            }),
            false => Vec::new(),
        };
        Ok(Ran { outcome, output, timeout, withheld })
    }
}

/// As a whole word.
fn mentions(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_whole = |at: usize| !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name);
    text.match_indices(name).any(|(at, _)| is_whole(at))
}

impl Ran {
    pub fn succeeded(&self) -> bool {
        self.outcome.exit == Exit::Code(0)
    }

    /// The output, then whatever else the model must know: refused writes and an exit other than 0.
    pub fn report(&self) -> String {
        const REFUSALS: usize = 10;
        let mut lines = vec![self.output.trim_end().to_owned()];
        let refused = &self.outcome.refused;
        lines.extend(refused.iter().take(REFUSALS).map(|refusal| format!("Not written: {refusal}.")));
        if refused.len() > REFUSALS {
            lines.push(format!("{} more paths were not written.", refused.len() - REFUSALS));
        }
        lines.extend(self.outcome.notes.iter().cloned());
        if !self.outcome.blocked.is_empty() {
            let places = self.outcome.blocked[..self.outcome.blocked.len().min(REFUSALS)].join(", ");
            lines.push(format!(
                "Not reached: {places}. Outside the sandbox that needs approval; ask with the shell tool's `host`."
            ));
        }
        if !self.withheld.is_empty() {
            let names = self.withheld.join(", ");
            lines.push(format!("Withheld from commands, as secret: {names}. The user can list it in `sandbox.env`."));
        }
        if self.outcome.jobs_ended {
            lines.push("[background jobs were ended, as they had more than this session now gives]".to_owned());
        }
        lines.push(match self.outcome.exit {
            Exit::Code(0) => String::new(),
            Exit::Code(code) => format!("[exit {code}]"),
            Exit::Signal(signal) => format!("[killed by signal {signal}]"),
            Exit::TimedOut => format!("[timed out after {} s, and was stopped]", self.timeout.as_secs_f64()),
            Exit::Cancelled => "[interrupted before it finished]".to_owned(),
        });
        lines.retain(|line| !line.is_empty());
        if lines.is_empty() { "[no output]".to_owned() } else { lines.join("\n") }
    }
}

struct Capture<'a> {
    terminal: &'a Terminal,
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
    /// Made when the output first outgrows head and tail.
    copy: Option<(File, PathBuf)>,
    live_bytes: usize,
    live_since: Instant,
}

impl<'a> Capture<'a> {
    fn new(terminal: &'a Terminal) -> Self {
        let live_since = Instant::now();
        Self { terminal, head: Vec::new(), tail: Vec::new(), total: 0, copy: None, live_bytes: 0, live_since }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.show(bytes);
        self.save(bytes);
        self.total += bytes.len();
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
    }

    fn show(&mut self, bytes: &[u8]) {
        if self.live_since.elapsed() > LIVE.1 {
            (self.live_bytes, self.live_since) = (0, Instant::now());
        }
        let shown = &bytes[..bytes.len().min(LIVE.0 - self.live_bytes)];
        self.live_bytes += shown.len();
        if !shown.is_empty() {
            let (source, text) = (self.terminal.source.clone(), String::from_utf8_lossy(shown).into_owned());
            let _ = self.terminal.events.send(Event::Output { source, text });
        }
    }

    /// The copy is a convenience: where it cannot be written, the note just does not offer it.
    fn save(&mut self, bytes: &[u8]) {
        let kept = HEAD_BYTES + TAIL_BYTES;
        if self.total <= kept && self.total + bytes.len() > kept {
            self.copy = self.start_copy().ok();
        }
        let room = &bytes[..bytes.len().min(COPY_BYTES.saturating_sub(self.total))];
        self.copy.take_if(|(file, _)| file.write_all(room).is_err());
    }

    fn start_copy(&self) -> std::io::Result<(File, PathBuf)> {
        let folder = self.terminal.sandbox.temp_dir()?;
        let (mut file, path) = tempfile::Builder::new().prefix("output-").suffix(".txt").tempfile_in(folder)?.keep()?;
        file.write_all(&self.head)?;
        file.write_all(&self.tail)?;
        Ok((file, path))
    }

    fn finish(mut self) -> String {
        let left_out = self.total - self.head.len() - self.tail.len();
        if left_out > 0 {
            let copy = match &self.copy {
                Some((_, path)) if self.total > COPY_BYTES => format!("; the first 16 MiB are in {}", path.display()),
                Some((_, path)) => format!("; all of it is in {}", path.display()),
                None => String::new(),
            };
            self.head.extend(format!("\n[{left_out} bytes left out{copy}]\n").bytes());
        }
        self.head.extend(self.tail);
        without_colour(&String::from_utf8_lossy(&self.head))
    }
}

/// Many runners colour their output even into a pipe, which doubles its tokens and splits the words that checks
/// look for.
fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix(['m', 'K']) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b[", piece]),
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    #[test]
    fn colour_codes_are_dropped_and_nothing_else() {
        let output = "\x1b[1;31mFAILED\x1b[0m\x1b[K [1m] \x1b[2Jé";
        assert_eq!(super::without_colour(output), "FAILED [1m] \x1b[2Jé");
    }
}
