//! The profile for macOS, and the variables that go with it. Of two rules that match, the later one decides.

mod scope;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use self::scope::scope_rules;
use crate::wire::{Rules, Setup};
use crate::{Network, environment, folder};

const BASE: &str = include_str!("base.sbpl");

const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
"#;

const INTERNET: &str = r#"(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.networkd" "com.apple.ocspd" "com.apple.SecurityServer"
  "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.SystemConfiguration.configd"))
"#;

/// Go and Apple's own libraries ask `trustd` whether a certificate is good. It may fetch an address that a certificate
/// names, so only commands that can reach another host anyway get it.
const CERTIFICATES: &str = r#"(allow mach-lookup (global-name "com.apple.trustd.agent"))
"#;

/// `ports` limits those of this machine. Seatbelt cannot tell a command's own server from another, so they go too.
/// `user_folders` are those that [`user_folder_name`] names.
pub(crate) fn profile(
    setup: &Setup,
    rules: &Rules,
    user_folders: &[PathBuf],
    ports: Option<&[u16]>,
    proxy: Option<u16>,
) -> String {
    let local = match ports {
        Some(ports) => ports.iter().map(|port| port_rule("allow", port)).collect(),
        None => port_rule("allow", "*"),
    };
    let in_hidden = |path: &&PathBuf| rules.hidden.iter().any(|hidden| path.starts_with(hidden));
    // Renaming a folder on the way to a protected or hidden path would carry it out of its rule.
    let closed = rules.protected.iter().chain(&rules.hidden);
    let ways: BTreeSet<_> =
        closed.clone().flat_map(|path| path.ancestors().skip(1)).filter(|way| way.exists()).collect();
    let holds_writable =
        |path: &PathBuf| rules.hidden.contains(path) && rules.writable.iter().any(|open| open.starts_with(path));
    let closed_in_project = closed.filter(|path| path.starts_with(&setup.root) && !holds_writable(path));
    let socket_places = setup.sockets.iter().chain([&setup.temp]).chain(user_folders);
    let reaches_other_hosts = setup.network == Network::Any || proxy.is_some();
    [
        BASE.into(),
        rule("allow file-write*", "subpath", rules.writable.iter().chain(user_folders)),
        rules.scope.as_ref().map(|scope| scope_rules(&setup.root, scope, &rules.writable)).unwrap_or_default(),
        rule("deny file-read-data file-write*", "subpath", &rules.hidden),
        rule("allow file-read-data", "subpath", &rules.readable),
        rule("allow file-read-data file-write*", "subpath", rules.writable.iter().filter(in_hidden)),
        rule("deny file-write*", "subpath", rules.protected.iter().filter(|path| !rules.hidden.contains(path))),
        // The scope's rule for new folders would beat those for `file-write*`.
        rule("deny file-write-create", "subpath", closed_in_project),
        rule("deny file-write-unlink", "literal", ways),
        // A link in place of one of these would open its target to the next helper's commands.
        rule("deny file-write-unlink", "literal", user_folders),
        "(allow system-socket (socket-domain AF_UNIX))\n".into(),
        rule("allow network-bind network-inbound network-outbound", "subpath", socket_places),
        match setup.network {
            Network::None => String::new(),
            Network::Local => format!("{LOOPBACK}{local}"),
            Network::Any => INTERNET.into(),
        },
        if reaches_other_hosts { CERTIFICATES.into() } else { String::new() },
        setup.closed_ports.iter().map(|port| port_rule("deny", port)).collect(),
        proxy.map(|port| port_rule("allow", port)).unwrap_or_default(),
    ]
    .concat()
}

/// `mktemp`, Java and Apple's compilers ignore `TMPDIR`, and ask the system for the user's temp and cache folders.
/// Programs outside the sandbox trust what is in those, so commands get a folder of this name in each.
pub(crate) fn user_folder_name(setup: &Setup) -> String {
    format!("hwcode-{}", folder::name_for(setup.temp.as_os_str().as_encoded_bytes()))
}

/// The variables that a command needs under this profile, on top of `env`.
pub(crate) fn variables(setup: &Setup, env: &[(OsString, OsString)]) -> Vec<(&'static str, OsString)> {
    // Go and pip ignore XDG_CACHE_HOME on macOS, and would write to ~/Library/Caches.
    let caches = environment::value(env, "XDG_CACHE_HOME").map_or(setup.temp.as_path(), Path::new);
    let mut variables = vec![
        ("DIRHELPER_USER_DIR_SUFFIX", user_folder_name(setup).into()),
        ("GOCACHE", caches.join("go-build").into()),
        ("PIP_CACHE_DIR", caches.join("pip").into()),
    ];
    if setup.network != Network::Any {
        // Java reaches 127.0.0.1 as ::ffff:127.0.0.1, which Seatbelt does not count as localhost.
        let mut options = OsString::from("-Djava.net.preferIPv4Stack=true ");
        options.push(environment::value(env, "JAVA_TOOL_OPTIONS").unwrap_or_default());
        variables.push(("JAVA_TOOL_OPTIONS", options));
    }
    variables
}

fn port_rule(action: &str, port: impl Display) -> String {
    format!("({action} network-outbound (remote ip \"localhost:{port}\"))\n")
}

/// Nothing if there are no paths, as a rule without any would hold everywhere.
fn rule(action: &str, filter: &str, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    let filter = |path: &Path| format!(" ({filter} {})", quote(&path.to_string_lossy()));
    let filters: String = paths.into_iter().map(|path| filter(path.as_ref())).collect();
    if filters.is_empty() { filters } else { format!("({action}{filters})\n") }
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    fn setup(network: Network) -> Setup {
        Setup { backend: Backend::Seatbelt, network, root: "/p".into(), temp: "/t".into(), ..Setup::default() }
    }

    fn profile_of(network: Network, rules: &Rules) -> String {
        profile(&setup(network), rules, &[], None, None)
    }

    #[test]
    fn a_protected_path_is_denied_after_its_folder_is_allowed() {
        let rules = Rules { writable: vec!["/p".into()], protected: vec!["/p/.git/hooks".into()], ..Rules::default() };
        let profile = profile_of(Network::None, &rules);
        let allowed = profile.find(r#"(allow file-write* (subpath "/p"))"#).unwrap();
        assert!(allowed < profile.find(r#"(deny file-write* (subpath "/p/.git/hooks"))"#).unwrap());
    }

    #[test]
    fn no_writable_path_does_not_mean_every_path() {
        assert!(!profile_of(Network::None, &Rules::default()).replace(BASE, "").contains("file-write"));
    }

    #[test]
    fn a_path_cannot_add_a_rule() {
        let rules = Rules { writable: vec![r#"/p\"))(allow default"#.into()], ..Rules::default() };
        assert!(profile_of(Network::None, &rules).contains(r#"(subpath "/p\\\"))(allow default"))"#));
    }

    #[test]
    fn the_network_opens_step_by_step() {
        let [none, local, any] =
            [Network::None, Network::Local, Network::Any].map(|to| profile_of(to, &Rules::default()));
        assert!(!none.contains("remote ip"));
        assert!(local.contains(r#"(remote ip "localhost:*")"#) && !local.contains("(remote ip)"));
        assert!(any.contains("(remote ip)"));
    }

    #[test]
    fn certificates_are_checked_only_where_another_host_can_be_reached() {
        assert!(!profile_of(Network::Local, &Rules::default()).contains("trustd"));
        assert!(profile_of(Network::Any, &Rules::default()).contains("trustd"));
        assert!(profile(&setup(Network::Local), &Rules::default(), &[], None, Some(3128)).contains("trustd"));
    }

    #[test]
    fn no_sysctl_rule_opens_the_environment_of_another_process() {
        let prefixes = BASE.split("(sysctl-name-prefix \"").skip(1).map(|rest| rest.split_once('"').unwrap().0);
        let opening: Vec<_> = prefixes.filter(|prefix| "kern.procargs2".starts_with(prefix)).collect();
        assert_eq!(opening, [""; 0]);
    }

    #[test]
    fn a_folder_above_a_hidden_path_cannot_be_renamed() {
        let rules = Rules { hidden: vec!["/usr/secret".into()], ..Rules::default() };
        let profile = profile_of(Network::None, &rules);
        assert!(profile.contains(r#"(deny file-write-unlink (literal "/") (literal "/usr"))"#));
    }

    #[test]
    fn go_builds_in_the_private_cache_and_java_keeps_the_users_options() {
        let env = [("XDG_CACHE_HOME".into(), "/layer/cache".into()), ("JAVA_TOOL_OPTIONS".into(), "-Xmx1g".into())];
        let variables = variables(&setup(Network::Local), &env);
        assert!(variables.contains(&("GOCACHE", "/layer/cache/go-build".into())));
        assert!(variables.contains(&("JAVA_TOOL_OPTIONS", "-Djava.net.preferIPv4Stack=true -Xmx1g".into())));
    }
}
