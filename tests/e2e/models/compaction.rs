//! Sessions that outgrow their window. The server counts four bytes of a request as a token.

use std::sync::{Arc, Mutex};

use super::*;

const NOTES: &str = "NOTES-ON-THE-WORK";

fn with_page(bytes: usize) -> Project {
    Project::new().with("page.txt", "some words on a line of its own\n".repeat(bytes / 32))
}

/// All of it, by a call that differs from the last few, so that it is no loop.
fn read_page(step: usize) -> Reply {
    read("page.txt").with("limit", 1990 + step % 10)
}

/// Reads the page `steps` times, and then answers. It refuses what passes `window`.
fn reader(steps: usize, window: usize, summary: Reply) -> Model {
    let mut taken = 0;
    Model::answering(move |request| match request.body.len() / 4 {
        tokens if tokens > window => {
            http_error(400, &format!("This model's maximum context length is {window} tokens."))
        }
        _ if is_for_summary(request) => summary.clone(),
        _ if taken == steps => say("All read."),
        _ => {
            taken += 1;
            read_page(taken)
        }
    })
}

fn working(model: &Model) -> Vec<Request> {
    model.requests().into_iter().filter(|request| !is_for_summary(request)).collect()
}

#[test]
fn compaction_starts_late_lands_within_its_target_and_keeps_the_request() {
    let project = with_page(3000).with_settings("model.context_window = 32000");
    let model = project.connect(reader(45, 32_000, say(NOTES)));

    project.hwcode("exec 'Count the lines'").succeeds().has("Compacted from");

    let requests = working(&model);
    let [before, after] = requests.array_windows().find(|[_, after]| after.body.contains(NOTES)).unwrap();
    assert!((27_500..=29_440).contains(&(before.body.len() / 4)), "{}", before.body.len() / 4);
    assert!((6000..=9600).contains(&(after.body.len() / 4)), "{}", after.body.len() / 4);
    assert_eq!((before.system(), &before.json["tools"]), (after.system(), &after.json["tools"]));
    after.prompt().has("Count the lines");
    assert!(project.logged("context.overflowed").is_empty());

    project.hwcode("exec --resume latest again").succeeds();
    assert!(model.last_request().messages().starts_with(requests.last().unwrap().messages()));
}

#[test]
fn the_catalogue_gives_the_window_without_being_asked_before_the_first_reply() {
    let project = with_page(3000);
    let listing = json!({ "data": [{ "id": "scripted", "max_model_len": 12_000 }] });
    let model = project.connect(reader(20, 12_000, say(NOTES))).otherwise(move |_| json_reply(200, listing.clone()));

    project.hwcode("exec --set session.max_steps=1 go").fails();
    assert!(model.other_requests().is_empty());
    project.hwcode("exec go").succeeds().has("of 12000 tokens");

    assert_eq!((model.other_requests().len(), project.logged("context.overflowed").len()), (1, 0));
}

#[test]
fn an_overflow_teaches_the_window_once_and_for_good() {
    let project = with_page(3000);
    let _first = project.connect(reader(30, 12_000, say(NOTES)));
    project.hwcode("exec go").succeeds().has("taken to be 12000 tokens");

    let _second = project.connect(reader(30, 12_000, say(NOTES)));
    project.hwcode("exec --resume latest more").succeeds();

    assert_eq!(project.logged("context.overflowed").len(), 1);
    assert!(project.logged("context.compacted").len() > 3);
}

#[test]
fn a_request_that_still_overflows_is_retried_only_once() {
    let project = with_page(3000);
    let overflow = || http_error(400, "context_length_exceeded");
    let model =
        project.model([read("page.txt"), read("page.txt"), overflow(), say(NOTES), overflow(), say("Unreached.")]);

    project.hwcode("exec go").fails().has("does not fit the model's context");

    assert_eq!(model.requests().len(), 5);
}

#[test]
fn a_summary_that_fails_loses_nothing_and_nothing_too_large_is_sent() {
    let cut_off =
        Reply::chunks([json!({ "choices": [{ "delta": { "content": "Goal: to" }, "finish_reason": "length" }] })]);
    for failure in [http_error(400, "no summaries today"), say(" "), cut_off] {
        let project = with_page(3000).with_settings("model.context_window = 16000");
        let model = project.connect(reader(40, 16_000, failure));

        project.hwcode("exec go").fails().has("Nothing was lost").has("it was left whole");

        let requests = working(&model);
        assert!(requests.array_windows().all(|[before, after]| after.messages().starts_with(before.messages())));
        assert!(project.logged("context.overflowed").is_empty());
        let mended = project.connect(reader(0, 16_000, say(NOTES)));
        project.hwcode("exec --resume latest").succeeds().has("All read.");
        mended.requests()[0].prompt().has("User: go");
    }
}

#[test]
fn one_message_above_the_target_is_kept_whole_with_a_warning() {
    let project = with_page(3000).with_settings("model.context_window = 16000");
    let model = project.connect(reader(8, 16_000, say(NOTES)));
    project.hwcode("exec go").succeeds();
    let long = "a long paste ".repeat(2600) + "END";

    project
        .launch("exec --quiet --resume latest")
        .piping(long.clone())
        .run()
        .succeeds()
        .has("One large message was kept whole");

    assert_eq!(model.last_request().prompt(), long);
    model.last_request().body.has(NOTES);
}

#[test]
fn a_result_that_no_request_could_hold_is_summarised_and_the_model_told() {
    let project = with_page(40_000).with_settings("model.context_window = 8000");
    let model = project.connect(reader(1, 8000, say(NOTES)));

    project.hwcode("exec go").succeeds().has("too many for a window of 8000");

    model.last_request().prompt().has("Ask for less at a time");
    assert!(project.logged("context.overflowed").is_empty());
}

#[test]
fn a_smaller_model_takes_over_a_long_session_in_several_summaries() {
    let project = with_page(3000);
    let _large = project.connect(reader(40, 100_000, say(NOTES)));
    project.hwcode("exec go").succeeds();
    let small = project.connect(reader(0, 8000, say(NOTES)));

    project.hwcode("exec --resume latest --model small --set model.context_window=8000 more").succeeds();

    assert!(small.requests().len() > 4 && small.requests().iter().all(|request| request.body.len() / 4 <= 8000));
    small.requests()[1].prompt().has(format!("<earlier_notes>\n{NOTES}"));
}

#[test]
fn the_shares_are_settings_and_must_fit_together() {
    let project = with_page(3000).with_settings("model.context_window = 32000\nsession.compact_at = 0.5");
    let model = project.connect(reader(25, 16_000, say(NOTES)));

    project.hwcode("exec --set session.compact_target=0.6 go").is_invalid().has("do not fit together");
    project.hwcode("exec --set session.compact_keep=0 go").succeeds();

    let after = working(&model).into_iter().find(|request| request.body.contains(NOTES)).unwrap();
    assert_eq!(after.texts("tool").len(), 1);
}

#[test]
fn five_thousand_steps_in_a_small_window_always_fit_and_keep_their_phase_scope_and_approval() {
    let phases = r#"phases:
  plan:
    run: echo plan > plan.md
    allow: { write: [plan.md] }
    gate: { ask: "Is the plan right?", show: [plan.md] }
  build:
    prompt: Build what the plan says.
    allow: { write: ["src/**"] }
"#;
    let project = with_page(400).with_workflow("long", phases).with_settings("model.context_window = 32000");
    // The largest request, and the first one of each context.
    let seen = Arc::new(Mutex::new((0, Vec::new())));
    let (shared, mut steps, mut last) = (seen.clone(), 0, 0);
    let _model = project.connect(Model::skimming(move |body| {
        let mut seen = shared.lock().unwrap();
        seen.0 = body.len().max(seen.0);
        if !body[..200].contains("\"tools\"") {
            return say("Notes that name no phase.");
        }
        if body.len() < std::mem::replace(&mut last, body.len()) {
            seen.1.push(body.to_owned());
        }
        steps += 1;
        match steps {
            ..5000 => read_page(steps),
            5000 => write("plan.md", "bent").and(write("other.txt", "x")).and(write("src/made.txt", "x")),
            _ => finish("Built."),
        }
    }));
    project.hwcode("run long 'a long job'").waits();

    project.hwcode("runs approve latest --quiet").succeeds();

    let (largest, openings) = &*seen.lock().unwrap();
    assert!(largest / 4 <= 32_000 && openings.len() > 30, "{largest} bytes, {} compactions", openings.len());
    for body in openings {
        let request = Request::of(body);
        assert_eq!(request.flaw(), None);
        request.prompt().has("phase `build`").has("Build what the plan says.").has("only src/**");
        request.prompt().has("approved phase `plan` (\"Is the plan right?\"): plan.md");
    }
    assert_eq!((project.read("plan.md").as_str(), project.exists("other.txt")), ("plan\n", false));
    assert!(project.exists("src/made.txt"));
}
