//! Judges `connect` and `listen`, and makes the sockets that a command may not make itself.

use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::Arc;
use std::{io, thread};

use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType, sockopt};

use super::call::{Call, Reply, until_nul};
use super::request;
use super::resolve::{Resolved, open_in_view, resolve};
use crate::folder::descriptor_path;
use crate::helper::linux::relay::{self, Listeners, Name};
use crate::helper::linux::{Worker, lock};
use crate::helper::traffic::Traffic;
use crate::wire::{Setup, Source};
use crate::{Backend, shared_temp};

pub(in crate::helper::linux) struct Network {
    setup: Setup,
    listeners: Arc<Listeners>,
    /// A thread in the host's network, where loopback ports are relayed.
    relay: Option<Worker>,
    traffic: Arc<Traffic>,
}

/// Whether the call is for [`Network::answer`].
pub(super) fn is_concerned(call: &Call) -> bool {
    let is_datagram = call.arguments()[1] as i32 & 0xF == libc::SOCK_DGRAM;
    [libc::SYS_connect, libc::SYS_listen].contains(&call.number()) || (call.number() == libc::SYS_socket && is_datagram)
}

impl Network {
    pub fn new(setup: Setup, relay: Option<Worker>, traffic: Arc<Traffic>) -> io::Result<Network> {
        Ok(Network { setup, listeners: Arc::new(Listeners::new()?), relay, traffic })
    }

    /// Runs on a thread in the commands' network.
    pub(super) fn answer(self: Arc<Self>, call: Call) {
        let may_block = call.number() == libc::SYS_connect;
        let answer = move || call.answer(self.make(&call).unwrap_or_else(Reply::from));
        if may_block { drop(thread::spawn(answer)) } else { answer() }
    }

    fn make(&self, call: &Call) -> io::Result<Reply> {
        let [first, second, third, ..] = call.arguments();
        match call.number() {
            libc::SYS_connect => self.connect(call, call.borrow(first)?, second, third as u32 as usize)?,
            libc::SYS_listen => self.listen(call.borrow(first)?, second as i32)?,
            _ => return mute_datagram_socket(first as u16, second as i32),
        }
        Ok(Reply::Done)
    }

    /// Whether the commands are on the host's network without leave to use it.
    fn shares_network(&self) -> bool {
        self.setup.backend == Backend::Landlock && self.setup.network != crate::Network::Any
    }

    fn connect(&self, call: &Call, socket: OwnedFd, pointer: u64, length: usize) -> io::Result<()> {
        if !(size_of::<libc::sa_family_t>()..=size_of::<libc::sockaddr_storage>()).contains(&length) {
            return Err(Errno::INVAL.into());
        }
        let bytes = call.read(pointer, length)?;
        if sockopt::socket_domain(&socket)? == AddressFamily::UNIX {
            return self.connect_by_name(call, &socket, &bytes[size_of::<libc::sa_family_t>()..]);
        }
        // SAFETY: `bytes` holds `length` bytes, which are copied, and that fits any address.
        let address = unsafe { SocketAddrAny::read(bytes.as_ptr().cast(), length as u32) };
        let is_new_stream = sockopt::socket_type(&socket)? == SocketType::STREAM && net::getpeername(&socket).is_err();
        let target = SocketAddr::try_from(address.clone()).ok();
        let local = target.filter(relay::is_local);
        let serves =
            if self.setup.backend == Backend::Landlock { Listeners::serves_exactly } else { Listeners::serves };
        if local.is_some_and(|local| self.traffic.proxy.get() == Some(&local) || serves(&self.listeners, local)) {
            return Ok(net::connect(&socket, &address)?);
        }
        let note = |was_reached| {
            let place =
                local.map(|local| format!("localhost:{}", local.port())).or(target.map(|it| it.ip().to_string()));
            place.filter(|_| is_new_stream).into_iter().for_each(|place| self.traffic.note(place, was_reached));
        };
        if local.is_some_and(|local| self.setup.closed_ports.contains(&local.port())) {
            // Git and npm may have the user's proxy in their own settings. Ours stands in for it.
            let Some(ours) = self.traffic.proxy.get() else {
                note(false);
                return Err(Errno::CONNREFUSED.into());
            };
            return Ok(net::connect(&socket, ours)?);
        }
        let is_open = self.setup.network == crate::Network::Any;
        let has_local = self.setup.network == crate::Network::Local;
        let is_unused =
            |local: SocketAddr| lock(&self.traffic.ports).as_ref().is_some_and(|ports| !ports.contains(&local.port()));
        match (local, &self.relay) {
            (None, _) => note(is_open),
            (Some(local), _) if has_local && is_unused(local) => note(false),
            (Some(local), Some(outside)) if is_new_stream => {
                if let Ok(stand_in) = relay::to_host(outside, local) {
                    note(true);
                    return Ok(net::connect(&socket, &stand_in)?);
                }
            }
            (Some(_), None) if is_open => note(true),
            (Some(_), None) if has_local => {
                let connected = net::connect(&socket, &address);
                if matches!(connected, Ok(()) | Err(Errno::INPROGRESS)) {
                    note(true);
                }
                return Ok(connected?);
            }
            _ => {}
        }
        if self.shares_network() {
            return Err(if local.is_some() { Errno::CONNREFUSED } else { Errno::NETUNREACH }.into());
        }
        Ok(net::connect(&socket, &address)?)
    }

    fn connect_by_name(&self, call: &Call, socket: &OwnedFd, name: &[u8]) -> io::Result<()> {
        if let [0, name @ ..] = name {
            if !self.listeners.has(&Name::Abstract(name.into())) {
                return Err(Errno::CONNREFUSED.into());
            }
            return Ok(net::connect(socket, &SocketAddrUnix::new_abstract_name(name)?)?);
        }
        let name = request::Name { base: libc::AT_FDCWD, path: until_nul(name).into(), follows: true };
        let Resolved::Path(real) = resolve(call, &name)? else { return Err(Errno::CONNREFUSED.into()) };
        let file = open_in_view(call, &real)?;
        if !self.may_reach(&real) {
            self.traffic.note_socket(&real);
            return Err(Errno::ACCESS.into());
        }
        Ok(net::connect(socket, &SocketAddrUnix::new(descriptor_path(&file))?)?)
    }

    fn may_reach(&self, socket: &Path) -> bool {
        let Setup { sockets, temp, root, mounts, claims, direct, .. } = &self.setup;
        let innermost = mounts.iter().rfind(|mount| socket.starts_with(&mount.target));
        let in_temp = socket.starts_with(temp)
            || innermost.is_some_and(|mount| matches!(&mount.source, Source::Bind { from, .. } if from == temp));
        let served_here = socket.file_name().is_some_and(|name| self.listeners.has(&Name::File(name.into())));
        let is_own_place = socket.starts_with(root) || direct.iter().any(|tree| socket.starts_with(tree));
        in_temp
            || shared_temp::is_claimed(claims, socket)
            || (is_own_place && served_here)
            || sockets.iter().any(|listed| socket.starts_with(listed))
    }

    fn listen(&self, socket: OwnedFd, backlog: i32) -> io::Result<()> {
        if self.shares_network() && sockopt::socket_domain(&socket)? != AddressFamily::UNIX {
            relay::keep_to_loopback(&socket)?;
        }
        net::listen(&socket, backlog)?;
        if let (Some(Name::Port(address, _)), Some(outside)) = (self.listeners.add(&socket)?, &self.relay) {
            relay::from_host(outside, &self.listeners, address);
        }
        Ok(())
    }
}

/// A datagram names its own address, where the broker does not see it. But Java lists the interfaces through such a
/// socket, and Gradle binds one at start. So commands get one that can send nothing.
fn mute_datagram_socket(family: u16, kind: i32) -> io::Result<Reply> {
    let flags = SocketFlags::from_bits_truncate(kind as u32) & SocketFlags::NONBLOCK;
    let socket =
        net::socket_with(AddressFamily::from_raw(family), SocketType::DGRAM, flags | SocketFlags::CLOEXEC, None)?;
    relay::keep_to_loopback(&socket)?;
    // The kernel complains that it is not connected, and shuts it down all the same.
    match net::shutdown(&socket, net::Shutdown::Write) {
        Ok(()) | Err(Errno::NOTCONN) => {
            Ok(Reply::Descriptor { file: socket, closes_on_exec: kind & libc::SOCK_CLOEXEC != 0 })
        }
        Err(error) => Err(error.into()),
    }
}
