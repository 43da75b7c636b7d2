//! The commands agree with each other, and the help and the manual with the commands.

use std::collections::{BTreeMap, BTreeSet};

use clap::{Command, CommandFactory};

use super::{Cli, words};

/// They change something and say so in a line, or print a script or an address.
const WITHOUT_JSON: [&str; 24] = [
    "cloud cleanup",
    "cloud forget",
    "cloud runner add",
    "cloud runner remove",
    "cloud templates remove",
    "cloud terraform destroy",
    "completions",
    "config set",
    "login",
    "logout",
    "mcp add",
    "mcp remove",
    "plugin install",
    "plugin remove",
    "plugin update",
    "schedule remove",
    "schedule run",
    "sessions delete",
    "vault add",
    "vault passwd",
    "vault remove",
    "web",
    "workflow eject",
    "workflow new",
];

/// Every command, nested ones too, under the words that name it.
fn tree() -> BTreeMap<String, Command> {
    let mut cli = Cli::command();
    cli.build();
    let (mut all, mut open) = (BTreeMap::new(), vec![(String::new(), cli)]);
    while let Some((path, command)) = open.pop() {
        let below = command.get_subcommands().filter(|it| it.get_name() != "help");
        open.extend(below.map(|it| (format!("{path} {}", it.get_name()).trim().to_owned(), it.clone())));
        all.insert(path, command);
    }
    all
}

fn takes(command: &Command, option: &str) -> bool {
    command.get_arguments().any(|it| it.get_long() == Some(option))
}

/// The words of each `hwcode …` in these lines of shell.
fn calls(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ").replace("<(", "").replace(')', "");
    let lines = script.lines().filter(|line| line.contains("hwcode"));
    let lines: Vec<_> = lines.map(|line| shlex::split(line).unwrap_or_else(|| panic!("open quotes: {line}"))).collect();
    let commands = lines.iter().flat_map(|words| words.split(|word| ["|", "<", ">", "&&"].contains(&word.as_str())));
    commands.filter_map(|words| Some(words[words.iter().position(|word| word == "hwcode")?..].to_vec())).collect()
}

fn assert_parses(call: &[String]) {
    assert!(!call.iter().any(|word| word == "--help"), "{call:?} would end the test");
    if let Err(fault) = words::parse(call.iter().map(Into::into).collect()) {
        panic!("{}: {fault}", call.join(" "));
    }
}

#[test]
fn each_example_parses_and_one_is_of_its_own_command() {
    for (path, command) in tree() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples = calls(help.split("\n\n").next().unwrap_or_default());

        assert!(examples.iter().any(|call| call[1..].join(" ").starts_with(&path)), "no example of `{path}`");
        examples.iter().for_each(|call| assert_parses(call));
    }
}

#[test]
fn each_command_in_the_manuals_shell_blocks_parses() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([root.join("README.md")]);
    let text: String = pages.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let blocks = text.split("```sh\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
    let found: Vec<_> = blocks.flat_map(calls).collect();

    assert!(found.len() > 50, "only {} commands were found", found.len());
    found.iter().for_each(|call| assert_parses(call));
}

#[test]
fn each_command_and_argument_is_described_in_a_phrase() {
    for (path, command) in tree() {
        let arguments = command.get_arguments().map(|it| (it.get_id().as_str(), it.get_help()));
        for (name, text) in arguments.chain([("itself", command.get_about())]) {
            let text = text.map(ToString::to_string).unwrap_or_default();
            assert!(!text.is_empty() && !text.ends_with('.'), "`{path}` describes {name} as {text:?}");
        }
    }
}

#[test]
fn whatever_lists_or_shows_takes_json() {
    let leaves = tree().into_iter().filter(|(_, command)| !command.has_subcommands());
    let without: Vec<_> = leaves.filter(|(_, command)| !takes(command, "json")).map(|(path, _)| path).collect();

    assert_eq!(without, WITHOUT_JSON);
}

#[test]
fn an_option_has_one_letter_and_one_kind_of_value_everywhere() {
    let mut forms = BTreeMap::<String, BTreeSet<_>>::new();
    for option in tree().values().flat_map(Command::get_arguments) {
        let value =
            option.get_value_names().filter(|_| option.get_action().takes_values()).map(|names| names.join(" "));
        forms.entry(option.get_long().unwrap_or_default().into()).or_default().insert((option.get_short(), value));
    }
    // Arguments have no long name. `--check` is a command to run, or else a switch to look; `--version` is clap's
    // own, and a template's; `runs import --workflow` takes only a path.
    forms.retain(|name, found| found.len() > 1 && !["", "check", "version", "workflow"].contains(&name.as_str()));

    assert!(forms.is_empty(), "{forms:?}");
    // Nothing approves in bulk, and a yes to bytes is always `--digest`.
    assert!(!tree().values().any(|command| ["yes", "approve"].iter().any(|option| takes(command, option))));
}

#[test]
fn options_that_belong_together_come_together() {
    let all = tree();
    for path in ["", "exec", "run", "runs resume", "runs approve", "eval", "schedule add", "web"] {
        for option in ["model", "profile", "preset", "tools", "set", "untrusted"] {
            assert!(takes(&all[path], option), "`{path}` starts an agent, and lacks --{option}");
        }
    }
    for (path, command) in &all {
        for (one, other) in [("set", "profile"), ("resume", "continue"), ("limit", "all"), ("quiet", "json")] {
            assert!(!takes(command, one) || takes(command, other), "`{path}` has --{one} without --{other}");
        }
    }
}

#[test]
fn what_can_be_added_can_be_listed_and_removed_by_those_words() {
    for (path, command) in tree() {
        let has = |verb: &str| command.find_subcommand(verb).is_some();
        if ["add", "install", "remember"].into_iter().any(has) {
            assert!(["add", "list", "remove"].into_iter().all(has), "{path}");
        }
        assert!(!has("delete") || has("remove"), "{path}");
    }
}
