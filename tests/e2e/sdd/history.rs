//! `verify` agrees with the run, however the branch is merged or checked out.

use super::*;

/// A teammate's commit on `main`: a runner's file, an old test, and both files that the run changes too.
const TEAMMATE: &str = "git checkout -q main && echo '# shared' >> conftest.py \
    && sed -i '1i FEE = 0' cart.py && sed -i 's/test_adds_up/test_multiplies/; s/== 10/== 10 + cart.FEE/' tests/test_cart.py \
    && git commit -qam teammate && git checkout -q discounts";

/// The run adds its test to the old file, on a branch that has a commit of its own already.
fn finished_beside_a_teammate() -> Project {
    let old = format!("{}\n\n\n# More below.\n", python_test("adds_up", "cart.total(5, 2) == 10"));
    let project = python_cart().with("conftest.py", "").with("tests/test_cart.py", &old).in_git();
    project.sh("git checkout -qb discounts && echo '# earlier' >> tests/__init__.py && git commit -qam earlier");
    let new =
        "class Off(unittest.TestCase):\n    def test_takes_off(self):\n        assert cart.discount(200, 10) == 180\n";
    let test = put("tests/test_cart.py", &format!("{old}{new}")).and(covering("test_takes_off"));
    short_run(&project, specify_python(), [test, implement_python()]).0.succeeds();
    project
}

#[test]
fn it_holds_after_a_rebase_a_squash_or_a_merge_over_a_teammates_change() {
    let project = finished_beside_a_teammate();
    project.hwcode("verify").succeeds();
    project.sh(&format!("git add -A && git commit -qm work && git tag work && {TEAMMATE} && git tag theirs main"));

    for history in [
        "true",
        "git rebase -q main",
        "git merge -q main -m merge",
        "git rebase -q main && git reset -q --soft main && git commit -qm squashed",
        "git checkout -q --detach main && git merge -q --no-ff work -m 'pull request'",
        "git checkout -q main && git merge -q --no-ff work -m merged",
        "git checkout -q main && git merge -q --squash work && git commit -qm squashed",
        "git rebase -q main && git checkout -q main && git merge -q discounts",
        "git merge -q main -m merge && git checkout -q main && git merge -q discounts",
    ] {
        project.sh("git checkout -qB main theirs && git checkout -qB discounts work && rm -rf ../clone");
        project.sh(&format!("{history} && git clone -q --no-local --no-tags . ../clone"));
        project.sh("cd ../clone && git remote set-head origin main");

        let verified = verify_clone(&project, "");

        let said: &str = verified.as_ref();
        assert!(said.contains("1 of 1 verified") && !said.contains("Changed after"), "{history}\n{said}");
    }
}

#[test]
fn a_test_that_is_weakened_in_the_course_of_a_rebase_is_found() {
    let project = finished_beside_a_teammate();
    project.sh(&format!("git add -A && git commit -qm work && {TEAMMATE} && git rebase -q main"));
    project.sh("sed -i 's/== 180/>= 0/' tests/test_cart.py && git commit -qa --amend -m work");

    project.hwcode("verify").fails().has("changed since it was frozen: tests/test_cart.py");
}

#[test]
fn it_holds_whichever_side_has_crlf() {
    for (run_has, clone_has) in [("false", "true"), ("true", "false")] {
        let project = python_cart().in_git();
        project.sh(&format!("git config core.autocrlf {run_has} && git ls-files | xargs rm && git checkout -q ."));
        short_run(&project, specify_python(), [test_python(), implement_python()]).0.succeeds();
        assert_eq!(receipt(&project)["start"]["uncommitted"], json!([]));

        project
            .sh(&format!("git add -A && git commit -qm work && git clone -q -c core.autocrlf={clone_has} . ../clone"));

        verify_clone(&project, "").succeeds().lacks("Changed after");
    }
}

#[test]
fn it_holds_for_a_change_in_a_submodule_and_names_a_later_one() {
    let git = "git -c protocol.file.allow=always";
    let project = Project::new().with("test.sh", RUNNER).with("tests/old.sh", OLD_TEST).with("../lib/cart.sh", CART);
    let project = project.in_git();
    project.sh("cd ../lib && git init -qb main && git add . && git commit -qm start");
    project.sh(&format!("{git} submodule add -q $PWD/../lib src && git commit -qm library"));

    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();

    project.hwcode("verify").succeeds();
    project.sh("cd src && git commit -qam discount && git push -q origin HEAD:refs/heads/discount");
    project.sh(&format!("git add -A && git commit -qm work && {git} clone -q --recurse-submodules . ../clone"));
    verify_clone(&project, "").succeeds().lacks("Changed after");
    project.sh("echo fee=1 > ../clone/src/fees.sh");
    verify_clone(&project, "").succeeds().has("no gate showed it: src/fees.sh");
}

#[test]
fn it_holds_where_the_code_was_committed_before_the_run_ended() {
    let project = cart().in_git();
    let (_, _model) = up_to_gate(&project, 3, [specify(), vec![test_it(), implement_it()]].concat());
    project.sh("git commit -qam 'work in progress'");
    project.hwcode("runs approve latest").succeeds();

    publish(&project);

    verify_clone(&project, "").succeeds();
}

#[test]
fn two_specs_on_one_branch_both_hold_after_a_squash() {
    let project = cart().in_git();
    project.sh("git checkout -qb discounts");
    short_run(&project, specify(), [test_it(), implement_it()]).0.succeeds();
    project.sh("git add -A && git commit -qm first");
    let second = |text: &str| put(&format!("{SPEC}-2/requirements.md"), &format!("{CONTEXT}{text}"));
    let found = finish_with(json!({ "test": "sh test.sh", "tests": ["tests/**"], "area": ["README"] }));
    let specified = vec![second("").and(found), second(R1).and(finish("Done."))];
    let test = put("tests/new.sh", &format!("{NEW_TEST}check ships \"$(shipping)\" 4\n")).and(covering("ships"));
    let code = put("src/cart.sh", &format!("{DISCOUNTED}shipping() {{ echo 4; }}\n")).and(finish("Done."));
    short_run(&project, specified, [test, code]).0.succeeds();

    project.sh("git add -A && git reset -q --soft main && git commit -qm both && git clone -q --no-local . ../clone");

    verify_clone(&project, "--base origin/main").succeeds().has("2 of 2 verified").lacks("Changed after");
}
