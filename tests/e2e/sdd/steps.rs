//! A test command of several steps, of which the first has a test that was red at the start.

use super::*;

const TWO_LINES: &str = "test:\n\tpython3 -m unittest discover -s tests\n\tpython3 -m unittest discover -s later\n";

/// Only the later step tests `total`.
fn red_then(makefile: &str) -> Project {
    let project = python_cart().with("tests/test_cart.py", python_test("loads", "cart")).with("Makefile", makefile);
    let project = project.with("tests/test_red.py", python_test("rounds", "False"));
    project.with("later/test_total.py", python_test("adds_up", "cart.total(5, 2) == 10")).in_git()
}

fn specify_make() -> Vec<Reply> {
    specify_with(json!({ "test": "make test", "tests": ["tests/**", "later/**"], "area": ["cart.py"] }))
}

fn wrong_cart() -> String {
    format!("def total(price, count):\n    return price + count\n{PYTHON_DISCOUNT}")
}

fn break_total() -> Reply {
    put("cart.py", &wrong_cart()).and(finish("Implemented."))
}

#[test]
fn a_regression_in_a_later_step_is_found_by_the_run_and_by_verify() {
    let project = red_then(TWO_LINES);

    let (run, model) = short_run(&project, specify_make(), [test_python(), break_total(), implement_python()]);

    run.succeeds();
    told(&model).has("are gone: later/test_total.py::T::test_adds_up");
    assert_eq!(receipt(&project)["suite"]["after"], "3 passed, 1 failed");
    publish(&project);
    verify_clone(&project, "").succeeds().has("excused: tests/test_red.py::T::test_rounds");
    project.write("../clone/cart.py", wrong_cart());
    verify_clone(&project, "").fails().has("test_adds_up");
}

#[test]
fn a_later_step_that_has_only_an_exit_code_must_still_pass() {
    let project = red_then(
        "test:\n\tpython3 -m unittest discover -s tests\n\tpython3 -c 'import cart; assert cart.total(5, 2) == 10'\n",
    );

    let (run, model) = short_run(&project, specify_make(), [test_python(), break_total(), implement_python()]);

    run.succeeds();
    told(&model).has("A step of the suite did not fail at the start, and now it does.");
}

#[test]
fn a_runner_behind_a_shim_lets_the_next_step_of_an_npm_script_run() {
    let test = |name: &str, body: &str| format!("require('node:test')('{name}', () => {{ {body} }});\n");
    let project = Project::new()
        .with("package.json", r#"{"scripts": {"test": "node --test tests/a.js && node --test tests/b.js"}}"#)
        .with("tests/a.js", test("rounds", "throw 1;"))
        .with("tests/b.js", test("adds", ""))
        .in_git();

    let (gate, _model) = up_to_gate(&project, 1, specify_with(json!({ "test": "npm test" })));

    gate.has("Baseline: 1 passed, 1 failed");
}

#[test]
fn steps_that_cannot_be_made_to_go_on_give_no_baseline() {
    let project = cart().with("tests/broken.sh", "check rounds 1 2\n").with("later.sh", "echo ok - later\n").in_git();
    let mut replies = specify_with(json!({ "test": "sh test.sh && sh later.sh" }));
    let joined = json!({ "test": "sh test.sh; sh later.sh", "tests": ["tests/**"], "area": ["src/**"] });
    replies.insert(1, finish_with(joined));

    let (gate, model) = up_to_gate(&project, 1, replies);

    told(&model).has("may have kept later steps from running").has("`a; b`");
    gate.has("Baseline: 2 passed, 1 failed");
}

#[test]
fn verify_excuses_no_failure_that_may_hide_a_step() {
    let project = cart_with_hidden_step();
    let found = specify_with(json!({ "test": "sh test.sh && sh later.sh" }));
    short_run(&project, found, [test_it(), implement_it()]).0.succeeds();
    publish(&project);

    verify_clone(&project, "").fails().has("may have kept later steps from running");
}

/// A test of its first step needs a file that no clone has.
fn cart_with_hidden_step() -> Project {
    let project = cart().with(".gitignore", "rate\n").with("tests/rate.sh", "check has_rate \"$(cat rate)\" 20\n");
    project.with("later.sh", "echo ok - later\n").in_git().with("rate", "20\n")
}
