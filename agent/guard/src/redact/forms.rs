//! The ways in which a known value can appear: as it is, and as common tools encode it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use hwcode_secrets::Match;
use zeroize::Zeroizing;

#[derive(Clone)]
pub(super) struct Form {
    pub text: Zeroizing<String>,
    /// Tools break encoded text into lines.
    pub is_encoded: bool,
    /// So many bytes at its start only say where the secret stands, and stay.
    pub lead: usize,
}

impl Form {
    /// A value only where it follows `lead`, and is not the start of something longer.
    pub fn after(lead: &str, value: &str) -> Form {
        Form { text: Zeroizing::new([lead, value].concat()), is_encoded: false, lead: lead.len() }
    }

    /// The plain one first.
    pub fn all_of(value: &str) -> Vec<Form> {
        let bytes = value.as_bytes();
        let mut texts = vec![value.to_owned()];
        // Inside a longer text the value can start at any of three places in a group, and its first and last
        // characters then depend on its neighbours.
        for (offset, mixed) in [(0, 0), (1, 2), (2, 3)] {
            let shifted = Zeroizing::new([&[0; 2][..offset], bytes].concat());
            let own = mixed..shifted.len() * 8 / 6;
            texts.extend(
                [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(&shifted)[own.clone()].to_owned()),
            );
        }
        for spared in ["-_.~", "-_.~/", "-_.~!*'()"] {
            let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || spared.as_bytes().contains(&byte);
            let [upper, lower] = [true, false].map(|upper| escaped(bytes, "%", upper, is_kept));
            texts.extend([upper.replace("%20", "+"), upper, lower]);
        }
        texts.extend([true, false].map(|upper| escaped(bytes, "", upper, |_| false)));
        let mut forms: Vec<Form> = Vec::new();
        for text in texts.into_iter().map(Zeroizing::new) {
            if forms.iter().all(|form| form.text != text) {
                forms.push(Form { text, is_encoded: !forms.is_empty(), lead: 0 });
            }
        }
        forms
    }

    /// Whether this form starts `bytes`.
    pub fn find(&self, bytes: &[u8], is_whole: bool) -> Match {
        let mut at = 0;
        for wanted in self.text.bytes() {
            if self.is_encoded && at > 0 {
                at += bytes[at..].iter().take(2).take_while(|byte| b"\r\n".contains(byte)).count();
            }
            match bytes.get(at) {
                Some(byte) if *byte == wanted => at += 1,
                None if !is_whole => return Match::Undecided,
                _ => return Match::Nothing,
            }
        }
        match bytes.get(at) {
            _ if self.lead == 0 => Match::Secret(at),
            None if !is_whole => Match::Undecided,
            Some(next) if !next.is_ascii_whitespace() && !b"\"'`,;<@&)]}\\\xe2".contains(next) => Match::Nothing,
            _ => Match::Secret(at),
        }
    }
}

fn escaped(bytes: &[u8], mark: &str, upper: bool, is_kept: impl Fn(u8) -> bool) -> String {
    let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    let mut text = String::new();
    for byte in bytes.iter().copied() {
        if is_kept(byte) {
            text.push(byte.into());
        } else {
            text.push_str(mark);
            text.extend([byte >> 4, byte & 15].map(|half| char::from(digits[usize::from(half)])));
        }
    }
    text
}
