//! SSH connections. All of it blocks. A host is [`Scanned`] first, and gets no login until its key is accepted.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use hwcode_cloud::Host;
use hwcode_core::Fault;
use rustix::net::sockopt;
use ssh2::{ExtendedData, HashType, MethodType, Session};

use super::{Hop, Runner, Trouble, proxy, pump};

const PATIENCE: Duration = Duration::from_secs(30);
/// How soon a read notices that it is no longer wanted.
const GLANCE: Duration = Duration::from_millis(250);
/// In OpenSSH's order, so that the fingerprint is the one that `ssh` shows.
const KEY_TYPES: [&str; 6] = [
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "rsa-sha2-512",
    "rsa-sha2-256",
];

pub struct Connection {
    session: Session,
    socket: OwnedFd,
}

/// A host that has proved that it holds a key, and knows nothing of us yet.
pub struct Scanned {
    /// With the key that it showed.
    pub hop: Hop,
    pub(super) key: Vec<u8>,
    connection: Connection,
}

impl Scanned {
    pub fn new(hop: &Hop, jump: Option<Connection>, host: &Host) -> Result<Self, Trouble> {
        let mut complaint = None;
        let scan = || {
            let socket = match jump {
                Some(Connection { session, socket }) => {
                    let channel = session.channel_direct_tcpip(&hop.host, hop.port, None)?;
                    pump::through(session, socket, channel)?.into()
                }
                None if let Some(command) = &hop.proxy_command => {
                    let (socket, said) = proxy::start(command, host)?;
                    complaint = Some(said);
                    socket
                }
                None => OwnedFd::from(dial(hop)?),
            };
            let mut session = Session::new()?;
            let mut types = KEY_TYPES;
            // A host that has gained a key of another type is still asked for the pinned one.
            types.sort_by_key(|name| *name != hop.key_type && !(hop.key_type == "ssh-rsa" && name.starts_with("rsa")));
            session.method_pref(MethodType::HostKey, &types.join(","))?;
            session.set_timeout(PATIENCE.as_millis() as u32);
            session.set_tcp_stream(socket.try_clone()?);
            session.handshake()?;
            let shown = session.host_key().zip(session.host_key_hash(HashType::Sha256));
            let ((key, _), hash) = shown.ok_or_else(|| io::Error::other("it showed no key"))?;
            // A key begins with its type's name, after four bytes of length.
            let name = key.get(3).and_then(|length| key.get(4..4 + usize::from(*length))).unwrap_or_default();
            let fingerprint = format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(hash));
            let hop = Hop { key_type: String::from_utf8_lossy(name).into(), fingerprint, ..hop.clone() };
            Ok(Self { hop, key: key.to_vec(), connection: Connection { session, socket } })
        };
        scan().map_err(|error: io::Error| {
            let said = complaint.map(|complaint| complaint.text()).filter(|text| !text.is_empty());
            let cause = said.map_or(error.to_string(), |text| format!("its ProxyCommand says: {text}"));
            let fault = Fault::new(format!("cannot reach {hop}")).cause(cause);
            Trouble::Lost(fault.hint("check that it is up, and that `ssh` reaches it from here"))
        })
    }

    pub(super) fn require(&self, pinned: &Hop, runner: &str) -> Result<(), Fault> {
        if self.hop.fingerprint == pinned.fingerprint {
            return Ok(());
        }
        let (was, is) = (&pinned.fingerprint, &self.hop.fingerprint);
        Err(Fault::new(format!("the host key of {pinned} has changed"))
            .cause(format!("{was} is pinned, and it now shows {is}; someone may be in between, so nothing was sent"))
            .hint(format!("if the host was rebuilt, run `hwcode cloud runner remove {runner}` and add it again")))
    }

    /// Only once its key is accepted.
    pub fn log_in(self, host: &Host) -> Result<Connection, Trouble> {
        let (hop, session) = (&self.hop, &self.connection.session);
        let by_file = |path: &&std::path::PathBuf| session.userauth_pubkey_file(&hop.user, None, path, None).is_ok();
        let agent = host.env.iter().find(|(name, _)| name == "SSH_AUTH_SOCK").map(|(_, path)| Path::new(path));
        let by_agent = |path| -> Result<bool, ssh2::Error> {
            let mut agent = session.agent()?;
            agent.set_identity_path(path)?;
            agent.connect()?;
            agent.list_identities()?;
            Ok(agent.identities()?.iter().any(|identity| agent.userauth(&hop.user, identity).is_ok()))
        };
        if hop.key_files.iter().any(|path| by_file(&path)) || agent.is_some_and(|path| by_agent(path).unwrap_or(false))
        {
            return Ok(self.connection);
        }
        let mut tried: Vec<_> = hop.key_files.iter().map(|path| path.display().to_string()).collect();
        tried.extend(agent.map(|_| "the agent's keys".to_owned()));
        let tried = if tried.is_empty() {
            "there is no key file and no agent".into()
        } else {
            format!("tried {}", tried.join(", "))
        };
        let fault = Fault::new(format!("{hop} did not accept a login")).cause(tried).hint(
            "load the key with `ssh-add`, which a key with a passphrase needs, or add the Runner with --key FILE",
        );
        // A host that still answers has refused; one that does not may have been cut off.
        Err(if session.auth_methods(&hop.user).is_ok() { Trouble::Final(fault) } else { Trouble::Lost(fault) })
    }
}

fn dial(hop: &Hop) -> io::Result<TcpStream> {
    let mut failure = io::Error::other("the name has no address");
    for address in (&*hop.host, hop.port).to_socket_addrs()? {
        match TcpStream::connect_timeout(&address, PATIENCE) {
            Ok(stream) => {
                stream.set_nodelay(true)?;
                // It stays open while a person reads a plan.
                sockopt::set_socket_keepalive(&stream, true)?;
                sockopt::set_tcp_keepidle(&stream, PATIENCE)?;
                return Ok(stream);
            }
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

impl Connection {
    /// Each hop must show its pinned key before it is logged in to, or asked for the next.
    pub fn open(runner: &Runner, host: &Host) -> Result<Self, Trouble> {
        let mut reached = None;
        for hop in &runner.hops {
            let scanned = Scanned::new(hop, reached, host)?;
            scanned.require(hop, &runner.name)?;
            reached = Some(scanned.log_in(host)?);
        }
        Ok(reached.ok_or_else(|| Fault::usage(format!("the Runner `{}` has no host", runner.name)))?)
    }

    /// `take` gets the output, and now and then nothing; it returns whether to go on. `silence` is the longest pause.
    pub(crate) fn run(
        &self,
        command: &str,
        input: &[u8],
        silence: Duration,
        take: &mut dyn FnMut(&[u8]) -> bool,
    ) -> io::Result<()> {
        self.session.set_timeout(PATIENCE.as_millis() as u32);
        let mut channel = self.session.channel_session()?;
        channel.handle_extended_data(ExtendedData::Merge)?;
        channel.exec(command)?;
        // A command that stops reading has said why, which is the better error.
        let _ = channel.write_all(input).and_then(|()| Ok(channel.send_eof()?));
        self.session.set_timeout(GLANCE.as_millis() as u32);
        let (mut buffer, mut heard) = (vec![0; 1 << 16], Instant::now());
        loop {
            let count = match channel.read(&mut buffer) {
                Ok(0) => break,
                Err(error) if error.kind() == ErrorKind::TimedOut && heard.elapsed() < silence => 0,
                read => read.inspect(|_| heard = Instant::now())?,
            };
            if !take(&buffer[..count]) {
                return Err(ErrorKind::Interrupted.into());
            }
        }
        // sshd allows only a few channels at once, so this one must be closed before it is forgotten.
        self.session.set_timeout(PATIENCE.as_millis() as u32);
        Ok(channel.close()?)
    }
}
