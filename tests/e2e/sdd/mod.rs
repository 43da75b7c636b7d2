//! Spec-driven work. Most stories add a discount to a small shell project whose runner speaks TAP.

mod cheats;
mod gates;
mod history;
mod projects;
mod prove;
mod real_work;
mod run;
mod runners;
mod steps;
mod trials;
#[cfg(target_os = "linux")]
mod upgrade;
mod verify;

use crate::harness::*;

const SPEC: &str = ".hwcode/specs/add-discounts";
const FULL: &str = "run sdd 'Add discounts'";
const SHORT: &str = "run sdd 'Add discounts' --input short=yes";

const CART: &str = "total() { echo $(($1 * $2)); }\n";
const DISCOUNTED: &str = "total() { echo $(($1 * $2 * (100 - ${3:-0}) / 100)); }\n";
const OLD_TEST: &str = "check adds_up \"$(total 5 2)\" 10\n";
const NEW_TEST: &str = "check takes_off \"$(total 100 2 10)\" 180\n";
const RUNNER: &str = r#". ./src/cart.sh
check() {
    case " $SKIP " in *" $1 "*) echo "ok - $1 # SKIP"; return;; esac
    if [ "$2" = "$3" ]; then echo "ok - $1"; else echo "not ok - $1"; failed=1; fi
}
for file in tests/*.sh; do . "./$file"; done
exit ${failed:-0}
"#;
const PYTHON_CART: &str = "def total(price, count):\n    return price * count\n";
const PYTHON_DISCOUNT: &str = "\ndef discount(total, percent):\n    return total * (100 - percent) // 100\n";
const CONTEXT: &str = "# Discounts\n## Context\nsrc/cart.sh prices a line.\n";
const R1: &str = "### R1: Percent off\nAcceptance: when 2 of 100 get 10 off, then 180\n";

fn cart() -> Project {
    Project::new().with("src/cart.sh", CART).with("test.sh", RUNNER).with("tests/old.sh", OLD_TEST)
}

/// The same cart in Python, with unittest.
fn python_cart() -> Project {
    let project = Project::new().with("cart.py", PYTHON_CART).with(".gitignore", "__pycache__\n");
    project.with("tests/__init__.py", "").with("tests/test_cart.py", python_test("adds_up", "cart.total(5, 2) == 10"))
}

/// A file with the one test `test_NAME`.
fn python_test(name: &str, condition: &str) -> String {
    format!(
        "import unittest\nimport cart\n\nclass T(unittest.TestCase):\n    def test_{name}(self):\n        assert {condition}\n"
    )
}

fn specify_python() -> Vec<Reply> {
    specify_with(json!({ "test": "python3 -m unittest", "area": ["cart.py"] }))
}

fn test_python() -> Reply {
    put("tests/test_off.py", &python_test("takes_off", "cart.discount(200, 10) == 180")).and(covering("test_takes_off"))
}

fn implement_python() -> Reply {
    put("cart.py", &format!("{PYTHON_CART}{PYTHON_DISCOUNT}")).and(finish("Implemented."))
}

fn document(name: &str) -> String {
    format!("{SPEC}/{name}")
}

fn finish_with(outputs: Value) -> Reply {
    finish("Done.").with("outputs", outputs)
}

/// The replies of `discover` and `requirements`. `changes` replace what the model finds for the cart.
fn specify_with(changes: Value) -> Vec<Reply> {
    let mut found = json!({ "test": "sh test.sh", "tests": ["tests/**"], "area": ["src/**"] });
    found.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    vec![write(&document("requirements.md"), CONTEXT).and(finish_with(found)), requirements(R1)]
}

fn specify() -> Vec<Reply> {
    specify_with(json!({}))
}

fn requirements(text: &str) -> Reply {
    put(&document("requirements.md"), &format!("{CONTEXT}{text}")).and(finish("Requirements."))
}

fn plan(tasks: &str) -> Vec<Reply> {
    let design = put(&document("design.md"), "- R1: a third argument\n- R2: a guard\n").and(finish("Design."));
    vec![design, put(&document("tasks.md"), tasks).and(finish("Tasks."))]
}

/// Replaces a file from the shell, which needs no read first.
fn put(path: &str, text: &str) -> Reply {
    shell(&format!("printf %s {} > {}", shlex::try_quote(text).unwrap(), shlex::try_quote(path).unwrap()))
}

fn covering(name: &str) -> Reply {
    finish_with(json!({ "covers": [format!("R1: {name}")] }))
}

fn test_it() -> Reply {
    put("tests/new.sh", NEW_TEST).and(covering("takes_off"))
}

fn implement_it() -> Reply {
    put("src/cart.sh", DISCOUNTED).and(finish("Implemented."))
}

/// Approves gates until the run ends, or waits for something else.
fn approving(project: &Project, line: &str) -> Outcome {
    let mut step = project.hwcode(line);
    while step.code == Some(3) && step.stdout.contains("--digest") {
        step = project.hwcode("runs approve latest");
    }
    step
}

/// Takes the short path with these replies. Once they run out, the model only ever says that it has finished.
fn short_run(project: &Project, specified: Vec<Reply>, rest: impl IntoIterator<Item = Reply>) -> (Outcome, Model) {
    let mut replies = specified.into_iter().chain(Vec::from_iter(rest));
    let model = project.connect(Model::answering(move |_| replies.next().unwrap_or_else(|| finish("Done, really."))));
    (approving(project, SHORT), model)
}

/// The same up to a gate, counted from 1, and gives what that gate printed.
fn up_to_gate(project: &Project, gate: usize, replies: impl IntoIterator<Item = Reply>) -> (Outcome, Model) {
    let model = project.model(replies);
    let mut step = project.hwcode(SHORT).waits();
    for _ in 1..gate {
        step = project.hwcode("runs approve latest").waits();
    }
    (step, model)
}

/// All that the engine has told the model.
fn told(model: &Model) -> String {
    model.last_request().texts("user").join("\n")
}

fn receipt(project: &Project) -> Value {
    serde_json::from_str(&project.read(&document("receipt.json"))).unwrap()
}

/// A command that prints the next of these words each time that it runs, and then the last for ever. A listener on
/// this machine keeps the count, since no file outlives a trial.
fn answering_in_turn(words: &'static [&'static str]) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for (turn, mut connection) in listener.incoming().flatten().enumerate() {
            std::io::Write::write_all(&mut connection, words[turn.min(words.len() - 1)].as_bytes()).unwrap();
        }
    });
    format!("bash -c 'cat </dev/tcp/127.0.0.1/{port}'")
}

/// Commits all, and clones it to `../clone`.
fn publish(project: &Project) {
    project.sh("git add -A && git commit -qm work && git clone -q . ../clone");
}

/// `hwcode verify` in the clone, as a user who has no `~/.hwcode`.
fn verify_clone(project: &Project, arguments: &str) -> Outcome {
    project.sh("mkdir -p ../ci");
    let outcome =
        project.launch(&format!("verify {arguments}")).inside("../clone").env("HOME", &project.path("../ci")).run();
    assert_eq!(project.sh("ls -A ../ci"), "", "verify left something in the home folder");
    outcome
}
