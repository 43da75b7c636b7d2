//! Turns a destination into hops. OpenSSH itself reads `~/.ssh/config`, so an alias means what it means to `ssh`.

use std::path::{Path, PathBuf};

use hwcode_cloud::Host;
use hwcode_core::{Fault, typed};

use super::Hop;

const MOST_HOPS: usize = 5;

/// `destination` and `jump` are aliases or `[USER@]HOST[:PORT]`; `jump` may list several, with commas.
pub fn route_to(destination: &str, jump: Option<&str>, host: &Host) -> Result<Vec<Hop>, Fault> {
    let (last, configured) = resolve(destination, host)?;
    let (mut hops, mut jumps) = (vec![last], jump.map(str::to_owned).or(configured));
    // Only the first of a list is reached by a jump of its own.
    while let Some(list) = jumps.take().filter(|list| list != "none") {
        for destination in list.rsplit(',') {
            let (hop, configured) = resolve(destination.trim(), host)?;
            hops.insert(0, hop);
            jumps = configured;
        }
        if hops.len() > MOST_HOPS {
            return Err(Fault::usage(format!("the way to {destination} has more than {MOST_HOPS} hosts"))
                .hint("look for a ProxyJump in ~/.ssh/config that also applies to the jump host"));
        }
    }
    // As with `ssh -J`, a jump takes the place of a host's own ProxyCommand.
    hops.iter_mut().skip(1).for_each(|hop| hop.proxy_command = None);
    Ok(hops)
}

/// With its ProxyJump.
fn resolve(destination: &str, host: &Host) -> Result<(Hop, Option<String>), Fault> {
    let wrong = |why: &str| {
        Fault::usage(format!("cannot use the host `{destination}`"))
            .cause(why.trim())
            .hint("give an alias from ~/.ssh/config, or [USER@]HOST[:PORT]")
    };
    let plain = destination.trim_start_matches("ssh://");
    let (name, port) = match plain.rsplit_once(':') {
        Some((name, port)) if !name.contains(':') || name.ends_with(']') => (name, Some(port)),
        _ => (plain, None),
    };
    let config = host.home.join(".ssh/config");
    let config =
        if typed::is_there(&config)? { typed::size_of_regular(&config).map(|_| config)? } else { "none".into() };
    let mut ssh = hwcode_sandbox::spawn::command("ssh", &host.env);
    ssh.arg("-G").arg("-F").arg(config).args(port.into_iter().flat_map(|port| ["-p", port]));
    let output = ssh.arg("--").arg(name.replace(['[', ']'], "")).output().map_err(|error| {
        Fault::new("cannot run `ssh`, which reads ~/.ssh/config").cause(error).hint("install the OpenSSH client")
    })?;
    if !output.status.success() {
        return Err(wrong(&String::from_utf8_lossy(&output.stderr)));
    }
    let (mut hop, jump) = hop_in(&output.stdout, &host.home).map_err(wrong)?;
    hop.key_files.retain(|path| path.exists());
    let alias = name.rsplit('@').next().unwrap_or(name);
    hop.proxy_command =
        hop.proxy_command.as_deref().map(|it| super::proxy::expand(it, &hop, alias)).transpose().map_err(wrong)?;
    Ok((hop, jump))
}

/// Reads what `ssh -G` printed.
pub(super) fn hop_in(printed: &[u8], home: &Path) -> Result<(Hop, Option<String>), &'static str> {
    let (mut hop, mut jump) = (Hop::default(), None);
    for (key, value) in String::from_utf8_lossy(printed).lines().filter_map(|line| line.split_once(' ')) {
        match key {
            "hostname" => hop.host = value.into(),
            "user" => hop.user = value.into(),
            "port" => hop.port = value.parse().map_err(|_| "its port is not a number")?,
            "identityfile" => hop.key_files.push(value.into()),
            "proxyjump" => jump = Some(value.to_owned()),
            "proxycommand" if value != "none" => hop.proxy_command = Some(value.to_owned()),
            _ => {}
        }
    }
    hop.key_files = hop.key_files.iter().map(|path| expand(path, &hop, home)).collect();
    Ok((hop, jump))
}

fn expand(path: &Path, hop: &Hop, home: &Path) -> PathBuf {
    let path = path.to_string_lossy().replace("%d", "~").replace("%h", &hop.host).replace("%r", &hop.user);
    home.join(path.trim_start_matches("~/"))
}
