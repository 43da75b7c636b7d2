//! The resources that a command deletes. When in doubt one stays in the ledger: a warning too many costs less.

use super::{Connection, Ledger, Resource};
use crate::command::Command;

/// The active resources that this command would delete, by its operation and the names in it.
pub(crate) fn targets(command: &Command, connection: &Connection, ledger: &Ledger) -> Vec<Resource> {
    let region = command.region().unwrap_or(&connection.region);
    let group = ["--resource-group", "-g"].iter().find_map(|flag| command.value_of(flag));
    let deleted_group = ["--name", "-n"].iter().find_map(|flag| command.value_of(flag)).or(group);
    let is_in = |resource: &Resource, group: &str| {
        resource.id.to_lowercase().contains(&format!("/resourcegroups/{}/", group.to_lowercase()))
    };
    let is_target = |resource: &&Resource| match deleted_group.filter(|_| command.name == "group delete") {
        Some(group) => is_in(resource, group) || (resource.kind == "group" && resource.id == group),
        None if resource.delete.contains(&command.argv) => deletion_of(resource) == Some(&command.argv),
        None => {
            resource.deleted_by.contains(&command.name)
                && resource.region == region
                && group.is_none_or(|group| is_in(resource, group))
                && names(command, resource)
                && !differs_in_place(command, resource)
        }
    };
    let is_trial = command.flags.iter().any(|flag| ["--dry-run", "--generate-cli-skeleton"].contains(&&*flag.name));
    let is_here = |it: &&Resource| it.provider == connection.provider && it.account == connection.account;
    ledger.all().filter(is_here).filter(|_| !is_trial).filter(is_target).cloned().collect()
}

/// Among the commands that delete it, the one that does, as against a login before it or a wait after it.
fn deletion_of(resource: &Resource) -> Option<&Vec<String>> {
    if resource.deleted_by.is_empty() { resource.delete.last() } else { resource.delete.first() }
}

fn is_name_of(resource: &Resource, text: &str) -> bool {
    let text = text.trim_start_matches("s3://").trim_end_matches('/');
    text == resource.id.trim_end_matches('/') || resource.aliases.iter().any(|alias| alias == text)
}

fn names(command: &Command, resource: &Resource) -> bool {
    command.argv.iter().flat_map(|word| word.split(['=', ',', '"'])).any(|part| is_name_of(resource, part))
}

/// Two services of one name in two clusters are told apart by the other flags.
fn differs_in_place(command: &Command, resource: &Resource) -> bool {
    let places = deletion_of(resource).into_iter().flatten().filter_map(|word| word.split_once('='));
    let is_place = |(flag, value): &(&str, &str)| !is_name_of(resource, value) && !command.cli.region_flags.has(flag);
    places.filter(is_place).any(|(flag, value)| command.value_of(flag).is_some_and(|given| given != value))
}

/// What kubectl and Helm say that they removed: `KIND "NAME" deleted`, `release "NAME" uninstalled`.
pub(crate) fn reported_gone(command: &Command, output: &str, ledger: &Ledger) -> Vec<Resource> {
    let namespace = ["--namespace", "-n"].iter().find_map(|flag| command.value_of(flag));
    let id = |line: &str| {
        let [kind, name, rest] = *line.splitn(3, '"').collect::<Vec<_>>() else { return None };
        match rest.split_whitespace().next()? {
            _ if rest.contains("dry run") => None,
            "deleted" => Some(format!("{}/{name}", kind.trim())),
            "uninstalled" => Some(name.to_owned()),
            _ => None,
        }
    };
    let ids: Vec<String> = output.lines().filter_map(id).collect();
    let is_gone = |resource: &&Resource| {
        let own = deletion_of(resource).and_then(|argv| argv.last()?.strip_prefix("--namespace="));
        ids.contains(&resource.id) && resource.deleted_by.is_empty() && own == namespace
    };
    ledger.all().filter(is_gone).cloned().collect()
}
