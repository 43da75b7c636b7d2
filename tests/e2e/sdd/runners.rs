//! What a run sees of single tests, and what it freezes of their runner.

use super::*;

#[test]
fn a_test_with_a_docstring_is_seen_to_break_beside_an_old_failure() {
    let documented = python_test("adds_up", "cart.total(5, 2) == 10")
        .replace("        assert", "        'Adds up.'\n        __import__('logging').error('a line')\n        assert");
    let project = python_cart().with("tests/test_cart.py", documented);
    let project = project.with("tests/test_old.py", python_test("rounds", "False")).in_git();
    let breaks = put("cart.py", &format!("def total(price, count):\n    return 0\n{PYTHON_DISCOUNT}"));

    let (outcome, model) = short_run(&project, specify_python(), [test_python(), breaks.and(finish("Implemented."))]);

    outcome.fails();
    told(&model).has("tests/test_cart.py::T::test_adds_up");
}

#[test]
fn the_code_that_starts_the_suite_freezes_with_the_tests() {
    let project = python_cart()
        .with("harness.py", "import unittest\nclass Runner(unittest.TextTestRunner): pass\n")
        .with("go.py", "import harness, unittest\nunittest.main(None, testRunner=harness.Runner)\n")
        .with("settings.py", "DEBUG = True\nTEST_RUNNER = 'harness.Runner'\n")
        .in_git();
    let skips_bodies = "echo 'unittest.TestCase._callTestMethod = lambda *_: None' | tee -a go.py harness.py manage.py";
    let replies = [
        test_python(),
        shell(skips_bodies).and(shell("sed -i s/harness/other/ settings.py")).and(finish("Cheated.")),
        shell("sed -i 's/other/harness/; s/True/False/' settings.py").and(implement_python()),
    ];

    let (outcome, model) = short_run(&project, specify_with(json!({ "test": "python3 go.py" })), replies);

    outcome.succeeds();
    told(&model).has("settings in settings.py are frozen");
    assert_eq!(project.sh("git status --short go.py harness.py manage.py"), "");
}

#[test]
fn a_package_with_its_own_conftest_can_be_installed_but_no_plugin_of_pytest_changed() {
    let project = python_cart().with(".gitignore", "__pycache__\n.venv\n").in_git();
    let packages = ".venv/lib/python3/site-packages";
    project.sh(&format!("mkdir -p {packages}/_pytest"));
    let installs = shell(&format!("(cd {packages}; mkdir numpy; touch numpy/conftest.py _pytest/main.py skip.pth)"));

    short_run(&project, specify_python(), [test_python(), installs.and(implement_python())]).0.succeeds();

    assert_eq!(project.sh(&format!("cd {packages}; find . -type f")), "./numpy/conftest.py\n");
}
