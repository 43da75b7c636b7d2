use super::*;

fn suite(names: &[&str]) -> Project {
    let project = Project::new();
    names.iter().for_each(|name| add_task(&project, name, HAS_FILE));
    project
}

fn without_times(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !name.ends_with("seconds"));
            fields.values_mut().for_each(without_times);
        }
        Value::Array(items) => items.iter_mut().for_each(without_times),
        _ => {}
    }
}

#[test]
fn shards_together_equal_the_unsharded_run() {
    let project = suite(&["a", "b<&>", "c", "hard"]);
    let _model = project.connect(Model::answering(|request| {
        // The harness numbers its calls, so tokens would differ with the order.
        let call =
            json!({ "id": "1", "function": { "name": "write", "arguments": r#"{"path":"done.txt","content":""}"# } });
        let works = request.texts("tool").is_empty() && !request.prompt().contains("hard");
        let delta = if works { json!({ "tool_calls": [call] }) } else { json!({ "content": "Done." }) };
        Reply::chunks([json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }] })])
    }));
    let mut whole = project.hwcode("eval --runs 2 --json").fails().json();
    for shard in 1..=3 {
        project
            .write(&format!("{shard}.json"), project.hwcode(&format!("eval --runs 2 --json --shard {shard}/3")).stdout);
    }

    let mut merged = project.hwcode("eval --merge 3.json 1.json 2.json --json --junit out.xml").fails().json();

    [&mut whole, &mut merged].into_iter().for_each(without_times);
    assert_eq!(merged, whole);
    assert_eq!([&merged["total"]["passed"], &merged["total"]["attempts"]], [6, 8]);
    let count = "import xml.etree.ElementTree as x; r = x.parse('out.xml'); print(len(r.findall('.//testcase')), len(r.findall('.//failure')))";
    assert_eq!(project.sh(&format!("python3 -c \"{count}\"")), "8 2\n");

    project.hwcode("eval --merge 1.json 2.json").fails().has("they are of 1/3, 2/3");
    project.hwcode("eval --merge 1.json 2.json 2.json 3.json").fails();
    project.write("3.json", project.hwcode("eval --runs 2 --json --shard 3/3 --model other").stdout);
    project.hwcode("eval --merge 1.json 2.json 3.json").is_invalid().has("another suite");
    project.hwcode("eval --shard 0/3").is_invalid();
    project.hwcode("eval --shard 9/9").succeeds().has("0/0 passed");
}

#[test]
fn two_models_or_settings_are_set_side_by_side_with_intervals() {
    let project = suite(&["a"]).with_settings("profiles.warm.model.temperature = 1");
    let _model = worker(&project, |request| request.json["model"] == "large" || request.json["temperature"] == 1.0);

    let report = project.hwcode("eval --compare small large --runs 5 --jobs 2").fails();
    report
        .has("0/5 0% (0–43%)")
        .has("5/5 100% (57–100%)")
        .has("large against small: +100 points (+39 to +100), which is unlikely to be chance");

    for side in ["model.temperature=1", "profile=warm"] {
        project
            .hwcode(&format!("eval --compare {side}"))
            .fails()
            .has("FAIL  a [current]")
            .has(format!("pass  a [{side}]"))
            .has("may be chance");
    }
}

#[test]
fn jobs_run_at_the_same_time() {
    let project = suite(&["a", "b", "c"]);
    let model = project.connect(Model::answering(|_| Reply::Silence));

    let running = project.launch("eval --jobs 3").start();

    wait_until("all three wait for the model", || model.requests().len() == 3);
    running.interrupt().exits(130);
}

#[test]
fn two_runs_a_side_may_be_chance_and_saved_reports_can_be_compared() {
    let project = suite(&["a"]);
    let _model = worker(&project, |request| request.json["model"] == "large");
    project.hwcode("eval --compare small large --runs 2").fails().has("+100 points").has("which may be chance");
    for model in ["small", "large"] {
        project
            .write(&format!("{model}.json"), project.hwcode(&format!("eval --model {model} --runs 4 --json")).stdout);
    }

    let compared = project.hwcode("eval --compare small.json large.json");

    compared.has("large.json against small.json: +100 points").has("unlikely to be chance");
    project.hwcode("eval --compare small.json large").is_invalid().has("only with another");
    add_task(&project, "a", &format!("timeout_secs = 99\n{HAS_FILE}"));
    project.write("later.json", project.hwcode("eval --json").stdout);
    project.hwcode("eval --compare small.json later.json").is_invalid().has("their tasks differ");
}
