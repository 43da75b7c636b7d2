use super::*;

#[test]
fn sessions_are_listed_newest_first_and_found_by_what_was_said_or_run() {
    let project = sums();
    project.hwcode("sessions list").succeeds().has("no sessions");
    let first = session(&project, "'Fix the sum'", [shell("echo \"Größe \\\"x\\\"\""), say("Seen.")]);
    let second = session(&project, "'Say hello'", [say("Hello.")]);
    let ids = |line: &str| {
        let listed = project.hwcode(&format!("sessions list --json {line}")).succeeds().json();
        listed.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };

    assert_eq!(ids(""), [second.clone(), first.clone()]);
    assert_eq!(ids("-n 1"), [second]);
    assert_eq!(ids("--search 'ECHO \"größe'"), [first]);
    assert_eq!(ids("--search 'careful senior engineer'"), [""; 0], "the system prompt is in every session");
    project.launch("sessions list").inside("../tmp").run().succeeds().lacks("Say hello");
    project.launch("sessions list --all").inside("../tmp").run().succeeds().has("project: Say hello");
}

#[test]
fn show_puts_taints_and_questions_first_and_reasoning_only_on_request() {
    let project = sums().with(".env", "KEY=hunter2hunter2");
    let thought = json!({ "choices": [{ "delta": { "reasoning_content": "Let me ponder.", "content": "No \u{1b}[2J luck." }, "finish_reason": "stop" }] });
    session(&project, "--untrusted 'Read the key'", [read(".env"), Reply::chunks([thought])]);

    let shown = project.hwcode("sessions show latest").succeeds().stdout;

    let (top, history) = shown.split_once("\nuser\n").unwrap();
    top.has("Tainted by --untrusted").has("Asked: read").has("nobody could be asked");
    history.has("Read the key").has("> read .env").has("[refused]").lacks("ponder").lacks("\u{1b}");
    project.hwcode("sessions show latest --thinking").succeeds().has("Let me ponder.");
    let stats = project.hwcode("sessions stats latest --json").succeeds().json();
    assert_eq!([&stats["taints"], &stats["questions"]].map(|it| it.as_array().unwrap().len()), [1, 1]);
    assert_eq!(stats["tools"]["read"], json!({ "calls": 1, "failed": 0, "refused": 1 }));
}

#[test]
fn stats_give_the_cost_of_each_phase() {
    let phases = "phases:\n  look: { prompt: Look. }\n  mend:\n    prompt: Mend.\n    allow: { write: [sum.sh] }\n    checks: [must_pass: sh test.sh]\n";
    let project = sums().with_workflow("two", phases).with_settings("model.input_price = 0\nmodel.output_price = 1000");
    let _model = project.model([finish("Looked."), shell("sed -i s/-/+/ sum.sh"), finish("Mended.")]);
    project.hwcode("run two").succeeds();

    let stats = project.hwcode("sessions stats --json").succeeds().json();

    let costs = [&stats["phases"]["look"], &stats["phases"]["mend"], &stats].map(|it| it["cost"].as_f64().unwrap());
    assert_eq!(costs, [0.01, 0.02, 0.03]);
    assert_eq!(
        [&stats["changed"], &stats["check_passed"], &stats["status"]],
        [&json!(["sum.sh"]), &json!(true), &json!("done")]
    );
    project.hwcode("sessions stats").succeeds().has("mend").has("$0.020");
}

#[test]
fn a_session_is_deleted_unless_it_is_still_needed() {
    let project = sums().with_workflow("gated", "phases:\n  one: { gate: { ask: Fine? } }\n");
    let chat = session(&project, "hello", [say("Hello.")]);
    project.hwcode("run gated").waits();

    let refused = project.hwcode(&format!("sessions delete {chat} latest")).fails();
    project.hwcode(&format!("sessions show {chat}")).succeeds();
    project.hwcode(refused.suggested("runs cancel")).code.unwrap();
    project.hwcode(&format!("sessions delete {chat} latest")).succeeds();
    assert_eq!(project.log_path(), None);
    project.hwcode("sessions delete ../config").is_invalid();

    let model = project.model([Reply::Silence]);
    let _running = project.launch("exec wait").start();
    wait_until("the model is asked", || !model.requests().is_empty());
    project.hwcode("sessions delete latest --force").fails().has("open in another");
}

#[test]
fn a_torn_last_line_is_passed_over_and_damage_is_named() {
    let project = sums();
    session(&project, "hello", [say("Hello.")]);
    let (log, whole) = (project.log_path().unwrap(), project.log_text());

    std::fs::write(&log, format!("{whole}{{\"seq\":9")).unwrap();
    project.hwcode("sessions show").succeeds().has("Hello.");
    std::fs::write(&log, format!("{whole}nonsense\n")).unwrap();
    project.hwcode("sessions stats").fails().has("is damaged");
    std::fs::write(&log, whole.replace("\"version\":1", "\"version\":2")).unwrap();
    project.hwcode("sessions list").succeeds().has("format 2");
    project.hwcode("sessions delete latest").fails().has("format 2");
}
