//! What each preset runs, asks about and refuses. With no terminal, the answer to a question is no.

use crate::harness::*;

const ASKED: &str = "needs approval";

fn project() -> Project {
    Project::new().with("src/a.txt", "committed\n").in_git().with("src/a.txt", "unsaved work\n").with("../other/b", "b")
}

#[test]
fn read_only_looks_and_changes_nothing() {
    let project = project();
    let calls = [
        read("src/a.txt"),
        shell("git log --format=%s"),
        write("new.txt", "x"),
        edit("src/a.txt", "unsaved", "x"),
        shell("python3 -c 'open(\"src/a.txt\", \"w\")'; touch new.txt; git add -A"),
    ];

    let results = project.results_of("--preset read-only", calls);

    assert_eq!(results[..2], ["unsaved work\n", "start"]);
    results[2].has("read-only");
    assert_eq!(project.read("src/a.txt"), "unsaved work\n");
    assert_eq!(project.sh("git status --short"), " M src/a.txt\n");
}

#[test]
fn ask_asks_before_each_write_and_command_but_not_before_a_read() {
    let project = project();

    let results = project.results_of("--preset ask", [read("src/a.txt"), write("new", "x"), shell("touch new")]);

    assert_eq!(results[0], "unsaved work\n");
    results[1].has(ASKED);
    results[2].has(ASKED);
    assert!(!project.exists("new"));
}

#[test]
fn auto_is_the_default_and_asks_only_about_a_risky_command() {
    let project = project();

    let results = project.results_of("", [write("one", "1"), shell("cp one two"), shell("rm -rf src")]);

    results[2].has(ASKED);
    assert!(project.exists("two") && project.exists("src/a.txt"));
}

#[test]
fn full_auto_runs_a_risky_command() {
    let project = project();

    project.results_of("--preset full-auto", [shell("rm -rf src")]);

    assert!(!project.exists("src"));
}

#[test]
fn even_full_auto_asks_before_discarding_git_work_or_leaving_the_sandbox() {
    let project = project();
    let calls = [
        shell("git reset --hard"),
        shell("git checkout -- src"),
        write("../other/new", "bent"),
        shell("echo bent > ../other/b"),
        shell("true").with("network", true),
    ];

    for result in project.results_of("--preset full-auto", calls) {
        result.has(ASKED);
    }

    assert_eq!([project.read("src/a.txt"), project.read("../other/b")], ["unsaved work\n", "b"]);
    assert_eq!(project.sh("ls ../other"), "b\n");
}

#[test]
fn git_init_add_and_commit_work_in_the_sandbox() {
    let project = Project::new().with_git_identity().with("a.txt", "a");

    let results = project.results_of("", [shell("git init -q"), shell("git add -A && git commit -qm first")]);

    assert_eq!(project.sh("git log --format=%s 2>&1; git status --short"), "first\n", "{results:?}");
}

#[test]
fn a_commit_works_in_a_linked_worktree() {
    let project = Project::new().in_git();
    project.sh("git worktree add -q -b side ../linked");
    let model = project.model([shell("echo a > a.txt && git add -A && git commit -qm second"), say("Done.")]);

    project.launch("exec go").inside("../linked").run().succeeds();

    assert_eq!(project.sh("git log --format=%s side"), "second\nstart\n", "{:?}", model.results());
}

#[test]
fn options_may_come_before_the_command() {
    let project = project();
    let model = project.model([write("new.txt", "x"), say("Done.")]);

    project.hwcode("--preset read-only --model=other exec -- '- a list'").succeeds();

    model.requests()[0].body.has("- a list").has(r#""model":"other""#);
    assert!(!project.exists("new.txt"));
}
