//! Carries loopback TCP between the private network and the host's, for the ports in use and only while they are.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io, thread};

use rustix::event::{PollFd, PollFlags, Timespec, epoll, poll};
use rustix::net::{self, SocketAddrUnix, sockopt};

use super::{Worker, checked, lock};
use crate::helper::proxy::join;

const CONNECT_WITHIN: Duration = Duration::from_secs(2);
/// How soon a port on the host is given back after its server has gone.
const RECHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Name {
    /// With whether it takes IPv4 as well as IPv6.
    Port(SocketAddr, bool),
    Abstract(Vec<u8>),
    File(OsString),
}

/// The sockets on which commands are listening.
pub(super) struct Listeners {
    /// Never waited on. It holds a socket without keeping it open, and so lists exactly those that still are.
    alive: OwnedFd,
    /// By inode.
    names: Mutex<HashMap<u64, Name>>,
    /// The host's addresses that are being relayed.
    exposed: Mutex<HashSet<SocketAddr>>,
}

impl Listeners {
    pub fn new() -> io::Result<Listeners> {
        let alive = epoll::create(epoll::CreateFlags::CLOEXEC)?;
        Ok(Listeners { alive, names: Mutex::default(), exposed: Mutex::default() })
    }

    pub fn add(&self, socket: &OwnedFd) -> io::Result<Option<Name>> {
        let address = net::getsockname(socket)?;
        let port = |address| Name::Port(address, sockopt::ipv6_v6only(socket) == Ok(false));
        let name = SocketAddr::try_from(address.clone()).ok().map(port).or_else(|| {
            let address = SocketAddrUnix::try_from(address).ok()?;
            let file = || Some(Name::File(Path::new(OsStr::from_bytes(address.path_bytes()?)).file_name()?.into()));
            address.abstract_name().map(|name| Name::Abstract(name.into())).or_else(file)
        });
        let inode = rustix::fs::fstat(socket)?.st_ino;
        let mut names = lock(&self.names);
        if let Some(name) = &name
            && epoll::add(&self.alive, socket, epoll::EventData::new_u64(inode), epoll::EventFlags::empty()).is_ok()
        {
            names.insert(inode, name.clone());
        }
        Ok(name)
    }

    fn current(&self) -> Vec<Name> {
        let mut names = lock(&self.names);
        let listing = fs::read_to_string(format!("/proc/self/fdinfo/{}", self.alive.as_raw_fd())).unwrap_or_default();
        let inode = |entry: &str| u64::from_str_radix(entry.split_whitespace().next()?, 16).ok();
        let alive: HashSet<u64> = listing.split("data:").skip(1).filter_map(inode).collect();
        names.retain(|inode, _| alive.contains(inode));
        names.values().cloned().collect()
    }

    pub fn has(&self, name: &Name) -> bool {
        self.current().contains(name)
    }

    /// Whether a command listens on this port, at whichever address: `localhost` must not mean two servers.
    pub fn serves(&self, address: SocketAddr) -> bool {
        self.current().iter().any(|name| matches!(name, Name::Port(own, _) if own.port() == address.port()))
    }

    /// On a shared network the port is not enough: a command could listen at `127.0.0.2` to reach the user's server.
    pub fn serves_exactly(&self, address: SocketAddr) -> bool {
        let wanted = match address.ip().to_canonical() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        self.current().iter().any(|name| {
            let Name::Port(own, takes_both) = name else { return false };
            let takes_all = own.ip().is_unspecified() && (*takes_both || own.is_ipv4() == wanted.is_ipv4());
            own.port() == address.port() && (takes_all || own.ip().to_canonical() == wanted)
        })
    }
}

pub(super) fn is_local(address: &SocketAddr) -> bool {
    let ip = address.ip().to_canonical();
    ip.is_loopback() || ip.is_unspecified()
}

/// Connects to `address` on the host, and returns where a command finds that connection. It is another port, so
/// that a server inside can still bind the one that was asked for.
pub(super) fn to_host(outside: &Worker, address: SocketAddr) -> io::Result<SocketAddr> {
    let host = outside.run(move || TcpStream::connect_timeout(&address, CONNECT_WITHIN))?;
    let stand_in = TcpListener::bind((address.ip(), 0))?;
    sockopt::set_socket_timeout(&stand_in, sockopt::Timeout::Recv, Some(CONNECT_WITHIN))?;
    let found_at = stand_in.local_addr()?;
    thread::spawn(move || {
        let (command, _) = stand_in.accept()?;
        drop(stand_in);
        command.set_read_timeout(None)?;
        join(&command, &host)
    });
    Ok(found_at)
}

/// Offers a command's server on the host's loopback, from before its `listen` returns until it closes.
pub(super) fn from_host(outside: &Worker, listeners: &Arc<Listeners>, bound: SocketAddr) {
    let ips: Vec<IpAddr> = match bound.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => vec![Ipv4Addr::LOCALHOST.into()],
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        ip => vec![ip],
    };
    for address in ips.into_iter().map(|ip| SocketAddr::new(ip, bound.port())).filter(is_local) {
        if !lock(&listeners.exposed).insert(address) {
            continue;
        }
        let (outside, listeners) = (outside.clone(), Arc::clone(listeners));
        let bind = move || outside.run(move || TcpListener::bind(address)).ok();
        let mut door = bind();
        thread::spawn(move || {
            loop {
                let mut waiting: Vec<_> = door.iter().map(|door| PollFd::new(door, PollFlags::IN)).collect();
                let knocked = poll(&mut waiting, Some(&RECHECK)) == Ok(1);
                let mut exposed = lock(&listeners.exposed);
                if !listeners.serves(address) {
                    exposed.remove(&address);
                    return drop(door);
                }
                drop(exposed);
                if let Some(Ok((visitor, _))) = door.as_ref().filter(|_| knocked).map(TcpListener::accept) {
                    thread::spawn(move || join(&visitor, &TcpStream::connect(address)?));
                }
                // The user's own program may have the port, for now.
                door = door.or_else(&bind);
            }
        });
    }
}

pub(super) fn raise_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    let mut name = [0; libc::IFNAMSIZ];
    name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    let request =
        libc::ifreq { ifr_name: name, ifr_ifru: libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as i16 } };
    // SAFETY: this request reads the name and the flags.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }).map(drop)
}

/// Makes a server on the host's network deaf to other machines, even at `0.0.0.0`.
pub(super) fn keep_to_loopback(socket: impl AsFd) -> io::Result<()> {
    let (socket, option) = (socket.as_fd().as_raw_fd(), libc::SO_BINDTOIFINDEX);
    const LOOPBACK: libc::c_int = 1;
    let (mut device, mut size) = (0, size_of::<libc::c_int>() as libc::socklen_t);
    // SAFETY: the option is one integer. Once set, it takes a capability to change.
    checked(unsafe { libc::getsockopt(socket, libc::SOL_SOCKET, option, (&raw mut device).cast(), &mut size) })?;
    if device != LOOPBACK {
        device = LOOPBACK;
        // SAFETY: as above.
        checked(unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, option, (&raw const device).cast(), size) })?;
    }
    Ok(())
}
