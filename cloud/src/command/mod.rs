//! A command line, taken apart as its CLI would take it.

mod class;
mod paths;

use hwcode_core::excerpt;

pub use class::Secrecy;
pub use class::{Class, Classification, classify};
pub(crate) use paths::{Mention, Use};

use crate::catalog::{self, Cli, Condition, DESCRIPTIONS, Grammar, Patterns, VERBS, Words, kebab, wildcard};

const MOST_ARGUMENTS: usize = 2_000;
/// The kernel takes no longer argument.
const LONGEST_ARGUMENT: usize = 128 * 1024 - 1;

#[derive(Clone)]
pub(crate) struct Command {
    pub cli: &'static Cli,
    /// With the program first.
    pub argv: Vec<String>,
    pub flags: Vec<Flag>,
    /// The positions of the words that name the command.
    pub words: Vec<usize>,
    /// The positions of the plain arguments that follow those words directly.
    pub operands: Vec<usize>,
    /// Those words in one spelling, such as `ec2 create-vpc`.
    pub name: String,
}

#[derive(Clone)]
pub(crate) struct Flag {
    pub at: usize,
    /// With `-` for `_`, which some CLIs take for the same.
    pub name: String,
    /// The position of the argument that holds its value, and where in it the value starts. For a flag that takes
    /// none, this is whatever happens to follow.
    pub value: Option<(usize, usize)>,
}

impl Command {
    /// An error is the reason for refusing it.
    pub fn parse(argv: &[String]) -> Result<Self, String> {
        let program = argv.first().map_or("", String::as_str);
        let cli = catalog::cli(program).ok_or_else(|| {
            let known = DESCRIPTIONS.map(|(name, _)| name).join(", ");
            format!("`{}` is not a cloud CLI; the first argument is one of {known}, or a deploy tool that the user's setting `cloud.deploy_commands` names", excerpt(program, 60))
        })?;
        if argv.len() > MOST_ARGUMENTS || argv.iter().any(|word| word.len() > LONGEST_ARGUMENT || word.contains('\0')) {
            return Err("the arguments are too many, too long or hold a NUL; put long values in a file".into());
        }
        let flags = (1..argv.len()).filter_map(|at| flag_at(cli, argv, at).transpose()).collect::<Result<_, _>>()?;
        let (words, operands, name) = Default::default();
        let mut command = Self { cli, argv: argv.to_vec(), flags, words, operands, name };
        command.find_words()?;
        Ok(command)
    }

    fn find_words(&mut self) -> Result<(), String> {
        let (cli, mut at, mut plain) = (self.cli, 1, Vec::new());
        while at < self.argv.len() {
            match self.flags.iter().find(|flag| flag.at == at) {
                None if plain.is_empty() && cli.tracks.has(&self.argv[at]) => {}
                None => plain.push(at),
                Some(flag) if cli.switches.has(&flag.name) => {}
                Some(flag) if cli.leading.has(&flag.name) => at = flag.value.map_or(at, |(holder, _)| holder),
                Some(_) => break,
            }
            at += 1;
        }
        let is_verb = |(index, at): (usize, &usize)| index > 0 && self.is_verb(&self.argv[*at]);
        let count = match cli.grammar {
            Grammar::Operation => plain.len().min(2),
            Grammar::GroupsThenNames => plain.iter().enumerate().position(is_verb).map_or(plain.len(), |at| at + 1),
            Grammar::Groups | Grammar::Verb => plain.len(),
        };
        self.operands = plain.split_off(count);
        self.words = plain;
        let spelt = self.words.iter().enumerate().map(|(index, at)| match (cli.grammar, index, &self.argv[*at]) {
            // Huawei's operations may end in a version, as in `ListVpcs/v3`.
            (Grammar::Operation, 1, word) => kebab(word.split('/').next().unwrap_or_default()),
            (_, _, word) => word.to_lowercase(),
        });
        self.name = spelt.collect::<Vec<_>>().join(" ");
        let is_word = |at: &usize| self.argv[*at].starts_with(|first: char| first.is_ascii_alphanumeric());
        let naming = if cli.grammar == Grammar::Verb { &self.words[..count.min(1)] } else { &self.words };
        if !naming.iter().all(is_word) || (naming.is_empty() && !self.asks_for_help()) {
            return Err(format!("the command's own words must come first, as in `{} SERVICE OPERATION`", cli.program));
        }
        Ok(())
    }

    /// Groups are often named after a verb, as `import-jobs` is.
    fn is_verb(&self, word: &str) -> bool {
        let first = word.split('-').find(|part| !VERBS.prefixes.has(part)).unwrap_or_default();
        let lists = [&VERBS.read, &VERBS.change, &VERBS.delete, &VERBS.delete_first];
        !self.cli.groups.has(word)
            && lists.into_iter().chain([&self.cli.verbs.read, &self.cli.verbs.unknown]).any(|list| list.has(first))
    }

    /// Nothing but the command's words and a request for help, which no CLI could take for anything else.
    pub fn asks_for_help(&self) -> bool {
        let Some((last, before)) = self.argv[1..].split_last() else { return false };
        let is_plain_help = last == "help" && self.cli.grammar == Grammar::Operation && before.len() <= 2;
        (is_plain_help && self.cli.abbreviates || last == "--help" || last == "--version" && before.is_empty())
            && before.iter().all(|word| !word.starts_with('-'))
            && (is_plain_help || self.cli.grammar == Grammar::Verb || self.operands.is_empty())
    }

    pub fn value(&self, flag: &Flag) -> Option<&str> {
        flag.value.map(|(holder, start)| &self.argv[holder][start..])
    }

    /// Whether the CLI could take this flag for `pattern`.
    fn could_be(&self, flag: &Flag, pattern: &str) -> bool {
        let is_short_for = flag.name.len() > 2 && pattern.starts_with(&flag.name);
        wildcard(pattern, &flag.name) || (self.cli.abbreviates && is_short_for)
    }

    pub fn is_among(&self, flag: &Flag, names: &Words) -> bool {
        names.0.iter().any(|name| self.could_be(flag, name))
    }

    /// The last value of the flag with exactly this name.
    pub fn value_of(&self, name: &str) -> Option<&str> {
        let name = name.replace('_', "-");
        self.flags.iter().rev().find(|flag| flag.name == name).and_then(|flag| self.value(flag))
    }

    pub fn region(&self) -> Option<&str> {
        self.cli.region_flags.0.iter().find_map(|name| self.value_of(name))
    }

    /// What sends another command to the region that this one names.
    pub fn region_argument(&self) -> Option<String> {
        let flag = self.cli.region_flags.0.first().filter(|_| self.cli.grammar == Grammar::Operation)?;
        Some(format!("{flag}={}", self.region()?))
    }

    pub fn matches(&self, patterns: &Patterns) -> bool {
        let holds = |condition: &Condition| match condition {
            Condition::AnyArgument(text) => self.argv.iter().any(|word| wildcard(text, &word.to_lowercase())),
            Condition::Flag(name, wanted) => self.flags.iter().any(|flag| {
                let value = self.value(flag).unwrap_or_default().to_lowercase();
                self.could_be(flag, name) && wanted.as_ref().is_none_or(|wanted| wildcard(wanted, &value))
            }),
        };
        patterns.0.iter().any(|(name, conditions)| wildcard(name, &self.name) && conditions.iter().all(holds))
    }

    /// The verb and the words after it, as in `create`, `db`, `instance`.
    pub fn verb_and_object(&self) -> (&str, Vec<&str>) {
        let last = self.name.rsplit(' ').next().unwrap_or_default();
        let mut parts = last.split('-').skip_while(|part| VERBS.prefixes.has(part));
        (parts.next().unwrap_or_default(), parts.collect())
    }

    /// What was run, without its values. Tries of the same operation are one approach.
    pub fn approach(&self) -> String {
        let name = if self.cli.grammar == Grammar::Verb { self.name.split(' ').next() } else { Some(&*self.name) };
        format!("{} {}", self.cli.program, name.unwrap_or_default())
    }
}

fn flag_at(cli: &Cli, argv: &[String], at: usize) -> Result<Option<Flag>, String> {
    let is_flag = |word: &str| word.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| !c.is_numeric()));
    let word = argv[at].as_str();
    if word == "--" && cli.grammar != Grammar::Verb {
        return Err("`--` would hide what follows it".into());
    }
    if !is_flag(word) || word.starts_with("---") {
        return Ok(None);
    }
    let (name, start) = match word.split_once('=') {
        _ if word.len() > 2 && ["-o", "-n"].iter().any(|short| word.starts_with(short)) => {
            (&word[..2], Some(if word[2..].starts_with('=') { 3 } else { 2 }))
        }
        Some((name, _)) => (name, Some(name.len() + 1)),
        None => (word, None),
    };
    if !name.starts_with("--") && name.len() > 2 {
        let word = excerpt(word, 40);
        return Err(format!("`{word}` joins short flags; write each on its own, and a value as --flag=VALUE"));
    }
    let next = argv.get(at + 1).filter(|next| !is_flag(next) || next.starts_with("---")).map(|_| (at + 1, 0));
    Ok(Some(Flag { at, name: name.replace('_', "-"), value: start.map(|start| (at, start)).or(next) }))
}

/// A command as a person would type it.
pub fn shown(argv: &[String]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_=/.,:@+%".contains(c);
    let quote = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    argv.iter().map(quote).collect::<Vec<_>>().join(" ")
}
