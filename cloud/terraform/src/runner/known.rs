//! What is already known of a host's key: the other Runners' pins, and OpenSSH's `known_hosts`.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hwcode_core::Fault;
use hwcode_core::typed::{self, Most};
use ssh2::{CheckResult, KnownHostFileKind, Session};

use super::{Hop, Runner, Scanned};

const LARGEST: Most = Most(64 << 20, "remove the hosts that are gone, with `ssh-keygen -R`");

/// It only informs the confirmation, which is the same for all.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Acquaintance {
    New,
    /// With where the same key stands.
    Known(String),
}

impl Scanned {
    /// `before` are the hops that led here, since one private address can be many hosts. Another key is an error.
    pub fn acquaintance(&self, before: &[Hop], runners: &[Runner], home: &Path) -> Result<Acquaintance, Fault> {
        let hop = &self.hop;
        let address = |hop: &Hop| (hop.host.clone(), hop.port, hop.proxy_command.clone());
        let way: Vec<_> = before.iter().chain([hop]).map(address).collect();
        let shares_the_way = |runner: &&Runner| runner.hops.iter().take(way.len()).map(address).eq(way.iter().cloned());
        if let Some(runner) = runners.iter().find(shares_the_way) {
            self.require(&runner.hops[before.len()], &runner.name)?;
            return Ok(Acquaintance::Known(format!("the Runner `{}`", runner.name)));
        }

        // One that cannot be read may revoke this very key. People link it to /dev/null to keep none.
        let path = home.join(".ssh/known_hosts");
        let file = if path.is_file() { typed::bytes(&path, LARGEST)? } else { Vec::new() };
        look_up(hop, &self.key, &file)
    }
}

/// `file` is what `known_hosts` holds.
pub(super) fn look_up(hop: &Hop, key: &[u8], file: &[u8]) -> Result<Acquaintance, Fault> {
    let name = if hop.port == 22 { hop.host.clone() } else { format!("[{}]:{}", hop.host, hop.port) };
    let (file, encoded) = (hwcode_core::plain_text(file), BASE64_STANDARD.encode(key));
    let stop = |what: &str| {
        Fault::new(format!("the host key of {hop} {what} ~/.ssh/known_hosts"))
            .cause(format!("it now shows {}, so someone may be in between; nothing was sent to it", hop.fingerprint))
            .hint(format!("if the host was rebuilt, run `ssh-keygen -R '{name}'` and try again"))
    };
    if file.lines().any(|line| line.trim_start().starts_with("@revoked") && line.contains(&encoded)) {
        return Err(stop("is revoked in"));
    }
    let failed = |error| Fault::new("cannot read ~/.ssh/known_hosts").cause(error);
    let mut known = Session::new().and_then(|session| session.known_hosts()).map_err(failed)?;
    // A host has a key of each type, and OpenSSH too passes over lines that it cannot read.
    for line in file.lines().filter(|line| line.split_whitespace().nth(1) == Some(&hop.key_type)) {
        let _ = known.read_str(line, KnownHostFileKind::OpenSSH);
    }
    match known.check(&name, key) {
        CheckResult::Match => Ok(Acquaintance::Known("~/.ssh/known_hosts".into())),
        CheckResult::NotFound => Ok(Acquaintance::New),
        CheckResult::Mismatch | CheckResult::Failure => Err(stop("is not the one in")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revoked_key_is_refused_however_its_line_is_indented() {
        let hop = Hop { host: "a.test".into(), port: 22, key_type: "ssh-ed25519".into(), ..Hop::default() };
        let key = [7; 51];
        let listed = format!("a.test ssh-ed25519 {}\n", BASE64_STANDARD.encode(key));
        assert!(matches!(look_up(&hop, &key, listed.as_bytes()), Ok(Acquaintance::Known(_))));
        for indent in ["", "  ", "\t"] {
            let file = format!("{listed}{indent}@revoked {listed}");
            assert!(look_up(&hop, &key, file.as_bytes()).unwrap_err().what.contains("is revoked"), "{indent:?}");
        }
    }
}
