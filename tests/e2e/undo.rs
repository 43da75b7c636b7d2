//! `hwcode undo` and `/rewind` take back exactly what the agent changed.

#![cfg(target_os = "linux")]

use crate::harness::terminal::ENTER;
use crate::harness::*;
use crate::screen::open;

fn project(backend: &str) -> Project {
    let files = [(".gitignore", ".env*\n*.sqlite3\ndata\n"), (".env", "MINE=1\n"), (".env.example", "MINE=\n")];
    let project = files.into_iter().fold(Project::new(), |project, (path, text)| project.with(path, text));
    let settings = format!("preset = 'full-auto'\nsandbox.mode = '{backend}'");
    project.with("cart.py", "a\n").with("dev.sqlite3", "rows").with("data/raw/a", "1").with_settings(&settings).in_git()
}

fn state(project: &Project) -> String {
    project.sh("find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort")
}

#[test]
fn undo_brings_back_ignored_and_large_files_and_a_second_takes_back_the_first() {
    for backend in ["namespaces", "landlock"] {
        let project = project(backend).with("large.bin", vec![7; 17 << 20]);
        let before = state(&project);
        let away = format!("/tmp/raw-{backend}-{}", std::process::id());
        let script = shell(&format!("cp .env.example .env; rm -f dev.sqlite3 large.bin; mv data/raw {away}"));
        project.results_of("", [script, edit("cart.py", "a", "b"), write("new/file", "made")]);
        let after = state(&project);

        project.hwcode("undo").succeeds().has("Restored .env\n").has("Restored large.bin").has("Restored data/raw/a");
        assert_eq!(state(&project), before);

        project.hwcode("undo latest").succeeds().has("Restored new/file");
        assert_eq!(state(&project), after);
    }
}

#[test]
fn undo_takes_the_last_turn_that_changed_a_file_and_tells_the_model() {
    let project = project("auto");
    let model =
        project.model([write("one", "1"), say("1"), write("two", "2"), say("2"), say("I wrote it."), say("Oh.")]);
    project.hwcode("exec first").succeeds();
    project.hwcode("exec --resume latest second").succeeds();
    project.hwcode("exec --resume latest 'What did you do?'").succeeds();

    assert_eq!(project.hwcode("undo --json").succeeds().json()["restored"], json!(["two"]));

    assert!(project.exists("one") && !project.exists("two"));
    project.hwcode("exec --resume latest again").succeeds();
    model.last_request().texts("user").concat().has("has undone").has("two");
}

#[test]
fn undo_goes_neither_over_a_later_change_nor_into_another_session() {
    let project = project("auto");
    let _model = project.model([
        shell("echo 1 | tee cart.py > first"),
        say("1"),
        shell("echo 2 | tee cart.py > second"),
        say("2"),
    ]);
    project.hwcode("exec first").succeeds();
    let first = project.logged("session.started")[0]["id"].as_str().unwrap().to_owned();
    project.hwcode("exec second").succeeds();

    project.hwcode(&format!("undo {first}")).succeeds().has("Left cart.py alone, as it has been changed since");

    assert_eq!(
        (project.read("cart.py").as_str(), project.exists("first"), project.exists("second")),
        ("2\n", false, true)
    );
    project.hwcode(&format!("sessions delete {first}")).succeeds();
    project.sh("ls ~/.hwcode/journals").lacks(&first);
}

#[test]
fn with_nothing_changed_undo_says_so() {
    let project = project("auto");
    project.hwcode("undo").is_invalid();
    project.results_of("", [shell("cat cart.py")]);
    project.hwcode("undo").succeeds().has("Nothing to undo");
}

#[test]
fn rewind_brings_back_a_renamed_secret_and_keeps_what_the_user_saved_while_the_model_thought() {
    let project = project("auto");
    let notes = project.path("NOTES.md");
    let _model = project.connect(Model::answering(move |request| match request.texts("tool").is_empty() {
        true => shell("mv .env .env.old"),
        false => {
            std::fs::write(&notes, "mine").unwrap();
            say("Moved.")
        }
    }));
    let mut screen = open(&project);
    screen.ask("move it", "Moved.").enter("/fork").shows("Moved.");

    screen.enter("/rewind").shows("Rewind to").press(ENTER).choose("Conversation and files").shows("Rewound");

    assert_eq!([project.read(".env"), project.read("NOTES.md")], ["MINE=1\n", "mine"]);
    assert!(!project.exists(".env.old"));
}

#[test]
fn with_the_sandbox_off_undo_goes_by_the_snapshots() {
    let project = project("off");
    let before = state(&project);
    let calls =
        [edit("cart.py", "a", "b"), shell("echo c >> cart.py; rm .gitignore.x; touch new"), edit("cart.py", "c", "d")];
    project.results_of("", calls.into_iter().chain([read(".env"), write(".env", "MINE=2\n")]));
    let after = state(&project);

    project.hwcode("undo").succeeds().lacks("Left");
    assert_eq!(state(&project), before);
    project.hwcode("undo").succeeds();
    assert_eq!(state(&project), after);
}

#[test]
fn past_the_journals_limit_a_person_is_asked_before_anything_is_destroyed() {
    let project = project("auto").with_settings("sandbox.journal_megabytes = 1").with("data/large", vec![0; 2 << 20]);
    let asking = shell("rm data/large").with("writes", "data");
    let model = project.model([shell("rm data/large"), asking, say("Removed.")]);
    let mut screen = open(&project);

    screen.enter("clean up").shows("cannot be undone");
    assert!(project.exists("data/large"));
    screen.choose("Yes").shows("Removed.");

    model.results()[0].has("past its limit of 1 MB").has("`writes`");
    assert!(!project.exists("data/large"));
}

#[test]
fn a_write_is_refused_over_an_edit_made_since_a_command_showed_the_file() {
    let project = project("auto");
    let file = project.path("cart.py");
    let model = project.connect(Model::answering(move |request| match request.texts("tool").len() {
        0 => shell("cat cart.py; echo generated > own.py"),
        1 => {
            std::fs::write(&file, "the user's\n").unwrap();
            write("cart.py", "b\n").and(write("own.py", "better\n"))
        }
        _ => say("Done."),
    }));

    project.hwcode("exec go").succeeds();

    model.results()[1].has("Read it first");
    assert_eq!([project.read("cart.py"), project.read("own.py")], ["the user's\n", "better\n"]);
}

#[test]
fn a_run_whose_folder_is_renamed_stops_and_does_not_make_it_again() {
    let phases = "progress: notes/progress.md\nphases:\n  work: { prompt: Write, allow: { write: ['**'] } }\n";
    let project = project("auto").with_workflow("w", phases).trusted();
    let root = project.root();
    let _model = project.connect(Model::answering(move |_| {
        std::fs::rename(&root, root.with_file_name("renamed")).unwrap();
        write("src/new.py", "").and(shell("mkdir -p $PWD/more")).and(finish("Done."))
    }));

    project.hwcode("run w go").fails().has("is gone").has("renamed");

    assert!(!project.root().exists());
}

#[test]
fn a_run_phase_pushes_with_an_upstream() {
    let phases = "phases:\n  ship: { run: git push -q -u origin HEAD, allow: { git: true, write: [remote.git] } }\n";
    let project = project("landlock").with_workflow("w", phases).trusted();
    project
        .sh("git init -q --bare remote.git; echo remote.git >> .git/info/exclude; git remote add origin ./remote.git");

    project.hwcode("run w").succeeds();

    project.sh("git rev-parse --abbrev-ref @{upstream}").has("origin/");
}
