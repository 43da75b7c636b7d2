//! The variables that a command gets.

use std::ffi::{OsStr, OsString};
use std::net::IpAddr;
use std::path::Path;

use hwcode_secrets::is_secret_variable;
use url::Url;

use crate::locate::{Places, resolve};
use crate::{Host, SandboxSettings};

/// No command may wait for a person, or trip over the sandbox for nothing.
const UNATTENDED: [(&str, &str); 13] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("TERM", "dumb"),
    // Or every commit would leave a background job.
    ("GIT_CONFIG_PARAMETERS", "'maintenance.autoDetach=false' 'gc.autoDetach=false'"),
    // Root cannot give files away here.
    ("TAR_OPTIONS", "--no-same-owner"),
];

/// These would change how bash starts, or name things that are out of reach.
const DROPPED: [&str; 10] = [
    "BASH_ENV",
    "ENV",
    "SHELLOPTS",
    "BASHOPTS",
    "CDPATH",
    "OLDPWD",
    "TMUX",
    "SSH_AUTH_SOCK",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_RUNTIME_DIR",
];

pub(crate) fn value<'a>(env: &'a [(OsString, OsString)], name: &str) -> Option<&'a OsStr> {
    env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_os_str())
}

/// The user's variables less the secret ones. A later entry wins over an earlier one.
pub(crate) fn filtered(host: &Host, settings: &SandboxSettings, places: &Places) -> Vec<(OsString, OsString)> {
    let passes = |(name, value): &&(OsString, OsString)| {
        let name = &*name.to_string_lossy();
        let names_a_socket = !places.sockets.is_empty() && places.sockets.contains(&resolve(Path::new(value)));
        let is_dropped = DROPPED.contains(&name) && !settings.env.iter().any(|listed| listed == name);
        names_a_socket || !(is_dropped || is_withheld(host, settings, name, value))
    };
    let unattended = UNATTENDED.map(|(name, value)| (name.into(), value.into()));
    host.env.iter().filter(passes).cloned().chain(unattended).collect()
}

fn is_withheld(host: &Host, settings: &SandboxSettings, name: &str, own_value: &OsStr) -> bool {
    let listed = |names: &[String]| names.iter().any(|listed| listed == name);
    // A short value is more likely a coincidence than a copy.
    let copies_a_secret =
        || own_value.len() >= 8 && host.hidden_env.iter().any(|hidden| value(&host.env, hidden) == Some(own_value));
    let is_secret =
        || listed(&host.hidden_env) || is_secret_variable(name, &own_value.to_string_lossy()) || copies_a_secret();
    !["PATH", "HOME"].contains(&name) && !listed(&settings.env) && is_secret()
}

/// The user's variables that commands do not get as they are secret, among those that `is_wanted`.
pub(crate) fn withheld(host: &Host, settings: &SandboxSettings, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let named = host.env.iter().filter_map(|(name, value)| Some((name.to_str()?, value)));
    let missed = named
        .filter(|(name, value)| is_wanted(name) && !DROPPED.contains(name) && is_withheld(host, settings, name, value));
    missed.map(|(name, _)| name.to_owned()).collect()
}

/// The port, if this variable names a proxy on this machine.
pub(crate) fn local_proxy_port((name, value): &(OsString, OsString)) -> Option<u16> {
    let name = name.to_str()?.to_ascii_lowercase();
    let value = value.to_str().filter(|_| name.ends_with("_proxy") && !name.ends_with("no_proxy"))?.trim();
    // The scheme may be missing, or one whose hosts `Url` leaves unread.
    let url = Url::parse(&format!("http://{}", value.split_once("://").map_or(value, |(_, rest)| rest))).ok()?;
    let is_local = match url.host_str()?.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        Err(_) => url.host_str() == Some("localhost"),
    };
    url.port_or_known_default().filter(|_| is_local)
}
