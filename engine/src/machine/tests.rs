//! Random walks through random workflows. Every event is offered in every state, and the machine takes what it allows.

use std::collections::HashMap;
use std::sync::Arc;

use fastrand::Rng;
use hwcode_sandbox::Globs;
use hwcode_snapshot::TreeId;
use serde_json::{Map, json};

use super::*;
use crate::Values;
use crate::definition::tests::workflow;

fn start(text: &str) -> State {
    let (workflow, values) = (Arc::new(workflow(text)), Values::default());
    State::new(Started { format: FORMAT, values, answers: Map::new(), unattended: false, workflow })
}

pub(crate) fn tree() -> TreeId {
    TreeId::try_from("0".repeat(40)).unwrap()
}

pub(crate) fn failure(approach: u8) -> Failure {
    Failure { reason: "no".into(), approach: approach.to_string(), changed: Vec::new(), on_fail: None }
}

fn shown(digest: &str, state: &State) -> Arc<Shown> {
    let values = state.unshown().map(|(phase, key, value)| (format!("phases.{phase}.{key}"), value.clone())).collect();
    Arc::new(Shown {
        question: String::new(),
        digest: digest.to_owned(),
        summary: String::new(),
        files: Digests::new(),
        changed: Vec::new(),
        values,
        commands: Vec::new(),
        diff: String::new(),
        since_last: None,
        is_whole_change: false,
        remarks: Vec::new(),
        tree: tree(),
    })
}

/// The event by which the pending effect succeeds.
pub(crate) fn success(state: &State) -> Event {
    let phase = state.visit.phase.clone();
    let worked = Event::Worked { outputs: Map::new(), summary: "did it".into() };
    match (state.effect(), &state.stage) {
        (Effect::Enter, _) => {
            Event::Entered { phase, item: None, write: Globs::default(), tree: tree(), strays: vec![] }
        }
        (Effect::Tell, _) => Event::Told {},
        (Effect::RunCommand, _) => Event::CommandStarted { command: String::new() },
        (Effect::Check, _) => Event::Checked { results: Vec::new(), created: Vec::new(), failure: None },
        (Effect::OpenGate, _) => Event::GateOpened(shown("a", state)),
        (Effect::Leave, _) => {
            let held = Held::new(HoldKind::Approved, Globs::default(), [(phase.clone(), "1".into())].into());
            Event::Left { phase, holds: vec![held], tree: None }
        }
        (_, Stage::Waiting(Wait::Gate(shown))) => Event::Approved { digest: shown.digest.clone() },
        _ => worked,
    }
}

fn any_event(state: &State, random: &mut Rng) -> Event {
    let name = format!("p{}", random.usize(..state.workflow.phases.len()));
    let digest = ["a", "b"][random.usize(..2)];
    match random.u8(..60) {
        0 => Event::Checked { results: Vec::new(), created: Vec::new(), failure: Some(failure(random.u8(..3))) },
        1 => Event::TryFailed(failure(0)),
        2 => Event::WentBack { to: name },
        3 => Event::BackAsked { to: name, reason: String::new() },
        4 => Event::Extended {},
        5 => Event::Completing {},
        6 => Event::Revised { comment: String::new() },
        7 => Event::Confirmed {},
        8 => Event::Stale {},
        9 => Event::Resumed { crashed: random.bool(), interactive: random.bool() },
        10 => Event::UserChanged { tree: tree(), paths: Vec::new(), held: vec![name] },
        11 => Event::StraysFound { paths: Vec::new(), diff: String::new() },
        12 => Event::StraysAccepted { tree: tree(), paths: Vec::new(), held: vec![name] },
        13 => Event::Spent { limit: Limit::Steps, of: 1 },
        14 => Event::CommandCut {},
        15 => Event::FormAsked { fields: Default::default() },
        16 => Event::Approved { digest: digest.into() },
        17 => Event::GateOpened(shown(digest, state)),
        18 => Event::Left { phase: state.visit.phase.clone(), holds: Vec::new(), tree: None },
        19 => Event::Worked { outputs: Map::new(), summary: String::new() },
        20 => Event::ChecksStarted {},
        21 => {
            let results = vec![CheckResult { check: String::new(), passed: random.bool(), detail: String::new() }];
            Event::Rechecked { phase: name, item: 0, label: String::new(), results, created: Vec::new(), tree: tree() }
        }
        _ => success(state),
    }
}

fn any_workflow(random: &mut Rng) -> String {
    let count = random.usize(1..6);
    let mut text = "phases:\n".to_owned();
    for index in 0..count {
        let work = ["prompt: x", "run: x", "ask: { a: text }", "description: x"][random.usize(..4)];
        let other = format!("p{}", random.usize(..count));
        let options = [
            "gate: Fine?".to_owned(),
            format!("each: [1, 2], again: {}", ["all", "last"][random.usize(..2)]),
            format!("on_fail: {other}"),
            format!("budget: {{ attempts: 2, spent: p{} }}", random.usize(..count)),
            format!("next: [{{ if: interactive, to: {other} }}, {{ to: done }}]"),
        ];
        let options: String =
            options.iter().filter(|_| random.u8(..5) < 2).map(|option| format!(", {option}")).collect();
        text += &format!("  p{index}: {{ {work}{options} }}\n");
    }
    text
}

/// Calls `observe` with the state before, the event and the state after, for each event that the machine takes.
fn walk(seed: u64, mut observe: impl FnMut(&State, &Event, &State)) {
    let mut random = Rng::with_seed(seed);
    let mut state = start(&any_workflow(&mut random));
    for _ in 0..200 {
        let event = any_event(&state, &mut random);
        let mut next = state.clone();
        match next.apply(&event) {
            Ok(()) => observe(&state, &event, &next),
            Err(_) => assert_eq!(next, state, "seed {seed}: a rejected {event:?} changed the state"),
        }
        state = next;
    }
}

#[test]
fn no_path_leaves_a_phase_without_its_checks_and_its_gate() {
    let (mut gates_passed, mut runs_done) = (0, 0);
    for seed in 0..400 {
        // Kept apart from the machine's own books: what has been seen since the last thing that could change files.
        let (mut is_checked, mut approved, mut last_shown) = (false, None, None);
        walk(seed, |before, event, after| {
            match event {
                Event::Entered { .. } | Event::Told {} | Event::CommandStarted { .. } | Event::Worked { .. } => {
                    is_checked = false;
                    approved.take_if(|_| matches!(event, Event::Entered { .. }));
                }
                Event::UserChanged { .. } | Event::Stale {} | Event::Resumed { crashed: true, .. } => {
                    is_checked = false
                }
                Event::Checked { failure, .. } => is_checked = failure.is_none(),
                Event::GateOpened(shown) => last_shown = Some(shown.digest.clone()),
                Event::Approved { digest } => approved = Some(digest.clone()),
                Event::Left { .. } => {
                    assert!(is_checked, "seed {seed}");
                    if before.phase().gate.is_some() {
                        assert!(approved.is_some() && approved == last_shown, "seed {seed}");
                        gates_passed += 1;
                    }
                }
                _ => {}
            }
            if after.stage == Stage::Done && before.stage != Stage::Done {
                assert!(matches!(event, Event::Left { .. }) && before.phase().leads_to_done(), "seed {seed}");
                runs_done += 1;
            }
        });
    }
    assert!(gates_passed > 200 && runs_done > 200, "{gates_passed} gates, {runs_done} runs");
}

#[test]
fn every_prefix_of_a_history_folds_from_its_json_to_the_same_state() {
    for seed in 0..100 {
        let mut folded: Option<State> = None;
        walk(seed, |before, event, after| {
            let read: Event = serde_json::from_str(&json!(event).to_string()).unwrap();
            let (state, effect) = folded.as_ref().unwrap_or(before).step(&read).unwrap();
            assert_eq!((&state, effect), (after, after.effect()), "seed {seed}");
            folded = Some(state);
        });
    }
}

#[test]
fn only_a_person_gives_attempts_back() {
    for seed in 0..200 {
        let mut seen: HashMap<(String, usize), u64> = HashMap::new();
        walk(seed, |_, event, after| {
            if matches!(
                event,
                Event::Revised { .. } | Event::WentBack { .. } | Event::Extended {} | Event::Confirmed {}
            ) {
                seen.clear();
            }
            let earlier = seen.insert((after.visit.phase.clone(), after.visit.index), after.failures().0);
            assert!(earlier.unwrap_or(0) <= after.failures().0, "seed {seed}: {event:?}");
        });
    }
}

fn advance_until(state: &mut State, stop: impl Fn(&State) -> bool) {
    while !stop(state) {
        state.apply(&success(state)).unwrap();
    }
}

fn fail_check(state: &mut State, approach: u8) {
    advance_until(state, |state| state.effect() == Effect::Check);
    state.apply(&Event::Checked { results: vec![], created: vec![], failure: Some(failure(approach)) }).unwrap();
}

#[test]
fn going_back_voids_that_approval_and_the_later_ones() {
    let mut state = start("phases: { a: { gate: x }, b: { gate: x }, c: { gate: x }, d: { prompt: x } }");
    advance_until(&mut state, |state| state.effect() == Effect::Work);
    state.apply(&Event::WentBack { to: "b".into() }).unwrap();
    assert_eq!(state.holds().map(|(phase, _)| phase).collect::<Vec<_>>(), ["a"]);
    assert!(state.step(&Event::WentBack { to: "c".into() }).unwrap_err().0.contains("has not been through"));
}

/// The items of phase `b` that reach the model from here to the last gate.
fn items_worked_on(state: &mut State) -> Vec<usize> {
    let mut items = Vec::new();
    while state.visit.phase != "c" || state.effect() != Effect::Wait {
        if state.visit.phase == "b" && state.effect() == Effect::Work {
            items.push(state.visit.index);
        }
        state.apply(&success(state)).unwrap();
    }
    items
}

#[test]
fn finished_items_are_only_checked_again_unless_a_person_goes_back_to_their_own_phase() {
    let mut state = start("phases: { a: { prompt: x }, b: { prompt: x, each: [1, 2], again: last }, c: { gate: x } }");
    assert_eq!(items_worked_on(&mut state), [0, 1]);

    state.apply(&Event::WentBack { to: "a".into() }).unwrap();
    assert_eq!(items_worked_on(&mut state), [0; 0]);

    state.apply(&Event::WentBack { to: "a".into() }).unwrap();
    advance_until(&mut state, |state| state.visit.phase == "b");
    fail_check(&mut state, 0);
    assert_eq!(items_worked_on(&mut state), [0]);

    state.apply(&Event::Revised { comment: "Mend a test.".into() }).unwrap();
    advance_until(&mut state, |state| state.effect() == Effect::Work);
    state.apply(&Event::WentBack { to: "a".into() }).unwrap();
    assert_eq!(items_worked_on(&mut state), [0; 0]);

    state.apply(&Event::WentBack { to: "b".into() }).unwrap();
    assert_eq!(items_worked_on(&mut state), [0, 1]);
}

#[test]
fn a_spent_phase_runs_once() {
    let mut state =
        start("budget: { attempts: 1, spent: tidy }\nphases: { a: { prompt: x }, tidy: { run: x, next: a } }");
    fail_check(&mut state, 0);
    assert!(state.visit.phase == "tidy" && state.is_diverted());
    advance_until(&mut state, |state| state.visit.phase == "a");
    fail_check(&mut state, 0);
    assert!(matches!(&state.stage, Stage::Failed { reason, .. } if reason.contains("attempts")));
    state.apply(&Event::Extended {}).unwrap();
    assert_eq!((state.effect(), state.failures().0), (Effect::Tell, 0));
}

#[test]
fn there_is_no_return_to_a_spent_phase_over_an_approval_that_has_been_voided() {
    let mut state = start("phases: { a: { prompt: x, gate: x }, b: { prompt: x, budget: { attempts: 1, spent: a } } }");
    advance_until(&mut state, |state| state.visit.phase == "b");
    fail_check(&mut state, 0);
    assert_eq!(state.visit.phase, "a");
    assert!(state.step(&Event::Extended {}).unwrap_err().0.contains("must pass again"));
    assert!(state.step(&Event::WentBack { to: "b".into() }).is_err());
}

#[test]
fn repeating_an_approach_is_not_a_new_one() {
    let mut state = start("budget: { attempts: 9, approaches: 2 }\nphases: { a: { prompt: x } }");
    (0..3).for_each(|_| fail_check(&mut state, 1));
    assert!(!state.has_ended());
    fail_check(&mut state, 2);
    assert!(matches!(&state.stage, Stage::Failed { reason, .. } if reason.contains("2 approaches")));
}

#[test]
fn a_loop_that_spends_nothing_still_ends() {
    let mut state = start("phases: { a: { next: b }, b: { next: a } }");
    advance_until(&mut state, State::has_ended);
    assert!(matches!(&state.stage, Stage::Failed { reason, .. } if reason.contains("no word from a person")));
}

#[test]
fn the_models_word_is_withheld_from_scopes_until_a_gate_has_shown_it() {
    let mut state = start("phases: { a: { prompt: x, gate: x, on_fail: b }, b: { prompt: x } }");
    let mut diverted = state.clone();
    fail_check(&mut diverted, 0);
    assert_eq!(diverted.values.phases["a"]["summary"], "did it");
    assert!(diverted.visit.phase == "b" && diverted.shown_values().phases["a"].is_empty());
    advance_until(&mut state, |state| state.visit.phase == "b");
    assert_eq!(state.shown_values().phases["a"]["summary"], "did it");
}

#[test]
fn a_person_completes_a_run_only_from_a_phase_that_leads_to_done() {
    let mut state =
        start("phases: { a: { prompt: x }, b: { prompt: x, next: [{ if: 'true', to: a }, { to: done }] } }");
    advance_until(&mut state, |state| state.effect() == Effect::Work);
    assert!(state.step(&Event::Completing {}).unwrap_err().0.contains("does not lead to `done`"));
    advance_until(&mut state, |state| state.visit.phase == "b" && state.effect() == Effect::Work);
    state.apply(&Event::Completing {}).unwrap();
    let mut failing = state.clone();
    fail_check(&mut failing, 0);
    assert_eq!(failing.effect(), Effect::Tell);
    advance_until(&mut state, State::has_ended);
    assert_eq!(state.stage, Stage::Done);
}
