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
fn the_person_is_told_when_no_test_was_run() {
    let project = Project::new();
    let _model = project.model([finish("Done.")]);

    project.hwcode("run vibe 'A page'").succeeds().stderr.has("no test command, so nothing was run");
}
