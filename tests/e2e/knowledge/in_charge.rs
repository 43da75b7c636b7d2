//! Forgetting, rolling back, and the screen.

use super::*;
use crate::harness::terminal::{ENTER, ESCAPE};

#[test]
fn what_is_forgotten_is_gone_from_every_generation_until_the_user_teaches_it_again() {
    let stage = Stage::new();
    let (words, steps) = ("Deploy through the zanzibar bastion", "Restart the quokka daemon twice");
    let id = stage.teach_rule(words);
    let note = stage.teach(steps, topic("quokka", steps, steps))["id"].as_str().unwrap().to_owned();
    stage.teach_rule("Sign every commit");
    let generations = stage.knowledge("history --json").json();

    stage.knowledge(&format!("forget {}", &id[..6])).has(words);
    stage.knowledge(&format!("forget {note}"));

    stage.stored().lacks("zanzibar").lacks("quokka");
    stage.agent([lookup("daemon")]).project.hwcode("exec --resume latest more").succeeds();
    stage.model.results()[0].has("No note matches");
    stage.review([]);
    for edition in generations.as_array().unwrap().iter().rev() {
        stage.knowledge(&format!("rollback {}", edition["generation"]));
        stage.prompt().lacks("zanzibar").lacks("quokka");
    }
    stage.prompt().has("Sign every commit").lacks("anzibar");

    assert_eq!(stage.teach(words, rule(words, words))["outcome"], "added");
    stage.prompt().has(words);
}

#[test]
fn what_was_said_before_it_was_forgotten_is_not_learned_from_a_late_review() {
    let (stage, words) = (Stage::new(), "Deploy through the zanzibar bastion");
    let id = stage.teach_rule(words);
    stage.exec(words);

    stage.knowledge(&format!("forget {id}"));

    assert_eq!(stage.review([rule(words, words)])[0]["outcome"], "refused");
    stage.agent([remember(words)]).exec(&format!("Remember: {words}"));
    stage.prompt().has(words);
}

#[test]
fn a_later_preference_replaces_one_for_all_projects_and_a_session_says_that_it_waits() {
    let (stage, later) = (Stage::new(), "give me long, detailed answers");
    let id = stage.knowledge("remember --everywhere --json I prefer short answers").json()["id"].clone();
    let held = stage.teach(later, with(rule(later, later), "replaces", id))["id"].as_str().unwrap().to_owned();
    stage.exec("hi").has("1 lesson").has("hwcode knowledge pending");

    stage.knowledge(&format!("resolve {held} accept"));

    stage.prompt().has(later).lacks("short answers");
    stage.exec("hi").lacks("pending");
}

#[test]
fn the_screen_asks_where_a_rule_holds_if_that_is_in_doubt() {
    let stage = Stage::new();
    stage.agent([remember("I prefer short answers")]);
    let mut screen = stage.project.launch("").in_terminal(120, 36);

    screen.shows("Describe a task").enter("Remember: I prefer short answers").shows("this project");
    screen.choose("all projects").shows("Done.");

    stage.prompt_in("../other").has("I prefer short answers");
}

#[test]
fn after_cd_the_model_has_the_new_places_instructions_and_rules() {
    let project = Project::new().with("AGENTS.md", "SHOP-INSTRUCTIONS").with("../bank/AGENTS.md", "BANK-INSTRUCTIONS");
    let stage = Stage::in_project(project.in_git());
    stage.knowledge("remember Deploy the shop on Fridays");
    stage.project.launch("knowledge remember Audit every transfer").inside("../bank").run().succeeds();
    stage.agent([say("First."), say("Second.")]);
    let mut screen = stage.project.launch("").in_terminal(120, 36);
    screen.shows("Describe a task").enter("one").shows("First.").stops_showing("Working");

    screen.enter("/cd ../bank").shows("machine/bank").enter("two").shows("Second.");

    let request = stage.model.last_request();
    request.system().has("BANK-INSTRUCTIONS").has("Audit every transfer");
    request.body.has("First.").lacks("SHOP-INSTRUCTIONS").lacks("Fridays");
}

#[test]
fn a_rollback_undoes_one_change_at_a_time_and_reviews_nothing_again() {
    let stage = Stage::new();
    stage.project.hwcode("knowledge rollback").is_invalid().has("nothing to roll back");
    stage.teach_rule("Sign every commit");
    stage.teach_rule("Keep functions short");

    stage.knowledge("rollback");
    stage.prompt().has("Sign every commit").lacks("functions short");
    stage.knowledge("rollback");
    stage.prompt().lacks("Sign every commit");

    stage.knowledge("review").has("nothing is new");
    stage.knowledge("rollback 2");
    stage.prompt().has("functions short");
    stage.project.hwcode("knowledge rollback 99").is_invalid().has("knowledge history");
}

#[test]
fn a_pending_item_can_be_kept_beside_its_rival_or_rejected() {
    let stage = Stage::new();
    let first = stage.teach_rule("Lint Python files with ruff");
    let [second, third] =
        ["Lint Python files with mypy", "Lint Python files with flake"].map(|it| stage.teach_rule(it));

    stage.knowledge(&format!("resolve {second} both"));
    stage.knowledge(&format!("resolve {third} reject"));

    stage.prompt().has("with ruff").has("with mypy").lacks("flake");
    stage.knowledge("pending").has("Nothing waits");
    stage.project.hwcode(&format!("knowledge resolve {first} accept")).is_invalid().has("not pending");
    stage.project.hwcode("knowledge show ../../x").is_invalid().has("knowledge list");
}

#[test]
fn a_newer_or_damaged_store_is_left_alone_and_sessions_go_on() {
    let stage = Stage::new();
    stage.knowledge("remember Sign every commit");
    let manifest = format!("{STORE}/current/manifest.json");
    let newer = stage.project.read(&manifest).replace("\"version\":1", "\"version\":2");

    for (content, problem) in [(newer.as_str(), "format 2"), ("{", "damaged")] {
        stage.project.write(&manifest, content);
        stage.exec("hi").has("without knowledge").has(problem);
        for command in ["list", "review", "remember Be brief", "rollback"] {
            stage.project.hwcode(&format!("knowledge {command}")).fails().has(problem);
        }
        assert_eq!(stage.project.read(&manifest), content);
    }
}

#[test]
fn the_screen_lists_remembers_and_forgets_and_asks_about_words_that_are_not_the_users() {
    let stage = Stage::new();
    let id = stage.teach_rule("Sign every commit");
    let mut screen = stage.project.launch("").in_terminal(120, 36);
    screen.shows("Describe a task");

    screen.enter("/knowledge list").shows("Sign every commit").press(ESCAPE).stops_showing("Sign every commit");
    screen
        .enter("/knowledge remember Test with cargo --locked")
        .shows("Remembered")
        .press(ESCAPE)
        .stops_showing("Remembered");
    screen.enter(&format!("/knowledge forget {id}")).shows("Forgotten").press(ESCAPE).stops_showing("Forgotten");
    stage.agent([remember("Restart the daemon after a pull")]);
    screen
        .enter("Remember this")
        .shows("Restart the daemon after a pull")
        .shows("Enter confirms")
        .press(ENTER)
        .shows("Done.");

    stage.prompt().has("cargo --locked").has("Restart the daemon").lacks("Sign every");
}

#[test]
fn a_paste_on_the_screen_is_not_the_users_words() {
    let stage = Stage::new();
    let mut screen = stage.project.launch("").in_terminal(120, 36);
    screen.shows("Describe a task");

    screen.paste(&"PASTED line\n".repeat(20)).enter(" TYPED words").shows("Done.");

    screen.shows("learns from your sessions");
    stage.knowledge("review");
    json!(stage.reviews()).to_string().has("TYPED words").lacks("PASTED");
}

#[test]
fn a_paste_that_a_rewind_brings_back_or_that_starts_a_run_is_not_the_users_words_either() {
    let (stage, paste) = (Stage::new(), "PASTED line\n".repeat(20));
    stage.agent([say("First."), say("Second.")]);
    let mut screen = stage.project.launch("").in_terminal(120, 36);
    screen.shows("Describe a task").paste(&paste).enter("TYPED words").shows("First.").stops_showing("Working");

    screen.enter("/rewind").shows("Rewind to").press("\r").choose("Conversation and files").shows("Rewound");
    screen.stops_showing("Working").enter("\nLATER words").shows("Second.");
    stage.project.hwcode(&format!("run vibe '{paste}'")).succeeds();

    stage.knowledge("review");
    json!(stage.reviews()).to_string().has("LATER words").lacks("PASTED");
}
