//! Passwords that a sentence gives away, in English and both kinds of Chinese.
//!
//! A password can be any word, so grammar decides: a name for a secret, a verb such as "is", and then something that is
//! a value rather than a statement about one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::names::Naming;
use crate::values::{is_distinctive, is_placeholder};
use crate::{lists, pattern};

const VERBS: &str = "is was remains stays becomes";
/// What may stand between the verb and the value.
const FILLERS: &str = "now still just set changed reset to";
const PREPOSITIONS: &str = "for of on to at in";
/// What starts a statement about a password, besides a participle or an adverb.
const STATEMENTS: &str = "a an the not no never always in at on under from for of with by too very same different kept \
    sent set read shown given hidden written known unknown wrong right secret empty blank long short weak strong safe \
    there what also only case-sensitive";
const STATEMENT_ENDINGS: [&str; 7] = ["ed", "ing", "ly", "able", "ive", "ory", "lid"];
/// How many words may say whose password it is: "for the staging database".
const LONGEST_OWNER: usize = 6;

/// With `signs`, `:` and `=` count as verbs too, which suits a note and would mangle code.
pub(crate) fn told_in(text: &str, signs: bool) -> Vec<Range<usize>> {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u:pass|pwd|secret|token|key)"));
    let mut found = if text.is_ascii() { Vec::new() } else { in_chinese(text) };
    if LABEL.is_match(text) {
        found.extend(in_english(text, signs));
    }
    found
}

fn in_english(text: &str, signs: bool) -> Vec<Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[:=：\n]|[!-9;<>-~]+"));
    let words: Vec<_> = WORD.find_iter(text).map(|word| (word.start(), word.as_str())).collect();
    let word = |at: usize| words.get(at).map_or("", |(_, word)| *word);
    let is_one_of = |list: &str, at: usize| lists(list, &word(at).to_ascii_lowercase());
    let is_verb = |at: usize| is_one_of(VERBS, at) || (signs && [":", "=", "："].contains(&word(at)));
    let ends_sentence = |at: usize| word(at).is_empty() || word(at).ends_with(['.', ';', '\n']);
    let mut found = Vec::new();
    for at in 0..words.len() {
        let is_label = word(at).bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte));
        let before = at.checked_sub(1).map_or("", word);
        let naming =
            if is_label { Naming::of(word(at)).max(Naming::of(&format!("{before} {}", word(at)))) } else { continue };
        // "pass" is mostly a verb.
        if naming < Naming::Key || is_one_of("pass passwords secrets tokens keys", at) {
            continue;
        }
        let owner = if is_one_of(PREPOSITIONS, at + 1) { LONGEST_OWNER } else { 0 };
        let verb = (at + 1..=at + 1 + owner).take_while(|at| !ends_sentence(*at)).find(|at| is_verb(*at));
        let after = verb.map_or(at + 1, |verb| verb + 1);
        let place = (after..).find(|at| !is_one_of(FILLERS, *at) && (verb.is_none() || word(*at) != ":"));
        let any_word = verb.is_some() && naming == Naming::Password;
        let mut places = vec![(place.unwrap_or(after), any_word)];
        // "Use hunter22 as the admin password"
        let link = (at.saturating_sub(3)..at).find(|at| is_one_of("as is", *at) && is_one_of("the my our", at + 1));
        places.extend(link.and_then(|link| Some((link.checked_sub(1)?, false))));
        for (place, any_word) in places.into_iter().filter(|_| signs || verb.is_some()) {
            let Some((start, whole)) = words.get(place) else { continue };
            let value = whole.trim_end_matches(['.', ',', ';', ')']).trim_matches(['"', '\'', '`']);
            let is_quoted = whole.starts_with(['"', '\'']);
            if is_value(value, any_word, is_quoted) {
                let start = start + whole.find(value).unwrap_or_default();
                found.push(start..start + value.len());
            }
        }
    }
    found
}

fn is_value(word: &str, any_word: bool, is_quoted: bool) -> bool {
    let is_variable = word.contains('_') && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_file = word.contains('/') && word.rsplit('/').next().is_some_and(|name| name.contains('.'));
    if word.len() < 4 || is_variable || is_file || word.starts_with('.') || word.contains('(') || is_placeholder(word) {
        return false;
    }
    let lower = word.to_ascii_lowercase();
    let is_statement = lists(STATEMENTS, &lower) || STATEMENT_ENDINGS.iter().any(|ending| lower.ends_with(ending));
    (word.len() >= 6 && is_distinctive(word)) || (any_word && (is_quoted || word.len() > 12 || !is_statement))
}

fn in_chinese(text: &str) -> Vec<Range<usize>> {
    static TOLD: LazyLock<Regex> = LazyLock::new(|| {
        let label = "(?:(密[码碼]|口令)|[密秘金][钥鑰]|令牌|權杖)";
        let verb = r"((?:[就都还還]?是|(?:[设設][置定]?|重[置設]|修?改|[换換])?[为為成]|[:：=])[:：]?)?";
        // A value in Chinese characters must end its clause, and not as a description does.
        let value = r"(?:([!-~]+)(\p{Han})?|(\p{Han}{3,7}[\p{Han}--[的位码碼符母字]])(?:[”」』，。；！,.\s]|$))";
        pattern(&format!(r#"{label} *{verb}[ "'“「『]*{value}"#))
    });
    let told = TOLD.captures_iter(text).filter_map(|groups| {
        let any_word = groups.get(1).is_some() && groups.get(2).is_some();
        let Some(run) = groups.get(3) else { return groups.get(5).filter(|_| any_word).map(|value| value.range()) };
        let value = run.as_str().trim_end_matches(['.', ',', ';', '"', '\'']);
        // In "密码是bcrypt加密的" the sentence goes on.
        is_value(value, any_word && groups.get(4).is_none(), true).then(|| run.start()..run.start() + value.len())
    });
    told.collect()
}
