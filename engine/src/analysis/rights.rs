//! The most that a phase's rights can come to, whatever values a run has.

use hwcode_guard::Ceiling;
use hwcode_sandbox::{Globs, host_matches};

use super::Overlaps;
use crate::Registry;
use crate::definition::{Phase, Power, Work};

/// Globs that match all that these templates can come to match.
pub fn widest_scope(templates: &[String]) -> Globs {
    Globs::new(templates.iter().flat_map(|template| widest(template))).unwrap_or_else(|_| Globs::everything())
}

fn widest(template: &str) -> Vec<String> {
    let (mut pattern, mut rest) = (String::new(), template);
    while let Some(start) = first_tag(rest) {
        pattern += &rest[..start];
        match rest[start..].strip_prefix("{{").and_then(|tag| tag.split_once("}}")) {
            // These two are one folder's name. Any other value may hold a `/`, or be a list of patterns.
            Some((value, after)) if matches!(value.trim(), "slug" | "run.id") => rest = after,
            _ => return vec![format!("{}**", &pattern[..pattern.rfind('/').map_or(0, |slash| slash + 1)])],
        }
        pattern.push('*');
    }
    pattern += rest;
    let may_name_a_folder = rest.len() < template.len() && !rest.contains('/');
    let inside = may_name_a_folder.then(|| format!("{pattern}/**"));
    [pattern].into_iter().chain(inside).collect()
}

fn first_tag(template: &str) -> Option<usize> {
    ["{{", "{%", "{#"].iter().filter_map(|mark| template.find(mark)).min()
}

/// What these templates are certain to match: those that hold no value.
pub fn narrowest_scope(templates: &[String]) -> Globs {
    Globs::new(templates.iter().filter(|template| first_tag(template).is_none())).unwrap_or_default()
}

/// The patterns of the phase's `freeze` that hold no value, and that no exception cuts into.
pub(super) fn certainly_frozen(phase: &Phase) -> Globs {
    let frozen = narrowest_scope(&phase.freeze);
    if phase.freeze_except.is_empty() {
        return frozen;
    }
    let excepted = widest_scope(&phase.freeze_except);
    let mut overlaps = Overlaps::default();
    let is_whole = |pattern: &&String| {
        Globs::new([*pattern]).is_ok_and(|globs| overlaps.example(&[&globs, &excepted], &[]) == Ok(None))
    };
    Globs::new(frozen.patterns().iter().filter(is_whole)).unwrap_or_default()
}

/// Whether the phase may have any part of `power`, whatever is frozen by then.
pub(crate) fn may_have(phase: &Phase, power: &Power, registry: &Registry) -> bool {
    let may_write = || {
        let files = Globs::new(&power.write).unwrap_or_else(|_| Globs::everything());
        Overlaps::default().example(&[&widest_scope(&phase.allow.write), &files], &[]) != Ok(None)
    };
    held(phase, power, registry).is_some() || !power.write.is_empty() && !phase.allow.write.is_empty() && may_write()
}

/// Whether `pattern`, such as `*.example.com`, admits `host`. Ports are left aside.
pub fn host_covers(pattern: &str, host: &str) -> bool {
    let [pattern, host] = [pattern, host].map(|name| name.split(':').next().unwrap_or(name));
    host_matches(pattern, host)
}

/// The first part of `power` that the phase has, in words. Writing depends on the path there, and is not judged here.
pub(super) fn held(phase: &Phase, power: &Power, registry: &Registry) -> Option<String> {
    let network = power.network.as_ref().and_then(|wanted| reach(phase.allow.network.as_ref(), wanted));
    let is_usable = |tool: &&String| phase.has_agent() && registry.admits(phase.allow.tools.as_deref(), tool);
    let has_secrets = matches!(&phase.work, Work::Command { secrets, .. } if !secrets.is_empty());
    network
        .or_else(|| power.tools.iter().find(is_usable).map(|tool| format!("may use {tool}")))
        .or_else(|| (power.git && phase.allow.git).then(|| "may change .git".into()))
        .or_else(|| (power.secrets && has_secrets).then(|| "gets secrets".into()))
}

fn reach(allowed: Option<&Ceiling>, wanted: &Ceiling) -> Option<String> {
    let meets = |host: &&String| match wanted {
        Ceiling::Hosts(wanted) => wanted.iter().any(|wanted| host_covers(wanted, host) || host_covers(host, wanted)),
        _ => true,
    };
    let local = || (*wanted == Ceiling::Local).then(|| "may reach local ports".to_owned());
    match allowed {
        Some(Ceiling::None) => None,
        Some(Ceiling::Any) => Some("may reach any host".into()),
        Some(Ceiling::Hosts(hosts)) => hosts.iter().find(meets).map(|host| format!("may reach {host}")).or_else(local),
        Some(Ceiling::Local) | None => local(),
    }
}
