use super::*;

fn exported(project: &Project, options: &str) -> Vec<Value> {
    json_lines(&project.hwcode(&format!("sessions export {options}")).succeeds().stdout)
}

/// The line is a request, and then the reply to it.
fn is_as_sent(line: &Value, request: &Request) {
    let messages = line["messages"].as_array().unwrap();
    assert_eq!(messages[..request.messages().len()], *request.messages());
    assert_eq!(line["tools"], request.json["tools"]);
    assert_eq!(Request::of(&line.to_string()).flaw(), None);
}

#[test]
fn an_export_is_what_the_model_was_sent_with_the_tools_of_that_day() {
    let project = sums();
    let model = project.model(fix());
    project.hwcode("exec 'Fix the sum'").succeeds();

    let lines = exported(&project, "--keep-identities");
    is_as_sent(&lines[0], &model.last_request());
    assert_eq!(lines[0]["messages"][8], json!({ "role": "assistant", "content": "Fixed the sign." }));
    assert_eq!([&lines[0]["meta"]["model"], &lines[0]["meta"]["check"]], ["scripted", "passed"]);

    std::fs::write(project.log_path().unwrap(), project.log_text().replace("Run a bash command", "Run an old command"))
        .unwrap();
    project.hwcode("sessions export --no-meta -o ../out.jsonl").succeeds();
    project.read("../out.jsonl").has("Run an old command").lacks("\"meta\"");
}

#[test]
fn identities_and_reasoning_are_left_out_by_default() {
    let project = sums();
    let prompt = "'I am mlee, m.lee@example.org, +852 2123 4567, card 4111111111111111'";
    let thought = json!({ "choices": [{ "delta": { "reasoning_content": "Let me ponder.", "content": "Noted." }, "finish_reason": "stop" }] });
    session(&project, prompt, [write("a.txt", "to:\nmlee\n"), shell("echo $HOME/notes"), Reply::chunks([thought])]);

    let text = project.launch("sessions export").env("USER", "mlee").run().succeeds().stdout;

    text.has("I am [user], [email], [phone], card [number]").has("~/notes").lacks("mlee").lacks("ponder");
    let arguments = &json_lines(&text)[0]["messages"][2]["tool_calls"][0]["function"]["arguments"];
    assert_eq!(serde_json::from_str::<Value>(arguments.as_str().unwrap()).unwrap()["content"], "to:\n[user]\n");
}

#[test]
fn sessions_are_chosen_by_day_model_check_and_taint() {
    let project = sums();
    let failing = session(&project, "--model other try", [shell("sh test.sh"), say("It fails.")]);
    let hidden = session(&project, "try", [shell("sh test.sh | tail -1"), say("It passes!")]);
    let passing = session(&project, "fix", fix());
    let tainted = session(&project, "--untrusted hello", [say("Hello.")]);
    let ids = |options| {
        exported(&project, options)
            .iter()
            .map(|line| line["meta"]["session"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };

    assert_eq!(ids("--all --since 2020-01-01"), [&*failing, &hidden, &passing]);
    assert_eq!(ids("--all --only-passing"), [passing]);
    assert_eq!(ids("--model other"), [failing]);
    assert_eq!(ids("--include-tainted"), [tainted]);
    project.write("out.jsonl", "earlier");
    project.hwcode("sessions export latest -o out.jsonl").fails().has("--include-tainted");
    assert_eq!(project.read("out.jsonl"), "earlier");
    project.hwcode("sessions export --all --since 2999-01-01").fails().has("4 sessions from before");
    project.hwcode("sessions export --since yesterday").is_invalid().has("2026-09-01");
}

#[test]
fn a_compacted_session_is_one_line_for_each_context_and_replays() {
    let project =
        Project::new().with("big.txt", "a line of words\n".repeat(500)).with_settings("model.context_window = 12000");
    let mut reads = 0..8;
    let model = project.connect(Model::answering(move |request| match request.tools().is_empty() {
        true => say("Notes so far."),
        false => reads.next().map_or(say("Read."), |step| shell(&format!("cat big.txt # {step}"))),
    }));
    project.hwcode("exec read").succeeds();

    let lines = exported(&project, "--keep-identities");

    assert!(lines.len() > 1);
    assert_eq!(lines.len(), project.logged("context.compacted").len() + 1);
    let requests = model.requests();
    for (line, context) in
        lines.iter().zip(requests.split(|request| request.tools().is_empty()).filter(|it| !it.is_empty()))
    {
        is_as_sent(line, context.last().unwrap());
    }
    project.hwcode("replay").succeeds().has("9 requests");
}

#[test]
fn a_call_that_has_no_result_yet_is_left_out() {
    let project = sums().with_workflow("ask", "phases:\n  one: { prompt: Ask. }\n");
    let _model = project.model([read("sum.sh"), call("ask_user", json!({ "question": "Which?" }))]);
    project.hwcode("run ask").waits();

    let line = &exported(&project, "")[0];

    assert_eq!(Request::of(&line.to_string()).flaw(), None);
    line["messages"].to_string().has("sum.sh").lacks("Which?");
}

#[test]
fn a_rating_from_the_screen_reaches_the_export_and_not_the_model() {
    let project = sums();
    let model = project.model([say("Hello there."), say("Bye now.")]);
    let mut screen = project.launch("").in_terminal(100, 30);
    screen.shows("hwcode");
    screen.enter("hi").shows("Hello there.");
    screen.enter("/rate good short and kind");
    wait_until("the rating is logged", || !project.logged("session.rated").is_empty());
    screen.enter("bye").shows("Bye now.");
    screen.enter("/rate so-so").shows("/rate good or /rate bad");

    assert_eq!(
        exported(&project, "")[0]["meta"]["ratings"],
        json!([{ "rating": "good", "comment": "short and kind" }])
    );
    model.last_request().body.lacks("short and kind");
}

#[test]
fn a_chinese_phone_number_goes_and_the_words_and_a_constant_stay() {
    let project = sums();
    session(&project, "'手机 138 1234 5678，请把结果发给lisi@corp.cn'", [say("PI = 3.14159265358979")]);

    project.hwcode("sessions export").succeeds().has("手机 [phone]，请把结果发给[email]").has("PI = 3.14159265358979");
}
