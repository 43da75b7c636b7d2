//! The resources that a change made, from what it printed.

use serde_json::Value;

use super::{Change, Connection, Ledger, Origin, Resource};
use crate::call::search;
use crate::catalog::{Grammar, Recipe, VERBS, kebab};
use crate::command::Command;
use crate::lookup::{fill_command, needs_lookup, values_of};
use crate::{Answer, Class, Existence, Lookup, shown};

/// Verbs that make something only where a recipe says what.
const RECIPE_VERBS: [&str; 7] = ["attach", "associate", "put", "add", "register", "restore", "subscribe"];
const ID_ENDINGS: [&str; 5] = ["id", "identifier", "name", "arn", "url"];

pub(crate) struct Evidence<'a> {
    /// Null if the output was not JSON.
    pub json: &'a Value,
    pub text: &'a str,
    /// Where the output was lost: the ids that an inspection found.
    pub found: Option<&'a [String]>,
}

pub(crate) fn creates(command: &Command) -> bool {
    let (verb, _) = command.verb_and_object();
    let has_recipe = (RECIPE_VERBS.contains(&verb) || verb == "up") && recipe(command).is_some();
    (VERBS.create.has(verb) || has_recipe) && !command.matches(&command.cli.unrecorded)
}

pub(crate) fn recipe(command: &Command) -> Option<&'static Recipe> {
    command.cli.resources.iter().find(|recipe| command.matches(&recipe.by))
}

/// `before` is what the account said before the command ran.
pub(crate) fn made_by(
    command: &Command,
    evidence: &Evidence,
    before: &Answer,
    connection: &Connection,
    ledger: &Ledger,
) -> Vec<Resource> {
    let blank = Resource {
        provider: connection.provider.clone(),
        account: connection.account.clone(),
        run: ledger.run.clone(),
        origin: Origin::Made,
        kind: kind_of(command),
        region: command.region().unwrap_or(&connection.region).to_owned(),
        ..Resource::default()
    };
    if command.cli.grammar == Grammar::Verb {
        return in_cluster(command, evidence, &blank, ledger);
    }
    if !creates(command) || before.existence == Existence::Found {
        return Vec::new();
    }
    let recipe = recipe(command);
    let by_recipe = recipe.map(|recipe| from_recipe(command, recipe, evidence, connection)).filter(|it| !it.is_empty());
    let mut made = by_recipe.unwrap_or_else(|| match command.cli.grammar {
        _ if RECIPE_VERBS.contains(&command.verb_and_object().0) => Vec::new(),
        Grammar::Operation => from_noun(command, evidence),
        Grammar::GroupsThenNames => from_operands(command, evidence),
        _ => Vec::new(),
    });
    if made.is_empty() && VERBS.create.has(command.verb_and_object().0) {
        let unnamed = [format!("made-by-change-{}", ledger.changes.len())];
        made = evidence.found.unwrap_or(&unnamed).iter().map(|id| (id.clone(), Vec::new())).collect();
    }
    let resource = |(id, mut delete): (String, Vec<Vec<String>>)| {
        delete.iter_mut().for_each(|argv| argv.extend(command.region_argument()));
        let first = delete.first().and_then(|argv| Command::parse(argv).ok()).map(|deletion| deletion.name);
        let also = recipe.and_then(|recipe| recipe.also.clone());
        let mirror = command.name.replacen(command.verb_and_object().0, "delete", 1);
        let mut deleted_by: Vec<String> = first.into_iter().chain(also).chain([mirror]).collect();
        deleted_by.dedup();
        let by_hand = if delete.is_empty() { format!("undo `{}`", shown(&command.argv)) } else { String::new() };
        let origin = match before.existence {
            Existence::Missing if before.lookup.is_some() => Origin::Made,
            _ => origin_unasked(command, &id),
        };
        let by_id = || Lookup::for_command(recipe?.find.as_deref()?, command, connection, Some(&id));
        let whole = recipe.filter(|recipe| recipe.part).and_then(|recipe| command.value_of(recipe.alters.as_ref()?));
        Resource {
            aliases: aliases(&id, evidence.json),
            lookup: before.lookup.clone().or_else(by_id),
            part_of: whole.unwrap_or_default().into(),
            id,
            origin,
            delete,
            deleted_by,
            by_hand,
            ..blank.clone()
        }
    };
    made.into_iter().map(resource).collect()
}

/// Where the account has not said that the name was free, only an id of the provider's own making is surely new.
fn origin_unasked(command: &Command, id: &str) -> Origin {
    let last_part = id.rsplit(['/', ':']).next().unwrap_or(id);
    let is_given = command.argv.iter().flat_map(|word| word.split('=')).any(|value| value == id || value == last_part);
    let is_new = !needs_lookup(command) && (recipe(command).is_some() || !is_given);
    if is_new { Origin::Made } else { Origin::Unknown }
}

/// Release 0.1.0 did not ask the account, and took a resource that Terraform replaced for a new one.
pub(super) fn unrecorded_origin(resource: &Resource, change: &Change) -> Origin {
    match Command::parse(&change.argv) {
        Ok(command) if command.cli.grammar == Grammar::Verb => Origin::Made,
        Ok(command) => origin_unasked(&command, &resource.id),
        Err(_) if change.class == Class::Change && !crate::terraform_may_adopt(&resource.kind) => Origin::Made,
        Err(_) => Origin::Unknown,
    }
}

/// The command's name without its verb.
pub(crate) fn kind_of(command: &Command) -> String {
    let (verb, object) = command.verb_and_object();
    let group = command.name.rsplit_once(' ').map_or("", |(group, _)| group);
    let suffix = match verb {
        "attach" | "associate" | "add" => "-link",
        "mb" => "bucket",
        "subscribe" => "subscription",
        _ => "",
    };
    format!("{group} {}{suffix}", object.join("-")).trim().to_owned()
}

/// Each id, with the commands that delete it.
type Made = Vec<(String, Vec<Vec<String>>)>;

fn from_recipe(command: &Command, recipe: &Recipe, evidence: &Evidence, connection: &Connection) -> Made {
    let ids = evidence.found.map_or_else(|| ids_at(&recipe.id, command, evidence), <[String]>::to_vec);
    let with_deletion = |id: String| {
        let fill = |template| fill_command(&command.cli.program, template, &values_of(command, connection, Some(&id)));
        let deletion = recipe.delete.split(';').map(fill).collect::<Option<_>>().unwrap_or_default();
        (id, deletion)
    };
    ids.into_iter().map(with_deletion).collect()
}

/// A query may also give the name of a flag, which then holds the id.
fn ids_at(source: &str, command: &Command, evidence: &Evidence) -> Vec<String> {
    let found = match source {
        "@first" => return command.operands.first().map(|at| command.argv[*at].clone()).into_iter().collect(),
        flag if flag.starts_with("--") => flag.into(),
        label if evidence.json.is_null() => labelled(evidence.text, label).into(),
        query => search(query, evidence.json).unwrap_or_default(),
    };
    let texts = found.as_array().map_or(std::slice::from_ref(&found), Vec::as_slice).iter().filter_map(Value::as_str);
    texts
        .filter_map(|text| if text.starts_with("--") { command.value_of(text) } else { Some(text) })
        .map(Into::into)
        .collect()
}

/// The rest of the line `LABEL: …`.
fn labelled<'t>(text: &'t str, label: &str) -> Option<&'t str> {
    text.lines().find_map(|line| Some(line.strip_prefix(label)?.strip_prefix(':')?.trim()))
}

/// `CreateThing` answers with a `ThingId` or the like, which `DeleteThing` takes.
fn from_noun(command: &Command, evidence: &Evidence) -> Made {
    let (verb, object) = command.verb_and_object();
    let (noun, mut texts) = (object.concat(), Vec::new());
    collect_texts("", evidence.json, &mut texts);
    texts.retain(|(_, id)| evidence.found.is_none_or(|found| found.iter().any(|wanted| wanted == id)));
    let is_id = |key: &str, ending: &str| kebab(key).replace('-', "") == format!("{noun}{ending}");
    let found = ID_ENDINGS.iter().find_map(|ending| texts.iter().find(|(key, _)| is_id(key, ending)));
    let Some((key, id)) = found else {
        let name = command.flags.iter().find(|flag| flag.name.to_lowercase().ends_with("name"));
        let given = name.and_then(|flag| command.value(flag)).filter(|_| evidence.found.is_none());
        let plain = texts.iter().find(|(key, _)| ID_ENDINGS.contains(&&*key.to_lowercase())).map(|(_, id)| *id);
        return plain.or(given).map(|id| (id.to_owned(), Vec::new())).into_iter().collect();
    };
    let [service, operation] = [0, 1].map(|word| command.argv[command.words[word]].as_str());
    let rest = &operation[operation.to_lowercase().find(verb).map_or(0, |at| at + verb.len())..];
    let (operation, flag) = match operation.contains('-') {
        true => (format!("delete{rest}"), format!("--{}={id}", kebab(key))),
        false => (format!("Delete{rest}"), format!("--{key}={id}")),
    };
    vec![((*id).to_owned(), vec![vec![command.cli.program.clone(), service.to_owned(), operation, flag]])]
}

/// `GROUP create NAME` is undone by `GROUP delete NAME`.
fn from_operands(command: &Command, evidence: &Evidence) -> Made {
    let mut ids: Vec<String> = evidence.found.map(<[String]>::to_vec).unwrap_or_default();
    if ids.is_empty() {
        ids = command.operands.iter().map(|at| command.argv[*at].clone()).collect();
    }
    if ids.is_empty() {
        ids = ids_at("name || [].name", command, evidence);
    }
    let group = command.words[..command.words.len() - 1].iter().map(|at| command.argv[*at].clone());
    let places = command.flags.iter().filter(|flag| command.cli.located_by.has(&flag.name)).map(|flag| {
        command
            .value(flag)
            .filter(|_| flag.name != "--global")
            .map_or(flag.name.clone(), |it| format!("{}={it}", flag.name))
    });
    let argv = |id: &String| {
        let start = std::iter::once(command.cli.program.clone()).chain(group.clone());
        start.chain(["delete".to_owned(), id.clone()]).chain(places.clone()).collect()
    };
    ids.iter().map(|id| (id.clone(), vec![argv(id)])).collect()
}

/// kubectl prints `KIND/NAME created`, and Helm `REVISION: 1` for a new release.
fn in_cluster(command: &Command, evidence: &Evidence, blank: &Resource, ledger: &Ledger) -> Vec<Resource> {
    let (program, text) = (command.cli.program.as_str(), evidence.text);
    let is_trial = command.flags.iter().any(|flag| flag.name == "--dry-run");
    let (verb, ids): (&str, Vec<&str>) = match (program, evidence.found) {
        ("docker", _) => return Vec::new(),
        _ if is_trial => return Vec::new(),
        ("helm", Some(found)) => ("uninstall", found.iter().map(String::as_str).collect()),
        ("helm", None) => (
            "uninstall",
            labelled(text, "NAME").filter(|_| labelled(text, "REVISION") == Some("1")).into_iter().collect(),
        ),
        (_, Some(found)) => ("delete", found.iter().map(String::as_str).collect()),
        (_, None) => {
            let made = text.lines().filter_map(|line| line.strip_suffix(" created"));
            let exposed = text.lines().filter_map(|line| line.strip_suffix(" exposed"));
            ("delete", made.chain(exposed).collect())
        }
    };
    let namespace = ["--namespace", "-n"].iter().find_map(|flag| command.value_of(flag));
    let resource = |id: &str| {
        let deletion = [program, verb, id].map(String::from).into_iter();
        let deletion = deletion.chain(namespace.map(|namespace| format!("--namespace={namespace}"))).collect();
        Resource {
            // The output was lost, so nothing shows that the object is new.
            origin: if evidence.found.is_some() { Origin::Unknown } else { Origin::Made },

            kind: if program == "helm" { "helm release" } else { "kubernetes" }.into(),
            id: id.into(),
            delete: ledger.cluster_login.iter().cloned().chain([deletion]).collect(),
            ..blank.clone()
        }
    };
    ids.into_iter().map(resource).collect()
}

fn collect_texts<'v>(key: &'v str, value: &'v Value, texts: &mut Vec<(&'v str, &'v str)>) {
    match value {
        Value::String(text) => texts.push((key, text)),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(key, item, texts)),
        Value::Object(members) => members.iter().for_each(|(key, value)| collect_texts(key, value, texts)),
        _ => {}
    }
}

/// An ARN that ends in the id, and the last part of an id that is a path.
fn aliases(id: &str, output: &Value) -> Vec<String> {
    let mut texts = Vec::new();
    collect_texts("", output, &mut texts);
    let arn = texts.into_iter().map(|(_, text)| text).find(|text| text.starts_with("arn:") && text.contains(id));
    let last = id.rsplit(['/', ':']).next().filter(|_| id.contains('/'));
    arn.into_iter().chain(last).filter(|alias| *alias != id).map(Into::into).collect()
}
