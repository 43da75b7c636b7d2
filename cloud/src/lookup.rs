//! Asking the account whether a resource exists. Many creations succeed on what is there already, so a command's name
//! does not tell whether it made anything.

use std::sync::LazyLock;

use hwcode_core::{Fault, Link};
use hwcode_sandbox::Exit;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::call::{Call, Captured, Failure, failure, search};
use crate::catalog::{Grammar, TERRAFORM_TYPES, kebab};
use crate::command::Command;
use crate::concerns::{is_own_name, is_subject};
use crate::ledger::{creates, recipe};
use crate::{Class, Cloud, Connection, Provider};

/// What `az` and `aws` exit with when they do not understand their arguments, and a shell when it finds no program.
const USAGE_ERRORS: [Exit; 3] = [Exit::Code(2), Exit::Code(252), Exit::Code(127)];

/// A read that finds one resource.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookup {
    pub argv: Vec<String>,
    /// For a read that succeeds either way: it gives something only if the resource exists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Existence {
    Missing,
    Found,
    #[default]
    Unknown,
}

/// What the account said.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub existence: Existence,
    /// The read that settled it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lookup: Option<Lookup>,
    /// For a manifest: those of its objects that exist.
    #[serde(skip)]
    pub(crate) objects: Vec<String>,
}

pub(crate) type Values<'v> = dyn Fn(&str) -> Option<String> + 'v;

/// `None` if a value is not known.
fn fill_text(template: &str, value: &Values) -> Option<String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([a-z_@-]+)\}").expect("it is valid"));
    let mut text = String::new();
    let mut end = 0;
    for found in PLACEHOLDER.captures_iter(template) {
        let whole = found.get(0)?;
        text += &template[end..whole.start()];
        text += &value(&found[1])?;
        end = whole.end();
    }
    Some(text + &template[end..])
}

/// A command of a description, as [`crate::catalog::Recipe`] explains them. It is split before it is filled, so a value
/// stays one argument.
pub(crate) fn fill_command(program: &str, template: &str, value: &Values) -> Option<Vec<String>> {
    let mut argv = vec![program.to_owned()];
    for word in shlex::split(template)? {
        match word.strip_suffix('?') {
            Some(flags) => {
                let (new, old) = flags.split_once('=').unwrap_or((flags, flags));
                argv.extend(value(old).map(|value| format!("{new}={value}")));
            }
            None => argv.push(fill_text(&word, value)?),
        }
    }
    Some(argv)
}

fn account_value(connection: &Connection, name: &str) -> Option<String> {
    let partition = connection.identity.strip_prefix("arn:").and_then(|rest| rest.split(':').next());
    match name {
        "account" => Some(connection.account.clone()),
        "region" => Some(connection.region.clone()),
        "partition" => Some(partition.unwrap_or("aws").to_owned()),
        _ => None,
    }
}

pub(crate) fn values_of<'v>(
    command: &'v Command,
    connection: &'v Connection,
    id: Option<&'v str>,
) -> impl Fn(&str) -> Option<String> + 'v {
    move |name| match name {
        "id" => id.map(str::to_owned),
        "@first" => command.operands.first().map(|at| command.argv[*at].clone()),
        "@bucket" => command.argv.iter().find_map(|word| crate::concerns::bucket_in(word)).map(str::to_owned),
        "region" if command.region().is_some() => command.region().map(str::to_owned),
        flag if flag.starts_with('-') => command.value_of(flag).map(str::to_owned),
        _ => account_value(connection, name),
    }
}

impl Lookup {
    pub(crate) fn from_template(program: &str, template: &str, value: &Values) -> Option<Self> {
        let (argv, query) = match template.split_once(" | ") {
            Some((argv, query)) => (argv, Some(fill_text(query, value)?)),
            None => (template, None),
        };
        Some(Self { argv: fill_command(program, argv, value)?, query })
    }

    pub(crate) fn for_command(
        template: &str,
        command: &Command,
        connection: &Connection,
        id: Option<&str>,
    ) -> Option<Self> {
        let mut lookup = Self::from_template(&command.cli.program, template, &values_of(command, connection, id))?;
        lookup.argv.extend(command.region_argument());
        Some(lookup)
    }

    /// For a resource of Terraform's with these planned attributes. `None` if its name is not known yet.
    pub fn for_terraform(connection: &Connection, kind: &str, attributes: &Value) -> Option<Self> {
        let cli = Provider::named(&connection.provider).ok()?.cli();
        let attribute = |name: &str| attributes[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let value = |name: &str| attribute(name).or_else(|| account_value(connection, name));
        let mut lookup = Self::from_template(&cli.program, cli.terraform.get(kind)?, &value)?;
        let region = cli.region_flags.0.first().zip(attribute("region"));
        lookup.argv.extend(region.map(|(flag, region)| format!("{flag}={region}")));
        Some(lookup)
    }

    /// From what the read printed.
    pub fn existence_in(&self, ran: &Captured) -> Existence {
        let Ok(command) = Command::parse(&self.argv) else { return Existence::Unknown };
        match ran.succeeded(command.cli) {
            true if self.query.is_none() => Existence::Found,
            true => match self.result_in(ran) {
                Ok(Some(_)) => Existence::Found,
                Ok(None) => Existence::Missing,
                Err(_) => Existence::Unknown,
            },
            false if !USAGE_ERRORS.contains(&ran.exit) && failure(&command, ran) == Failure::Missing => {
                Existence::Missing
            }
            false => Existence::Unknown,
        }
    }

    /// What its query gives, unless that is empty.
    pub(crate) fn result_in(&self, ran: &Captured) -> Result<Option<Value>, String> {
        let json = match ran.json() {
            None if ran.stdout.trim().is_empty() => Value::Null,
            json => json.ok_or("the answer is not JSON")?,
        };
        let found = search(self.query.as_deref().unwrap_or("@"), &json)?;
        Ok(Some(found).filter(|found| !found.is_null() && found.as_array().is_none_or(|items| !items.is_empty())))
    }
}

/// Whether Terraform's creation of this type could succeed on one that exists.
pub fn terraform_may_adopt(kind: &str) -> bool {
    !TERRAFORM_TYPES.new.has(kind) || TERRAFORM_TYPES.except.has(kind)
}

/// Whether the account can be asked about a resource of this type.
pub fn terraform_has_lookup(provider: &str, kind: &str) -> bool {
    Provider::named(provider).is_ok_and(|provider| provider.cli().terraform.contains_key(kind))
}

/// With a token that was used before, a provider answers with the resource that it made then.
fn has_idempotency_token(command: &Command) -> bool {
    let endings = ["client-token", "client-request-token", "idempotency-token"];
    command.flags.iter().any(|flag| endings.iter().any(|ending| kebab(&flag.name).ends_with(ending)))
}

/// Whether the command could succeed on a resource that exists.
pub(crate) fn needs_lookup(command: &Command) -> bool {
    if command.cli.grammar == Grammar::Verb {
        return command.cli.program == "kubectl" && command.name == "apply";
    }
    let has_name = || command.flags.iter().any(|flag| is_own_name(command, &flag.name));
    creates(command)
        && match recipe(command) {
            _ if has_idempotency_token(command) => true,
            Some(recipe) if recipe.may_adopt => true,
            Some(recipe) if let Some(find) = &recipe.find => !find.contains("{id}"),
            Some(_) if command.cli.grammar == Grammar::Operation => false,
            _ => !command.cli.lookup_verbs.0.is_empty() && (command.cli.grammar != Grammar::Operation || has_name()),
        }
}

/// The reads that might tell, of which the first that the CLI understands decides.
fn lookups(command: &Command, connection: &Connection) -> Vec<Lookup> {
    let with_flags = |start: Vec<String>, is_kept: &dyn Fn(&str) -> bool| {
        let kept = command.flags.iter().filter(|flag| is_kept(&flag.name));
        let flags = kept.flat_map(|flag| {
            let end = flag.value.map_or(flag.at, |(holder, _)| holder);
            command.argv[flag.at..=end].iter().cloned()
        });
        Lookup { argv: start.into_iter().chain(flags).chain(command.region_argument()).collect(), query: None }
    };
    let is_place = |flag: &str| command.cli.located_by.has(flag);
    if command.cli.grammar == Grammar::Verb {
        return vec![with_flags(["kubectl", "get", "--ignore-not-found"].map(String::from).into(), &is_place)];
    }
    match recipe(command) {
        Some(recipe) if recipe.may_adopt => return Vec::new(),
        Some(recipe) if let Some(find) = &recipe.find => {
            return Lookup::for_command(find, command, connection, None).into_iter().collect();
        }
        _ => {}
    }
    let mut found = Vec::new();
    for verb in &command.cli.lookup_verbs.0 {
        let name = command.name.replacen(&format!(" {}", command.verb_and_object().0), &format!(" {verb}"), 1);
        let words = [command.cli.program.as_str()].into_iter().chain(name.split(' ')).map(String::from);
        let start: Vec<_> = words.chain(command.operands.iter().map(|at| command.argv[*at].clone())).collect();
        found.push(with_flags(start.clone(), &|flag| is_place(flag) || is_own_name(command, flag)));
        found.push(with_flags(start, &|flag| is_place(flag) || is_subject(command, flag)));
    }
    found.dedup();
    // A read of several names fails if any one is missing.
    found.retain(|_| command.operands.len() <= 1);
    found
}

impl Cloud {
    /// Before `call`. Whatever goes wrong leaves it unknown, and then the person is asked.
    pub(crate) async fn look_before(&self, link: &Link, call: &Call, connection: &Connection) -> Answer {
        for lookup in lookups(&call.command, connection) {
            let Ok(read) = call.with_argv(&lookup.argv, link) else { continue };
            let answer = self.ask(link, &read, lookup).await.unwrap_or_default();
            if answer.existence != Existence::Unknown {
                return answer;
            }
        }
        Answer::default()
    }

    pub async fn look_up(&self, link: &Link, lookup: &Lookup) -> Result<Existence, Fault> {
        let read = Call::new(&lookup.argv, String::new(), &link.sandbox, link.root(), link.root());
        let Ok(read) = read else { return Ok(Existence::Unknown) };
        Ok(self.ask(link, &read, lookup.clone()).await?.existence)
    }

    async fn ask(&self, link: &Link, read: &Call, lookup: Lookup) -> Result<Answer, Fault> {
        // Nobody has approved anything yet, so no secret may leave in a name.
        let has_secret = !read.handles().is_empty() && read.command.cli.grammar != Grammar::Verb;
        if has_secret || !matches!(read.classification.class, Class::Read | Class::SecretRead) {
            return Ok(Answer::default());
        }
        let ran = read.run_unmasked(self, link, None).await?;
        let is_manifest = read.command.cli.grammar == Grammar::Verb;
        let objects = ran.json().filter(|_| is_manifest).map(|json| objects_in(&json)).unwrap_or_default();
        let existence = match (is_manifest, ran.succeeded(read.command.cli)) {
            (true, true) if !objects.is_empty() => Existence::Found,
            (true, true) if ran.stdout.trim().is_empty() || ran.json().is_some() => Existence::Missing,
            (true, _) => Existence::Unknown,
            (false, _) => lookup.existence_in(&ran),
        };
        Ok(Answer { existence, lookup: Some(lookup), objects })
    }
}

/// Each as `KIND/NAME`. kubectl prints one object, or a list of them.
fn objects_in(json: &Value) -> Vec<String> {
    let objects = json["items"].as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    let name =
        |it: &Value| Some(format!("{}/{}", it["kind"].as_str()?.to_lowercase(), it["metadata"]["name"].as_str()?));
    objects.iter().filter_map(name).collect()
}
