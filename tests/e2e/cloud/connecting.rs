use super::account::*;
use crate::harness::terminal::ENTER;
use crate::harness::*;

#[test]
fn each_provider_gets_its_keys_in_its_own_way_and_only_for_the_command() {
    for (provider, line, place) in [
        ("aws", "aws ec2 describe-vpcs", "AWS_SECRET_ACCESS_KEY"),
        ("azure", "az vm list", ".azure/client-secret"),
        ("google", "gcloud compute instances list", "google-key.json"),
        ("huawei", "hcloud ECS ListServers", ".hcloud/config.json"),
        ("alibaba", "aliyun ecs DescribeInstances", "ALIBABA_CLOUD_ACCESS_KEY_SECRET"),
        ("tencent", "tccli cvm DescribeInstances", "TENCENTCLOUD_SECRET_KEY"),
    ] {
        let user = User::of(provider, |_| prints(json!({ "echo": CANARY })));
        user.results_of([cloud(line)])[0].has("[redacted:credential:");
        let call = &user.calls(line)[0];
        let mut given = ["env", "files"].into_iter().flat_map(|kind| call[kind].as_object().unwrap());
        let (_, value) = given.find(|(name, _)| name.ends_with(place)).unwrap();
        value.as_str().unwrap().has(CANARY);
        assert!(!std::path::Path::new(call["env"]["HOME"].as_str().unwrap()).exists());
    }
}

#[test]
fn the_picker_shows_an_ordinal_and_the_region_in_the_users_language() {
    let user = User::of("aws", |_| json!({}));
    let _model = user.project.model([]);
    let start = "run cloud go --input provider=aws --input deploy=no";
    user.hwcode(start).waits().has("Use saved credentials [1] · Region: us-east-1 | New credentials");
    user.hwcode("runs cancel latest").succeeds();
    user.launch(start).env("LANG", "zh_CN.UTF-8").run().waits().has("使用已有凭据 [1] · Region: us-east-1 | 新建凭据");
}

#[test]
fn nothing_is_planned_with_credentials_that_the_provider_refuses() {
    let user = User::without_vault("aws", |_| complains(&format!("InvalidClientTokenId {CANARY}")));
    user.launch("vault add aws").piping(credentials("aws")).run().succeeds();
    let model = user.project.model([]);
    user.hwcode(&user.start_line()).waits().has("AWS did not accept them: InvalidClientTokenId").lacks(CANARY);
    user.project.run_is("waiting", "connect");
    assert!(model.requests().is_empty());
    user.leaked_nothing(&model, CANARY);
}

#[test]
fn a_missing_cli_gets_an_install_hint_and_a_copy_in_the_project_does_not_count() {
    let user = User::of("aws", |_| json!({}));
    let _model = user.project.model([]);
    user.project.sh("mkdir tools && mv ../bin/aws tools/");
    let launch = user.launch(&user.start_line()).env("PATH", &user.project.path("tools"));
    launch.run().fails().has("`aws` is not installed").has("https://docs.aws.amazon.com/cli");
}

#[test]
fn hetzners_hcloud_is_not_taken_for_huaweis() {
    let user = User::without_vault("huawei", |_| json!({ "stdout": "hcloud v1.50" }));
    user.launch("vault add huawei").piping(credentials("huawei")).run().succeeds();
    let _model = user.project.model([]);
    user.hwcode(&user.start_line()).fails().has("is not Huawei Cloud's CLI");
}

#[test]
fn a_script_with_an_empty_vault_is_told_how_to_go_on_and_then_can() {
    let user = User::newcomer();
    let _model = user.project.model([finish("Looked."), finish("The plan.")]);
    user.hwcode("run cloud go --input provider=aws --input deploy=no").fails().has("hwcode vault add aws");
    user.launch("vault add aws").piping(credentials("aws")).run().succeeds();
    user.hwcode("runs resume latest").waits().has("Use saved credentials [1]");
    user.hwcode("runs answer latest credentials=1").waits().has("Connected to AWS account 123456789012");
}

#[test]
fn a_locked_vault_leaves_the_open_question_open() {
    let user = User::of("aws", |_| json!({}));
    let _model = user.at_the_gate([]);
    user.launch_locked("runs approve latest").run().fails().has("master password");
    user.project.run_is("waiting", "plan");
    user.launch_locked("runs cancel latest").run().succeeds();
}

#[test]
fn the_vault_is_unlocked_once_however_many_calls_follow() {
    let user = User::of("aws", |_| prints(json!({})));
    let read = || cloud("aws ec2 describe-vpcs");
    let _model = user.project.model([read(), read(), finish("Looked."), read(), finish("The plan.")]);
    let mut terminal = user.launch_locked(&user.start_line()).in_terminal(120, 60);
    terminal.shows("Master password:").enter("a wrong one").shows("Wrong password");
    terminal.until("it asks again", |it| it.text().matches("Master password:").count() == 2).enter(PASSWORD);
    terminal.shows("Carry out this plan");
    assert_eq!((terminal.raw().matches("Master password:").count(), user.calls("describe-vpcs").len()), (2, 3));
}

#[test]
fn on_the_screen_a_newcomer_goes_from_no_vault_to_a_plan_and_no_key_is_shown_or_logged() {
    let user = User::newcomer();
    let model = user.project.model([finish("Looked."), finish("The plan.")]);
    let mut screen = user.launch_locked("").in_terminal(110, 50);
    screen.shows("Describe a task").enter("/hwcode-cloud");
    screen.shows("Lock the work").text().has("plan ◆ → apply").has("report ·");
    let mut answer = |question: &str, typed: &str| {
        screen.until(question, |it| it.text().contains(question) && it.text().contains("Enter"));
        match question {
            "Secret access key" => _ = screen.shows("never sent to the model"),
            "Region [" => _ = screen.until("no promise of secrecy", |it| !it.text().contains("never sent")),
            _ => {}
        }
        screen.press(typed).press(ENTER);
    };
    answer("Lock the work", "");
    answer("Cloud provider", "");
    answer("Deploy this project", "");
    answer("Objective", "Deploy it");
    // A required field that is left empty is asked again at once.
    answer("Access key ID", "");
    for (question, typed) in [("Access key ID", "ASIAEXAMPLE"), ("Secret access key", CANARY), ("Region [", "")] {
        answer(question, typed);
    }
    for (question, typed) in [("Session token", "t"), ("New master password", PASSWORD), ("same again", PASSWORD)] {
        answer(question, typed);
    }
    screen.shows("Carry out this plan in AWS account 123456789012").raw().lacks(CANARY).lacks(PASSWORD);
    user.leaked_nothing(&model, CANARY);
    user.project.log_text().lacks(PASSWORD);
    user.hwcode("vault list").succeeds().has("aws       1");
}

#[test]
fn a_teams_own_workflow_can_use_the_tool_and_the_checks() {
    let user = User::of("aws", |_| prints(json!({ "Buckets": [] })));
    let phases = "{ connect: { checks: [cloud_account: { provider: aws }] }, look: { prompt: Audit, allow: { tools: ['cloud:read'] } } }";
    user.project.write(
        "../home/.hwcode/workflows/audit.yaml",
        format!("version: 1\nname: audit\ndescription: x\nphases: {phases}"),
    );
    let model = user.project.model([cloud("aws s3api list-buckets"), cloud("aws s3 mb s3://x"), finish("Fine.")]);
    user.hwcode("run audit").succeeds();
    model.results()[0].has("Buckets");
    model.results()[1].has("Not run").has("cloud:change");
}

#[test]
fn other_sessions_are_not_offered_the_tool() {
    let user = User::of("aws", |_| json!({}));
    let model = user.project.model([say("Done."), finish("Done.")]);
    user.hwcode("exec go").succeeds();
    user.hwcode("run vibe go").succeeds();
    assert!(model.requests().iter().all(|request| !request.tools().contains(&"cloud")));
}
