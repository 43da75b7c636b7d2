//! From the words that were typed to a command, or to a fault of the same shape as any other.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use hwcode_core::Fault;

use super::Cli;

/// Shorter words are too often one letter away from a command by chance.
const SHORTEST_SLIP: usize = 5;

/// Read from the words themselves, so that it is known even when they do not parse.
pub fn asks_for_json() -> bool {
    std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json")
}

/// `--help` and `--version` end the program here.
pub fn parse(words: Vec<OsString>) -> Result<Cli, Fault> {
    let words = dashed_text_last(command_first(words));
    let parsed = Cli::try_parse_from(&words);
    if !parsed.as_ref().is_ok_and(|cli| cli.command.is_some()) {
        refuse_slip(words.get(1).and_then(|word| word.to_str()).unwrap_or_default())?;
    }
    parsed.map_err(|error| match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            error.exit()
        }
        // clap takes the second word of `hwcode fix it` for a command.
        ErrorKind::ArgumentConflict if error.get(ContextKind::InvalidSubcommand).is_some() => {
            Fault::usage("that is no command, and a prompt of several words needs quotes")
                .hint("`hwcode --help` lists the commands")
        }
        _ => misuse(&error.to_string(), &words),
    })
}

/// A mistyped command would otherwise open the screen, and be sent to the model as a prompt.
fn refuse_slip(word: &str) -> Result<(), Fault> {
    if word.len() < SHORTEST_SLIP || !word.chars().all(|letter| letter.is_ascii_lowercase()) {
        return Ok(());
    }
    let cli = Cli::command();
    let mut names = cli.get_subcommands().map(clap::Command::get_name);
    let meant =
        if word == "version" { Some("--version") } else { names.find(|name| strsim::osa_distance(word, name) == 1) };
    meant.filter(|_| cli.find_subcommand(word).is_none()).map_or(Ok(()), |meant| {
        Err(Fault::usage(format!("there is no command `{word}`"))
            .hint(format!("did you mean `hwcode {meant}`? To send it as a prompt: hwcode -- {word}")))
    })
}

/// clap writes paragraphs: the error, any tips, and the usage.
fn misuse(said: &str, words: &[OsString]) -> Fault {
    let mut paragraphs = said.split("\n\n").map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    let what = paragraphs.next().unwrap_or_default();
    let tip = paragraphs.find_map(|text| Some(text.strip_prefix("tip: ")?.replace(" tip: ", "; ") + "; "));
    let cli = Cli::command();
    let named = words.iter().skip(1).scan(&cli, |command, word| {
        *command = command.find_subcommand(word)?;
        Some(format!(" {}", command.get_name()))
    });
    let help = format!("`hwcode{} --help` has an example", named.collect::<String>());
    Fault::usage(what.trim_start_matches("error: ")).hint(tip.unwrap_or_default() + &help)
}

/// `hwcode --preset ask run …` means `hwcode run … --preset ask`, and not a screen with the prompt "run".
fn command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let option = |index: usize| words.get(index)?.to_str()?.strip_prefix("--");
    if option(1).is_none() {
        return words;
    }
    let (cli, mut command) = (Cli::command(), 1);
    while let Some(written) = option(command) {
        let name = written.split_once('=').map_or(written, |(name, _)| name);
        let Some(known) = cli.get_arguments().find(|known| known.get_long() == Some(name)) else { return words };
        command += if known.get_action().takes_values() && name == written { 2 } else { 1 };
    }
    if words.get(command).is_some_and(|word| cli.find_subcommand(word).is_some()) {
        let end = words.iter().skip(command).position(|word| word == "--").map_or(words.len(), |at| command + at);
        words[1..end].rotate_left(command - 1);
    }
    words
}

/// A request or a comment may be a Markdown list. No option has a blank in its name.
fn dashed_text_last(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_text = |word: &OsString| {
        let name = word.to_str().and_then(|word| word.strip_prefix('-')?.split('=').next());
        name.is_some_and(|name| name.contains(char::is_whitespace))
    };
    if let Some(at) = words.iter().position(is_text).filter(|_| words.iter().all(|word| word != "--")) {
        let text = words.remove(at);
        words.extend(["--".into(), text]);
    }
    words
}
