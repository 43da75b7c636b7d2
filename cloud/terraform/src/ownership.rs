//! What a plan would make, and what it would do to anything that the project's runs did not make.

use std::collections::{BTreeMap, BTreeSet};

use hwcode_cloud::{
    Connection, Existence, Ledger, Lookup, Resource, policy_widening, terraform_has_lookup, terraform_may_adopt,
};
use hwcode_core::{Fault, some_of};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::job::Job;
use crate::summary::{Kind, list};

const EVERYWHERE: [&str; 4] = ["0.0.0.0/0", "::/0", "*", "Internet"];
/// Policies of AWS that let a function or a task do no more than run.
const EXECUTION_POLICY: [&str; 2] = [":aws:policy/service-role/", "ExecutionRole"];
/// Types that give someone a role or a key, whatever their attributes.
const GRANTS: [&str; 6] =
    ["_role_assignment", "_iam_member", "_iam_binding", "_access_key", "_account_key", "_role_binding"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ownership {
    /// Why the apply must be asked about, whatever the person has allowed in advance.
    pub concerns: Vec<String>,
    /// The addresses of what it surely makes, and of what it may only take over.
    pub made: Vec<String>,
    pub unsure: Vec<String>,
    pub lookups: BTreeMap<String, Lookup>,
}

/// What a plan is judged against.
pub(crate) struct Account<'a> {
    pub ledger: &'a Ledger,
    /// The state's name in the ledger.
    pub state: &'a str,
    /// The run's, or else the Runner's. Its region is empty if no gate named one.
    pub connection: &'a Connection,
}

impl Account<'_> {
    fn made(&self) -> impl Iterator<Item = &Resource> {
        self.ledger.all().filter(|it| it.is_made() && it.state == self.state)
    }

    /// An address that holds another id than the ledger knows was replaced by someone else.
    fn owns(&self, change: &Value) -> bool {
        let address = change.get("previous_address").unwrap_or(&change["address"]).as_str().unwrap_or_default();
        let is_same =
            |it: &Resource| change["change"]["before"]["id"].as_str().is_none_or(|id| id == it.id || it.id == address);
        self.made().any(|it| it.aliases == [address] && is_same(it))
    }

    /// Whether what a lookup found is the project's own, such as the bucket that a policy is put on.
    fn owns_found(&self, kind: &str, lookup: &Lookup) -> bool {
        let is_named = |it: &Resource| kind.starts_with(&format!("{}_", it.kind)) && lookup.argv.contains(&it.id);
        self.made().any(|it| is_named(it) || (it.kind != kind && it.lookup.as_ref() == Some(lookup)))
    }

    /// Terraform also destroys what depends on a target.
    pub fn require_only(&self, targets: &[String], plan: &Value) -> Result<(), Fault> {
        let is_stray = |change: &&Value| !targets.iter().any(|it| change["address"] == *it) || !self.owns(change);
        let strays: Vec<_> = changes(plan).map(|(_, change)| change).filter(is_stray).map(address).collect();
        if strays.is_empty() {
            return Ok(());
        }
        Err(Fault::new(format!(
            "Terraform would also destroy or change {}, which this run did not make",
            some_of(&strays)
        ))
        .cause("that depends on what the run made, or has taken its place, so nothing was destroyed")
        .hint("first clean up the run that made it, or apply a configuration in which it no longer depends on them"))
    }
}

fn changes(plan: &Value) -> impl Iterator<Item = (Kind, &Value)> {
    list(&plan["resource_changes"]).filter_map(|change| Some((Kind::of(change)?, change)))
}

fn address(change: &Value) -> String {
    change["address"].as_str().unwrap_or_default().to_owned()
}

impl Ownership {
    pub async fn of(plan: &Value, account: &Account<'_>, job: &mut Job<'_>) -> Result<Self, Fault> {
        let mut ownership = Self::default();
        let mut older = Vec::new();
        let mut adopted = Vec::new();
        for (kind, change) in changes(plan) {
            if kind != Kind::Create {
                older.extend((!account.owns(change)).then(|| address(change)));
                continue;
            }
            match ownership.look_before(change, plan, account, job).await? {
                Existence::Missing => ownership.made.push(address(change)),
                Existence::Found => adopted.push(address(change)),
                Existence::Unknown => ownership.unsure.push(address(change)),
            }
        }
        let widening = changes(plan).filter_map(|(_, change)| {
            Some(format!("{} ({})", address(change), widening(change, &account.connection.account)?))
        });
        let found = [
            (older, "it changes {}, which no run of this project made"),
            (adopted, "it would take over or change what exists already as {}, and cleanup will leave that"),
            (ownership.unsure.clone(), "the account did not say whether {} exists, so it may change an older resource"),
            (widening.collect(), "it widens access: {}"),
            (other_regions(plan, account.connection), "it works in {}, which is not this run's region"),
            (other_accounts(plan, account.connection)?, "a provider sets {}, so it may act in another account"),
        ];
        let concerns = found.into_iter().filter(|(names, _)| !names.is_empty());
        ownership.concerns = concerns.map(|(names, clause)| clause.replace("{}", &some_of(&names))).collect();
        Ok(ownership)
    }

    /// Whether a creation would find something in its place.
    async fn look_before(
        &mut self,
        change: &Value,
        plan: &Value,
        account: &Account<'_>,
        job: &mut Job<'_>,
    ) -> Result<Existence, Fault> {
        let kind = change["type"].as_str().unwrap_or_default();
        let mut attributes = change["change"]["after"].clone();
        if !terraform_has_lookup(&account.connection.provider, kind) {
            let overwrites = members(&attributes).any(|(name, value)| name.contains("overwrite") && *value == true);
            let is_new = !overwrites && (!terraform_may_adopt(kind) || is_part_of_new(change, plan, account));
            return Ok(if is_new { Existence::Missing } else { Existence::Unknown });
        }
        // Before version 6, AWS's provider gives a resource no region of its own.
        if attributes.is_object() && attributes["region"].is_null() {
            match Vec::from_iter(BTreeSet::from_iter(provider_arguments(plan, "region")))[..] {
                [] => {}
                [Some(region)] => attributes["region"] = region.into(),
                _ => return Ok(Existence::Unknown),
            }
        }
        // A name that is not known yet comes from something that this plan makes.
        let Some(lookup) = Lookup::for_terraform(account.connection, kind, &attributes) else {
            return Ok(Existence::Missing);
        };
        if account.owns_found(kind, &lookup) {
            return Ok(Existence::Missing);
        }
        let existence = match self.lookups.iter().find(|(_, earlier)| **earlier == lookup) {
            Some(_) => Existence::Missing,
            None => job.look_up(&lookup).await?,
        };
        if existence == Existence::Missing {
            self.lookups.insert(address(change), lookup);
        }
        Ok(existence)
    }
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether it is set on a resource that this plan or the project made, as an `aws_ecr_repository_policy` is on its
/// `repository`. The type's name says which attribute names that resource.
fn is_part_of_new(change: &Value, plan: &Value, account: &Account) -> bool {
    let kind = change["type"].as_str().unwrap_or_default();
    let whole = kind.rsplit_once('_').map_or("", |(whole, _)| whole);
    let names_the_whole = |name: &str| {
        let noun = ["_id", "_arn", "_name"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        format!("{whole}_").contains(&format!("_{noun}_"))
    };
    let is_whole = |other: &str| kind.starts_with(&format!("{other}_"));
    let is_planned = |name: &str| {
        let mut creations = changes(plan).filter(|(kind, _)| *kind == Kind::Create).map(|(_, other)| other);
        creations.any(|other| {
            let other_kind = other["type"].as_str().unwrap_or_default();
            is_whole(other_kind) && !terraform_may_adopt(other_kind) && other["change"]["after"]["name"] == name
        })
    };
    let change = &change["change"];
    let known = members(&change["after"]).filter(|(name, _)| names_the_whole(name)).filter_map(|(_, it)| it.as_str());
    match known.collect::<Vec<_>>()[..] {
        [] => members(&change["after_unknown"]).any(|(name, is_unknown)| *is_unknown == true && names_the_whole(name)),
        [name, ..] => is_planned(name) || account.made().any(|it| is_whole(&it.kind) && it.id == name),
    }
}

fn widening(change: &Value, account: &str) -> Option<&'static str> {
    let kind = change["type"].as_str().unwrap_or_default();
    let change = &change["change"];
    let mut changed = change["after"].as_object()?.iter().filter(|(name, value)| change["before"][*name] != **value);
    let is_inbound = !kind.contains("egress") && change["after"]["type"] != "egress";
    let by_value = changed.find_map(|(name, value)| {
        policy_widening(value, account).or_else(|| attribute_widening(name, value).filter(|_| is_inbound))
    });
    let is_policy_unknown = kind.ends_with("_policy") && change["after_unknown"]["policy"] == true;
    let by_kind = match () {
        () if is_policy_unknown => Some("its policy is known only after the apply"),
        () if GRANTS.iter().any(|ending| kind.ends_with(ending)) => Some("it gives someone a role or a key"),
        () if kind == "aws_lambda_function_url" && change["after"]["authorization_type"] == "NONE" => {
            Some("anyone can call it")
        }
        () => None,
    };
    by_value.or(by_kind)
}

fn attribute_widening(name: &str, value: &Value) -> Option<&'static str> {
    let text = value.as_str().unwrap_or_default();
    match (name, value) {
        ("egress" | "route" | "destination_cidr_block" | "input" | "tags" | "tags_all", _) => None,
        (_, Value::Array(items)) => items.iter().find_map(|item| attribute_widening(name, item)),
        (_, Value::Object(members)) => members.iter().find_map(|(name, member)| attribute_widening(name, member)),
        ("acl", _) if text.starts_with("public") || text.starts_with("authenticated") => Some("its ACL lets others in"),
        ("principal", _) if text == "*" => Some("anyone can call it"),
        ("publicly_accessible", Value::Bool(true)) => Some("it can be reached from the internet"),
        ("block_public_acls" | "block_public_policy" | "restrict_public_buckets", Value::Bool(false)) => {
            Some("it lifts a block on public access")
        }
        ("policy_arn" | "managed_policy_arns", Value::String(_))
            if !EXECUTION_POLICY.iter().all(|it| text.contains(it)) =>
        {
            Some("it attaches a policy whose rights cannot be read here")
        }
        _ if (name.contains("cidr") || name.starts_with("source_")) && EVERYWHERE.contains(&text) => {
            Some("it opens a port to everyone")
        }
        _ => None,
    }
}

/// Each argument of this name in a provider's block, with its value if that is a constant or a variable.
fn provider_arguments<'p>(plan: &'p Value, name: &str) -> Vec<Option<&'p str>> {
    let mut found = Vec::new();
    let providers = plan["configuration"]["provider_config"].as_object().into_iter().flatten();
    for arguments in providers.map(|(_, provider)| &provider["expressions"]) {
        let blocks = [arguments].into_iter().chain(list(&arguments["assume_role"]));
        for expression in blocks.filter_map(|block| block.get(name)) {
            let variable = match list(&expression["references"]).filter_map(Value::as_str).collect::<Vec<_>>()[..] {
                [only] => only.strip_prefix("var.").and_then(|name| plan["variables"][name]["value"].as_str()),
                _ => None,
            };
            found.push(expression["constant_value"].as_str().or(variable));
        }
    }
    found
}

/// The regions that the plan's resources and providers name.
pub(crate) fn regions(plan: &Value) -> BTreeSet<String> {
    let of_resources = changes(plan).filter_map(|(_, it)| {
        let values = if it["change"]["after"].is_null() { &it["change"]["before"] } else { &it["change"]["after"] };
        values["region"].as_str().or(values["location"].as_str())
    });
    let of_resources: Vec<_> = of_resources.collect();
    let computed = of_resources.is_empty().then_some("(computed)");
    let named =
        provider_arguments(plan, "region").into_iter().filter_map(|region| region.or(computed)).chain(of_resources);
    named.map(|name| name.to_lowercase().replace(' ', "")).filter(|name| !name.is_empty() && name != "global").collect()
}

fn other_regions(plan: &Value, connection: &Connection) -> Vec<String> {
    regions(plan).into_iter().filter(|region| !connection.region.is_empty() && *region != connection.region).collect()
}

/// The arguments that may lead to another account. One that surely does is an error.
fn other_accounts(plan: &Value, connection: &Connection) -> Result<Vec<String>, Fault> {
    let mut doubtful = Vec::new();
    for name in ["role_arn", "subscription_id", "project", "profile", "access_key", "impersonate_service_account"] {
        for value in provider_arguments(plan, name) {
            let account = match (name, connection.provider.as_str()) {
                ("role_arn", "aws") => value.and_then(|role| role.split(':').nth(4)),
                ("subscription_id", "azure") | ("project", "google") => value,
                _ => None,
            };
            match account {
                Some(account) if account == connection.account => {}
                Some(account) if !connection.profile.is_empty() => {
                    return Err(Fault::new(format!("a provider's `{name}` leads to account {account}"))
                        .cause(format!("this run works in account {}", connection.account))
                        .hint("start a run with credentials for that account"));
                }
                _ => doubtful.push(format!("`{name}`")),
            }
        }
    }
    Ok(doubtful)
}
