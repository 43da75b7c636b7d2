//! Why a change must be asked about, whatever the person has allowed in advance.

mod access;
mod subjects;

pub use access::policy_widening;
use hwcode_core::some_of;
pub(crate) use subjects::{bucket_in, foreign, is_own_name, is_subject};

use crate::call::Call;
use crate::catalog::Grammar;
use crate::command::Command;
use crate::ledger::creates;
use crate::lookup::needs_lookup;
use crate::{Answer, Class, Connection, Existence, Ledger, Resource};

/// Each is a lower-case clause. `before` is what the account said of the resource that the call is to make.
pub(crate) fn concerns(call: &Call, before: &Answer, connection: &Connection, ledger: &Ledger) -> Vec<String> {
    let command = &call.command;
    let region = command.region().unwrap_or(&connection.region);
    let owned: Vec<&Resource> = ledger.owned(connection).filter(|it| it.region == region).collect();
    let mut found = Vec::new();
    if needs_lookup(command) {
        found.extend(taking_over(command, before, &owned));
    }
    let is_change = call.classification.class == Class::Change;
    match foreign(command, &owned) {
        Some(names) if names.is_empty() => {}
        Some(names) => {
            let verb = if is_change { "changes" } else { "acts on" };
            found.push(format!("it {verb} {}, which no run of this project made", some_of(&names)));
        }
        None if is_change => found.push("what it changes cannot be told, so that may be an older resource".into()),
        None => {}
    }
    found.extend(access::widening(call, connection).map(|how| format!("it widens access: {how}")));
    found
}

fn taking_over(command: &Command, before: &Answer, owned: &[&Resource]) -> Option<String> {
    let older = match before.existence {
        Existence::Missing => return None,
        Existence::Unknown => {
            return Some(
                "the account did not say whether that name is free, so it may change an older resource".into(),
            );
        }
        Existence::Found if command.cli.grammar == Grammar::Verb => {
            let is_older = |name: &&String| !owned.iter().any(|it| subjects::is_object(command, it, name));
            some_of(&before.objects.iter().filter(is_older).cloned().collect::<Vec<_>>())
        }
        Existence::Found if owned.iter().any(|it| it.lookup == before.lookup) => return None,
        Existence::Found => format!("that {}", crate::ledger::kind_of(command)),
    };
    let reason = format!("{older} exists already, and no run of this project made it, so cleanup will leave it");
    Some(reason).filter(|_| !older.is_empty())
}

/// The region that a command works in, if that is not the one which the run's gate named.
pub(crate) fn other_region<'c>(command: &'c Command, connection: &Connection) -> Option<&'c str> {
    let cli = command.cli;
    let mut flags = command.flags.iter().filter(|flag| {
        command.is_among(flag, &cli.region_flags) || (creates(command) && cli.location_flags.has(&flag.name))
    });
    // A zone's name begins with its region's.
    let is_elsewhere = |place: &&str| {
        let place = place.to_lowercase().replace(' ', "");
        place != connection.region && !place.starts_with(&format!("{}-", connection.region))
    };
    flags.find_map(|flag| command.value(flag).filter(is_elsewhere))
}
