//! hwcode's end of the socket to a helper process.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Child, Stdio};

use serde::Serialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use crate::spawn;
use crate::wire::{self, Report};

pub(crate) struct Link {
    stream: UnixStream,
    received: Vec<u8>,
    process: Child,
}

impl Link {
    pub fn start(program: &Path, env: &[(OsString, OsString)]) -> io::Result<Link> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let mut command = spawn::command(program, env);
        spawn::detach(command.arg(wire::SERVE).current_dir("/"));
        let process = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Link { stream: UnixStream::from_std(ours)?, received: Vec::new(), process })
    }

    pub async fn send(&mut self, message: &(impl Serialize + Sync)) -> io::Result<()> {
        self.stream.write_all(&wire::message(message)?).await
    }

    /// Passes output on until a report comes. Nothing is lost if the future is dropped.
    pub async fn report(&mut self, output: &mut (dyn FnMut(&[u8]) + Send)) -> io::Result<Report> {
        loop {
            while let Some((header, rest)) = self.received.split_first_chunk()
                && let Some(body) = rest.get(..wire::body_length(*header))
            {
                let report = (header[0] == wire::MESSAGE).then(|| serde_json::from_slice(body));
                if report.is_none() {
                    output(body);
                }
                self.received.drain(..wire::HEADER + body.len());
                if let Some(report) = report {
                    return Ok(report?);
                }
            }
            self.received.reserve(64 * 1024);
            if self.stream.read_buf(&mut self.received).await? == 0 {
                return Err(io::Error::other("its helper process ended"));
            }
        }
    }

    /// Returns once the helper and all that it started are gone, which takes a few milliseconds.
    pub fn end(&mut self) {
        // Both fail only if it has ended already.
        let _ = rustix::net::shutdown(&self.stream, rustix::net::Shutdown::Both);
        let _ = self.process.wait();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end();
    }
}
