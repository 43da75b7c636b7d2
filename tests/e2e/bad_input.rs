//! Each fault gives its cause and the next step, and nothing is lost.

use crate::harness::*;
#[cfg(target_os = "linux")]
use crate::stores::faults::with_own_mounts;

const ONE_STEP: &str = "phases: { work: { prompt: Work., allow: { write: ['**'] } } }";

#[test]
fn with_no_model_set_the_error_says_how_to_set_one() {
    let project = Project::new().with_workflow("w", ONE_STEP);

    for line in ["exec hi", "run w"] {
        project.hwcode(line).is_invalid().stderr.has("no model is set").has("hwcode config set model.base_url");
    }

    let _model = project.model([finish("Done.")]);
    project.hwcode("run w").succeeds();
}

#[test]
fn a_dead_endpoint_is_named_and_the_session_goes_on_once_it_is_back() {
    // The port stays ours and nothing listens on it, so no other test's server can take it meanwhile.
    use rustix::net::{AddressFamily, SocketType, bind, getsockname, socket};
    let reserved = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    bind(&reserved, &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap()).unwrap();
    let dead = std::net::SocketAddr::try_from(getsockname(&reserved).unwrap()).unwrap().to_string();
    let project = Project::new().with_settings(&format!("model.base_url = \"http://{dead}/v1\"\nmodel.model = \"m\""));

    let failed = project.hwcode("exec --set model.retries=0 'the task'").fails();

    failed.stderr.has(&dead).has("refused").has("server is running");
    let model = project.model([say("Back.")]);
    project.hwcode(failed.suggested("exec --resume")).succeeds();
    assert_eq!(model.last_request().texts("user"), ["the task"]);
}

#[test]
fn a_wrong_key_is_neither_retried_nor_shown_and_the_run_goes_on_with_the_right_one() {
    let project = Project::new().with_workflow("w", ONE_STEP).with_settings("model.api_key_env = \"MY_KEY\"");
    let model = project.model([http_error(401, "Incorrect API key: dummy-wrong-key"), finish("Done.")]);

    let failed = project.launch("run w").env("MY_KEY", "dummy-wrong-key").run().fails();

    failed.has("Incorrect API key").has("MY_KEY").lacks("dummy-wrong-key");
    assert_eq!(model.requests().len(), 1);
    project.launch(failed.suggested("runs resume")).env("MY_KEY", "dummy-right-key").run().succeeds();
}

#[test]
fn a_missing_key_names_its_variable() {
    let project = Project::new().with_settings("model.api_key_env = \"MY_KEY\"");
    let _model = project.model([]);

    project.hwcode("exec hi").is_invalid().stderr.has("export MY_KEY");
}

#[test]
fn a_broken_settings_file_is_shown_with_its_line() {
    let project = Project::new().with(".hwcode/config.toml", "[model]\nmodle = \"x\"\nretries = \"many\"\n");
    project.hwcode("exec hi").is_invalid().has("config.toml:2").has("^^^^^").has("model.model").has("config.toml:3");

    project.write(".hwcode/config.toml", "preset = \"ask\"\n[model\n");
    project.hwcode("exec hi").is_invalid().has("config.toml:2").has("not valid TOML");
}

#[test]
fn every_error_in_a_workflow_comes_at_once_with_a_line_a_caret_and_a_suggestion() {
    let project = Project::new().with_workflow(
        "release",
        "phases:
  build:
    promt: Build it.
    next: reveiw
  review:
    prompt: Review {{ reqest }}.
",
    );

    let refused = project.hwcode("run release").is_invalid();

    refused.stderr.has("release.yaml:6:5").has("did you mean `prompt`?");
    refused.stderr.has("release.yaml:7:11").has("^^^^^^ did you mean `review`?");
    refused.stderr.has("release.yaml:9:").has("`request`");
    assert_eq!(project.log_path(), None);
}

#[test]
fn a_workflow_that_is_huge_or_explodes_is_refused() {
    let doubling = |level: usize| format!("  - &l{} [{}]\n", level + 1, format!("*l{level}, ").repeat(9));
    let aliases =
        format!("phases:\n w:\n  run: 'true'\n  each:\n  - &l0 [ha]\n{}", (0..30).map(doubling).collect::<String>());
    let loops = "{% for x in 'abcdefghijklmnopqrstuvwxyz' %}".repeat(12) + "ha" + &"{% endfor %}".repeat(12);
    let project = Project::new()
        .with_workflow("huge", &format!("{ONE_STEP}\n{}", "# padding\n".repeat(110_000)))
        .with_workflow("aliases", &aliases)
        .with_workflow("product", "phases: { w: { prompt: \"{{ 'ha' * 10000000000 }}\" } }")
        .with_workflow("loops", &format!("phases: {{ w: {{ prompt: \"{loops}\" }} }}"));
    let model = project.model([]);

    project.hwcode("run huge").is_invalid().has("1 MB");
    project.hwcode("run aliases").is_invalid().has("alias");
    project.hwcode("run product").is_invalid().has("product.yaml:4");
    project.hwcode("run loops").is_invalid().has("loops.yaml:4");

    assert!(model.requests().is_empty());
}

#[test]
fn an_unknown_workflow_input_or_run_is_wrong_usage() {
    let project = Project::new().with_workflow("release", "inputs: { channel: text }\nphases: { w: { run: 'true' } }");

    project.hwcode("run relaese").is_invalid().has("release");
    project.hwcode("run release --input chanel=beta").is_invalid().has("`channel`");
    project.hwcode("run release").is_invalid().has("channel").has("--input");
    project.hwcode("runs show latest").is_invalid().has("hwcode run");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_a_session_or_a_run_and_both_go_on_once_there_is_room() {
    for (line, resume) in [("exec go", "exec --resume latest"), ("run w", "runs resume latest")] {
        let project = Project::new().with_workflow("w", ONE_STEP).with("big.txt", "a line of text\n".repeat(3000));
        let _model = project.connect(Model::answering(|request| match request.texts("tool").len() {
            0..20 => read("big.txt").with("limit", 9000 + request.texts("tool").len()),
            20 => write("done.txt", "done"),
            _ => say("All read."),
        }));
        let story = format!(
            "cp ~/.hwcode/config.toml ~
             mount -t tmpfs -o size=8m,mode=700 small ~/.hwcode
             cp ~/config.toml ~/.hwcode
             head -c 7800k /dev/zero > ~/.hwcode/filler
             $HWCODE {line} || echo \"full: exit $?\"
             rm ~/.hwcode/filler
             $HWCODE {resume}"
        );

        let done = with_own_mounts(&project, &story).succeeds();

        done.has("No space left").has("free some disk space").has("full: exit 1");
        assert_eq!(project.read("done.txt"), "done");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_does_not_fit_on_the_disk_leaves_the_old_file_whole() {
    let project = Project::new().with("small/.keep", "");
    let model = project.model([write("small/a.txt", &"new\n".repeat(50_000)), say("It did not fit.")]);
    let story = "mount -t tmpfs -o size=64k small small
                 echo old > small/a.txt
                 $HWCODE exec --quiet go
                 ls -A small
                 cat small/a.txt";

    let done = with_own_mounts(&project, story).succeeds();

    model.results()[0].has("No space left");
    assert_eq!(done.stdout, "It did not fit.\na.txt\nold\n");
}

#[test]
fn a_request_may_start_with_a_dash_and_one_without_quotes_is_told_so() {
    let project = Project::new();
    let model = project.model([say("Done.")]);

    project.hwcode("exec '- fix this' --quiet").succeeds();

    model.last_request().prompt().has("- fix this");
    project.hwcode("exec --quite").is_invalid().has("--quiet");
    project.hwcode("fix the bug").is_invalid().has("needs quotes");
}
