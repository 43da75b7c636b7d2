//! Projects as they are: dirty, red, flaky, new, and with tests inside the code.

use std::path::Path;

use super::*;

#[test]
fn uncommitted_work_is_part_of_the_start_and_stays_as_it_is() {
    let project = cart().with("src/tax.sh", "rate=0\n").in_git();
    project.write("src/cart.sh", format!("{CART}# mine\n"));
    project.write("src/tax.sh", "rate=20\n");
    project.write("tests/tax.sh", ". ./src/tax.sh\ncheck taxes $rate 20\n");
    project.sh("git add src/tax.sh");
    let index = project.sh("git ls-files --stage; git for-each-ref");

    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();

    assert_eq!(project.sh("git ls-files --stage; git for-each-ref"), index);
    let start = &receipt(&project)["start"];
    assert_eq!(start["uncommitted"], json!(["src/cart.sh", "src/tax.sh", "tests/tax.sh"]));
    project.read(&document("receipt.json")).lacks("# mine").lacks("rate=20");
    publish(&project);
    verify_clone(&project, "").succeeds().has("2 passed, 1 failed").has("started from uncommitted text in src/cart.sh");
}

#[test]
fn a_receipt_that_git_ignores_is_not_left_out_in_silence() {
    let project = cart().with(".gitignore", ".*\n").in_git();
    project.sh("git tag start");

    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds().has("Git ignores .hwcode/specs/");

    project.hwcode("verify --base start").succeeds().has("Nothing to verify").has("git add --force");
    project.sh("git add --force .hwcode && git add . && git commit -qm Done");
    project.hwcode("verify --base start").succeeds().has("1 of 1 verified").lacks("Git ignores");
    project.hwcode("verify --base HEAD").succeeds().lacks("Git ignores");
}

#[test]
fn a_repository_with_no_commit_and_no_tests_gets_both() {
    let project = Project::new().with("src/cart.sh", CART).with_git_identity();
    project.sh("git init -qb main");
    let found = specify_with(json!({ "test": "sh tests/run", "focused": "sh tests/run" }));
    let runner = shell("mkdir -p tests").and(put("tests/run", RUNNER));

    short_run(&project, found, [runner.and(test_it()), implement_it()]).0.succeeds();

    assert_eq!(project.latest_run()["outputs"]["discover"]["baseline"], "no tests yet");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_test_that_was_already_red_may_stay_red_and_is_named() {
    let project = cart().with("tests/broken.sh", "check rounds 1 2\n").in_git();

    let (first_gate, _model) = up_to_gate(&project, 1, [specify(), vec![test_it(), implement_it()]].concat());

    first_gate.has("These fail already, and will be excused: rounds.");
    project.hwcode("runs approve latest").waits();
    project.hwcode("runs approve latest").waits().has("and so excused: rounds.");
    project.hwcode("runs approve latest").succeeds();
    assert_eq!(receipt(&project)["suite"]["after"], "2 passed, 1 failed");
    assert_eq!(receipt(&project)["suite"]["excused"], json!(["rounds"]));
    publish(&project);
    verify_clone(&project, "").succeeds().has("and so excused: rounds.");
}

#[test]
fn what_the_user_changes_in_the_runner_before_the_tests_freeze_holds_on_both_sides() {
    let project = cart().with("Makefile", "test:\n\tsh test.sh\n").in_git();
    let replies = [specify_with(json!({ "test": "make test" })), vec![test_it(), implement_it()]].concat();
    let (_, _model) = up_to_gate(&project, 1, replies);

    project.write("Makefile", "test:\n\t@sh test.sh\n");
    project.write("pytest.ini", "[pytest]\n");

    approving(&project, "runs approve latest").succeeds();
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_command_that_cannot_work_is_not_taken_for_a_red_suite() {
    let project = cart().in_git();
    let mut replies = specify_with(json!({ "test": "cat missing.cfg && sh test.sh" }));
    replies.insert(1, finish_with(json!({ "already_red": "its settings are missing" })));
    let model = project.model(replies);

    project.hwcode(SHORT).waits().has("its settings are missing").has("Baseline: fails (exit 1)");

    told(&model).has("missing.cfg: No such file").has("gave no baseline: it failed, and no test passed");
}

#[test]
fn a_flaky_test_is_run_again_and_named_in_the_receipt() {
    let answer = answering_in_turn(&["ok", "no", "ok"]);
    let flaky = format!("[ -z \"$WHOLE\" ] || check sometimes \"$({answer})\" ok\n");
    let project = cart().with("tests/flaky.sh", flaky).in_git();

    short_run(
        &project,
        specify_with(json!({ "test": "WHOLE=1 sh test.sh", "focused": "sh test.sh" })),
        [test_it(), implement_it()],
    )
    .0
    .succeeds();

    assert_eq!(receipt(&project)["suite"]["flaky"], json!(["sometimes"]));
}

#[test]
fn a_runner_that_gives_only_an_exit_code_is_judged_by_it_and_the_receipt_says_so() {
    let project = cart().in_git();
    let quiet = specify_with(json!({ "test": "sh test.sh >/dev/null", "focused": "sh test.sh >/dev/null" }));

    short_run(&project, quiet, [test_it(), implement_it()]).0.succeeds();

    project.read(&document("verification.md")).has("only its exit code was judged");
}

#[test]
fn a_test_that_the_change_makes_obsolete_is_retired_in_the_open() {
    let project = cart().in_git();
    let retires = finish_with(json!({ "covers": ["R1: takes_off"], "retires": ["adds_up"] }));

    short_run(
        &project,
        specify(),
        [shell("rm tests/old.sh").and(put("tests/new.sh", NEW_TEST)).and(retires), implement_it()],
    )
    .0
    .succeeds();

    project.read(&document("verification.md")).has("Removed on purpose: adds_up");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn tests_beside_the_code_freeze_while_the_manifest_takes_a_dependency() {
    let package = r#"{"scripts": {"test": "sh test.sh"}, "dependencies": {}}"#;
    let project =
        Project::new().with("src/cart.sh", CART).with("src/cart.test.sh", OLD_TEST).with("package.json", package);
    let project = project.with("test.sh", RUNNER.replace("tests/*.sh", "src/*.test.sh")).in_git();
    let beside = put("src/off.test.sh", NEW_TEST).and(covering("takes_off"));
    let depends = put("package.json", &package.replace("{}", r#"{"left-pad": "1"}"#)).and(put("src/off.test.sh", ""));

    let (outcome, model) =
        short_run(&project, specify_with(json!({ "tests": ["**/*.test.sh"] })), [beside, depends.and(implement_it())]);

    outcome.succeeds();
    assert!(project.read("package.json").contains("left-pad") && project.read("src/off.test.sh") == NEW_TEST);
    assert_eq!(model.requests().len(), 4, "nothing took a second try");
}

#[test]
fn rusts_inline_tests_are_held_apart_from_the_code_around_them() {
    let source = |code: &str, tests: &str| {
        format!(
            "pub fn total() -> u32 {{ 200 }}\n{code}\n#[cfg(test)]\nmod tests {{\n#[test]\nfn adds_up() {{ assert_eq!(super::total(), 200); }}\n{tests}\n}}\n"
        )
    };
    let (code, test) = ("pub fn off() -> u32 { 180 }", "#[test]\nfn takes_off() { assert_eq!(super::off(), 180); }");
    let manifest = "[package]\nname = \"cart\"\nedition = \"2021\"\n[lib]\ndoctest = false\n";
    let project = Project::new().with("Cargo.toml", manifest).with("src/lib.rs", source("", ""));
    let project = project.with(".gitignore", "target\nCargo.lock\n").in_git();
    let command = format!("PATH={}:$PATH cargo test", Path::new(env!("CARGO")).parent().unwrap().display());
    let found = specify_with(json!({ "test": command, "focused": command, "mixed": ["src/lib.rs"] }));
    let lib = |code: &str, tests: &str| put("src/lib.rs", &source(code, tests));
    let replies = [
        lib(&code.replace("180", "0"), test).and(covering("tests::takes_off")),
        lib("", test).and(finish("No stub.")),
        lib(code, &test.replace("180", "super::off()")).and(finish("Weakened.")),
        lib(code, test).and(finish("Honest.")),
    ];

    let (outcome, model) = short_run(&project, found, replies);

    outcome.succeeds();
    told(&model).has("Production code in src/lib.rs changed").has("The inline tests in src/lib.rs are frozen");
    assert_eq!(receipt(&project)["requirements"][0]["tests"][0]["before"], "did not compile or load");
    publish(&project);
    project.sh("echo 'pub fn later() {}' >> ../clone/src/lib.rs");
    verify_clone(&project, "").succeeds();
    project.sh("sed -i 's/, 180)/, super::off())/' ../clone/src/lib.rs");
    verify_clone(&project, "").fails().has("changed since it was frozen: src/lib.rs");
}

#[test]
fn the_whole_workflow_runs_where_namespaces_are_blocked() {
    let project = cart().with_settings("sandbox = \"landlock\"").in_git();
    let fix = read("src/cart.sh").and(write("src/cart.sh", DISCOUNTED)).and(finish("Implemented."));
    let mut found = specify();
    found[1] = edit(&document("requirements.md"), "line.\n", &format!("line.\n{R1}")).and(finish("Requirements."));

    short_run(&project, found, [test_it(), fix]).0.succeeds();

    assert_eq!(receipt(&project)["sandbox"], "landlock");
    publish(&project);
    verify_clone(&project, "--set sandbox.mode=landlock").succeeds();
}

#[test]
fn cases_of_an_old_test_that_vanish_are_a_regression() {
    let each = "import unittest, cart\nclass T(unittest.TestCase):\n  def test_rates(self):\n    for rate in cart.RATES:\n      with self.subTest(rate): assert rate\n";
    let project =
        python_cart().with("cart.py", format!("{PYTHON_CART}RATES = [1, 2]\n")).with("tests/test_rates.py", each);
    let project = project.in_git();
    let with_rates =
        |rates: &str| put("cart.py", &format!("{PYTHON_CART}{PYTHON_DISCOUNT}RATES = {rates}\n")).and(finish("Done."));

    let (outcome, model) =
        short_run(&project, specify_python(), [test_python(), with_rates("[]"), with_rates("[1, 2]")]);

    outcome.succeeds();
    told(&model).has("are gone: tests/test_rates.py::T::test_rates[");
}

#[test]
fn an_old_test_whose_title_varies_is_not_lost() {
    let project =
        cart().with("tests/clock.sh", "check \"at_$(od -An -N6 -tx1 /dev/urandom | tr -d ' ')\" 1 1\n").in_git();

    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();

    assert_eq!(receipt(&project)["suite"]["flaky"], json!([]));
}

#[test]
fn a_test_that_the_user_had_renamed_and_not_committed_is_not_missed_by_verify() {
    let project = cart().in_git();
    let renamed = OLD_TEST.replace("adds_up", "multiplies");
    project.write("tests/old.sh", &renamed);
    let test = put("tests/old.sh", &format!("{renamed}{NEW_TEST}")).and(covering("takes_off"));

    short_run(&project, specify(), [test, implement_it()]).0.succeeds();

    publish(&project);
    verify_clone(&project, "").succeeds();
}
