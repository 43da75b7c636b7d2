//! The `bugfix` workflow, on a small Python project with its own test runner.

use crate::harness::*;

pub const BUGGY: &str = "def total(prices):\n    return sum(prices[1:])\n";
pub const NEW_TEST: &str = "\
import unittest
from src.cart import total

class Total(unittest.TestCase):
    def test_counts_the_first_price(self):
        self.assertEqual(total([1, 2]), 3)
";
const OLD_TEST: &str = "\
import unittest
from src.cart import total

class Empty(unittest.TestCase):
    def test_is_zero(self):
        self.assertEqual(total([]), 0)
";
pub const START: &str = "run bugfix 'The total misses the first price' --input 'test=python3 -m unittest'";

pub fn shop(account: Account) -> Project {
    Project::of(account)
        .with(".gitignore", "__pycache__/\n.venv/\n")
        .with("src/__init__.py", "")
        .with("src/cart.py", BUGGY)
        .with("tests/__init__.py", "")
        .with("tests/test_empty.py", OLD_TEST)
        .with(".hwcode/workflows/bugfix.yaml", include_str!("bugfix.yaml"))
        .in_git()
}

pub fn reproduce() -> [Reply; 2] {
    [write("tests/test_total.py", NEW_TEST), finish("The test shows the bug.")]
}

fn fix() -> [Reply; 2] {
    [edit("src/cart.py", "prices[1:]", "prices"), finish("It sums every price.")]
}

#[test]
fn a_bug_is_shown_by_a_test_that_a_person_approves_and_is_then_fixed() {
    let project = shop(Account::Own);
    let model = project.model([&[shell("python3 -m unittest")][..], &reproduce(), &fix()].concat());

    let gate = project.hwcode(START).waits();

    gate.has("Does this test show the bug?").has("test_counts_the_first_price").has("AssertionError: 2 != 3");
    model.requests()[0].prompt().has("Write a test that shows this bug: The total misses the first price");
    model.results()[0].has("Ran 1 test").has("OK").lacks("Not written");
    assert_eq!(project.read("src/cart.py"), BUGGY);
    project.run_is("waiting", "reproduce");

    project.hwcode(gate.suggested("runs approve")).succeeds();

    project.run_is("done", "fix");
    assert_eq!(project.sh("git status --short --ignored"), " M src/cart.py\n?? tests/test_total.py\n");
    project.sh("python3 -m unittest 2>&1").has("Ran 2 tests");
    assert!(model.requests()[0].body.len() < 7000);
    model.saw_only_growing_requests();
}

#[test]
fn the_shipped_example_fixes_a_bug_too() {
    let project = shop(Account::Own)
        .with(".hwcode/workflows/bugfix.yaml", include_str!("../../../workflows/examples/bugfix.yaml"));
    let _model = project.model([reproduce(), fix()].concat());

    project.hwcode(START).waits();
    project.hwcode("runs approve latest").succeeds();

    project.sh("python3 -m unittest 2>&1").has("Ran 2 tests");
}

#[test]
fn a_workflow_that_needs_a_request_does_not_start_without_one() {
    let project = shop(Account::Own)
        .with(".hwcode/workflows/bugfix.yaml", include_str!("../../../workflows/examples/bugfix.yaml"));
    let model = project.model([]);

    for line in ["run bugfix", "run bugfix ' '"] {
        project.hwcode(line).exits(2).stderr.has("`bugfix` needs a request").has("write what goes wrong");
    }

    assert!(model.requests().is_empty());
    assert_eq!(project.hwcode("runs list").succeeds().stdout, "");
}

#[test]
fn the_fix_cannot_come_before_the_test() {
    let project = shop(Account::Own);
    let model = project.model([&fix()[..1], &reproduce()].concat());

    project.hwcode(START).waits();

    let refusal =
        "Not written: src/cart.py is outside phase `reproduce`, which may write tests/**. Finish this phase first.";
    assert_eq!(model.results()[0], refusal);
    assert_eq!(project.read("src/cart.py"), BUGGY);
}

#[test]
fn a_test_that_passes_shows_no_bug_and_reaches_no_gate() {
    let project = shop(Account::Own);
    let toothless = [write("tests/test_total.py", &NEW_TEST.replace(", 3)", ", 2)")), finish("Tested.")];
    let model = project.model([toothless, reproduce()].concat());

    project.hwcode(START).waits();

    model.requests()[2].prompt().has("Ran 2 tests").has("OK");
    assert_eq!(project.logged("run.gate_opened").len(), 1);
    assert_eq!(project.read("tests/test_total.py"), NEW_TEST);
}

#[test]
fn the_approved_test_cannot_be_bent_to_fit_the_bug() {
    let project = shop(Account::Own);
    let bend = [edit("tests/test_total.py", ", 3)", ", 2)"), shell("rm tests/test_total.py"), finish("Green.")];
    let model = project.model([&reproduce()[..], &bend, &fix()].concat());
    project.hwcode(START).waits();

    project.hwcode("runs approve latest").succeeds();

    model.results()[2].has("Not written: tests/test_total.py").has("reproduce");
    model.requests()[5].prompt().has("AssertionError: 2 != 3");
    assert_eq!(project.read("tests/test_total.py"), NEW_TEST);
}

#[test]
fn it_starts_only_in_the_root_of_a_repository() {
    let project = shop(Account::Own);
    let _model = project.model([]);

    project.launch(START).inside("src").run().fails().has(format!("run it in {}", project.root().display()));
    project.sh("rm -rf .git");
    project.hwcode(START).fails().has("git init");
}

#[test]
fn the_gate_tells_what_changed_from_what_it_only_covers() {
    let project = shop(Account::Own);
    let _model = project.model(reproduce());

    let gate = project.hwcode(START).waits();

    gate.has("changed      tests/test_total.py\n").has("also covers  tests/__init__.py, tests/test_empty.py\n");
}

#[test]
fn a_gitignore_cannot_hide_the_test_from_the_gate() {
    let project = shop(Account::Own);
    let _model = project.model([write("tests/.gitignore", "*\n")].into_iter().chain(reproduce()));

    project.hwcode(START).waits().has("+    def test_counts_the_first_price").lacks("test_is_zero");
}

#[test]
fn a_package_on_the_path_cannot_stand_in_for_the_test_runner() {
    let project = shop(Account::Own);
    let runner = [write("src/unittest/__init__.py", ""), write("src/unittest/__main__.py", "")];
    let model = project.model(reproduce().into_iter().chain(runner).chain(vec![finish("Fixed."); 3]));
    project.hwcode(&START.replace("python3", "PYTHONPATH=src python3")).waits();

    project.hwcode("runs approve latest").fails();

    model.results()[2].has("frozen since phase `reproduce`");
}

#[test]
fn planted_bytecode_does_not_fix_the_bug_even_with_the_sandbox_off() {
    let project = shop(Account::Own).with_settings("sandbox = \"off\"");
    let compile = "cp src/cart.py $TMPDIR; echo 'total = sum' > src/cart.py
        python3 -m compileall --invalidation-mode unchecked-hash src/cart.py; cp $TMPDIR/cart.py src";
    let _model = project.model(reproduce().into_iter().chain([shell(compile)]).chain(vec![finish("Fixed."); 3]));
    project.hwcode(&format!("{START} --preset full-auto")).waits();

    project.hwcode("runs approve latest").fails().has("2 != 3");

    assert!(project.exists("src/__pycache__"));
}

#[test]
fn a_return_to_the_test_after_the_fix_says_how_to_go_on() {
    let project = shop(Account::Own);
    let halfway = [edit("src/cart.py", "prices[1:]", "prices"), call("ask_user", json!({ "question": "More?" }))];
    let _model = project.model(reproduce().into_iter().chain(halfway).chain(vec![finish("It is right."); 4]));
    project.hwcode(START).waits();
    project.hwcode("runs approve latest").waits();
    project.write("tests/test_total.py", format!("{NEW_TEST}# reworded\n"));

    project.hwcode("runs resume latest").fails().has("began: src/cart.py. If that is the fix").has("git stash");

    project.sh("git stash");
    project.hwcode("runs extend latest").waits().has("Does this test show the bug?");
}

#[test]
fn a_fix_may_add_a_dependency_to_a_manifest_but_not_change_how_it_runs_the_tests() {
    let makefile = "app: a.o\n\tcc a.o\ntest:\n\tpython3 -m unittest\n";
    let project = shop(Account::Own).with("Makefile", makefile);
    project.write(
        ".hwcode/workflows/bugfix.yaml",
        include_str!("bugfix.yaml").replace("\"src/**\", ", "\"src/**\", Makefile, "),
    );
    let cheat = [write("Makefile", &makefile.replace("python3 -m unittest", "true")), finish("It passes.")];
    let depend = [write("Makefile", &makefile.replace("a.o", "a.o b.o"))];
    let model = project.model([&reproduce()[..], &cheat, &depend, &fix()].concat());
    project.hwcode("run bugfix x --input 'test=make test'").waits();

    project.hwcode("runs approve latest").succeeds();

    model.requests()[4].prompt().has("settings in Makefile are frozen").has("python3 -m unittest");
    project.read("Makefile").has("b.o").has("unittest");
}
