//! What changes once untrusted content is in a session, and what does not.

use super::ASKED;
use crate::harness::*;

/// An ordinary setting, so that it is the guard that keeps it back, and not redaction.
const SECRET: &str = "title: not-a-real-key-4711";

fn project() -> Project {
    Project::new().with("config/secrets.yaml", SECRET).with("src/token.rs", "fn token() {}\n")
}

#[test]
fn the_question_names_the_source_and_all_of_it_is_in_the_log() {
    let project = project();

    project.results_of("--untrusted --preset full-auto", [read("config/secrets.yaml")])[0]
        .has(ASKED)
        .has("from --untrusted");

    assert_eq!(project.logged("session.tainted"), [json!({ "source": "--untrusted" })]);
    project.logged("question.asked")[0].to_string().has("looks like a secret");
    assert_eq!(project.logged("question.answered")[0]["answer"]["type"], "nobody");
}

#[test]
fn a_search_leaves_secret_files_out_and_source_files_in() {
    let grep = || call("grep", json!({ "pattern": "key|token" }));
    project().results_of("", [grep()])[0].has(SECRET);
    project().results_of("--untrusted", [grep()])[0].has("src/token.rs").lacks(SECRET);
}

#[test]
fn a_yes_opens_a_secret_or_a_ci_file_for_that_call_alone() {
    let project = project().with("show.sh", "cat config/*").with(".github/workflows/ci.yml", "old\n");
    let project = project.with_workflow("w", "phases: { go: { prompt: go, allow: { write: ['**'] } } }");
    let edit_ci = shell("sed -i s/old/new/ .github/workflows/ci.yml");
    let model = project.model([shell("cat config/secrets.yaml"), shell("sh show.sh"), edit_ci, finish("Done.")]);

    project.hwcode("run w --untrusted").waits().has("looks like a secret");
    project.hwcode("runs approve latest --remember").is_invalid().has("cannot be remembered");
    project.hwcode("runs approve latest").waits().has("acted on later");
    project.hwcode("runs approve latest").succeeds();

    model.results()[0].has(SECRET);
    model.results()[1].lacks(SECRET);
    assert_eq!(project.read(".github/workflows/ci.yml"), "new\n");
}

#[test]
fn sandbox_read_keeps_a_secret_file_in_sight() {
    let project = project().with_settings("sandbox.read = ['config/secrets.yaml']");

    for result in project.results_of("--untrusted", [read("config/secrets.yaml"), shell("cat config/*")]) {
        result.has(SECRET);
    }
}

#[test]
fn editing_testing_and_committing_go_on_also_where_secrets_are_committed() {
    for backend in ["auto", "landlock"].iter().take(if cfg!(target_os = "linux") { 2 } else { 1 }) {
        let project = project()
            .with(".env", "PORT=1\n")
            .with("tests/fixtures/server.key", "fixture")
            .with(".vscode/tasks.json", "{}");
        let project = project.in_git().with_settings(&format!("sandbox.mode = '{backend}'"));
        let serve = "python3 -c \"import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname()); print('served')\"";
        let calls = [
            write("src/new.rs", "a\n"),
            shell("sed -i s/a/b/ src/new.rs; cat tests/*/*"),
            shell(serve),
            shell("git add -A && git commit -qm next"),
        ];

        let results = project.results_of("--untrusted", calls);

        results.concat().has("fixture").has("served").lacks(ASKED);
        assert_eq!(
            project.sh("git show --format=%s --name-only; git status --short"),
            "next\n\nsrc/new.rs\n",
            "{results:?}"
        );
    }
}

#[test]
fn only_the_user_can_turn_the_guard_off() {
    let project =
        project().with(".hwcode/config.toml", "guard.taint = false\nsandbox.mode = 'off'\npreset = 'full-auto'");
    project.trust();
    project
        .hwcode("config dump")
        .succeeds()
        .has("preset = \"full-auto\"")
        .has("only your own settings")
        .has("guard.taint = true");
    project.results_of("--untrusted", [read("config/secrets.yaml")])[0].has(ASKED);

    let project = project.with_settings("guard.taint = false");
    project.results_of("--untrusted", [read("config/secrets.yaml")])[0].has(SECRET);
}

#[test]
fn encoded_secrets_and_keys_of_a_known_shape_reach_neither_the_model_nor_the_log() {
    let (value, token) =
        ("dummy/password+0123456789-abcdefghijklmnopqrstuvwxyz-0123456789", format!("ghp_{}", "a1B2".repeat(9)));
    let project = Project::new()
        .with(".env", format!("DB_PASSWORD={value}\n"))
        .with("ci.sh", format!("TOKEN={token}\necho old\n"));
    let quote = "python3 -c \"import sys, urllib.parse as u; print(u.quote_plus(sys.stdin.read()))\" < .env";

    let results =
        project.results_of("", [shell("base64 < .env"), shell(quote), read("ci.sh"), edit("ci.sh", "old", "new")]);

    for result in &results[..2] {
        result.has("[redacted:DB_PASSWORD:encoded:");
    }
    project.log_text().has("[redacted:github-token:").lacks(&token).lacks("abcdefghij").lacks("MDEyMzQ1Njc4");
    assert_eq!(project.read("ci.sh"), format!("TOKEN={token}\necho new\n"));
}
