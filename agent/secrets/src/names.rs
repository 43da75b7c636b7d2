//! What the name of a variable, a setting or a field says about its value.
//!
//! In English the last noun says what a thing is: `DB_PASSWORD` is a password, and `PASSWORD_MIN_LENGTH` is a length.

use crate::lists;

/// What people make up themselves, so that any text can be one. Vendors also join these to the word before.
const PASSWORDS: &str = "password passwd passcode phrase secret";
const SHORT_FOR_PASSWORD: &str = "pwd pw psk";
/// Any other word that ends so is a password, as `PGPASS` is.
const NOT_A_PASS: &str = "bypass compass surpass lowpass highpass bandpass multipass renderpass";
/// What a machine makes.
const CREDENTIALS: &str = "credential secrets kubeconfig dsn sk plaintext";
/// Compared without the breaks between words, which vendors put in odd places.
const COMPOUNDS: &str = "apikey appkey accesskey privatekey secretkey authtoken connectionstring userdata authcode \
    authstring keymaterial keystring keydata usersig stringseed secretcode keybase apihash";
/// These are secrets as variables. In an API's answer they are mostly sections and settings.
const IN_VARIABLES: &str = "auth authorization cookie jwt pat webhook salt pepper mnemonic";
const KINDS_OF_KEY: &str = "secret access private api primary secondary shared account auth authentication license \
    master app application signing sign session storage admin client stream encryption function host subscription";
/// Tokens that only mark a place in a list, or make a request repeatable.
const KINDS_OF_MARKER: &str = "next page pagination continuation continue client request idempotency change lock sync \
    forward backward start starting version update creation result scroll skip context task cursor paging marker \
    previous prev list revision plan query checkpoint";
const PUBLIC: &str = "public publishable site";
/// These say which one it is, or in what form, and leave the noun before them as it is.
const QUALIFIERS: &str = "prod production live staging dev development test local old new value string data binary \
    base b pem hex json wo";
const HARMLESS: &str = "id arn name date time timestamp at on type status state version stage region location zone \
    expiration expiry expires created updated endpoint description kind namespace uid username user tenant \
    subscription permission action effect algorithm fingerprint enabled group host port engine dbname database etag \
    email manager link tier path file dir domain bucket model sha hash commit checksum digest integrity";

/// From the least secret to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// It names something that is no secret, however random it looks: `CLIENT_ID`.
    Harmless,
    /// It says nothing: `APP_MODE`.
    Plain,
    /// It has to do with a secret, and the value must tell: `TOKEN_GITHUB`, `TOKEN_TTL`.
    Related,
    /// A key or a token: `STRIPE_KEY`.
    Key,
    /// A password, which may well be a word: `DB_PASSWORD`.
    Password,
}

impl Naming {
    pub fn of(name: &str) -> Naming {
        // Git numbers the names of settings this way, and fails when one is missing.
        if name.starts_with("GIT_CONFIG_KEY_") || ["PWD", "OLDPWD"].contains(&name) {
            return Naming::Harmless;
        }
        let is_variable = !name.contains(char::is_lowercase);
        let words = words(name);
        // `userData` is a compound, and `secretData` a secret with a qualifier.
        let qualifiers = words.iter().skip(1).rev().take_while(|word| lists(QUALIFIERS, word)).count();
        let mut readings = (0..=qualifiers).map(|left_out| &words[..words.len() - left_out]);
        if let Some(naming) = readings.find_map(|words| by_last_noun(words, is_variable)) {
            return naming;
        }
        let is_related = |end: usize| by_last_noun(&words[..end], true).is_some_and(|naming| naming >= Naming::Key);
        if (1..=words.len()).any(is_related) { Naming::Related } else { Naming::Plain }
    }
}

fn by_last_noun(words: &[String], is_variable: bool) -> Option<Naming> {
    let last = words.last()?.as_str();
    let before = words.len().checked_sub(2).map_or("", |at| words[at].as_str());
    let singular = last.strip_suffix('s').unwrap_or(last);
    let is_in = |list: &str| lists(list, last) || lists(list, singular);
    let joined = [before, last].concat();
    let ends_in = |list: &str, text: &str| {
        list.split(' ').any(|ending| text.ends_with(ending) || text.trim_end_matches('s').ends_with(ending))
    };
    match singular {
        "key" if lists(PUBLIC, before) => Some(Naming::Harmless),
        "key" => (is_variable || lists(KINDS_OF_KEY, before)).then_some(Naming::Key),
        // `ClientToken` makes a request repeatable, but `facebook_client_token` is a key.
        "token" if before == "client" && words.len() > 2 => Some(Naming::Key),
        "token" if !is_variable && lists(KINDS_OF_MARKER, before) => Some(Naming::Harmless),
        _ if ends_in(PASSWORDS, last) || lists(PASSWORDS, &joined) || is_in(SHORT_FOR_PASSWORD) => {
            Some(Naming::Password)
        }
        _ if last.ends_with("pass") && !lists(NOT_A_PASS, last) => Some(Naming::Password),
        _ if singular.ends_with("token") || is_in(CREDENTIALS) || ends_in(COMPOUNDS, &joined) => Some(Naming::Key),
        _ if is_variable && is_in(IN_VARIABLES) => Some(Naming::Key),
        _ => is_in(HARMLESS).then_some(Naming::Harmless),
    }
}

/// In lower case, split at whatever is no letter and where the letter case changes.
pub(crate) fn words(name: &str) -> Vec<String> {
    let bytes = name.as_bytes();
    let mut words: Vec<String> = Vec::new();
    for (at, byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let before = at.checked_sub(1).map(|at| bytes[at]).filter(u8::is_ascii_alphabetic);
        let heads_a_word = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let starts =
            before.is_none_or(|before| byte.is_ascii_uppercase() && (before.is_ascii_lowercase() || heads_a_word));
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut() {
            Some(word) if !starts => word.push(letter),
            _ => words.push(letter.into()),
        }
    }
    words
}

/// Whether the name alone says that its value is a secret.
pub fn is_secret_name(name: &str) -> bool {
    Naming::of(name) >= Naming::Key
}

/// The same, or at least that it may be. For where hiding too much costs nothing.
pub fn looks_secret(name: &str) -> bool {
    Naming::of(name) >= Naming::Related
}

pub fn is_harmless_name(name: &str) -> bool {
    Naming::of(name) == Naming::Harmless
}
