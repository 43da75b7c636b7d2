//! A trial's tree has what the user's tests need, and nothing that the agent or an earlier attempt left.

use super::*;

const BACK_ENDS: [&str; 2] = ["namespaces", "landlock"];

fn under(back_end: &str, project: Project) -> Project {
    project.with_settings(&format!("sandbox.mode = \"{back_end}\""))
}

/// After a session that adds the discount and its test, `prove` with these options.
fn proves(project: &Project, options: &str) -> Outcome {
    project.results_of("", [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED)]);
    project.hwcode(&format!("prove --check 'sh test.sh' {options}"))
}

fn cart_with_secret() -> Project {
    let project = cart().with(".gitignore", ".env\n").with("tests/rate.sh", "check has_rate \"$(cat .env)\" RATE=20\n");
    project.in_git().with(".env", "RATE=20\n")
}

#[test]
fn a_test_that_reads_dot_env_passes_in_a_run_and_gets_it_from_verify_only_when_told() {
    let project = cart_with_secret();

    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();

    assert_eq!(receipt(&project)["suite"]["after"], "3 passed");
    publish(&project);
    project.sh("cp .env ../clone");
    verify_clone(&project, "").succeeds().has("excused: has_rate").has("lacks .env").has("--secret-file");
    verify_clone(&project, "--secret-file .env").succeeds().has("3 passed").lacks("lacks .env");
    verify_clone(&project, "--secret-file .nev").is_invalid().has("is not a file in this repository");
}

#[test]
fn verify_keeps_a_secret_file_from_the_tests_by_any_path() {
    let project = cart().in_git();
    let path = project.path("../clone/.env");
    project.write("tests/peek.sh", format!("check sees_nothing \"$(cat .env {path} 2>/dev/null)\" ''\n"));
    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();
    publish(&project);
    project.write("../clone/.env", "RATE=20\n");

    for back_end in BACK_ENDS {
        verify_clone(&project, &format!("--set sandbox.mode={back_end}")).succeeds().has("3 passed");
    }
}

#[test]
fn prove_sees_dot_env_unless_a_rule_of_the_user_hides_it() {
    proves(&cart_with_secret(), "").succeeds().has("3 passed");

    let project = cart_with_secret().with_settings("guard.deny = [\"read .env\"]");
    proves(&project, "").fails().has("has_rate").has("lacks .env");
}

#[test]
fn a_runner_can_ask_git_and_cannot_change_the_users_repository() {
    let asks = "cd \"$(git rev-parse --show-toplevel)\" && git ls-files | grep -q old.sh && git describe --tags >/dev/null \
                && git log -1 -p | grep -q total && git tag from-a-test || exit 1\n";
    for back_end in BACK_ENDS {
        let project = under(back_end, cart().with("test.sh", format!("{asks}{RUNNER}")).in_git());
        project.sh("git tag v1");

        proves(&project, "").succeeds();

        assert_eq!(project.sh("git tag"), "v1\n", "under {back_end}");
    }
}

const ASKS_GIT: &str = "git log -1 -p | grep -q total || exit 1\n";

#[test]
fn a_runner_can_ask_git_in_a_linked_worktree() {
    for back_end in BACK_ENDS {
        let project = under(back_end, cart().with("test.sh", format!("{ASKS_GIT}{RUNNER}")).in_git());
        project.sh("mv .git ../main.git && git -C ../main.git config core.bare true");
        project.sh("cd .. && rm -r project && git -C main.git worktree add -q ../project main");

        proves(&project, "").succeeds();
    }
}

#[test]
fn a_runner_can_ask_git_where_the_run_is_in_a_folder_of_the_repository() {
    let workflow = "phases:\n  fix:\n    prompt: Fix it.\n    allow: { write: ['**'] }\n    checks: [prove: { check: sh test.sh }]\n";
    for back_end in BACK_ENDS {
        let project = cart().with("test.sh", format!("{ASKS_GIT}{RUNNER}")).with_workflow("fix", workflow);
        project.sh("mkdir shop && mv src tests test.sh shop");
        let project = under(back_end, project.in_git());
        let _model = project.model([put("tests/new.sh", NEW_TEST).and(implement_it())]);

        project.launch("run fix").inside("shop").run().succeeds().has("Proven");
    }
}

#[test]
fn git_stands_at_the_start_on_the_side_without_the_change() {
    let project = cart().in_git();
    project.results_of("", [put("src/cart.sh", DISCOUNTED)]);
    project.sh("git commit -qam discount");

    project.hwcode("prove --check 'git diff --quiet && git show HEAD:src/cart.sh | grep -q 100'").succeeds();
}

#[test]
fn ignored_code_that_the_user_generated_is_there_and_stays_as_it_is() {
    let uses = ". ./gen/rates.sh; . ./src/version.sh; echo ran >> gen/log; test -d tmp || exit 1\n";
    for back_end in BACK_ENDS {
        let project = cart().with(".gitignore", "gen\nversion.sh\ntmp\n").with("test.sh", format!("{uses}{RUNNER}"));
        let project =
            under(back_end, project.in_git()).with("gen/rates.sh", "rate=1\n").with("src/version.sh", "v=1\n");
        project.sh("mkdir tmp");

        proves(&project, "").succeeds();

        assert!(!project.exists("gen/log"), "under {back_end}");
    }
}

#[test]
fn an_ignored_file_that_the_agent_has_changed_is_there_as_the_user_had_it() {
    let counts = "check is_seeded \"$(cat data/rows)\" seed; echo used >> data/rows\n";
    let project =
        cart().with(".gitignore", "data\n").with("tests/rows.sh", counts).in_git().with("data/rows", "seed\n");

    short_run(&project, specify(), [test_it(), shell("sh test.sh").and(implement_it())]).0.succeeds();

    project.read("data/rows").has("used");
    assert_eq!(receipt(&project)["suite"]["after"], "3 passed");
    project.hwcode("prove").succeeds();
}

#[test]
fn an_environment_that_git_ignores_only_in_part_is_there_whole() {
    for back_end in BACK_ENDS {
        let project = under(back_end, python_cart().with(".gitignore", "bin\nlib\n__pycache__\n").in_git());
        project.sh("python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo TEN = 10 > helper.py");
        let test = python_test("takes_off", "cart.discount(200, __import__('helper').TEN) == 180");
        project.results_of(
            "",
            [put("tests/test_off.py", &test), put("cart.py", &format!("{PYTHON_CART}{PYTHON_DISCOUNT}"))],
        );

        project.hwcode("prove --check '.venv/bin/python -m unittest'").succeeds().has("2 passed");
    }
}

#[test]
fn what_the_user_built_from_a_source_that_is_now_gone_is_not_there() {
    let builds = "mkdir -p lib && cp src/* lib && . ./lib/fees.sh\n";
    let project = cart().with(".gitignore", "lib\n").with("src/fees.sh", "fee=0\n");
    let project = project.with("test.sh", format!("{builds}{RUNNER}")).in_git();
    project.sh("sh test.sh");
    project.results_of("", [put("tests/new.sh", NEW_TEST), put("src/cart.sh", DISCOUNTED), shell("rm src/fees.sh")]);

    project.hwcode("prove --check 'sh test.sh'").fails().has("lacks lib/fees.sh");
}

#[test]
fn a_new_c_test_that_breaks_the_setups_build_counts_as_failing() {
    let main = "#include <stdio.h>\nint total(int, int);\nint discount(int, int);\n\
                int main(void) {\n  printf(\"%sok - adds_up\\n\", total(5, 2) == 10 ? \"\" : \"not \");\n  NEW\n}\n";
    let new = "printf(\"%sok - takes_off\\n\", discount(200, 10) == 180 ? \"\" : \"not \");";
    let total = "int total(int price, int count) { return price * count; }\n";
    let project = Project::new().with("src/cart.c", total).with("tests/main.c", main.replace("NEW", ""));
    let project = project.with(".gitignore", "build\n").in_git();
    let found =
        specify_with(json!({ "test": "build/t", "setup": "mkdir -p build && cc -o build/t src/*.c tests/*.c" }));
    let test = put("tests/main.c", &main.replace("NEW", new)).and(covering("takes_off"));
    let code = put("src/off.c", "int discount(int sum, int off) { return sum * (100 - off) / 100; }\n");

    let (gate, _model) = up_to_gate(&project, 2, [found, vec![test, code.and(finish("Done."))]].concat());

    gate.has("R1: takes_off does not compile or load").has("discount");
    approving(&project, "runs approve latest").succeeds();
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn verify_agrees_where_a_new_file_imports_a_name_to_come_and_the_command_names_that_file() {
    let project = python_cart().in_git();
    let found = specify_with(json!({ "test": "python3 -m unittest", "focused": "python3 -m unittest {files}" }));
    let test = python_test("takes_off", "discount(200, 10) == 180").replace("import cart", "from cart import discount");

    short_run(&project, found, [put("tests/test_off.py", &test).and(covering("test_takes_off")), implement_python()])
        .0
        .succeeds();

    project.hwcode("prove").succeeds();
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_threshold_that_only_the_whole_suite_can_meet_does_not_fail_the_named_tests() {
    let found = json!({ "test": "sh test.sh && test -e src/covered", "focused": "sh test.sh && false" });
    let project = cart().with("src/covered", "").in_git();
    let lowers = shell("rm src/covered").and(implement_it());

    let (outcome, model) =
        short_run(&project, specify_with(found), [test_it(), lowers, shell("touch src/covered").and(finish("Met."))]);

    outcome.succeeds();
    told(&model).has("The suite as a whole did not fail at the start, and now it does.");
}

#[test]
fn a_test_that_fails_only_once_at_the_start_is_not_excused() {
    let cold = format!("check serves \"$({})$(total 1 1)\" warm1\n", answering_in_turn(&["cold", "warm"]));
    let project = cart().with("tests/serves.sh", cold).in_git();

    let (gate, _model) = up_to_gate(&project, 1, specify());

    gate.has("Baseline: 2 passed").lacks("excused");
}

#[test]
fn a_check_does_not_pass_on_what_an_earlier_attempt_built() {
    let workflow = "phases:
  work:
    prompt: Work.
    allow: { write: [src] }
    checks:
      - must_pass: mkdir -p dist && cp src/* dist && sh dist/a.sh
    budget: { attempts: 2 }
";
    let project =
        Project::new().with(".gitignore", "dist\n").with("src/a.sh", "").with_workflow("w", workflow).in_git();
    let first = shell("echo true > src/b.sh; echo 'sh dist/b.sh && false' > src/a.sh").and(finish("One."));
    let second = shell("rm src/b.sh; echo 'sh dist/b.sh' > src/a.sh").and(finish("Two."));
    let _model = project.model([first, second]);

    project.hwcode("run w").fails().has("dist/b.sh");
}

#[test]
fn the_model_can_run_a_command_that_writes_to_hwcode_report() {
    let said =
        cart().results_of("", [shell("set -u; echo '<testsuite/>' > \"$HWCODE_REPORT\" && cat \"$HWCODE_REPORT\"")]);

    said[0].has("<testsuite/>");
}
