//! Runs on the screen.

use super::*;
use crate::harness::terminal::{ESCAPE, ctrl};

const PLAN: &str = "
budget: { steps: 50 }
phases:
  plan:
    prompt: 'Plan {{ request }}'
    allow: { write: [plan.md] }
    checks: [{ exists: plan.md }]
    gate: { ask: Is this the plan?, show: [plan.md] }
  build:
    prompt: Build it.
    allow: { write: [src/**] }
    gate: { ask: Is this the work? }
";

fn planning_project() -> Project {
    Project::new().with_workflow("plan", PLAN)
}

fn plan(last_step: &str) -> Reply {
    write("plan.md", &format!("# The **plan**\n\n- dig\n- pour\n- wait\n- frame\n- wire\n- {last_step}\n"))
        .and(finish("Planned."))
}

fn at_the_gate(project: &Project) -> Terminal {
    let mut screen = open_with(project.launch("").env("EDITOR", "sh ../edit"));
    screen.enter("/hwcode-plan a shed").choose("Start").shows("Is this the plan?");
    screen
}

#[test]
fn a_run_confirms_its_directory_carries_the_chat_over_and_hands_it_back() {
    let project = planning_project();
    let build = write("src/shed", "built\n").and(finish("Built."));
    let model = project.model([say("Cedar is good."), plan("paint"), build, say("You are welcome.")]);
    let mut screen = open(&project);
    screen.ask("Which wood?", "Cedar").enter("/hwcode-plan a shed").shows("Lock the work").text().has("/project");

    screen.choose("Start").shows("Is this the plan?");
    screen.text().has("│ The plan").has("✓ plan.md must exist").has("● plan").has("May write plan.md").has("49 steps");
    model.last_request().body.has("Cedar is good.");

    screen.choose("Approve").shows("Is this the work?").text().has("1 + built").has("✓ plan");
    screen.choose("Approve").shows("plan is done").ask("Thanks", "You are welcome.");
    project.run_is("done", "build");
    model.last_request().body.has("Cedar is good.").has("Built.");
    assert!(!model.last_request().tools().contains(&"finish"));
}

#[test]
fn the_digit_that_chose_revise_is_no_part_of_the_comment() {
    let project = planning_project();
    let _model = project.model([plan("paint")]);
    let mut screen = at_the_gate(&project);

    screen.shows("Enter confirms").press("2").shows("❯ 2. Revise");
    std::thread::sleep(std::time::Duration::from_millis(600));
    screen.press("Add a roof").shows("❯ Add a roof");
}

#[test]
fn a_form_that_is_asked_again_stands_under_the_check_that_failed() {
    let form = "
phases:
  pick:
    ask: { wood: [cedar, pine] }
    checks: [{ must_pass: echo none-$((1+1))-sell; false }]
    on_fail: pick
";
    let project = Project::new().with_workflow("pick", form);
    let _model = project.model([]);
    let mut screen = open(&project);

    screen.enter("/hwcode-pick").choose("Start");
    screen.until("the form takes keys", |it| it.text().contains("1. cedar") && it.text().contains("Enter confirms"));
    screen.press(ENTER).until("it is asked again, with the reason", |it| {
        it.text().contains("none-2-sell") && it.text().contains("1. cedar")
    });
}

#[test]
fn a_gate_shows_a_small_edit_to_a_long_document_as_a_diff() {
    let project = planning_project();
    project.sh("seq -f '- step %g' 200 > plan.md");
    let steps: String = (1..=200).map(|step| format!("- step {step}\n")).collect();
    let _model = project.model([write("plan.md", &format!("{steps}- paint\n")).and(finish("Planned."))]);

    at_the_gate(&project).text().has("plan.md +1").has("201 + - paint").lacks("PgDn");
}

#[test]
fn after_a_revision_the_gate_shows_only_what_changed() {
    let project = planning_project();
    let model = project.model([plan("paint"), plan("varnish")]);
    let mut screen = at_the_gate(&project);

    // A message typed at a gate is offered as the revision, and is not sent unconfirmed.
    screen.enter("no paint").shows("Enter sends");
    assert_eq!(model.requests().len(), 1);
    screen.press(ENTER).shows("Changed since you last saw it").text().has("8 + - varnish").lacks("• dig");

    model.last_request().prompt().has("no paint");
    screen.choose("Show all").shows("• dig");
}

#[test]
fn a_document_edited_at_the_gate_is_shown_again_before_it_can_be_approved() {
    let project = planning_project().with("../edit", "echo '- by hand' >> \"$1\"");
    let _model = project.model([plan("paint")]);
    at_the_gate(&project).choose("Edit").shows("9 + - by hand");
    assert!(project.logged("run.approved").is_empty());
}

#[test]
fn a_lock_refuses_another_root_and_hwcode_cancels_the_run() {
    let project = planning_project();
    let _model = project.model([plan("paint")]);
    let mut screen = at_the_gate(&project);

    screen.enter("/cd ..").shows("this workflow is locked to").shows("Is this the plan?").press(ESCAPE);
    screen.enter("/hwcode").shows("a shed").choose("Cancel run").shows("Cancel this run").choose("Cancel run");

    screen.shows("The run is cancelled");
    project.run_is("cancelled", "plan");
}

#[test]
fn an_unfinished_run_can_be_resumed_or_cancelled_when_another_is_started() {
    let project = planning_project();
    let _model = project.model([plan("paint"), plan("tar")]);
    project.hwcode("run plan 'a shed'").exits(3);

    let mut screen = open(&project);
    screen
        .enter("/hwcode-plan a boat")
        .shows("a shed")
        .choose("Resume it")
        .shows("• paint")
        .press(ESCAPE)
        .press(ctrl('d'))
        .ends();

    open(&project).enter("/hwcode-plan a boat").choose("Cancel it").choose("Start").shows("• tar");
    project.hwcode("runs list").succeeds().has("cancelled").has("waiting");
}

#[test]
fn a_plain_reply_in_a_run_is_the_users_turn_and_the_run_can_be_completed() {
    let project = Project::new().with_workflow("talk", "phases:\n  work: { prompt: Talk. }\n");
    let model = project.model([say("What colour?"), say("Blue it is.")]);
    let mut screen = open(&project);

    screen
        .enter("/hwcode-talk paint")
        .choose("Start")
        .shows("What colour?")
        .shows("your turn")
        .ask("Blue", "Blue it is.");
    screen.enter("/hwcode").choose("Complete").shows("talk is done");

    assert_eq!(model.last_request().prompt(), "Blue");
}

#[test]
fn inputs_and_forms_are_asked_field_by_field() {
    let body = "inputs: { owner: text }\nphases:\n  ask:\n    ask:\n      size: { type: choice, choices: [small, large] }\n      \
                rush: boolean\n  note:\n    allow: { write: [order] }\n    \
                run: echo $HWCODE_INPUT_OWNER $HWCODE_ASK_SIZE $HWCODE_ASK_RUSH > order\n";
    let project = Project::new().with_workflow("order", body);
    let _model = project.model([]);

    open(&project)
        .enter("/hwcode-order")
        .choose("Start")
        .shows("owner")
        .enter("me")
        .choose("large")
        .choose("No")
        .shows("order is done");

    assert_eq!(project.read("order"), "me large false\n");
}

#[test]
fn a_workflow_file_is_a_command_as_soon_as_it_is_saved_and_its_mistakes_are_shown() {
    let project = Project::new();
    let _model = project.model([]);
    let mut screen = open(&project);
    project.write(
        ".hwcode/workflows/fresh.yaml",
        "version: 1\nname: fresh\ndescription: Just saved.\nphases: { a: { run: 'true' } }",
    );
    screen.press("/hwcode-f").shows("Just saved.").press(ctrl('c'));

    project
        .write(".hwcode/workflows/fresh.yaml", "version: 1\nname: fresh\ndescription: x\nphases: { a: { next: b } }");
    screen.enter("/hwcode-fresh my words").shows("fresh.yaml:4").shows("❯ /hwcode-fresh my words");
}
