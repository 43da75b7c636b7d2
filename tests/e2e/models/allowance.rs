//! The monthly allowance, and what is said about cost.

use super::*;

/// Each reply takes 1,000 tokens in and 100 out.
fn counting(project: &Project) -> Model {
    let usage = json!({ "prompt_tokens": 1000, "completion_tokens": 100 });
    let chunk = json!({ "choices": [{ "delta": { "content": "Hi." }, "finish_reason": "stop" }], "usage": usage });
    project.connect(Model::answering(move |_| Reply::chunks([chunk.clone()])))
}

#[test]
fn all_sessions_share_the_allowance_and_none_goes_on_once_it_is_used() {
    let project = Project::new().with("../other/a", "").with_settings("allowance.monthly_tokens = 2000");
    project.write(".hwcode/config.toml", "allowance.monthly_tokens = 1000000");
    let model = counting(&project);

    project.hwcode("exec one").succeeds();
    project.hwcode("whoami").succeeds().has("900 of 2000 tokens left");
    project.launch("exec two").inside("../other").run().succeeds();
    project.hwcode("exec three").fails().has("allowance is used up: 2200 of 2000 tokens");
    assert_eq!(model.requests().len(), 2);

    project.hwcode("config set allowance.monthly_tokens 5000").succeeds();
    project.hwcode("exec --resume latest").succeeds().has("Hi.");
}

#[test]
fn a_cost_is_shown_only_for_the_model_whose_price_is_known() {
    let project = Project::new().with_settings("model.input_price = 100\nmodel.output_price = 1000");
    let _model = counting(&project);

    project.hwcode("exec --model other hi").succeeds();
    assert_eq!(project.hwcode("whoami --json").json()["dollars"], Value::Null);
    project.hwcode("exec hi").succeeds();

    project.hwcode("whoami").succeeds().has("$0.200, and 1100 tokens of unknown price");
}

#[test]
fn an_allowance_in_dollars_takes_prices_from_the_catalogue_and_refuses_a_model_with_none() {
    let project = Project::new().with_settings("allowance.monthly_dollars = 1");
    let priced = json!({ "id": "scripted", "pricing": { "prompt": "0.001", "completion": "0" } });
    let model = counting(&project).otherwise(move |_| json_reply(200, json!({ "data": [priced, { "id": "other" }] })));

    project.hwcode("exec --model other hi").fails().has("the price of `other` is not known");
    project.hwcode("exec hi").succeeds();
    project.hwcode("exec hi").fails().has("$1.00 of $1.00");

    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_reply_that_breaks_off_is_counted() {
    let project = Project::new().with_settings("allowance.monthly_tokens = 100\nmodel.retries = 0");
    let body = format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": "I was about to" } }] }));
    let _model = project.model([Reply::Raw { status: 200, headers: vec![], body }]);

    project.hwcode("exec one").fails().has("ended before the reply did");

    project.hwcode("exec two").fails().has("allowance is used up");
}
