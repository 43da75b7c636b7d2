//! The prover against brute force: every event is tried in every state that the real machine can reach.

use std::collections::{HashSet, VecDeque};
use std::mem::discriminant;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use hwcode_sandbox::Globs;
use serde_json::{Map, json};

use super::{Overlaps, Prover, widest_scope};
use crate::definition::tests::{registry, workflow};
use crate::definition::{Claim, Earlier, Later, Power, Property};
use crate::machine::tests::{failure, success, tree};
use crate::machine::{Effect, Event, FORMAT, Failure, Held, HoldKind, Limit, Stage, Started, State};
use crate::{Values, Workflow};

const GLOBS: [&str; 4] = ["a", "b/**", "**/*.md", "**"];
/// One file for each way in which those globs can match.
const FILES: [&str; 6] = ["a/x", "a/x.md", "b/x", "b/x.md", "x", "x.md"];

fn any_workflow(random: &mut Rng, attempts: u8) -> String {
    let count = random.usize(2..5);
    let phase = |random: &mut Rng| format!("p{}", random.usize(..count));
    let target = |random: &mut Rng| if random.u8(..5) == 0 { "done".into() } else { phase(random) };
    let spent = if random.u8(..4) == 0 { format!(", minutes: 9, spent: {}", phase(random)) } else { String::new() };
    let mut text =
        format!("inputs: {{ turn: boolean, all: list }}\nbudget: {{ attempts: {attempts}{spent} }}\nphases:\n");
    for index in 0..count {
        let work = ["prompt: x", "prompt: x", "run: x", "ask: { a: text }", "description: x"][random.usize(..5)];
        let check = match random.u8(..6) {
            0 => format!("must_pass: other, on_fail: {}", phase(random)),
            1 => "must_pass: test, if: inputs.turn".into(),
            2 | 3 => "must_pass: test".into(),
            _ => "must_pass: other".into(),
        };
        let each = ["each: inputs.all", "each: [1, 2], again: last", "each: inputs.all, again: last", "each: []"];
        let options = [
            (6, "gate: Fine?".to_owned()),
            (2, each[random.usize(..4)].to_owned()),
            (2, format!("on_fail: {}", phase(random))),
            (2, format!("budget: {{ minutes: 9, spent: {} }}", target(random))),
            (3, format!("next: [{{ if: inputs.turn, to: {} }}, {{ to: {} }}]", target(random), target(random))),
            (5, format!("allow: {{ write: '{}' }}", GLOBS[random.usize(..4)])),
            (4, format!("freeze: '{}'", GLOBS[random.usize(..4)])),
        ];
        let chosen = options.iter().filter(|(tenths, _)| random.u8(..10) < *tenths);
        let options: String = chosen.map(|(_, option)| format!(", {option}")).collect();
        text += &format!("  p{index}: {{ {work}, checks: [{{ {check} }}]{options} }}\n");
    }
    text
}

/// All that the runner, the model or a person can log next.
fn events(state: &State) -> Vec<Event> {
    let (phase, names) = (state.phase(), state.workflow.phases.keys());
    let mut all = vec![Event::Extended {}, Event::Completing {}, Event::Revised { comment: String::new() }];
    all.extend(names.map(|to| Event::WentBack { to: to.clone() }));
    let changed = |file: &&str| Event::UserChanged { tree: tree(), paths: Vec::new(), held: vec![(*file).to_owned()] };
    all.extend(FILES.iter().map(changed).filter(|_| state.effect() == Effect::Check));
    if state.effect() == Effect::Check {
        let own = Failure { on_fail: phase.checks[0].on_fail.clone(), ..failure(0) };
        all.extend([
            Event::TryFailed(failure(0)),
            Event::Checked { results: vec![], created: vec![], failure: Some(own) },
        ]);
    }
    if state.effect() == Effect::Work || phase.budget.seconds.or(state.workflow.budget.seconds).is_some() {
        all.push(Event::Spent { limit: Limit::Seconds, of: 9 });
    }
    all.push(match success(state) {
        Event::Left { phase: name, .. } => {
            let frozen = Held::new(HoldKind::Frozen, Globs::new(&phase.freeze).unwrap(), [].into());
            Event::Left { phase: name, holds: vec![frozen], tree: None }
        }
        event => event,
    });
    all
}

/// Every state in which a phase begins or the run is done, with the fewest moves between phases that lead there.
fn explore(workflow: &Workflow) -> Vec<(State, usize)> {
    let inputs = [(true, json!([1, 2])), (true, json!([])), (false, json!([1, 2])), (false, json!([]))];
    let inputs = inputs.map(|(turn, all)| Map::from_iter([("turn".into(), turn.into()), ("all".into(), all)]));
    let start = |inputs: &Map<_, _>| {
        let (values, workflow) = (Values { inputs: inputs.clone(), ..Values::default() }, Arc::new(workflow.clone()));
        (State::new(Started { format: FORMAT, values, answers: Map::new(), unattended: false, workflow }), 0)
    };
    let (mut pending, mut seen, mut found) =
        (inputs.iter().map(start).collect::<VecDeque<_>>(), HashSet::new(), vec![]);
    while let Some((mut state, moves)) = pending.pop_front() {
        state.notes.clear();
        let place =
            |visit: &crate::machine::Visit| (visit.phase.clone(), visit.index, visit.items.as_ref().map(|it| it.len()));
        let trail: Vec<_> = state.trail.iter().map(|passed| place(&passed.visit)).collect();
        let stage = (discriminant(&state.stage), state.visit.is_briefed, state.visit.is_completing);
        if !seen.insert((place(&state.visit), stage, trail, state.diversions.clone())) {
            continue;
        }
        for event in events(&state) {
            for inputs in &inputs {
                state.values.inputs.clone_from(inputs);
                let Ok((next, effect)) = state.step(&event) else { break };
                let is_next_item = matches!(event, Event::Left { .. }) && next.visit.index > 0;
                let has_moved =
                    next.visit.phase != state.visit.phase || state.effect() != Effect::Enter || state.has_no_items();
                if next.stage == Stage::Done || effect == Effect::Enter && has_moved && !is_next_item {
                    pending.push_back((next, moves + 1));
                } else {
                    let is_decided = !matches!(event, Event::Left { .. } | Event::Entered { .. });
                    pending.push_front((next, moves));
                    if is_decided {
                        break;
                    }
                }
            }
        }
        if matches!(state.stage, Stage::Entering { .. } | Stage::Done) {
            found.push((state, moves));
        }
    }
    found
}

/// Judged from the machine's own books alone.
fn breaks(state: &State, claim: &Claim) -> bool {
    let place = if state.stage == Stage::Done { "done" } else { &state.visit.phase };
    let may_write = |power: &Power| {
        let (scope, files) = (Globs::new(&state.phase().allow.write).unwrap(), Globs::new(&power.write).unwrap());
        let is_frozen = |file: &str| state.holds().any(|(phase, held)| phase != place && held.covers(file));
        let is_open =
            |file: &&str| scope.matches(Path::new(file)) && files.matches(Path::new(file)) && !is_frozen(file);
        place != "done" && FILES.iter().any(is_open)
    };
    let stands = |earlier: &Earlier| {
        let mut visits = state.trail.iter().map(|passed| &passed.visit);
        visits.any(|visit| {
            let check = &state.workflow.phases[&visit.phase].checks[0];
            let is_whole = visit.items.as_ref().is_none_or(|items| visit.index + 1 == items.len());
            is_whole
                && match earlier {
                    Earlier::Gate(names) => {
                        visit.approval.is_some() && (names.is_empty() || names.contains(&visit.phase))
                    }
                    Earlier::Check(label) => check.condition.is_none() && check.labels().contains(label),
                }
        })
    };
    match claim {
        Claim::Before(earlier, Later::Phases(names)) => names[0] == place && !stands(earlier),
        Claim::Before(earlier, Later::Power(power)) => may_write(power) && !stands(earlier),
        Claim::Only(names, power) => names[0] != place && may_write(power),
    }
}

fn claims(workflow: &Workflow) -> Vec<Claim> {
    let names: Vec<Vec<String>> = workflow.phases.keys().map(|name| vec![name.clone()]).collect();
    let powers = GLOBS.map(|glob| Power { write: vec![glob.into()], ..Power::default() });
    let earlier = names.iter().cloned().chain([vec![]]).map(Earlier::Gate).chain([Earlier::Check("test".into())]);
    let later =
        names.iter().cloned().chain([vec!["done".into()]]).map(Later::Phases).chain([Later::Power(powers[0].clone())]);
    let orders = earlier.flat_map(|earlier| later.clone().map(move |later| Claim::Before(earlier.clone(), later)));
    orders.chain(powers.iter().map(|power| Claim::Only(names[0].clone(), power.clone()))).collect()
}

#[test]
fn the_prover_and_brute_force_agree_on_what_holds_and_on_the_shortest_offence() {
    let (registry, mut verdicts) = (registry(), [0, 0]);
    for seed in 0..40 {
        // With few attempts some ways are spent before they can be taken, and the prover errs on the safe side.
        let attempts = [99, 99, 99, 1, 2][seed as usize % 5];
        let text = any_workflow(&mut Rng::with_seed(seed), attempts);
        let workflow = workflow(&text);
        let (states, prover) = (explore(&workflow), Prover::new(&workflow, &registry));
        for claim in claims(&workflow) {
            let real = states.iter().filter(|(state, _)| breaks(state, &claim)).map(|(_, moves)| *moves).min();
            let property = Property { claim, among: None };
            let offence = prover.refute(&property);
            let proved = offence.as_ref().map(|offence| offence.steps);
            let agree =
                if attempts == 99 { proved == real } else { real.is_none() || proved.is_some() && proved <= real };
            assert!(agree, "seed {seed}: {property}: the machine {real:?}, the prover {offence:?}\n{text}");
            verdicts[usize::from(real.is_some())] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 200), "{verdicts:?}");
}

#[test]
fn globs_overlap_exactly_when_some_path_matches_both() {
    let patterns = ["a", "a/*", "a/**", "**/b", "*.a", "**/*.b", "{a,b}/?", "[ab]/a.*", "*/*/*", "b/a.b", "?", "[!a]"];
    let parts = ["a", "b", "c", "a.a", "a.b"];
    let mut paths: Vec<String> = parts.map(String::from).into();
    for index in 0..30 {
        paths.extend(parts.map(|part| format!("{}/{part}", paths[index])));
    }
    let (all, mut overlaps) = (patterns.map(|pattern| Globs::new([pattern]).unwrap()), Overlaps::default());
    for (one, other) in all.iter().flat_map(|one| all.iter().map(move |other| (one, other))) {
        for is_inside in [true, false] {
            let fits = |path: &String| one.matches(Path::new(path)) && other.matches(Path::new(path)) == is_inside;
            let found =
                if is_inside { overlaps.example(&[one, other], &[]) } else { overlaps.example(&[one], &[vec![other]]) };
            match found.unwrap() {
                Some(path) => assert!(fits(&path), "{one} and {other}: {path}"),
                None => assert_eq!(paths.iter().find(|path| fits(path)), None, "{one} and {other}"),
            }
        }
    }
}

#[test]
fn a_value_in_a_scope_counts_as_all_that_it_could_be() {
    let widest = |template: &str| widest_scope(&[template.to_owned()]).to_string();
    assert_eq!(widest("{{ phases.plan.files }}"), "**");
    assert_eq!(widest("docs/v{{ inputs.version }}.md"), "docs/**");
    assert_eq!(widest("specs/{{ slug }}/plan.md"), "specs/*/plan.md");
    assert_eq!(widest("specs/{{ slug }}"), "specs/*, specs/*/**");
    assert_eq!(widest("{a/b,{{ inputs.c }}}"), "**");
}
