//! Reads a test command, and the scripts that it starts, for steps that a failure would keep from running.
//!
//! This is for commands that fail although their runners were told to exit with 0, or that have no runner to tell.

use std::sync::LazyLock;

use hwcode_core::pattern;
use regex::Regex;
use serde_json::Value;

const DEEPEST_SCRIPT: usize = 5;
/// These run steps from files that are not read here.
const TASK_RUNNERS: [&str; 16] = [
    "just",
    "task",
    "mise",
    "tox",
    "nox",
    "hatch",
    "poe",
    "rake",
    "composer",
    "turbo",
    "nx",
    "lerna",
    "run-s",
    "npm-run-all",
    "docker",
    "podman",
];

static CHANGES_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bcd +[^\s;&|]+( *&&)?"));
static STOPS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"&&|\bset +(-\w+ +)*-\w*e|errexit|\bbreak\b|\bexit\b[^;\n]*[;\n]\s*\S|\b(if|elif|while|until) +[^\[ ]")
});
static SHELL_SCRIPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#!.*sh\b(?<flags> +-)?"));

/// Whether a failure may keep a part of `command` from running. So it may, where a script cannot be read.
/// `read` gives the text of a file, by its path from where the command runs.
pub fn can_stop_early(command: &str, read: &dyn Fn(&str) -> Option<String>) -> bool {
    runs_through(command, read, DEEPEST_SCRIPT).is_none()
}

fn runs_through(script: &str, read: &dyn Fn(&str) -> Option<String>, depth: usize) -> Option<()> {
    let lines: Vec<&str> = script.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    let code = lines.join("\n");
    let has_moved = CHANGES_FOLDER.is_match(&code);
    let code = CHANGES_FOLDER.replace_all(&code, "");
    if depth == 0 || STOPS.is_match(&code) {
        return None;
    }
    for step in code.split([';', '|', '\n', '(', ')']) {
        let words: Vec<&str> = step.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        for start in 0..words.len() {
            match started_by(&words[start..], read) {
                Started::Nothing => continue,
                Started::Script(Some(inner)) if !has_moved => runs_through(&inner, read, depth - 1)?,
                Started::Script(_) => return None,
            }
            break;
        }
    }
    Some(())
}

enum Started {
    Nothing,
    /// Shell code, or `None` for steps that are not known.
    Script(Option<String>),
}

fn started_by(words: &[&str], read: &dyn Fn(&str) -> Option<String>) -> Started {
    let [program, arguments @ ..] = words else { return Started::Nothing };
    let file = |path: &str| read(path.trim_start_matches("./"));
    Started::Script(match (program.rsplit('/').next().unwrap_or(program), arguments) {
        ("make" | "gmake", [target]) => file("Makefile").and_then(|makefile| only_recipe_line(&makefile, target)),
        ("npm" | "pnpm" | "yarn" | "bun", [name] | ["run", name]) => {
            file("package.json").and_then(|package| package_script(&package, name))
        }
        ("sh" | "bash" | "dash" | "zsh", [path, ..]) => file(path),
        ("make" | "gmake" | "npm" | "pnpm" | "yarn" | "bun", _) => None,
        (name, _) if TASK_RUNNERS.contains(&name) => None,
        _ if !program.contains('/') => return Started::Nothing,
        _ => {
            let text = file(program).unwrap_or_default();
            let Some(first_line) = SHELL_SCRIPT.captures(&text) else { return Started::Nothing };
            first_line.name("flags").is_none().then(|| text.clone())
        }
    })
}

/// Make stops at the first prerequisite or line that fails, and a variable may stand for anything.
fn only_recipe_line(makefile: &str, target: &str) -> Option<String> {
    let is_rule = |line: &&str| line.split_once(':').is_some_and(|(name, _)| name.trim_end() == target);
    let mut lines = makefile.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let (_, prerequisites) = lines.find(is_rule)?.split_once(':')?;
    let recipe: Vec<&str> = lines.take_while(|line| line.starts_with('\t')).collect();
    let [line] = recipe[..] else { return None };
    let is_plain = prerequisites.trim().is_empty() && !line.replace("$$", "").contains('$');
    is_plain.then(|| line.trim_start_matches(['\t', '@']).to_owned())
}

fn package_script(package: &str, name: &str) -> Option<String> {
    let package: Value = serde_json::from_str(package).ok()?;
    let scripts = &package["scripts"];
    let is_alone = ["pre", "post"].iter().all(|when| scripts[format!("{when}{name}")].is_null());
    scripts[name].as_str().filter(|_| is_alone).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 5] = [
        ("Makefile", "one:\n\t@sh all.sh\ntwo:\n\tbats a\n\n\tbats b\nboth: one\n\tbats b\n"),
        ("package.json", r#"{"scripts": {"test": "tape a", "two": "tape a && tape b", "x": "tape", "postx": "b"}}"#),
        ("all.sh", "# a && b\nbats a || failed=1\nbats b || failed=1\nexit $failed\n"),
        ("strict.sh", "#!/bin/sh\nset -eu\nbats a\nbats b\n"),
        ("loop.sh", "sh loop.sh"),
    ];

    fn stops(command: &str) -> bool {
        can_stop_early(command, &|path| FILES.iter().find(|file| file.0 == path).map(|file| file.1.to_owned()))
    }

    #[test]
    fn one_runner_or_steps_that_all_run_hide_nothing() {
        for command in ["bats a", "cd web && bats a", "bats a; bats b", "CI=1 npm test", "make one", "sh all.sh"] {
            assert!(!stops(command), "{command}");
        }
    }

    #[test]
    fn steps_that_wait_for_a_pass_or_cannot_be_read_may_be_hidden() {
        let in_shell = ["a && b", "a || exit 1; b", "if a; then b; fi", "./strict.sh", "sh -e all.sh", "sh loop.sh"];
        let in_tools = ["make two", "make both", "make two || true", "npm run two", "npm run x", "pnpm -r test"];
        for command in in_shell.into_iter().chain(in_tools).chain(["just test", "cd web && npm test"]) {
            assert!(stops(command), "{command}");
        }
    }
}
