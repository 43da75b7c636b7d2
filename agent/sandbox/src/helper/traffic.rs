//! Where a helper's commands may connect, and where they have tried to.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Mutex, OnceLock};

pub(super) use crate::tree_state::lock;
use crate::wire::Connections;

/// A command could otherwise fill the helper's memory with names.
const MOST_NOTED: usize = 64;

#[derive(Default)]
pub(super) struct Traffic {
    pub proxy: OnceLock<SocketAddr>,
    /// The only ports of this machine that may be used, if they are limited.
    pub ports: Mutex<Option<Vec<u16>>>,
    connections: Mutex<Connections>,
}

impl Traffic {
    /// `place` is a host, or `localhost:PORT`.
    pub fn note(&self, place: String, was_reached: bool) {
        let connections = &mut *lock(&self.connections);
        let noted: &mut BTreeSet<_> = if was_reached { &mut connections.reached } else { &mut connections.blocked };
        // Many local ports must not crowd out the host that taints.
        let is_local = |place: &String| place.starts_with("localhost:");
        if noted.iter().filter(|other| is_local(other) == is_local(&place)).count() < MOST_NOTED {
            noted.insert(place);
        }
    }

    #[cfg(target_os = "linux")]
    pub fn note_socket(&self, socket: &std::path::Path) {
        let sockets = &mut lock(&self.connections).sockets;
        if sockets.len() < MOST_NOTED {
            sockets.insert(socket.display().to_string());
        }
    }

    /// Since the last time.
    pub fn take(&self) -> Connections {
        std::mem::take(&mut lock(&self.connections))
    }

    /// What sends a command's programs to the proxy.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let Some(proxy) = self.proxy.get() else { return Vec::new() };
        let through =
            ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, format!("http://{proxy}")));
        let past = ["no_proxy", "NO_PROXY"].map(|name| (name, "localhost,127.0.0.1,::1".to_owned()));
        through.into_iter().chain(past).chain([("NODE_USE_ENV_PROXY", "1".to_owned())]).collect()
    }
}
