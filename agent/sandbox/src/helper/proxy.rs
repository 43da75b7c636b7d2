//! The way out for commands that may reach only some hosts: an HTTP proxy. It looks names up itself, so the commands
//! need no DNS, which would be a way out too.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use url::Url;

use super::head::{Destination, read_head};
use super::traffic::Traffic;
use crate::host_matches;

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// In a list of hosts, for a helper whose upstream is a gate. No host can have this name.
pub(crate) const EVERY_HOST: &str = "(every host)";

pub(super) struct Proxy {
    listener: TcpListener,
    hosts: Vec<String>,
    traffic: Arc<Traffic>,
    upstream: Option<Upstream>,
}

impl Proxy {
    /// Listens on the network of the calling thread.
    pub fn bind(hosts: &[String], traffic: &Arc<Traffic>) -> io::Result<Proxy> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let _ = traffic.proxy.set(listener.local_addr()?);
        let upstream = Upstream::of(&Vec::from_iter(std::env::vars_os()));
        Ok(Proxy { listener, hosts: hosts.to_vec(), traffic: Arc::clone(traffic), upstream })
    }

    /// Connects from the network of the calling thread, for as long as the helper lives.
    pub fn serve(self) {
        thread::scope(|scope| {
            for client in self.listener.incoming().flatten() {
                let proxy = &self;
                scope.spawn(move || carry(&client, &|_, host, port| proxy.connect(host, port)));
            }
        });
    }

    fn connect(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let refusal = |why: &str| io::Error::new(io::ErrorKind::PermissionDenied, format!("{host} {why}"));
        let is_allowed = self.hosts.iter().any(|pattern| pattern == EVERY_HOST || host_matches(pattern, host));
        self.traffic.note(host.to_owned(), is_allowed);
        if !is_allowed {
            return Err(refusal("is not among the allowed hosts"));
        } else if let Some(upstream) = self.upstream.as_ref().filter(|upstream| upstream.serves(host)) {
            return upstream.tunnel(host, port);
        }
        let addresses = (host, port).to_socket_addrs()?.filter(|address| is_elsewhere(address.ip()));
        connect_to_any(addresses, refusal("leads to this machine or its link"))
    }
}

/// Serves one client. `connect` gets the head of its request, the host and the port. One connection leads to one
/// host, whatever else is sent on it.
pub(crate) fn carry(mut client: &TcpStream, connect: &dyn Fn(&str, &str, u16) -> io::Result<TcpStream>) {
    let mut open = || {
        let head = read_head(client)?;
        let Destination { host, port, opening } = Destination::of(&head).ok_or(io::ErrorKind::InvalidInput)?;
        let mut server = connect(&head, &host, port)?;
        match opening {
            Some(request) => server.write_all(request.as_bytes())?,
            None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
        }
        io::Result::Ok(server)
    };
    let _ = match open() {
        Ok(server) => join(client, &server),
        Err(error) => {
            let status =
                if error.kind() == io::ErrorKind::PermissionDenied { "403 Forbidden" } else { "502 Bad Gateway" };
            write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\nhwcode: {error}\n")
        }
    };
}

/// `failure` is the error if there is no address.
pub(crate) fn connect_to_any(
    addresses: impl IntoIterator<Item = SocketAddr>,
    mut failure: io::Error,
) -> io::Result<TcpStream> {
    for address in addresses {
        match TcpStream::connect_timeout(&address, CONNECT_WITHIN) {
            Ok(server) => return Ok(server),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// Whoever owns a name decides where it leads. It must not open a local port, nor a cloud's metadata service.
fn is_elsewhere(ip: IpAddr) -> bool {
    const METADATA: [&str; 2] = ["100.100.100.200", "fd00:ec2::254"];
    let ip = ip.to_canonical();
    let is_on_link = match ip {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    !(ip.is_loopback() || ip.is_unspecified() || is_on_link || METADATA.contains(&ip.to_string().as_str()))
}

/// The user's own proxy.
pub(crate) struct Upstream {
    url: Url,
    /// The hosts that go past it.
    spared: String,
}

impl Upstream {
    pub fn of(env: &[(OsString, OsString)]) -> Option<Upstream> {
        let first_of = |names: [&str; 2]| names.iter().find_map(|name| crate::environment::value(env, name)?.to_str());
        let url = Url::parse(first_of(["https_proxy", "HTTPS_PROXY"])?).ok()?;
        Some(Upstream { url, spared: first_of(["no_proxy", "NO_PROXY"]).unwrap_or_default().to_owned() })
    }

    pub fn serves(&self, host: &str) -> bool {
        let is_spared = |name: &str| {
            name == "*" || format!(".{host}").ends_with(&format!(".{}", name.trim_start_matches(['*', '.'])))
        };
        !self.spared.split(',').map(str::trim).filter(|name| !name.is_empty()).any(is_spared)
    }

    /// Always a tunnel, since plain requests that follow the first could name other hosts.
    pub fn tunnel(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let mut server = TcpStream::connect(&*self.url.socket_addrs(|| None)?)?;
        let login = self.url.password().map(|password| login_header(self.url.username(), password)).unwrap_or_default();
        let target = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        server.write_all(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n").as_bytes())?;
        match read_head(&server)?.split(' ').nth(1) {
            Some("200") => Ok(server),
            status => Err(io::Error::other(format!("the next proxy answered {}", status.unwrap_or_default()))),
        }
    }
}

/// Both parts are as they are written in an address.
pub(crate) fn login_header(user: &str, password: &str) -> String {
    let login: Vec<u8> = percent_encoding::percent_decode_str(&format!("{user}:{password}")).collect();
    format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(login))
}

/// Carries bytes both ways until both have ended.
pub(super) fn join(one: &TcpStream, other: &TcpStream) -> io::Result<()> {
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        to.set_nodelay(true)?;
        let copied = io::copy(&mut from, &mut to);
        to.shutdown(if copied.is_ok() { Shutdown::Write } else { Shutdown::Both })
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(one, other));
        pump(other, one)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_lead_to_this_machine_or_to_a_metadata_service() {
        for ip in ["127.0.0.1", "::1", "::ffff:127.0.0.2", "0.0.0.0", "169.254.169.254", "100.100.100.200", "fe80::1"] {
            assert!(!is_elsewhere(ip.parse().unwrap()), "{ip}");
        }
        assert!(is_elsewhere("192.0.2.7".parse().unwrap()) && is_elsewhere("10.1.2.3".parse().unwrap()));
    }
}
