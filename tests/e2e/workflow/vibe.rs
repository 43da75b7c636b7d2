//! The built-in `vibe` workflow. Without a screen it is one round.

use super::bugfix::{BUGGY, NEW_TEST, shop};
use crate::harness::*;

const SERVER: &str = "\
import http.server, pathlib
server = http.server.HTTPServer(('127.0.0.1', 0), http.server.SimpleHTTPRequestHandler)
pathlib.Path('port').write_text(str(server.server_port))
server.serve_forever()
";

#[test]
fn in_an_empty_folder_it_scaffolds_installs_serves_and_commits() {
    let project = Project::new().with_git_identity();
    let fetch = "import urllib.request as web; print(web.urlopen('http://127.0.0.1:' + open('port').read()).read())";
    let model = project.model([
        write("index.html", "<h1>Hello</h1>").and(write("serve.py", SERVER)).and(write(".gitignore", ".venv\nport\n")),
        shell("python3 -m venv --without-pip .venv"),
        shell(".venv/bin/python serve.py").with("background", true),
        shell(&format!("until [ -s port ]; do sleep 0.01; done; python3 -c \"{fetch}\"")),
        shell("git init -q && git add -A && git commit -qm 'A first page'"),
        finish("The page is up."),
    ]);

    project.hwcode("run vibe 'A hello page'").succeeds().stdout.has("The page is up.");

    model.requests()[0].prompt().has("A hello page");
    model.results()[5].has("<h1>Hello</h1>");
    assert_eq!(project.sh("git log --format=%s; git ls-files"), "A first page\n.gitignore\nindex.html\nserve.py\n");
    assert!(project.exists(".venv/bin/python"));
}

#[test]
fn a_round_ends_only_when_the_projects_own_tests_pass() {
    for sandbox in ["auto", "landlock"] {
        let project = shop(Account::Own)
            .with("Makefile", "test:\n\tpython3 -B -m unittest\n")
            .with("tests/test_total.py", NEW_TEST)
            .with_settings(&format!("sandbox = \"{sandbox}\""));
        let model = project.model([finish("Nothing to do."), edit("src/cart.py", "[1:]", ""), finish("Fixed.")]);

        project.hwcode("run vibe 'Tidy the cart'").succeeds();

        model.requests()[1].prompt().has("AssertionError: 2 != 3");
        assert_ne!(project.read("src/cart.py"), BUGGY);
    }
}

#[test]
fn where_no_test_ran_there_is_no_tick() {
    let cases = [
        (Project::new(), "", "no test command, so nothing was run"),
        (Project::new().with("tests/__init__.py", ""), "", "ran no test"),
        (Project::new(), "--input 'test=python3 -m unittest'", "`python3 -m unittest` ran no test"),
    ];
    for (project, options, words) in cases {
        let _model = project.model([finish("Done.")]);

        project.hwcode(&format!("run vibe 'A page' {options}")).succeeds().stderr.has(words).lacks("check passed");

        assert_eq!(project.logged("run.checked")[0]["results"], json!([]));
    }
}

#[test]
fn each_part_of_a_monorepo_has_its_tests_run() {
    let project = Project::new()
        .with("api/src/__init__.py", "")
        .with("api/src/cart.py", BUGGY)
        .with("api/tests/__init__.py", "")
        .with("api/tests/test_total.py", NEW_TEST)
        .with("my web/Makefile", "test:\n\t@grep -q hello page.txt && echo 'ok 1 - greets'\n");
    let fixes = [edit("api/src/cart.py", "[1:]", ""), write("my web/page.txt", "hello")];
    let model = project.model([finish("Done.")].into_iter().chain(fixes.map(|fix| fix.and(finish("Fixed.")))));

    let outcome = project.hwcode("run vibe 'Tidy the cart'").succeeds();

    model.requests()[1].prompt().has("2 != 3");
    model.requests()[2].prompt().has("page.txt: No such file");
    outcome.stderr.has("cd './api'").has("make test; })`: 1 passed.").has("check passed");
}

#[test]
fn a_process_that_ends_well_before_its_last_test_does_not_pass() {
    let quits = "import os, unittest\nclass A(unittest.TestCase):\n    def test_quits(self): os._exit(0)\n";
    let project = shop(Account::Own).with("tests/test_a.py", quits);
    let model = project.model([finish("Done."), shell("rm tests/test_a.py").and(finish("Mended."))]);

    project.hwcode("run vibe 'Tidy the cart'").succeeds();

    model.requests()[1].prompt().has("did not finish").has("gave no result for 1 test");
}
