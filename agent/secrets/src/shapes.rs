//! Keys that are known by their form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Whether a secret starts some bytes.
pub enum Match {
    Nothing,
    /// More input would tell.
    Undecided,
    /// Of this many bytes.
    Secret(usize),
}

/// A key is its prefix and then a run of letters, digits and `more`.
pub struct Shape {
    pub name: &'static str,
    pub prefix: &'static str,
    more: &'static [u8],
    least: usize,
}

const fn shape(name: &'static str, prefix: &'static str, more: &'static [u8], least: usize) -> Shape {
    Shape { name, prefix, more, least }
}

/// A longer run is cut here, so a stream never holds back more.
const LONGEST: usize = 16 * 1024;
const PEM_START: &str = "-----BEGIN ";
const PEM_KINDS: [&[u8]; 2] = [b"PRIVATE KEY-----", b"PRIVATE KEY BLOCK-----"];
/// Also as JSON writes it, with `\n` in two characters.
const PEM_BODY: &[u8] = b"+/=\r\n\\ ";

pub static SHAPES: &[Shape] = &[
    shape("aws-key", "AKIA", b"", 16),
    shape("aws-key", "ASIA", b"", 16),
    shape("alibaba-key", "LTAI", b"", 16),
    shape("tencent-key", "AKID", b"", 32),
    shape("google-key", "AIza", b"-_", 35),
    shape("google-token", "ya29.", b"-_.", 40),
    shape("github-token", "ghp_", b"", 36),
    shape("github-token", "gho_", b"", 36),
    shape("github-token", "ghs_", b"_.-", 36),
    shape("github-token", "ghu_", b"", 36),
    shape("github-token", "github_pat_", b"_", 50),
    shape("gitlab-token", "glpat-", b"-_.", 20),
    shape("slack-token", "xoxb-", b"-", 20),
    shape("slack-token", "xoxp-", b"-", 20),
    shape("stripe-key", "sk_live_", b"", 20),
    shape("stripe-key", "rk_live_", b"", 20),
    shape("api-key", "sk-", b"-_", 32),
    shape("npm-token", "npm_", b"", 36),
    shape("pypi-token", "pypi-AgE", b"-_", 50),
    shape("hub-token", "hf_", b"", 34),
    shape("jwt", "eyJhbGci", b"-_.", 60),
    shape("private-key", PEM_START, PEM_BODY, 40),
];

impl Shape {
    /// Whether a key starts `bytes`. `before` is the byte in front of them.
    pub fn find(&self, before: u8, bytes: &[u8], is_whole: bool) -> Match {
        let (prefix, is_pem) = (self.prefix.as_bytes(), self.prefix == PEM_START);
        let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || self.more.contains(byte);
        let or_more = |may_come: bool| if may_come && !is_whole { Match::Undecided } else { Match::Nothing };
        if !is_pem && belongs(&before) {
            return Match::Nothing;
        } else if !bytes.starts_with(prefix) {
            return or_more(prefix.starts_with(bytes));
        }
        let mut start = prefix.len();
        if is_pem {
            let header = &bytes[..bytes.len().min(48)];
            let end_of = |kind: &[u8]| Some(header.windows(kind.len()).position(|it| it == kind)? + kind.len());
            let Some(end) = PEM_KINDS.into_iter().find_map(end_of) else { return or_more(header.len() < 48) };
            start = end;
        }
        let length = bytes[start..].iter().take(LONGEST).take_while(|byte| belongs(byte)).count();
        if start + length == bytes.len() && !is_whole {
            return Match::Undecided;
        }
        let run = bytes[start..start + length].trim_ascii_end();
        let run = run.strip_suffix(b".").unwrap_or(run);
        // Words and `xxxx` stand where a key would in documents.
        let is_random =
            run.iter().any(u8::is_ascii_digit) || (self.more.is_empty() && run.iter().any(|byte| *byte != run[0]));
        if run.len() >= self.least && is_random { Match::Secret(start + run.len()) } else { Match::Nothing }
    }
}

/// Secrets that what stands around them gives away. Each pattern has one group, which is the secret.
const IN_CONTEXT: [(&str, &str); 5] = [
    ("private-key", r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[ -~\r\n]*?-----END [A-Z ]*PRIVATE KEY-----)"),
    ("password", r"://[A-Za-z0-9._%+-]*:([!#-.0-?A-~]+)@"),
    ("signature", r"[?&](?:(?:X-Amz-|X-Goog-)?Signature|X-Amz-Security-Token|q-signature|sig)=([A-Za-z0-9%/+=_.-]+)"),
    ("token", r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+)"),
    ("token", r"Bearer ([A-Za-z0-9._~+/=-]{16,})"),
];

/// Each key of a known shape, password in an address, signature and bearer token, in order, with a word for its kind.
pub fn find_shaped(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| crate::pattern(&IN_CONTEXT.map(|(_, source)| source).join("|")));
    let in_context = ANY.captures_iter(text).filter_map(|groups| {
        IN_CONTEXT.iter().enumerate().find_map(|(index, (kind, _))| Some((groups.get(index + 1)?.range(), *kind)))
    });
    let mut found: Vec<_> = in_context.collect();
    for shape in SHAPES {
        for (at, _) in text.match_indices(shape.prefix) {
            let before = text.as_bytes()[..at].last().copied().unwrap_or_default();
            if let Match::Secret(length) = shape.find(before, &text.as_bytes()[at..], true) {
                found.push((at..at + length, shape.name));
            }
        }
    }
    found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
    found.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
    found
}
