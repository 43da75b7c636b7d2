use super::*;

#[test]
fn a_replay_calls_no_model_and_runs_no_tool() {
    let project = sums();
    session(&project, "'Fix the sum'", fix());
    project.write("sum.sh", BROKEN);
    let (model, log) = (project.model([]), project.log_text());

    project.hwcode("replay latest").succeeds().has("4 requests, none differs");

    assert_eq!((model.requests().len(), project.read("sum.sh"), project.log_text()), (0, BROKEN.into(), log));
}

#[test]
fn one_changed_word_of_the_system_prompt_fails_the_replay_and_is_named() {
    let project = sums().with("AGENTS.md", "Indent with tabs.\n");
    session(&project, "hello", [say("Hello.")]);
    project.hwcode("replay --save ../cassette.json").succeeds();

    project.write("AGENTS.md", "Indent with spaces.\n");
    for line in ["replay", "replay --cassette ../cassette.json"] {
        let outcome = project.hwcode(line).fails();
        outcome
            .has("in the system prompt")
            .has("-Indent with tabs.\n+Indent with spaces.")
            .has("\"tabs.\" is now \"spaces.\"");
    }

    // As if an earlier release, with one other word in its prompt, had made the recording.
    project.write("AGENTS.md", "Indent with tabs.\n");
    std::fs::write(project.log_path().unwrap(), project.log_text().replace("You are hwcode", "You were hwcode"))
        .unwrap();
    assert_eq!(project.hwcode("replay --json").fails().json()["difference"]["words"], json!(["were", "are"]));
}

#[test]
fn a_cassette_replays_on_another_machine_and_day() {
    let project = sums().with("AGENTS.md", "Be brief.\n").with("../home/.hwcode/AGENTS.md", "Be kind.\n");
    session(&project, "--tools read,write,shell 'Fix the sum'", fix());
    let today = project.sh("date -u +%F");
    std::fs::write(
        project.log_path().unwrap(),
        project.log_text().replace(today.trim(), "2020-02-29").replace("(linux)", "(macos)"),
    )
    .unwrap();
    project.hwcode("replay --save ../cassette.json").succeeds();
    let cassette = project.read("../cassette.json");
    cassette.has("Today is 2020-02-29").lacks(project.path("../"));

    let elsewhere = Project::new().with("AGENTS.md", "Other rules.").with("c.json", &cassette);
    elsewhere.hwcode("replay --cassette c.json").succeeds();
    assert!(!elsewhere.exists("../home/.hwcode"));

    elsewhere.write("c.json", cassette.replacen("\"version\": 1", "\"version\": 2", 1));
    elsewhere.hwcode("replay --cassette c.json").is_invalid().has("format 2");
    elsewhere.hwcode("replay --cassette AGENTS.md").is_invalid().has("--save");
}

#[test]
fn a_change_to_a_tool_or_to_the_history_is_found_in_the_request_that_it_reaches() {
    let project = sums();
    session(&project, "'Fix the sum'", fix());
    project.hwcode("replay --save c.json").succeeds();
    let recorded: Value = serde_json::from_str(&project.read("c.json")).unwrap();
    let replay_with = |change: &dyn Fn(&mut Value)| {
        let mut cassette = recorded.clone();
        change(&mut cassette["requests"]);
        project.write("c.json", cassette.to_string());
        project.hwcode("replay --cassette c.json").fails()
    };

    replay_with(&|requests| requests[0]["tools"][0]["description"] = "Old.".into())
        .has("in the tool `read`")
        .has("-Old.");
    replay_with(&|requests| drop(requests[0]["tools"].as_array_mut().unwrap().remove(1))).has("in the tool `write`");
    replay_with(&|requests| requests[2]["adds"][1]["content"] = "Cut.".into())
        .has("Request 3 of 4")
        .has("message 5")
        .has("-Cut.");
}

#[test]
fn a_sub_agent_has_its_own_requests_line_and_cost() {
    let project = sums();
    session(
        &project,
        "look",
        [call("agent", json!({ "prompt": "Read sum.sh." })), read("sum.sh"), say("It subtracts."), say("Found.")],
    );

    project.hwcode("replay").succeeds().has("4 requests");
    let stats = project.hwcode("sessions stats --json").succeeds().json();
    assert_eq!([&stats["steps"], &stats["actors"]["main"]["steps"], &stats["actors"]["main/1"]["steps"]], [4, 2, 2]);
    let lines = json_lines(&project.hwcode("sessions export").succeeds().stdout);
    let shapes: Vec<_> = lines
        .iter()
        .map(|line| (line["meta"]["actor"].as_str().unwrap(), line["messages"].as_array().unwrap().len()))
        .collect();
    assert_eq!(shapes, [("main", 5), ("main/1", 5)]);
}

#[test]
fn a_change_to_a_workflow_is_found_in_its_phase() {
    let workflow = |second: &str| format!("phases:\n  one: {{ prompt: Look. }}\n  {second}\n");
    let project = sums().with_workflow("two", &workflow("two: { prompt: Sum up briefly. }"));
    let _model = project.model([finish("Looked."), finish("Summed.")]);
    project.hwcode("run two").succeeds();
    project.hwcode("replay").succeeds();

    let project = project.with_workflow("two", &workflow("two: { prompt: Sum up fully. }"));
    project.hwcode("replay").fails().has("Request 2 of 2").has("\"briefly.\" is now \"fully.\"");
    let project = project.with_workflow("two", &workflow("other: { prompt: Sum up briefly. }"));
    project.hwcode("replay").fails().has("Today's workflow does not lead to");
}

#[test]
fn a_changed_nudge_is_found() {
    let project = sums();
    session(&project, "hello", [say(""), say("Hello.")]);
    project.hwcode("replay").succeeds();

    std::fs::write(project.log_path().unwrap(), project.log_text().replace("had no answer", "had no reply")).unwrap();

    project.hwcode("replay").fails().has("Request 2 of 2").has("\"reply\" is now \"answer\"");
}

#[test]
fn neither_a_cassette_nor_an_export_keeps_a_secret_that_the_model_wrote() {
    let project = sums().with("AGENTS.md", "Connect with mysql -pCanaryOne\n");
    let key = format!("Use ghp_{}", "Canary2".repeat(6));
    session(&project, "'Set it up'", [write("db.sh", "mysql -u app -p\"Canary Three\"\nexit\n"), say(&key)]);

    project.hwcode("replay --save ../c.json").succeeds();

    project.hwcode("replay --cassette ../c.json").succeeds();
    for text in [project.read("../c.json"), project.hwcode("sessions export --keep-identities").succeeds().stdout] {
        text.has("mysql -u app").has("[secret]").lacks("Canary");
    }
}
