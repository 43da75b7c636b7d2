//! Makes the system calls whose arguments seccomp cannot read: those that change a file, and `connect` and `listen`.
//!
//! The broker makes each call itself, from its own copy of the arguments. Were it to let the command go ahead, another
//! thread there could change them after the check. It lets a call go ahead only where the kernel alone decides: to
//! commands the project is read-only, so such a call can do no harm there.

mod caches;
mod call;
mod changes;
mod files;
mod git;
mod judge;
mod moves;
mod network;
mod records;
mod request;
mod resolve;
mod terminals;

use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use call::{Call, Listener, Reply};
pub(super) use files::Files;
pub(super) use network::Network;
use request::Request;
pub(super) use request::{CHANGES, METADATA, OPENS, TESTS};

use super::{Worker, drop_capabilities, lock};

/// A file that a command has closed is looked at this soon, so that a later edit is not taken for the command's.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

/// What the broker gets once the sandbox has been built.
pub(super) struct Connection {
    pub filter: OwnedFd,
    /// `/` and `/proc` as commands see them.
    pub root: OwnedFd,
    pub proc: OwnedFd,
    pub network: Arc<Network>,
    /// A thread in the commands' network.
    pub inside: Worker,
}

/// Starts the broker's thread. It keeps the caller's view of the file system, in which the project is writable.
pub(super) fn start(files: Arc<Mutex<Files>>) -> mpsc::Sender<Connection> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        // So a file's permissions mean to the broker what they mean to the command.
        drop_capabilities()?;
        serve(receiver.recv().map_err(io::Error::other)?, &files)
    });
    sender
}

fn serve(connection: Connection, files: &Mutex<Files>) -> io::Result<()> {
    let Connection { filter, root, proc, network, inside } = connection;
    let listener = Listener::new(filter, root, proc);
    let mut next_look: Option<Instant> = None;
    loop {
        if let Some(time) = next_look
            && !listener.has_call_before(time)?
        {
            let mut files = lock(files);
            files.note_results();
            next_look = files.has_unfinished().then(|| Instant::now() + LOOK_AGAIN);
            continue;
        }
        let Some(call) = Call::receive(&listener)? else { continue };
        if network::is_concerned(&call) {
            let network = Arc::clone(&network);
            inside.send(move || network.answer(call));
            continue;
        }
        let mut files = lock(files);
        let reply = Request::of(&call).and_then(|request| files.answer(&call, request));
        // The lock is held until the broker's own descriptor is closed, or the file would seem to have a writer.
        call.answer(reply.unwrap_or_else(Reply::from));
        next_look = next_look.or_else(|| files.has_unfinished().then(|| Instant::now() + LOOK_AGAIN));
    }
}
