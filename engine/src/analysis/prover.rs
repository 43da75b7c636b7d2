//! Proves a property over every path, or finds a shortest path that breaks it.
//!
//! An approval, a passed check or a freeze stands from the moment its phase is left by `next`. So a claim is broken
//! exactly when the phase in question can be reached without that edge.

use std::cell::{OnceCell, RefCell};
use std::path::Path;

use hwcode_core::did_you_mean;
use hwcode_sandbox::Globs;
use indexmap::IndexSet;

use super::flow::{Edge, Flow, Reach, Way};
use super::overlap::{Overlaps, TooIntricate};
use super::rights::{certainly_frozen, held, widest_scope};
use crate::definition::{Check, Claim, Earlier, Later, Phase, Power, Property};
use crate::{Registry, Workflow};

pub struct Prover<'w> {
    pub(super) flow: Flow<'w>,
    registry: &'w Registry,
    overlaps: RefCell<Overlaps>,
    scopes: Vec<OnceCell<Globs>>,
    freezes: OnceCell<Vec<(usize, Globs)>>,
}

/// How a property is broken.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offence {
    pub what: String,
    pub path: String,
    /// The edges of that path.
    pub steps: usize,
}

impl Offence {
    pub fn help(&self) -> String {
        format!("shortest path: {}", self.path)
    }
}

type Found<'f> = (String, Vec<&'f Edge<'f>>);

impl<'w> Prover<'w> {
    pub fn new(workflow: &'w Workflow, registry: &'w Registry) -> Self {
        let scopes = vec![OnceCell::new(); workflow.phases.len()];
        Self { flow: Flow::new(workflow), registry, overlaps: RefCell::default(), scopes, freezes: OnceCell::new() }
    }

    /// `None` if the property holds.
    pub fn refute(&self, property: &Property) -> Option<Offence> {
        let phases = &self.flow.workflow.phases;
        let witnesses: Vec<bool> = match &property.claim {
            Claim::Before(earlier, _) => self.witnesses(earlier),
            Claim::Only(..) => vec![false; phases.len()],
        };
        let reach = self.without(&witnesses);
        let is_meant = |name: &String| property.among.as_ref().is_none_or(|among| among.contains(name));
        let holders = |power: &Power, except: &[String]| {
            let files = Globs::new(&power.write).unwrap_or_else(|_| Globs::everything());
            let others = phases.keys().enumerate().filter(|(_, name)| is_meant(name) && !except.contains(name));
            let found = others.filter_map(|(node, _)| self.holder(node, power, &files, &witnesses, &reach));
            found.min_by_key(|(_, path)| path.len())
        };
        let (what, path) = match &property.claim {
            Claim::Before(_, Later::Phases(names)) => {
                let node = |name: &String| phases.get_index_of(name).or((name == "done").then_some(phases.len()));
                let found = names.iter().filter_map(|name| Some((name, reach.path(node(name)?)?)));
                found
                    .min_by_key(|(_, path)| path.len())
                    .map(|(name, path)| (format!("`{name}` is reached without it"), path))
            }
            Claim::Before(_, Later::Power(power)) => {
                holders(power, &[]).map(|(what, path)| (what + " without it", path))
            }
            Claim::Only(names, power) if names.is_empty() => holders(power, names).or_else(|| self.reported(power)),
            Claim::Only(names, power) => holders(power, names),
        }?;
        Some(Offence { what, path: self.flow.describe(&path), steps: path.len() })
    }

    /// A message and its help, if the workflow lacks the gate or the check that the property speaks of.
    pub(crate) fn lacks_subject(&self, property: &Property) -> Option<(String, String)> {
        let (phases, Claim::Before(earlier, _)) = (&self.flow.workflow.phases, &property.claim) else { return None };
        if phases.iter().any(|(name, phase)| provides(name, phase, earlier)) {
            return None;
        }
        let path = self.refute(property).map(|offence| format!("; {}", offence.help())).unwrap_or_default();
        let (lack, help) = match earlier {
            Earlier::Gate(names) => match names.first() {
                Some(name) => (format!("`{name}` has no gate"), format!("give `{name}` a `gate`")),
                None => ("no phase has a gate".into(), "give a phase a `gate`".into()),
            },
            Earlier::Check(label) => {
                let checks = phases.values().flat_map(|phase| &phase.checks).filter(|check| check.condition.is_none());
                ("no phase has that check, with no `if`".into(), did_you_mean(label, checks.flat_map(Check::labels)))
            }
        };
        Some((format!("it is not true that {property}: {lack}"), help + &path))
    }

    /// The phases and ends that a run can reach while that gate or check does not stand as passed.
    pub fn reached_without(&self, earlier: &Earlier) -> IndexSet<&'w str> {
        let reach = self.without(&self.witnesses(earlier));
        (0..=self.flow.done()).filter(|node| reach.has(*node)).map(|node| self.flow.name(node)).collect()
    }

    fn witnesses(&self, earlier: &Earlier) -> Vec<bool> {
        self.flow.workflow.phases.iter().map(|(name, phase)| provides(name, phase, earlier)).collect()
    }

    /// Where a run can get while none of the marked phases stands as passed.
    pub(super) fn without(&self, marked: &[bool]) -> Reach<'_> {
        self.flow.search(|edge| !(edge.way == Way::Next && marked[edge.from]))
    }

    fn holder<'f>(
        &'f self,
        node: usize,
        power: &Power,
        files: &Globs,
        witnesses: &[bool],
        reach: &Reach<'f>,
    ) -> Option<Found<'f>> {
        let (name, phase) = self.flow.workflow.phases.get_index(node).filter(|_| reach.has(node))?;
        let (what, path) = match held(phase, power, self.registry) {
            Some(what) => (what, reach.path(node)?),
            None if files.is_empty() => return None,
            None => match self.writable(node, files, witnesses) {
                Ok(found) => {
                    let (file, path) = found?;
                    let is_open = self.scope(node).is_everything() && !phase.allow.write.iter().any(|it| it == "**");
                    let why = if is_open { " (a scope that is taken from a value counts as **)" } else { "" };
                    (format!("may write {file}{why}"), path)
                }
                Err(TooIntricate) => ("has globs too intricate to compare".into(), reach.path(node)?),
            },
        };
        Some((format!("`{name}` {what}"), path))
    }

    pub(super) fn scope(&self, node: usize) -> &Globs {
        self.scopes[node].get_or_init(|| widest_scope(&self.flow.workflow.phases[node].allow.write))
    }

    pub(super) fn freezes(&self) -> &[(usize, Globs)] {
        self.freezes.get_or_init(|| {
            let frozen = self.flow.workflow.phases.values().map(certainly_frozen);
            frozen.enumerate().filter(|(_, globs)| !globs.is_empty()).collect()
        })
    }

    /// One of `files` that the phase may write, with a way there that neither freezes it nor passes a witness.
    pub(super) fn writable(
        &self,
        node: usize,
        files: &Globs,
        witnesses: &[bool],
    ) -> Result<Option<Found<'_>>, TooIntricate> {
        let mut ruled_out = Vec::new();
        let mut best: Option<Found<'_>> = None;
        while let Some(file) = self.overlaps.borrow_mut().example(&[self.scope(node), files], &ruled_out)? {
            let freezers: Vec<_> = self.freezes().iter().filter(|(_, globs)| globs.matches(Path::new(&file))).collect();
            let mut marked = witnesses.to_vec();
            freezers.iter().for_each(|(freezer, _)| marked[*freezer] = true);
            let path = self.without(&marked).path(node);
            if let Some(path) = path.filter(|path| best.as_ref().is_none_or(|(_, best)| path.len() < best.len())) {
                best = Some((file, path));
            }
            // A file that all of these freeze too has no shorter way, so the search goes on among the others.
            let group: Vec<&Globs> = freezers.iter().map(|(_, globs)| globs).collect();
            if group.is_empty() {
                break;
            } else if ruled_out.contains(&group) {
                return Err(TooIntricate);
            }
            ruled_out.push(group);
        }
        Ok(best)
    }

    /// The engine writes `progress` and `reports` at the workflow's word, in no one phase.
    fn reported(&self, power: &Power) -> Option<Found<'_>> {
        let Workflow { progress, reports, .. } = self.flow.workflow;
        let reports = widest_scope(&[progress.as_slice(), reports].concat());
        let found = self.overlaps.borrow_mut().example(&[&reports, &Globs::new(&power.write).ok()?], &[]);
        Some((format!("its reports may write {}", found.unwrap_or(Some(reports.to_string()))?), Vec::new()))
    }
}

fn provides(name: &String, phase: &Phase, earlier: &Earlier) -> bool {
    match earlier {
        Earlier::Gate(names) => phase.gate.is_some() && (names.is_empty() || names.contains(name)),
        Earlier::Check(label) => phase.checks_called(name, label).next().is_some(),
    }
}
