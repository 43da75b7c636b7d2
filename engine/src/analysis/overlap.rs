//! Finds a path that some globs match and others do not, by walking their automata side by side. The automata come
//! from the same expressions that the sandbox matches with.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use hwcode_sandbox::Globs;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, MatchKind};

/// No empty part, and none that is `.` or `..`.
const PART: &str = r"(?:[^/.][^/]*|\.[^/.][^/]*|\.\.[^/]+)";
/// Endings that no one gives a folder. `js` and `d` are not among them.
const FILE_ENDINGS: [&str; 18] = [
    "md", "rst", "txt", "json", "toml", "yaml", "yml", "xml", "lock", "ini", "cfg", "sh", "py", "rs", "ts", "tf",
    "sql", "html",
];
const MOST_STATES: usize = 50_000;

/// The globs take more room to compare than is allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TooIntricate;

type Example = Result<Option<String>, TooIntricate>;

/// Keeps the automata that it has built, and what it has found with them.
#[derive(Default)]
pub struct Overlaps {
    known: HashMap<Vec<String>, usize>,
    automata: Vec<(DFA, Cache)>,
    /// By the automata, and the size of each group among them.
    examples: HashMap<(Vec<usize>, Vec<usize>), Example>,
}

impl Overlaps {
    /// A shortest path that each of `all` matches, and that for each group of `unless` some member does not.
    pub fn example(&mut self, all: &[&Globs], unless: &[Vec<&Globs>]) -> Example {
        let prefixes: Vec<_> = all.iter().map(|globs| globs.prefixes()).collect();
        let may_meet_all = |prefix: &Path| !prefixes.iter().any(|others| lies_apart(prefix, others));
        let required: Vec<_> = all.iter().map(|globs| globs.expressions(may_meet_all)).collect();
        if required.iter().any(Vec::is_empty) {
            return Ok(None);
        }
        let mut walkers = vec![self.automaton(vec![format!("^{PART}(?:/{PART})*$")])?];
        for expressions in required {
            walkers.push(self.automaton(without_inside_of_files(expressions))?);
        }
        for globs in unless.iter().flatten() {
            walkers.push(self.automaton(globs.expressions(|_| true))?);
        }
        let asked = (walkers, unless.iter().map(Vec::len).collect::<Vec<_>>());
        let example = self.examples.get(&asked).cloned().unwrap_or_else(|| self.walk(&asked.0, &asked.1));
        self.examples.insert(asked, example.clone());
        example
    }

    /// The automata of the `groups` come last.
    fn walk(&mut self, walkers: &[usize], groups: &[usize]) -> Example {
        let (required, alphabet) = (walkers.len() - groups.iter().sum::<usize>(), self.alphabet(walkers));
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let first = self.each(walkers, |_, dfa, cache| dfa.start_state(cache, &anchored).ok())?;
        let mut seen = HashSet::from([first.clone()]);
        let mut pending = VecDeque::from([(first, Vec::new())]);
        while let Some((states, path)) = pending.pop_front() {
            let ends = self.each(walkers, |index, dfa, cache| dfa.next_eoi_state(cache, states[index]).ok())?;
            let mut matched = ends.iter().map(LazyStateID::is_match);
            let mut all_of = |count: usize| matched.by_ref().take(count).filter(|is_match| *is_match).count() == count;
            if all_of(required) && !groups.iter().any(|group| all_of(*group)) {
                return Ok(Some(String::from_utf8_lossy(&path).into_owned()));
            }
            for &byte in &alphabet {
                let next = self.each(walkers, |index, dfa, cache| dfa.next_state(cache, states[index], byte).ok())?;
                if !next[..required].iter().any(LazyStateID::is_dead) && seen.insert(next.clone()) {
                    pending.push_back((next, [&path[..], &[byte]].concat()));
                }
            }
            if seen.len() > MOST_STATES {
                return Err(TooIntricate);
            }
        }
        Ok(None)
    }

    fn each(
        &mut self,
        walkers: &[usize],
        step: impl Fn(usize, &DFA, &mut Cache) -> Option<LazyStateID>,
    ) -> Result<Vec<LazyStateID>, TooIntricate> {
        let one = |(index, walker): (usize, &usize)| {
            let (dfa, cache) = &mut self.automata[*walker];
            step(index, dfa, cache).ok_or(TooIntricate)
        };
        walkers.iter().enumerate().map(one).collect()
    }

    /// One byte of each kind that the automata tell apart, the most readable first.
    fn alphabet(&self, walkers: &[usize]) -> Vec<u8> {
        let kind =
            |byte: u8| walkers.iter().map(|it| self.automata[*it].0.byte_classes().get(byte)).collect::<Vec<_>>();
        let mut kinds = HashSet::new();
        let bytes = [b'x'..=b'x', b'a'..=b'z', b'0'..=b'9', b'!'..=u8::MAX, 1..=b' '].into_iter().flatten();
        bytes.filter(|byte| kinds.insert(kind(*byte))).collect()
    }

    fn automaton(&mut self, expressions: Vec<String>) -> Result<usize, TooIntricate> {
        if let Some(index) = self.known.get(&expressions) {
            return Ok(*index);
        }
        // A cache that was cleared would renumber the states that the search holds.
        let config = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config)
            .syntax(syntax::Config::new().unicode(false).utf8(false).dot_matches_new_line(true))
            .thompson(thompson::Config::new().utf8(false))
            .build_many(&expressions)
            .map_err(|_| TooIntricate)?;
        let cache = dfa.create_cache();
        self.automata.push((dfa, cache));
        self.known.insert(expressions, self.automata.len() - 1);
        Ok(self.automata.len() - 1)
    }
}

/// A plain name also covers a folder of that name, so `PLAN.md` would meet `**/*.py` in `PLAN.md/x.py`.
fn without_inside_of_files(mut expressions: Vec<String>) -> Vec<String> {
    expressions.dedup_by(|inside, name| {
        let name = name.trim_end_matches('$');
        let is_file = name.rsplit_once("\\.").is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending));
        is_file && inside.strip_prefix(name) == Some("/.*$")
    });
    expressions
}

/// The usual case, which needs no automaton: it lies in another folder than each of the others.
pub(super) fn lies_apart(prefix: &Path, others: &[PathBuf]) -> bool {
    others.iter().all(|other| !prefix.starts_with(other) && !other.starts_with(prefix))
}
