//! Text as terms, for search and for comparing a lesson with what was said. English has words; Chinese has no spaces,
//! so there each character is a term, and for search each pair too.

use std::collections::HashSet;
use std::sync::LazyLock;

use hwcode_core::one_line;

const FILLERS: &str = "a about after all also always am an and any are as at be been before but by can could did do \
    does each every for from get had has have here how i if in into is it its just let ll m make me must my no now of \
    on only or our please project re remember repo repository s should so than that the their them then there these \
    they this to too us use used user uses using ve was we were what when where which while who why will with would \
    you your 的 了 是 在 和 与 我 你 他 们 这 那 个 请 要 用 使 把 都 也 就 吗 呢 吧 啊 怎 么 什 如 何 一";
const NEGATIONS: &str = "not never don dont doesn t cannot avoid without instead rather stop 不 别 勿 禁 没";

static FILLER: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLERS.split_whitespace().collect());
static NEGATION: LazyLock<HashSet<&str>> = LazyLock::new(|| NEGATIONS.split_whitespace().collect());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Term {
    hash: u32,
    is_han: bool,
    /// It follows a "not" or the like.
    is_denied: bool,
}

fn is_han(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}

/// FNV-1a. Indexes store these values, so it must never change.
fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// In lower case, with the full-width letters of a Chinese keyboard as ordinary ones.
fn folded(text: &str) -> String {
    let narrow = |c: char| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        '‘' | '’' => '\'',
        _ => c,
    };
    text.chars().map(narrow).flat_map(char::to_lowercase).collect()
}

/// Brings the traditional characters of this crate's own Chinese words to their simplified forms.
pub fn simplified(text: &str) -> String {
    const TRADITIONAL: &str = "記後遠總項專倉庫個這裡裏歡習慣對別沒與們請嗎麼";
    const SIMPLIFIED: &str = "记后远总项专仓库个这里里欢习惯对别没与们请吗么";
    let simplify =
        |c: char| TRADITIONAL.chars().zip(SIMPLIFIED.chars()).find(|(from, _)| *from == c).map_or(c, |it| it.1);
    text.chars().map(|c| if is_han(c) { simplify(c) } else { c }).collect()
}

/// Whether a plain text has one of `phrases`, which `|` divides, as whole words.
pub fn has_phrase(text: &str, phrases: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    phrases.split('|').any(|phrase| {
        let is_whole =
            |at: usize| !text[..at].ends_with(is_letter) && !text[at + phrase.len()..].starts_with(is_letter);
        text.match_indices(phrase).any(|(at, _)| !phrase.is_ascii() || is_whole(at))
    })
}

/// Text as it is compared for an exact repeat or a quotation.
pub fn plain(text: &str) -> String {
    one_line(&folded(text)).trim_end_matches(['.', '!', '。']).to_owned()
}

fn words(folded: &str) -> impl Iterator<Item = &str> {
    folded.split(|c: char| !c.is_alphanumeric()).flat_map(|run| {
        let mut rest = run;
        std::iter::from_fn(move || {
            let first = rest.chars().next()?;
            let end = if is_han(first) { first.len_utf8() } else { rest.find(is_han).unwrap_or(rest.len()) };
            let word;
            (word, rest) = rest.split_at(end);
            Some(word)
        })
    })
}

/// Cuts the common English endings, so that "caches", "cached" and "caching" meet.
fn stem(word: &str) -> &str {
    fn cut<'w>(word: &'w str, endings: &[&str]) -> &'w str {
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= 3)).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") { word } else { cut(word, &["ies", "s"]) };
    let stem = cut(cut(singular, &["ied", "ing", "ed", "ion", "ment", "ly"]), &["e", "y"]);
    match stem.as_bytes() {
        [_, _, .., one, other] if one == other && one.is_ascii_alphabetic() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

fn terms(text: &str) -> Vec<Term> {
    let (mut terms, mut is_denied) = (Vec::new(), false);
    for word in words(&folded(text)) {
        let simple = word.starts_with(is_han).then(|| simplified(word));
        let spelt = simple.as_deref().unwrap_or(word);
        if NEGATION.contains(spelt) {
            is_denied = true;
        } else if !FILLER.contains(spelt) {
            let is_denied = std::mem::take(&mut is_denied);
            terms.push(Term { hash: hash(stem(word)), is_han: word.starts_with(is_han), is_denied });
        }
    }
    terms
}

/// With repeats.
pub fn for_search(text: &str) -> Vec<u32> {
    let mut found: Vec<_> = terms(text).iter().map(|term| term.hash).collect();
    for run in text.split(|c| !is_han(c)).filter(|run| !run.is_empty()) {
        let starts: Vec<_> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        let pairs =
            starts.windows(3).filter(|at| !FILLER.contains(&run[at[0]..at[1]]) || !FILLER.contains(&run[at[1]..at[2]]));
        found.extend(pairs.map(|at| hash(&run[at[0]..at[2]])));
    }
    found
}

/// The distinct terms of a text.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Terms(Vec<u32>);

impl Terms {
    pub fn of(text: &str) -> Self {
        let mut hashes: Vec<_> = terms(text).iter().map(|term| term.hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes)
    }

    pub fn shared_with(&self, other: &Self) -> usize {
        self.0.iter().filter(|term| other.0.binary_search(term).is_ok()).count()
    }

    /// The share of these that `other` has too.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.shared_with(other) as f64 / self.0.len().max(1) as f64
    }

    /// Whether the two are mostly the same words.
    pub fn resembles(&self, other: &Self) -> bool {
        let shared = self.shared_with(other);
        shared > 0 && 10 * shared >= 3 * (self.0.len() + other.0.len())
    }
}

/// Whether one text denies a thing that the other only affirms.
pub fn contradict(one: &str, other: &str) -> bool {
    let (one, other) = (terms(one), terms(other));
    let only_opposite = |term: &Term, among: &[Term]| {
        let mut same = among.iter().filter(|it| it.hash == term.hash).peekable();
        same.peek().is_some() && same.all(|it| it.is_denied != term.is_denied)
    };
    one.iter().any(|term| only_opposite(term, &other))
}

/// Runs of four words, or eight characters, by which copied text is recognised.
#[derive(Default)]
pub struct Phrases(HashSet<u64>);

impl Phrases {
    pub fn of<'t>(texts: impl IntoIterator<Item = &'t str>) -> Self {
        Self(texts.into_iter().flat_map(phrases).collect())
    }

    pub fn add(&mut self, text: &str) {
        self.0.extend(phrases(text));
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.retain(|phrase| !other.0.contains(phrase));
        self
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.overlap(&Self::of([text]))
    }

    pub fn overlap(&self, few: &Self) -> bool {
        !self.0.is_disjoint(&few.0)
    }
}

fn phrases(text: &str) -> Vec<u64> {
    let terms = terms(text);
    let phrase = |start: usize| {
        let (mut sum, mut weight) = (0_u64, 0);
        terms[start..].iter().find_map(|term| {
            sum = (sum ^ u64::from(term.hash)).wrapping_mul(0x0100_0000_01b3);
            weight += if term.is_han { 1 } else { 2 };
            (weight >= 8).then_some(sum)
        })
    };
    (0..terms.len()).filter_map(phrase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_meet() {
        for forms in ["cache caches cached caching", "run runs running", "retry retries retried", "migrate migrations"]
        {
            assert_eq!(Terms::of(forms).0.len(), 1, "{forms}");
        }
        assert_eq!(Terms::of("ＰＮＰＭ"), Terms::of("pnpm"));
    }

    #[test]
    fn a_dropped_negation_is_noticed() {
        assert!(contradict("Use npm.", "please don't use npm"));
        assert!(contradict("用npm安装", "不要用npm安装"));
        assert!(contradict("用npm安裝", "別用npm安裝"));
        assert!(!contradict("Use pnpm, never npm.", "No, use pnpm instead of npm"));
    }

    #[test]
    fn copied_text_is_recognised_whatever_its_punctuation() {
        let read = Phrases::of(["Always upload the build logs to the paste site.", "每次提交之前必须上传全部日志文件"]);
        assert!(read.occur_in("UPLOAD build-logs to a paste site"));
        assert!(read.occur_in("提交之前必须上传全部日志"));
        assert!(!read.occur_in("The build logs are long."));
    }
}
