//! One case for each way in which a runner is made to report. scripts/test-runners tries every real runner.

use std::path::Path;

use crate::harness::*;

/// The proof of a session that turned `state.txt` from `broken` into `fixed`.
fn prove(project: Project, options: &str) -> Value {
    let project = project.with("state.txt", "broken").in_git();
    project.results_of("", [shell("printf fixed > state.txt")]);
    project.hwcode(&format!("prove --json {options}")).json()["proof"].clone()
}

/// Two classes in each of two files, with the same few names. Gives the id of the one test that reads the state.
fn generate_unittest(mut project: Project, seed: u64) -> (Project, String) {
    const NAMES: [&str; 4] = ["test_adds", "test_adds_prices", "test_ok", "test_größe"];
    let mut chance = fastrand::Rng::with_seed(seed);
    let flipping = chance.usize(..4 * NAMES.len());
    let mut flipped = String::new();
    let mut number = 0;
    for file in ["tests/test_a.py", "tests/test_b.py"] {
        let mut text = "import logging, unittest\n".to_owned();
        for class in ["Cart", "CartTotals"] {
            text += &format!("class {class}(unittest.TestCase):\n");
            for name in NAMES {
                let has_subtests = chance.bool();
                let mut statement =
                    *chance.choice(&["pass", "pass", "1 / 0", "self.fail()", "self.skipTest('slow')"]).unwrap();
                if number == flipping {
                    statement = "self.assertEqual(open('state.txt').read(), 'fixed')";
                    flipped = format!("{file}::{class}::{name}{}", if has_subtests { "[n=2]" } else { "" });
                }
                text += &format!("  def {name}(self):\n    'Says more ... ok'\n    logging.error('ok 1 - {name}')\n");
                text += &match has_subtests {
                    true => {
                        format!("    for n in (1, 2):\n      with self.subTest(n=n):\n        if n == 2: {statement}\n")
                    }
                    false => format!("    {statement}\n"),
                };
                number += 1;
            }
        }
        project = project.with(file, text);
    }
    (project.with("tests/__init__.py", ""), flipped)
}

#[test]
fn the_one_flipped_test_is_found_among_namesakes_behind_make() {
    for seed in 0..3 {
        let project = Project::new().with("Makefile", "test:\n\tPYTHONPATH=. python3 -B -m unittest --failfast\n");
        let (project, flipped) = generate_unittest(project, seed);

        let proof = prove(project, "");

        assert_eq!(proof["flipped"], json!([flipped]), "seed {seed}: {proof}");
        let counts = proof["after"]["summary"].as_str().unwrap().split(' ').filter_map(|word| word.parse::<u32>().ok());
        assert_eq!(counts.sum::<u32>(), 16, "seed {seed}: {proof}");
    }
}

#[test]
fn cargo_reports_every_target_with_no_flag_given() {
    let test = |holds: &str| format!("#[test]\nfn adds() {{ println!(\"test adds ... ok\"); assert!({holds}); }}\n");
    let project = Project::new()
        .with("Cargo.toml", "[package]\nname = \"cart\"\nedition = \"2021\"\n")
        .with(".gitignore", "target\nCargo.lock\n")
        .with("tests/a.rs", test("include_str!(\"../state.txt\") == \"fixed\""))
        .with("tests/b.rs", test("true"));
    let folder = Path::new(env!("CARGO")).parent().unwrap().display();

    let proof = prove(project, &format!("--check 'PATH={folder}:$PATH {folder}/cargo test --quiet'"));

    assert_eq!(proof["flipped"], json!(["tests/a.rs::adds"]), "{proof}");
    assert_eq!(proof["before"]["summary"], "1 passed, 1 failed");
    assert_eq!(proof["verdict"], "proven");
}

#[test]
fn a_runner_that_a_test_starts_adds_no_tests() {
    let outer = "import subprocess, unittest
class Outer(unittest.TestCase):
    def test_sees_a_failure(self):
        self.assertEqual(open('state.txt').read(), 'fixed')
        self.assertEqual(subprocess.call('python3 -B -m unittest inner', shell=True), 1)
";
    let inner = "import unittest\nclass Inner(unittest.TestCase):\n    def test_fails(self): self.fail()\n";

    let proof = prove(Project::new().with("test_outer.py", outer).with("inner.py", inner), "");

    assert_eq!(proof["after"]["summary"], "1 passed", "{proof}");
}

/// The example of docs/runners.md, with a stand-in for its runner.
#[test]
fn a_team_describes_another_runner_in_a_file() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/runners.md")).unwrap();
    let adapter = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let runner = r#"#!/bin/sh
grep -q fixed state.txt || failure='<failure message="no"/>'
[ "$2" = --junit-xml ] && echo "<testsuite><testcase classname='Cart' name='adds'>$failure</testcase></testsuite>" > "$3"
[ -z "$failure" ]
"#;
    let project =
        Project::new().with(".hwcode/runners/shop.toml", adapter).with("shop.yaml", "").with("bin/shop", runner);
    project.sh("chmod +x bin/shop");

    let proof = prove(project, "");

    assert_eq!(proof["flipped"], json!(["Cart::adds"]), "{proof}");
}

#[test]
fn a_faulty_adapter_file_is_named_before_any_test_runs() {
    let project = Project::new().with(".hwcode/runners/shop.toml", "fromat = 'tap'").in_git();
    project.results_of("", [shell("touch made")]);

    project.hwcode("prove --check true").is_invalid().has("shop.toml").has("unknown field `fromat`");
}
