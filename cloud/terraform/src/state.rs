//! Keeps the ledger in step with a state, as `show -json` gives it.

use hwcode_cloud::{Ledger, Origin, Resource};
use hwcode_core::Link;
use serde_json::Value;

use crate::hidden::Hidden;
use crate::record::Plan;
use crate::summary::list;

/// Through every module, data sources included.
pub(crate) fn resources_in(state: &Value) -> Vec<&Value> {
    let (mut found, mut modules) = (Vec::new(), vec![&state["values"]["root_module"]]);
    while let Some(module) = modules.pop() {
        found.extend(list(&module["resources"]));
        modules.extend(list(&module["child_modules"]));
    }
    found
}

pub(crate) fn is_in_state_of(plan: &Plan, resource: &Resource) -> bool {
    resource.state == plan.backend
}

/// What came and what went, whichever of the project's runs made it. `has_applied` says whether the plan's creations
/// can be among them; any other resource that the ledger does not know is someone else's.
pub(crate) fn differences(
    state: &Value,
    plan: &Plan,
    has_applied: bool,
    ledger: &Ledger,
    link: &Link,
) -> (Vec<Resource>, Vec<Resource>) {
    let hidden = Hidden::in_state(state);
    let known: Vec<_> = ledger.all().filter(|resource| is_in_state_of(plan, resource)).collect();
    let mut managed = resources_in(state);
    managed.retain(|resource| resource["mode"] == "managed");
    let addresses: Vec<String> = managed.iter().filter_map(|it| Some(it["address"].as_str()?.to_owned())).collect();
    let entry = |resource: &Value| {
        let (address, values) = (resource["address"].as_str()?, &resource["values"]);
        let text = |key| values[key].as_str().filter(|it| !matches!(*it, "" | "none") && !hidden.covers(&values[key]));
        let kind = resource["type"].as_str()?;
        let id = link.redactor.redact(text("id").unwrap_or(address)).into_owned();
        let region = text("region").or(text("location"));
        let is_remade = has_applied && plan.summary.makes.iter().any(|it| it == address);
        // One that moved keeps its id, and one that this plan replaced keeps its address.
        let by_address = known.iter().find(|it| it.aliases == [address] && (it.id == id || is_remade));
        let has_moved = |it: &&&Resource| it.kind == kind && it.id == id && !addresses.contains(&it.aliases[0]);
        if let Some(earlier) = by_address.or_else(|| known.iter().find(has_moved)) {
            let region = region.unwrap_or(&earlier.region).into();
            return Some(Resource { id, region, aliases: vec![address.into()], ..(*earlier).clone() });
        }
        Some(Resource {
            provider: plan.folder.provider.clone(),
            account: plan.account.clone(),
            origin: origin_of(address, plan).filter(|_| has_applied)?,
            kind: kind.into(),
            id,
            region: region.unwrap_or(&plan.region).into(),
            aliases: vec![address.into()],
            state: plan.backend.clone(),
            by_hand: format!("hwcode cloud terraform destroy {}", link.header().id),
            lookup: plan.ownership.as_ref().and_then(|ownership| ownership.lookups.get(address).cloned()),
            ..Resource::default()
        })
    };
    let mut now: Vec<_> = managed.iter().copied().filter_map(entry).collect();
    let removed =
        known.iter().filter(|it| !now.iter().any(|other| other.is_same(it))).map(|it| (*it).clone()).collect();
    now.retain(|resource| !known.iter().any(|it| it.is_same(resource)));
    (now, removed)
}

/// `None` for what was there before the plan.
fn origin_of(address: &str, plan: &Plan) -> Option<Origin> {
    let has = |addresses: &[String]| addresses.iter().any(|it| it == address);
    match &plan.ownership {
        Some(ownership) if has(&ownership.made) => Some(Origin::Made),
        Some(ownership) => has(&ownership.unsure).then_some(Origin::Unknown),
        None => has(&plan.summary.makes).then_some(Origin::Unrecorded),
    }
}
