//! `read`, `grep` and `glob`.

use crate::harness::*;

#[test]
fn read_gives_a_range_and_says_how_to_go_on() {
    let project = Project::new().with("n.txt", "one\ntwo\nthree\nfour\n");

    let results = project.results_of("", [read("n.txt").with("offset", 2).with("limit", 2), read("missing.txt")]);

    results[0].has("two\nthree\n").has("offset 4").lacks("one").lacks("four");
    results[1].has("missing.txt").has("No such file");
}

#[test]
fn read_shows_a_picture_to_a_model_that_can_see() {
    let project = Project::new().with("shot.png", b"\x89PNG\r\n\x1a\n").with_settings("model.vision = true");
    let model = project.model([read("shot.png"), say("A picture.")]);

    project.hwcode("exec look").succeeds();

    model.last_request().prompt().has("data:image/png;base64,iVBORw0KGgo=");
}

#[test]
fn a_huge_file_a_binary_a_fifo_and_an_endless_line_get_bounded_answers() {
    let project = Project::new().with("program", b"\x7fELF\0\0\0").with("line.txt", "x".repeat(10 << 20));
    project.sh("mkfifo pipe && seq 100000 > huge.log && python3 -c 'import os; os.truncate(\"huge.log\", 1 << 30)'");

    let results = project.results_of("", ["huge.log", "program", "pipe", "line.txt"].map(read));

    results[0].has("1\n2\n3\n").has("offset");
    results[1].has("binary");
    results[2].has("FIFO");
    results[3].has("cut short");
    assert!(results.iter().all(|result| result.len() < 64 << 10));
}

#[test]
fn grep_and_glob_find_what_is_not_ignored() {
    let project = Project::new()
        .with(".gitignore", "build/\n")
        .with("src/cart.py", "import os\ndef total():\n")
        .with("src/deep/tax.py", "def rate():\n")
        .with("notes.md", "def initely\n")
        .with("build/cart.py", "def total():\n")
        .in_git();
    let grep = |pattern: &str| call("grep", json!({ "pattern": pattern }));
    let glob = |pattern: &str| call("glob", json!({ "pattern": pattern }));

    let results =
        project.results_of("", [grep(r"^def \w+").with("glob", "*.py"), glob("*.py"), glob("src/*.py"), grep("(")]);

    assert_eq!(results[0], "src/cart.py:2:def total():\nsrc/deep/tax.py:1:def rate():");
    assert_eq!(results[1], "src/cart.py\nsrc/deep/tax.py");
    assert_eq!(results[2], "src/cart.py");
    results[3].has("not valid");
}

#[test]
fn a_search_with_too_many_results_gives_the_first_in_path_order() {
    let paths: Vec<_> = (0..600).map(|n| format!("d{:02}/e{}/f{n:03}.txt", n / 20, n / 10 % 2)).collect();
    let project = paths.iter().rev().fold(Project::new(), |project, path| project.with(path, "hit\n"));
    let (grep, glob) = (call("grep", json!({ "pattern": "hit" })), call("glob", json!({ "pattern": "*.txt" })));

    let results = project.results_of("", [grep, glob]);

    let note = "[only the first 200; narrow the pattern or the path]";
    assert_eq!(results[0], format!("{}:1:hit\n{note}", paths[..200].join(":1:hit\n")));
    assert_eq!(results[1], format!("{}\n{note}", paths[..200].join("\n")));
}
