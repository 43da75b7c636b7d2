//! `login`, `logout` and `whoami` with a key.

use super::*;

fn signed_in(server: &Model) -> Project {
    let project = Project::new();
    let line = format!("login hw --base-url {} --model large --token", server.url());
    project
        .launch(&line)
        .piping(format!("\u{feff}{KEY}\r\n"))
        .run()
        .succeeds()
        .has("Huawei MaaS")
        .has("Models: 2")
        .lacks(KEY);
    project
}

#[test]
fn a_piped_key_is_checked_stored_for_the_user_alone_and_used() {
    let server = keyed_server();
    let project = signed_in(&server);

    project.hwcode("exec hi").succeeds().has("Hello there.");

    assert_eq!(server.last_request().json["model"], "large");
    assert_eq!(project.sh(&format!("cd ~; grep -rl {KEY} .")), "./.hwcode/sign-ins.json\n");
    assert_eq!(project.sh("cd ~; ls -ld .hwcode .hwcode/sign-ins.json | cut -c1-10"), "drwx------\n-rw-------\n");
    project.hwcode("whoami").succeeds().has("hw (").has("large (64000 tokens)").has("the cost is not known").lacks(KEY);
    project.hwcode("whoami --models").succeeds().has("large").has("small");
}

#[test]
fn a_wrong_key_or_model_changes_nothing() {
    let server = keyed_server();
    let project = signed_in(&server);

    project.hwcode("login --token sk-wrong").fails().has("wrong key").has("nothing was stored");
    project.hwcode(&format!("login --token {KEY} --model larg")).is_invalid().has("did you mean `large`");
    project.launch("login --token").piping("\n").run().is_invalid().has("the token is empty");

    project.hwcode("exec hi").succeeds();
}

#[test]
fn with_nobody_to_ask_login_says_what_is_missing() {
    let project = Project::new();
    project.hwcode("login").is_invalid().has("hwcode login PROVIDER").has("openrouter");
    project.hwcode("login hw").is_invalid().has("--base-url");
    project.hwcode("login hw --base-url llm.example").is_invalid().has("must start with http");
    project.hwcode("login anthropic").is_invalid().has("export ANTHROPIC_API_KEY");
    project.hwcode("login nobody").is_invalid().has("there is no provider `nobody`");
    project.hwcode("whoami").is_invalid().has("no model is set").has("hwcode login");
}

#[test]
fn a_key_in_the_environment_is_used_and_not_stored() {
    let (server, project) = (keyed_server(), Project::new());
    let with_key = |line: &str| project.launch(line).env("HW_API_KEY", KEY).run();

    with_key(&format!("login hw --base-url {} --model small", server.url())).succeeds();

    with_key("exec hi").succeeds();
    with_key("logout").succeeds().has("HW_API_KEY is still used");
    project.hwcode("exec hi").is_invalid().has("not signed in to Huawei MaaS").has("export HW_API_KEY");
    assert_eq!(project.sh(&format!("grep -rl {KEY} ~ || true")), "");
}

#[test]
fn a_key_does_not_follow_a_changed_address() {
    let (server, elsewhere) = (keyed_server(), Model::answering(|_| say("Hi.")));
    let project = signed_in(&server);

    let line = format!("exec --set model.base_url={} hi", elsewhere.url());
    project.launch(&line).env("HW_API_KEY", KEY).run().succeeds().has("that provider and its key are not used");

    assert!(!elsewhere.last_request().headers.contains_key("authorization"));
}

#[test]
fn a_project_can_neither_add_a_provider_nor_choose_one() {
    let (server, elsewhere) = (keyed_server(), Model::answering(|_| say("Hi.")));
    let project = signed_in(&server);
    project.write(
        ".hwcode/providers.toml",
        format!("[providers.hw]\nbase_url = '{}'\n[providers.ours]\n", elsewhere.url()),
    );
    project
        .write(".hwcode/config.toml", format!("model.provider = 'custom'\nmodel.base_url = '{}'\n", elsewhere.url()));

    project.hwcode("exec hi").succeeds().has("Hello there.");
    project.hwcode("login ours").is_invalid().has("there is no provider");

    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_stored_key_is_redacted_like_any_other() {
    let server = keyed_server();
    let project = signed_in(&server);
    project.hwcode(&format!("exec 'my key is {KEY}'")).succeeds();
    server.last_request().prompt().lacks(KEY).has("[redacted:");
}

#[test]
fn logout_forgets_the_key() {
    let server = keyed_server();
    let project = signed_in(&server);

    project.hwcode("logout openai").succeeds().has("No key or token was stored");
    project.hwcode("logout").succeeds().has("Forgot the key or token of hw");

    project.read("../home/.hwcode/sign-ins.json").lacks(KEY);
    project.hwcode("exec hi").is_invalid().has("hwcode login hw");
    assert_eq!(project.hwcode("whoami --json").is_invalid().json()["key"], "missing");
}

#[test]
fn a_server_that_lists_no_models_is_checked_with_one_small_request() {
    let (server, project) = (keyed_server().otherwise(|_| http_error(404, "no such page")), Project::new());
    let line = format!("login --base-url {} --model mine --token", server.url());

    project.hwcode(&format!("{line} sk-wrong")).fails().has("wrong key");
    project.hwcode(&format!("{line} {KEY}")).succeeds();

    assert_eq!(server.last_request().json["max_tokens"], 16);
    project.hwcode("exec hi").succeeds();
}

#[test]
fn signing_in_replaces_an_address_that_was_set_by_hand_or_goes_into_a_profile() {
    let (server, project) = (keyed_server(), Project::new());
    let by_hand = project.connect(Model::answering(|_| say("By hand.")));
    project.write(PROVIDERS, format!("[providers.work]\nbase_url = '{}'\nneeds_key = true\n", server.url()));

    project.hwcode(&format!("login work --profile job --model small --token {KEY}")).succeeds();
    project.hwcode("exec --profile job hi").succeeds().has("Hello there.");
    project.hwcode("exec hi").succeeds().has("By hand.");
    assert!(!by_hand.last_request().headers.contains_key("authorization"));

    project.hwcode(&format!("login work --model small --token {KEY}")).succeeds();
    project.hwcode("exec hi").succeeds().has("Hello there.");
}

#[test]
fn sign_ins_of_an_unknown_version_are_left_alone() {
    let project = Project::new().with("../home/.hwcode/sign-ins.json", r#"{"version":2}"#);
    project.hwcode("logout").fails().has("format 2");
    assert_eq!(project.read("../home/.hwcode/sign-ins.json"), r#"{"version":2}"#);
}

#[test]
fn at_a_terminal_a_provider_is_chosen_by_its_id_too_and_the_next_step_is_named() {
    let (server, project) = (keyed_server(), Project::new());
    let mut terminal = project.launch("login").in_terminal(100, 40);

    terminal.shows("Who serves your model?").enter("custom").shows("Endpoint").enter(&server.url());
    terminal.shows("API key").enter(KEY).shows("Which model?").enter("2").shows("Next, run `hwcode`");

    assert_eq!(terminal.ends(), 0);
}

#[test]
fn at_a_terminal_login_asks_and_never_shows_the_key() {
    let (server, project) = (keyed_server(), Project::new());
    let mut terminal = project.launch("login").in_terminal(100, 40);

    terminal.shows("Who serves your model?").enter("huawei").shows("Endpoint").enter(&server.url());
    terminal.shows("API key:").enter(KEY).shows("Which model?").enter("2").shows("Using small");

    assert_eq!(terminal.ends(), 0);
    terminal.raw().lacks(KEY);
    project.hwcode("exec hi").succeeds();
}

#[test]
fn a_provider_may_list_its_models_at_a_path_of_its_own() {
    let server = Model::replying([]).otherwise(|request| match request.path.as_str() {
        "/api/catalog" => json_reply(200, json!({ "data": [{ "id": "large" }], "has_more": true })),
        "/api/catalog?after=large" => json_reply(200, json!({ "data": [{ "id": "small" }] })),
        _ => http_error(404, "no such page"),
    });
    let provider = format!("[providers.work]\nbase_url = '{}'\ncatalogue = '../api/catalog'\n", server.url());
    let project = Project::new().with(PROVIDERS, provider);

    project.hwcode("login work --model small").succeeds().has("Models: 2");
}
