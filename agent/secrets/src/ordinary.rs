//! The settings that are known to be no secret. What is missing here is hidden, so a gap costs no leak.

use crate::lists;
use crate::names::{Naming, words};
use crate::settings::SHORTEST;
use crate::values::{is_placeholder, looks_random};

/// What settings are called, besides the names that are harmless anywhere.
const NOUNS: &str = "env environment mode level title module theme locale lang language timezone tz driver adapter \
    provider backend connection channel queue topic prefix suffix format encoding charset collation schema table db \
    image tag branch project profile service scope origin issuer audience platform target class package plugin alias \
    label subject message from sender currency country color size limit timeout interval ttl cron schedule flag opt \
    option feature strategy policy protocol method mailer store cache disk cluster index role warehouse org llm \
    organization hostname server network volume restart directory folder ssid runtime framework account";
/// A number under such a name opens something.
const SECRET_NUMBERS: &str = "code pin otp";
/// The longest number that passes for an amount.
const LONGEST_AMOUNT: usize = 11;

/// `section` is the name of the table or the block that the setting stands in.
pub(crate) fn is_ordinary(section: &str, name: &str, value: &str) -> bool {
    let noun = words(name).pop().unwrap_or_default();
    let naming = Naming::of(name);
    if value.len() < 4 || is_placeholder(value) {
        return true;
    }
    if value.bytes().all(|byte| byte.is_ascii_digit() || b".:/".contains(&byte)) {
        let is_amount = value.split(['.', ':', '/']).all(|number| number.len() <= LONGEST_AMOUNT);
        return naming == Naming::Harmless || (is_amount && !lists(SECRET_NUMBERS, &noun));
    }
    let names_a_setting = lists(NOUNS, &noun) || lists(NOUNS, noun.trim_end_matches('s'));
    match naming {
        // As in `user = "name:password"`.
        Naming::Harmless => !(noun.starts_with("user") && value.contains(':')),
        Naming::Key | Naming::Password => false,
        _ if looks_random(value) => false,
        _ if names_a_setting => true,
        // Log levels are listed by the name of a module.
        _ if words(section).last().is_some_and(|noun| noun == "level") => true,
        _ if Naming::of(section) == Naming::Password => false,
        _ => is_short_word(value) || is_variable_name(value) || is_location(value),
    }
}

/// `redis`, `Debug`, `utf8`, `30s`
fn is_short_word(value: &str) -> bool {
    let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
    value.len() < 6 || (value.len() < SHORTEST && is_word)
}

fn is_variable_name(value: &str) -> bool {
    let is_capitals = value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_capitals && value.contains('_')
}

/// A host, a mail address, a module, a package or a file.
fn is_location(value: &str) -> bool {
    let place = value.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(value, |(host, _)| host);
    let is_plain = place.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./@*\\".contains(&byte));
    let is_ending = |ending: &str| !ending.is_empty() && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
    let has_ending = place.rsplit_once('.').is_some_and(|(_, ending)| is_ending(ending));
    is_plain && (has_ending || place != value || place.starts_with("--") || place.starts_with(['/', '@']))
}
