//! Which resources a command acts on, and whether the project's runs made them. In doubt they did not.

use crate::Resource;
use crate::catalog::{Grammar, kebab};
use crate::command::Command;
use crate::ledger::{creates, kind_of, recipe, service_of};

const ID_ENDINGS: [&str; 10] = ["name", "names", "id", "ids", "arn", "arns", "url", "identifier", "identifiers", "n"];
const BUCKET_SCHEMES: [&str; 4] = ["s3://", "gs://", "oss://", "cos://"];
const GROUP_FLAGS: [&str; 2] = ["--resource-group", "-g"];

struct Subject {
    /// What its flag calls it, as `table` in `--table-name`. Empty for `--name` and for an operand.
    noun: String,
    name: String,
}

pub(crate) fn bucket_in(address: &str) -> Option<&str> {
    BUCKET_SCHEMES.iter().find_map(|scheme| address.strip_prefix(scheme))?.split('/').next()
}

/// The flag without its dashes, and without its ending if that only says "name" or "id".
fn noun_of(flag: &str) -> (String, bool) {
    let spelt = kebab(flag.trim_start_matches('-'));
    let (noun, ending) = spelt.rsplit_once('-').unwrap_or(("", &spelt));
    if ID_ENDINGS.contains(&ending) { (noun.to_owned(), true) } else { (spelt.clone(), false) }
}

pub(crate) fn is_subject(command: &Command, flag: &str) -> bool {
    let cli = command.cli;
    (noun_of(flag).1 || cli.subject_flags.has(flag)) && !cli.setting_flags.has(flag) && !cli.region_flags.has(flag)
}

fn is_of_kind(noun: &str, kind: &str) -> bool {
    let squeezed = |text: &str| text.trim_end_matches('s').replace('-', "");
    squeezed(kind).ends_with(&squeezed(noun))
}

/// Whether this flag of a creation names the new resource.
pub(crate) fn is_own_name(command: &Command, flag: &str) -> bool {
    is_subject(command, flag) && is_of_kind(&noun_of(flag).0, &kind_of(command))
}

/// The names of the resources that it alters and that are not among `owned`. `None` if it does not say which.
pub(crate) fn foreign(command: &Command, owned: &[&Resource]) -> Option<Vec<String>> {
    if command.cli.grammar == Grammar::Verb {
        return foreign_objects(command, owned);
    }
    if hides_its_arguments(command) {
        return None;
    }
    let subjects = match recipe(command).filter(|_| command.cli.grammar == Grammar::Operation) {
        _ if !creates(command) => {
            let mut subjects = in_flags(command, |flag| is_subject(command, flag));
            subjects.extend(in_operands(command));
            Some(subjects).filter(|subjects| !subjects.is_empty())?
        }
        recipe => {
            let altered = recipe.and_then(|recipe| recipe.alters.as_deref());
            if altered.is_some_and(|flag| command.value_of(flag).is_none()) {
                return None;
            }
            let is_its_own = |flag: &str| is_own_name(command, flag) || recipe.is_some_and(|recipe| recipe.id == flag);
            let is_other =
                |flag: &str| is_subject(command, flag) && !is_its_own(flag) && !command.cli.reference_flags.has(flag);
            in_flags(command, |flag| Some(flag) == altered || is_other(flag))
        }
    };
    let is_foreign = |subject: &Subject| !owned.iter().any(|resource| names(command, subject, resource));
    Some(subjects.into_iter().filter(is_foreign).map(|subject| format!("`{}`", subject.name)).collect())
}

/// Arguments in a file, or a flag that is given again in full or in short, of which the CLI takes the last.
fn hides_its_arguments(command: &Command) -> bool {
    let is_in_a_file = |name: &str| name.starts_with("--cli-i") || name == "--cli-jsonInput";
    let is_repeated = |(index, flag): (usize, &crate::command::Flag)| {
        let mut earlier = command.flags[..index].iter().filter(|it| is_subject(command, &it.name));
        command.cli.abbreviates && earlier.any(|it| it.name.starts_with(&flag.name))
    };
    command.flags.iter().any(|flag| is_in_a_file(&flag.name)) || command.flags.iter().enumerate().any(is_repeated)
}

fn in_flags(command: &Command, is_wanted: impl Fn(&str) -> bool) -> Vec<Subject> {
    let mut subjects = Vec::new();
    for (index, flag) in command.flags.iter().enumerate().filter(|(_, flag)| is_wanted(&flag.name)) {
        let Some((holder, _)) = flag.value else { continue };
        let end = command.flags.get(index + 1).map_or(command.argv.len(), |next| next.at);
        let listed = command.argv[holder + 1..end].iter().map(String::as_str);
        for value in command.value(flag).into_iter().chain(listed) {
            let names = serde_json::from_str(value).unwrap_or_else(|_| vec![value.to_owned()]);
            subjects.extend(names.into_iter().map(|name| Subject { noun: noun_of(&flag.name).0, name }));
        }
    }
    subjects
}

fn in_operands(command: &Command) -> Vec<Subject> {
    let is_transfer = command.matches(&command.cli.transfers);
    let is_named = |(at, word): &(usize, &String)| match is_transfer {
        true => bucket_in(word).is_some(),
        false => command.operands.contains(at),
    };
    let named = command.argv.iter().enumerate().filter(is_named);
    named.map(|(_, word)| Subject { noun: String::new(), name: word.clone() }).collect()
}

/// One name can belong to a table, a role and a bucket, so the kind and the place must fit too.
fn names(command: &Command, subject: &Subject, resource: &Resource) -> bool {
    if let Some(bucket) = bucket_in(&subject.name) {
        return is_of_kind("bucket", &resource.kind) && bucket_in(&resource.id).unwrap_or(&resource.id) == bucket;
    }
    // An attachment has the id of what was attached.
    if !resource.is_called(&subject.name) || resource.kind.ends_with("-link") {
        return false;
    }
    let is_unique = ["arn:", "http", "/subscriptions/"].iter().any(|start| subject.name.starts_with(start));
    if is_unique && resource.id == subject.name {
        return true;
    }
    let last_word = resource.kind.rsplit([' ', '-']).next().unwrap_or_default().trim_end_matches('s');
    let is_right_kind = match subject.noun.trim_end_matches('s') {
        "resource" => true,
        "" => command.name.contains(last_word),
        noun => is_of_kind(noun, &resource.kind),
    };
    is_right_kind && resource.service() == service_of(&command.name) && is_in_same_place(command, resource)
}

fn is_in_same_place(command: &Command, resource: &Resource) -> bool {
    let is_same = |flag: &crate::command::Flag| match command.value(flag) {
        Some(group) if GROUP_FLAGS.contains(&&*flag.name) => {
            resource.id.to_lowercase().contains(&format!("/resourcegroups/{}/", group.to_lowercase()))
        }
        Some(place) => resource.delete.iter().flatten().any(|word| *word == format!("{}={place}", flag.name)),
        None => true,
    };
    command.flags.iter().filter(|flag| command.cli.located_by.has(&flag.name)).all(is_same)
}

/// `apply` is judged by the objects of its manifest, and what only creates alters nothing.
fn foreign_objects(command: &Command, owned: &[&Resource]) -> Option<Vec<String>> {
    let mut words = command.name.split(' ').filter(|word| !word.contains('=') && !word.ends_with('-'));
    match words.next()? {
        "apply" if command.name == "apply" => return Some(Vec::new()),
        "create" | "expose" | "install" | "package" => return Some(Vec::new()),
        "set" | "rollout" => _ = words.next(),
        _ => {}
    }
    let object = match words.collect::<Vec<_>>()[..] {
        [object] if object.contains('/') => object.to_owned(),
        [kind, name] if !kind.contains('/') => format!("{kind}/{name}"),
        _ => return None,
    };
    let is_owned = owned.iter().any(|resource| is_object(command, resource, &object));
    Some(if is_owned { Vec::new() } else { vec![format!("`{object}`")] })
}

/// `object` is `KIND/NAME`, with or without the kind's group.
pub(super) fn is_object(command: &Command, resource: &Resource, object: &str) -> bool {
    let parts = |object: &str| {
        let (kind, name) = object.split_once('/')?;
        Some((kind.split('.').next()?.trim_end_matches('s').to_owned(), name.to_owned()))
    };
    let namespace = ["--namespace", "-n"].iter().find_map(|flag| command.value_of(flag));
    let own_namespace = resource.delete.last().and_then(|argv| argv.last()?.strip_prefix("--namespace="));
    resource.kind == "kubernetes" && parts(&resource.id) == parts(object) && own_namespace == namespace
}
