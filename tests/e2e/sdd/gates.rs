//! What the gates show a reviewer.

use super::*;

#[test]
fn the_tests_gate_says_why_each_test_fails() {
    let project = python_cart().in_git();

    let (gate, _model) = up_to_gate(&project, 2, [specify_python(), vec![test_python()]].concat());

    gate.has("R1: test_takes_off fails:").has("module 'cart' has no attribute 'discount'").lacks("warning");
    let remarks = &project.latest_run()["question"]["gate"]["remarks"];
    assert_eq!(remarks[0]["is_warning"], false);
}

#[test]
fn the_tests_gate_warns_of_a_typo_in_a_test() {
    let project = python_cart().in_git();
    let typo = put("tests/test_off.py", &python_test("takes_off", "crat.discount(200, 10) == 180"));

    let (gate, _model) =
        up_to_gate(&project, 2, [specify_python(), vec![typo.and(covering("test_takes_off"))]].concat());

    gate.has("NameError: name 'crat' is not defined");
    project
        .hwcode("runs show latest")
        .succeeds()
        .has("warning: test_takes_off may fail by a mistake in the test: `crat`");
}

#[test]
fn a_name_that_fits_two_tests_must_be_given_whole() {
    let project = python_cart().in_git();
    let test = python_test("takes_off", "cart.discount(200, 10) == 180");
    let two = format!("{test}\nclass Empty(unittest.TestCase):\n    def test_takes_off(self):\n        pass\n");
    let replies = [put("tests/test_off.py", &two).and(covering("test_takes_off")), covering("T.test_takes_off")];

    let (outcome, model) = short_run(&project, specify_python(), replies.into_iter().chain([implement_python()]));

    outcome.succeeds();
    told(&model).has("`test_takes_off` fits more than one test");
    assert_eq!(receipt(&project)["proof"]["flipped"], json!(["tests/test_off.py::T::test_takes_off"]));
}

const TASKS: &str = "### T1: Discount\nRequirements: R1\nCheck: tests\n### T2: Explain\nRequirements: R1\nCheck: `grep -q off README`\n";

fn at_the_last_gate(project: &Project, more: Vec<Reply>) -> Model {
    let work = vec![test_it(), implement_it(), put("README", "off\n").and(finish("Explained."))];
    let model = project.model([specify(), plan(TASKS), work, more].concat());
    project.hwcode(FULL).waits();
    for _ in 0..4 {
        project.hwcode("runs approve latest").waits();
    }
    project.run_is("waiting", "verify");
    model
}

#[test]
fn adding_a_test_repeats_no_finished_task_and_the_last_gate_shows_the_whole_change() {
    let project = cart().in_git();
    let adds = put("tests/more.sh", "check halves \"$(total 100 1 50)\" 50\n");
    let covers = finish_with(json!({ "covers": ["R1: takes_off", "R1: halves"] }));
    let model = at_the_last_gate(&project, vec![adds.and(covers)]);

    project.hwcode("runs back latest tests").waits().has("+check halves").lacks("+total()");
    let last_gate = project.hwcode("runs approve latest").waits();

    assert_eq!(model.requests().len(), 8, "only the tests went to the model again");
    last_gate.has("+total()").has("+off").has("+check takes_off").has("+check halves").has("Explained.");
    project.hwcode("runs approve latest").succeeds();
    project.read(&document("progress.md")).has("- [x] T1").has("- [x] T2");
    publish(&project);
    verify_clone(&project, "").succeeds();
}

#[test]
fn a_test_that_the_user_mends_sends_the_model_only_the_task_that_now_fails() {
    let project = cart().in_git();
    let rounds_up = put("src/cart.sh", "total() { echo $((($1 * $2 * (100 - ${3:-0}) + 99) / 100)); }\n");
    let model = at_the_last_gate(&project, vec![rounds_up.and(finish("Rounded."))]);

    project.write("tests/new.sh", "check takes_off \"$(total 15 1 10)\" 14\n");
    approving(&project, "runs resume latest").succeeds();

    assert_eq!(model.requests().len(), 8);
    model.last_request().texts("user").pop().unwrap().has("item 1 of 2").has("these fail with the change: takes_off");
}
