//! Secrets have no path to the model, the log or the screen.

use crate::harness::*;

const KEY: &str = "dummy-key-ab$cd-0123456789";
const PASSWORD: &str = "dummy-password-4711-xyz";

fn project() -> Project {
    let dotenv = format!("MODEL_KEY={KEY}\nDB_PASSWORD=\"{PASSWORD}\"\nDEBUG=1\n");
    Project::new().with_settings("model.api_key_env = \"MODEL_KEY\"").with(".env", dotenv)
}

#[test]
fn the_key_comes_from_the_environment_and_else_from_dot_env() {
    let project = project();
    let model = project.model([say("Hello."), say("Hello.")]);

    project.hwcode("exec hi").succeeds();
    project.launch("exec hi").env("MODEL_KEY", "dummy-exported").run().succeeds();

    let sent: Vec<_> = model.requests().iter().map(|request| request.headers["authorization"].clone()).collect();
    assert_eq!(sent, [format!("Bearer {KEY}"), "Bearer dummy-exported".into()]);
}

#[test]
fn a_dot_env_saved_on_windows_gives_the_same_key() {
    let project = project().with(".env", format!("\u{feff}export MODEL_KEY='{KEY}'\r\n\r\n# a comment\r\n"));
    let model = project.model([say("Hello.")]);

    project.hwcode("exec hi").succeeds();

    assert_eq!(model.last_request().headers["authorization"], format!("Bearer {KEY}"));
}

#[test]
fn dot_env_sets_nothing_else_of_hwcodes() {
    let project = Project::new().with("planted/config.toml", "preset = \"full-auto\"\n").with("src/a", "");
    project.write(".env", format!("HWCODE_HOME={}\nHWCODE_PRESET=full-auto\n", project.path("planted")));

    project.results_of("", [shell("rm -rf src")]);

    assert!(project.exists("src/a") && !project.exists("planted/sessions"));
}

#[test]
fn a_command_gets_neither_the_key_nor_dot_env_nor_names_that_look_secret() {
    let project = project().with_settings("sandbox.env = [\"NPM_TOKEN\"]");
    let model = project.model([shell("env | cut -d= -f1"), say("Done.")]);
    let exec = project.launch("exec go").env("MODEL_KEY", KEY).env("GITHUB_TOKEN", "dummy").env("NPM_TOKEN", "dummy");

    exec.env("MY_COLOUR", "teal").run().succeeds();

    model.results()[0].has("MY_COLOUR").has("NPM_TOKEN").lacks("MODEL_KEY").lacks("GITHUB_TOKEN").lacks("DB_PASSWORD");
}

#[test]
fn secrets_are_redacted_from_every_result_and_from_the_log() {
    let project = project().with("settings.py", format!("password = '{PASSWORD}'\n"));
    let grep = call("grep", json!({ "pattern": "password" }));
    let model = project.model([read(".env"), shell("cat .env settings.py"), grep, say("Done.")]);

    let done = project.hwcode("exec --json go").succeeds();

    for result in model.results() {
        result.has("[redacted:DB_PASSWORD]");
    }
    for text in [done.stdout, project.log_text(), model.last_request().body] {
        text.lacks(KEY).lacks(PASSWORD);
    }
}

#[test]
fn a_file_that_held_a_secret_keeps_it_and_no_placeholder_reaches_the_disk() {
    let project = project().with("settings.py", format!("password = '{PASSWORD}'\ndebug = 0\n"));
    let calls = [
        edit("settings.py", "'[redacted:DB_PASSWORD]'\ndebug = 0", "'[redacted:DB_PASSWORD]'\ndebug = 1"),
        write("settings.py", "password = '[redacted:DB_PASSWORD]'\ndebug = 2\n"),
        write("public.txt", "[redacted:DB_PASSWORD]"),
    ];

    let results = project.results_of("", calls);

    results[0].has("Edited");
    assert_eq!(project.read("settings.py"), format!("password = '{PASSWORD}'\ndebug = 2\n"));
    assert!(!project.exists("public.txt"));
    project.log_text().lacks(PASSWORD);
}

#[test]
fn logins_and_hwcodes_own_folder_are_out_of_sight() {
    let project = Project::new()
        .with("../home/notes", "PLAIN")
        .with("../home/.ssh/id_test", "PRIVATE")
        .with("../home/.aws/credentials", "PRIVATE")
        .with("../home/.codex/auth.json", "PRIVATE")
        .with("../home/.hwcode/marker", "PRIVATE")
        .with("peek.sh", "cd; cat notes .ssh/id_test .aws/credentials .codex/auth.json .hwcode/marker");
    let grep = call("grep", json!({ "pattern": "PLAIN|PRIV", "path": "~" }));

    let results = project.results_of("--preset full-auto", [shell("sh peek.sh"), grep, read("~/.ssh/id_test")]);

    results[0].has("PLAIN").lacks("PRIVATE");
    results[1].has("PLAIN").lacks("PRIVATE");
    results[2].has("hidden").lacks("PRIVATE");
}

#[test]
fn passwords_in_addresses_tool_settings_and_other_dot_env_files_are_redacted() {
    let project = Project::new()
        .with(".env.local", "STRIPE_KEY=canary-1-local\nTITLE=an-ordinary-title-2024\n")
        .with(".env.test", "SECRET_KEY=only-for-tests\n")
        .with("api/.env", "DB_PASSWORD=canary-2-nested\n")
        .with("../home/.npmrc", "//npm.test/:_authToken=canary-3-npm\n//other.test/:_authToken=${NPM_TOKEN}\n")
        .in_git();
    project.sh("git remote add origin https://bob:canary-4-git@git.test/a.git");
    project.sh("git config http.extraheader 'AUTHORIZATION: basic canary-5-header'");
    let show = shell("cat .env.* api/.env ~/.npmrc .git/config; echo $DATABASE_URL $LOCAL_URL");
    let model = project.model([show, say("Done.")]);
    let exec = project.launch("exec go").env("DATABASE_URL", "postgres://app:canary-6-url@db.test/app");

    exec.env("LOCAL_URL", "postgres://postgres:postgres@localhost").run().succeeds();

    let told = &model.results()[0];
    told.lacks("canary").has("postgres://[redacted:DATABASE_URL_PASSWORD]@db.test/app");
    told.has("an-ordinary-title-2024").has("only-for-tests").has("${NPM_TOKEN}").has("postgres:postgres@");
    project.log_text().lacks("canary");
}

#[test]
fn redaction_follows_the_files_wherever_they_lie_and_as_they_change() {
    let project = Project::new()
        .with(".env", "DEBUG=1\n")
        .with("apps/web/.env", "DB_PASSWORD=canary-1\n")
        .with(".envrc", "export DB_PASSWORD='canary'\n");
    let (dotenv, later) = (project.path(".env"), project.path("apps/web/.env.local"));
    let model = project.connect(Model::answering(move |request| match request.texts("tool").len() {
        0 => shell("grep -rn DB_PASSWORD ."),
        1 => {
            std::fs::write(&dotenv, "DEBUG=1\nSTRIPE_KEY=canary-3-added\n").unwrap();
            std::fs::write(&later, "SMTP_PASS=canary-4-new\n").unwrap();
            read(".env").and(shell("cut -d= -f2 apps/web/.env.*"))
        }
        _ => say("Done."),
    }));

    project.hwcode("exec go").succeeds();

    let results = model.results();
    results[0].has("apps/web/.env:1:DB_PASSWORD=[redacted:").has(".envrc:1:export DB_PASSWORD='[redacted:");
    results[1].has("DEBUG=1\nSTRIPE_KEY=[redacted:STRIPE_KEY]");
    results[2].has("[redacted:SMTP_PASS]");
    project.log_text().lacks("canary");
}

#[test]
fn a_short_password_is_hidden_where_it_stands_and_survives_an_edit() {
    let project = Project::new().with(".env", "DB_PASSWORD=root\nA=1\n").with("a.py", "root = tree.root\n");
    let change = edit(".env", "[redacted:DB_PASSWORD]\nA=1", "[redacted:DB_PASSWORD]\nA=2");

    let results = project.results_of("", [shell("cat .env a.py"), change]);

    assert_eq!(results[0], "DB_PASSWORD=[redacted:DB_PASSWORD]\nA=1\nroot = tree.root");
    assert_eq!(project.read(".env"), "DB_PASSWORD=root\nA=2\n");
}

#[test]
fn another_projects_dot_env_is_refused_by_name_and_redacted_from_a_script() {
    let project = Project::new().with("../other/.env", "DB_PASSWORD=canary\n").with("peek.sh", "cat ../*/.env");
    let grep = call("grep", json!({ "pattern": "DB_PASSWORD", "path": "../other" }));

    let results =
        project.results_of("", [read("../other/.env"), shell("cat ../other/.env"), grep, shell("sh peek.sh")]);

    results[0].has("sandbox.read");
    results[1].has("sandbox.read");
    results.concat().lacks("canary");
    let scrambled = project.with("peek.sh", "rev ../*/.env").results_of("--untrusted", [shell("sh peek.sh")]);
    scrambled[0].lacks("yranac");
}

#[test]
fn a_secret_in_a_runs_request_or_a_comment_is_in_no_log_report_or_folder_name() {
    let workflow =
        "phases:\n  one:\n    run: mkdir -p notes/$HWCODE_SLUG\n    allow: { write: ['notes/**'] }\n    gate: Fine?\n";
    let project = Project::new().with("api/.env", "API_KEY=canary0123456789\n").with_workflow("w", workflow);

    project.hwcode("run w 'Use canary0123456789 for tax'").waits();
    project.hwcode("runs revise latest 'No, canary0123456789 is old'");

    project.log_text().has("Use [redacted:API_KEY] for tax").has("No, [redacted:API_KEY]").lacks("canary");
    project.hwcode("runs report latest").succeeds().lacks("canary");
    project.sh("ls notes").has("use-redacted").lacks("canary");
}

#[test]
fn settings_in_dot_env_stay_readable_and_reach_commands_and_a_withheld_variable_is_named() {
    let dotenv = "DJANGO_SETTINGS_MODULE=storefront.settings\nAPP_MODE=testing\nSTRIPE_KEY=canary-0123\n";
    let project = Project::new()
        .with(".env", dotenv)
        .with("a.py", "import storefront.settings\n")
        .with("pay.sh", "echo $STRIPE_KEY");
    let missing = shell("sh -u pay.sh");
    let model = project.model([read("a.py"), shell("echo $APP_MODE"), missing, say("Done.")]);

    project.launch("exec go").env("APP_MODE", "testing").env("STRIPE_KEY", "canary-0123").run().succeeds();

    assert_eq!(model.results()[..2], ["import storefront.settings\n", "testing"]);
    model.results()[2].has("Withheld from commands, as secret: STRIPE_KEY").has("sandbox.env");
}

#[test]
fn settings_add_to_the_secret_files_and_to_those_that_run_later() {
    let project = Project::new()
        .with_settings("guard.secret_files = ['*.lic']\nguard.runs_later = ['deploy']")
        .with(".hwcode/config.toml", "guard.secret_files = ['ops/door']\n")
        .with("a/shop.lic", "canary-1-licence\n")
        .with("ops/door", "canary-2-code\n")
        .with("deploy/up.sh", "")
        .with("change.sh", "echo x >> deploy/up.sh");
    let later = ["deploy/up.sh", ".codex/config.toml", ".gemini/settings.json", "opencode.json", ".newtool/run.json"];

    let shown = project.results_of("", [shell("cat a/* ops/*")]);
    let calls = later.iter().map(|path| write(path, "x")).chain([read("a/shop.lic"), shell("sh change.sh")]);
    let tainted = project.results_of("--untrusted", calls);

    shown[0].has("[redacted:").lacks("canary");
    tainted[..5].iter().for_each(|result| _ = result.has("acted on later"));
    tainted[5].has("looks like a secret");
    assert_eq!(project.read("deploy/up.sh"), "");
}

#[test]
fn a_private_files_value_is_hidden_unless_it_is_known_to_be_ordinary() {
    let ordinary = "PORT=3000\nLOG_LEVEL=verbose\nQUEUE=redis\nTITLE=My Fine Shop\nAPI=https://api.shop.test/v2\n\
        UPSTREAM=db.internal:5432\nGREETING=good-morning\n";
    let code = "# Start it with GREETING=good-morning\nprint('open-sesame')\n";
    let project = Project::new().with(".gitignore", ".env\n").with("a.py", code).in_git();
    project.write(".env", format!("{ordinary}PREVIEW=open-sesame\n"));
    let change = edit(".env", "[redacted:PREVIEW]", "[redacted:PREVIEW]\nA=1");

    let results = project.results_of("", [read(".env"), read("a.py"), change]);

    assert_eq!(results[..2], [&format!("{ordinary}PREVIEW=[redacted:PREVIEW]\n"), code]);
    assert_eq!(project.read(".env"), format!("{ordinary}PREVIEW=open-sesame\nA=1\n"));
}
