//! Faults in the shape of a workflow. None lets a run do more than its file says, but each is surely a mistake.

use std::collections::{BTreeMap, HashMap, HashSet};

use hwcode_core::some_of;
use hwcode_sandbox::Globs;

use super::flow::{Edge, Reach, Way};
use super::overlap::lies_apart;
use super::prover::Prover;
use super::reads::certain_reads;
use crate::definition::{Budget, Phase, Work, variable_name};

pub(crate) struct Lint {
    pub phase: usize,
    pub spot: Spot,
    pub message: String,
    pub help: String,
}

/// The part of the phase that is at fault.
pub(crate) enum Spot {
    Name,
    Key(&'static str),
    Read(String),
}

fn lint(phase: usize, spot: Spot, message: String, help: impl Into<String>) -> Lint {
    Lint { phase, spot, message, help: help.into() }
}

impl Prover<'_> {
    pub(crate) fn lints(&self) -> Vec<Lint> {
        let reach = self.flow.search(|_| true);
        let unreached = (0..self.flow.done()).filter(|node| !reach.has(*node)).map(|node| {
            let message = format!("no path leads to phase `{}`", self.flow.name(node));
            lint(node, Spot::Name, message, "name it in a `next`, `on_fail` or `spent`, or remove it")
        });
        let endless = self.endless(&reach);
        let is_new = |lint: &Lint| endless.as_ref().is_none_or(|endless| endless.phase != lint.phase);
        let loops: Vec<_> = self.unbounded_loops(&reach).into_iter().filter(is_new).collect();
        unreached.chain(endless).chain(loops).chain(self.early_reads()).chain(self.emptied_scopes(&reach)).collect()
    }

    /// The phases from which no `next` ever reaches `done` or `failed`.
    fn endless(&self, reach: &Reach<'_>) -> Option<Lint> {
        let done = self.flow.done();
        let mut into = vec![Vec::new(); done + 2];
        let counts = |edge: &&Edge<'_>| edge.to < done || matches!(edge.way, Way::Next | Way::Skip);
        self.flow.edges().filter(counts).for_each(|edge| into[edge.to].push(edge.from));
        let mut pending = vec![done, done + 1];
        let mut ends = HashSet::new();
        while let Some(node) = pending.pop() {
            pending.extend(into[node].iter().filter(|from| ends.insert(**from)));
        }
        let stuck: Vec<usize> = (0..done).filter(|node| reach.has(*node) && !ends.contains(node)).collect();
        let names: Vec<String> = stuck.iter().map(|node| format!("`{}`", self.flow.name(*node))).collect();
        let message = format!("a run cannot reach an end from {}", some_of(&names));
        Some(lint(
            *stuck.last()?,
            Spot::Key("next"),
            message,
            "add a route to `done`, with an `if` on the one that loops",
        ))
    }

    /// Loops of `next` on which no person is asked and nothing is used up. A failure always costs an attempt.
    fn unbounded_loops(&self, reach: &Reach<'_>) -> Vec<Lint> {
        let workflow = self.flow.workflow;
        let is_free = |node: usize| {
            workflow.phases.get_index(node).is_some_and(|(_, phase)| {
                let limits =
                    |it: &Budget| it.seconds.is_some() || phase.has_agent() && it.steps.or(it.tokens).is_some();
                phase.gate.is_none() && phase.work != Work::Form && !limits(&phase.budget) && !limits(&workflow.budget)
            })
        };
        let (mut lints, mut seen) = (Vec::new(), HashSet::new());
        for start in (0..self.flow.done()).filter(|node| reach.has(*node) && is_free(*node)) {
            // Depth first. Each entry is a phase on the way, with how many of its edges have been tried.
            let mut way = if seen.insert(start) { vec![(start, 0)] } else { Vec::new() };
            while let Some((node, tried)) = way.last_mut() {
                let Some(edge) = self.flow.from(*node).get(*tried) else {
                    way.pop();
                    continue;
                };
                *tried += 1;
                if edge.way != Way::Next || !is_free(edge.to) {
                    continue;
                } else if seen.insert(edge.to) {
                    way.push((edge.to, 0));
                } else if let Some(first) = way.iter().rposition(|(node, _)| *node == edge.to) {
                    let round: Vec<_> =
                        way[first..].iter().map(|(node, tried)| &self.flow.from(*node)[tried - 1]).collect();
                    let message = format!("this loop has no gate and no budget: {}", self.flow.describe(&round));
                    let help = "give one of its phases a `gate`, or a `budget` of `steps`, `tokens` or `minutes` \
                                (`attempts` counts only failures)";
                    lints.push(lint(edge.from, Spot::Key("next"), message, help));
                }
            }
        }
        lints
    }

    fn early_reads(&self) -> Vec<Lint> {
        let phases = &self.flow.workflow.phases;
        let mut outputs = HashMap::new();
        for (giver, (name, phase)) in phases.iter().enumerate() {
            for key in phase.keys() {
                let path = format!("phases.{name}.{key}");
                outputs.insert(variable_name(&path), (giver, path.clone()));
                outputs.insert(path.clone(), (giver, path));
            }
        }
        let mut by_giver: BTreeMap<usize, BTreeMap<(usize, &String), String>> = BTreeMap::new();
        for (reader, phase) in phases.values().enumerate() {
            for read in certain_reads(phase) {
                let Some((giver, path)) = outputs.get(&read.name) else { continue };
                // With `each`, the outputs are lists from the moment the phase begins.
                if *giver != reader || !(read.follows_work || phase.each.is_some()) {
                    by_giver.entry(*giver).or_default().insert((reader, path), read.name);
                }
            }
        }
        let mut lints = Vec::new();
        for (giver, reads) in by_giver {
            let may_be_unset =
                |edge: &Edge<'_>| phases[giver].each.is_none() && matches!(edge.way, Way::Fail | Way::Spent);
            let reach = self.flow.search(|edge| edge.from != giver || may_be_unset(edge));
            for ((reader, path), name) in reads {
                let Some(way) = reach.path(reader) else { continue };
                let guard = if name == *path { format!("{name} | default('')") } else { format!("${{{name}:-}}") };
                let message = format!("`{path}` is read before it is set, on the path {}", self.flow.describe(&way));
                let help = format!("make that path pass `{}` first, or write `{guard}`", self.flow.name(giver));
                lints.push(lint(reader, Spot::Read(path.clone()), message, help));
            }
        }
        lints
    }

    fn emptied_scopes(&self, reach: &Reach<'_>) -> Vec<Lint> {
        let phases = &self.flow.workflow.phases;
        let (anything, no_witness) = (Globs::everything(), vec![false; phases.len()]);
        let spellings: HashSet<_> = phases.values().flat_map(|phase| &phase.freeze).collect();
        // Globs that hold values are known to be the same only by their spelling.
        let is_frozen_as_written = |node: usize, glob: &String| {
            let freezes = |phase: &Phase| phase.freeze.contains(glob) && phase.freeze_except.is_empty();
            let freezers = || phases.values().map(freezes).collect::<Vec<_>>();
            spellings.contains(glob) && !self.without(&freezers()).has(node)
        };
        let frozen: Vec<_> = self.freezes().iter().flat_map(|(_, globs)| globs.prefixes()).collect();
        let is_frozen_whole = |node: usize| {
            !frozen.is_empty()
                && !self.scope(node).prefixes().iter().any(|prefix| lies_apart(prefix, &frozen))
                && matches!(self.writable(node, &anything, &no_witness), Ok(None))
        };
        let is_emptied = |node: &usize| {
            let write = &phases[*node].allow.write;
            reach.has(*node)
                && !write.is_empty()
                && (write.iter().all(|glob| is_frozen_as_written(*node, glob)) || is_frozen_whole(*node))
        };
        let emptied = (0..phases.len()).filter(is_emptied).map(|node| {
            let message = format!("all that phase `{}` may write is frozen by then", self.flow.name(node));
            lint(node, Spot::Key("allow"), message, "narrow the earlier `freeze`, or let this phase write elsewhere")
        });
        emptied.collect()
    }
}
