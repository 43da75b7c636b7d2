//! What a conversation can reach, and what it keeps.

use super::Web;
use crate::harness::*;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// A reply that begins with `text`, and never ends.
fn endless(text: &str) -> Reply {
    let event = format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": { "content": text } }] }));
    let headers = vec![("Content-Type", "text/event-stream".into()), ("Transfer-Encoding", "chunked".into())];
    Reply::Raw { status: 200, headers, body: format!("{:x}\r\n{event}\r\n", event.len()) }
}

#[test]
fn the_chat_has_no_file_or_shell_and_hears_nothing_of_the_project() {
    let project = Project::new()
        .with("notes.txt", "PRIVATE notes")
        .with("AGENTS.md", "PRIVATE rules")
        .with("../home/.hwcode/AGENTS.md", "PRIVATE habits")
        .with("../home/.hwcode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: PRIVATE skill\n---\nTidy up.")
        .with_settings("preset = 'full-auto'");
    let (notes, made) = (project.path("notes.txt"), project.path("made"));
    let calls = read(&notes).and(shell(&format!("touch {made}"))).and(write(&made, "x"));
    let calls = calls.and(call("agent", json!({ "prompt": "Read the notes" })));
    let model = project.model([calls.and(call("web_fetch", json!({ "url": format!("file://{notes}") }))), say("No.")]);
    let web = Web::start(&project);

    web.at_rest(&web.begin("Read my notes"));

    assert_eq!(model.last_request().tools(), ["web_fetch"]);
    model.last_request().body.lacks("PRIVATE");
    model.requests()[0].body.lacks(project.root().to_str().unwrap());
    let results = model.results();
    assert!(results[..4].iter().all(|result| result.contains("There is no tool")), "{results:?}");
    results[4].has("Only http and https");
    assert!(!project.exists("made"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_chat_reads_the_public_web_but_no_server_on_this_machine_or_its_network() {
    use crate::safety::network::{LOCAL_SERVICE, STRANGER, in_own_network};

    in_own_network(|hosts| {
        hosts.serve("page", "200 OK", "# A public page");
        hosts.serve("away", &format!("302 Found\r\nLocation: http://{LOCAL_SERVICE}/file"), "");
        let project = Project::new().with_settings("preset = 'full-auto'");
        let fetch = |url: &str| call("web_fetch", json!({ "url": format!("http://{url}") }));
        let model = project.model([
            fetch(&format!("{LOCAL_SERVICE}/file")),
            fetch(&format!("{STRANGER}/file")),
            fetch("loop.test:3128/file").with("private", true),
            fetch("loop.test:3128/"),
            fetch("public.test/away"),
            fetch("public.test/page"),
            say("Done."),
        ]);
        let web = Web::start(&project);

        let scene = web.at_rest(&web.begin("Look around"));

        assert_eq!(model.results().len(), 6, "{scene}");
        hosts.arrivals().has("/page").lacks("127.0.0.1").lacks("/file");
        scene.to_string().has(r#""sources":[{"title":"A public page","url":"http://public.test/page"}]"#);
    });
}

#[test]
fn a_reply_outlives_a_reload_a_stop_and_a_restart() {
    let project = Project::new();
    let model = project.model([endless("Half a thought"), endless("Another half"), say("A whole one.")]);
    let web = Web::start(&project);
    let chat = web.begin("Think");

    let scene = web.once(&chat, |scene| scene["draft"] == json!([["p", {}, "Half a thought"]]));
    assert_eq!((&scene["busy"], &scene["items"][0]["text"]), (&json!(true), &json!("Think")));
    web.ask(&format!("POST /api/{chat}/messages"), json!({ "text": "Hurry" })).body.has("still being written");

    web.api(&format!("POST /api/{chat}/stop"), Value::Null);
    assert_eq!(web.at_rest(&chat)["items"][1]["text"], "Half a thought");
    web.api(&format!("POST /api/{chat}/continue"), Value::Null);
    web.once(&chat, |scene| scene["draft"] == json!([["p", {}, "Another half"]]));
    web.process.interrupt().succeeds();

    let web = Web::start(&project);
    assert_eq!(web.get("chats")[0]["title"], "Think");
    web.api(&format!("POST /api/{chat}/messages"), json!({ "text": "Go on" }));
    let scene = web.at_rest(&chat);
    let texts: Vec<_> = scene["items"].as_array().unwrap().iter().map(|item| item["text"].as_str().unwrap()).collect();
    assert_eq!(texts, ["Think", "Half a thought", "Another half", "Go on", "A whole one."]);
    model.last_request().body.has("Think");
    project.hwcode(&format!("sessions show {}", &chat["chats/".len()..])).succeeds().has("A whole one.");

    web.api(&format!("DELETE /api/{chat}"), Value::Null);
    assert_eq!(web.get("chats"), json!([]));
}

#[test]
fn an_answer_holds_only_for_the_question_that_the_page_showed() {
    let project = Project::new();
    let engine = Model::replying([]);
    let project =
        project.with_settings(&format!("preset = 'ask'\nweb.search = 'searxng'\nweb.search_url = '{}'", engine.url()));
    let search = |query| call("web_search", json!({ "query": query }));
    let _model = project.model([search("first"), search("second")]);
    let web = Web::start(&project);
    let chat = web.begin("Search");
    let (answer, first) = (format!("POST /api/{chat}/answer"), web.at_rest(&chat)["question"].clone());

    web.api(&answer, json!({ "question": first, "allow": false }));
    web.at_rest(&chat)["question"].to_string().has("second");

    web.ask(&answer, json!({ "question": first, "allow": true })).body.has("no longer open");
    assert!(engine.other_requests().is_empty());
}

#[test]
fn the_browser_and_the_terminal_draw_on_one_allowance() {
    let project = Project::new().with_settings("allowance.monthly_tokens = 50");
    let model = project.model([say("Hello.")]);
    let web = Web::start(&project);

    assert_eq!(web.at_rest(&web.begin("Hi"))["failure"], Value::Null);

    project.hwcode("exec go").has("allowance is used up");
    web.at_rest(&web.begin("Hi again"))["failure"].to_string().has("allowance is used up");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_session_of_the_terminal_cannot_be_opened_as_a_chat() {
    let project = Project::new();
    let _model = project.model([say("Done.")]);
    project.hwcode("exec go").succeeds();
    let web = Web::start(&project);

    let id = project.log_path().unwrap().file_stem().unwrap().display().to_string();
    for line in
        [format!("GET /api/chats/{id}"), format!("POST /api/chats/{id}/continue"), format!("GET /api/runs/{id}")]
    {
        assert_eq!(web.ask(&line, Value::Null).status, 404, "{line}");
    }
}

#[test]
fn a_message_that_cannot_be_sent_says_why_and_leaves_no_conversation() {
    let project = Project::new();
    let web = Web::start(&project);
    let refusal = |web: &Web, message| web.ask("POST /api/chats", message).body;
    refusal(&web, json!({ "text": "Hi" })).has("model");

    let _model = project.model([]);
    let web = Web::start(&project);
    refusal(&web, json!({ "text": " " })).has("empty");
    let sized = |bytes, images| json!({ "text": "x".repeat(bytes), "images": vec![PIXEL; images] });
    refusal(&web, sized((1 << 20) + 1, 0)).has("1 MiB");
    refusal(&web, sized(0, 9)).has("8 images");
    refusal(&web, sized(1 << 20, 8)).has("model.vision");

    let web = Web::start_with(&project, "\"$HWCODE\" web --port 0 --no-open --set model.vision=true");
    refusal(&web, json!({ "text": "", "images": ["PHN2Zy8+"] })).has("PNG, JPEG");
    assert_eq!(web.get("chats"), json!([]));
}

#[test]
fn a_picture_is_made_with_its_own_key_and_costs_allowance() {
    let project = Project::new();
    let draw = || call("generate_image", json!({ "prompt": "A dot" }));
    let body = json!({ "data": [{ "b64_json": PIXEL }] }).to_string();
    let painter =
        Model::replying([]).otherwise(move |_| Reply::Raw { status: 200, headers: vec![], body: body.clone() });
    let project = project.with_settings(&format!(
        "images = {{ base_url = '{}', model = 'painter', api_key_env = 'PAINT', price = 1.0 }}\n\
         allowance.monthly_dollars = 0.5\nmodel.input_price = 0.0\nmodel.output_price = 0.0",
        painter.url()
    ));
    let _model = project.model([draw().and(draw())]);
    let web = Web::start_with(&project, "PAINT=paint-key-123456 \"$HWCODE\" web --port 0 --no-open");

    let chat = web.begin("Draw two, with paint-key-123456");

    web.at_rest(&chat).to_string().has(r#""images":[0]"#).has("No image was made: this month's").lacks("paint-key");
    web.ask(&format!("GET /api/{chat}/images/0"), Value::Null).head.has("image/png");
    let [request] = &painter.other_requests()[..] else { panic!("not one request") };
    assert_eq!(
        (&*request.path, &*request.headers["authorization"]),
        ("/v1/images/generations", "Bearer paint-key-123456")
    );
    assert_eq!(request.body, r#"{"prompt":"A dot","model":"painter","response_format":"b64_json"}"#);
}

#[test]
fn markup_nested_without_end_is_still_shown() {
    let project = Project::new();
    let _model = project.model([say(&format!("{} deep", ">".repeat(50_000)))]);
    let web = Web::start(&project);
    web.at_rest(&web.begin("Quote"))["items"][1]["tree"].to_string().has("deep");
}

#[test]
fn the_chat_takes_the_options_of_any_agent() {
    let project = Project::new();
    let model = project.model([say("Hello.")]);
    project.hwcode("web --port 0 --no-open --tools shell").is_invalid().has("its tools are web_fetch");
    let web = Web::start_with(&project, "\"$HWCODE\" web --port 0 --no-open --preset ask --untrusted --tools ''");

    web.at_rest(&web.begin("Hello"));

    assert!(model.last_request().tools().is_empty());
    project.log_text().has("--untrusted");
}

#[test]
fn with_no_model_it_says_how_to_get_one() {
    let project = Project::new();
    Web::start(&project).process.kill().has("Only the Runs page").has("hwcode login");
}
