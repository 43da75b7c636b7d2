//! Whether a change lets more people or programs in.

use serde_json::Value;

use crate::Connection;
use crate::call::Call;
use crate::catalog::Grammar;

/// Actions that cannot be held to one resource, and that give away nothing.
const HARMLESS_ANYWHERE: [&str; 5] =
    ["logs:createlog", "logs:putlogevents", "xray:put", "cloudwatch:putmetricdata", "ecr:getauthorizationtoken"];
/// Actions with which their holder can get any other.
const ESCALATING: [&str; 4] = ["*", "iam:", "sts:", "organizations:"];

pub(super) fn widening(call: &Call, connection: &Connection) -> Option<String> {
    let command = &call.command;
    let rule = command.cli.widens.iter().find(|it| command.matches(&it.commands) && !command.matches(&it.unless));
    let values = command.flags.iter().filter_map(|flag| command.value(flag));
    let mut documents = values.chain(call.texts()).filter_map(|text| serde_json::from_str::<Value>(text).ok());
    let in_policy = documents.find_map(|document| policy_widening(&document, &connection.account));
    let binds_a_role = command.cli.grammar == Grammar::Verb && call.texts().any(|text| text.contains("RoleBinding"));
    let in_policy = in_policy.or(binds_a_role.then_some("its manifest gives someone a role"));
    in_policy.map(str::to_owned).or(rule.map(|rule| rule.because.clone()))
}

/// Judges each policy document in a value, also one that is written as a string.
pub fn policy_widening(value: &Value, account: &str) -> Option<&'static str> {
    match value {
        Value::String(text) if text.trim_start().starts_with('{') => {
            policy_widening(&serde_json::from_str(text).ok()?, account)
        }
        Value::Array(items) => items.iter().find_map(|item| policy_widening(item, account)),
        Value::Object(_) if value["Effect"] == "Allow" => statement_widening(value, account),
        Value::Object(members) => members.values().find_map(|member| policy_widening(member, account)),
        _ => None,
    }
}

fn statement_widening(statement: &Value, account: &str) -> Option<&'static str> {
    if ["NotAction", "NotResource", "NotPrincipal"].iter().any(|key| !statement[key].is_null()) {
        return Some("its policy allows all but what it names");
    }
    let principal = &statement["Principal"];
    if !principal.is_null() {
        let is_own =
            |name: &String| !account.is_empty() && (name == account || name.split(':').nth(4) == Some(account));
        let stays_inside = |(kind, names): (&String, &Value)| match kind.as_str() {
            "Service" => true,
            "AWS" => texts(names).iter().all(is_own),
            _ => false,
        };
        let is_inside = principal.as_object().is_some_and(|kinds| kinds.iter().all(stays_inside));
        return (!is_inside).then_some("its policy lets in everyone, or someone outside this account");
    }
    let actions = texts(&statement["Action"]);
    let is_among = |action: &String, starts: &[&str]| starts.iter().any(|start| action.starts_with(start));
    if actions.iter().any(|action| is_among(action, &ESCALATING)) {
        return Some("its policy allows every action, or control over access itself");
    }
    let is_everywhere = texts(&statement["Resource"]).iter().any(|name| name == "*" || name.ends_with(":::*"));
    let is_harmless = actions.iter().all(|action| is_among(action, &HARMLESS_ANYWHERE));
    (is_everywhere && !is_harmless).then_some("its policy reaches every resource")
}

/// A policy gives one text or a list of them.
fn texts(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_lowercase).collect()
}
