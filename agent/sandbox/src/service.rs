//! A program that stays for many calls and talks over its standard streams, such as an MCP server or a browser.
//!
//! It is a background job in a sandbox of its own, so the model's commands see neither its environment nor its pipes,
//! and cannot plant code in its package cache.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{OpenOptions, Receiver, Sender};
use tokio_util::sync::CancellationToken;

use crate::helper::proxy::EVERY_HOST;
use crate::{Gate, Outcome, Policy, Request, Sandbox, SandboxError};

/// Each script here only starts a job, or does nothing.
const SCRIPT_TIMEOUT: Duration = Duration::from_secs(30);
const KEPT_OF_ERRORS: usize = 2000;

#[derive(Default)]
pub struct ServiceSpec<'a> {
    /// Services of one name and project share their package caches, from one session to the next.
    pub name: &'a str,
    /// The program and its arguments.
    pub words: Vec<String>,
    /// Added to the filtered environment.
    pub env: Vec<(String, String)>,
    pub cwd: PathBuf,
    /// Hidden folders that it may read.
    pub readable: &'a [PathBuf],
    pub is_unconfined: bool,
    /// Its proxy leads every host there, this machine too.
    pub gate: Option<&'a Gate>,
}

/// It ends when it is dropped, and with the background jobs of the sandbox that started it.
pub struct Service {
    sandbox: Sandbox,
    pub(crate) policy: Policy,
    cwd: PathBuf,
    /// Quoted. Every script holds them, as what a script names decides what its sandbox shows.
    words: String,
    errors: Arc<Mutex<Vec<u8>>>,
    is_ended: AtomicBool,
}

pub struct Started {
    pub service: Arc<Service>,
    pub input: Sender,
    pub output: Receiver,
    /// The address of the proxy, as the program sees it.
    pub proxy: String,
}

impl Sandbox {
    pub async fn start_service(&self, mut policy: Policy, spec: ServiceSpec<'_>) -> Result<Started, SandboxError> {
        let mut sandbox = self.sibling(spec.name, spec.readable);
        if spec.is_unconfined {
            sandbox.unconfine();
        }
        if let Some(gate) = spec.gate {
            sandbox.route_through(gate);
            policy.restraints.hosts = vec![EVERY_HOST.to_owned()];
        }
        let words: Vec<_> = spec.words.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
        let (errors, is_ended) = Default::default();
        let service = Arc::new(Service { sandbox, policy, cwd: spec.cwd, words: words.join(" "), errors, is_ended });
        self.adopt(&service);

        service.run(r#"mkfifo "$TMPDIR"/{in,out,errors}"#, Vec::new()).await?;
        let (folder, pipes) = (service.sandbox.temp_dir()?, OpenOptions::new());
        // A pipe cannot be opened for writing while nobody reads it.
        let _reader = pipes.open_receiver(folder.join("in"))?;
        let (input, output) = (pipes.open_sender(folder.join("in"))?, pipes.open_receiver(folder.join("out"))?);
        let errors = pipes.open_receiver(folder.join("errors"))?;
        let start =
            r#"echo "$http_proxy"; exec 3<"$TMPDIR/in" >"$TMPDIR/out" 2>"$TMPDIR/errors"; (exec "$@") <&3 3<&- &"#;
        let (_, proxy) = service.run(start, spec.env).await?;
        tokio::spawn(keep_tail(errors, service.errors.clone()));
        Ok(Started { service, input, output, proxy })
    }
}

impl Service {
    /// Brings its rules up to date with the project. The outcome says what was refused, and whether it still runs.
    pub async fn settle(&self) -> Result<Outcome, SandboxError> {
        self.run(":", Vec::new()).await.map(|(outcome, _)| outcome)
    }

    pub fn is_ended(&self) -> bool {
        self.is_ended.load(Ordering::Relaxed)
    }

    /// The end of what it has printed to standard error.
    pub fn errors(&self) -> String {
        String::from_utf8_lossy(&self.errors.lock().unwrap_or_else(PoisonError::into_inner)).trim().to_owned()
    }

    pub(crate) fn end(&self) {
        self.is_ended.store(true, Ordering::Relaxed);
        self.sandbox.shut_down();
    }

    async fn run(&self, script: &str, env: Vec<(String, String)>) -> Result<(Outcome, String), SandboxError> {
        let script = format!("set -- {}; {script}", self.words);
        let request = Request { script, cwd: self.cwd.clone(), env, timeout: SCRIPT_TIMEOUT };
        let mut printed = Vec::new();
        let outcome = self
            .sandbox
            .run(&self.policy, request, &mut |bytes| printed.extend(bytes), &CancellationToken::new())
            .await?;
        // Its helper was out of reach while the script ran.
        if self.is_ended() {
            self.end();
            return Err(SandboxError::Failed(
                "the program was ended, as it had more than the session now gives".into(),
            ));
        }
        Ok((outcome, String::from_utf8_lossy(&printed).trim().to_owned()))
    }
}

async fn keep_tail(mut pipe: Receiver, tail: Arc<Mutex<Vec<u8>>>) {
    let mut buffer = vec![0; 8192];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend(&buffer[..length]);
        let excess = tail.len().saturating_sub(KEPT_OF_ERRORS);
        tail.drain(..excess);
    }
}
