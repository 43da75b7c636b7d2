//! Tells the secrets in a file or a variable from the ordinary settings that stand beside them.

use crate::is_secret_name;
use crate::names::Naming;
use crate::pairs::value_at;
use crate::search::{Search, is_bare_value};
use crate::values::{is_distinctive, is_placeholder};

/// A shorter value turns up by chance.
pub(crate) const SHORTEST: usize = 8;

#[derive(Clone, PartialEq, Eq)]
pub struct Secret {
    pub name: String,
    pub value: String,
    /// A value that code may well spell too, such as `root`, is a secret only where it follows this text.
    pub only_after: Option<String>,
}

impl Secret {
    /// Whether code is unlikely to spell the same by chance.
    pub fn is_distinctive(&self) -> bool {
        self.only_after.is_none() && is_distinctive(&self.value)
    }
}

/// Where a text comes from, which says how much it takes to call a value a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A file that is there to hold secrets. Whatever looks like a key is one, with or without a name.
    SecretFile,
    /// Any other file that stays on this machine. A name must say so, or the value be plainly a key.
    Private,
    /// Settings that everyone with the repository has. The value must look the part too.
    Shared,
}

/// For a variable of the environment, or one line of a `.env`.
pub fn secrets_in_setting(name: &str, value: &str, source: Source) -> Vec<Secret> {
    let mut search = Search::new(source);
    if !search.judge(name, &format!("{name}="), value) {
        search.open(name, value, 0);
    }
    search.settle()
}

/// Whether commands must do without it. In doubt they must, so only what is plainly a setting passes.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let is_number = value.trim_end_matches(['s', 'm', 'h', 'd']).parse::<f64>().is_ok();
    let is_switch = ["true", "false"].iter().any(|switch| value.eq_ignore_ascii_case(switch));
    let is_open_address = || value.contains("://") && secrets_in_setting(name, value, Source::Private).is_empty();
    match Naming::of(name) {
        Naming::Harmless | Naming::Plain => false,
        Naming::Related => !(is_number || is_switch || is_open_address()),
        Naming::Key => !(is_switch || (is_number && value.len() < SHORTEST)),
        Naming::Password => !is_switch,
    }
}

/// `file_name` names what has no name of its own, and tells the formats that have no names at all.
pub fn secrets_in_file(file_name: &str, text: &str, source: Source) -> Vec<Secret> {
    let mut search = Search::new(source);
    let label = file_name.trim_start_matches('.');
    let has_structure = [".yaml", ".yml", ".json"].iter().any(|ending| file_name.ends_with(ending));
    let is_for_a_secret = source == Source::SecretFile || is_secret_name(label.trim_end_matches(".txt"));
    match text.trim() {
        _ if file_name.ends_with(".csv") => search.table(text),
        _ if label.starts_with("pgpass") => search.pgpass(text),
        alone if is_for_a_secret && !has_structure && is_bare_value(label, alone) => search.keep(label, alone, None),
        _ => search.lines(label, text),
    }
    search.settle()
}

/// The names and values of the lines in a command's output that could be from some `.env`, and could hold a secret.
pub fn variables_in(output: &str) -> impl Iterator<Item = (&str, &str)> {
    output.lines().filter_map(|line| {
        let (before, _) = line.split_once('=')?;
        let lead = before.trim_end_matches(|c: char| c.is_ascii_uppercase() || "_0123456789".contains(c));
        let name = Some(&before[lead.len()..]).filter(|name| name.contains('_'))?;
        // `grep` puts a path and a line's number in front.
        let lead = lead.trim_end_matches("export ");
        let value = &line[value_at(line, before.len() + 1, true).0];
        let matters = || is_secret_name(name) || (value.contains("://") && value.contains('@'));
        ((lead.is_empty() || lead.ends_with(':')) && matters() && !is_placeholder(value)).then_some((name, value))
    })
}
