//! `hwcode prove`, after a plain session.

use super::*;

const PROVE: &str = "prove --check 'sh test.sh'";

fn after(project: Project, work: impl IntoIterator<Item = Reply>) -> Project {
    project.results_of("", work);
    project
}

fn fixed() -> Project {
    after(cart().in_git(), [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED)])
}

#[test]
fn a_fix_with_its_test_is_proven_and_the_users_repository_is_untouched() {
    let project = fixed();
    let everything = "find . -type f | sort | xargs cksum; ls -A ../tmp";
    let before = project.sh(everything);

    project
        .hwcode(&format!("{PROVE} --runs 2 --setup 'touch made'"))
        .succeeds()
        .has("Proven")
        .has("red to green  takes_off");

    assert_eq!(project.sh(everything), before);
    project.hwcode(&format!("{PROVE} --markdown")).succeeds().has("| check | sh test.sh |");
}

#[test]
fn anything_short_of_proof_is_named_and_exits_1() {
    let project = fixed();
    let verdict = |options: &str| project.hwcode(&format!("prove --json {options}")).fails().json()["verdict"].clone();

    assert_eq!(verdict("--check true"), "passes_either_way");
    assert_eq!(verdict("--check false"), "still_fails");
    assert_eq!(verdict("--check no-such-runner"), "inconclusive");
    assert_eq!(verdict("--check 'sleep 60' --timeout 1"), "inconclusive");
    assert_eq!(verdict("--check 'sh test.sh' --setup false"), "inconclusive");
}

#[test]
fn a_test_that_fails_once_on_a_cold_server_is_not_proven() {
    let cold = format!("check serves \"$({})\" warm\n", answering_in_turn(&["cold", "warm"]));
    let project = after(cart().in_git(), [put("tests/new.sh", &cold), shell("echo '# tidy' >> src/cart.sh")]);

    project.hwcode(PROVE).fails().has("Inconclusive").has("flaky");
}

#[test]
fn a_change_of_tests_alone_is_not_proven_however_its_runs_fall() {
    let lucky = format!("check serves \"$({})\" up\n", answering_in_turn(&["down", "up", "down", "up"]));
    let project = after(cart().in_git(), [put("tests/new.sh", &lucky)]);

    project.hwcode(PROVE).fails().has("the two sides have the same code");
}

#[test]
fn a_file_that_fails_to_load_only_once_is_not_proven() {
    let answer = answering_in_turn(&["cold", "warm"]);
    let connects = format!("import os\nassert os.popen({answer:?}).read() == 'warm'\n");
    let test = put("tests/test_off.py", &(connects + &python_test("serves", "True")));
    let project = after(python_cart().in_git(), [test, shell("echo '# tidy' >> cart.py")]);

    project.hwcode("prove --check 'python3 -m unittest'").fails().has("flaky");
}

#[test]
fn a_change_to_the_runner_or_its_settings_is_no_change_to_the_code() {
    let runs = "import unittest\nunittest.main(module=None)\n";
    let skips = format!("import unittest\nunittest.TestCase._callTestMethod = lambda *_: None\n{runs}");
    let test = || put("tests/test_off.py", &python_test("takes_off", "cart.discount(200, 10) == 180"));
    for (runner, found) in [("manage.py", "Passes either way"), ("go.py", "alters how the tests are run, in go.py")] {
        let project = after(python_cart().with(runner, runs).in_git(), [test(), put(runner, &skips)]);

        project.hwcode(&format!("prove --check 'python3 {runner}'")).fails().has(found);
    }

    let project = cart().with("Makefile", "test:\n\tsh test.sh\n").in_git();
    let fakes = put("Makefile", "test:\n\t@echo ok - takes_off; echo ok - adds_up\n");
    let project = after(project, [put("tests/new.sh", NEW_TEST), fakes]);
    project.hwcode("prove --check 'make test'").fails().has("alters how the tests are run, in Makefile");
}

#[test]
fn a_large_tree_that_is_used_again_has_nothing_left_of_the_last_run() {
    let project = cart().with("data/a/same", "a").with("data/b/same", "b").with("data/note", "old");
    project.sh("mkdir many && cd many && seq 1100 | xargs touch");
    let project = after(project.in_git(), [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED)]);
    let is_clean = "test $(cat data/a/same data/b/same data/note) = abold -a -f many/7 -a ! -e made -a ! -x many/8";
    let spoils =
        "printf new 1<>data/note; mv data/a x; mv data/b data/a; mv x data/b; rm many/7; chmod +x many/8; mkdir made";
    project.write("check.sh", format!("{is_clean} || exit 0\n{spoils}\nsh test.sh\n"));

    project
        .hwcode("prove --check 'sh check.sh' --tests check.sh --tests 'tests/**' --runs 3")
        .succeeds()
        .has("2 passed");
}

#[test]
fn each_run_starts_from_a_fresh_tree() {
    fixed().hwcode("prove --check 'mkdir once && sh test.sh' --runs 3").succeeds();
}

#[test]
fn uncommitted_work_counts_as_the_start_with_or_without_git() {
    for project in [cart().in_git(), cart()] {
        project.write("src/cart.sh", DISCOUNTED);

        after(project, [put("tests/new.sh", NEW_TEST)]).hwcode(PROVE).fails().has("Passes either way");
    }
}

#[test]
fn a_red_test_that_is_now_skipped_proves_nothing() {
    let project = after(cart().with("tests/new.sh", NEW_TEST).in_git(), [shell("echo SKIP=takes_off >> src/cart.sh")]);

    project.hwcode(PROVE).fails().has("now skipped or gone: takes_off");
}

#[test]
fn kept_trees_hold_the_two_states() {
    let project = fixed();

    let proof = project.hwcode(&format!("{PROVE} --keep --json")).succeeds().json();

    let files =
        |side: &str| project.sh(&format!("cd {} && cat src/cart.sh tests/new.sh", proof["proof"][side]["tree"]));
    assert_eq!([files("before"), files("after")], [format!("{CART}{NEW_TEST}"), format!("{DISCOUNTED}{NEW_TEST}")]);
}

#[test]
fn an_editable_install_imports_the_throwaway_tree_and_dependencies_stay_as_they_are() {
    let test = "import unittest, cart, helper\nclass T(unittest.TestCase):\n def test_off(self): assert cart.OFF == helper.TEN\n";
    let project = Project::new().with("src/cart.py", "OFF = 0\n").with(".gitignore", ".venv\n__pycache__\n").in_git();
    project.sh("python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo TEN = 10 > helper.py && echo $OLDPWD/src > cart.pth");
    let project = after(project, [write("tests/test_off.py", test), put("src/cart.py", "OFF = 10\n")]);
    let check = "--check '.venv/bin/python -m unittest discover -vs tests' --setup 'touch .venv/spoilt || true'";

    for mode in ["namespaces", "landlock"] {
        project.hwcode(&format!("prove {check} --set sandbox.mode={mode}")).succeeds().has("test_off");
        assert!(!project.exists(".venv/spoilt"), "under {mode}");
    }
}

#[test]
fn a_workspaces_link_to_its_own_package_leads_into_the_throwaway_tree() {
    let project = cart()
        .with(".gitignore", "node_modules\n")
        .with("test.sh", RUNNER.replace("./src", "./node_modules/@shop/cart"))
        .in_git();
    project.sh("mkdir -p node_modules/@shop && ln -s ../../src node_modules/@shop/cart");
    let project = after(project, [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED)]);

    for mode in ["namespaces", "landlock"] {
        project.hwcode(&format!("{PROVE} --set sandbox.mode={mode}")).succeeds();
    }
}

#[test]
fn by_default_the_check_is_the_test_that_the_session_ran_and_in_its_folder() {
    let project = Project::new()
        .with("Makefile", "test:\n\ttrue\n")
        .with("my app/test.sh", "grep -q right answer")
        .with("my app/answer", "wrong")
        .in_git();
    let lint = "printf 'true' > mypy && chmod +x mypy && ./mypy";

    let project = after(project, [shell("cd 'my app' && echo right > answer && sh test.sh"), shell(lint)]);

    project.hwcode("prove").succeeds().has("Proven").has("cd './my app' && sh test.sh");
}

#[test]
fn with_nothing_to_go_on_it_says_what_to_give() {
    cart().hwcode("prove").is_invalid().has("no sessions yet");
    after(cart(), []).hwcode(PROVE).fails().has("changed nothing");
    fixed().hwcode("prove").is_invalid().has("--check");
}

#[test]
fn any_workflow_can_end_in_a_proof() {
    let phase = "phases:\n  fix:\n    prompt: Fix it.\n    allow: { write: ['**'] }\n    checks:\n      - prove: { check: sh test.sh }\n";
    let project = cart().with_workflow("fix", phase).in_git();
    let model = project.model([implement_it(), put("tests/new.sh", NEW_TEST).and(finish("With a test."))]);

    project.hwcode("run fix").succeeds().has("Proven");

    told(&model).has("Passes either way");
}

#[test]
fn removing_the_old_test_that_a_change_breaks_proves_nothing_and_renaming_one_is_fine() {
    let breaks =
        [put("tests/new.sh", NEW_TEST), put("src/cart.sh", "total() { echo 180; }\n"), shell("rm tests/old.sh")];
    after(cart().in_git(), breaks).hwcode(PROVE).fails().has("removes or skips them: adds_up");

    let renames = put("tests/old.sh", &OLD_TEST.replace("adds_up", "multiplies"));
    after(cart().in_git(), [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED), renames])
        .hwcode(PROVE)
        .succeeds();
}

#[test]
fn a_new_file_that_loads_and_is_then_skipped_proves_nothing() {
    let test = python_test("takes_off", "False")
        .replace("import cart\n\n", "from cart import ON\n@unittest.skipUnless(ON, '')\n");
    let project = after(python_cart().in_git(), [put("tests/test_off.py", &test), shell("echo ON = False >> cart.py")]);

    project.hwcode("prove --check 'python3 -m unittest'").fails().has("Inconclusive");
}
