//! Forgetting, rolling back, and the screen.

use super::*;
use crate::harness::terminal::{ENTER, ESCAPE};

#[test]
fn what_is_forgotten_is_gone_from_every_generation_and_is_not_learned_again() {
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
    for again in [words, "Through the Zanzibar bastion you deploy."] {
        assert_eq!(stage.teach(again, rule(again, again))["outcome"], "refused");
    }
    stage.prompt().has("Sign every commit").lacks("anzibar");

    stage.knowledge(&format!("remember {words}"));
    stage.prompt().has(words);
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
