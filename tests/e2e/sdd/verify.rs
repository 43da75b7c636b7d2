//! `hwcode verify`, in a fresh clone of a branch on which a spec was finished.

use super::*;

fn finished_on_a_branch() -> Project {
    let project = cart().in_git();
    project.sh("git checkout -qb discounts");
    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();
    publish(&project);
    project.sh("cd ../clone && git remote set-head origin main");
    project
}

#[test]
fn a_changed_spec_test_or_runner_and_a_broken_fix_each_exit_1() {
    let project = finished_on_a_branch();
    verify_clone(&project, "").succeeds().has("1 of 1 verified: the specs that changed against origin/main");

    let receipt = document("receipt.json");
    for (tamper, found) in [
        (format!("echo more >> {SPEC}/requirements.md"), "changed since it was approved"),
        ("echo 'check takes_off 1 1' > tests/new.sh".into(), "changed since it was frozen: tests/new.sh"),
        ("rm tests/old.sh".into(), "changed since it was frozen: tests/old.sh"),
        ("echo >> test.sh".into(), "changed since it was frozen: test.sh"),
        ("git checkout origin/main src".into(), "Still fails"),
        (format!("rm {receipt}"), "this spec was not finished"),
        (format!("echo '{{' > {receipt}"), "is damaged"),
        (format!("sed -i 's/\"version\": 2/\"version\": 3/' {receipt}"), "Update hwcode"),
        (format!("sed -i 's/\"id\": \"R1\"/\"id\": \"R7\"/' {receipt}"), "there is no test for: R1"),
        (format!("sed -i 's/sh test.sh/test -f tests.new.sh/' {receipt}"), "receipt.json was edited"),
        ("echo 'collect_ignore = 1' > conftest.py".into(), "changed since it was frozen: conftest.py"),
    ] {
        project.sh(&format!("cd ../clone && git reset -q --hard && git clean -qf && {tamper}"));
        verify_clone(&project, "").fails().has(found);
    }
}

/// Edits the clone's receipt with Python, and makes it one of version 1, which has no checksum to give that away.
fn forge(project: &Project, edit: &str) {
    let script = format!(
        "import json\npath = '{}'\nr = json.load(open(path))\nr['version'] = 1\ndel r['checksum']\n{edit}\njson.dump(r, open(path, 'w'))",
        document("receipt.json")
    );
    project.write("../forge.py", script);
    project.sh("cd ../clone && python3 ../forge.py && git commit -qam forged");
}

#[test]
fn a_command_that_runs_none_of_the_named_tests_proves_nothing() {
    let project = finished_on_a_branch();

    forge(&project, "r['claim'].update(command='grep -q 100 src/cart.sh', by_test=False)");

    verify_clone(&project, "").fails().has("these did not run with the change: takes_off");
}

#[test]
fn what_failed_at_the_start_is_found_again_and_not_believed() {
    let project = finished_on_a_branch();
    project.write("../clone/src/cart.sh", "total() { echo 180; }\n");

    forge(&project, "r['claim']['already_failing'] = ['adds_up']\ndel r['digests']['files']");

    verify_clone(&project, "").fails().has("now fail, are skipped or are gone: adds_up");
}

#[test]
fn code_that_changed_after_the_receipt_is_named() {
    let project = finished_on_a_branch();
    verify_clone(&project, "").succeeds().lacks("Changed after");

    project.sh("cd ../clone && echo 'fee=1' >> src/cart.sh && echo 'tax=1' > src/tax.sh && git add . && git commit -q --amend -m all");

    verify_clone(&project, "")
        .succeeds()
        .has("Changed after the receipt, so that no gate showed it: src/cart.sh, src/tax.sh");
    assert_eq!(
        verify_clone(&project, "--json").json()["specs"][0]["changed_later"],
        json!(["src/cart.sh", "src/tax.sh"])
    );
}

#[test]
fn a_receipt_holds_no_text_of_a_file_that_was_not_committed() {
    let project = cart().in_git();
    project.write("src/settings.sh", "login=correct-horse-battery\n");
    let removes = put("src/settings.sh", "login=$LOGIN\n").and(implement_it());

    short_run(&project, specify(), [test_it(), removes]).0.succeeds();

    project.sh(&format!("cat {SPEC}/*")).lacks("correct-horse");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn later_work_does_not_break_an_old_receipt() {
    let project = finished_on_a_branch();
    project.sh("cd ../clone && git branch merged && echo 'check more 1 1' >> tests/new.sh && git commit -qam later");

    verify_clone(&project, "--base merged").succeeds().has("Nothing to verify");
    assert_eq!(verify_clone(&project, "add-discounts --json").fails().json()["holds"], false);
}

#[test]
fn what_the_base_did_to_other_tests_is_not_held_against_the_branch() {
    let project = finished_on_a_branch();
    let moves_on = "git checkout -qb next origin/main && echo 'check more 1 1' >> tests/old.sh && git commit -qam more";
    project.sh(&format!("cd ../clone && {moves_on} && git checkout -q discounts && git rebase -q next"));

    verify_clone(&project, "--base next").succeeds();
}

#[test]
fn a_checkout_with_other_line_ends_has_the_same_documents() {
    let project = finished_on_a_branch();
    project.sh(&format!("cd ../clone && sed -i 's/$/\\r/' {SPEC}/*"));

    verify_clone(&project, "").succeeds();
}

#[test]
fn a_wrong_name_a_missing_base_and_a_shallow_clone_each_say_what_to_do() {
    let project = finished_on_a_branch();

    verify_clone(&project, "add-discount").is_invalid().has("did you mean `add-discounts`");
    verify_clone(&project, "--base nowhere").is_invalid().has("fetch-depth: 0");
    project.sh("rm -rf ../clone && git clone -q --depth 1 file://$PWD ../clone");
    verify_clone(&project, "").fails().has("git fetch --unshallow");
}
