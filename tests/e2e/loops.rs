//! A model that repeats itself is nudged, and then stopped.

use crate::agents::{agent, team};
use crate::harness::*;

const NUDGE: &str = "the same calls 4 times";

fn failing() -> Reply {
    shell("echo failed at $(date +%N); exit 1")
}

#[test]
fn the_same_failing_call_gets_a_nudge_and_then_a_stop_that_can_be_resumed() {
    let project = Project::new();
    let model = project.connect(Model::answering(|_| failing()));

    project.hwcode("exec go").fails().has("in a loop").has("resume");

    assert_eq!(model.requests().len(), 8);
    model.requests()[3].body.lacks(NUDGE);
    model.requests()[4].prompt().has(NUDGE);
    let _model = project.model([failing(), say("Another way, then.")]);
    project.hwcode("exec --resume latest").succeeds().has("Another way");
}

#[test]
fn a_short_cycle_is_a_loop_too() {
    let project = Project::new().with("a.txt", "one");
    let mut cycle = [edit("a.txt", "one", "two"), failing(), edit("a.txt", "two", "one")].into_iter().cycle();
    let model = project.connect(Model::answering(move |_| cycle.next().unwrap()));

    project.hwcode("exec --goal go").fails().has("in a loop");

    assert_eq!(model.requests().len(), 24);
}

#[test]
fn polling_a_job_is_no_loop() {
    let project = Project::new();
    let polls = std::iter::repeat_n(shell("test -f done"), 20);
    let model =
        project.model([shell("sleep 600").with("background", true)].into_iter().chain(polls).chain([say("Ok.")]));

    project.hwcode("exec go").succeeds();

    model.last_request().body.lacks("the same calls");
}

#[test]
fn a_run_in_a_loop_stops_and_can_be_resumed() {
    let project = Project::new().with_workflow("w", "phases: { one: { prompt: Work. } }");
    let model = project.connect(Model::answering(|_| read("missing")));

    project.hwcode("run w").fails().has("in a loop");

    assert_eq!(model.requests().len(), 8);
    let _model = project.model([finish("Done.")]);
    project.hwcode("runs resume latest").succeeds();
}

#[test]
fn a_sub_agent_in_a_loop_is_stopped_and_its_parent_is_told() {
    let project = Project::new();
    let model = team(&project, [("LOOK", vec![read("missing"); 50]), ("go", vec![agent("LOOK"), say("Done.")])]);

    project.hwcode("exec go").succeeds();

    assert_eq!(model.requests().len(), 1 + 8 + 1);
    model.results()[0].has("in a loop");
}

#[test]
fn the_screen_says_that_it_stopped_a_loop_and_takes_the_next_message() {
    let project = Project::new();
    let _model = project.connect(Model::answering(|request| match request.prompt().as_str() {
        "try again" => say("Another way."),
        _ => read("missing"),
    }));
    let mut screen = project.launch("").in_terminal(120, 40);

    screen.shows("Describe a task").enter("go").shows("in a loop").stops_showing("Working");

    screen.enter("try again").shows("Another way.");
}
