//! What other programs write: `known_hosts`, the output of `ssh -G`, and the listings of `sha256sum`.

use base64::prelude::{BASE64_STANDARD, Engine};
use hwcode_terraform::Hop;

use crate::aliases::hop_in;
use crate::known::{Acquaintance, look_up};
use crate::listing::Listing;
use crate::source::latest_in;

const KEY: [u8; 24] = [7; 24];

pub fn check(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    known_hosts(input, text);

    if hop_in(input, "/home".as_ref()).is_ok_and(|(hop, _)| hop.proxy_command.is_some()) {
        assert!(text.lines().any(|line| line.starts_with("proxycommand ")));
    }

    let listing = Listing::parse(text.to_owned());
    assert!(listing.require(&listing, |_, _| false).is_ok());
    assert_eq!(listing.require(&Listing::default(), |_, _| false).is_ok(), text.is_empty());
    assert!(listing.sources().count() <= text.lines().count());

    assert!(latest_in(text, "linux-x64").is_none_or(|release| release.version.pre.is_empty()));
}

fn known_hosts(input: &[u8], text: &str) {
    let hop = Hop { host: "a.test".into(), port: 22, key_type: "ssh-ed25519".into(), ..Hop::default() };
    let (verdict, key) = (look_up(&hop, &KEY, input), BASE64_STANDARD.encode(KEY));
    // Any other file may be UTF-16.
    if text.as_bytes() == input {
        let is_revoked = |line: &str| line.split_whitespace().next() == Some("@revoked") && line.contains(&key);
        assert!(verdict.is_err() || !text.lines().any(is_revoked));
        assert!(text.contains(&key) || !matches!(verdict, Ok(Acquaintance::Known(_))));
    }
}
