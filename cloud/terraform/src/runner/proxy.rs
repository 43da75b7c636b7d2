//! A host behind a `ProxyCommand`. The command only carries bytes, so the host must still show its pinned key.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use hwcode_cloud::Host;

use super::Hop;

/// Fills in OpenSSH's tokens. They become part of a shell command, so each must be a plain name.
pub(super) fn expand(command: &str, hop: &Hop, alias: &str) -> Result<String, &'static str> {
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_alphanumeric() || "-_.:@".contains(c)) && !text.starts_with('-');
    if ![&hop.host, &hop.user, alias].into_iter().all(is_plain) {
        return Err("its name or its user has a character that a ProxyCommand could take for its own");
    }
    let mut expanded = String::new();
    let mut characters = command.chars();
    while let Some(character) = characters.next() {
        match (character == '%').then(|| characters.next()) {
            None => expanded.push(character),
            Some(Some('%')) => expanded.push('%'),
            Some(Some('h')) => expanded += &hop.host,
            Some(Some('p')) => expanded += &hop.port.to_string(),
            Some(Some('r')) => expanded += &hop.user,
            Some(Some('n' | 'k')) => expanded += alias,
            Some(_) => return Err("its ProxyCommand has a % that OpenSSH does not know"),
        }
    }
    Ok(expanded)
}

/// What the command wrote to stderr, once it has ended.
pub(super) struct Complaint(Receiver<String>);

impl Complaint {
    pub fn text(&self) -> String {
        self.0.recv_timeout(Duration::from_secs(1)).unwrap_or_default()
    }
}

/// It runs as `ssh` would run it, with the user's environment, and ends when the socket closes.
pub(super) fn start(command: &str, host: &Host) -> io::Result<(OwnedFd, Complaint)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut shell = hwcode_sandbox::spawn::command("/bin/sh", &host.env);
    // Not in the project, where the agent could have put a program of the same name.
    shell.arg("-c").arg(format!("exec {command}")).current_dir(&host.home);
    shell.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(Stdio::piped());
    let mut child = shell.spawn()?;
    let (send, said) = channel();
    std::thread::Builder::new().name("ssh-proxy".into()).spawn(move || {
        let mut text = Vec::new();
        if let Some(mut stderr) = child.stderr.take() {
            let _ = stderr.by_ref().take(2_000).read_to_end(&mut text);
            let _ = io::copy(&mut stderr, &mut io::sink());
        }
        let _ = send.send(String::from_utf8_lossy(&text).trim().to_owned());
        child.wait()
    })?;
    Ok((ours.into(), Complaint(said)))
}
