//! What one version of a workflow allows that an earlier one did not. Where that cannot be decided, it is reported.

use hwcode_core::{one_line, some_of};
use hwcode_engine::analysis::{Overlaps, Prover, host_covers, narrowest_scope, widest_scope};
use hwcode_engine::definition::{Budget, Earlier, Gate, Phase, Work};
use hwcode_engine::{Registry, Workflow};
use hwcode_guard::{Ceiling, MCP, covers_tool};

use crate::explain::{reach, secrets};

pub(crate) fn widenings(old: Option<&Workflow>, new: &Workflow, registry: &Registry) -> Vec<String> {
    let (mut all, mut overlaps, nothing) = (Vec::new(), Overlaps::default(), Phase::default());
    for (name, phase) in &new.phases {
        let before = old.and_then(|old| old.phases.get(name));
        let mut found = rights(before.unwrap_or(&nothing), phase, registry, &mut overlaps);
        found.extend(before.map(|before| safeguards(before, phase, &mut overlaps)).unwrap_or_default());
        if let Some((old, before)) = old.zip(before) {
            let own = |of: &Workflow, phase: &Phase| Budget {
                attempts: Some(of.attempts(phase)),
                approaches: of.approaches(phase),
                ..phase.budget.clone()
            };
            // What only follows from the run's budget is said once, of the run.
            let is_own = before.budget != Budget::default() || phase.budget != Budget::default();
            found.extend(is_own.then(|| raised(&own(old, before), &own(new, phase))).into_iter().flatten());
        }
        let name = if before.is_some() { format!("`{name}`") } else { format!("the new phase `{name}`") };
        all.extend(found.iter().map(|what| format!("{name} {what}")));
    }
    let Some(old) = old else { return all };
    let whole = |of: &Workflow| Budget { attempts: Some(of.attempts(&nothing)), ..of.budget.clone() };
    all.extend(raised(&whole(old), &whole(new)).iter().map(|what| format!("the run {what}")));
    let reports = |it: &Workflow| [it.progress.as_slice(), &it.reports].concat();
    all.extend(
        beyond(&reports(new), &reports(old), &mut overlaps).map(|globs| format!("its reports may write {globs}")),
    );
    for (name, input) in &new.inputs {
        let has_changed = old.inputs.get(name).is_some_and(|before| before.default != input.default);
        all.extend(
            input.default.as_ref().filter(|_| has_changed).map(|it| format!("the input `{name}` now defaults to {it}")),
        );
    }
    let (then, now) = (Prover::new(old, registry), Prover::new(new, registry));
    for (name, phase) in &old.phases {
        let Some(kept) = new.phases.get(name) else {
            all.extend(
                safeguards(phase, &nothing, &mut overlaps)
                    .iter()
                    .map(|what| format!("`{name}` is gone, and so {what}")),
            );
            continue;
        };
        let earlier = match kept {
            _ if phase.gate.is_some() && kept.gate.is_some() => Earlier::Gate(vec![name.clone()]),
            _ if !phase.checks.is_empty() && !kept.checks.is_empty() => Earlier::Check(name.clone()),
            _ => continue,
        };
        let was_open = then.reached_without(&earlier);
        let is_opened =
            |phase: &&str| !was_open.contains(phase) && (*phase == "done" || old.phases.contains_key(*phase));
        let opened: Vec<_> =
            now.reached_without(&earlier).into_iter().filter(is_opened).map(|it| format!("`{it}`")).collect();
        all.extend(
            (!opened.is_empty()).then(|| format!("{} can be reached without passing `{name}`", some_of(&opened))),
        );
    }
    for property in old.properties.iter().filter(|property| !new.properties.contains(property)) {
        let state = if now.refute(property).is_some() { "true" } else { "stated" };
        all.push(format!("it is no longer {state} that {property}"));
    }
    all
}

fn raised(old: &Budget, new: &Budget) -> Vec<String> {
    let limits = |it: &Budget| [it.attempts, it.approaches, it.steps, it.tokens, it.seconds];
    let units = ["attempts", "approaches", "steps", "tokens", "seconds"];
    let raise = |(unit, limits)| match limits {
        (Some(old), Some(new)) if new > old => Some(format!("has a budget of {new} {unit}, up from {old}")),
        (Some(old), None) => Some(format!("no longer has a budget of {old} {unit}")),
        _ => None,
    };
    units.into_iter().zip(limits(old).into_iter().zip(limits(new))).filter_map(raise).collect()
}

/// Those of `globs` that match something that `known` does not.
fn beyond(globs: &[String], known: &[String], overlaps: &mut Overlaps) -> Option<String> {
    let certain = narrowest_scope(known);
    let mut is_wider =
        |glob: &String| overlaps.example(&[&widest_scope(std::slice::from_ref(glob))], &[vec![&certain]]) != Ok(None);
    let wider: Vec<String> = globs.iter().filter(|glob| !known.contains(glob) && is_wider(glob)).cloned().collect();
    (!wider.is_empty()).then(|| wider.join(", "))
}

fn rights(old: &Phase, new: &Phase, registry: &Registry, overlaps: &mut Overlaps) -> Vec<String> {
    let uses = |phase: &Phase, tool: &str| phase.has_agent() && registry.admits(phase.allow.tools.as_deref(), tool);
    let mut tools: Vec<&str> = registry.tool_names().filter(|tool| uses(new, tool) && !uses(old, tool)).collect();
    // Naming a server is what opens a remote one to a phase, and `mcp` alone names none.
    let was_named = |tool: &str| old.allow.tools.iter().flatten().any(|name| name != MCP && covers_tool(name, tool));
    let named = new.allow.tools.iter().flatten().filter(|tool| *tool != MCP && covers_tool(MCP, tool));
    tools.extend(named.map(String::as_str).filter(|tool| !was_named(tool)));
    let more_secrets: Vec<String> = secrets(new).iter().filter(|it| !secrets(old).contains(it)).cloned().collect();
    let script =
        |phase: &Phase| if let Work::Command { script, .. } = &phase.work { Some(one_line(script)) } else { None };
    let checks = new.checks.iter().filter(|check| old.checks.iter().all(|before| before.test != check.test));
    let check_commands = checks.map(|check| check.labels().swap_remove(0)).filter(|label| label.starts_with("must_"));
    let found = [
        beyond(&new.allow.write, &old.allow.write, overlaps).map(|globs| format!("may write {globs}")),
        (new.allow.git && !old.allow.git).then(|| "may change .git".into()),
        reaches_further(old.allow.network.as_ref(), new.allow.network.as_ref())
            .then(|| format!("has network: {}", reach(new))),
        (!tools.is_empty()).then(|| format!("may use {}", tools.join(", "))),
        (!more_secrets.is_empty()).then(|| format!("gets the secrets {}", more_secrets.join(", "))),
        script(new).filter(|now| script(old).as_ref() != Some(now)).map(|now| format!("runs: {now}")),
    ];
    found
        .into_iter()
        .flatten()
        .chain(check_commands.map(|label| format!("runs the check {}", one_line(&label))))
        .collect()
}

fn reaches_further(old: Option<&Ceiling>, new: Option<&Ceiling>) -> bool {
    match (old, new) {
        (Some(Ceiling::Any), _) | (_, Some(Ceiling::None)) | (None, None) => false,
        (Some(Ceiling::Hosts(old)), Some(Ceiling::Hosts(new))) => {
            let covers = |old: &String, new: &String| old == new || !old.contains(':') && host_covers(old, new);
            new.iter().any(|new| !old.iter().any(|old| covers(old, new)))
        }
        (old, Some(Ceiling::Local)) => old == Some(&Ceiling::None),
        _ => true,
    }
}

fn safeguards(old: &Phase, new: &Phase, overlaps: &mut Overlaps) -> Vec<String> {
    let mut found = Vec::new();
    match (&old.gate, &new.gate) {
        (Some(_), None) => found.push("has no gate any more".to_owned()),
        (Some(Gate { show, may_change, .. }), Some(new)) => {
            found.extend(beyond(show, &new.show, overlaps).map(|globs| format!("no longer holds {globs} as approved")));
            found.extend(
                beyond(&new.may_change, may_change, overlaps).map(|it| format!("lets {it} change after its gate")),
            );
        }
        _ => {}
    }
    for check in old.checks.iter().chain(&old.after) {
        let mut same = new.checks.iter().chain(&new.after).filter(|now| now.test == check.test && now.cwd == check.cwd);
        if !same.any(|now| now.condition.is_none() || now.condition == check.condition) {
            found.push(format!("no longer has the check {} as it was", one_line(&check.labels()[0])));
        }
    }
    found.extend(beyond(&old.freeze, &new.freeze, overlaps).map(|globs| format!("no longer freezes {globs}")));
    found.extend(beyond(&new.freeze_except, &old.freeze_except, overlaps).map(|it| format!("leaves {it} unfrozen")));
    found
}
