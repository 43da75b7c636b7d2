//! Tells a resource from another that someone has since made under the same name.

use hwcode_core::{Fault, Link};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::call::Call;
use crate::catalog::{kebab, wildcard};
use crate::{Cloud, Lookup, Resource};

/// How far this machine's clock may be behind the provider's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(60);

impl Cloud {
    /// When the account says that the resource was created, if that is after the run made one of its name.
    pub(crate) async fn created_since(
        &self,
        link: &Link,
        resource: &Resource,
        deletion: &Call,
    ) -> Result<Option<Timestamp>, Fault> {
        let cli = deletion.command.cli;
        let own = cli.creation_times.iter().find(|(kind, _)| wildcard(kind, &resource.kind));
        let id = |name: &str| (name == "id").then(|| resource.id.clone());
        let lookup = own.and_then(|(_, template)| Lookup::from_template(&cli.program, template, &id));
        let (Some(lookup), Some(made)) = (lookup.or(resource.lookup.clone()), self.ledger(link)?.made_at(resource))
        else {
            return Ok(None);
        };
        let Ok(read) = deletion.with_argv(&lookup.argv, link) else { return Ok(None) };
        let answer = lookup.result_in(&read.run_unmasked(self, link, None).await?).ok().flatten();
        Ok(answer.as_ref().and_then(creation_time).filter(|created| created.duration_since(made) > CLOCK_SKEW))
    }
}

/// The earliest, since the parts of a resource may be younger than it is.
fn creation_time(answer: &Value) -> Option<Timestamp> {
    match answer {
        Value::Array(items) => items.iter().filter_map(creation_time).min(),
        Value::Object(fields) => {
            let time_in = |(name, value): (&String, &Value)| match means_creation_time(name) {
                true => timestamp(value),
                false => creation_time(value),
            };
            fields.iter().filter_map(time_in).min()
        }
        _ => None,
    }
}

/// `CreationDate`, `createdAt` and the like. Not `InstanceCreateTime`, which is when a slow creation ended.
fn means_creation_time(name: &str) -> bool {
    let name = kebab(name);
    let is_known = |word: &str| word.starts_with("creat") || ["at", "date", "time", "timestamp"].contains(&word);
    name.contains("creat") && name.split(['-', '_']).all(is_known)
}

/// Providers give RFC 3339, or seconds or milliseconds since 1970.
fn timestamp(value: &Value) -> Option<Timestamp> {
    const FIRST_IN_MILLISECONDS: f64 = 1e11;
    let from_number = |number: f64| {
        Timestamp::from_second(if number < FIRST_IN_MILLISECONDS { number } else { number / 1e3 } as i64).ok()
    };
    value.as_str().map_or_else(|| from_number(value.as_f64()?), |text| text.parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_time_of_creation_is_found_however_a_provider_spells_it() {
        let time = "2026-05-01T10:00:00Z".parse::<Timestamp>().unwrap();
        for answer in [
            json!({ "Table": { "CreationDateTime": "2026-05-01T12:00:00+02:00" } }),
            json!([{ "creationTime": time.as_millisecond() }, { "createdAt": time.as_second() + 5 }]),
            json!({ "timeCreated": "2026-05-01T10:00:00Z", "InstanceCreateTime": "2020-01-01T00:00:00Z" }),
        ] {
            assert_eq!(creation_time(&answer), Some(time), "{answer}");
        }
    }
}
