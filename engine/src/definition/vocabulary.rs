//! Every key of a workflow file. The reader accepts exactly these, and the JSON Schema is generated from them.

use super::extend::WORK;
use super::yaml::{Node, Shape};

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub meaning: &'static str,
}

/// The type of a key's value.
#[derive(Debug)]
pub enum Form {
    Text,
    /// One text, or a list of them.
    Texts,
    Flag,
    Count,
    /// A number above zero, which need not be whole.
    Amount,
    Words(&'static [&'static str]),
    Map(&'static [Key]),
    /// A map whose keys the author chooses.
    Named(&'static Form),
    List(&'static Form),
    Either(&'static [Form]),
    /// One or more of the registered tools and classes.
    Tools,
    /// One of [`CHECK`], or a registered check.
    Check,
    Any,
}

use Form::{Amount, Any, Check, Count, Either, Flag, List, Map, Named, Text, Texts, Tools, Words};
use hwcode_core::{did_you_mean, nearest};

const fn key(name: &'static str, form: Form, meaning: &'static str) -> Key {
    Key { name, form, meaning }
}

const TYPES: Form =
    Words(&["text", "number", "boolean", "choice", "list", "globs", "string", "integer", "bool", "yes/no"]);
const FIELDS: Form = Named(&Either(&[TYPES, List(&Text), Map(FIELD)]));
const NETWORK: Form = Either(&[Words(&["none", "local", "any"]), Texts]);

pub const WORKFLOW: &[Key] = &[
    key("version", Count, "The version of the format: 1"),
    key("name", Text, "Letters, digits, `_` and `-`"),
    key("description", Text, "One line, shown in lists"),
    key("extends", Text, "The workflow that this one changes"),
    key("lock", Words(&["directory", "git-root"]), "Where a run may start"),
    key("request", Text, "What the request must say; with this, no run starts without one"),
    key("inputs", FIELDS, "Values that `--input NAME=VALUE` sets"),
    key("budget", Map(BUDGET), "The run's budget"),
    key("progress", Text, "A file in which the engine keeps a checklist of the run"),
    key("reports", Texts, "Files that named checks write, and nobody else may"),
    key("phases", Named(&Map(PHASE)), "The phases by name; a run starts at the first"),
    key("properties", List(&Map(PROPERTY)), "Claims about every path, proved before a run starts"),
];

pub const PHASE: &[Key] = &[
    key("prompt", Text, "Work for the agent"),
    key("template", Text, "A file that holds the prompt"),
    key("run", Text, "Work for a shell command"),
    key("ask", FIELDS, "Work for a person: a form"),
    key("use", Text, "Work for another workflow"),
    key("description", Text, "Shown with the phase"),
    key("each", Either(&[Text, List(&Any)]), "Repeats the phase for each item of a list"),
    key("again", Words(&["all", "last"]), "Which items repeat when work is sent back here"),
    key("allow", Map(ALLOW), "The phase's rights"),
    key("outputs", FIELDS, "Values that the work must give"),
    key("checks", List(&Check), "What must be true before the phase ends"),
    key("on_fail", Text, "The phase that a failure goes to"),
    key("gate", Either(&[Text, Map(GATE)]), "A person must approve"),
    key("after", List(&Check), "Named checks that run once the gate is passed"),
    key("freeze", Texts, "Globs in which nothing may change from here on"),
    key("freeze_except", Texts, "Files that stay free although `freeze` matches them"),
    key("next", Either(&[Text, List(&Either(&[Text, Map(ROUTE)]))]), "A phase, `done`, `failed`, or routes"),
    key("budget", Map(BUDGET), "This phase's budget"),
    key("model", Text, "Another model for this phase"),
    key("context", Words(&["shared", "fresh"]), "Whether the model starts from this prompt alone"),
    key("secrets", Texts, "Variables that only this command gets"),
    key("timeout", Text, "The command's time limit: 90s, 5m, 1h"),
    key("insert", Map(INSERT), "With `extends`: where this new phase goes"),
];

pub const ALLOW: &[Key] = &[
    key("write", Texts, "Globs from the root; nothing by default"),
    key("git", Flag, "Whether commands may change .git"),
    key("network", NETWORK, "A ceiling: none, local, any, or hosts"),
    key("tools", Tools, "Names or classes of tools"),
];

pub const GATE: &[Key] = &[
    key("ask", Text, "The question"),
    key("show", Texts, "Globs of the files to approve"),
    key("may_change", Texts, "Shown files that later phases may still change"),
    key("changes", Texts, "Globs of the files whose whole change since the run began is shown"),
];

pub const ROUTE: &[Key] = &[key("to", Text, "A phase, `done` or `failed`"), key("if", Text, "The condition")];

pub const BUDGET: &[Key] = &[
    key("attempts", Count, "Failures of one phase or item; 3 by default"),
    key("approaches", Count, "Failures that left different files behind"),
    key("steps", Count, "Replies of the model"),
    key("tokens", Count, "Input and output tokens"),
    key("minutes", Amount, "Working time, without waiting"),
    key("spent", Text, "Where to go when one is spent; `failed` by default"),
];

pub const FIELD: &[Key] = &[
    key("type", TYPES, "text by default"),
    key("description", Text, "What to give"),
    key("default", Any, "The value if none is given"),
    key("optional", Flag, "Whether it may be left out"),
    key("required", Flag, "The opposite of `optional`"),
    key("choices", Texts, "The values of a choice"),
    key("source", Text, "In a form: a registered source of choices"),
];

/// The checks that need no registering come first, then the options of any check.
pub const CHECK: &[Key] = &[
    key("must_pass", Text, "A command that must exit 0"),
    key("must_fail", Text, "A command that must run, and fail"),
    key("exists", Texts, "Globs that must each match something"),
    key("if", Text, "The check runs only if this holds"),
    key("cwd", Text, "The folder to run in"),
    key("timeout", Text, "The time limit: 90s, 5m, 1h"),
    key("on_fail", Text, "The phase that this check's failure goes to"),
];

pub const INSERT: &[Key] =
    &[key("before", Text, "It comes just before this phase"), key("after", Text, "It comes just after this phase")];

pub const PROPERTY: &[Key] = &[
    key("gate", Texts, "The phase whose approval must stand; of a list, one; or `any`"),
    key("check", Either(&[Text, Named(&Text)]), "The check that must have passed"),
    key("before", Either(&[Texts, Map(POWER)]), "Phases, `done`, or every phase with some right"),
    key("only", Texts, "The only phases that have the right in `may`"),
    key("may", Map(POWER), "A right"),
    key("among", Texts, "The claim is about these phases alone"),
];

pub const POWER: &[Key] = &[
    key("write", Texts, "Writing any file that these globs match"),
    key("network", NETWORK, "Reaching any outside host, these hosts, or even local ports"),
    key("tools", Tools, "Using one of these tools"),
    key("git", Flag, "Changing .git"),
    key("secrets", Flag, "Being given a secret"),
];

pub const POLICY: &[Key] = &[
    key("version", Count, "The version of the format: 1"),
    key("properties", List(&Map(PROPERTY)), "Claims that every workflow must meet"),
    key("ceilings", Named(&Any), "The most that each setting may allow"),
];

/// What people who know other tools write, and what it is here.
const FOREIGN: [(&[&str], &str); 7] = [
    (&["on", "trigger", "triggers"], "a workflow has no triggers: remove this, and start it with `hwcode run`"),
    (&["jobs", "stages"], "the parts of a workflow are its `phases`"),
    (&["needs", "depends_on", "then", "goto"], "phases run from top to bottom; `next` changes that"),
    (&["command", "script", "shell"], "a phase runs a command with `run`"),
    (&["approve", "approval", "confirm"], "a person approves at a `gate`"),
    (&["retries", "retry", "max_attempts"], "write `budget: { attempts: 3 }`"),
    (&["when", "condition"], "a condition is the `if` of a check, or of a route in `next`"),
];

const PLACES: [(&[Key], &str); 7] = [
    (ALLOW, "under a phase's `allow`"),
    (PHASE, "to a phase: indent it one level below the phase's name"),
    (BUDGET, "under `budget`"),
    (GATE, "under a phase's `gate`"),
    (ROUTE, "to a route, as in `next: [{ if: CONDITION, to: PHASE }, { to: done }]`"),
    (CHECK, "to an entry of a phase's `checks`"),
    (WORKFLOW, "at the top of the file, with no indentation"),
];

/// Where a key belongs that was indented as if it named a phase.
pub(super) fn misplaced(name: &str) -> Option<String> {
    let mut places = PLACES.iter().filter(|(keys, _)| ["prompt", "version"].contains(&keys[0].name));
    places.find(|(keys, _)| keys.iter().any(|key| key.name == name)).map(|(_, place)| format!("it belongs {place}"))
}

/// How to mend a key that `known` lacks.
pub(super) fn advice(name: &str, value: &Node, known: &[Key]) -> String {
    let foreign = FOREIGN.iter().find(|(words, _)| words.contains(&name)).map(|(_, advice)| (*advice).to_owned());
    let place = PLACES.iter().find(|(keys, _)| keys.iter().any(|key| key.name == name));
    let names = || known.iter().map(|key| key.name);
    let is_field = names().any(|name| name == "choices");
    match (foreign, place) {
        _ if is_field && ["label", "prompt", "question", "ask", "title", "text"].contains(&name) => {
            "a field's question is its `description`".to_owned()
        }
        _ if is_field && ["options", "values", "enum"].contains(&name) => "write `choices: [a, b]`".to_owned(),
        _ if name == "steps" && names().any(|name| name == "phases") => FOREIGN[1].1.to_owned(),
        (Some(advice), _) => advice,
        (None, Some((_, place))) => format!("`{name}` belongs {place}"),
        (None, None) if name.contains(':') => "put a space after the `:`".to_owned(),
        (None, None) if nearest(name, &names().collect::<Vec<_>>()).is_some() => did_you_mean(name, names()),
        (None, None) if WORK.iter().any(|work| value.get(work).is_some()) => {
            "if this is a phase, indent it one level below `phases`".to_owned()
        }
        (None, None) if name.contains(' ') && matches!(value.shape, Shape::Null) => {
            "inside `{ }`, put text that holds a comma in quotes".to_owned()
        }
        (None, None) => did_you_mean(name, names()),
    }
}
